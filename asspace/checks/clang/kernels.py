"""What the host can pass to a kernel."""

from collections.abc import Iterator, Sequence

from asspace.checks.engine import Finding, Remark, check
from asspace.dialects import OPENCL_LANGUAGES
from asspace.model import spaces
from asspace.model.compatibility import compatible, is_known
from asspace.model.declarations import KernelParameter, Member
from asspace.model.dialects import Dialect
from asspace.model.spaces import DEFAULT, GENERIC, PRIVATE
from asspace.model.types import IMAGE, POINTER, RECORD, UNKNOWN, Type

_DEVICE_ONLY = ("event_t", "reserve_id_t", "ndrange_t")
_HOST_DEPENDENT = ("size_t", "ptrdiff_t", "intptr_t", "uintptr_t")


def _points_outside_buffers(pointer: Type) -> bool:
    while pointer.kind == POINTER:
        pointer = pointer.pointee
        if pointer.space in (PRIVATE, GENERIC, DEFAULT):
            return True
    return False


@check(KernelParameter, OPENCL_LANGUAGES)
def pointer_the_host_cannot_pass(parameter: KernelParameter, dialect: Dialect) -> Iterator[Finding]:
    """Pointers that are stored in a buffer need the shared virtual memory of 2.0."""
    type_ = parameter.type
    if _points_outside_buffers(type_):
        yield Finding("kernel-pointer-argument", "space", parameter.at, voids=True)
    elif type_.kind == POINTER and type_.pointee.kind == POINTER and dialect.version < 200:
        inner = type_.pointee
        if spaces.UNKNOWN not in (inner.space, inner.pointee.space):
            yield Finding("kernel-pointer-argument", "pointer-to-pointer", parameter.at, voids=True)


@check(KernelParameter, OPENCL_LANGUAGES)
def value_the_host_cannot_pass(parameter: KernelParameter, dialect: Dialect) -> Iterator[Finding]:
    type_ = parameter.type
    if type_.name in _DEVICE_ONLY and type_.kind != UNKNOWN and not type_.tag:
        yield Finding("kernel-opaque-argument", "type", parameter.at, voids=True, type=type_)
    elif type_.kind == RECORD:
        path = _first_invalid_member(type_, parameter, dialect, set())
        if path and path[-1].type.element.kind in (POINTER, IMAGE):
            remarks = [Remark("within", member.span, {"type": member.type}) for member in path[:-1]]
            remarks.append(Remark("pointer", path[-1].span, {"type": path[-1].type}))
            kind = "union" if type_.tag == "union" else "struct"
            yield Finding("kernel-struct-argument", "pointers", parameter.at, voids=True, remarks=remarks, kind=kind)


def _first_invalid_member(record: Type, site: KernelParameter, dialect: Dialect, seen: set[Type]) -> Sequence[Member]:
    """The path of members to the first one that Clang rejects in a kernel argument, which need not be a pointer."""
    seen.add(record)
    for member in site.layout.members(record):
        if any(_may_be_same_pointer(member.type, earlier) for earlier in site.earlier):
            continue
        type_ = member.type.element
        if type_.kind == RECORD and type_ not in seen and (path := _first_invalid_member(type_, site, dialect, seen)):
            return [member, *path]
        if type_.kind == POINTER and (dialect.version < 200 or _points_outside_buffers(type_)):
            return [member]
        if type_.name in ("bool", *_DEVICE_ONLY) or any(alias.name in _HOST_DEPENDENT for alias in type_.aliases):
            return [member]
    return ()


def _may_be_same_pointer(field: Type, parameter: Type) -> bool:
    """Clang does not check a field whose type it has already accepted for a parameter of the kernel. It compares
    the types as written, typedef names included, without their outermost qualifiers."""
    if field.kind != POINTER or not compatible(field, parameter) or _points_outside_buffers(field):
        return False
    if not (is_known(field) and is_known(parameter)):
        return True
    typedefs = {type_.alias and type_.alias.name for type_ in (field, parameter)}
    return field.base == parameter.base and len(typedefs) == 1
