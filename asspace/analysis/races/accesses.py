"""The accesses to local memory since the last barrier, and the races among them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import compress, count
from typing import Final, NamedTuple, TypeAlias

from asspace.analysis.races import values
from asspace.analysis.races.values import BY_ID, DATA, MACRO, OPAQUE, PER_ITEM, SAMPLED, VARIES, GroupValue, SharedPlace
from asspace.analysis.sites import AccessTrace
from asspace.ir.routines import AccessMode, LocalBuffer, MemoryUse
from asspace.model.diagnostics import Span

WARP: Final = 32
_WAVEFRONT: Final = 64


class Conditions(NamedTuple):
    """Those around an access whose truth is not known."""

    keys: frozenset[int] = frozenset()
    flags: int = 0


class GroupAccess:
    """One execution of an access, by the work-items that are active."""

    def __init__(
        self,
        use: MemoryUse,
        mode: AccessMode,
        address: GroupValue,
        place: SharedPlace,
        active: tuple[int, ...],
        conditions: Conditions,
        trace: AccessTrace,
        value: GroupValue,
    ) -> None:
        self.use, self.mode, self.address, self.place, self.active = use, mode, address, place, active
        self.conditions, self.trace, self.value = conditions, trace, value
        self.writes = mode.endswith("write")
        self.time = 0

    @cached_property
    def items(self) -> dict[int, list[int]]:
        """The work-items at each offset."""
        found: dict[int, list[int]] = {}
        assert self.address.numbers is not None
        offsets, size = values.spread(self.address.numbers, len(self.active)), self.use.size
        for item, offset in compress(enumerate(offsets), self.active):
            found.setdefault(offset, []).append(item)
        for step in range(size, self.use.width * size, size):
            for item, offset in compress(enumerate(offsets), self.active):
                found.setdefault(offset + step, []).append(item)
        return found

    @cached_property
    def is_understood(self) -> bool:
        """An index from memory is, if it is free to be any element."""
        flags = self.address.flags
        if self.address.numbers is None or self.place.is_outside or (flags | self.conditions.flags) & OPAQUE:
            return False
        if self.writes and flags & (MACRO | BY_ID) == MACRO and sum(self.active) > 1:
            return False  # The macro may hide the work-item's id.
        return not flags & PER_ITEM or flags & (VARIES | BY_ID) == VARIES


class Race(NamedTuple):
    first: GroupAccess
    second: GroupAccess
    items: tuple[int, int]
    """The work-items of the two."""
    offset: int
    """Of the second access."""
    within_warps: bool
    interval: int
    """How many barriers came before."""
    boundary: Span | None
    """Where a barrier would part the two."""


RaceKey: TypeAlias = tuple[AccessTrace, str, AccessTrace, str]
Pending: TypeAlias = dict[object, GroupAccess]


class AccessLog:
    def __init__(self, size: int) -> None:
        self._count = size
        self.pending: Pending = {}
        self.history: list[object] = []
        """The keys of all accesses so far."""
        self.races: dict[RaceKey, Race] = {}
        self.blind_reads = 0
        """Those at an unknown index, of an array that was just written."""
        self.table_races: dict[LocalBuffer, Race] = {}
        self.undecided: set[LocalBuffer] = set()
        self.unclear = 0
        """How many accesses had an index that depends on data, or is not known."""
        self.barriers = 0
        self.comparisons = 0
        self.boundary: tuple[int, Span] | None = None
        """The last place that all work-items passed together, and when."""
        self._ordered_until, self._ordered_within = 0, 1
        self._written: set[LocalBuffer] = set()

    @property
    def has_writes(self) -> bool:
        return any(access.writes for access in self.pending.values())

    def barrier(self) -> None:
        self.pending = {}
        self._written = set()
        self.barriers += 1

    def restore(self, pending: Pending) -> None:
        self.pending = pending
        self._written = {access.place.buffer for access in pending.values() if access.writes}

    def sub_group_barrier(self, size: int) -> None:
        self._ordered_until, self._ordered_within = len(self.history), size

    def add(self, access: GroupAccess) -> None:
        key = (access.trace, access.mode, access.address, access.active, access.conditions)
        self.history.append(key)
        if key in self.pending:
            return
        access.time, buffer = len(self.history), access.place.buffer
        self.pending[key] = access
        self.unclear += access.address.numbers is None or bool(access.address.flags & PER_ITEM)
        if access.writes:
            self._written.add(buffer)
        if buffer in self._written:
            self.comparisons += len(self.pending)
            for earlier in self.pending.values():
                if (earlier.writes or access.writes) and earlier.place.buffer == buffer:
                    self._compare(earlier, access)
            is_blind = access.address.numbers is None and not access.writes and not access.conditions.flags
            if is_blind and buffer.size and buffer not in self.table_races:
                self._check_table(access, buffer.size)

    def _check_table(self, read: GroupAccess, size: int) -> None:
        """If the group has just filled a whole array, a work-item that had no part in it races at any index."""
        buffer = read.place.buffer
        writes = [each for each in self.pending.values() if each.writes and each.place.buffer == buffer]
        if not all(each.is_understood and not each.address.flags & SAMPLED and not each.place.path for each in writes):
            return
        self.blind_reads += 1
        filled = {offset: each.use.size for each in writes for offset in each.items}
        idle = (item for item in compress(count(), read.active) if not any(each.active[item] for each in writes))
        if sum(filled.values()) >= size and (reader := next(idle, None)) is not None:
            items = writes[0].active.index(1), reader
            self.table_races[buffer] = Race(writes[0], read, items, 0, False, self.barriers, None)

    def _compare(self, first: GroupAccess, second: GroupAccess) -> None:
        if first.mode.startswith("atomic") and second.mode.startswith("atomic"):
            return
        if not (first.is_understood and second.is_understood):
            self.undecided.add(first.place.buffer)
            return
        key = (first.trace, first.mode, second.trace, second.mode)
        known = self.races.get(key)
        if known and not known.within_warps:
            return
        warp = _WAVEFRONT if self._count > _WAVEFRONT else WARP
        within = self._ordered_within if first.time <= self._ordered_until else 1
        for one, other, offset in _meetings(first, second, within):
            if not _may_coincide(first, second):
                self.undecided.add(first.place.buffer)
                return
            if self._is_harmless(first, second, one, other, offset):
                continue
            is_near = one // warp == other // warp and first is not second
            if known is None:
                boundary = self.boundary[1] if self.boundary and self.boundary[0] >= first.time else None
                known = self.races[key] = Race(first, second, (one, other), offset, True, self.barriers, boundary)
            if not is_near:
                self.races[key] = known._replace(within_warps=False)
                return

    def _is_harmless(self, first: GroupAccess, second: GroupAccess, one: int, other: int, offset: int) -> bool:
        """Work-items often store the same value, and each may then read it back."""
        if first.mode != "write" or second.mode.startswith("atomic"):
            return False
        if second.mode == "write":
            return not _differ(first.value, one, second.value, other)
        writes = (own for own in self.pending.values() if own.mode == "write" and own.is_understood)
        return any(_covers(own, other, second, offset) for own in writes)


def _covers(write: GroupAccess, item: int, read: GroupAccess, offset: int) -> bool:
    """Whether that work-item's write includes what is read at the offset."""
    depth, size = len(write.place.path), write.use.size
    if write.place.buffer != read.place.buffer or read.place.path[:depth] != write.place.path:
        return False
    start = offset // values.MEMBER_SCALE ** (len(read.place.path) - depth)
    return size >= read.use.size and item in write.items.get(start - start % size, ())


