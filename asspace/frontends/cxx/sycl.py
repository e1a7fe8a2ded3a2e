"""What the classes and functions of SYCL's library do with pointers. Which they are is in sycl.toml.

An accessor, a `multi_ptr` or an `atomic_ref` is its pointer as far as `flow` is concerned. Making one of the latter
two is a claim about where that pointer points.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from asspace.frontends.cxx import calls, launches, library, operators, overloads
from asspace.frontends.cxx.frames import Frame, Operand, vouched
from asspace.frontends.cxx.kinds import (
    BRACES,
    CONSTANT,
    FOREIGN,
    UNKNOWN_TYPE,
    constant_in,
    constant_type,
    is_standard_array,
    referent,
    standard_element,
)
from asspace.frontends.cxx.library import LibraryFunction, role
from asspace.frontends.cxx.syntax import Node
from asspace.ir.graph import Access, CheckedCast, Fence, Index, Operation, Static
from asspace.ir.graph import Value as Term
from asspace.model import spaces
from asspace.model.cxx_sites import ATOMIC_REF, MULTI_PTR, SPACE_CAST, LocalAccessorUse
from asspace.model.spaces import GENERIC, GLOBAL, LOCAL
from asspace.model.types import ANYTHING, ARRAY, INTEGER, POINTER, UNKNOWN, Type, pointer_to

ROW: Final = 1 << 20
"""The length that a row of unknown length is taken to have, so that no two rows overlap."""
_UNKNOWN_ROW: Final = "row"
"""Of what an accessor of unknown dimensions gives for one index: an element, or more of the same memory."""
_SIZE = Type(INTEGER, "unsigned long")
_BOTH = frozenset({GLOBAL, LOCAL})
_RAW_GETTERS = frozenset({"get", "get_raw", "get_decorated", "begin", "cbegin", "end", "cend"})


def constructed(frame: Frame, node: Node, target: Type, arguments: Sequence[Operand]) -> tuple[Type, Term]:
    kind = role(target)
    first = arguments[0] if arguments else None
    if first is None or first.type == BRACES:
        return target, 0 if kind == "pointer" and first is None else None
    source = role(first.type)
    if source == kind and kind != "pointer":
        return first.type if UNKNOWN_TYPE in target.params else target, frame.read(first)
    if kind == "pointer":
        if target.params[1] == UNKNOWN_TYPE == target.params[0] and source in ("accessor", "pointer"):
            target = library.pointer_type(*first.type.params[:2])
        return target, _claimed(frame, node, MULTI_PTR, target, first)
    if kind == "legacy atomic":
        return target, _claimed(frame, node, ATOMIC_REF, target, first)
    if kind == "atomic":
        address = frame.read(first) if source == "accessor" else frame.address(first) if first.is_lvalue else None
        _claim(frame, node, ATOMIC_REF, target, address)
        return target, address
    if kind == "accessor" and source == "buffer" and target.params[2] == UNKNOWN_TYPE:
        return _buffer_accessor(first.type, target.params[1]), None
    frame.is_host |= library.is_local_accessor(target) and len(arguments) > 1
    return target, frame.read(first) if kind == "id" and len(arguments) == 1 else None


def _buffer_accessor(buffer: Type, space: Type) -> Type:
    item, _, dimensions = buffer.params or (UNKNOWN_TYPE,) * 3
    return library.CLASSES["accessor"].instance(None)._replace(params=(item, space, dimensions))


def _claimed(frame: Frame, node: Node, kind: str, target: Type, source: Operand) -> Term:
    """From here on the pointer is where its type says, so that one wrong claim is reported once."""
    if overloads.is_null(source):
        return 0
    pointer = as_pointer(frame, source)
    space = library.space_of(target)
    if role(source.type) == "pointer" and library.space_of(source.type) == space:
        return pointer
    if space == GENERIC and kind != ATOMIC_REF:
        return pointer
    _claim(frame, node, kind, target, pointer)
    is_right = role(source.type) in library.MEMORY_ROLES and library.space_of(source.type) == space
    return pointer if is_right or space == spaces.UNKNOWN else vouched(None, target, node)


def _claim(frame: Frame, node: Node, kind: str, target: Type, pointer: Term) -> None:
    """An `atomic_ref` may be generic, but never private."""
    space = library.space_of(target)
    if space == spaces.UNKNOWN:
        frame.claim(kind, None, (GLOBAL,), node.span, target.name)
    else:
        frame.claim(kind, pointer, (GLOBAL, LOCAL) if space == GENERIC else (space,), node.span, target.name)


def claim_arguments(frame: Frame, parameters: Sequence[Type], arguments: Sequence[Operand]) -> None:
    """For a call whose only candidate does not take what it is given."""
    for parameter, argument in zip(parameters, arguments, strict=False):
        if role(referent(parameter)) == "pointer" and role(argument.type):
            _claimed(frame, argument.node, MULTI_PTR, referent(parameter), argument)


def as_pointer(frame: Frame, operand: Operand) -> Term:
    """A value of unknown type that a kernel was given may be a local accessor, unless the code shows that none is."""
    type_ = operand.type.decayed()
    if type_.kind == POINTER or role(type_) in library.MEMORY_ROLES:
        return frame.read(operand)
    if type_.kind != UNKNOWN:
        return None
    if type_.unknown_kind == _UNKNOWN_ROW:
        return operand.term
    if type_.unknown_kind != FOREIGN or frame.dialect.is_opencl or frame.session.may_hide_local_accessors:
        return None
    return operand.term if operand.is_shared and not type_.name else frame.read(operand)


def element(frame: Frame, node: Node, base: Operand, index: Operand | None) -> Operand:
    """A subscript or dereference of one of the library's classes."""
    type_, kind = base.type, role(base.type)
    offset = frame.read(index) if index else 0
    if kind == "id":
        return Operand(node, _SIZE, _component(frame.read(base), offset))
    if kind not in ("pointer", "accessor"):
        return Operand(node)
    _use_memory(frame, node, base)
    pointer, item = frame.read(base), type_.params[0]
    dimensions = constant_in(type_.params[2]) if kind == "accessor" and index and role(index.type) != "id" else 1
    if index and index.type.kind != INTEGER and dimensions != 1:
        dimensions = None
    if isinstance(dimensions, int) and dimensions > 1:
        rest = type_._replace(params=(*type_.params[:2], constant_type(dimensions - 1)))
        return Operand(node, rest, Index(pointer, offset, ROW ** (dimensions - 1)))
    if dimensions is None:
        item, offset = ANYTHING._replace(unknown_kind=_UNKNOWN_ROW), None
    elif item.kind == ARRAY and library.is_work_group_memory(type_):
        item = item.pointee
    return Operand(node, item, Index(pointer, offset) if index else pointer, is_lvalue=True, is_shared=True)


