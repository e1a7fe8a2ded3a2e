"""What the builds with assumed macros add to a run's findings, and take from its gaps.

A finding that only they show stays an error if every build of some program that reads its code has it. Otherwise
it depends on a combination of macros that nobody may ever build, and is a warning.
"""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from asspace.driver.builds import BranchTrees, source_key, taken_by_file
from asspace.driver.exploration import Fault, Program, fault_of, program_of
from asspace.driver.run import AssumedUnit, LintRun, Unit
from asspace.driver.workers import Job
from asspace.model.diagnostics import ANALYSIS_LIMIT, UNDECIDED_BUFFER, DiagnosticNote, Gap, Span, StoredDiagnostic
from asspace.workspace.settings import as_flag


class AssumedFinding(NamedTuple):
    diagnostic: StoredDiagnostic
    origins: list[Unit]
    """Some build of each of these given units has the fault. `assuming` applies to the first."""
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
        showing = {build.unit.job for build in builds}
        simplest = {program_of(build.origin): build for build in reversed(builds)}.values()
        judged = {build.unit.job: list(_judged(build, fault, showing, readers)) for build in simplest}
        first, *_ = sorted(
            (build for build in builds if build.unit.job in judged),
            key=lambda build: all(each.severity != "error" for each in judged[build.unit.job]),
        )
        origins = [first.origin, *(build.origin for build in builds)]
        yield from (
            AssumedFinding(each, origins, tuple(map(as_flag, first.assumed))) for each in judged[first.unit.job]
        )


def _judged(
    build: AssumedUnit, fault: Fault, showing: Set[Job], readers: "_BuildsByPlace"
) -> Iterator[StoredDiagnostic]:
    """The diagnostics of a fault in one build, with the severity that the other builds of its program give them."""
    unit, _, assumed = build
    found = (each for each in reversed(unit.result.diagnostics) if fault_of(each, readers.run) == fault)
    for diagnostic in {each.message: each for each in found}.values():
        places = [diagnostic.span, *(note.span for note in diagnostic.notes if note.span and note.kind == "macro")]
        note = f"assuming {' '.join(map(as_flag, assumed))}"
        if diagnostic.severity == "error" and any(each.job not in showing for each in readers.of(unit, places)):
            note += "; other builds of this code do not have the error"
            diagnostic = diagnostic._replace(severity="warning")
        yield diagnostic._replace(notes=(*diagnostic.notes, DiagnosticNote(note)))


def without_closed_gaps(run: LintRun) -> list[Unit]:
    """All the units, without the gaps at places that another build of the same program reads and has no such gap at.

    What an analysis leaves open in one build stays open, since the others may not even have that code.
    """
    families = {unit.job: [unit] for unit in run.units}
    for build in run.assumed:
        families[build.origin.job].append(build.unit)
    readers = _BuildsByPlace(run)

    def with_open_gaps(unit: Unit, family: list[Unit]) -> Unit:
        def is_open(gap: Gap) -> bool:
            if gap.cause in (UNDECIDED_BUFFER, ANALYSIS_LIMIT):
                return True
            others = (other for other in family if not any(map(gap.is_like, other.result.gaps)))
            return not any(readers.reads(other, unit, gap.span) for other in others)

        return Unit(unit.job, unit.result._replace(gaps=tuple(filter(is_open, unit.result.gaps))))

    return [with_open_gaps(unit, family) if family[1:] else unit for family in families.values() for unit in family]


class _BuildsByPlace:
    def __init__(self, run: LintRun) -> None:
        self.run, self._trees = run, BranchTrees(run)
        self._taken: dict[int, dict[str, int]] = {}
        self._by_program: dict[Program, list[Unit]] = {}
        for unit in run.all_units:
            self._by_program.setdefault(program_of(unit), []).append(unit)

    def of(self, unit: Unit, places: Sequence[Span]) -> Iterator[Unit]:
        """Yields the builds of a unit's program that also read all of `places`."""
        builds = self._by_program[program_of(unit)]
        return (other for other in builds if all(self.reads(other, unit, place) for place in places if place.file))

    def reads(self, other: Unit, unit: Unit, place: Span) -> bool:
        """Whether one build reads a place of another's sources."""
        if id(other) not in self._taken:
            self._taken[id(other)] = taken_by_file(other)
        taken = self._taken[id(other)].get(place.file)
        if taken is None or source_key(other, place.file) != source_key(unit, place.file):
            return False
        node = self._trees.of(unit, place.file).around(place.start)
        return node is None or bool(taken >> node.branch.number & 1)
