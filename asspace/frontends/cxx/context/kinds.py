"""What C++ adds to the shared types: template arguments that are not types, and the kinds of unknown type."""

from __future__ import annotations

from typing import Final

from asspace.model import spaces
from asspace.model.dialects import Dialect
from asspace.model.spaces import DEFAULT
from asspace.model.types import (
    ANYTHING,
    ARRAY,
    FLOAT,
    FUNCTION,
    INTEGER,
    POINTER,
    RECORD,
    REFERENCE,
    UNKNOWN,
    Type,
    UnknownKind,
)

# Kinds of template argument besides types.
CONSTANT: Final = "constant"
TEMPLATE: Final = "template"

# The `unknown_kind` of an unknown type.
DEPENDENT: Final = "dependent"
"""It depends on a template's arguments, or on an error. Clang does not check an expression of such a type."""
PLACEHOLDER: Final = "placeholder"
"""A template parameter or `auto`, while it is being deduced."""
FOREIGN: Final = "foreign"
"""A name without a visible declaration, such as one from a missing header."""

UNKNOWN_TYPE: Final = ANYTHING._replace(unknown_kind=DEPENDENT)
AUTO: Final = ANYTHING._replace(name="auto", unknown_kind=PLACEHOLDER)
DECLTYPE_AUTO: Final = ANYTHING._replace(name="decltype(auto)", unknown_kind=PLACEHOLDER)
INT: Final = Type(INTEGER, "int")
BOOL: Final = Type(INTEGER, "bool")
NULLPTR: Final = Type("nullptr", "std::nullptr_t")
BRACES: Final = Type("braces")
"""The type of a braced list before it is converted to the type that it initialises."""
NUMBERS: Final = (INTEGER, FLOAT)

Constant = int | str
"""A number, or the name of one of the library's enumerators."""


def unknown_named(name: str, unknown_kind: UnknownKind) -> Type:
    return Type(UNKNOWN, name, space=spaces.UNKNOWN, unknown_kind=unknown_kind)


def constant_type(value: Constant) -> Type:
    return Type(CONSTANT, str(value))


def constant_in(type_: Type) -> Constant | None:
    if type_.kind != CONSTANT:
        return None
    return int(type_.name) if type_.name.lstrip("-").isdecimal() else type_.name


def reference_to(referent: Type, sign: str = "&") -> Type:
    """References to references collapse."""
    if referent.kind == REFERENCE:
        return referent if sign == "&&" else referent._replace(name="&", alias=None)
    return Type(REFERENCE, sign, referent)


def referent(type_: Type) -> Type:
    return type_.pointee if type_.kind == REFERENCE else type_


def contains(type_: Type, *kinds: UnknownKind) -> bool:
    """Whether an unknown type is part of this one: of any kind, or with one of those `unknown_kind`s."""
    if type_.kind == UNKNOWN:
        return not kinds or type_.unknown_kind in kinds
    if type_.base is not None and contains(type_.base, *kinds):
        return True
    return bool(type_.params) and any(contains(param, *kinds) for param in type_.params)


def is_dependent(type_: Type) -> bool:
    return contains(type_, DEPENDENT, PLACEHOLDER)


def is_standard_array(type_: Type) -> bool:
    """Unlike any other unknown class with a subscript, it is known to hold its elements."""
    return type_.unknown_kind == FOREIGN and type_.name.partition("<")[0] == "std::array"


def standard_element(array: Type) -> Type:
    """The element type of a `std::array` if it is a pointer. Other element types do not matter."""
    return next((element for element in array.params if element.kind == POINTER), ANYTHING)


def canonical(type_: Type) -> Type:
    """The type without typedef names, as for a template argument. A vector keeps its name, as it has no other."""
    if type_.kind not in (POINTER, REFERENCE, ARRAY, FUNCTION, RECORD):
        return type_._replace(alias=None) if type_.alias and type_.base is None else type_
    base = canonical(type_.base) if type_.base else None
    return type_._replace(base=base, params=tuple(map(canonical, type_.params)), alias=None)


def same(one: Type, other: Type, *, but_for_spaces: bool = False) -> bool:
    """Whether two types are the same, ignoring their outermost qualifiers."""
    if one.kind != other.kind or one.length != other.length or len(one.params) != len(other.params):
        return False
    if (one.traits != other.traits) if one.kind == RECORD else (one.name != other.name):
        return False
    if one.kind == ARRAY:
        return same(one.pointee, other.pointee, but_for_spaces=but_for_spaces)
    pairs = [
        *zip(one.params, other.params, strict=True),
        *([(one.base, other.base)] if one.base and other.base else []),
    ]
    return all(
        same(a, b, but_for_spaces=but_for_spaces) and a.quals == b.quals and (but_for_spaces or a.space == b.space)
        for a, b in pairs
    )


def as_value(type_: Type) -> Type:
    """The type of what is read from an object."""
    if type_.kind == UNKNOWN:
        return type_.qualified(spaces.UNKNOWN if type_.unknown_kind != FOREIGN else DEFAULT, 0)
    return type_.decayed() if type_.kind in (ARRAY, FUNCTION) else type_.unqualified()


def as_pointee(type_: Type, dialect: Dialect) -> Type:
    is_open = not type_.space and type_.kind not in (FUNCTION, REFERENCE)
    return type_.in_space(dialect.pointee_space) if is_open else type_
