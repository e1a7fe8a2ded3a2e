"""Symbolic integers. A truth value is 0 or 1, and a pointer is an integer with the base of its memory as a summand.

Terms are made only by an `Algebra`, which keeps one object for each distinct term, so they compare by identity.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from math import inf, lcm
from typing import Final, TypeAlias, cast

# What a term depends on, as bits.
ID: Final = 1
"""A work-item's local id."""
STEP: Final = 2
"""The counter of a loop without a barrier, in which each work-item may be at another round."""
ROUND: Final = 4
"""The counter of a loop with a barrier."""
SIZE: Final = 8
"""The size of the group, or that of a sub-group."""
ARGUMENT: Final = 16
MACRO: Final = 32
GROUP: Final = 64
"""The id of the group."""
DATA: Final = 128
"""The contents of memory."""
OWN: Final = 256
"""Data that differs between work-items for some input: each has loaded it from its own place."""
OPAQUE: Final = 512
"""A value that is not understood, and may single out certain work-items."""
DERIVED: Final = 1024
"""A function that is not worked out, such as arithmetic on floating-point numbers."""
CARRIED: Final = 2048
"""A variable that a loop changes in a way that has no closed form."""
ADDRESS: Final = 4096
TICKET: Final = 8192
"""The result of an atomic addition, which no two work-items share."""
SIGNAL: Final = 16384
"""The result of an atomic on the memory that is searched. Testing it may be a way to wait for other work-items."""

PER_ITEM: Final = ID | STEP | OWN | OPAQUE
HOST: Final = ARGUMENT | MACRO
INEXACT: Final = DATA | OPAQUE | DERIVED | CARRIED

_NO_LEAVES: Final[frozenset[Leaf]] = frozenset()


class Compound:
    """An operator with its operands, and the range of its values.

    A sum has the operator `+`, and is `constant` plus each operand times its entry in `factors`. The operators `<=` and
    `==` compare their only operand with zero. `//` and `%` round down, and `?` chooses by its first operand.
    """

    __slots__ = ("_leaves", "constant", "depth", "factors", "high", "kinds", "low", "operands", "operator", "serial")

    def __init__(self, operator: str, operands: tuple[Term, ...], low: float, high: float, serial: int) -> None:
        self.operator, self.operands, self.low, self.high, self.serial = operator, operands, low, high, serial
        self.factors: tuple[int, ...] = ()
        self.constant = self.kinds = self.depth = 0
        self._leaves: frozenset[Leaf] | None = None
        for operand in operands:
            if not isinstance(operand, int):
                self.kinds |= operand.kinds
                self.depth = max(self.depth, operand.depth + 1)

    @property
    def parts(self) -> tuple[Compound, ...]:
        """The operands of a sum, of which none is a number."""
        return cast("tuple[Compound, ...]", self.operands)

    @property
    def leaves(self) -> frozenset[Leaf]:
        if self._leaves is None:
            self._leaves = leaves_of(*self.operands)
        return self._leaves

    def __repr__(self) -> str:
        if self.operator == "+":
            return f"({' + '.join(map('{}*{}'.format, self.factors, self.operands))} + {self.constant})"
        return f"{self.operator}({', '.join(map(repr, self.operands))})"


class Leaf(Compound):
    """An unknown integer."""

    __slots__ = ("below", "compares_reals", "inputs", "name", "origin", "sources")

    def __init__(self, name: str, kinds: int, low: float, high: float, serial: int) -> None:
        super().__init__("", (), low, high, serial)
        self.name, self.kinds = name, kinds
        self.origin: Hashable = None
        self.inputs: tuple[Term, ...] = ()
        """Two leaves of one origin are equal where their inputs are."""
        self.sources = _NO_LEAVES
        """The leaves that a `DERIVED` or `CARRIED` leaf is computed from."""
        self.below: Term | None = None
        """The size of the group, for an id."""
        self.compares_reals = False
        """Whether this is a test of floating-point numbers, by which no program singles out certain work-items."""

    @property
    def leaves(self) -> frozenset[Leaf]:
        return frozenset((self,))

    def __repr__(self) -> str:
        return f"{self.name}#{self.serial}"


Term: TypeAlias = int | Compound


def kinds_of(*terms: Term) -> int:
    kinds = 0
    for term in terms:
        if not isinstance(term, int):
            kinds |= term.kinds
    return kinds


def leaves_of(*terms: Term) -> frozenset[Leaf]:
    if len(terms) == 1:
        return _NO_LEAVES if isinstance(terms[0], int) else terms[0].leaves
    sets = [term.leaves for term in terms if not isinstance(term, int)]
    return sets[0] if len(sets) == 1 else frozenset().union(*sets)


def sources_of(*terms: Term) -> frozenset[Leaf]:
    """The leaves of some terms, with those that these are computed from."""
    leaves = leaves_of(*terms)
    inherited = {id(leaf.sources): leaf.sources for leaf in leaves if leaf.sources}
    return leaves.union(*inherited.values()) if inherited else leaves


def in_order(leaves: Iterable[Leaf]) -> list[Leaf]:
    """Sets of terms are ordered by memory address, which must not reach a result."""
    return sorted(leaves, key=lambda leaf: leaf.serial)


def range_of(term: Term) -> tuple[float, float]:
    return (term, term) if isinstance(term, int) else (term.low, term.high)


def summands(term: Term) -> tuple[dict[Compound, int], int]:
    """Splits a term into the factor of each summand, and a constant."""
    if isinstance(term, int):
        return {}, term
    if term.operator != "+":
        return {term: 1}, 0
    return dict(zip(term.parts, term.factors, strict=True)), term.constant


def factor_of(part: Term, term: Term) -> int:
    """How many times a term has a summand."""
    return 0 if isinstance(part, int) else summands(term)[0].get(part, 0)


def conjuncts(condition: Term) -> tuple[Term, ...]:
    if isinstance(condition, int):
        return () if condition else (0,)
    return condition.operands if condition.operator == "&&" else (condition,)


def subterms(terms: Iterable[Term], kinds: int) -> list[Compound]:
    """The terms, and all their parts, that depend on one of some kinds of leaf."""
    found: dict[Compound, None] = {}
    pending = list(terms)
    for term in pending:
        if not isinstance(term, int) and term.kinds & kinds and term not in found:
            found[term] = None
            pending += term.operands
    return list(found)


def period_in(counter: Leaf, terms: Iterable[Term]) -> int:
    """After how many steps of a counter some terms are sure to repeat, or 0."""
    period, pending = 1, list(terms)
    for term in pending:
        if term is counter:
            return 0
        if not isinstance(term, int) and counter in term.leaves:
            is_linear = all(part is counter or counter not in part.leaves for part in summands(term.operands[0])[0])
            if term.operator == "%" and isinstance(divisor := term.operands[1], int) and is_linear:
                period = lcm(period, divisor)
            else:
                pending += term.operands
    return period


def may_be_negative(term: Term) -> bool:
    """A signed argument or a signed number from memory is taken for a count, unless something is subtracted from it."""
    if isinstance(term, int) or term.low > -inf:
        return range_of(term)[0] < 0
    return term.operator == "+" and min(term.constant, *term.factors) < 0
