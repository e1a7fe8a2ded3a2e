"""Walks a routine once for a whole work-group, with calls inlined, and writes down its trace."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Final, NamedTuple

from asspace.analysis import budget
from asspace.analysis.group.accesses import GroupMemory, Use
from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.arithmetic import Arithmetic
from asspace.analysis.group.copies import land_copies
from asspace.analysis.group.launch import Host, HostLeaves, Launch
from asspace.analysis.group.loops import Changes, LoopFrame, LoopWalk
from asspace.analysis.group.memory import PrivateObject
from asspace.analysis.group.state import Flow, WalkState
from asspace.analysis.group.subject import Subject
from asspace.analysis.group.terms import PER_ITEM, SIGNAL, Term, kinds_of, subterms
from asspace.analysis.group.trace import StatementStart, Trace, WaitEvent
from asspace.analysis.group.trimming import needs_the_rest
from asspace.analysis.group.unknowns import Unknowns
from asspace.analysis.group.values import Aggregate, Value, terms_in, with_part
from asspace.analysis.sites import AccessTrace, TraceStep
from asspace.ir import routines as r
from asspace.ir.routines import Code, Routine
from asspace.ir.tree import FROM_LANE
from asspace.model.diagnostics import Span
from asspace.model.integers import COMPARISONS
from asspace.model.spaces import PRIVATE, Space

_LIGHT_FUNCTION: Final = 60
"""A function of more statements is entered only if it may wait or reach shared memory."""


class Workbench(NamedTuple):
    """What all the walks of one kernel share."""

    subject: Subject
    watched: frozenset[Space]
    """The spaces besides local memory whose accesses are recorded."""
    algebra: Algebra
    leaves: HostLeaves
    budget: budget.Budget
    changed_by_loops: Changes


def walk(bench: Workbench, launch: Launch) -> Trace:
    return _Walker(bench, launch).trace()


def with_stated_shape(bench: Workbench, launch: Launch) -> Launch:
    """Fixes the shape of a launch if all its sizes are stated as numbers, and otherwise the dimensions of size 1."""
    match sizes := _Walker(bench, launch).facts().stated_sizes:
        case [int(x), int(y), int(z)] if min(x, y, z) > 0:
            return launch._replace(shape=(x, y, z))
    return launch._replace(flat_axes=tuple([axis for axis, size in enumerate(sizes) if size == 1]))


class _Walker:
    def __init__(self, bench: Workbench, launch: Launch) -> None:
        self._bench, self._launch, self._algebra, subject = bench, launch, bench.algebra, bench.subject
        self._unknowns = Unknowns(bench.algebra)
        self._host = Host(subject, launch, bench.leaves, bench.algebra, self._unknowns)
        self._state, self._trace = WalkState(bench.algebra, self._unknowns, self._host), self._host.trace
        self._memory = GroupMemory(self._state, bench.watched, subject)
        self._arithmetic = Arithmetic(bench.algebra, self._unknowns)
        self._routine, self._first_slot = subject.routine, 0
        self._calls: tuple[TraceStep, ...] = ()
        self._active = [subject.key]
        self._labels: set[str] = set()
        self._subscripts: list[tuple[Term, int]] = []
        """Collects the subscripts of the current address, each with the length of its array."""

    def trace(self) -> Trace:
        routine, trace = self._routine, self._trace
        try:
            self.facts()
            arguments = [self._memory.argument(each.name, each.form, each.span) for each in routine.parameters]
            for buffer in routine.buffers:
                self._memory.buffer(buffer)
            self._enter(arguments)
            body, length = routine.body or (), routine.last(r.WRITES | r.WAITS)
            self._run(body[:length])
            if self._bench.watched or needs_the_rest(routine, trace):
                self._run(body[length:])
        except budget.OverBudget as limit:
            trace.cut_short = str(limit)
        land_copies(trace, self._algebra)
        return trace

    def facts(self) -> Trace:
        """Starts the trace with what is known of the launch."""
        self._host.state_facts(self._bench.subject.launch, self._term)
        return self._trace

    def _value(self, node: Code) -> Value:
        return _RULES[type(node)](self, node)

    def _term(self, node: Code) -> Term:
        return self._memory.flattened(_RULES[type(node)](self, node))

    def _run(self, steps: Sequence[Code]) -> Value:
        state = self._state
        state.steps += len(steps)
        self._bench.budget.spend_steps(len(steps), state.steps)
        value: Value = 0
        for step in steps:
            if state.is_reached or type(step) is r.Arrive:
                value = _RULES[type(step)](self, step)
        return value

    # Values

    def _variable(self, node: r.Var) -> Value:
        value = self._state.variables.get(self._first_slot + node.slot)
        return self._unknowns.opaque() if value is None else value

    def _set(self, node: r.SetVar) -> Value:
        value = self._value(node.value)
        self._state.variables[self._first_slot + node.slot] = value
        return value

    def _undetermined(self, node: r.Undetermined) -> Value:
        return self._unknowns.opaque() if node.kind == "opaque" else self._unknowns.derived(node.name or id(node), ())

    def _compute(self, node: r.Compute) -> Value:
        if node.name in ("&&", "||", "!"):
            return self._test(node)
        operands = [self._value(operand) for operand in node.operands]
        if node.name == FROM_LANE:
            return self._host.from_lane(*map(self._memory.flattened, operands))
        vectors = [each for each in operands if isinstance(each, Aggregate)]
        if len(vectors) == 2 and node.name not in COMPARISONS:
            pairs = {
                key: terms_in(part) + terms_in(vectors[1].parts.get(key)) for key, part in vectors[0].parts.items()
            }
            parts = {key: self._arithmetic.apply(node.name, pair) for key, pair in pairs.items() if len(pair) == 2}
            return Aggregate(parts, self._unknowns.derived(node.name, terms_in(vectors[0]) + terms_in(vectors[1])))
        if vectors:
            return self._unknowns.derived(node.name, [term for each in operands for term in terms_in(each)])
        return self._arithmetic.apply(node.name, list(map(self._memory.flattened, operands)), node.is_unsigned)

    def _mix(self, node: r.Mix) -> Value:
        inputs = [term for operand in node.operands for term in terms_in(self._value(operand))]
        if not node.is_load:
            leaf = self._unknowns.derived(id(node), inputs)
            leaf.compares_reals = node.compares_reals
            return leaf
        self._trace.addresses += inputs
        return self._unknowns.loaded("image", inputs, "real")

    def _convert(self, node: r.Convert) -> Value:
        value = self._value(node.operand)
        return value if isinstance(value, Aggregate) else self._arithmetic.convert(value, node.form)

    def _assemble(self, node: r.Assemble) -> Value:
        whole: Value = Aggregate({}, self._term(node.rest) if node.rest == 0 else None)
        for path, member in node.members:
            whole = with_part(whole, path, self._value(member))
        return whole

    # Memory

    def _element(self, node: r.Element) -> Value:
        pointer = self._term(node.pointer)
        outer, self._subscripts = self._subscripts, []
        index, self._subscripts = self._term(node.position), outer
        if node.length:
            outer.append((index, node.length))
        return self._algebra.add(pointer, index, node.size)

    def _decay(self, node: r.Decay) -> Value:
        array = node.array if PRIVATE in self._bench.watched else None
        return self._memory.addresses.first_element(self._term(node.address), node.stride, array)

    def _use(self, node: r.MemoryUse) -> Value:
        value = self._value(node.value) if node.mode.endswith("write") else 0
        outer, self._subscripts = self._subscripts, []
        pointer = self._term(node.address)
        subscripts, self._subscripts = tuple(self._subscripts), outer
        use = Use(
            node,
            AccessTrace(node.span, self._calls, node.ordinal),
            self._routine.extent,
            subscripts,
            self._term(node.width),
        )
        if node.mode == "read":
            return self._memory.load(use, pointer)
        if node.mode != "write":
            return self._memory.atomic(use, pointer)
        if node.operator:
            operands = [self._memory.flattened(each) for each in (self._memory.load(use, pointer), value)]
            is_real = node.form in ("real", "record")
            value = (
                self._unknowns.derived(id(node), operands)
                if is_real
                else self._arithmetic.apply(node.operator, operands)
            )
        if not isinstance(value, Aggregate):
            value = self._arithmetic.convert(value, node.form)
        self._memory.store(use, pointer, value)
        return value

    def _forget(self, node: r.Forget) -> Value:
        if node.addresses is None:
            self._memory.forget_all(self._routine.extent)
        values = [self._value(address) for address in node.addresses or ()]
        if node.waits_if_shared and self._memory.leads_to_watched(values):
            self._wait(r.Wait("hidden"))
        for value in values:
            self._memory.escape(value, node.callee, self._routine.extent)
        return self._unknowns.opaque()

    # Control flow

    def _test(self, node: Code) -> Term:
        algebra, state = self._algebra, self._state
        if type(node) is not r.Compute or node.name not in ("&&", "||", "!"):
            truth = algebra.truth(self._term(node))
            if any(each.operator == "==" for each in subterms([truth], SIGNAL)):
                self._wait(r.Wait("signal"))
            return truth
        left = self._test(node.operands[0])
        if node.name == "!":
            return algebra.negate(left)
        goes_on, right = left if node.name == "&&" else algebra.negate(left), []
        self._branch(goes_on, None, lambda: right.append(self._test(node.operands[1])), None)
        return (algebra.all if node.name == "&&" else algebra.any)((left, *right) if right else (state.decided(left),))

    def _fork(self, node: r.Fork) -> Value:
        otherwise = partial(self._run, node.if_false) if node.if_false else None
        self._branch(self._test(node.test), node.span, partial(self._run, node.if_true), otherwise)
        return 0

    def _branch(
        self, test: Term, span: Span | None, if_true: Callable[[], object], if_false: Callable[[], object] | None
    ) -> None:
        state = self._state
        if isinstance(test := state.decided(test), int):
            if arm := if_true if test else if_false:
                arm()
            return
        start, first_jump, flows = Flow(state.path, state.variables), len(state.jumps), []
        for condition, arm in ((test, if_true), (self._algebra.negate(test), if_false)):
            state.resume(start)
            state.assume(condition, span)
            if arm and state.is_reached:
                arm()
            flows += [Flow(state.path, state.variables)] if state.is_reached else []
        state.join(start.path, first_jump, flows)

    def _repeat(self, node: r.Repeat) -> Value:
        if node.kind != "switch" and not node.size and node.effects & (r.READS | r.WRITES) and not node.step:
            return self._wait(r.Wait("signal"))  # It spins on a flag.
        changed = self._bench.changed_by_loops.setdefault((id(node), self._calls), [])
        frame = LoopFrame(self._first_slot, self._routine.outliving, self._test, self._run)
        LoopWalk(node, self._state, self._memory.addresses, frame, changed).walk()
        return 0

    def _leave(self, node: r.Leave) -> Value:
        if node.target in self._labels:
            self._memory.doubt(None, "a 'goto' leads backwards", self._routine.extent)
            self._memory.forget_all(self._routine.extent)
            return self._wait(r.Wait("hidden"))
        self._state.leave(node.target)
        return 0

    def _arrive(self, node: r.Arrive) -> Value:
        state = self._state
        self._labels.add(node.label)
        if flows := state.arrivals(self._first_jump, node.label):
            entry = tuple([each for each in flows[0].path if all(each in flow.path for flow in flows)])
            state.join(entry, len(state.jumps), [flow._replace(path=(*entry, *flow.path)) for flow in flows])
        return 0

    def _assume(self, node: r.Assume) -> Value:
        algebra, state = self._algebra, self._state
        test = self._test(node.test)
        if test != 0 and not state.is_trial and not state.rounds:
            self._trace.facts.append(algebra.any((algebra.negate(algebra.all(state.path)), test)))
        return 0

    def _wait(self, node: r.Wait) -> Value:
        """A named barrier that all work-items come to with the same number is one of the whole group."""
        state, operands = self._state, tuple(map(self._term, node.operands))
        if node.scope == "named" and not kinds_of(*operands, *state.path) & PER_ITEM:
            node = node._replace(scope="group")
        self._trace.events.append(
            WaitEvent(node, state.path, node.span and AccessTrace(node.span, self._calls), operands)
        )
        return self._unknowns.opaque()

    def _boundary(self, node: r.Boundary) -> Value:
        if not self._calls and not kinds_of(*self._state.path) & PER_ITEM:
            self._trace.events.append(StatementStart(node.span, self._state.path))
        return 0

    # Calls

    def _enter(self, arguments: Sequence[Value]) -> None:
        self._first_jump = len(self._state.jumps)
        if self._routine.extent:
            self._trace.functions.add(self._routine.extent)
        for slot, (parameter, value) in enumerate(zip(self._routine.parameters, arguments, strict=False), 1):
            converted = value if isinstance(value, Aggregate) else self._arithmetic.convert(value, parameter.form)
            self._state.variables[self._first_slot + slot] = converted

    def _invoke(self, node: r.Invoke) -> Value:
        state, arguments = self._state, [self._value(argument) for argument in node.arguments]
        callee = self._bench.subject.routines.get(node.key)
        if callee is None or callee.body is None or self._obstacle(node) or not self._matters(callee, arguments):
            return self._pass_over(node, callee, arguments)
        outer = self._routine, self._first_slot, self._calls, self._labels, self._first_jump, self._subscripts
        entry = state.path
        self._first_slot += self._routine.slots
        self._routine, self._labels, self._subscripts = callee, set(), []
        self._calls = (*self._calls, TraceStep("call", node.span, callee.name))
        self._enter(arguments)
        self._active.append(node.key)
        self._run(callee.body)
        self._active.pop()
        state.jumps[self._first_jump :] = [jump._replace(target=r.RETURNS) for jump in state.jumps[self._first_jump :]]
        state.join(entry, self._first_jump, state.arrivals(self._first_jump, r.RETURNS))
        result = self._variable(r.Var(r.RESULT))
        for slot in range(self._first_slot, self._first_slot + callee.slots):
            state.variables.pop(slot, None)
        self._routine, self._first_slot, self._calls, self._labels, self._first_jump, self._subscripts = outer
        return result

    def _obstacle(self, node: r.Invoke) -> str:
        if node.key in self._active:
            return "a function calls itself"
        return f"calls nest more than {budget.CALL_DEPTH} deep" if len(self._calls) >= budget.CALL_DEPTH else ""

    def _matters(self, callee: Routine, arguments: Sequence[Value]) -> bool:
        is_walked_anyway = callee.weight <= _LIGHT_FUNCTION or callee.effects & r.CONCERNS_GROUP
        return bool(is_walked_anyway) or self._memory.leads_to_watched(arguments)

    def _pass_over(self, node: r.Invoke, callee: Routine | None, arguments: Sequence[Value]) -> Value:
        obstacle, effects = self._obstacle(node), callee.effects if callee else r.WAITS | r.STORES
        if obstacle and effects & (r.WAITS | r.FINDS_LOCAL):
            self._memory.doubt(None, obstacle, self._routine.extent)
        if effects & r.WAITS:
            self._wait(r.Wait("hidden"))
        reaches_private = any(isinstance(each, PrivateObject) for each in self._memory.reachable(arguments))
        for argument in arguments if effects & r.STORES or obstacle else ():
            self._memory.escape(argument, callee.name if callee else "", self._routine.extent)
        if not (callee and callee.body) or effects & r.ASKS_ID or obstacle or reaches_private:
            return self._unknowns.opaque()
        return self._unknowns.derived(node.key, [term for argument in arguments for term in terms_in(argument)])


_RULES: Final[dict[type, Callable[[_Walker, Any], Value]]] = {
    int: lambda _, number: number,
    r.Var: _Walker._variable,
    r.SetVar: _Walker._set,
    r.VarAddress: lambda self, node: self._memory.addresses.base(PrivateObject(self._first_slot + node.slot)),
    r.Buffer: lambda self, node: self._memory.buffer(node),
    r.HostValue: lambda self, node: (self._host.variable if node.is_variable else self._host.macro)(node.name),
    r.Undetermined: _Walker._undetermined,
    r.Query: lambda self, node: self._host.query(node.name, self._term(node.dimension)),
    r.Compute: _Walker._compute,
    r.Mix: _Walker._mix,
    r.Convert: _Walker._convert,
    r.Assemble: _Walker._assemble,
    r.Element: _Walker._element,
    r.Component: lambda self, node: self._memory.addresses.member(self._term(node.address), node.name, node.offset),
    r.Decay: _Walker._decay,
    r.Recast: lambda self, node: self._memory.addresses.recast(self._term(node.pointer), node.view),
    r.MemoryUse: _Walker._use,
    r.Forget: _Walker._forget,
    r.Steps: lambda self, node: self._run(node.steps),
    r.Fork: _Walker._fork,
    r.Repeat: _Walker._repeat,
    r.Leave: _Walker._leave,
    r.Arrive: _Walker._arrive,
    r.Assume: _Walker._assume,
    r.Wait: _Walker._wait,
    r.Boundary: _Walker._boundary,
    r.Invoke: _Walker._invoke,
}
