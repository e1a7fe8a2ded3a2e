"""Barriers and fences whose flags leave out a space that work-items share across them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.decide import Decider, Undecided, Verdict, Witness
from asspace.analysis.group.inquiry import Inquiry, Question
from asspace.analysis.group.meetings import Spacing
from asspace.analysis.group.pairs import AccessPair, Crossing, conflicts
from asspace.analysis.group.terms import ID, OPAQUE, PER_ITEM, STEP, kinds_of
from asspace.analysis.group.trace import MemoryEvent, Trace, WaitEvent
from asspace.analysis.sites import MissingFence
from asspace.ir.graph import Fence
from asspace.model.spaces import LOCAL, Space


def missing_flags(inquiry: Inquiry, space: Space) -> Iterator[MissingFence]:
    reported: set[Fence] = set()
    question = Question(space, partial(_handovers, space), partial(_ask, space))

    def is_covered(_: Decider, pair: AccessPair) -> bool:
        return _blamed(space, pair).event.wait.fence in reported

    for pair, *_ in inquiry.conflicts(question, is_covered):
        fence = _blamed(space, pair).event.wait.fence
        assert fence is not None
        reported.add(fence)
        first, second = pair[:2]
        yield MissingFence(
            fence,
            space,
            first.region.buffer.name,
            first.site,
            second.site,
            "overwrite" if second.mode == "write" else "read",
            inquiry.launches.largest,
        )
    for site in _published(inquiry.survey, space):
        if site.fence not in reported:
            reported.add(site.fence)
            yield site


def _covers(space: Space, event: WaitEvent) -> bool:
    fence = event.wait.fence
    return event.wait.scope in ("group", "item") and (fence is None or space in fence.spaces)


def _omits(space: Space, event: WaitEvent) -> bool:
    fence = event.wait.fence
    return fence is not None and space not in fence.spaces and event.wait.scope != "hidden"


def _lacking(space: Space, pair: AccessPair) -> list[Crossing]:
    return [each for each in pair.waits if _omits(space, each.event) and each.event.wait.scope != "item"]


def _handovers(space: Space, trace: Trace, algebra: Algebra) -> Iterator[AccessPair]:
    """A barrier that only keeps a write from overtaking an earlier read needs no flag."""
    pairs = conflicts(trace, space, partial(_covers, space), algebra)
    return (pair for pair in pairs if pair.first.writes and _lacking(space, pair))


def _blamed(space: Space, pair: AccessPair) -> Crossing:
    """The first barrier of the group, or else the first of a sub-group."""
    return min(_lacking(space, pair), key=lambda each: each.event.wait.scope != "group")


def _ask(space: Space, decider: Decider, pair: AccessPair) -> Verdict:
    algebra, blamed, size = decider.algebra, _blamed(space, pair), decider.trace.sub_group_size
    if name := pair.first.use.stands_for or pair.second.use.stands_for:
        return Undecided(f"'{name}' is too long to follow", is_limit=True)
    if any(each.event.wait.scope == "hidden" for each in pair.waits):
        return None
    others = [each for each in pair.waits if each.event.wait.fence and not _omits(space, each.event)]
    in_sub_groups = any(each.event.wait.scope == "sub-group" for each in others)
    assert isinstance(size, int)
    spacing = Spacing(size if in_sub_groups else 1, size if blamed.event.wait.scope == "sub-group" else 0)
    skipped = [algebra.negate(algebra.all(each.conditions)) for each in others if _covers(space, each.event)]
    later = pair.own_writes[pair.own_writes.index(pair.first) :] if pair.first in pair.own_writes else pair.own_writes
    pair = pair._replace(facts=(*pair.facts, *blamed.conditions, *skipped), own_writes=later)
    verdict = decider.meet(pair._replace(second=_with_any_bounds(pair.second, decider.trace)), spacing)
    if isinstance(verdict, Undecided) and not spacing.together and _is_plainly_shared(space, pair):
        return decider.any_witness(pair)
    if isinstance(verdict, Witness) and verdict.rests_on_data and pair.second.mode == "write":
        return Undecided("whether two stores meet in it depends on data")
    return verdict


def _with_any_bounds(access: MemoryEvent, trace: Trace) -> MemoryEvent:
    """A loop whose bound is not understood is taken to run."""
    known = (each for each in access.path if each not in trace.loop_tests or not kinds_of(each) & OPAQUE)
    return replace(access, path=tuple(known))


def _is_plainly_shared(space: Space, pair: AccessPair) -> bool:
    """An index that is not known is taken to lead to another's element if it is an atomic's, if local memory is read
    at an index from data, or if a loop that ignores the id gathers what each work-item wrote."""
    written, read = (kinds_of(each.offset) & PER_ITEM for each in pair[:2])
    if (written, read, pair.second.mode) == (ID, STEP, "read"):
        return True
    unclear = [each for each in pair[:2] if kinds_of(each.offset) & PER_ITEM & ~ID]
    if any(each.mode.startswith("atomic") for each in unclear):
        return pair.first.region.view == pair.second.region.view
    return (
        space == LOCAL and len(unclear) == 1 and pair.second.mode == "read" and not kinds_of(unclear[0].offset) & OPAQUE
    )


def _published(trace: Trace, space: Space) -> Iterator[MissingFence]:
    """An atomic is taken to publish a write on two of three signs: the fence is no barrier, the atomic is in the
    write's space, and the buffer is read afterwards at another address."""
    writes: dict[MemoryEvent, Fence | None] = {}
    accesses = trace.accesses
    for event in trace.events:
        if isinstance(event, WaitEvent):
            if _omits(space, event):
                writes = {write: fence or event.wait.fence for write, fence in writes.items()}
            elif event.wait.scope in ("group", "item", "hidden"):
                writes = {}
        elif isinstance(event, MemoryEvent) and event.use.publishes:
            later = [each for each in accesses[accesses.index(event) :] if each.mode == "read"]
            for write, fence in writes.items():
                if fence and fence.barrier and write.is_in_other_round(event):
                    continue  # The atomic fetches the next piece of work.
                if fence and (write.region, write.offset) != (event.region, event.offset):
                    is_read = any(each.region == write.region and each.offset != write.offset for each in later)
                    if (not fence.barrier) + (event.region.buffer.space == space) + is_read >= 2:
                        yield MissingFence(fence, space, write.region.buffer.name, write.site, event.site, "publish")
        elif isinstance(event, MemoryEvent) and event.mode == "write" and event.region.buffer.space == space:
            writes[event] = None
