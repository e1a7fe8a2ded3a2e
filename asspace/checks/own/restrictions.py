"""What the OpenCL C specification forbids and Clang lets through."""

import re
from collections.abc import Iterator

from asspace.checks.engine import Finding, Remark, check
from asspace.dialects import OPENCL_C
from asspace.model.declarations import Field, Initializer, KernelParameter, Layout, Member, Parameter, Variable
from asspace.model.dialects import Dialect
from asspace.model.sites import BuiltinCall, PointerOperation, Printing, Write
from asspace.model.spaces import CONSTANT, GLOBAL, LOCAL, PRIVATE
from asspace.model.types import ARRAY, CONST, IMAGE, OPAQUE, PIPE, POINTER, RECORD, SAMPLER, VOID, VOLATILE, Type

_LITERAL = r'"((?:[^"\\]|\\.)*)"'
_CONVERSION = r"%[-+ #0-9.]*(?:v\d+)?(?:hh|hl|h|l)?(.)"


@check(PointerOperation, OPENCL_C)
def void_pointer_beside_disjoint_space(site: PointerOperation, dialect: Dialect) -> Iterator[Finding]:
    one, other = site.left.pointee, site.right.pointee
    if site.operator == "?" and VOID in (one.kind, other.kind) and not dialect.overlap(one.space, other.space):
        yield Finding("void-pointer-operands", "choose", site.at, left=site.left, right=site.right)


@check(Write, OPENCL_C)
def component_of_constant_vector(write: Write, dialect: Dialect) -> Iterator[Finding]:
    if write.vector_arrow and write.type.space == CONSTANT:
        yield Finding("hidden-constant-write", "component", write.at)


@check(BuiltinCall, OPENCL_C)
def pipe_read_into_constant(call: BuiltinCall, dialect: Dialect) -> Iterator[Finding]:
    if call.name == "read_pipe" and call.arguments:
        packet = call.arguments[-1]
        if packet.type.kind in (POINTER, ARRAY) and packet.type.pointee.space == CONSTANT:
            yield Finding("hidden-constant-write", "pipe", packet.at)


@check(Variable, OPENCL_C)
def kernel_variable_in_block(variable: Variable, dialect: Dialect) -> Iterator[Finding]:
    if variable.place == "block" and not variable.storage and variable.type.space in (LOCAL, CONSTANT):
        yield Finding("block-variable-space", "space", variable.at, space=variable.type.space)


@check(Parameter, OPENCL_C)
def qualified_image(parameter: Parameter, dialect: Dialect) -> Iterator[Finding]:
    if parameter.type.kind == IMAGE:
        quals = parameter.type.quals
        written = {"private": parameter.written == PRIVATE, "const": quals & CONST, "volatile": quals & VOLATILE}
        for qualifier in filter(written.get, written):
            yield Finding("image-qualifier", "qualifier", parameter.at, qualifier=qualifier)


@check(Variable, OPENCL_C)
def misplaced_handle(variable: Variable, dialect: Dialect) -> Iterator[Finding]:
    """Clang does not look inside arrays, and knows `ndrange_t` only as a struct."""
    element = variable.type.element
    is_handle = element.kind == OPAQUE or (element.name == "ndrange_t" and not element.key)
    if is_handle and variable.place == "program":
        yield Finding("opaque-placement", "program-scope", variable.at, type=element.unqualified())
    elif is_handle and element.name == "event_t" and element.space in (LOCAL, CONSTANT, GLOBAL):
        yield Finding("opaque-placement", "event-space", variable.at, space=element.space)


@check(KernelParameter, OPENCL_C)
def device_event_from_the_host(parameter: KernelParameter, dialect: Dialect) -> Iterator[Finding]:
    if parameter.type.kind == OPAQUE and parameter.type.name == "clk_event_t":
        yield Finding("opaque-placement", "kernel-argument", parameter.at, type=parameter.type.unqualified())


@check(Field, OPENCL_C)
def pipe_as_field(field: Field, dialect: Dialect) -> Iterator[Finding]:
    if field.type.kind == PIPE:
        yield Finding("opaque-placement", "field", field.at)


@check(Initializer, OPENCL_C)
def sampler_that_is_no_constant(site: Initializer, dialect: Dialect) -> Iterator[Finding]:
    variable = site.variable
    if variable.type.kind != SAMPLER or variable.storage == "extern":
        return
    name = variable.at.value
    if site.value is None:
        yield Finding("sampler-variable", "uninitialized", variable.at, name=name)
    elif site.first_varying:
        yield Finding("sampler-variable", "varying", site.first_varying, name=name)
    elif variable.place == "function":
        yield Finding("sampler-variable", "function", variable.at, name=name)


@check(Printing, OPENCL_C)
def string_that_is_no_literal(call: Printing, dialect: Dialect) -> Iterator[Finding]:
    """`%s` needs a literal, though some devices take constant memory. A macro in the format hides the rest."""
    known = re.match(f"(?:{_LITERAL} ?)*", call.format)
    text = "".join(re.findall(_LITERAL, known[0])) if known else ""
    letters = [letter for letter in re.findall(_CONVERSION, text) if letter != "%"]
    for letter, value in zip(letters if "*" not in letters else (), call.values, strict=False):
        if letter == "s" and not value.may_be_literal:
            key = "constant" if value.type.pointee.space == CONSTANT else "memory"
            yield Finding("printf-string", key, value.at, type=value.type.decayed().unqualified())


@check(KernelParameter, OPENCL_C)
def buffer_of_structs_with_pointers(parameter: KernelParameter, dialect: Dialect) -> Iterator[Finding]:
    """A struct that is passed by value gets here only if Clang does not report its pointers."""
    type_ = parameter.type
    is_buffer = type_.kind == POINTER and type_.pointee.space in (GLOBAL, CONSTANT)
    key, contents = ("pointer", type_.pointee) if is_buffer else ("argument", type_)
    if dialect.version < 200 and (member := _pointer_in(contents, parameter.layout, set())):
        remark = Remark("member", member.span, {"name": member.name})
        yield Finding("buffer-holds-pointer", key, parameter.at, remarks=[remark], name=parameter.at.value)


def _pointer_in(type_: Type, layout: Layout, seen: set[str]) -> Member | None:
    record = type_.element
    if record.kind != RECORD or record.key in seen:
        return None
    seen.add(record.key)
    for member in layout.members(record):
        if found := member if member.type.element.kind == POINTER else _pointer_in(member.type, layout, seen):
            return found
    return None
