"""The pairs of accesses that may conflict: to one memory, not both reads, with no barrier that surely lies between."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from itertools import count
from typing import NamedTuple

from asspace.analysis.budget import PAIRS, OverBudget
from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.terms import (
    ID,
    PER_ITEM,
    STEP,
    Term,
    factor_of,
    kinds_of,
    range_of,
    summands,
)
from asspace.analysis.group.trace import LoopEdge, MemoryEvent, Path, Trace, WaitEvent
from asspace.analysis.sites import AccessTrace
from asspace.model.spaces import LOCAL, Space

PairKey = tuple[AccessTrace, str, AccessTrace, str]


class Crossing(NamedTuple):
    """A wait between two accesses."""

    event: WaitEvent
    conditions: Path
    """The conditions that must hold for the wait to run, besides the paths of the accesses."""
    is_for_some: bool
    """Whether a test of the id keeps part of the group from the wait."""
    own_conditions: Path = ()
    """The conditions on the wait's path that may differ between work-items."""


class AccessPair(NamedTuple):
    first: MemoryEvent
    second: MemoryEvent
    positions: tuple[int, int]
    """The positions of the two accesses in the trace."""
    waits: tuple[Crossing, ...]
    facts: Path
    """The conditions under which the second access follows the first."""
    own_writes: tuple[MemoryEvent, ...]
    """The writes since the last barrier that may have given the second access's work-item the element itself."""

    @property
    def crosses_rounds(self) -> bool:
        return self.first.is_in_other_round(self.second)

    @property
    def key(self) -> PairKey:
        """Identifies the two accesses of the source, in every walk."""
        return self.first.site, self.first.mode, self.second.site, self.second.mode


def conflicts(
    trace: Trace, space: Space, orders: Callable[[WaitEvent], bool], algebra: Algebra
) -> Iterator[AccessPair]:
    """Yields the pairs that may conflict. `orders` tells which waits separate all accesses.

    A loop that the host bounds is taken to run at least once.
    """
    pending: dict[Hashable, dict[object, tuple[int, MemoryEvent]]] = {}
    writes: dict[Hashable, list[tuple[int, MemoryEvent]]] = {}
    marks: dict[Hashable, tuple[int, Crossing | LoopEdge]] = {}
    compared, last_mark = count(), 0
    for position, event in enumerate(trace.events):
        if isinstance(event, LoopEdge):
            marks[position], last_mark = (position, event), position
        elif isinstance(event, WaitEvent):
            uniform = tuple([each for each in event.path if not kinds_of(each) & PER_ITEM])
            needed = tuple([each for each in uniform if each not in trace.loop_tests])
            own_conditions = tuple([each for each in event.path if each not in uniform])
            crossing = Crossing(event._replace(path=uniform), needed, _is_for_some(event, trace), own_conditions)
            # Of several shuffles under one condition, only the last is kept.
            is_plain = event.wait.scope not in ("group", "named") and not event.wait.fence
            alike = (event.wait.scope, event.operands[:2], uniform, crossing.is_for_some) if is_plain else position
            marks[alike], last_mark = (position, crossing), position
            for memory in pending if orders(event) else ():
                left = {key: each for key, each in pending[memory].items() if not set(each[1].path).issuperset(needed)}
                pending[memory], writes[memory] = left, [each for each in left.values() if each[1].writes]
        elif isinstance(event, MemoryEvent) and event.region.buffer.space == space:
            memory = event.region.memory
            uses, stores = pending.setdefault(memory, {}), writes.setdefault(memory, [])
            key = event.site, event.mode, event.offset, event.path, event.has_landed, last_mark
            if key in uses:
                continue
            uses[key] = position, event
            stores += [uses[key]] if event.writes else []
            own = tuple([write for _, write in stores if _is_own_write(write) and write is not event])
            for earlier, first in list(uses.values() if event.writes else stores):
                if next(compared) > PAIRS:
                    raise OverBudget("it has too many accesses between two barriers")
                if _may_conflict(first, event, trace):
                    between = [mark for at, mark in marks.values() if at > earlier]
                    if pair := _pair(first, event, (earlier, position), between, orders, algebra):
                        yield pair._replace(own_writes=own)


def in_flight(trace: Trace, algebra: Algebra) -> Iterator[AccessPair]:
    """The pairs of an asynchronous copy and an access that comes before the wait for it."""
    if not trace.flights:
        return
    positions = {event: at for at, event in enumerate(trace.events) if isinstance(event, MemoryEvent)}
    compared = count()
    for copy, end in trace.flights.items():
        edges: list[Crossing | LoopEdge] = []
        for position in range(positions[copy] + 1, end):
            event = trace.events[position]
            if isinstance(event, LoopEdge):
                edges.append(event)
            elif (
                isinstance(event, MemoryEvent) and event.region.memory == copy.region.memory and not event.use.transfer
            ):
                if next(compared) > PAIRS:
                    raise OverBudget("it has too many accesses while copies are in flight")
                if (copy.writes or event.writes) and _may_overlap(copy, event):
                    yield from filter(None, [_pair(copy, event, (positions[copy], position), edges, bool, algebra)])


