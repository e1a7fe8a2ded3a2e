"""Chooses the builds of a unit that together take the branches which no build has taken yet.

Each branch joins the first build whose switches allow it, so the number of builds follows the longest `#elif` chain and
not the number of combinations.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Final, NamedTuple, TypeAlias

from asspace.dialects import dialect_for
from asspace.driver.run import AssumedUnit, LintRun, Unit
from asspace.model.diagnostics import Span
from asspace.model.layout import Branch, SourceLayout
from asspace.model.tokens import Source
from asspace.model.units import Options
from asspace.preprocess.branch_tree import BranchTree
from asspace.preprocess.logic import parse
from asspace.preprocess.switches import BranchSolver, Choices, Place, Switches, UnitSource
from asspace.workspace.settings import Macro

BUILDS_OF_A_UNIT: Final = 32
ATTEMPTS: Final = 300
"""Maximum evaluations spent on one branch, after which it counts as unreachable."""
_ATTEMPTS_TO_JOIN: Final = 20
_SOLUTIONS_TRIED: Final = 8
_COMMENT: Final = r"//.*|/\*[\s\S]*?\*/"
_BARRIER: Final = r"(?:barrier|__syncthreads)\s*\("

SourceKey: TypeAlias = tuple[str, Source | None]
"""A file, with the embedded program if the source is one of the file's strings."""


class Goal(NamedTuple):
    file: str
    branch: Branch


class Build(NamedTuple):
    origin: Unit
    """The unit as the user gave it."""
    guide: Unit
    """A build of the same program that includes the files of the goals."""
    assumed: tuple[Macro, ...]
    goals: tuple[Goal, ...]


def taken_by_file(unit: Unit) -> dict[str, int]:
    """The files that a unit read, each with a bit for every branch that it took."""
    taken: dict[str, int] = {}
    for file, bits in unit.result.taken:
        taken[file] = taken.get(file, 0) | int(bits, 16)
    return taken


def source_key(unit: Unit, file: str) -> SourceKey:
    return file, unit.job.source if file == unit.job.file and unit.job.is_embedded else None


class BranchTrees:
    """The branch trees of one run's sources, each built on first use."""

    def __init__(self, run: LintRun) -> None:
        self._run, self._parse = run, cache(parse)
        self._trees: dict[SourceKey, BranchTree] = {}

    def of(self, unit: Unit, file: str) -> BranchTree:
        key = source_key(unit, file)
        if key not in self._trees:
            is_cxx = dialect_for(unit.result.standard).is_cxx
            layout = unit.result.layout if file == unit.job.file else self._run.layout(file, is_cxx)
            self._trees[key] = BranchTree(layout or SourceLayout(), self._parse)
        return self._trees[key]


