"""The slots of one function's variables, and the stores to them.

A store to a variable is deferred, and written out only if some value turns out to need that variable. So arithmetic
that never leads to an address or a condition costs the analyses nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from asspace.ir.graph import Block, Builder, Havoc, Slot, Step, Store
from asspace.ir.tree import FunctionTree, Local
from asspace.model.arithmetic import BYTES
from asspace.model.dialects import Dialect
from asspace.model.spaces import PRIVATE
from asspace.model.types import FLOAT, INTEGER, RECORD, VECTOR, Type

_MAX_STORES: Final = 24
"""A number that is stored to more often than this is the state of a computation, and is taken as unknown."""
_PLACEHOLDER: Final = Havoc(())


class Slots:
    def __init__(self, function: FunctionTree, builder: Builder, dialect: Dialect) -> None:
        self._function, self._builder = function, builder
        self._has_generic_pointers = dialect.pointee_space != PRIVATE
        self._slots: dict[Local, Slot] = {}
        self._components: dict[Local, dict[str, Slot]] = {}
        self._numbers: set[int] = set()
        self._deferred: dict[int, list[tuple[list[Step], int, Callable[[], Step]]]] = {}
        self._needed: dict[int, Slot] = {}

    def may_hold_address(self, type_: Type) -> bool:
        if self._function.casts_integers and type_.element.kind in (INTEGER, RECORD):
            return True
        return self._function.holds_pointers(type_)

    def of(self, local: Local) -> Slot:
        slot = self._slots.get(local)
        if slot is None:
            type_ = local.type
            slot = self._builder.slot(local.name, local.span, local.space)
            if not self._function.casts_integers and not self._function.holds_pointers(type_):
                self._numbers.add(slot.number)
                # A wide integer may carry an address through this function, and any integer the answer of a test.
                is_narrow = type_.kind == INTEGER and BYTES.get(type_.name, 4) < 8
                if type_.kind == FLOAT or (is_narrow and not self._has_generic_pointers):
                    slot = slot._replace(plain=True)
            self._slots[local] = slot
        return slot

    def components(self, local: Local) -> dict[str, Slot]:
        """The slots of the components of a private integer vector, since coordinates are often kept in an `int2`."""
        type_ = local.type
        if type_.kind != VECTOR or type_.pointee.kind != INTEGER or local.space != PRIVATE:
            return {}
        if local not in self._components:
            names = "xyzw"[: type_.length]
            self._components[local] = {name: self.of(Local("", type_.pointee, local.span)) for name in names}
        return self._components[local]

    def defer(self, slot: Slot, step: Callable[[], Step]) -> None:
        """Reserves a place for a step, which is built only if some value needs the variable."""
        steps = self._builder.steps
        self._deferred.setdefault(slot.number, []).append((steps, len(steps), step))
        steps.append(_PLACEHOLDER)

    def need(self, slot: Slot) -> Slot:
        self._needed[slot.number] = slot
        return slot

    def finish(self) -> tuple[Block, ...]:
        while self._needed:
            number, slot = self._needed.popitem()
            deferred = self._deferred.pop(number, ())
            is_state = len(deferred) > _MAX_STORES and number in self._numbers
            unknown = Store(slot, None, slot.span)
            for steps, position, step in deferred:
                steps[position] = unknown if is_state else step()
        self._deferred.clear()
        return tuple(
            Block(tuple([step for step in steps if step is not _PLACEHOLDER]), successors, condition)
            for steps, successors, condition in self._builder.finish()
        )
