"""What C++ adds to the shared types: template arguments that are not types, and the kinds of unknown type."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Final, TypeAlias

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
    VECTOR,
    Type,
    UnknownKind,
)

# Kinds of template argument besides types.
CONSTANT: Final = "constant"
TEMPLATE: Final = "template"
PACK: Final = "pack"
"""The kind of the argument that a parameter pack is bound to. Its `params` are the elements."""

# The `unknown_kind` of an unknown type.
DEPENDENT: Final = "dependent"
"""The type depends on a template's arguments, or on an error. Clang does not check an expression of such a type."""
PLACEHOLDER: Final = "placeholder"
"""A template parameter or `auto`, while it is being deduced."""
FOREIGN: Final = "foreign"
"""A name without a visible declaration, such as one from a missing header."""

UNKNOWN_TYPE: Final = ANYTHING._replace(unknown_kind=DEPENDENT)
AUTO: Final = ANYTHING._replace(name="auto", unknown_kind=PLACEHOLDER)
DECLTYPE_AUTO: Final = ANYTHING._replace(name="decltype(auto)", unknown_kind=PLACEHOLDER)
ILL_FORMED: Final = UNKNOWN_TYPE._replace(name="<ill-formed>")
"""The result of a substitution that fails, such as `enable_if_t<false>`."""
INT: Final = Type(INTEGER, "int")
BOOL: Final = Type(INTEGER, "bool")
NULLPTR: Final = Type("nullptr", "std::nullptr_t")
MEMBER_POINTER: Final = ANYTHING._replace(key="::*")
"""The type of a pointer to a member. Its `base` is the type of the member, if that is known."""
BRACES: Final = Type("braces")
"""The type of a braced list before it is converted to the type that it initialises."""
PLAIN_VECTOR: Final = "vector"
"""The `key` of a `std::vector` that has the default allocator."""
DEVICE_VECTOR: Final = "device vector"
"""The `key` of a `thrust::device_vector`, whose parameter is its element type."""
SMART_POINTER: Final = "smart pointer"
"""The `key` of a `std::unique_ptr` or a `std::shared_ptr`, which has its template arguments as its parameters."""
NUMBERS: Final = (INTEGER, FLOAT)

Constant = int | str
"""A number, the name of one of the library's enumerators, or a key of `SectionState.functions`."""

Verdict: TypeAlias = bool | None
"""A three-valued answer: None means that it depends on something that is not known."""

_STANDARD_ARRAYS: Final = ("std::array", "::std::array", "cuda::std::array", "::cuda::std::array")
_STANDARD_CLASSES: Final = frozenset(f"std::{name}" for name in ("array", "complex", "pair", "tuple", "vector"))


def all_of(verdicts: Iterable[Verdict]) -> Verdict:
    distinct = set(verdicts)
    return False if False in distinct else None if None in distinct else True


def unknown_named(name: str, unknown_kind: UnknownKind) -> Type:
    return Type(UNKNOWN, name, space=spaces.UNKNOWN, unknown_kind=unknown_kind)


def constant_type(value: Constant) -> Type:
    return Type(CONSTANT, str(value))


def constant_in(type_: Type) -> Constant | None:
    if type_.kind != CONSTANT:
        return None
    return int(type_.name) if type_.name.lstrip("-").isdecimal() else type_.name


def pack_of(arguments: Iterable[Type]) -> Type:
    return Type(PACK, params=tuple(arguments))


def expansion_of(pattern: Type) -> Type:
    """A pack expansion, which stands for any number of parameters or arguments that are all like the pattern."""
    return unknown_named("...", PLACEHOLDER if contains(pattern, PLACEHOLDER) else DEPENDENT)._replace(base=pattern)


def is_expansion(type_: Type) -> bool:
    return type_.name == "..."


def flattened(arguments: Iterable[Type]) -> tuple[Type, ...]:
    """The arguments, with each pack replaced by its elements."""
    return tuple([each for whole in arguments for each in (whole.params if whole.kind == PACK else (whole,))])


def constituents(type_: Type) -> Iterator[Type]:
    """The type and all those that it is made of."""
    pending = [type_]
    while pending:
        yield (inner := pending.pop())
        pending += (inner.base, *inner.params) if inner.base else inner.params


