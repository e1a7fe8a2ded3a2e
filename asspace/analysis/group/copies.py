"""Asynchronous copies: how long each is in flight, and where it lands.

A commit or a wait under a condition is taken to run. So a copy may be taken to land too early, but never too late.
If the wait may be skipped, the copy's memory is undecided.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.terms import PER_ITEM, Term, kinds_of
from asspace.analysis.group.trace import Doubt, Event, LoopEdge, MemoryEvent, Path, Trace, WaitEvent
from asspace.model.spaces import LOCAL


@dataclass
class _Flight:
    copy: MemoryEvent
    conditions: Path
    """The copy's path, and the conditions under which the event at hand follows it."""
    commits: int = 0


def land_copies(trace: Trace, algebra: Algebra) -> None:
    """Notes where each flight ends. There, a work-item's own copy appears again, as an access that is now complete."""
    flights: list[_Flight] = []
    events: list[Event] = []
    for event in trace.events:
        if isinstance(event, WaitEvent):
            excluded = set(map(algebra.negate, _limits_of(event))) if flights else set()
            for flight in [each for each in flights if excluded.isdisjoint(each.conditions)]:
                if _ends(flight, event, trace):
                    flights.remove(flight)
                    trace.flights[flight.copy] = len(events)
                    events += _landing(flight, event)
                    trace.doubts += _doubts_of_wait(flight, event, trace, algebra)
        elif isinstance(event, LoopEdge):
            for flight in flights:
                flight.conditions += (event.condition,)
        elif isinstance(event, MemoryEvent) and event.use.transfer and event.region.buffer.space == LOCAL:
            flights.append(_Flight(event, event.path))
            if event.use.transfer.is_partial:
                trace.doubts.append(Doubt(event.region, "the extent of a copy is not known", event.function))
        events.append(event)
    trace.flights |= {flight.copy: len(events) for flight in flights}
    trace.events = events


def _limits_of(event: WaitEvent) -> list[Term]:
    """The conditions of a wait that a copy must share. A signal also serves work-items in another role."""
    is_for_others = event.wait.scope in ("hidden", "signal")
    return [each for each in event.path if not (is_for_others and kinds_of(each) & PER_ITEM)]


def _ends(flight: _Flight, event: WaitEvent, trace: Trace) -> bool:
    copy, scope = flight.copy, event.wait.scope
    assert copy.use.transfer is not None
    if scope in ("hidden", "signal"):
        trace.doubts.append(Doubt(copy.region, "code that is not followed may wait for a copy", copy.function))
        return True
    if event.wait.queue != copy.use.transfer.queue:
        return False
    if scope == "commit":
        flight.commits += 1
        return False
    if not isinstance(pending := event.operands[0], int):
        trace.doubts.append(Doubt(copy.region, "it is not known how many copies a wait leaves pending", copy.function))
    return flight.commits > (pending if isinstance(pending, int) else 0)


def _doubts_of_wait(flight: _Flight, event: WaitEvent, trace: Trace, algebra: Algebra) -> list[Doubt]:
    """A condition of the wait does no harm if the copy has it too, or if the other branch also waits."""
    sure = {*flight.conditions, *trace.loop_tests, *trace.survivals}
    if event.wait.scope != "await" or not (conditions := [each for each in event.path if each not in sure]):
        return []
    others = (each.path for each in trace.waits if each.wait.scope == "await" and each.wait.queue == event.wait.queue)
    opposites = {algebra.negate(algebra.all(conditions)), *map(algebra.negate, conditions)}
    if any(not opposites.isdisjoint(path) for path in others):
        return []
    return [Doubt(flight.copy.region, "the wait for a copy runs only under a condition", flight.copy.function)]


def _landing(flight: _Flight, event: WaitEvent) -> list[MemoryEvent]:
    copy, path = flight.copy, tuple([each for each in dict.fromkeys(flight.conditions + event.path) if each != 1])
    assert copy.use.transfer is not None
    if event.wait.scope != "await" or copy.use.transfer.is_collective or 0 in path:
        return []
    return [replace(copy, path=path, has_landed=True)]
