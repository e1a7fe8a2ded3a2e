"""What a call does to memory, if the callee is built in or is not followed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from typing import Final

from asspace.ir import tree
from asspace.ir.graph import ANY_ITEM, Access, AccessKind, Claim, Fence, Havoc, Index, Load, Operation, Step, Value
from asspace.ir.tree import Actual
from asspace.ir.values import Values, constant
from asspace.model.builtins import ATOMIC_EFFECTS, fenced_spaces
from asspace.model.diagnostics import Span
from asspace.model.spaces import GENERIC, GLOBAL, LOCAL, PRIVATE, SHARED, Space
from asspace.model.tokens import Token
from asspace.model.types import ARRAY, CONST, POINTER, RECORD, UNKNOWN, VOID, Type

_OTHER_ELEMENT: Final = Operation(ANY_ITEM, (Operation("get_local_id", (0,)),))
_RELAXED: Final = Operation("memory_order_relaxed")


class CallEffects:
    def __init__(self, function: tree.FunctionTree, values: Values, watched: Set[Space]) -> None:
        self._function, self._values, self._watched = function, values, watched

    def of_builtin(self, call: tree.BuiltinExpr) -> Iterator[Step]:
        builtin, arguments, at, last_flag = call
        effect = builtin.effect
        if effect in ("barrier", "fence"):
            flags = constant(self._values.of(arguments[0].value)) if arguments else None
            yield Fence(builtin.name, fenced_spaces(flags), effect == "barrier", at.span(), _flag_place(at, last_flag))
        elif effect == "synchronize":
            yield Havoc(())
        elif effect in ATOMIC_EFFECTS and arguments:
            yield from self._atomic(call)
        elif effect == "initialize" and arguments:
            yield from self._access("write", arguments[0])
        elif effect == "second result" and arguments:
            yield from self._access("write", arguments[-1])
            yield from self.havoc(arguments)
        elif effect in ("vector load", "vector store") and len(arguments) > 1:
            index = self._values.of(arguments[-2].value)
            yield from self._access("read" if effect == "vector load" else "write", arguments[-1], index, builtin.width)
        elif effect == "async copy" and len(arguments) > 1:
            yield from self._access("read", arguments[1], _OTHER_ELEMENT)

    def of_opaque(self, call: tree.OpaqueCallExpr, *, is_statement: bool) -> Iterator[Step]:
        """An undeclared callee may hide a barrier if it is a statement, or is given shared memory or an object."""
        may_fence = call.callee == "any"
        if call.callee == "undeclared":
            may_fence = is_statement or any(self._may_be_shared(argument.type) for argument in call.arguments)
        elif call.callee == "too long":
            for argument in call.arguments:
                is_const = argument.type.base is not None and argument.type.base.quals & CONST
                kinds: tuple[AccessKind, ...] = ("read",) if is_const else ("read", "write")
                for access in (access for kind in kinds for access in self._access(kind, argument, None)):
                    yield access._replace(cut_off=f"'{call.name}' is too long to follow")
        yield from self.havoc(call.arguments, may_fence=may_fence)

    def _may_be_shared(self, type_: Type) -> bool:
        space = (
            type_.pointee.space if type_.kind in (POINTER, ARRAY) else type_.space if type_.kind == UNKNOWN else PRIVATE
        )
        return type_.kind == RECORD or space in SHARED or (space in self._watched and space != PRIVATE)

    def of_followed(self, call: tree.CallExpr) -> Iterator[Step]:
        """A callee that takes pointers for plain bytes may overwrite them, which its summary does not show."""
        holds = self._function.holds_pointers
        pairs = zip(call.arguments, (parameter.base for parameter in call.function.params), strict=False)
        as_bytes = [
            argument
            for argument, seen in pairs
            if seen and not seen.quals & CONST and argument.type.base and holds(argument.type.base) and not holds(seen)
        ]
        return self.havoc(call.arguments if call.is_pure else as_bytes)

    def havoc(self, arguments: Sequence[Actual], *, may_fence: bool = False) -> Iterator[Step]:
        """The callee may change the pointers that it can reach from its arguments."""
        changed: list[Value] = []
        for value, type_, _, _ in arguments:
            inner = type_.pointee if type_.kind in (POINTER, ARRAY) else type_
            is_const = inner is not type_ and inner.quals & CONST
            may_hide_pointers = type_.kind == POINTER and (inner.kind == VOID or self._function.casts_integers)
            if self._function.holds_pointers(inner) or (may_hide_pointers and not is_const):
                changed.append(Load(self._values.of(value)) if is_const else self._values.of(value))
        if changed or may_fence:
            yield Havoc(tuple(changed), may_fence)

    def _access(self, kind: AccessKind, pointer: Actual, index: Value = 0, width: int = 1) -> Iterator[Access]:
        type_ = pointer.type
        if type_.kind in (POINTER, ARRAY) and (type_.pointee.space in self._watched or kind == "publish"):
            size = self._values.size(type_.pointee) * width
            yield Access(kind, Index(self._values.of(pointer.value), index, size), pointer.span, size)

    def _atomic(self, call: tree.BuiltinExpr) -> Iterator[Step]:
        """An atomic that stores or counts may tell others that data is ready. If it has an order of its own, or only
        gathers a result, it asks nothing of the fence before it."""
        builtin, (pointer, *others), at, _ = call
        if pointer.type.kind in (POINTER, ARRAY) and pointer.type.pointee.space in (GENERIC, PRIVATE):
            yield Claim("atomic", self._values.of(pointer.value), (GLOBAL, LOCAL), at.span(), builtin.name)
        operands = [self._values.of(other.value) for other in others]
        orders = [each for each in operands if type(each) is Operation and each.name.startswith("memory_order_")]
        is_unordered = builtin.since < 200 or orders[:1] == [_RELAXED]
        signals = builtin.effect == "atomic signal" or (bool(operands) and constant(operands[0]) is not None)
        if builtin.effect == "atomic load":
            yield from self._access("atomic-read", pointer)
        else:
            yield from self._access("publish" if signals and is_unordered else "atomic-write", pointer)
        yield from self.havoc(others)


def _flag_place(call: Token, last: Token | None) -> Span | None:
    """A bare `0` to replace, or the end of the last flag; nothing inside a macro that a file defines."""
    if last is None or call.origin or last.backtrace():
        return None
    return last.span() if last.value == "0" and not last.origin else Span(last.file, last.end, last.end)