def is_ill_formed(type_: Type) -> bool:
    if type_.name == ILL_FORMED.name or (type_.base and is_ill_formed(type_.base)):
        return True
    return bool(type_.params) and any(map(is_ill_formed, type_.params))


def reference_to(referent: Type, sign: str = "&") -> Type:
    """A reference to a type. References to references collapse."""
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
    for param in type_.params:  # noqa: SIM110 - a generator would double the cost
        if contains(param, *kinds):
            return True
    return False


def is_dependent(type_: Type) -> bool:
    return contains(type_, DEPENDENT, PLACEHOLDER)


def is_standard_array(type_: Type) -> bool:
    """Whether a type is a `std::array`, the only unknown class with a subscript that is known to hold its elements."""
    return type_.unknown_kind == FOREIGN and type_.name.partition("<")[0] in _STANDARD_ARRAYS


def standard_element(array: Type) -> Type:
    """The element type of a `std::array`."""
    element = array.params[0] if array.params else ANYTHING
    return element.qualified(element.space, element.quals | array.quals)


def owned_element(owner: Type) -> Type:
    """What a smart pointer points to. `unique_ptr<int[]>` points to an `int`."""
    first = owner.params[0] if owner.params else ANYTHING
    return first.pointee if first.kind == ARRAY else first


def canonical(type_: Type) -> Type:
    """The type without typedef names, as for a template argument. A vector keeps its name, as it has no other."""
    if type_.kind not in (POINTER, REFERENCE, ARRAY, FUNCTION, RECORD, PACK):
        return type_._replace(alias=None) if type_.alias and type_.base is None else type_
    base, params = type_.base and canonical(type_.base), type_.params and tuple(map(canonical, type_.params))
    if base is type_.base and not type_.alias and params == type_.params:
        return type_
    return type_._replace(base=base, params=params, alias=None)


def same(one: Type, other: Type, *, but_for_spaces: bool = False) -> bool:
    """Whether two types are the same, ignoring their outermost qualifiers."""
    if one is other:
        return True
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


def equal(one: Type, other: Type) -> Verdict:
    """Whether two types or template arguments are the same, qualifiers included."""
    if (verdict := equal_outermost(one, other)) is False or UNKNOWN in (one.kind, other.kind):
        return verdict
    inner = [equal(one.base, other.base)] if one.base and other.base else []
    return all_of([verdict, *inner, equal_lists(one.params, other.params)])


def equal_lists(one: Iterable[Type], other: Iterable[Type]) -> Verdict:
    mine, theirs = tuple(one), tuple(other)
    if any(map(is_expansion, mine + theirs)):
        return None
    return len(mine) == len(theirs) and all_of(map(equal, mine, theirs))


def equal_outermost(one: Type, other: Type) -> Verdict:
    """Compares as `equal` does, but ignores `base` and `params`. A library's class does not keep all its arguments."""
    if UNKNOWN in (one.kind, other.kind):
        is_class = not _STANDARD_CLASSES.isdisjoint(each.name.partition("<")[0] for each in (one, other))
        return False if is_class and one.kind != other.kind else None
    if one.kind == other.kind == VECTOR and UNKNOWN in (one.pointee.kind, other.pointee.kind):
        return None if (one.length, one.tag) == (other.length, other.tag) else False
    if (one.kind, one.traits) != (other.kind, other.traits) or (one.kind != RECORD and one.name != other.name):
        return False
    if one.kind == ARRAY:
        return None if None in (one.length, other.length) else one.length == other.length
    if (one.quals, one.length) != (other.quals, other.length):
        return False
    if spaces.UNKNOWN in (one.space, other.space):
        return None
    return one.space == other.space and (None if one.role else True)


def as_value(type_: Type) -> Type:
    """The type of what is read from an object."""
    if type_.kind == UNKNOWN:
        return type_.qualified(spaces.UNKNOWN if type_.unknown_kind != FOREIGN else DEFAULT, 0)
    return type_.decayed() if type_.kind in (ARRAY, FUNCTION) else type_.unqualified()


def as_pointee(type_: Type, dialect: Dialect) -> Type:
    is_open = not type_.space and type_.kind not in (FUNCTION, REFERENCE)
    return type_.in_space(dialect.pointee_space) if is_open else type_
