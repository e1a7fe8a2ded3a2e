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
from asspace.analysis.pointers.provenance import Reached, Visit
from asspace.analysis.pointers.targets import Input, Region, Target
from asspace.analysis.sites import Hop, Touch, Unfenced
from asspace.analysis.summaries import SHARED_SPACES, Crossing, Traffic, Use
from asspace.ir.graph import Body, Fence
from asspace.model.dialects import Dialect
from asspace.model.spaces import GENERIC, Space

_MAX_USES: Final = 12
"""Of one region, on one side of a fence."""
_MAX_CROSSINGS: Final = 8
_MAX_DEPTH: Final = 4
"""Of the calls between a summary's function and an access in it."""
_MAX_SIZE: Final = 48
_MAX_GUARDS: Final = 4
_BOUNDARY: Final = 1
"""The bit that stands for the accesses of the caller."""
_WRITES: Final = frozenset({"write", "atomic-write", "publish"})


class _Lazy:
    """An access whose address is worked out only if it comes to a comparison or a summary."""

    def __init__(self, source: Reached | tuple[CallSite, Use], target: Target, space: Space, indexes: Indexes) -> None:
        assert target.region is not None
        self.region: Region = target.region
        self.target, self.space = target, space
        self.kind = source.access.kind if isinstance(source, Reached) else source[1].kind
        self.depth = 0 if isinstance(source, Reached) else 1 + len(source[1].touch.calls)
        self._source, self._indexes = source, indexes

    @cached_property
    def use(self) -> Use:
        indexes = self._indexes
        members = tuple([key for key in self.target.path if isinstance(key, str)])
        if isinstance(self._source, Reached):
            (_, value, span, size), at, _ = self._source
            address, guards, touch = indexes.term(value, at), indexes.guards(at.block), Touch(span, ())
            order: tuple[graph.Position, ...] = (at,)
        else:
            site, inner = self._source
            members, size = members + inner.members, inner.size
            address = indexes.for_caller(inner.address, site.call, site.at)
            guards = indexes.conditions_for_caller(inner.guards[:_MAX_GUARDS], site.call, site.at)
            guards += indexes.guards(site.at.block)
            touch = Touch(inner.touch.span, (Hop("call", site.call.span, site.summary.name), *inner.touch.calls))
            order = (site.at, *inner.order)
        return Use(self.kind, self.region, self.space, members, address, size, guards, touch, order)


