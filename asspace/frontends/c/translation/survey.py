"""A quick look at what typing recorded about a function, to decide whether it is worth translating.

Most functions have no cast between spaces and no barrier, and end here.
"""

from __future__ import annotations

from itertools import takewhile
from typing import Final

from pycparser import c_ast

from asspace.frontends.c.sema import symbols
from asspace.frontends.c.sema.constants import fold
from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.sema.functions import TypedFunction, local_variables
from asspace.frontends.c.sema.symbols import INVALID, Symbol
from asspace.frontends.c.syntax.nodes import BlockLiteral, Declarator, Node
from asspace.frontends.c.translation.group_use import GROUP_USES, GroupUse, is_barrier, last_action
from asspace.ir import SELF_CONTAINED
from asspace.model import spaces
from asspace.model.builtins import ATOMIC_EFFECTS, fenced_spaces
from asspace.model.diagnostics import Span
from asspace.model.file_scope import Table
from asspace.model.spaces import GENERIC, GLOBAL, LOCAL, PRIVATE, SHARED, Space
from asspace.model.types import ARRAY, CONST, INTEGER, POINTER, VOID, Type

_FORMULA_TOKENS: Final = 80
_ACCESS_TOKENS: Final = 2000
_KERNEL_TOKENS: Final = 4000
"""A kernel with more tokens is searched for faults outside local memory only if it is translated anyway."""

# The roles that a function can have for the analyses, in rising order of importance.
INERT: Final = 1
FORMULA: Final = 2
"""The function is short and computes an integer, which may be an index."""
TOO_LONG: Final = 3
"""The function only accesses shared memory, and is too long to follow for that, like a hash's or a cipher's rounds."""
ACCESSES: Final = 4
"""The function accesses shared memory or has a fence, which matters if the work-group analysis walks a caller."""
MOVES_POINTERS: Final = 5
"""The function returns pointers, or stores them in its caller's memory."""
ACTIVE: Final = 6
"""The function has claims, so its callers are worth analysing."""
_ROLES: Final = Table[int]("role")


def key_of(function: Symbol) -> str:
    return f"{function.name}#{function.overload}"


def _returns_before(function: TypedFunction, statement: Node) -> bool:
    return any(
        token.value == "return" for token in takewhile(lambda each: each is not statement.coord, function.node.tokens)
    )


