"""Subscripts, dereferences and member access."""

from __future__ import annotations

from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.interface import Callee
from asspace.frontends.cxx.context.kinds import (
    DEPENDENT,
    INT,
    NUMBERS,
    SMART_POINTER,
    UNKNOWN_TYPE,
    is_dependent,
    is_standard_array,
    owned_element,
    standard_element,
)
from asspace.frontends.cxx.sema import conversions, invocation, lookup, member_pointers, members, names, substitution
from asspace.frontends.cxx.syntax.declared import parts_of
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.words import MEMBER_POINTER_SIGNS
from asspace.frontends.cxx.templates import classes
from asspace.ir import tree
from asspace.model.arithmetic import component_type
from asspace.model.spaces import GLOBAL, LOCAL
from asspace.model.tokens import Token
from asspace.model.types import ANYTHING, ARRAY, FUNCTION, POINTER, RECORD, REFERENCE, UNKNOWN, VECTOR, pointer_to

_RUNS: Final = frozenset({"xy", "xyz", "xyzw", "yz", "yzw", "zw", "rg", "rgb", "rgba", "gb", "gba", "ba"})


def builtin_operands(frame: Frame, node: Node, sign: str, operands: list[Operand], at: Token) -> list[Operand] | None:
    """A class that converts to a pointer has the operators of a pointer, unless they are overloaded."""
    if not any(conversions.functions_of(frame, each.type) for each in operands):
        return None
    if invocation.may_be_overloaded(frame, sign, operands):
        return None
    return conversions.for_builtin(frame, operands, invocation.operator_form(node, sign, len(operands)), at)


def dereferenced(frame: Frame, node: Node, base: Operand, index: Operand | None = None) -> Operand:
    """`*base` or `base[index]`."""
    type_ = base.type.decayed()
    if type_.kind in (RECORD, UNKNOWN) and (element := frame.library.subscript(frame, node, base, index)):
        return element
    if type_.kind == RECORD:
        at = node["indices"].token if node.kind == "subscript_expression" else node.token
        sign, operands = "[]" if index else "*", [base, *filter(None, [index])]
        if converted := builtin_operands(frame, node, sign, operands, at):
            return dereferenced(frame, node, *converted)
        return invocation.overloaded(frame, node, sign, operands, at)
    offset = frame.read(frame.library.as_object(frame, index)) if index else 0
    if type_.kind == VECTOR:
        component = type_.pointee.qualified(type_.space, type_.quals)
        name = f"s{index.constant:x}" if index and type(index.constant) is int else ""
        address = frame.member(base.term, type_, name, component, node.span) if base.is_lvalue else None
        is_shared = base.is_indirect and type_.space in (LOCAL, GLOBAL)
        if address and (is_shared or (type_.tag == "packed" and not name)):
            address = tree.OffsetExpr(base.term, offset, component)
        return Operand(node, component, address, is_lvalue=base.is_lvalue, is_indirect=base.is_indirect)
    if type_.kind == POINTER:
        pointer, pointee = frame.read(base), type_.pointee
    elif type_.key == SMART_POINTER and owned_element(type_).kind in (*NUMBERS, POINTER):
        pointer, pointee = frame.read(base), owned_element(type_)
    elif type_.key == SMART_POINTER:  # Calls through it are often virtual, so its class is left unknown.
        pointer, pointee = None, ANYTHING._replace(unknown_kind=type_.unknown_kind)
        frame.forget([Operand(node, pointer_to(pointee), frame.read(base))])
    elif is_standard_array(type_):
        pointer, pointee = base.term if base.is_lvalue else None, standard_element(type_)
    else:
        pointer, pointee = frame.elements_of(base), ANYTHING._replace(unknown_kind=type_.unknown_kind)
    is_offset = index or base.type.kind == ARRAY or (type_.kind == UNKNOWN and pointer is not None)
    address = tree.OffsetExpr(pointer, offset, pointee) if is_offset else pointer
    is_uninstantiated = frame.instance and not frame.instance.is_instantiated
    if index and is_dependent(index.type) and is_uninstantiated and not frame.is_quiet:
        pointee = UNKNOWN_TYPE
    is_indirect = (base.is_indirect or base.type.kind != ARRAY) and pointee.kind != FUNCTION
    return Operand(node, pointee, address, is_lvalue=True, is_indirect=is_indirect)


