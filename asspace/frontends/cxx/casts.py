"""Casts in all their spellings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from asspace.frontends.cxx import expressions, initialization, library, overloads, sycl, typenames
from asspace.frontends.cxx.frames import Frame, Operand, invalid, vouched
from asspace.frontends.cxx.kinds import NUMBERS, as_value, is_dependent, same
from asspace.frontends.cxx.syntax import Node
from asspace.ir.graph import PointerToInt
from asspace.ir.graph import Value as Term
from asspace.model import spaces
from asspace.model.cxx_sites import CallForm, Downcast
from asspace.model.dialects import CastKind
from asspace.model.sites import Cast
from asspace.model.spaces import DEFAULT, GENERIC
from asspace.model.types import INTEGER, POINTER, RECORD, REFERENCE, UNKNOWN, Type

NAMED_CASTS: Final[dict[str, CastKind]] = {
    "static_cast": "static",
    "dynamic_cast": "static",
    "reinterpret_cast": "reinterpret",
    "const_cast": "const",
    "addrspace_cast": "addrspace",
}
_FORMS: Final[dict[CastKind, CallForm]] = {"static": "static-cast", "c-style": "c-style-cast"}


def c_style(frame: Frame, node: Node) -> Operand:
    target = typenames.described(node["type"], frame.scope, frame.judge)
    return cast(frame, node, "c-style", target, [expressions.evaluate(frame, node["value"])])


def cast(frame: Frame, node: Node, kind: CastKind, target: Type, arguments: Sequence[Operand]) -> Operand:
    if target.kind == RECORD or len(arguments) != 1:
        form = _FORMS.get(kind, "cast") if len(arguments) == 1 else "constructor"
        return initialization.temporary(frame, node, target, arguments, form)
    source = sycl.as_object(frame, arguments[0])
    if target.kind == REFERENCE:
        if not (
            is_dependent(source.type)
            or is_dependent(target)
            or frame.judge(Cast(node.token, kind, source.type, target))
        ):
            return invalid(node)
        return Operand(node, target.pointee, frame.address(source), is_lvalue=True, is_shared=source.is_shared)
    value = as_value(source.type)
    is_understood = value.kind != RECORD or library.role(value) in ("pointer", "id")
    term = frame.read(source) if is_understood else None
    if target.kind == POINTER:
        target = target.unqualified()
        if not (
            frame.is_quiet or is_dependent(value) or is_dependent(target) or _stands(frame, node, kind, source, target)
        ):
            return invalid(node)
        return Operand(node, target, _as_pointer(frame, node, value, target, term))
    if target.kind == INTEGER and value.kind == POINTER:
        return Operand(node, target.unqualified(), None if target.name == "bool" else PointerToInt(term, node.span))
    if target.kind in NUMBERS and value.kind in (*NUMBERS, UNKNOWN, RECORD):
        fits = target.kind == INTEGER and source.constant in (0, 1)
        return Operand(node, target.unqualified(), term, constant=source.constant if fits else None)
    return Operand(node, as_value(target), term if target.kind == UNKNOWN and value.kind == INTEGER else None)


def _stands(frame: Frame, node: Node, kind: CastKind, source: Operand, target: Type) -> bool:
    value = as_value(source.type)
    is_down = kind == "static" and value.kind == POINTER and not same(value.pointee, target.pointee)
    if is_down and overloads.is_related(target.pointee, value.pointee, frame.session):
        return frame.judge(Downcast(node.token, value, target))
    return frame.judge(Cast(node.token, kind, source.type if kind == "addrspace" else value, target))


def _as_pointer(frame: Frame, node: Node, source: Type, target: Type, term: Term) -> Term:
    """A cast to a named space from a wider one, or from an integer, claims to know where the pointer points."""
    space = target.pointee.space
    if space in (DEFAULT, GENERIC, spaces.UNKNOWN):
        return term
    if source.kind == INTEGER:
        frame.claim("integer-cast", term, (space,), node.token.span())
    elif source.kind == POINTER and not frame.dialect.can_convert(source.pointee.space, space):
        frame.claim("cast", term, (space,), node.token.span())
    return vouched(term, target, node)
