"""An index of one source's `#if` branches and macros: the conditions that guard a place, and each definition."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from asspace.model.layout import Branch, SourceLayout
from asspace.preprocess.logic import Formula, Words


class Requirement(NamedTuple):
    formula: Formula
    offset: int
    wanted: bool


class BranchNode(NamedTuple):
    branch: Branch
    outer: BranchNode | None
    requirements: tuple[Requirement, ...]
    """The branch's own condition must hold and the earlier ones must fail, unless they are mutually exclusive."""


class BranchTree:
    def __init__(self, layout: SourceLayout, parse: Callable[[str], Formula]) -> None:
        self._layout = layout
        self.nodes: list[BranchNode] = []
        """All the branches, in source order."""
        self.conditional_of = {branch.number: each[0].number for each in layout.conditionals for branch in each}
        """Maps a branch's number to the number of the `#if` that opens its conditional."""
        branches = []
        for conditional in layout.conditionals:
            earlier: tuple[Requirement, ...] = ()
            formulas = [parse(branch.condition) for branch in conditional]
            are_exclusive = _are_cases(formulas[:-1] if conditional[-1].directive == "else" else formulas)
            for branch, formula in zip(conditional, formulas, strict=True):
                own = Requirement(formula, branch.start, True)
                branches.append((branch, (own,) if are_exclusive and branch.directive != "else" else (own, *earlier)))
                earlier = (*earlier, own._replace(wanted=False))
        for branch, requirements in sorted(branches, key=lambda each: each[0].start):
            self.nodes.append(BranchNode(branch, self.around(branch.start), requirements))

    def around(self, offset: int) -> BranchNode | None:
        """The innermost branch that holds a place."""
        index = bisect_right(self.nodes, offset, key=lambda node: node.branch.start)
        node = self.nodes[index - 1] if index else None
        while node and node.branch.end <= offset:
            node = node.outer
        return node

    @cached_property
    def macros(self) -> dict[str, list[tuple[int, str | None]]]:
        """Maps a macro's name to the offset and text of each `#define`. The text of an `#undef` is None."""
        macros: dict[str, list[tuple[int, str | None]]] = {}
        for name, offset, spelling in self._layout.macros:
            macros.setdefault(name, []).append((offset, spelling))
        return macros

    @cached_property
    def include_guards(self) -> set[str]:
        """The names of the include guards. A default such as `#define N 4` differs: it has a value and no code."""
        guards, lines = set(), self._layout.macros
        for branch, _, _ in self.nodes:
            if branch.condition.startswith("!") and (
                following := lines[bisect_left(lines, branch.start, key=lambda line: line[1]) :][:1]
            ):
                name, offset, spelling = following[0]
                is_tested = branch.condition.replace("(", " ").strip(" )").split()[-1] == name
                if is_tested and offset < branch.end and (branch.has_code or not spelling):
                    guards.add(name)
        return guards

    @cached_property
    def tests(self) -> dict[str, list[Words]]:
        """Maps a macro's name to the tests that use its value, and not merely `defined`."""
        tests: dict[str, list[Words]] = {}
        for test in dict.fromkeys(test for node in self.nodes for test in node.requirements[0].formula.tests()):
            for name in test if "defined" not in test[:2] else ():
                tests.setdefault(name, []).append(test)
        return tests

    @cached_property
    def without_else(self) -> set[Branch]:
        return {conditional[0] for conditional in self._layout.conditionals if len(conditional) == 1}

    @cached_property
    def dead_ends(self) -> list[Branch]:
        """The branches that no build should enter."""
        return [node.branch for node in self.nodes if node.branch.content in ("error", "foreign")]


def _are_cases(conditions: Sequence[Formula]) -> bool:
    """Whether the conditions compare one name with different numbers, as the cases of a `switch` do."""
    tests = {" ".join(each.test) for each in conditions}
    matches = [re.fullmatch(r"(\w+) == (?:0|[1-9]\d*)", test) for test in tests]
    return len(tests) == len(conditions) and all(matches) and len({each[1] for each in matches if each}) == 1
