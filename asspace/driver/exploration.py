"""`--branches all`: checks the branches that the given builds leave out, in builds with assumed macros.

Each program explores its own branches and those of its headers, since it gives them their macros and types and uses
what they define. So its findings do not depend on which other programs are in the run. Only large programs share that
work, among those that define the same macros for a header. All programs share the branches that only serve the host.

A build that falls apart is dropped, and its goals are tried again in smaller groups. A build with a new finding is run
again with fewer assumptions, to learn which of them the finding needs.
"""

import re
from collections.abc import Container, Iterator, Sequence
from functools import cache
from typing import Final, NamedTuple, TypeAlias

from asspace.dialects import dialect_for, language_for
from asspace.driver.builds import BranchTrees, Build, BuildPlanner, Goal, SourceKey, source_key, taken_by_file
from asspace.driver.narrowing import Narrowing
from asspace.driver.run import AssumedUnit, LintRun, Unit
from asspace.driver.workers import Job
from asspace.model.diagnostics import UNDECIDED_CLAIM, Gap, Span, StoredDiagnostic
from asspace.model.units import UnitResult
from asspace.workspace.languages import is_header
from asspace.workspace.selection import is_selected
from asspace.workspace.settings import Macro
from asspace.workspace.single_source import SINGLE_SOURCE, is_host_only

_BREAKS_A_BUILD: Final = frozenset(
    {"#error", "syntax not understood", "missing include", "computed include", "bad macro call", "bad directive"}
)

_RACES: Final = ("local-race", "lockstep-assumption")
_SYCL_INCLUDE: Final = re.compile(r'#[ \t]*include[ \t]*"[^"\n]*sycl', re.IGNORECASE)
_OFFERS: Final = r"#[ \t]*(?:define|undef|include)|\b(?:typedef|using|struct|class|union|enum|template)\b|[^=!<>]=[^=]"
_CONDITION: Final = r"#[ \t]*(?:if|elif).*"

LARGE_PROGRAM: Final = 20_000
"""A program with more lines of code than this in its includes is large: each of its builds takes seconds."""
MANY_INSTANCES: Final = 60_000
"""A program that types this many tokens of C++ is large too."""

_Request: TypeAlias = tuple[Unit, tuple[Macro, ...]]
"""A unit as it was given, and the macros to assume."""
Fault: TypeAlias = tuple[str, int, str]
Program: TypeAlias = tuple[SourceKey, str]
"""A source and a standard. The variants that the user lists are builds of one program."""


class _Context(NamedTuple):
    """A file's branches are explored once in each context."""

    file: str
    standard: str
    program: Program | None
    """The program that explores the file, or None where large programs share the work."""
    macros: tuple[tuple[str, str | None], ...] = ()
    """The macros that a large program defines before it includes the file, and that the file's code uses."""


def program_of(unit: Unit) -> Program:
    return source_key(unit, unit.job.file), unit.job.options.standard


def explore(run: LintRun, only: str | None = None) -> None:
    """Fills `run.assumed`. With `only`, the branches of no other file are sought."""
    exploration = _Exploration(run, only)
    exploration.reach_branches()
    exploration.narrow_assumptions()


