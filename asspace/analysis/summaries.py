"""What a caller needs to know of a function. It is stated in terms of the function's inputs, so that each call
site gets an answer of its own.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from asspace.analysis.dataflow import Position
from asspace.analysis.indexes.terms import Condition, Term
from asspace.analysis.pointers.targets import UNKNOWN, Contents, Input, Region, Target
from asspace.analysis.sites import AccessTrace
from asspace.ir.graph import Claim, Fence, Slot
from asspace.model.spaces import GLOBAL, LOCAL, Space

SHARED_SPACES: Final = (LOCAL, GLOBAL)


class Constraint(NamedTuple):
    """What a claim or a store requires of a pointer, with what is known of that pointer so far."""

    claim: Claim
    targets: tuple[Target, ...]
    conditions: tuple[Condition, ...] = ()
    elsewhere: bool = False
    """On other paths, the pointer points to something that is not in `targets` and does no harm."""
    holders: tuple[Target, ...] = ()
    """For a store, where the pointer is put."""
    dispatched: bool = False
    """Another branch claims another space for the same pointer, so the code has a way to tell them apart."""


class SharedAccess(NamedTuple):
    """An access to memory that may be shared."""

    kind: str
    region: Region
    space: Space
    members: tuple[str, ...]
    address: Term
    size: int
    guards: tuple[Condition, ...]
    trace: AccessTrace
    order: tuple[Position, ...]
    """Where it stands in its body, after where the calls that lead to it stand in theirs."""
    cut_off: str = ""
    """If it stands for accesses that were not analysed, the limit that they exceeded."""


class OpenFence(NamedTuple):
    """A fence that leaves out a space, and the accesses to that space on either side."""

    fence: Fence
    writes: tuple[SharedAccess, ...]
    uses: tuple[SharedAccess, ...]
    from_entry: bool
    """A write before the call reaches it, with no barrier in between."""
    to_exit: bool
    """It reaches the end of the call, with no fence for the space in between."""


class AccessSummary(NamedTuple):
    """What a function does in one shared space."""

    uses: tuple[SharedAccess, ...] = ()
    """The reads and atomics that no fence for the space comes before."""
    writes: tuple[SharedAccess, ...] = ()
    """The writes that no barrier, and no fence for the space, comes after."""
    open_fences: tuple[OpenFence, ...] = ()
    fenced: bool = False
    """Every path through it has a fence for the space."""
    synchronized: bool = False
    """Every path through it has that, or any barrier."""


NO_ACCESSES: Final = (AccessSummary(),) * len(SHARED_SPACES)
FENCED: Final = (AccessSummary(fenced=True, synchronized=True),) * len(SHARED_SPACES)


class FunctionSummary(NamedTuple):
    name: str
    result: Contents = UNKNOWN
    term: Term | None = None
    """The result, if it is a plain function of the arguments."""
    effects: tuple[tuple[Input, Contents], ...] = ()
    constraints: tuple[Constraint, ...] = ()
    accesses: tuple[AccessSummary, ...] = NO_ACCESSES
    """For each of `SHARED_SPACES`."""
    local: Slot | None = None
