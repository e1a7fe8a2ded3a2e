"""CUDA's and HIP's keywords, built-ins and runtime, as a plug-in to the C++ front end.

All device code is read. Host code is read where it names a kernel, a keyword or one of the runtime's memory functions,
and where such code passes a pointer.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from itertools import chain
from typing import Final

from asspace.dialects import architectures
from asspace.dialects.cuda import CUDA, MEMORIES
from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import (
    NUMBERS,
    constant_type,
    contains,
    equal,
    is_dependent,
)
from asspace.frontends.cxx.context.library import Library, NamedCall
from asspace.frontends.cxx.context.scopes import (
    Bound,
    Instance,
    LibraryClass,
    LocalVariable,
    Meaning,
    NamedFunction,
    Namespace,
    Overload,
    Resolution,
    Scope,
)
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.libraries import capabilities, host_memory, kernel_instances, owners
from asspace.frontends.cxx.libraries.cuda import (
    assembly,
    collectives,
    copies,
    device,
    groups,
    initializers,
    matrices,
    mbarriers,
    runtime,
    tables,
)
from asspace.frontends.cxx.libraries.cuda.attributes import HIDDEN, WORDS, attributes_of, parameter_space, side_of
from asspace.frontends.cxx.libraries.cuda.dispatch import Dispatches
from asspace.frontends.cxx.libraries.cuda.launches import Launches
from asspace.frontends.cxx.libraries.cuda.shared_memory import SharedVariables, has_static_shared_memory
from asspace.frontends.cxx.libraries.cuda.sides import Sides, is_pattern
from asspace.frontends.cxx.libraries.passes import Passes
from asspace.frontends.cxx.sema import typenames
from asspace.frontends.cxx.syntax.declared import Declared, Path, initializer_of, name_in, specifiers_of
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.respelling import ASM_CALL
from asspace.frontends.cxx.templates import instances, parameters, signatures
from asspace.frontends.ranking import Rank
from asspace.ir import tree
from asspace.ir.graph import Static
from asspace.ir.tree import Expr
from asspace.model.allocations import is_device_address
from asspace.model.capabilities import QUERIES
from asspace.model.cuda_sites import SHARED, Construction, DeviceVariable
from asspace.model.diagnostics import Span
from asspace.model.record_layout import RecordShape
from asspace.model.spaces import DEFAULT, GLOBAL, HOST, LOCAL, PRIVATE, UNKNOWN, Space
from asspace.model.types import CONST, REFERENCE, Type

_NOWHERE: Final = Span("", 0, 0)
_TILE_RANKS: Final = {True: Rank.EXACT, None: Rank.UNSURE, False: Rank.IMPOSSIBLE}
_SIDE_WORDS: Final = frozenset({"__host__", "__device__"})


class CudaLibrary(Library):
    space_words = WORDS | tables.DEVICE_WORDS | set(runtime.FUNCTIONS) | set(QUERIES) | {owners.RAW_POINTER_CAST}
    max_instances = 32

    def __init__(self, state: SectionState) -> None:
        super().__init__(state)
        self.checks_types = state.surroundings.has_written_spaces
        self._sides, self._launches, self._passes = Sides(state), Launches(state), Passes(state)
        self._lifetimes, self._queries = host_memory.Lifetimes(), capabilities.Queries()
        self._shared, self._dispatches = SharedVariables(), Dispatches(state)
        self._uses_runtime = not state.outline.words.isdisjoint(runtime.FUNCTIONS)

    # Names and types

    def find(self, path: Path, name: str) -> Meaning:
        if (*path, name) in tables.NAMESPACES:
            return Namespace((*path, name))
        if path == ("cuda",):
            return LibraryClass(name, is_template=True) if name == mbarriers.ROLE else copies.find(name)
        if path and path[-1] in tables.MATRIX_NAMESPACES:
            return matrices.find(name)
        if path in tables.COLLECTIVE_NAMESPACES:
            return LibraryClass(name, is_template=True) if name in tables.COLLECTIVES else None
        if path == tables.GROUP_NAMESPACE:
            return LibraryClass(name, is_template=name.endswith("tile")) if name in tables.GROUPS else None
        if path:
            return None
        if name in runtime.TYPES:
            return runtime.TYPES[name]
        if name in tables.POSITIONS:
            return LocalVariable(name, tables.position_type(name), _NOWHERE)
        if name == "warpSize" and (size := architectures.sub_group_size(self.state.dialect)):
            return constant_type(size)
        if runtime.DIRECTION.fullmatch(name):
            return constant_type(name)
        return tables.DIM3 if name == "dim3" else None

    def class_type(self, name: str, arguments: Sequence[Type] | None) -> Type:
        if name in (copies.ROLE, matrices.ROLE, mbarriers.ROLE):
            return tables.class_type(name, name, arguments)
        if name in tables.COLLECTIVES:
            return tables.class_type(name, collectives.ROLE, arguments)
        return tables.group_type(name, arguments)

    def representation(self, type_: Type) -> Type:
        return collectives.STORAGE if type_.role == collectives.ROLE else type_

    def shape(self, type_: Type) -> RecordShape | None:
        if type_.role == "dim3":
            return RecordShape([(axis, device.UNSIGNED) for axis in device.AXES])
        return mbarriers.SHAPE if type_.role == mbarriers.ROLE else None

    def rank(self, source: Type, target: Type) -> Rank | None:
        if source.role == target.role == "tile" and source.params and target.params:
            return _TILE_RANKS[equal(source.params[0], target.params[0])]
        is_dim3 = target.role == "dim3" and (source.kind in NUMBERS or source.name == "dim3")
        return Rank.BY_USER if is_dim3 or (target.role == "any group" and source.role) else None

    # Variables

    def memory_of(self, declaration: Node, scope: Scope, *, is_static: bool) -> Space:
        """The space of a declaration's variables.

        A variable without attributes belongs to the host, unless it is a constant or a static variable of device code.
        """
        found = attributes_of(declaration)
        if word := next((word for word in MEMORIES if word in found), None):
            return MEMORIES[word]
        if HIDDEN in found and (is_static or self._sides.around(scope) != "__host__"):
            return UNKNOWN if _has_macro_specifier(declaration) or is_static else DEFAULT
        if not is_static or self._sides.around(scope) not in (None, "__host__"):
            return DEFAULT
        declarator = declaration.get("declarator")
        type_ = typenames.declared_type(declaration, declarator, scope)
        if contains(type_.element._replace(base=None)) or type_.kind == REFERENCE:
            return UNKNOWN  # It may be a texture, or of a type that is constant.
        if not (type_.quals | type_.element.quals) & CONST:
            return HOST
        value = initializer_of(declaration, declarator)
        return HOST if value and initializers.is_dynamic(value, scope) else DEFAULT

    def on_variable(self, frame: Frame, declaration: Node, variable: LocalVariable, given: Sequence[Operand]) -> None:
        found = attributes_of(declaration)
        storage = next((word for word in ("static", "extern") if word in specifiers_of(declaration)), "")
        self._launches.facts.values.declare(frame, declaration, variable, given)
        if SHARED in found and storage != "extern":
            self._shared.declare(frame, variable)
        if found.keys().isdisjoint(MEMORIES):
            return
        needs_code = initializers.shared_needs_code if SHARED in found else initializers.global_needs_code
        is_checked = storage != "extern" and not is_pattern(frame.scope) and not frame.undecided_tests
        side = self._sides.around(frame.scope)
        code: Construction = "refused" if is_checked and needs_code(frame, variable.type, given) else ""
        if code and SHARED in found and not given and self.state.dialect.language is CUDA:
            code = initializers.shared_construction(frame, variable)
        self.state.judge(DeviceVariable(variable.span, variable.name, variable.type, found, storage, side, code))

    def on_name(self, frame: Frame, operand: Operand) -> None:
        self._passes.use_on_host(frame, operand)
        self._sides.use(frame, operand)
        frame.casts_integers |= is_device_address(operand.type.base or operand.type)
        frame.concerns_group |= type(operand.term) is Static and operand.term.space == LOCAL
        if operand.variable:
            self._shared.use(frame, operand.variable)
        elif function := self.state.functions.get(operand.constant):
            _instantiate_kernel(frame, operand.node, function)

    # Expressions

    def construct(self, frame: Frame, node: Node, target: Type, arguments: Sequence[Operand]) -> tuple[Type, Expr]:
        """Constructs a library object.

        A copy of a tile or of `threadIdx` keeps its type, which holds all that is known.
        """
        if target.role == collectives.ROLE:
            return target, collectives.constructed(frame, arguments)
        source = arguments[0].type if len(arguments) == 1 else target
        is_position = target.role == "dim3" and target.quals & CONST and source.role in tables.POSITIONS
        return source if is_position or source.role == target.role == "tile" else target, None

    def member(self, frame: Frame, node: Node, whole: Operand, name: str) -> Operand | None:
        return device.component(frame, node, whole, name)

    def subscript(self, frame: Frame, node: Node, base: Operand, index: Operand | None) -> Operand | None:
        return index and host_memory.vector_element(frame, node, base, index)

    def new(self, frame: Frame, node: Node, item: Type) -> Expr:
        return host_memory.new(frame, node, item)

    def on_ownership(self, frame: Frame, node: Node, owner: Type, arguments: Sequence[Operand]) -> None:
        owners.take(frame, node, owner, arguments, runtime.FREES)

    def on_delete(self, frame: Frame, node: Node, pointer: Operand) -> None:
        host_memory.delete(frame, node, pointer)

    def call(self, frame: Frame, call: NamedCall) -> Operand | None:
        node, name, _, arguments, subject, namespace = call
        if name in tables.LAUNCHERS and (result := self._launches.by_address(frame, call)):
            return result
        if name in tables.STRUCTURE_LAUNCHERS and (result := self._launches.by_structure(frame, call)):
            return result
        if result := host_memory.call(frame, call) or owners.call(frame, call):
            return result
        if not frame.in_kernel:
            return None if subject else capabilities.call(frame, call) or runtime.call(frame, call)
        if subject and subject.type.role == collectives.ROLE:
            return collectives.call(frame, call, subject)
        if namespace in tables.COLLECTIVE_NAMESPACES and name in tables.COLLECTIVE_OPERATORS and not arguments:
            return Operand(node)
        group = subject or next(iter(arguments), None)
        group = group if group and group.type.role in tables.GROUPS.values() else None
        if namespace == tables.GROUP_NAMESPACE or group or (name in tables.GROUP_MAKERS and not subject):
            return groups.call(frame, call, group)
        if node.text.rows[node.row].startswith(ASM_CALL):
            return assembly.statement(frame, node)
        if not subject and matrices.is_matrix_function(call):
            return matrices.call(frame, call)
        if result := mbarriers.call(frame, call) or copies.library_call(frame, call):
            return result
        return device.function_call(frame, call) if namespace == () and not subject else None

    def on_call(self, frame: Frame, node: Node, callee: Instance) -> bool:
        is_launch = side_of(callee.declared, callee.scope) == "__global__"
        if is_launch:
            frame.needs_analysis |= not frame.in_kernel
            self._launches.launch(frame, node, callee)
        else:
            self._launches.large.note_call(frame, node, callee)
        if not frame.in_kernel:
            is_sized = is_launch and (
                has_static_shared_memory(callee.declared) or self._launches.is_limited(frame, callee)
            )
            self._dispatches.note_call(node, is_launch=is_launch, is_sized=is_sized)
        return is_launch

    def on_unresolved(self, frame: Frame, node: Node, resolution: Resolution, arguments: Sequence[Operand]) -> None:
        """Handles a call that has no single best candidate.

        A project's own overloads of a device function, such as `atomicAdd`, do not hide the built-in ones.
        """
        if not resolution.best and not frame.is_quiet and node.kind == "call_expression":
            device.claim_pointers(frame, node, node["function"].words[-1], arguments)
        for callee in (choice.bound.declared for choice in resolution.best[:1]):
            if frame.instance and self.matters(callee, frame.instance):
                self.state.gaps.append(instances.unfollowed(node, callee, "several overloads may be meant"))

    # Which code is read

    @classmethod
    def telling_words(cls, declared: Declared) -> frozenset[str]:
        """Leaves out the words that only show that a function runs on the device.

        Device code is read in any case, so those words are no reason to read the function's callers on the host.
        """
        words = super().telling_words(declared)
        if words.isdisjoint(_SIDE_WORDS):
            return words
        if declared.kind == "class" and declared.body:
            members = map(cls.telling_words, chain.from_iterable(declared.members.values()))
            head = declared.node.words[: declared.body.row - declared.node.row]
            return frozenset(head).union(*members)
        sides = attributes_of(declared.node).keys() & _SIDE_WORDS if declared.kind == "function" else None
        if sides and sides != {"__host__"}:
            return words - _SIDE_WORDS - tables.DEVICE_WORDS if "__host__" in sides else frozenset()
        return words

    def wants(self, bound: Bound) -> bool:
        declared = bound.declared
        if self.checks_types or not WORDS.isdisjoint(attributes_of(declared.node)):
            return True
        if declared.kind == "class":
            return self._uses_runtime or self.state.is_involved(declared) or _has_attributes_inside(declared)
        if self._uses_runtime and host_memory.is_special(bound):
            return True
        if declared.kind in ("function", "variable") and self.state.is_involved(declared):
            return True
        side = side_of(*bound) if declared.kind == "function" and declared.body else "__host__"
        return side == "unknown" or (side != "__host__" and "constexpr" not in declared.specifiers)

    def follows(self, choice: Overload, caller: Instance, operands: Sequence[Operand]) -> bool:
        """Follows every call in device code, and one in host code if it may launch, allocate or pass device memory."""
        declared, scope = choice.bound
        if self.checks_types or caller.is_device or side_of(declared, scope) in ("__global__", "__device__"):
            return True
        return self.state.is_involved(declared) or host_memory.may_pass_memory(choice, operands)

    def matters(self, declared: Declared, caller: Instance) -> bool:
        """Whether an unfollowed call is a gap.

        Every function is also checked by itself, so only what it would do with a pointer argument is lost.
        """
        takes_pointer = any(not {"*", "["}.isdisjoint(parameter.words) for parameter in declared.parameters)
        return caller.is_device and takes_pointer and not is_pattern(caller.scope)

    def is_device_code(self, choice: Overload, caller: Instance | None, is_launched: bool) -> bool:
        """Whether a callee runs on the device.

        A function for both sides runs on its caller's side. Without a caller it is read as device code, unless it is a
        lambda of a host function and has no `__device__`.
        """
        declared, scope = choice.bound
        side = side_of(declared, scope)
        if side in ("__global__", "__device__", "__host__"):
            return side != "__host__"
        if caller:
            return caller.is_device
        return self._sides.around(scope) != "__host__" or "__device__" in attributes_of(declared.node)

    def holds_back(self, definition: Bound) -> bool:
        return bool(definition.declared.templates) and side_of(*definition) == "__global__"

    def choose(self, instances: Sequence[Instance]) -> Sequence[Instance]:
        sampling = kernel_instances.Sampling(with_largest=has_static_shared_memory(instances[0].declared))
        return kernel_instances.choose(instances, self.state, sampling)

    def skipped_cases(self, frame: Frame, statement: Node, cases: Sequence[Node]) -> Container[Node]:
        return () if frame.in_kernel or self.checks_types else self._dispatches.skipped(statement, cases)

    def on_function(self, frame: Frame) -> None:
        assert frame.instance is not None
        self._launches.facts.values.enter(frame)
        self._lifetimes.note(frame)
        self._queries.note(frame)
        if self._sides.enter(frame, frame.instance) == "__global__":
            frame.place = "kernel"
            _place_parameters(frame, frame.instance)
        elif not frame.instance.is_device:
            host_memory.enter_host(frame)
            host_memory.note_offloading(frame)
            self._passes.enter(frame, frame.instance)

    def on_section_end(self) -> None:
        self._sides.judge_deferred()
        self.state.unwatched = self._sides.unwatched()
        for instance, site in self._shared.totals(tables.static_shared_bytes(self.state.dialect)):
            if instance.key in self._sides.kernels:
                self.state.judge(site)
        for launch in self._launches.large.oversized():
            self.state.judge(launch)
        if self.state.dialect.is_host_pass:
            self.state.to_search.clear()  # Barriers may be compiled only in the device's pass.
        self.state.trees[:] = map(self._as_launched, self.state.trees)
        self._launches.facts.mark_trees()
        self._lifetimes.add_trees(self.state)
        self._queries.mark_trees(self.state)
        self._passes.set_aside()

    def _as_launched(self, function: tree.FunctionTree) -> tree.FunctionTree:
        if function.key not in self._sides.kernels:
            return function
        return function._replace(inputs=GLOBAL)


def _instantiate_kernel(frame: Frame, node: Node, function: NamedFunction) -> None:
    """Instantiates a kernel template whose address is taken, if all its arguments are written or have defaults."""
    for declared, outer in function.candidates if function.explicit is not None else ():
        given = function.explicit or ()
        if side_of(declared, outer) == "__global__" and parameters.accepts(declared, given):
            scope = parameters.with_arguments(declared, outer, given)
            if not any(map(is_dependent, parameters.bound_arguments(declared, scope))):
                choice = Overload(Bound(declared, outer), scope, signatures.function_type(declared, scope), (), ())
                instances.follow(frame, node, choice, ())


def _place_parameters(frame: Frame, kernel: Instance) -> None:
    variables = [each for each in frame.scope.names.values() if isinstance(each, LocalVariable)]
    for parameter in kernel.declared.parameters:
        if (name := name_in(parameter.get("declarator"))) and (space := parameter_space(parameter)) != PRIVATE:
            for variable in variables:
                if variable.slot and variable.span == name.token.span():
                    variable.slot.space = space


def _has_attributes_inside(class_: Declared) -> bool:
    members = chain.from_iterable(class_.members.values()) if class_.body else ()
    return any(_has_attributes_inside(each) if each.kind == "class" else attributes_of(each.node) for each in members)


def _has_macro_specifier(declaration: Node) -> bool:
    """Whether a macro stands beside the type, where it may mean `__shared__`, and not just for the type."""
    specifier = declaration.get("type")
    return specifier is None or attributes_of(declaration)[HIDDEN] is not specifier.token
