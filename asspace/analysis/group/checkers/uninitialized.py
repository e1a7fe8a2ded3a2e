"""Reads of local memory that no work-item has written."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from asspace.analysis.group.certain import Occurrence, sure_conditions
from asspace.analysis.group.checkers.reports import fault_of
from asspace.analysis.group.decide import Decider
from asspace.analysis.group.inquiry import Inquiry
from asspace.analysis.group.trace import MemoryEvent, Trace, WaitEvent
from asspace.analysis.sites import AccessFault, Assumption


def unwritten_reads(inquiry: Inquiry) -> Iterator[AccessFault]:
    """Correct code often reads a little too far and discards the value. So a read counts only if it updates the
    element, or if none of what it reads was written.

    Without a launch, only updates count, in the largest group that the code allows. That group writes the most.
    """
    survey, is_stated = inquiry.survey, inquiry.launch.shape is not None
    unknown = {each.region and each.region.memory for each in survey.doubts}
    if survey.cut_short or survey.signals or None in unknown:
        return
    stored, used = _stored_before(survey), _used_memories(survey) - unknown
    reads = (each for each in _reads(survey) if (is_stated or _is_update(each)) and each not in stored)
    if not (sites := {each.site for each in reads if each.region.memory in used}):
        return
    shape = inquiry.launches.largest
    if not (is_stated or inquiry.launches.is_bounded):
        return
    decider, reported = inquiry.decider(inquiry.launch._replace(shape=shape)), set[Hashable]()
    for read in _reads(decider.trace):
        if read.site in sites and read.region.memory not in reported and (found := _unwritten(decider, read)):
            reported.add(read.region.memory)
            found = found._replace(assumptions=() if is_stated else (Assumption("bound", shape),))
            yield fault_of("unwritten", inquiry, read, found, shape)


def _reads(trace: Trace) -> Iterator[MemoryEvent]:
    """Those that come before any code that is not understood, which may write anything."""
    for event in trace.events:
        if isinstance(event, WaitEvent) and event.wait.scope in ("hidden", "signal"):
            return
        if isinstance(event, MemoryEvent) and event.mode != "write" and not event.use.transfer:
            yield from (
                [event] if event.region.buffer.strides is not None and (_is_update(event) or not event.writes) else ()
            )


def _is_update(access: MemoryEvent) -> bool:
    return bool(access.use.operator)


def _used_memories(trace: Trace) -> set[Hashable]:
    """An update does no harm if nothing can use its outcome. The walk may have ended at the last barrier."""
    has_barrier = any(each.wait.scope == "group" for each in trace.waits)
    return {
        each.region.memory for each in trace.accesses if has_barrier or (each.mode == "read" and not _is_update(each))
    }


def _stored_before(trace: Trace) -> set[MemoryEvent]:
    """The accesses that have the very same index as an earlier store, which spares their evaluation."""
    places, found = set(), set()
    for access in trace.accesses:
        if (place := (access.region, access.offset)) in places:
            found.add(access)
        elif access.writes:
            places.add(place)
    return found


def _unwritten(decider: Decider, read: MemoryEvent) -> Occurrence | None:
    conditions = sure_conditions(read, decider.trace)
    size = decider.trace.dynamic_bytes if read.region.buffer.is_dynamic else None
    inside = (*read.bounds, decider.algebra.less(read.offset, size) if size is not None else 1)
    if (
        conditions is None
        or 0 in inside
        or not (footprint := decider.group.footprint(read.offset, (*conditions, *inside)))
    ):
        return None
    if (written := _written_before(decider, read)) is None:
        return None
    missing = [
        at
        for at in footprint.active
        if written.isdisjoint(range(footprint.offsets[at], footprint.offsets[at] + read.size))
    ]
    if not missing or (len(missing) < len(footprint.active) and not _is_update(read)):
        return None
    values = footprint.values(missing[0])  # The conditions that are left only ask for sizes that are large enough.
    if decider.solve((*read.path, *(decider.algebra.equal(*each) for each in values.items()))) == "impossible":
        return None
    item = decider.items.ids(values)[0]
    return Occurrence(item, footprint.offsets[missing[0]], ())


def _written_before(decider: Decider, read: MemoryEvent) -> set[int] | None:
    """The bytes that may be written before a read, in an earlier statement or in a loop around both."""
    written: set[int] = set()
    loops, is_earlier = {loop for loop, _ in read.rounds}, True
    for access in decider.trace.accesses:
        is_earlier &= access is not read
        may_precede = is_earlier or (access.site != read.site and any(loop in loops for loop, _ in access.rounds))
        if access.writes and access.region.memory == read.region.memory and may_precede:
            footprint = decider.group.footprint(access.offset, access.path)
            if not footprint or access.region.view != read.region.view:
                return None
            for start in {footprint.offsets[at] for at in footprint.active}:
                written.update(range(start, start + access.size))
    return written
