"""The types of unary and binary operators, and assignments."""

from typing import Literal

from pycparser import c_ast

from asspace.frontends.c.sema import symbols
from asspace.frontends.c.sema.constants import is_null
from asspace.frontends.c.sema.context import TYPERS, Context, typer
from asspace.frontends.c.sema.conversions import convert, fix_with_cast
from asspace.frontends.c.sema.expressions import as_value, captured_symbol
from asspace.frontends.c.sema.generic import suspect_mismatch
from asspace.frontends.c.sema.source_text import written
from asspace.frontends.c.sema.symbols import INVALID
from asspace.frontends.c.sema.unjudged import note_meeting
from asspace.frontends.c.syntax.nodes import Node
from asspace.model import spaces, types
from asspace.model.arithmetic import INT, NUMBERS, common_type, promoted, size_type, truth_type
from asspace.model.integers import COMPARISONS
from asspace.model.sites import Capture, OpaqueOperation, PointerOperation, Write
from asspace.model.types import (
    ANYTHING,
    ARRAY,
    ATOMIC,
    BLOCK,
    CONST,
    FUNCTION,
    IMAGE,
    INTEGER,
    PIPE,
    POINTER,
    SAMPLER,
    UNKNOWN,
    VECTOR,
    Type,
    pointer_to,
)

_RECORDED = frozenset({spaces.CONSTANT, spaces.LOCAL, spaces.GENERIC})
"""The spaces in which a write is either wrong or of interest to the search for races."""

_OPAQUE = frozenset({IMAGE, SAMPLER, PIPE, BLOCK, ATOMIC})
_BOOLEAN_OPERATORS = frozenset({*COMPARISONS, "&&", "||"})
_INCREMENTS = frozenset({"++", "--", "p++", "p--"})


@typer
def _binary(cx: Context, node: c_ast.BinaryOp) -> Type:
    left = TYPERS[node.left.__class__](cx, node.left)
    right = TYPERS[node.right.__class__](cx, node.right)
    key = (left.name, node.op, right.name)
    if left.kind in NUMBERS and right.kind in NUMBERS:
        return cx.arithmetic.get(key) or cx.arithmetic.setdefault(key, _arithmetic(left, node.op, right))
    type_ = cx.types[node] = _binary_on_others(cx, node, left, right)
    return type_


def _arithmetic(left: Type, operator: str, right: Type) -> Type:
    if operator in ("<<", ">>") and right.kind != VECTOR:
        return common_type(left, left)
    result = common_type(left, right)
    return truth_type(result) if operator in _BOOLEAN_OPERATORS else result


def _binary_on_others(cx: Context, node: c_ast.BinaryOp, left: Type, right: Type) -> Type:
    operator = node.op
    if left is INVALID or right is INVALID or not _operands_are_valid(cx, node, left, right):
        return INVALID
    left, right = as_value(left), as_value(right)
    if operator in COMPARISONS or (operator == "-" and not _is_integer(node.right, right)):
        note_meeting(cx, node, left, right)
    if left.kind == right.kind == POINTER and (operator == "-" or operator in COMPARISONS):
        suspect_mismatch(cx, left.pointee, right.pointee)
        nulls = operator != "-" and (is_null(cx, node.left) or is_null(cx, node.right))
        if not nulls and not cx.judge(PointerOperation(node.coord, operator, left, right)):
            return INVALID
        return size_type(cx.dialect, signed=True) if operator == "-" else INT
    if left.kind == POINTER and (operator == "+" or (operator == "-" and _is_integer(node.right, right))):
        return left
    if right.kind == POINTER and operator == "+":
        return right
    return INT if operator in _BOOLEAN_OPERATORS and POINTER in (left.kind, right.kind) else ANYTHING


def _is_integer(node: Node, type_: Type) -> bool:
    """Whether an operand is an integer. No operator but `+` and `-` gives a pointer, even on unknown operands."""
    return type_.kind == INTEGER or (isinstance(node, c_ast.BinaryOp) and node.op not in "+-")


def _operands_are_valid(cx: Context, node: c_ast.UnaryOp | c_ast.BinaryOp | c_ast.Assignment, *operands: Type) -> bool:
    if not any(operand.kind in _OPAQUE for operand in operands):
        return True
    return cx.judge(OpaqueOperation(node.coord, node.op.removeprefix("p"), operands))