def _may_coincide(first: GroupAccess, second: GroupAccess) -> bool:
    """Whether some input makes both happen, whatever the data is known to satisfy. Of two conditions or indexes that
    depend on each work-item's data, the program may know that they exclude each other."""
    mine, theirs = first.conditions, second.conditions
    if mine.flags & theirs.flags & PER_ITEM or not (mine.keys <= theirs.keys or theirs.keys <= mine.keys):
        return False
    if not (first.address.flags | second.address.flags) & PER_ITEM:
        return True
    exact = second if first.address.flags & PER_ITEM else first
    return not exact.address.flags & DATA and (exact.writes or len(exact.items) > 1) and first.mode != second.mode


def _differ(one: GroupValue, one_item: int, other: GroupValue, other_item: int) -> bool:
    if one.numbers is None or other.numbers is None:
        fixed, free = sorted((one.flags & (SAMPLED | BY_ID), other.flags & (SAMPLED | BY_ID)))
        return not fixed and bool(free & DATA)
    left = one.numbers if isinstance(one.numbers, int) else one.numbers[one_item]
    return left != (other.numbers if isinstance(other.numbers, int) else other.numbers[other_item])


def _meetings(first: GroupAccess, second: GroupAccess, within: int) -> Iterator[tuple[int, int, int]]:
    """Two work-items from different runs of `within`, and the offset of the second, wherever they overlap."""
    for mine, theirs in _overlaps(first, second):
        ones, others = first.items[mine], second.items[theirs]
        for one in ones[:2] + ones[2:][-1:]:
            for other in others[:2] + others[2:][-1:]:
                if one // within != other // within:
                    yield one, other, theirs


def _overlaps(first: GroupAccess, second: GroupAccess) -> list[tuple[int, int]]:
    if first.place.path == second.place.path and first.use.size == second.use.size:
        return [(offset, offset) for offset in sorted(first.items.keys() & second.items.keys())]
    whole, part = sorted((first, second), key=lambda access: (len(access.place.path), -access.use.size))
    depth = len(whole.place.path)
    if part.place.path[:depth] != whole.place.path:
        return []
    scale, size = values.MEMBER_SCALE ** (len(part.place.path) - depth), whole.use.size
    pairs = [(start, offset) for offset in part.items if (start := offset // scale // size * size) in whole.items]
    return pairs if whole is first else [(offset, start) for start, offset in pairs]
