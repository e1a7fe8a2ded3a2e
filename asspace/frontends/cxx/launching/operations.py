"""The values that the host computes for a launch, and the arithmetic on them."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Final, NamedTuple, TypeAlias

from asspace.frontends.cxx.context.scopes import Scope
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.launch_facts import choice, nodes_of, operation
from asspace.ir.launch import HostVariable
from asspace.ir.tree import Expr
from asspace.model.types import INTEGER, UNKNOWN, Type

_MAX_NODES: Final = 200
"""The size limit of an operand, since substitution can grow exponentially.

A larger operand is unknown, which leaves nothing unchecked.
"""


class Opaque(NamedTuple):
    name: str
    identity: Hashable
    type: Type | None = None


class Composite(NamedTuple):
    """A `dim3`, a range, a braced list, or an object with named members."""

    parts: tuple[Value, ...]
    names: tuple[str, ...] = ()


class Real(NamedTuple):
    """A floating-point quotient of two integers, which `ceil` may round."""

    numerator: Expr
    denominator: Expr = 1


Value: TypeAlias = Expr | Opaque | Composite | Real


class Moment(NamedTuple):
    """Where an expression is evaluated. In a helper, `bound` has the values of its parameters and variables."""

    scope: Scope
    row: int
    bound: Mapping[str, Value] = {}
    helpers: tuple[Node, ...] = ()
    """The functions that are being expanded."""


class Operations:
    def __init__(self) -> None:
        self._names: dict[tuple[str, Hashable], str] = {}
        """The names given to unknown integers. Primes tell apart two integers that are spelled alike."""

    def number(self, value: Value) -> Expr:
        if isinstance(value, Composite):
            return self.number(value.parts[0]) if len(value.parts) == 1 else None
        if isinstance(value, Real):
            return None
        if not isinstance(value, Opaque):
            return None if [*islice(nodes_of(value), _MAX_NODES, _MAX_NODES + 1)] else value
        if value.type and value.type.kind not in (INTEGER, UNKNOWN):
            return None
        if (key := (value.name, value.identity)) not in self._names:
            self._names[key] = value.name + "'" * sum(name == value.name for name, _ in self._names)
        return HostVariable(self._names[key])

    def sizes(self, value: Value, axes: Sequence[str]) -> tuple[Expr, ...]:
        """The sizes that a value holds. An unknown object gives one for each member named in `axes`."""
        if isinstance(value, Composite):
            return tuple(map(self.number, value.parts))
        if isinstance(value, Opaque) and not is_scalar(value.type):
            return tuple(self.number(self.member(value, axis)) for axis in axes)
        return (self.number(value),)

    def member(self, whole: Value, name: str) -> Value:
        if isinstance(whole, Opaque):
            return Opaque(f"{whole.name}[{name}]" if name.isdecimal() else f"{whole.name}.{name}", whole.identity)
        if not isinstance(whole, Composite):
            return None
        parts = dict(zip(whole.names, whole.parts, strict=False)) | {str(at): p for at, p in enumerate(whole.parts)}
        return parts.get(name)

    def binary(self, sign: str, left: Value, right: Value) -> Value:
        """Applies a binary operator. On ranges it works element by element."""
        if isinstance(left, Real) or isinstance(right, Real):
            one, other = (each if isinstance(each, Real) else Real(self.number(each)) for each in (left, right))
            is_quotient = sign == "/" and one.denominator == other.denominator == 1
            return Real(one.numerator, other.numerator) if is_quotient else None
        if not (known := next((each for each in (left, right) if isinstance(each, Composite)), None)):
            are_ranges = any(isinstance(each, Opaque) and is_sizes(each.type) for each in (left, right))
            return None if are_ranges else operation(sign, self.number(left), self.number(right))
        axes = [str(axis) for axis in range(len(known.parts))]
        sides = [each * len(axes) if len(each := self.sizes(side, axes)) == 1 else each for side in (left, right)]
        if len(sides[0]) != len(sides[1]):
            return None
        return Composite(tuple(operation(sign, *pair) for pair in zip(*sides, strict=True)))

    def chosen(self, test: Value, one: Value, other: Value) -> Value:
        if isinstance(test, int):
            return one if test else other
        if isinstance(one, Composite) and isinstance(other, Composite) and len(one.parts) == len(other.parts):
            return one._replace(parts=tuple(map(partial(self.chosen, test), one.parts, other.parts)))
        return one if one == other else choice(self.number(test), self.number(one), self.number(other))


def is_dim3(type_: Type) -> bool:
    return type_.role == "dim3" or (type_.alias.name if type_.alias else type_.name) in ("dim3", "uint3")


def is_sizes(type_: Type | None) -> bool:
    return type_ is not None and (is_dim3(type_) or type_.role == "range")


def is_scalar(type_: Type | None) -> bool:
    """Whether a type is an integer.

    An undeclared type name counts as one, since the classes for sizes are all known.
    """
    return type_ is not None and (type_.kind == INTEGER or (type_.kind == UNKNOWN and type_.name not in ("", "auto")))
