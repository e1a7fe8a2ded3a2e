"""What the functions of Metal's standard library do, in the terms of the typed tree."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import BOOL, INT, as_value
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.libraries import terms
from asspace.frontends.cxx.libraries.metal import simdgroups, tables
from asspace.frontends.cxx.sema import known_calls
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.shapes import location
from asspace.ir import tree
from asspace.ir.graph import BuildConstant, Fence
from asspace.model.builtins import Effect, fenced_spaces
from asspace.model.diagnostics import Span
from asspace.model.types import ANYTHING, ARRAY, ATOMIC, POINTER


def call(frame: Frame, named: NamedCall) -> Operand | None:
    if known_calls.written_name(named).startswith("numeric_limits::"):
        return Operand(named.node, ANYTHING, tree.OperatorExpr("".join(named.node.words)))
    effect = tables.effect_of(named.name) if named.namespace in ((), *tables.NAMESPACES) else None
    return _FUNCTIONS[effect](frame, named) if effect else None


def _fence(named: NamedCall) -> Fence:
    flags = named.arguments[0] if named.arguments else None
    bits = flags.constant if flags and isinstance(flags.constant, int) else None
    place = _place_for_flag(flags.node) if flags else None
    return Fence(named.name, fenced_spaces(bits), True, location(named.node).span(), place)


def _place_for_flag(flags: Node) -> Span | None:
    """Where a fix can add a flag: a `mem_none` to replace, or the empty span after the last flag."""
    last = flags.text.tokens[flags.last_row]
    if last.origin or flags.words[-3:-1] != ["mem_flags", "::"]:
        return None
    if last.value == "mem_none":
        return last.span()
    return None if "metal" in flags.words else Span(last.file, last.end, last.end)


def _wait(frame: Frame, named: NamedCall, fence: Fence) -> Operand:
    frame.concerns_group = True
    frame.statements.append(fence)
    return Operand(named.node)


def _atomic(effect: Effect, frame: Frame, named: NamedCall) -> Operand | None:
    if not named.arguments:
        return None
    pointer = named.arguments[0].type
    held = pointer.pointee if pointer.kind in (POINTER, ARRAY) else ANYTHING
    frame.concerns_group = True
    result = BOOL if "compare" in named.name else held.pointee if held.kind == ATOMIC else ANYTHING
    return known_calls.builtin(frame, named, effect, type_=result)


def _function_constant(_: Frame, named: NamedCall) -> Operand:
    return Operand(named.node, BOOL, BuildConstant("".join(named.node.words)))


def _reinterpretation(frame: Frame, named: NamedCall) -> Operand:
    return known_calls.builtin(frame, named, type_=as_value(named.explicit[0]) if named.explicit else ANYTHING)


def _pure(frame: Frame, named: NamedCall) -> Operand | None:
    return known_calls.builtin(frame, named) if known_calls.are_numbers(named.arguments) else None


def plain(frame: Frame, named: NamedCall) -> Operand:
    """Models a function that has no barrier, changes only its arguments, and may give each thread its own result."""
    arguments = frame.unknown_arguments(named.arguments)
    frame.statements.append(tree.OpaqueCallExpr("plain", arguments, ANYTHING, named.node.span))
    return Operand(named.node)


_FUNCTIONS: Final[dict[str, Callable[[Frame, NamedCall], Operand | None]]] = {
    "barrier": lambda frame, named: _wait(frame, named, _fence(named)),
    "SIMD-group barrier": lambda frame, named: _wait(frame, named, _fence(named)._replace(scope="sub-group")),
    "fence": lambda frame, named: _wait(frame, named, _fence(named)._replace(barrier=False)),
    "atomic": partial(_atomic, "atomic"),
    "atomic load": partial(_atomic, "atomic load"),
    "atomic signal": partial(_atomic, "atomic signal"),
    "matrix move": simdgroups.move,
    "matrix product": simdgroups.product,
    "exchange": simdgroups.exchange,
    "function constant": _function_constant,
    "reinterpretation": _reinterpretation,
    "identity": lambda _, named: named.arguments[0] if len(named.arguments) == 1 else None,
    "lane": lambda _, named: Operand(named.node, INT, terms.LANE),
    "plain": plain,
    "pure": _pure,
}
