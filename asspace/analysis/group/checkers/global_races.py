"""Races on global memory, within a group or between groups. What is not decided here is no gap."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Final

from asspace.analysis.group.checkers.reports import element_at
from asspace.analysis.group.grid import (
    Encounter,
    Grid,
    Visit,
    flattened,
    has_loop_over_the_group,
    shapes,
    written_memories,
)
from asspace.analysis.group.inquiry import Inquiry
from asspace.analysis.group.launch import WAVEFRONT, Shape
from asspace.analysis.group.ordering import are_in_opposite_branches
from asspace.analysis.group.terms import (
    ADDRESS,
    DATA,
    DERIVED,
    HOST,
    ID,
    MACRO,
    OPAQUE,
    OWN,
    PER_ITEM,
    STEP,
    Compound,
    Leaf,
    Term,
    in_order,
    kinds_of,
    leaves_of,
    subterms,
    summands,
)
from asspace.analysis.group.trace import LoopEdge, MemoryEvent, Trace, WaitEvent
from asspace.analysis.sites import Assumption, ItemAccess, Race

_SMALL_VALUE: Final = 2


def may_race(inquiry: Inquiry) -> bool:
    """Tests quickly whether any two work-items meet, for which a walk of the indexes alone is enough."""
    survey = inquiry.survey
    if survey.cut_short or _has_protocol(survey):
        return False
    if has_loop_over_the_group(survey):
        return True
    if not (memories := written_memories(survey)):
        return False
    grid = Grid(inquiry.bench, survey, shapes(survey)[0])
    meetings = (meeting for accesses in memories.values() for meeting in grid.meetings(accesses))
    return any(_may_conflict(each.first.access, each.second.access) for each in meetings)


def global_races(inquiry: Inquiry) -> Iterator[Race]:
    """Of the races that need a second group or the same large value, which the host may rule out, only one is given."""
    causes: set[Assumption] = set()
    for race in _races(inquiry):
        if causes.isdisjoint(race.assumptions):
            causes.update(each for each in race.assumptions if each.kind in ("groups", "large"))
            yield race


def _races(inquiry: Inquiry) -> Iterator[Race]:
    """One race is reported for each buffer. Its accesses must meet in the smallest group too, and in flat ones."""
    if inquiry.survey.cut_short:
        return
    tried = shapes(inquiry.survey)
    grid = _grid(inquiry, tried[-1])
    if _has_protocol(grid.trace):
        return
    smallest = _grid(inquiry, tried[0]) if len(tried) > 1 else grid
    flat = [_grid(inquiry, shape) for each in tried for shape in flattened(inquiry.survey, each)]
    for memory in written_memories(grid.trace):
        meetings = list(_meetings_in(smallest, memory))
        if not (meetings and all(any(_meetings_in(each, memory)) for each in flat)):
            continue
        if smallest is not grid:
            confirmed = set(map(_key, meetings))
            meetings = [each for each in _meetings_in(grid, memory) if _key(each) in confirmed]
        found = ((_assumptions(inquiry, grid, each), each) for each in meetings)
        if races := [(assumptions, meeting) for assumptions, meeting in found if assumptions is not None]:
            assumptions, meeting = min(races, key=lambda each: len(each[0]))
            yield _race(inquiry, grid, meeting, [*assumptions, *_needs_large_values(inquiry, grid, meeting)])


def _grid(inquiry: Inquiry, shape: Shape) -> Grid:
    return Grid(inquiry.bench, inquiry.decider(inquiry.launch._replace(shape=shape)).trace, shape)


def _meetings_in(grid: Grid, memory: Hashable) -> Iterator[Encounter]:
    return grid.meetings(written_memories(grid.trace).get(memory, []))


def _has_protocol(trace: Trace) -> bool:
    """With a fence, a flag or code that is not understood, work-items may be ordered by means that are not followed."""
    return any(each.wait.scope in ("item", "hidden", "signal", "named") for each in trace.waits)


def _key(meeting: Encounter) -> Hashable:
    """Identifies an encounter across shapes. Stores that collide only in a large group just show that it is smaller."""
    first, second = meeting.first.access, meeting.second.access
    is_in_one_group = meeting.is_in_one_group and first.mode == second.mode == "write" and not first.use.operator
    return first.site, first.mode, second.site, second.mode, is_in_one_group


def _needs_large_values(inquiry: Inquiry, grid: Grid, meeting: Encounter) -> list[Assumption]:
    first, second = meeting.first.access, meeting.second.access
    leaves = leaves_of(first.offset, second.offset, *first.path, *second.path)
    hosts = [leaf for leaf in in_order(leaves.difference(inquiry.bench.leaves.group_counts)) if leaf.kinds & HOST]
    if hosts and not kinds_of(first.offset, second.offset, first.value, second.value) & PER_ITEM:
        return [Assumption("large", 0, hosts[0].name)]  # All do the same, so the host may let only one pass.
    small = Grid(inquiry.bench, grid.trace, grid.shape, lambda _: _SMALL_VALUE)
    again = (each for each in small.meetings([*dict.fromkeys((first, second))]) if _key(each) == _key(meeting))
    if not hosts or any(not _may_be_ordered(grid.trace, each) for each in again):
        return []
    return [Assumption("large", 0, hosts[0].name)]


def _may_conflict(one: MemoryEvent, other: MemoryEvent) -> bool:
    """A volatile read polls what others write. A macro that is added to an index may hide an id."""
    if (one.allows_atomics and other.allows_atomics) or one.use.transfer or other.use.transfer:
        return False
    if any(each.mode == "read" and each.use.is_volatile and not each.use.operator for each in (one, other)):
        return False
    if any(map(_relates_host_values, subterms((one.offset, other.offset), HOST))):
        return False
    return not any(part.kinds == MACRO for each in (one, other) for part in summands(each.offset)[0])


def _relates_host_values(term: Compound) -> bool:
    """Whether a term divides a product by a host's value, as in a change of shape. Only the host knows how they fit."""
    if term.operator not in ("//", "%") or not kinds_of(term.operands[1]) & HOST:
        return False
    return any(part.operator == "*" and part.kinds & HOST for part in summands(term.operands[0])[0])


