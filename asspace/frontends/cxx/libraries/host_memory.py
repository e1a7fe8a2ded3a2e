"""What the standard library does with the host's memory, in a language where host and device share a source."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import (
    NUMBERS,
    PLAIN_VECTOR,
    SMART_POINTER,
    is_standard_array,
    standard_element,
)
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.context.scopes import Bound, Class, Instance, LocalVariable, Overload
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.sema import lookup
from asspace.frontends.cxx.sema.layouts import layouts_of
from asspace.frontends.cxx.syntax.declared import CONSTRUCTOR, Declared
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import classes
from asspace.ir import tree
from asspace.ir.graph import Static
from asspace.model.allocations import DEVICE, FREE_PAGEABLE, PAGEABLE, READ, WRITE, is_device_address
from asspace.model.spaces import HOST, Space
from asspace.model.types import ANYTHING, ARRAY, FUNCTION, POINTER, RECORD, VECTOR, VOID, Type, pointer_to

_VOID: Final = Type(VOID, "void")
_ALLOCATORS: Final = {"malloc": 1, "calloc": 2, "aligned_alloc": 2, "memalign": 2, "_aligned_malloc": 2}
"""The allocation functions, each with its number of arguments. SYCL's functions of the same names take more."""
_HEAP_WORDS: Final = frozenset({*_ALLOCATORS, "new", "delete", "free"})
_ACCESSES: Final = {
    **dict.fromkeys(("memcpy", "memmove", "strcpy", "strncpy"), (WRITE, READ)),
    **dict.fromkeys(("memcmp", "strcmp", "strncmp"), (READ, READ)),
    **dict.fromkeys(("memset", "bzero", "fread", "qsort"), (WRITE,)),
    **dict.fromkeys(("fwrite", "strlen"), (READ,)),
    **dict.fromkeys(("printf", "fprintf", "sprintf", "snprintf", "assert"), ()),
}
_ALGORITHMS: Final = {
    **dict.fromkeys(("copy", "copy_n"), (READ, "", WRITE)),
    **dict.fromkeys(("fill", "fill_n", "iota", "generate", "generate_n", "sort", "stable_sort", "reverse"), (WRITE,)),
    **dict.fromkeys(("accumulate", "reduce", "count", "find", "min_element", "max_element"), (READ,)),
    "equal": (READ, "", READ),
}
"""How each algorithm uses its arguments. Thrust has functions of the same names, so these count only in `std`."""
_OFFLOADING: Final = re.compile(r"#[ \t]*pragma[ \t]+(?:acc|omp[ \t]+target)\b")


def note_offloading(frame: Frame) -> None:
    """Marks a host function with OpenACC or OpenMP target pragmas as two-sided, since parts of it run on the device."""
    assert frame.instance is not None
    if _OFFLOADING.search(frame.state.surroundings.text(frame.instance.declared.node.span)):
        frame.state.two_sided.add(frame.instance.key)


def enter_host(frame: Frame) -> None:
    """Places a function's parameters and variables in the host's memory."""
    frame.memory = HOST
    for meaning in frame.scope.names.values():
        if isinstance(meaning, LocalVariable) and meaning.slot:
            meaning.slot.space = HOST


def allocated(frame: Frame, node: Node, name: str, space: Space, kind: str, *, is_fresh: bool = True) -> Static:
    frame.needs_analysis = True
    frame.state.has_device_memory |= kind == DEVICE
    return Static(space, name, node.span, kind, is_allocated=True, is_fresh=is_fresh)


def use(frame: Frame, node: Node, kind: str, pointer: Operand, label: str = "") -> None:
    """Adds a claim that records what a call does with a pointer."""
    if pointer.type.kind in (POINTER, ARRAY):
        frame.statements.append(tree.ClaimStmt(kind, frame.read(pointer), (), node.span, label))


def pass_by_value(frame: Frame, node: Node, arguments: Sequence[Operand]) -> Operand:
    """Models a call that takes no references, and so may change only what its arguments point to."""
    frame.statements.append(tree.OpaqueCallExpr("plain", list(map(frame.argument, arguments)), ANYTHING, node.span))
    return Operand(node)


def call(frame: Frame, named: NamedCall) -> Operand | None:
    """Models a call of the standard library. It returns None if the call must still be treated as an unknown one."""
    node, name, _, arguments, subject, namespace = named
    if subject:
        return _data(frame, node, subject) if name == "data" and not arguments else None
    accesses = _ACCESSES | _ALGORITHMS if namespace == lookup.STD else _ACCESSES if namespace == () else {}
    if arguments and arguments[0].type.kind in (POINTER, ARRAY):  # Otherwise it may be a queue or an execution policy.
        for kind, pointer in zip(accesses.get(name, ()), arguments, strict=False):
            if kind:
                use(frame, node, kind, pointer)
    if frame.in_kernel or namespace is None:
        return None
    if name in accesses and all(each.type.kind != RECORD for each in arguments):
        return pass_by_value(frame, node, arguments)
    if name == "free" and len(arguments) == 1:
        use(frame, node, FREE_PAGEABLE, arguments[0], name)
        return Operand(node, _VOID)
    if _ALLOCATORS.get(name) == len(arguments):
        return Operand(node, pointer_to(_VOID), allocated(frame, node, name, HOST, PAGEABLE))
    return None