def _is_own_write(event: MemoryEvent) -> bool:
    return event.mode == "write" and not event.starts_copy


def _may_overlap(first: MemoryEvent, second: MemoryEvent) -> bool:
    (low, high), (other_low, other_high) = range_of(first.offset), range_of(second.offset)
    return first.region.view != second.region.view or (low < other_high + second.size and other_low < high + first.size)


def _is_for_some(event: WaitEvent, trace: Trace) -> bool:
    tests = (each for each in event.path if each not in trace.survivals and each not in trace.loop_tests)
    return any(kinds_of(each) == ID for each in tests)


def _pair(
    first: MemoryEvent,
    second: MemoryEvent,
    positions: tuple[int, int],
    between: list[Crossing | LoopEdge],
    orders: Callable[[WaitEvent], bool],
    algebra: Algebra,
) -> AccessPair | None:
    facts = tuple([mark.condition for mark in between if isinstance(mark, LoopEdge)])
    given = {each for each in (*first.path, *second.path, *facts) if not kinds_of(each) & PER_ITEM}
    excluded = set(map(algebra.negate, given))
    if 0 in facts or not excluded.isdisjoint(given):
        return None
    waits = []
    for crossing in (mark for mark in between if isinstance(mark, Crossing)):
        if excluded.isdisjoint(crossing.event.path):
            needed = tuple([each for each in crossing.conditions if each not in given])
            if orders(crossing.event) and not needed:
                return None
            waits.append(crossing._replace(conditions=needed))
    return AccessPair(first, second, positions, tuple(waits), facts, ())


def _may_conflict(first: MemoryEvent, second: MemoryEvent, trace: Trace) -> bool:
    """Rules out, with no search, the pairs that touch different bytes and those that only one work-item makes."""
    if first.allows_atomics and second.allows_atomics and not _is_counted_out_of_turn(first, second):
        return False
    if not _may_overlap(first, second) or (first.use.is_presumed and first.site == second.site):
        return False
    if second.has_landed or (first.starts_copy and not _is_sibling(first, second)):
        return False  # What happens during a copy is paired with it by `in_flight`.
    if first.region.view != second.region.view:
        return True
    ids = (
        [trace.ids[axis] for axis in sorted(trace.dimensions) or (0,)]
        if not isinstance(trace.sizes[0], int)
        else trace.ids
    )
    ids = [each for each in ids if not isinstance(each, int)]
    if all(any(_pins(each, id_) for each in first.path if each in second.path) for id_ in ids):
        return False
    return not (len(ids) == 1 and _is_own_element(first, second, ids[0]))


def _is_counted_out_of_turn(first: MemoryEvent, second: MemoryEvent) -> bool:
    """Atomics do not race, but a histogram must be cleared before the counting, and collected after it.

    Only a store, and a load of the work-item's own bin or of each bin in turn, count as such. Another load may just
    peek at a counter.
    """
    if first.region.buffer.space != LOCAL:
        return False
    collects = second.mode == "atomic read" and kinds_of(second.offset) & PER_ITEM in (ID, STEP, ID | STEP)
    return bool(second.use.operator) if first.use.is_atomic_store else bool(first.use.operator) and collects


def _is_sibling(copy: MemoryEvent, other: MemoryEvent) -> bool:
    """Whether the work-items each start their own copies, by the same statement."""
    return other.site == copy.site and not (copy.use.transfer and copy.use.transfer.is_collective)


def _pins(condition: Term, id_: Term) -> bool:
    """Whether a condition holds for one value of an id at most."""
    if isinstance(condition, int) or condition.operator not in ("==", "<="):
        return False
    parts, constant = summands(condition.operands[0])
    others = kinds_of(*(part for part in parts if part is not id_))
    return id_ in parts and (
        not others & PER_ITEM if condition.operator == "==" else parts == {id_: 1} and not constant
    )


def _is_own_element(first: MemoryEvent, second: MemoryEvent, id_: Term) -> bool:
    """Whether both accesses stay within one element of an array that has an element for each work-item."""
    (mine, start), (theirs, other_start) = summands(first.offset), summands(second.offset)
    if mine != theirs or kinds_of(*(part for part in mine if part is not id_)) & PER_ITEM:
        return False
    factor, distance = factor_of(id_, first.offset), other_start - start
    return max(first.size, distance + second.size) - min(0, distance) <= abs(factor)
