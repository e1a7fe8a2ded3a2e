"""A quick look at what typing noted about a function, to decide whether its tree is worth a walk.

Most functions have no cast between spaces and no barrier, and end here.
"""

from __future__ import annotations

from enum import IntEnum
from typing import Final

from pycparser import c_ast

from asspace.frontends.c import symbols
from asspace.frontends.c.builtins import builtin
from asspace.frontends.c.context import Context
from asspace.frontends.c.declarations import TypedFunction
from asspace.frontends.c.source_text import first_token
from asspace.frontends.c.symbols import INVALID, Symbol
from asspace.frontends.c.syntax.nodes import BlockLiteral, Declarator, Node
from asspace.model.bodies import Slot
from asspace.model.flow_sites import KernelMemory, Printed, Printing
from asspace.model.spaces import GENERIC, GLOBAL, GLOBAL_DEVICE, GLOBAL_HOST, LOCAL, PRIVATE, UNKNOWN
from asspace.model.types import ARRAY, INTEGER, POINTER, RECORD, VOID, Type

SHARED: Final = frozenset({GLOBAL, LOCAL, GENERIC, GLOBAL_DEVICE, GLOBAL_HOST})
"""The spaces in which an object may be seen by other work-items."""
BARRIERS: Final = frozenset({"barrier", "work_group_barrier"})
FENCES: Final = frozenset({"mem_fence", "write_mem_fence", "atomic_work_item_fence"})
TRIES: Final = frozenset({"to_global", "to_local", "to_private"})
ATOMICS: Final = ("atomic_", "atom_", "__opencl_atomic_")

_ACTIVE_CALLS: Final = BARRIERS | FENCES | TRIES | {"enqueue_kernel"}
_FORMULA_TOKENS: Final = 80


class Role(IntEnum):
    """What a function means to the analysis of its callers."""

    INERT = 1
    FORMULA = 2
    """It is short and computes an integer, which may be an index."""
    PASSIVE = 3
    """It moves pointers or touches shared memory, which matters if a caller has a claim or a fence."""
    ACTIVE = 4
    """It has claims or fences, so that its callers are worth analysing."""


def key_of(function: Symbol) -> str:
    return f"{function.name}#{function.overload}"


def role_of(cx: Context, function: Symbol) -> Role:
    """Anything may come of a function that is not defined yet."""
    return Role(cx.scope.get(f"flow:role:{key_of(function)}") or Role.ACTIVE)


