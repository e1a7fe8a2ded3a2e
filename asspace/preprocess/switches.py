"""Works out which macros to define so that a unit takes a given `#if` branch.

A switch is a macro that the command line may set. Conditions are evaluated from the layouts alone: a name stands for
the last `#define` before the condition that is itself reached, and otherwise for the switch of that name. When the
evaluation needs a switch that has no value yet, the search tries each likely value in turn.

The answer is a proposal. Only a real build shows which branches are taken.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, reduce
from itertools import pairwise
from math import prod
from operator import or_
from typing import Final, NamedTuple, TypeAlias

from asspace.dialects.architectures import WAVEFRONT_MACROS
from asspace.model.dialects import Dialect
from asspace.model.integers import COMPARISONS
from asspace.model.targets import DEFAULT_TARGET
from asspace.model.units import Options
from asspace.preprocess.branch_tree import BranchTree, Requirement
from asspace.preprocess.logic import Formula, Words, evaluate, outside_parentheses, words_of
from asspace.preprocess.macros import is_name
from asspace.preprocess.portability import is_set_by_language, may_vary
from asspace.preprocess.predefined import predefined

Choices: TypeAlias = Mapping[str, str | None]
"""The values chosen for switches: the text after the name in a `#define`, or None for undefined."""
Place: TypeAlias = tuple[str, int]

_USUAL_NUMBERS: Final = (1, 32, 256)
_ANY_ARGUMENTS: Final = "(...)"
_END: Final = (1 << 62,)
"""A position that sorts after every place in the unit."""
_HOST = r"(?:\w*_)?HOST(?:_CODE|_ONLY|_SIDE|_COMPILE\w*)?_*"


class Switches:
    """The macros of a command line: which are fixed, and what value each has unless another is assumed."""

    def __init__(self, options: Options, dialect: Dialect, varied_by_user: Sequence[str]) -> None:
        self._dialect = dialect
        self.defaults: dict[str, str | None] = {name: each[0] for name, each in predefined(dialect).items()}
        self._fixed = {*varied_by_user, *(name.lstrip("+-") for name in options.extensions)}
        self._target_is_fixed = options.target != DEFAULT_TARGET
        for written, value in options.macros:
            name, parenthesis, parameters = written.partition("(")
            self.defaults[name] = None if value is None else f"{parenthesis}{parameters} {value}"
            self._fixed.add(name)
        self.is_free = cache(self._is_free)
        self.value = cache(lambda words, macros: evaluate(words, dict(macros), dialect))
        self.words_in = cache(words_of)

    def _is_free(self, name: str) -> bool:
        if name in self._fixed or ("all" in self._fixed and name.startswith("cl_")) or re.fullmatch(_HOST, name):
            return False
        if name.startswith("__") and self._target_is_fixed:
            return False
        if name in WAVEFRONT_MACROS:
            return True
        if is_set_by_language(name):
            return may_vary(name, self._dialect)
        return self.defaults.get(name) in (None, " 1") and not name.startswith("__has_")

    def assumed(self, choices: Choices) -> tuple[tuple[str, str | None], ...]:
        """The choices that differ from the defaults, in the form of `Options.macros`."""
        changed = sorted(name for name, spelling in choices.items() if spelling != self.defaults.get(name))
        return tuple(_option(name, choices[name]) for name in changed)


def _option(name: str, spelling: str | None) -> tuple[str, str | None]:
    if spelling and spelling.startswith(_ANY_ARGUMENTS):
        return name + _ANY_ARGUMENTS, spelling.removeprefix(_ANY_ARGUMENTS).strip()
    return name, spelling and spelling.strip()


class UnitSource(NamedTuple):
    tree: BranchTree
    included_at: Place | None
    order: tuple[int, ...]
    """The source's position in the unit. With an offset appended, it sorts places in reading order."""


class _Undecided(Exception):
    def __init__(self, name: str, test: Words) -> None:
        self.name, self.test = name, test


