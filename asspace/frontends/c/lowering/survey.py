"""A quick look at what typing noted about a function, to decide whether its tree is worth a walk.

Most functions have no cast between spaces and no barrier, and end here.
"""

from __future__ import annotations

from typing import Final

from pycparser import c_ast

from asspace.analysis.sites import KernelMemory, Printed, Printing
from asspace.frontends.c.sema import symbols
from asspace.frontends.c.sema.constants import fold
from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.sema.functions import TypedFunction
from asspace.frontends.c.sema.source_text import first_token
from asspace.frontends.c.sema.symbols import INVALID, Symbol
from asspace.frontends.c.syntax.nodes import BlockLiteral, Declarator, Node
from asspace.ir.graph import GLOBAL_FENCE, LOCAL_FENCE, SELF_CONTAINED, Slot
from asspace.model import spaces
from asspace.model.file_scope import Table
from asspace.model.spaces import GENERIC, GLOBAL, GLOBAL_DEVICE, GLOBAL_HOST, LOCAL, PRIVATE, Space
from asspace.model.types import ARRAY, CONST, INTEGER, POINTER, RECORD, UNKNOWN, VOID, Type

SHARED: Final = frozenset({GLOBAL, LOCAL, GENERIC, GLOBAL_DEVICE, GLOBAL_HOST})
"""The spaces in which an object may be seen by other work-items."""
BARRIERS: Final = frozenset({"barrier", "work_group_barrier"})
FENCES: Final = frozenset({"mem_fence", "write_mem_fence", "atomic_work_item_fence"})
TRIES: Final = frozenset({"to_global", "to_local", "to_private"})
ATOMICS: Final = ("atomic_", "atom_", "__opencl_atomic_")

SECOND_RESULT: Final = ("fract", "modf", "sincos", "frexp", "lgamma_r", "remquo", "read_pipe")
"""The built-ins that write through their last argument."""

_TAKE_POINTERS: Final = (*ATOMICS, *SECOND_RESULT, "vload", "vstore", "async_")
_ROLES: Final = Table[int]("role")
_FORMULA_TOKENS: Final = 80
_TRAFFIC_TOKENS: Final = 2000
"""A longer function is not followed for its accesses alone: such are the rounds of a hash or a cipher."""
_FLAGS: Final = ((LOCAL, LOCAL_FENCE), (GLOBAL, GLOBAL_FENCE))

# What a function means to the analysis. Each role includes those before it.
INERT: Final = 1
FORMULA: Final = 2
"""It is short and computes an integer, which may be an index."""
TRAFFIC: Final = 3
"""It touches shared memory, which matters if a caller has a fence."""
MOVER: Final = 4
"""It returns pointers, or stores them in its caller's memory."""
ACTIVE: Final = 5
"""It has claims or fences, so that its callers are worth analysing."""


def key_of(function: Symbol) -> str:
    return f"{function.name}#{function.overload}"


def fenced_spaces(cx: Context, call: Node) -> frozenset[Space]:
    """Flags that are not known may name either."""
    flags = fold(cx, call.args[0]) if call.args else None
    return frozenset(space for space, bit in _FLAGS if flags is None or flags & bit)


