"""Loads and stores. Those of shared memory become events, and those of private memory change the variables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from math import inf
from typing import Final, NamedTuple

from asspace.analysis import budget
from asspace.analysis.group.memory import AddressSpace, PrivateObject, Referent, Target
from asspace.analysis.group.state import WalkState
from asspace.analysis.group.subject import Subject
from asspace.analysis.group.terms import (
    ARGUMENT,
    DATA,
    INEXACT,
    OPAQUE,
    OWN,
    PER_ITEM,
    STEP,
    Compound,
    Leaf,
    Term,
    conjuncts,
    kinds_of,
    range_of,
    summands,
)
from asspace.analysis.group.trace import Doubt, MemoryEvent, Region
from asspace.analysis.group.unknowns import memories_of
from asspace.analysis.group.values import Aggregate, Value, merged, part_at, part_name, terms_in, with_part
from asspace.analysis.sites import AccessTrace
from asspace.ir import routines as r
from asspace.model.builtins import IMAGES
from asspace.model.diagnostics import Span
from asspace.model.spaces import GLOBAL, LOCAL, Space

_ARGUMENT_SPACES: Final[dict[r.Form, Space]] = {"local": LOCAL, "global": GLOBAL, "pointer": GLOBAL, "image": IMAGES}
_LONGEST_ACCESS: Final = 128
"""The longest access, in bytes, that is one event. A longer one counts as a loop over its elements."""
_MOST_ELEMENTS: Final = 16
"""A private array with more known elements is not looked up at a symbolic index."""


class Use(NamedTuple):
    """One execution of a `MemoryUse`."""

    node: r.MemoryUse
    site: AccessTrace
    function: Span | None
    subscripts: tuple[tuple[Term, int], ...]
    """Each subscript of the address, with the length of its array."""
    width: Term


class GroupMemory:
    """Records the accesses to local memory and to the `watched` spaces."""

    def __init__(self, state: WalkState, watched: frozenset[Space], subject: Subject) -> None:
        self._state, self._algebra, self._unknowns, self._trace = state, state.algebra, state.unknowns, state.trace
        self._watched, self._kernel, self._is_kernel = watched | {LOCAL}, subject.span, subject.is_kernel
        self._limits_lookups = not (watched or subject.routine.effects & r.WAITS)
        self.addresses = AddressSpace(state.algebra, state.unknowns)
        self._structs: set[Term] = set()
        self._versions = Counter[Hashable]()
        self._varying: set[Hashable] = set()
        """The local memories into which each work-item has last stored its own data."""

    def buffer(self, buffer: r.Buffer) -> Term:
        base, region = self.addresses.of_buffer(buffer)
        if buffer.space == LOCAL:
            self._trace.regions[buffer] = region
        return base

    def argument(self, name: str, form: r.Form, span: Span | None = None) -> Term:
        """The value of a kernel's argument, or of a member of one."""
        if form not in _ARGUMENT_SPACES:
            value = self._state.host.argument(name, form)
            self._structs.update([value] if form == "record" else [])
            return self._unknowns.real(value) if form == "real" else value
        holder, _, member = name.rpartition(".")
        space = _ARGUMENT_SPACES[form] if self._is_kernel or form != "pointer" else LOCAL
        return self.buffer(r.Buffer(member or "this", span or self._kernel, space, holder=holder or "argument"))

    def load(self, use: Use, pointer: Term) -> Value:
        result: Value | None = None
        for condition, target, offset in self._pointees(use, pointer):
            if isinstance(target, PrivateObject):
                self._record_private(use, "read", condition, target, offset)
                value = self._read(target, offset, use.node)
            else:
                self._record(use, use.node.mode if use.node.mode != "write" else "read", condition, target, offset, 0)
                value = self._loaded(use.node, target, offset)
            result = merged(value, result, partial(self._algebra.choose, condition), self._state.member)
        return self._unknowns.loaded("unknown memory", (pointer,), use.node.form) if result is None else result

    def _loaded(self, node: r.MemoryUse, region: Region, offset: Term) -> Term:
        buffer, version = region.buffer, self._versions[region.memory]
        varies = buffer.space != LOCAL or region.memory in self._varying
        leaf = self._unknowns.loaded((region.memory, region.view, version), (offset,), node.form, varies=varies)
        if buffer.space == LOCAL or version or not (isinstance(offset, int) and isinstance(node.form, int)):
            return leaf
        name = buffer.name + (_members(node.address) or f"[{offset // node.size}]" * bool(offset))
        self._trace.settings.setdefault(name, set()).add(leaf)
        setting = self._state.host.setting(
            name, node.form, is_of_argument=buffer.strides is None and bool(buffer.holder)
        )
        return leaf if setting is None else setting

    def store(self, use: Use, pointer: Term, value: Value) -> None:
        for condition, target, offset in self._pointees(use, pointer):
            if isinstance(target, PrivateObject):
                self._record_private(use, "write", condition, target, offset)
                self._write(target, offset, use.node, value, condition)
                continue
            if use.node.is_presumed and target.buffer.space != LOCAL:
                continue
            stored = self.flattened(value)
            self._record(use, use.node.mode, condition, target, offset, stored)
            self._versions[target.memory] += 1
            if kinds_of(stored) & (OWN | OPAQUE) == OWN:
                self._varying.add(target.memory)
            elif not self._keeps_variety(stored, target):
                self._varying.discard(target.memory)

    def _keeps_variety(self, stored: Term, region: Region) -> bool:
        """Whether a store only moves elements about, as a sort does, or pads what other work-items have filled."""
        if isinstance(stored, Leaf) and memories_of(stored) == {region.memory}:
            return True
        guards = (each for each in self._state.path if each not in self._trace.loop_tests)
        return not kinds_of(stored) & PER_ITEM and bool(kinds_of(*guards) & PER_ITEM)

    def atomic(self, use: Use, pointer: Term) -> Term:
        regions = [each for each in self._pointees(use, pointer) if isinstance(each.target, Region)]
        for condition, region, offset in regions:
            assert isinstance(region, Region)
            self._record(use, use.node.mode, condition, region, offset, self._unknowns.opaque())
            self._versions[region.memory] += 1
        is_watched = any(
            isinstance(each.target, Region) and each.target.buffer.space in self._watched for each in regions
        )
        return self._unknowns.atomic_result(pointer, is_ticket=bool(use.node.operator), may_signal=is_watched)

    def flattened(self, value: Value) -> Term:
        return self._unknowns.derived("parts", terms_in(value)) if isinstance(value, Aggregate) else value

    def _pointees(self, use: Use, pointer: Term) -> list[Referent]:
        pointees = list(self.addresses.pointees(self._on_this_path(pointer)))
        if use.node.is_local and not pointees and not isinstance(pointer, int):
            self.doubt(None, "a pointer to local memory is not followed", use.function)
        return pointees

    def _on_this_path(self, term: Term) -> Term:
        """Replaces each choice in a term by the alternative that the current path implies, if it implies one."""
        if isinstance(term, int | Leaf):
            return term
        algebra, (parts, constant) = self._algebra, summands(term)
        for part in [part for part in parts if part.operator == "?"]:
            if isinstance(holds := self._state.decided(part.operands[0]), int):
                factor = parts.pop(part)
                return self._on_this_path(algebra.add(algebra.sum(parts, constant), part.operands[2 - holds], factor))
        return term

    def _record(self, use: Use, mode: r.AccessMode, condition: Term, region: Region, offset: Term, value: Term) -> None:
        if region.buffer.space != LOCAL:
            self._trace.addresses.append(offset)
        if region.buffer.space not in self._watched:
            return
        if self._is_one_lookup_too_many(offset):
            raise budget.OverBudget("it has no barrier, and too many accesses at indexes that depend on data")
        algebra, state, size = self._algebra, self._state, use.node.size
        if isinstance(use.width, int) and 0 < use.width * size <= _LONGEST_ACCESS:
            size *= use.width
        elif use.width != 1:
            element = algebra.leaf("round", STEP, 0, max(use.width - 1, 1) if isinstance(use.width, int) else inf)
            offset, within = algebra.add(offset, element, size), algebra.less(element, use.width)
            condition = algebra.all((condition, within))
            self._trace.loop_tests.add(within)
        path = state.path + conjuncts(state.decided(condition))
        if 0 not in path:
            bounds = () if state.is_trial else self._bounds(use, region, offset, size)
            inside = tuple([each for each in dict.fromkeys(bounds) if not isinstance(each, int)])
            event = MemoryEvent(
                use.node, mode, region, offset, size, path, inside, value, use.site, use.function, state.rounds
            )
            self._trace.events.append(event)

    def _bounds(self, use: Use, region: Region, offset: Term, size: int) -> Iterator[Term]:
        """The conditions under which an access fits its arrays."""
        algebra = self._algebra
        for index, length in use.subscripts:
            yield from (algebra.at_most(0, index), algebra.less(index, length))
        if region.buffer.space == LOCAL and self._is_kernel:
            yield algebra.at_most(0, offset)
        if region.buffer.space == LOCAL and region.buffer.size and not region.view:
            yield algebra.at_most(offset, region.buffer.size - size)

    def _record_private(
        self, use: Use, mode: r.AccessMode, condition: Term, target: PrivateObject, offset: Term
    ) -> None:
        """Records an access to a private array if it may be out of bounds."""
        if (array := target.array) and array.size:
            offset = self._algebra.add(target.start, offset)
            low, high = range_of(offset)
            if low < 0 or high + use.node.size > array.size or use.width != 1:
                self._record(use, mode, condition, Region(array, target.variable), offset, 0)

    def _is_one_lookup_too_many(self, offset: Term) -> bool:
        """Whether an access exceeds `DATA_ACCESSES`.

        A trial round counts only data, since all its indexes are `CARRIED`.
        """
        kinds = DATA if self._state.is_trial else INEXACT
        if not (self._limits_lookups and kinds_of(offset) & kinds):
            return False
        return sum(bool(kinds_of(each.offset) & kinds) for each in self._trace.accesses) >= budget.DATA_ACCESSES

    def doubt(self, region: Region | None, reason: str, function: Span | None) -> None:
        if not self._state.is_trial:
            self._trace.doubts.append(Doubt(region, reason, function))

    # Private memory

    def _read(self, target: PrivateObject, offset: Term, node: r.MemoryUse) -> Value:
        return self._part(
            self._state.variables.get(target.variable), self.addresses.path_to(target, offset, node.size), node.form
        )

    def _part(self, whole: Value | None, path: Sequence[r.Key | Term], form: r.Form) -> Value:
        if whole is None:
            return self._unknowns.opaque()
        if not path:
            return whole
        key, (parts, rest) = path[0], whole if isinstance(whole, Aggregate) else ({}, whole)
        if isinstance(key, Compound):
            return self._element(parts, rest, key, path[1:], form)
        if key in parts or rest is None:
            return self._part(parts.get(key), path[1:], form)
        if isinstance(rest, Leaf) and rest.kinds == ARGUMENT and len(path) == 1:
            return self.argument(part_name(rest.name, key), form)
        return self._part(self._state.member(rest, key, "any" if path[1:] else form), path[1:], form)

    def _element(
        self,
        parts: Mapping[r.Key, Value],
        rest: Term | None,
        index: Compound,
        path: Sequence[r.Key | Term],
        form: r.Form,
    ) -> Value:
        """An element at a symbolic index is a choice among those that were set, if no other can be meant."""
        is_covered = rest is None or (index.low >= 0 and index.high < len(parts))
        if form == "real" or not (
            is_covered and 0 < len(parts) <= _MOST_ELEMENTS and all(type(key) is int for key in parts)
        ):
            return self._unknowns.derived("element", (index, *terms_in(Aggregate(parts, rest))), form)
        result: Value | None = None
        for key, part in parts.items():
            choose = partial(self._algebra.choose, self._algebra.equal(index, int(key)))
            result = merged(self._part(part, path, form), result, choose, self._state.member)
        assert result is not None
        return result

    def _write(self, target: PrivateObject, offset: Term, node: r.MemoryUse, value: Value, condition: Term) -> None:
        variables, path = self._state.variables, self.addresses.path_to(target, offset, node.size)
        whole = variables.get(target.variable)
        keys = _known(path)
        if len(keys) < len(path):
            old = part_at(whole, keys)
            indexes = [key for key in path[len(keys) :] if not isinstance(key, str)]
            value = self._unknowns.derived("stored", (*terms_in(old), *terms_in(value), *indexes))
        stored = merged(
            with_part(whole, keys, value), whole, partial(self._algebra.choose, condition), self._state.member
        )
        assert stored is not None
        variables[target.variable] = stored

    def reachable(self, values: Sequence[Value]) -> list[Target]:
        """The objects that some values lead to, directly or by way of private memory."""
        found: dict[Target, None] = {}
        pending = list(values)
        for value in pending:
            for target in self.addresses.reached_by(*terms_in(value)):
                if target not in found and isinstance(target, PrivateObject):
                    pending += filter(None, [part_at(self._state.variables.get(target.variable), _known(target.path))])
                found[target] = None
        return list(found)

    def leads_to_watched(self, values: Sequence[Value]) -> bool:
        return any(isinstance(each, Region) and each.buffer.space in self._watched for each in self.reachable(values))

    def escape(self, value: Value, callee: str, function: Span | None) -> None:
        """Gives up on all the memory that a value leads to, because it is passed to code that is not walked."""
        self._trace.addresses += terms_in(value)
        for target in self.reachable([value]):
            if isinstance(target, PrivateObject):
                self._forget(target.variable, _known(target.path))
            elif target.buffer.space == LOCAL:
                user = f"'{callee}', which" if callee else "code that"
                self.doubt(target, f"it is passed to {user} is not followed", function)

    def forget_all(self, function: Span | None) -> None:
        """The new values have no sources, since each variable would soon have all the earlier values among them."""
        self.doubt(None, "some of the code is not understood", function)
        variables = self._state.variables
        variables |= {slot: self._unknowns.opaque() for slot, value in variables.items() if not self._is_struct(value)}

    def _forget(self, variable: int, keys: Sequence[r.Key]) -> None:
        """Makes part of a private variable opaque. A struct from the host is taken to stay unchanged."""
        whole = self._state.variables.get(variable)
        part = part_at(whole, keys)
        if not self._is_struct(part):
            self._state.variables[variable] = with_part(whole, keys, self._unknowns.opaque(*terms_in(part)))

    def _is_struct(self, value: Value | None) -> bool:
        origin = value.rest if isinstance(value, Aggregate) else value
        return isinstance(origin, Leaf) and origin in self._structs


def _members(address: r.Code) -> str:
    """The selections at the end of an address, such as `.size.x`."""
    return part_name(_members(address.address), address.name) if type(address) is r.Component else ""


def _known(path: Sequence[r.Key | Term]) -> list[r.Key]:
    """The keys of a path up to its first symbolic index."""
    keys: list[r.Key] = []
    for key in path:
        if isinstance(key, Compound):
            break
        keys.append(key)
    return keys