class _Numbered:
    """Accesses as bits, so that a set of them is an integer."""

    def __init__(self) -> None:
        self.accesses: dict[int, _Lazy] = {}
        self.of_region: dict[Region, int] = {}
        self.publishing = 0

    def add(self, accesses: Iterable[_Lazy]) -> int:
        bits = 0
        for access in accesses:
            number = len(self.accesses) + 1
            self.accesses[number] = access
            self.of_region[access.region] = self.of_region.get(access.region, 0) | 1 << number
            self.publishing |= (access.kind == "publish") << number
            bits |= 1 << number
        return bits

    def among(self, bits: int, region: Region) -> list[_Lazy]:
        return [self.accesses[number] for number in graph.highest(bits & self.of_region.get(region, 0), _MAX_USES)]

    def for_callers(self, bits: int) -> tuple[Use, ...]:
        """A few of each region, so that a summary stays small however much its function and its callees do."""
        regions = [region for region, own in self.of_region.items() if own & bits][:_MAX_USES]
        share = max(_MAX_USES // max(len(regions), 1), 2)
        near = [
            access for region in regions for access in self.among(bits, region)[:share] if access.depth < _MAX_DEPTH
        ]
        uses = [access.use for access in near]
        return tuple({use[:-2]: use for use in uses if _happens(use) and terms.size(use.address) <= _MAX_SIZE}.values())


class _Event(NamedTuple):
    """One step's traffic, like `Traffic` but with the accesses not yet worked out."""

    uses: list[_Lazy]
    writes: list[_Lazy]
    crossings: list[tuple[Fence, list[_Lazy], list[_Lazy], bool, bool]]
    fenced: bool = False
    synchronized: bool = False


class Fences:
    """The analysis of one body for one space."""

    def __init__(self, body: Body, visits: Mapping[int, Visit], space: Space, dialect: Dialect, indexes: Indexes):
        self._body, self._visits, self._space, self._dialect, self._indexes = body, visits, space, dialect, indexes
        self._writes, self._uses = _Numbered(), _Numbered()
        self.found: list[Unfenced] = []

    def run(self) -> Traffic:
        blocks = self._body.blocks
        events = [
            [event for source in self._visits[index].events if (event := self._event(source))]
            if index in self._visits
            else []
            for index in range(len(blocks))
        ]
        if not any(events) or (self._body.kernel and not any(event.crossings for line in events for event in line)):
            return Traffic()
        edges = [block.successors if index in self._visits else () for index, block in enumerate(blocks)]
        forwards = [[(self._writes.add(event.writes), event.synchronized) for event in line] for line in events]
        backwards = [[(self._uses.add(event.uses), event.fenced) for event in line[::-1]] for line in events[::-1]]
        fresh = _carried(edges, forwards)
        exposed = _carried(graph.reversed_edges(edges), backwards)[::-1]
        crossings = []
        for block, (line, before, after) in enumerate(zip(events, fresh, exposed, strict=True)):
            for position, event in enumerate(line):
                for fence, own_writes, own_uses, from_entry, to_exit in event.crossings:
                    writes = self._writes.add(own_writes) | (before[position] if from_entry else 0)
                    uses = self._uses.add(own_uses) | (after[len(line) - 1 - position] if to_exit else 0)
                    if site := self._unfenced(fence, block, writes, uses):
                        self.found.append(site)
                    elif writes and uses:
                        crossings.append((fence, writes, uses))
        return Traffic() if self._body.kernel else self._traffic(fresh[-1][-1], exposed[0][-1], crossings)

    def _traffic(self, fresh: int, exposed: int, crossings: list[tuple[Fence, int, int]]) -> Traffic:
        if len(crossings) > _MAX_CROSSINGS:
            crossings = crossings[: _MAX_CROSSINGS // 2] + crossings[-_MAX_CROSSINGS // 2 :]
        writes_of, uses_of = self._writes.for_callers, self._uses.for_callers
        kept = [
            Crossing(fence, writes_of(writes), uses_of(uses), bool(writes & _BOUNDARY), bool(uses & _BOUNDARY))
            for fence, writes, uses in crossings
        ]
        return Traffic(uses_of(exposed), writes_of(fresh), tuple(kept), not exposed & _BOUNDARY, not fresh & _BOUNDARY)

    def _event(self, source: Reached | CallSite | Fence | None) -> _Event | None:
        if isinstance(source, Reached):
            kind = source.access.kind
            if not (accesses := list(self._accesses(source, source.targets, ""))):
                if kind != "publish":
                    return None
                signals = [_Lazy(source, target, "", self._indexes) for target in source.targets if target.region]
                return _Event(signals, [], [])
            return _Event([] if kind == "write" else accesses, accesses if kind in _WRITES else [], [])
        if isinstance(source, CallSite):
            return self._call(source)
        if source is None or self._space in source.spaces:
            return _Event([], [], [], True, True)
        return _Event([], [], [(source, [], [], True, True)], False, source.barrier)

    def _call(self, site: CallSite) -> _Event | None:
        def own(uses: Iterable[Use]) -> list[_Lazy]:
            return [lazy for use in uses for lazy in self._accesses((site, use), site.regions(use.region), use.space)]

        traffic = site.summary.traffic[SHARED_SPACES.index(self._space)]
        if not any(traffic):
            return None
        crossings = [
            (one.fence, own(one.writes), own(one.uses), one.from_entry, one.to_exit) for one in traffic.crossings
        ]
        return _Event(own(traffic.uses), own(traffic.writes), crossings, traffic.fenced, traffic.synchronized)

    def _accesses(
        self, source: Reached | tuple[CallSite, Use], targets: Iterable[Target], typed: Space
    ) -> Iterator[_Lazy]:
        """Those that are in this space, or may be for some caller."""
        for target in targets:
            given = type(target.region) is Input
            space = target.space or typed or (given and self._body.inputs) or ""
            if target.region is None or space == GENERIC or (target.test and target.test.space != self._space):
                continue
            if self._dialect.includes(self._space, space) if space else given and self._space in target.possible:
                yield _Lazy(source, target, space, self._indexes)

    def _unfenced(self, fence: Fence, block: int, writes: int, uses: int) -> Unfenced | None:
        for region in self._writes.of_region:
            fresh = [write for write in self._writes.among(writes, region) if write.space]
            for write, use, published in self._hazards(fence, fresh, self._uses.among(uses, region), uses):
                guards = self._indexes.guards(block)
                if all(_happens(one) and not conflicts.excludes(guards, one) for one in (write.use, use.use)):
                    memory = write.target.trace[0] if write.target.trace else Hop("object", write.use.touch.span)
                    return Unfenced(fence, self._space, memory, write.use.touch, use.use.touch, published)
        return None

    def _hazards(
        self, fence: Fence, writes: list[_Lazy], reads: list[_Lazy], uses: int
    ) -> Iterator[tuple[_Lazy, _Lazy, bool]]:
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

    def _publishers(self, uses: int) -> list[_Lazy]:
        return [self._uses.accesses[number] for number in graph.highest(uses & self._uses.publishing, _MAX_USES)]


def _publishes(write: Use, atomic: Use) -> bool:
    return write.kind == "write" and (write.region, write.address) != (atomic.region, atomic.address)


def _happens(use: Use) -> bool:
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
