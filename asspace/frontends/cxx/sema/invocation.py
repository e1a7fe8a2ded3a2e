"""Calls with a set of candidates: reports those that resolve to none, and follows the others into their callee."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

from asspace.frontends.cxx.context.frames import Frame, Operand, invalid
from asspace.frontends.cxx.context.interface import Callee
from asspace.frontends.cxx.context.kinds import NUMBERS, PLACEHOLDER, UNKNOWN_TYPE, as_value, contains, is_dependent
from asspace.frontends.cxx.context.scopes import Bound, Overload, Resolution
from asspace.frontends.cxx.sema import initialization, lookup, overloads
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import instances, signatures
from asspace.frontends.ranking import Rank
from asspace.ir import tree
from asspace.ir.tree import Expr
from asspace.model.cxx_sites import CallForm, ObjectArgument, UnresolvedCall
from asspace.model.spaces import GENERIC
from asspace.model.tokens import Token
from asspace.model.types import ANYTHING, ARRAY, FUNCTION, POINTER, RECORD, REFERENCE, UNKNOWN, Type, pointer_to


def implicit_call(frame: Frame, subject: Operand, name: str) -> Operand:
    """An implicit call of a member without arguments, such as `begin` in a range-based `for`."""
    if not (found := lookup.class_members(subject.type, name, frame.state)):
        return invalid(subject.node)
    return invoke(frame, Callee(subject.node, subject.node.token, "member", name, found, subject, is_closed=False), ())


def call_operators(frame: Frame, type_: Type) -> list[Bound]:
    if closure := frame.state.closures.get(type_.key):
        return [Bound(closure.declared, closure.scope)]
    return lookup.class_members(type_, "operator()", frame.state)


def call_object(frame: Frame, node: Node, subject: Operand, arguments: Sequence[Operand]) -> Operand:
    candidates = call_operators(frame, subject.type)
    if not candidates:
        return unknown_call(frame, node, [subject, *arguments])
    return invoke(frame, Callee(node, node.token, "object", "operator()", candidates, subject), arguments)


def overloaded(frame: Frame, node: Node, sign: str, operands: Sequence[Operand], at: Token) -> Operand:
    """An operator on a class. Only member operators are followed; a non-member may also be a candidate."""
    subject, *arguments = operands
    if subject.type.role and (result := frame.library.operator(frame, node, sign, operands)):
        return result
    found = lookup.class_members(subject.type, f"operator{sign}", frame.state)
    if not found or any(lookup.friends(each.type, f"operator{sign}", frame.state) for each in operands):
        frame.forget(operands)
        return Operand(node)
    is_closed = bool(arguments) and not frame.is_quiet and not frame.state.declared(f"operator{sign}")
    form: CallForm = "subscript" if sign == "[]" else "operator" if node.kind == "assignment_expression" else "operands"
    return invoke(frame, Callee(node, at, form, sign, found, subject, None, is_closed), arguments)


def invoke(frame: Frame, callee: Callee, arguments: Sequence[Operand]) -> Operand:
    node, subject = callee.node, callee.subject
    resolution = overloads.resolve(callee.candidates, subject.type if subject else None, callee.explicit, arguments)
    best = resolution.best
    rejections = frame.rejections
    if not frame.is_quiet and _fails(frame, callee, resolution, arguments):
        return _recovered(callee) if frame.rejections > rejections else invalid(node)
    if len(best) == 1:
        return _call_choice(frame, callee, best[0], arguments)
    frame.library.on_unresolved(frame, node, resolution, arguments)
    results = {choice.type.pointee for choice in best}
    result = unknown_call(frame, node, [*filter(None, [subject]), *arguments])
    is_plain = len(results) == 1 and not contains(only := results.pop(), PLACEHOLDER)
    return result_of(node, only, unknown_result(frame, node, only)) if is_plain and callee.is_closed else result


def _fails(frame: Frame, callee: Callee, resolution: Resolution, arguments: Sequence[Operand]) -> bool:
    is_tied = resolution.is_tied_by_spaces
    if not callee.is_closed or not (is_tied or (resolution.misfits and not resolution.best)):
        return False
    subject = callee.subject.type if callee.subject else ANYTHING
    if callee.form == "constructor" and subject.space == GENERIC:
        subject = subject.unqualified()
    types = tuple(argument.type for argument in arguments)
    if any(map(is_dependent, (*types, *(callee.explicit or ())))):
        return True
    if is_dependent(subject) and callee.subject is not frame.this:
        return True
    plain = overloads.without_redeclarations(callee.candidates)
    if callee.is_direct and len(plain) == 1 and not plain[0].declared.templates:
        _report_direct(frame, callee, subject, resolution.rejected[0], arguments)
        return True
    if closure := frame.state.closures.get(subject.key):
        subject = subject._replace(name=f"(lambda at {frame.state.surroundings.position(closure.declared.node.token)})")
    frame.judge(UnresolvedCall(callee.at, callee.form, callee.name, subject, types, resolution.misfits, is_tied))
    return True


def _recovered(callee: Callee) -> Operand:
    """After overload resolution has failed, Clang goes on with the result on which all candidates agree."""
    results = {signatures.pattern_of(bound).pointee for bound in callee.candidates}
    is_resolved = callee.form in ("function", "member") and (len(callee.candidates) > 1 or not callee.is_direct)
    if is_resolved and len(results) == 1 and (result := results.pop()).kind == POINTER and not contains(result):
        return Operand(callee.node, as_value(result))
    return invalid(callee.node)


def _report_direct(frame: Frame, callee: Callee, subject: Type, choice: Overload, arguments: Sequence[Operand]) -> None:
    position = choice.fits.index(Rank.WRONG_SPACE)
    if position == 0:
        frame.judge(ObjectArgument(callee.node.token, subject, choice.targets[0]))
    else:
        argument = arguments[position - 1]
        initialization.converted(frame, argument, choice.targets[position], "pass", argument.node.token)


def _call_choice(frame: Frame, callee: Callee, choice: Overload, arguments: Sequence[Operand]) -> Operand:
    node, subject = callee.node, callee.subject
    is_open = any(argument.node.kind == "parameter_pack_expansion" for argument in arguments)
    given = arguments[: len(choice.fits) - 1] if not is_open else ()
    with frame.quietly():
        values = [
            initialization.converted(frame, argument, parameter, "pass", argument.node.token)
            for argument, parameter in zip(given, choice.type.params, strict=False)
        ]
    instance = instances.follow(frame, node, choice, [*filter(None, [subject]), *arguments])
    result = instance.result if instance else choice.type.pointee
    result = UNKNOWN_TYPE if contains(result, PLACEHOLDER) else result
    parameters = [frame.tree_type(parameter) for parameter in choice.type.params]
    passed = [tree.Actual(value, parameter, node.span) for value, parameter in zip_longest(values, parameters)]
    for position, (argument, parameter) in enumerate(zip(given, choice.type.params, strict=False)):
        if parameter.kind == POINTER and argument.type.kind in (POINTER, ARRAY):
            passed[position] = passed[position]._replace(type=argument.type)
    if this := signatures.object_type(choice.bound, choice.type):
        parameters.insert(0, pointer_to(this))
        passed.insert(0, tree.Actual(frame.address(subject) if subject else None, parameters[0], node.span))
    frame.forget(arguments[len(given) :])
    if instance is None:
        is_plain = all(parameter.kind in NUMBERS for parameter in parameters) and choice.bound.declared.body
        opaque = tree.OpaqueCallExpr("plain" if is_plain else "any", passed, frame.tree_type(result), node.span)
        return result_of(node, result, frame.save(opaque))
    frame.callees.append(instance.key)
    frame.library.on_call(frame, node, instance)
    function = Type(FUNCTION, base=frame.tree_type(result), params=tuple(parameters))
    blames_callee = not any(map(_may_be_pointer, choice.type.params))
    call = tree.CallExpr(instance.key, passed, function, node.span, blames_callee=blames_callee)
    return result_of(node, result, frame.save(call))


def _may_be_pointer(parameter: Type) -> bool:
    return parameter.kind in (POINTER, UNKNOWN) or (parameter.kind == REFERENCE and not parameter.pointee.role)


def unknown_result(frame: Frame, node: Node, type_: Type) -> Expr:
    return tree.OpaqueCallExpr("plain", (), frame.tree_type(type_), node.span)


def result_of(node: Node, type_: Type, term: Expr) -> Operand:
    if type_.kind == REFERENCE:
        return Operand(node, type_.pointee, term, is_lvalue=True, is_indirect=True)
    return Operand(node, type_ if type_.kind in (RECORD, UNKNOWN) else as_value(type_), term)


def unknown_call(frame: Frame, node: Node, operands: Sequence[Operand], *, may_be_macro: bool = False) -> Operand:
    """A lambda that device code hands to an unknown function is taken to be called there."""
    for operand in operands:
        closure = frame.state.closures.get(operand.type.key)
        if closure and frame.instance and frame.instance.is_device and operand.node.kind == "lambda_expression":
            with frame.quietly():
                call_object(frame, operand.node, operand, [invalid(node)] * len(closure.declared.parameters))
    for operand in operands if may_be_macro else ():
        operand.test_for_null()  # The macro may be an assertion.
    arguments = frame.unknown_arguments(operands)
    type_ = UNKNOWN_TYPE if any(is_dependent(operand.type) for operand in operands) else ANYTHING
    if may_be_macro:
        return Operand(node, type_, frame.save(tree.OpaqueCallExpr("undeclared", arguments, ANYTHING, node.span)))
    frame.statements.append(tree.OpaqueCallExpr("any", arguments, ANYTHING, node.span))
    return Operand(node, type_)
