"""The graph's value for an expression of the tree, once the expression's side effects have been lowered."""

from __future__ import annotations

from typing import Final

from asspace.ir import tree
from asspace.ir.graph import (
    CALL,
    BuildConstant,
    CheckedCast,
    FieldAddress,
    Index,
    InSpace,
    Load,
    Operation,
    PointerToInt,
    Slot,
    Static,
    Value,
)
from asspace.ir.slots import Slots
from asspace.ir.tree import Expr
from asspace.model import spaces
from asspace.model.builtins import ATOMIC_EFFECTS
from asspace.model.diagnostics import Span
from asspace.model.spaces import DEFAULT, GENERIC, GLOBAL, LOCAL, PRIVATE
from asspace.model.types import ARRAY, INTEGER, POINTER, RECORD, UNKNOWN, VECTOR, Type

ROW: Final = "[]"
"""The name of the pseudo-member that leads into a row of an array of arrays."""
_MAX_DEPTH: Final = 40
_LARGE: Final = 1 << 16
"""The assumed length of an array of unknown length, large enough that no two objects overlap.

A struct of unknown size is assumed to have the square of this.
"""


def with_space_of(type_: Type, value: Value, name: str, span: Span) -> Value:
    """Tags a pointer value with the space that its type names, if the type names a specific one."""
    if type_.kind == POINTER and type_.pointee.space not in (GENERIC, spaces.UNKNOWN, DEFAULT):
        return InSpace(value, type_.pointee.space, name, span)
    return value


