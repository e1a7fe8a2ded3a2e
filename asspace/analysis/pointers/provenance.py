"""Runs a body on sets of targets in place of values, until what memory may hold at each block stops growing."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from heapq import heappop, heappush
from typing import Final

from asspace.analysis.calls import CallSite, narrowed, with_declared_space
from asspace.analysis.dataflow import Position
from asspace.analysis.indexes.evaluation import Indexes, conjuncts
from asspace.analysis.pointers import arithmetic, uses
from asspace.analysis.pointers import targets as pointers
from asspace.analysis.pointers.constraints import STORE, Solver
from asspace.analysis.pointers.handing import Handing
from asspace.analysis.pointers.memory import Joins, Memory
from asspace.analysis.pointers.targets import (
    NOTHING,
    START,
    TESTED_SPACES,
    UNKNOWN,
    Contents,
    Input,
    Region,
    SpaceTest,
    Target,
)
from asspace.analysis.sites import DEREFERENCE, KernelCall, TraceStep
from asspace.analysis.summaries import Constraint, FunctionSummary
from asspace.ir.graph import (
    Access,
    Body,
    Call,
    CheckedCast,
    Claim,
    FieldAddress,
    Havoc,
    Index,
    InSpace,
    Load,
    Operation,
    PointerToInt,
    Return,
    Slot,
    Static,
    Step,
    Store,
    Value,
)
from asspace.model.allocations import PURPOSES, READ, RULED_OUT, WRITE
from asspace.model.builtins import GLOBAL_FENCE, LOCAL_FENCE
from asspace.model.diagnostics import Span
from asspace.model.dialects import Dialect
from asspace.model.spaces import GENERIC, LOCAL, PRIVATE, Space

_FENCE_OF_SPACE: Final = (GLOBAL_FENCE, LOCAL_FENCE, 0)
_RUNS: Final = 10_000
_RUNS_OF_A_BLOCK: Final = 12
"""The blocks of a body may run `_RUNS` times in all, or this often on average if that is more."""
_CALLEE_USES: Final = 5_000
"""The maximum number of accesses, copies and frees in its callees that a function's calls are checked for."""


class Unsettled(Exception):
    """The analysis of a body has reached a limit. The argument names the limit in a relative clause on the function."""


class BlockResult:
    """What the latest run through a block found."""

    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self.result = NOTHING