class BranchSolver:
    """Searches for switch values in one unit. `is_used` tells whether a macro appears outside conditions."""

    def __init__(self, sources: Mapping[str, UnitSource], switches: Switches, is_used: Callable[[str], bool]) -> None:
        self.sources, self.switches, self._is_used = sources, switches, is_used
        self.definitions = cache(self._definitions)
        self.is_free = cache(self._is_free)
        self._values = cache(self._values_of)
        self._bounds = cache(lambda name, test: list(self._bounds_of(name, test)))

    def solutions(
        self, reach: Sequence[Place], avoid: Sequence[Place], choices: Choices, attempts: int
    ) -> Iterator[Choices]:
        """Yields extensions of `choices` that read all of `reach` and none of `avoid`, the likeliest first."""
        pending = [choices]
        for _ in range(attempts):
            if not pending:
                return
            build = _Build(self, choices := pending.pop())
            try:
                if all(map(build.reaches, reach)) and not any(map(build.reaches, avoid)):
                    yield choices
            except _Undecided as undecided:
                values = self._values(undecided.name, undecided.test)
                pending += ({**choices, undecided.name: value} for value in reversed(values))

    def reaches_any(self, places: Sequence[Place], choices: Choices) -> bool:
        """Whether any of the places is read when every switch outside `choices` has its default."""
        return any(map(_Build(self, choices, is_complete=True).reaches, places))

    def _definitions(self, name: str) -> list[tuple[tuple[int, ...], Place, str | None]]:
        """The unit's `#define` and `#undef` lines for a name, in reverse reading order."""
        found = [
            ((*source.order, offset), (file, offset), spelling)
            for file, source in self.sources.items()
            for offset, spelling in source.tree.macros.get(name, ())
        ]
        return sorted(found, key=lambda each: each[0], reverse=True)

    def _is_free(self, name: str) -> bool:
        """Whether a macro may be assumed. One that the code defines may not, except as a default or after `#undef`."""
        if not self.switches.is_free(name):
            return False
        for _, (file, offset), spelling in self.definitions(name)[-1:]:
            tree = self.sources[file].tree
            return name not in tree.include_guards and (spelling is None or _is_default(name, tree, offset))
        return True

    def _values_of(self, name: str, asked_by: Words) -> list[str | None]:
        """The values to try for a switch. `asked_by` is the test that needs it, perhaps through another macro."""
        default = self.switches.defaults.get(name)
        if name in WAVEFRONT_MACROS:
            return list(dict.fromkeys((default, " 64", " 32", None)))
        tests = [test for source in self.sources.values() for test in source.tree.tests.get(name, ())]
        tests += [asked_by] * (name not in asked_by)
        if default is None and any((name, "(") in pairwise(test) for test in tests):
            return [None, f"{_ANY_ARGUMENTS} 1", f"{_ANY_ARGUMENTS} 0"]  # It is a test such as `AT_LEAST(2)`.
        if default is not None:
            # A version, such as `__CUDA_ARCH__`, rather takes another number than none.
            others = sorted(bound for test in tests for bound in self._bounds(name, test)) if default != " 1" else ()
            return [default, *dict.fromkeys(f" {number}" for _, number in others), None]
        if not tests and not any(spelling and spelling.strip().isdecimal() for *_, spelling in self.definitions(name)):
            # The code may use it as a type or a size. Defined as itself, it stays unknown there.
            return [None, f" {name}" if self._is_used(name) else " 1"]
        bounds = sorted(bound for test in tests for bound in self._bounds(name, test))
        asked_for = self._bounds(name, asked_by)[:1] if "==" in asked_by and name in asked_by else []
        numbers = [*(number for _, number in asked_for + bounds), *_USUAL_NUMBERS]
        # A size that is zero may end up as a divisor.
        numbers += [0] * any(test in ((name,), ("!", name)) for test in tests)
        return [None, *(f" {number}" for number in dict.fromkeys(numbers))]

    def _bounds_of(self, name: str, test: Words) -> Iterator[tuple[int, int]]:
        """Yields a rank and a value for each number that a test compares a name with, and for related numbers."""
        build = _Build(self, {}, is_complete=True)
        for index in (index for index in outside_parentheses(test) if test[index] in COMPARISONS):
            other = test[:index] if name in test[index:] else test[index + 1 :]
            if (number := build.value(other, _END)) is not None:
                yield 0, number
                if test[index] not in ("==", "!="):
                    yield from ((1, each) for each in (number + 1, number - 1) if each >= 0)
                yield 2, 2 * max(number, 1)
        # For bit masks and quotients, such as `INFO & GPU && INFO & AMD` or `VARIANT / 100 == 2`.
        words = (word for spelling in build.macros(test, _END).values() for word in self.switches.words_in(spelling))
        constants = {build.value((word,), _END) or 0 for word in (*test, *words) if word.isdecimal() or is_name(word)}
        if len(constants := constants - {0}) > 1:
            yield from ((3, reduce(or_, constants)), (3, prod(constants)))
        yield from ((3, constant) for constant in constants)


