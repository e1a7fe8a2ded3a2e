"""Tests a launch against the code, on the trace in which the launch is symbolic.

A launch is valid if it keeps the assertions, stays inside the arrays, lets no store collide with itself, and leaves no
loop without a round. It is full if, besides, every test of an id tells work-items apart and no read lies beyond all
that is written.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from math import inf, isinf, prod
from typing import Literal, NamedTuple

from asspace.analysis.budget import Budget
from asspace.analysis.group.evaluation import Points
from asspace.analysis.group.launch import Shape
from asspace.analysis.group.terms import (
    ARGUMENT,
    CARRIED,
    GROUP,
    HOST,
    ID,
    INEXACT,
    OPAQUE,
    OWN,
    PER_ITEM,
    ROUND,
    SIZE,
    STEP,
    Compound,
    Leaf,
    Term,
    in_order,
    kinds_of,
    leaves_of,
    subterms,
    summands,
)
from asspace.analysis.group.trace import MemoryEvent, Path, Trace, WaitEvent
from asspace.analysis.group.unknowns import memories_of
from asspace.model.spaces import LOCAL

Values = Mapping[Leaf, int]


class Violation(NamedTuple):
    kind: Literal["overrun", "collision", "idle loop", "assertion", "partly unwritten", "unwritten"]
    terms: tuple[Term, ...]
    """The terms that identify the violation. They hold the leaves that could mend it."""


class _Probe(NamedTuple):
    """An access as far as it says something about the launch."""

    event: MemoryEvent
    conditions: Path
    counters: tuple[Leaf, ...]


class Validity:
    def __init__(self, survey: Trace, budget: Budget) -> None:
        self._survey, self._budget = survey, budget
        self._guards = {each for wait in survey.waits if wait.wait.scope == "group" for each in wait.path}
        distinct = {
            (each.region, each.offset, each.path, each.mode): each for each in survey.accesses if not each.has_landed
        }
        self._probes = [probe for each in distinct.values() if (probe := self._probe(each))]
        probed = {probe.event for probe in self._probes}
        filled = {(each.region, each.offset) for each, conditions, _ in self._probes if each.writes and not conditions}
        others = (each for each in distinct.values() if each.writes and each not in probed)
        self._obscure = {each.region.memory for each in others if (each.region, each.offset) not in filled}
        """The memories in which it is not known how far the writes reach."""
        self._intervals = _intervals(survey)
        exact = (each for each in survey.facts if not kinds_of(each) & (INEXACT | GROUP | ROUND))
        self._facts = [each for each in exact if kinds_of(each) & (SIZE | ID | HOST)]
        self._violations: dict[object, frozenset[Violation]] = {}
        self._grids: dict[Shape, dict[tuple[Leaf, ...], Points]] = {}
        """The points of the latest shape, by the loops that they run through."""

    def _probe(self, event: MemoryEvent) -> _Probe | None:
        """A bound on the global id lets a whole group pass. Another unknown test of the id may hold anyone back."""
        if kinds_of(event.offset) & (OPAQUE | OWN | CARRIED) or event.region.view.startswith("."):
            return None
        conditions = []
        for each in event.path:
            kinds = kinds_of(each)
            is_bound = (
                not isinstance(each, int)
                and each.operator == "<="
                and (kinds & (GROUP | ROUND) or each in self._survey.loop_tests)
            )
            if kinds & (OPAQUE | OWN) or (kinds & ID and kinds & INEXACT and not is_bound):
                return None
            if (
                kinds & (ID | STEP | SIZE)
                and not kinds & (INEXACT | GROUP)
                and each not in self._guards - self._survey.loop_tests
            ):
                conditions.append(each)
        counters = [leaf for leaf in in_order(leaves_of(event.offset, *conditions)) if leaf.kinds == STEP]
        return _Probe(event, tuple(conditions), tuple(counters))

    @property
    def has_sized_arrays(self) -> bool:
        """Whether the length of some array limits the group."""
        return any(
            each.region.buffer.size and kinds_of(each.offset) & ID and not kinds_of(*conditions) & ID
            for each, conditions, _ in self._probes
        )

    def violations(self, shape: Shape, values: Values) -> frozenset[Violation]:
        if (key := (shape, tuple(values.items()))) not in self._violations:
            self._violations[key] = frozenset(self._find(shape, values))
        return self._violations[key]

    def _find(self, shape: Shape, values: Values) -> Iterator[Violation]:
        grids: dict[tuple[Leaf, ...], Points] = {}
        group = grids[()] = self._points(shape, values, ())
        for fact in self._facts:
            if group.can_evaluate(fact) and not all(group.values(fact)):
                yield Violation("assertion", (fact,))
        written: dict[object, float] = {}
        reads = []
        writers: dict[object, dict[object, int]] = defaultdict(dict)
        for event, conditions, counters in self._probes:
            switches = (each for each in event.path if kinds_of(each) == ARGUMENT and group.can_evaluate(each))
            if not all(map(group.column, switches)):
                continue
            points = grids[counters] = grids.get(counters) or self._points(shape, values, counters)
            unknown = [each for each in conditions if not points.can_evaluate(each)]
            is_unsure = any(each not in self._survey.loop_tests for each in unknown) or not points.can_evaluate(
                event.offset
            )
            is_endless = any(isinf(each.high) for each in leaves_of(event.offset).intersection(counters))
            if is_unsure:
                if event.writes:
                    is_bounded = points.can_evaluate(event.offset) and not is_endless
                    _extend(written, event, max(points.values(event.offset)) if is_bounded else inf)
                continue
            self._budget.spend_points(points.count)
            if not (active := points.where(each for each in conditions if each not in unknown)):
                yield from [Violation("idle loop", (event.offset,))] * self._is_in_idle_loop(conditions, points)
                continue
            bounds = [each for each in event.bounds if points.can_evaluate(each)]
            if bounds and not set(points.where(bounds)).issuperset(active):
                yield Violation("overrun", (event.offset, *conditions))
            offsets = list(map(points.values(event.offset).__getitem__, active))
            fills = event.rounds and not counters and event.region.memory not in memories_of(event.value)
            users = writers[event.site, event.region, self._intervals[event]] if fills else {}
            if event.mode == "write" and _collides(event, active, offsets, prod(shape), counters, users):
                yield Violation("collision", (event.offset, *conditions))
            if event.writes:
                _extend(written, event, inf if is_endless else max(offsets))
            elif event.region.buffer.space == LOCAL and not kinds_of(event.offset) & INEXACT:
                reads.append((event, min(offsets), max(offsets)))
        for event, first, last in reads:
            end = inf if event.region.memory in self._obscure else written.get(event.region.memory, inf)
            yield from [Violation("partly unwritten", (event.offset,))] * (last > end)
            yield from [Violation("unwritten", (event.offset,))] * (first > end)

    def _is_in_idle_loop(self, conditions: Path, points: Points) -> bool:
        """A loop that divides a tile among the group has no round if the group is larger than the tile."""
        tests = (each for each in conditions if each in self._survey.loop_tests and kinds_of(each) & ~STEP == SIZE)
        return not points.where(filter(points.can_evaluate, tests))

    def _points(self, shape: Shape, values: Values, counters: tuple[Leaf, ...]) -> Points:
        if shape not in self._grids:
            self._grids = {shape: {}}
        grids = self._grids[shape]
        grids[counters] = grids.get(counters) or self._grid(shape, counters)
        return grids[counters].with_values(values)

    def _grid(self, shape: Shape, counters: tuple[Leaf, ...]) -> Points:
        """Each loop is taken at its first two rounds and its last, in the first group, with zero for uniform data."""
        survey = self._survey
        axes: dict[Leaf, range | list[int]] = {
            id_: range(size) for id_, size in zip(survey.ids, shape, strict=True) if isinstance(id_, Leaf)
        }
        axes |= {
            leaf: sorted({0, 1, 1 if isinf(leaf.high) or len(counters) > 2 else int(leaf.high)}) for leaf in counters
        }
        sizes = {leaf: size for leaf, size in zip(survey.sizes, shape, strict=True) if isinstance(leaf, Leaf)}
        return Points(axes, {**self._zeroes, **sizes})

    @cached_property
    def _zeroes(self) -> dict[Leaf, int]:
        leaves = leaves_of(*(term for event, conditions, _ in self._probes for term in (event.offset, *conditions)))
        return {leaf: 0 for leaf in leaves if not leaf.kinds & (PER_ITEM | HOST | SIZE)}

    @cached_property
    def _id_tests(self) -> list[Compound]:
        """The comparisons and divisions of an id by a constant."""
        terms = [term for term in self._survey.conditions if term not in self._survey.loop_tests]
        terms += [access.offset for access in self._survey.accesses]
        in_loop_tests = (each for each in subterms(self._survey.conditions, ID) if each.operator == "//")
        return [
            each
            for each in dict.fromkeys((*subterms(terms, ID), *in_loop_tests))
            if each.operator in ("<=", "==", "//", "%")
            and not each.kinds & ~(ID | SIZE | HOST | GROUP * (each.operator in ("//", "%")))
        ]

    def fullness(self, shape: Shape, values: Values) -> Counter[object]:
        """Scores how much of the code a shape uses: each test of an id counts for it, and each read of unwritten memory
        against.
        """
        points = self._points(shape, values, ())
        counts = [(test, len(set(points.values(test)))) for test in self._id_tests if points.can_evaluate(test)]
        told = Counter[object](
            {test: count if test.operator == "%" and not test.kinds & SIZE else count > 1 for test, count in counts}
        )
        told.subtract(each.kind for each in self.violations(shape, values) if each.kind == "partly unwritten")
        return told

    def has_idle_test(self, shape: Shape, values: Values) -> bool:
        points = self._points(shape, values, ())
        return any(len(set(points.values(test))) == 1 for test in self._id_tests if points.can_evaluate(test))


def _extend(last_bytes: dict[object, float], write: MemoryEvent, offset: float) -> None:
    """Notes how far a write may reach in its memory."""
    memory = write.region.memory
    last_bytes[memory] = max(offset + write.size - 1, last_bytes.get(memory, -inf))


def _intervals(survey: Trace) -> dict[MemoryEvent, int]:
    """For each access, the number of waits before it."""
    intervals, waits = {}, 0
    for event in survey.events:
        waits += isinstance(event, WaitEvent) and event.wait.scope not in ("sub-group", "exchange", "commit", "await")
        if isinstance(event, MemoryEvent):
            intervals[event] = waits
    return intervals


def _collides(
    event: MemoryEvent,
    active: list[int],
    offsets: list[int],
    items: int,
    counters: tuple[Leaf, ...],
    users: dict[object, int],
) -> bool:
    """Two rounds of a loop count as one store only where it strides over the array. Such a loop is meant to store
    each element once, even if the values are equal. `users` has what earlier rounds filled."""
    strides = all(
        counter in summands(event.offset)[0] or counter not in leaves_of(event.offset) for counter in counters
    )
    moves = strides and all(counter in leaves_of(event.offset) for counter in counters)
    may_differ = kinds_of(event.value) & (ID | OWN | OPAQUE) and not _copies_in_place(event)
    if not (may_differ or (moves and counters and any(map(_deals_out, summands(event.offset)[0])))):
        return False
    return any(
        users.setdefault(offset if moves else (offset, point // items), point % items) != point % items
        for point, offset in zip(active, offsets, strict=True)
    )


def _deals_out(part: Compound) -> bool:
    """Whether a part of an index is an id, or a quotient of one such as the sub-group's."""
    return part.kinds == ID if isinstance(part, Leaf) else part.operator == "//" and part.kinds & ~SIZE == ID


def _copies_in_place(event: MemoryEvent) -> bool:
    """Whether the value is loaded from an index that depends on the ids only as the store's own does."""
    value = event.value
    if not isinstance(value, Leaf) or value.name != "loaded":
        return False
    varying = [
        {part for part in summands(term)[0] if part.kinds & PER_ITEM} for term in (value.inputs[0], event.offset)
    ]
    return varying[0] == varying[1] and all(part.operator for part in varying[0])