@typer
def _unary(cx: Context, node: c_ast.UnaryOp) -> Type:
    failures = cx.failed_casts
    operand = TYPERS[node.expr.__class__](cx, node.expr)
    operator = node.op
    if operator[-1].isalpha() or operator[0] == "_":
        cx.types[node.expr] = operand
        type_ = INVALID if cx.failed_casts != failures else INT if operator == "vec_step" else size_type(cx.dialect)
    elif operand is INVALID or (operand.kind in _OPAQUE and not _operands_are_valid(cx, node, operand)):
        type_ = INVALID
    elif operator == "&":
        type_ = _address(cx, node, operand)
    elif operator == "*":
        type_ = operand.pointee if operand.kind in (POINTER, ARRAY) else ANYTHING
    elif operator in _INCREMENTS:
        type_ = as_value(operand) if _writable(cx, node, node.expr, operand) else INVALID
    elif operator == "!" and operand.kind != UNKNOWN:
        type_ = truth_type(operand)
    else:
        type_ = promoted(operand) if operand.kind in NUMBERS else ANYTHING
    cx.types[node] = type_
    return type_


def _address(cx: Context, node: c_ast.UnaryOp, operand: Type) -> Type:
    if (captured := captured_symbol(cx, node.expr)) and cx.dialect.is_opencl:
        if cx.options.capture_addresses:
            return pointer_to(captured.type.in_space(spaces.GENERIC))
        if not cx.judge(Capture(node.expr.coord, "address", captured.name, operand)):
            return INVALID
    if isinstance(node.expr, c_ast.UnaryOp) and node.expr.op == "*" and operand != ANYTHING:
        return as_value(cx.type_of(node.expr.expr))
    if operand.kind == UNKNOWN and not operand.name:
        operand = operand._replace(name=f"typeof ({written(cx, node.expr)})")
    return pointer_to(operand) if operand.space != spaces.UNKNOWN or operand.kind != UNKNOWN else ANYTHING


@typer
def _assignment(cx: Context, node: c_ast.Assignment) -> Type:
    target = TYPERS[node.lvalue.__class__](cx, node.lvalue)
    source = TYPERS[node.rvalue.__class__](cx, node.rvalue)
    if target.kind in NUMBERS and source.kind in NUMBERS and not target.quals and target.space not in _RECORDED:
        key = (target.name, "=", "")
        return cx.arithmetic.get(key) or cx.arithmetic.setdefault(key, target.unqualified()._replace(alias=None))
    valid = (
        target is not INVALID
        and source is not INVALID
        and _operands_are_valid(cx, node, target, source)
        and _writable(cx, node, node.lvalue, target)
    )
    if valid and node.op == "=" and target.kind != ARRAY:
        symbol = cx.symbols.get(node.lvalue)
        omitted = cx.omitted_space(symbol) if symbol and symbol.kind == symbols.VARIABLE else None
        valid = convert(cx, "assign", node.rvalue, source, target, node.coord, omitted)
    elif source is INVALID and node.lvalue in cx.symbols:
        fix_with_cast(cx, node.rvalue, cx.omitted_space(cx.symbols[node.lvalue]))
    type_ = cx.types[node] = as_value(target) if valid else INVALID
    return type_


def _writable(cx: Context, operation: Node, node: Node, type_: Type) -> bool:
    if not type_.quals & CONST and type_.space != spaces.CONSTANT:
        return True
    if (captured := captured_symbol(cx, node)) and not captured.type.quals & CONST:
        return cx.judge(Capture(operation.coord, "write", captured.name, type_))
    pointer = node.name if isinstance(node, c_ast.StructRef) and node.type == "->" else None
    vector_arrow = pointer is not None and cx.type_of(pointer).decayed().pointee.kind == VECTOR
    return cx.judge(Write(operation.coord, type_, *_declared_const(cx, node), vector_arrow))


def _declared_const(cx: Context, node: Node) -> tuple[str, Literal["", "variable", "member", "function"], Type | None]:
    """The const declaration that Clang's message names. Clang looks at a pointee only through `->`."""

    def is_const(type_: Type) -> bool:
        return bool((type_.pointee if through_arrow and type_.kind == POINTER else type_).quals & CONST)

    through_arrow = False
    while isinstance(node, c_ast.StructRef | c_ast.ArrayRef):
        if isinstance(node, c_ast.StructRef):
            holder = cx.type_of(node.name)
            holder = holder.base if node.type == "->" and holder.base else holder
            if holder.kind == types.RECORD:
                member = cx.records.by_name(holder).get(node.field)
                if member and is_const(member.type):
                    return member.name, "member", member.type
                through_arrow = node.type == "->"
        node = node.name
    if symbol := cx.symbols.get(node):
        is_call = symbol.type.kind == FUNCTION
        type_ = symbol.type.pointee if is_call else symbol.type
        if is_const(type_):
            return symbol.name, "function" if is_call else "variable", type_
    return "", "", None
