"""Evaluates terms at many points at once: for every work-item of a group, and every round of some loops."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import compress, repeat
from math import prod
from typing import Final, TypeAlias

from asspace.analysis.group.terms import Compound, Leaf, Term

Column: TypeAlias = int | list[int]
"""One number for all the points, or one for each."""

_BINARY: Final[Mapping[str, Callable[[int, int], int]]] = {
    "*": operator.mul,
    "//": lambda left, right: left // right if right > 0 else 0,
    "%": lambda left, right: left % right if right > 0 else 0,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "&&": operator.and_,
    "||": operator.or_,
    "min": min,
}
_DIVISIONS: Final[Mapping[str, Callable[[int, int], int]]] = {"//": operator.floordiv, "%": operator.mod}
_WITH_ZERO: Final[Mapping[str, Callable[[int, int], int]]] = {"<=": operator.le, "==": operator.eq, "!": operator.eq}


class Points:
    """All the combinations of the values of some leaves. The first axis changes fastest."""

    def __init__(self, axes: Mapping[Leaf, Sequence[int]], fixed: Mapping[Leaf, int] | Mapping[Compound, int]) -> None:
        self.count = prod(map(len, axes.values()))
        self._columns: dict[Compound, Column] = dict(fixed.items())
        stride = 1
        for leaf, values in axes.items():
            run = [value for value in values for _ in range(stride)]
            self._columns[leaf] = run * (self.count // len(run)) if len(values) > 1 else values[0]
            stride = len(run)
        self._known = frozenset((*axes, *fixed))
        self._sums: dict[tuple[tuple[Term, int], ...], Column] = {}
        """Partial sums by their summands and factors. A kernel's indexes tend to differ only in their last ones."""
        self._active: dict[tuple[Term, ...], list[int]] = {}
        self._base: tuple[Points, frozenset[Compound]] | None = None
        """The points that these were made from, and the leaves that were fixed besides."""

    def with_values(self, values: Mapping[Leaf, int]) -> Points:
        """The same points with more leaves fixed. What does not depend on those is evaluated once for all values."""
        points = Points({}, values)
        points.count, points._known, points._base = self.count, self._known.union(values), (self, points._known)
        return points

    def can_evaluate(self, term: Term) -> bool:
        return isinstance(term, int) or term.leaves <= self._known

    def values(self, term: Term) -> list[int]:
        column = self.column(term)
        return [column] * self.count if isinstance(column, int) else column

    def where(self, conditions: Iterable[Term]) -> list[int]:
        """The numbers of the points at which all the conditions hold."""
        if (key := tuple(conditions)) not in self._active:
            holds: Column = 1
            for condition in key:
                holds = _each(operator.and_, holds, self.column(condition))
            points = range(self.count * holds) if isinstance(holds, int) else compress(range(self.count), holds)
            self._active[key] = list(points)
        return self._active[key]

    def column(self, term: Term) -> Column:
        if isinstance(term, int):
            return term
        if term not in self._columns:
            if self._base and term.leaves.isdisjoint(self._base[1]):
                self._columns[term] = self._base[0].column(term)
            elif term.operator == "+":
                self._columns[term] = self._sum(term)
            else:
                self._columns[term] = _apply(term, [self.column(operand) for operand in term.operands])
        return self._columns[term]

    def _sum(self, term: Compound) -> Column:
        """Adds up the summands that are the same at all points apart from the others, as that takes no pass."""
        summands = list(zip(term.operands, term.factors, map(self.column, term.operands), strict=True))
        same = sum(factor * column for _, factor, column in summands if isinstance(column, int))
        total: Column = 0
        key: tuple[tuple[Term, int], ...] = ()
        for operand, factor, column in summands:
            if not isinstance(column, int):
                if (key := (*key, (operand, factor))) not in self._sums:
                    self._sums[key] = _plus(total, column if factor == 1 else _each(operator.mul, column, factor))
                total = self._sums[key]
        return _plus(total, same + term.constant)


def _plus(left: Column, right: Column) -> Column:
    return _each(operator.add, left, right) if left and right else left or right


def _apply(term: Compound, operands: list[Column]) -> Column:
    if term.operator in _DIVISIONS and isinstance(divisor := operands[1], int) and divisor > 0:
        return _each(_DIVISIONS[term.operator], operands[0], divisor)
    if term.operator in _WITH_ZERO:
        return _each(_WITH_ZERO[term.operator], operands[0], 0)
    if term.operator == "pow2":
        return _each(operator.lshift, 1, _each(min, _each(max, operands[0], 0), 63))
    if term.operator == "?":
        test, if_true, if_false = operands
        return _each(operator.add, if_false, _each(operator.mul, test, _each(operator.sub, if_true, if_false)))
    return reduce(lambda left, right: _each(_BINARY[term.operator], left, right), operands)


def _each(function: Callable[[int, int], int], left: Column, right: Column) -> Column:
    if isinstance(left, int):
        return function(left, right) if isinstance(right, int) else list(map(function, repeat(left), right))
    return list(map(function, left, repeat(right) if isinstance(right, int) else right))


def holds(conditions: Iterable[Term], values: Mapping[Leaf, int]) -> bool:
    point = Points({}, values)
    return all(map(point.column, conditions))
