"""Chooses the launches under which a kernel is run, and keeps what they agree on.

The first is a small group, which grows or shrinks to what the code implies. Most kernels end there. A finding must
then show again in a larger group, with other samples for the host's values.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Final, NamedTuple

from asspace.analysis.races import values
from asspace.analysis.races.accesses import WARP, GroupAccess, Race, RaceKey
from asspace.analysis.races.execution import Effort, GroupRun
from asspace.analysis.races.launches import Host, Launch, Relaunch, Resample, Resize, Samples, Shape
from asspace.analysis.sites import DivergentBarrier, LocalRace, RacingAccess
from asspace.ir import tree
from asspace.ir.routines import WAITS, WRITES, Routine
from asspace.ir.slicing import routine_of
from asspace.model.diagnostics import Span
from asspace.model.dialects import Dialect
from asspace.model.file_scope import FileScope, Table
from asspace.model.sites import Judge
from asspace.model.units import BufferState

_ROUTINES: Final = Table[Routine]("routine")
_SEARCH: Final = Effort(statements=8000, rounds=8, sampled_rounds=2, waiting_rounds=14)
_CONFIRMATION: Final = Effort(statements=40000, rounds=32, sampled_rounds=32, waiting_rounds=24)
_SMALL: Final = {1: 8, 2: 4, 3: 4}
"""The width of the first group, by the number of its dimensions."""
_LARGEST: Final = 256
_LARGEST_STATED: Final = 1024
_MAX_RELAUNCHES: Final = 24


def find_races(
    trees: Sequence[tree.FunctionTree], scope: FileScope, dialect: Dialect, judge: Judge, *, final: bool
) -> tuple[BufferState, ...]:
    """Gives the sites to the judge. Unless the part is `final`, its helpers are kept for later kernels."""
    routines = _Routines(trees, scope)
    sites: dict[object, LocalRace | DivergentBarrier] = {}
    buffers: list[BufferState] = []
    for function in trees:
        if function.kernel and function.concerns_group:
            kernel = routines.get(function.key)
            if kernel and kernel.effects & (WRITES | WAITS):
                search = _Search(kernel, function, routines.get, dialect)
                for site in search.findings():
                    sites.setdefault(
                        site.barrier.span if isinstance(site, DivergentBarrier) else site.second.trace.span, site
                    )
                buffers += search.buffers
        elif not final and not function.kernel and (routine := routines.get(function.key)):
            scope.set(_ROUTINES, function.key, routine)
    for site in sites.values():
        judge(site)
    return tuple(buffers)


class _Routines:
    def __init__(self, trees: Sequence[tree.FunctionTree], scope: FileScope) -> None:
        self._trees, self._scope = {function.key: function for function in trees}, scope
        self._made: dict[str, Routine | None] = {}

    def get(self, key: str) -> Routine | None:
        """None for a function without a definition, and for one that calls itself while it is being made."""
        if key not in self._made:
            self._made[key] = None
            function = self._trees.get(key)
            is_whole = function and (function.concerns_group or not function.kernel)
            self._made[key] = (
                routine_of(function, self.get) if function and is_whole else self._scope.get(_ROUTINES, key)
            )
        return self._made[key]


class _Finding(NamedTuple):
    race: Race
    is_lockstep: bool
    boundary: Span | None
    host: Host


class _Search:
    def __init__(
        self, kernel: Routine, function: tree.FunctionTree, routines: Callable[[str], Routine | None], dialect: Dialect
    ) -> None:
        self._kernel, self._routines = kernel, routines
        self._place = function.span
        stated = (*function.group_size, 1, 1)[:3] if function.group_size else (None,) * 3
        self._fixed = [size if isinstance(size, int) and size > 0 else 0 for size in stated]
        bound = {size: dimension for dimension, size in enumerate(stated) if isinstance(size, str)}
        shape = tuple([size or 1 for size in self._fixed])
        self._start = Launch(shape, "near", {}, bound, not dialect.is_opencl, all(self._fixed))
        self._arguments: dict[str, int] = {}
        self.buffers: list[BufferState] = []

    def findings(self) -> Iterator[LocalRace | DivergentBarrier]:
        first = self._first_run()
        if first is None:
            declared = [each for each in self._kernel.parameters if each.form == "local"]
            self.buffers = [BufferState(each.span, each.name, False) for each in self._kernel.buffers]
            self.buffers += [BufferState(each.span, each.name, False) for each in declared]
            return
        yield from self._divergences(first)
        findings = self._confirmed(first) or self._table_races(first)
        yield from _one_for_each_fault(findings)
        confirmed = {each.race.first.place.buffer for each in findings}
        undecided = first.log.undecided | {race.first.place.buffer for race in first.log.races.values()}
        is_complete = first.is_complete and (first.count > 1 or self._start.is_stated)
        self.buffers = [
            BufferState(buffer.span, buffer.name, buffer in confirmed or (is_complete and buffer not in undecided))
            for buffer in first.buffers
        ]

    def _run(self, launch: Launch, effort: Effort, limits: Shape | None = None) -> GroupRun:
        run = GroupRun(Host(launch, self._arguments, limits), self._place, self._routines, effort)
        run.run(self._kernel)
        return run

    def _first_run(self) -> GroupRun | None:
        """A dimension has size 1 until the kernel asks for it."""
        ceiling, wanted = _LARGEST, [1 + (dimension in self._kernel.dimensions) for dimension in range(3)]
        launch = self._start._replace(shape=self._shape(wanted, ceiling))
        for _ in range(_MAX_RELAUNCHES if math.prod(launch.shape) <= _LARGEST_STATED else 0):
            spare = _LARGEST // math.prod(launch.shape)
            sizes = list(zip(launch.shape, self._fixed, strict=True))
            try:
                return self._run(
                    launch, _SEARCH, tuple([0 if fixed else min(ceiling, size * spare or 2) for size, fixed in sizes])
                )
            except Resample as request:
                launch = launch._replace(roles={**launch.roles, **request.roles})
            except Resize as request:
                wanted[request.dimension] = request.size
                self._fixed[request.dimension] = int(request.size == 1)
            except Relaunch:
                ceiling = max((size for size, fixed in sizes if not fixed), default=0) // 2
                if ceiling < 2:
                    return None
            launch = launch._replace(shape=self._shape(wanted, ceiling))
        return None

    def _shape(self, wanted: Sequence[int], ceiling: int) -> Shape:
        sizes = list(zip(wanted, self._fixed, strict=True))
        width = _SMALL[max(1, sum(size > 1 or fixed > 1 for size, fixed in sizes))]
        return tuple([fixed or (min(max(size, width), ceiling) if size > 1 else 1) for size, fixed in sizes])

    def _larger_run(self, launch: Launch) -> GroupRun | None:
        """In the largest group that the arrays have room for, up to a common size."""
        free = [size > 1 and not fixed for size, fixed in zip(launch.shape, self._fixed, strict=True)]
        shapes = [launch.shape]
        while any(free) and math.prod(shapes[-1]) < _LARGEST:
            shapes.append(tuple([size * 2 if grows else size for size, grows in zip(shapes[-1], free, strict=True)]))
        for shape in reversed(shapes):
            try:
                return self._run(launch._replace(shape=shape), _CONFIRMATION)
            except Relaunch:
                continue
        return None

    def _plain_run(self, launch: Launch, effort: Effort = _SEARCH) -> GroupRun | None:
        try:
            return self._run(launch, effort)
        except Relaunch:
            return None

    def _divergences(self, first: GroupRun) -> Iterator[DivergentBarrier]:
        launch = first.host.launch
        if first.divergences and (second := self._larger_run(launch._replace(samples="far"))):
            yield from (site for key, site in first.divergences.items() if key in second.divergences)
        if first.depends_on_bounds:
            launch = launch._replace(samples="ragged")
            small = self._plain_run(launch)
            if small and small.divergences and (second := self._larger_run(launch)):
                argument = small.host.ragged_size
                found = (site for key, site in small.divergences.items() if key in second.divergences)
                yield from (site._replace(argument=argument) for site in found)

    def _table_races(self, first: GroupRun) -> list[_Finding]:
        """A kernel that fills a table in strides suits any size, and so one with more work-items than entries."""
        launch = first.host.launch
        if not first.log.blind_reads:
            return []
        is_free = launch.shape[1:] == (1, 1) and not self._fixed[0]
        run = self._plain_run(launch._replace(shape=(2 * _LARGEST, 1, 1))) if is_free else first
        races = run.log.table_races.values() if run and (is_free or launch.is_stated) else ()
        return [_Finding(race, False, None, run.host) for race in races if run]

    def _confirmed(self, first: GroupRun) -> list[_Finding]:
        launch = first.host.launch

        @cache
        def again(samples: Samples, *, is_larger: bool) -> GroupRun | None:
            other = launch._replace(samples=samples)
            return self._larger_run(other) if is_larger else self._plain_run(other, _CONFIRMATION)

        def shows(key: RaceKey, samples: Samples, *, is_larger: bool = False) -> GroupRun | None:
            run = again(samples, is_larger=is_larger)
            return run if run and key in run.log.races else None

        @cache
        def in_narrow_group() -> GroupRun | None:
            return self._plain_run(launch._replace(shape=(_SMALL[2], *launch.shape[1:])), _CONFIRMATION)

        def needs_long_rows(key: RaceKey, race: Race) -> bool:
            """Rows overlap in a group that is wider than an index such as `y * 8 + x` implies."""
            width = launch.shape[0]
            if self._fixed[0] or width <= _SMALL[2] or race.items[0] // width == race.items[1] // width:
                return False
            narrow = in_narrow_group()
            return not narrow or key not in narrow.log.races

        findings = []
        for key, race in first.log.races.items():
            if needs_long_rows(key, race):
                continue
            second = shows(key, "far", is_larger=True)
            if _flags(race) & values.ARGUMENTS:
                # A loop over a far offset, as over the radius of a filter, is cut short before it gets anywhere.
                if not second and not _flags(race) & (values.MACRO | values.DATA) and shows(key, "apart"):
                    second = shows(key, "near", is_larger=True)
                second = second if second and shows(key, "tiny") else None
            if second:
                repeated = second.log.races[key]
                is_lockstep = repeated.within_warps and (second.count > WARP or race.second.use.is_volatile)
                boundary = race.boundary if race.boundary == repeated.boundary else None
                findings.append(_Finding(race, is_lockstep, boundary, first.host))
        return findings


def _flags(race: Race) -> int:
    return race.first.address.flags | race.second.address.flags


def _one_for_each_fault(findings: Sequence[_Finding]) -> Iterator[LocalRace]:
    """One missing barrier causes many races between the same two barriers, and again in each round of a loop."""
    seen: set[object] = set()
    for race, is_lockstep, boundary, host in sorted(findings, key=lambda finding: finding.is_lockstep):
        buffer = race.second.place.buffer
        marks = {race.interval, frozenset((race.first.trace.span, race.second.trace.span))}
        if seen.isdisjoint(marks) and not (is_lockstep and buffer in seen):
            first, second = _described(race.first, race.items[0], host), _described(race.second, race.items[1], host)
            yield LocalRace(buffer.name, _element(race), first, second, host.launch.shape, is_lockstep, boundary)
        seen |= marks | ({buffer} if is_lockstep else set())


def _described(access: GroupAccess, item: int, host: Host) -> RacingAccess:
    return RacingAccess(access.mode, host.name_of(item), access.trace)


def _element(race: Race) -> tuple[int, ...] | None:
    """The indexes of the element that the two meet at, if they rest on no sample."""
    place, size = race.second.place, race.second.use.size
    if place.path or race.second.address.flags & values.SAMPLED:
        return None
    if place.buffer.strides is None:
        return (race.offset // size,)
    indexes, rest = [], race.offset
    for stride in place.buffer.strides:
        index, rest = divmod(rest, stride)
        indexes.append(index)
    return tuple(indexes)