def _is_default(name: str, tree: BranchTree, offset: int) -> bool:
    """Whether a `#define` depends on a test of its own name, as under `#ifndef`."""
    node = tree.around(offset)
    while node:
        if any(name in test for each in node.requirements for test in each.formula.tests()):
            return True
        node = node.outer
    return False


class _Build:
    """Evaluates conditions under one set of choices. Raises `_Undecided` for a switch that has no value yet."""

    def __init__(self, solver: BranchSolver, choices: Choices, *, is_complete: bool = False) -> None:
        self._solver, self._choices, self._is_complete = solver, choices, is_complete
        self._taken: dict[Place, bool] = {}

    def reaches(self, place: Place) -> bool:
        file, offset = place
        source = self._solver.sources[file]
        node = source.tree.around(offset)
        key = file, node.branch.start if node else -1
        if key not in self._taken:
            requirements: list[Requirement] = []
            while node:
                requirements += node.requirements
                node = node.outer
            self._taken[key] = all(
                self._holds(formula, (*source.order, at)) == wanted for formula, at, wanted in requirements
            ) and (source.included_at is None or self.reaches(source.included_at))
        return self._taken[key]

    def _holds(self, formula: Formula, order: tuple[int, ...]) -> bool | None:
        """Returns None for a condition that cannot be evaluated, of which no branch is taken."""
        if not formula.sign:
            value = self.value(formula.test, order)
            return None if value is None else bool(value)
        deciding, is_known = formula.sign == "||", True
        for operand in formula.operands:
            if (holds := self._holds(operand, order)) is None:
                is_known = False
            elif formula.sign == "!":
                return not holds
            elif holds == deciding:
                return deciding
        return not deciding if is_known else None

    def value(self, words: Words, order: tuple[int, ...]) -> int | None:
        return self._solver.switches.value(words, tuple(self.macros(words, order).items()))

    def macros(self, words: Words, order: tuple[int, ...]) -> dict[str, str]:
        """The macros that an expression may expand, each with its text."""
        macros: dict[str, str] = {}
        pending = list(words)
        for name in filter(is_name, pending):
            if name not in macros and (spelling := self._spelling(name, order, words)) is not None:
                macros[name] = spelling
                pending += self._solver.switches.words_in(spelling) if "defined" not in words[:2] else ()
        return macros

    def _spelling(self, name: str, order: tuple[int, ...], test: Words) -> str | None:
        solver = self._solver
        for defined_at, place, spelling in solver.definitions(name):
            if defined_at < order and self.reaches(place):
                return spelling
        if name in self._choices:
            return self._choices[name]
        if solver.is_free(name) and not self._is_complete:
            raise _Undecided(name, test)
        return solver.switches.defaults.get(name)
