"""Calls: finding the candidates, saying what Clang says when none fits, and following the one that does."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from asspace.frontends.cxx import (
    casts,
    expressions,
    functions,
    initialization,
    lookup,
    operators,
    overloads,
    templates,
    typenames,
)
from asspace.frontends.cxx.declared import CONVERSION, Part, parts_of
from asspace.frontends.cxx.frames import Frame, Operand, invalid
from asspace.frontends.cxx.kinds import FOREIGN, NUMBERS, PLACEHOLDER, UNKNOWN_TYPE, as_value, contains, is_dependent
from asspace.frontends.cxx.library import NamedCall
from asspace.frontends.cxx.respelling import ASM_CALL
from asspace.frontends.cxx.scopes import Bound, LibraryFunction, Meaning, Namespace, Overload, Resolution
from asspace.frontends.cxx.syntax import Node
from asspace.frontends.ranking import Rank
from asspace.ir import tree
from asspace.ir.graph import Havoc
from asspace.ir.tree import Expr
from asspace.model.cxx_sites import CallForm, ObjectArgument, UnresolvedCall
from asspace.model.spaces import GENERIC
from asspace.model.tokens import Token
from asspace.model.types import ANYTHING, ARRAY, FUNCTION, POINTER, RECORD, REFERENCE, UNKNOWN, Type, pointer_to

_IDENTITIES = frozenset({"forward", "move", "as_const", "launder"})
_MODIFIERS = frozenset({"swap", "exchange", "tie", "advance", "ref", "invoke", "apply", "get"})


class Callee(NamedTuple):
    node: Node
    """The whole call."""
    at: Token
    form: CallForm
    name: str
    candidates: Sequence[Bound]
    subject: Operand | None = None
    explicit: Sequence[Type] | None = None
    is_closed: bool = True
    """There are no other candidates."""
    is_direct: bool = False
    """A single plain candidate is called without overload resolution, which Clang words differently."""


def signature(bound: Bound) -> Type:
    return overloads.pattern_of(bound)


def call(frame: Frame, node: Node) -> Operand:
    function = node["function"]
    if function.kind == "field_expression":
        subject = expressions.subject_of(frame, function)
        return _member_call(frame, node, subject, parts_of(function["field"])[-1])
    if function.kind == "primitive_type":
        return casts.cast(
            frame, node, "functional", typenames.specified(function, frame.scope), _arguments(frame, node)
        )
    if function.kind not in expressions.NAMES:
        return _value_call(frame, node, expressions.evaluate(frame, function), _arguments(frame, node))
    parts = parts_of(function)
    last = parts[-1]
    if last.name in casts.NAMED_CASTS and last.arguments and last.arguments.children:
        target = templates.argument_of(last.arguments.children[0], frame.scope)
        return casts.cast(frame, node, casts.NAMED_CASTS[last.name], target, _arguments(frame, node))
    return _named_call(frame, node, parts, lookup.meaning_of(parts, frame.scope))


def _arguments(frame: Frame, node: Node) -> list[Operand]:
    return [expressions.evaluate(frame, child) for child in node["arguments"].children]


def _explicit(frame: Frame, part: Part) -> list[Type] | None:
    return templates.arguments_of(part.arguments, frame.scope) if part.arguments else None


def _named_call(frame: Frame, node: Node, parts: Sequence[Part], meaning: Meaning) -> Operand:
    function, last = node["function"], parts[-1]
    arguments = _arguments(frame, node)
    if isinstance(meaning, LibraryFunction):
        named = NamedCall(node, last.name, _explicit(frame, last), arguments, namespace=meaning.namespace)
        return frame.library.call(frame, named) or unknown_call(frame, node, arguments)
    if typenames.names_type(meaning):
        target = typenames.specified(function, frame.scope)
        if target.kind == UNKNOWN and not target.name:
            return unknown_call(frame, node, arguments)
        return casts.cast(frame, node, "functional", target, arguments)
    found = [bound for bound in meaning if bound.declared.kind == "function"] if isinstance(meaning, list) else []
    if meaning is not None and not found:
        return _value_call(frame, node, expressions.evaluate(frame, function), arguments)
    is_member = any(bound.scope.owner for bound in found)
    if len(parts) == 1 and not is_member:
        found = _visible(frame, found) + _associated(frame, last.name, arguments)
    if not found:
        return _undeclared_call(frame, node, parts, arguments)
    subject = None
    if is_member and any("static" not in bound.declared.specifiers for bound in found):
        subject = frame.this
        frame.note_use("this", node.token)
    is_direct = len(parts) > 1 or is_member or found[0].scope.namespace is None
    is_closed = is_direct or not any(_may_have_unknown_friends(frame, argument.type) for argument in arguments)
    form: CallForm = "member" if subject else "function"
    at = last.node.token if subject else node.token
    callee = Callee(node, at, form, last.name, found, subject, _explicit(frame, last), is_closed, is_direct)
    return invoke(frame, callee, arguments)


def _visible(frame: Frame, found: list[Bound]) -> list[Bound]:
    """Without the overloads that are declared further down."""
    if not frame.instance:
        return found
    outline, rank = frame.instance.declared.order
    return [each for each in found if each.declared.order[0] is not outline or each.declared.order[1] <= rank] or found


def _associated(frame: Frame, name: str, arguments: Sequence[Operand]) -> list[Bound]:
    """Argument-dependent lookup."""
    found: list[Bound] = []
    for argument in arguments:
        type_ = argument.type.pointee if argument.type.kind == POINTER else argument.type
        found += lookup.friends(type_, name, frame.session)
        entity = frame.session.entities.get(type_.key) if type_.kind == RECORD else None
        if isinstance(entity, Bound) and (path := entity.scope.enclosing_namespace()):
            meaning = lookup.in_namespace(path, name, frame.session)
            found += [each for each in meaning if each.declared.kind == "function"] if isinstance(meaning, list) else []
    return found


def _may_have_unknown_friends(frame: Frame, type_: Type) -> bool:
    class_ = templates.class_of(type_, frame.session)
    return class_.is_open if class_ else type_.unknown_kind == FOREIGN and bool(type_.name)


def _undeclared_call(frame: Frame, node: Node, parts: Sequence[Part], arguments: Sequence[Operand]) -> Operand:
    name = parts[-1].name
    target = typenames.specified(node["function"], frame.scope)
    if target.kind != UNKNOWN:
        return casts.cast(frame, node, "functional", target, arguments)
    container = lookup.qualifier(parts[:-1], frame.scope) if len(parts) > 1 else Namespace(())
    namespace = container.path if isinstance(container, Namespace) else None
    if result := frame.library.call(
        frame, NamedCall(node, name, _explicit(frame, parts[-1]), arguments, None, namespace)
    ):
        return result
    if node.text.rows[node.row].startswith(ASM_CALL):
        frame.statements.append(Havoc(None))
        return Operand(node)
    if not namespace or namespace[:1] != lookup.STD:
        return unknown_call(frame, node, arguments, may_be_macro=namespace == ())
    if len(arguments) == 1 and name in _IDENTITIES:
        return arguments[0]
    if len(arguments) == 1 and name == "addressof":
        return operators.address_of(frame, node, arguments[0])
    if name in _MODIFIERS or any(argument.type.decayed().kind not in (*NUMBERS, UNKNOWN) for argument in arguments):
        return unknown_call(frame, node, arguments)
    for argument in arguments:
        frame.read(argument)
    return Operand(node)


def _member_call(frame: Frame, node: Node, subject: Operand, part: Part) -> Operand:
    arguments = _arguments(frame, node)
    type_ = subject.type
    if type_.role or type_.kind == UNKNOWN:
        named = NamedCall(node, part.name, _explicit(frame, part), arguments, subject)
        return frame.library.call(frame, named) or unknown_call(frame, node, [subject, *arguments])
    meaning = lookup.member(type_, part.name, frame.session)
    if not isinstance(meaning, list):
        return unknown_call(frame, node, [subject, *arguments])
    if expressions.is_field(meaning[0]):
        return _value_call(frame, node, expressions.field_of(frame, node["function"], subject, meaning[0]), arguments)
    callee = Callee(
        node, part.node.token, "member", part.name, meaning, subject, _explicit(frame, part), is_direct=True
    )
    return invoke(frame, callee, arguments)


def implicit_call(frame: Frame, subject: Operand, name: str) -> Operand:
    """Of a member without arguments that the language calls by itself, such as `begin` for a loop."""
    found = lookup.member(subject.type, name, frame.session)
    if not isinstance(found, list):
        return invalid(subject.node)
    return invoke(frame, Callee(subject.node, subject.node.token, "member", name, found, subject, is_closed=False), ())


def _value_call(frame: Frame, node: Node, value: Operand, arguments: Sequence[Operand]) -> Operand:
    type_ = value.type.pointee if value.type.kind == POINTER else value.type
    if type_.kind == RECORD:
        return call_object(frame, node, value, arguments)
    if type_.kind != FUNCTION or len(type_.params) != len(arguments):
        return unknown_call(frame, node, arguments)
    for argument, parameter in zip(arguments, type_.params, strict=True):
        initialization.converted(frame, argument, parameter, "pass", argument.node.token)
    frame.forget(arguments, may_fence=True)
    return _result(node, type_.pointee, _unknown_result(frame, node, type_.pointee))


def call_operators(frame: Frame, type_: Type) -> list[Bound]:
    if closure := frame.session.closures.get(type_.key):
        return [Bound(closure.declared, closure.scope)]
    found = lookup.member(type_, "operator()", frame.session) if type_.kind == RECORD else None
    return found if isinstance(found, list) else []


def call_object(frame: Frame, node: Node, subject: Operand, arguments: Sequence[Operand]) -> Operand:
    candidates = call_operators(frame, subject.type)
    if not candidates:
        return unknown_call(frame, node, [subject, *arguments])
    return invoke(frame, Callee(node, node.token, "object", "operator()", candidates, subject), arguments)


def overloaded(frame: Frame, node: Node, sign: str, operands: Sequence[Operand], at: Token) -> Operand:
    """An operator on a class. Only a member is followed, and it is not known to be the only candidate."""
    subject, *arguments = operands
    if subject.type.role and (result := frame.library.operator(frame, node, sign, operands)):
        return result
    found = lookup.member(subject.type, f"operator{sign}", frame.session) if subject.type.kind == RECORD else None
    if not isinstance(found, list) or any(
        lookup.friends(each.type, f"operator{sign}", frame.session) for each in operands
    ):
        frame.forget(operands)
        return Operand(node)
    is_closed = bool(arguments) and not frame.is_quiet and not frame.session.declared(f"operator{sign}")
    form: CallForm = "subscript" if sign == "[]" else "operator" if node.kind == "assignment_expression" else "operands"
    return invoke(frame, Callee(node, at, form, sign, found, subject, None, is_closed), arguments)


def conversion(frame: Frame, source: Operand, target: Type) -> Expr:
    """The pointer that a class's one conversion function gives."""
    found = lookup.member(source.type, CONVERSION, frame.session)
    if target.kind != POINTER or not isinstance(found, list) or len(found) != 1:
        return None
    callee = Callee(source.node, source.node.token, "member", CONVERSION, found, source, is_closed=False)
    return invoke(frame, callee, ()).term