def subscript(frame: Frame, node: Node) -> Operand:
    base = frame.evaluate(node["argument"])
    indices = [frame.evaluate(child) for child in node["indices"].children]
    if indices and base.type.kind in NUMBERS and indices[-1].type.decayed().kind == POINTER:
        base, indices = indices[-1], [base]
    return dereferenced(frame, node, base, indices[-1]) if indices else Operand(node)


def subject_of(frame: Frame, node: Node) -> Operand:
    """The object on the left of `.` or `->`."""
    subject = _left_of(frame, node)
    substitution.require_complete(frame, subject.type)
    return subject


def _left_of(frame: Frame, node: Node) -> Operand:
    whole = frame.evaluate(node["argument"])
    if node.text.rows[node["argument"].last_row + 1] != "->":
        return whole
    if whole.node.kind == "this" and frame.this:
        return Operand(whole.node, frame.this.type, frame.this.term, is_lvalue=True)
    if found := lookup.class_members(whole.type, "operator->", frame.state):
        at = node.text.tokens[node["argument"].last_row + 1]
        whole = invocation.invoke(frame, Callee(whole.node, at, "operator", "operator->", found, whole), ())
    return dereferenced(frame, whole.node, whole)


def member_access(frame: Frame, node: Node) -> Operand:
    if node["operator"].word in MEMBER_POINTER_SIGNS:
        whole = frame.evaluate(node["argument"])
        return member_pointers.applied(frame, node, whole, names.identifier(frame, node["field"]))
    whole = subject_of(frame, node)
    name = parts_of(node["field"])[-1]
    type_ = whole.type
    meaning = lookup.class_members(type_, name.name, frame.state)
    if meaning and members.is_field(meaning[0]):
        operand = names.field_of(frame, node, whole, meaning[0])
        operand.is_xvalue = (whole.is_xvalue or not whole.is_lvalue) and members.field_type(
            meaning[0]
        ).kind != REFERENCE
        frame.library.on_name(frame, operand)
        return operand
    if meaning:
        return names.named(frame, node, meaning, name)
    if type_.kind == VECTOR:
        component = component_type(type_, name.name).qualified(type_.space, type_.quals)
        is_run = whole.is_indirect and type_.space in (LOCAL, GLOBAL) and name.name in _RUNS
        if is_run:  # Only the neighbouring components are touched, with no padding.
            return names.part_of(frame, node, whole, name.name[0], component._replace(tag="packed"))
        return names.part_of(frame, node, whole, name.name, component)
    if type_.role:
        return frame.library.member(frame, node, whole, name.name) or Operand(node)
    if type_.kind == POINTER:
        return Operand(node)
    unknown = ANYTHING._replace(
        unknown_kind=DEPENDENT if is_dependent(type_) else type_.unknown_kind, quals=type_.quals
    )
    return names.part_of(frame, node, whole, name.name, unknown)


def parts_of_object(frame: Frame, whole: Operand, count: int) -> list[Operand]:
    """The elements of an array or the fields of a struct, if a structured binding of that many names takes them."""
    node, type_ = whole.node, whole.type
    if type_.kind == ARRAY and type_.length == count:
        return [dereferenced(frame, node, whole, Operand(node, INT, index, constant=index)) for index in range(count)]
    class_ = classes.class_of(type_, frame.state)
    if not class_ or not members.is_plain(class_) or frame.state.declared("tuple_size"):
        return []
    if not whole.is_lvalue:
        type_ = type_.in_space(type_.space or frame.dialect.pointee_space)
        whole = Operand(node, type_, frame.address(whole), is_lvalue=True)
    fields = members.fields_of(class_)
    is_simple = len(fields) == count and all(members.field_type(field).kind != REFERENCE for field in fields)
    return [names.field_of(frame, node, whole, field) for field in fields] if is_simple else []
