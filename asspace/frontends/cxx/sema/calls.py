"""Call expressions: what the callee names, and which functions are its candidates."""

from __future__ import annotations

from collections.abc import Sequence

from asspace.dialects.cxx_functions import COLLECTIVE, FUNCTOR
from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.interface import Callee
from asspace.frontends.cxx.context.kinds import NUMBERS, SMART_POINTER, is_dependent
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.context.scopes import LibraryFunction, Meaning, Namespace, Overload
from asspace.frontends.cxx.sema import (
    assumptions,
    casts,
    conversions,
    initialization,
    invocation,
    known_calls,
    lookup,
    members,
    names,
    omissions,
    operators,
    overloads,
    packs,
    postfix,
    substitution,
    typenames,
)
from asspace.frontends.cxx.syntax.declared import NamePart, parts_of
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.respelling import ASM_CALL
from asspace.frontends.cxx.syntax.shapes import NAMES
from asspace.frontends.cxx.templates import parameters
from asspace.frontends.ranking import Rank
from asspace.ir.graph import Havoc
from asspace.model.builtins import ASSUMPTIONS
from asspace.model.cxx_sites import CallForm
from asspace.model.dialects import CastKind
from asspace.model.types import FUNCTION, POINTER, RECORD, UNKNOWN, VECTOR, Type

_IDENTITIES = frozenset({"forward", "move", "as_const", "launder"})
_MODIFIERS = frozenset({"swap", "exchange", "tie", "advance", "ref", "invoke", "apply", "get"})


def call(frame: Frame, node: Node) -> Operand:
    function = node["function"]
    if function.kind == "field_expression":
        subject = postfix.subject_of(frame, function)
        return _member_call(frame, node, subject, parts_of(function["field"])[-1])
    if function.kind == "primitive_type":
        target = typenames.specified(function, frame.scope)
        return casts.cast(frame, node, "functional", target, _arguments(frame, node))
    if function.kind not in NAMES:
        return _value_call(frame, node, frame.evaluate(function), _arguments(frame, node))
    parts = parts_of(function)
    last = parts[-1]
    if last.name in casts.NAMED_CASTS and last.arguments and last.arguments.children:
        return _named_cast(frame, node, casts.NAMED_CASTS[last.name], last.arguments.children[0])
    return _named_call(frame, node, parts, lookup.meaning_of(parts, frame.scope))


def _named_cast(frame: Frame, node: Node, kind: CastKind, written: Node) -> Operand:
    target, arguments = frame.state.sema.template_argument(written, frame.scope), _arguments(frame, node)
    if frame.dialect.language.needs_pointee_space and written.kind == "type_descriptor" and arguments:
        omissions.note_source(
            written, typenames.described(written, frame.scope, frame.judge), arguments[0].type, frame.state
        )
    return casts.cast(frame, node, kind, target, arguments)


def _arguments(frame: Frame, node: Node) -> list[Operand]:
    return packs.operands(frame, node["arguments"].children)


def _explicit(frame: Frame, part: NamePart) -> list[Type] | None:
    return parameters.arguments_of(part.arguments, frame.scope) if part.arguments else None


