"""Finds the barriers and fences that leave out a space whose memory work-items hand each other across them.

Each space is taken alone. A write stays fresh until the next barrier, and a read is exposed back to the last
fence that names the space. Where both meet at a fence that does not name it, the addresses are compared.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Final, NamedTuple

from asspace.analysis import dataflow as graph
from asspace.analysis.barriers import conflicts
from asspace.analysis.calls import CallSite
from asspace.analysis.indexes import terms
from asspace.analysis.indexes.evaluation import Indexes
from asspace.analysis.pointers.provenance import BlockResult, ResolvedAccess
from asspace.analysis.pointers.targets import Input, Region, Target
from asspace.analysis.sites import AccessTrace, MissingFence, TraceStep
from asspace.analysis.summaries import SHARED_SPACES, AccessSummary, OpenFence, SharedAccess
from asspace.ir.graph import Body, Fence
from asspace.model.diagnostics import ANALYSIS_LIMIT, Gap, Span
from asspace.model.dialects import Dialect
from asspace.model.spaces import GENERIC, Space

_MAX_COMPARED: Final = 32
"""Accesses to one region, on one side of a fence."""
_MAX_IN_SUMMARY: Final = 12
"""Accesses to one region that a summary keeps for each side."""
_MAX_OPEN_FENCES: Final = 8
_MAX_DEPTH: Final = 4
"""Of the calls between a summary's function and an access in it."""
_MAX_SIZE: Final = 48
_MAX_GUARDS: Final = 4
_BOUNDARY: Final = 1
"""The bit that stands for the accesses of the caller."""
_NOWHERE: Final = Span("", 0, 0)
_WRITES: Final = frozenset({"write", "atomic-write", "publish"})


class _PendingAccess:
    """An access whose address is worked out only if it comes to a comparison or a summary."""

    def __init__(
        self, source: ResolvedAccess | tuple[CallSite, SharedAccess], target: Target, space: Space, indexes: Indexes
    ) -> None:
        assert target.region is not None
        self.region: Region = target.region
        self.target, self.space = target, space
        self.kind = source.access.kind if isinstance(source, ResolvedAccess) else source[1].kind
        self.cut_off = source.access.cut_off if isinstance(source, ResolvedAccess) else source[1].cut_off
        self._source, self._indexes = source, indexes

    @cached_property
    def use(self) -> SharedAccess:
        indexes = self._indexes
        members = tuple([key for key in self.target.path if isinstance(key, str)])
        if isinstance(self._source, ResolvedAccess):
            (_, value, span, size, _), at, _ = self._source
            address, guards, trace = indexes.term(value, at), indexes.guards(at.block), AccessTrace(span, ())
            order: tuple[graph.Position, ...] = (at,)
        else:
            site, inner = self._source
            members, size = members + inner.members, inner.size
            address = indexes.for_caller(inner.address, site.call, site.at)
            guards = indexes.conditions_for_caller(inner.guards[:_MAX_GUARDS], site.call, site.at)
            guards += indexes.guards(site.at.block)
            trace = AccessTrace(
                inner.trace.span, (TraceStep("call", site.call.span, site.summary.name), *inner.trace.calls)
            )
            order = (site.at, *inner.order)
        return SharedAccess(
            self.kind, self.region, self.space, members, address, size, guards, trace, order, self.cut_off
        )


