"""The values and addresses of expressions, once their side effects have been taken care of.

A store to a variable is only promised at first. It is written out when some value turns out to need that
variable, so arithmetic that never leads to an address costs nothing here and nothing in `flow`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from pycparser import c_ast

from asspace.frontends.c.lowering.survey import TRIES, Survey
from asspace.frontends.c.sema import symbols
from asspace.frontends.c.sema.constants import fold
from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.sema.records import is_union
from asspace.frontends.c.sema.source_text import first_token
from asspace.frontends.c.sema.symbols import INVALID, STATIC, Symbol
from asspace.frontends.c.syntax.nodes import Node
from asspace.ir.graph import (
    CALL,
    Block,
    BuildConstant,
    Builder,
    CheckedCast,
    FieldAddress,
    Havoc,
    Index,
    InSpace,
    Load,
    Operation,
    PointerToInt,
    Slot,
    Static,
    Step,
    Store,
    Value,
)
from asspace.model import spaces
from asspace.model.arithmetic import integer_value
from asspace.model.diagnostics import Span
from asspace.model.spaces import GENERIC, LOCAL, PRIVATE
from asspace.model.types import ARRAY, FLOAT, INTEGER, POINTER, UNKNOWN, VECTOR, Type

ROW: Final = "[]"
"""The member through which a row of an array of arrays is entered."""
_MAX_DEPTH: Final = 40
_MAX_STORES: Final = 24
"""A number that is stored to more often than this is the state of a computation, and no index."""
_UNWRITTEN: Final = Havoc((), False)


class Values:
    def __init__(self, cx: Context, survey: Survey, key: str, depth: int) -> None:
        self.cx, self.survey, self.key, self.depth = cx, survey, key, depth
        self.builder = Builder()
        self.results: dict[Node, Slot] = {}
        """Where the value of a call, or of an expression with branches, has been put."""
        self.components: dict[int, dict[str, Slot]] = {}
        """Of each vector variable that starts as a list of integers, by the identity of its symbol."""
        self._slots: dict[int, Slot] = {}
        self._numbers: set[int] = set()
        self._promised: dict[int, list[tuple[list[Step], int, Callable[[], Step]]]] = {}
        self._needed: dict[int, Slot] = {}
        self._nesting = 0

    def slot(self, symbol: Symbol) -> Slot:
        slot = self._slots.get(id(symbol))
        if slot is None:
            type_ = symbol.type
            space = LOCAL if type_.space == LOCAL and symbol.depth == self.depth else PRIVATE
            slot = self.builder.slot(symbol.name, symbol.span or Span("", 0, 0), space)
            if not self.survey.casts_integers and not self.survey.holds_pointers(type_):
                self._numbers.add(slot.number)
                # A wide integer may carry an address through this function, and any integer the answer of a test.
                if type_.kind != INTEGER or (self.cx.pointee_space != GENERIC and self.size(type_) < 8):
                    slot = slot._replace(plain=type_.kind in (INTEGER, FLOAT))
            self._slots[id(symbol)] = slot
        return slot

    def temporary(self, node: Node) -> Slot:
        """A place for the value of an expression."""
        slot = self.results[node] = self.builder.slot("", node.coord.span())
        return slot

    def promise(self, slot: Slot, step: Callable[[], Step]) -> None:
        """Keeps a place for a step that matters only if the variable does."""
        steps = self.builder.steps
        self._promised.setdefault(slot.number, []).append((steps, len(steps), step))
        steps.append(_UNWRITTEN)

    def need(self, slot: Slot) -> Slot:
        self._needed[slot.number] = slot
        return slot

    def finish(self) -> tuple[Block, ...]:
        while self._needed:
            number, slot = self._needed.popitem()
            promises = self._promised.pop(number, ())
            is_state = len(promises) > _MAX_STORES and number in self._numbers
            unknown = Store(slot, None, slot.span)
            for steps, position, step in promises:
                steps[position] = unknown if is_state else step()
        self._promised.clear()
        return tuple(
            Block(tuple([step for step in steps if step is not _UNWRITTEN]), successors, condition)
            for steps, successors, condition in self.builder.finish()
        )

    def span(self, node: Node) -> Span:
        return first_token(self.cx, node).span()

    def size(self, type_: Type) -> int:
        return self.cx.records.size(type_) or 1

    def typed(self, value: Value, type_: Type, name: str, span: Span) -> Value:
        """A pointer that comes from elsewhere, with the space that its type names."""
        if type_.kind == POINTER and type_.pointee.space not in (GENERIC, spaces.UNKNOWN, spaces.DEFAULT):
            return InSpace(value, type_.pointee.space, name, span)
        return value

    def value(self, node: Node) -> Value:
        if self._nesting > _MAX_DEPTH:
            return None
        self._nesting += 1
        value = self._value(node, self.cx.type_of(node))
        self._nesting -= 1
        return value

    def _value(self, node: Node, type_: Type) -> Value:
        kind = node.__class__
        if type_ is INVALID or type_.kind == VECTOR:
            return None
        if kind is c_ast.ID:
            return self._name(node, type_)
        if kind is c_ast.Constant:
            if node.type == "string":
                return Static(spaces.CONSTANT, "", node.coord.span())
            number = integer_value(node.value)
            return Operation(node.value) if number is None else number
        if node in self.results:
            return self.typed(Load(self.need(self.results[node])), type_, "", node.coord.span())
        if kind is c_ast.BinaryOp:
            return self.operation(node.op, node.left, node.right)
        if kind is c_ast.ArrayRef or kind is c_ast.StructRef or (kind is c_ast.UnaryOp and node.op == "*"):
            return self._stored(node, type_)
        match node:
            case c_ast.Cast():
                return self._cast(node, type_)
            case c_ast.UnaryOp():
                return self._unary(node)
            case c_ast.FuncCall():
                return self._call(node, type_)
            case c_ast.Assignment():
                return self.value(node.lvalue)
            case c_ast.TernaryOp():
                return Operation("?:", tuple(map(self.value, (node.cond, node.iftrue or node.cond, node.iffalse))))
            case c_ast.ExprList():
                return self.value(node.exprs[-1])
            case c_ast.CompoundLiteral():
                return self._stored(node, type_)
        return None

    def _name(self, node: Node, type_: Type) -> Value:
        symbol = self.cx.symbols.get(node)
        if symbol is None:
            # An undefined macro in capitals is a constant by convention; any other may hide a work-item's id.
            return BuildConstant(node.name) if node.name.isupper() else None
        if symbol.value is not None:
            return symbol.value
        if symbol.kind == symbols.ENUMERATOR:
            return Operation(node.name)
        return self._stored(node, type_)

    def _stored(self, node: Node, type_: Type) -> Value:
        address = self.address(node)
        if address is None and type_.kind != POINTER:
            return None
        if type_.kind == ARRAY:
            is_row = node.__class__ is c_ast.ArrayRef or node.__class__ is c_ast.UnaryOp
            return FieldAddress(address, ROW) if is_row and self.survey.holds_pointers(type_) else address
        if type(address) is Slot:
            return Load(address)
        name = node.field if node.__class__ is c_ast.StructRef else node.name if node.__class__ is c_ast.ID else ""
        return self.typed(Load(address), type_, name, node.coord.span())

    def address(self, node: Node) -> Value:
        """Of an lvalue."""
        cx = self.cx
        match node:
            case c_ast.ID() if node in cx.symbols:
                return self.variable(cx.symbols[node])
            case c_ast.ArrayRef():
                base, index = node.name, node.subscript
                if cx.type_of(index).kind in (POINTER, ARRAY):
                    base, index = index, base
                if cx.type_of(base).kind in (POINTER, ARRAY):
                    return Index(self.value(base), self.value(index), self.size(cx.type_of(node)))
            case c_ast.StructRef():
                if component := self.components.get(id(cx.symbols.get(node.name)), {}).get(node.field):
                    return self.need(component)
                holder = self.holder(node)
                if self.holder_type(node).kind == VECTOR:
                    return None if type(holder) is Slot and holder.space == PRIVATE else holder
                overlaid = cx.type_of(node).kind in (POINTER, INTEGER) and is_union(self.holder_type(node))
                return None if holder is None else FieldAddress(holder, "" if overlaid else node.field)
            case c_ast.UnaryOp(op="*"):
                return self.value(node.expr)
            case _ if node in self.results:
                return self.need(self.results[node])
        return None

    def holder(self, member: Node) -> Value:
        """The address of the struct, union or vector in which a member is."""
        return self.value(member.name) if member.type == "->" else self.address(member.name)

    def holder_type(self, member: Node) -> Type:
        type_ = self.cx.type_of(member.name)
        return type_.base or type_ if member.type == "->" else type_

    def variable(self, symbol: Symbol) -> Value:
        """Its address. A block literal has a copy of what it captures, but the address of an array."""
        type_ = symbol.type
        if symbol.kind not in (symbols.VARIABLE, symbols.PARAMETER) or type_.space == spaces.UNKNOWN:
            return self.need(self.slot(symbol)) if symbol.depth != STATIC and type_.kind == UNKNOWN else None
        if symbol.depth == STATIC:
            return Static(type_.space, symbol.name, symbol.span) if symbol.span and type_.space != PRIVATE else None
        slot = self.need(self.slot(symbol))
        return Load(slot) if symbol.depth < self.depth and type_.kind == ARRAY else slot

    def operation(self, operator: str, left: Node, right: Node) -> Value:
        one, other = self.cx.type_of(left), self.cx.type_of(right)
        if operator == "+" and other.kind in (POINTER, ARRAY):
            left, right, one, other = right, left, other, one
        if one.kind in (POINTER, ARRAY) and operator in ("+", "-"):
            if other.kind in (POINTER, ARRAY):
                return None
            return self.moved(self.value(left), one, self.value(right), operator)
        return Operation(operator, (self.value(left), self.value(right)))

    def moved(self, value: Value, type_: Type, by: Value, operator: str) -> Value:
        """A pointer or a number, plus or minus something."""
        if type_.kind not in (POINTER, ARRAY):
            return Operation(operator, (value, by))
        if operator == "-":
            by = -by if isinstance(by, int) else Operation("-", (by,))
        return Index(value, by, self.size(type_.pointee))

    def _unary(self, node: Node) -> Value:
        operator, operand = node.op, node.expr
        if operator == "&":
            symbol = self.cx.symbols.get(operand) if operand.__class__ is c_ast.ID else None
            if symbol and STATIC < symbol.depth < self.depth:
                return Static(GENERIC, symbol.name, operand.coord.span())
            return None if self.cx.type_of(operand).space == spaces.UNKNOWN else self.address(operand)
        if operator in ("++", "--", "+"):
            return self.value(operand)
        if operator in ("p++", "p--"):
            return self.moved(self.value(operand), self.cx.type_of(operand), 1, "-" if operator == "p++" else "+")
        if operator in ("-", "~", "!"):
            return Operation(operator, (self.value(operand),))
        return fold(self.cx, node)

    def _cast(self, node: Node, target: Type) -> Value:
        value, source = self.value(node.expr), self.cx.type_of(node.expr)
        span = node.coord.span()
        is_address = source.kind in (POINTER, ARRAY)
        if target.kind != POINTER:
            if target.kind == INTEGER and is_address:
                return Operation("!=", (value, 0)) if target.name in ("bool", "_Bool") else PointerToInt(value, span)
            return None if is_address else value
        space = target.pointee.space
        if value == 0 or (is_address and space in (source.pointee.space, GENERIC)):
            return value
        return None if space == spaces.UNKNOWN else InSpace(value, space, "", span)

    def _call(self, node: Node, type_: Type) -> Value:
        """Of one that has no step of its own."""
        cx, arguments = self.cx, node.args
        name = node.name.name if node.name.__class__ is c_ast.ID else ""
        if node in cx.symbols and type_.kind != POINTER:
            return Operation(name + CALL, tuple(map(self.value, arguments)))
        if node.name in cx.symbols or not cx.dialect.builtin(name):
            return self.typed(None, type_, "", node.coord.span())
        if len(arguments) == 1 and name in TRIES:
            return CheckedCast(self.value(arguments[0]), name.removeprefix("to_"), node.name.coord.span())
        if len(arguments) == 1 and name.startswith(("convert_", "as_")):
            is_address = cx.type_of(arguments[0]).kind == POINTER
            return (
                PointerToInt(self.value(arguments[0]), node.name.coord.span())
                if is_address
                else self.value(arguments[0])
            )
        if name.startswith("atom"):
            return Operation(f"{name}@{node.coord.start}", (Operation("get_local_id", (0,)),))
        return Operation(name, tuple(map(self.value, arguments)))