def _named_call(frame: Frame, node: Node, parts: Sequence[NamePart], meaning: Meaning) -> Operand:
    function, last = node["function"], parts[-1]
    given = node["arguments"].children
    is_assumption = meaning is None and len(parts) == len(given) == 1 and last.name in ASSUMPTIONS
    arguments = packs.operands(frame, [assumptions.without_message(given[0])] if is_assumption else given)
    if is_assumption and len(arguments) == 1 and assumptions.assume(frame, arguments[0]):
        return Operand(node)
    if isinstance(meaning, LibraryFunction):
        named = NamedCall(node, last.name, _explicit(frame, last), arguments, namespace=meaning.namespace)
        return frame.library.call(frame, named) or invocation.unknown_call(frame, node, arguments)
    if typenames.names_type(meaning):
        target = typenames.specified(function, frame.scope)
        is_conversion = len(arguments) == 1 and known_calls.are_numbers(arguments)
        if target.kind == UNKNOWN and not (target.name or is_conversion):
            return invocation.unknown_call(frame, node, arguments)
        return casts.cast(frame, node, "functional", target, arguments)
    found = lookup.functions_in(meaning)
    if meaning is not None and not found:
        return _value_call(frame, node, frame.evaluate(function), arguments)
    is_member = any(bound.scope.owner for bound in found)
    if len(parts) > 1 and (owner := found[0].scope.owner if found else None):
        substitution.require_complete(frame, owner.type)
    is_local = any(bound.scope.namespace is None for bound in found)
    if len(parts) == 1 and not is_member:
        types = [argument.type for argument in arguments]
        found = lookup.visible(found, frame.instance) + lookup.associated(last.name, types, frame.state)
    if not found:
        return _undeclared_call(frame, node, parts, arguments)
    is_shared = not is_member and frame.library.declares(last.name)
    if is_shared or (frame.in_kernel and frame.is_quiet and not is_member):
        # A project's overloads of a function such as `min` or `atomicAdd` do not hide the built-in ones.
        resolution = overloads.resolve(found, None, _explicit(frame, last), arguments)
        is_hidden = not (resolution.best or resolution.untried)
        is_hidden |= is_shared and _loses_to_library(resolution.best, arguments)
        if is_hidden and (result := _known_call(frame, _named(frame, node, parts, arguments))):
            return result
    subject = None
    if is_member and any("static" not in bound.declared.specifiers for bound in found):
        subject = frame.this
        frame.note_use("this", node.token)
    is_direct = len(parts) > 1 or is_member or is_local
    is_closed = is_direct or not any(lookup.may_have_unknown_friends(each.type, frame.state) for each in arguments)
    is_closed &= not is_shared
    form: CallForm = "member" if subject else "function"
    at = last.node.token if subject else node.token
    callee = Callee(node, at, form, last.name, found, subject, _explicit(frame, last), is_closed, is_direct)
    return invocation.invoke(frame, callee, arguments)


def _loses_to_library(best: Sequence[Overload], arguments: Sequence[Operand]) -> bool:
    """A library has an overload for each of its numbers, which beats any that needs a conversion."""
    return known_calls.are_numbers(arguments) and all(max(each.fits) > Rank.EXACT for each in best)


def _named(frame: Frame, node: Node, parts: Sequence[NamePart], arguments: Sequence[Operand]) -> NamedCall:
    container = lookup.qualifier(parts[:-1], frame.scope) if len(parts) > 1 else Namespace(())
    namespace = container.path if isinstance(container, Namespace) else None
    return NamedCall(node, parts[-1].name, _explicit(frame, parts[-1]), arguments, namespace=namespace)


def _known_call(frame: Frame, call: NamedCall) -> Operand | None:
    """The language's library has the first word on OpenCL's built-ins and on the functions that make vectors."""
    is_modelled = call.namespace == () and (frame.dialect.is_opencl or call.name.startswith("make_"))
    result = (None if is_modelled else known_calls.pure_call(frame, call)) or frame.library.call(frame, call)
    return result or (known_calls.plain_call(frame, call) if frame.in_kernel else None)


def _undeclared_call(frame: Frame, node: Node, parts: Sequence[NamePart], arguments: Sequence[Operand]) -> Operand:
    name = parts[-1].name
    target = typenames.specified(node["function"], frame.scope)
    if target.kind != UNKNOWN or target.key == SMART_POINTER:
        return casts.cast(frame, node, "functional", target, arguments)
    named = _named(frame, node, parts, arguments)
    if result := _known_call(frame, named):
        return result
    namespace = named.namespace
    if node.text.rows[node.row].startswith(ASM_CALL):
        frame.statements.append(Havoc(None))
        return Operand(node)
    if namespace == () and frame.in_kernel:
        frame.forget([each for each in arguments if _may_receive_result(frame, each)])
    if not namespace or namespace[:1] != lookup.STD:
        computes = frame.in_kernel and known_calls.are_numbers(arguments)
        is_harmless = (namespace == () or computes) and not (frame.in_kernel and COLLECTIVE.search(name))
        return invocation.unknown_call(frame, node, arguments, may_be_macro=is_harmless)
    if len(arguments) == 1 and name in _IDENTITIES:
        return arguments[0]
    if name == "declval" and named.explicit:
        return invocation.result_of(node, named.explicit[0], None)
    if name == "invoke" and arguments and arguments[0].type.kind != UNKNOWN:
        return _value_call(frame, node, arguments[0], arguments[1:])
    if len(arguments) == 1 and name == "addressof":
        return operators.address_of(frame, node, arguments[0])
    if name in _MODIFIERS or not all(_may_be_number(argument.type) for argument in arguments):
        return invocation.unknown_call(frame, node, arguments)
    for argument in arguments:
        frame.read(argument)
    return Operand(node)


