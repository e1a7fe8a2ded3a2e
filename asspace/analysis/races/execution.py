"""Runs a kernel for one work-group, all its work-items at once, as a SIMD machine would.

A mask says which work-items are active. Where a condition is not known, both branches run under a guard, and the
variables that they leave different become unknown.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

from asspace.analysis.races import values
from asspace.analysis.races.accesses import Conditions, Pending
from asspace.analysis.races.evaluation import Evaluator
from asspace.analysis.races.launches import SUB_GROUP, Host
from asspace.analysis.races.values import (
    ARGUMENTS,
    BY_ID,
    DATA,
    MODE,
    NOT_UNDERSTOOD,
    OPAQUE,
    PER_ITEM,
    SAMPLED,
    VARIES,
    GroupValue,
)
from asspace.analysis.races.variables import Snapshot
from asspace.analysis.sites import AccessTrace, DivergentBarrier, TraceStep
from asspace.ir import routines as r
from asspace.ir.routines import BREAKS, CONTINUES, RETURNS, Code, Routine
from asspace.model.diagnostics import Span

_MAX_CALL_DEPTH: Final = 12
_SMALL_LOOP: Final = 3
"""A loop of no more statements runs even if it has nothing to do with the group: it may compute a size."""
_MAX_UNCLEAR: Final = 16
"""After so many accesses at unclear indexes, a kernel whose buffers are all undecided is given up."""
_INNER_ROUNDS: Final = 8
"""Of a loop without a barrier inside another."""
_WIDEST_SUB_GROUP: Final = 64
_UNEVEN: Final = PER_ITEM | VARIES | OPAQUE


class Effort(NamedTuple):
    statements: int
    rounds: int
    """Of a loop without a barrier."""
    sampled_rounds: int
    """Of such a loop if its bound is a sample."""
    waiting_rounds: int
    """Of a loop with a barrier."""


class _GiveUp(Exception):
    """The rest of the kernel cannot be run. What was found so far holds."""


class _Truth(NamedTuple):
    """The work-items for which a condition may hold, and those for which it may not."""

    true: int
    false: int
    flags: int


class _Guard(NamedTuple):
    """A condition of unknown truth, under which the code at hand runs."""

    key: int
    flags: int
    span: Span | None
    until: int = 0
    """The jump that others took, at whose target the guard ends."""
    others: Snapshot | None = None
    """Their variables."""


class _Outcome(NamedTuple):
    """The state after one branch."""

    mask: int
    gone: dict[int, int]
    variables: Snapshot
    pending: Pending
    has_waited: bool


class GroupRun(Evaluator):
    def __init__(self, host: Host, kernel: Span, routines: Callable[[str], Routine | None], effort: Effort) -> None:
        super().__init__(host, kernel)
        self._routines, self._effort = routines, effort
        self._statements = 0
        self._top = 0
        self._nesting = 0
        """How many loops without a barrier are running."""
        self._guards: tuple[_Guard, ...] = ()
        self._gone = {RETURNS: 0, BREAKS: 0, CONTINUES: 0}
        """The work-items that have taken each jump, and wait at its target."""
        self._control = 0
        """The flags of the conditions that decide whether the code at hand runs."""
        self._uneven = 0
        """The same, of those that depend on an id."""
        self._splits: dict[Span, tuple[int, int]] = {}
        self._reported: set[int] = set()
        self.divergences: dict[AccessTrace, DivergentBarrier] = {}
        self.depends_on_bounds = False
        """Some barrier is reached by comparing an id with an argument."""
        self.rules |= {
            r.Compute: GroupRun._compute,
            r.Steps: lambda self, node: self._run(node.steps),
            r.Invoke: GroupRun._invoke,
            r.Wait: GroupRun._wait,
            r.Fork: GroupRun._fork,
            r.Repeat: GroupRun._repeat,
            r.Leave: GroupRun._leave,
            r.Boundary: GroupRun._boundary,
        }

    def run(self, kernel: Routine) -> None:
        self._enter(kernel, [self.argument(*parameter) for parameter in kernel.parameters])
        self.buffers |= dict.fromkeys(kernel.buffers)
        body = kernel.body or ()
        try:
            self._run(body[: kernel.tail])
            if self.log.has_writes:
                self._run(body[kernel.tail :])
        except _GiveUp:
            self.is_complete = False

    def is_speculative(self) -> bool:
        return bool(self._guards or self._control & SAMPLED)

    def _run(self, steps: Sequence[Code]) -> GroupValue:
        self._statements += len(steps)
        if self._statements + self.log.comparisons // 16 > self._effort.statements:
            raise _GiveUp
        if self.log.unclear > _MAX_UNCLEAR and self.log.undecided >= self.buffers.keys():
            raise _GiveUp
        value, rules = NOT_UNDERSTOOD, self.rules
        for step in steps:
            if not self.mask:
                break
            value = rules[type(step)](self, step)
        return value

    # Conditions

    def _compute(self, node: r.Compute) -> GroupValue:
        if node.name not in ("&&", "||", "!"):
            return self.arithmetic(node)
        true, false, flags = self._truth(node)
        if true & false:
            return values.unknown(flags | (BY_ID if true != false else 0))
        return GroupValue(self.active(true) if true and false else int(bool(true)), flags)

    def _truth(self, test: Code, *, trusts_samples: bool = False) -> _Truth:
        mask = self.mask
        if type(test) is r.Compute and test.name == "!":
            true, false, flags = self._truth(test.operands[0], trusts_samples=trusts_samples)
            return _Truth(false, true, flags)
        if type(test) is r.Compute and test.name in ("&&", "||"):
            return self._logical(test, trusts_samples)
        numbers, flags, target = self.value(test)
        if flags & values.SIGNAL:
            self._wait(r.Wait("hidden"))
        if numbers is None or flags & (PER_ITEM | MODE) or target:
            flags &= ~VARIES if flags & OPAQUE else -1
            flags |= (OPAQUE | PER_ITEM if flags & BY_ID else 0) | DATA
            return _Truth(mask, mask, values.unknown(flags).flags)
        flags = values.unknown(flags).flags
        if not isinstance(numbers, int):
            true = values.mask_of(numbers) & mask
            return _Truth(true, mask & ~true, flags)
        if flags & DATA and not trusts_samples:
            return _Truth(mask, mask, flags)
        return _Truth(mask, 0, flags) if numbers else _Truth(0, mask, flags)

    def _logical(self, test: r.Compute, trusts_samples: bool) -> _Truth:
        mask, guards = self.mask, self._guards
        left = self._truth(test.operands[0], trusts_samples=trusts_samples)
        self.mask = left.true if test.name == "&&" else left.false
        right = _Truth(0, 0, 0)
        if self.mask:
            others = self.variables.layers.copy() if left.true & left.false else None
            if others is not None:
                self._set_guards((*guards, _Guard(id(test), left.flags & _UNEVEN, None)))
            control, self._control = self._control, self._control | left.flags
            right = self._truth(test.operands[1], trusts_samples=trusts_samples)
            self._control = control
            if others is not None:
                self._set_guards(guards)
                self.variables.join(others, mask, left.flags)
        self.mask = mask
        if test.name == "&&":
            return _Truth(right.true, left.false | right.false, left.flags | right.flags)
        return _Truth(left.true | right.true, right.false, left.flags | right.flags)

    def _set_guards(self, guards: tuple[_Guard, ...]) -> None:
        self._guards, flags = guards, 0
        for guard in guards:
            flags |= guard.flags
        self.conditions = Conditions(frozenset([guard.key for guard in guards]), flags)

    def _release(self, kept: int, jumps: int) -> None:
        """Ends the guards after the first `kept` that last until one of the jumps' target."""
        if len(self._guards) > kept:
            new = self._guards[kept:]
            for guard in new:
                if guard.until & jumps and guard.others is not None and self.mask:
                    self.variables.join(guard.others, self.mask, guard.flags)
            self._set_guards((*self._guards[:kept], *[guard for guard in new if not guard.until & jumps]))

    def _note(self, truth: _Truth, span: Span | None) -> None:
        self._control |= truth.flags
        if truth.flags & (BY_ID | PER_ITEM):
            self._uneven |= truth.flags
            if span and truth.true != truth.false and truth.true and truth.false:
                self._splits.pop(span, None)
                self._splits[span] = truth.true, truth.false

    @staticmethod
    def _guard_flags(truth: _Truth, effects: int) -> int:
        """A condition around a barrier is meant to be uniform, and is taken to be unless it is known to vary."""
        return 0 if effects & r.WAITS and not truth.flags & VARIES else truth.flags & _UNEVEN

    # Branches

    def _fork(self, node: r.Fork) -> GroupValue:
        truth = self._truth(node.test)
        before = self._control, self._uneven
        self._note(truth, node.span)
        if truth.true & truth.false:
            self._both(node, truth)
        else:
            self.mask = truth.true
            if self.mask:
                self._run(node.if_true)
            after, self.mask = self.mask, truth.false
            if self.mask and node.if_false:
                self._run(node.if_false)
            self.mask |= after
        if not node.effects & r.JUMPS:
            self._control, self._uneven = before
        return NOT_UNDERSTOOD

    def _both(self, node: r.Fork, truth: _Truth) -> None:
        mask, guards, log = self.mask, self._guards, self.log
        flags = self._guard_flags(truth, node.effects)
        is_uniform = not flags and truth.true == truth.false
        start = _Outcome(mask, self._gone, self.variables.layers, log.pending, False)
        outcomes: list[_Outcome] = []
        lasting: list[_Guard] = []
        for side, (steps, active) in enumerate(((node.if_true, truth.true), (node.if_false, truth.false))):
            self.mask, self._gone, self.variables.layers = active, start.gone.copy(), start.variables.copy()
            barriers = log.barriers
            if steps:
                self._set_guards((*guards, _Guard(id(node) + side, flags, node.span)))
                log.restore(log.pending.copy() if not is_uniform else start.pending.copy())
                self._run(steps)
                lasting += self._guards[len(guards) + 1 :]
            pending = log.pending if steps else start.pending
            outcomes.append(_Outcome(self.mask, self._gone, self.variables.layers, pending, log.barriers > barriers))
        one, other = sorted(outcomes, key=lambda outcome: not outcome.mask)
        self.mask, self.variables.layers = one.mask | other.mask, one.variables
        self._gone = {jump: one.gone[jump] & other.gone[jump] for jump in start.gone}
        if is_uniform:
            log.restore(self._pending_after(one, other, start))
        if other.mask:
            self.variables.join(other.variables, mask, truth.flags)
        if until := next((jump for jump in start.gone if one.gone[jump] != other.gone[jump]), 0):
            is_whole = one.mask == mask and not other.mask
            flags = truth.flags & _UNEVEN | (0 if is_whole else PER_ITEM | OPAQUE)
            lasting.append(_Guard(id(node) + 2, flags, node.span, until, other.variables))
        self._set_guards((*guards, *lasting))

    @staticmethod
    def _pending_after(one: _Outcome, other: _Outcome, start: _Outcome) -> Pending:
        """A barrier in either branch counts, since a later condition may be tied to this one."""
        if not other.mask:
            return one.pending
        merged = one.pending | other.pending
        if one.has_waited or other.has_waited:
            return {key: access for key, access in merged.items() if start.pending.get(key) is not access}
        return merged

    def _leave(self, node: r.Leave) -> GroupValue:
        if not node.jump:
            raise _GiveUp
        self._gone[node.jump] |= self.mask
        self.mask = 0
        return NOT_UNDERSTOOD

    # Loops

    def _repeat(self, node: r.Repeat) -> GroupValue:
        if node.size > _SMALL_LOOP and not node.effects & (r.READS | r.WRITES | r.WAITS | r.HIDES | RETURNS):
            self._forget_assigned(node, NOT_UNDERSTOOD.flags)
            return NOT_UNDERSTOOD
        if node.kind != "switch" and not node.size and node.effects & (r.READS | r.WRITES):
            self._wait(r.Wait("hidden"))  # It spins on a flag.
            return NOT_UNDERSTOOD
        mask, guards, outer, before = self.mask, len(self._guards), self._gone, (self._control, self._uneven)
        self._gone = {RETURNS: outer[RETURNS], BREAKS: 0, CONTINUES: 0}
        is_finished = True
        if node.kind == "switch":
            self._run(node.body)
            outer[CONTINUES] |= self._gone[CONTINUES]
            mask &= ~self._gone[CONTINUES]
        else:
            is_finished = self._iterate(node)
        outer[RETURNS], self._gone = self._gone[RETURNS], outer
        self.mask = mask & ~outer[RETURNS]
        self._release(guards, BREAKS)
        if not is_finished:
            self._forget_assigned(node, self._uneven & (BY_ID | _UNEVEN))
            if node.effects & RETURNS and self._uneven:
                self._set_guards((*self._guards, _Guard(id(node) + 1, PER_ITEM | OPAQUE, node.span, RETURNS)))
        if not node.effects & (RETURNS | CONTINUES * (node.kind == "switch")):
            self._control, self._uneven = before
        return NOT_UNDERSTOOD

    def _iterate(self, node: r.Repeat) -> bool:
        """Whether the loop came to its end. It is cut short at a limit, or once its rounds repeat their accesses."""
        log, effort, waits = self.log, self._effort, node.effects & (r.WAITS | r.HIDES)
        is_plain = not waits and bool(node.effects & (r.READS | r.WRITES))
        limit = effort.rounds if is_plain else effort.waiting_rounds
        rounds = guesses = 0
        earlier: tuple[Sequence[object], Pending, int] = (), {}, log.barriers
        repeats = False
        while self.mask:
            if rounds or node.kind != "do":
                self.in_loop_test = True
                truth = self._truth(node.test, trusts_samples=True)
                self.in_loop_test = False
                self._note(truth, node.span)
                self.mask = truth.true
                if truth.true & truth.false:
                    if (guesses := guesses + 1) > 2 and not truth.true & ~truth.false:
                        return True
                    flags, others = self._guard_flags(truth, node.effects), self.variables.layers.copy()
                    self._set_guards((*self._guards, _Guard(id(node), flags, node.span, BREAKS, others)))
                if truth.flags & SAMPLED and is_plain:
                    limit = effort.sampled_rounds
                if not self.mask:
                    return True
            if repeats or rounds >= (min(limit, _INNER_ROUNDS) if self._nesting and is_plain else limit):
                break
            start, pending, barriers = len(log.history), log.pending.copy() if waits else {}, log.barriers
            self._nesting += is_plain
            self._round(node)
            self._nesting -= is_plain
            accesses = log.history[start:]
            repeats = bool(accesses) and accesses == earlier[0] and (rounds > 3 or bool(self._control & SAMPLED))
            earlier = accesses, pending, barriers
            rounds += 1
        else:
            return True
        if waits:
            # What the last two rounds both left after their barrier is taken to be left by the real last round too.
            is_steady = log.barriers > earlier[2] and not node.effects & BREAKS
            log.restore({key: each for key, each in log.pending.items() if is_steady and key in earlier[1]})
        return False

    def _round(self, node: r.Repeat) -> None:
        mask, guards = self.mask, len(self._guards)
        self._run(node.body)
        self.mask = mask & ~self._gone[RETURNS] & ~self._gone[BREAKS]
        self._gone[CONTINUES] = 0
        self._release(guards, CONTINUES)
        self._run(node.step)

    def _forget_assigned(self, node: r.Repeat, flags: int) -> None:
        for slot in node.assigned:
            old = self.variables.get(self.base + slot, self.mask)
            self.variables.set(self.base + slot, values.unknown((old.flags | flags | DATA) & ~VARIES), self.mask)
        if node.effects & r.STORES:
            self.variables.forget(self.exposed, self.mask)

    # Calls

    def _enter(self, routine: Routine, arguments: Sequence[GroupValue]) -> None:
        self.base, self._top = self._top, self._top + routine.slots
        self.exposed = [*self.exposed, *[self.base + slot for slot in routine.exposed]]
        for slot, (parameter, argument) in enumerate(zip(routine.parameters, arguments, strict=False), 1):
            self.variables.set(self.base + slot, values.convert(argument, parameter.form), self.mask, declares=True)

    def _invoke(self, node: r.Invoke) -> GroupValue:
        arguments = [self.value(argument) for argument in node.arguments]
        callee = self._routines(node.key)
        if callee is None or callee.body is None or len(self.calls) >= _MAX_CALL_DEPTH:
            if callee is None or callee.body is not None:
                self._wait(r.Wait("hidden"))
            for argument in arguments:
                self.escape(argument)
            return NOT_UNDERSTOOD
        outer = self.base, self._top, self.exposed, self.calls, self._gone, self._control, self._uneven
        mask, guards = self.mask, len(self._guards)
        self._enter(callee, arguments)
        self.calls = (*self.calls, TraceStep("call", node.span, callee.name))
        self._gone = dict.fromkeys(self._gone, 0)
        self._run(callee.body)
        self.mask = mask
        self._release(guards, r.JUMPS)
        result = self.variables.get(self.base + r.RESULT, mask)
        for variable in range(self.base, self._top):
            self.variables.layers.pop(variable, None)
        self.base, self._top, self.exposed, self.calls, self._gone, self._control, self._uneven = outer
        return result

    # Barriers

    def _boundary(self, node: r.Boundary) -> GroupValue:
        if self.mask == self.everyone and not (self._uneven or self.conditions.flags):
            self.log.boundary = len(self.log.history), node.span
        return NOT_UNDERSTOOD

    def _wait(self, node: r.Wait) -> GroupValue:
        if node.scope == "sub-group" and (self.host.asks_for_sub_groups or self.host.launch.is_stated):
            self.log.sub_group_barrier(SUB_GROUP if self.host.asks_for_sub_groups else _WIDEST_SUB_GROUP)
            return NOT_UNDERSTOOD
        if node.scope in ("hidden", "sub-group"):
            self.is_complete = False
        elif node.span:
            self._check_arrival(node.name, AccessTrace(node.span, self.calls))
        if node.scope != "copy":
            self.log.barrier()
        return NOT_UNDERSTOOD

    def _check_arrival(self, name: str, trace: AccessTrace) -> None:
        """One cause is reported once, however many barriers it affects."""
        self.depends_on_bounds |= bool(self._uneven & ARGUMENTS)
        varying = next((guard for guard in self._guards if guard.flags & VARIES), None)
        shape, name_of = self.host.launch.shape, self.host.name_of
        if self.mask != self.everyone and self.mask not in self._reported and not self.conditions.flags & OPAQUE:
            self._reported.add(self.mask)
            present, absent = values.first_item(self.mask), values.first_item(self.everyone & ~self.mask)
            parting = (
                span
                for span, (true, false) in reversed(self._splits.items())
                if true >> present & false >> absent & 1 or true >> absent & false >> present & 1
            )
            items = name_of(present), name_of(absent)
            self.divergences.setdefault(trace, DivergentBarrier(name, trace, items, next(parting, None), shape))
        elif varying and self.count > 1 and -varying.key not in self._reported:
            self._reported.add(-varying.key)
            self.divergences.setdefault(trace, DivergentBarrier(name, trace, None, varying.span, shape))
        if self.conditions.flags:
            self._set_guards(tuple([guard._replace(flags=0) for guard in self._guards]))
