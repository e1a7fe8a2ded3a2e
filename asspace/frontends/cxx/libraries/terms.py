"""Pieces of the typed tree from which the libraries' functions are modelled."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Final

from asspace.frontends.cxx.context.frames import Frame
from asspace.ir import tree
from asspace.ir.sync import Queue, Transfer
from asspace.ir.tree import Expr
from asspace.model.arithmetic import SCALARS
from asspace.model.diagnostics import Span
from asspace.model.types import Type

LANE: Final = tree.OperatorExpr("get_sub_group_local_id")
RANK: Final = tree.OperatorExpr("get_local_linear_id")
SUB_GROUP_SIZE: Final = tree.OperatorExpr("get_sub_group_size")
BYTE: Final = SCALARS["char"]


def apply(sign: str, *operands: Expr) -> Expr:
    """Combines the operands from left to right with a binary operator."""
    return reduce(lambda one, other: tree.OperatorExpr(sign, (one, other)), operands)


def own_data(place: Expr = RANK) -> Expr:
    return tree.OperatorExpr(tree.OWN_DATA, (place,))


def source_lane(name: str, values: Sequence[Expr]) -> Expr:
    """The lane that a shuffle reads. `values` are the value to move, a lane or a distance, and an optional width."""
    if len(values) < 2:
        return None
    given, width = values[1], values[2] if values[2:] else SUB_GROUP_SIZE
    own = apply("%", LANE, width)
    if "xor" in name:
        return apply("^", LANE, given)
    if "down" in name:
        return apply("+", LANE, apply("*", given, apply("<", apply("+", own, given), width)))
    if "up" in name:
        return apply("-", LANE, apply("*", given, apply(">=", own, given)))
    return apply("+", apply("-", LANE, own), apply("&", given, apply("-", width, 1)))


def run_if(frame: Frame, test: Expr, *statements: tree.Stmt) -> None:
    frame.concerns_group = True
    frame.statements.append(tree.IfStmt([(test, statements)]))


def start_copy(
    frame: Frame, span: Span, target: Expr, source: Expr, width: Expr, transfer: Transfer, element: Type = BYTE
) -> None:
    """Starts an asynchronous copy of `width` elements."""
    frame.concerns_group = True
    frame.statements += [
        tree.AccessExpr("read", source, element, span, width, transfer=transfer),
        tree.AccessExpr("write", target, element, span, width, own_data(source), transfer),
    ]


def commit_copies(frame: Frame, span: Span, queue: Queue) -> None:
    frame.concerns_group = True
    frame.statements.append(tree.WaitStmt("commit", "", span, queue=queue))


def await_copies(frame: Frame, span: Span, queue: Queue, pending: Expr) -> None:
    frame.concerns_group = True
    frame.statements.append(tree.WaitStmt("await", "", span, (pending,), queue=queue))


def signal(frame: Frame, span: Span) -> None:
    frame.statements.append(tree.WaitStmt("signal", "", span))
