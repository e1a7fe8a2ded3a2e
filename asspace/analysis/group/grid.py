"""Evaluates the accesses to global memory for the work-items of a few neighbouring groups.

The host's values are given numbers that are far apart, so two indexes meet only where those values cancel out.
Conditions that cannot be evaluated are left out, and a loop without a known bound is taken at two rounds.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from math import gcd, isinf, prod
from typing import Final, NamedTuple

from asspace.analysis.group.certain import earlier_rounds
from asspace.analysis.group.evaluation import Points
from asspace.analysis.group.launch import LARGEST_GROUP, WAVEFRONT, Shape
from asspace.analysis.group.numbering import Numbering, far_apart, host_values
from asspace.analysis.group.terms import (
    CARRIED,
    GROUP,
    HOST,
    ID,
    INEXACT,
    PER_ITEM,
    SIZE,
    STEP,
    Compound,
    Leaf,
    Term,
    factor_of,
    in_order,
    kinds_of,
    leaves_of,
    subterms,
)
from asspace.analysis.group.trace import MemoryEvent, Trace
from asspace.analysis.group.walk import Workbench
from asspace.model.spaces import GLOBAL

_MOST_POINTS: Final = 1 << 13
_MEETINGS_OF_A_KIND: Final = 3
_USUAL_ITEMS: Final = 256
_FEWEST_ITEMS: Final = 16
"""Small groups are given enough neighbours to make up this many work-items."""


class Visit(NamedTuple):
    """One execution of an access."""

    access: MemoryEvent
    item: int
    """The work-items of all the groups are numbered consecutively."""
    points: Points
    point: int

    def value(self, term: Term) -> int | None:
        if not self.points.can_evaluate(term):
            return None
        column = self.points.column(term)
        return column if isinstance(column, int) else column[self.point]


class Encounter(NamedTuple):
    """Two executions by different work-items that touch the same byte, of which one or both write."""

    first: Visit
    second: Visit
    is_in_one_group: bool


class _Touches(NamedTuple):
    points: Points
    cells: list[tuple[int, int, int]]
    """The offset of each piece of memory that an access touches, with the work-item and the point."""


class Grid:
    def __init__(self, bench: Workbench, trace: Trace, shape: Shape, numbering: Numbering = far_apart) -> None:
        self.trace, self.shape, self.size, self._budget = trace, shape, prod(shape), bench.budget
        self.algebra = bench.algebra
        self._points: dict[tuple[Leaf, ...], Points] = {}
        self._fixed = host_values(bench, trace, shape, numbering)
        counts: dict[Compound, int] = dict(zip(bench.leaves.group_counts, self._group_counts(), strict=True))
        self._fixed |= counts
        self.groups = bench.leaves.groups
        self._axes = {id_: range(size) for id_, size in zip(trace.ids, shape, strict=True) if isinstance(id_, Leaf)}
        self._axes |= dict(zip(self.groups, map(range, counts.values()), strict=True))
        self._items = prod(map(len, self._axes.values()))
        self._facts = [each for each in trace.facts if not (kinds_of(each) & SIZE and kinds_of(each) & HOST)]

    def _group_counts(self) -> list[int]:
        """A kernel has one group in each dimension in which it does not ask for its group."""
        asked = self.trace.group_axes
        most = max(2, round((_FEWEST_ITEMS / self.size) ** (1 / len(asked)))) if asked else 1
        return [
            1 if axis not in asked else min(max(count, 1), most) if isinstance(count, int) else most
            for axis, count in enumerate(self.trace.group_counts)
        ]

    def visits(self, access: MemoryEvent) -> tuple[Points, list[int]]:
        """The points at which an access may run. There are none if its index is not exact."""
        counters = [leaf for leaf in in_order(leaves_of(access.offset, *access.path)) if leaf.kinds == STEP]
        if (points := self._points.get(key := tuple(counters))) is None:
            rounds = [2 if isinf(leaf.high) else int(leaf.high) + 1 for leaf in counters]
            while self._items * prod(rounds) > _MOST_POINTS and max(rounds, default=0) > 1:
                rounds[rounds.index(max(rounds))] //= 2
            axes = self._axes | dict(zip(counters, map(range, rounds), strict=True))
            points = self._points[key] = Points(axes, self._fixed)
        if not points.can_evaluate(access.offset):
            return points, []
        self._budget.spend_points(points.count)
        conditions = (*self._facts, *access.path, *access.bounds, *earlier_rounds(access, self.trace, self.algebra))
        return points, points.where(filter(points.can_evaluate, conditions))

    def meetings(self, accesses: Sequence[MemoryEvent]) -> Iterator[Encounter]:
        """Yields a few encounters for each pair of accesses and each distance between two work-items.

        A read is left out once its work-item has written the element itself, since the two writes then show the fault.
        """
        seen = Counter[Hashable]()
        cells: dict[int, dict[tuple[MemoryEvent, int | None], Visit]] = {}
        stored: set[tuple[int, int]] = set()
        cell = gcd(*(access.size for access in accesses), *(access.use.size for access in accesses))
        touches = {access: self._touches(access, cell) for access in accesses}
        shared = _written_and_shared(touches)
        for access, (points, own) in touches.items() if shared else ():
            for offset, item, point in (each for each in own if each[0] in shared):
                if access.mode == "read" and (offset, item) in stored:
                    continue
                if access.mode == "write":
                    stored.add((offset, item))
                visit, users = Visit(access, item, points, point), cells.setdefault(offset, {})
                for earlier in users.values():
                    if earlier.item != item and (access.writes or earlier.access.writes):
                        distance = self._distance(earlier.item, item)
                        seen[kind := (earlier.access, access, distance)] += 1
                        if seen[kind] <= _MEETINGS_OF_A_KIND:
                            yield Encounter(earlier, visit, distance < 2)
                first = users.setdefault((access, None), visit)
                if first.item != item:  # A barrier or a warp may order the first, so some others stand beside it.
                    users.setdefault((access, self._distance(first.item, item)), visit)

    def _touches(self, access: MemoryEvent, cell: int) -> _Touches:
        points, active = self.visits(access)
        offsets, starts = points.values(access.offset) if active else [], range(0, access.size, cell)
        self._budget.spend_points(len(active) * len(starts))
        return _Touches(points, [(offsets[at] + start, at % self._items, at) for at in active for start in starts])

    def _distance(self, one: int, other: int) -> int:
        """Returns 0 for two work-items of one wavefront, 1 within a group and 2 between groups."""
        return 2 if one // self.size != other // self.size else int(one // WAVEFRONT != other // WAVEFRONT)


def _written_and_shared(touches: Mapping[MemoryEvent, _Touches]) -> set[int]:
    """The offsets that one work-item writes and another touches. In most kernels there are none."""
    writers = {offset: item for access, each in touches.items() if access.writes for offset, item, _ in each.cells}
    return {offset for each in touches.values() for offset, item, _ in each.cells if writers.get(offset, item) != item}


def written_memories(trace: Trace) -> dict[Hashable, list[MemoryEvent]]:
    """The accesses to each buffer in global memory that is written, without those at an index from data."""
    by_memory: dict[Hashable, dict[Hashable, MemoryEvent]] = {}
    for access in trace.accesses:
        if access.region.buffer.space == GLOBAL and not kinds_of(access.offset) & INEXACT:
            alike = by_memory.setdefault((access.region.memory, access.region.view), {})
            alike.setdefault((access.site, access.mode, access.offset, access.path), access)
    written = {memory: each.values() for memory, each in by_memory.items() if any(one.writes for one in each.values())}
    return {memory: [each for each in alike if not _reads_bits_of_host(each)] for memory, alike in written.items()}


def _reads_bits_of_host(access: MemoryEvent) -> bool:
    """A value that serves as a mask or as a table of bits is data: no number stands for all that it may be."""
    return any(
        each.operator in ("&", "|", "^")
        or (each.operator == "//" and kinds_of(each.operands[0]) & HOST and kinds_of(each.operands[1]) & PER_ITEM)
        for each in subterms((access.offset, *access.path), HOST)
    )


def shapes(survey: Trace) -> list[Shape]:
    """Returns the stated shape, or else the smallest that runs all the code and a usual one."""
    stated = {axis: size for axis, size in enumerate(survey.stated_sizes) if isinstance(size, int) and size > 0}
    free = [axis for axis in sorted(survey.item_axes) if axis not in stated]
    if survey.asks_linear_id and not survey.dimensions:  # As for local memory, such a group has one dimension.
        free = [axis for axis in free if factor_of(survey.ids[axis], survey.linear_id) == 1]
    most = survey.most_items if isinstance(survey.most_items, int) and survey.most_items > 0 else _USUAL_ITEMS
    width = 1 << max(1, (min(most, _USUAL_ITEMS) // prod(stated.values())).bit_length() - 1) // max(len(free), 1)
    smallest = {axis: _least_size(survey, axis) for axis in free}
    usual = {axis: max(width, size) for axis, size in smallest.items()}
    found = (stated | sizes for sizes in (smallest, usual))
    return list(dict.fromkeys((each.get(0, 1), each.get(1, 1), each.get(2, 1)) for each in found))


def flattened(survey: Trace, shape: Shape) -> list[Shape]:
    """Where a group has several open dimensions, the host may give any one of them the size 1."""
    stated = {axis for axis, size in enumerate(survey.stated_sizes) if isinstance(size, int)}
    free = [axis for axis, size in enumerate(shape) if size > 1 and axis not in stated]
    x, y, z = shape
    return [((1, y, z), (x, 1, z), (x, y, 1))[axis] for axis in free if len(free) > 1]


def has_loop_over_the_group(survey: Trace) -> bool:
    """Whether an index becomes exact only once the group's size is known, as in a tree reduction."""
    indexes = (each.offset for each in survey.accesses if each.region.buffer.space == GLOBAL)
    return any(kinds_of(each) & INEXACT == CARRIED and kinds_of(each) & SIZE for each in indexes)


def _least_size(survey: Trace, axis: int) -> int:
    """The smallest power of two that holds all the work-items which some test of their id alone lets pass first."""
    id_, least = survey.ids[axis], 8 if has_loop_over_the_group(survey) else 2
    assert isinstance(id_, Leaf)
    tests = {each for each in survey.conditions if kinds_of(each) & ~GROUP == ID and leaves_of(each) == {id_}}
    points = Points({id_: range(LARGEST_GROUP)}, {}) if tests else None
    for holds in (points.values(each) for each in tests if points):
        if 0 in holds and 1 in holds:
            least = max(least, holds.index(0) if holds[0] else holds.index(1) + 1)
    return 1 << (least - 1).bit_length()
