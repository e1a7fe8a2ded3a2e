"""Statements become the edges between a body's blocks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from pycparser import c_ast

from asspace.frontends.c.lowering.calls import Calls, Captured, Closure
from asspace.frontends.c.lowering.survey import Survey
from asspace.frontends.c.sema import symbols
from asspace.frontends.c.sema.constants import fold
from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.sema.symbols import STATIC, Symbol
from asspace.frontends.c.syntax import nodes
from asspace.frontends.c.syntax.nodes import BlockLiteral, Declaration, Declarator, FunctionDefinition, Node
from asspace.ir.graph import Body, Havoc, Load, Slot, Store, Value
from asspace.model.types import ARRAY, BLOCK, INTEGER

_HOLD_STATEMENTS: Final = (c_ast.Compound, c_ast.If, c_ast.For, c_ast.While, c_ast.DoWhile, c_ast.Label)


class Lowering(Calls):
    def __init__(self, cx: Context, survey: Survey, key: str, depth: int) -> None:
        super().__init__(cx, survey, key, depth)
        self.block_bodies: list[Body] = []
        self._labels: dict[object, int] = {}
        self._breaks: list[int] = []
        self._continues: list[int] = []

    def function(self, node: FunctionDefinition, name: str, parameters: Sequence[Symbol]) -> Body:
        slots = tuple([self._parameter(symbol) for symbol in parameters])
        probed = self.cx.symbols.get(self.survey.probed) if type(self.survey.probed) is Declarator else None
        if probed and probed.depth == self.depth and any(probed is symbol for symbol in parameters):
            self.probe(self.survey.probed, lambda: Load(self.variable(probed)))
        self.statement(node.body)
        return Body(self.key, name, slots, self.finish())

    def _parameter(self, symbol: Symbol) -> Slot:
        slot = self.slot(symbol)
        given = Load(slot)
        if (typed := self.typed(given, symbol.type.decayed(), symbol.name, slot.span)) is not given:
            self.promise(slot, lambda: Store(slot, typed, slot.span))
        return slot

    def _label(self, name: object) -> int:
        if name not in self._labels:
            self._labels[name] = self.builder.label()
        return self._labels[name]

    def statement(self, node: Node) -> None:
        match node:
            case c_ast.Assignment():
                self.run(node)
            case Declaration():
                for declarator in node.declarators:
                    self._declare(declarator)
            case c_ast.FuncCall():
                self.call(node, used=False)
            case c_ast.Compound() | c_ast.DeclList():
                for child in node:
                    self.statement(child)
            case c_ast.If():
                self._if(node)
            case c_ast.For() | c_ast.While() | c_ast.DoWhile():
                self._loop(node)
            case c_ast.Switch():
                self._switch(node)
            case c_ast.ID() if node not in self.cx.symbols:
                self.builder.add(Havoc(None))
            case _:
                self._jump_or_expression(node)

    def _jump_or_expression(self, node: Node) -> None:
        builder = self.builder
        match node:
            case c_ast.Return():
                self._return(node)
            case c_ast.Break() | c_ast.Continue():
                builder.jump(*(self._breaks if isinstance(node, c_ast.Break) else self._continues)[-1:])
            case c_ast.Goto():
                builder.jump(self._label(node.name))
            case c_ast.Label():
                builder.enter(self._label(node.name))
                self.statement(node.stmt)
            case c_ast.Case() | c_ast.Default():
                builder.enter(self._label(node))
                for child in node.stmts or ():
                    self.statement(child)
            case _:
                self.run(node)

    def _declare(self, declarator: Declarator) -> None:
        symbol, initializer = self.cx.symbols.get(declarator), declarator.init
        if symbol is None or symbol.kind != symbols.VARIABLE or symbol.depth == STATIC or initializer is None:
            return
        slot = self.slot(symbol)
        self.initialize(slot, symbol.type, initializer, slot.span)
        self.probe(declarator, lambda: Load(self.need(slot)))
        if isinstance(initializer, nodes.VectorLiteral) and len(initializer.parts) == symbol.type.length:
            self._split_vector(symbol, initializer.parts)
        if symbol.type.kind == BLOCK and (closure := self.closure(initializer)):
            self.closures[id(symbol)] = closure

    def _split_vector(self, symbol: Symbol, parts: list[Node]) -> None:
        """Coordinates are often kept as `(int2)(get_local_id(0), get_local_id(1))`."""
        if symbol.type.pointee.kind == INTEGER:
            components = self.components[id(symbol)] = {}
            for name, part in zip("xyzw", parts, strict=False):
                components[name] = self.builder.slot("", part.coord.span())
                self.keep(components[name], part)

    def _return(self, node: Node) -> None:
        value: Value = None
        if node.expr is not None:
            self.run(node.expr)
            type_ = self.cx.type_of(node.expr)
            if type_.kind in (INTEGER, ARRAY) or self.may_hold_address(type_):
                value = self.value(node.expr)
        self.builder.leave(value, node.coord.span() if node.expr is None else self.span(node.expr))

    def _if(self, node: Node) -> None:
        builder = self.builder
        end = builder.label()
        while isinstance(node, c_ast.If):
            then, otherwise = builder.label(), builder.label() if node.iffalse else end
            self.branch(node.cond, then, otherwise)
            builder.enter(then)
            self.statement(node.iftrue)
            node = node.iffalse
            if node is not None:
                builder.jump(end)
                builder.enter(otherwise)
        if node is not None:
            self.statement(node)
        builder.enter(end)

    def _loop(self, node: Node) -> None:
        builder = self.builder
        test, body, onward, end = (builder.label() for _ in range(4))
        is_for = isinstance(node, c_ast.For)
        if is_for and node.init is not None:
            self.statement(node.init)
        tests_last = isinstance(node, c_ast.DoWhile) or (is_for and self._runs_at_least_once(node))
        if not tests_last and node.cond is not None:
            builder.enter(test)
            self.branch(node.cond, body, end)
        builder.enter(body)
        self._breaks.append(end)
        self._continues.append(onward)
        self.statement(node.stmt)
        self._breaks.pop()
        self._continues.pop()
        builder.enter(onward)
        if is_for and node.next is not None:
            self.run(node.next)
        if tests_last:
            self.branch(node.cond, body, end)
        else:
            builder.jump(body if node.cond is None else test)
        builder.enter(end)

    def _runs_at_least_once(self, loop: Node) -> bool:
        """As `for (int i = 0; i < 4; ...)` does."""
        match loop.init, loop.cond:
            case c_ast.DeclList(decls=[Declaration(declarators=[counter])]), c_ast.BinaryOp(op="<" | "<=" | ">" | ">="):
                if counter.init is None or self.cx.symbols.get(loop.cond.left) is not self.cx.symbols.get(counter):
                    return False
                start, limit = fold(self.cx, counter.init), fold(self.cx, loop.cond.right)
                if start is not None and limit is not None:
                    return start < limit if loop.cond.op[0] == "<" else start > limit
        return False

    def _switch(self, node: Node) -> None:
        builder = self.builder
        self.run(node.cond)
        chosen = builder.slot("", node.coord.span())
        self.keep(chosen, node.cond)
        fallback = end = builder.label()
        for case in _cases(node.stmt):
            if isinstance(case, c_ast.Default):
                fallback = self._label(case)
                continue
            following = builder.label()
            builder.branch(self.equals(chosen, case.expr), self._label(case), following)
            builder.enter(following)
        builder.jump(fallback)
        self._breaks.append(end)
        self.statement(node.stmt)
        self._breaks.pop()
        builder.enter(end)

    def nested(self, node: Node) -> None:
        if isinstance(node, BlockLiteral):
            self._block_literal(node)
            return
        *before, last = node.body.block_items or [None]
        for statement in before:
            self.statement(statement)
        if last is not None:
            (self.run if isinstance(last, c_ast.FuncCall) else self.statement)(last)
            self.keep(self.temporary(node), last)

    def _block_literal(self, node: BlockLiteral) -> None:
        cx = self.cx
        captures: dict[int, Captured] = {}
        for name in _names(node.body):
            symbol = cx.symbols.get(name)
            if symbol and STATIC < symbol.depth <= self.depth and id(symbol) not in captures:
                captures[id(symbol)] = captured = Captured(
                    symbol, name.coord.span(), self.builder.slot("", name.coord.span())
                )
                address = self.variable(symbol)
                value = address if symbol.type.kind == ARRAY else Load(address)
                self.builder.add(Store(captured.copy, value, captured.use))
        listed = getattr(node.declarator.modifiers[-1], "args", None) if node.declarator.modifiers else None
        own = [cx.symbols.get(getattr(parameter, "declarator", None)) for parameter in listed.params] if listed else []
        inner = Lowering(cx, self.survey, f"{self.key}^{len(self.closures)}", self.depth + 1)
        body = inner.function(node, "", [*(captured.symbol for captured in captures.values()), *filter(None, own)])
        self.block_bodies += [*inner.block_bodies, body]
        self.closures[node] = Closure(body.key, list(captures.values()))


def _cases(node: Node) -> Iterator[Node]:
    """The labels of one `switch`, wherever they stand in its body."""
    is_label = isinstance(node, c_ast.Case | c_ast.Default)
    if is_label:
        yield node
    if is_label or isinstance(node, _HOLD_STATEMENTS):
        for child in node:
            yield from _cases(child)


def _names(root: Node) -> Iterator[Node]:
    """The identifiers that are evaluated in a tree, in order."""
    waiting = [root]
    while waiting:
        match node := waiting.pop():
            case c_ast.ID():
                yield node
            case Declaration():
                waiting += [declarator.init for declarator in reversed(node.declarators)]
            case FunctionDefinition() | nodes.StatementExpression():
                waiting.append(node.body)
            case nodes.VectorLiteral():
                waiting += reversed(node.parts)
            case c_ast.FuncCall():
                waiting += [*reversed(node.args), node.name]
            case c_ast.StructRef():
                waiting.append(node.name)
            case c_ast.UnaryOp(op="sizeof") | nodes.OpaqueStatement() | nodes.TypeName():
                pass
            case c_ast.Node():
                waiting += [child for _, child in reversed(node.children())]