class Survey:
    def __init__(self, cx: Context, function: TypedFunction) -> None:
        self._cx = cx
        self._is_kernel = function.place == "kernel"
        self._pointer_holders: dict[str, bool] = {}
        self._roles: dict[int, int] = {}
        self._unfenced: set[Space] = set()
        self._global_uses = 0
        self._statements = function.node.body.block_items or ()
        self._may_follow_a_use = False
        self.casts_integers = False
        """Addresses become integers, or integers addresses."""
        self.watched = SHARED
        """The spaces whose accesses are steps."""
        self.local: Slot | None = None
        self.probed = self._probed()
        role = max(self._role_by_signature(function), self._role_by_expressions())
        if self.probed:
            role = ACTIVE
        if self._is_kernel:
            self._count_local_memory(function)
            self.needs_body = role == ACTIVE or self._may_miss_a_flag()
            role = ACTIVE if self.local else max(role, TRAFFIC)
        else:
            if role < TRAFFIC and self.shared_names():
                role = TRAFFIC
            if role == TRAFFIC and len(function.node.tokens) > _TRAFFIC_TOKENS:
                role = INERT
            self.needs_body = role != INERT
        cx.scope.set(_ROLES, key_of(function.symbol), role)

    def role_of(self, function: Symbol) -> int:
        """Anything may come of a function that is not defined yet."""
        role = self._roles.get(id(function))
        if role is None:
            scope, key = self._cx.scope, key_of(function)
            role = scope.get(_ROLES, key) or ACTIVE
            role = self._roles[id(function)] = MOVER if role == ACTIVE and scope.get(SELF_CONTAINED, key) else role
        return role

    def _may_miss_a_flag(self) -> bool:
        """For a kernel that has only its own fences to check. To hand something over takes a use on each side."""
        self.watched = SHARED - {LOCAL} if LOCAL not in self._unfenced else SHARED
        if LOCAL in self._unfenced or not self._unfenced:
            return bool(self._unfenced)
        if self._may_follow_a_use and self._global_uses > 1:
            return True
        return self._cx.dialect.version >= 200 and any(each.type.space == GLOBAL for each in self._cx.symbols.values())

    def _runs_once(self, statement: Node) -> bool:
        for each in self._statements:
            if each is statement or each.__class__ is c_ast.Label:
                return each is statement
        return False

    def holds_pointers(self, type_: Type) -> bool:
        type_ = type_.element
        if type_.kind != RECORD:
            return type_.kind == POINTER
        if type_.key not in self._pointer_holders:
            self._pointer_holders[type_.key] = False
            members = self._cx.records.members(type_)
            self._pointer_holders[type_.key] = any(self.holds_pointers(member.type) for member in members)
        return self._pointer_holders[type_.key]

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

    def _role_by_signature(self, function: TypedFunction) -> int:
        result = function.symbol.type.base
        if result is None or self.holds_pointers(result):
            return MOVER
        if result.kind == VOID and all(parameter.type.kind != POINTER for parameter in function.parameters):
            # It is good for nothing, unless it hides a barrier in a macro.
            return TRAFFIC
        is_short = len(function.node.tokens) <= _FORMULA_TOKENS
        return FORMULA if result.kind == INTEGER and is_short else INERT

    def _role_by_expressions(self) -> int:
        role = INERT
        for node, type_ in self._cx.types.items():
            kind = node.__class__
            if type_.space in SHARED:
                found = TRAFFIC
                if type_.space != LOCAL and not self._is_in_constant_parameter(node, type_):
                    self._global_uses += 1
            elif kind is c_ast.FuncCall:
                found = self._role_of_call(node, type_)
            elif kind is c_ast.Cast:
                found = self._role_of_cast(node, type_)
            elif kind is c_ast.Assignment and self.holds_pointers(type_):
                is_shared = self._cx.type_of(node.lvalue).space in SHARED
                found = ACTIVE if is_shared else INERT if node.lvalue.__class__ is c_ast.ID else MOVER
            elif kind is BlockLiteral:
                found = ACTIVE
            else:
                continue
            if found > role:
                role = found
        return role

    def _is_in_constant_parameter(self, node: Node, type_: Type) -> bool:
        while node.__class__ is c_ast.ArrayRef or node.__class__ is c_ast.StructRef:
            node = node.name
        symbol = self._cx.symbols.get(node) if type_.quals & CONST else None
        return symbol is not None and symbol.kind == symbols.PARAMETER

    def _role_of_cast(self, node: Node, target: Type) -> int:
        if target.kind != POINTER and target.kind != INTEGER:
            return INERT
        source = self._cx.type_of(node.expr)
        is_address = source.kind == POINTER or source.kind == ARRAY
        if target.kind == INTEGER:
            self.casts_integers |= is_address
            return MOVER if is_address else INERT
        if source.kind == INTEGER and node.expr.__class__ is not c_ast.Constant:
            self.casts_integers = True
            return ACTIVE
        narrows = (
            is_address and source.pointee.space == GENERIC and target.pointee.space not in (GENERIC, spaces.UNKNOWN)
        )
        return ACTIVE if narrows else INERT

    def _role_of_call(self, node: Node, result: Type) -> int:
        cx = self._cx
        if callee := cx.symbols.get(node):
            role = self.role_of(callee)
            if role <= FORMULA:
                return INERT
            self._global_uses += 2
            return ACTIVE if role == ACTIVE else TRAFFIC
        if node.name.__class__ is not c_ast.ID or node.name in cx.symbols or result is INVALID:
            return INERT
        name = node.name.name
        if name in BARRIERS or name in FENCES:
            self._unfenced |= {LOCAL, GLOBAL} - fenced_spaces(cx, node)
            self._may_follow_a_use = self._may_follow_a_use or bool(self._global_uses) or not self._runs_once(node)
            return TRAFFIC if self._is_kernel else ACTIVE
        if name in TRIES or name == "enqueue_kernel":
            self.watched |= {PRIVATE} if name == "to_private" else set()
            return ACTIVE
        if name == "printf":
            self._state_printing(node)
        if result.kind != UNKNOWN and not name.startswith(_TAKE_POINTERS):
            return INERT
        pointees = [type_.pointee.space for type_ in map(cx.type_of, node.args) if type_.kind in (POINTER, ARRAY)]
        if name.startswith(ATOMICS) and pointees[:1] in ([GENERIC], [PRIVATE]):
            return ACTIVE
        self._global_uses += sum(space in SHARED and space != LOCAL for space in pointees)
        may_be_barrier = all(each.__class__ is c_ast.Constant for each in node.args) and not cx.dialect.builtin(name)
        return TRAFFIC if may_be_barrier or not SHARED.isdisjoint(pointees) else INERT

    def _state_printing(self, node: Node) -> None:
        cx = self._cx
        if node.args and node.args[0].__class__ is c_ast.Constant and node.args[0].type == "string":
            values = [
                Printed(first_token(cx, value), cx.type_of(value), self._may_be_literal(value))
                for value in node.args[1:]
            ]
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

    def _may_be_literal(self, node: Node) -> bool:
        """A pointer to constant memory may point to one, unless it comes from the host."""
        type_, symbol = self._cx.type_of(node), self._cx.symbols.get(node)
        if node.__class__ is c_ast.Constant or type_.kind not in (POINTER, ARRAY):
            return True
        is_named = symbol and (type_.kind == ARRAY or (self._is_kernel and symbol.kind == symbols.PARAMETER))
        return type_.pointee.space == spaces.UNKNOWN or (type_.pointee.space == spaces.CONSTANT and not is_named)
