"""The built-in functions that C++ for OpenCL shares with OpenCL C, whose table it reads."""

from __future__ import annotations

import re
from collections.abc import Sequence

from asspace.frontends.cxx import expressions, overloads
from asspace.frontends.cxx.frames import Frame, Operand, invalid
from asspace.frontends.cxx.kinds import is_dependent
from asspace.frontends.cxx.syntax import Node
from asspace.ir.graph import GLOBAL_FENCE, LOCAL_FENCE, Access, AccessKind, CheckedCast, Fence, Havoc, Index, Operation
from asspace.ir.graph import Value as Term
from asspace.model.builtins import Builtin
from asspace.model.cxx_sites import UnresolvedCall
from asspace.model.diagnostics import Span
from asspace.model.sites import Argument, BuiltinCall, Candidate
from asspace.model.spaces import GLOBAL, LOCAL
from asspace.model.types import ANYTHING, POINTER, pointer_to

_VECTOR_ACCESS = re.compile(r"v(load|store)a?(?:_half)?(\d*)(?:_rt.)?")
_SIGNALS = re.compile(r"xchg|exchange|store|flag|_inc|_dec")
_BARRIERS = frozenset({"barrier", "work_group_barrier"})
_FENCES = frozenset({"mem_fence", "write_mem_fence", "atomic_work_item_fence"})


def is_builtin(frame: Frame, name: str) -> bool:
    return frame.dialect.builtin(name) is not None


def builtin_call(frame: Frame, node: Node, name: str, arguments: Sequence[Operand]) -> Operand:
    row = frame.dialect.builtin(name)
    assert row is not None
    if any(is_dependent(argument.type) for argument in arguments):
        return _lowered(frame, node, name, arguments, invalid(node))
    if row.special and not frame.judge(BuiltinCall(node.token, name, tuple(map(_described, arguments)))):
        return invalid(node)
    if misfits := _misfits(frame, row, arguments):
        types = tuple(argument.type for argument in arguments)
        frame.judge(UnresolvedCall(node.token, "function", name, ANYTHING, types, misfits))
        return invalid(node)
    first = arguments[0].type.decayed() if arguments else ANYTHING
    if name.startswith("to_") and first.kind == POINTER:
        space = name.removeprefix("to_")
        return Operand(
            node, pointer_to(first.pointee.in_space(space)), CheckedCast(frame.read(arguments[0]), space, node.span)
        )
    result = row.result_type([argument.type for argument in arguments], frame.dialect)
    return _lowered(frame, node, name, arguments, Operand(node, result))


def _described(argument: Operand) -> Argument:
    return Argument(argument.node.token, argument.type, overloads.is_null(argument), expressions.printed(argument.node))


def _misfits(frame: Frame, row: Builtin, arguments: Sequence[Operand]) -> tuple[Candidate, ...]:
    """None if some overload takes the spaces of the pointer arguments, whatever else is passed."""
    given = {
        position: argument.type.decayed().pointee.space
        for position, argument in enumerate(arguments)
        if argument.type.decayed().kind == POINTER and not overloads.is_null(argument)
    }
    return row.misfits(given, frame.dialect)


def _lowered(frame: Frame, node: Node, name: str, arguments: Sequence[Operand], result: Operand) -> Operand:
    terms = tuple(frame.read(argument) for argument in arguments)
    builder, span = frame.builder, node.span
    if name in _BARRIERS or name in _FENCES:
        builder.add(_fence(name, arguments, terms[0] if terms else None, node))
    elif name.startswith("get_"):
        result.term = Operation(name, terms)
    elif name.startswith("atom") and terms and name != "atomic_init":
        frame.claim("atomic", terms[0], (GLOBAL, LOCAL), node.token.span(), name)
        builder.add(Access(_atomic_access(name, node), terms[0], span))
    elif len(terms) > 1 and (match := _VECTOR_ACCESS.fullmatch(name)):
        width = int(match[2] or 1)
        builder.add(Access("read" if match[1] == "load" else "write", Index(terms[-1], terms[-2], width), span, width))
    elif "group" in name:
        builder.add(Havoc(()))
    return result


def _fence(name: str, arguments: Sequence[Operand], flags: Term, node: Node) -> Fence:
    bits = ((LOCAL, LOCAL_FENCE), (GLOBAL, GLOBAL_FENCE))
    named = frozenset(space for space, bit in bits if not isinstance(flags, int) or flags & bit)
    return Fence(
        name, named, name in _BARRIERS, node.token.span(), _place_for_flag(arguments[0].node) if arguments else None
    )


def _place_for_flag(flags: Node) -> Span | None:
    """A bare `0` to replace, or the end of the last flag; nothing inside a macro that a file defines."""
    last = flags.text.tokens[flags.last_row]
    if last.backtrace() or flags.kind == "conditional_expression":
        return None
    return last.span() if flags.words == ["0"] and not last.origin else Span(last.file, last.end, last.end)


def _atomic_access(name: str, call: Node) -> AccessKind:
    """One that stores or counts, and has no order of its own, may tell others that data is ready."""
    if "load" in name:
        return "atomic-read"
    is_unordered = "memory_order_relaxed" in call.words or not re.search("store|exchange|flag|fetch", name)
    return "publish" if is_unordered and _SIGNALS.search(name) else "atomic-write"
