"""Conditions as polynomials, so that the analysis of pointers can tell that two are the same, or opposite."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Final, Literal, NamedTuple, TypeAlias

from asspace.ir.graph import CALL, WORK_ITEM_IDS
from asspace.model.integers import BITWISE, COMPARISONS

# What an atom may depend on, as bits.
ARGUMENT: Final = 1
"""The atom depends on an argument of the function, so only a caller can tell its value."""
UNSURE: Final = 2
"""The atom depends on something that the analysis does not understand."""
LOOP: Final = 4
OPEN: Final = 8
"""This bit and those above it stand for variables whose own terms are still being worked out."""

MAX_SIZE: Final = 80


class Atom(NamedTuple):
    """An opaque factor of a polynomial, such as a load or a call."""

    name: str
    operands: tuple[Term, ...] = ()
    traits: int = 0
    size: int = 1
    given_by: Literal["", "build"] = ""
    """The origin is "build" if the atom stands for a `BuildConstant`."""


Product: TypeAlias = tuple[Atom, ...]
Term: TypeAlias = tuple[tuple[Product, int], ...]
"""A sorted sum of products, each with its coefficient. Zero is the empty sum."""


class Condition(NamedTuple):
    term: Term
    nonzero: bool


ITERATION: Final = Atom("iteration", (), LOOP)
EITHER: Final = "either"
"""The name of an atom that is any one of its operands."""

_FOLDED: Final = {**BITWISE, **COMPARISONS}
_COMMUTATIVE: Final = frozenset({"&", "|", "^", "==", "!=", "min", "max"})


def number(value: int) -> Term:
    return (((), value),) if value else ()


def constant(term: Term) -> int | None:
    if not term:
        return 0
    return term[0][1] if len(term) == 1 and not term[0][0] else None


def single(atom: Atom) -> Term:
    return (((atom,), 1),)


def atom(name: str, operands: tuple[Term, ...] = (), own_traits: int = 0) -> Term:
    for operand in operands:
        own_traits |= traits(operand)
    return single(Atom(name, operands, own_traits, 1 + sum(map(size, operands))))


def traits(term: Term) -> int:
    found = 0
    for product, _ in term:
        for factor in product:
            found |= factor.traits
    return found


def size(term: Term) -> int:
    return sum([factor.size for product, _ in term for factor in product])


def _sum(parts: Iterable[tuple[Product, int]]) -> Term:
    total: dict[Product, int] = {}
    for product, coefficient in parts:
        total[product] = total.get(product, 0) + coefficient
    return tuple(sorted([part for part in total.items() if part[1]]))


def add(left: Term, right: Term) -> Term:
    return _sum(left + right) if left and right else left or right


def subtract(left: Term, right: Term) -> Term:
    return add(left, tuple([(product, -coefficient) for product, coefficient in right]))


def multiply(left: Term, right: Term) -> Term:
    if len(left) * len(right) > MAX_SIZE or any(abs(coefficient) >> 64 for _, coefficient in left + right):
        return atom("product", (left, right))
    return _sum((tuple(sorted(one + other)), a * b) for one, a in left for other, b in right)


def apply(name: str, operands: tuple[Term, ...], own_traits: int = 0) -> Term:
    """The term of an `Operation`."""
    match name, operands:
        case "+", (left, right):
            return add(left, right)
        case "-", (left, right):
            return subtract(left, right)
        case "-", (only,):
            return subtract((), only)
        case "*" | "mul24", (left, right):
            return multiply(left, right)
        case "mad24", (left, right, summand):
            return add(multiply(left, right), summand)
        case "<<", (left, right) if (shift := constant(right)) is not None and 0 <= shift < 64:
            return multiply(left, number(1 << shift))
        case "!", (only,):
            return apply("==", (only, ()))
        case "?:", (test, if_true, if_false) if (known := constant(test)) is not None:
            return if_true if known else if_false
        case "get_global_id", (_,):
            start = multiply(atom("get_group_id", operands), atom("get_local_size", operands))
            return add(start, atom("get_local_id", operands))
        case _, (left, right) if name in _FOLDED:
            a, b = constant(left), constant(right)
            if a is not None and b is not None:
                return number(int(_FOLDED[name](a, b)))
    if name in _COMMUTATIVE:
        operands = tuple(sorted(operands))
    return atom(name, operands, own_traits | (UNSURE if name.endswith(CALL) else 0))


def argument(position: int) -> Term:
    return atom(str(position), (), ARGUMENT)


def substitute(term: Term, arguments: Callable[[int], Term]) -> Term:
    """A callee's term as its caller sees it."""
    if not traits(term) & ARGUMENT:
        return term
    total: Term = ()
    for product, coefficient in term:
        part = number(coefficient)
        for factor in product:
            if not factor.traits & ARGUMENT:
                replaced = single(factor)
            elif not factor.operands:
                replaced = arguments(int(factor.name))
            else:
                operands = tuple([substitute(operand, arguments) for operand in factor.operands])
                replaced = apply(factor.name, operands, factor.traits & ~ARGUMENT)
            part = multiply(part, replaced)
        total = add(total, part)
    return total


def condition(term: Term, truth: bool) -> Condition:
    """Normalizes a condition: `a == b`, `!(a != b)` and `b == a` get one form, and `id < 1` becomes `id == 0`."""
    match term:
        case (((Atom("==" | "!=" as name, (left, right)),), 1),):
            difference = subtract(left, right)
            if difference and difference[-1][1] < 0:
                difference = subtract((), difference)
            return condition(difference, truth == (name == "!="))
        case (((Atom("<", (((((item,), 1),) as left), (((), 1),))),), 1),) if item.name in WORK_ITEM_IDS:
            return Condition(left, not truth)
    return Condition(term, truth)


def is_false(test: Condition) -> bool:
    known = constant(test.term)
    return known is not None and bool(known) != test.nonzero


def contradict(one: Condition, other: Condition) -> bool:
    if one.nonzero or other.nonzero:
        return one.nonzero != other.nonzero and one.term == other.term
    return bool(constant(subtract(one.term, other.term)))