class _AccessSet:
    """Accesses as bits, so that a set of them is an integer."""

    def __init__(self) -> None:
        self.accesses: dict[int, _PendingAccess] = {}
        self.of_region: dict[Region, int] = {}
        self.publishing = 0

    def add(self, accesses: Iterable[_PendingAccess]) -> int:
        bits = 0
        for access in accesses:
            number = len(self.accesses) + 1
            self.accesses[number] = access
            self.of_region[access.region] = self.of_region.get(access.region, 0) | 1 << number
            self.publishing |= (access.kind == "publish") << number
            bits |= 1 << number
        return bits

    def count(self, bits: int, region: Region) -> int:
        return (bits & self.of_region.get(region, 0)).bit_count()

    def among(self, bits: int, region: Region, limit: int = _MAX_COMPARED) -> list[_PendingAccess]:
        return [self.accesses[number] for number in graph.highest(bits & self.of_region.get(region, 0), limit)]

    def for_callers(self, bits: int) -> tuple[SharedAccess, ...]:
        """A few of each region, so that a summary stays small however much its function and its callees do."""
        regions = [region for region, own in self.of_region.items() if own & bits]
        limit = max(_MAX_IN_SUMMARY // max(len(regions), 1), 4)
        kept: dict[object, SharedAccess] = {}
        for region in regions:
            for position, access in enumerate(self.among(bits, region, limit + 1)):
                use = _within_limits(access.use, is_surplus=position == limit)
                if _happens(use):
                    kept[use._replace(trace=AccessTrace(_NOWHERE, ()), order=())] = use
        return tuple(kept.values())


def _within_limits(use: SharedAccess, *, is_surplus: bool) -> SharedAccess:
    """The access, or a placeholder that tells callers that some were left out."""
    if is_surplus:
        reason = "a helper accesses one buffer too often"
    elif len(use.trace.calls) >= _MAX_DEPTH:
        reason = f"a buffer is accessed more than {_MAX_DEPTH} calls deep"
    elif terms.size(use.address) > _MAX_SIZE:
        reason = "a helper's index is too complex"
    else:
        return use
    return use._replace(address=(), guards=(), trace=AccessTrace(use.trace.span, ()), cut_off=use.cut_off or reason)


class _Event(NamedTuple):
    """One step's accesses, like `AccessSummary` but with the accesses not yet worked out."""

    uses: list[_PendingAccess]
    writes: list[_PendingAccess]
    open_fences: list[tuple[Fence, list[_PendingAccess], list[_PendingAccess], bool, bool]]
    fenced: bool = False
    synchronized: bool = False


class Fences:
    """The analysis of one body for one space."""

    def __init__(self, body: Body, visits: Mapping[int, BlockResult], space: Space, dialect: Dialect, indexes: Indexes):
        self._body, self._visits, self._space, self._dialect, self._indexes = body, visits, space, dialect, indexes
        self._writes, self._uses = _AccessSet(), _AccessSet()
        self.found: list[MissingFence] = []
        self.gaps: list[Gap] = []

    def run(self) -> AccessSummary:
        blocks = self._body.blocks
        events = [
            [event for source in self._visits[index].events if (event := self._event(source))]
            if index in self._visits
            else []
            for index in range(len(blocks))
        ]
        if not any(events) or (self._body.kernel and not any(event.open_fences for line in events for event in line)):
            return AccessSummary()
        edges = [block.successors if index in self._visits else () for index, block in enumerate(blocks)]
        forwards = [[(self._writes.add(event.writes), event.synchronized) for event in line] for line in events]
        backwards = [[(self._uses.add(event.uses), event.fenced) for event in line[::-1]] for line in events[::-1]]
        fresh = _carried(edges, forwards)
        exposed = _carried(graph.reversed_edges(edges), backwards)[::-1]
        open_fences = []
        for block, (line, before, after) in enumerate(zip(events, fresh, exposed, strict=True)):
            for position, event in enumerate(line):
                for fence, own_writes, own_uses, from_entry, to_exit in event.open_fences:
                    writes = self._writes.add(own_writes) | (before[position] if from_entry else 0)
                    uses = self._uses.add(own_uses) | (after[len(line) - 1 - position] if to_exit else 0)
                    if site := self._unfenced(fence, block, writes, uses):
                        self.found.append(site)
                    elif writes and uses:
                        self._note_cut_off(fence, writes, uses)
                        open_fences.append((fence, writes, uses))
        return AccessSummary() if self._body.kernel else self._summary(fresh[-1][-1], exposed[0][-1], open_fences)

    def _summary(self, fresh: int, exposed: int, open_fences: list[tuple[Fence, int, int]]) -> AccessSummary:
        open_fences = [each for each in open_fences if self._depends_on_callers(*each[1:])]
        half = _MAX_OPEN_FENCES // 2
        for fence, _, _ in open_fences[half:-half]:
            self._add_gap(fence, f"its function has more than {_MAX_OPEN_FENCES} fences that depend on its callers")
        del open_fences[half:-half]
        writes_of, uses_of = self._writes.for_callers, self._uses.for_callers
        kept = [
            OpenFence(fence, writes_of(writes), uses_of(uses), bool(writes & _BOUNDARY), bool(uses & _BOUNDARY))
            for fence, writes, uses in open_fences
        ]
        return AccessSummary(
            uses_of(exposed), writes_of(fresh), tuple(kept), not exposed & _BOUNDARY, not fresh & _BOUNDARY
        )

    def _depends_on_callers(self, writes: int, uses: int) -> bool:
        """A caller may add accesses, or show that two of the function's inputs are the same memory."""
        regions = (region for region, own in self._writes.of_region.items() if own & writes)
        return bool((writes | uses) & _BOUNDARY) or any(type(region) is Input for region in regions)

    def _note_cut_off(self, fence: Fence, writes: int, uses: int) -> None:
        """Leaves a gap if some buffer is written before the fence and used after it, but was not compared in full."""
        for region in self._writes.of_region:
            before = [write for write in self._writes.among(writes, region) if write.space]
            after = self._uses.among(uses, region) if fence.barrier else self._publishers(uses)
            if not (before and after):
                continue
            if max(self._writes.count(writes, region), self._uses.count(uses, region)) > _MAX_COMPARED:
                self._add_gap(fence, f"a buffer has more than {_MAX_COMPARED} accesses on one side of it")
            elif reason := next((each.cut_off for each in (*before, *after) if each.cut_off), ""):
                self._add_gap(fence, reason)

    def _add_gap(self, fence: Fence, why: str) -> None:
        reason = f"whether this '{fence.name}' must fence {self._space} memory is not decided: {why}"
        self.gaps.append(Gap(fence.span, ANALYSIS_LIMIT, reason, kind="partial"))

    def _event(self, source: ResolvedAccess | CallSite | Fence | None) -> _Event | None:
        if isinstance(source, ResolvedAccess):
            kind = source.access.kind
            if not (accesses := list(self._accesses(source, source.targets, ""))):
                if kind != "publish":
                    return None
                signals = [
                    _PendingAccess(source, target, "", self._indexes) for target in source.targets if target.region
                ]
                return _Event(signals, [], [])
            return _Event([] if kind == "write" else accesses, accesses if kind in _WRITES else [], [])
        if isinstance(source, CallSite):
            return self._call(source)
        if source is None or self._space in source.spaces:
            return _Event([], [], [], True, True)
        return _Event([], [], [(source, [], [], True, True)], False, source.barrier)

    def _call(self, site: CallSite) -> _Event | None:
        def own(uses: Iterable[SharedAccess]) -> list[_PendingAccess]:
            return [lazy for use in uses for lazy in self._accesses((site, use), site.regions(use.region), use.space)]

        accesses = site.summary.accesses[SHARED_SPACES.index(self._space)]
        if not any(accesses):
            return None
        open_fences = [
            (one.fence, own(one.writes), own(one.uses), one.from_entry, one.to_exit) for one in accesses.open_fences
        ]
        return _Event(own(accesses.uses), own(accesses.writes), open_fences, accesses.fenced, accesses.synchronized)

    def _accesses(
        self, source: ResolvedAccess | tuple[CallSite, SharedAccess], targets: Iterable[Target], typed: Space
    ) -> Iterator[_PendingAccess]:
        """Those that are in this space, or may be for some caller."""
        for target in targets:
            given = type(target.region) is Input
            space = target.space or typed or (given and self._body.inputs) or ""
            if target.region is None or space == GENERIC or (target.test and target.test.space != self._space):
                continue
            if self._dialect.includes(self._space, space) if space else given and self._space in target.possible:
                yield _PendingAccess(source, target, space, self._indexes)

    def _unfenced(self, fence: Fence, block: int, writes: int, uses: int) -> MissingFence | None:
        for region in self._writes.of_region:
            fresh = [write for write in self._writes.among(writes, region) if write.space and not write.cut_off]
            reads = [read for read in self._uses.among(uses, region) if not read.cut_off]
            for write, use, published in self._hazards(fence, fresh, reads, uses):
                guards = self._indexes.guards(block)
                if all(_happens(one) and not conflicts.excludes(guards, one) for one in (write.use, use.use)):
                    memory = write.target.trace[0] if write.target.trace else TraceStep("object", write.use.trace.span)
                    return MissingFence(fence, self._space, memory, write.use.trace, use.use.trace, published)
        return None

    def _hazards(
        self, fence: Fence, writes: list[_PendingAccess], reads: list[_PendingAccess], uses: int
    ) -> Iterator[tuple[_PendingAccess, _PendingAccess, bool]]:
        """An atomic is taken to publish a write on two of three signs: the fence is no barrier, the atomic is in
        the write's space, and the memory is read afterwards at another address.
        """
        if fence.barrier:
            for read in reads if writes else ():
                is_own = any(conflicts.reads_back(write.use, read.use) for write in writes)
                yield from ((write, read, False) for write in writes if conflicts.shares(write.use, read.use, is_own))
        for atomic in self._publishers(uses) if writes else ():
            for write in writes:
                is_read = any(read.kind == "read" and read.use.address != write.use.address for read in reads)
                if sum((not fence.barrier, bool(atomic.space), is_read)) >= 2 and _publishes(write.use, atomic.use):
                    yield write, atomic, True

    def _publishers(self, uses: int) -> list[_PendingAccess]:
        return [self._uses.accesses[number] for number in graph.highest(uses & self._uses.publishing, _MAX_COMPARED)]


def _publishes(write: SharedAccess, atomic: SharedAccess) -> bool:
    return write.kind == "write" and (write.region, write.address) != (atomic.region, atomic.address)


def _happens(use: SharedAccess) -> bool:
    return not any(map(terms.is_false, use.guards))


def _carried(edges: list[tuple[int, ...]] | list[list[int]], lines: list[list[tuple[int, bool]]]) -> list[list[int]]:
    """For each block, the accesses that are carried to before each event and past the last. An event stops all of
    them or none, then adds its own.
    """

    def along(bits: int, line: list[tuple[int, bool]]) -> list[int]:
        carried = [bits]
        for added, stops in line:
            carried.append(added if stops else carried[-1] | added)
        return carried

    made = [along(0 if index else _BOUNDARY, line)[-1] for index, line in enumerate(lines)]
    arriving = graph.spread(edges, made, [0 if any(stops for _, stops in line) else -1 for line in lines])
    arriving[0] = _BOUNDARY
    return [along(bits, line) for bits, line in zip(arriving, lines, strict=True)]
