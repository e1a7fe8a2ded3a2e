"""Which calls are worth following into their callee.

In device code that concerns spaces, every call that can pass a pointer or give an index is followed. In host
code, a call is followed only if it may lead to a kernel or a claim.
"""

from __future__ import annotations

from collections.abc import Sequence

from asspace.frontends.cxx.context.frames import Operand
from asspace.frontends.cxx.context.kinds import (
    CONSTANT,
    DEPENDENT,
    FOREIGN,
    NUMBERS,
    PACK,
    PLACEHOLDER,
    constant_in,
    constant_type,
    contains,
    referent,
    unknown_named,
)
from asspace.frontends.cxx.context.scopes import Bound, Instance, Overload
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.libraries.sycl import tables
from asspace.frontends.cxx.syntax.declared import Declared
from asspace.frontends.cxx.templates import expansions, parameters, signatures
from asspace.model.types import INTEGER, POINTER, RECORD, REFERENCE, UNKNOWN, VOID, Type

_DEVICE_ROLES = frozenset({"nd_item", "h_item", "group", "sub_group", "atomic"})
_LARGEST_FLAG = 3


def is_worth_following(choice: Overload, caller: Instance, operands: Sequence[Operand]) -> bool:
    if choice.bound.scope.closure or carries_kernel(choice, operands):
        return True
    if caller.is_device:
        is_member = signatures.object_type(choice.bound, choice.type) is not None
        may_give_index = choice.type.pointee.kind == INTEGER
        return (
            is_member
            or may_give_index
            or any(each.kind not in (*NUMBERS, VOID) for each in (choice.type.pointee, *choice.type.params))
        )
    takes_handler = any(operand.type.role == "handler" for operand in operands)
    may_make_accessor = takes_handler and contains(choice.type.pointee, PLACEHOLDER)
    return may_make_accessor or _is_helper(choice) or _forwards_to_kernel(choice, operands) or _sets_flag(choice)


def carries_kernel(choice: Overload, operands: Sequence[Operand]) -> bool:
    """Whether a call passes a space, a callable that concerns spaces, or a kernel that the callee launches."""
    state, declared = choice.scope.state, choice.bound.declared
    given = [*(operand.type for operand in operands), *parameters.bound_arguments(declared, choice.scope)]
    given += [constant_type(constant) for _, constant in choice.functions]
    return any(_matters(state, each) or (_launches(declared) and _may_be_misused(state, each)) for each in given)


def is_device_code(choice: Overload, caller: Instance | None, is_launched: bool) -> bool:
    """Whether the callee runs on the device and concerns spaces."""
    if caller and caller.is_device:
        return is_launched or not any((each.base or each).role == "queue" for each in choice.type.params)
    if not (is_launched or any(referent(each).role in _DEVICE_ROLES for each in choice.type.params)):
        return False
    state, this = choice.scope.state, signatures.object_type(choice.bound, choice.type)
    if state.is_involved(choice.bound.declared) or _may_use_local_accessor(choice.bound):
        return True
    return this is not None and _matters(state, this)


def _launches(declared: Declared) -> bool:
    return not tables.LAUNCHES.isdisjoint(declared.words)


def _is_helper(choice: Overload) -> bool:
    declared = choice.bound.declared
    takes_memory = any(map(_leads_to_memory, choice.type.params))
    return takes_memory and not _launches(declared) and choice.scope.state.is_involved(declared, calls=1)


def _forwards_to_kernel(choice: Overload, operands: Sequence[Operand]) -> bool:
    """Whether a call passes memory to a variadic launch wrapper. Only the call shows what the parameter pack holds."""
    declared, state = choice.bound.declared, choice.scope.state
    has_memory = any(_leads_to_memory(operand.type.decayed()) for operand in operands)
    return has_memory and any(map(expansions.declares_pack, declared.parameters)) and state.is_involved(declared)


def _sets_flag(choice: Overload) -> bool:
    """Whether a call gives a template a constant that may decide a branch which has a claim."""
    declared, state = choice.bound.declared, choice.scope.state
    return state.is_involved(declared) and state.keeps_constants(
        declared, parameters.bound_arguments(declared, choice.scope)
    )


def _leads_to_memory(parameter: Type) -> bool:
    is_element = parameter.kind == REFERENCE and parameter.pointee.kind in NUMBERS
    return is_element or parameter.kind == POINTER or referent(parameter).role in tables.MEMORY_ROLES


def _may_be_misused(state: SectionState, kernel: Type) -> bool:
    """Whether a kernel may misuse the library.

    A lambda may capture wrongly, and a functor without work-groups may have a local accessor.
    """
    entity = state.entities.get(kernel.key)
    if isinstance(entity, Bound):
        return "operator" in entity.declared.words and "nd_item" not in entity.declared.words
    return kernel.key in state.closures


def _matters(state: SectionState, type_: Type) -> bool:
    """Whether the type is a space argument, or is or holds a lambda or functor that concerns spaces."""
    type_ = referent(type_)
    if function := state.functions.get(constant_in(type_)):
        return any(state.is_involved(bound.declared) for bound in function.candidates)
    if type_.kind == PACK:
        return any(_matters(state, each) for each in type_.params)
    if type_.kind != RECORD or type_.role:
        return type_.kind == CONSTANT and type_.name in tables.SPACES
    if closure := state.closures.get(type_.key):
        captured = (capture.type for capture in closure.captures.values())
        return state.is_involved(closure.declared) or any(_matters(state, each) for each in captured)
    entity = state.entities.get(type_.key)
    class_ = entity.declared if isinstance(entity, Bound) and entity.declared.body else None
    if class_ and "operator()" in class_.members and state.is_involved(class_):
        return True
    return any(_matters(state, argument) for argument in type_.params)


def may_matter(bound: Bound) -> bool:
    """Whether a declaration is worth reading in code where no type has a space, so only the library can be misused."""
    declared, scope = bound
    state = scope.state
    if declared.kind != "variable" and not declared.body:
        return False
    if _may_use_local_accessor(bound):
        return True
    siblings = scope.owner.declared.members if scope.owner else {}
    members = (member for word in siblings.keys() & declared.words for member in siblings[word])
    return state.involvement(declared).may_launch(declared) or any(
        state.is_involved(each) for each in (declared, *members)
    )


def _may_use_local_accessor(bound: Bound) -> bool:
    """Whether a declaration names `local_accessor`, directly or through a member or an alias of its class."""
    declared, scope = bound
    siblings = scope.owner.declared.members if scope.owner else {}
    named = [member for word in siblings.keys() & declared.words for member in siblings[word]]
    named += [each for member in named for word in siblings.keys() & member.words for each in siblings[word]]
    return any(_names_local_accessor(each) for each in (declared, *named))


def _names_local_accessor(declared: Declared) -> bool:
    words = declared.words
    return "local_accessor" in words or {"accessor", "target", "local"} <= words


def coarse(name: str, argument: Type) -> Type:
    """Makes a template argument unknown if it is a size, so that instances which differ only in sizes are read once.

    Small numbers are kept, since they are often flags.
    """
    value = constant_in(argument)
    if isinstance(value, int) and not 0 <= value <= _LARGEST_FLAG:
        return unknown_named(name, DEPENDENT)
    is_renamed = argument.kind == UNKNOWN and argument.unknown_kind not in (PLACEHOLDER, FOREIGN)
    return unknown_named(name, DEPENDENT) if is_renamed else argument
