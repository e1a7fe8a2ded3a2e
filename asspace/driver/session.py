"""What the command line, the Python API and the language server all call.

A session outlives its runs, and so does what its checker remembers of headers. Each run reads files and configuration
afresh.
"""

from collections.abc import Iterable
from itertools import islice

from asspace.driver.run import Progress, Run
from asspace.driver.workers import Checker, Job
from asspace.model.tokens import Source
from asspace.report.outcome import Outcome, conclude
from asspace.workspace.config import Configs
from asspace.workspace.languages import defines_kernel, is_header
from asspace.workspace.settings import Settings
from asspace.workspace.texts import Texts

_NO_FLAGS = Settings()
_INCLUDERS_TRIED = 3


class Session:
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
        self._flags, self._config, self._isolated = flags, config, isolated
        self._checker = Checker(cache, processes, self.overlay)
        self._includers: dict[str, list[str]] = {}

    def run(self, paths: Iterable[str], progress: Progress | None = None) -> Run:
        """Checks files and folders. A header among them is checked through all that include it."""
        run = self._start(paths, progress)
        run.check(run.includers_of(parts) if (parts := run.parts()) else ())
        return run

    def check_buffer(self, file: str) -> Outcome:
        """Checks one file as fast as typing needs: a header through a single file that includes it."""
        run = self._start([file])
        if run.parts():
            if file not in self._includers:
                self._includers[file] = run.includers_of([file])
            # A file that has a kernel is likelier to be a whole program than one that has none.
            others = (other for other in self._includers[file] if other != file and not is_header(other))
            programs = sorted(filter(run.texts.get, others), key=lambda other: not defines_kernel(run.texts.get(other)))
            plans = (run.plan(other, run.texts) for other in programs)
            for jobs in islice(filter(None, (plan.whole + plan.embedded for plan in plans)), _INCLUDERS_TRIED):
                for unit in run.results(jobs):
                    if file in unit.result.included:
                        run.keep(unit)
                if run.units:
                    return conclude(run, partial=True)
        run.check()
        return conclude(run)

    def hover(self, file: str, offset: int) -> tuple[str, ...]:
        """`UnitResult.hover` for the name at an offset of a file, under the first standard and variant."""
        run = self._start([file])
        for job in (job for plan in run.plans.values() for job in plan.embedded + plan.whole):
            if _covers(job.source, offset):
                return run.results([Job(file, job.options._replace(probe=offset), job.source)])[0].result.hover
        return ()

    def forget_includers(self) -> None:
        """To be called when files were saved, made or removed: `check_buffer` remembers what includes a header."""
        self._includers.clear()

    def _start(self, paths: Iterable[str], progress: Progress | None = None) -> Run:
        run = Run(self._checker, Configs(self._flags, self._config, self._isolated), Texts(self.overlay), progress)
        run.add(paths)
        return run


def _covers(source: Source | None, offset: int) -> bool:
    """Whether an offset of a file lies in a source, which may be a kernel that is embedded in it."""
    if source is None or not source.host_offsets:
        return True
    last, last_in_host = source.host_offsets[-1]
    return source.host_offsets[0][1] <= offset < last_in_host + len(source.text) - last