class Survey:
    def __init__(self, cx: Context, function: TypedFunction) -> None:
        self._cx = cx
        self._is_kernel = function.place == "kernel"
        self._roles: dict[int, int] = {}
        self.callees: set[str] = set()
        self._unfenced: set[Space] = set()
        self._global_uses = 0
        self._statements = function.node.body.block_items or []
        self._may_follow_a_use = False
        self._acting: set[int] = set()
        self._unsettled: set[int] = set()
        """The callees that count as acting only because they lead to a function that is not defined yet."""
        self._awaited: set[str] = set()
        self._reads_local = self._waits = self._has_fences = False
        self.casts_integers = False
        """The function casts pointers to integers, or integers to pointers."""
        self.local: tuple[Span, Symbol] | None = None
        """A kernel's first variable in local memory."""
        self.probed = self._probed()
        role = max(self._role_by_signature(function), self._role_by_expressions(), ACTIVE if self.probed else INERT)
        if self._is_kernel:
            self.local = next(iter(local_variables(cx)), None)
        may_act = self._reads_local or self._waits or self._acting or self.local
        action = last_action(cx, self._acting) if may_act else None
        self.group_statements: int | None = None
        """How many of a kernel's leading statements can race, or None for all.

        The reads after a last barrier that all work-items reach cannot race.
        """
        self.may_miss_a_flag = self._may_miss_a_flag()
        self.concerns_group = action is not None or self.may_miss_a_flag
        """The search for races and missing fence flags needs this function."""
        if self._is_kernel:
            has_arrays = any(each.type.kind == ARRAY and each.type.space != LOCAL for each in cx.symbols.values())
            if (self._global_uses or has_arrays) and len(function.node.tokens) <= _KERNEL_TOKENS:
                self.concerns_group = True
            elif action in self._statements and is_barrier(cx, action) and not _returns_before(function, action):
                self.group_statements = self._statements.index(action) + 1
            self.needs_tree = role == ACTIVE
            role = ACTIVE if self.local else max(role, ACCESSES)
        else:
            uses_variables = any(symbol.type.space in SHARED for symbol in cx.symbols.values())
            if action or self._has_fences or uses_variables:
                role = max(role, ACCESSES)
            if (
                role == ACCESSES
                and not (action or self._has_fences or self._unfenced)
                and len(function.node.tokens) > _ACCESS_TOKENS
            ):
                role = TOO_LONG
            is_small = len(function.node.tokens) <= _FORMULA_TOKENS
            self.concerns_group |= is_small or role >= ACCESSES
            self.needs_tree = role not in (INERT, TOO_LONG)
        has_local_parameter = any(
            each.type.kind == POINTER and each.type.pointee.space == LOCAL for each in function.parameters
        )
        is_searched = self.may_miss_a_flag or self._waits or (action is not None and has_local_parameter)
        self.only_serves_callers = not self._is_kernel and role < MOVES_POINTERS and not is_searched
        """The analyses can find nothing in this function, and need it only for its callers."""
        cx.scope.set(_ROLES, key_of(function.symbol), role)
        if action or self._reads_local or self._unfenced:
            own_action = last_action(cx, self._acting - self._unsettled) if self._unsettled else action
            use = GroupUse(self._reads_local, bool(own_action), frozenset(self._unfenced), frozenset(self._awaited))
            cx.scope.set(GROUP_USES, key_of(function.symbol), use)

    def role_of(self, function: Symbol) -> int:
        """Returns a callee's role and notes its `GroupUse`. A function that is not defined yet may do anything."""
        role = self._roles.get(id(function))
        if role is None:
            scope, key = self._cx.scope, key_of(function)
            self.callees.add(key)
            reads, acts, omits, awaits = scope.get(GROUP_USES, key) or GroupUse(awaits=frozenset((key,)))
            undefined = {each for each in awaits if not scope.get(_ROLES, each)}
            acts = acts or any(scope.get(GROUP_USES, each) for each in awaits)
            self._awaited |= undefined
            self._unsettled |= {id(function)} if undefined and not acts else set()
            self._unfenced |= omits
            self._may_follow_a_use |= bool(omits)
            self._reads_local |= reads
            self._acting |= {id(function)} if acts or undefined else set()
            role = scope.get(_ROLES, key) or ACTIVE
            role = MOVES_POINTERS if role == ACTIVE and scope.get(SELF_CONTAINED, key) else role
            self._roles[id(function)] = role
        return role

    def _may_miss_a_flag(self) -> bool:
        """Whether a fence may lack a flag that it needs, which takes an access on each side of the fence."""
        if LOCAL in self._unfenced or not self._unfenced:
            return bool(self._unfenced)
        if GLOBAL in self._unfenced and self._may_follow_a_use and self._global_uses > 1:
            return True
        types = [symbol.type for symbol in self._cx.symbols.values()] if self._cx.dialect.version >= 200 else []
        return any(each.space == GLOBAL or each.access == "read_write" for each in types)

    def _runs_once(self, statement: Node) -> bool:
        for each in self._statements:
            if each is statement or type(each) is c_ast.Label:
                return each is statement
        return False

    def _probed(self) -> Node | Declarator | None:
        """The pointer that an editor asks about, if it is named in this function."""
        probe = self._cx.options.probe
        for node in self._cx.symbols if probe is not None else ():
            at = node.coord
            if isinstance(node, c_ast.ID | Declarator) and not at.origin and at.start <= (probe or 0) < at.end:
                return node if self._cx.symbols[node].type.kind == POINTER else None
        return None

    def _role_by_signature(self, function: TypedFunction) -> int:
        result = function.symbol.type.base
        if result is None or self._cx.records.holds_pointers(result):
            return MOVES_POINTERS
        if result.kind == VOID and all(parameter.type.kind != POINTER for parameter in function.parameters):
            # Such a function matters only if a macro in it expands to a barrier.
            return ACCESSES
        is_short = len(function.node.tokens) <= _FORMULA_TOKENS
        return FORMULA if result.kind == INTEGER and is_short else INERT

    def _role_by_expressions(self) -> int:
        role = INERT
        for node, type_ in self._cx.types.items():
            if type_.space in SHARED:
                found = ACCESSES
                self._reads_local |= type_.space in (LOCAL, GENERIC)
                if type_.space != LOCAL and not self._is_in_const_parameter(node, type_):
                    self._global_uses += 1
            elif type(node) is c_ast.FuncCall:
                found = self._role_of_call(node, type_)
            elif type(node) is c_ast.Cast:
                found = self._role_of_cast(node, type_)
            elif type(node) is c_ast.Assignment and self._cx.records.holds_pointers(type_):
                is_shared = self._cx.type_of(node.lvalue).space in SHARED
                found = ACTIVE if is_shared else INERT if type(node.lvalue) is c_ast.ID else MOVES_POINTERS
            elif type(node) is BlockLiteral:
                found = ACTIVE
            else:
                continue
            if found > role:
                role = found
        return role

    def _is_in_const_parameter(self, node: Node | Declarator, type_: Type) -> bool:
        while type(node) is c_ast.ArrayRef or type(node) is c_ast.StructRef:
            node = node.name
        symbol = self._cx.symbols.get(node) if type_.quals & CONST else None
        return symbol is not None and symbol.kind == symbols.PARAMETER

    def _role_of_cast(self, node: c_ast.Cast, target: Type) -> int:
        if target.kind != POINTER and target.kind != INTEGER:
            return INERT
        source = self._cx.type_of(node.expr)
        is_address = source.kind == POINTER or source.kind == ARRAY
        if target.kind == INTEGER:
            self.casts_integers |= is_address
            return MOVES_POINTERS if is_address else INERT
        if source.kind == INTEGER and type(node.expr) is not c_ast.Constant:
            self.casts_integers = True
            return ACTIVE
        is_generic = is_address and source.pointee.space == GENERIC
        return ACTIVE if is_generic and target.pointee.space not in (GENERIC, spaces.UNKNOWN) else INERT

    def _role_of_call(self, node: c_ast.FuncCall, result: Type) -> int:
        cx = self._cx
        if callee := cx.symbols.get(node):
            role = self.role_of(callee)
            if role <= FORMULA:
                return INERT
            self._global_uses += 2
            return ACTIVE if role == ACTIVE else ACCESSES
        if type(node.name) is not c_ast.ID or node.name in cx.symbols or result is INVALID:
            return INERT
        builtin = cx.dialect.builtin(node.name.name)
        effect = builtin.effect if builtin else None
        self._waits |= builtin is not None and builtin.waits
        if effect in ("", "convert", "synchronize", "sub-group"):
            return INERT
        if effect in ("barrier", "sub-group barrier", "fence"):
            self._has_fences = True
            self._unfenced |= fenced_spaces(None) - fenced_spaces(fold(cx, node.args[0]) if node.args else None)
            self._may_follow_a_use = self._may_follow_a_use or bool(self._global_uses) or not self._runs_once(node)
            return ACCESSES
        pointees = [type_.pointee.space for type_ in map(cx.type_of, node.args) if type_.kind in (POINTER, ARRAY)]
        self._reads_local |= LOCAL in pointees or GENERIC in pointees
        may_be_private = effect in ATOMIC_EFFECTS and pointees[:1] in ([GENERIC], [PRIVATE])
        if may_be_private or effect in ("checked cast", "enqueue"):
            return ACTIVE
        self._global_uses += sum(space in SHARED and space != LOCAL for space in pointees)
        may_be_barrier = not builtin and all(type(each) is c_ast.Constant for each in node.args)
        return ACCESSES if may_be_barrier or not SHARED.isdisjoint(pointees) else INERT
