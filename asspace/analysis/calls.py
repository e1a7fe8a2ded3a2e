"""Replaces the inputs in a callee's summary by what one call gives it."""

from __future__ import annotations

from asspace.analysis.dataflow import Position
from asspace.analysis.indexes import terms
from asspace.analysis.indexes.evaluation import Indexes, depends_on_arguments
from asspace.analysis.indexes.terms import Condition
from asspace.analysis.pointers import targets as pointers
from asspace.analysis.pointers.memory import Memory
from asspace.analysis.pointers.targets import ANY_TESTED, NOWHERE, UNKNOWN, Contents, Input, Region, Target
from asspace.analysis.sites import TraceStep
from asspace.analysis.summaries import Constraint, FunctionSummary
from asspace.ir.graph import Call
from asspace.model.dialects import Dialect
from asspace.model.spaces import Space


def with_declared_space(target: Target, space: Space, trace: tuple[TraceStep, ...], dialect: Dialect) -> Target:
    """A target of a pointer whose type names a space. If the two disagree, a cast has been reported already."""
    if target.test or (target.space and dialect.overlap(target.space, space)):
        return target
    return NOWHERE if target.space else target._replace(space=space, trace=trace)


def narrowed(target: Target, possible: frozenset[Space], dialect: Dialect) -> Target | None:
    """The target on a path that is taken only if it is in one of those spaces."""
    possible &= target.possible
    if not any(not target.space or dialect.overlap(target.space, space) for space in possible):
        return None
    return target if target.space else target._replace(possible=possible)


class CallSite:
    def __init__(
        self,
        call: Call,
        at: Position,
        summary: FunctionSummary,
        given: list[Contents],
        memory: Memory,
        indexes: Indexes,
    ) -> None:
        self._call, self._at, self.summary = call, at, summary
        self._given, self._memory, self._indexes = given, memory, indexes
        self._passed = TraceStep("pass", call.span, summary.name)
        self._translated: dict[Condition, Condition] = {}
        """Most of a callee's constraints stand under the same few conditions."""

    def regions(self, region: Region) -> tuple[Target, ...]:
        """The caller's memory that one of the callee's regions stands for."""
        return self.input(region).targets if type(region) is Input else (Target(region),)

    def input(self, region: Input) -> Contents:
        holder, path = region
        if isinstance(holder, int):
            return pointers.read(self._given[holder], path) if holder < len(self._given) else UNKNOWN
        return self._memory.load([target.moved(path or (None,)) for target in self.regions(holder)])

    def contents(self, contents: Contents, dialect: Dialect) -> Contents:
        total = pointers.join_all([self._target(target, dialect) for target in contents.targets])
        for key, part in contents.parts:
            total = pointers.written(total, (key,), self.contents(part, dialect), True)
        return total

    def constraint(self, constraint: Constraint, dialect: Dialect) -> Constraint | None:
        """None if the arguments rule out the path to it."""
        conditions = self._conditions(constraint.conditions)
        if any(map(terms.is_false, conditions)):
            return None
        targets = tuple(pointers.every_target(self.contents(Contents(constraint.targets), dialect)))
        holders = self.contents(Contents(constraint.holders), dialect).targets
        return constraint._replace(targets=targets, conditions=conditions, holders=holders)

    def _conditions(self, conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
        for each in conditions:
            if each not in self._translated:
                self._translated[each] = self._indexes.condition_for_caller(each, self._call, self._at)
        return tuple([self._translated[each] for each in conditions])

    def _target(self, inner: Target, dialect: Dialect) -> Contents:
        conditions = self._conditions(inner.conditions)
        if any(map(terms.is_false, conditions)):
            return pointers.NOTHING
        if type(inner.region) is not Input:
            return Contents((inner._replace(conditions=conditions),))

        def continued(outer: Target) -> Target | None:
            target = outer if inner.possible == ANY_TESTED else narrowed(outer, inner.possible, dialect)
            if target is None:
                return None
            target = target.moved(inner.path)
            if inner.space and not target.space:
                target = with_declared_space(target, inner.space, inner.trace, dialect)
            elif inner.space:
                target = with_declared_space(target, inner.space, (), dialect).through(self._passed, *inner.trace[1:])
            else:
                target = target.through(self._passed, *inner.trace)
            return target._replace(
                integer=inner.integer or (outer.integer and not inner.space),
                test=inner.test or outer.test,
                conditions=outer.conditions + depends_on_arguments(conditions),
            )

        return pointers.mapped(self.input(inner.region), continued)
