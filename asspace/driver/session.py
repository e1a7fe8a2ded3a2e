"""The entry point that the command line, the Python API and the language server all call.

A session outlives its runs, and so does what its checker remembers of headers. Each run reads files and configuration
afresh.
"""

import os
from collections.abc import Callable, Iterable
from copy import copy
from itertools import islice
from typing import TYPE_CHECKING

from asspace.driver.dependents import Dependents, dependents_of, readers_of
from asspace.driver.programs import check_programs
from asspace.driver.run import LintRun, Progress
from asspace.driver.workers import Checker, Job
from asspace.workspace.config import Configs
from asspace.workspace.languages import defines_kernel, is_header
from asspace.workspace.project import Workspace
from asspace.workspace.settings import Settings
from asspace.workspace.survey import ProjectSurvey
from asspace.workspace.texts import Texts

if TYPE_CHECKING:
    from asspace.driver.history import History

_NO_FLAGS = Settings()
_INCLUDERS_TRIED = 3


class LintSession:
    def __init__(
        self,
        flags: Settings = _NO_FLAGS,
        *,
        config: str | None = None,
        isolated: bool = False,
        cache: bool = True,
        processes: int | None = None,
    ) -> None:
        self.overlay: dict[str, str] = {}
        """Unsaved texts by absolute path, which stand in for the files wherever they are read."""
        self.language_ids: dict[str, str] = {}
        """The `languageId` that an editor gave for each file, by absolute path."""
        self.consulted: set[str] = set()
        """The paths that the latest run read or looked for, even if it ended in an error."""
        self.history: History | None = None
        """If a history is set, a run reports only what is new since its revision."""
        self._adapt: Callable[[Workspace], Workspace] = lambda workspace: workspace
        self._flags, self._config, self._isolated = flags, config, isolated
        self._checker = Checker(cache, processes)
        self.survey = ProjectSurvey()
        """What `check_buffer` remembers of the files on disk. The caller must tell the survey when a file changes."""

    def run(self, paths: Iterable[str], progress: Progress | None = None) -> LintRun:
        """Checks files and folders as they are now, and all that a change to a named file may affect."""
        run = self._start(paths, ProjectSurvey(), progress)
        with self._checker.keeping_workers():
            check_programs(run, dependents_of(run))
            return _with_other_branches(run)

    def with_workspace(self, adapt: Callable[[Workspace], Workspace]) -> "LintSession":
        """A session with the same flags and checker, whose runs see other files."""
        other = copy(self)
        other._adapt, other.history = adapt, None
        return other

    def check_buffer(self, file: str, progress: Progress | None = None) -> LintRun:
        """Checks one file through all the programs that read it, so it gets the same findings as in a project run."""
        run = self._start([file], self.survey, progress)
        # A program that was never saved is a draft, or text that a caller has built. Nothing can include it yet.
        is_draft = not os.path.exists(file) and not is_header(file)
        check_programs(run, Dependents() if is_draft else readers_of(run))
        return _with_other_branches(run)

    def preview(self, file: str) -> LintRun:
        """Gives a quick first answer where `check_buffer` is slow, using one includer and exploring only this file."""
        run = self._start([file], self.survey)
        others = (other for other in readers_of(run).possible if not is_header(other))
        # A file that has a kernel is likelier to be a whole program than one that has none.
        programs = sorted(filter(run.texts.get, others), key=lambda other: not defines_kernel(run.texts.get(other)))
        plans = map(run.plan, programs)
        for jobs in islice(filter(None, (plan.whole + plan.embedded for plan in plans)), _INCLUDERS_TRIED):
            for unit in run.results(jobs):
                if file in unit.included:
                    run.keep(unit)
            if run.units:
                break
        else:
            check_programs(run, Dependents())
        return _with_other_branches(run, only=file)

    def hover(self, file: str, offset: int) -> tuple[str, ...]:
        """`UnitResult.hover` for the name at an offset of a file, under the first standard and variant."""
        run = self._start([file], self.survey)
        for job in (job for plan in run.plans.values() for job in plan.embedded + plan.whole):
            if not job.source or job.source.extent.start <= offset < job.source.extent.end:
                return run.results([Job(file, job.options._replace(probe=offset), job.source)])[0].result.hover
        return ()

    def _start(self, paths: Iterable[str], survey: ProjectSurvey, progress: Progress | None = None) -> LintRun:
        configs = Configs(self._flags, self._config, self._isolated)
        workspace = self._adapt(Workspace(configs, Texts(self.overlay), self.language_ids, survey))
        self.consulted = workspace.texts.consulted
        run = LintRun(self._checker, workspace, progress)
        run.history = self.history
        run.add(paths)
        return run


def _with_other_branches(run: LintRun, only: str | None = None) -> LintRun:
    has_branches = any(result.included or (result.layout and result.layout.conditionals) for _, result in run.units)
    if has_branches and any(run.configs.settings(job.file).branches != "given" for job, _ in run.units):
        from asspace.driver.exploration import explore

        explore(run, only)
    return run
