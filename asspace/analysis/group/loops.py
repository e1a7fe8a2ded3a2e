"""Walks a loop so that the trace stands for all its rounds.

A trial round with placeholders shows how the variables change. A loop with a known number of rounds is unrolled where
that gains precision. Any other is walked for a symbolic round, and if it has a barrier also for the round after that.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Final, NamedTuple, TypeAlias

from asspace.analysis.group.memory import AddressSpace
from asspace.analysis.group.recurrences import ClosedForm, Recurrence, closed_forms
from asspace.analysis.group.state import WalkState
from asspace.analysis.group.terms import (
    CARRIED,
    DATA,
    ID,
    INEXACT,
    OPAQUE,
    PER_ITEM,
    ROUND,
    STEP,
    Leaf,
    Term,
    conjuncts,
    kinds_of,
    leaves_of,
    period_in,
    sources_of,
)
from asspace.analysis.group.trace import LoopEdge
from asspace.analysis.group.trials import PEELED, Trial, kinds_after_rounds
from asspace.analysis.group.unknowns import origins_of
from asspace.analysis.group.values import Aggregate, Location, Variables, differences, part_at, terms_in, with_part
from asspace.ir.routines import BREAKS, CONTINUES, RESULT, Code, Repeat

_MOST_EVENTS: Final = 500
"""Once a loop has made this many events, its remaining rounds are walked symbolically."""
_TRIALS: Final = 4

Changes: TypeAlias = dict[Hashable, list[Location]]
"""The parts of variables that earlier trials have seen each loop change."""


class LoopFrame(NamedTuple):
    """The call of a function in which a loop runs."""

    first_slot: int
    outliving: frozenset[int]
    """The slots that are used after the loop in whose body they first appear."""
    test: Callable[[Code], Term]
    """Walks a condition."""
    run: Callable[[Sequence[Code]], object]
    """Walks statements."""


class LoopWalk:
    """One execution of a loop."""

    def __init__(
        self, node: Repeat, state: WalkState, addresses: AddressSpace, frame: LoopFrame, changed: list[Location]
    ) -> None:
        self._node, self._state, self._algebra, self._addresses = node, state, state.algebra, addresses
        self._first_slot, outliving, self._test, self._run = frame
        self._confined = {self._first_slot + slot for slot in range(*node.declared) if slot not in outliving}
        """The variables that end with each round."""
        self._entry, self._first_jump, self._outer_rounds = state.path, len(state.jumps), state.rounds
        self._changed, self._appearances = changed, 0

    def walk(self) -> None:
        state = self._state
        if self._node.kind != "while":
            self._body()
        if self._node.kind == "do" and self._node.test == 0:
            pass
        elif self._node.kind != "switch" and state.is_reached:
            self._rounds()
        state.rounds = self._outer_rounds
        state.join(self._entry, self._first_jump, state.arrivals(self._first_jump, BREAKS))

    def _rounds(self) -> None:
        """Only the first round of a peeled loop peels the loops inside it, so that the cost of a nest stays linear."""
        state, trial, may_peel = self._state, self._trial(), self._state.may_peel
        limit = 0 if state.is_trial else trial.rounds_to_unroll(self._algebra, state.trace.sizes[0], may_peel=may_peel)
        if not limit:
            self._symbolic_rounds(trial)
            return
        unsure, most_events = 0, len(state.trace.events) + _MOST_EVENTS
        while state.is_reached and self._appearances < limit and unsure < PEELED:
            unsure += bool(kinds_of(self._round(is_exact=True)) & ~ID or len(state.trace.events) > most_events)
            state.may_peel &= not unsure
        if state.is_reached:
            state.may_peel = False
            self._symbolic_rounds(self._trial())
        state.may_peel = may_peel

    def _round(self, *, is_exact: bool) -> Term:
        """Walks one round and returns its test. Only an exact round lets the work-items that fail the test leave."""
        state, node = self._state, self._node
        state.rounds = (*self._outer_rounds, (id(node), self._appearances))
        self._appearances += 1
        test = state.decided(self._test(node.test))
        state.trace.loop_tests.update(conjuncts(test))
        if is_exact and test != 1:
            start = state.flow()
            state.assume(self._algebra.negate(test), node.span)
            state.leave(BREAKS)
            state.resume(start)
        state.assume(test, node.span)
        self._body()
        return test

    def _body(self) -> None:
        state = self._state
        entry, first_jump = state.path, len(state.jumps)
        self._run(self._node.body)
        if self._node.kind != "switch":
            state.join(entry, first_jump, state.arrivals(first_jump, CONTINUES))
            self._run(self._node.step)
            for variables in (state.variables, *(jump.variables for jump in state.jumps[first_jump:])):
                for slot in self._confined & variables.keys():
                    del variables[slot]

    # The trial

    def _trial(self) -> Trial:
        """Walks a round with placeholders.

        That is repeated while it shows new variables that change through pointers.
        """
        state, events = self._state, self._state.trace.events
        start, first_event, first_jump = state.flow(), len(events), len(state.jumps)
        outer = state.is_trial, self._appearances
        slots = (self._first_slot + slot for slot in self._node.assigned)
        locations: list[Location] = [
            Location(slot) for slot in slots if not isinstance(start.variables.get(slot), Aggregate | None)
        ]
        locations += [at for at in self._changed if at not in locations and _get(start.variables, at) is not None]
        for _ in range(_TRIALS):
            recurrences = [self._placeholder(at, start.variables) for at in locations]
            for each in recurrences:
                _set(state.variables, each.location, self._algebra.add(each.base, each.before))
            before, state.is_trial, first_step = state.variables.copy(), True, state.steps
            test = self._round(is_exact=False)
            jumps, goes_on = state.jumps[first_jump:], state.path[len(start.path) :] if state.is_reached else (0,)
            after, seen = state.variables if state.is_reached else before, events[first_event:]
            del state.jumps[first_jump:], events[first_event:]
            state.resume(start)
            state.is_trial, self._appearances = outer
            ends = (after, *(jump.variables for jump in jumps if jump.target == BREAKS))
            changed = dict.fromkeys(at for end in ends for at in _changes(before, end))
            if not (new := [at for at in changed if at not in locations and _get(start.variables, at) is not None]):
                break
            locations += new
            self._changed += new
        recurrences = [each._replace(after=self._term_at(after, each.location)) for each in recurrences]
        broken = {at for end in ends[1:] for at in _changes(before, end) if _get(end, at) != _get(after, at)}
        forms = closed_forms(recurrences, test, self._algebra) if recurrences else {}
        self._left_by_break = {each.before for each in recurrences if each.location in broken}
        self._first_set = {
            at: self._term_at(end, at)
            for end in ends
            for at in changed
            if at not in locations
            if _get(end, at) is not None
        }
        stored = (
            leaf
            for value in (*self._first_set.values(), *(each.after for each in recurrences))
            for leaf in leaves_of(value)
        )
        is_indexing = any(leaf.origin == "stored" and not kinds_of(*leaf.sources) & (DATA | OPAQUE) for leaf in stored)
        return Trial(recurrences, forms, test, goes_on, jumps, seen, is_indexing, state.steps - first_step)

    def _placeholder(self, location: Location, variables: Variables) -> Recurrence:
        initial = self._term_at(variables, location)
        leaf = self._algebra.leaf("placeholder", kinds_of(initial) & (PER_ITEM | DATA) | CARRIED)
        leaf.sources = origins_of((initial,))
        return Recurrence(location, initial, leaf, self._addresses.base_of(initial), 0)

    def _term_at(self, variables: Variables, location: Location) -> Term:
        value = _get(variables, location)
        return self._state.unknowns.opaque() if value is None else value

    # Symbolic rounds

    def _symbolic_rounds(self, trial: Trial) -> None:
        state, algebra, events = self._state, self._algebra, self._state.trace.events
        start, first_jump = state.flow(), len(state.jumps)
        kinds = kinds_after_rounds(trial)
        limits = trial.limits(conjuncts(trial.test), algebra)
        if state.is_trial:
            events += trial.events
        elif trial.events:
            own = (ROUND if trial.waits else STEP) | CARRIED * trial.is_irregular
            number = algebra.leaf("round", own, 0, max(trial.most_rounds(algebra) - 1, 1))
            self._set_round(trial, trial.forms, number, {leaf: each | own & STEP for leaf, each in kinds.items()})
            self._walk_rounds(trial, number, limits)
            del state.jumps[first_jump:]
            state.resume(start)
        ends = kinds_of(*(leaves_of(*trial.goes_on) - kinds.keys()))
        ends |= kinds_of(*(self._initial(trial, leaf) for leaf in leaves_of(*trial.goes_on) if leaf in kinds))
        for leaf in sources_of(*trial.goes_on) & kinds.keys():
            ends |= kinds[leaf] & ~ID
        count: Term = state.unknowns.carried(ends & ~STEP)
        is_counted = len(limits) == len(trial.goes_on) == 1 and not trial.jumps
        if is_counted and not sources_of(limits[0][0]) & kinds.keys():
            count = algebra.maximum(
                0, algebra.add(algebra.quotient(algebra.subtract(0, limits[0][0]), limits[0][1]), 1)
            )
        forms = {leaf: form for leaf, form in trial.forms.items() if leaf not in self._left_by_break}
        if not state.is_trial and kinds_of(count) and not kinds_of(count) & (PER_ITEM | INEXACT):
            forms = self._by_stage(forms, count)
        self._set_round(trial, forms, count, {leaf: (each | ends) & ~STEP for leaf, each in kinds.items()})
        for location, value in self._first_set.items():
            inherited = [kinds.get(leaf, 0) for leaf in sources_of(value)]
            own = kinds_of(value) | ends
            for each in inherited:
                own |= each & ~ID
            _set(state.variables, location, state.unknowns.carried(own & ~STEP, (value,), kinds.keys()))
        self._jump_further(trial, ends & ~STEP)

    def _by_stage(self, forms: Mapping[Leaf, ClosedForm], count: Term) -> dict[Leaf, ClosedForm]:
        """A variable that goes round the stages of a ring buffer gets a counter for the rounds, in place of the host's
        values that give their number. Its few values can then be tried one by one."""
        counter = self._algebra.leaf("round", ROUND, 0)
        values = {leaf: form(counter) for leaf, form in forms.items()}
        staged = {leaf: _constantly(value) for leaf, value in values.items() if period_in(counter, [value]) > 1}
        self._state.trace.facts += [self._algebra.equal(counter, count)] if staged else []
        return {**forms, **staged}

    def _initial(self, trial: Trial, leaf: Leaf) -> Term:
        return next(each.initial for each in trial.recurrences if each.before is leaf)

    def _set_round(
        self, trial: Trial, forms: Mapping[Leaf, ClosedForm], number: Term, kinds: Mapping[Leaf, int]
    ) -> None:
        state = self._state
        for location, initial, before, base, after in trial.recurrences:
            if before in forms:
                value = self._algebra.add(base, forms[before](number))
            elif base != 0 and self._addresses.base_of(after) is base:
                value = self._algebra.add(base, state.unknowns.carried(kinds[before]))
            else:
                value = state.unknowns.carried(kinds[before], (initial, after), kinds.keys())
            _set(state.variables, location, value)

    def _walk_rounds(self, trial: Trial, number: Leaf, limits: Sequence[tuple[Term, int]]) -> None:
        """Walks a symbolic round, and the next if the loop has a barrier.

        The code after the loop follows that second one.
        """
        state, algebra, events = self._state, self._algebra, self._state.trace.events
        if any(not isinstance(each, int) and each.operator == "!" for each in conjuncts(trial.test)):
            for rest, factor in limits:
                state.trace.loop_tests.add(within := algebra.at_most(algebra.add(rest, number, factor), 0))
                state.assume(within, self._node.span)
        events += [LoopEdge(algebra.equal(number, 0))] * trial.waits
        entry = state.path
        self._round(is_exact=False)
        state.trace.continuations[number] = state.path[len(entry) :] if state.is_reached else (0,)
        if not (trial.waits and state.is_reached):
            return
        entry, first_jump = state.path, len(state.jumps)
        self._round(is_exact=False)
        breaks = [algebra.all(jump.path[len(entry) :]) for jump in state.jumps[first_jump:] if jump.target == BREAKS]
        if state.is_reached:
            goes_on, first_event, state.is_trial = state.path[len(entry) :], len(events), True
            breaks.append(algebra.all((*goes_on, algebra.negate(self._test(self._node.test)))))
            state.is_trial = False
            del events[first_event:]
        events.append(LoopEdge(algebra.any(breaks)))

    def _jump_further(self, trial: Trial, kinds: int) -> None:
        """Some work-items may return from within the loop, or leave it by `goto`. Which ones is not worked out."""
        state = self._state
        for target in dict.fromkeys(jump.target for jump in trial.jumps if jump.target != BREAKS):
            leaves = self._algebra.truth(state.unknowns.carried(kinds))
            start = state.flow()
            state.assume(leaves, self._node.span)
            results = [jump.variables.get(self._first_slot + RESULT, 0) for jump in trial.jumps]
            own = kinds_of(*(term for result in results for term in terms_in(result)))
            state.variables[self._first_slot + RESULT] = state.unknowns.carried(kinds | own)
            state.leave(target)
            state.resume(start)
            state.assume(self._algebra.negate(leaves), self._node.span)
            state.trace.loop_tests.add(self._algebra.negate(leaves))


def _constantly(value: Term) -> ClosedForm:
    return lambda _: value


def _changes(before: Variables, after: Variables) -> Iterable[Location]:
    return [
        at
        for slot, value in after.items()
        if value is not before.get(slot)
        for at in differences(before.get(slot), value, Location(slot))
    ]


def _get(variables: Variables, location: Location) -> Term | None:
    value = part_at(variables.get(location.variable), location.path)
    return value.rest if isinstance(value, Aggregate) else value


def _set(variables: Variables, location: Location, value: Term) -> None:
    variables[location.variable] = with_part(variables.get(location.variable), location.path, value)
