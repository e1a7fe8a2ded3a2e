"""Finds the work-items that meet at a byte, by evaluating two accesses for the whole group.

Conditions that cannot be evaluated are left out, so a meeting is only a candidate, while the lack of one is a proof.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from math import gcd, prod
from typing import Final, NamedTuple

from asspace.analysis.budget import Budget
from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.evaluation import Points
from asspace.analysis.group.terms import (
    ID,
    PER_ITEM,
    ROUND,
    STEP,
    Leaf,
    Term,
    in_order,
    kinds_of,
    leaves_of,
    period_in,
    summands,
)
from asspace.analysis.group.trace import Path, Trace

_MOST_POINTS: Final = 1 << 15
_MOST_STAGES: Final = 16
_SEVERAL: Final = -1


@dataclass(eq=False)
class Footprint:
    """The points at which an access runs. A point is a work-item, and a round of each loop around the access."""

    points: Points
    axes: tuple[Leaf, ...]
    active: list[int]
    items: list[int]
    offsets: list[int]
    """The work-item's linear id is in `items`, and the offset here, for each point."""
    _users: dict[tuple[int, int], dict[int, dict[int, int]]] = field(default_factory=dict)
    _owners: dict[tuple[int, int, int], dict[int, int]] = field(default_factory=dict)
    _bytes: dict[int, set[int]] = field(default_factory=dict)

    def values(self, point: int) -> dict[Leaf, int]:
        return {leaf: self.points.values(leaf)[point] for leaf in self.axes}

    @cached_property
    def alignment(self) -> int:
        return gcd(*self.offsets)

    def bytes(self, size: int) -> set[int]:
        """The offsets of all the bytes that an access of some size touches."""
        if size not in self._bytes:
            starts = {self.offsets[point] for point in self.active}
            self._bytes[size] = {start + at for start in starts for at in range(size)}
        return self._bytes[size]

    def users(self, size: int, cell: int) -> dict[int, dict[int, int]]:
        """For each piece of memory of length `cell`, the work-items that touch it and the first point where they do."""
        if (size, cell) not in self._users:
            users = self._users[size, cell] = {}
            for point in self.active:
                start, item = self.offsets[point], self.items[point]
                for offset in range(start, start + size, cell):
                    users.setdefault(offset, {}).setdefault(item, point)
        return self._users[size, cell]

    def owners(self, size: int, cell: int, run: int) -> dict[int, int]:
        """For each piece, the run of work-items that alone touches it, or `_SEVERAL`."""
        if (size, cell, run) not in self._owners:
            owners = self._owners[size, cell, run] = {}
            for start, owner in {(self.offsets[point], self.items[point] // run) for point in self.active}:
                for offset in range(start, start + size, cell):
                    if owners.setdefault(offset, owner) != owner:
                        owners[offset] = _SEVERAL
        return self._owners[size, cell, run]


class Meeting(NamedTuple):
    first: dict[Leaf, int]
    second: dict[Leaf, int]


class Spacing(NamedTuple):
    """Which pairs of work-items count, by the runs of consecutive ones that they lie in."""

    apart: int = 1
    """The two work-items lie in different runs of this length. With 0, they may even be the same one."""
    together: int = 0
    """The two work-items lie in one run of this length, unless it is 0."""

    def allows(self, one: int, other: int) -> bool:
        is_near = not self.together or one // self.together == other // self.together
        return is_near and (not self.apart or one // self.apart != other // self.apart)


ANY_TWO: Final = Spacing(0)


class GroupEvaluation:
    """Evaluates the terms of one trace for every work-item of its group, whose shape must be fixed."""

    def __init__(self, trace: Trace, algebra: Algebra, budget: Budget) -> None:
        self._trace, self._algebra, self._budget = trace, algebra, budget
        self._ids = [each for each in trace.ids if isinstance(each, Leaf)]
        self._points: dict[tuple[Leaf, ...], Points] = {}
        self._footprints: dict[tuple[Term, Path], Footprint | None] = {}
        self._items: dict[Path, frozenset[int] | None] = {}

    @cached_property
    def size(self) -> int:
        return prod(int(leaf.high) + 1 for leaf in self._ids)

    def by_item(self, term: Term) -> list[int] | None:
        """The value of a term for each work-item, in the order of their linear ids, if it depends on nothing else."""
        if kinds_of(term) & ~ID or not (footprint := self.footprint(term, ())):
            return None
        return [value for _, value in sorted(zip(footprint.items, footprint.offsets, strict=True))]

    def items_where(self, conditions: Path) -> frozenset[int] | None:
        """The linear ids of the work-items for which some conditions hold, if they depend on nothing else."""
        if conditions not in self._items:
            found = None if kinds_of(*conditions) & ~ID else self.footprint(0, conditions)
            self._items[conditions] = None if found is None else frozenset([found.items[at] for at in found.active])
        return self._items[conditions]

    def without_common_part(self, one: Term, other: Term) -> tuple[Term, Term]:
        """Two offsets without the summands that they share, and that are the same for all work-items."""
        theirs = summands(other)[0]
        shared = {part: factor for part, factor in summands(one)[0].items() if theirs.get(part) == factor}
        common = self._algebra.sum({part: factor for part, factor in shared.items() if not part.kinds & PER_ITEM})
        return self._algebra.subtract(one, common), self._algebra.subtract(other, common)

    def footprint(self, offset: Term, conditions: Path) -> Footprint | None:
        """Returns None if the offset depends on more than the ids and the counters of short loops."""
        conditions = tuple([each for each in conditions if not kinds_of(each) & ~(ID | STEP)])
        if (offset, conditions) not in self._footprints:
            self._footprints[offset, conditions] = self._footprint(offset, conditions)
        return self._footprints[offset, conditions]

    def _footprint(self, offset: Term, conditions: Path) -> Footprint | None:
        counters = [leaf for leaf in in_order(leaves_of(offset)) if leaf not in self._ids]
        axes = (*self._ids, *counters)
        if any(leaf.kinds != STEP for leaf in counters) or prod(leaf.high + 1 for leaf in axes) > _MOST_POINTS:
            return None
        if axes not in self._points:
            self._points[axes] = Points({leaf: range(int(leaf.high) + 1) for leaf in axes}, {})
        points = self._points[axes]
        self._budget.spend_points(points.count)
        active = points.where(filter(points.can_evaluate, conditions))
        return Footprint(points, axes, active, points.values(self._trace.linear_id), points.values(offset))


def periodic_rounds(offsets: Sequence[Term]) -> list[dict[Leaf, int]]:
    """Values of the loops' counters that stand for all rounds, if they only choose the stage of a ring buffer."""
    counters = [leaf for leaf in in_order(leaves_of(*offsets)) if leaf.kinds == ROUND]
    periods = [period_in(counter, offsets) for counter in counters]
    if not 0 < prod(periods) <= _MOST_STAGES:
        return [{}]
    return [dict(zip(counters, each, strict=True)) for each in product(*map(range, periods))]


def meetings(first: Footprint, second: Footprint, sizes: Sequence[int], spacing: Spacing) -> Iterator[Meeting]:
    """Yields one meeting for each point of the second access that has any."""
    cell = gcd(*sizes, first.alignment, second.alignment)
    run = spacing.apart or 1
    mine, theirs = first.owners(sizes[0], cell, run), second.owners(sizes[1], cell, run)
    shared = mine.keys() & theirs.keys()
    if any(not spacing.apart or mine[each] == _SEVERAL or mine[each] != theirs[each] for each in shared):
        for point, other in _partners(first, second, sizes, spacing):
            if other is not None:
                yield Meeting(first.values(other), second.values(point))


def always_meets(first: Footprint, second: Footprint, sizes: Sequence[int], spacing: Spacing) -> bool:
    """Whether the second access meets the first at each of its points, whichever of them really run."""
    return all(other is not None for _, other in _partners(first, second, sizes, spacing))


def all_meet(first: Footprint, second: Footprint, sizes: Sequence[int], spacing: Spacing) -> bool:
    """Whether each work-item that makes the second access meets the first in some round.

    In an unrolled round, one work-item may come to its own element. That counts against it only for the first
    work-item, which is the one that code singles out.
    """
    meeting = {second.items[point] for point, other in _partners(first, second, sizes, spacing) if other is not None}
    others = {second.items[point] for point in second.active} - meeting
    return bool(meeting) and len(others) <= 1 and 0 not in others


def _partners(
    first: Footprint, second: Footprint, sizes: Sequence[int], spacing: Spacing
) -> Iterator[tuple[int, int | None]]:
    cell = gcd(*sizes, first.alignment, second.alignment)
    users = first.users(sizes[0], cell)
    for point in second.active:
        start, item = second.offsets[point], second.items[point]
        others = (
            each for offset in range(start, start + sizes[1], cell) if offset in users for each in users[offset].items()
        )
        yield point, next((at for other, at in others if spacing.allows(other, item)), None)
