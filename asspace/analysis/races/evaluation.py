"""Evaluates expressions for the active work-items of a group. `conditions` and `execution` add control flow."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from itertools import compress
from typing import Any, Final, Generic, TypeVar

from asspace.analysis.races import values
from asspace.analysis.races.accesses import AccessLog, Conditions, GroupAccess
from asspace.analysis.races.launches import Host, Relaunch
from asspace.analysis.races.values import (
    ARGUMENTS,
    BY_ID,
    DATA,
    MODE,
    NOT_UNDERSTOOD,
    OPAQUE,
    PER_ITEM,
    SAMPLED,
    SIZED,
    SOME_DATA,
    VARIES,
    GroupValue,
    Members,
    Numbers,
    PrivatePlace,
    SharedPlace,
)
from asspace.analysis.races.variables import Variables
from asspace.analysis.sites import AccessTrace, TraceStep
from asspace.ir import routines as r
from asspace.ir.routines import Code
from asspace.model.builtins import IMAGES
from asspace.model.diagnostics import Span
from asspace.model.integers import COMPARISONS
from asspace.model.spaces import GLOBAL, LOCAL

_UNDETERMINED: Final = {
    "constant": GroupValue(None),
    "uniform": GroupValue(None, DATA),
    "data": SOME_DATA,
    "opaque": NOT_UNDERSTOOD,
}
_MIRRORED: Final = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
_PARTING: Final = frozenset({*COMPARISONS, "/", ">>", "-"})
_SPACES: Final[dict[r.Form, str]] = {"local": LOCAL, "global": GLOBAL, "pointer": GLOBAL, "image": IMAGES}
"""Where a kernel's argument points."""


Log = TypeVar("Log", bound=AccessLog)


