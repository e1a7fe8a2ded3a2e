"""Spaces that C++ does not allow in a declaration, a deduction or an allocation."""

from collections.abc import Iterator
from typing import Any

from asspace.checks.engine import Finding, Remark, check
from asspace.dialects import CXX_LANGUAGES
from asspace.model.compatibility import compatible, differ_by_spaces_alone, is_known, same_space
from asspace.model.cxx_sites import Allocation, Deduction, QualifiedFunction, SecondSpace, TypeConflict
from asspace.model.dialects import Dialect
from asspace.model.spaces import DEFAULT, UNKNOWN
from asspace.model.types import ARRAY, POINTER, RECORD, REFERENCE

_SYCL_SPACES = ("global", "global_device", "global_host", "local", "private")
_PRINTED_NUMBERS = {space: number for number, space in enumerate(_SYCL_SPACES, 4294967281)}
"""What Clang prints for SYCL's spaces where it means to print a number."""


@check(TypeConflict, CXX_LANGUAGES)
def types_differ_in_spaces(site: TypeConflict, dialect: Dialect) -> Iterator[Finding]:
    at, form, name, type_, previous, before = site
    is_moved = form in ("redeclared", "redefined") and not same_space(type_, previous) and compatible(type_, previous)
    if is_known(type_) and is_known(previous) and (is_moved or differ_by_spaces_alone(type_, previous)):
        remarks = [] if form.startswith(("auto", "lambda")) else [Remark("previous", before.span(), {"type": previous})]
        arguments: dict[str, Any] = {"name": name, "other": before.value, "type": type_, "previous": previous}
        yield Finding("conflicting-types", form, at, voids=True, remarks=remarks, **arguments)


@check(Deduction, CXX_LANGUAGES)
def auto_in_other_space(site: Deduction, dialect: Dialect) -> Iterator[Finding]:
    at, pattern, source = site
    given = source if pattern.kind == REFERENCE else source.pointee if source.kind in (POINTER, ARRAY) else None
    if pattern.kind == POINTER and given and given.kind == RECORD:
        return  # Clang deduces the class, and then fails to convert the pointer.
    if given and is_known(given) and not dialect.can_convert(given.space, pattern.pointee.space):
        yield Finding("pointer-conversion", "auto", at, voids=True, name=at.value, target=pattern, source=source)


@check(SecondSpace, CXX_LANGUAGES)
def argument_in_other_space(site: SecondSpace, dialect: Dialect) -> Iterator[Finding]:
    at, parameter, argument = site
    if not same_space(parameter, argument):
        yield Finding("multiple-spaces", "argument", at, voids=True, parameter=parameter, argument=argument)


@check(QualifiedFunction, CXX_LANGUAGES)
def object_space_without_object(site: QualifiedFunction, dialect: Dialect) -> Iterator[Finding]:
    yield Finding("misplaced-space", "non-member", site.at)


@check(Allocation, CXX_LANGUAGES)
def allocation_in_space(site: Allocation, dialect: Dialect) -> Iterator[Finding]:
    """C++ for OpenCL has only the allocation functions that the code declares, and they may take any space."""
    at, operator, type_ = site
    if not dialect.is_opencl and type_.space not in (DEFAULT, UNKNOWN):
        number = _PRINTED_NUMBERS.get(type_.space, type_.space)
        yield Finding("misplaced-space", operator, at, voids=True, type=type_.unqualified(), number=number)
