"""Translates C's statements, functions and block literals into the typed tree."""

from __future__ import annotations

import weakref
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from pycparser import c_ast

from asspace.frontends.c.closed import closed
from asspace.frontends.c.sema import symbols
from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.sema.functions import TypedFunction
from asspace.frontends.c.sema.launch import constant_named, facts_of
from asspace.frontends.c.sema.source_text import first_token
from asspace.frontends.c.sema.symbols import STATIC, Symbol
from asspace.frontends.c.syntax import nodes
from asspace.frontends.c.syntax.nodes import BlockLiteral, Declaration, Declarator, Node
from asspace.frontends.c.translation.expressions import ExpressionTranslator, probe
from asspace.frontends.c.translation.survey import Survey, key_of
from asspace.ir import tree
from asspace.ir.graph import Havoc, Slot
from asspace.ir.launch import LaunchFacts
from asspace.ir.tree import Expr, Stmt
from asspace.model.arithmetic import VOID
from asspace.model.builtins import ASSUMPTIONS
from asspace.model.diagnostics import Span
from asspace.model.spaces import CONSTANT, GLOBAL, LOCAL
from asspace.model.tokens import extents
from asspace.model.types import ARRAY, BLOCK, FUNCTION, POINTER, RECORD, VECTOR, Type


def translate(cx: Context, function: TypedFunction, survey: Survey) -> tuple[list[tree.FunctionTree], set[str]]:
    """Returns the trees of a function and of its block literals, and the keys of the functions that they call."""
    is_kernel, body = function.place == "kernel", function.node.body
    is_searched = is_kernel and survey.concerns_group
    translator = FunctionTranslator(cx, survey, key_of(function.symbol), depth=0, marks_boundaries=is_searched)
    names, span = [each.name for each in function.parameters], function.node.declarator.coord.span()
    launch = LaunchFacts() if function.place == "function" else facts_of(cx, function.symbol.name, names, span)
    if not (survey.needs_tree or survey.may_miss_a_flag or (is_searched and launch.group)):
        body = c_ast.Compound((body.block_items or [])[: survey.group_statements if is_searched else 0])
    own = translator.function(function.symbol.name, function.parameters, body)._replace(
        kernel=is_kernel,
        local=survey.local and Slot(0, survey.local[1].name, LOCAL, survey.local[0]),
        concerns_pointers=survey.needs_tree,
        concerns_group=survey.concerns_group,
        span=span,
        extent=extents([function.node.declarator.coord, function.node.tokens[-1]])[0],
        launch=launch,
    )
    return [*translator.block_trees, own], survey.callees if survey.needs_tree else translator.callees


class _Block(NamedTuple):
    """A block literal. Its function takes the copies of its captures before its own parameters."""

    key: str
    copies: Sequence[tuple[str, tree.Local]]

    def arguments(self) -> list[tree.Actual]:
        return [tree.Actual(tree.ReadExpr(copy, copy.type, copy.span), VOID, copy.span) for _, copy in self.copies]