def _data(frame: Frame, node: Node, container: Operand) -> Operand | None:
    if is_standard_array(container.type) and container.is_lvalue:
        return Operand(node, pointer_to(standard_element(container.type)), container.term)
    first = vector_element(frame, node, container)
    return first and Operand(node, pointer_to(first.type), first.term)


def vector_element(frame: Frame, node: Node, vector: Operand, index: Operand | None = None) -> Operand | None:
    """An element, at an unknown index, of a `std::vector` or a `thrust::host_vector`."""
    if frame.in_kernel or vector.type.key != PLAIN_VECTOR:
        return None
    if index:
        frame.read(index)
    name = "thrust::host_vector" if vector.type.name.startswith("thrust") else "std::vector"
    memory = Static(HOST, name, (vector.variable or vector.node).span, PAGEABLE, is_allocated=True)
    return Operand(node, ANYTHING, tree.OffsetExpr(memory, None, ANYTHING), is_lvalue=True, is_indirect=True)


def new(frame: Frame, node: Node, item: Type) -> Static | None:
    if frame.in_kernel or not _uses_the_heap(item, "new", frame.state):
        return None
    return allocated(frame, node, "new", HOST, PAGEABLE, is_fresh=item.kind == POINTER)


def delete(frame: Frame, node: Node, pointer: Operand, label: str = "delete") -> None:
    if not frame.in_kernel and _uses_the_heap(pointer.type.pointee, "delete", frame.state):
        use(frame, node, FREE_PAGEABLE, pointer, label)


def _uses_the_heap(item: Type, operator: str, state: SectionState) -> bool:
    """Whether `new` or `delete` of a type is known to use the ordinary heap.

    A class or the whole program may define its own operators, for example to allocate managed memory.
    """
    names = (f"operator{operator}", f"operator{operator}[]")
    if any(state.declared(name, ()) for name in names):
        return False
    if class_ := classes.class_of(item, state):
        return lookup.is_closed(class_) and not any(lookup.class_members(item, name, state) for name in names)
    return item.kind in (*NUMBERS, POINTER, VECTOR)


def may_pass_memory(choice: Overload, operands: Sequence[Operand]) -> bool:
    """Whether a host's call may give the callee a pointer to more than ordinary memory, or take a pointer from it."""
    result = choice.type.pointee
    return result.kind == POINTER or result.key == SMART_POINTER or not all(map(_is_ordinary, operands))


def _is_ordinary(operand: Operand) -> bool:
    type_, memory = operand.type, operand.variable.allocation if operand.variable else None
    if type_.kind == POINTER and type_.pointee.kind in NUMBERS and not is_device_address(type_.pointee):
        is_variable = not operand.is_lvalue and tree.owner_of(operand.term) is not None
        return is_variable or (memory is not None and memory.kind == PAGEABLE)
    is_address = type_.key == SMART_POINTER or is_device_address(type_)
    return not is_address and (type_.element.kind not in (POINTER, RECORD) or bool(type_.role))


class Lifetimes:
    """Checks each destructor on an object that has just been constructed, since the source shows no call of it."""

    def __init__(self) -> None:
        self._constructors: dict[Class, list[Instance]] = {}
        self._destructors: dict[Class, Instance] = {}

    def note(self, frame: Frame) -> None:
        instance = frame.instance
        if instance and not (frame.in_kernel or instance.closure) and (owner := instance.scope.enclosing_class()):
            if is_destructor(instance.declared):
                self._destructors[owner] = instance
            elif is_constructor(instance.declared, owner):
                self._constructors.setdefault(owner, []).append(instance)

    def add_trees(self, state: SectionState) -> None:
        for owner, destructor in self._destructors.items():
            for constructor in self._constructors.get(owner, ()):
                key = f"{constructor.key} and {destructor.key}"
                this = tree.Local("", pointer_to(owner.type), destructor.declared.at.span)
                calls = list(_calls_on(this, constructor, destructor))
                state.trees.append(tree.FunctionTree(key, "", [this], calls, lambda _: True, layouts_of(state)))
                state.callees[key] = [constructor.key, destructor.key]


def is_special(bound: Bound) -> bool:
    """Whether a function is a constructor or a destructor that allocates or frees on the heap."""
    declared = bound.declared
    names = [part.name for part in declared.parts[-2:]]
    is_constructor = declared.name == CONSTRUCTOR or names == [declared.name] * 2
    return (is_constructor or is_destructor(declared)) and not _HEAP_WORDS.isdisjoint(declared.words)


def is_destructor(declared: Declared) -> bool:
    return declared.name.startswith("~")


def is_constructor(declared: Declared, owner: Class) -> bool:
    return declared.name in (CONSTRUCTOR, owner.declared.name)


def _calls_on(this: tree.Local, *members: Instance) -> Iterator[tree.CallExpr]:
    for member in members:
        span = member.declared.at.span
        given = tree.Actual(tree.ReadExpr(this, this.type, span), this.type, span)
        yield tree.CallExpr(member.key, [given], Type(FUNCTION, base=_VOID), span, blames_callee=True)
