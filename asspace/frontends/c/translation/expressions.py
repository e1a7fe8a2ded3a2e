"""Translates C's expressions into the typed tree."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final

from pycparser import c_ast

from asspace.frontends.c.sema import symbols
from asspace.frontends.c.sema.constants import fold
from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.sema.source_text import first_token
from asspace.frontends.c.sema.symbols import INVALID, STATIC, Symbol
from asspace.frontends.c.syntax.nodes import Node, OpaqueStatement, VectorLiteral
from asspace.frontends.c.translation.survey import FORMULA, INERT, TOO_LONG, Survey, key_of
from asspace.ir import tree
from asspace.ir.graph import PROBE, BuildConstant, Havoc, Static
from asspace.ir.tree import Expr
from asspace.model import spaces
from asspace.model.arithmetic import integer_value
from asspace.model.diagnostics import Span
from asspace.model.spaces import GENERIC, LOCAL, PRIVATE
from asspace.model.tokens import Token, looks_like_macro
from asspace.model.types import ARRAY, CONST, UNKNOWN, VECTOR

_STEPS: Final = {"++": "+", "p++": "+", "--": "-", "p--": "-"}
_LVALUES: Final = (c_ast.ID, c_ast.StructRef, c_ast.ArrayRef)


class ExpressionTranslator:
    """Translates the expressions of one function or block literal.

    `nested` is called for what holds statements or captures: a statement expression, a block, or a call of a block.
    """

    def __init__(self, cx: Context, survey: Survey, depth: int, nested: Callable[[Node], Expr]) -> None:
        self._cx, self._survey, self._depth, self._nested = cx, survey, depth, nested
        self._locals: dict[int, tree.Local] = {}
        self.callees: set[str] = set()
        self.captures: dict[int, tuple[Symbol, Span]] = {}
        """The outer variables that a block literal captures, each with its first use."""

    def local(self, symbol: Symbol) -> tree.Local:
        """The `Local` for a symbol. A block literal gets a copy of a captured variable, but a pointer to an array."""
        local = self._locals.get(id(symbol))
        if local is None:
            is_own = symbol.depth == self._depth
            space = LOCAL if is_own and symbol.type.space == LOCAL else PRIVATE
            type_ = symbol.type if is_own else symbol.type.decayed().unqualified()
            local = self._locals[id(symbol)] = tree.Local(symbol.name, type_, symbol.span or Span("", 0, 0), space)
        return local

    def variable(self, symbol: Symbol, use: Span) -> Expr:
        """The address of a variable. A variable from outside the current block literal is noted as a capture."""
        type_ = symbol.type
        if symbol.kind not in (symbols.VARIABLE, symbols.PARAMETER) or type_.space == spaces.UNKNOWN:
            return self.local(symbol) if symbol.depth != STATIC and type_.kind == UNKNOWN else None
        if symbol.depth == STATIC:
            return Static(type_.space, symbol.name, symbol.span) if symbol.span and type_.space != PRIVATE else None
        if symbol.depth < self._depth:
            self.captures.setdefault(id(symbol), (symbol, use))
        local = self.local(symbol)
        return tree.ReadExpr(local, local.type, local.span) if local.type.kind != type_.kind else local

    def span(self, node: Node) -> Span:
        return first_token(self._cx, node).span()

    def value(self, node: Node) -> Expr:
        cx = self._cx
        if type(node) is c_ast.ID:
            return self._name(node)
        if type(node) is c_ast.BinaryOp:
            left, right = self.value(node.left), self.value(node.right)
            if node not in cx.types and node.op != "&&" and node.op != "||":
                return tree.OperatorExpr(node.op, (left, right))
            value = tree.binary(node.op, left, cx.type_of(node.left), right, cx.type_of(node.right))
        elif type(node) is c_ast.Constant:
            if node.type == "string":
                return Static(spaces.CONSTANT, "", node.coord.span())
            number = integer_value(node.value)
            return tree.OperatorExpr(node.value) if number is None else number
        elif type(node) is c_ast.ArrayRef or type(node) is c_ast.StructRef:
            value = tree.ReadExpr(self.address(node), cx.type_of(node), self.span(node))
        elif type(node) is c_ast.Assignment:
            return self._assignment(node)
        elif type(node) is c_ast.FuncCall:
            return self._call(node)
        elif type(node) is c_ast.UnaryOp:
            value = self._unary(node)
        else:
            value = self._rare(node)
        return tree.OperatorExpr("", (value,)) if cx.types.get(node) is INVALID else value

    def _rare(self, node: Node) -> Expr:
        type_ = self._cx.type_of(node)
        match node:
            case c_ast.Cast():
                return tree.CastExpr(self.value(node.expr), self._cx.type_of(node.expr), type_, node.coord.span())
            case c_ast.TernaryOp():
                test, otherwise = self.value(node.cond), self.value(node.iffalse)
                if node.iftrue:
                    return tree.ConditionalExpr(test, self.value(node.iftrue), otherwise, type_, node.coord.span())
                saved = tree.SavedExpr(test)
                return tree.SequenceExpr(
                    [saved], tree.ConditionalExpr(saved, saved, otherwise, type_, node.coord.span())
                )
            case c_ast.ExprList():
                return tree.OperatorExpr(",", tuple(map(self.value, node.exprs)))
            case VectorLiteral(parts=parts) if len(parts) == type_.length:
                return self.vector(parts, node.coord.span())
            case VectorLiteral(parts=parts):
                return tree.OperatorExpr("", tuple(map(self.value, parts)))
            case c_ast.InitList():
                return self._list(node)
            case c_ast.NamedInitializer():
                return self.value(node.expr)
            case c_ast.CompoundLiteral():
                return tree.ReadExpr(self.address(node), type_, node.coord.span())
            case OpaqueStatement() | c_ast.GenericSelection():
                return tree.SequenceExpr([Havoc(None)], None)
        return self._nested(node)

    def _name(self, node: c_ast.ID) -> Expr:
        symbol = self._cx.symbols.get(node)
        if symbol is None:
            # An undefined macro in capitals is a constant by convention; any other may hide a work-item's id.
            name = node.name
            return BuildConstant(name, is_undeclared=True) if looks_like_macro(name) else tree.UndeclaredName(name)
        if symbol.value is not None:
            return symbol.value
        if symbol.kind == symbols.ENUMERATOR:
            return tree.OperatorExpr(node.name)
        span = node.coord.span()
        value = tree.ReadExpr(self.variable(symbol, span), symbol.type, span)
        return tree.SequenceExpr([probe(value)], value) if node is self._survey.probed else value

    def address(self, node: Node) -> Expr:
        """The address of an lvalue. Any other value is stored in a temporary, whose address is returned."""
        cx = self._cx
        type_ = cx.type_of(node)
        match node:
            case c_ast.ID():
                return self.variable(cx.symbols[node], node.coord.span()) if node in cx.symbols else None
            case c_ast.ArrayRef(name=base, subscript=index):
                if cx.type_of(base).kind == VECTOR:
                    component = tree.MemberExpr(self.address(base), cx.type_of(base), "", type_, node.coord.span())
                    return tree.SequenceExpr([self.value(index)], component)
                sum_ = tree.binary("+", self.value(base), cx.type_of(base), self.value(index), cx.type_of(index))
                return sum_ if type(sum_) is tree.OffsetExpr else tree.OperatorExpr("", (sum_,))
            case c_ast.StructRef(name=base):
                holder = cx.type_of(base)
                if node.type == "->":
                    return tree.MemberExpr(
                        self.value(base), holder.base or holder, node.field, type_, node.coord.span()
                    )
                return tree.MemberExpr(self.address(base), holder, node.field, type_, node.coord.span())
            case c_ast.UnaryOp(op="*"):
                is_row = cx.type_of(node.expr).kind == ARRAY
                return tree.OffsetExpr(self.value(node.expr), 0, type_) if is_row else self.value(node.expr)
        temporary = tree.Local("", type_, node.coord.span())
        value = self.value(node.init if isinstance(node, c_ast.CompoundLiteral) else node)
        return tree.SequenceExpr([tree.AssignExpr(temporary, type_, value, temporary.span)], temporary)

    def vector(self, components: Sequence[Node], span: Span) -> Expr:
        elements = [tree.ListElement((at,), self.value(each), span) for at, each in enumerate(components)]
        return tree.InitListExpr(elements, None, span)

    def _list(self, node: c_ast.InitList) -> Expr:
        listed = self._cx.elements.get(node)
        if not listed:
            return tree.OperatorExpr(
                "", tuple([self.value(each) for each in node.exprs if type(each) is not c_ast.Constant])
            )
        elements = [tree.ListElement(path, self.value(element), self.span(element)) for path, element in listed]
        return tree.InitListExpr(elements, 0, elements[0].span)

    def _unary(self, node: c_ast.UnaryOp) -> Expr:
        cx, operator, operand = self._cx, node.op, node.expr
        if operator == "*":
            return tree.ReadExpr(self.address(node), cx.type_of(node), self.span(node))
        if operator == "&":
            symbol = cx.symbols.get(operand) if type(operand) is c_ast.ID else None
            if symbol and STATIC < symbol.depth < self._depth:
                return Static(GENERIC, symbol.name, operand.coord.span())
            address = self.address(operand)
            return tree.OperatorExpr("", (address,)) if cx.type_of(operand).space == spaces.UNKNOWN else address
        if operator in _STEPS:
            address, span = self.address(operand), self.span(operand)
            return tree.AssignExpr(address, cx.type_of(operand), 1, span, _STEPS[operator], operator[0] == "p")
        if operator in ("-", "~", "!"):
            return tree.OperatorExpr(operator, (self.value(operand),))
        return self.value(operand) if operator == "+" else fold(cx, node)

    def _assignment(self, node: c_ast.Assignment) -> Expr:
        target, value, operator = node.lvalue, self.value(node.rvalue), node.op[:-1]
        address, type_, span = self.address(target), self._cx.type_of(target), self.span(target)
        if self._cx.types.get(node) is INVALID:
            return tree.AssignExpr(address, type_.unqualified(), tree.OperatorExpr("", (value,)), span)
        assignment = tree.AssignExpr(address, type_, value, span, operator)
        if target is self._survey.probed:
            result = tree.ReadExpr(address, type_, span)
            return tree.SequenceExpr([assignment, probe(result)], result)
        return assignment

    def arguments(self, call: c_ast.FuncCall) -> list[tree.Actual]:
        return [tree.Actual(self.value(each), self._cx.type_of(each), self.span(each)) for each in call.args]

    def _call(self, node: c_ast.FuncCall) -> Expr:
        cx, callee, type_, span = self._cx, node.name, self._cx.type_of(node), self.span(node)
        if type_ is INVALID:
            return tree.OpaqueCallExpr("any", self.arguments(node), type_, span)
        if function := cx.symbols.get(node):
            role = self._survey.role_of(function)
            if role in (INERT, TOO_LONG):
                arguments = self.arguments(node)
                return tree.OpaqueCallExpr(
                    "plain" if role == INERT else "too long", arguments, type_, span, function.name
                )
            self.callees.add(key_of(function))
            return tree.CallExpr(key_of(function), self.arguments(node), function.type, span, is_pure=role == FORMULA)
        if type(callee) is not c_ast.ID or callee in cx.symbols:
            return self._nested(node)
        builtin = cx.dialect.builtin(callee.name)
        if builtin is None:
            return tree.OpaqueCallExpr(
                "undeclared", [_as_macro_argument(each) for each in self.arguments(node)], type_, span
            )
        if builtin.effect == "enqueue":
            return self._nested(node)
        return tree.BuiltinExpr(builtin, self.arguments(node), callee.coord, _last_flag(node))


def probe(pointer: tree.ReadExpr) -> tree.ClaimStmt:
    return tree.ClaimStmt(PROBE, pointer, (), pointer.span)


def _as_macro_argument(argument: tree.Actual) -> tree.Actual:
    """Adds the address to an argument that is a modifiable lvalue, since the callee may be a macro that assigns it."""
    value, type_ = argument.value, argument.type
    if type(value) is tree.ReadExpr and type_.kind != ARRAY and not type_.quals & CONST:
        return argument._replace(address=value.address)
    return argument


def _last_flag(call: c_ast.FuncCall) -> Token | None:
    last = call.args[0] if call.args and not call.coord.origin else None
    if type(last) is c_ast.BinaryOp and last.op == "|":
        last = last.right
    return last.coord if isinstance(last, c_ast.Constant | c_ast.ID) else None
