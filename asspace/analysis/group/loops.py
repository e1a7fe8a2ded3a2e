"""Walks a loop so that the trace stands for all its rounds.

A trial round with placeholders shows how the variables change. A loop with a known number of rounds is unrolled where
that gains precision. Any other is walked for a symbolic round, and if it has a barrier also for the round after that.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from math import inf, isinf
from typing import Final, NamedTuple, TypeAlias

from asspace.analysis.group.launch import WARP
from asspace.analysis.group.memory import AddressSpace
from asspace.analysis.group.recurrences import ClosedForm, Recurrence, closed_forms, ends_within
from asspace.analysis.group.state import Flow, WalkState
from asspace.analysis.group.terms import (
    CARRIED,
    DATA,
    ID,
    INEXACT,
    MACRO,
    OPAQUE,
    OWN,
    PER_ITEM,
    ROUND,
    SIZE,
    STEP,
    Leaf,
    Term,
    conjuncts,
    in_order,
    kinds_of,
    leaves_of,
    period_in,
    range_of,
    sources_of,
    subterms,
    summands,
)
from asspace.analysis.group.trace import Event, LoopEdge, MemoryEvent, Path, WaitEvent
from asspace.analysis.group.values import Aggregate, Location, Variables, differences, part_at, terms_in, with_part
from asspace.ir.routines import BREAKS, CONTINUES, RESULT, Code, Repeat

_MOST_UNROLLED: Final = 33
"""The most rounds that are unrolled, which is enough to halve any integer to zero. The rest are walked symbolically."""
_MOST_EVENTS: Final = 500
"""Once a loop has made this many events, its remaining rounds are walked symbolically."""
_FEW_ROUNDS: Final = 16
_MOST_STEPS: Final = 400
"""A loop with a closed form is unrolled only if it has at most `_FEW_ROUNDS` rounds, of this many statements in all."""
_PEELED: Final = 2
"""The rounds that are walked exactly, so that there can be a witness, where an index has no closed form."""
_TRIALS: Final = 4

Changes: TypeAlias = dict[Hashable, list[Location]]
"""The parts of variables that earlier trials have seen each loop change."""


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
        if state.is_trial or not (limit := self._rounds_to_unroll(trial)):
            self._symbolic_rounds(trial)
            return
        unsure, most_events = 0, len(state.trace.events) + _MOST_EVENTS
        while state.is_reached and self._appearances < limit and unsure < _PEELED:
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
        leaf.sources = sources_of(initial)
        return Recurrence(location, initial, leaf, self._addresses.base_of(initial), 0)

    def _term_at(self, variables: Variables, location: Location) -> Term:
        value = _get(variables, location)
        return self._state.unknowns.opaque() if value is None else value

    # Unrolling

    def _rounds_to_unroll(self, trial: Trial) -> int:
        open_leaves, placeholders = trial.open_leaves, {each.before for each in trial.recurrences}
        accesses = [event for event in trial.events if isinstance(event, MemoryEvent)]
        used = sources_of(*(term for access in accesses for term in (access.offset, *access.path)))
        used |= sources_of(*(term for event in trial.events if isinstance(event, WaitEvent) for term in event.path))
        exact = [
            each
            for each in trial.recurrences
            if not kinds_of(each.initial, *(leaves_of(each.after) - placeholders)) & INEXACT
        ]
        is_inexact = any(each.before in open_leaves and each.before in leaves_of(each.after) for each in exact)
        initial = {each.before: self._algebra.subtract(each.initial, each.base) for each in trial.recurrences}
        first_test = self._algebra.substitution(initial)(trial.test)
        if first_test == 0:
            return 1
        peeled = _PEELED * (self._state.may_peel and (not used.isdisjoint(open_leaves) or self._is_irregular(trial)))
        if kinds_of(first_test) & ~ID or self._only_shuffles_whole_warps(trial):
            return peeled
        rounds = self._most_rounds(trial)
        if not open_leaves.isdisjoint(leaves_of(trial.test)) and ends_within(
            _MOST_UNROLLED, trial.test, trial.recurrences, self._algebra
        ):
            return _MOST_UNROLLED
        is_affordable = rounds <= _FEW_ROUNDS and rounds * trial.steps <= _MOST_STEPS
        if rounds <= 1 or (is_affordable and (trial.waits or trial.indexes_privately or is_inexact)):
            return int(rounds) + 1
        return peeled

    def _only_shuffles_whole_warps(self, trial: Trial) -> bool:
        """Whether a loop only shuffles values in full warps.

        Which lanes it reads in each round then does not matter.
        """
        sizes = self._state.trace.sizes
        if not trial.events or (isinstance(sizes[0], int) and sizes[0] % WARP):
            return False
        return all(
            isinstance(each, WaitEvent) and each.wait.scope == "exchange" and not kinds_of(*each.path) & ID
            for each in trial.events
        )

    def _is_irregular(self, trial: Trial) -> bool:
        """Whether a round's conditions may hold after an earlier round's failed, as with `if (i == 3) break`."""
        tests = (each for each in trial.goes_on if not isinstance(each, int) and each not in conjuncts(trial.test))
        return bool(trial.events) and any(
            each.operator != "<=" and not each.leaves.isdisjoint(trial.forms) for each in tests
        )

    # Symbolic rounds

    def _limits(self, trial: Trial, conditions: Iterable[Term]) -> list[tuple[Term, int]]:
        """The conditions that are linear in the number of a round, each as `rest + factor * number <= 0`."""
        algebra, number = self._algebra, self._algebra.leaf("round", 0, 0)
        values = {leaf: form(number) for leaf, form in trial.forms.items()}
        number.kinds = ROUND
        limits = []
        for condition in map(algebra.substitution(values), conditions):
            if isinstance(condition, int) or condition.operator not in ("<=", "!"):
                continue
            test = condition.operands[0] if condition.operator == "!" else condition
            assert not isinstance(test, int)
            parts, constant = summands(test.operands[0])
            factor, rest = parts.pop(number, 0), algebra.sum(parts, constant)
            if number in leaves_of(rest) or not trial.open_leaves.isdisjoint(sources_of(rest)):
                continue
            if condition.operator == "<=" and factor > 0:
                limits.append((rest, factor))
            elif condition.operator == "!" and abs(factor) == 1:
                limits.append((algebra.add(1, rest, factor), 1))  # The counter of `i != n` stops at `n`.
        return limits

    def _most_rounds(self, trial: Trial) -> float:
        """An upper bound on the number of rounds, including the one in which the work-items break out."""

        def rounds_that_keep(conditions: Iterable[Term]) -> float:
            ends = ((range_of(rest)[0], factor) for rest, factor in self._limits(trial, conditions))
            return min((max(0, -low // factor + 1) for low, factor in ends if not isinf(low)), default=inf)

        return min(rounds_that_keep(conjuncts(trial.test)), rounds_that_keep(trial.goes_on) + 1 if trial.jumps else inf)

    def _symbolic_rounds(self, trial: Trial) -> None:
        state, algebra, events = self._state, self._algebra, self._state.trace.events
        start, first_jump = state.flow(), len(state.jumps)
        kinds = _kinds_after_rounds(trial)
        limits = self._limits(trial, conjuncts(trial.test))
        if state.is_trial:
            events += trial.events
        elif trial.events:
            own = (ROUND if trial.waits else STEP) | CARRIED * self._is_irregular(trial)
            number = algebra.leaf("round", own, 0, max(self._most_rounds(trial) - 1, 1))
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


def _kinds_after_rounds(trial: Trial) -> dict[Leaf, int]:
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
