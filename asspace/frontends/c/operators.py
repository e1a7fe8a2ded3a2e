"""The types of unary, binary and conditional operators, and assignments."""

from typing import Literal

from pycparser import c_ast

from asspace.frontends.c import symbols
from asspace.frontends.c.arithmetic import INT, NUMBERS, VOID, common_type, promoted, truth_type
from asspace.frontends.c.constants import is_null
from asspace.frontends.c.context import TYPERS, Context, typer
from asspace.frontends.c.conversions import convert
from asspace.frontends.c.expressions import as_value, is_captured
from asspace.frontends.c.prelude import size_type
from asspace.frontends.c.source_text import first_token, written
from asspace.frontends.c.symbols import INVALID
from asspace.frontends.c.syntax.nodes import Node
from asspace.model import spaces, types
from asspace.model.compatibility import compatible, is_known, rows_differ
from asspace.model.sites import Capture, OpaqueOperation, PointerOperation, Write
from asspace.model.spaces import Space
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
    Alias,
    Type,
    pointer_to,
)

_OPAQUE = frozenset({IMAGE, SAMPLER, PIPE, BLOCK, ATOMIC})
_COMPARISONS = frozenset({"==", "!=", "<", ">", "<=", ">="})
_TRUTHS = _COMPARISONS | {"&&", "||"}
_STEPS = frozenset({"++", "--", "p++", "p--"})
_CLANG_ORDER = (spaces.DEFAULT, "global", "local", "constant", "private", "generic", "global_device", "global_host")


@typer(c_ast.BinaryOp)
def _binary(cx: Context, node: Node) -> Type:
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
    return truth_type(result) if operator in _TRUTHS else result


def _binary_on_others(cx: Context, node: Node, left: Type, right: Type) -> Type:
    operator = node.op
    if left is INVALID or right is INVALID or not _operands_stand(cx, node, left, right):
        return INVALID
    left, right = as_value(left), as_value(right)
    if left.kind == right.kind == POINTER and (operator == "-" or operator in _COMPARISONS):
        nulls = operator != "-" and (is_null(cx, node.left) or is_null(cx, node.right))
        if not nulls and not cx.judge(PointerOperation(node.coord, operator, left, right)):
            return INVALID
        return size_type(cx.dialect, signed=True) if operator == "-" else INT
    if left.kind == POINTER and (operator == "+" or (operator == "-" and _is_integer(node.right, right))):
        return left
    if right.kind == POINTER and operator == "+":
        return right
    return INT if operator in _TRUTHS and POINTER in (left.kind, right.kind) else ANYTHING


def _is_integer(node: Node, type_: Type) -> bool:
    """A product of unknown values is no pointer either."""
    return type_.kind == INTEGER or (isinstance(node, c_ast.BinaryOp) and node.op not in "+-")


def _operands_stand(cx: Context, node: Node, *operands: Type) -> bool:
    if not any(operand.kind in _OPAQUE for operand in operands):
        return True
    return cx.judge(OpaqueOperation(node.coord, node.op.removeprefix("p"), operands))


@typer(c_ast.UnaryOp)
def _unary(cx: Context, node: Node) -> Type:
    failures = cx.failed_casts
    operand = TYPERS[node.expr.__class__](cx, node.expr)
    operator = node.op
    if operator[-1].isalpha() or operator[0] == "_":
        cx.types[node.expr] = operand
        type_ = INVALID if cx.failed_casts != failures else INT if operator == "vec_step" else size_type(cx.dialect)
    elif operand is INVALID or (operand.kind in _OPAQUE and not _operands_stand(cx, node, operand)):
        type_ = INVALID
    elif operator == "&":
        type_ = _address(cx, node, operand)
    elif operator == "*":
        type_ = operand.pointee if operand.kind in (POINTER, ARRAY) else ANYTHING
    elif operator in _STEPS:
        type_ = as_value(operand) if _writable(cx, node, node.expr, operand) else INVALID
    elif operator == "!" and operand.kind != UNKNOWN:
        type_ = truth_type(operand)
    else:
        type_ = promoted(operand) if operand.kind in NUMBERS else ANYTHING
    cx.types[node] = type_
    return type_


def _address(cx: Context, node: Node, operand: Type) -> Type:
    if is_captured(cx, node.expr) and cx.dialect.is_opencl:
        if cx.options.capture_addresses:
            return pointer_to(cx.symbols[node.expr].type.in_space(spaces.GENERIC))
        if not cx.judge(Capture(node.expr.coord, "address", node.expr.name, operand)):
            return INVALID
    if isinstance(node.expr, c_ast.UnaryOp) and node.expr.op == "*" and operand != ANYTHING:
        return as_value(cx.type_of(node.expr.expr))
    if operand.kind == UNKNOWN and not operand.name:
        operand = operand._replace(name=f"typeof ({written(cx, node.expr)})")
    return pointer_to(operand) if operand.space != spaces.UNKNOWN or operand.kind != UNKNOWN else ANYTHING