def _may_be_number(type_: Type) -> bool:
    return type_.kind in (*NUMBERS, UNKNOWN) and type_.key != SMART_POINTER


def _member_call(frame: Frame, node: Node, subject: Operand, part: NamePart) -> Operand:
    arguments = _arguments(frame, node)
    type_ = subject.type
    if type_.role or type_.kind == UNKNOWN:
        named = NamedCall(node, part.name, _explicit(frame, part), arguments, subject)
        return frame.library.call(frame, named) or _unknown_member(frame, node, part.name, [subject, *arguments])
    meaning = lookup.class_members(type_, part.name, frame.state) or conversions.named(frame, type_, part.node)
    if not meaning:
        return _unknown_member(frame, node, part.name, [subject, *arguments])
    if members.is_field(meaning[0]):
        return _value_call(frame, node, names.field_of(frame, node["function"], subject, meaning[0]), arguments)
    callee = Callee(
        node, part.node.token, "member", part.name, meaning, subject, _explicit(frame, part), is_direct=True
    )
    return invocation.invoke(frame, callee, arguments)


def _unknown_member(frame: Frame, node: Node, name: str, operands: Sequence[Operand]) -> Operand:
    """A getter is taken to hold no barrier, and so is a member without arguments whose value is used."""
    is_getter = name in ("get", "size", "stride", "extent") or name.startswith("get_")
    is_query = frame.in_kernel and len(operands) == 1 and operands[0].type.kind in (UNKNOWN, VECTOR)
    is_functor = not is_getter and (is_query or _is_functor(frame, operands[0]))
    return invocation.unknown_call(frame, node, operands, may_be_macro=is_functor, may_wait=not is_getter)


def _is_functor(frame: Frame, subject: Operand) -> bool:
    """A call on an object whose type is a template's parameter is treated like a call of an undeclared function: if
    it only takes numbers and gives a value, it is taken to hold no barrier."""
    return frame.in_kernel and subject.type.kind == UNKNOWN and is_dependent(subject.type)


def _value_call(frame: Frame, node: Node, value: Operand, arguments: Sequence[Operand]) -> Operand:
    type_ = value.type.pointee if value.type.kind == POINTER else value.type
    if type_.kind == RECORD:
        return invocation.call_object(frame, node, value, arguments)
    is_typed = type_.kind == FUNCTION and len(type_.params) == len(arguments)
    rejections = frame.rejections
    if function := frame.state.functions.get(value.constant):
        with frame.collect():
            _pass(frame, arguments, type_.params if is_typed else ())
        if frame.rejections == rejections:
            callee = Callee(node, node.token, "function", "", function.candidates, None, function.explicit, False)
            return invocation.invoke(frame, callee, arguments)
    elif is_typed:
        _pass(frame, arguments, type_.params)
    elif frame.in_kernel and type_.kind == UNKNOWN and FUNCTOR.fullmatch(type_.name):
        return known_calls.builtin(frame, NamedCall(node, type_.name, None, arguments))
    else:
        return invocation.unknown_call(frame, node, arguments, may_be_macro=_is_functor(frame, value))
    frame.forget(arguments, may_fence=True)
    return invocation.result_of(node, type_.pointee, invocation.unknown_result(frame, node, type_.pointee))


def _pass(frame: Frame, arguments: Sequence[Operand], parameters: Sequence[Type]) -> None:
    """Clang reports the first argument that does not fit."""
    for argument, parameter in zip(arguments, parameters, strict=False):
        if not frame.has_failed:
            initialization.converted(frame, argument, parameter, "pass", argument.node.token)


def _may_receive_result(frame: Frame, argument: Operand) -> bool:
    """An undeclared call that gives a value is taken to change no argument, except one like `i` in `int i = 0;`."""
    variable = argument.variable
    return variable is not None and variable.starts_constant and names.is_never_assigned(frame, variable)
