"""Integers that are computed in floating point, such as `blockDim.x / 32.f` and `pow(2, step)`.

Kernels compare an id with such a quotient, or round it. Both have an exact form in integers, and so has the power.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from asspace.ir import tree
from asspace.ir.graph import BuildConstant
from asspace.ir.tree import Expr, OperatorExpr
from asspace.model.integers import COMPARISONS
from asspace.model.types import FLOAT, INTEGER


def in_integers(name: str, operands: Sequence[Expr]) -> Expr:
    """The same comparison, `ceil`, `floor` or power of two in integers. It is None for anything else."""
    if name in ("pow", "powf", "__powf") and len(operands) == 2:
        base, exponent = map(_whole_number, operands)
        return OperatorExpr("<<", (1, exponent)) if base == 2 and _is_counter(exponent) else None
    quotients = [_quotient(each) for each in operands]
    match name, quotients:
        case "ceil" | "ceilf", [(dividend, divisor)]:
            return OperatorExpr("/", (OperatorExpr("+", (dividend, divisor - 1)), divisor))
        case "floor" | "floorf", [(dividend, divisor)]:
            return OperatorExpr("/", (dividend, divisor))
        case _, [None, (dividend, divisor)] if name in COMPARISONS and _is_integer(operands[0]):
            return OperatorExpr(name, (OperatorExpr("*", (operands[0], divisor)), dividend))
        case _, [(dividend, divisor), None] if name in COMPARISONS and _is_integer(operands[1]):
            return OperatorExpr(name, (dividend, OperatorExpr("*", (operands[1], divisor))))
    return None


def _quotient(node: Expr) -> tuple[Expr, int] | None:
    if type(node) is not OperatorExpr or node.name != "/":
        return None
    dividend, divisor = map(_whole_number, node.operands)
    is_real = dividend is not node.operands[0] or divisor is not node.operands[1]
    return (
        (dividend, divisor) if is_real and isinstance(divisor, int) and divisor > 0 and _is_integer(dividend) else None
    )


def _whole_number(node: Expr) -> Expr:
    """The integer that a literal such as `32.f`, or a cast to a floating-point type, stands for."""
    match node:
        case tree.CastExpr(operand, source, target) if (source.kind, target.kind) == (INTEGER, FLOAT):
            return operand
        case OperatorExpr(name, ()) if literal := re.fullmatch(r"(\d{1,9})\.0*[fF]?", name):
            return int(literal[1])
    return node


def _is_counter(node: Expr) -> bool:
    """Whether an exponent is an integer variable, perhaps with a number added. A negated one gives a fraction."""
    if type(node) is OperatorExpr and node.name == "+":
        return all(isinstance(each, int) or _is_counter(each) for each in node.operands)
    return type(node) is tree.ReadExpr and node.type.kind == INTEGER


def _is_integer(node: Expr) -> bool:
    match node:
        case tree.ReadExpr(type=type_) | tree.CastExpr(target=type_):
            return type_.kind == INTEGER
        case tree.SavedExpr(inner):
            return _is_integer(inner)
        case tree.BuiltinExpr(builtin):
            return builtin.name.startswith("get_")
        case OperatorExpr(name, operands):
            return name.startswith("get_") or (bool(operands) and all(map(_is_integer, operands)))
    return isinstance(node, int | BuildConstant)
