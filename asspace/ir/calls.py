"""What a call does to memory, if the callee is built in or is not followed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set

from asspace.ir import tree
from asspace.ir.graph import Access, Claim, Havoc, Load, Step, Value
from asspace.ir.tree import Actual
from asspace.ir.values import Values
from asspace.model.builtins import ATOMIC_EFFECTS
from asspace.model.spaces import GENERIC, GLOBAL, LOCAL, PRIVATE, Space
from asspace.model.types import ARRAY, CONST, POINTER, VOID


class CallEffects:
    def __init__(self, function: tree.FunctionTree, values: Values, watched: Set[Space]) -> None:
        self._function, self._values, self._watched = function, values, watched

    def of_builtin(self, call: tree.BuiltinExpr) -> Iterator[Step]:
        builtin, arguments, at, _ = call
        effect = builtin.effect if arguments else ""
        if effect in ATOMIC_EFFECTS:
            pointer = arguments[0]
            if pointer.type.kind in (POINTER, ARRAY) and pointer.type.pointee.space in (GENERIC, PRIVATE):
                yield Claim("atomic", self._values.of(pointer.value), (GLOBAL, LOCAL), at.span(), builtin.name)
            yield from self._access(pointer)
            yield from self.havoc(arguments[1:])
        elif effect == "initialize":
            yield from self._access(arguments[0])
        elif effect in ("second result", "vector load", "vector store"):
            yield from self._access(arguments[-1])
            yield from self.havoc(arguments if effect == "second result" else ())
        elif effect == "async copy" and len(arguments) > 1:
            yield from self._access(arguments[1])

    def of_followed(self, call: tree.CallExpr) -> Iterator[Step]:
        """The steps for what a followed call may overwrite without its summary showing it.

        A callee that takes pointers as plain bytes may overwrite them.
        """
        holds = self._function.holds_pointers
        pairs = zip(call.arguments, (parameter.base for parameter in call.function.params), strict=False)
        as_bytes = [
            argument
            for argument, seen in pairs
            if seen and not seen.quals & CONST and argument.type.base and holds(argument.type.base) and not holds(seen)
        ]
        return self.havoc(call.arguments if call.is_pure else as_bytes)

    def havoc(self, arguments: Sequence[Actual]) -> Iterator[Step]:
        """Forgets the pointers that a callee can reach from its arguments, since it may change them."""
        changed: list[Value] = []
        for value, type_, _, _ in arguments:
            inner = type_.pointee if type_.kind in (POINTER, ARRAY) else type_
            is_const = inner is not type_ and inner.quals & CONST
            may_hide_pointers = type_.kind == POINTER and (inner.kind == VOID or self._function.casts_integers)
            if self._function.holds_pointers(inner) or (may_hide_pointers and not is_const):
                changed.append(Load(self._values.of(value)) if is_const else self._values.of(value))
        if changed:
            yield Havoc(tuple(changed))

    def _access(self, pointer: Actual) -> Iterator[Access]:
        if pointer.type.kind in (POINTER, ARRAY) and pointer.type.pointee.space in self._watched:
            yield Access(self._values.of(pointer.value), pointer.span)
