"""Terms for two arbitrary work-items of one group. Each leaf that may differ between them has a twin for the second."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.meetings import Spacing
from asspace.analysis.group.solver import Model
from asspace.analysis.group.terms import (
    DATA,
    ID,
    INEXACT,
    OPAQUE,
    PER_ITEM,
    Compound,
    Leaf,
    Term,
    in_order,
    kinds_of,
    leaves_of,
)
from asspace.analysis.group.trace import Path, Trace
from asspace.analysis.group.unknowns import memories_of

_DEEPEST_COMPARISON = 6


class TwoItems:
    def __init__(self, trace: Trace, algebra: Algebra) -> None:
        self._trace, self._algebra = trace, algebra
        self._twins: dict[Leaf, Leaf] = {}
        self._computed: dict[Hashable, Leaf] = {}
        self._seconds: dict[Term, Term] = {}
        self.facts = [each for each in trace.facts if not kinds_of(each) & (PER_ITEM | INEXACT) and each != 1]

    def twin(self, leaf: Leaf) -> Leaf:
        if not leaf.kinds & PER_ITEM:
            return leaf
        if leaf not in self._twins:
            self._twins[leaf] = self._algebra.leaf(leaf.name, leaf.kinds, leaf.low, leaf.high)
        return self._twins[leaf]

    def of_second(self, term: Term) -> Term:
        if term not in self._seconds:
            twins = {leaf: self.twin(leaf) for leaf in in_order(leaves_of(term)) if leaf.kinds & PER_ITEM}
            self._seconds[term] = self._algebra.substitution(twins)(term)
        return self._seconds[term]

    @property
    def sides(self) -> tuple[Callable[[Term], Term], ...]:
        """For each of the two work-items, the function that gives a term as that work-item has it."""
        return lambda term: term, self.of_second

    def ids(self, model: Model) -> tuple[tuple[int, ...], tuple[int, ...]]:
        ids = self._trace.ids
        first, second = (
            tuple([model.get(each, 0) if isinstance(each, Leaf) else 0 for each in side])
            for side in (ids, map(self.of_second, ids))
        )
        return first, second

    def for_item(self, term: Term, ids: Sequence[int]) -> Term:
        """A term as one work-item has it. Two loads become one leaf if their places then agree."""
        values: dict[Leaf, Term] = {
            leaf: own for leaf, own in zip(self._trace.ids, ids, strict=True) if isinstance(leaf, Leaf)
        }
        pending = in_order(leaves_of(term))
        for leaf in pending:
            pending += (each for each in in_order(leaves_of(*leaf.inputs)) if each not in pending)
        for leaf in in_order(each for each in pending if each.inputs):
            inputs = tuple(map(self._algebra.substitution(values), leaf.inputs))
            if (key := (leaf.origin, inputs)) not in self._computed:
                self._computed[key] = self._algebra.leaf(leaf.name, leaf.kinds, leaf.low, leaf.high)
            values[leaf] = self._computed[key]
        return self._algebra.substitution(values)(term)

    def spaced(self, spacing: Spacing) -> Path:
        def in_one_run(length: int) -> Term:
            run = self._algebra.quotient(self._trace.linear_id, length)
            return self._algebra.equal(run, self.of_second(run))

        are_apart = self._algebra.negate(in_one_run(spacing.apart)) if spacing.apart else 1
        return are_apart, in_one_run(spacing.together) if spacing.together else 1

    def with_facts(self, conditions: Sequence[Term]) -> list[Term]:
        """Adds the facts of the launch that bear on some conditions, and that equal places hold equal data."""
        algebra, leaves, complete = self._algebra, leaves_of(*conditions), list(conditions)
        for leaf in in_order(leaves & self._twins.keys()):
            if self._twins[leaf] in leaves and leaf.inputs and not kinds_of(*leaf.inputs) & INEXACT:
                same = [algebra.equal(each, self.of_second(each)) for each in (leaf, *leaf.inputs)]
                complete.append(algebra.any((same[0], algebra.negate(algebra.all(same[1:])))))
        facts = list(self.facts)
        while related := [fact for fact in facts if fact == 0 or not leaves.isdisjoint(leaves_of(fact))]:
            facts, leaves = [fact for fact in facts if fact not in related], leaves | leaves_of(*related)
            complete += related
        return complete

    def values_differ(self, one: Term, other: Term, depth: int = 0) -> Term | None:
        """The condition under which the first work-item's value differs from the second's, if that is known."""
        algebra = self._algebra
        if one == other and not kinds_of(one) & PER_ITEM:
            return 0
        if not kinds_of(one, other) & INEXACT:
            return algebra.negate(algebra.equal(one, self.of_second(other)))
        if depth > _DEEPEST_COMPARISON or kinds_of(one) & kinds_of(other) & OPAQUE:
            return None  # What is not understood may even out the rest, as the shuffles of a reduction do.
        if _is_choice(one) != _is_choice(other):
            return self._some_choice_differs(one, other, depth + 1)
        if bool(kinds_of(one) & (DATA | OPAQUE)) != bool(kinds_of(other) & (DATA | OPAQUE)):
            return 1
        if isinstance(one, int) or isinstance(other, int):
            return 1 if kinds_of(one, other) & PER_ITEM else None
        mine, theirs = (each.inputs if isinstance(each, Leaf) else each.operands for each in (one, other))
        if _shape(one) != _shape(other) or len(mine) != len(theirs):
            return 1 if memories_of(one) != memories_of(other) or (one.kinds ^ other.kinds) & ID else None
        return self._any([self.values_differ(a, b, depth + 1) for a, b in zip(mine, theirs, strict=True)] or [None])

    def _some_choice_differs(self, one: Term, other: Term, depth: int) -> Term | None:
        choice = one if _is_choice(one) else other
        assert isinstance(choice, Compound)
        test, *values = choice.operands
        test = test if choice is one else self.of_second(test)
        parts = []
        for condition, value in zip((test, self._algebra.negate(test)), values, strict=True):
            differ = self.values_differ(value, other, depth) if choice is one else self.values_differ(one, value, depth)
            parts.append(differ and self._algebra.all((condition, differ)))
        return self._any(parts)

    def _any(self, parts: Sequence[Term | None]) -> Term | None:
        known = [part for part in parts if part is not None and part != 0]
        return self._algebra.any(known) if known or None not in parts else None


def _is_choice(term: Term) -> bool:
    return isinstance(term, Compound) and term.operator == "?"


def _shape(term: Term) -> object:
    assert not isinstance(term, int)
    return term.origin if isinstance(term, Leaf) else (term.operator, term.factors, term.constant)
