"""Checks many units: from the cache where it can, and in worker processes where that is faster."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Final, NamedTuple

from asspace.model.layout import SourceLayout
from asspace.model.tokens import Source
from asspace.model.units import Options, UnitResult
from asspace.preprocess.layout import layout_of
from asspace.preprocess.limits import Refusal
from asspace.workspace.files import Files, Search
from asspace.workspace.texts import Texts

if TYPE_CHECKING:
    from asspace.cache.disk import Disk
    from asspace.cache.results import ResultStore
    from asspace.driver.cached_pipeline import CachedPipeline
    from asspace.driver.pool import Pool

_WORTH_A_PROCESS: Final = 60_000
"""This many characters of source take clearly longer to check than a worker takes to start."""
_COST_OF_A_UNIT: Final = 1_000
_SECONDS_ALONE: Final = 1.0
"""A short source may include much. So workers also take over once the jobs of a batch have taken this long."""


class Job(NamedTuple):
    file: str
    options: Options
    source: Source | None = None
    """The text of standard input, an editor's buffer or an embedded kernel. If it is None, the file is read."""

    @property
    def is_embedded(self) -> bool:
        return bool(self.source and self.source.host_offsets)


class Checker:
    """Checks jobs, and keeps its header cache from call to call."""

    def __init__(self, cache: bool, processes: int | None = None) -> None:
        self._cache, self._processes = cache, processes
        self._disk = _open_disk() if cache else None
        self._results: ResultStore | None = None
        self._pool: tuple[Files, Pool[Job, UnitResult]] | None = None
        self._keeps_workers = False

    @cached_property
    def _pipeline(self) -> CachedPipeline:
        """The pipeline is made on first use, so a run that finds everything in the cache never imports the stages."""
        from asspace.driver.cached_pipeline import CachedPipeline

        return CachedPipeline(self._disk)

    def check(
        self, jobs: Sequence[Job], files: Files | None = None, begin: Callable[[Job], None] = lambda _: None
    ) -> Iterator[tuple[Job, UnitResult]]:
        """Yields each job with its result, in any order.

        Without `files`, the files are read afresh. `begin` is called with each job that is not in the cache.
        """
        files = files or Files()
        costs: dict[Job, int] = {}
        for job in jobs:
            if result := self._cached(job, files):
                yield job, result
            else:
                costs[job] = _cost(job)
        waiting = {job: costs[job] for job in _by_neighbours(costs)}
        processes = self._processes or min(_cores(), sum(costs.values()) // _WORTH_A_PROCESS)
        deadline = time.monotonic() + _SECONDS_ALONE
        while waiting and not self._has_workers(files) and min(processes, len(waiting)) < 2:
            job = next(iter(waiting))
            del waiting[job]
            begin(job)
            yield job, self._check(job, files)
            if time.monotonic() > deadline:
                processes = self._processes or _cores()
        if waiting:
            yield from self._check_in_workers(waiting, processes, files, begin)

    @contextmanager
    def keeping_workers(self) -> Iterator[None]:
        """Keeps the workers, and the headers they have read, beyond the call of `check` that started them."""
        self._keeps_workers = True
        try:
            yield
        finally:
            self._keeps_workers = False
            self._stop_workers()

    def layout(self, header: str, is_cxx: bool, files: Files) -> SourceLayout:
        disk, key = self._disk, f"layout {is_cxx} {files.state(header)}"
        if disk and (data := disk.read(key)):
            return SourceLayout.from_json(data)
        source = files.header(header)
        layout = layout_of(files.scanned(source, is_cxx)) if isinstance(source, Source) else SourceLayout()
        if disk:
            disk.write(key, layout)
        return layout

    def _store(self, job: Job, files: Files) -> ResultStore | None:
        if not self._disk or job.options.probe is not None:
            return None
        if not self._results or self._results.files is not files:
            from asspace.cache.results import ResultStore

            self._results = ResultStore(self._disk, files)
        return self._results

    def _cached(self, job: Job, files: Files) -> UnitResult | None:
        if not (store := self._store(job, files)):
            return None
        try:
            return store.load(job.source or files.source(job.file), job.options)
        except Refusal:
            return None

    def _check(self, job: Job, files: Files) -> UnitResult:
        from asspace.driver.unit import check_unit, refused

        try:
            source = job.source or files.source(job.file)
        except Refusal as refusal:
            return refused(job.file, job.options, refusal.gap)
        search = Search(files, job.options)
        result = check_unit(source, job.options, search, self._pipeline)
        if not result.fault and (store := self._store(job, files)):
            store.save(source, job.options, search.dependencies, result)
        return result

    def _check_in_workers(
        self, costs: dict[Job, int], processes: int, files: Files, begin: Callable[[Job], None]
    ) -> Iterator[tuple[Job, UnitResult]]:
        from asspace.driver.pool import Pool
        from asspace.driver.unit import failed

        if not (self._pool and self._has_workers(files)):
            self._stop_workers()
            self._pipeline.collector.collect()  # Otherwise each forked worker would collect the same garbage.
            self._pool = files, Pool(_Work(self, files, self._cache), processes, lambda job: job.file)
        pool = self._pool[1]
        pool.size = max(pool.size, processes)
        try:
            for job, result in pool.distribute(costs, begin):
                yield job, result or failed(job.options, "the worker process that was checking this file died")
        finally:
            if not self._keeps_workers:
                self._stop_workers()

    def _has_workers(self, files: Files) -> bool:
        return self._pool is not None and self._pool[0] is files

    def _stop_workers(self) -> None:
        if self._pool:
            self._pool[1].close()
            self._pool = None


class _Work:
    """The function that a worker runs. A forked worker goes on with all that its parent has read and found so far."""

    def __init__(self, checker: Checker, files: Files, cache: bool) -> None:
        self._checker, self._files, self._cache = checker, files, cache

    def __call__(self, job: Job) -> UnitResult:
        return self._checker._check(job, self._files)

    def __reduce__(self) -> tuple[Callable[..., _Work], tuple[object, ...]]:
        """A spawned worker starts afresh."""
        return _fresh_work, (self._cache, self._files.texts.factory)


def _fresh_work(cache: bool, texts: Callable[[], Texts]) -> _Work:
    return _Work(Checker(cache), Files(texts()), cache)


def _by_neighbours(jobs: Iterable[Job]) -> list[Job]:
    """Neighbours in a folder, under the same options, tend to include the same headers."""
    return sorted(jobs, key=lambda job: (repr(job.options), job.file))


def _open_disk() -> Disk:
    from asspace.cache.disk import Disk

    return Disk()


def _cost(job: Job) -> int:
    try:
        return _COST_OF_A_UNIT + (len(job.source.text) if job.source else os.path.getsize(job.file))
    except OSError:
        return _COST_OF_A_UNIT


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
