"""What a work-group does, in the order of the source: accesses to shared memory, barriers, and what was not understood.

Each event has a path, which lists the conditions under which a work-item takes part in it. A loop is either unrolled,
or stands for all its rounds by a counter. With a barrier in it, it appears twice, as a round and the next one.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

from asspace.analysis.group.terms import Leaf, Term
from asspace.analysis.sites import AccessTrace
from asspace.ir.routines import AccessMode, Buffer, MemoryUse, Wait
from asspace.model.diagnostics import Span
from asspace.model.spaces import Space

Path: TypeAlias = tuple[Term, ...]


class Region(NamedTuple):
    """Memory that work-items may share, as seen through one name."""

    buffer: Buffer
    memory: Hashable
    """Regions with equal values here are the same bytes."""
    view: str = ""
    """The type that the memory was cast to, if its layout is assumed. Offsets in different views are unrelated."""


@dataclass(slots=True, eq=False)
class MemoryEvent:
    use: MemoryUse
    mode: AccessMode
    region: Region
    offset: Term
    size: int
    """The size of the access in bytes, which is also the unit of the offset."""
    path: Path
    bounds: Path
    """The conditions under which the access stays inside its array."""
    value: Term
    """What a write stores."""
    site: AccessTrace
    function: Span | None
    rounds: tuple[tuple[int, int], ...]
    """For each loop around the access, the loop's identity and the number of its appearance in the trace."""
    has_landed: bool = False
    """Whether the event stands for the end of an asynchronous copy, at the wait for it."""

    @property
    def starts_copy(self) -> bool:
        return self.use.transfer is not None and not self.has_landed

    @property
    def writes(self) -> bool:
        return self.mode.endswith("write")

    def is_in_other_round(self, other: MemoryEvent) -> bool:
        """Whether two accesses lie in different appearances of one loop."""
        common = zip(self.rounds, other.rounds, strict=False)
        return any(mine[0] == theirs[0] and mine != theirs for mine, theirs in common)

    @property
    def allows_atomics(self) -> bool:
        return self.use.is_guess or self.mode.startswith("atomic")


class WaitEvent(NamedTuple):
    wait: Wait
    path: Path
    site: AccessTrace | None
    operands: tuple[Term, ...] = ()


class LoopEdge(NamedTuple):
    """A condition that holds whenever an event before this point is directly followed by one after it."""

    condition: Term


class StatementStart(NamedTuple):
    """A place in the kernel where a barrier could be inserted."""

    span: Span
    path: Path


class Doubt(NamedTuple):
    """Says why some memory is not decided. Without a region, that is all local memory."""

    region: Region | None
    reason: str
    function: Span | None = None
    is_of_launch: bool = False
    """Whether the user could settle the doubt by stating facts about the launch."""


Event: TypeAlias = MemoryEvent | WaitEvent | LoopEdge | StatementStart


@dataclass(eq=False)
class Trace:
    ids: tuple[Term, Term, Term]
    """The local id in each dimension."""
    sizes: tuple[Term, Term, Term]
    linear_id: Term = 0
    sub_group_size: Term = 0
    stated_sizes: list[Term | None] = field(default_factory=list)
    """The sizes that an attribute, the user or the launch in sight gives."""
    most_items: Term | None = None
    group_counts: list[Term] = field(default_factory=list)
    dynamic_bytes: Term | None = None
    launch_span: Span | None = None
    """The place of the launch in sight, which also gives `dynamic_bytes`."""
    events: list[Event] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    facts: list[Term] = field(default_factory=list)
    """What the launch, the code's assertions and the user's assumptions guarantee."""
    dimensions: set[int] = field(default_factory=set)
    """The dimensions in which the kernel asks for the local id or the size."""
    asks_linear_id: bool = False
    """Whether the kernel asks for the linear id, or for the id of its sub-group or its lane, which follow from it."""
    item_axes: set[int] = field(default_factory=set)
    """The dimensions in which it asks for a local or a global id."""
    group_axes: set[int] = field(default_factory=set)
    """The dimensions in which it asks for its group's id or a global id."""
    regions: dict[Buffer, Region] = field(default_factory=dict)
    functions: set[Span] = field(default_factory=set)
    """The extents of the functions that were entered."""
    causes: dict[Term, Span] = field(default_factory=dict)
    """Where each condition of a path is written."""
    loop_tests: set[Term] = field(default_factory=set)
    continuations: dict[Leaf, Path] = field(default_factory=dict)
    """For each loop's counter, the conditions under which a work-item comes to the end of that round."""
    survivals: set[Term] = field(default_factory=set)
    """The conditions that say that a work-item has not returned."""
    addresses: list[Term] = field(default_factory=list)
    """The terms that may serve as an address in global memory or in an image."""
    settings: dict[str, set[Leaf]] = field(default_factory=dict)
    """The numbers that all groups load from one place in global or constant memory, by their spelling."""
    flights: dict[MemoryEvent, int] = field(default_factory=dict)
    """For the start of each asynchronous copy, the position of the first event that it no longer overlaps."""
    cut_short: str = ""
    """The limit at which the walk stopped, if it did."""

    @cached_property
    def sites(self) -> set[tuple[AccessTrace, str, Space]]:
        """The accesses of the source that the finished trace has, each with its mode and the space that it reaches."""
        return {(access.site, access.mode, access.region.buffer.space) for access in self.accesses}

    @cached_property
    def signals(self) -> list[tuple[int, WaitEvent]]:
        """The finished trace's waits that may belong to a protocol between warps, with their positions."""
        waits = ((at, event) for at, event in enumerate(self.events) if isinstance(event, WaitEvent))
        return [(at, event) for at, event in waits if event.wait.scope in ("signal", "named")]

    @property
    def accesses(self) -> list[MemoryEvent]:
        return [event for event in self.events if isinstance(event, MemoryEvent)]

    @property
    def conditions(self) -> list[Term]:
        """The conditions on the paths of the accesses and the waits."""
        return [each for event in self.events if isinstance(event, MemoryEvent | WaitEvent) for each in event.path]

    @property
    def waits(self) -> list[WaitEvent]:
        return [event for event in self.events if isinstance(event, WaitEvent)]
