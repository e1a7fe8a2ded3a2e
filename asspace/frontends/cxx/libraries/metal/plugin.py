"""Metal's attributes and standard library, as a plug-in to the C++ front end. All of a source is device code."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import constant_type, is_dependent, referent
from asspace.frontends.cxx.context.library import Library, NamedCall
from asspace.frontends.cxx.context.scopes import (
    Bound,
    Instance,
    LibraryClass,
    LocalVariable,
    Meaning,
    Namespace,
    Overload,
)
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.launching.kernels import KernelLaunches
from asspace.frontends.cxx.libraries import kernel_instances
from asspace.frontends.cxx.libraries.metal import classes, constants, functions, kernels, tables
from asspace.frontends.cxx.libraries.metal.instantiations import Instantiations
from asspace.frontends.cxx.sema.functions import place_of
from asspace.frontends.cxx.syntax.declared import Declared, Path
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import traits
from asspace.ir.launch import LaunchSite
from asspace.ir.tree import Expr, FunctionTree
from asspace.model.record_layout import RecordShape
from asspace.model.spaces import LOCAL
from asspace.model.tokens import Token
from asspace.model.types import ARRAY, POINTER, Type, pointer_to

_FLAGS: Final = (*tables.ROOT, classes.FLAGS.name)
_SAMPLING: Final = kernel_instances.Sampling(usual=3, telling_kind=POINTER)
"""Among template arguments, only pointers tell instances apart, since only they carry an address space."""


class MetalLibrary(Library):
    def __init__(self, state: SectionState) -> None:
        super().__init__(state)
        self._instantiations = Instantiations()
        self._launched: set[str] = set()

    # Names and types

    def find(self, path: Path, name: str) -> Meaning:
        """Finds the library's names even without a using-directive, since a header may leave that to its includer."""
        if (*path, name) in (*tables.NAMESPACES, tables.TENSOR_NAMESPACE[:1], tables.TENSOR_NAMESPACE):
            return Namespace((*path, name))
        if path == tables.TENSOR_NAMESPACE:
            return LibraryClass(name, is_template=True) if name in tables.TENSOR_OPERATIONS else None
        if path == _FLAGS:
            return constant_type(tables.MEM_FLAGS[name]) if name in tables.MEM_FLAGS else None
        if path == tables.ROOT:
            own = self.state.dialect.language.types(self.state.dialect).get(name)
            return own or classes.find(name) or traits.find(name, self.state)
        if not path and not self.state.declared(name) and not self.state.has_namespace((), name):
            return self.find(tables.ROOT, name)
        return None

    def namespace_of(self, enumeration: Type) -> Path | None:
        return _FLAGS if enumeration.role == classes.FLAGS.role else None

    def class_type(self, name: str, arguments: Sequence[Type] | None) -> Type:
        return classes.class_type(name, arguments)

    def shape(self, type_: Type) -> RecordShape | None:
        return classes.shape(type_)

    def declares(self, function: str) -> bool:
        return tables.effect_of(function) is not None

    def is_set_by_host(self, declaration: Node) -> bool:
        return constants.is_function_constant(declaration)

    def value_from_host(self, frame: Frame, constant: Bound) -> Expr:
        return constants.value_of(frame, constant)

    def on_variable(self, frame: Frame, declaration: Node, variable: LocalVariable, given: Sequence[Operand]) -> None:
        """Forgets an initialised threadgroup variable: it is not known which threads initialise it, or who waits."""
        if given and variable.type.space == LOCAL:
            frame.forget([Operand(declaration, pointer_to(variable.type), variable.slot)])

    # Expressions

    def construct(self, frame: Frame, node: Node, target: Type, arguments: Sequence[Operand]) -> tuple[Type, Expr]:
        values = [frame.read(each) for each in arguments]
        return target, values[0] if len(values) == 1 and arguments[0].type.role == target.role else None

    def vector(self, frame: Frame, node: Node, target: Type, arguments: Sequence[Operand]) -> Expr:
        return classes.vector(frame, node, target, arguments)

    def subscript(self, frame: Frame, node: Node, base: Operand, index: Operand | None) -> Operand | None:
        return classes.element(frame, node, base, index) if index and base.type.role == classes.ARRAY else None

    def call(self, frame: Frame, call: NamedCall) -> Operand | None:
        if call.subject and call.name == "thread_elements":
            return classes.own_elements(frame, call.node, call.subject)
        if call.subject:
            return functions.plain(frame, call) if call.subject.type.role == classes.HANDLE else None
        return functions.call(frame, call)

    # Which code is read

    def wants_instantiation(self, tokens: Sequence[Token]) -> bool:
        return not any(token.value == "kernel" for token in tokens) or self._instantiations.is_new(tokens)

    def follows(self, choice: Overload, caller: Instance, operands: Sequence[Operand]) -> bool:
        """Follows all calls but those of kernels, and of members of classes with unknown template arguments.

        A kernel's tree takes its arguments from the launch, so only an explicit instantiation leads into it. A class
        whose template arguments are not known would be read with every specialisation that may be meant, at great cost
        and with no known size. Its members are left to the instances that the host can launch.
        """
        declared, scope = choice.bound
        if scope.owner and any(map(is_dependent, scope.owner.type.params)):
            return False
        return not (caller.key and _is_kernel(declared, self.state))

    def matters(self, declared: Declared, caller: Instance) -> bool:
        return not {"threadgroup", "threadgroup_barrier", "simdgroup_barrier"}.isdisjoint(declared.words)

    def needs_instance(self, choice: Overload) -> bool:
        """Whether a call passes threadgroup memory, as a pointer of a deduced type or in a lambda's capture."""
        types = [*map(referent, choice.type.params)]
        closures = (choice.bound.scope.closure, *(self.state.closures.get(each.key) for each in types))
        types += [referent(each.type) for closure in filter(None, closures) for each in closure.captures.values()]
        return any(each.kind in (POINTER, ARRAY) and each.pointee.space == LOCAL for each in types)

    def is_device_code(self, choice: Overload, caller: Instance | None, is_launched: bool) -> bool:
        return True

    def holds_back(self, definition: Bound) -> bool:
        return bool(definition.declared.templates) and _is_kernel(definition.declared, self.state)

    def choose(self, instances: Sequence[Instance]) -> Sequence[Instance]:
        """Chooses the instances of a kernel template to read.

        An instance exists for the host to launch, so it is searched as a launched kernel, in place of its template.
        """
        unread = self._instantiations.unread[instances[0].declared.name]
        chosen = kernel_instances.choose(instances, self.state, _SAMPLING, unread)
        self._launched.update(each.key for each in chosen)
        return chosen

    def on_function(self, frame: Frame) -> None:
        assert frame.instance is not None
        if frame.place == "kernel" and not frame.instance.closure:
            kernels.enter(frame, frame.instance)

    def on_section_end(self) -> None:
        KernelLaunches(self.state).mark_trees()
        self.state.trees[:] = map(self._as_launched, self.state.trees)

    def _as_launched(self, function: FunctionTree) -> FunctionTree:
        if function.key not in self._launched:
            return function
        return function._replace(launch=function.launch._replace(sites=(LaunchSite(function.span, ()),)))


def _is_kernel(declared: Declared, state: SectionState) -> bool:
    return declared.kind == "function" and place_of(declared, state) == "kernel"