class Values:
    def __init__(self, function: tree.FunctionTree, slots: Slots) -> None:
        self._function, self._slots = function, slots
        self.results: dict[int, Slot] = {}
        """The slot that holds the value of each call, list or branching expression, by the node's identity."""
        self._depth = 0

    def size(self, type_: Type) -> int:
        """The size of a type in bytes.

        An array or a struct of unknown size is taken to be so large that no two objects overlap.
        """
        if type_.kind == ARRAY:
            return self.size(type_.pointee) * (type_.length or _LARGE)
        return self._function.layouts.size(type_) or (_LARGE**2 if type_.kind == RECORD else 1)

    def of(self, node: Expr) -> Value:
        if node is None or isinstance(node, int):
            return node
        if type(node) is tree.Local:
            return self._slots.need(self._slots.of(node))
        if type(node) is tree.OffsetExpr:  # The depth limit applies to the offset, never to the pointer.
            return self._compound(node)
        if self._depth > _MAX_DEPTH:
            return None
        self._depth += 1
        value = self._compound(node)
        self._depth -= 1
        return value

    def _compound(self, node: Expr) -> Value:
        match node:
            case tree.ReadExpr(address, type_, span):
                return self.stored(address, type_, span)
            case tree.OperatorExpr(name, operands):
                if name == ",":
                    return self.of(operands[-1])
                return Operation(name, tuple([self.of(operand) for operand in operands])) if name else None
            case tree.OffsetExpr(pointer, elements, element):
                base = None if element.kind in (UNKNOWN, ARRAY) and tree.is_presumed(pointer) else self.of(pointer)
                return None if base is None else Index(base, self.of(elements), self.size(element))
            case tree.SavedExpr(inner) | tree.SequenceExpr(_, inner):
                return self.of(inner)
            case tree.MemberExpr():
                return self._member(node)
            case tree.BuiltinExpr():
                return self._builtin(node)
            case tree.CastExpr():
                return self._cast(node)
            case Static() | BuildConstant():
                return node
        return self._rare(node)

    def _rare(self, node: Expr) -> Value:
        result = self.results.get(id(node))
        match node:
            case tree.CallExpr(function=function, span=span) if result:
                return with_space_of(function.pointee, Load(self._slots.need(result)), "", span)
            case _ if result:
                return Load(self._slots.need(result))
            case tree.LogicalExpr(operator, left, right):
                return Operation(operator, (self.of(left), self.of(right)))
            case tree.ConditionalExpr(test, if_true, if_false):
                return Operation("?:", (self.of(test), self.of(if_true), self.of(if_false)))
            case tree.AssignExpr(address, type_, _, span, operator, is_postfix):
                value = self.stored(address, type_, span)
                return self.combined("-" if operator == "+" else "+", value, type_, 1) if is_postfix else value
            case tree.SpaceCastExpr(claim=None) if node.space in (GLOBAL, LOCAL, PRIVATE):
                return CheckedCast(self.of(node.pointer), node.space, node.span)
            case tree.SpaceCastExpr():
                return None if node.space in (GENERIC, spaces.UNKNOWN) else InSpace(None, node.space, "", node.span)
            case tree.OpaqueCallExpr(_, arguments, type_, span, name):
                if name and type_.kind != POINTER:
                    return Operation(name + CALL, tuple([self.of(argument.value) for argument in arguments]))
                return with_space_of(type_, None, "", span)
        return None

    def stored(self, place: Expr, type_: Type, span: Span) -> Value:
        """The value of the object at an address.

        A pointer in a variable was tagged with its space when it was stored.
        """
        if type_.kind == VECTOR:
            return None
        address = self.of(place)
        if address is None and type_.kind != POINTER:
            return None
        if type_.kind == ARRAY:
            is_row = type(place) is tree.OffsetExpr and self._function.holds_pointers(type_)
            return FieldAddress(address, ROW) if is_row else address
        if type(address) is Slot:
            return Load(address)
        if isinstance(place, tree.MemberExpr | Static):
            return with_space_of(type_, Load(address), place.name, place.span)
        return with_space_of(type_, Load(address), "", span)

    def combined(self, operator: str, left: Value, type_: Type, right: Value) -> Value:
        """The result of a compound assignment."""
        if type_.kind != POINTER or operator not in ("+", "-"):
            return Operation(operator, (left, right))
        if operator == "-":
            right = -right if isinstance(right, int) else Operation("-", (right,))
        return Index(left, right, self.size(type_.pointee))

    def _member(self, node: tree.MemberExpr) -> Value:
        """The address of a member. A vector in memory is one object, and a union's pointers and integers overlap."""
        base, holder = node.base, node.holder
        if holder.kind == VECTOR:
            if type(base) is not tree.Local or base.space != PRIVATE:
                return self.of(base)
            component = self._slots.components(base).get(node.name)
            return component and self._slots.need(component)
        address = self.of(base)
        is_overlaid = holder.tag == "union" and node.type.kind in (POINTER, INTEGER)
        return None if address is None else FieldAddress(address, "" if is_overlaid else node.name)

    def _cast(self, node: tree.CastExpr) -> Value:
        operand, source, target, span = node
        value, is_address = self.of(operand), source.kind in (POINTER, ARRAY)
        if target.kind != POINTER:
            if target.kind == INTEGER and is_address:
                return Operation("!=", (value, 0)) if target.name in ("bool", "_Bool") else PointerToInt(value, span)
            return None if is_address or target.kind == VECTOR else value
        space = target.pointee.space
        if space in (DEFAULT, spaces.UNKNOWN):
            space = GENERIC
        if value == 0 or (is_address and space in (source.pointee.space, GENERIC)):
            return value
        return InSpace(value, space, "", span)

    def _builtin(self, node: tree.BuiltinExpr) -> Value:
        builtin, arguments, at, _ = node
        values = tuple([self.of(argument.value) for argument in arguments])
        if builtin.effect == "checked cast" and len(values) == 1:
            return CheckedCast(values[0], builtin.cast_space, at.span())
        if builtin.effect == "convert" and len(values) == 1:
            return PointerToInt(values[0], at.span()) if arguments[0].type.kind == POINTER else values[0]
        if builtin.effect in ATOMIC_EFFECTS:
            return Operation(f"{builtin.name}@{at.start}", (Operation("get_local_id", (0,)),))
        return Operation(builtin.name, values)
