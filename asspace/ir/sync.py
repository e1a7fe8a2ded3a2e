"""The ways in which work-items wait for each other, and for asynchronous copies."""

from typing import Final, Literal, NamedTuple, TypeAlias

from asspace.model.nominal import nominal

WaitScope: TypeAlias = Literal[
    "group",  # a barrier or a collective function of the whole group
    "sub-group",  # a barrier of a warp or a tile; its operands are a width, a mask and a lane to read
    "exchange",  # a shuffle or a vote, which orders no memory; it has the operands of "sub-group"
    "named",  # a barrier of the work-items that arrive with the same number, which is its operand
    "item",  # a fence for one work-item
    "hidden",  # code that is not understood, and may hold a barrier
    "signal",  # one side of a protocol that is not followed, such as a flag or an `mbarrier`
    "copy",  # an asynchronous copy that the whole group must reach, and that orders nothing
    "commit",  # closes a batch of the copies in a queue
    "await",  # waits for the copies in a queue; its operand is how many of the latest batches may stay pending
]
Attendance: TypeAlias = Literal["any", "all", "matrix", "mask"]
"""Which work-items of a sub-group must reach a wait: any of them, all of them, or those that a mask names. The load or
store of a `matrix` needs all of them too.
"""
NEEDS_ALL: Final = ("all", "matrix")

Queue: TypeAlias = Literal["", "copy", "bulk", "event", "barrier"]
"""How a copy is waited for: through the groups of `cp.async` or of bulk copies, an event, or a barrier in memory."""
EVERY_COPY: Final = -1
"""The operand of an `await` that waits for all copies, including those that were not committed."""

WHOLE_SUB_GROUP: Final = 0
ALL_LANES: Final = -1
NO_LANE: Final = -1


@nominal
class Transfer(NamedTuple):
    """Marks an access as part of an asynchronous copy, which lasts until it is waited for."""

    queue: Queue
    is_collective: bool = False
    """The work-items make one copy together, and each of them waits for the whole of it."""
    is_partial: bool = False
    """The copy goes on beyond the access, for a length that is not known."""
