"""Races on local memory."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from math import prod
from typing import Final

from asspace.analysis.group.decide import Decider, Undecided, Verdict, Witness
from asspace.analysis.group.inquiry import Conflict, Inquiry, Question
from asspace.analysis.group.meetings import Spacing
from asspace.analysis.group.pairs import AccessPair
from asspace.analysis.group.terms import (
    ARGUMENT,
    CARRIED,
    GROUP,
    HOST,
    ID,
    OPAQUE,
    PER_ITEM,
    STEP,
    Leaf,
    in_order,
    kinds_of,
    leaves_of,
    sources_of,
)
from asspace.analysis.group.trace import StatementStart, Trace, WaitEvent
from asspace.analysis.sites import Assumption, LocalRace, RacingAccess
from asspace.model.spaces import LOCAL

_WARP: Final = 32
_WAVEFRONT: Final = 64
_SMALL_SIZES: Final = (2, 5, 40)
"""The values of a size argument at which a race is sought again, to see whether it needs a large one."""


def _is_barrier(event: WaitEvent) -> bool:
    """A barrier counts whatever its flags, which another checker looks at."""
    return event.wait.scope == "group"


def _ask(decider: Decider, pair: AccessPair, apart: int = 1) -> Verdict:
    """Code that is not understood may hide a barrier, but none of the whole group where only a part of it runs."""
    scopes, size = {crossing.event.wait.scope for crossing in pair.waits}, decider.trace.sub_group_size
    spacing = Spacing(max(apart, size if "sub-group" in scopes and isinstance(size, int) else 1))
    unknown = [crossing for crossing in pair.waits if crossing.event.wait.scope in ("hidden", "signal")]
    if not unknown:
        return _across_barriers(decider, pair, spacing)
    if decider.meet(pair, spacing, only_quickly=True) is None:
        return None
    if isinstance(size, int) and all(each.is_for_some and each.event.wait.scope == "hidden" for each in unknown):
        verdict = _across_barriers(decider, pair, Spacing(max(apart, size)))
        if isinstance(verdict, Witness):
            return verdict
    return Undecided("code between two accesses may hide a barrier")


def _across_barriers(decider: Decider, pair: AccessPair, spacing: Spacing) -> Verdict:
    """A barrier under a condition is taken to run if it can, since the host may know that it does."""
    barriers = [crossing.conditions for crossing in pair.waits if _is_barrier(crossing.event)]
    if (verdict := decider.meet(pair, spacing, only_quickly=True) if barriers else True) is None:
        return verdict
    both = decider.both_run(pair)
    if any(decider.solve((*both, *conditions)) != "impossible" for conditions in barriers):
        skipped = [decider.algebra.negate(decider.algebra.all(conditions)) for conditions in barriers]
        verdict = decider.meet(pair._replace(facts=(*pair.facts, *skipped)), spacing)
        return verdict and Undecided("a barrier between two accesses runs only under a condition")
    return decider.meet(pair, spacing)


_QUESTION: Final = Question(LOCAL, _is_barrier, lambda _: True, _ask)


def races(inquiry: Inquiry) -> Iterator[LocalRace]:
    """One missing barrier causes many races. One is reported for each buffer that a barrier there would protect."""
    found: list[tuple[Trace, AccessPair]] = []
    in_lockstep: dict[Hashable, LocalRace] = {}
    of_the_grid = _taken_for_global(inquiry)

    def is_covered(decider: Decider, pair: AccessPair) -> bool:
        memory = pair.second.region.memory
        earlier = (each for each in found if each[1].second.region.memory == memory)
        if memory in of_the_grid or any(_shares_the_fault(*known, decider.trace, pair) for known in earlier):
            return True
        is_known = in_lockstep and _stretch(decider.trace, pair) in in_lockstep
        return bool(is_known) and _is_in_one_warp(inquiry, decider, pair)

    for conflict in inquiry.conflicts(_QUESTION, is_covered):
        if (assumptions := _assumptions(inquiry, conflict)) is None:
            continue
        site = _site(inquiry, conflict, assumptions)
        if site.is_lockstep:
            in_lockstep.setdefault(_stretch(conflict.decider.trace, conflict.pair), site)
        else:
            found.append((conflict.decider.trace, conflict.pair))
            yield site
    racing = {_stretch(*each) for each in found}
    yield from (site for stretch, site in in_lockstep.items() if stretch not in racing)


def _stretch(trace: Trace, pair: AccessPair) -> Hashable:
    """A memory between two barriers. It has one finding about lockstep, unless lockstep would leave a race there."""
    before = reversed(trace.events[: pair.positions[0]])
    barriers = (each.site for each in before if isinstance(each, WaitEvent) and _is_barrier(each))
    return pair.second.region.memory, next(barriers, None)


def _taken_for_global(inquiry: Inquiry) -> set[Hashable]:
    """A lone helper's generic pointer leads to global memory if an index into it depends on the group's id."""
    presumed = (
        each for each in inquiry.survey.accesses if not each.use.is_local and each.region.buffer.strides is None
    )
    by_group = (each for each in presumed if kinds_of(each.offset, *sources_of(each.offset)) & GROUP)
    return set() if inquiry.subject.is_kernel else {each.region.memory for each in by_group}


def _shares_the_fault(known_trace: Trace, known: AccessPair, trace: Trace, pair: AccessPair) -> bool:
    """Whether one barrier would end both races, or they are the same accesses in another round, order or launch.

    The stores that collide between two barriers count as one fault too.
    """
    spans = [{each.first.site.span, each.second.site.span} for each in (known, pair)]
    if spans[0] == spans[1] or pair.second.site == known.second.site:
        return True
    are_stores = all(access.mode == "write" for access in (*known[:2], *pair[:2]))
    if are_stores and _stretch(known_trace, known) == _stretch(trace, pair):
        return True
    return trace is not known_trace or pair.positions[0] <= known.positions[1]


def _is_in_one_warp(inquiry: Inquiry, decider: Decider, pair: AccessPair) -> bool:
    """Whether lockstep would order two accesses. It does not order the two sides of a branch."""
    if pair.first is pair.second or any(decider.algebra.negate(each) in pair.second.path for each in pair.first.path):
        return False
    widest = _WAVEFRONT if prod(inquiry.launches.largest) > _WAVEFRONT else _WARP
    return _ask(decider, pair, inquiry.subject.launch.sub_group_size or widest) is None


def _assumptions(inquiry: Inquiry, conflict: Conflict) -> list[Assumption] | None:
    """What a race needs that the host may rule out. It is None if the code gives no reason to expect that."""
    pair, witness, decider, assumed = conflict
    launches, assumptions = inquiry.launches, []
    is_at_any_index = kinds_of(pair.second.offset) & (OPAQUE | CARRIED)
    if not is_at_any_index and _needs_a_large_group(inquiry, pair):
        if not launches.is_bounded:
            inquiry.doubt(pair, "it depends on the size of the group", is_of_launch=True)
            return None
        assumptions.append(Assumption("group", launches.largest))
    guards = [
        each for each in (*pair.first.path, *pair.second.path) if kinds_of(each) & (ID | STEP) and kinds_of(each) & HOST
    ]
    sizes = [leaf for leaf in in_order(leaves_of(*guards)) if leaf.kinds == ARGUMENT]
    if sizes and (needed := _needed_sizes(decider, pair, witness, sizes)):
        if len(sizes) > 1 and not decider.has_full_groups(witness):
            inquiry.doubt(pair, "it depends on how the arguments relate", is_of_launch=True)
            return None
        assumptions += needed
    assumptions += [Assumption("value", value, leaf.name) for leaf, value in assumed]
    switches = [
        [
            each
            for each in mine
            if each not in theirs
            and each not in decider.trace.loop_tests
            and not kinds_of(each) & PER_ITEM
            and kinds_of(each) & HOST
        ]
        for mine, theirs in ((pair.first.path, pair.second.path), (pair.second.path, pair.first.path))
    ]
    assumptions += [Assumption("conditions")] * all(switches)
    assumptions += [Assumption("data")] * witness.rests_on_data
    return assumptions + [Assumption("caller")] * (not inquiry.subject.is_kernel)


def _needs_a_large_group(inquiry: Inquiry, pair: AccessPair) -> bool:
    """Whether a race is absent from the smallest full group that makes both accesses."""
    for shape in inquiry.launches.smaller():
        verdicts = (inquiry.holds(_QUESTION, pair.key, each) for each in inquiry.launches.launches(shape))
        if (holds := next((each for each in verdicts if each is not None), None)) is not None:
            return not (holds or any(verdicts))
    return False


def _needed_sizes(decider: Decider, pair: AccessPair, witness: Witness, sizes: Sequence[Leaf]) -> list[Assumption]:
    """The values of the witness, if with others two work-items make the accesses and do not meet."""
    algebra, items = decider.algebra, decider.items
    both = (*decider.both_run(pair), *items.spaced(Spacing()))
    for value in (*_SMALL_SIZES, 1 << 20):
        facts = tuple([algebra.equal(leaf, value) for leaf in sizes])
        if not isinstance(decider.solve((*both, *facts)), str) and not isinstance(
            _ask(decider, pair._replace(facts=pair.facts + facts)), Witness
        ):
            is_large = decider.has_full_groups(witness)
            return [
                Assumption("large" if is_large else "value", witness.model.get(leaf, 0), leaf.name)
                for leaf in sizes[:1]
            ]
    return []


def _site(inquiry: Inquiry, conflict: Conflict, assumptions: list[Assumption]) -> LocalRace:
    pair, witness, decider, _ = conflict
    first, second, trace = pair.first, pair.second, decider.trace
    shape = inquiry.launches.largest
    is_in_one_warp = _is_in_one_warp(inquiry, decider, pair)
    is_lockstep = is_in_one_warp and (prod(shape) > _WARP or second.use.is_volatile)
    if is_in_one_warp and not is_lockstep and prod(shape) == inquiry.subject.launch.sub_group_size:
        assumptions = [*assumptions, Assumption("warp")]
    starts = [
        each
        for each in trace.events[slice(*pair.positions)]
        if isinstance(each, StatementStart) and set(each.path) <= set(second.path)
    ]
    counters = [leaf for leaf in leaves_of(*first.path) & leaves_of(*second.path) if leaf.kinds == STEP]
    other_round = any(witness.model.get(leaf, 0) != witness.model.get(decider.items.twin(leaf), 0) for leaf in counters)
    return LocalRace(
        second.region.buffer.name,
        _element(pair, witness) if not conflict.assumed else None,
        RacingAccess(first.mode, witness.ids[0], first.site),
        RacingAccess(second.mode, witness.ids[1], second.site),
        shape,
        is_lockstep,
        starts[-1].span if starts else None,
        other_round or pair.crosses_rounds,
        tuple(assumptions),
        inquiry.subject.routine.name,
    )


def _element(pair: AccessPair, witness: Witness) -> tuple[int, ...] | None:
    """The indexes of the element at which the two meet."""
    strides, rest = pair.second.region.buffer.strides, witness.offset
    if rest is None or pair.second.region.view:
        return None
    indexes = []
    for stride in (pair.second.use.size,) if strides is None else strides:
        index, rest = divmod(rest, stride)
        indexes.append(index)
    return tuple(indexes)