@typer(c_ast.Assignment)
def _assignment(cx: Context, node: Node) -> Type:
    target = TYPERS[node.lvalue.__class__](cx, node.lvalue)
    source = TYPERS[node.rvalue.__class__](cx, node.rvalue)
    if target.kind in NUMBERS and source.kind in NUMBERS and not target.quals and target.space != spaces.CONSTANT:
        key = (target.name, "=", "")
        return cx.arithmetic.get(key) or cx.arithmetic.setdefault(key, target.unqualified()._replace(alias=None))
    stands = (
        target is not INVALID
        and source is not INVALID
        and _operands_stand(cx, node, target, source)
        and _writable(cx, node, node.lvalue, target)
    )
    if stands and node.op == "=" and target.kind != ARRAY:
        symbol = cx.symbols.get(node.lvalue)
        blank = cx.blank(symbol) if symbol and symbol.kind == symbols.VARIABLE else None
        stands = convert(cx, "assign", node.rvalue, source, target, node.coord, blank)
    elif source is INVALID and node.lvalue in cx.symbols:
        convert(cx, "assign", node.rvalue, source, target, node.coord, cx.blank(cx.symbols[node.lvalue]))
    type_ = cx.types[node] = as_value(target) if stands else INVALID
    return type_


def _writable(cx: Context, operation: Node, node: Node, type_: Type) -> bool:
    if not type_.quals & CONST and type_.space != spaces.CONSTANT:
        return True
    if is_captured(cx, node) and not cx.symbols[node].type.quals & CONST:
        return cx.judge(Capture(operation.coord, "write", node.name, type_))
    arrow = isinstance(node, c_ast.StructRef) and node.type == "->"
    vector_arrow = arrow and cx.type_of(node.name).decayed().pointee.kind == VECTOR
    return cx.judge(Write(operation.coord, type_, *_declared_const(cx, node), vector_arrow))


def _declared_const(cx: Context, node: Node) -> tuple[str, Literal["", "variable", "member", "function"], Type | None]:
    """The const declaration that Clang blames: it looks through members and indexes, and through `->` only."""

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


@typer(c_ast.TernaryOp)
def _conditional(cx: Context, node: Node) -> Type:
    condition = cx.visit(node.cond)
    left = condition if node.iftrue is None else cx.visit(node.iftrue)
    right = cx.visit(node.iffalse)
    if (
        condition is INVALID
        or left is INVALID
        or right is INVALID
        or not _arm_stands(cx, node.iftrue, left) & _arm_stands(cx, node.iffalse, right)
    ):
        type_ = INVALID
    elif left.kind in NUMBERS and right.kind in NUMBERS:
        type_ = common_type(left, right)
    else:
        type_ = _choice(cx, node, as_value(left), as_value(right))
    cx.types[node] = type_
    return type_


def _arm_stands(cx: Context, arm: Node, type_: Type) -> bool:
    """Clang takes the call of a block for a block here, unless parentheses hide it."""
    if arm.__class__ is c_ast.FuncCall and arm not in cx.parentheses and cx.type_of(arm.name).kind == BLOCK:
        type_ = cx.type_of(arm.name)
    return arm is None or type_.kind != BLOCK or cx.judge(OpaqueOperation(first_token(cx, arm), "?", (type_,)))


def _choice(cx: Context, node: Node, left: Type, right: Type) -> Type:
    if UNKNOWN in (left.kind, right.kind):
        return ANYTHING
    if left.kind == POINTER and (right.kind == INTEGER or is_null(cx, node.iffalse)):
        return left
    if right.kind == POINTER and (left.kind == INTEGER or is_null(cx, node.iftrue or node.cond)):
        return right
    if not left.kind == right.kind == POINTER:
        return left if compatible(left, right) else ANYTHING
    if not cx.judge(PointerOperation(node.coord, "?", left, right)):
        return INVALID
    one, other = left.pointee, right.pointee
    if one.space == other.space and one.quals == other.quals and is_known(left) and compatible(left, right):
        return _common_spelling(left, right)
    pointee, quals = other if other.kind == types.VOID != one.kind else one, one.quals | other.quals
    if pointee.kind != types.VOID and (rows_differ(one, other) or not compatible(one, other)):
        pointee, quals = VOID, 0
    return pointer_to(pointee.qualified(_common_space(cx, one.space, other.space), quals))


def _common_space(cx: Context, one: Space, other: Space) -> Space:
    """Disjoint spaces get here only beside a `void *`, which has a rule of its own. Clang then gives the result
    the bitwise OR of its enumerators for the two, and the errors that follow from it are Clang's all the same."""
    if spaces.UNKNOWN in (one, other):
        return spaces.UNKNOWN
    if cx.dialect.overlap(one, other):
        return one if cx.dialect.includes(one, other) else other
    if one in _CLANG_ORDER and other in _CLANG_ORDER:
        return _CLANG_ORDER[_CLANG_ORDER.index(one) | _CLANG_ORDER.index(other)]
    return spaces.UNKNOWN if one and other else one or other


def _common_spelling(one: Type, other: Type) -> Type:
    """Of two spellings of a type, Clang keeps the typedef names that both have."""
    theirs: list[Alias] = []
    alias = other.alias
    while alias:
        theirs.append(alias)
        alias = alias.inner
    alias = one.alias
    while alias and alias not in theirs:
        alias = alias.inner
    if alias or one.base is None or other.base is None:
        return one._replace(alias=alias)
    return one._replace(alias=None, base=_common_spelling(one.base, other.base))