def invoke(frame: Frame, callee: Callee, arguments: Sequence[Operand]) -> Operand:
    node, subject = callee.node, callee.subject
    resolution = overloads.resolve(callee.candidates, subject.type if subject else None, callee.explicit, arguments)
    best = resolution.best
    refusals = frame.refusals
    if not frame.is_quiet and _fails(frame, callee, resolution, arguments):
        return _recovered(callee) if frame.refusals > refusals else invalid(node)
    if len(best) == 1:
        return _call_choice(frame, callee, best[0], arguments)
    frame.library.on_unresolved(frame, node, resolution, arguments)
    results = {choice.type.pointee for choice in best}
    result = unknown_call(frame, node, [*filter(None, [subject]), *arguments])
    is_plain = len(results) == 1 and not contains(only := results.pop(), PLACEHOLDER)
    return _result(node, only, _unknown_result(frame, node, only)) if is_plain and callee.is_closed else result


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
    if closure := frame.session.closures.get(subject.key):
        subject = subject._replace(
            name=f"(lambda at {frame.session.surroundings.position(closure.declared.node.token)})"
        )
    frame.judge(UnresolvedCall(callee.at, callee.form, callee.name, subject, types, resolution.misfits, is_tied))
    return True


def _recovered(callee: Callee) -> Operand:
    """After overload resolution has failed, Clang goes on with the result on which all candidates agree."""
    results = {signature(bound).pointee for bound in callee.candidates}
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
    instance = functions.follow(frame, node, choice, [*filter(None, [subject]), *arguments])
    result = instance.result if instance else choice.type.pointee
    result = UNKNOWN_TYPE if contains(result, PLACEHOLDER) else result
    parameters = [frame.tree_type(parameter) for parameter in choice.type.params]
    passed = [tree.Actual(value, parameter, node.span) for value, parameter in zip_longest(values, parameters)]
    for position, (argument, parameter) in enumerate(zip(given, choice.type.params, strict=False)):
        if parameter.kind == POINTER and argument.type.kind in (POINTER, ARRAY):
            passed[position] = passed[position]._replace(type=argument.type)
    if this := overloads.object_type(choice.bound, choice.type):
        parameters.insert(0, pointer_to(this))
        passed.insert(0, tree.Actual(frame.address(subject) if subject else None, parameters[0], node.span))
    frame.forget(arguments[len(given) :])
    if instance is None:
        is_plain = all(parameter.kind in NUMBERS for parameter in parameters) and choice.bound.declared.body
        opaque = tree.OpaqueCallExpr("plain" if is_plain else "any", passed, frame.tree_type(result), node.span)
        return _result(node, result, frame.save(opaque))
    frame.callees.append(instance.key)
    function = Type(FUNCTION, base=frame.tree_type(result), params=tuple(parameters))
    blames_callee = not any(map(_may_be_pointer, choice.type.params))
    return _result(
        node, result, frame.save(tree.CallExpr(instance.key, passed, function, node.span, blames_callee=blames_callee))
    )


