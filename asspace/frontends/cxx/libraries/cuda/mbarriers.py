"""Barrier objects in shared memory: PTX's `mbarrier`, and libcu++'s `cuda::barrier`, which is built on it.

Which threads such a barrier orders is not followed. The object itself is memory, though: setting it up is a plain
store, and every arrival or wait is an atomic access, so a block must synchronise between the two.
"""

from __future__ import annotations

from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.libraries import terms
from asspace.ir import tree
from asspace.ir.tree import Expr
from asspace.model.arithmetic import SCALARS
from asspace.model.diagnostics import Span
from asspace.model.record_layout import RecordShape
from asspace.model.types import POINTER

ROLE: Final = "barrier"
_STATE: Final = SCALARS["unsigned long long"]
SHAPE: Final = RecordShape([("", _STATE)])


def set_up(frame: Frame, span: Span, address: Expr) -> None:
    frame.concerns_group = True
    frame.statements.append(tree.AccessExpr("write", address, _STATE, span, 1, 0))


def arrive_or_wait(frame: Frame, span: Span, address: Expr) -> None:
    frame.concerns_group = True
    frame.statements.append(tree.AccessExpr("atomic write", address, _STATE, span))
    terms.signal(frame, span)


def call(frame: Frame, named: NamedCall) -> Operand | None:
    """Models `init`, the members of `cuda::barrier`, and the functions that arrive with a count of bytes."""
    if not (operands := [named.subject, *named.arguments] if named.subject else named.arguments):
        return None
    first, span = operands[0], named.node.span
    if named.name == "init" and first.type.kind == POINTER and first.type.pointee.role == ROLE:
        set_up(frame, span, frame.read(first))
    elif first.type.role == ROLE and first.is_lvalue and (named.subject or named.name == "barrier_arrive_tx"):
        arrive_or_wait(frame, span, first.term)
    else:
        return None
    for operand in operands[1:]:
        frame.read(operand)
    return Operand(named.node)
