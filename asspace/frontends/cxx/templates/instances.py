"""Instances of functions.

A function is read once for each set of argument types that a call gives it, and once more if it is launched as a
kernel.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import (
    PLACEHOLDER,
    UNKNOWN_TYPE,
    canonical,
    constant_in,
    contains,
    expansion_of,
    flattened,
    is_expansion,
    referent,
)
from asspace.frontends.cxx.context.scopes import Bound, Instance, Overload
from asspace.frontends.cxx.syntax.declared import Declared
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import definitions, layers, parameters, signatures
from asspace.model.diagnostics import Gap
from asspace.model.tokens import Token
from asspace.model.types import Type

_MAX_DEVICE_INSTANCES: Final = 200
_MAX_OTHER_INSTANCES: Final = 24
"""Limits on the instances of one function that device code calls, if it leads to a claim and if not. A call that would
make more is not followed.
"""
_MAX_HELD_BACK: Final = 1024
_MAX_TOKENS: Final = 3_000_000
"""Once a section's instances have this many tokens in all, no further call makes an instance."""
_MAX_UNDECIDED_ROUNDS: Final = 2
_CALLERS_SEARCHED: Final = 8


def follow(
    frame: Frame, node: Node, choice: Overload, operands: Sequence[Operand], *, is_tentative: bool = False
) -> Instance | None:
    """The instance that a call runs, if its definition is at hand and could matter."""
    caller = frame.instance
    if caller is None or not frame.library.follows(choice, caller, operands):
        return None
    if layers.waits_for_instance(frame, choice, operands):
        frame.state.gaps.append(layers.gap_for(caller.declared))
        return None
    instance = instantiate(
        choice, caller, is_quiet=frame.is_quiet or frame.is_pattern or is_tentative, is_tentative=is_tentative
    )
    if instance is None and caller.is_device and not (choice.definition or choice.bound).declared.body:
        instance = frame.state.link(node, choice)
    if instance and contains(instance.result, PLACEHOLDER):
        frame.state.sema.read_body(instance)
    if instance is None:
        why = "it has too many instances"
        if not caller.is_device and (definition := _definition(choice)) and _is_at_limit(definition):
            frame.state.gaps.append(unfollowed(node, definition.declared, why))
        else:
            report_unfollowed(frame, node, [choice], why)
    return instance


def _is_at_limit(definition: Bound) -> bool:
    state = definition.scope.state
    count = len(state.siblings.get((definition.declared.at.token,), ()))
    return count >= state.library.max_instances or state.instantiated > _MAX_TOKENS


def stand_in(frame: Frame, choice: Overload) -> str:
    """The key of an instance that shows whether a call beyond the limit on instances may wait, or else nothing."""
    if not (frame.instance and frame.instance.is_device and (definition := _definition(choice))):
        return ""
    siblings = frame.state.siblings.get((definition.declared.at.token, *_lambdas_given(choice)), [])
    if len(siblings) < _MAX_OTHER_INSTANCES or not siblings[-1].is_device:
        return ""
    frame.callees.append(siblings[-1].key)
    return siblings[-1].key


