"""The declarations that Metal refuses. Its conversions and casts are checked as those of any C++."""

from collections.abc import Iterator

from asspace.checks.clang.declarations import make_constant
from asspace.checks.engine import Finding, Remark, Repair, check
from asspace.dialects import METAL_LANGUAGES
from asspace.model.declarations import Initializer, KernelParameter, Variable
from asspace.model.diagnostics import TextEdit
from asspace.model.dialects import Dialect
from asspace.model.metal_sites import MissingSpace, Positions
from asspace.model.spaces import CONSTANT, GENERIC, GLOBAL, LOCAL, PRIVATE, UNKNOWN
from asspace.model.spelling import spell_space
from asspace.model.types import INTEGER, POINTER, VECTOR


@check(MissingSpace)
def pointer_without_space(site: MissingSpace, dialect: Dialect) -> Iterator[Finding]:
    """There is a fix if everything that the pointer is given lies in one space."""

    def edits() -> list[TextEdit]:
        space, *others = site.omitted.given or {UNKNOWN}
        word = "" if others else spell_space(space, dialect)
        return [TextEdit(span, f"{word} ") for span in site.omitted.spans] if word else []

    key = "pointer" if site.at.value == "*" else "reference"
    yield Finding("missing-space", key, site.at, repair=Repair("qualify", edits))


@check(Variable, METAL_LANGUAGES)
def variable_in_wrong_space(variable: Variable, dialect: Dialect) -> Iterator[Finding]:
    """A sampler or another handle may be a constant without saying so."""
    at, space = variable.at, variable.written
    if variable.place == "program":
        if space != CONSTANT and not (variable.is_member or variable.type.element.role == "handle"):
            repair = make_constant(variable, dialect)
            yield Finding("program-scope-variable", "constant", at, voids=True, repair=repair, kind="program scope")
    elif space == LOCAL and variable.place == "function":
        yield Finding("function-scope-variable", "threadgroup", at)
    elif space == GLOBAL and not variable.is_static:
        yield Finding("function-scope-variable", "any-space", at, voids=True)


@check(Initializer, METAL_LANGUAGES)
def constant_without_value(site: Initializer, dialect: Dialect) -> Iterator[Finding]:
    variable = site.variable
    if site.value is None and variable.written == CONSTANT and not (variable.storage == "extern" or variable.is_member):
        yield Finding("variable-initializer", "constant-without", variable.at, voids=True)


@check(KernelParameter, METAL_LANGUAGES)
def buffer_the_host_cannot_pass(parameter: KernelParameter, dialect: Dialect) -> Iterator[Finding]:
    type_ = parameter.type
    if type_.kind == POINTER and type_.pointee.space in (PRIVATE, GENERIC) and not type_.pointee.role:
        remarks = [Remark("buffer", parameter.at.span())]
        yield Finding("kernel-pointer-argument", "buffer", parameter.at, remarks=remarks, type=type_.pointee)


@check(Positions)
def positions_of_different_widths(site: Positions, dialect: Dialect) -> Iterator[Finding]:
    known = [each for each in site.parameters if each.type.kind in (INTEGER, VECTOR)]
    if len({each.type.length for each in known}) > 1:
        notes = [Remark("input", span, {"attribute": name, "type": type_}) for span, name, type_ in known]
        yield Finding("mixed-dimensions", "inputs", site.at, remarks=notes)
