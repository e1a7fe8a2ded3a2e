"""Cooperative groups: where a thread is in one, and the functions at which its threads wait."""

from __future__ import annotations

import re
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import UNKNOWN_TYPE, constant_in, constant_type
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.libraries.cuda import copies, device, tables, warps
from asspace.frontends.cxx.libraries.terms import RANK, apply, await_copies
from asspace.ir import tree
from asspace.ir.graph import BuildConstant, Havoc
from asspace.ir.tree import Expr
from asspace.model.types import Type

_NESTED: Final = "tile of a tile"
"""The name of the type of a tile whose parent is not the block."""
_SIZES: Final = ("size", "num_threads")


_BLOCK_SIZE: Final = tree.OperatorExpr("get_local_linear_size")


def call(frame: Frame, named: NamedCall, group: Operand | None) -> Operand:
    """Models a call of a cooperative groups function, or of a member function of `group`."""
    node, name = named.node, named.name
    role = group.type.role if group else ""
    if name in tables.GROUP_MAKERS:
        return Operand(node, _made(named, role))
    others = [each for each in named.arguments if each is not group]
    if name == "memcpy_async" and copies.by_group(frame, named, others):
        return Operand(node)
    if name in ("wait", "wait_prior") and not others:
        await_copies(frame, node.span, "copy", copies.pending_of(named))
    if name in ("sync", "synchronize") or (name in ("wait", "wait_prior") and not others):
        if group and role == "tile":
            warps.tile_wait(frame, node, name, "sub-group", _tile_size(group.type))
        else:
            device.wait(frame, node, name, role)
        return Operand(node)
    if role == "block" and name in tables.GROUP_POSITIONS:
        return Operand(node, tables.position_type(tables.GROUP_POSITIONS[name]))
    if group and (value := _query(group.type, name)) is not None:
        return Operand(node, device.UNSIGNED, value, constant=value if isinstance(value, int) else None)
    does = tables.matching(tables.GROUP_FUNCTIONS, name)
    if does == "collective" and (role == "tile" or not group):  # Only tiles have collectives.
        return _collective(frame, named._replace(arguments=others), _tile_size(group.type) if group else None)
    frame.forget(others)
    if does != "operator" and not re.search(r"rank|size|num_|index|dim", name):
        frame.statements.append(Havoc(()))
    return Operand(node)


def _collective(frame: Frame, named: NamedCall, width: Expr) -> Operand:
    """Models a tile's collective. A tile of several warps passes values through memory, and so synchronises."""
    if isinstance(width, int) and width > (frame.dialect.language.sub_group_size or width):
        warps.tile_wait(frame, named.node, named.name, "sub-group", width)
        return Operand(named.node)
    return warps.tile_exchange(frame, named, width)


def _made(named: NamedCall, parent: str) -> Type:
    given = [constant_type(each.constant) for each in named.arguments[1:] if isinstance(each.constant, int)]
    is_nested = any(each.type.params for each in named.arguments[:1])
    is_regular = is_nested or parent == "block"
    type_ = tables.group_type(tables.GROUP_MAKERS[named.name], named.explicit or (given if is_regular else None))
    return type_._replace(name=_NESTED) if is_nested and type_.params else type_


def _tile_size(group: Type) -> Expr:
    argument = group.params[0] if group.params else UNKNOWN_TYPE
    if isinstance(size := constant_in(argument), int):
        return size if size > 0 else None
    return BuildConstant(argument.name) if argument.name.isidentifier() else None


def _query(group: Type, name: str) -> Expr:
    if group.role == "block":
        return RANK if name == "thread_rank" else _BLOCK_SIZE if name in _SIZES else None
    if group.name == "grid_group" and name == "thread_rank":
        return apply("+", apply("*", tree.OperatorExpr("get_group_linear_id"), _BLOCK_SIZE), RANK)
    if (size := _tile_size(group)) is None:
        return None
    if name == "thread_rank":
        return apply("%", RANK, size)
    if name == "meta_group_rank" and group.name != _NESTED:
        return apply("/", RANK, size)
    if name == "meta_group_size" and group.name != _NESTED:
        return apply("/", apply("-", apply("+", _BLOCK_SIZE, size), 1), size)
    return size if name in _SIZES else None
