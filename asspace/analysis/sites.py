"""Sites that come from following pointers and memory accesses through function bodies."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, Literal, NamedTuple, TypeAlias

from asspace.model.diagnostics import Span
from asspace.model.spaces import Space

if TYPE_CHECKING:
    from asspace.ir.graph import Fence, Slot

Verdict: TypeAlias = Literal["right", "wrong", "sometimes", "unknown", "open"]
"""`wrong` holds on every path, and `sometimes` on some. An `open` claim is left to the function's callers."""

DEREFERENCE: Final = "dereference"
"""The kind of claim that a use of a `CheckedCast` pointer makes."""


class TraceStep(NamedTuple):
    """One step of a pointer or a memory access on its way through the program.

    A trace starts with `object` (memory with that name), `pointer` (a pointer whose type or kernel gives the
    space) or `test`. In `pass`, `return` and `call`, the name is the function's. `again` is a `pass` on another way to
    the same claim.
    """

    kind: Literal["object", "pointer", "test", "assign", "integer", "try", "pass", "return", "call", "again"]
    span: Span
    name: str = ""


class Pointee(NamedTuple):
    """Memory that a pointer really points to, and how it came to."""

    space: Space
    trace: tuple[TraceStep, ...]


class ClaimResult(NamedTuple):
    """What became of a `Claim`. One that depends on its function's arguments is `open` there, and comes again
    for each call.
    """

    at: Span
    """The place of the claim, or of the call that passes it the pointer."""
    kind: str
    spaces: tuple[Space, ...]
    span: Span
    label: str
    verdict: Verdict
    found: Pointee | None
    """The memory that makes the claim wrong, or else one that makes it right."""
    cause: Span | None = None


class Escape(NamedTuple):
    """A pointer to private or local memory is put where it can outlast that memory."""

    at: Span
    how: Literal["store", "return", "argument"]
    """With `argument`, the pointer is left in the caller's memory when the function returns."""
    span: Span
    """The store or return itself, where `at` is a call that leads to it."""
    holder: Space
    """For a store, the space of the memory that takes the pointer."""
    found: Pointee
    always: bool


class Misuse(NamedTuple):
    """A pointer is used in a way that is wrong for its kind of memory. `model/allocations.py` lists uses and kinds."""

    at: Span
    """The place of the use, or of the call that passes it the pointer."""
    use: str
    span: Span
    label: str
    memory: str
    found: Pointee
    is_allocated: bool
    """The trace starts at an allocation, and not at a variable."""


class Registration(NamedTuple):
    """Some pageable memory is made accessible to the device."""


class AccessTrace(NamedTuple):
    """A read or write of shared memory, with the calls that lead to it, outermost first."""

    span: Span
    calls: tuple[TraceStep, ...]
    ordinal: int = 0
    """The number of earlier accesses with the same span, which tells apart those in the body of a macro."""


class MissingFence(NamedTuple):
    """A write needs a fence to name its space, which it does not."""

    fence: Fence
    space: Space
    buffer: str
    write: AccessTrace
    use: AccessTrace
    purpose: Literal["read", "overwrite", "publish"]
    """What `use` does: it is another work-item's access after the barrier, or the atomic that announces the write."""
    group: tuple[int, ...] = ()
    """The shape of the work-group in which two work-items were seen to share an element."""

    @property
    def span(self) -> Span:
        return self.fence.span


class KernelCall(NamedTuple):
    """A kernel that declares a variable in local memory is called as a function."""

    at: Span
    name: str
    local: Slot


class Assumption(NamedTuple):
    """Something that a finding needs, and that the host may rule out."""

    kind: Literal[
        "group",
        "bound",
        "value",
        "large",
        "ragged",
        "conditions",
        "data",
        "varying",
        "caller",
        "warp",
        "sub-group",
        "groups",
        "passes",
        "order",
    ]
    value: int | tuple[int, ...] = 0
    name: str = ""


class ItemAccess(NamedTuple):
    mode: str
    item: tuple[int, ...]
    """The local id of the work-item that makes the access."""
    trace: AccessTrace
    group: tuple[int, ...] = ()
    """The id of the work-item's group, if the access is to global memory."""


RaceKind: TypeAlias = Literal["local", "global", "lockstep", "copy"]
"""A `lockstep` race is on local memory, and would be harmless if each warp or wavefront ran in lockstep. In a race with
a `copy`, the first access is an asynchronous copy that is still in flight."""


class Race(NamedTuple):
    """Two accesses to one element that nothing orders, at least one of which writes it."""

    kind: RaceKind
    buffer: str
    indexes: tuple[int, ...] | None
    first: ItemAccess
    second: ItemAccess
    group: tuple[int, ...]
    """The shape of the work-group in which the accesses race."""
    in_other_round: bool
    assumptions: tuple[Assumption, ...]
    kernel: str
    boundary: Span | None = None
    """The start of a statement between the two that the whole group reaches."""

    @property
    def span(self) -> Span:
        return self.second.trace.span


MaskFault: TypeAlias = Literal["caller", "absent", "source"]


class WrongMask(NamedTuple):
    """A mask leaves out the `caller` or names an `absent` lane, or the `source` of a shuffle does not take part."""

    name: str
    call: AccessTrace
    fault: MaskFault
    thread: int
    lane: int
    mask: int
    cause: Span | None
    """The condition that keeps the lane away."""
    assumptions: tuple[Assumption, ...]
    kernel: str

    @property
    def span(self) -> Span:
        return self.call.span


class DivergentBarrier(NamedTuple):
    name: str
    barrier: AccessTrace
    items: tuple[tuple[int, ...], tuple[int, ...]] | None
    """A work-item that reaches the barrier and one that does not, or None if their data decides which do."""
    cause: Span | None
    """The condition at which the work-items take different branches."""
    group: tuple[int, ...]
    assumptions: tuple[Assumption, ...]
    kernel: str

    @property
    def span(self) -> Span:
        return self.barrier.span


AccessFaultKind: TypeAlias = Literal["overrun", "dynamic", "misaligned", "unwritten"]
"""A `dynamic` overrun is past the memory that a launch provides."""


class AccessFault(NamedTuple):
    """An access that is wrong by itself: out of bounds, misaligned or of unwritten memory."""

    kind: AccessFaultKind
    buffer: str
    indexes: tuple[int, ...] | None
    offset: int
    access: ItemAccess
    group: tuple[int, ...]
    assumptions: tuple[Assumption, ...]
    kernel: str
    limit: int = 0
    """The size of the memory that the access overruns, or the alignment that it needs."""
    origin: Span | None = None
    """The declaration or the launch that gives that size."""

    @property
    def span(self) -> Span:
        return self.access.trace.span
