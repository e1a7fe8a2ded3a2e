"""How a function uses local memory and barriers, which decides whether it is searched for races."""

from __future__ import annotations

from typing import Final, NamedTuple

from pycparser import c_ast

from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.syntax.nodes import Node
from asspace.model.builtins import WRITING_EFFECTS
from asspace.model.file_scope import Table
from asspace.model.spaces import GENERIC, LOCAL, Space
from asspace.model.types import ARRAY, POINTER

_MAY_BE_LOCAL: Final = (LOCAL, GENERIC)


class GroupUse(NamedTuple):
    """What a function, or any function that it calls, does with local memory and barriers."""

    reads: bool = False
    """The function may read local memory."""
    acts: bool = False
    """The function may write local memory, or wait for the group."""
    omits: frozenset[Space] = frozenset()
    """The spaces that some barrier or fence leaves out."""
    awaits: frozenset[str] = frozenset()
    """The keys of callees that were not defined yet. The function is taken to act as long as one of them may."""


GROUP_USES: Final = Table[GroupUse]("group use")


def last_action(cx: Context, acting: set[int]) -> Node | None:
    """The last expression that may write local memory or wait. `acting` has the ids of the callees that may."""
    for node in reversed(cx.types):
        if type(node) is c_ast.FuncCall:
            if id(cx.symbols[node]) in acting if node in cx.symbols else _acts(cx, node):
                return node
        elif type(node) is c_ast.Assignment or (type(node) is c_ast.UnaryOp and node.op[-2:] in ("++", "--")):
            target = node.lvalue if isinstance(node, c_ast.Assignment) else node.expr
            if cx.type_of(target).space in _MAY_BE_LOCAL:
                return node
    return None


def is_barrier(cx: Context, node: Node | None) -> bool:
    if type(node) is not c_ast.FuncCall or type(node.name) is not c_ast.ID or node in cx.symbols:
        return False
    builtin = cx.dialect.builtin(node.name.name)
    return builtin is not None and builtin.effect == "barrier"


def _acts(cx: Context, call: c_ast.FuncCall) -> bool:
    builtin = cx.dialect.builtin(call.name.name) if type(call.name) is c_ast.ID else None
    if builtin is None or builtin.waits:
        return builtin is not None
    types = map(cx.type_of, call.args if builtin.effect in WRITING_EFFECTS else ())
    return any(each.kind in (POINTER, ARRAY) and each.pointee.space in _MAY_BE_LOCAL for each in types)
