"""`--branches all`: checks the branches that the given builds leave out, in builds with assumed macros.

A build that falls apart is dropped, and its goals are tried again in smaller groups. A build with a new finding is run
again without each of its assumptions, to learn which of them the finding needs.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Final, TypeAlias

from asspace.dialects import dialect_for
from asspace.driver.builds import BranchTrees, Build, BuildPlanner, Goal, SourceKey, source_key, taken_by_file
from asspace.driver.run import AssumedUnit, LintRun, Unit
from asspace.driver.workers import Job
from asspace.model.diagnostics import UNDECIDED_CLAIM, Gap, StoredDiagnostic
from asspace.workspace.languages import is_header
from asspace.workspace.selection import is_selected
from asspace.workspace.settings import Macro
from asspace.workspace.single_source import SINGLE_SOURCE, is_host_only

_BREAKS_A_BUILD: Final = frozenset(
    {"#error", "syntax not understood", "missing include", "computed include", "bad macro call", "bad directive"}
)

_RACES: Final = ("local-race", "lockstep-assumption")
_SYCL_INCLUDE: Final = re.compile(r'#[ \t]*include[ \t]*"[^"\n]*sycl', re.IGNORECASE)

LARGE_PROGRAM: Final = 20_000
"""Lines of code in its includes. Every build of such a program takes seconds."""

_Request: TypeAlias = tuple[Unit, tuple[Macro, ...]]
"""A unit as it was given, and the macros to assume."""
Fault: TypeAlias = tuple[str, int, str]


def explore(run: LintRun, only: str | None = None) -> None:
    """Fills `run.assumed`. With `only`, the branches of no other file are sought."""
    exploration = _Exploration(run, only)
    exploration.reach_branches()
    exploration.narrow_assumptions()


def fault_of(diagnostic: StoredDiagnostic, run: LintRun) -> Fault:
    """The same in every build, however the types are spelled there, and whichever access of a line ends a race."""
    file, place, _ = diagnostic.span
    if diagnostic.rule in _RACES:
        place = run.texts.lines(file).number(place)
    return run.texts.real_path(file), place, diagnostic.rule


class _Exploration:
    def __init__(self, run: LintRun, only: str | None) -> None:
        self._run, self._only = run, only
        self._trees = BranchTrees(run)
        self._planner = BuildPlanner(run, self._trees)
        self._results: dict[Job, Unit | None] = {}
        """None for a build that was dropped."""
        self._settled: dict[tuple[str, SourceKey], int] = {}
        """By standard and source, the branches that a build has taken or is meant to take."""
        self._readings: set[tuple[str, SourceKey, str]] = set()

    def reach_branches(self) -> None:
        given = [unit for unit in self._run.units if unit.result.layout]
        # A header's branches are checked through the shortest program that can reach them.
        given.sort(key=lambda unit: (unit.result.layout and unit.result.layout.code_lines, unit.job.file))
        builds = self._next_builds([(unit, unit) for unit in given])
        builds += [build for unit in given for build in self._sycl_builds(unit)]
        while builds:
            units = self._check([(build.origin, build.assumed) for build in builds])
            kept = [(build.origin, unit) for build, unit in zip(builds, units, strict=True) if unit]
            retries = [retry for build, unit in zip(builds, units, strict=True) for retry in self._retries(build, unit)]
            builds = retries + self._next_builds(kept)

    def _next_builds(self, units: Sequence[tuple[Unit, Unit]]) -> list[Build]:
        """Each unit comes after its origin. A source is looked at again only if a unit reads it in a new way."""
        news = [self._new_readings(unit) for _, unit in units]
        builds = []
        for (origin, unit), files in zip(units, news, strict=True):
            is_allowed = self._run.configs.settings(unit.job.file).branches != "given"
            if is_allowed and (
                goals := [goal for file in self._wanted(unit, files) for goal in self._goals(unit, file)]
            ):
                for build in self._planner.builds(origin, unit, goals):
                    builds.append(build)
                    for file, branch in build.goals:
                        self._settle(unit, file, 1 << branch.number)
        return builds

    def _sycl_builds(self, unit: Unit) -> list[Build]:
        """A project with several back ends may have stubs for its types until a macro includes its SYCL headers.
        Every program whose claims are undecided needs that build, and not only the first to reach the branch.
        """
        run = self._run
        is_allowed = run.configs.settings(unit.job.file).branches != "given" and self._only in (None, unit.job.file)
        if not (is_allowed and any(gap.cause == UNDECIDED_CLAIM for gap in unit.result.gaps)):
            return []
        goals = [
            Goal(file, branch)
            for file, taken in taken_by_file(unit).items()
            for branch, _, _ in self._trees.of(unit, file).nodes
            if not taken >> branch.number & 1 and "sycl" in branch.operand.lower()
            if _SYCL_INCLUDE.search(run.texts.peek(file), branch.start, branch.end)
        ]
        return self._planner.builds(unit, unit, goals)[:1] if goals else []

    def _new_readings(self, unit: Unit) -> list[str]:
        files: dict[str, None] = {}
        for file, bits in reversed(unit.result.taken):
            reading = unit.job.options.standard, source_key(unit, file), bits
            if reading not in self._readings:
                self._readings.add(reading)
                self._settle(unit, file, int(bits, 16))
                files[file] = None
        return list(files)

    def _settle(self, unit: Unit, file: str, bits: int) -> None:
        key = unit.job.options.standard, source_key(unit, file)
        self._settled[key] = self._settled.get(key, 0) | bits

    def _wanted(self, unit: Unit, files: list[str]) -> list[str]:
        """Of a large program, only the files that were named or found. SYCL and CUDA include host code too."""
        run = self._run
        files = [file for file in files if self._only in (None, file) and not run.configs.excludes(file)]
        if any(file not in run.plans for file in files):
            is_cxx = dialect_for(unit.result.standard).is_cxx
            if sum(run.layout(file, is_cxx).code_lines for file in unit.result.included) > LARGE_PROGRAM:
                files = [file for file in files if file in run.plans]
        return [file for file in files if not is_host_only(run.texts.peek(file), unit.result.standard)]

    def _goals(self, unit: Unit, file: str) -> Iterator[Goal]:
        settled = self._settled[unit.job.options.standard, source_key(unit, file)]
        for branch, _, _ in self._trees.of(unit, file).nodes:
            if branch.content in ("code", "macros") and not settled >> branch.number & 1:
                yield Goal(file, branch)

    def _retries(self, build: Build, unit: Unit | None) -> Iterator[Build]:
        taken = taken_by_file(unit) if unit else {}
        missed = [goal for goal in build.goals if not taken.get(goal.file, 0) >> goal.branch.number & 1]
        half = len(missed) // 2
        for group in (missed[:half], missed[half:]) if len(missed) == len(build.goals) else (missed,):
            if 0 < len(group) < len(build.goals):
                yield from self._planner.builds(build.origin, build.guide, group)

    def narrow_assumptions(self) -> None:
        run = self._run
        known = {fault for unit in run.units for fault in self._faults(unit)}
        suspects: list[tuple[AssumedUnit, set[Fault]]] = []
        for build in sorted(run.assumed, key=lambda build: len(build.assumed)):
            if faults := self._faults(build.unit) - known:
                known |= faults
                suspects += [(build, faults)] * (len(build.assumed) > 1)
        self._check([request for build, _ in suspects for request in _without_each(build)])
        narrowed = []
        for build, faults in suspects:
            left = [self._faults(unit) if unit else set() for unit in self._check(_without_each(build))]
            needed = {
                tuple(m for m, rest in zip(build.assumed, left, strict=True) if fault not in rest) for fault in faults
            }
            narrowed += [(build.origin, assumed) for assumed in sorted(needed, key=repr) if assumed]
        self._check(narrowed)

    def _faults(self, unit: Unit) -> set[Fault]:
        choices = self._run.configs.settings(unit.job.file).choices
        return {fault_of(each, self._run) for each in unit.result.diagnostics if is_selected(each.rule, choices)}

    def _check(self, requests: Sequence[_Request]) -> list[Unit | None]:
        jobs = [_job(*request) for request in requests]
        new = {job: request for job, request in zip(jobs, requests, strict=True) if job not in self._results}
        for unit in self._run.results(list(new)):
            origin, assumed = new[unit.job]
            self._results[unit.job] = None if self._falls_apart(unit, origin) else unit
            if self._results[unit.job]:
                self._run.assumed.append(AssumedUnit(unit, origin, assumed))
        return [self._results[job] for job in jobs]

    def _falls_apart(self, unit: Unit, origin: Unit) -> bool:
        result, before = unit.result, origin.result
        # CUDA's and SYCL's libraries, such as NCCL, are hardly ever in the tree.
        is_single_source = result.standard in SINGLE_SOURCE
        gaps = [gap for gap in result.gaps if not (is_single_source and gap.cause == "missing include")]
        if result.layout is None or any(_is_new_damage(gap, before.gaps) for gap in gaps):
            return True
        # Variables without an address space are the mark of the host's part of a shared header.
        variables = (each for each in result.diagnostics if each.rule == "program-scope-variable")
        if any(is_header(each.span.file) and each not in before.diagnostics for each in variables):
            return True
        taken_before = taken_by_file(origin)
        return any(
            (bits & ~taken_before.get(file, 0)) >> branch.number & 1
            for file, bits in taken_by_file(unit).items()
            for branch in self._trees.of(unit, file).dead_ends
        )


def _is_new_damage(gap: Gap, before: Sequence[Gap]) -> bool:
    if gap.cause == "missing include" and any(gap.reason == each.reason for each in before):
        return False
    return gap.cause == "#error" or (gap.cause in _BREAKS_A_BUILD and not any(map(gap.is_like, before)))


def _job(origin: Unit, assumed: tuple[Macro, ...]) -> Job:
    options = origin.job.options
    return origin.job._replace(options=options._replace(macros=options.macros + assumed))


def _without_each(build: AssumedUnit) -> list[_Request]:
    return [(build.origin, tuple(other for other in build.assumed if other != macro)) for macro in build.assumed]
