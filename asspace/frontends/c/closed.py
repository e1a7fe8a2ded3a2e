"""The C expressions of attributes and of the configuration, as the closed expressions of `ir.launch`."""

from __future__ import annotations

from collections.abc import Callable

from pycparser import c_ast

from asspace.dialects import dialect_for
from asspace.frontends.c.syntax.cursor import NotUnderstoodError
from asspace.frontends.c.syntax.nodes import Node
from asspace.frontends.c.syntax.parser import Parser
from asspace.frontends.launch_facts import EXTREMA, choice, operation
from asspace.ir.tree import Expr
from asspace.model.arithmetic import integer_value
from asspace.model.dialects import Dialect
from asspace.model.integers import UNARY
from asspace.model.targets import DEFAULT_TARGET
from asspace.model.tokens import NO_FILE, Token
from asspace.preprocess.lexer import lex
from asspace.preprocess.text import Syntax


def from_text(text: str, leaf: Callable[[str], Expr]) -> Expr:
    """Parses one integer expression, or returns None. `leaf` gives the value of a name."""
    values = from_tokens(lex(text, Syntax(), NO_FILE, ((0, 0),)), dialect_for("c", (), DEFAULT_TARGET), leaf)
    return values[0] if len(values) == 1 else None


def from_tokens(tokens: list[Token], dialect: Dialect, leaf: Callable[[str], Expr]) -> list[Expr]:
    """Parses a comma-separated list of expressions. The result is empty if they do not parse."""
    try:
        nodes = Parser(tokens, dialect, lambda _: None).arguments() if tokens else []
        return [closed(node, leaf) for node in nodes]
    except (NotUnderstoodError, RecursionError):
        return []


def closed(node: Node, leaf: Callable[[str], Expr]) -> Expr:
    match node:
        case c_ast.Constant(type="number"):
            return integer_value(node.value)
        case c_ast.ID() | c_ast.StructRef() | c_ast.ArrayRef():
            return leaf(name) if (name := _path(node)) else None
        case c_ast.UnaryOp() if node.op in UNARY:
            return operation(node.op, closed(node.expr, leaf))
        case c_ast.BinaryOp():
            return operation(node.op, closed(node.left, leaf), closed(node.right, leaf))
        case c_ast.TernaryOp():
            return choice(*(closed(each, leaf) for each in (node.cond, node.iftrue or node.cond, node.iffalse)))
        case c_ast.Cast():
            is_wide = {"int", "long", "unsigned", "signed"}.issuperset(node.to_type.specifiers.keywords)
            return closed(node.expr, leaf) if is_wide else None
        case c_ast.FuncCall(name=c_ast.ID(name=name), args=[one, other]) if name in EXTREMA:
            return operation(name, closed(one, leaf), closed(other, leaf))
    return None


def _path(node: Node) -> str | None:
    """The name of a variable or of a part of one, as in `args.shape[0]`."""
    match node:
        case c_ast.ID():
            return node.name
        case c_ast.StructRef(type=".") if whole := _path(node.name):
            return f"{whole}.{node.field}"
        case c_ast.ArrayRef(subscript=c_ast.Constant(type="number", value=index)) if whole := _path(node.name):
            return f"{whole}[{integer_value(index)}]"
    return None
