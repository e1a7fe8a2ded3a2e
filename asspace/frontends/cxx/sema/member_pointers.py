"""Pointers to members. Only the member's type is known: not its class, nor which member it is."""

from __future__ import annotations

from asspace.frontends.cxx.context.frames import Frame, Operand, invalid
from asspace.frontends.cxx.context.kinds import MEMBER_POINTER
from asspace.frontends.cxx.sema import lookup, members
from asspace.frontends.cxx.syntax.declared import parts_of
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import signatures
from asspace.model.types import FUNCTION, POINTER, RECORD


def formed(frame: Frame, node: Node) -> Operand | None:
    """`&A::member`, if the member is not static."""
    name = node["argument"]
    meaning = lookup.meaning_of(parts_of(name), frame.scope) if name.kind == "qualified_identifier" else None
    if not isinstance(meaning, list) or not meaning[0].scope.owner or "static" in meaning[0].declared.specifiers:
        return None
    if members.is_field(meaning[0]):
        return Operand(node, MEMBER_POINTER._replace(base=members.field_type(meaning[0])))
    is_plain = len(meaning) == 1 and not meaning[0].declared.templates
    return Operand(node, MEMBER_POINTER._replace(base=signatures.pattern_of(meaning[0]) if is_plain else None))


def applied(frame: Frame, node: Node, whole: Operand, pointer: Operand) -> Operand:
    """`whole.*pointer` or `whole->*pointer`. Clang gives the result its object's qualifiers, but not its space."""
    is_arrow = node["operator"].word == "->*"
    holder = whole.type.pointee if is_arrow and whole.type.kind == POINTER else whole.type
    frame.forget([whole])
    member = pointer.type.base
    if pointer.type.key != MEMBER_POINTER.key or member is None or holder.kind != RECORD:
        return invalid(node)
    if member.kind != FUNCTION:
        member = member.qualified(member.space, member.quals | holder.quals)
    return invalid(node) if is_arrow and holder is whole.type else Operand(node, member, is_lvalue=True)
