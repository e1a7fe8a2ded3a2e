"""The block-wide collectives of CUB and hipCUB. An object of such a class is the address of its temporary storage.

In each member, threads write the storage, the block waits, and threads read it. Two threads stand for them all. They
lie in different warps, since a block of one warp needs no storage.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.libraries.cuda import device, tables
from asspace.ir import tree
from asspace.ir.tree import Expr
from asspace.model.arithmetic import SCALARS
from asspace.model.types import ANYTHING, RECORD, Type, pointer_to

ROLE: Final = "collective"
_BYTE: Final = SCALARS["char"]
STORAGE: Final = pointer_to(_BYTE)
_RANK: Final = tree.OperatorExpr("get_local_linear_id")
_SECOND_WARP: Final = tree.OperatorExpr("get_sub_group_size")


def class_type(name: str, arguments: Sequence[Type] | None) -> Type:
    return Type(RECORD, name, params=tuple(arguments or ()), role=ROLE)


def constructed(frame: Frame, arguments: Sequence[Operand]) -> Expr:
    """Without an argument, the storage is the class's own."""
    if len(arguments) != 1 or not arguments[0].is_lvalue:
        return None
    return frame.read(arguments[0]) if arguments[0].type.role == ROLE else arguments[0].term


def call(frame: Frame, named: NamedCall, subject: Operand) -> Operand:
    """A member takes its inputs and outputs by reference. A result that it returns differs between threads."""
    node, storage = named.node, frame.read(subject)
    passed = frame.unknown_arguments(named.arguments)
    arguments = " ".join(each.name for each in subject.type.params)
    shares = re.search(tables.COLLECTIVES[subject.type.name], arguments)
    _in_thread(frame, _SECOND_WARP, tree.AssignExpr(storage, _BYTE, 0, node.span))
    device.wait(frame, node, named.name, "block")
    _in_thread(frame, 0 if shares else _SECOND_WARP, tree.SavedExpr(tree.ReadExpr(storage, _BYTE, node.span)))
    is_reduction = subject.type.name == "BlockReduce"
    frame.statements += [] if is_reduction else [tree.OpaqueCallExpr("plain", passed, ANYTHING, node.span)]
    return Operand(node, ANYTHING, frame.save(tree.OperatorExpr(tree.OWN_DATA, (_RANK,))))


def _in_thread(frame: Frame, rank: Expr, statement: tree.Stmt) -> None:
    frame.statements.append(tree.IfStmt([(tree.OperatorExpr("==", (_RANK, rank)), [statement])]))
