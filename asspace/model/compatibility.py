"""Comparisons of types. An unknown part is compatible with anything."""

from asspace.model import spaces
from asspace.model.types import ARRAY, FUNCTION, INTEGER, POINTER, UNKNOWN, Type


def same_space(one: Type, other: Type) -> bool:
    return one.space == other.space or spaces.UNKNOWN in (one.space, other.space)


def compatible(one: Type, other: Type, *, ignore_spaces: bool = False) -> bool:
    """C's compatibility of types, leaving aside their outermost qualifiers."""
    if UNKNOWN in (one.kind, other.kind):
        return True
    if one.kind != other.kind:
        return False
    if one.kind == FUNCTION:
        return _compatible_functions(one, other, ignore_spaces)
    if one.kind == INTEGER and one.traits != other.traits:
        return "int" in one.name or "int" in other.name
    if one.name != other.name or one.traits != other.traits:
        return False
    if one.length is not None and other.length is not None and one.length != other.length:
        return False
    if one.base is None or other.base is None:
        return True
    if one.kind != ARRAY and not _same_qualifiers(one.base, other.base, ignore_spaces):
        return False
    return compatible(one.base, other.base, ignore_spaces=ignore_spaces)


def _same_qualifiers(one: Type, other: Type, ignore_spaces: bool) -> bool:
    if UNKNOWN in (one.kind, other.kind) or spaces.UNKNOWN in (one.space, other.space):
        return ignore_spaces or same_space(one, other)
    return one.quals == other.quals and (ignore_spaces or one.space == other.space)


def _compatible_functions(one: Type, other: Type, ignore_spaces: bool) -> bool:
    pairs = [(one.pointee, other.pointee)]
    if "unspecified" not in (one.arity, other.arity):
        if len(one.params) != len(other.params) or one.arity != other.arity:
            return False
        pairs += zip(one.params, other.params, strict=True)
    return all(compatible(mine, theirs, ignore_spaces=ignore_spaces) for mine, theirs in pairs)


def nested_spaces_differ(one: Type, other: Type) -> bool:
    """Whether two pointers lead, at any depth, to pointers into different spaces."""
    one, other = one.pointee, other.pointee
    while one.kind == other.kind == POINTER:
        one, other = one.pointee, other.pointee
        if not same_space(one, other):
            return True
    return False


def inner_spaces_differ(one: Type, other: Type) -> bool:
    """Like `nested_spaces_differ`, but also covers pointers to functions or arrays that differ only in spaces."""
    are_composite = one.pointee.kind == other.pointee.kind and one.pointee.kind in (FUNCTION, ARRAY)
    return differ_by_spaces_alone(one.pointee, other.pointee) if are_composite else nested_spaces_differ(one, other)


def differ_by_spaces_alone(one: Type, other: Type) -> bool:
    return not compatible(one, other) and compatible(one, other, ignore_spaces=True)


def rows_differ(one: Type, other: Type) -> bool:
    """Whether two arrays have elements written with different qualifiers, which makes them incompatible in `?:`."""
    are_known_arrays = one.kind == other.kind == ARRAY and is_known(one) and is_known(other)
    return are_known_arrays and one.written_qualifiers != other.written_qualifiers


def is_known(type_: Type) -> bool:
    """Whether every part of the type is known."""
    if type_.kind == UNKNOWN or type_.space == spaces.UNKNOWN:
        return False
    return (type_.base is None or is_known(type_.base)) and all(map(is_known, type_.params))
