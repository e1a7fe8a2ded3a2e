"""One pass over some paths: which units are checked, and in what order.

A file that another includes is checked through that one. So files are checked in rounds, those that nothing seems to
include first, and whatever a unit has read is struck off.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from asspace.driver.planning import SEARCHED_SUFFIXES, Plan, plan
from asspace.driver.workers import Checker, Job
from asspace.model.diagnostics import Gap
from asspace.model.units import UnitResult
from asspace.workspace import discovery
from asspace.workspace.config import Configs
from asspace.workspace.includers import Includers
from asspace.workspace.languages import defines_kernel, is_header, is_kernel_file
from asspace.workspace.texts import Texts

Progress: TypeAlias = Callable[[int, int], None]
"""Is told how many units are done, out of how many that are known so far."""

_DEPTH_OUTSIDE_REPOSITORY = 3


class Unit(NamedTuple):
    job: Job
    result: UnitResult


class Problem(NamedTuple):
    """A file that could not be read, written or checked. The run goes on, and ends with exit code 2."""

    file: str
    reason: str


class Run:
    def __init__(self, checker: Checker, configs: Configs, texts: Texts, progress: Progress | None = None) -> None:
        self.configs, self.texts = configs, texts
        self._checker, self._progress = checker, progress
        self.units: list[Unit] = []
        self.problems: list[Problem] = []
        self.named: dict[str, str] = {}
        """The files that were named, each with the way it was spelled."""
        self.excluded: set[str] = set()
        """The paths that were named, but that the configuration leaves out."""
        self.plans: dict[str, Plan] = {}
        """Of the files that were named or found."""
        self.read: set[str] = set()
        """The files that some unit included."""
        self._roots: dict[str, str] = {}
        self._repositories: dict[str, str | None] = {}

    @property
    def gaps(self) -> list[Gap]:
        return [plan.gap for plan in self.plans.values() if plan.gap]

    def add(self, paths: Iterable[str]) -> None:
        """Finds the files that the paths stand for, and plans their jobs."""
        for path, spelling in sorted({os.path.abspath(path): path for path in paths}.items()):
            is_folder = os.path.isdir(path)
            if self.configs.excludes(path, is_folder):
                self.excluded.add(path)
            elif is_folder:
                root = self._project_of(path) or path
                for file in discovery.walk(path, SEARCHED_SUFFIXES, self.configs, self._unreadable):
                    self._roots.setdefault(file, root)
            else:
                self.named[path] = spelling
                self._roots.setdefault(path, self._root_of(os.path.dirname(path)))
        for file in self._roots:
            try:
                self.plans[file] = self.plan(file, self.texts)
            except OSError as error:
                self._unreadable(file, error)
                continue
            if not any(self.plans[file]):
                self.texts.release(file)

    def plan(self, file: str, texts: Texts) -> Plan:
        root = self._roots.get(file) or self._root_of(os.path.dirname(file))
        settings = self.configs.settings(file)
        return plan(file, texts.read(file), settings, root, named=file in self.named, unsaved=file in texts.unsaved)

    def parts(self) -> list[str]:
        """The named files that are no programs of their own: headers, and kernel files without a kernel."""
        return [
            file
            for file, plan in self.plans.items()
            if file in self.named
            and (is_header(file) or (plan.whole and is_kernel_file(file) and not defines_kernel(self.texts.get(file))))
        ]

    def includers_of(self, parts: Sequence[str]) -> list[str]:
        """The files of the whole project that may include one of `parts`, nearest first."""
        files: dict[str, None] = {}
        for root in sorted({self._roots[part] for part in parts}):
            # Outside a project the root may be anything, such as a home folder.
            depth = float("inf") if self._project_of(root) else _DEPTH_OUTSIDE_REPOSITORY
            files |= dict.fromkeys(discovery.walk(root, SEARCHED_SUFFIXES, self.configs, lambda *_: None, depth))
        return Includers(files, self.texts, self.configs).of(parts)

    def check(self, includers: Iterable[str] = ()) -> None:
        """Checks what was added. Each of `includers` counts only if it does include a named file."""
        others = [file for file in includers if file not in self.plans and self.texts.get(file)]
        plans = self.plans | {file: self.plan(file, self.texts) for file in others}
        self._keep_relevant(self.results([job for plan in plans.values() for job in plan.embedded]))
        programs = {file: plan.whole for file, plan in plans.items() if plan.whole}
        guess = Includers(programs if len(programs) > 1 else (), self.texts, self.configs)
        waiting = list(programs)
        while waiting := [file for file in waiting if file not in self.read]:
            ready = _next_round(waiting, guess)
            jobs: list[Job] = []
            for file in ready:
                is_fragment = guess.includes(programs, file) and not defines_kernel(self.texts.get(file))
                jobs += map(_as_fragment, programs[file]) if is_fragment else programs[file]
            self._keep_relevant(_outermost(self.results(jobs)))
            waiting = sorted(set(waiting).difference(ready))

    def keep(self, unit: Unit) -> None:
        self.units.append(unit)
        self.read.update(unit.result.included)

    def _keep_relevant(self, units: Iterable[Unit]) -> None:
        for unit in units:
            if unit.job.file in self.plans or not self.named.keys().isdisjoint(unit.result.included):
                self.keep(unit)

    def results(self, jobs: Sequence[Job]) -> list[Unit]:
        """In the order of the jobs, whichever ends first."""
        results: dict[Job, UnitResult] = {}
        jobs = list(dict.fromkeys(jobs))
        for job, result in self._checker.check(jobs):
            results[job] = result
            if self._progress:
                self._progress(len(self.units) + len(results), len(self.units) + len(jobs))
        return [Unit(job, results[job]) for job in jobs]

    def _project_of(self, folder: str) -> str | None:
        """The repository that holds a folder, or else the folder of its configuration."""
        if folder not in self._repositories:
            self._repositories[folder] = discovery.repository_of(folder)
        config = self.configs.nearest(folder)
        return self._repositories[folder] or (config.folder if config and _holds(config.folder, folder) else None)

    def _root_of(self, folder: str) -> str:
        here = os.getcwd()
        is_tree = here not in (os.path.dirname(here), os.path.expanduser("~"))
        return self._project_of(folder) or (here if is_tree and _holds(here, folder) else folder)

    def _unreadable(self, path: str, error: OSError) -> None:
        self.problems.append(Problem(path, error.strerror or str(error)))


def _next_round(waiting: list[str], guess: Includers) -> list[str]:
    """Sources come before headers. Where files seem to include each other, any one of them breaks the circle."""
    candidates = [file for file in waiting if not is_header(file)] or waiting
    rivals = frozenset(candidates)
    return [file for file in candidates if not guess.includes(rivals, file)] or candidates[:1]


def _outermost(units: list[Unit]) -> list[Unit]:
    """Drops the units whose file, against the guess, turns out to be included by another of them."""
    read: set[str] = set()
    kept: set[str] = set()
    for job, result in sorted(units, key=lambda unit: -len(unit.result.included)):
        if job.file in kept or job.file not in read:
            kept.add(job.file)
            read.update(result.included)
    return [unit for unit in units if unit.job.file in kept]


def _as_fragment(job: Job) -> Job:
    return job._replace(options=job.options._replace(fragment=True))


def _holds(outer: str, inner: str) -> bool:
    return os.path.join(inner, "").startswith(os.path.join(outer, ""))