def fault_of(diagnostic: StoredDiagnostic, run: LintRun) -> Fault:
    """Identifies a finding across builds, however they spell its types and whichever access of a line ends a race."""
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
        """The unit of each job that was run, or None if its build fell apart and was dropped."""
        self._settled: dict[_Context, int] = {}
        """The branches that a build has taken or is meant to take."""
        self._planned: set[tuple[str, int, str]] = set()
        """The file, number and standard of each branch that any program has planned a build for."""
        self._readings: set[tuple[_Context, str]] = set()
        self._included_lines = cache(self._count_lines)
        self._is_host_only = cache(lambda file, standard: is_host_only(run.texts.peek(file), standard))
        self._words = cache(lambda file: frozenset(re.findall(r"\w+", re.sub(_CONDITION, "", run.texts.peek(file)))))

    def reach_branches(self) -> None:
        given = [unit for unit in self._run.units if unit.result.layout]
        # Where programs share a header's branches, the cheapest one that can reach them checks them.
        given.sort(key=_cost)
        builds = self._next_builds([(unit, unit) for unit in given])
        builds += [build for unit in given for build in self._sycl_builds(unit)]
        while builds:
            units = self._check([(build.origin, build.assumed) for build in builds])
            kept = [(build.origin, unit) for build, unit in zip(builds, units, strict=True) if unit]
            retries = [retry for build, unit in zip(builds, units, strict=True) for retry in self._retries(build, unit)]
            builds = retries + self._next_builds(kept)

    def _next_builds(self, units: Sequence[tuple[Unit, Unit]]) -> list[Build]:
        """Plans the next builds from (origin, unit) pairs. A file is revisited only if a unit reads it in a new way."""
        news = [self._new_readings(origin, unit) for origin, unit in units]
        builds = []
        for (origin, unit), contexts in zip(units, news, strict=True):
            if self._run.configs.settings(unit.job.file).branches == "given":
                continue
            # Shared branches get builds of their own, so that the others are the same whoever takes them.
            found = [goal for file, context in contexts.items() for goal in self._goals(unit, file, context)]
            for is_shared in (False, True):
                goals = [goal for goal in found if self._is_shared(unit, goal, contexts[goal.file]) == is_shared]
                for build in self._planner.builds(origin, unit, goals) if goals else ():
                    builds.append(build)
                    for file, branch in build.goals:
                        self._settled[contexts[file]] |= 1 << branch.number
                        self._planned.add((file, branch.number, unit.result.standard))
        return builds

    def _is_shared(self, unit: Unit, goal: Goal, context: _Context) -> bool:
        return context.program is None or self._serves_only_the_host(unit, goal)

    def _serves_only_the_host(self, unit: Unit, goal: Goal) -> bool:
        """Whether a header's branch has only host code that gives a kernel no macro, type or constant."""
        if goal.file == unit.job.file or unit.result.standard not in SINGLE_SOURCE:
            return False
        text = self._run.texts.peek(goal.file)[goal.branch.start : goal.branch.end]
        return not re.search(_OFFERS, text) and is_host_only(text, unit.result.standard)

    def _sycl_builds(self, unit: Unit) -> list[Build]:
        """Plans the build that includes the SYCL headers, for a project that has stub types until a macro is set.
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

    def _new_readings(self, origin: Unit, unit: Unit) -> dict[str, _Context]:
        """The files to explore that a unit reads in a way that was not seen in their context."""
        contexts: dict[str, _Context] = {}
        for file, bits in reversed(unit.result.taken):
            if (context := self._context(origin, unit, file)) and (context, bits) not in self._readings:
                self._readings.add((context, bits))
                self._settled[context] = self._settled.get(context, 0) | int(bits, 16)
                contexts[file] = context
        return {file: context for file, context in contexts.items() if self._is_wanted(file, unit)}

    def _context(self, origin: Unit, unit: Unit, file: str) -> _Context | None:
        """The context in which a file is explored, or None if the file is left out.

        A large program leaves out the headers to which it gives no macro, unless the run is about them. A program may
        be large only in some builds, if its includes stand behind a macro.
        """
        job, result = origin
        if file == job.file or not any(self._is_large(each) for _, each in (origin, unit)):
            return _Context(file, job.options.standard, program_of(origin))
        given, entry = result.layout.macros if result.layout else (), _included_from(unit, file)
        macros = tuple((name, spelling) for name, at, spelling in given if at < entry and name in self._words(file))
        return _Context(file, job.options.standard, None, macros) if macros or file in self._run.focus else None

    def _is_large(self, result: UnitResult) -> bool:
        is_cxx = dialect_for(result.standard).is_cxx
        return result.instantiated > MANY_INSTANCES or self._included_lines(result.included, is_cxx) > LARGE_PROGRAM

    def _count_lines(self, files: tuple[str, ...], is_cxx: bool) -> int:
        return sum(self._run.layout(file, is_cxx).code_lines for file in files)

    def _is_wanted(self, file: str, unit: Unit) -> bool:
        """Whether to explore a file. The host-only files that SYCL and CUDA programs include are left out."""
        if self._only not in (None, file) or self._run.configs.excludes(file):
            return False
        return not self._is_host_only(file, unit.result.standard)

    def _goals(self, unit: Unit, file: str, context: _Context) -> Iterator[Goal]:
        settled = self._settled[context]
        for branch, _, _ in self._trees.of(unit, file).nodes:
            if branch.content in ("code", "macros") and not settled >> branch.number & 1:
                is_planned = (file, branch.number, unit.result.standard) in self._planned
                if not (is_planned and self._serves_only_the_host(unit, Goal(file, branch))):
                    yield Goal(file, branch)

    def _retries(self, build: Build, unit: Unit | None) -> Iterator[Build]:
        taken = taken_by_file(unit) if unit else {}
        missed = [goal for goal in build.goals if not taken.get(goal.file, 0) >> goal.branch.number & 1]
        half = len(missed) // 2
        for group in (missed[:half], missed[half:]) if len(missed) == len(build.goals) else (missed,):
            if 0 < len(group) < len(build.goals):
                yield from self._planner.builds(build.origin, build.guide, group)

    def narrow_assumptions(self) -> None:
        """A fault that a given build has is reported without assumptions, whichever program that is."""
        given = {fault for unit in self._run.units for fault in self._faults(unit)}
        known: set[tuple[Program, Fault]] = set()
        searches: list[tuple[Unit, Fault, Narrowing]] = []
        for build in sorted(self._run.assumed, key=lambda build: len(build.assumed)):
            for fault, place in sorted(self._faults(build.unit).items()):
                if fault not in given and (key := (program_of(build.origin), fault)) not in known:
                    known.add(key)
                    likely = self._planner.macros_that_reach(build, place) if len(build.assumed) > 2 else ()
                    searches.append((build.origin, fault, Narrowing(build.assumed, likely)))
        while searches := [each for each in searches if each[2].trial]:
            units = self._check([(origin, narrowing.trial or ()) for origin, _, narrowing in searches])
            found = {job: self._faults(unit) for job, unit in {each.job: each for each in units if each}.items()}
            for (_, fault, narrowing), tried in zip(searches, units, strict=True):
                narrowing.note(tried is not None and fault in found[tried.job])

    def _faults(self, unit: Unit) -> dict[Fault, Span]:
        choices = self._run.configs.settings(unit.job.file).choices
        selected = (each for each in unit.result.diagnostics if is_selected(each.rule, choices))
        return {fault_of(each, self._run): each.span for each in selected}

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
        is_single_source, read = result.standard in SINGLE_SOURCE, {origin.job.file, *before.included}
        gaps = [gap for gap in result.gaps if not (is_single_source and _is_usual_in_cxx(gap, read))]
        if result.layout is None or any(_is_new_damage(gap, before.gaps) for gap in gaps):
            return True
        # Variables without an address space are the mark of the host's part of a shared header.
        variables = (each for each in result.diagnostics if each.rule == "program-scope-variable")
        new = {each.span.file for each in variables if each not in before.diagnostics}
        if any(map(is_header, new)) or (language_for(result.standard).builds_opencl_sources and new - {unit.job.file}):
            return True
        taken_before = taken_by_file(origin)
        return any(
            (bits & ~taken_before.get(file, 0)) >> branch.number & 1
            for file, bits in taken_by_file(unit).items()
            for branch in self._trees.of(unit, file).dead_ends
        )


def _cost(unit: Unit) -> tuple[int, int, str]:
    job, result = unit
    return result.instantiated, result.layout.code_lines if result.layout else 0, job.file


def _included_from(unit: Unit, header: str) -> int:
    """The offset of the `#include` in a unit's own source that leads to a header, or 0 for a prelude."""
    places = dict(zip(unit.result.included, unit.result.included_at, strict=True))
    while (at := places.get(header)) and at.file != unit.job.file:
        header = at.file
    return at.start if at else 0


def _is_usual_in_cxx(gap: Gap, read_before: Container[str]) -> bool:
    """Libraries such as NCCL are hardly ever in the tree, and any new header may have C++ that is not understood."""
    return gap.cause == "missing include" or (gap.cause == "syntax not understood" and gap.span.file not in read_before)


def _is_new_damage(gap: Gap, before: Sequence[Gap]) -> bool:
    if gap.cause == "missing include" and any(gap.reason == each.reason for each in before):
        return False
    return gap.cause == "#error" or (gap.cause in _BREAKS_A_BUILD and not any(map(gap.is_like, before)))


def _job(origin: Unit, assumed: tuple[Macro, ...]) -> Job:
    options = origin.job.options
    costly = origin.result.costly_kernels if assumed else ()
    return origin.job._replace(options=options._replace(macros=options.macros + assumed, costly_kernels=costly))
