"""Where an expression starts, and how Clang writes it in a message."""

from pycparser import c_ast

from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.syntax.nodes import Node, VectorLiteral
from asspace.model.spelling import spell
from asspace.model.tokens import Token

_FIRST_OPERAND: dict[type[Node], str] = {
    c_ast.ArrayRef: "name",
    c_ast.StructRef: "name",
    c_ast.FuncCall: "name",
    c_ast.BinaryOp: "left",
    c_ast.Assignment: "lvalue",
    c_ast.TernaryOp: "cond",
}


def first_token(cx: Context, node: Node) -> Token:
    while node not in cx.parentheses:
        if field := _FIRST_OPERAND.get(type(node)):
            node = getattr(node, field)
        elif type(node) is c_ast.ExprList and node.exprs:
            node = node.exprs[0]
        elif type(node) is c_ast.UnaryOp and node.op in ("p++", "p--"):
            node = node.expr
        else:
            return node.coord
    return cx.parentheses[node]


def main_token(cx: Context, node: Node) -> Token:
    """Clang's location for a whole expression: its operator or member name, or else its first token."""
    if node in cx.parentheses:
        return cx.parentheses[node]
    match node:
        case c_ast.BinaryOp() | c_ast.UnaryOp() | c_ast.Assignment() | c_ast.StructRef():
            return node.coord
        case c_ast.ArrayRef():
            return main_token(cx, node.name)
        case VectorLiteral(opening=opening):
            return opening
    return first_token(cx, node)


def written(cx: Context, node: Node) -> str:
    text = _written(cx, node)
    return f"({text})" if node in cx.parentheses else text


def _written(cx: Context, node: Node) -> str:
    match node:
        case c_ast.ID():
            return node.name
        case c_ast.Constant():
            return node.value
        case c_ast.BinaryOp():
            return f"{written(cx, node.left)} {node.op} {written(cx, node.right)}"
        case c_ast.Assignment():
            return f"{written(cx, node.lvalue)} {node.op} {written(cx, node.rvalue)}"
        case c_ast.UnaryOp(op="p++" | "p--"):
            return f"{written(cx, node.expr)}{node.op[1:]}"
        case c_ast.UnaryOp():
            return f"{node.op}{written(cx, node.expr)}"
        case c_ast.TernaryOp() if node.iftrue:
            return f"{written(cx, node.cond)} ? {written(cx, node.iftrue)} : {written(cx, node.iffalse)}"
        case c_ast.ArrayRef():
            return f"{written(cx, node.name)}[{written(cx, node.subscript)}]"
        case c_ast.StructRef():
            return f"{written(cx, node.name)}{node.type}{node.field}"
        case c_ast.FuncCall():
            return f"{written(cx, node.name)}({', '.join(written(cx, argument) for argument in node.args)})"
        case c_ast.Cast():
            return f"({spell(cx.type_of(node), cx.dialect)}){written(cx, node.expr)}"
    return "..."
