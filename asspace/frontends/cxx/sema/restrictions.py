"""What C++ for OpenCL forbids as OpenCL C does: writes to constant memory, operators on handles, and the
kernel arguments that a host cannot pass.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import is_dependent
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.sema import members
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.shapes import NAMES
from asspace.frontends.cxx.templates import classes
from asspace.model.declarations import Layout, Member
from asspace.model.sites import OpaqueOperation, Write
from asspace.model.spaces import CONSTANT
from asspace.model.tokens import Token
from asspace.model.types import ATOMIC, CONST, IMAGE, PIPE, POINTER, RECORD, SAMPLER, VECTOR, Type


def may_operate(frame: Frame, at: Token, operands: Sequence[Operand]) -> bool:
    """Checks an operator on an image, sampler, pipe or atomic. With a class operand it may be overloaded."""
    types = tuple(operand.type for operand in operands)
    kinds = {type_.kind for type_ in types}
    if kinds.isdisjoint((IMAGE, SAMPLER, PIPE, ATOMIC)) or RECORD in kinds or any(map(is_dependent, types)):
        return True
    return frame.judge(OpaqueOperation(at, at.value, types))


def may_write(frame: Frame, at: Token, operands: Sequence[Operand]) -> bool:
    """Checks an assignment or an increment of the first operand."""
    type_, node = operands[0].type, operands[0].node
    if not may_operate(frame, at, operands):
        return False
    if type_.space != CONSTANT or type_.kind == RECORD:
        return True
    holder = Frame(frame.scope).evaluate(node["argument"]).type if node.kind == "field_expression" else type_
    is_vector_arrow = node.kind == "field_expression" and holder.kind == POINTER and holder.pointee.kind == VECTOR
    return frame.judge(Write(at, type_, *_declared_const(frame, node), is_vector_arrow))


def _declared_const(frame: Frame, node: Node) -> tuple[str, Literal["", "variable"], Type | None]:
    """The const variable that Clang's message names. Clang looks at a pointee only through `->`."""
    through_arrow = False
    while node.kind in ("field_expression", "subscript_expression", "parenthesized_expression"):
        if node.kind == "field_expression":
            through_arrow = node["operator"].word == "->"
        node = node.children[0]
    if node.kind not in NAMES:
        return "", "", None
    operand = Frame(frame.scope).evaluate(node)
    type_ = operand.type.pointee if through_arrow and operand.type.kind == POINTER else operand.type
    declared = operand.variable.type if operand.variable else operand.type
    return (node.words[-1], "variable", declared) if type_.quals & CONST else ("", "", None)


def layout(state: SectionState) -> Layout:
    """Lists the members of plain structs only. Clang has other diagnostics for a class with bases or constructors."""

    def members_of(type_: Type) -> list[Member]:
        class_ = classes.class_of(type_, state)
        if not class_ or class_.bases or class_.is_open or members.constructors_of(class_):
            return []
        fields = ((field.declared, members.field_type(field)) for field in members.fields_of(class_))
        return [
            Member(field.name, held, field.at.span) for field, held in fields if held.element.traits != type_.traits
        ]

    return Layout(members_of, lambda _: None)
