"""Calls: of the user's functions, of blocks, of the built-ins that touch memory, and of what is not declared."""

from __future__ import annotations

import re
from abc import ABC
from collections.abc import Callable, Iterator, Sequence
from typing import Final, NamedTuple

from pycparser import c_ast

from asspace.frontends.c.lowering.effects import Effects
from asspace.frontends.c.lowering.survey import (
    ATOMICS,
    BARRIERS,
    FENCES,
    FORMULA,
    INERT,
    SECOND_RESULT,
    SHARED,
    TRIES,
    Survey,
    fenced_spaces,
    key_of,
)
from asspace.frontends.c.sema.constants import fold
from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.sema.symbols import INVALID, Symbol
from asspace.frontends.c.syntax.nodes import Node
from asspace.ir.graph import (
    Access,
    AccessKind,
    Call,
    Claim,
    Fence,
    FieldAddress,
    Havoc,
    Index,
    Load,
    Operation,
    Slot,
    Value,
)
from asspace.model.diagnostics import Span
from asspace.model.spaces import CONSTANT, GENERIC, GLOBAL, LOCAL, PRIVATE
from asspace.model.tokens import Token
from asspace.model.types import ARRAY, CONST, INTEGER, POINTER, RECORD, VOID, Type

_VECTOR_ACCESS: Final = re.compile(r"v(load|store)a?(?:_half)?(\d*)(?:_rt.)?")
_SIGNALS: Final = re.compile(r"xchg|exchange|store|flag|_inc|_dec")
_SYNCHRONIZING: Final = ("sub_group_", "work_group_", "read_mem_fence", "wait_group_events")
_ANY_ITEM: Final = Operation("any work-item", (Operation("get_local_id", (0,)),))


class Captured(NamedTuple):
    symbol: Symbol
    use: Span
    copy: Slot


class Closure(NamedTuple):
    """A block literal. Its body takes the captures before its own parameters."""

    key: str
    captures: Sequence[Captured]