class FunctionTranslator:
    def __init__(self, cx: Context, survey: Survey, key: str, depth: int, *, marks_boundaries: bool = False) -> None:
        self._marks_boundaries = marks_boundaries
        self._cx, self._survey, self._key, self._depth = cx, survey, key, depth
        weak = weakref.proxy(self)  # A cycle would keep all the unit's tokens until the next collection.
        self._expressions = ExpressionTranslator(cx, survey, depth, lambda node: weak._nested(node))
        self._value, self.callees = self._expressions.value, self._expressions.callees
        self.block_trees: list[tree.FunctionTree] = []
        self._blocks: dict[object, _Block] = {}
        """The blocks by their literal, and by the identity of any variable that they initialise, which is constant."""
        self._cases: list[c_ast.Case | c_ast.Default] = []

    def function(self, name: str, parameters: Sequence[Symbol], body: Node | None) -> tree.FunctionTree:
        survey, records = self._survey, self._cx.records
        own = [self._expressions.local(symbol) for symbol in parameters]
        statements: list[Stmt] = [
            probe(tree.ReadExpr(local, local.type, local.span))
            for symbol, local in zip(parameters, own, strict=True)
            if type(survey.probed) is Declarator and symbol is self._cx.symbols[survey.probed]
        ]
        statements += self._statements(body)
        own[:0] = [self._expressions.local(symbol) for symbol, _ in self._expressions.captures.values()]
        return tree.FunctionTree(
            self._key, name, own, statements, records.holds_pointers, records.layouts, survey.casts_integers
        )

    def _statements(self, node: Node | None) -> list[Stmt]:
        found: list[Stmt] = []
        if node is not None:
            self._add(node, found)
        return found

    def _add(self, node: Node, to: list[Stmt]) -> None:
        match node:
            case c_ast.FuncCall(name=c_ast.ID(name=name), args=[test]) if name in ASSUMPTIONS:
                to.append(self._assumption(node, test))
            case c_ast.StaticAssert():
                if isinstance(value := closed(node.cond, partial(constant_named, self._cx)), tuple):
                    to.append(tree.AssumeStmt(value))
            case c_ast.Assignment() | c_ast.FuncCall():
                to.append(self._value(node))
            case Declaration():
                for declarator in node.declarators:
                    self._declare(declarator, to)
            case c_ast.Compound() | c_ast.DeclList():
                for child in node:
                    if self._marks_boundaries and type(node) is c_ast.Compound:
                        to += self._boundary(child)
                    self._add(child, to)
            case c_ast.Label():
                to.append(tree.LabelStmt(node.name))
                self._add(node.stmt, to)
            case c_ast.Case() | c_ast.Default():
                self._cases.append(node)
                to.append(tree.LabelStmt(node))
                for child in node.stmts or ():
                    self._add(child, to)
            case _:
                to.append(self._statement(node))

    def _assumption(self, call: c_ast.FuncCall, test: Node) -> Stmt:
        """Translates a call such as `assert(test)` into an assumption.

        It stays an ordinary call if the program declares the function, or if it tests a pointer, which says nothing
        about any integer.
        """
        if call in self._cx.symbols or self._cx.type_of(test).kind in (POINTER, ARRAY):
            return self._value(call)
        match test:
            case c_ast.BinaryOp(op="&&", right=c_ast.Constant(type="string")):
                test = test.left
        return tree.AssumeStmt(self._value(test))

    def _boundary(self, node: Node) -> list[Stmt]:
        """Marks where a statement can be inserted.

        That is never in a macro, or before a label that a jump may lead to.
        """
        if not isinstance(node, Declaration | c_ast.Assignment | c_ast.FuncCall | c_ast.If | c_ast.For | c_ast.While):
            return []
        first = first_token(self._cx, node)
        return [] if first.origin else [tree.BoundaryStmt(first.span())]

    def _statement(self, node: Node) -> Stmt:
        match node:
            case c_ast.If():
                branches = []
                rest: Node | None = node
                while isinstance(rest, c_ast.If):
                    branches.append((self._value(rest.cond), self._statements(rest.iftrue)))
                    rest = rest.iffalse
                return tree.IfStmt(branches, self._statements(rest))
            case c_ast.For():
                start, test = self._statements(node.init), self._value(node.cond) if node.cond else 1
                step = [tree.SavedExpr(self._value(node.next))] if node.next else []
                return tree.LoopStmt(test, self._statements(node.stmt), start, step)
            case c_ast.While() | c_ast.DoWhile():
                test = self._value(node.cond)
                return tree.LoopStmt(test, self._statements(node.stmt), tests_last=type(node) is c_ast.DoWhile)
            case c_ast.Switch():
                return self._switch(node)
            case c_ast.Return(expr=None):
                return tree.ReturnStmt(None, VOID, node.coord.span())
            case c_ast.Return(expr=Node() as value):
                return tree.ReturnStmt(self._value(value), self._cx.type_of(value), self._expressions.span(value))
            case c_ast.Break() | c_ast.Continue():
                return tree.JumpStmt("break" if type(node) is c_ast.Break else "continue")
            case c_ast.Goto():
                return tree.JumpStmt(tree.LabelStmt(node.name))
            case c_ast.ID() if node not in self._cx.symbols:
                return Havoc(None)
        return self._value(node)

    def _declare(self, declarator: Declarator, to: list[Stmt]) -> None:
        symbol, initializer = self._cx.symbols.get(declarator), declarator.init
        if symbol is None or symbol.kind != symbols.VARIABLE or symbol.depth == STATIC or initializer is None:
            return
        local = self._expressions.local(symbol)
        listed = initializer.exprs if type(initializer) is c_ast.InitList else ()
        is_vector = local.type.kind == VECTOR and len(listed) == local.type.length
        value = self._expressions.vector(listed, local.span) if is_vector else self._value(initializer)
        to.append(tree.AssignExpr(local, local.type, value, local.span))
        if declarator is self._survey.probed:
            to.append(probe(tree.ReadExpr(local, local.type, local.span)))
        if symbol.type.kind == BLOCK and (block := self._block(initializer)):
            self._blocks[id(symbol)] = block

    def _switch(self, node: c_ast.Switch) -> tree.SwitchStmt:
        value, outer, self._cases = self._value(node.cond), self._cases, []
        body = self._statements(node.stmt)
        labels, self._cases = self._cases, outer
        cases = [(self._value(label.expr), tree.LabelStmt(label)) for label in labels if type(label) is c_ast.Case]
        default = next((tree.LabelStmt(label) for label in labels if type(label) is c_ast.Default), None)
        return tree.SwitchStmt(value, cases, default, body, node.coord.span())

    def _nested(self, node: Node) -> Expr:
        match node:
            case BlockLiteral():
                return self._block_literal(node)
            case nodes.StatementExpression(body=c_ast.Compound(block_items=[*before, last])):
                statements = [each for statement in before for each in self._statements(statement)]
                *more, value = self._statements(last) or [None]
                if isinstance(
                    value, tree.ReadExpr | tree.OffsetExpr | tree.OperatorExpr | tree.CastExpr | tree.CallExpr
                ):
                    return tree.SequenceExpr(statements + more, value)
                return tree.SequenceExpr([*statements, *more, value], None)
            case c_ast.FuncCall():
                return self._indirect_call(node)
        return None

    # Blocks

    def _block(self, node: Node) -> _Block | None:
        return self._blocks.get(id(self._cx.symbols.get(node)) if type(node) is c_ast.ID else node)

    def _block_literal(self, node: BlockLiteral) -> Expr:
        last = node.declarator.modifiers[-1] if node.declarator.modifiers else None
        listed = last.args.params if type(last) is c_ast.FuncDecl and last.args else []
        own = [self._cx.symbols.get(parameter.declarator) for parameter in listed if type(parameter) is nodes.TypeName]
        inner = FunctionTranslator(self._cx, self._survey, f"{self._key}^{len(self._blocks)}", self._depth + 1)
        function = inner.function("", [*filter(None, own)], node.body)
        function = function._replace(span=node.coord.span(), extent=extents([node.coord, node.tokens[-1]])[0])
        self.block_trees += [*inner.block_trees, function]
        copies, copying = [], []
        for symbol, use in inner._expressions.captures.values():
            copy = tree.Local("", symbol.type.decayed().unqualified(), use)
            value = tree.ReadExpr(self._expressions.variable(symbol, use), symbol.type, use)
            copies.append((symbol.name, copy))
            copying.append(tree.AssignExpr(copy, copy.type, value, use))
        self._blocks[node] = _Block(function.key, copies)
        return tree.SequenceExpr(copying, None)

    def _indirect_call(self, node: c_ast.FuncCall) -> Expr:
        """Translates a call of a block, of `enqueue_kernel`, or of any other expression that is no function's name."""
        callee, arguments = self._value(node.name), self._expressions.arguments(node)
        type_, span = self._cx.type_of(node), self._expressions.span(node)
        if block := self._block(node.name):
            call = tree.CallExpr(block.key, [*block.arguments(), *arguments], Type(FUNCTION, base=type_), span)
            return tree.SequenceExpr([callee], call)
        if type(node.name) is not c_ast.ID or node.name in self._cx.symbols:
            return tree.SequenceExpr([callee], tree.OpaqueCallExpr("any", arguments, type_, span))
        # An enqueued block runs after this work-item and its group may have ended.
        statements: list[Stmt] = [tree.SavedExpr(argument.value) for argument in arguments]
        for block in filter(None, map(self._block, node.args)):
            for name, copy in block.copies:
                for path, pointer in self._pointers_in(copy, copy.type, name):
                    statements.append(tree.ClaimStmt("capture", pointer, (GLOBAL, CONSTANT), copy.span, path, span))
            statements.append(
                tree.CallExpr(block.key, block.arguments(), Type(FUNCTION, base=VOID), span, detached=True)
            )
        return tree.SequenceExpr(statements, None)

    def _pointers_in(self, address: Expr, type_: Type, name: str) -> Iterator[tuple[str, Expr]]:
        records, span = self._cx.records, Span("", 0, 0)
        if type_.kind == POINTER:
            yield name, tree.ReadExpr(address, type_, span)
        elif type_.kind == ARRAY:
            element = tree.OffsetExpr(tree.ReadExpr(address, type_, span), None, type_.pointee)
            yield from self._pointers_in(element, type_.pointee, name)
        elif type_.kind == RECORD and records.holds_pointers(type_):
            for member in records.by_name(type_).values():
                if member.type.element.key != type_.key:
                    part = tree.MemberExpr(address, type_, member.name, member.type, member.span)
                    yield from self._pointers_in(part, member.type, f"{name}.{member.name}")
