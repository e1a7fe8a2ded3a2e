"""The ways in which work-items wait for each other, and for asynchronous copies."""

from typing import Final, Literal, NamedTuple, TypeAlias

from asspace.model.nominal import nominal

WaitScope: TypeAlias = Literal[
    "group",  # a barrier or a collective function of the whole group
    "sub-group",  # a barrier of a warp or a tile; its operands are a width, a mask and a lane to read
    "exchange",  # a shuffle or a vote, which orders no memory; its operands are the same
    "named",  # a barrier of those who come to it with the same number, which is its operand
    "item",  # a fence for one work-item
    "hidden",  # code that is not understood, and may hold a barrier
    "signal",  # one side of a protocol that is not followed, such as a flag or an `mbarrier`
    "copy",  # an asynchronous copy that the whole group must reach, and that orders nothing
    "commit",  # closes a batch of the copies in a queue
    "await",  # waits for the copies in a queue; its operand is the number of the latest batches that may go on
]
Attendance: TypeAlias = Literal["any", "all", "mask"]
"""Who of a sub-group must come to a wait: any work-items, all of them, or those that a mask names."""

Queue: TypeAlias = Literal["", "copy", "bulk", "event", "barrier"]
"""What waits for a copy: the groups of `cp.async`, those of bulk copies, an event, or a barrier in memory."""
EVERY_COPY: Final = -1
"""As the operand of an `await`, it includes the copies that were not committed."""

WHOLE_SUB_GROUP: Final = 0
ALL_LANES: Final = -1
NO_LANE: Final = -1


@nominal
class Transfer(NamedTuple):
    """Makes an access last until it is waited for."""

    queue: Queue
    is_collective: bool = False
    """The work-items make one copy together, and each of them waits for the whole of it."""
    is_partial: bool = False
    """The copy goes on beyond the access, for a length that is not known."""
