"""What both front ends need to state the facts of a launch: closed expressions and attributes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Final

from asspace.ir import tree
from asspace.ir.launch import LaunchFacts
from asspace.ir.tree import Expr
from asspace.model.arithmetic import SCALARS
from asspace.model.diagnostics import Span
from asspace.model.integers import UNARY, compute

EXTREMA: Final[dict[str, Callable[[int, int], int]]] = {"min": min, "max": max}
_NOWHERE: Final = Span("", 0, 0)


def operation(sign: str, *operands: Expr) -> Expr:
    """A closed expression, folded where its operands are numbers. It is unknown if one of them is."""
    match sign, operands:
        case _ if any(operand is None for operand in operands):
            return None
        case _, (int(only),):
            return UNARY[sign](only)
        case _, (int(left), int(right)):
            return EXTREMA[sign](left, right) if sign in EXTREMA else compute(sign, left, right)
        case ("+", (only,)) | ("*" | "/", (only, 1)) | ("*", (1, only)):
            return only
        case "/", (tree.OperatorExpr("*", (one, other)), divisor) if divisor in (one, other):
            return one if other == divisor else other
        case "&&" | "||", (left, right):
            return tree.LogicalExpr(sign, left, right)
    return tree.OperatorExpr(sign, operands)


def choice(test: Expr, if_true: Expr, if_false: Expr) -> Expr:
    if isinstance(test, int):
        return if_true if test else if_false
    is_known = None not in (test, if_true, if_false)
    return tree.ConditionalExpr(test, if_true, if_false, SCALARS["long"], _NOWHERE) if is_known else None


def operands_of(value: Expr) -> Sequence[Expr]:
    match value:
        case tree.OperatorExpr(_, operands):
            return operands
        case tree.LogicalExpr(_, left, right):
            return left, right
        case tree.ConditionalExpr(test, if_true, if_false):
            return test, if_true, if_false
    return ()


def nodes_of(value: Expr) -> Iterator[Expr]:
    pending = [value]
    while pending:
        yield (node := pending.pop())
        pending += operands_of(node)


def with_attribute(facts: LaunchFacts, name: str, arguments: Sequence[Expr]) -> LaunchFacts:
    """Adds one of `LAUNCH_ATTRIBUTES` to the facts. An attribute that is not understood changes nothing."""
    match name, arguments:
        case "reqd_work_group_size" | "required_threads_per_threadgroup", [_, *more] if len(more) < 3:
            return facts._replace(group=tuple(arguments))
        case ("launch_bounds" | "max_total_threads_per_threadgroup", [most, *_]) | (
            "amdgpu_flat_work_group_size",
            [_, most],
        ) if most not in (None, 0):
            return facts._replace(most_items=operation("min", facts.most_items, most) or most)
        case "reqd_sub_group_size" | "intel_reqd_sub_group_size", [int(size)] if size > 0:
            return facts._replace(sub_group_size=size)
    return facts
