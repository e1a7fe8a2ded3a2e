"""Which calls are worth following into their callee.

Where some type has a space, all are. Otherwise device code that has to do with spaces is followed wherever a pointer
can go, and host code only where it carries something of a kernel with it.
"""

from __future__ import annotations

from collections.abc import Sequence

from asspace.frontends.cxx import library, overloads, templates
from asspace.frontends.cxx.frames import Operand
from asspace.frontends.cxx.involvement import launches
from asspace.frontends.cxx.kinds import CONSTANT, NUMBERS, PLACEHOLDER, contains, referent
from asspace.frontends.cxx.scopes import Bound, Instance
from asspace.frontends.cxx.session import Session
from asspace.model.types import POINTER, RECORD, REFERENCE, VOID, Type

_DEVICE_ROLES = frozenset({"nd_item", "h_item", "group", "sub_group", "atomic"})


def is_worth_following(choice: overloads.Choice, caller: Instance, operands: Sequence[Operand]) -> bool:
    if choice.scope.session.has_spaces or choice.bound.scope.closure or carries_kernel(choice, operands):
        return True
    if caller.is_device:
        is_member = overloads.object_type(choice.bound, choice.type) is not None
        return is_member or any(
            each.kind not in (*NUMBERS, VOID) for each in (choice.type.pointee, *choice.type.params)
        )
    takes_handler = any(library.role(operand.type) == "handler" for operand in operands)
    may_make_accessor = takes_handler and contains(choice.type.pointee, PLACEHOLDER)
    return may_make_accessor or _is_helper(choice)


def carries_kernel(choice: overloads.Choice, operands: Sequence[Operand]) -> bool:
    """Whether a call is given a space, or something to run that matters or that it launches."""
    session, declared = choice.scope.session, choice.bound.declared
    given = [*(operand.type for operand in operands), *templates.bound_arguments(declared, choice.scope)]
    return any(_matters(session, each) or (launches(declared) and _may_be_misused(session, each)) for each in given)


def is_device_code(choice: overloads.Choice, caller: Instance | None, is_launched: bool) -> bool:
    """Whether it runs on the device and has to do with spaces."""
    if caller and caller.is_device:
        return True
    if not (is_launched or any(library.role(referent(each)) in _DEVICE_ROLES for each in choice.type.params)):
        return False
    session, this = choice.scope.session, overloads.object_type(choice.bound, choice.type)
    return session.is_involved(choice.bound.declared) or (this is not None and _matters(session, this))


def _is_helper(choice: overloads.Choice) -> bool:
    declared = choice.bound.declared
    takes_memory = any(map(_leads_to_memory, choice.type.params))
    return takes_memory and not launches(declared) and choice.scope.session.is_involved(declared, calls=1)


def _leads_to_memory(parameter: Type) -> bool:
    is_element = parameter.kind == REFERENCE and parameter.pointee.kind in NUMBERS
    return is_element or parameter.kind == POINTER or library.role(referent(parameter)) in library.MEMORY_ROLES


def _may_be_misused(session: Session, kernel: Type) -> bool:
    """A lambda may capture wrongly, and a functor without work-groups may have a local accessor."""
    entity = session.entities.get(kernel.key)
    if isinstance(entity, Bound):
        return "operator" in entity.declared.words and "nd_item" not in entity.declared.words
    return kernel.key in session.closures


def _matters(session: Session, type_: Type) -> bool:
    """Whether it is a space, or a lambda or functor that has to do with spaces or holds one that does."""
    type_ = referent(type_)
    if type_.kind != RECORD or library.role(type_):
        return type_.kind == CONSTANT and type_.name in library.SPACES
    if closure := session.closures.get(type_.key):
        captured = (capture.type for capture in closure.captures.values())
        return session.is_involved(closure.declared) or any(_matters(session, each) for each in captured)
    entity = session.entities.get(type_.key)
    class_ = entity.declared if isinstance(entity, Bound) and entity.declared.body else None
    if class_ and "operator()" in class_.members and session.is_involved(class_):
        return True
    return any(_matters(session, argument) for argument in type_.params)
