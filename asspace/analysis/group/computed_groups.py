"""The groups that a launch can have where the host computes their sizes, as in `(min(n, 1024) + 31) / 32 * 32`.

The host's variables are tried at powers of two, and the combinations that keep the facts of the launch remain.
"""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from math import prod
from typing import Final

from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.evaluation import Points
from asspace.analysis.group.launch import LARGEST_GROUP, Shape, is_size_of_type
from asspace.analysis.group.terms import ARGUMENT, HOST, Leaf, Term, in_order, kinds_of, leaves_of, range_of
from asspace.analysis.group.trace import Trace

_POWERS: Final = tuple(1 << exponent for exponent in range(15))
_MOST_VARIABLES: Final = 4


class ComputedGroups:
    """The shapes of one launch site. If its sizes are not computed, every shape is allowed and no value changes."""

    def __init__(self, survey: Trace, known: Mapping[Leaf, int], algebra: Algebra) -> None:
        substitute = algebra.substitution(known)
        sizes = [substitute(each) for each in survey.stated_sizes if each is not None]
        self._choices: dict[Shape, list[dict[Leaf, int]]] = {}
        """For each shape, the values of the variables that lead to it."""
        if len(sizes) == 3 and _are_computed(sizes):
            stated = {leaf: size for leaf, size in zip(survey.sizes, sizes, strict=True) if isinstance(leaf, Leaf)}
            self._try_values(sizes, list(map(algebra.substitution({**known, **stated}), survey.facts)))
        self.is_clamped = bool(self._choices) and all(range_of(each)[1] <= LARGEST_GROUP for each in sizes)
        """Whether the host itself limits the group, and so expects to reach that limit."""

    def _try_values(self, sizes: Sequence[Term], facts: Sequence[Term]) -> None:
        variables = in_order(leaves_of(*sizes))
        powers = _POWERS[:: 1 + (len(variables) == _MOST_VARIABLES)]
        points = Points({leaf: [each for each in powers if each <= leaf.high] for leaf in variables}, {})
        x, y, z = map(points.values, sizes)
        columns = {leaf: points.values(leaf) for leaf in variables}
        for at in points.where(filter(points.can_evaluate, facts)):
            if min(shape := (x[at], y[at], z[at])) > 0 and prod(shape) <= LARGEST_GROUP:
                self._choices.setdefault(shape, []).append({leaf: column[at] for leaf, column in columns.items()})

    def allows(self, shape: Shape) -> bool:
        return not self._choices or shape in self._choices

    def nearest(self, shape: Shape) -> Shape:
        """Returns the closest shape that the host can compute, preferably one that is no larger in any dimension."""

        def distance(other: Shape) -> tuple[bool, int]:
            pairs = list(zip(other, shape, strict=True))
            return any(mine > wanted for mine, wanted in pairs), sum(_doublings(*pair) ** 2 for pair in pairs)

        return min(self._choices, key=distance, default=shape)

    def fitted(self, shape: Shape, values: dict[Leaf, int], adjustable: Container[Leaf]) -> dict[Leaf, int]:
        """Moves some values as little as it takes for the host to arrive at a shape."""
        choices = (
            {leaf: value for leaf, value in each.items() if leaf in adjustable} for each in self._choices.get(shape, ())
        )
        best = min(choices, key=lambda each: sum(_doublings(values[leaf], each[leaf]) for leaf in each), default={})
        return values | best


def _are_computed(sizes: Sequence[Term]) -> bool:
    """Whether some size is an expression of variables that can be tried freely, or two sizes are one variable.

    Macros often have to fit each other, so one is tried only if it is a size itself.
    """
    variables = leaves_of(*sizes)
    macros = (leaf for leaf in variables if leaf.kinds != ARGUMENT and not is_size_of_type(leaf))
    are_free = all(leaf in sizes for leaf in macros) and not kinds_of(*sizes) & ~HOST
    are_independent = len(variables) == sum(isinstance(each, Leaf) for each in sizes)
    are_plain = are_independent and all(isinstance(each, int | Leaf) for each in sizes)
    return are_free and len(variables) <= _MOST_VARIABLES and not are_plain


def _doublings(one: int, other: int) -> int:
    return abs(one.bit_length() - other.bit_length())
