"""Statements. They open scopes and hold expressions, but have no checks of their own."""

from pycparser import c_ast

from asspace.frontends.c.sema import symbols
from asspace.frontends.c.sema.context import TYPERS, Context, typer
from asspace.frontends.c.sema.expressions import as_value
from asspace.frontends.c.sema.symbols import Symbol
from asspace.frontends.c.sema.typenames import undefined_macro
from asspace.frontends.c.syntax.nodes import OpaqueStatement, StatementExpression, Unparsed
from asspace.model.arithmetic import VOID
from asspace.model.diagnostics import Gap
from asspace.model.tokens import extents, looks_like_macro
from asspace.model.types import ANYTHING, Type

_Control = c_ast.If | c_ast.While | c_ast.DoWhile | c_ast.Switch | c_ast.Case | c_ast.Default | c_ast.Label
_Leaf = c_ast.Break | c_ast.Continue | c_ast.Goto | c_ast.EmptyStatement | c_ast.StaticAssert | OpaqueStatement


@typer
def _statement(cx: Context, node: _Control | c_ast.DeclList | c_ast.Compound | c_ast.For) -> Type:
    """Returns the type of the last child, which is the value of a statement expression."""
    last, is_scope = VOID, isinstance(node, (c_ast.Compound, c_ast.For))
    if is_scope:
        cx.names.enter()
    for child in node:
        last = TYPERS[child.__class__](cx, child)
    if is_scope:
        cx.names.leave()
    return last


@typer
def _leaf(cx: Context, node: _Leaf) -> Type:
    return VOID


@typer
def _statement_expression(cx: Context, node: StatementExpression) -> Type:
    type_ = cx.types[node] = as_value(cx.visit(node.body))
    return type_


@typer
def _unparsed(cx: Context, node: Unparsed) -> Type:
    """Skipped code may declare a variable that hides an outer one, so outer variables that it names become unknown."""
    cx.gaps += _gaps(cx, node)
    for name in dict.fromkeys(token.value for token in node.tokens) if cx.outermost else ():
        symbol = cx.names[name]
        if symbol and symbol.kind in (symbols.VARIABLE, symbols.PARAMETER) and not cx.names.declared_here(name):
            cx.names.declare(name, Symbol(symbols.VARIABLE, name, ANYTHING))
    return ANYTHING


def _gaps(cx: Context, node: Unparsed) -> list[Gap]:
    """Returns a gap for each file that the skipped tokens come from."""
    first, *rest = node.tokens
    if rest and rest[0].value == "(" and looks_like_macro(first.value) and cx.names[first.value] is None:
        cx.undeclared[first.value] = None
        return [undefined_macro(first, "the code")._replace(span=span) for span in extents(node.tokens)]
    at, reason = node.coord.span(), f"cannot parse the code at '{node.coord.value}'"
    return [
        Gap(span, "syntax not understood", reason, failed_at=at if at.file == span.file else None)
        for span in extents(node.tokens)
    ]
