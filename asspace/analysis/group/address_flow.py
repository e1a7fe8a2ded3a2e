"""Works out which values of a kernel and its callees may lead to the memory that is watched.

The analysis ignores the order of statements and does not tell the calls of a function apart.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from typing import Final

from asspace.analysis.group.subject import Subject
from asspace.ir import routines as r
from asspace.ir.routines import Code
from asspace.model.spaces import LOCAL

# The addresses in a value, as bits. Each further pair of bits is for the memory that the pair before leads to.
TO_WATCHED: Final = 0b01
TO_PRIVATE: Final = 0b10
ANY_WATCHED: Final = 0b01_01_01_01
ANY_PRIVATE: Final = 0b10_10_10_10
_DEEPEST: Final = 0b11_00_00_00
_PASSING_ON: Final = (r.Compute, r.Convert, r.Element, r.Component, r.Mix, r.Steps, r.Fork, r.Boundary, r.Undetermined)
"""These nodes hold an address only if one of their parts does."""
_STORING: Final = -1
"""A slot that is set for the routines that may write the memory that is watched."""


def _may_hold_address(form: r.Form) -> bool:
    return form != "real" if isinstance(form, str) else abs(form) >= 32


def _in_local(parameter: r.Formal, is_kernel: bool) -> int:
    return TO_WATCHED * (parameter.form == "local") if is_kernel else ANY_WATCHED * _may_hold_address(parameter.form)


def _in_global(parameter: r.Formal) -> int:
    """The address bits of a kernel's argument. Arguments do not alias, so one that is only read is not watched."""
    if parameter.form in ("global", "pointer"):
        return TO_WATCHED * (not parameter.is_only_read)
    return ANY_WATCHED * (parameter.form in ("record", "any") and not parameter.is_only_read)


def _behind(bits: int) -> int:
    """Given the address bits of a value, returns those of a pointer to it."""
    return (bits << 2 | bits & _DEEPEST) & (ANY_WATCHED | ANY_PRIVATE)


def roots_of(node: Code) -> Iterator[r.Var | r.VarAddress]:
    """The variables from which an address in a value may come."""
    match node:
        case r.Var() | r.VarAddress():
            yield node
        case r.Element(pointer):
            yield from roots_of(pointer)
        case r.MemoryUse(form=form) | r.Convert(form=form) if not _may_hold_address(form):
            pass
        case r.Steps(steps):
            yield from roots_of(steps[-1]) if steps else ()
        case _:
            yield from (root for part in r.parts_of(node) for root in roots_of(part))


class SlotFacts:
    """A worklist of routines, with a growing set of bits for each slot.

    A routine that has read a slot is due again when the bits of that slot change.
    """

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


class AddressFlow:
    """Works out which variables may hold or lead to an address in the memory that is watched, or in private memory."""

    def __init__(
        self, subject: Subject, *, watches_local: bool, watches_arrays: bool = True, tables: Set[r.Buffer] = frozenset()
    ) -> None:
        self.tables = tables
        """The local buffers of which only the writes are watched."""
        self._watches_arrays = watches_arrays and not watches_local
        self.has_loads = False
        """Whether some access may read the memory that is watched."""
        key, is_kernel, self.watches_local = subject.key, subject.is_kernel, watches_local
        self.routines = {key: subject.routine}
        self._callees = subject.routines.get
        self._variables = SlotFacts(key)
        self.bits: dict[tuple[str, int], int] = {}
        """The address bits of each node, by the key of its routine and its identity."""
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
            self._stores += node.is_local or parts[0] & TO_WATCHED
        if type(node) is r.Forget:
            self._stores += any(each & ANY_WATCHED for each in parts)
        if type(node) is r.MemoryUse and parts[0] & TO_WATCHED:
            self.has_loads |= node.mode != "write" or bool(node.operator)
        match node:
            case r.Var(slot):
                bits = self._variables.read(key, key, slot)
            case r.VarAddress(slot):
                bits = _behind(self._variables.read(key, key, slot)) | TO_PRIVATE
            case r.Query(_, int()):
                self.queries[node] = None
            case r.Buffer(space=space):
                bits = TO_WATCHED * ((space == LOCAL) == self.watches_local and node not in self.tables)
            case r.Decay(array=r.Buffer()) if self._watches_arrays:
                bits = parts[0] | TO_WATCHED
            case r.MemoryUse(form=form) | r.Convert(form=form) if not _may_hold_address(form):
                pass
            case r.MemoryUse(address=address, value=value, form=form):
                bits = parts[0] >> 2 | parts[0] & _DEEPEST | parts[1]
                if form == "local" and self.watches_local and not (self.tables and parts[0] & TO_PRIVATE):
                    bits |= TO_WATCHED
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
            if bits & ANY_PRIVATE:
                self._share(key, argument, self._variables.read(key, node.key, slot))
        return self._variables.read(key, node.key, r.RESULT)

    def _share(self, key: str, pointer: Code, bits: int) -> None:
        """What is stored through a copy of a private pointer shows through the pointer too."""
        if bits >> 2 and self.bits.get((key, id(pointer)), 0) & ANY_PRIVATE:
            for root in roots_of(pointer):
                self._variables.add(key, root.slot, bits >> 2 if type(root) is r.VarAddress else bits >> 2 << 2)
