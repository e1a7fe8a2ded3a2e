"""Prunes a kernel and its callees to the code that bears on barriers and on the accesses to the memory that is watched.

It is a backward slice that ignores the order of statements and does not tell the calls of a function apart.
"""

from __future__ import annotations

from collections.abc import Sequence
from operator import is_
from typing import Final

from asspace.analysis.group.address_flow import (
    ANY_PRIVATE,
    ANY_WATCHED,
    TO_PRIVATE,
    TO_WATCHED,
    AddressFlow,
)
from asspace.analysis.group.needs import ADDRESS, WHOLE, Members, Needs
from asspace.analysis.group.subject import Subject
from asspace.analysis.group.trimming import lookup_tables
from asspace.ir import routines as r
from asspace.ir.routine_builder import OPAQUE
from asspace.ir.routines import Code, Routine

_WITHOUT_EFFECTS: Final = (int, r.Var, r.VarAddress, r.Undetermined, r.Buffer, r.HostValue)


def pruned_outside_local_memory(subject: Subject, *, keeps_data: bool) -> Subject:
    """Prunes for global memory and the arrays of known length. Without `keeps_data`, little but the indexes is left."""
    addresses = AddressFlow(subject, watches_local=False)
    routines = _Pruning(addresses, subject.key, keeps_data=keeps_data).routines()
    if not keeps_data:  # The ids that only reach data still show which dimensions a launch has.
        own = routines[subject.key]
        routines[subject.key] = own._replace(body=(*addresses.queries, *(own.body or ())))
    return subject._replace(routines={**addresses.routines, **routines})


def reads_what_it_may_write(subject: Subject) -> bool:
    """Whether a kernel may load from global memory other than through the arguments that it only reads."""
    return AddressFlow(subject, watches_local=False, watches_arrays=False).has_loads


def pruned(subject: Subject) -> Subject:
    """Prunes for local memory. The reads of lookup tables are dropped too."""
    addresses = AddressFlow(subject, watches_local=True, tables=lookup_tables(subject))
    routines = _Pruning(addresses, subject.key, keeps_data=True).routines()
    own = routines[subject.key]
    outline = (
        each if stores else each & ~r.WRITES for each, stores in zip(own.outline, addresses.storing_steps, strict=True)
    )
    routines[subject.key] = own._replace(outline=tuple(outline))
    return subject._replace(routines={**addresses.routines, **routines})