def as_object(frame: Frame, operand: Operand) -> Operand:
    """An accessor without dimensions stands for its one element wherever an accessor is not asked for."""
    type_ = operand.type
    if role(type_) != "accessor":
        return operand
    is_single = constant_in(type_.params[2]) == 0 or (
        library.is_work_group_memory(type_) and type_.params[0].kind != ARRAY
    )
    if not is_single:
        return operand
    return Operand(operand.node, type_.params[0], frame.read(operand), is_lvalue=True, is_shared=True)


def _component(whole: Term, dimension: Term) -> Term:
    if isinstance(whole, Operation) and len(whole.operands) == 1:
        return Operation(whole.name, (dimension,))
    return whole if dimension == 0 else None


def _use_memory(frame: Frame, node: Node, accessor: Operand) -> None:
    if frame.is_host and library.is_local_accessor(accessor.type) and not frame.doubts:
        frame.session.judge(LocalAccessorUse(node.token, "host"))


def note_accessor(frame: Frame, operand: Operand) -> None:
    instance = frame.instance
    if instance and not instance.local_accessor and not frame.doubts and library.is_local_accessor(operand.type):
        instance.local_accessor = operand.node.token if operand.type.name != "work_group_static" else None


def member_call(
    frame: Frame, node: Node, subject: Operand, name: str, explicit: Sequence[Type] | None, arguments: Sequence[Operand]
) -> Operand:
    """On one of the library's classes, or on an object of unknown type that may be one."""
    kind = role(subject.type)
    if launches.launch(frame, node, subject, name, arguments):
        return Operand(node)
    if kind in ("pointer", "accessor"):
        return _memory_call(frame, node, subject, name)
    if name in ("data", "begin") and subject.is_lvalue and is_standard_array(subject.type):
        return Operand(node, pointer_to(standard_element(subject.type)), subject.term)
    if kind in ("atomic", "legacy atomic"):
        for argument in arguments:
            frame.read(argument)
        frame.builder.add(Access("atomic-read" if name == "load" else "atomic-write", frame.read(subject), node.span))
        calls.forget(frame, arguments[:1] if name.startswith("compare_") else (), may_fence=False)
        return Operand(node, subject.type.params[0].unqualified())
    if name in ("barrier", "mem_fence") and (
        kind or any(argument.constant in library.FENCES for argument in arguments)
    ):
        return _fence(frame, node, name, kind, arguments)
    if name == "get_access" and (
        kind == "buffer" or (not kind and any(role(each.type) == "handler" for each in arguments))
    ):
        target = explicit[1].name if explicit and len(explicit) > 1 else "device"
        space = constant_type(library.TARGETS[target]) if target in library.TARGETS and arguments else UNKNOWN_TYPE
        return Operand(node, _buffer_accessor(subject.type, space))
    if kind in ("nd_item", "group", "sub_group", "id") and name.startswith("get"):
        return _query(frame, node, subject, name, arguments)
    return calls.unknown_call(frame, node, [subject, *arguments])