class Calls(Effects, ABC):
    def __init__(self, cx: Context, survey: Survey, key: str, depth: int) -> None:
        super().__init__(cx, survey, key, depth)
        self.closures: dict[object, Closure] = {}
        """By the literal, and by the identity of the symbol that it initialises: a block variable is constant."""

    def closure(self, node: Node) -> Closure | None:
        return self.closures.get(id(self.cx.symbols.get(node)) if node.__class__ is c_ast.ID else node)

    def call(self, node: Node, *, used: bool) -> None:
        cx = self.cx
        if node.name.__class__ is not c_ast.ID:
            self.run(node.name)
        for argument in node.args:
            self.run(argument)
        name = node.name.name if node.name.__class__ is c_ast.ID else ""
        if cx.type_of(node) is INVALID:
            self._forget(node.args, may_fence=True)
        elif callee := cx.symbols.get(node):
            self._call_function(node, callee, used)
        elif closure := self.closure(node.name):
            result = self.temporary(node)
            arguments = (*self._copies(closure), *map(self.value, node.args))
            self.builder.add(Call(closure.key, arguments, result, self.span(node)))
        elif node.name in cx.symbols or not name:
            self._forget(node.args, may_fence=True)
        elif cx.dialect.builtin(name) or name.startswith(("read_image", "write_image")):
            self._call_builtin(node, name)
        else:
            self._call_undeclared(node, used)

    def _call_function(self, node: Node, callee: Symbol, used: bool) -> None:
        role = self.survey.role_of(callee)
        if role <= FORMULA:
            self._forget(node.args, may_fence=False)
            if role == INERT or not used:
                return
        else:
            pairs = zip(node.args, callee.type.params, strict=False)
            self._forget([given for given, type_ in pairs if self._is_bytes(given, type_)], may_fence=False)
        result = self.temporary(node) if used else None

        def step() -> Call:
            return Call(key_of(callee), tuple(map(self.value, node.args)), result, self.span(node))

        if role == FORMULA and result:
            self.promise(result, step)
        else:
            self.builder.add(step())

    def _is_bytes(self, argument: Node, parameter: Type) -> bool:
        """Whether the callee may overwrite pointers without knowing them for pointers."""
        given, holds = self.cx.type_of(argument).base, self.survey.holds_pointers
        seen = parameter.base
        return given is not None and seen is not None and not seen.quals & CONST and holds(given) and not holds(seen)

    def _forget(self, arguments: Sequence[Node], *, may_fence: bool) -> None:
        """The callee may change what its arguments point to. That matters for pointers and for integer variables."""
        changed = []
        for argument in arguments:
            type_ = self.cx.type_of(argument)
            if type_.kind == POINTER and not type_.pointee.quals & CONST:
                is_variable = argument.__class__ is c_ast.UnaryOp and argument.expr.__class__ is c_ast.ID
                matters = type_.pointee.kind == VOID or (is_variable and type_.pointee.kind == INTEGER)
                matters = matters or self.survey.casts_integers or self.survey.holds_pointers(type_.pointee)
            else:
                matters = self.survey.holds_pointers(type_.base or type_)
            if matters:
                changed.append(self.value(argument))
        if changed or may_fence:
            self.builder.add(Havoc(tuple(changed), may_fence))

    def _call_undeclared(self, node: Node, used: bool) -> None:
        """As a statement it may be a macro that assigns to its arguments; then, or with shared memory, a barrier."""
        types = [self.cx.type_of(argument) for argument in node.args]
        shares = any(type_.kind in (POINTER, ARRAY) and type_.pointee.space in SHARED for type_ in types)
        self._forget(node.args, may_fence=shares or not used)
        for argument, type_ in zip(node.args, types, strict=True):
            is_lvalue = argument.__class__ in (c_ast.ID, c_ast.StructRef, c_ast.ArrayRef) and not type_.quals & CONST
            if is_lvalue and type_.kind != ARRAY and not used:
                self.store(argument, lambda: None)

    def _call_builtin(self, node: Node, name: str) -> None:
        arguments = node.args
        if name in BARRIERS or name in FENCES:
            self._fence(node, name)
        elif name.startswith(_SYNCHRONIZING):
            self.builder.add(Havoc(()))
        elif name == "enqueue_kernel":
            self._enqueue(node)
        elif name in TRIES or name == "get_fence" or not arguments:
            pass
        elif name.startswith(ATOMICS):
            self._atomic(node, name)
        elif name[0] == "v" and len(arguments) > 1 and (match := _VECTOR_ACCESS.fullmatch(name)):
            kind: AccessKind = "read" if match[1] == "load" else "write"
            self._touch(kind, arguments[-1], lambda: self.value(arguments[-2]), int(match[2] or 1))
        elif name.startswith("async_work_group_") and len(arguments) > 1:
            self._touch("read", arguments[1], lambda: _ANY_ITEM)
        elif name in SECOND_RESULT:
            self._touch("write", arguments[-1])
            self._forget(arguments, may_fence=False)

    def _touch(self, kind: AccessKind, pointer: Node, index: Callable[[], Value] = int, width: int = 1) -> None:
        type_ = self.cx.type_of(pointer)
        if type_.kind in (POINTER, ARRAY) and (type_.pointee.space in self.survey.watched or kind == "publish"):
            size = self.size(type_.pointee) * width
            self.builder.add(Access(kind, Index(self.value(pointer), index(), size), self.span(pointer), size))

    def _fence(self, node: Node, name: str) -> None:
        named = fenced_spaces(self.cx, node)
        editable = _place_for_flag(node) if node.args else None
        self.builder.add(Fence(name, named, name in BARRIERS, node.name.coord.span(), editable))

    def _atomic(self, node: Node, name: str) -> None:
        """An atomic that stores or counts may tell others that data is ready. If it has an order of its own, or only
        gathers a result, it asks nothing of the fence before it."""
        cx, pointer = self.cx, node.args[0]
        type_ = cx.type_of(pointer)
        if name.endswith("_init"):
            self._touch("write", pointer)
            return
        if type_.kind in (POINTER, ARRAY) and type_.pointee.space in (GENERIC, PRIVATE):
            self.builder.add(Claim("atomic", self.value(pointer), (GLOBAL, LOCAL), node.name.coord.span(), name))
        row = cx.dialect.builtin(name)
        orders = [each.name for each in node.args if each.__class__ is c_ast.ID and "memory_order_" in each.name]
        is_relaxed = orders[:1] == ["memory_order_relaxed"]
        signals = _SIGNALS.search(name) or (len(node.args) > 1 and fold(cx, node.args[1]) is not None)
        if "load" in name:
            self._touch("atomic-read", pointer)
        else:
            self._touch("publish" if signals and (is_relaxed or (row and row.since < 200)) else "atomic-write", pointer)
        self._forget(node.args[1:], may_fence=False)

    def _copies(self, closure: Closure) -> list[Value]:
        return [Load(self.need(captured.copy)) for captured in closure.captures]

    def _enqueue(self, node: Node) -> None:
        """The block runs after this work-item and its group may have ended."""
        span = node.name.coord.span()
        for closure in filter(None, map(self.closure, node.args)):
            for symbol, use, copy in closure.captures:
                for name, pointer in self._pointers_in(self.need(copy), symbol.type.decayed(), symbol.name):
                    self.builder.add(Claim("capture", pointer, (GLOBAL, CONSTANT), use, name, span))
            self.builder.add(Call(closure.key, tuple(self._copies(closure)), None, span, detached=True))

    def _pointers_in(self, address: Value, type_: Type, name: str) -> Iterator[tuple[str, Value]]:
        if type_.kind == POINTER:
            yield name, Load(address)
        elif type_.kind == ARRAY:
            yield from self._pointers_in(Index(address, None), type_.pointee, name)
        elif type_.kind == RECORD and self.survey.holds_pointers(type_):
            for member in self.cx.records.by_name(type_).values():
                if member.type.element.key != type_.key:
                    yield from self._pointers_in(
                        FieldAddress(address, member.name), member.type, f"{name}.{member.name}"
                    )


def _place_for_flag(call: Node) -> Span | None:
    """A bare `0` to replace, or the end of the last flag; nothing inside a macro that a file defines."""
    last = call.args[0]
    if call.name.coord.origin or call.coord.origin:
        return None
    if last.coord.value == "|":
        last = last.right
    token: Token = last.coord
    if last.__class__ not in (c_ast.Constant, c_ast.ID) or token.backtrace():
        return None
    return token.span() if token.value == "0" and not token.origin else Span(token.file, token.end, token.end)
