"""Calls: finding the candidates, saying what Clang says when none fits, and following the one that does."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from asspace.frontends.cxx import (
    casts,
    expressions,
    functions,
    initialization,
    library,
    lookup,
    opencl,
    operators,
    overloads,
    sycl,
    templates,
    typenames,
)
from asspace.frontends.cxx.declared import CONVERSION, Part, parts_of
from asspace.frontends.cxx.frames import Frame, Operand, invalid, vouched
from asspace.frontends.cxx.kinds import (
    BRACES,
    NUMBERS,
    PLACEHOLDER,
    UNKNOWN_TYPE,
    as_value,
    contains,
    is_dependent,
    referent,
)
from asspace.frontends.cxx.scopes import Bound, Meaning, Namespace
from asspace.frontends.cxx.syntax import Node
from asspace.frontends.ranking import Rank
from asspace.ir.graph import Call, Havoc, Load
from asspace.ir.graph import Value as Term
from asspace.model.cxx_sites import CallForm, ObjectArgument, UnresolvedCall
from asspace.model.spaces import GENERIC
from asspace.model.tokens import Token
from asspace.model.types import ANYTHING, CONST, FUNCTION, POINTER, RECORD, REFERENCE, UNKNOWN, VOID, Type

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
    if isinstance(meaning, library.LibraryFunction):
        return sycl.function_call(frame, node, meaning, _explicit(frame, last), arguments)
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
    form: CallForm = "member" if subject else "function"
    at = last.node.token if subject else node.token
    callee = Callee(node, at, form, last.name, found, subject, _explicit(frame, last), is_direct=is_direct)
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
        entity = frame.session.entities.get(type_.key) if type_.kind == RECORD else None
        if isinstance(entity, Bound) and (path := entity.scope.enclosing_namespace()):
            meaning = lookup.in_namespace(path, name, frame.session)
            found += [each for each in meaning if each.declared.kind == "function"] if isinstance(meaning, list) else []
    return found


def _undeclared_call(frame: Frame, node: Node, parts: Sequence[Part], arguments: Sequence[Operand]) -> Operand:
    name = parts[-1].name
    target = typenames.specified(node["function"], frame.scope)
    if target.kind != UNKNOWN:
        return casts.cast(frame, node, "functional", target, arguments)
    if len(parts) == 1 and opencl.is_builtin(frame, name):
        return opencl.builtin_call(frame, node, name, arguments)
    if len(parts) == 1:
        if name in library.FUNCTIONS and any(library.role(argument.type) for argument in arguments):
            return sycl.function_call(frame, node, library.FUNCTIONS[name], _explicit(frame, parts[-1]), arguments)
        return unknown_call(frame, node, arguments)
    container = lookup.qualifier(parts[:-1], frame.scope)
    if not isinstance(container, Namespace) or container.path[:1] not in (lookup.STD, library.ROOT):
        return unknown_call(frame, node, arguments)
    if len(arguments) == 1 and name in _IDENTITIES:
        return arguments[0]
    if len(arguments) == 1 and name == "addressof":
        return operators.address_of(frame, node, arguments[0])
    if name in _MODIFIERS or any(argument.type.decayed().kind not in (*NUMBERS, UNKNOWN) for argument in arguments):
        return unknown_call(frame, node, arguments)
    for argument in arguments:
        frame.read(argument)
    if container.path != lookup.STD and any(argument.type.kind == UNKNOWN for argument in arguments[:1]):
        frame.builder.add(Havoc((), may_fence="group" in name or name.startswith("joint_")))
    return Operand(node)


def _member_call(frame: Frame, node: Node, subject: Operand, part: Part) -> Operand:
    arguments = _arguments(frame, node)
    type_ = subject.type
    if library.role(type_) or type_.kind == UNKNOWN:
        return sycl.member_call(frame, node, subject, part.name, _explicit(frame, part), arguments)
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
    forget(frame, arguments)
    return _result(node, type_.pointee, None)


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
    if library.role(subject.type) in ("atomic", "legacy atomic"):
        return sycl.member_call(frame, node, subject, sign, None, arguments)
    found = lookup.member(subject.type, f"operator{sign}", frame.session) if subject.type.kind == RECORD else None
    if not isinstance(found, list):
        forget(frame, operands, may_fence=False)
        return Operand(node)
    is_closed = bool(arguments) and not frame.is_quiet and not frame.session.declared(f"operator{sign}")
    form: CallForm = "subscript" if sign == "[]" else "operator" if node.kind == "assignment_expression" else "operands"
    return invoke(frame, Callee(node, at, form, sign, found, subject, None, is_closed), arguments)


def conversion(frame: Frame, source: Operand, target: Type) -> Term:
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
    if not best and len(resolution.rejected) == 1 and not frame.session.has_spaces:
        sycl.claim_arguments(frame, resolution.rejected[0].type.params, arguments)
    if len(best) == 1:
        return _call_choice(frame, callee, best[0], arguments)
    if not frame.session.has_spaces:
        for choice in best:
            functions.explore(frame, choice, arguments)
    results = {choice.type.pointee for choice in best}
    result = unknown_call(frame, node, [*filter(None, [subject]), *arguments])
    is_plain = len(results) == 1 and not contains(only := results.pop(), PLACEHOLDER)
    return _result(node, only, None) if is_plain and callee.is_closed else result


def _fails(frame: Frame, callee: Callee, resolution: overloads.Resolution, arguments: Sequence[Operand]) -> bool:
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


def _report_direct(
    frame: Frame, callee: Callee, subject: Type, choice: overloads.Choice, arguments: Sequence[Operand]
) -> None:
    position = choice.fits.index(Rank.WRONG_SPACE)
    if position == 0:
        frame.judge(ObjectArgument(callee.node.token, subject, choice.targets[0]))
    else:
        argument = arguments[position - 1]
        initialization.converted(frame, argument, choice.targets[position], "pass", argument.node.token)


def _call_choice(frame: Frame, callee: Callee, choice: overloads.Choice, arguments: Sequence[Operand]) -> Operand:
    node, subject = callee.node, callee.subject
    is_open = any(argument.node.kind == "parameter_pack_expansion" for argument in arguments)
    given = arguments[: len(choice.fits) - 1] if not is_open else ()
    with frame.hushed():
        terms = [
            frame.trusted(initialization.converted(frame, argument, parameter, "pass", argument.node.token))
            for argument, parameter in zip(given, choice.type.params, strict=False)
        ]
    instance = functions.follow(frame, choice, [*filter(None, [subject]), *arguments])
    result = instance.result if instance else choice.type.pointee
    result = UNKNOWN_TYPE if contains(result, PLACEHOLDER) else result
    terms += [None] * (len(choice.type.params) - len(terms))
    passed = list(zip(terms, choice.type.params, strict=True))
    if this := overloads.object_type(choice.bound, choice.type):
        passed.insert(0, (frame.address(subject) if subject else None, this))
    forget(frame, arguments[len(given) :], may_fence=False)
    if instance is None:
        changed = tuple(term for term, type_ in passed if _may_change(type_))
        frame.builder.add(Havoc(changed, may_fence=any(type_.kind not in NUMBERS for _, type_ in passed)))
        return _result(node, result, None)
    slot = None if result.kind == VOID else frame.builder.slot("", node.span)
    frame.builder.add(Call(instance.key, tuple(term for term, _ in passed), slot, node.span))
    if not any(map(_may_be_pointer, choice.type.params)):
        frame.session.plain_calls.add(node.span)
    return _result(node, result, slot and Load(slot))


def _may_be_pointer(parameter: Type) -> bool:
    return parameter.kind in (POINTER, UNKNOWN) or (parameter.kind == REFERENCE and not library.role(parameter.pointee))


def _may_change(type_: Type) -> bool:
    """Whether a callee may change what the caller can reach through a parameter, or through the object."""
    inner = referent(type_)
    return inner.kind == POINTER or not inner.quals & CONST


def _result(node: Node, type_: Type, term: Term) -> Operand:
    if type_.kind == REFERENCE:
        return Operand(node, type_.pointee, term, is_lvalue=True, is_shared=True)
    return Operand(node, type_ if type_.kind in (RECORD, UNKNOWN) else as_value(type_), vouched(term, type_, node))


def forget(frame: Frame, operands: Sequence[Operand], may_fence: bool = True) -> None:
    """What is not understood may keep or change whatever it is given."""
    values: list[Term] = []
    for operand in operands:
        type_ = operand.type
        if type_ == BRACES:
            forget(frame, operand.items, may_fence=False)
        elif operand.is_lvalue and not type_.quals & CONST and not library.role(type_):
            frame.read(operand)
            values.append(operand.term)
            if operand.variable:
                operand.variable.allocation = None
        elif type_.kind not in NUMBERS or operand.is_shared:
            values.append(frame.read(operand))
    if values or (may_fence and operands):
        frame.builder.add(Havoc(tuple(values), may_fence))


def unknown_call(frame: Frame, node: Node, operands: Sequence[Operand]) -> Operand:
    """A lambda that device code hands to an unknown function is taken to be called there."""
    for operand in operands:
        closure = frame.session.closures.get(operand.type.key)
        if closure and frame.instance and frame.instance.is_device and operand.node.kind == "lambda_expression":
            with frame.hushed():
                call_object(frame, operand.node, operand, [invalid(node)] * len(closure.declared.parameters))
    forget(frame, operands)
    frame.builder.add(Havoc(()))
    return invalid(node) if any(is_dependent(operand.type) for operand in operands) else Operand(node)