def report_unfollowed(frame: Frame, call: Node, choices: Sequence[Overload], why: str) -> None:
    """Records a gap for a call that is not followed, if one of its definitions could matter."""
    at_hand = (definition.declared for definition in map(_definition, choices) if definition)
    if callee := next(
        (each for each in at_hand if frame.instance and frame.library.matters(each, frame.instance)), None
    ):
        frame.state.gaps.append(unfollowed(call, callee, why))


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
    if not (definition := _definition(choice)):
        return None
    is_instantiated = (caller is not None and is_template(choice)) or bool(closure and closure.is_instantiated)
    if closure:
        is_quiet = closure.is_quiet or (is_quiet and is_template(choice))
    elif not is_instantiated:
        is_quiet = bound.declared.order[0] is not state.outline
    is_quiet |= not state.library.checks_types
    is_undecided = is_tentative or choice.is_doubtful
    is_tentative |= caller is not None and caller.is_tentative and not is_launched
    flags = (is_launched, is_device, is_quiet, is_tentative)
    key = (bound, definition.declared, arguments, type_, choice.functions, flags)
    if key in state.instances:
        return state.instances[key]
    at, most = definition.declared.at.token, state.library.max_instances
    is_device_call = caller is not None and caller.is_device and not is_launched
    siblings = state.siblings.setdefault((at, *(_lambdas_given(choice) if is_device_call else ())), [])
    if caller and is_device_call:
        is_needed = state.library.matters(definition.declared, caller) or state.library.needs_instance(choice)
        most = _MAX_DEVICE_INSTANCES if is_needed else _MAX_OTHER_INSTANCES
    is_held_back = caller is not None and state.library.holds_back(definition)
    most, size = _MAX_HELD_BACK if is_held_back else most, _size(choice, arguments)
    if (
        len(siblings) >= most
        or (caller and state.instantiated > _MAX_TOKENS)
        or (is_undecided and _runs_away(definition.declared, size, caller))
    ):
        return None
    this = signatures.object_type(bound, choice.type)
    instance = Instance(state.new_instance_key(at), *definition, choice.type, this)
    instance.caller, instance.closure, instance.functions = caller, closure, dict(choice.functions)
    instance.is_launched, instance.is_device, instance.is_tentative = is_launched, is_device, is_tentative
    instance.is_instantiated, instance.is_quiet, instance.size = is_instantiated, is_quiet, size
    state.instances[key] = instance
    siblings.append(instance)
    (state.held_back.setdefault(definition.declared, []) if is_held_back else state.pending).append(instance)
    return instance


def _lambdas_given(choice: Overload) -> tuple[Token, ...]:
    """Where the lambdas among a call's arguments are written.

    A helper such as `static_for` runs other code with each lambda, so its instances are counted for each of them.
    """
    closures = (choice.scope.state.closures.get(referent(each).key) for each in choice.type.params)
    return tuple([closure.declared.node.token for closure in closures if closure])


def _size(choice: Overload, arguments: Sequence[Type]) -> int:
    """The number of template arguments, those of the class included, plus the sum of the constants among them."""
    owner = choice.bound.scope.owner
    constants = map(constant_in, flattened((*arguments, *(owner.type.params if owner else ()))))
    return sum(1 + each if isinstance(each, int) else 1 for each in constants)


def _runs_away(function: Declared, size: int, caller: Instance | None) -> bool:
    """A template that calls itself with more arguments or larger ones never ends if the test for its end is unknown."""
    rounds = 0
    for _ in range(_CALLERS_SEARCHED):
        if caller is None:
            break
        if caller.declared.name == function.name and caller.size < size:
            rounds += 1
        caller = caller.caller
    return rounds >= _MAX_UNDECIDED_ROUNDS


def is_template(choice: Overload) -> bool:
    declared, scope = choice.bound
    owner = scope.enclosing_class()
    is_generic = any(contains(parameter, PLACEHOLDER) for parameter in signatures.pattern_of(choice.bound).params)
    return bool(declared.templates) or is_generic or bool(owner and owner.type.params)


def _definition(choice: Overload) -> Bound | None:
    found = [choice.definition] if choice.definition else definitions.of(choice)
    return found[0] if len(found) == 1 and found[0].declared.body and found[0].declared.is_understood else None


def root(bound: Bound) -> Instance | None:
    """The instance that checks a function without a caller: its template arguments are unknown."""
    scope = parameters.as_pattern(bound.declared, bound.scope)
    type_ = signatures.function_type(bound.declared, scope)
    if type_.base is None:
        return None
    params = tuple(_unknown_if_generic(param) for param in type_.params)
    choice = Overload(bound, scope, type_._replace(params=params), (), (), definition=Bound(bound.declared, scope))
    return instantiate(choice, None, is_quiet=False, is_launched=scope.state.library.is_kernel(bound))


def _unknown_if_generic(parameter: Type) -> Type:
    if not contains(parameter, PLACEHOLDER):
        return parameter
    return expansion_of(UNKNOWN_TYPE) if is_expansion(parameter) else UNKNOWN_TYPE
