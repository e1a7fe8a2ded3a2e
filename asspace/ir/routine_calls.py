"""The code of a routine for a call whose callee is built in, or is not followed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Final

from asspace.ir import routines as r
from asspace.ir import tree
from asspace.ir.graph import Fence
from asspace.ir.routine_builder import OPAQUE, UNIFORM, RoutineBuilder, form_of, mix, shared_spaces
from asspace.ir.routines import Code
from asspace.ir.signedness import is_unsigned
from asspace.ir.sync import EVERY_COPY, Transfer
from asspace.model.builtins import ATOMIC_EFFECTS, IMAGES, fenced_spaces
from asspace.model.diagnostics import Span
from asspace.model.spaces import GLOBAL, LOCAL, SHARED
from asspace.model.types import ARRAY, CONST, INTEGER, POINTER, RECORD, UNKNOWN, Type

_INTEGER_FUNCTIONS: Final = frozenset({"min", "max", "clamp", "mul24", "mad24", "abs"})
_BIT_FUNCTIONS: Final = {
    **dict.fromkeys(("clz", "__clz", "__builtin_clz"), "clz"),
    **dict.fromkeys(("popcount", "__popc", "__builtin_popcount"), "popcount"),
    **dict.fromkeys(("__ffs", "__builtin_ffs"), "ffs"),
    **dict.fromkeys(("__brev", "reverse_bits", "bit_reverse"), "reverse"),
}
_TICKETS: Final = ("inc", "add", "add_explicit", "++", "+=")
_AXES: Final = {"3d": 3, "2d_array": 3, "2d": 2, "1d_array": 2}
_PIXELS_IN_A_ROW: Final = 1 << 16
_PIXEL: Final = Type(UNKNOWN, space=IMAGES)
_EXCHANGES: Final = ("cmpxchg", "compare_exchange", "atomic_cas")


class CallSlicer:
    def __init__(
        self, builder: RoutineBuilder, value: Callable[[tree.Expr], Code], callee: Callable[[str], r.Routine | None]
    ) -> None:
        self._builder, self._value, self._callee = builder, value, callee

    def builtin(self, node: tree.BuiltinExpr) -> Code:
        builder, (builtin, arguments, at, _) = self._builder, node
        name, effect = builtin.name, builtin.effect
        if name.startswith("get_") and not name.startswith(("get_image", "get_fence")):
            return builder.query(name, self._value(arguments[0].value) if arguments else 0)
        if effect in ("barrier", "sub-group barrier", "fence"):
            return builder.fence(_fence(node))
        if effect in ATOMIC_EFFECTS or effect == "initialize":
            return self._atomic(node)
        if effect in ("vector load", "vector store"):
            return self._vector(node)
        values = tuple([self._value(argument.value) for argument in arguments])
        if effect == "async copy":
            return r.Steps((*self._group_copy(arguments, values), builder.wait("copy", name, at.span()), UNIFORM))
        if name == "wait_group_events":
            events = builder.wait("await")._replace(operands=(EVERY_COPY,), queue="event")
            return r.Steps((builder.wait("copy", name, at.span()), events))
        if effect == "sub-group" or "sub_group" in name:
            wait = builder.wait("exchange", name, at.span())
            return r.Steps((*values, wait if effect == "sub-group" else wait._replace(attendance="any"), OPAQUE))
        if builtin.waits:
            return r.Steps((*values, builder.wait("group", name, at.span()), OPAQUE if "scan" in name else UNIFORM))
        if effect == "synchronize":
            return builder.fence(Fence(name, fenced_spaces(None), False, at.span()))
        if effect == "checked cast" and values:
            return values[0] if name == "to_local" else r.Steps((*values, OPAQUE))
        if effect == "second result" and values:
            return self._second_result(arguments[-1], values)
        if name.startswith(("read_image", "write_image")):
            return self._image(node, values)
        if name in _BIT_FUNCTIONS and [form_of(each.type) for each in arguments] in ([32], [-32]):
            return r.Compute(_BIT_FUNCTIONS[name], values, is_unsigned=True)
        is_integer = all(argument.type.kind in (INTEGER, UNKNOWN) for argument in arguments)
        if is_integer and name in _INTEGER_FUNCTIONS and not any(type(value) is r.Mix for value in values):
            return r.Compute(name, values, any(is_unsigned(each.value) for each in arguments))
        return mix(values)

    def _through(self, mode: r.AccessMode, pointer: tree.Actual, place: Code) -> r.MemoryUse:
        """An access to what an argument points to."""
        element = pointer.type.pointee if pointer.type.kind in (POINTER, ARRAY) else Type(UNKNOWN)
        return self._builder.use(mode, tree.OffsetExpr(pointer.value, 0, element), place, element, pointer.span)

    def access(self, node: tree.AccessExpr) -> Code:
        address = tree.OffsetExpr(node.pointer, 0, node.type)
        use = self._builder.use(node.mode, address, self._value(node.pointer), node.type, node.span)
        value = 0 if node.mode == "read" else self._value(node.value)
        return use._replace(value=value, width=self._value(node.width), transfer=node.transfer)

    def _group_copy(self, arguments: Sequence[tree.Actual], values: tuple[Code, ...]) -> Iterator[Code]:
        """Each work-item is taken to make the whole copy. Only local memory is contiguous in a strided one."""
        modes: tuple[r.AccessMode, ...] = ("write", "read")
        for mode, pointer, place in zip(modes, arguments, values, strict=False) if len(values) > 2 else ():
            use = self._through(mode, pointer, place)
            if use.is_local:
                yield use._replace(value=UNIFORM, width=values[2], transfer=Transfer("event", is_collective=True))
            else:
                yield use if mode == "read" else r.Forget((place,))

    def _second_result(self, pointer: tree.Actual, values: tuple[Code, ...]) -> Code:
        self._builder.effects |= r.STORES
        if pointer.type.kind in (POINTER, ARRAY) and pointer.type.pointee.space in (LOCAL, GLOBAL):
            return r.Steps((*values[:-1], self._through("write", pointer, values[-1])._replace(value=OPAQUE), OPAQUE))
        return r.Steps((r.Forget(values), OPAQUE))

    def _atomic(self, node: tree.BuiltinExpr) -> Code:
        builtin, arguments, _, _ = node
        if not arguments or arguments[0].type.kind not in (POINTER, ARRAY):
            return OPAQUE
        place, *others = [self._value(argument.value) for argument in arguments]
        adds_nothing = others[:1] == [0] and builtin.name.endswith(("add", "add_explicit", "or"))
        mode: r.AccessMode = "atomic read" if builtin.effect == "atomic load" or adds_nothing else "atomic write"
        use = self._through("write" if builtin.effect == "initialize" else mode, arguments[0], place)
        for space in shared_spaces(arguments[0].type.pointee.space):
            self._builder.effects |= r.EFFECTS[space].reads
        if any(word in builtin.name for word in _EXCHANGES):
            self._builder.exchanged.append(use.address)
            self._builder.effects |= r.EXCHANGES
        is_update = use.mode == "atomic write"
        operator = "+" * (is_update and builtin.name.endswith(_TICKETS))
        use = use._replace(value=OPAQUE, operator=operator, publishes=is_update and _publishes(node))
        return r.Steps((r.Forget(tuple(others)), use._replace(is_atomic_store="store" in builtin.name)))

    def _vector(self, node: tree.BuiltinExpr) -> Code:
        builtin, arguments, _, _ = node
        if len(arguments) < 2 or arguments[-1].type.kind not in (POINTER, ARRAY):
            return OPAQUE
        *stored, index, place = [self._value(argument.value) for argument in arguments]
        use = self._through("read" if builtin.effect == "vector load" else "write", arguments[-1], place)
        stride = use.size * (4 if builtin.width == 3 and "a_half" in builtin.name else builtin.width)
        return mix((use._replace(address=r.Element(place, index, stride), value=mix(stored), width=builtin.width),))

    def _image(self, node: tree.BuiltinExpr, values: tuple[Code, ...]) -> Code:
        """Only an image that is `read_write` can hand a pixel from one work-item to another."""
        builder, arguments = self._builder, node.arguments
        if len(arguments) < 2 or arguments[0].type.access != "read_write":
            return r.Mix(values, is_load=True)
        (_, image, span, _), slot = arguments[0], builder.temporary()
        axes = next((count for shape, count in _AXES.items() if shape in image.name), 1)
        pixel = r.Element(values[0], r.Var(slot), 1) if axes == 1 else values[0]
        for axis in range(axes if axes > 1 else 0):
            coordinate = r.MemoryUse("read", r.Component(r.VarAddress(slot), axis, 4 * axis), 4, -32, span)
            pixel = r.Element(pixel, coordinate, _PIXELS_IN_A_ROW**axis)
        use = builder.use("read" if node.builtin.name.startswith("read") else "write", None, pixel, _PIXEL, span)
        return r.Steps((r.SetVar(slot, values[1]), use._replace(value=mix(values[2:]), size=1)))

    def opaque(self, node: tree.OpaqueCallExpr, *, is_statement: bool) -> Code:
        """An undeclared callee may be a macro, and assign to any argument but the counter of a loop.

        One that gives a value only reads its arguments.
        """
        builder, types = self._builder, [argument.type for argument in node.arguments]
        may_wait, waits_if_shared = node.callee == "any", False
        if node.callee == "undeclared":
            may_wait = is_statement or any(each.kind == RECORD for each in types)
            waits_if_shared = not may_wait and any(map(_may_lead_to_shared_memory, types))
            builder.effects |= r.HIDES * waits_if_shared
        elif node.like and (other := self._callee(node.like)) and other.body is not None:
            may_wait = bool(other.effects & r.CONCERNS_GROUP)
        hidden = [builder.wait("hidden")] if may_wait else []
        accesses = list(self._unfollowed_accesses(node)) if node.callee == "too long" else []
        changed: list[Code] = []
        for value, type_, span, address in node.arguments:
            may_assign = address is not None and (is_statement or node.callee == "any")
            owner = tree.owner_of(address) if may_assign else None
            if owner in builder.counters:
                pass
            elif owner and owner.space != LOCAL:
                builder.assigned.append(builder.slot(owner))
                changed.append(r.VarAddress(builder.slot(owner)))
            elif may_assign and LOCAL in shared_spaces(owner.space if owner else type_.space):
                builder.effects |= r.WRITES
                place, size = self._value(address), builder.stride(type_)
                accesses.append(r.MemoryUse("write", place, size, form_of(type_), span, OPAQUE, is_presumed=True))
            if not (
                may_wait
                and node.callee == "undeclared"
                and type_.kind not in (POINTER, ARRAY)
                and type(value) is tree.ReadExpr
            ):
                changed.append(self._value(value))
                builder.effects |= r.STORES if type_.kind in (POINTER, RECORD) else 0
            builder.effects |= r.WRITES if node.callee != "too long" and _may_change_local_memory(type_) else 0
        return r.Steps((*accesses, *hidden, r.Forget(tuple(changed), node.name, waits_if_shared), *hidden, OPAQUE))

    def _unfollowed_accesses(self, node: tree.OpaqueCallExpr) -> Iterator[Code]:
        """A function that writes local memory is never too long to follow."""
        for argument in node.arguments:
            if argument.type.kind in (POINTER, ARRAY) and (element := argument.type.pointee).space in SHARED:
                place = r.Element(self._value(argument.value), OPAQUE, 1)
                yield self._through("read", argument, place)._replace(stands_for=node.name)
                if element.space == GLOBAL and not element.quals & CONST:
                    yield self._through("write", argument, place)._replace(stands_for=node.name)


def _may_lead_to_shared_memory(type_: Type) -> bool:
    return type_.kind in (POINTER, ARRAY) and bool(shared_spaces(type_.pointee.space))


def _may_change_local_memory(argument: Type) -> bool:
    element = argument.pointee if argument.kind in (POINTER, ARRAY) else None
    return element is not None and not element.quals & CONST and LOCAL in shared_spaces(element.space)


def _fence(node: tree.BuiltinExpr) -> Fence:
    builtin, arguments, at, last = node
    spaces = fenced_spaces(tree.constant(arguments[0].value) if arguments else None)
    place = None
    if last and not at.origin and not last.backtrace():
        place = last.span() if last.value == "0" and not last.origin else Span(last.file, last.end, last.end)
    fence = Fence(builtin.name, spaces, builtin.effect != "fence", at.span(), place)
    return fence._replace(scope="sub-group") if builtin.effect == "sub-group barrier" else fence


def _publishes(node: tree.BuiltinExpr) -> bool:
    """An atomic that stores or counts may tell others that data is ready. If it has an order of its own, or only
    gathers a result, it asks nothing of the fence before it."""
    operands = [tree.unsaved(argument.value) for argument in node.arguments[1:]]
    orders = [each.name for each in operands if type(each) is tree.OperatorExpr and "memory_order_" in each.name]
    is_unordered = node.builtin.since < 200 or orders[:1] == ["memory_order_relaxed"]
    counts = bool(operands) and tree.constant(operands[0]) is not None
    return is_unordered and (node.builtin.effect == "atomic signal" or counts)
