"""The stores of a control-flow graph: only those that can change a pointer, or a variable that may be an index."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Final

from asspace.ir import tree
from asspace.ir.graph import Builder, FieldAddress, Havoc, Index, Slot, Store, Value
from asspace.ir.slots import Slots
from asspace.ir.tree import Expr
from asspace.ir.values import ROW, Values, with_space_of
from asspace.model.allocations import is_device_address
from asspace.model.diagnostics import Span
from asspace.model.spaces import LOCAL
from asspace.model.types import FLOAT, INTEGER, POINTER, UNKNOWN, VECTOR, Type

_SCALARS: Final = frozenset({INTEGER, FLOAT, POINTER, UNKNOWN})


class Stores:
    def __init__(self, builder: Builder, slots: Slots, values: Values) -> None:
        self._builder, self._slots, self._values = builder, slots, values

    def keep(self, slot: Slot, node: Expr) -> None:
        self._slots.defer(slot, lambda: Store(slot, self._values.of(node), slot.span))

    def expose(self, local: tree.Local) -> None:
        """Forgets an integer variable whose address is taken, since stores of numbers through pointers are ignored."""
        if is_device_address(local.type):
            return
        for slot in [self._slots.of(local)] if local.type.kind == INTEGER else self._slots.components(local).values():
            self._slots.defer(slot, partial(Havoc, (slot,)))

    def store(self, address: Expr, type_: Type, value: Callable[[], Value], span: Span) -> None:
        slots, values, owner = self._slots, self._values, tree.owner_of(address)
        if owner and (components := slots.components(owner)):
            name = address.name if type(address) is tree.MemberExpr else ""
            if slot := components.get(name):
                slots.defer(slot, lambda: Store(slot, value(), span))
            for other in () if slot else components.values():
                self.keep(other, None)
            return
        if (
            type(address) is tree.MemberExpr
            and address.holder.tag == "union"
            and slots.may_hold_address(address.holder)
        ):
            self._builder.add(Store(values.of(address.base), None, span))
        is_known = (owner is address and type_.kind in _SCALARS) or slots.may_hold_address(type_)
        may_overwrite_pointer = (
            type_.kind == INTEGER and type(address) is not tree.OffsetExpr and values.size(type_) >= 8
        )
        if not (is_known or may_overwrite_pointer):
            return
        # An object of unknown type in memory may convert what it is given.
        is_known &= type_.kind != UNKNOWN or owner is not None

        def step() -> Store:
            name = address.name if type(address) is tree.Local else ""
            return Store(values.of(address), with_space_of(type_, value(), name, span) if is_known else None, span)

        if owner and owner.space != LOCAL:
            slots.defer(slots.of(owner), step)
        else:
            self._builder.add(step())

    def initialize(self, owner: tree.Local, address: Expr, type_: Type, source: tree.InitListExpr) -> None:
        if type_.kind == VECTOR:
            given = {element.path: element.value for element in source.elements} if owner is address else {}
            for position, slot in enumerate(self._slots.components(owner).values()):
                self.keep(slot, given.get((position,)))
        elif self._slots.may_hold_address(type_):
            self.fill(self._slots.of(owner), lambda: self._values.of(address), source)

    def fill(
        self, slot: Slot, address: Callable[[], Value], source: tree.InitListExpr, outer: tuple[str | int, ...] = ()
    ) -> None:
        """Stores the elements of an initialiser list. For a nested list, `outer` is its path in the outermost one."""

        def store(path: Sequence[str | int], value: Expr, span: Span) -> None:
            self._slots.defer(slot, lambda: Store(_part(address(), path), self._values.of(value), span))

        if not outer or source.rest is None:
            store(outer, source.rest, source.span)
        for path, value, span in source.elements:
            if type(value) is tree.InitListExpr:
                self.fill(slot, address, value, outer + path)
            else:
                store(outer + path, value, span)


def _part(address: Value, path: Sequence[str | int]) -> Value:
    """The address of a part of an aggregate. An anonymous member has no name."""
    for position, key in enumerate(path):
        if isinstance(key, str):
            address = FieldAddress(address, key) if key else address
        else:
            is_row = position and isinstance(path[position - 1], int)
            address = Index(FieldAddress(address, ROW) if is_row else address, key)
    return address
