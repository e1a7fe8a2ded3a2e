"""Launches. A lambda or a functor is a kernel because something launches it, and is then read as one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from asspace.frontends.cxx.context.frames import Frame, Operand, invalid
from asspace.frontends.cxx.context.kinds import BRACES, referent
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.context.scopes import Bound, Closure, Instance
from asspace.frontends.cxx.launching.kernels import KernelLaunches
from asspace.frontends.cxx.libraries.sycl import ranges, tables, usm
from asspace.frontends.cxx.sema import functions, invocation, overloads
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import instances, signatures
from asspace.model.cxx_sites import KernelCapture, LocalAccessorUse
from asspace.model.diagnostics import Span
from asspace.model.tokens import Token
from asspace.model.types import INTEGER, REFERENCE, Type

_ITEMS = ("nd_item", "id", "group")


class AccessorUses:
    """What is known of the functions that use local accessors."""

    def __init__(self) -> None:
        self.on_host: set[Instance | None] = set()
        self.first: dict[Instance, Token] = {}
        """The token at which each function first names a local accessor."""


def launch(frame: Frame, call: NamedCall, uses: AccessorUses, facts: KernelLaunches) -> bool:
    """Models a call that runs a lambda or a functor, and returns whether the call is one.

    Other libraries have a `parallel_for` too, so on an object of unknown type the range or the kernel's parameter must
    be SYCL's.
    """
    node, name, _, arguments, subject, _ = call
    is_sycl = subject is None or bool(subject.type.role)
    given = arguments[0] if name == "submit" and arguments else arguments[-1] if arguments else None
    operators = overloads.without_redeclarations(invocation.call_operators(frame, given.type)) if given else []
    if given is None or not operators or frame.instance is None:
        return False
    if name in ("submit", "host_task") and is_sycl:
        _run_on_host(frame, node, given, operators, name, uses)
        return True
    if name == "parallel_for_work_item":
        invocation.call_object(frame, node, given, [Operand(node, tables.CLASSES["h_item"].instance(()))])
        invocation.unknown_call(frame, node, ())
        return True
    if name not in tables.LAUNCHES:
        return False
    roles = [argument.type.role for argument in arguments[:-1]]
    taken = [referent(parameter).role for bound in operators for parameter in signatures.pattern_of(bound).params[:1]]
    if not (is_sycl or name != "parallel_for" or {"range", "nd_range"} & set(roles) or set(_ITEMS) & set(taken)):
        return False
    item = _item(name, arguments[:-1], taken)
    at = (node["function"].get("field") or node["function"]).token.span()
    for bound in operators:
        if instance := _read_kernel(frame, given, bound, item):
            where: Literal["single_task", "range", "work_groups"]
            where = "single_task" if name == "single_task" else "range" if item == "item" else "work_groups"
            _judge(frame, instance, where, at, uses.first.get(instance))
            ranges.note_names(frame, call, instance, facts)
            if item:
                ranges.note_launch(frame, call, instance, facts, has_groups=item != "item")
            if len(operators) == 1:
                usm.run(frame, node, given, instance)
    return True


def _item(name: str, arguments: Sequence[Operand], taken: Sequence[str]) -> str:
    """The class of the kernel's first parameter, such as `nd_item`; empty if it is not known."""
    roles = [argument.type.role for argument in arguments]
    if name == "parallel_for_work_group":
        return "group"
    if "nd_range" in roles or "nd_item" in taken or name == "nd_launch":
        return "nd_item"
    is_number = any(first.type.kind == INTEGER or first.type == BRACES for first in arguments[:1])
    return "item" if "range" in roles or "id" in taken or (is_number and not any(taken)) else ""


def _operands(node: Node, bound: Bound, first: Type | None) -> list[Operand]:
    operands = [invalid(node) for _ in bound.declared.parameters]
    return [Operand(node, first, is_lvalue=True), *operands[1:]] if first and operands else operands


def _run_on_host(
    frame: Frame, node: Node, given: Operand, operators: Sequence[Bound], name: str, uses: AccessorUses
) -> None:
    handler = tables.CLASSES["handler"].instance(()) if name == "submit" else None
    for bound in operators:
        choice = overloads.consider(bound, None, None, _operands(given.node, bound, handler))
        if instance := instances.instantiate(choice, frame.instance, is_quiet=frame.is_quiet):
            uses.on_host.add(instance)
            functions.read(instance)
            if len(operators) == 1 and usm.run(frame, node, given, instance):
                return
    frame.forget([given], may_fence=True)


def _read_kernel(frame: Frame, kernel: Operand, bound: Bound, item: str) -> Instance | None:
    first = tables.CLASSES[item].instance(()) if item else None
    choice = overloads.consider(bound, None, None, _operands(kernel.node, bound, first))
    instance = instances.instantiate(choice, frame.instance, is_launched=True, is_quiet=frame.is_quiet)
    if instance:
        functions.read(instance)
    return instance


def _judge(
    frame: Frame, instance: Instance, where: Literal["single_task", "range", "work_groups"], at: Span, use: Token | None
) -> None:
    if frame.instance and (frame.instance.is_tentative or (frame.undecided_tests and frame.instance.is_instantiated)):
        return
    closure = instance.closure
    if closure:
        _judge_captures(frame, closure, at)
        uses = (
            token
            for name, token in closure.uses.items()
            if name in closure.captures and tables.is_local_accessor(closure.captures[name].type)
        )
        use = use or next(uses, None)
    if use:
        frame.state.judge(LocalAccessorUse(use, where, at))


def _judge_captures(frame: Frame, closure: Closure, at: Span) -> None:
    captures = closure.declared.node["captures"].span
    for name, token in closure.uses.items():
        how: Literal["copy", "reference", "this"]
        if name == "this":
            how = "this" if closure.this and not closure.copies_this else "copy"
        else:
            how = "reference" if closure.captures[name].type.kind == REFERENCE else "copy"
        frame.state.judge(KernelCapture(token, token.value, how, captures, at))
        if how == "reference":
            return
