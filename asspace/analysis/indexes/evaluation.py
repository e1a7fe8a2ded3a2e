"""Works out, on demand, the term of a value and the conditions that hold at a place in a body.

A variable stands for the values of the stores that reach it. A loop counter is its start plus a multiple of its
step, so two loops that walk alike have equal indexes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Final

from asspace.analysis import dataflow as graph
from asspace.analysis.dataflow import Position
from asspace.analysis.indexes import terms
from asspace.analysis.indexes.terms import ARGUMENT, ITERATION, LOOP, OPEN, UNSURE, Atom, Condition, Term
from asspace.ir.graph import (
    CALL,
    Body,
    BuildConstant,
    Call,
    CheckedCast,
    FieldAddress,
    Havoc,
    Index,
    InSpace,
    Load,
    Operation,
    PointerToInt,
    Slot,
    Static,
    Store,
    Value,
)
from asspace.model.spaces import HOST, PRIVATE

_EFFORT: Final = 150
"""The maximum number of values that one query looks at. Any further value counts as `UNSURE`."""
_MAX_STORES: Final = 8
_MAX_GUARDS: Final = 6


class Indexes:
    def __init__(self, body: Body, result_of: Callable[[str], Term | None]) -> None:
        self._body = body
        self._name = f"{body.name}@{body.span.start}"
        """The body's name in atoms. All instances of a template share it, so that equal bodies have equal summaries."""
        self._result_of = result_of
        self._known: dict[tuple[int, int], Term] = {}
        self._branches: dict[int, tuple[Condition, ...]] = {}
        self._guards: dict[tuple[int, int | None], tuple[Condition, ...]] = {}
        self._effort = 0
        self._open = OPEN

    def term(self, value: Value, at: Position) -> Term:
        self._effort = _EFFORT
        return self._term(value, at)

    def condition_for_caller(self, condition: Condition, call: Call, at: Position) -> Condition:
        self._effort = _EFFORT
        return terms.condition(self._substituted(condition.term, call, at), condition.nonzero)

    def guards(self, block: int, limit: int | None = _MAX_GUARDS) -> tuple[Condition, ...]:
        """The innermost conditions that hold whenever the block runs."""
        if (key := (block, limit)) not in self._guards:
            edges = graph.highest(self._decisions[block], limit)
            self._guards[key] = tuple([guard for bit in edges for guard in self._edge(bit)])
        return self._guards[key]

    def on_different_branches(self, one: int, other: int) -> bool:
        mine, theirs = self._decisions[one], self._decisions[other]
        return bool(mine & ~theirs and theirs & ~mine)

    @cached_property
    def _decisions(self) -> list[int]:
        return graph.decisions(self._body.blocks)

    def _edge(self, bit: int) -> tuple[Condition, ...]:
        if bit not in self._branches:
            steps, _, condition = self._body.blocks[bit // 2]
            at = Position(bit // 2, len(steps))
            parts = conjuncts(condition, not bit % 2)
            self._branches[bit] = tuple([terms.condition(self.term(part, at), truth) for part, truth in parts])
        return self._branches[bit]

    @cached_property
    def _stores(self) -> _Stores:
        return _Stores(self._body)

    def _term(self, value: Value, at: Position) -> Term:
        if isinstance(value, int):
            return terms.number(value)
        self._effort -= 1
        match value if self._effort > 0 else None:
            case Load(Slot() as slot) if slot.number not in self._stores.exposed and slot.space in (PRIVATE, HOST):
                return self._variable(slot, self._stores.reaching(slot, at), at)
            case Operation(name, operands):
                term = terms.apply(name, tuple([self._term(operand, at) for operand in operands]))
            case Index(address, elements, size):
                term = terms.add(self._term(address, at), terms.multiply(self._term(elements, at), terms.number(size)))
            case Load(FieldAddress(address, name)):
                term = terms.atom(f"load.{name}", (self._term(address, at),))
            case Load(address):
                term = terms.atom("load", (self._term(address, at),))
            case FieldAddress(pointer) | InSpace(pointer) | CheckedCast(pointer) | PointerToInt(pointer):
                return self._term(pointer, at)
            case Slot(number, _, space):
                return terms.atom(f"&{self._name}.{number}", (), UNSURE if space in (PRIVATE, HOST) else 0)
            case BuildConstant(name):
                return terms.single(Atom(name, given_by="build"))
            case Static(_, name, span):
                return terms.atom(f"&{name}@{span.start}")
            case _:
                return self._unsure(at)
        return term if terms.size(term) <= terms.MAX_SIZE else self._unsure(at)

    def _unsure(self, at: Position) -> Term:
        return terms.atom(f"?{self._name}.{at.block}.{at.step}", (), UNSURE)

    def _substituted(self, term: Term, call: Call, at: Position) -> Term:
        given = call.arguments
        term = terms.substitute(term, lambda n: self._term(given[n] if n < len(given) else None, at))
        return term if terms.size(term) <= terms.MAX_SIZE else self._unsure(at)

    def _variable(self, slot: Slot, stores: int, at: Position) -> Term:
        key = (slot.number, stores)
        if key in self._known:
            return self._known[key]
        if not 0 < stores.bit_count() <= _MAX_STORES:
            return self._unsure(at)
        bit, self._open = self._open, self._open << 1
        itself = self._known[key] = terms.atom("itself", (), bit)
        values = sorted({self._stored(store) for store in graph.highest(stores, _MAX_STORES)})
        self._open = bit
        term = _merged(values, itself, bit)
        if terms.traits(term) >= OPEN:
            del self._known[key]
        else:
            self._known[key] = term
        return term

    def _stored(self, store: int) -> Term:
        if store < len(self._body.parameters):
            return terms.argument(store)
        at = self._stores.positions[store]
        match self._body.blocks[at.block].steps[at.step]:
            case Store(_, value):
                return self._term(value, at)
            case Call(callee, arguments) as call:
                if (result := self._result_of(callee)) is not None:
                    return self._substituted(result, call, at)
                return self._term(Operation(callee + CALL, arguments), at)
        return self._unsure(at)


def _merged(values: list[Term], itself: Term, bit: int) -> Term:
    """One term for a variable that has any of the values, some of which may be made from the variable itself."""
    starts = [value for value in values if not terms.traits(value) & bit]
    steps = [terms.subtract(value, itself) for value in values if terms.traits(value) & bit]
    if len(starts) == 1 and not any(terms.traits(step) & bit for step in steps):
        total = starts[0]
        for step in steps:
            total = terms.add(total, terms.multiply(terms.single(ITERATION), step))
        return total
    (((either,), _),) = terms.atom(terms.EITHER, tuple(values), LOOP if steps else 0)
    return terms.single(either._replace(traits=either.traits & ~bit))


def conjuncts(condition: Value, truth: bool) -> Iterator[tuple[Value, bool]]:
    """Yields the parts of a condition whose truth follows from that of the whole, each with its truth."""
    match condition:
        case Operation("!", (operand,)):
            yield from conjuncts(operand, not truth)
        case Operation(name, operands) if name == ("&&" if truth else "||"):
            for operand in operands:
                yield from conjuncts(operand, truth)
        case _:
            yield condition, truth


def depends_on_arguments(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """The conditions that a caller may be able to decide, up to `_MAX_GUARDS` of them."""
    return tuple([test for test in conditions if terms.traits(test.term) & ARGUMENT][:_MAX_GUARDS])


class _Stores:
    """The stores to a body's variables, numbered in order after its parameters."""

    def __init__(self, body: Body) -> None:
        self.exposed: set[int] = set()
        """The variables whose address is handed on, so that they can change unseen."""
        self.positions = [Position(0, 0)] * len(body.parameters)
        self._of = {slot.number: 1 << position for position, slot in enumerate(body.parameters)}
        self._of_all = 0
        self._before: list[list[int]] = []
        written = [self._number(index, body) for index in range(len(body.blocks))]
        made, kept = [], []
        for latest, counts in zip(written, self._before, strict=True):
            lost = 0
            for number in latest:
                lost |= self._of[number]
            made.append(sum(latest.values()) | self._of_all & (1 << counts[-1]) - (1 << counts[0]))
            kept.append(~lost)
        made[0] |= (1 << len(body.parameters)) - 1 & kept[0]
        self._arriving = graph.spread([block.successors for block in body.blocks], made, kept)
        self._arriving[0] = (1 << len(body.parameters)) - 1

    def reaching(self, slot: Slot, at: Position) -> int:
        stores = self._of.get(slot.number, 0) | self._of_all
        counts = self._before[at.block]
        nearby = stores & (1 << counts[at.step]) - (1 << counts[0])
        return 1 << nearby.bit_length() - 1 if nearby else stores & self._arriving[at.block]

    def _number(self, index: int, body: Body) -> dict[int, int]:
        """Numbers a block's stores, and returns the bit of the last store to each variable."""
        latest = {}
        counts = [len(self.positions)]
        for position, step in enumerate(body.blocks[index].steps):
            changed: Value = None
            if type(step) is Store:
                changed = step.address
                self._expose((step.value,) if type(changed) is Slot else (step.value, changed))
            elif type(step) is Call:
                changed = step.result
                self._expose(step.arguments)
            elif type(step) is Havoc:
                self._expose(step.values or ())
                if step.values is None:
                    self._of_all |= 1 << len(self.positions)
                    self.positions.append(Position(index, position))
            if type(changed) is Slot:
                bit = latest[changed.number] = 1 << len(self.positions)
                self._of[changed.number] = self._of.get(changed.number, 0) | bit
                self.positions.append(Position(index, position))
            counts.append(len(self.positions))
        self._before.append(counts)
        return latest

    def _expose(self, values: Iterable[Value]) -> None:
        for value in values:
            if type(value) is Slot:
                self.exposed.add(value.number)
            elif type(value) is Operation:
                self._expose(value.operands)
            elif isinstance(value, FieldAddress | Index | InSpace | CheckedCast | PointerToInt):
                self._expose(value[:1])
