"""Races on local memory."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from math import prod
from typing import Final, Literal

from asspace.analysis.group.checkers.reports import race_of
from asspace.analysis.group.decide import Decider, Witness
from asspace.analysis.group.degrees import assumptions_of
from asspace.analysis.group.inquiry import Conflict, Inquiry, Question
from asspace.analysis.group.launch import WARP, WAVEFRONT
from asspace.analysis.group.ordering import are_in_opposite_branches, is_barrier, unordered
from asspace.analysis.group.pairs import AccessPair, conflicts
from asspace.analysis.group.terms import (
    GROUP,
    kinds_of,
    sources_of,
)
from asspace.analysis.group.trace import StatementStart, Trace, WaitEvent
from asspace.analysis.sites import Assumption, Race
from asspace.model.spaces import LOCAL

_QUESTION: Final = Question(LOCAL, lambda trace, algebra: conflicts(trace, LOCAL, is_barrier, algebra), unordered)


def races(inquiry: Inquiry) -> Iterator[Race]:
    """One missing barrier causes many races. One is reported for each buffer that a barrier there would protect."""
    found: list[tuple[Trace, AccessPair]] = []
    in_lockstep: dict[Hashable, Race] = {}
    of_the_grid = _taken_for_global(inquiry)

    def is_covered(decider: Decider, pair: AccessPair) -> bool:
        memory = pair.second.region.memory
        earlier = (each for each in found if each[1].second.region.memory == memory)
        if memory in of_the_grid or any(_shares_the_fault(*known, decider.trace, pair) for known in earlier):
            return True
        is_known = in_lockstep and _stretch(decider.trace, pair) in in_lockstep
        return bool(is_known) and _in_lockstep(inquiry, decider, pair) == "ordered"

    for conflict in inquiry.conflicts(_QUESTION, is_covered):
        if (assumptions := assumptions_of(inquiry, _QUESTION, conflict)) is None:
            continue
        site = _site(inquiry, conflict, assumptions)
        if site.kind == "lockstep":
            in_lockstep.setdefault(_stretch(conflict.decider.trace, conflict.pair), site)
        else:
            found.append((conflict.decider.trace, conflict.pair))
            yield site
    racing = {_stretch(*each) for each in found}
    yield from (site for stretch, site in in_lockstep.items() if stretch not in racing)


def _stretch(trace: Trace, pair: AccessPair) -> Hashable:
    """Identifies a memory between two barriers. It gets one finding about lockstep, or none if it has a real race."""
    before = reversed(trace.events[: pair.positions[0]])
    barriers = (each.site for each in before if isinstance(each, WaitEvent) and is_barrier(each))
    return pair.second.region.memory, next(barriers, None)


def _taken_for_global(inquiry: Inquiry) -> set[Hashable]:
    """A lone helper's generic pointer leads to global memory if an index into it depends on the group's id."""
    presumed = (
        each for each in inquiry.survey.accesses if not each.use.is_local and each.region.buffer.strides is None
    )
    by_group = (each for each in presumed if kinds_of(each.offset, *sources_of(each.offset)) & GROUP)
    return set() if inquiry.subject.is_kernel else {each.region.memory for each in by_group}


def _shares_the_fault(known_trace: Trace, known: AccessPair, trace: Trace, pair: AccessPair) -> bool:
    """Whether one barrier would end both races, or they are the same accesses in another round or launch.

    The stores that collide between two barriers count as one fault too.
    """
    spans = [(each.first.site.span, each.second.site.span) for each in (known, pair)]
    if spans[0] == spans[1] or pair.second.site == known.second.site:
        return True
    are_stores = all(access.mode == "write" for access in (*known[:2], *pair[:2]))
    if are_stores and _stretch(known_trace, known) == _stretch(trace, pair):
        return True
    return trace is not known_trace or pair.positions[0] < known.positions[1]


def _in_lockstep(inquiry: Inquiry, decider: Decider, pair: AccessPair) -> Literal["ordered", "racing", "unknown"]:
    """Tells whether lockstep execution would order a race."""
    if pair.first is pair.second or are_in_opposite_branches(pair.first, pair.second, decider.algebra):
        return "racing"
    widest = WAVEFRONT if prod(inquiry.launches.largest) > WAVEFRONT else WARP
    verdict = unordered(decider, pair, inquiry.subject.launch.sub_group_size or widest)
    return "ordered" if verdict is None else "racing" if isinstance(verdict, Witness) else "unknown"


def _needs_narrow_sub_groups(inquiry: Inquiry, decider: Decider, pair: AccessPair) -> bool:
    """Whether a sub-group's barrier would order two accesses on a device with the widest sub-groups."""
    waits = (each.event for each in pair.waits if each.event.wait.scope == "sub-group")
    if inquiry.subject.launch.sub_group_size or all(each.operands[0] for each in waits):
        return False
    return unordered(decider, pair, WAVEFRONT) is None


def _site(inquiry: Inquiry, conflict: Conflict, assumptions: list[Assumption]) -> Race:
    pair, decider = conflict.pair, conflict.decider
    second, trace = pair.second, decider.trace
    shape = inquiry.launches.largest
    in_lockstep = _in_lockstep(inquiry, decider, pair)
    is_lockstep = in_lockstep == "ordered" and (prod(shape) > WARP or second.use.is_volatile)
    is_one_warp = in_lockstep == "ordered" and prod(shape) == inquiry.subject.launch.sub_group_size
    if not is_lockstep and (is_one_warp or in_lockstep == "unknown"):
        assumptions = [*assumptions, Assumption("warp")]
    if not is_lockstep and _needs_narrow_sub_groups(inquiry, decider, pair):
        assumptions = [*assumptions, Assumption("sub-group", WAVEFRONT)]
    starts = [
        each
        for each in trace.events[slice(*pair.positions)]
        if isinstance(each, StatementStart) and set(each.path) <= set(second.path)
    ]
    race = race_of("lockstep" if is_lockstep else "local", inquiry, conflict, assumptions)
    return race._replace(boundary=starts[-1].span if starts else None)