class _Pruning:
    def __init__(self, addresses: AddressFlow, key: str, *, keeps_data: bool) -> None:
        self._addresses, self._keeps_data = addresses, keeps_data
        self._kept_effects = r.SUBSCRIPTS if not keeps_data else 0 if addresses.tables else r.CONCERNS_GROUP
        """A call with one of these effects is kept whatever its arguments are."""
        self._needed = Needs(key, addresses)
        self._pruned: dict[str, Routine] = {}
        self._key = ""
        self._kept_loops: set[int] = set()
        self._dropped_jumps = 0
        self._open_choices = 0
        """Counts the decisions that a later pass may change."""
        self._settled: dict[tuple[int, Members], tuple[Code, ...]] = {}
        """The pruned form of each node that no later pass can change, by its identity and by what of it matters."""

    def routines(self) -> dict[str, Routine]:
        """Prunes a routine again if a variable that it has dropped turns out to matter."""
        for key in self._needed.due():
            self._prune(key)
        return self._pruned

    def _prune(self, key: str) -> None:
        """Each step of the body keeps its place, to which the outline refers."""
        routine = self._pruned[key] = self._addresses.routines[key]
        outer, self._key = self._key, key
        if routine.body:
            steps = [self._effects(step) for step in reversed(routine.body)]
            body = tuple([each[0] if len(each) == 1 else r.Steps(each) if each else 0 for each in reversed(steps)])
            self._pruned[key] = routine._replace(body=body)
        self._key = outer

    def _bits(self, node: Code) -> int:
        return self._addresses.bits.get((self._key, id(node)), 0)

    def _aliased(self, node: Code) -> Members:
        """The members that matter of the private object that may be changed through a value."""
        return self._so_far(self._needed.behind(self._key, node)) if self._bits(node) & ANY_PRIVATE else 0

    def _need(self, slot: int, key: str = "") -> Members:
        return self._so_far(self._needed.read(self._key, key or self._key, slot))

    def _so_far(self, need: Members) -> Members:
        """Notes an open choice if a later pass may add to a need."""
        self._open_choices += (need | ADDRESS) != WHOLE
        return need

    def _block(self, steps: Sequence[Code]) -> tuple[Code, ...]:
        """Prunes statements backwards, so that most uses are seen before the assignments that they need."""
        kept: list[Code] = []
        for step in reversed(steps):
            kept += self._effects(step)[::-1]
        return tuple(reversed(kept)) if kept and any(type(each) is not r.Boundary for each in kept) else ()

    def _effects(self, node: Code) -> tuple[Code, ...]:
        """What is left of some code whose value does not matter."""
        if isinstance(node, _WITHOUT_EFFECTS):
            return ()
        if (left := self._settled.get(key := (id(node), 0))) is None:
            choices, left = self._open_choices, self._pruned_effects(node)
            if choices == self._open_choices:
                self._settled[key] = left
        return left

    def _pruned_effects(self, node: Code) -> tuple[Code, ...]:
        match node:
            case r.MemoryUse(mode, address, value=value):
                if mode != "read" and (need := self._aliased(address) | self._aliased(value)):
                    return (self._store(node, need),)
                if self._is_watched(node):
                    return (self._access(node),)
                is_kept = False
            case r.SetVar(slot, value):
                if need := self._need(slot) | self._aliased(value):
                    return (self._value(node, need),)
                is_kept = False
            case r.Invoke(_, arguments):
                return (self._call(node),) if self._has_effects(node) else self._block(arguments)
            case r.Forget(addresses):
                is_kept = addresses is None or any(self._bits(each) & ANY_WATCHED for each in addresses)
                is_kept = is_kept or any(map(self._aliased, addresses or ()))
            case r.Compute("&&" | "||", (left, right)):
                is_kept = bool(self._effects(right))
                return (self._value(node),) if is_kept else self._effects(left)
            case r.Fork(test, if_true, if_false):
                arms = self._block(if_true), self._block(if_false)
                if not any(arms):
                    return self._effects(test)
                return (node._replace(test=self._value(test), if_true=arms[0], if_false=arms[1]),)
            case r.Repeat():
                return self._loop(node)
            case r.Leave(target):
                self._open_choices += 1
                is_kept = isinstance(target, str) or not target & self._dropped_jumps
            case r.Wait() | r.Boundary():
                is_kept = self._keeps_data
            case _:
                is_kept = isinstance(node, r.Arrive | r.Assume)
        return (self._value(node),) if is_kept else self._block(r.parts_of(node))

    def _loop(self, node: r.Repeat) -> tuple[Code, ...]:
        """A loop or a `switch` that only jumps within itself is dropped. An empty loop may spin on a flag."""
        outer, own = self._dropped_jumps, r.BREAKS if node.kind == "switch" else r.BREAKS | r.CONTINUES
        self._dropped_jumps |= own
        is_empty = not node.size and node.kind != "switch"
        body = None if id(node) in self._kept_loops else self._block(node.body)
        if body is not None and (is_empty or body or self._block((node.test, *node.step))):
            self._kept_loops.add(id(node))
        kept: tuple[Code, ...] = ()
        if id(node) in self._kept_loops:
            self._dropped_jumps = outer & ~own
            test = self._value(node.test)
            body = self._block(node.body) if body is None or node.effects & own else body
            kept = (node._replace(test=test, body=body, step=self._block(node.step)),)
        self._dropped_jumps = outer
        return kept

    def _is_watched(self, use: r.MemoryUse) -> bool:
        """A constant index that fits a private array needs no check."""
        match use.address:
            case r.Element(r.Decay(r.VarAddress()), int(position), _, int(length)) if 0 <= position < length:
                return False
        if self._bits(use.address) & TO_WATCHED:
            return use.may_be_local or not self._addresses.watches_local
        return use.is_local and self._addresses.watches_local and not (self._addresses.tables and use.mode == "read")

    def _access(self, use: r.MemoryUse) -> Code:
        """Keeps an access whose result does not matter."""
        value = self._value(use.value) if self._keeps_data or use.mode == "read" else self._opaque([use.value])
        return use._replace(address=self._value(use.address, ADDRESS), value=value, width=self._value(use.width))

    def _store(self, use: r.MemoryUse, need: Members) -> Code:
        """Keeps a store to private memory for some members of the object that it writes."""
        parts = self._value(use.address, need | ADDRESS), self._value(use.value, need), self._value(use.width)
        return r.with_parts(use, parts)

    def _opaque(self, parts: Sequence[Code]) -> Code:
        return r.Steps((*self._block(parts), OPAQUE))

    def _value(self, node: Code, need: Members = WHOLE) -> Code:
        """Keeps a value for some members of the object that it is or points to."""
        if isinstance(node, int):
            return node
        if (left := self._settled.get(key := (id(node), need))) is None:
            choices, left = self._open_choices, (self._pruned_value(node, need),)
            if choices == self._open_choices:
                self._settled[key] = left
        return left[0]

    def _pruned_value(self, node: Code, need: Members) -> Code:
        match node:
            case r.Mix(operands) if not self._keeps_data:
                return self._opaque(operands)
            case r.MemoryUse("read", address) if not (self._keeps_data or self._bits(address) & TO_PRIVATE):
                return self._opaque([node])
            case r.Var(slot):
                self._needed.add(self._key, slot, need)
            case r.VarAddress(slot):
                self._needed.add(self._key, slot, need & ~ADDRESS)
            case r.SetVar(slot, value):
                self._needed.add(self._key, slot, need)
                return node._replace(value=self._value(value, self._need(slot) | self._aliased(value)))
            case r.Element(pointer, position):
                return r.with_parts(node, [self._value(pointer, need), self._value(position)])
            case r.Decay(address):
                return node._replace(address=self._value(address, need))
            case r.Component(address, name):
                member = 0 if need == ADDRESS else self._needed.member(name)
                return node._replace(address=self._value(address, member | ADDRESS))
            case r.Assemble(members):
                is_needed = (not path or need & self._needed.member(path[0]) for path, _ in members)
                pairs = zip(is_needed, r.parts_of(node), strict=True)
                return r.with_parts(node, [self._value(each) if own else self._opaque([each]) for own, each in pairs])
            case r.Invoke(key):
                self._needed.add(key, r.RESULT, need)
                return self._call(node)
            case r.Steps((*steps, last)):
                value = self._value(last, need)
                return r.Steps((*self._block(steps), value))
            case r.Fork() | r.Repeat():
                return r.Steps(self._effects(node))
        parts = r.parts_of(node)
        left = [self._value(part) for part in parts]
        return node if all(map(is_, left, parts)) else r.with_parts(node, left)

    def _has_effects(self, node: r.Invoke) -> bool:
        callee = self._addresses.routines.get(node.key)
        if callee is None or callee.effects & self._kept_effects:
            return True
        if any(self._bits(each) & ANY_WATCHED for each in node.arguments):
            return True
        return bool(callee.effects & r.STORES) and any(map(self._aliased, node.arguments))

    def _call(self, node: r.Invoke) -> Code:
        callee = self._addresses.routines.get(node.key)
        for slot, argument in enumerate(node.arguments, 1):
            self._needed.add(node.key, slot, self._aliased(argument))
        if callee and node.key not in self._pruned:
            self._prune(node.key)
        is_walked = callee and callee.body is not None
        arguments = [
            self._value(argument, need)
            if (need := self._need(slot, node.key) if is_walked else WHOLE)
            else r.Steps((*self._effects(argument), 0))
            for slot, argument in enumerate(node.arguments, 1)
        ]
        return node._replace(arguments=tuple(arguments))
