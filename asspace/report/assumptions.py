"""The findings that only builds with assumed macros show.

Such a finding stays an error only if every build that reads its code has it. Otherwise it depends on a combination of
macros that nobody may ever build, and is a warning.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from asspace.driver.builds import BranchTrees, source_key, taken_by_file
from asspace.driver.exploration import Fault, fault_of
from asspace.driver.run import AssumedUnit, LintRun, Unit
from asspace.model.diagnostics import DiagnosticNote, Span, StoredDiagnostic
from asspace.workspace.settings import as_flag


class AssumedFinding(NamedTuple):
    diagnostic: StoredDiagnostic
    origins: list[Unit]
    """The given units of which some build has it. The first is the one that `assuming` applies to."""
    assuming: tuple[str, ...]


def assumed_findings(run: LintRun) -> Iterator[AssumedFinding]:
    given = {fault_of(diagnostic, run) for unit in run.units for diagnostic in unit.result.diagnostics}
    by_fault: dict[Fault, list[AssumedUnit]] = {}
    for build in sorted(run.assumed, key=lambda build: (len(build.assumed), build.unit.job.file, repr(build.assumed))):
        for fault in dict.fromkeys(fault_of(diagnostic, run) for diagnostic in build.unit.result.diagnostics):
            if fault not in given:
                by_fault.setdefault(fault, []).append(build)
    readers = _BuildsByPlace(run)
    for fault, builds in by_fault.items():
        unit, _, assumed = builds[0]
        flags = tuple(map(as_flag, assumed))
        showing = {build.unit.job for build in builds}
        for diagnostic in (each for each in unit.result.diagnostics if fault_of(each, run) == fault):
            places = [diagnostic.span, *(note.span for note in diagnostic.notes if note.span and note.kind == "macro")]
            note = f"assuming {' '.join(flags)}"
            if diagnostic.severity == "error" and any(each.job not in showing for each in readers.of(unit, places)):
                note += "; other builds of this code do not have the error"
                diagnostic = diagnostic._replace(severity="warning")
            diagnostic = diagnostic._replace(notes=(*diagnostic.notes, DiagnosticNote(note)))
            yield AssumedFinding(diagnostic, [build.origin for build in builds], flags)


class _BuildsByPlace:
    def __init__(self, run: LintRun) -> None:
        self._run, self._trees = run, BranchTrees(run)
        self._in_file = cache(self._units_in)

    def of(self, unit: Unit, places: Sequence[Span]) -> Iterator[Unit]:
        """The builds under the standard of `unit` that read all of some places which it reads."""
        nodes = {(file, self._trees.of(unit, file).around(start)) for file, start, _ in places if file}
        own = places[0].file
        for other, taken in self._in_file(own):
            if other.job.options.standard == unit.job.options.standard and all(
                file in taken
                and source_key(other, file) == source_key(unit, file)
                and (node is None or taken[file] >> node.branch.number & 1)
                for file, node in nodes
            ):
                yield other

    def _units_in(self, file: str) -> list[tuple[Unit, dict[str, int]]]:
        units = (unit for unit in self._run.all_units if file == unit.job.file or file in unit.result.included)
        return [(unit, taken_by_file(unit)) for unit in units]