class Evaluator(Generic[Log]):
    def __init__(self, host: Host, log: Log, kernel: Span) -> None:
        """`kernel` is a place in it, for the buffers that have none of their own."""
        self.host, self._kernel = host, kernel
        self.count = host.count
        self.everyone = self.mask = (1 << self.count) - 1
        self.variables = Variables(self.count, log.space if host.launch.explores else None)
        self.log = log
        self.control = 0
        """The flags of the conditions that decide whether the code at hand runs."""
        self.buffers: dict[r.Buffer, None] = {}
        self.is_complete = True
        """No access to local memory can have gone unseen."""
        self.in_loop_test = False
        """A loop that starts at the id says nothing of the size of the group."""
        self.base = 0
        """Added to a slot of the running function, it gives the variable."""
        self.calls: tuple[TraceStep, ...] = ()
        self.exposed: list[int] = []
        self._varying: set[r.Buffer] = set()
        """Those into which each work-item has last copied its own element of global memory."""
        self._active: dict[int, tuple[int, ...]] = {}
        self.rules: dict[type, Callable[[Any, Any], GroupValue]] = {
            int: lambda _, number: values.exactly(number),
            r.Var: lambda self, node: self.variables.get(self.base + node.slot, self.mask),
            r.VarAddress: lambda self, node: values.private_address(self.base + node.slot, (), 0),
            r.Buffer: Evaluator._pointer_to,
            r.HostValue: lambda self, node: self.host.macro(node.name),
            r.Undetermined: lambda _, node: _UNDETERMINED[node.kind],
            r.Query: lambda self, node: self.host.query(node.name, self.value(node.dimension).numbers),
            r.Convert: lambda self, node: values.convert(self.value(node.operand), node.form),
            r.Mix: Evaluator._mix,
            r.Element: Evaluator._element,
            r.Component: Evaluator._component,
            r.Assemble: Evaluator._assemble,
            r.MemoryUse: Evaluator._use,
            r.SetVar: Evaluator._set,
            r.Forget: Evaluator._forget,
        }

    @property
    def conditions(self) -> Conditions:
        return Conditions()

    def value(self, node: Code) -> GroupValue:
        return self.rules[type(node)](self, node)

    def active(self, mask: int) -> tuple[int, ...]:
        """A mask as a 1 or 0 for each work-item."""
        if mask not in self._active:
            self._active[mask] = tuple([mask >> item & 1 for item in range(self.count)])
        return self._active[mask]

    def _of_active(self, numbers: Numbers) -> Iterable[int]:
        if isinstance(numbers, int):
            return (numbers,)
        return numbers if self.mask == self.everyone else compress(numbers, self.active(self.mask))

    def argument(self, name: str, form: r.Form, span: Span | None = None) -> GroupValue:
        """Of the kernel, or a member of one."""
        if form in _SPACES and not (form == "pointer" and self.host.launch.is_helper):
            holder, _, member = name.rpartition(".")
            buffer = r.Buffer(member, span or self._kernel, _SPACES[form], holder=holder)
            self.buffers |= {buffer: None} if form == "local" else {}
            return self._pointer_to(buffer)
        if form == "record":
            return GroupValue(None, DATA, Members({}, name or "."))
        if form == "pointer":
            return NOT_UNDERSTOOD
        return GroupValue(None, DATA) if form == "real" else values.convert(self.host.argument(name), form)

    def _pointer_to(self, buffer: r.Buffer) -> GroupValue:
        is_followed = buffer.space in (LOCAL, self.log.space)
        return GroupValue(0, 0, SharedPlace(buffer)) if is_followed else GroupValue(_start_of(buffer))

    # Numbers

    def arithmetic(self, node: r.Compute) -> GroupValue:
        name, operands = node
        if len(operands) != 2:
            return values.apply(name, [self.value(operand) for operand in operands])
        left, right = self.value(operands[0]), self.value(operands[1])
        if name in COMPARISONS:
            if isinstance(operands[0], int):
                name, left, right, operands = _MIRRORED.get(name, name), right, left, operands[::-1]
            if name in ("==", "!=") and left.flags & MODE and isinstance(operands[1], int):
                return values.unknown(left.flags | DATA)
            if name in ("==", "!=") and left.flags & BY_ID and right.flags & MODE:
                self.host.used_as("width", right.flags)
            if name in ("==", "!=") and type(left.numbers) is int and _is_exact(right) and not left.flags & DATA:
                self.host.solve(left.flags, values.lowest(right.numbers or 0) - left.numbers)
        elif name in ("<<", ">>") and right.flags & ARGUMENTS:
            self.host.used_as("exponent", right.flags)
        ids, constant = (right, left) if name == "-" else (left, right)
        if ids.flags & BY_ID and name in _PARTING and _is_exact(constant) and not self.in_loop_test:
            self.host.parted(name, ids.numbers, values.lowest(constant.numbers or 0))
        return values.binary(name, left, right)

    def _mix(self, node: r.Mix) -> GroupValue:
        flags = 0
        for operand in node.operands:
            flags |= self.value(operand).flags
        return values.unknown(flags)

    def _assemble(self, node: r.Assemble) -> GroupValue:
        known, flags = {}, 0
        for name, member in node.members:
            known[name] = self.value(member)
            flags |= known[name].flags
        return values.unknown(flags)._replace(target=Members(known))

    def _set(self, node: r.SetVar) -> GroupValue:
        value = self.value(node.value)
        self.variables.set(self.base + node.slot, value, self.mask, declares=node.declares)
        return value

    # Addresses

    def _element(self, node: r.Element) -> GroupValue:
        (start, flags, target), index = self.value(node.pointer), self.value(node.position)
        if type(target) is PrivatePlace:
            is_same = index.numbers == 0 and node.length is None
            return GroupValue(0, flags, target if is_same else PrivatePlace(target.variable, None))
        flags = (flags | index.flags) & ~(MODE | values.UNSIGNED)
        if start is None or index.numbers is None or flags & values.REAL:
            return GroupValue(None, flags & ~values.REAL, target)
        if node.length and type(target) is SharedPlace and max(self._of_active(index.numbers)) >= node.length:
            target = target._replace(is_outside=not flags & PER_ITEM)
        offsets = values.each(operator.mul, index.numbers, node.size)
        return GroupValue(values.each(operator.add, start, offsets) if start else offsets, flags, target)

    def _component(self, node: r.Component) -> GroupValue:
        offsets, flags, target = self.value(node.address)
        if type(target) is SharedPlace:
            scaled = None if offsets is None else values.each(operator.mul, offsets, values.MEMBER_SCALE)
            return GroupValue(scaled, flags, target._replace(path=(*target.path, node.name)))
        if type(target) is PrivatePlace:
            variable, path = target
            return values.private_address(variable, None if path is None else (*path, node.name), flags)
        return GroupValue(
            None if offsets is None else values.each(operator.add, offsets, sum(node.name.encode()) * 8), flags
        )

    # Memory

    def _use(self, node: r.MemoryUse) -> GroupValue:
        value = self.value(node.value) if node.mode.endswith("write") else NOT_UNDERSTOOD
        address = self.value(node.address)
        if node.mode == "read":
            return self._load(node, address)
        target = address.target
        if node.mode == "write":
            if node.operator:
                value = values.binary(node.operator, self._load(node, address), value)
            value = values.convert(value, node.form)
        if type(target) is SharedPlace:
            self._record(node, node.mode, address, target, value)
        elif type(target) is PrivatePlace:
            self._store(target, value)
        elif node.is_local:
            self.is_complete = False
        elif address.numbers is None and address.flags & OPAQUE:
            self.variables.forget(self.exposed, self.mask)
        if node.mode == "write":
            return value
        if node.publishes:
            self.log.publish(AccessTrace(node.span, self.calls), address)
        signal = values.SIGNAL if values.space_of(address) == LOCAL else 0
        if node.operator and self.mask.bit_count() > 1:
            return GroupValue(tuple(range(self.count))[::-1], DATA | PER_ITEM | VARIES | signal)
        return GroupValue(None, SOME_DATA.flags | signal)

    def _load(self, node: r.MemoryUse, address: GroupValue) -> GroupValue:
        offsets, flags, target = address
        if type(target) is PrivatePlace:
            return self._private(target, node)
        if type(target) is SharedPlace:
            self._record(node, "read", address, target, NOT_UNDERSTOOD)
        elif node.is_local:
            self.is_complete = False
        if node.form == "local":
            return NOT_UNDERSTOOD
        flags = flags & (PER_ITEM | VARIES | OPAQUE | BY_ID) | DATA
        if offsets is None:
            return GroupValue(None, flags & ~BY_ID | PER_ITEM if flags & BY_ID else flags)
        varies = True
        if type(target) is SharedPlace and target.buffer.space == LOCAL:
            varies = target.buffer in self._varying
        elif type(target) is SharedPlace:
            offsets = values.each(operator.add, offsets, _start_of(target.buffer, target.path))
        if isinstance(offsets, int) or len(distinct := set(self._of_active(offsets))) == 1:
            offset = offsets if isinstance(offsets, int) else distinct.pop()
            sample: Numbers = self.host.uniform_data(offset // node.size)
        else:
            flags = flags & ~BY_ID | (PER_ITEM | VARIES if varies else PER_ITEM)
            size = node.size
            sample = tuple([(offset // size * 5 + 3) % 251 for offset in offsets])
        return values.convert(GroupValue(sample, flags), node.form if node.form != "record" else "real")

    def _private(self, place: PrivatePlace, node: r.MemoryUse) -> GroupValue:
        if place.path is None:
            return SOME_DATA if node.form == "real" else NOT_UNDERSTOOD
        value = self.variables.get(place.variable, self.mask)
        for depth, name in enumerate(place.path, 1):
            members = value.target
            if type(members) is not Members:
                if value.numbers is not None and value.flags & VARIES and isinstance(node.form, int):
                    return values.convert(GroupValue(value.numbers, value.flags & ~values.REAL), node.form)
                return values.unknown(value.flags | DATA)
            if name in members.known:
                value = members.known[name]
            elif members.argument:
                value = self.argument(f"{members.argument}.{name}", node.form if depth == len(place.path) else "record")
            else:
                return values.unknown(value.flags | DATA | PER_ITEM)
        return value

    def _store(self, place: PrivatePlace, value: GroupValue) -> None:
        whole = self.variables.get(place.variable, self.mask)
        stored = NOT_UNDERSTOOD if place.path is None else _with_member(whole, place.path, value)
        self.variables.set(place.variable, stored, self.mask)

    def _forget(self, node: r.Forget) -> GroupValue:
        if node.addresses is None:
            self.variables.forget(list(self.variables.layers), self.mask)
        for address in node.addresses or ():
            self.escape(self.value(address))
        return NOT_UNDERSTOOD

    def escape(self, value: GroupValue) -> None:
        """Code that is not run is given the value."""
        if type(value.target) is PrivatePlace and value.target.variable not in self.variables.constant:
            held = self.variables.get(value.target.variable, self.mask)
            self.variables.forget([value.target.variable], self.mask)
            self.escape(held)
        elif type(value.target) is Members:
            for member in value.target.known.values():
                self.escape(member)

    def _record(
        self, node: r.MemoryUse, mode: r.AccessMode, address: GroupValue, place: SharedPlace, value: GroupValue
    ) -> None:
        offsets, flags, _ = address
        launch, size = self.host.launch, place.buffer.size
        if offsets is not None:
            self.host.used_as("offset", flags)
            if mode == "write" and type(offsets) is int and place.buffer.space == LOCAL and self.mask == self.everyone:
                self.host.written_by_all(flags)
            if mode == "write" and not flags & PER_ITEM:
                self.host.written(offsets, self.active(self.mask))
        if offsets is not None and size and not place.path and not flags & PER_ITEM:
            place = place._replace(is_outside=True) if max(self._of_active(offsets)) >= size else place
        if place.is_outside and flags & BY_ID and not (flags & SAMPLED or self._is_speculative() or launch.is_stated):
            raise Relaunch
        if mode != "read":
            is_copy = value.numbers is not None and value.flags & (VARIES | OPAQUE) == VARIES and flags & BY_ID
            (self._varying.add if is_copy else self._varying.discard)(place.buffer)
        if place.buffer.space != self.log.space:
            return
        self.buffers[place.buffer] = None
        trace = AccessTrace(node.span, self.calls)
        self.log.add(GroupAccess(node, mode, address, place, self.active(self.mask), self.conditions, trace, value))

    def _is_speculative(self) -> bool:
        """Whether the code at hand may be reached only because of a sample or an unknown condition."""
        return bool(self.conditions.keys or self.control & SAMPLED)


def _start_of(buffer: r.Buffer, path: tuple[str, ...] = ()) -> int:
    """A made-up address in global memory, so that the samples for the contents of two buffers differ."""
    return (buffer.span.start + sum("".join((buffer.name, *path)).encode())) % 64 * 8


def _is_exact(value: GroupValue) -> bool:
    """Whether it is one number, which rests on nothing that the launch chooses."""
    return type(value.numbers) is int and not value.flags & (SAMPLED | SIZED | BY_ID) and not value.target


def _with_member(whole: GroupValue, path: tuple[str, ...], value: GroupValue) -> GroupValue:
    if not path:
        return value
    known, argument = whole.target if type(whole.target) is Members else Members({})
    member = _with_member(known.get(path[0], NOT_UNDERSTOOD), path[1:], value)
    return values.unknown(whole.flags | value.flags)._replace(target=Members({**known, path[0]: member}, argument))
