"""Unified shared memory: the host code that is read for it, and the calls through which a pointer reaches a kernel.

All this is done only in a section that allocates some, since it makes more code worth analysing.
"""

from __future__ import annotations

from collections.abc import Sequence, Set
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.context.scopes import Bound, Instance, Overload
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.libraries import capabilities, host_memory, owners
from asspace.frontends.cxx.libraries.sycl import tables
from asspace.frontends.cxx.sema.fundamental import VOID_TYPE
from asspace.frontends.cxx.syntax.parser import Node
from asspace.ir import tree
from asspace.model.capabilities import QUERIES
from asspace.model.types import FUNCTION, INTEGER, REFERENCE, VOID, Type, pointer_to

ASPECTS: Final = frozenset(name for name in QUERIES if name.startswith("usm_"))


def _allocates(words: Set[str]) -> bool:
    """Whether some code may allocate USM. `malloc` and `aligned_alloc` count only if it also names `usm::alloc`."""
    takes_kind = "usm" in words and "alloc" in words and ("malloc" in words or "aligned_alloc" in words)
    return takes_kind or not tables.ALLOCATORS.isdisjoint(words)


def is_used(state: SectionState) -> bool:
    return _allocates(state.outline.words)


def may_matter(bound: Bound) -> bool:
    return _allocates(bound.declared.words) or host_memory.is_special(bound)


def is_worth_following(choice: Overload, operands: Sequence[Operand]) -> bool:
    declared, state = choice.bound.declared, choice.scope.state
    may_launch = declared.order[0] is state.outline and state.involvement(declared).may_launch(declared)
    may_ask = choice.type.pointee.kind in (INTEGER, VOID) and state.is_involved(declared)
    return may_launch or may_ask or may_matter(choice.bound) or host_memory.may_pass_memory(choice, operands)


def is_called_by_kernel(instance: Instance | None) -> bool:
    """Whether a function is device code, or was first reached by calls that start in device code."""
    while instance and not (instance.is_device or instance.is_launched):
        instance = instance.caller
    return instance is not None


def enter(frame: Frame, roles: Set[str]) -> None:
    """Marks a function as host code if it launches, allocates, or takes a queue or a handler, as only the host can.

    `roles` are the roles of the function's parameters.
    """
    assert frame.instance is not None
    launches = not tables.LAUNCHES.isdisjoint(frame.instance.declared.words)
    allocates = _allocates(frame.instance.declared.words)
    if not frame.in_kernel and (launches or allocates or not roles.isdisjoint(("queue", "handler"))):
        host_memory.enter_host(frame)
    if not frame.in_kernel:
        host_memory.note_offloading(frame)


def call(frame: Frame, named: NamedCall) -> Operand | None:
    if named.subject and named.subject.type.role in ("queue", "handler") and named.name in tables.MEMORY_OPERATIONS:
        return host_memory.pass_by_value(frame, named.node, named.arguments)
    return capabilities.call(frame, named) or host_memory.call(frame, named) or owners.call(frame, named)


def run(frame: Frame, node: Node, callable_: Operand, instance: Instance) -> bool:
    """Adds a call of a kernel, a command group or a host task, and returns whether it did.

    A kernel that captures a reference is skipped, because it has been reported already.
    """
    closure, is_kernel = instance.closure, instance.is_launched
    if not is_used(frame.state):
        return False
    if closure and is_kernel:
        captured = (closure.captures[name].type for name in closure.uses.keys() & closure.captures.keys())
        if any(type_.kind == REFERENCE for type_ in captured) or ("this" in closure.uses and not closure.copies_this):
            return False
    given = frame.argument(callable_)
    if not is_kernel:
        given = tree.Actual(frame.address(callable_), pointer_to(callable_.type), given.span)
    at = (node["function"].get("field") or node["function"]).span
    function = Type(FUNCTION, base=VOID_TYPE)
    call = tree.CallExpr(instance.key, [given], function, at, detached=is_kernel, blames_callee=closure is not None)
    frame.statements.append(call)
    frame.callees.append(instance.key)
    frame.needs_analysis = True
    return True
