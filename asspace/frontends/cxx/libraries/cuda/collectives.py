"""The collectives of CUB, hipCUB and rocPRIM. An object of one of CUB's classes is the address of its storage.

The first threads of two warps stand for all who use the storage, since a block of one warp needs none.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import constant_in
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.libraries import terms
from asspace.frontends.cxx.libraries.cuda import device, tables, warps
from asspace.frontends.cxx.sema.layouts import layouts_of
from asspace.frontends.cxx.syntax.parser import Node
from asspace.ir import tree
from asspace.ir.graph import Static
from asspace.ir.sync import WHOLE_SUB_GROUP
from asspace.ir.tree import Expr
from asspace.model.spaces import LOCAL
from asspace.model.types import ANYTHING, UNKNOWN, Type, pointer_to

ROLE: Final = "collective"
STORAGE: Final = pointer_to(terms.BYTE)


def constructed(frame: Frame, arguments: Sequence[Operand]) -> Expr:
    """The storage that a collective's constructor is given.

    Without an argument the class uses its own, which is None.
    """
    if len(arguments) != 1 or not arguments[0].is_lvalue:
        return None
    return frame.read(arguments[0]) if arguments[0].type.role == ROLE else _start_of(arguments[0].term)


def _start_of(storage: Expr) -> Expr:
    """The address of the storage. A union's members all start at its address, even if their sizes are not known."""
    return _start_of(storage.base) if type(storage) is tree.MemberExpr and storage.holder.tag == "union" else storage


def call(frame: Frame, named: NamedCall, subject: Operand) -> Operand:
    """Models a call of a collective's member function, whose result may differ between threads.

    The call may change any argument but the first, and the first too if it is an array.
    """
    node, type_, arguments = named.node, subject.type, named.arguments
    storage = frame.read(subject)
    if type_.name.islower():  # rocPRIM's members take the storage as an argument.
        given = [each for each in arguments[1:] if _may_be_storage(each)][-1:]
        storage, arguments = (
            _start_of(given[0].term) if given else None,
            [each for each in arguments if each not in given],
        )
    passed = [*map(frame.argument, arguments[:1]), *frame.unknown_arguments(arguments[1:])]
    does = tables.matching(
        tables.COLLECTIVES[type_.name], " ".join((named.name, *(each.name for each in type_.params)))
    )
    if does in ("exchange", "warp storage"):
        _in_warps(frame, named, storage if does == "warp storage" else None, type_)
    elif does == "unknown":
        frame.statements.append(
            tree.OpaqueCallExpr("any", [tree.Actual(storage, STORAGE, node.span)], ANYTHING, node.span)
        )
    elif does == "apart":
        _in_own_parts(frame, node, storage, type_)
    elif does:
        _in_block(frame, named, storage, does)
    if type_.name not in ("BlockReduce", "WarpReduce"):
        frame.statements.append(tree.OpaqueCallExpr("plain", passed, ANYTHING, node.span))
    return Operand(node, ANYTHING, None if does == "exchange" else frame.save(terms.own_data()))


def _may_be_storage(argument: Operand) -> bool:
    """Whether an argument is a shared variable, or part of one, of a type that only the library's header declares."""
    root = tree.root_of(argument.term)
    is_shared = argument.is_lvalue and type(root) is Static and root.space == LOCAL
    return is_shared and argument.type.kind == UNKNOWN and type(argument.term) is not tree.OffsetExpr


def _in_block(frame: Frame, named: NamedCall, storage: Expr, does: str) -> None:
    """Models a collective of the whole block: threads write the storage, the block waits, and threads read it."""
    writer = terms.SUB_GROUP_SIZE
    _use(frame, named.node, storage, terms.apply("==", terms.RANK, writer), writes=True)
    device.wait(frame, named.node, named.name, "block")
    _use(frame, named.node, storage, terms.apply("==", terms.RANK, writer), writes=False)
    if does == "shared":
        has_two_warps = terms.apply(">", tree.OperatorExpr("get_local_linear_size"), writer)
        is_first = tree.LogicalExpr("&&", has_two_warps, terms.apply("==", terms.RANK, 0))
        _use(frame, named.node, storage, is_first, writes=False)


def _in_own_parts(frame: Frame, node: Node, storage: Expr, class_: Type) -> None:
    """Models a collective without a barrier, in which each warp uses the part of the storage that holds its items.

    If two such collectives have parts of different sizes, the parts of different warps overlap.
    """
    size = layouts_of(frame.state).size(class_.params[0]) if class_.params[2:] else None
    if not (storage and size and isinstance(items := constant_in(class_.params[2]), int)):
        _use(frame, node, storage, terms.apply("==", terms.RANK, 0), writes=True)
        return
    part = terms.apply("*", size * items, terms.SUB_GROUP_SIZE)
    for start, writer in ((0, 0), (part, terms.SUB_GROUP_SIZE)):
        access = tree.AccessExpr(
            "write", tree.OffsetExpr(storage, start, terms.BYTE), terms.BYTE, node.span, part, terms.own_data()
        )
        terms.run_if(frame, terms.apply("==", terms.RANK, writer), access)


def _in_warps(frame: Frame, named: NamedCall, storage: Expr, class_: Type) -> None:
    """Models a collective of one logical warp, which needs storage of its own.

    A second template argument may make the logical warp narrower than a real one.
    """
    warps.tile_wait(frame, named.node, named.name, "exchange", None if class_.params[1:] else WHOLE_SUB_GROUP)
    _use(frame, named.node, storage, terms.apply("==", terms.LANE, 0), writes=True)


def _use(frame: Frame, node: Node, storage: Expr, who: Expr, *, writes: bool) -> None:
    if storage is not None:
        access = tree.AccessExpr("write" if writes else "read", storage, terms.BYTE, node.span, 1, terms.own_data())
        terms.run_if(frame, who, access)
