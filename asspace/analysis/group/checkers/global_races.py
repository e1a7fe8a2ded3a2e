"""Races on global memory, within a group or between groups. What is not decided here is no gap."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Final, NamedTuple

from asspace.analysis.group.checkers.reports import element_at
from asspace.analysis.group.grid import Grid, Visit, has_loop_over_the_group, masks, shapes, written_memories
from asspace.analysis.group.inquiry import Inquiry
from asspace.analysis.group.launch import WAVEFRONT
from asspace.analysis.group.pairs import PairKey
from asspace.analysis.group.terms import (
    ADDRESS,
    ARGUMENT,
    DATA,
    DERIVED,
    HOST,
    MACRO,
    OPAQUE,
    OWN,
    PER_ITEM,
    Leaf,
    Term,
    in_order,
    kinds_of,
    leaves_of,
    summands,
)
from asspace.analysis.group.trace import LoopEdge, MemoryEvent, Trace, WaitEvent
from asspace.analysis.sites import Assumption, ItemAccess, Race

_SMALL_VALUE: Final = 2
_PROTOCOLS: Final = ("item", "hidden", "signal", "named")
"""A kernel with one of these waits may order its work-items by means that are not followed."""


class _Found(NamedTuple):
    race: Race
    key: PairKey
    arguments: list[Leaf]
    """The host's values in the indexes and the conditions of the two accesses."""


def may_race(inquiry: Inquiry) -> bool:
    """A quick test, for which a walk of the indexes alone is enough."""
    survey = inquiry.survey
    if survey.cut_short or any(each.wait.scope in _PROTOCOLS for each in survey.waits):
        return False
    if has_loop_over_the_group(survey):
        return True
    if not (memories := written_memories(survey)):
        return False
    grid = Grid(inquiry.bench, survey, shapes(survey)[0])
    return any(_may_conflict(one.access, other.access) for each in memories for one, other in grid.meetings(each))


def global_races(inquiry: Inquiry) -> Iterator[Race]:
    """One race is reported for each buffer. It must show in every launch that is tried."""
    if inquiry.survey.cut_short:
        return
    *smaller, shape = shapes(inquiry.survey)
    trace = inquiry.decider(inquiry.launch._replace(shape=shape)).trace
    if any(each.wait.scope in _PROTOCOLS for each in trace.waits):
        return
    others = [Grid(inquiry.bench, inquiry.decider(inquiry.launch._replace(shape=each)).trace, each) for each in smaller]
    others.append(Grid(inquiry.bench, trace, shape, masks))
    grid, small = Grid(inquiry.bench, trace, shape), Grid(inquiry.bench, trace, shape, lambda _: _SMALL_VALUE)
    for accesses in written_memories(trace):
        memory = accesses[0].region.memory
        common = set.intersection(*(_meeting_pairs(each, memory) for each in others))
        found = (_race(inquiry, grid, *each) for each in grid.meetings(accesses) if _key(*each) in common)
        if surest := _surest(filter(None, found)):
            race, key, hosts = surest
            if hosts and key not in _meeting_pairs(small, memory):
                race = race._replace(assumptions=(*race.assumptions, Assumption("large", 0, hosts[0].name)))
            yield race


def _surest(races: Iterator[_Found]) -> _Found | None:
    """The first that assumes nothing, or else the first."""
    first = None
    for found in races:
        if not found.race.assumptions:
            return found
        first = first or found
    return first


def _key(one: Visit, other: Visit) -> PairKey:
    return one.access.site, one.access.mode, other.access.site, other.access.mode


def _meeting_pairs(grid: Grid, memory: Hashable) -> set[PairKey]:
    memories = (each for each in written_memories(grid.trace) if each[0].region.memory == memory)
    return {_key(*pair) for each in memories for pair in grid.meetings(each)}


def _may_conflict(one: MemoryEvent, other: MemoryEvent) -> bool:
    """A volatile read polls what others write. A macro that is added to an index may hide an id."""
    if (one.allows_atomics and other.allows_atomics) or one.use.transfer or other.use.transfer:
        return False
    if any(each.mode == "read" and each.use.is_volatile and not each.use.operator for each in (one, other)):
        return False
    return not any(part.kinds == MACRO for each in (one, other) for part in summands(each.offset)[0])