def _may_be_pointer(parameter: Type) -> bool:
    return parameter.kind in (POINTER, UNKNOWN) or (parameter.kind == REFERENCE and not parameter.pointee.role)


def _unknown_result(frame: Frame, node: Node, type_: Type) -> Expr:
    return tree.OpaqueCallExpr("plain", (), frame.tree_type(type_), node.span)


def _result(node: Node, type_: Type, term: Expr) -> Operand:
    if type_.kind == REFERENCE:
        return Operand(node, type_.pointee, term, is_lvalue=True, is_indirect=True)
    return Operand(node, type_ if type_.kind in (RECORD, UNKNOWN) else as_value(type_), term)


def unknown_call(frame: Frame, node: Node, operands: Sequence[Operand], *, may_be_macro: bool = False) -> Operand:
    """A lambda that device code hands to an unknown function is taken to be called there."""
    for operand in operands:
        closure = frame.session.closures.get(operand.type.key)
        if closure and frame.instance and frame.instance.is_device and operand.node.kind == "lambda_expression":
            with frame.quietly():
                call_object(frame, operand.node, operand, [invalid(node)] * len(closure.declared.parameters))
    for operand in operands if may_be_macro else ():
        operand.test_for_null()  # as an assertion does
    call = tree.OpaqueCallExpr(
        "undeclared" if may_be_macro else "any", frame.unknown_arguments(operands), ANYTHING, node.span
    )
    if not may_be_macro:
        frame.statements.append(call)
    type_ = UNKNOWN_TYPE if any(is_dependent(operand.type) for operand in operands) else ANYTHING
    return Operand(node, type_, frame.save(call) if may_be_macro else None)