class Survey:
    def __init__(self, cx: Context, function: TypedFunction) -> None:
        self._cx = cx
        self._pointer_holders: dict[str, bool] = {}
        self.casts_integers = False
        """Addresses become integers, or integers addresses."""
        self.tries_private = False
        """It calls `to_private`, so that a use of private memory may be one of a null pointer."""
        self.local: Slot | None = None
        self.probed = self._probed()
        role = max(self._role_by_signature(function), self._role_by_expressions())
        is_kernel = function.place == "kernel"
        if is_kernel:
            self._count_local_memory(function)
        elif role < Role.PASSIVE and self.shared_names():
            role = Role.PASSIVE
        if self.local or self.probed:
            role = Role.ACTIVE
        self.needs_body = role == Role.ACTIVE if is_kernel else role != Role.INERT
        cx.scope[f"flow:role:{key_of(function.symbol)}"] = int(role if self.needs_body else Role.INERT)

    def holds_pointers(self, type_: Type) -> bool:
        type_ = type_.element
        if type_.kind != RECORD:
            return type_.kind == POINTER
        if type_.detail not in self._pointer_holders:
            self._pointer_holders[type_.detail] = False
            members = self._cx.records.members(type_)
            self._pointer_holders[type_.detail] = any(self.holds_pointers(member.type) for member in members)
        return self._pointer_holders[type_.detail]

    def shared_names(self) -> set[Node]:
        """The uses and declarations of variables in shared memory."""
        return {node for node, symbol in self._cx.symbols.items() if symbol.type.space in SHARED}

    def _probed(self) -> Node:
        """The name that an editor asks about, if it is in this function."""
        probe = self._cx.options.probe
        for node in self._cx.symbols if probe is not None else ():
            at = node.coord
            if isinstance(node, c_ast.ID | Declarator) and not at.origin and at.start <= probe < at.end:
                return node if self._cx.symbols[node].type.kind == POINTER else None
        return None

    def _role_by_signature(self, function: TypedFunction) -> Role:
        result = function.symbol.type.base
        if result is None or self.holds_pointers(result):
            return Role.PASSIVE
        if result.kind == VOID and all(parameter.type.kind != POINTER for parameter in function.parameters):
            # It is good for nothing, unless it hides a barrier in a macro.
            return Role.PASSIVE
        is_short = len(function.node.tokens) <= _FORMULA_TOKENS
        return Role.FORMULA if result.kind == INTEGER and is_short else Role.INERT

    def _role_by_expressions(self) -> Role:
        role = Role.INERT
        for node, type_ in self._cx.types.items():
            kind = node.__class__
            if kind is c_ast.FuncCall:
                found = self._role_of_call(node, type_)
            elif kind is c_ast.Cast:
                found = self._role_of_cast(node, type_)
            elif kind is c_ast.Assignment and self.holds_pointers(type_):
                holder = self._cx.type_of(node.lvalue)
                is_variable = node.lvalue.__class__ is c_ast.ID
                found = Role.ACTIVE if holder.space in SHARED else Role.INERT if is_variable else Role.PASSIVE
            elif kind is BlockLiteral:
                found = Role.ACTIVE
            elif type_.space in SHARED:
                found = Role.PASSIVE
            else:
                continue
            if found > role:
                role = found
        return role

    def _role_of_cast(self, node: Node, target: Type) -> Role:
        if target.kind != POINTER and target.kind != INTEGER:
            return Role.INERT
        source = self._cx.type_of(node.expr)
        is_address = source.kind == POINTER or source.kind == ARRAY
        if target.kind == INTEGER:
            self.casts_integers |= is_address
            return Role.PASSIVE if is_address else Role.INERT
        if source.kind == INTEGER and node.expr.__class__ is not c_ast.Constant:
            self.casts_integers = True
            return Role.ACTIVE
        narrows = is_address and source.pointee.space == GENERIC and target.pointee.space not in (GENERIC, UNKNOWN)
        return Role.ACTIVE if narrows else Role.INERT

    def _role_of_call(self, node: Node, result: Type) -> Role:
        cx = self._cx
        if callee := cx.symbols.get(node):
            role = role_of(cx, callee)
            return Role.INERT if role == Role.FORMULA else role
        if node.name.__class__ is not c_ast.ID or node.name in cx.symbols or result is INVALID:
            return Role.INERT
        name = node.name.name
        if name in _ACTIVE_CALLS:
            self.tries_private |= name == "to_private"
            return Role.ACTIVE
        if name == "printf":
            self._state_printing(node)
        spaces = [type_.pointee.space for type_ in map(cx.type_of, node.args) if type_.kind in (POINTER, ARRAY)]
        if name.startswith(ATOMICS) and spaces[:1] in ([GENERIC], [PRIVATE]):
            return Role.ACTIVE
        may_be_barrier = all(each.__class__ is c_ast.Constant for each in node.args) and not builtin(name, cx.dialect)
        return Role.PASSIVE if may_be_barrier or not SHARED.isdisjoint(spaces) else Role.INERT

    def _state_printing(self, node: Node) -> None:
        cx = self._cx
        if node.args and node.args[0].__class__ is c_ast.Constant and node.args[0].type == "string":
            values = [Printed(first_token(cx, value), cx.type_of(value), _is_literal(value)) for value in node.args[1:]]
            cx.judge(Printing(node.args[0].value, tuple(values)))

    def _count_local_memory(self, kernel: TypedFunction) -> None:
        cx = self._cx
        declared = [
            (node.coord.span(), symbol)
            for node, symbol in cx.symbols.items()
            if symbol.type.space == LOCAL and node.__class__ is Declarator and symbol.kind == symbols.VARIABLE
        ]
        if declared:
            span, first = declared[0]
            self.local = Slot(0, first.name, LOCAL, span)
            sizes = tuple((symbol.name, span, cx.records.size(symbol.type) or 0) for span, symbol in declared)
            cx.judge(KernelMemory(kernel.node.declarator.coord, sizes))


def _is_literal(node: Node) -> bool:
    if isinstance(node, c_ast.TernaryOp):
        return _is_literal(node.iftrue) and _is_literal(node.iffalse)
    if isinstance(node, c_ast.Cast):
        return _is_literal(node.expr)
    return isinstance(node, c_ast.Constant) or (isinstance(node, c_ast.ID) and node.name.startswith("__"))