def _assumptions(inquiry: Inquiry, grid: Grid, meeting: Encounter) -> list[Assumption] | None:
    """What it takes for a meeting to be a race, or None if it is not known to be one."""
    first, second = meeting.first.access, meeting.second.access
    if not _may_conflict(first, second) or _may_be_ordered(grid.trace, meeting):
        return None
    if first.mode == second.mode == "write" and not _store_different_values(meeting.first, meeting.second):
        return None
    if any(_is_idle(grid.trace, each) for each in (meeting.first, meeting.second)):
        return None
    assumptions = _assumed_conditions(meeting, grid.trace)
    needs_groups = not meeting.is_in_one_group and inquiry.launch.site is None
    if assumptions is None:
        return None
    return assumptions + [Assumption("groups")] * needs_groups + [Assumption("warp")] * _lockstep_orders(grid, meeting)


def _lockstep_orders(grid: Grid, meeting: Encounter) -> bool:
    """Lockstep does not order an access with itself, and only a known sub-group counts as running in it."""
    first, second = meeting.first.access, meeting.second.access
    if not isinstance(grid.trace.sub_group_size, int) or first.site == second.site:
        return False
    return _is_in_one_warp(grid.trace, meeting) and not are_in_opposite_branches(first, second, grid.algebra)


def _is_in_one_warp(trace: Trace, meeting: Encounter) -> bool:
    """A sub-group of unknown size is taken to be the widest."""
    one, other, is_in_one_group = meeting
    width = trace.sub_group_size if isinstance(trace.sub_group_size, int) else WAVEFRONT
    return is_in_one_group and len({(each.value(trace.linear_id) or 0) // width for each in (one, other)}) == 1


def _race(inquiry: Inquiry, grid: Grid, meeting: Encounter, assumptions: Sequence[Assumption]) -> Race:
    first, second = (
        ItemAccess(each.access.mode, _values(each, grid.trace.ids), each.access.site, _values(each, grid.groups))
        for each in (meeting.first, meeting.second)
    )
    access = meeting.second.access
    element = None if kinds_of(access.offset) & HOST else element_at(access, meeting.second.value(access.offset))
    name, kernel = access.region.buffer.name, inquiry.subject.name
    return Race("global", name, element, first, second, grid.shape, False, tuple(assumptions), kernel)


def _values(visit: Visit, terms: Sequence[Term]) -> tuple[int, ...]:
    return tuple([visit.value(term) or 0 for term in terms])


def _may_be_ordered(trace: Trace, meeting: Encounter) -> bool:
    """A barrier counts whatever its flags and its conditions, and a shuffle counts for the widest sub-group."""
    one, other, is_in_one_group = meeting
    if not is_in_one_group:
        return False
    is_in_one_warp = _is_in_one_warp(trace, meeting)
    for event in trace.events[trace.events.index(one.access) : trace.events.index(other.access)]:
        if isinstance(event, WaitEvent) and (event.wait.scope in ("group", "copy") or is_in_one_warp):
            return True
        if isinstance(event, LoopEdge) and not other.value(event.condition):
            return True
    return False


def _is_idle(trace: Trace, visit: Visit) -> bool:
    """Whether a work-item can make no use of what it reads, because its id keeps it from all later stores and waits."""
    later = trace.events[trace.events.index(visit.access) :]
    effects = [each for each in later if isinstance(each, WaitEvent) or (isinstance(each, MemoryEvent) and each.writes)]
    tests = ([test for test in effect.path if not kinds_of(test) & STEP] for effect in effects)
    return bool(effects) and all(0 in map(visit.value, each) for each in tests)


def _store_different_values(one: Visit, other: Visit) -> bool:
    def differ(mine: Term, theirs: Term) -> bool:
        values = one.value(mine), other.value(theirs)
        if None not in values:
            return values[0] != values[1]
        if isinstance(mine, int) or isinstance(theirs, int) or mine is not theirs:
            return bool(kinds_of(mine, theirs) & OWN) and not kinds_of(mine, theirs) & OPAQUE
        parts = mine.inputs if isinstance(mine, Leaf) else mine.operands if mine.operator in ("+", "*") else ()
        return any(differ(part, part) for part in parts)

    return differ(one.access.value, other.access.value)


def _assumed_conditions(meeting: Encounter, trace: Trace) -> list[Assumption] | None:
    """The assumptions on the conditions of an encounter, or None if data or a switch of the host may keep the two
    apart.

    Many work-items are meant to come to an atomic, whatever its conditions. A test of a work-item's own data may stand
    in front of an update that races with itself, or in front of one of two accesses that is no flag.
    """
    one, other, is_in_one_group = meeting
    first, second = one.access, other.access
    shared = set(first.path).intersection(second.path)
    guarded = set()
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
            if not (is_own_data and kinds & OWN):
                return None
            guarded.add(visit)
    is_update = first.site == second.site and first.use.operator
    if guarded and not is_update and (len(guarded) > 1 or not kinds_of(first.offset) & kinds_of(second.offset) & ID):
        return None
    return [Assumption("passes")] * bool(guarded)
