"""Launches: the sizes and the arguments that they give a kernel."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.interface import Callee
from asspace.frontends.cxx.context.kinds import referent
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.context.scopes import Instance
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.launching.changes import takes_address
from asspace.frontends.cxx.launching.kernels import KernelLaunches
from asspace.frontends.cxx.launching.operations import Moment, Value
from asspace.frontends.cxx.launching.values import AXES
from asspace.frontends.cxx.libraries.cuda import dynamic_memory
from asspace.frontends.cxx.sema import fragments, invocation
from asspace.frontends.cxx.syntax.declared import name_in
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.words import opens_launch
from asspace.frontends.cxx.templates import expansions
from asspace.ir import tree
from asspace.ir.launch import LaunchSite
from asspace.model.tokens import Token
from asspace.model.types import ANYTHING, INTEGER, UNKNOWN, pointer_to

_ADDRESS: Final = pointer_to(ANYTHING)


def configuration_of(call: Node) -> Sequence[Token]:
    """The tokens between a launch's `<<<` and `>>>`. A plain call has none."""
    if call.kind != "call_expression":
        return ()
    between = call.text.tokens[call["function"].last_row + 1 : call["arguments"].row]
    words = [token.value for token in between]
    start = next((at for at in range(len(words)) if opens_launch(words, at)), None)
    if start is None:
        return ()
    opening, closing = (2 if "<<" in words[start : start + 2] else 3), (2 if ">>" in words[-2:] else 3)
    return between[start + opening : -closing]


