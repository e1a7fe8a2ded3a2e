"""What code on the device may not name: the host's variables, and the host's side of a lambda's references.

As in Clang, a fault in a `__host__ __device__` function or a capture counts only if that code is compiled for the
device: because device code calls it, or because other units may.
"""

from __future__ import annotations

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import DEPENDENT
from asspace.frontends.cxx.context.scopes import Instance, LocalVariable, Scope
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.libraries.cuda.attributes import HIDDEN, attributes_of, side_of
from asspace.frontends.cxx.syntax.declared import parts_of
from asspace.ir.graph import Static, reachable
from asspace.model.allocations import SYMBOL
from asspace.model.cuda_sites import HostVariableUse, Side
from asspace.model.spaces import CONSTANT, HOST
from asspace.model.tokens import Token
from asspace.model.types import REFERENCE, UNKNOWN, Type


class Sides:
    """Tracks where the functions of one section run, and reports device code that names the host's variables."""

    def __init__(self, state: SectionState) -> None:
        self._state = state
        self._by_scope: dict[Scope, Side] = {}
        self._deferred: dict[str, list[HostVariableUse]] = {}
        self._emitted: set[str] = set()
        self._on_device: set[str] = set()
        self._with_constants: set[str] = set()
        self.kernels: dict[str, Instance] = {}

    def enter(self, frame: Frame, instance: Instance) -> Side:
        side = self._by_scope[frame.scope] = side_of(instance.declared, instance.scope)
        if instance.is_device:
            self._on_device.add(instance.key)
        if side == "__global__":
            self.kernels[instance.key] = instance
        if instance.is_device and (side == "__global__" or _is_external(instance)) and not is_pattern(frame.scope):
            self._emitted.add(instance.key)
        is_for_both = side == "unknown" or (side == "__host__ __device__" and attributes_of(instance.declared.node))
        if is_for_both and instance.is_device == frame.dialect.is_host_pass:
            frame.state.two_sided.add(instance.key)  # It may have been preprocessed for the other side.
        if closure := instance.closure:
            listed = (child for child in closure.declared.node["captures"].children if child.kind == "identifier")
            for name in listed:
                self._capture(frame, closure.captures.get(name.word), name.token)
        return side

    def around(self, start: Scope) -> Side | None:
        """The side of the function that contains a scope, or None outside all functions."""
        scope: Scope | None = start
        while scope and scope not in self._by_scope:
            scope = scope.parent
        return self._by_scope[scope] if scope else None

    def use(self, frame: Frame, operand: Operand) -> None:
        instance, memory, variable = frame.instance, operand.term, operand.variable
        if instance is None or frame.is_unevaluated:
            return
        if not instance.is_device:
            operand.term = self._on_host(memory) if type(memory) is Static else memory
            return
        if type(memory) is Static and memory.space == CONSTANT:
            frame.needs_analysis = True
            self._with_constants.add(instance.key)
        if variable and frame.closure and variable.name not in frame.closure.declared.node["captures"].words:
            is_first = frame.closure.uses.get(variable.name) is operand.node.token
            self._capture(frame, variable if is_first else None, operand.node.token)
        if type(memory) is not Static or memory.space != HOST:
            return
        side, operand.term = self.around(frame.scope), None
        if side is None or side == "unknown" or is_pattern(frame.scope) or frame.undecided_tests:
            return
        if frame.dialect.is_host_pass or self._is_redeclared(memory):
            return
        last = parts_of(operand.node)[-1]
        site = HostVariableUse(last.node.token, memory.name, side)
        if side == "__host__ __device__":
            self._deferred.setdefault(instance.key, []).append(site)
        elif not last.arguments:
            self._state.judge(site)

    def _on_host(self, variable: Static) -> Static | None:
        """The memory that a variable's name means in host code, or None if that is not known."""
        if variable.space == HOST:
            return None if self._is_redeclared(variable) else variable
        own = (each for each in self._state.declared(variable.name) if each.at.token.span() == variable.span)
        words = {word for each in own for word in attributes_of(each.node)}
        is_symbol = words & {"__device__", "__constant__"} and not words & {"__managed__", HIDDEN}
        return variable._replace(kind=SYMBOL) if is_symbol else None

    def _is_redeclared(self, variable: Static) -> bool:
        """Whether another declaration of the variable has attributes."""
        namesakes = self._state.declared(variable.name)
        homes = {each.namespace for each in namesakes if each.at.token.span() == variable.span}
        return any(attributes_of(each.node) for each in namesakes if each.namespace in homes or len(each.parts) > 1)

    def _capture(self, frame: Frame, capture: LocalVariable | None, at: Token) -> None:
        source = capture.captured if capture and capture.type.kind == REFERENCE else None
        owner = source.frame if source and source.type.kind != REFERENCE else None
        if isinstance(owner, Frame) and frame.instance and self.around(owner.scope) == "__host__":
            site = HostVariableUse(at, at.value, "__device__", is_capture=True)
            self._deferred.setdefault(frame.instance.key, []).append(site)

    def unwatched(self) -> set[str]:
        """The keys of the functions that can neither write constant memory, nor access device memory from the host."""
        state = self._state
        hosts = state.callees.keys() - self._on_device if state.has_device_memory else set()
        return state.callees.keys() - state.on_their_side(hosts | self._with_constants, self.kernels.keys())

    def judge_deferred(self) -> None:
        emitted = reachable(self._emitted, self._state.callees)
        for key, sites in self._deferred.items():
            for site in sites if key in emitted else ():
                self._state.judge(site)


def _is_external(instance: Instance) -> bool:
    """Whether other units may call a function, so that it is compiled even if this one does not."""
    declared = instance.declared
    is_inline = instance.closure or (instance.scope.enclosing_class() and len(declared.parts) < 2)
    return not (is_inline or declared.templates or declared.specifiers & {"static", "inline", "constexpr"})


def is_pattern(start: Scope) -> bool:
    """Whether code lies in a template whose arguments are not all known. Clang checks it in its instances."""
    scope: Scope | None = start
    while scope:
        for meaning in scope.names.values():
            if isinstance(meaning, Type) and meaning.kind == UNKNOWN and meaning.unknown_kind == DEPENDENT:
                return True
        scope = scope.parent
    return False
