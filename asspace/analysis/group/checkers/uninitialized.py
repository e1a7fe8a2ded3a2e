"""Reads of local memory that no work-item has written."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace

from asspace.analysis.group.certain import Occurrence, large_sizes, sure_conditions
from asspace.analysis.group.checkers.reports import fault_of
from asspace.analysis.group.decide import Decider
from asspace.analysis.group.inquiry import Inquiry
from asspace.analysis.group.meetings import Footprint
from asspace.analysis.group.terms import ID, Leaf, Term, kinds_of
from asspace.analysis.group.trace import MemoryEvent, Trace, WaitEvent
from asspace.analysis.group.unknowns import memories_of
from asspace.analysis.sites import AccessFault, Assumption
from asspace.model.spaces import GLOBAL


def unwritten_reads(inquiry: Inquiry, with_results: Callable[[], Inquiry]) -> Iterator[AccessFault]:
    """Correct code often reads a little too far and discards the value. So a read counts only if it updates the
    element, if none of what it reads was written, or if the value is sure to be stored in global memory.
    `with_results` gives the inquiry that shows those stores.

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
        if read.site not in sites or read.region.memory in reported:
            continue
        found, is_whole = _unwritten(decider, read)
        if found and not (is_whole or _is_update(read)):
            found = _stored_unwritten(with_results(), read)
        if found:
            reported.add(read.region.memory)
            found = found._replace(assumptions=found.assumptions if is_stated else (Assumption("bound", shape),))
            yield fault_of("unwritten", inquiry, read, found, shape)


def _stored_unwritten(inquiry: Inquiry, suspect: MemoryEvent) -> Occurrence | None:
    """A work-item that reads an unwritten element and stores something that depends on it in global memory."""
    decider = inquiry.decider(inquiry.launch)
    stores = [each for each in decider.trace.accesses if each.writes and each.region.buffer.space == GLOBAL]
    for read in (each for each in _reads(decider.trace) if each.site == suspect.site):
        for store in (each for each in stores if _depends_on(each.value, read)):
            path = tuple(dict.fromkeys(read.path + store.path))
            if (found := _unwritten(decider, replace(read, path=path), read)[0]) is not None:
                return found._replace(assumptions=large_sizes(path)[: any(found.item)])
    return None


def _depends_on(value: Term, read: MemoryEvent) -> bool:
    """Whether a value is sure to depend on a read. A choice, a minimum or a mask may discard what was loaded."""
    pending, seen = [value], set()
    for term in pending:
        if isinstance(term, int) or term in seen:
            continue
        seen.add(term)
        if not isinstance(term, Leaf):
            pending += term.operands if term.operator == "+" else ()
        elif term.name != "loaded":
            pending += term.inputs
        elif term.inputs == (read.offset,) and memories_of(term) == {read.region.memory}:
            return True
    return False


def _reads(trace: Trace) -> Iterator[MemoryEvent]:
    """Yields the reads that come before any code that is not understood, which may write anything."""
    for event in trace.events:
        if isinstance(event, WaitEvent) and event.wait.scope in ("hidden", "signal"):
            return
        if not isinstance(event, MemoryEvent) or event.use.transfer or event.use.may_be_reference:
            continue
        needs_a_value = not event.writes or (event.mode != "write" and _is_update(event))
        if needs_a_value and event.region.buffer.strides is not None:
            yield event


def _is_update(access: MemoryEvent) -> bool:
    return bool(access.use.operator)


def _used_memories(trace: Trace) -> set[Hashable]:
    """The memories whose updates something may use.

    After a barrier that is any, since the walk may have ended there.
    """
    has_barrier = any(each.wait.scope == "group" for each in trace.waits)
    return {
        each.region.memory for each in trace.accesses if has_barrier or (each.mode == "read" and not _is_update(each))
    }


def _stored_before(trace: Trace) -> set[MemoryEvent]:
    """The accesses whose work-item has stored at the very same index, which spares their evaluation."""
    paths: dict[Hashable, list[set[Term]]] = {}
    found = set()
    for access in trace.accesses:
        earlier = paths.setdefault((access.region, access.offset), [])
        if any(each.issubset(access.path) for each in earlier):
            found.add(access)
        elif access.writes:
            earlier.append({each for each in access.path if kinds_of(each) == ID})
    return found


def _unwritten(decider: Decider, read: MemoryEvent, place: MemoryEvent | None = None) -> tuple[Occurrence | None, bool]:
    """A work-item that reads what is unwritten, and whether all do. `place` is the event that stands in the trace."""
    conditions = sure_conditions(read, decider.trace, decider.algebra)
    size = decider.trace.dynamic_bytes if read.region.buffer.is_dynamic else None
    inside = (*read.bounds, decider.algebra.less(read.offset, size) if size is not None else 1)
    footprint = (
        None if conditions is None or 0 in inside else decider.group.footprint(read.offset, (*conditions, *inside))
    )
    if not footprint or (written := _written_before(decider, place or read)) is None:
        return None, False
    starts = footprint.offsets
    missing = [at for at in footprint.active if written.isdisjoint(range(starts[at], starts[at] + read.size))]
    if not missing:
        return None, False
    values = footprint.values(missing[0])  # The conditions that are left only ask for sizes that are large enough.
    if decider.solve((*read.path, *(decider.algebra.equal(*each) for each in values.items()))) == "impossible":
        return None, False
    return Occurrence(decider.items.ids(values)[0], starts[missing[0]], ()), len(missing) == len(footprint.active)


def _written_before(decider: Decider, read: MemoryEvent) -> set[int] | None:
    """The bytes that may be written before a read, in an earlier statement or in a loop around both."""
    stores: dict[tuple[Footprint, int], None] = {}
    loops, is_earlier = {loop for loop, _ in read.rounds}, True
    for access in decider.trace.accesses:
        is_earlier &= access is not read
        may_precede = is_earlier or (access.site != read.site and any(loop in loops for loop, _ in access.rounds))
        if access.writes and access.region.memory == read.region.memory and may_precede:
            footprint = decider.group.footprint(access.offset, access.path)
            if not footprint or access.region.view != read.region.view:
                return None
            stores[footprint, access.size] = None
    return set().union(*(footprint.bytes(size) for footprint, size in stores))