class Launches:
    """Collects the kernel launches of one section."""

    def __init__(self, state: SectionState) -> None:
        self.facts = KernelLaunches(state)
        self.large = dynamic_memory.LargeLaunches(self.facts.values)
        self._indirect: dict[Node, tuple[Operand | None, Sequence[Node]]] = {}
        """For each launch through a runtime function, the structure that holds its sizes, if any, and the arguments."""
        self._configurations: dict[Node, Sequence[Operand]] = {}

    def by_address(self, frame: Frame, call: NamedCall) -> Operand | None:
        """Models `cudaLaunchKernel(kernel, grid, block, addresses of the arguments, bytes, stream)` and the like."""
        if len(call.arguments) < 4:
            return None
        node, (given, grid, block, addresses, *rest) = call.node, call.arguments
        kernel = frame.state.functions.get(frame.evaluate(_without_casts(given.node)).constant)
        counts = {len(bound.declared.parameters) for bound in kernel.candidates} if kernel else set()
        if not kernel or len(counts) != 1:
            return None
        arguments = []
        for position in range(counts.pop()):
            entry = tree.OffsetExpr(frame.read(addresses), position, _ADDRESS)
            value = frame.load(frame.load(entry, _ADDRESS, node.span), _ADDRESS, node.span)
            arguments.append(Operand(addresses.node, ANYTHING, value))
        self._configurations[node] = [grid, block, *rest]
        listed = self.facts.values.initializers(frame.evaluate(_without_casts(addresses.node)).variable)
        taken = [_without_casts(each.node) for each in (listed[0].items if listed else ())]
        self._indirect[node] = None, [each["argument"] if takes_address(each) else each for each in taken]
        callee = Callee(node, node.token, "function", "", kernel.candidates, None, kernel.explicit, False)
        with frame.quietly():
            invocation.invoke(frame, callee, arguments)
        return Operand(node)

    def by_structure(self, frame: Frame, call: NamedCall) -> Operand | None:
        """Models `cudaLaunchKernelEx(&configuration, kernel, arguments)`."""
        if len(call.arguments) < 2:
            return None
        node, (configuration, given, *arguments) = call.node, call.arguments
        if not (kernel := frame.state.functions.get(given.constant)):
            return None
        self._indirect[node] = configuration, node["arguments"].children[2:]
        callee = Callee(node, node.token, "function", "", kernel.candidates, None, kernel.explicit, False)
        with frame.quietly():
            invocation.invoke(frame, callee, arguments)
        return Operand(node)

    def _site(self, frame: Frame, call: Node, kernel: Instance, configuration: Sequence[Operand]) -> LaunchSite:
        values, at = self.facts.values, Moment(frame.scope, call.row)
        values.begin_launch(frame.scope)
        structure, nodes = self._indirect.get(call) or (None, call["arguments"].children)
        sizes: list[Value] = [None, None]
        if structure and takes_address(structure.node):
            sizes = [values.selected(structure.node["argument"], name, at) for name in ("gridDim", "blockDim")]
        elif len(configuration) > 1:
            sizes = [values.of_operand(each, at) for each in configuration[:2]]
        arguments = {}
        for node, parameter, type_ in zip(nodes, kernel.declared.parameters, kernel.type.params, strict=False):
            if node.kind == expansions.EXPANSION or expansions.declares_pack(parameter):
                break
            if not (name := name_in(parameter.get("declarator"))):
                continue
            if referent(type_).kind in (INTEGER, UNKNOWN):
                arguments[name.word] = values.number(values.converted(type_, [values.of(node, at)], at))
            for member, value in values.integer_members(node, referent(type_), at):
                arguments[f"{name.word}.{member}"] = value
        groups, group = ((None,) * 3 if each is None else _trimmed(values.sizes(each, AXES)) for each in sizes)
        return LaunchSite(call.token.span(), group, groups, arguments, (), self._dynamic_bytes(configuration, at))

    def _dynamic_bytes(self, configuration: Sequence[Operand], at: Moment) -> tree.Expr:
        if len(configuration) > 2:
            return self.facts.values.number(self.facts.values.of_operand(configuration[2], at))
        return 0 if len(configuration) == 2 else None

    def launch(self, frame: Frame, call: Node, kernel: Instance) -> None:
        configuration = self._configurations.pop(call, ()) or fragments.evaluate_list(frame, configuration_of(call))
        if call.kind != "call_expression":
            return
        host = copy(frame)  # The original moves on to other scopes before `site` is called.

        def site() -> LaunchSite:
            found = self._site(host, call, kernel, configuration)
            if not host.undecided_tests and dynamic_memory.is_missing(host, found, kernel):
                return found._replace(dynamic_bytes=None)  # The search would report the same fault again.
            return found

        self.facts.defer(kernel, site, host, call.row)
        if not host.undecided_tests and self._may_have_wrong_size(host, call, kernel, configuration):
            self.large.note_launch(host, self.facts.settle(kernel)[-1], kernel.declared.name)

    def is_limited(self, host: Frame, kernel: Instance) -> bool:
        """Whether a launch may ask for dynamic shared memory, and the default limit holds for it."""
        return "extern" in kernel.declared.words and self.large.is_limited(host, kernel.declared.name)

    def _may_have_wrong_size(self, host: Frame, call: Node, kernel: Instance, configuration: Sequence[Operand]) -> bool:
        """Whether a launch's dynamic shared memory may be missing or too large.

        Such a launch is judged even if its kernel is not read.
        """
        has_dynamic_memory = "extern" in kernel.declared.words
        is_limited = len(configuration) > 2 and self.large.is_limited(host, kernel.declared.name)
        if not (has_dynamic_memory or is_limited):
            return False
        self.facts.values.begin_launch(host.scope)
        size = self._dynamic_bytes(configuration, Moment(host.scope, call.row))
        return has_dynamic_memory if size == 0 else is_limited and size is not None


def _trimmed(sizes: tuple[tree.Expr, ...]) -> tuple[tree.Expr, ...]:
    return _trimmed(sizes[:-1]) if len(sizes) > 1 and sizes[-1] == 1 else sizes or (1,)


def _without_casts(node: Node) -> Node:
    if node.kind == "cast_expression":
        return _without_casts(node["value"])
    if node.kind == "call_expression" and node.word.endswith("_cast") and node["arguments"].children:
        return _without_casts(node["arguments"].children[0])
    return _without_casts(node.children[0]) if node.kind == "parenthesized_expression" else node
