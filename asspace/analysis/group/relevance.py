"""Prunes a kernel and its callees to the code that bears on barriers and on the accesses to the memory that is watched.

It is a backward slice that ignores the order of statements and does not tell the calls of a function apart. A variable
stands for all the private memory that it leads to.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from operator import is_
from typing import Final

from asspace.analysis.group.subject import Subject
from asspace.analysis.group.trimming import lookup_tables
from asspace.ir import routines as r
from asspace.ir.routine_builder import OPAQUE
from asspace.ir.routines import Code, Routine
from asspace.model.spaces import LOCAL

# The addresses in a value, as bits. Each further pair of bits is for the memory that the pair before leads to.
_TO_WATCHED: Final = 0b01
_TO_PRIVATE: Final = 0b10
_ANY_WATCHED: Final = 0b01_01_01_01
_ANY_PRIVATE: Final = 0b10_10_10_10
_DEEPEST: Final = 0b11_00_00_00
_PASSING_ON: Final = (r.Compute, r.Convert, r.Element, r.Component, r.Mix, r.Steps, r.Fork, r.Boundary, r.Undetermined)
"""These nodes hold an address only if one of their parts does."""
_WITHOUT_EFFECTS: Final = (int, r.Var, r.VarAddress, r.Undetermined, r.Buffer, r.HostValue)
_STORING: Final = -1
"""A slot that is set for the routines that may write the memory that is watched."""


def pruned_outside_local_memory(subject: Subject, *, keeps_data: bool) -> Subject:
    """Watches global memory and the arrays of known length. Without the data, little but the indexes is left."""
    addresses = _Addresses(subject, watches_local=False)
    routines = _Pruning(addresses, subject.key, keeps_data=keeps_data).routines()
    if not keeps_data:  # The ids that only reach data still show which dimensions a launch has.
        own = routines[subject.key]
        routines[subject.key] = own._replace(body=(*addresses.queries, *(own.body or ())))
    return subject._replace(routines={**addresses.routines, **routines})


def reads_what_it_may_write(subject: Subject) -> bool:
    """Whether a kernel may load from global memory other than through the arguments that it only reads."""
    return _Addresses(subject, watches_local=False, watches_arrays=False).has_loads


def pruned(subject: Subject) -> Subject:
    """Watches local memory, but for the reads of lookup tables."""
    addresses = _Addresses(subject, watches_local=True, tables=lookup_tables(subject))
    routines = _Pruning(addresses, subject.key, keeps_data=True).routines()
    own = routines[subject.key]
    outline = (
        each if stores else each & ~r.WRITES for each, stores in zip(own.outline, addresses.storing_steps, strict=True)
    )
    routines[subject.key] = own._replace(outline=tuple(outline))
    return subject._replace(routines={**addresses.routines, **routines})


def _may_hold_address(form: r.Form) -> bool:
    return form != "real" if isinstance(form, str) else abs(form) >= 32


def _in_local(parameter: r.Formal, is_kernel: bool) -> int:
    return _TO_WATCHED * (parameter.form == "local") if is_kernel else _ANY_WATCHED * _may_hold_address(parameter.form)


def _in_global(parameter: r.Formal) -> int:
    """Different arguments do not alias, so there is no race on one that is only read."""
    if parameter.form in ("global", "pointer"):
        return _TO_WATCHED * (not parameter.is_only_read)
    return _ANY_WATCHED * (parameter.form in ("record", "any"))


def _behind(bits: int) -> int:
    """The bits of a pointer to a value."""
    return (bits << 2 | bits & _DEEPEST) & (_ANY_WATCHED | _ANY_PRIVATE)


def _roots(node: Code) -> Iterator[r.Var | r.VarAddress]:
    """The variables from which an address in a value may come."""
    match node:
        case r.Var() | r.VarAddress():
            yield node
        case r.Element(pointer):
            yield from _roots(pointer)
        case r.MemoryUse(form=form) | r.Convert(form=form) if not _may_hold_address(form):
            pass
        case r.Steps(steps):
            yield from _roots(steps[-1]) if steps else ()
        case _:
            yield from (root for part in r.parts_of(node) for root in _roots(part))


class _Facts:
    """Bits that only grow, for the slots of routines. A routine that has read some is due again once they change."""

    def __init__(self, first: str) -> None:
        self._bits: dict[tuple[str, int], int] = {}
        self._readers: dict[tuple[str, int], dict[str, None]] = defaultdict(dict)
        self._due = {first: None}

    def read(self, reader: str, key: str, slot: int) -> int:
        self._readers[key, slot][reader] = None
        return self._bits.get((key, slot), 0)

    def add(self, key: str, slot: int, bits: int) -> None:
        if bits and bits & ~(old := self._bits.get((key, slot), 0)):
            self._bits[key, slot] = old | bits
            self._due |= self._readers.pop((key, slot), {})

    def due(self) -> Iterator[str]:
        """Yields the keys of routines until nothing changes."""
        while self._due:
            yield self._due.popitem()[0]


class _Addresses:
    """Works out which variables may hold or lead to an address in the memory that is watched, or in private memory."""

    def __init__(
        self, subject: Subject, *, watches_local: bool, watches_arrays: bool = True, tables: Set[r.Buffer] = frozenset()
    ) -> None:
        self.tables = tables
        """The local buffers of which only the writes are watched."""
        self._watches_arrays = watches_arrays and not watches_local
        self.has_loads = False
        """Some access may read the memory that is watched."""
        key, is_kernel, self.watches_local = subject.key, subject.is_kernel, watches_local
        self.routines = {key: subject.routine}
        self._callees = subject.routines.get
        self._variables = _Facts(key)
        self.bits: dict[tuple[str, int], int] = {}
        """Those of each node, by the key of its routine and its identity."""
        for slot, parameter in enumerate(subject.routine.parameters, 1):
            self._variables.add(key, slot, _in_local(parameter, is_kernel) if watches_local else _in_global(parameter))
        self.queries: dict[r.Query, None] = {}
        self._stores = 0
        for due in self._variables.due():
            if due == key:
                self.storing_steps = self._routine(key)
            else:
                self._routine(due)

    def _routine(self, key: str) -> list[bool]:
        """Visits a body, and tells for each step whether it may write local memory."""
        storing = [self._may_store(key, step) for step in self.routines[key].body or ()]
        self._variables.add(key, _STORING, any(storing))
        return storing

    def _may_store(self, key: str, step: Code) -> bool:
        """Visits a step, and tells whether it may write local memory."""
        before = self._stores
        self._visit(key, step)
        return self._stores > before

    def _visit(self, key: str, node: Code) -> int:
        parts, bits = [0 if isinstance(each, int) else self._visit(key, each) for each in r.parts_of(node)], 0
        if isinstance(node, _PASSING_ON) and not any(parts):
            return 0
        if type(node) is r.MemoryUse and node.mode.endswith("write"):
            self._stores += node.is_local or parts[0] & _TO_WATCHED
        if type(node) is r.MemoryUse and parts[0] & _TO_WATCHED:
            self.has_loads |= node.mode != "write" or bool(node.operator)
        match node:
            case r.Var(slot):
                bits = self._variables.read(key, key, slot)
            case r.VarAddress(slot):
                bits = _behind(self._variables.read(key, key, slot)) | _TO_PRIVATE
            case r.Query(_, int()):
                self.queries[node] = None
            case r.Buffer(space=space):
                bits = _TO_WATCHED * ((space == LOCAL) == self.watches_local and node not in self.tables)
            case r.Decay(array=r.Buffer()) if self._watches_arrays:
                bits = parts[0] | _TO_WATCHED
            case r.MemoryUse(form=form) | r.Convert(form=form) if not _may_hold_address(form):
                pass
            case r.MemoryUse(address=address, value=value, form=form):
                bits = parts[0] >> 2 | parts[0] & _DEEPEST | parts[1]
                if form == "local" and self.watches_local and not (self.tables and parts[0] & _TO_PRIVATE):
                    bits |= _TO_WATCHED
                self._share(key, address, _behind(parts[1]))
                self._share(key, value, bits)
            case r.SetVar(slot, value):
                self._variables.add(key, slot, parts[0])
                bits = self._variables.read(key, key, slot)
                self._share(key, value, bits)
            case r.Invoke():
                bits = self._call(key, node, parts)
            case r.Element() | r.Steps():
                bits = parts[0 if type(node) is r.Element else -1] if parts else 0
            case _:
                for each in parts:
                    bits |= each
        if bits:
            self.bits[key, id(node)] = bits
        return bits

    def _call(self, key: str, node: r.Invoke, arguments: Sequence[int]) -> int:
        callee = self._callees(node.key)
        if callee is None:
            return 0
        for slot, bits in enumerate(arguments, 1):
            self._variables.add(node.key, slot, bits)
        if node.key not in self.routines:
            self.routines[node.key] = callee
            self._routine(node.key)
        self._stores += self._variables.read(key, node.key, _STORING)
        for slot, (argument, bits) in enumerate(zip(node.arguments, arguments, strict=True), 1):
            if bits & _ANY_PRIVATE:
                self._share(key, argument, self._variables.read(key, node.key, slot))
        return self._variables.read(key, node.key, r.RESULT)

    def _share(self, key: str, pointer: Code, bits: int) -> None:
        """What is stored through a copy of a private pointer shows through the pointer too."""
        if bits >> 2 and self.bits.get((key, id(pointer)), 0) & _ANY_PRIVATE:
            for root in _roots(pointer):
                self._variables.add(key, root.slot, bits >> 2 if type(root) is r.VarAddress else bits >> 2 << 2)


class _Pruning:
    def __init__(self, addresses: _Addresses, key: str, *, keeps_data: bool) -> None:
        self._addresses, self._keeps_data = addresses, keeps_data
        self._kept_effects = r.SUBSCRIPTS if not keeps_data else 0 if addresses.tables else r.CONCERNS_GROUP
        """A call with one of these is kept whatever its arguments are."""
        self._needed = _Facts(key)
        """Which variables matter."""
        self._pruned: dict[str, Routine] = {}
        self._key = ""
        self._kept_loops: set[int] = set()
        self._dropped_jumps = 0
        self._open_choices = 0
        """Goes up at each choice that a later pass may make otherwise."""
        self._settled: dict[tuple[int, bool], tuple[Code, ...]] = {}
        """What is left of the nodes that took no such choice, by their identity and by whether their value matters."""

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

    def _is_alias(self, node: Code) -> bool:
        """Whether a variable that matters may be changed through a value."""
        return bool(self._bits(node) & _ANY_PRIVATE) and any(self._matters(root.slot) for root in _roots(node))

    def _matters(self, slot: int, key: str = "") -> bool:
        matters = bool(self._needed.read(self._key, key or self._key, slot))
        self._open_choices += not matters
        return matters

    def _block(self, steps: Sequence[Code]) -> tuple[Code, ...]:
        """It goes backwards, so that most uses are seen before the assignments that they need."""
        kept: list[Code] = []
        for step in reversed(steps):
            kept += self._effects(step)[::-1]
        return tuple(reversed(kept)) if kept and any(type(each) is not r.Boundary for each in kept) else ()

    def _effects(self, node: Code) -> tuple[Code, ...]:
        """What is left of some code whose value does not matter."""
        if isinstance(node, _WITHOUT_EFFECTS):
            return ()
        if (left := self._settled.get(key := (id(node), False))) is None:
            choices, left = self._open_choices, self._pruned_effects(node)
            if choices == self._open_choices:
                self._settled[key] = left
        return left

    def _pruned_effects(self, node: Code) -> tuple[Code, ...]:
        match node:
            case r.MemoryUse(mode, address, value=value):
                is_kept = mode != "read" and (self._is_alias(address) or self._is_alias(value))
                if not is_kept and self._is_watched(node):
                    return (self._access(node),)
            case r.SetVar(slot, value):
                is_kept = self._matters(slot) or self._is_alias(value)
            case r.Invoke(_, arguments):
                return (self._call(node),) if self._has_effects(node) else self._block(arguments)
            case r.Forget(addresses):
                is_kept = addresses is None or any(self._bits(each) & _ANY_WATCHED for each in addresses)
                is_kept = is_kept or any(map(self._is_alias, addresses or ()))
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
        if self._bits(use.address) & _TO_WATCHED:
            return True
        return use.is_local and self._addresses.watches_local and not (self._addresses.tables and use.mode == "read")

    def _access(self, use: r.MemoryUse) -> Code:
        """Keeps an access whose result does not matter."""
        value = self._value(use.value) if self._keeps_data or use.mode == "read" else self._opaque([use.value])
        return use._replace(address=self._place(use.address), value=value, width=self._value(use.width))

    def _place(self, node: Code) -> Code:
        """Keeps an address, without making the contents of a private array matter."""
        if type(node) is r.Element:
            return node._replace(pointer=self._place(node.pointer), position=self._value(node.position))
        if type(node) is r.Component or type(node) is r.Decay:
            return node if type(node.address) is r.VarAddress else node._replace(address=self._place(node.address))
        return self._value(node)

    def _opaque(self, parts: Sequence[Code]) -> Code:
        return r.Steps((*self._block(parts), OPAQUE))

    def _value(self, node: Code) -> Code:
        if isinstance(node, int):
            return node
        if (left := self._settled.get(key := (id(node), True))) is None:
            choices, left = self._open_choices, (self._pruned_value(node),)
            if choices == self._open_choices:
                self._settled[key] = left
        return left[0]

    def _pruned_value(self, node: Code) -> Code:
        match node:
            case r.Mix(operands) if not self._keeps_data:
                return self._opaque(operands)
            case r.MemoryUse("read", address) if not (self._keeps_data or self._bits(address) & _TO_PRIVATE):
                return self._opaque([node])
            case r.Var(slot) | r.VarAddress(slot) | r.SetVar(slot):
                self._needed.add(self._key, slot, 1)
            case r.Invoke(key):
                self._needed.add(key, r.RESULT, 1)
                return self._call(node)
            case r.Steps((*steps, last)):
                value = self._value(last)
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
        if any(self._bits(each) & _ANY_WATCHED for each in node.arguments):
            return True
        return bool(callee.effects & r.STORES) and any(map(self._is_alias, node.arguments))

    def _call(self, node: r.Invoke) -> Code:
        callee = self._addresses.routines.get(node.key)
        for slot, argument in enumerate(node.arguments, 1):
            self._needed.add(node.key, slot, self._is_alias(argument))
        if callee and node.key not in self._pruned:
            self._prune(node.key)
        is_walked = callee and callee.body is not None
        arguments = [
            self._value(argument)
            if self._matters(slot, node.key) or not is_walked
            else r.Steps((*self._effects(argument), 0))
            for slot, argument in enumerate(node.arguments, 1)
        ]
        return node._replace(arguments=tuple(arguments))
