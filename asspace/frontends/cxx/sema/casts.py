"""Casts in all their spellings."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand, invalid
from asspace.frontends.cxx.context.kinds import NUMBERS, SMART_POINTER, as_value, is_dependent, referent, same
from asspace.frontends.cxx.context.recovery import Dependence
from asspace.frontends.cxx.context.scopes import LocalVariable
from asspace.frontends.cxx.sema import conversions, fits, initialization, lookup, omissions, typenames
from asspace.frontends.cxx.syntax.declared import parts_of
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.shapes import NAMES
from asspace.ir import tree
from asspace.ir.tree import Expr
from asspace.model import spaces
from asspace.model.arithmetic import wrapped
from asspace.model.cxx_sites import CallForm, Downcast
from asspace.model.dialects import CastKind
from asspace.model.sites import Cast, Conversion
from asspace.model.spaces import DEFAULT
from asspace.model.types import INTEGER, POINTER, RECORD, REFERENCE, UNKNOWN, VECTOR, Type, pointer_to

NAMED_CASTS: Final[dict[str, CastKind]] = {
    "static_cast": "static",
    "dynamic_cast": "dynamic",
    "reinterpret_cast": "reinterpret",
    "const_cast": "const",
    "addrspace_cast": "addrspace",
}
_FORMS: Final[dict[CastKind, CallForm]] = {"static": "static-cast", "c-style": "c-style-cast"}


def c_style(frame: Frame, node: Node) -> Operand:
    value = node["value"]
    if value.word == "(" and _names_value(frame, node["type"]) and (call := node.as_call()):
        return frame.evaluate(call)
    target = typenames.described(node["type"], frame.scope, frame.judge)
    if target.kind == VECTOR and value.kind == "parenthesized_expression" and value.child("comma_expression"):
        return _vector_literal(frame, node, target, value.children[0])
    source = frame.evaluate(value)
    omissions.note_source(node["type"], target, source.type, frame.state)
    return cast(frame, node, "c-style", target, [source])


def _names_value(frame: Frame, descriptor: Node) -> bool:
    """The parser takes `(f)(x)` for a cast."""
    name = descriptor["type"]
    meaning = lookup.meaning_of(parts_of(name), frame.scope) if name.kind in NAMES else None
    return isinstance(meaning, LocalVariable) or (isinstance(meaning, list) and not typenames.type_declaration(meaning))


def _vector_literal(frame: Frame, node: Node, target: Type, rest: Node) -> Operand:
    parts = []
    while rest.kind == "comma_expression":
        parts.append(rest["left"])
        rest = rest["right"]
    values = [frame.read(frame.evaluate(part)) for part in (*parts, rest)]
    elements = [tree.ListElement((position,), value, node.span) for position, value in enumerate(values)]
    return Operand(
        node, as_value(target), tree.InitListExpr(elements, None, node.span) if len(values) == target.length else None
    )


def cast(frame: Frame, node: Node, kind: CastKind, target: Type, arguments: Sequence[Operand]) -> Operand:
    if target.key == SMART_POINTER:
        return Operand(node, target, initialization.directly(frame, node, target, arguments, "value", node.token)[1])
    if target.kind == VECTOR and arguments and (value := frame.library.vector(frame, node, target, arguments)):
        return Operand(node, as_value(target), frame.save(value))
    is_deferred = frame.dependence >= Dependence.VALUE and kind in ("c-style", "functional")
    if target.kind == RECORD or len(arguments) != 1:
        is_braced = kind == "functional" and node["arguments"].word == "{"  # A repair has made it a call.
        form = _FORMS.get(kind, "cast") if len(arguments) == 1 and not is_braced else "constructor"
        with frame.quietly() if is_deferred and len(arguments) == 1 else nullcontext():
            return initialization.temporary(frame, node, target, arguments, form)
    rejections = frame.rejections
    with frame.quietly() if is_deferred else nullcontext():
        result = _scalar_cast(frame, node, kind, target, frame.library.as_object(frame, arguments[0]))
    has_failed = frame.rejections > rejections
    is_recovered = has_failed and kind == "functional" and not frame.is_instantiated
    frame.finish_cast(has_failed=has_failed and not is_recovered)
    return Operand(node, as_value(referent(target))) if is_recovered else result


def _scalar_cast(frame: Frame, node: Node, kind: CastKind, target: Type, source: Operand) -> Operand:
    if source.type.kind == RECORD and not source.type.role and target.kind in (POINTER, *NUMBERS):
        form = "pointer-cast" if target.kind == POINTER else _FORMS.get(kind, "cast")
        result = conversions.converted(frame, source, target, form, node.token, is_direct=True)
        return Operand(node, as_value(target), frame.read(result) if result else None)
    is_checked = not (frame.is_quiet or is_dependent(source.type) or is_dependent(target))
    if target.kind == REFERENCE:
        is_binding = kind == "static" and target.name == "&" and same(source.type, target.pointee, but_for_spaces=True)
        binding = Conversion(node.token, "initialize", source.type, target, lvalue=True)
        site = binding if is_binding else Cast(node.token, kind, source.type, target)
        if is_checked and source.is_lvalue and not frame.judge(site):
            return invalid(node)
        address = _converted(frame, node, frame.address(source), pointer_to(source.type), pointer_to(target.pointee))
        result = Operand(node, target.pointee, address, is_lvalue=True, is_indirect=source.is_indirect)
        result.is_xvalue = target.name == "&&"
        return result
    value = frame.library.converts_to(as_value(source.type))
    if value.kind == UNKNOWN and target.kind == POINTER:
        term = frame.decayed(source)
    else:
        may_construct = kind == "functional" and target.kind == UNKNOWN
        term = None if value.kind == RECORD else frame.read(source, may_be_reference=may_construct)
    if target.kind == POINTER:
        target = target.unqualified()
        if is_checked and not _is_accepted(frame, node, kind, source, target):
            return invalid(node)
        result = Operand(node, target, _converted(frame, node, term, value, target))
        result.casts = source.casts
        return result
    if target.kind == INTEGER and value.kind == POINTER:
        source.test_for_null()
        return Operand(node, target.unqualified(), _converted(frame, node, term, value, target))
    if target.kind in NUMBERS and value.kind in (*NUMBERS, UNKNOWN, RECORD):
        return _number_cast(node, source, term, value, target.unqualified())
    return Operand(node, as_value(target), term if target.kind == UNKNOWN and value.kind == INTEGER else None)


def _number_cast(node: Node, source: Operand, term: Expr, value: Type, target: Type) -> Operand:
    if isinstance(source.constant, int) and target.kind == INTEGER:
        constant = source.constant if target.tag else wrapped(source.constant, target)
        return Operand(node, target, constant, constant=constant)
    is_kept = term is None or target.tag
    return Operand(node, target, term if is_kept else tree.CastExpr(term, value, target, node.token.span()))


def _is_accepted(frame: Frame, node: Node, kind: CastKind, source: Operand, target: Type) -> bool:
    value = as_value(source.type)
    is_down = kind == "static" and value.kind == POINTER and not same(value.pointee, target.pointee)
    if is_down and fits.is_related(target.pointee, value.pointee, frame.state):
        return frame.judge(Downcast(node.token, value, target))
    return frame.judge(Cast(node.token, kind, source.type if kind == "addrspace" else value, target))


def _converted(frame: Frame, node: Node, term: Expr, source: Type, target: Type) -> Expr:
    frame.casts_integers |= INTEGER in (source.kind, target.kind) and not isinstance(term, int)
    frame.needs_analysis |= target.kind == POINTER and target.pointee.space not in (DEFAULT, spaces.UNKNOWN)
    return frame.save(tree.CastExpr(term, source, target, node.token.span()))
