"""One pass over some paths: its files, their plans, and the units that were checked."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from asspace.dialects import dialect_for
from asspace.driver.context import ProjectContext
from asspace.driver.planning import Plan
from asspace.driver.workers import Checker, Job
from asspace.model.diagnostics import Gap
from asspace.model.layout import SourceLayout
from asspace.model.units import UnitResult
from asspace.workspace.files import Files
from asspace.workspace.includers import includes_in
from asspace.workspace.languages import SOURCE_SUFFIXES
from asspace.workspace.project import Workspace
from asspace.workspace.settings import Macro
from asspace.workspace.texts import Texts

if TYPE_CHECKING:
    from asspace.driver.history import History

Progress: TypeAlias = Callable[[int, int, str], None]
"""A callback for the start of each unit's check. It gets the units done, the units known so far, and the file."""


class Unit(NamedTuple):
    job: Job
    result: UnitResult

    @property
    def included(self) -> Iterable[str]:
        """The files that the unit includes. Fragments put in front are left out, as they are checked by themselves."""
        fragments = {fragment.file for fragment in self.job.options.fragments}
        return [file for file in self.result.included if file not in fragments] if fragments else self.result.included

    @property
    def inputs(self) -> set[str]:
        """All the files on whose text the unit's result depends."""
        job, result = self
        others = *(file for file, _ in result.refused), *(fragment.file for fragment in job.options.fragments)
        return {job.file, *result.included, *result.linked, *others}


class AssumedUnit(NamedTuple):
    """A build of the unit `origin` with macros that the user did not give."""

    unit: Unit
    origin: Unit
    assumed: tuple[Macro, ...]


class Problem(NamedTuple):
    """A file that could not be read, written or checked. The run goes on, and ends with exit code 2."""

    file: str
    reason: str


class LintRun:
    def __init__(self, checker: Checker, workspace: Workspace, progress: Progress | None = None) -> None:
        self.workspace, self.configs, self.texts = workspace, workspace.configs, workspace.texts
        self.files = Files(self.texts)
        self._checker, self._progress = checker, progress
        self._results: dict[Job, UnitResult] = {}
        self._inactive_in_header = cache(
            lambda file, is_cxx, bits: set(_inactive_includes(self.layout(file, is_cxx), self.texts.peek(file), bits))
        )
        self.context = ProjectContext(workspace)
        self.layout = cache(self._layout)
        self.history: History | None = None
        self.units: list[Unit] = []
        self.assumed: list[AssumedUnit] = []
        self.problems: list[Problem] = []
        self.named: dict[str, str] = {}
        """The files that were named, each with the way it was spelled."""
        self.excluded: set[str] = set()
        """The paths that were named, but that the configuration leaves out."""
        self.plans: dict[str, Plan] = {}
        """The plan of each file that was named or found."""
        self.read: set[str] = set()
        """The files that some unit included."""
        self.focus: set[str] = set()
        """The files that were named or found, and those that may depend on them."""
        self.outside: set[str] = set()
        """The files that were read only as context for the files of a named folder. Nothing in them is reported."""
        self.roots: dict[str, str] = {}
        """The project root of each file that was named or found."""

    @property
    def all_units(self) -> list[Unit]:
        return [*self.units, *(build.unit for build in self.assumed)]

    @property
    def gaps(self) -> list[Gap]:
        """The gaps for the kernel code that no unit reads."""
        own_code = (plan.unless_included for file, plan in self.plans.items() if file not in self.read)
        return [gap for gaps in (*(plan.gaps for plan in self.plans.values()), *own_code) for gap in gaps]

    def with_texts(self, texts: Texts) -> "LintRun":
        """An empty run that would plan files as this one does, but sees other texts."""
        run = LintRun(self._checker, self.workspace.with_texts(texts))
        run.named, run.roots = self.named, self.roots
        return run

    def add(self, paths: Iterable[str]) -> None:
        """Finds the files that the paths stand for, and plans their jobs."""
        for path, spelling in sorted({os.path.abspath(path): path for path in paths}.items()):
            is_folder = os.path.isdir(path)
            if self.configs.excludes(path, is_folder):
                self.excluded.add(path)
            elif is_folder:
                root = self.workspace.root_of(os.path.join(path, ""))
                for file in self.workspace.files_in(path, self._unreadable):
                    self.roots.setdefault(file, root)
            else:
                self.named[path] = spelling
                self.roots.setdefault(path, self.workspace.root_of(path))
        for file in self.roots:
            try:
                self.plans[file] = self.plan(file)
            except OSError as error:
                if file in self.named or file.lower().endswith(SOURCE_SUFFIXES):
                    self._unreadable(file, error)
                continue
            if not any(self.plans[file]):
                self.texts.release(file)

    def plan(self, file: str) -> Plan:
        root = self.roots.get(file) or self.workspace.root_of(file)
        return self.context.plan(file, root, named=file in self.named)

    def keep(self, unit: Unit) -> None:
        self.units.append(unit)
        self.read.update(unit.included)

    def inactive_includes(self, unit: Unit) -> set[str]:
        """The base names of the files that the branches which a unit left out would include."""
        job, result = unit
        is_cxx = dialect_for(result.standard).is_cxx
        own = result.layout or SourceLayout()
        names = set(_inactive_includes(own, self.texts.get(job.file), result.taken[-1][1]) if result.taken else ())
        return names.union(*(self._inactive_in_header(file, is_cxx, bits) for file, bits in result.taken[:-1]))

    def results(self, jobs: Sequence[Job]) -> list[Unit]:
        """Checks the jobs and returns their units in the same order, each with its job as the project completes it."""
        jobs = list(dict.fromkeys(map(self.context.complete, jobs)))
        new = [job for job in jobs if job not in self._results]
        known = len(self._results) + len(new)

        def begin(job: Job) -> None:
            if self._progress:
                self._progress(len(self._results), known, job.file)

        for job, result in self._checker.check(new, self.files, begin):
            self._results[job] = result
        return [Unit(job, self._results[job]) for job in jobs]

    def _layout(self, header: str, is_cxx: bool) -> SourceLayout:
        return self._checker.layout(header, is_cxx, self.files)

    def _unreadable(self, path: str, error: OSError) -> None:
        self.problems.append(Problem(path, error.strerror or str(error)))


def _inactive_includes(layout: SourceLayout, text: str, taken: str) -> Iterator[str]:
    bits = int(taken, 16)
    for branch in (branch for conditional in layout.conditionals for branch in conditional):
        if branch.has_code and not bits >> branch.number & 1:
            yield from (name for name, _ in includes_in("", text[branch.start : branch.end]))
