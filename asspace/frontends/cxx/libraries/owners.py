"""The memory behind a smart pointer or one of Thrust's vectors, in host code."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import (
    DEVICE_VECTOR,
    FOREIGN,
    SMART_POINTER,
    owned_element,
    unknown_named,
)
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.libraries import host_memory
from asspace.frontends.cxx.sema import known_calls, lookup
from asspace.frontends.cxx.syntax.parser import Node
from asspace.model.allocations import DEVICE, FREE_PAGEABLE
from asspace.model.spaces import GLOBAL_DEVICE
from asspace.model.types import ARRAY, POINTER, UNKNOWN, Type, pointer_to

RAW_POINTER_CAST: Final = "raw_pointer_cast"
_MAKERS: Final = {
    f"make_{kind}{suffix}": f"std::{kind}_ptr" for kind in ("unique", "shared") for suffix in ("", "_for_overwrite")
}


def take(frame: Frame, node: Node, owner: Type, arguments: Sequence[Operand], frees: Mapping[str, str]) -> None:
    """Records that a smart pointer will pass its pointer to `delete`, or to the function that is its deleter.

    `frees` maps the library's freeing functions to their kinds of claim. Nothing is recorded if the code names
    `release`, which may take the pointer back.
    """
    state = frame.state
    if frame.in_kernel or "release" in state.outline.words:
        return
    pointer, *rest = arguments
    if not rest and len(owner.params) == 1 and "default_delete" not in state.outline.words:
        host_memory.delete(frame, node, pointer, owner.name.partition("<")[0])
    elif len(rest) == 1 and not rest[0].variable:
        name = "".join(rest[0].node.words).removeprefix("&").removeprefix("std").removeprefix("::")
        kind = FREE_PAGEABLE if name == "free" else frees.get(name)
        if kind and lookup.unqualified(name, frame.scope) is None:
            host_memory.use(frame, node, kind, pointer, name)


def call(frame: Frame, named: NamedCall) -> Operand | None:
    """Models a call on a smart pointer or a Thrust vector. It returns None to leave the call an unknown one."""
    node, name, explicit, arguments, subject, namespace = named
    if frame.in_kernel:
        return None
    if subject and subject.type.key == SMART_POINTER:
        return _member_call(frame, named, subject)
    if subject:
        return _device_elements(frame, node, subject.node) if name == "get" and not arguments else None
    if name in _MAKERS and namespace == lookup.STD and explicit:
        owner = unknown_named(_MAKERS[name], FOREIGN)._replace(key=SMART_POINTER, params=(explicit[0],))
        frame.forget(arguments)
        memory = host_memory.new(frame, node, owned_element(owner))
        return Operand(node, owner, memory and memory._replace(name=f"std::{name}"))
    if known_calls.written_name(named).removeprefix("thrust::") == RAW_POINTER_CAST and len(arguments) == 1:
        (given,) = arguments
        if elements := _device_elements(frame, node, given.node):
            return elements
        is_raw = given.type.kind == POINTER and given.type.pointee.kind != UNKNOWN
        return Operand(node, given.type.unqualified(), frame.read(given)) if is_raw else None
    return None


def _member_call(frame: Frame, named: NamedCall, owner: Operand) -> Operand | None:
    node, name, arguments = named.node, named.name, named.arguments
    if name == "get" and not arguments:
        return Operand(node, pointer_to(owned_element(owner.type)), frame.read(owner))
    if name == "reset" and owner.is_lvalue and arguments and arguments[0].type.kind in (POINTER, ARRAY):
        frame.library.on_ownership(frame, node, owner.type, arguments)
        frame.forget(arguments[1:])
        frame.write(owner, frame.read(arguments[0]))
        return Operand(node)
    return None


def _device_elements(frame: Frame, node: Node, pointer: Node) -> Operand | None:
    """The raw pointer behind `v.data()` or `&v[i]`, if `v` is a `thrust::device_vector`."""
    if pointer.kind == "pointer_expression" and pointer.word == "&":
        access, is_elements = pointer["argument"], pointer["argument"].kind == "subscript_expression"
    else:
        access = pointer.get("function") or pointer
        is_elements = access.kind == "field_expression" and access.words[-2:] == [".", "data"]
    vector = Frame(frame.scope).evaluate(access["argument"]) if is_elements else None
    if vector is None or vector.type.key != DEVICE_VECTOR:
        return None
    memory = host_memory.allocated(frame, node, "thrust::device_vector", GLOBAL_DEVICE, DEVICE, is_fresh=False)
    memory = memory._replace(span=(vector.variable or vector.node).span)
    return Operand(node, pointer_to(owned_element(vector.type)), memory)
