"""Where a space may be written, and in which space a variable may live."""

from collections.abc import Iterator

from asspace.checks.engine import Finding, Remark, Repair, check
from asspace.dialects import C_LANGUAGES, OPENCL_C, OPENCL_LANGUAGES
from asspace.model import spaces
from asspace.model.compatibility import differ_by_spaces_alone
from asspace.model.declarations import (
    CompoundLiteral,
    Derivation,
    Field,
    Function,
    Initializer,
    OptionalSyntax,
    Parameter,
    Qualification,
    SpaceNumber,
    StaticLocal,
    Variable,
)
from asspace.model.diagnostics import Span, TextEdit
from asspace.model.dialects import DEVICE_ENQUEUE, GENERIC_SPACE, PIPES, PROGRAM_GLOBALS, Dialect
from asspace.model.spaces import CONSTANT, DEFAULT, GLOBAL, LOCAL, PRIVATE
from asspace.model.spelling import spell_space
from asspace.model.types import ARRAY, CONST, FUNCTION, POINTER, SAMPLER, Type

LARGEST_SPACE_NUMBER = 8388581


def _has_space(type_: Type) -> bool:
    return type_.space not in (DEFAULT, spaces.UNKNOWN)


@check(Qualification)
def second_space_on_type(site: Qualification, dialect: Dialect) -> Iterator[Finding]:
    if site.type.kind == FUNCTION:
        yield Finding("misplaced-space", "function", site.at, voids=True)
    elif site.type.space == site.space:
        yield Finding("multiple-spaces", "identical", site.at)
    elif _has_space(site.type):
        yield Finding("multiple-spaces", "different", site.at, voids=True)


@check(SpaceNumber)
def bad_space_number(site: SpaceNumber, dialect: Dialect) -> Iterator[Finding]:
    if site.arguments != 1:
        yield Finding("space-number", "count", site.at, voids=True)
    elif not site.is_constant:
        yield Finding("space-number", "not-constant", site.at, voids=True)
    elif site.number is not None and site.number < 0:
        yield Finding("space-number", "negative", site.at, voids=True)
    elif site.number is not None and site.number > LARGEST_SPACE_NUMBER:
        yield Finding("space-number", "too-large", site.at, voids=True, largest=LARGEST_SPACE_NUMBER)


@check(OptionalSyntax, OPENCL_C)
def syntax_of_a_missing_feature(site: OptionalSyntax, dialect: Dialect) -> Iterator[Finding]:
    word = site.at.value
    if word == "^":
        if not dialect.has(DEVICE_ENQUEUE):
            yield Finding("unavailable-feature", "blocks", site.at, voids=True)
    elif not dialect.has(PIPES if word == "pipe" else GENERIC_SPACE):
        version = f"{dialect.version // 100}.{dialect.version // 10 % 10}"
        yield Finding("unavailable-feature", "qualifier", site.at, voids=True, version=version, word=word)


@check(Field)
def field_with_space(field: Field, dialect: Dialect) -> Iterator[Finding]:
    """A member lives wherever its struct does."""
    if _has_space(field.type) and not dialect.includes(field.type.space, DEFAULT):
        yield Finding("misplaced-space", "field", field.at, voids=True)


@check(Parameter)
def parameter_with_space(parameter: Parameter, dialect: Dialect) -> Iterator[Finding]:
    """In OpenCL and Metal a parameter is private, and the space of an array parameter is that of its elements."""
    if parameter.written in (DEFAULT, spaces.UNKNOWN):
        return
    if not (dialect.language.automatic_space and (parameter.written == PRIVATE or parameter.type.kind == ARRAY)):
        yield Finding("misplaced-space", "parameter", parameter.at, voids=True)


@check(Derivation, OPENCL_LANGUAGES)
def result_with_space(site: Derivation, dialect: Dialect) -> Iterator[Finding]:
    if site.form == "result" and _has_space(site.base):
        yield Finding("misplaced-space", "result", site.at, voids=True)


@check(CompoundLiteral)
def compound_literal_with_space(literal: CompoundLiteral, dialect: Dialect) -> Iterator[Finding]:
    """In SYCL, automatic objects are in the default space, so even the private space is an error."""
    if _has_space(literal.type) and (literal.type.space != PRIVATE or dialect.language.name == "sycl"):
        yield Finding("misplaced-space", "compound-literal", literal.at, voids=True)


