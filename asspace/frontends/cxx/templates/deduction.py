"""Deducing the arguments of a template, or `auto`, from the types that are given."""

from __future__ import annotations

from collections.abc import Mapping

from asspace.frontends.cxx.context.kinds import PLACEHOLDER, UNKNOWN_TYPE, as_pointee, contains, reference_to
from asspace.frontends.cxx.context.scopes import Scope
from asspace.model import spaces
from asspace.model.spaces import DEFAULT
from asspace.model.types import ARRAY, POINTER, RECORD, REFERENCE, UNKNOWN, Type

Deductions = dict[str, list[Type]]
"""For each parameter, every type that the arguments suggest."""


def deduce(pattern: Type, actual: Type, found: Deductions) -> None:
    """A qualifier or space that the pattern has is not part of what its placeholder stands for."""
    if pattern.kind == UNKNOWN:
        if pattern.unknown_kind == PLACEHOLDER:
            space = actual.space if pattern.space == spaces.UNKNOWN or actual.kind == UNKNOWN else DEFAULT
            found.setdefault(pattern.name, []).append(actual.qualified(space, actual.quals & ~pattern.quals))
    elif pattern.kind == actual.kind and (pattern.kind != RECORD or pattern.traits == actual.traits):
        if pattern.base and actual.base:
            deduce(pattern.base, actual.base, found)
        for inner, other in zip(pattern.params, actual.params, strict=False):
            deduce(inner, other, found)
    elif contains(pattern, PLACEHOLDER):
        for inner in (*filter(None, [pattern.base]), *pattern.params):
            deduce(inner, UNKNOWN_TYPE, found)


def deduce_from_argument(pattern: Type, actual: Type, is_lvalue: bool, found: Deductions) -> None:
    if pattern.kind != REFERENCE:
        value = actual.decayed()
        deduce(pattern, value if value.kind == UNKNOWN else value.unqualified(), found)
    elif pattern.name == "&&" and pattern.pointee.kind == UNKNOWN and not pattern.pointee.quals and is_lvalue:
        deduce(pattern.pointee, reference_to(actual), found)
    else:
        deduce(pattern.pointee, actual, found)


def replace_auto(pattern: Type, actual: Type, is_lvalue: bool, scope: Scope) -> Type:
    """The type of a variable or parameter whose declaration has `auto`."""
    found: Deductions = {}
    deduce_from_argument(pattern, actual, is_lvalue, found)
    return _substituted(pattern, next(iter(found.values()), [UNKNOWN_TYPE])[0], scope)


def _substituted(pattern: Type, value: Type, scope: Scope) -> Type:
    if pattern.kind == UNKNOWN:
        space = value.space if pattern.space == spaces.UNKNOWN else pattern.space
        return value if value.kind == REFERENCE else value.qualified(space, value.quals | pattern.quals)
    if pattern.kind not in (POINTER, REFERENCE, ARRAY):
        return UNKNOWN_TYPE
    inner = as_pointee(_substituted(pattern.pointee, value, scope), scope.state.dialect)
    return reference_to(inner, pattern.name) if pattern.kind == REFERENCE else pattern._replace(base=inner)


def has_conflict(pattern: Type, bindings: Mapping[str, Type]) -> bool:
    """Whether a placeholder is written with one space, and stands for a type that has another."""
    if pattern.kind == UNKNOWN:
        bound = bindings.get(pattern.name) if pattern.unknown_kind == PLACEHOLDER else None
        return bound is not None and len({pattern.space, bound.space} - {DEFAULT, spaces.UNKNOWN}) > 1
    return any(has_conflict(inner, bindings) for inner in (*filter(None, [pattern.base]), *pattern.params))
