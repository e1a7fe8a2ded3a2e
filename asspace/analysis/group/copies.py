"""Asynchronous copies: how long each is in flight, and where it lands.

A commit or a wait under a condition is taken to run. So a copy may be taken to land too early, but never too late.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from asspace.analysis.group.algebra import Algebra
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
            excluded = set(map(algebra.negate, event.path)) if flights else set()
            for flight in [each for each in flights if excluded.isdisjoint(each.conditions)]:
                if _ends(flight, event, trace):
                    flights.remove(flight)
                    trace.flights[flight.copy] = len(events)
                    events += _landing(flight, event)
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


def _landing(flight: _Flight, event: WaitEvent) -> list[MemoryEvent]:
    copy, path = flight.copy, tuple([each for each in dict.fromkeys(flight.conditions + event.path) if each != 1])
    assert copy.use.transfer is not None
    if event.wait.scope != "await" or copy.use.transfer.is_collective or 0 in path:
        return []
    return [replace(copy, path=path, has_landed=True)]
