"""Constant folding, and tests for constant expressions. The expression must have been typed already."""

from pycparser import c_ast

from asspace.frontends.c.sema import symbols
from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.sema.source_text import main_token
from asspace.frontends.c.syntax.nodes import Node, VectorLiteral
from asspace.model import spaces
from asspace.model.arithmetic import integer_value, literal_type, wrapped
from asspace.model.integers import UNARY, compute
from asspace.model.tokens import Token
from asspace.model.types import ARRAY, CONST, FUNCTION, INTEGER, POINTER, SAMPLER, UNKNOWN, VOID


def fold(cx: Context, node: Node, *, variables: bool = True) -> int | None:
    """Returns an integer expression's value, if known. With `variables` false, const variables are not folded."""
    value = _fold(cx, node, variables)
    return int(value) if value is not None and value.bit_length() <= 64 else None


def _fold(cx: Context, node: Node, variables: bool) -> int | None:
    match node:
        case c_ast.Constant(type="number"):
            return integer_value(node.value)
        case c_ast.ID() if node in cx.symbols:
            symbol = cx.symbols[node]
            return symbol.value if variables or symbol.kind == symbols.ENUMERATOR else None
        case c_ast.BinaryOp():
            right = fold(cx, node.right, variables=variables)
            left = None if right is None else fold(cx, node.left, variables=variables)
            return None if left is None or right is None else compute(node.op, left, right)
        case c_ast.UnaryOp(op="sizeof"):
            return cx.records.layouts.size(cx.types[node.expr])
        case c_ast.UnaryOp() if node.op in UNARY:
            operand = fold(cx, node.expr, variables=variables)
            return None if operand is None else UNARY[node.op](operand)
        case c_ast.TernaryOp():
            condition = fold(cx, node.cond, variables=variables)
            chosen = (node.iftrue or node.cond) if condition else node.iffalse
            return None if condition is None else fold(cx, chosen, variables=variables)
        case c_ast.Cast() if cx.type_of(node).kind == INTEGER:
            operand = fold(cx, node.expr, variables=variables)
            return None if operand is None else wrapped(operand, cx.type_of(node))
    return None


def is_null(cx: Context, node: Node) -> bool:
    """Whether a node may be a null pointer constant: a zero, bare or cast to a `void *` without qualifiers.

    In OpenCL a const variable can be part of one. Under the cast, a constant of unknown value counts as zero.
    """
    type_ = cx.type_of(node)
    if not (isinstance(node, c_ast.Cast) and type_.kind == POINTER):
        return type_.kind == INTEGER and fold(cx, node, variables=cx.dialect.is_opencl) == 0
    pointee, operand = type_.pointee, node.expr
    if pointee.kind != VOID or pointee.quals or pointee.space != cx.pointee_space:
        return False
    if cx.type_of(operand).kind not in (INTEGER, UNKNOWN) or isinstance(operand, c_ast.ExprList):
        return False
    value = fold(cx, operand)
    if value is None:
        return not _varies(cx, operand)
    return value == 0 and (cx.dialect.is_opencl or fold(cx, operand, variables=False) == 0)


def is_not_integer_constant(cx: Context, node: Node) -> bool:
    if isinstance(node, c_ast.Constant):
        return node.type == "string" or literal_type(node.value).kind not in (INTEGER, UNKNOWN)
    return first_varying(cx, node) is not None


def first_varying(cx: Context, node: Node) -> Token | None:
    """Finds the first element of an initialiser that is certainly not a compile-time constant."""
    if isinstance(node, c_ast.NamedInitializer):
        return first_varying(cx, node.expr)
    if isinstance(node, c_ast.CompoundLiteral):
        return first_varying(cx, node.init)
    if isinstance(node, c_ast.InitList):
        for element in node.exprs:
            if type(element) is not c_ast.Constant and (token := first_varying(cx, element)):
                return token
        return None
    return main_token(cx, node) if _varies(cx, node) else None


def _varies(cx: Context, node: Node) -> bool:
    if cx.type_of(node).kind in (ARRAY, FUNCTION):
        return _address_varies(cx, node)
    match node:
        case c_ast.ID():
            symbol = cx.symbols.get(node)
            if symbol is None or symbol.kind == symbols.ENUMERATOR or symbol.type.space == spaces.UNKNOWN:
                return False
            fixed = symbol.type.quals & CONST or symbol.type.space == spaces.CONSTANT
            if not fixed or symbol.kind == symbols.PARAMETER or symbol.type.kind == SAMPLER:
                return True
            # Removing the entry ends the recursion in `const int n = n;`.
            value = cx.initializers.pop(id(symbol), None)
            if value is None or first_varying(cx, value) is None:
                return False
            cx.initializers[id(symbol)] = value
            return True
        case c_ast.FuncCall(name=c_ast.ID(name=name)):
            return node in cx.symbols or (cx.dialect.builtin(name) is not None and not name.startswith("as_"))
        case VectorLiteral():
            return any(_varies(cx, part) for part in node.parts)
        case c_ast.UnaryOp(op="&"):
            return _address_varies(cx, node.expr)
        case c_ast.Assignment() | c_ast.UnaryOp(op="++" | "--" | "p++" | "p--"):
            return True
        case c_ast.UnaryOp():
            return (node.op in UNARY or node.op == "*") and _varies(cx, node.expr)
        case c_ast.BinaryOp():
            return _varies(cx, node.left) or (node.op not in ("&&", "||") and _varies(cx, node.right))
        case c_ast.TernaryOp():
            return _varies(cx, node.cond)
        case c_ast.Cast():
            return _varies(cx, node.expr)
        case c_ast.ArrayRef():
            fixed = cx.type_of(node).quals & CONST or cx.type_of(node).space in (spaces.CONSTANT, spaces.UNKNOWN)
            moves = cx.type_of(node.name).kind == POINTER and _varies(cx, node.name)
            return not fixed or moves or _varies(cx, node.subscript)
        case c_ast.StructRef():
            return _varies(cx, node.name)
    return False


def _address_varies(cx: Context, node: Node) -> bool:
    match node:
        case c_ast.ID():
            return node in cx.symbols and cx.symbols[node].depth != symbols.STATIC
        case c_ast.ArrayRef():
            return _varies(cx, node.name) or _varies(cx, node.subscript)
        case c_ast.StructRef():
            return _address_varies(cx, node.name) if node.type == "." else _varies(cx, node.name)
    return False