def _memory_call(frame: Frame, node: Node, subject: Operand, name: str) -> Operand:
    item, space = subject.type.params[:2]
    if name not in _RAW_GETTERS and name not in ("get_multi_ptr", "get_pointer"):
        return Operand(node)
    _use_memory(frame, node, subject)
    pointer = Index(frame.read(subject), None) if name.endswith("end") else frame.read(subject)
    return Operand(node, pointer_to(item) if name in _RAW_GETTERS else library.pointer_type(item, space), pointer)


def _fence(frame: Frame, node: Node, name: str, kind: str, arguments: Sequence[Operand]) -> Operand:
    flags = arguments[0] if arguments else None
    named = library.FENCES.get(flags.constant) if flags and isinstance(flags.constant, str) else None
    is_editable = flags and named and flags.node.words[-1] == flags.constant and not flags.node.token.origin
    place = flags.node.text.tokens[flags.node.last_row].span() if flags and is_editable else None
    frame.asks_flow |= named is not None
    frame.builder.add(
        Fence(name, frozenset(named) if named else _BOTH, name == "barrier", operators.location(node).span(), place)
    )
    return Operand(node)


def _query(frame: Frame, node: Node, subject: Operand, name: str, arguments: Sequence[Operand]) -> Operand:
    """Without a dimension a query gives an `id` or a `range`, which stands for its only component if it has one."""
    kind = role(subject.type)
    if name in ("get_group", "get_sub_group") and not arguments:
        return Operand(node, library.CLASSES[name.removeprefix("get_")].instance(()))
    if kind == "id":
        is_component = name in ("get", "get_id") and arguments
        return (
            Operand(node, _SIZE, _component(frame.read(subject), frame.read(arguments[0])))
            if is_component
            else Operand(node)
        )
    query = library.QUERIES[kind].get(name)
    if query is None:
        return Operand(node)
    if "linear" in query or query.startswith("get_sub_group"):
        return Operand(node, _SIZE if "linear" in name else library.CLASSES["id"].instance(()), Operation(query))
    if arguments:
        return Operand(node, _SIZE, Operation(query, (frame.read(arguments[0]),)))
    return Operand(node, library.CLASSES["id"].instance(()), Operation(query, (0,)))


def function_call(
    frame: Frame, node: Node, function: LibraryFunction, explicit: Sequence[Type] | None, arguments: Sequence[Operand]
) -> Operand:
    given, does = explicit or (), function.does
    if does in ("barrier", "fence"):
        frame.builder.add(Fence(function.name, _BOTH, does == "barrier", node.span))
    elif does == "give":
        return Operand(node, library.CLASSES[function.result].instance(()))
    elif does == "launch":
        launches.launch(frame, node, None, function.name, arguments)
    elif does in ("allocate", "share"):
        item = given[0] if given else ANYTHING
        memory = Static(library.SPACES[function.space], function.name, node.span)
        type_ = pointer_to(item) if does == "allocate" else library.pointer_type(item, constant_type(function.space))
        return Operand(node, type_, memory)
    elif len(arguments) == 1:
        return _space_cast(frame, node, function, given, arguments[0])
    return Operand(node)


def _space_cast(frame: Frame, node: Node, function: LibraryFunction, given: Sequence[Type], source: Operand) -> Operand:
    position = int(function.does == "make")
    space = given[position] if len(given) > position and given[position].kind == CONSTANT else UNKNOWN_TYPE
    value = source.type.decayed()
    item = value.pointee if value.kind == POINTER else value.params[0] if role(value) == "pointer" else UNKNOWN_TYPE
    target = library.pointer_type(item, space)._replace(name=function.name)
    if function.does == "try":
        frame.asks_flow = True
        named = library.space_of(target)
        is_tested = named in (GLOBAL, LOCAL, spaces.PRIVATE)
        return Operand(node, target, CheckedCast(as_pointer(frame, source), named, node.span) if is_tested else None)
    if function.does == "cast":
        frame.session.space_casts.add(node.span)
        if frame.is_testing:
            frame.session.tested_claims.add(node.span)
    return Operand(
        node, target, _claimed(frame, node, SPACE_CAST if function.does == "cast" else MULTI_PTR, target, source)
    )
