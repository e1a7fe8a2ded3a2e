"""Instances of functions.

A function is read once for each set of argument types that a call gives it, and once more if it is launched as a
kernel.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import PLACEHOLDER, UNKNOWN_TYPE, canonical, contains
from asspace.frontends.cxx.context.scopes import Bound, Instance, Overload, Scope
from asspace.frontends.cxx.syntax.declared import CONSTRUCTOR, Declared
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import parameters, signatures
from asspace.model.diagnostics import Gap
from asspace.model.types import Type

_MAX_CALL_DEPTH: Final = 24


_MAX_INSTANCES: Final = 2000


_MAX_DEVICE_INSTANCES: Final = 48
"""Limits on the instances of one function. A call that would make more is not followed."""


def follow(frame: Frame, node: Node, choice: Overload, operands: Sequence[Operand]) -> Instance | None:
    """The instance that a call runs, if its definition is at hand and could matter."""
    caller, declared = frame.instance, choice.bound.declared
    if caller is None or not frame.library.follows(choice, caller, operands):
        return None
    instance = instantiate(choice, caller, is_quiet=frame.is_quiet)
    if instance and contains(instance.result, PLACEHOLDER):
        frame.state.sema.read_body(instance)
    if instance is None and declared.body and declared.is_understood and frame.library.matters(declared, caller):
        is_limit = _definition(choice) is not None
        why = "calls nest too deeply, or it has too many instances" if is_limit else "it may call a specialisation"
        frame.state.gaps.append(unfollowed(node, declared, why))
    return instance


def unfollowed(call: Node, callee: Declared, why: str) -> Gap:
    reason = f"this call of '{callee.at.word}' is not followed: {why}"
    return Gap(call.span, "call not followed", reason, kind="partial")


def instantiate(
    choice: Overload,
    caller: Instance | None,
    *,
    is_quiet: bool,
    is_launched: bool = False,
    is_tentative: bool = False,
) -> Instance | None:
    bound, state = choice.bound, choice.scope.state
    type_ = canonical(choice.type._replace(base=None))
    arguments = parameters.bound_arguments(bound.declared, choice.scope)
    is_device = state.library.is_device_code(choice, caller, is_launched)
    closure = bound.scope.closure
    is_instantiated = (caller is not None and _is_template(choice)) or bool(closure and closure.is_instantiated)
    if closure:
        is_quiet = closure.is_quiet or (is_quiet and _is_template(choice))
    elif not is_instantiated:
        is_quiet = bound.declared.order[0] is not state.outline
    is_quiet |= not state.library.checks_types
    is_tentative |= caller is not None and caller.is_tentative and not is_launched
    key = (bound, arguments, type_, is_launched, is_device, is_quiet, is_tentative)
    if key in state.instances:
        return state.instances[key]
    count = state.instance_counts.get(bound.declared, 0)
    most = _MAX_DEVICE_INSTANCES if caller and caller.is_device and not is_launched else _MAX_INSTANCES
    if count >= most or (caller and caller.depth >= _MAX_CALL_DEPTH) or not (definition := _definition(choice)):
        return None
    state.instance_counts[bound.declared] = count + 1
    this = signatures.object_type(bound, choice.type)
    instance = Instance(f"#{len(state.instances)}", *definition, choice.type, this)
    instance.closure, instance.depth = closure, caller.depth + 1 if caller else 0
    instance.is_launched, instance.is_device, instance.is_tentative = is_launched, is_device, is_tentative
    instance.is_instantiated, instance.is_quiet = is_instantiated, is_quiet
    state.instances[key] = instance
    state.pending.append(instance)
    return instance


def _is_template(choice: Overload) -> bool:
    declared, scope = choice.bound
    owner = scope.enclosing_class()
    is_generic = any(contains(parameter, PLACEHOLDER) for parameter in signatures.pattern_of(choice.bound).params)
    return bool(declared.templates) or is_generic or bool(owner and owner.type.params)


def _definition(choice: Overload) -> tuple[Declared, Scope] | None:
    """The call may select an explicit specialisation, so a template that has one is not followed."""
    declared, outer = choice.bound
    name = outer.owner.declared.name if outer.owner and declared.name == CONSTRUCTOR else declared.name
    others = outer.state.declared(name, declared.namespace if declared.body else None)
    others = tuple(each for each in others if each.kind == "function" and each.body)
    if any(_is_explicit_specialization(each) and each is not declared for each in others):
        return None
    if declared.body:
        return (declared, choice.scope) if declared.is_understood else None
    candidates = (other for other in others if len(other.parameters) == len(declared.parameters))
    match [other for other in candidates if other.is_understood and _defines(other, choice)]:
        case [only]:
            return only, _definition_scope(only, choice)
    return None


def _is_explicit_specialization(declared: Declared) -> bool:
    """Whether it specialises a function template, or one member of a class template."""
    return parameters.specializes(declared) or any(not listed.children for listed in declared.templates)


def _defines(other: Declared, choice: Overload) -> bool:
    outer = choice.bound.scope
    qualifiers = [part.name for part in other.parts[:-1]]
    if outer.owner:
        belongs = qualifiers[-1:] == [outer.owner.declared.name]
    else:
        belongs = (*other.namespace, *qualifiers) == outer.enclosing_namespace()
    if not belongs:
        return False
    own = parameters.as_pattern(other, outer, PLACEHOLDER)
    if outer.owner and outer.owner.type.params:
        own.names.update(_class_bindings(other, outer))
    return signatures.same_signature(signatures.function_type(other, own), signatures.pattern_of(choice.bound))


def _class_bindings(definition: Declared, outer: Scope) -> dict[str, Type]:
    if not (outer.owner and outer.owner.type.params and definition.templates):
        return {}
    names = (parameter.name for parameter in parameters.listed_parameters(definition.templates[0]))
    return dict(zip(names, outer.owner.type.params, strict=False))


def _definition_scope(definition: Declared, choice: Overload) -> Scope:
    """A definition may name the parameters of its templates differently."""
    declared, outer = choice.bound
    names = (parameter.name for parameter in parameters.parameters_of(definition))
    own = dict(zip(names, parameters.bound_arguments(declared, choice.scope), strict=False))
    return outer.inner(_class_bindings(definition, outer) | own)


def root(bound: Bound) -> Instance | None:
    """The instance that checks a function without a caller: its template arguments are unknown."""
    scope = parameters.as_pattern(bound.declared, bound.scope)
    type_ = signatures.function_type(bound.declared, scope)
    if type_.base is None:
        return None
    params = tuple(UNKNOWN_TYPE if contains(param, PLACEHOLDER) else param for param in type_.params)
    choice = Overload(bound, scope, type_._replace(params=params), (), ())
    return instantiate(choice, None, is_quiet=False, is_launched=scope.state.library.is_kernel(bound))
