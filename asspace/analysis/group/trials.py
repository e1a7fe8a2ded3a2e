"""What a trial round of a loop shows: how its variables change, how many rounds it has, and whether to unroll it."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf, isinf
from typing import Final, NamedTuple

from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.launch import WARP
from asspace.analysis.group.recurrences import ClosedForm, Recurrence, ends_within
from asspace.analysis.group.state import Flow
from asspace.analysis.group.terms import (
    CARRIED,
    DATA,
    ID,
    INEXACT,
    MACRO,
    OPAQUE,
    OWN,
    ROUND,
    SIZE,
    Leaf,
    Term,
    conjuncts,
    in_order,
    kinds_of,
    leaves_of,
    range_of,
    sources_of,
    subterms,
    summands,
)
from asspace.analysis.group.trace import Event, MemoryEvent, Path, WaitEvent

_MOST_UNROLLED: Final = 33
"""The most rounds that are unrolled, which is enough to halve any integer to zero. The rest are walked symbolically."""
_FEW_ROUNDS: Final = 16
_MOST_STEPS: Final = 400
"""A loop with a closed form is unrolled only if it has at most `_FEW_ROUNDS` rounds, of this many statements in all."""
PEELED: Final = 2
"""The rounds that are walked exactly, so that there can be a witness, where an index has no closed form."""


class Trial(NamedTuple):
    """What a round does, in terms of placeholders for the variables that it changes."""

    recurrences: list[Recurrence]
    forms: dict[Leaf, ClosedForm]
    test: Term
    goes_on: Path
    """The conditions under which a work-item comes to the end of the round."""
    jumps: list[Flow]
    events: list[Event]
    indexes_privately: bool
    """Whether a round stores an exact value at a changing index of a private array."""
    steps: int

    @property
    def waits(self) -> bool:
        """Whether the rounds are ordered. A loop that only shuffles values within sub-groups has nothing to order."""
        scopes = {event.wait.scope for event in self.events if isinstance(event, WaitEvent)} - {"item"}
        return not scopes.isdisjoint(("group", "commit")) or (
            bool(scopes) and any(isinstance(event, MemoryEvent) for event in self.events)
        )

    @property
    def open_leaves(self) -> set[Leaf]:
        """The placeholders that have no closed form."""
        return {each.before for each in self.recurrences} - self.forms.keys()

    def limits(self, conditions: Iterable[Term], algebra: Algebra) -> list[tuple[Term, int]]:
        """The conditions that are linear in the number of a round, each as `rest + factor * number <= 0`."""
        number = algebra.leaf("round", 0, 0)
        values = {leaf: form(number) for leaf, form in self.forms.items()}
        number.kinds = ROUND
        limits = []
        for condition in map(algebra.substitution(values), conditions):
            if isinstance(condition, int) or condition.operator not in ("<=", "!"):
                continue
            test = condition.operands[0] if condition.operator == "!" else condition
            assert not isinstance(test, int)
            parts, constant = summands(test.operands[0])
            factor, rest = parts.pop(number, 0), algebra.sum(parts, constant)
            if number in leaves_of(rest) or not self.open_leaves.isdisjoint(sources_of(rest)):
                continue
            if condition.operator == "<=" and factor > 0:
                limits.append((rest, factor))
            elif condition.operator == "!" and abs(factor) == 1:
                limits.append((algebra.add(1, rest, factor), 1))  # The counter of `i != n` stops at `n`.
        return limits

    def most_rounds(self, algebra: Algebra) -> float:
        """An upper bound on the number of rounds, including the one in which the work-items break out."""

        def rounds_that_keep(conditions: Iterable[Term]) -> float:
            ends = ((range_of(rest)[0], factor) for rest, factor in self.limits(conditions, algebra))
            return min((max(0, -low // factor + 1) for low, factor in ends if not isinf(low)), default=inf)

        return min(rounds_that_keep(conjuncts(self.test)), rounds_that_keep(self.goes_on) + 1 if self.jumps else inf)

    def rounds_to_unroll(self, algebra: Algebra, width: Term, *, may_peel: bool) -> int:
        """How many rounds to walk exactly before the symbolic ones. `width` is the group's first size."""
        open_leaves, placeholders = self.open_leaves, {each.before for each in self.recurrences}
        accesses = [event for event in self.events if isinstance(event, MemoryEvent)]
        used = sources_of(*(term for access in accesses for term in (access.offset, *access.path)))
        used |= sources_of(*(term for event in self.events if isinstance(event, WaitEvent) for term in event.path))
        exact = [
            each
            for each in self.recurrences
            if not kinds_of(each.initial, *(leaves_of(each.after) - placeholders)) & INEXACT
        ]
        is_inexact = any(each.before in open_leaves and each.before in leaves_of(each.after) for each in exact)
        initial = {each.before: algebra.subtract(each.initial, each.base) for each in self.recurrences}
        first_test = algebra.substitution(initial)(self.test)
        if first_test == 0:
            return 1
        peeled = PEELED * (may_peel and (not used.isdisjoint(open_leaves) or self.is_irregular))
        if kinds_of(first_test) & ~ID or self._only_shuffles_whole_warps(width):
            return peeled
        rounds = self.most_rounds(algebra)
        if not open_leaves.isdisjoint(leaves_of(self.test)) and ends_within(
            _MOST_UNROLLED, self.test, self.recurrences, algebra
        ):
            return _MOST_UNROLLED
        is_affordable = rounds <= _FEW_ROUNDS and rounds * self.steps <= _MOST_STEPS
        if rounds <= 1 or (is_affordable and (self.waits or self.indexes_privately or is_inexact)):
            return int(rounds) + 1
        return peeled

    def _only_shuffles_whole_warps(self, width: Term) -> bool:
        """Whether a loop only shuffles values in full warps.

        Which lanes it reads in each round then does not matter.
        """
        if not self.events or (isinstance(width, int) and width % WARP):
            return False
        return all(
            isinstance(each, WaitEvent) and each.wait.scope == "exchange" and not kinds_of(*each.path) & ID
            for each in self.events
        )

    @property
    def is_irregular(self) -> bool:
        """Whether a round's conditions may hold after an earlier round's failed, as with `if (i == 3) break`."""
        tests = (each for each in self.goes_on if not isinstance(each, int) and each not in conjuncts(self.test))
        return bool(self.events) and any(
            each.operator != "<=" and not each.leaves.isdisjoint(self.forms) for each in tests
        )


def kinds_after_rounds(trial: Trial) -> dict[Leaf, int]:
    """What each variable may depend on after any number of rounds."""
    kinds = {
        each.before: kinds_of(each.initial, each.after) & ~CARRIED | OPAQUE * _singles_out(each.initial, each.after)
        for each in trial.recurrences
    }
    inputs = {
        each.before: (sources_of(each.after).intersection(kinds), leaves_of(each.after)) for each in trial.recurrences
    }
    for _ in trial.recurrences:
        before = dict(kinds)
        for own, (sources, direct) in inputs.items():
            for leaf in in_order(sources):
                is_index = leaf not in direct and kinds[leaf] & ID and kinds[own] & DATA
                kinds[own] |= kinds[leaf] & ~ID | OWN if is_index else kinds[leaf]
        if kinds == before:
            break
    return kinds


def _singles_out(*terms: Term) -> bool:
    return any(each.operator in ("==", "<=") and not each.kinds & ~(ID | SIZE | MACRO) for each in subterms(terms, ID))