@check(Function, C_LANGUAGES)
def redeclared_with_other_spaces(function: Function, dialect: Dialect) -> Iterator[Finding]:
    previous = function.previous
    if previous and differ_by_spaces_alone(previous, function.type):
        remark = Remark("previous", function.previous_span, {"type": previous})
        yield Finding(
            "conflicting-types", "function", function.at, voids=True, remarks=[remark], name=function.at.value
        )


@check(StaticLocal, OPENCL_C)
def static_local_in_1_2(site: StaticLocal, dialect: Dialect) -> Iterator[Finding]:
    if dialect.version == 120:
        yield Finding("function-scope-variable", "static", site.at, voids=True)


@check(Variable, ("c", "sycl", "cuda", "hip"))
def automatic_variable_with_space(variable: Variable, dialect: Dialect) -> Iterator[Finding]:
    if not variable.is_static and _has_space(variable.type):
        yield Finding("function-scope-variable", "any-space", variable.at, voids=True)


@check(Variable, OPENCL_LANGUAGES, late=True)
def static_variable_outside_constant(variable: Variable, dialect: Dialect) -> Iterator[Finding]:
    """A variable with static storage must be constant, or global where the dialect has program-scope globals."""
    allowed = (CONSTANT, GLOBAL) if dialect.has(PROGRAM_GLOBALS) else (CONSTANT,)
    if not variable.is_static or variable.type.kind == SAMPLER or variable.type.space in allowed:
        return
    in_function = variable.storage == "static" and variable.place != "program"
    kind = "extern" if variable.storage == "extern" else "static local" if in_function else "program scope"
    key = "global-or-constant" if GLOBAL in allowed else "constant"
    yield Finding(
        "program-scope-variable", key, variable.at, voids=True, repair=make_constant(variable, dialect), kind=kind
    )


def make_constant(variable: Variable, dialect: Dialect) -> Repair | None:
    """Offers no fix for a pointer, where a leading `constant` would qualify the pointee."""
    type_, start = variable.type, variable.start
    if variable.written or not type_.quals & CONST or type_.element.kind == POINTER or start.origin:
        return None
    place = Span(start.file, start.end + 1, start.end + 1) if start.value == variable.storage else start.span()
    word = spell_space(CONSTANT, dialect)
    return Repair("make-constant", lambda: [TextEdit(place._replace(end=place.start), f"{word} ")], {"word": word})


@check(Variable, OPENCL_LANGUAGES, late=True)
def automatic_variable_outside_private(variable: Variable, dialect: Dialect) -> Iterator[Finding]:
    """Local and constant variables are allocated once for a kernel, so they must be in its outermost scope."""
    space, at = variable.type.space, variable.at
    if variable.is_static or space in (PRIVATE, DEFAULT, spaces.UNKNOWN):
        return
    if space == GLOBAL:
        yield Finding("function-scope-variable", "global", at, voids=True)
    elif space not in (LOCAL, CONSTANT):
        yield Finding("function-scope-variable", "invalid-space", at, voids=True)
    elif variable.place == "function":
        yield Finding("function-scope-variable", "non-kernel", at, voids=True, space=space)
    elif variable.place != "unknown" and not variable.outermost:
        yield Finding("function-scope-variable", "nested", at, voids=True, space=space)


@check(Initializer, OPENCL_LANGUAGES)
def initializer_for_space(site: Initializer, dialect: Dialect) -> Iterator[Finding]:
    variable = site.variable
    space = variable.type.space
    if site.value is None:
        if space == CONSTANT and variable.storage != "extern":
            yield Finding("variable-initializer", "constant-without", variable.at, voids=True)
    elif space == LOCAL:
        yield Finding("variable-initializer", "local-with", variable.at, voids=True)


@check(Initializer, OPENCL_C, late=True)
def static_value_not_constant(site: Initializer, dialect: Dialect) -> Iterator[Finding]:
    if site.first_varying and (site.variable.is_static or site.variable.type.space == CONSTANT):
        yield Finding("variable-initializer", "not-constant", site.first_varying)
