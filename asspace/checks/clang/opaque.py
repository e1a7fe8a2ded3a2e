"""Images, samplers, events, pipes and atomic objects: where each may be declared, and what may be done with it."""

from collections.abc import Iterator

from asspace.checks.engine import Finding, check
from asspace.dialects import OPENCL_C, OPENCL_LANGUAGES
from asspace.model.compatibility import compatible
from asspace.model.declarations import AccessQualifier, Derivation, Field, Initializer, UntypedPipe, Variable
from asspace.model.dialects import READ_WRITE_IMAGES, Dialect
from asspace.model.sites import Conversion, EventCast, OpaqueOperation
from asspace.model.spaces import CONSTANT, GLOBAL, LOCAL, PRIVATE
from asspace.model.types import ATOMIC, BLOCK, CONST, IMAGE, INTEGER, OPAQUE, PIPE, SAMPLER, UNKNOWN, Type

_HANDLES = (IMAGE, SAMPLER, PIPE, BLOCK)
_NARROW_OR_WIDE = ("bool", "char", "short", "long")


def _is_event(type_: Type) -> bool:
    return type_.kind == OPAQUE and type_.name == "event_t"


@check(Derivation, OPENCL_LANGUAGES)
def type_built_on_handle(site: Derivation, dialect: Dialect) -> Iterator[Finding]:
    if site.base.kind in _HANDLES:
        yield Finding("opaque-declaration", site.form, site.at, voids=True, type=site.base)


@check(Field, OPENCL_LANGUAGES)
def handle_as_field(field: Field, dialect: Dialect) -> Iterator[Finding]:
    if field.type.kind in (IMAGE, SAMPLER, BLOCK) or _is_event(field.type):
        yield Finding("opaque-declaration", "field", field.at, voids=True, type=field.type)


@check(UntypedPipe)
def pipe_without_packet_type(site: UntypedPipe, dialect: Dialect) -> Iterator[Finding]:
    yield Finding("opaque-declaration", "untyped-pipe", site.at, voids=True)


@check(Variable, OPENCL_LANGUAGES)
def handle_as_variable(variable: Variable, dialect: Dialect) -> Iterator[Finding]:
    """Clang counts a constant variable in a function as one of program scope, but not a static one."""
    type_ = variable.type
    static_local = variable.storage == "static" and variable.place != "program"
    if type_.kind in (IMAGE, PIPE):
        yield Finding("opaque-declaration", "parameter-only", variable.at, voids=True, type=type_)
    elif type_.kind != OPAQUE or type_.name == "queue_t":
        return
    elif (variable.is_static or type_.space == CONSTANT) and not static_local:
        yield Finding("opaque-declaration", "program-scope", variable.at, voids=True, type=type_)
    elif _is_event(type_) and type_.space != PRIVATE:
        yield Finding("opaque-declaration", "event-space", variable.start, voids=True)


@check(Variable, OPENCL_LANGUAGES)
def sampler_in_writable_memory(variable: Variable, dialect: Dialect) -> Iterator[Finding]:
    type_ = variable.type
    if type_.kind != SAMPLER:
        return
    mutable = variable.place == "program" and type_.space != CONSTANT and not type_.quals & CONST
    if type_.space in (LOCAL, GLOBAL):
        yield Finding("sampler-declaration", "space", variable.at, voids=not mutable)
    if mutable:
        yield Finding("sampler-declaration", "not-const", variable.at, voids=True)


@check(Initializer, OPENCL_LANGUAGES)
def sampler_value(site: Initializer, dialect: Dialect) -> Iterator[Finding]:
    """Bits 1 to 3 of a sampler are its addressing mode, and bits 4 and 5 its filter."""
    at, value, number = site.variable.at, site.value, site.number
    if site.variable.type.kind != SAMPLER or value is None or number is None:
        return
    if value.name.endswith(_NARROW_OR_WIDE):
        yield Finding("sampler-declaration", "not-32-bits", at, voids=True, type=value)
        return
    if number >> 4 & 3 not in (1, 2):
        yield Finding("sampler-declaration", "bits", at, mode="Filter")
    if number >> 1 & 7 > 4:
        yield Finding("sampler-declaration", "bits", at, mode="Addressing")


@check(Initializer, OPENCL_C)
def atomic_initialized_outside_global(site: Initializer, dialect: Dialect) -> Iterator[Finding]:
    type_ = site.variable.type
    if site.value is not None and type_.kind == ATOMIC and type_.space != GLOBAL and dialect.version >= 200:
        yield Finding("atomic-assignment", "value", site.at, voids=True, how="initialized")


@check(AccessQualifier, OPENCL_LANGUAGES)
def misused_access_qualifier(site: AccessQualifier, dialect: Dialect) -> Iterator[Finding]:
    type_ = site.type
    if type_.kind == UNKNOWN:
        return
    if type_.kind not in (IMAGE, PIPE):
        yield Finding("access-qualifier", "wrong-type", site.at)
    elif site.earlier:
        if site.earlier != site.access:
            yield Finding("access-qualifier", "multiple", site.at, voids=True)
    elif site.access == "read_write" and (type_.kind == PIPE or not dialect.has(READ_WRITE_IMAGES)):
        key = "read-write-pipe" if type_.kind == PIPE else "read-write-image"
        yield Finding("access-qualifier", key, site.at, voids=True, word=site.at.value, type=type_)


@check(OpaqueOperation, OPENCL_LANGUAGES)
def operator_on_handle(site: OpaqueOperation, dialect: Dialect) -> Iterator[Finding]:
    """Clang rejects other operators on atomic objects too, but for reasons unrelated to address spaces."""
    operands = site.operands
    if site.operator == "?":
        return
    if site.operator == "=" and any(operand.kind == ATOMIC for operand in operands):
        yield Finding("atomic-assignment", "value", site.at, voids=True, how="assigned")
    elif any(operand.kind == UNKNOWN for operand in operands) or not any(each.kind in _HANDLES for each in operands):
        return
    elif len(operands) == 1:
        yield Finding("opaque-operands", "unary", site.at, voids=True, type=operands[0])
    else:
        yield Finding("opaque-operands", "binary", site.at, voids=True, left=operands[0], right=operands[1])


@check(Conversion, OPENCL_C)
def conversion_of_handle(site: Conversion, dialect: Dialect) -> Iterator[Finding]:
    """Only an integer converts to a sampler, and only a zero to an event or a queue."""
    source, target = site.source, site.target
    if target.kind not in (IMAGE, SAMPLER, OPAQUE) and source.kind not in (IMAGE, SAMPLER, OPAQUE):
        return
    if source.kind == INTEGER and (target.kind == SAMPLER or (site.null and target.name == "event_t")):
        return
    if site.null and target.name == "queue_t":
        return
    if site.context in ("initialize", "pass") and not compatible(source, target):
        yield Finding("opaque-conversion", site.context, site.at, voids=True, source=source, target=target)


@check(EventCast)
def number_cast_to_event(cast: EventCast, dialect: Dialect) -> Iterator[Finding]:
    if cast.number:
        yield Finding("opaque-conversion", "cast", cast.at, voids=True, number=cast.number)
