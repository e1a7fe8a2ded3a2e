"""Collects what a routine needs besides its code: slots, buffers, and the effects of the code so far."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Final

from asspace.ir import routines as r
from asspace.ir import tree
from asspace.ir.graph import WORK_ITEM_IDS, Fence, Static
from asspace.ir.routines import Code, Form
from asspace.ir.sync import ALL_LANES, NO_LANE, WHOLE_SUB_GROUP, WaitScope
from asspace.model.arithmetic import BYTES
from asspace.model.builtins import IMAGES
from asspace.model.diagnostics import Span
from asspace.model.record_layout import Layouts
from asspace.model.spaces import CONSTANT, GLOBAL, LOCAL, PRIVATE, Space
from asspace.model.types import ARRAY, FLOAT, IMAGE, INTEGER, POINTER, RECORD, UNKNOWN, VECTOR, VOLATILE, Type

OPAQUE: Final = r.Undetermined("opaque")
UNIFORM: Final = r.Undetermined("uniform")
_WAIT_EFFECTS: Final = {
    **dict.fromkeys(("group", "copy", "named"), r.WAITS),
    **dict.fromkeys(("sub-group", "exchange"), r.SHUFFLES),
    **dict.fromkeys(("item", "commit", "await"), r.FENCES),
}
_SUB_GROUP: Final = (WHOLE_SUB_GROUP, ALL_LANES, NO_LANE)
"""The operands of a wait of a whole sub-group."""


def form_of(type_: Type) -> Form:
    kind = type_.kind
    if kind == INTEGER:
        name = type_.name
        return 1 if name in ("bool", "_Bool") else BYTES.get(name, 4) * (8 if name.startswith("unsigned") else -8)
    if kind == POINTER:
        space = type_.pointee.space
        return "local" if space == LOCAL else "global" if space == GLOBAL else "pointer"
    if kind == FLOAT or (kind == VECTOR and type_.pointee.kind != INTEGER):
        return "real"
    return "record" if kind in (RECORD, VECTOR) else "image" if kind == IMAGE else "any"


def shared_spaces(space: Space) -> tuple[Space, ...]:
    """The shared spaces that an object may lie in, given the space of its type."""
    return (space,) if space in (LOCAL, GLOBAL, IMAGES) else () if space in (CONSTANT, PRIVATE) else (LOCAL, GLOBAL)


def is_literal(value: Code) -> bool:
    return type(value) is r.Undetermined and value.kind == "constant"


def mix(values: Iterable[Code]) -> r.Mix:
    """A `Mix` that is flat, and has no constants and no variable twice."""
    operands: list[Code] = []
    slots: set[int] = set()
    for value in values:
        for part in value.operands if type(value) is r.Mix and not value.is_load else (value,):
            if type(part) is r.Var:
                if part.slot not in slots:
                    slots.add(part.slot)
                    operands.append(part)
            elif not (isinstance(part, int) or is_literal(part)):
                operands.append(part)
    return r.Mix(tuple(operands))


class RoutineBuilder:
    def __init__(self, layouts: Layouts, exchanged: Iterable[Code] = ()) -> None:
        self.layouts = layouts
        self.exchanged = list(exchanged)
        """The addresses on which the function does a compare-and-exchange."""
        self.slots: dict[object, int] = {None: r.RESULT}
        self.buffers: dict[r.Buffer, None] = {}
        self.may_lack_declarations = False
        """Some code so far was not understood."""
        self.effects = 0
        """The effects of the code since this was last reset."""
        self.earlier = 0
        """The effects, of those given to `add`, that may come before the code at hand."""
        self.assigned: list[int] = []
        """The slot of each assignment so far."""
        self.outliving: set[int] = set()
        """The slots that are used after a loop in whose body they first appear."""
        self.counters: list[tree.Local] = []
        """The variables that the `for` loops around the code at hand step."""
        self._in_ended_loops: set[int] = set()
        self._uses = Counter[tuple[Span, r.AccessMode]]()

    def add(self, effects: int) -> None:
        """Adds the effects of an access or a fence. Their order matters, since a fence may expose an earlier write."""
        for space in r.EFFECTS.values():
            if effects & space.omits and self.earlier & space.writes:
                effects |= space.exposes
        self.earlier |= effects
        self.effects |= effects

    def slot(self, variable: object) -> int:
        slot = self.slots.setdefault(variable, len(self.slots))
        if slot in self._in_ended_loops:
            self.outliving.add(slot)
        return slot

    def end_loop(self, first_slot: int) -> tuple[int, int]:
        """Returns the range of the slots that the loop's body has added."""
        self._in_ended_loops.update(range(first_slot, len(self.slots)))
        return first_slot, len(self.slots)

    def temporary(self) -> int:
        return self.slot(object())

    def set(self, slot: int, value: Code) -> Code:
        self.assigned.append(slot)
        return r.SetVar(slot, value)

    def stride(self, type_: Type) -> int:
        return self.layouts.of(type_).size or 1

    def _strides(self, type_: Type) -> tuple[int, ...]:
        return (self.stride(type_.pointee), *self._strides(type_.pointee)) if type_.kind == ARRAY else ()

    def buffer(self, variable: tree.Local | Static, type_: Type | None = None) -> r.Buffer:
        """An array whose elements have an assumed size still has a known number of them."""
        is_sized = type_ is not None and (type_.kind != ARRAY or type_.length is not None) and type_.kind != UNKNOWN
        size, strides = self.stride(type_) if type_ and is_sized else None, type_ and self._strides(type_)
        owner, is_dynamic = (variable.owner, variable.is_dynamic) if isinstance(variable, Static) else ("", False)
        strides = () if strides is None and variable.space == LOCAL and not is_dynamic else strides
        is_exact = type_ is not None and self.layouts.of(type_.pointee if type_.kind == ARRAY else type_).is_exact
        name = (variable.pointer or variable.name) if isinstance(variable, Static) else variable.name
        buffer = r.Buffer(name, variable.span, variable.space, size, strides, owner, is_dynamic, is_exact)
        if variable.space == LOCAL:
            self.buffers[buffer] = None
            self.effects |= r.FINDS_LOCAL
        return buffer

    def query(self, name: str, dimension: Code) -> Code:
        self.effects |= r.ASKS_ID if name in WORK_ITEM_IDS else 0
        return r.Query(name, dimension)

    def wait(self, scope: WaitScope, name: str = "", span: Span | None = None, fence: Fence | None = None) -> r.Wait:
        self.may_lack_declarations |= scope == "hidden"
        self.effects |= _WAIT_EFFECTS.get(scope, r.HIDES)
        is_of_sub_group = scope in ("sub-group", "exchange")
        wait = r.Wait(scope, name, span, fence)
        return wait._replace(operands=_SUB_GROUP, attendance="all") if is_of_sub_group else wait

    def fence(self, fence: Fence) -> Code:
        for space, effects in r.EFFECTS.items():
            if space not in fence.spaces:
                self.add(effects.omits)
        return self.wait(fence.scope if fence.barrier else "item", fence.name, fence.span, fence)

    def use(self, mode: r.AccessMode, address: tree.Expr, place: Code, type_: Type, span: Span) -> r.MemoryUse:
        """`place` is the code for the address."""
        root, is_write = tree.root_of(address), mode.endswith("write")
        space = root.space if isinstance(root, tree.Local | Static) else type_.space
        for each in shared_spaces(space) if type(root) is not tree.Local or space == LOCAL else ():
            self.add(r.EFFECTS[each].writes if is_write else r.EFFECTS[each].reads)
        if is_write and type(root) is tree.Local and space != LOCAL:
            self.assigned.append(self.slot(root))
        elif is_write and space not in (GLOBAL, LOCAL, IMAGES):
            self.effects |= r.STORES
        is_volatile, form = bool(type_.quals & VOLATILE), form_of(type_)
        self.effects |= r.FINDS_LOCAL if form == "local" else 0
        self._uses[span, mode] += 1
        use = r.MemoryUse(
            mode,
            place,
            self.stride(type_),
            form,
            span,
            0,
            "",
            space == LOCAL,
            LOCAL in shared_spaces(space),
            is_volatile,
            ordinal=self._uses[span, mode] - 1,
        )
        if (layout := self.layouts.of(type_)).is_exact:
            use = use._replace(alignment=layout.alignment)
        return use._replace(is_guess=True) if self.exchanged and mode == "read" and self._is_exchanged(place) else use

    def _is_exchanged(self, place: Code) -> bool:
        """Whether an address is that of a compare-and-exchange.

        Any two pointer variables are taken for casts of each other.
        """
        return any(each == place or type(each) is type(place) is r.Var for each in self.exchanged)