class Provenance:
    def __init__(
        self,
        body: Body,
        dialect: Dialect,
        summary_of: Callable[[str], FunctionSummary | None],
        indexes: Indexes,
        *,
        may_be_null: bool,
    ):
        """`may_be_null` says that a pointer may be the result of a checked cast."""
        self._may_be_null = may_be_null
        self._body, self._dialect, self._summary_of, self._indexes = body, dialect, summary_of, indexes
        self._generic = dialect.pointee_space != PRIVATE
        self._memory = Memory()
        self._at = Position(0, 0)
        self._uses_left = _CALLEE_USES
        self.losses: dict[str, None] = {}
        """The limits at which a pointer was dropped, each as a relative clause on the function."""
        self.handing = Handing()
        self.visits: dict[int, BlockResult] = {}
        """The result of each reachable block, by its index."""

    def run(self) -> Memory:
        """Runs the analysis to a fixed point, and returns the memory at the function's exit."""
        for position, slot in enumerate(self._body.parameters):
            if not slot.plain:
                self._memory[slot] = Contents((), ((0, pointers.input_of(position)),))
        blocks = self._body.blocks
        arriving = {0: self._memory}
        waiting, queued = [0], {0}
        joins, runs_left = Joins(), max(_RUNS, _RUNS_OF_A_BLOCK * len(blocks))
        while waiting:
            if (runs_left := runs_left - 1) < 0:
                raise Unsettled("whose loops move them too often")
            index = heappop(waiting)
            queued.remove(index)
            steps, successors, condition = blocks[index]
            self._memory = arriving[index].copy()
            visit = self.visits[index] = BlockResult(Solver(self._body, self._dialect, self._indexes, index))
            for position, step in enumerate(steps):
                if type(step) is not Store or type(step.address) is not Slot or not step.address.plain:
                    self._at = Position(index, position)
                    self._step(step, visit)
            for side, successor in enumerate(successors):
                leaving = self._assuming(condition, not side) if self._generic else self._memory
                if successor not in arriving:
                    arriving[successor] = leaving.copy()
                elif not arriving[successor].absorb(leaving, joins) or successor in queued:
                    continue
                queued.add(successor)
                heappush(waiting, successor)
        Solver.solve_conditional([visit.solver for _, visit in sorted(self.visits.items())], self._body, self._indexes)
        return arriving.get(len(blocks) - 1) or Memory()

    @cached_property
    def _dispatched(self) -> set[Value]:
        """The pointers for which different branches claim different spaces, or kinds of memory."""
        first: dict[tuple[Value, str], tuple[int, Claim]] = {}
        found = set()
        for index, block in enumerate(self._body.blocks):
            for step in block.steps:
                if type(step) is Claim and (len(step.spaces) == 1 or step.kind in PURPOSES):
                    pointer = _unmoved(step.pointer)
                    other_block, other = first.setdefault((pointer, PURPOSES.get(step.kind, "")), (index, step))
                    differs = (other.spaces or other.kind) != (step.spaces or step.kind)
                    if differs and self._indexes.on_different_branches(index, other_block):
                        found.add(pointer)
        return found

    def _step(self, step: Step, visit: BlockResult) -> None:
        match step:
            case Store(address, value, span):
                self._store(address, self._value(value), span, visit)
            case Access(address, span, writes):
                targets = self._used(address)
                if self._may_be_null:
                    visit.solver.solve(Constraint(Claim(DEREFERENCE, None, (), span), targets), span)
                if self._dialect.is_cxx and not self._dialect.is_opencl:
                    visit.solver.solve(Constraint(Claim(WRITE if writes else READ, None, (), span), targets), span)
            case Call():
                self._call(step, visit)
            case Return(value, span):
                result = self._marked(self._value(value), None)
                for targets in pointers.every_pointer(result):
                    visit.solver.leaves("return", targets, span)
                visit.result = result
            case Claim(kind, pointer, _, span) if kind in RULED_OUT:
                targets = self._used(pointer)
                visit.solver.solve(uses.stated(step, targets, _unmoved(pointer) in self._dispatched), span)
            case Claim(_, pointer, _, span):
                constraint = Constraint(step._replace(pointer=None), self._value(pointer).targets)
                visit.solver.solve(constraint._replace(dispatched=_unmoved(pointer) in self._dispatched), span)
            case Havoc(values):
                self._opaque(values)

    def _used(self, pointer: Value) -> tuple[Target, ...]:
        targets = self._value(pointer).targets
        if pointers.has_lost_allocations(targets):
            self.losses["where one may point to too many allocations"] = None
        return targets

    def _store(self, address: Value, value: Contents, span: Span, visit: BlockResult) -> None:
        if type(address) is Slot and address.space != LOCAL:
            value = self._marked(value, TraceStep("assign", span, address.name) if address.name else None)
            self._memory[address] = Contents((), ((0, pointers.clipped(value, pointers.MAX_PATH)),))
            return
        holders = self._value(address).targets
        if value is not UNKNOWN:
            if _path_length(address) > pointers.MAX_PATH and any(each.region for each in pointers.every_target(value)):
                self.losses["where one lies too deep in a struct"] = None
            for targets in pointers.every_pointer(value):
                visit.solver.solve(Constraint(Claim(STORE, None, (), span), targets, holders=holders), span)
            value = self._marked(value, TraceStep("assign", span, _name(address)))
        self._memory.store(holders, value)

    def _marked(self, value: Contents, link: TraceStep | None) -> Contents:
        """Notes on each target where it passes, and under which conditions if its type does not tell its space."""
        if value is UNKNOWN or value is NOTHING:
            return value

        def mark(target: Target) -> Target:
            if target.region is None and not target.space:
                return target
            if self._at.block and (self._generic or target.integer):
                target = target._replace(conditions=self._indexes.guards(self._at.block) or target.conditions)
            if not link or target.trace[-1:] in ((link._replace(kind="pointer"),), (link._replace(kind="object"),)):
                return target
            return target.through(link)

        return pointers.mapped(value, mark)

    def _opaque(self, values: tuple[Value, ...] | None) -> None:
        if values is None:
            self._memory.change(lambda _: UNKNOWN)
        for contents in [self._value(value) for value in values or ()]:
            self._memory.forget(contents)

    def _call(self, call: Call, visit: BlockResult) -> None:
        summary = self._summary_of(call.callee)
        result = UNKNOWN
        if summary is None:
            self._opaque(call.arguments)
        else:
            self._uses_left -= sum(each.claim.kind in RULED_OUT for each in summary.constraints)
            if self._uses_left < 0:
                raise Unsettled("whose callees use too many of them")
            given = [self._value(argument) for argument in call.arguments]
            site = CallSite(call, self._at, summary, given, self._memory.copy(), self._indexes)
            for constraint in summary.constraints:
                if own := site.constraint(constraint, self._dialect):
                    own = uses.in_kernel(own, call.span) if call.detached else own
                    visit.solver.solve(own, call.span, blames_callee=call.blames_callee)
            self.handing.add(list(map(site.input, summary.handed)), self._memory)
            if summary.local:
                visit.solver.sites.append(KernelCall(call.span, summary.name, summary.local))
            if call.detached:
                self._opaque(call.arguments)
            else:
                self._apply_effects(site)
            if call.result and summary.result != UNKNOWN:
                link = TraceStep("return", call.span, summary.name)
                result = pointers.mapped(site.contents(summary.result, self._dialect), lambda to: to.through(link))
        if call.result:
            self._store(call.result, result, call.span, visit)

    def _apply_effects(self, site: CallSite) -> None:
        for region, contents in site.summary.effects:
            address = site.regions(region)
            if pointers.NOWHERE in contents.targets:
                self._memory.forget(Contents(address))
            for element, part in contents.parts:
                value = site.contents(part, self._dialect)
                self._memory.store(tuple([target.moved((element,)) for target in address]), value)

    def _value(self, value: Value) -> Contents:
        match value:
            case Load(Slot() as slot):
                return UNKNOWN if slot.plain else pointers.read(self._memory[slot], START)
            case Index(address, elements):
                return self._moved(address, (elements if isinstance(elements, int) else None,))
            case Operation("?:", (_, if_true, if_false)):
                return pointers.join(self._value(if_true), self._value(if_false))
            case Operation("get_fence", (pointer,)):
                return self._testing(pointer, None, _FENCE_OF_SPACE, "")
            case Operation():
                return arithmetic.evaluate(value, self._value)
            case Slot(_, name, space, span) | Static(space, name, span):
                return Contents((Target(value, space, trace=(TraceStep("object", span, name),)),))
            case Load(address):
                return self._memory.load(self._value(address).targets)
            case FieldAddress(address, name):
                return self._moved(address, (0, name, 0))
            case InSpace():
                return self._typed(value)
            case PointerToInt(pointer, span):
                link = TraceStep("integer", span)
                return pointers.mapped(self._value(pointer), lambda target: target._replace(integer=True).through(link))
            case CheckedCast(pointer, space, span):
                return self._testing(pointer, span, tuple([int(one == space) for one in TESTED_SPACES]), space)
        return NOTHING if value == 0 else UNKNOWN

    def _moved(self, address: Value, path: pointers.Path) -> Contents:
        return Contents(tuple([target.moved(path) for target in self._value(address).targets]))

    def _typed(self, typed: InSpace) -> Contents:
        trace = (TraceStep("pointer", typed.span, typed.name),)

        def declare(target: Target) -> Target:
            if target.integer:
                target = target._replace(integer=False)
            return target if typed.space == GENERIC else with_declared_space(target, typed.space, trace, self._dialect)

        return pointers.mapped(self._value(typed.pointer), declare)

    def _testing(self, pointer: Value, span: Span | None, answers: tuple[int, ...], space: Space) -> Contents:
        test = SpaceTest(answers, span, space)
        links = (TraceStep("try", span, space),) if span else ()
        return pointers.mapped(self._value(pointer), lambda target: target._replace(test=test).through(*links))

    def _assuming(self, condition: Value, truth: bool) -> Memory:
        """The memory on the branch where a condition has that truth."""
        memory = self._memory
        for part, holds in conjuncts(condition, truth):
            targets = self._value(part).targets
            tests = {target.region: target.test for target in targets if target.test and _is_one_place(target.region)}
            if tests:
                memory = memory.copy()
                self._narrow(memory, tests, holds, len(targets) == 1, _slots_in(part))
        return memory

    def _narrow(
        self, memory: Memory, tests: dict[Region | None, SpaceTest], truth: bool, alone: bool, named: list[Slot]
    ) -> None:
        def narrow(target: Target) -> Target | None:
            if (test := tests.get(target.region)) is None:
                return target
            passing = [
                space for space, answer in zip(TESTED_SPACES, test.answers, strict=True) if bool(answer) == truth
            ]
            return narrowed(
                target._replace(tested=test.span) if alone and not target.space else target,
                frozenset(passing),
                self._dialect,
            )

        def narrow_all(contents: Contents) -> Contents:
            concerned = any(narrow(target) is not target for target in pointers.every_target(contents))
            return pointers.mapped(contents, narrow) if concerned else contents

        # A pointer in the caller's memory has no entry until it is stored to.
        for region in tests:
            if type(region) is Input and region.path:
                holder, path = region
                home = self._body.parameters[holder] if isinstance(holder, int) else holder
                path = (0, *path) if isinstance(holder, int) else path
                memory[home] = pointers.written(memory[home], path, pointers.read(memory[home], path), True)
        memory.change(narrow_all, near=named)


def _path_length(address: Value) -> int:
    """The length of the path to an address. Each member adds its name and an element's number."""
    if type(address) is Index:
        return _path_length(address.address)
    return _path_length(address.address) + 2 if type(address) is FieldAddress else 1


def _unmoved(pointer: Value) -> Value:
    return _unmoved(pointer[0]) if isinstance(pointer, Index | FieldAddress) else pointer


def _slots_in(value: Value) -> list[Slot]:
    match value:
        case Slot():
            return [value]
        case Operation(_, operands):
            return [slot for operand in operands for slot in _slots_in(operand)]
        case (
            Load(inner) | FieldAddress(inner) | Index(inner) | InSpace(inner) | CheckedCast(inner) | PointerToInt(inner)
        ):
            return _slots_in(inner)
    return []


def _is_one_place(region: Region | None) -> bool:
    return region is not None and not (type(region) is Input and None in region.path)


def _name(address: Value) -> str:
    """The name that a note uses for the object at an address."""
    match address:
        case Slot(name=name) | Static(name=name) | FieldAddress(name=name):
            return name
        case Index(inner) | Load(inner) | InSpace(inner):
            return _name(inner)
    return ""
