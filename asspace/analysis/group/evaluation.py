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

    def can_evaluate(self, term: Term) -> bool:
        return isinstance(term, int) or term.leaves <= self._known

    def values(self, term: Term) -> list[int]:
        column = self.column(term)
        return [column] * self.count if isinstance(column, int) else column

    def where(self, conditions: Iterable[Term]) -> list[int]:
        """The numbers of the points at which all the conditions hold."""
        holds: Column = 1
        for condition in conditions:
            holds = _each(operator.and_, holds, self.column(condition))
        return list(range(self.count * holds) if isinstance(holds, int) else compress(range(self.count), holds))

    def column(self, term: Term) -> Column:
        if isinstance(term, int):
            return term
        if term not in self._columns:
            self._columns[term] = _apply(term, [self.column(operand) for operand in term.operands])
        return self._columns[term]


def _apply(term: Compound, operands: list[Column]) -> Column:
    if term.operator == "+":
        total: Column = term.constant
        for column, factor in zip(operands, term.factors, strict=True):
            scaled = column if factor == 1 else _each(operator.mul, column, factor)
            total = _each(operator.add, total, scaled) if total else scaled
        return total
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
