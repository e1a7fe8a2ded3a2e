"""Assignments and increments, built in or overloaded."""

from __future__ import annotations

from asspace.frontends.cxx.context.frames import Frame, Operand, invalid
from asspace.frontends.cxx.context.kinds import (
    BRACES,
    as_value,
    same,
)
from asspace.frontends.cxx.context.recovery import Dependence
from asspace.frontends.cxx.sema import (
    fits,
    initialization,
    invocation,
    names,
    restrictions,
)
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.shapes import location
from asspace.frontends.cxx.templates import classes
from asspace.frontends.ranking import Rank
from asspace.ir import tree
from asspace.ir.graph import PROBE
from asspace.ir.tree import Expr
from asspace.model.cxx_sites import UnresolvedCall
from asspace.model.sites import Candidate
from asspace.model.tokens import Token
from asspace.model.types import RECORD, UNKNOWN, Type


def update(frame: Frame, node: Node) -> Operand:
    target = frame.library.as_object(frame, frame.evaluate(node["argument"]))
    sign = node["operator"].word
    if not restrictions.may_write(frame, node["operator"].token, [target]):
        return invalid(node)
    if frame.library.converts_to(target.type).kind == RECORD:
        return invocation.overloaded(frame, node, sign, [target], node["operator"].token)
    value = frame.write(target, 1, sign[0], is_postfix=node.word != sign)
    if node.word == sign:
        return Operand(node, target.type, target.term, is_lvalue=True)
    return Operand(node, as_value(target.type), value)


def assignment(frame: Frame, node: Node) -> Operand:
    with frame.collect() as later:  # The left side is checked first, but runs last.
        target = frame.evaluate(node["left"])
    if later and type(last := later[-1]) is tree.ClaimStmt and last.kind == PROBE and last.span == target.node.span:
        later.pop()  # An editor asks where the pointer points after the assignment.
    source = frame.evaluate(node["right"])
    frame.statements += later
    if source.type.role != target.type.role and source.type.kind != UNKNOWN:
        target = frame.library.as_object(frame, target)
    at = node["operator"].token
    type_ = target.type
    if not restrictions.may_write(frame, at, [target, source]):
        return invalid(node)
    role, rejections = type_.role, frame.rejections
    if role and (result := frame.library.operator(frame, node, at.value, [target, source])):
        return result
    if type_.kind == RECORD and not role and (at.value != "=" or _is_custom_assignment(frame, type_, source)):
        return invocation.overloaded(frame, node, at.value, [target, source], at)
    if at.value != "=":
        value = frame.read(source)
    elif type_.kind == RECORD and not role:
        value = _assigned_object(frame, target, source, at)
    elif source.type == BRACES:
        value = initialization.converted(frame, source, type_, "value", at)
    else:
        value = initialization.converted(frame, source, type_.unqualified(), "assign", _place_of(frame, source))
    frame.write(target, value, at.value[:-1])
    if target.variable:
        target.variable.casts = target.casts = (*target.casts, *source.casts)
        names.describe(frame, target)
    result = Operand(node, type_, target.term, is_lvalue=True) if frame.rejections == rejections else invalid(node)
    result.casts = source.casts
    return result


def _place_of(frame: Frame, source: Operand) -> Token:
    """Clang points at the start of a call that has failed, and of an overloaded increment."""
    kind, term = source.node.kind, source.term
    is_recovered = kind == "call_expression" and frame.dependence == Dependence.VALUE and term is None
    is_call = type(term) is tree.SavedExpr and isinstance(term.expression, tree.CallExpr | tree.OpaqueCallExpr)
    return source.node.token if is_recovered or (kind == "update_expression" and is_call) else location(source.node)


def _is_custom_assignment(frame: Frame, target: Type, source: Operand) -> bool:
    """Whether the class declares `operator=`, and the implicit operators cannot take the source."""
    class_ = classes.class_of(target, frame.state)
    is_custom = class_ is not None and "operator=" in class_.declared.members
    return is_custom and fits.fit(source, target, frame.state) >= Rank.WRONG_SPACE


def _assigned_object(frame: Frame, target: Operand, source: Operand, at: Token) -> Expr:
    """The implicit assignment operator takes both its objects in the generic or default space."""
    class_ = classes.class_of(target.type, frame.state)
    if not class_ or class_.is_open or "operator=" in class_.declared.members:
        return None
    if not same(source.type, target.type):
        rank = Rank.UNSURE if frame.is_quiet else fits.fit(source, target.type, frame.state)
        if rank == Rank.WRONG_SPACE or initialization.is_other_instance(frame, source, class_):
            frame.judge(UnresolvedCall(at, "operator", "=", target.type, (source.type,), ()))
        return None
    space = frame.dialect.pointee_space
    for position, each in enumerate(() if frame.dialect.language.copies_from_any_space else (target, source), -1):
        if each.is_lvalue and not frame.dialect.can_convert(each.type.space, space):
            frame.judge(UnresolvedCall(at, "operator", "=", target.type, (source.type,), (Candidate(position, space),)))
            return None
    return frame.read(source)
