"""Decides which calls of an uninstantiated host template are followed only in its instances.

A template library is built in layers, and each header is checked by itself. If the templates of every layer were
followed down to the kernels, the lowest layers would be read again for each header above them, with arguments that are
no better known than when they were read for their own header.
"""

from __future__ import annotations

from collections.abc import Sequence

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import CONSTANT, SMART_POINTER, is_dependent, referent
from asspace.frontends.cxx.context.scopes import Bound, Instance, Overload
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.syntax.declared import Declared
from asspace.frontends.cxx.templates import parameters
from asspace.model.diagnostics import Gap
from asspace.model.types import ARRAY, POINTER, Type


def waits_for_instance(frame: Frame, choice: Overload, operands: Sequence[Operand]) -> bool:
    """Whether a call leads into an earlier header, and tells its callee nothing but which objects it works on."""
    caller, state, (callee, outer) = frame.instance, frame.state, choice.bound
    if caller is None or caller.is_device or state.library.checks_types:
        return False
    definition = choice.definition.declared if choice.definition else callee
    if caller.declared.order[0] is not state.outline or definition.order[0] is state.outline or not definition.body:
        return False
    owner = outer.enclosing_class()
    arguments = (*parameters.bound_arguments(callee, choice.scope), *([owner.type] if owner else ()))
    if not any(map(is_dependent, arguments)) or any(_may_shape_a_kernel(each, state) for each in arguments):
        return False
    if choice.functions or state.library.is_device_code(choice, caller, False):
        return False
    types = (choice.type.pointee, *(each.type for each in operands))
    return not any(map(_is_memory, types)) and _only_passes_objects(caller, state)


def gap_for(template: Declared) -> Gap:
    reason = f"the calls that '{template.at.word}' makes into other headers are followed only in its instances"
    return Gap(template.at.span, "call not followed", reason, kind="partial")


def _may_shape_a_kernel(argument: Type, state: SectionState) -> bool:
    """Whether a template argument holds device code, or a constant other than a class template's default."""
    if argument.kind == CONSTANT or argument.key in state.closures:
        return True
    parts = [argument.base, *argument.params] if argument.base else list(argument.params)
    if isinstance(entity := state.entities.get(argument.key), Bound):
        if "__device__" in entity.declared.words:
            return True
        for parameter, given in zip(parameters.parameters_of(entity.declared), argument.params, strict=False):
            if parameter.default and parameter.default.words == [given.name]:
                parts.remove(given)
    return any(_may_shape_a_kernel(each, state) for each in parts)


def _is_memory(type_: Type) -> bool:
    type_ = referent(type_)
    return type_.kind in (POINTER, ARRAY) or type_.key == SMART_POINTER or bool(type_.role)


def _only_passes_objects(function: Instance, state: SectionState) -> bool:
    """Whether a function is read for an uninstantiated template, and none on the way allocates, copies or launches."""
    while not (function.declared.has_launch or state.is_involved(function.declared, calls=0)):
        if function.caller is None:
            owner = function.scope.enclosing_class()
            return bool(function.declared.templates or (owner and owner.type.params))
        function = function.caller
    return False
