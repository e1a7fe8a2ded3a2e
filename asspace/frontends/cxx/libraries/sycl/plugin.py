"""SYCL's library, as a plug-in to the C++ front end.

Where the code writes no address space, Clang has nothing to report, and only the library can be misused. Then most
of a program is not read at all.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import NUMBERS, constant_type, referent, same
from asspace.frontends.cxx.context.library import Library, NamedCall
from asspace.frontends.cxx.context.scopes import (
    Bound,
    Instance,
    LibraryClass,
    LibraryFunction,
    LocalVariable,
    Meaning,
    Namespace,
    Overload,
    Resolution,
)
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.launching.kernels import KernelLaunches
from asspace.frontends.cxx.libraries import capabilities, host_memory, owners
from asspace.frontends.cxx.libraries.passes import Passes
from asspace.frontends.cxx.libraries.sycl import following, groups, kernels, launches, model, tables, usm, vectors
from asspace.frontends.cxx.libraries.sycl.local_memory import LocalArrays, note_extents
from asspace.frontends.cxx.libraries.sycl.wrappers import wrappers_of
from asspace.frontends.cxx.syntax.declared import Declared, Path
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.ranking import Rank
from asspace.ir.graph import Havoc
from asspace.ir.tree import Expr
from asspace.model import spaces
from asspace.model.arithmetic import SCALARS
from asspace.model.cxx_sites import LocalAccessorUse
from asspace.model.record_layout import RecordShape
from asspace.model.spaces import DEFAULT, GENERIC, LOCAL
from asspace.model.types import INTEGER, RECORD, UNKNOWN, Type, pointer_to

_ROOTS: Final = {"sycl": tables.ROOT, "cl": ("cl",), "hipsycl": ("cl",)}
_SCALARS: Final = {"half": "half", "bfloat16": "__bf16"}
_NO_NUMBERS: Final = ("queue", "handler", "nd_range", "nd_item", "group")


class SyclLibrary(Library):
    space_words = tables.SPACE_WORDS | wrappers_of(()).words | usm.ASPECTS
    launch_words = tables.LAUNCHES

    def __init__(self, state: SectionState) -> None:
        super().__init__(state)
        self.checks_types = state.surroundings.has_written_spaces
        self._arrays, self._facts = LocalArrays(), KernelLaunches(state)
        self._uses, self._lifetimes = launches.AccessorUses(), host_memory.Lifetimes()
        self._queries, self._passes = capabilities.Queries(), Passes(state)
        self._has_usm = usm.is_used(state)
        self._wrappers = wrappers_of(state.dialect.wrappers)

    def find(self, path: Path, name: str) -> Meaning:
        if wrapper := self._wrappers.find(path, name):
            return wrapper
        if (path, name) == (("std",), "span"):
            return LibraryClass(name, is_template=True)
        if not path:
            return Namespace(_ROOTS[name]) if name in _ROOTS else None
        if path == ("cl",):
            return Namespace(tables.ROOT) if name == "sycl" else None
        if path[:1] != tables.ROOT:
            return None
        if name in tables.NAMESPACES:
            return Namespace((*path, name))
        if name in tables.ENUMERATIONS or (*path, name) == tables.ALLOCATION_SCOPE:
            return Type(RECORD, name, role=tables.ENUMERATION)
        if name in (tables.ALLOCATION_KINDS if path == tables.ALLOCATION_SCOPE else tables.ENUMERATORS):
            return constant_type(name)
        if entry := tables.CLASSES.get(name):
            return LibraryClass(name, is_template=entry.role in tables.MEMORY_ROLES)
        if name in _SCALARS:
            return SCALARS[_SCALARS[name]].named(name)
        if vectors.is_class(name):
            return LibraryClass(name, is_template=name in ("vec", "marray"))
        return LibraryFunction(path) if name in tables.FUNCTIONS else None

    def namespace_of(self, enumeration: Type) -> Path | None:
        path = tables.ALLOCATION_SCOPE if enumeration.name == "alloc" else tables.ROOT
        return path if enumeration.role == tables.ENUMERATION else None

    def class_type(self, name: str, arguments: Sequence[Type] | None) -> Type:
        entry = self._wrappers.classes.get(name) or tables.CLASSES.get(name)
        return entry.instance(arguments) if entry else vectors.class_type(name, arguments)

    def representation(self, type_: Type) -> Type:
        if type_.role in tables.MEMORY_ROLES:
            space = tables.space_of(type_)
            return pointer_to(type_.params[0].in_space(DEFAULT if space == GENERIC else space))
        return groups.SIZE if type_.role in ("id", tables.ENUMERATION) else type_

    def shape(self, type_: Type) -> RecordShape | None:
        return vectors.shape(type_)

    def converts_to(self, type_: Type) -> Type:
        return self.representation(type_) if type_.role in ("pointer", "id") else type_

    def rank(self, source: Type, target: Type) -> Rank | None:
        mine, theirs = source.role, target.role
        if theirs == "pointer" and mine in ("pointer", "accessor"):
            have, want = tables.space_of(source), tables.space_of(target)
            if spaces.UNKNOWN in (have, want):
                return Rank.UNSURE
            if not (self.state.dialect.overlap(have, want) or want == GENERIC):
                return Rank.IMPOSSIBLE
            return (
                Rank.BY_USER if have != want or mine != theirs else Rank.EXACT if same(source, target) else Rank.UNSURE
            )
        is_other_class = mine and theirs and mine != theirs and theirs not in ("id", "span")
        is_number = INTEGER in (source.kind, target.kind) and (mine or theirs) in _NO_NUMBERS
        return Rank.IMPOSSIBLE if is_other_class or is_number else None

    def on_variable(self, frame: Frame, declaration: Node, variable: LocalVariable, given: Sequence[Operand]) -> None:
        self._arrays.declare(variable, given)
        note_extents(frame, variable, given)
        groups.note_variable(frame, variable, given)
        self._facts.values.declare(frame, declaration, variable, given)

    def as_object(self, frame: Frame, operand: Operand) -> Operand:
        return model.as_object(frame, operand)

    def construct(self, frame: Frame, node: Node, target: Type, arguments: Sequence[Operand]) -> tuple[Type, Expr]:
        if tables.is_local_accessor(target) and len(arguments) > 1 and arguments[0].type.role != "accessor":
            self._uses.on_host.add(frame.instance)
        return model.constructed(frame, node, target, arguments)

    def subscript(self, frame: Frame, node: Node, base: Operand, index: Operand | None) -> Operand | None:
        if index and vectors.is_vector(base.type):
            return vectors.element(frame, node, base, frame.read(index))
        if index and self._has_usm and (element := host_memory.vector_element(frame, node, base, index)):
            return element
        self._use_memory(frame, node, base)
        return model.element(frame, node, base, index)

    def operator(self, frame: Frame, node: Node, sign: str, operands: Sequence[Operand]) -> Operand | None:
        type_ = operands[0].type
        if sign == "&" and len(operands) == 1:
            is_memory = tables.is_single_object(type_)
            return Operand(node, pointer_to(type_.params[0]), frame.read(operands[0])) if is_memory else None
        return model.atomic_operation(frame, node, sign, operands) if type_.role in model.ATOMIC_ROLES else None

    def new(self, frame: Frame, node: Node, item: Type) -> Expr:
        return host_memory.new(frame, node, item) if self._has_usm else None

    def on_ownership(self, frame: Frame, node: Node, owner: Type, arguments: Sequence[Operand]) -> None:
        owners.take(frame, node, owner, arguments, {})

    def on_delete(self, frame: Frame, node: Node, pointer: Operand) -> None:
        host_memory.delete(frame, node, pointer)

    def call(self, frame: Frame, call: NamedCall) -> Operand | None:
        node, name, _, arguments, subject, namespace = call
        if self._has_usm and (result := usm.call(frame, call)):
            return result
        if subject and vectors.is_vector(subject.type):
            return vectors.member_call(frame, call, subject)
        if subject:
            if name in model.GETTERS:
                self._use_memory(frame, node, subject)
            return (
                Operand(node)
                if launches.launch(frame, call, self._uses, self._facts)
                else model.member_call(frame, call, subject)
            )
        if wrapped := self._wrappers.call(frame, call):
            return wrapped
        if namespace == () and name in tables.PLAIN_CALLS:
            for argument in arguments:
                argument.test_for_null()
                frame.read(argument)
            return Operand(node)
        is_qualified = namespace is not None and namespace[:1] == tables.ROOT
        is_found = is_qualified or (namespace == () and any(argument.type.role for argument in arguments))
        if is_found and (function := tables.FUNCTIONS.get(name)):
            if function.does == "launch":
                launches.launch(frame, call, self._uses, self._facts)
            return model.function_call(frame, call, function)
        if not is_qualified or any(argument.type.decayed().kind not in (*NUMBERS, UNKNOWN) for argument in arguments):
            return None
        # What remains is a function of numbers, unless its first argument may be a group.
        for argument in arguments:
            frame.read(argument)
        if arguments and arguments[0].type.kind == UNKNOWN and ("group" in name or name.startswith("joint_")):
            frame.statements.append(Havoc(()))
        return Operand(node)

    def _use_memory(self, frame: Frame, node: Node, accessor: Operand) -> None:
        frame.concerns_group |= accessor.type.role in tables.MEMORY_ROLES and tables.space_of(accessor.type) == LOCAL
        is_on_host = frame.instance in self._uses.on_host and frame.instance is not None
        if is_on_host and tables.is_local_accessor(accessor.type) and not frame.undecided_tests:
            self.state.judge(LocalAccessorUse(node.token, "host"))

    def on_name(self, frame: Frame, operand: Operand) -> None:
        if self._has_usm and not usm.is_called_by_kernel(frame.instance):
            self._passes.use_on_host(frame, operand)
        is_local = tables.is_local_accessor(operand.type) and operand.type.name != "work_group_static"
        if is_local and frame.instance and not frame.undecided_tests:
            self._uses.first.setdefault(frame.instance, operand.node.token)

    def on_unresolved(self, frame: Frame, node: Node, resolution: Resolution, arguments: Sequence[Operand]) -> None:
        if frame.instance and not self.checks_types and not resolution.best and len(resolution.rejected) == 1:
            model.claim_arguments(frame, resolution.rejected[0].type.params, arguments)

    def wants(self, bound: Bound) -> bool:
        return self.checks_types or following.may_matter(bound) or (self._has_usm and usm.may_matter(bound))

    def is_kernel(self, bound: Bound) -> bool:
        return kernels.is_kernel(bound)

    def follows(self, choice: Overload, caller: Instance, operands: Sequence[Operand]) -> bool:
        if self._has_usm and not caller.is_device and usm.is_worth_following(choice, operands):
            return True
        return self.matters(choice.bound.declared, caller) or following.is_worth_following(choice, caller, operands)

    def matters(self, declared: Declared, caller: Instance) -> bool:
        return self.checks_types or (caller.is_device and self.state.is_involved(declared))

    def is_device_code(self, choice: Overload, caller: Instance | None, is_launched: bool) -> bool:
        if self._has_usm and usm.is_called_by_kernel(caller) and self._passes.differs(choice.bound.declared):
            return True  # The host's calls of it get an instance of their own.
        if self.checks_types:
            return False
        has_local_memory = is_launched and kernels.has_local_memory(choice.bound)
        return has_local_memory or following.is_device_code(choice, caller, is_launched)

    def template_argument(self, name: str, argument: Type) -> Type:
        return argument if self.checks_types else following.coarse(name, argument)

    def on_function(self, frame: Frame) -> None:
        """Prepares a function. The variables in a hierarchical kernel's outer scope are shared by the work-group."""
        assert frame.instance is not None
        if frame.instance.is_launched and frame.closure:
            self._arrays.enter(frame, frame.closure)
        if frame.instance.is_launched:
            groups.enter_kernel(frame)
        self._facts.values.enter(frame)
        self._queries.note(frame)
        roles = {referent(parameter).role for parameter in frame.instance.type.params}
        if "handler" in roles:
            self._uses.on_host.add(frame.instance)
        if "parallel_for_work_item" in frame.instance.declared.words and roles.isdisjoint(
            ("h_item", "handler", "queue")
        ):
            frame.memory = LOCAL
            frame.statements.append(groups.once_for_the_group(frame.instance.declared.node.span))
        elif self._has_usm:
            usm.enter(frame, roles)
            self._lifetimes.note(frame)
            if not usm.is_called_by_kernel(frame.instance):
                self._passes.enter(frame, frame.instance)

    def on_section_end(self) -> None:
        self._facts.mark_trees()
        self._lifetimes.add_trees(self.state)
        self._queries.mark_trees(self.state)
        self._passes.set_aside()