def _race(inquiry: Inquiry, grid: Grid, one: Visit, other: Visit) -> _Found | None:
    first, second, trace = one.access, other.access, grid.trace
    is_in_one_group = one.item // grid.size == other.item // grid.size
    if not _may_conflict(first, second) or (is_in_one_group and _may_be_ordered(trace, one, other)):
        return None
    if first.mode == second.mode == "write" and not _store_different_values(one, other):
        return None
    if (assumptions := _assumed_conditions(one, other, trace, is_in_one_group)) is None:
        return None
    if not is_in_one_group and inquiry.launch.site is None:
        assumptions.append(Assumption("groups"))
    earlier, later = (
        ItemAccess(each.access.mode, _values(each, trace.ids), each.access.site, _values(each, grid.groups))
        for each in (one, other)
    )
    offset = None if kinds_of(second.offset) & HOST else other.value(second.offset)
    name, kernel = second.region.buffer.name, inquiry.subject.routine.name
    race = Race(
        "global", name, element_at(second, offset), earlier, later, grid.shape, False, tuple(assumptions), kernel
    )
    leaves = leaves_of(first.offset, second.offset, *first.path, *second.path).difference(
        inquiry.bench.leaves.group_counts
    )
    return _Found(race, _key(one, other), [leaf for leaf in in_order(leaves) if leaf.kinds == ARGUMENT])


def _values(visit: Visit, terms: Sequence[Term]) -> tuple[int, ...]:
    return tuple([visit.value(term) or 0 for term in terms])


def _may_be_ordered(trace: Trace, one: Visit, other: Visit) -> bool:
    """A barrier counts whatever its flags and its conditions, and a shuffle counts for the widest sub-group."""
    width = trace.sub_group_size if isinstance(trace.sub_group_size, int) else WAVEFRONT
    is_in_one_warp = len({(each.value(trace.linear_id) or 0) // width for each in (one, other)}) == 1
    for event in trace.events[trace.events.index(one.access) : trace.events.index(other.access)]:
        if isinstance(event, WaitEvent) and (event.wait.scope in ("group", "copy") or is_in_one_warp):
            return True
        if isinstance(event, LoopEdge) and not other.value(event.condition):
            return True
    return False


def _store_different_values(one: Visit, other: Visit) -> bool:
    def differ(mine: Term, theirs: Term) -> bool:
        values = one.value(mine), other.value(theirs)
        if None not in values:
            return values[0] != values[1]
        if isinstance(mine, int) or isinstance(theirs, int) or mine is not theirs:
            return bool(kinds_of(mine, theirs) & OWN) and not kinds_of(mine, theirs) & OPAQUE
        parts = mine.inputs if isinstance(mine, Leaf) else mine.operands[mine.operator == "?" :]
        return any(differ(part, part) for part in parts)

    return differ(one.access.value, other.access.value)


def _assumed_conditions(one: Visit, other: Visit, trace: Trace, is_in_one_group: bool) -> list[Assumption] | None:
    """It is None if the data or a switch of the host may be what keeps the two apart.

    Many work-items are meant to come to an atomic, whatever its conditions. An update under a test of a work-item's
    own data is a race once two pass it.
    """
    first, second = one.access, other.access
    shared = set(first.path).intersection(second.path)
    assumptions = []
    for visit, partner in ((one, second), (other, first)):
        if visit.access.mode.startswith("atomic") and partner.mode == "write":
            continue
        for condition in visit.access.path:
            kinds = kinds_of(condition)
            is_switch = not kinds & ~(HOST | ADDRESS) and condition not in trace.loop_tests
            if is_switch and (first.site == second.site or condition not in shared):
                return None
            if visit.value(condition) is not None or (is_in_one_group and condition in shared and not kinds & PER_ITEM):
                continue
            is_own_data = all(not leaf.kinds & ~(DATA | OWN | DERIVED | HOST) for leaf in leaves_of(condition))
            if not (is_own_data and kinds & OWN and first.site == second.site and first.use.operator):
                return None
            assumptions = [Assumption("several")]
    return assumptions
