"""Walks an expression for what it does: its stores, its accesses to shared memory, its casts and its branches."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Final, Literal

from pycparser import c_ast

from asspace.frontends.c.lowering.survey import SHARED, Survey
from asspace.frontends.c.lowering.values import ROW, Values
from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.sema.records import is_union
from asspace.frontends.c.sema.symbols import INVALID, STATIC
from asspace.frontends.c.syntax import nodes
from asspace.frontends.c.syntax.nodes import Node
from asspace.ir.graph import (
    POINTER_TEST,
    PROBE,
    Access,
    Claim,
    FieldAddress,
    Havoc,
    Index,
    Load,
    Operation,
    Slot,
    Store,
    Value,
)
from asspace.model import spaces
from asspace.model.diagnostics import Span
from asspace.model.spaces import GENERIC
from asspace.model.types import ARRAY, FLOAT, INTEGER, POINTER, RECORD, UNKNOWN, VOID, Type

_STEPS: Final = {"++": "+", "p++": "+", "--": "-", "p--": "-"}
_EVALUATED: Final = frozenset("-+~!")
_SCALARS: Final = frozenset({INTEGER, FLOAT, POINTER, UNKNOWN})


class Effects(Values, ABC):
    def __init__(self, cx: Context, survey: Survey, key: str, depth: int) -> None:
        super().__init__(cx, survey, key, depth)
        self._noted = survey.shared_names() | {survey.probed}
        """The names whose mere use is a step."""

    @abstractmethod
    def call(self, node: Node, *, used: bool) -> None: ...

    @abstractmethod
    def nested(self, node: Node) -> None:
        """A block literal or a statement expression."""

    def run(self, node: Node) -> None:
        kind = node.__class__
        if kind is c_ast.BinaryOp:
            if node.op == "&&" or node.op == "||":
                self._short_circuit(node)
            else:
                self.run(node.left)
                self.run(node.right)
        elif kind is c_ast.ID:
            if node in self._noted:
                self.probe(node, lambda: self.value(node))
                self._access("read", node)
        elif kind is c_ast.Constant:
            pass
        elif kind is c_ast.ArrayRef or kind is c_ast.StructRef:
            self._locate(node)
            self._access("read", node)
        elif kind is c_ast.Assignment:
            self._assignment(node)
        elif kind is c_ast.FuncCall:
            self.call(node, used=True)
        elif kind is c_ast.UnaryOp:
            self._unary_effects(node)
        else:
            self._run_rare(node)

    def _run_rare(self, node: Node) -> None:
        match node:
            case c_ast.Cast():
                self.run(node.expr)
                self._claim_cast(node)
            case c_ast.TernaryOp():
                self._conditional(node)
            case c_ast.ExprList(exprs=parts) | c_ast.InitList(exprs=parts) | nodes.VectorLiteral(parts=parts):
                for part in parts:
                    self.run(part)
            case c_ast.NamedInitializer():
                self.run(node.expr)
            case c_ast.CompoundLiteral():
                slot = self.temporary(node)
                self.initialize(slot, self.cx.type_of(node), node.init, slot.span)
            case nodes.BlockLiteral() | nodes.StatementExpression():
                self.nested(node)
            case nodes.OpaqueStatement() | c_ast.GenericSelection():
                self.builder.add(Havoc(None))

    def probe(self, node: Node, pointer: Callable[[], Value]) -> None:
        if node is self.survey.probed and node is not None:
            self.builder.add(Claim(PROBE, pointer(), (), node.coord.span()))

    def _locate(self, node: Node) -> None:
        """Runs what it takes to find an lvalue."""
        kind = node.__class__
        if kind is c_ast.ArrayRef:
            self.run(node.name)
            self.run(node.subscript)
        elif kind is c_ast.StructRef:
            (self.run if node.type == "->" else self._locate)(node.name)
        elif kind is c_ast.UnaryOp and node.op == "*":
            self.run(node.expr)
        elif kind is not c_ast.ID:
            self.run(node)

    def _access(self, kind: Literal["read", "write"], node: Node) -> None:
        type_ = self.cx.type_of(node)
        if type_.space in self.survey.watched and type_.kind != ARRAY:
            self.builder.add(Access(kind, self.address(node), self.span(node), self.size(type_)))

    def _unary_effects(self, node: Node) -> None:
        operator, operand = node.op, node.expr
        if operator in _EVALUATED:
            self.run(operand)
        elif operator == "*":
            self.run(operand)
            self._access("read", node)
        elif operator == "&":
            self._locate(operand)
        elif operator in _STEPS:
            self.run(operand)
            type_ = self.cx.type_of(operand)
            self._write(operand, lambda: self.moved(self.value(operand), type_, 1, _STEPS[operator]))

    def _assignment(self, node: Node) -> None:
        target, source = node.lvalue, node.rvalue
        self.run(source)
        (self._locate if node.op == "=" else self.run)(target)
        if self.cx.types.get(node) is INVALID:
            self.store(target, lambda: None)
        elif node.op == "=":
            self._write(target, lambda: self.value(source))
            self.probe(target, lambda: self.value(target))
        else:
            self._write(target, lambda: self.operation(node.op[:-1], target, source))

    def _write(self, target: Node, value: Callable[[], Value]) -> None:
        self._access("write", target)
        self.store(target, value)

    def store(self, target: Node, value: Callable[[], Value]) -> None:
        """Leaves out a store that can change neither a pointer nor a variable that may be an index."""
        cx = self.cx
        type_ = cx.type_of(target)
        kind = target.__class__
        if kind is c_ast.StructRef and is_union(holder := self.holder_type(target)) and self.may_hold_address(holder):
            self.builder.add(Store(self.holder(target), None, self.span(target)))
        if self.components:
            vector = cx.symbols.get(target.name if kind is c_ast.StructRef or kind is c_ast.ArrayRef else target)
            for component in self.components.get(id(vector), {}).values():
                self.keep(component, None)
        if not (kind is c_ast.ID and type_.kind in _SCALARS) and not self.may_hold_address(type_):
            if kind is c_ast.ArrayRef or type_.kind != INTEGER or self.size(type_) < 8:
                return
            value = _unknown

        def step() -> Store:
            span = self.span(target)
            name = target.name if kind is c_ast.ID else ""
            return Store(self.address(target), self.typed(value(), type_, name, span), span)

        if owner := self._owner(target):
            self.promise(owner, step)
        else:
            self.builder.add(step())

    def may_hold_address(self, type_: Type) -> bool:
        if self.survey.casts_integers and type_.element.kind in (INTEGER, RECORD):
            return True
        return self.survey.holds_pointers(type_)

    def _owner(self, node: Node) -> Slot | None:
        """The private variable of which an lvalue is a part, if it is not reached through a pointer."""
        cx = self.cx
        while (node.__class__ is c_ast.StructRef and node.type == ".") or (
            node.__class__ is c_ast.ArrayRef and cx.type_of(node.name).kind == ARRAY
        ):
            node = node.name
        symbol = cx.symbols.get(node) if node.__class__ is c_ast.ID else None
        if symbol and symbol.depth == self.depth != STATIC and symbol.type.space not in SHARED:
            return self.slot(symbol)
        return None

    def initialize(self, slot: Slot, type_: Type, initializer: Node, span: Span) -> None:
        self.run(initializer)
        if initializer.__class__ is not c_ast.InitList:
            if type_.kind in _SCALARS or (type_.kind == RECORD and self.may_hold_address(type_)):
                self.promise(
                    slot, lambda: Store(slot, self.typed(self.value(initializer), type_, slot.name, span), span)
                )
        elif self.may_hold_address(type_):
            elements = self.cx.elements.get(initializer)
            self.promise(slot, lambda: Store(slot, 0 if elements else None, span))
            for path, element in elements or ():
                self._initialize_part(slot, path, element)

    def _initialize_part(self, slot: Slot, path: tuple[str | int, ...], element: Node) -> None:
        address: Value = slot
        for position, key in enumerate(path):
            if isinstance(key, str):
                address = FieldAddress(address, key) if key else address
            else:
                address = Index(
                    FieldAddress(address, ROW) if position and isinstance(path[position - 1], int) else address, key
                )
        self.promise(slot, lambda: Store(address, self.value(element), self.span(element)))

    def _claim_cast(self, node: Node) -> None:
        cx = self.cx
        target, source = cx.type_of(node), cx.type_of(node.expr)
        if target.kind != POINTER or (space := target.pointee.space) == spaces.UNKNOWN:
            return
        span = node.coord.span()
        if source.kind == INTEGER and node.expr.__class__ is not c_ast.Constant:
            self.builder.add(Claim("integer-cast", self.value(node.expr), (space,), span))
        elif source.kind in (POINTER, ARRAY):
            if source.pointee.space == GENERIC != space:
                self.builder.add(Claim("cast", self.value(node.expr), (space,), span))
            punned = target.pointee.kind != VOID and not self.survey.holds_pointers(target.pointee)
            if punned and self.survey.holds_pointers(source.pointee):
                self.builder.add(Havoc((self.value(node.expr),), False))

    def branch(self, condition: Node, if_true: int, if_false: int) -> None:
        builder = self.builder
        if condition.__class__ is c_ast.BinaryOp and condition.op in ("&&", "||"):
            second = builder.label()
            self.branch(condition.left, *((second, if_false) if condition.op == "&&" else (if_true, second)))
            builder.enter(second)
            self.branch(condition.right, if_true, if_false)
        elif condition.__class__ is c_ast.UnaryOp and condition.op == "!":
            self.branch(condition.expr, if_false, if_true)
        else:
            self.run(condition)
            value = self.value(condition)
            arguments = condition.args if value is None and condition.__class__ is c_ast.FuncCall else ()
            if any(self.cx.type_of(argument).kind == POINTER for argument in arguments):
                value = Operation(POINTER_TEST, (condition.coord.start,))
            builder.branch(value, if_true, if_false)

    def _short_circuit(self, node: Node) -> None:
        builder = self.builder
        if self._is_plain(node.right):
            self.run(node.left)
            return
        second, end = builder.label(), builder.label()
        self.branch(node.left, *((second, end) if node.op == "&&" else (end, second)))
        builder.enter(second)
        self.run(node.right)
        builder.enter(end)

    def _is_plain(self, node: Node) -> bool:
        """Whether it is arithmetic on private variables, and so does nothing."""
        if node.__class__ is c_ast.BinaryOp:
            return self._is_plain(node.right) and self._is_plain(node.left)
        return node.__class__ is c_ast.Constant or (node.__class__ is c_ast.ID and node not in self._noted)

    def _conditional(self, node: Node) -> None:
        builder = self.builder
        arms = (node.iftrue or node.cond, node.iffalse)
        carries = self.may_hold_address(self.cx.type_of(node))
        if not carries and all(map(self._is_plain, arms)):
            self.run(node.cond)
            return
        labels, end = (builder.label(), builder.label()), builder.label()
        self.branch(node.cond, *labels)
        result = builder.slot("", node.coord.span()) if carries else None
        for label, arm in zip(labels, arms, strict=True):
            builder.enter(label)
            if arm is not node.cond:
                self.run(arm)
            if result:
                self.keep(result, arm)
            builder.jump(end)
        builder.enter(end)
        if result:
            self.results[node] = result

    def keep(self, slot: Slot, node: Node) -> None:
        self.promise(slot, lambda: Store(slot, None if node is None else self.value(node), slot.span))

    def equals(self, slot: Slot, node: Node) -> Value:
        return Operation("==", (Load(self.need(slot)), self.value(node)))


def _unknown() -> Value:
    return None