class BuildPlanner:
    def __init__(self, run: LintRun, trees: BranchTrees) -> None:
        self._run, self._trees = run, trees
        self._switches = cache(_switches)
        self._uses = cache(self._stands_in_code)
        self._hits_dead_end: dict[tuple[object, ...], bool] = {}

    def builds(self, origin: Unit, guide: Unit, goals: Sequence[Goal]) -> list[Build]:
        """Plans builds for the goals, leaving out the unreachable ones.

        An optional barrier is kept out of the other goals' builds, so that the code around it is also checked without
        it.
        """
        barriers = {goal for goal in goals if self._is_optional_barrier(guide, goal)}
        groups = [goal for goal in goals if goal not in barriers], [goal for goal in goals if goal in barriers]
        return [build for group in groups if group for build in self._shared_builds(origin, guide, group)]

    def macros_that_reach(self, build: AssumedUnit, place: Span) -> list[Macro]:
        """Those of a build's assumed macros that lead to a place, as far as the conditions around it tell."""
        solver = self._solver(build.origin, build.unit)
        found = solver.solutions([(place.file, place.start)], [], {}, ATTEMPTS) if place.file in solver.sources else ()
        names = {name for choices in islice(found, 1) for name, _ in solver.switches.assumed(choices)}
        return [each for each in build.assumed if each[0] in names]

    def _is_optional_barrier(self, guide: Unit, goal: Goal) -> bool:
        """Whether a branch without an `#else` holds nothing but a barrier.

        A branch under a comparison does not count: the code may use the number too, and be right only for its value.
        """
        branch = goal.branch
        if branch not in self._trees.of(guide, goal.file).without_else or re.search("[<>=]", branch.operand):
            return False
        code = re.sub(_COMMENT, "", self._run.texts.get(goal.file)[branch.start : branch.end])
        return code.count(";") == 1 and bool(re.search(_BARRIER, code))

    def _shared_builds(self, origin: Unit, guide: Unit, goals: Sequence[Goal]) -> list[Build]:
        solver = self._solver(origin, guide)
        dead_ends = self._dead_ends(origin, solver)
        choices: list[Choices] = []
        members: list[list[Goal]] = []
        # For each conditional, the builds that take one of its branches, and so cannot take another.
        entering: dict[tuple[str, int], set[int]] = {}
        for goal in goals:
            place = goal.file, goal.branch.start
            conditional = solver.sources[goal.file].tree.conditional_of[goal.branch.number]
            rivals = entering.setdefault((goal.file, conditional), set())
            for index in (index for index in range(len(choices)) if index not in rivals):
                if extended := self._extended(solver, choices[index], place, dead_ends, _ATTEMPTS_TO_JOIN):
                    choices[index] = extended
                    members[index].append(goal)
                    rivals.add(index)
                    break
            else:
                if len(choices) < BUILDS_OF_A_UNIT and (own := self._extended(solver, {}, place, dead_ends, ATTEMPTS)):
                    rivals.add(len(choices))
                    choices.append(own)
                    members.append([goal])
        builds = zip(map(solver.switches.assumed, choices), members, strict=True)
        return [Build(origin, guide, assumed, tuple(reached)) for assumed, reached in builds if assumed]

    def _extended(
        self, solver: BranchSolver, choices: Choices, goal: Place, dead_ends: dict[str, list[Place]], attempts: int
    ) -> Choices | None:
        """Extends the choices so that they reach the goal as well, and no dead end. Returns None if that fails."""
        for found in islice(solver.solutions([goal], [], choices, attempts), _SOLUTIONS_TRIED):
            key = solver.switches, solver.switches.assumed(found)
            if not any(self._hits(solver, found, (key, file), places) for file, places in dead_ends.items()):
                return found
            everywhere = [place for places in dead_ends.values() for place in places]
            if safe := next(solver.solutions([], everywhere, found, ATTEMPTS), None):
                return safe
        return None

    def _hits(self, solver: BranchSolver, choices: Choices, key: tuple[object, ...], places: list[Place]) -> bool:
        """Predicts whether the choices reach a dead end of a file, cached by `key`. The build has the last word."""
        if key not in self._hits_dead_end:
            self._hits_dead_end[key] = solver.reaches_any(places, choices)
        return self._hits_dead_end[key]

    def _dead_ends(self, origin: Unit, solver: BranchSolver) -> dict[str, list[Place]]:
        """The dead ends to avoid, by file. Text that only looks foreign is harmless if the given build reads it too."""
        taken = taken_by_file(origin)
        return {
            file: [
                (file, branch.start)
                for branch in source.tree.dead_ends
                if branch.content == "error" or not taken.get(file, 0) >> branch.number & 1
            ]
            for file, source in solver.sources.items()
            if source.tree.dead_ends
        }

    def _solver(self, origin: Unit, guide: Unit) -> BranchSolver:
        job, result = guide
        sources = {job.file: UnitSource(self._trees.of(guide, job.file), None, (0,))}
        for number, (file, at) in enumerate(zip(result.included, result.included_at, strict=True)):
            tree = self._trees.of(guide, file)
            if at and at.file in sources:
                sources[file] = UnitSource(tree, (at.file, at.start), (*sources[at.file].order, at.start))
            else:
                sources[file] = UnitSource(tree, None, (-1, number))
        variants = self._run.configs.settings(job.file).variants
        varied = tuple(name for variant in variants for name, _ in variant)
        switches = self._switches(origin.job.options, origin.result.standard, varied)
        keys = [source_key(guide, file) for file in sources]
        return BranchSolver(sources, switches, lambda name: any(self._uses(name, *key) for key in keys))

    def _stands_in_code(self, name: str, file: str, string: Source | None) -> bool:
        text = string.text if string else self._run.texts.get(file)
        return name in text and any(_uses_in_code(text, name))


def _switches(options: Options, standard: str, varied: Sequence[str]) -> Switches:
    return Switches(options, dialect_for(standard, options.extensions, options.target), varied)


def _uses_in_code(text: str, name: str) -> Iterator[bool]:
    for use in re.finditer(rf"{re.escape(name)}\b(?<!\w{re.escape(name)})", text):
        before = text[text.rfind("\n", 0, use.start()) + 1 : use.start()]
        yield not re.search(r"#\s*(?:if|el|endif|undef|pragma|error|define\s+$)|defined|//|/\*|^\s*\*\s", before)
