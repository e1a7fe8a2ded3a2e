"""What the classes and functions of SYCL's library do with pointers. They are listed in sycl.toml.

In the tree, an accessor, a `multi_ptr` or an `atomic_ref` is its pointer. Making one of the latter two is a claim
about where that pointer points.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import (
    BRACES,
    CONSTANT,
    DEPENDENT,
    UNKNOWN_TYPE,
    constant_in,
    constant_type,
    is_dependent,
    is_standard_array,
    referent,
    standard_element,
)
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.libraries import host_memory
from asspace.frontends.cxx.libraries.sycl import groups, tables
from asspace.frontends.cxx.libraries.sycl.tables import FunctionEntry
from asspace.frontends.cxx.sema import fits
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.shapes import location
from asspace.ir import tree
from asspace.ir.graph import Static
from asspace.ir.tree import Expr
from asspace.model import spaces
from asspace.model.allocations import FREE_USM
from asspace.model.builtins import OTHER, Builtin
from asspace.model.cxx_sites import ATOMIC_REF, MULTI_PTR, SPACE_CAST
from asspace.model.spaces import GENERIC, GLOBAL, LOCAL
from asspace.model.types import ANYTHING, ARRAY, INTEGER, POINTER, Type, array_of, pointer_to

_UNKNOWN_ROW: Final = "row"
"""The `unknown_kind` of a subscripted accessor of unknown dimensions: an element, or a row of the same memory."""
_RAW_GETTERS = frozenset({"get", "get_raw", "get_decorated", "begin", "cbegin", "end", "cend"})
GETTERS: Final = _RAW_GETTERS | {"get_multi_ptr", "get_pointer"}
ATOMIC_ROLES: Final = ("atomic", "legacy atomic")


def constructed(frame: Frame, node: Node, target: Type, arguments: Sequence[Operand]) -> tuple[Type, Expr]:
    kind = target.role
    first = arguments[0] if arguments else None
    if first is None or first.type == BRACES:
        return target, 0 if kind == "pointer" and first is None else None
    source = first.type.role
    if source == kind and kind != "pointer":
        return first.type if UNKNOWN_TYPE in target.params else target, frame.read(first)
    if kind == "pointer":
        if target.params[1] == UNKNOWN_TYPE == target.params[0] and source in ("accessor", "pointer"):
            target = tables.pointer_type(*first.type.params[:2])
        return target, _claimed(frame, node, MULTI_PTR, target, first)
    if kind == "legacy atomic":
        return target, _claimed(frame, node, ATOMIC_REF, target, first)
    if kind == "atomic":
        address = frame.read(first) if source == "accessor" else frame.address(first) if first.is_lvalue else None
        frame.claim(_claim(node, ATOMIC_REF, target, address))
        return target, address
    if kind == "span":
        whole = frame.tree_type(first.type).decayed()
        if target.params[0] == UNKNOWN_TYPE and whole.kind == POINTER:
            target = tables.CLASSES["span"].instance((whole.pointee.unqualified(),))
        return target, _as_pointer(frame, first)
    if kind == "accessor" and source == "buffer" and target.params[2] == UNKNOWN_TYPE:
        return _buffer_accessor(first.type, target.params[1]), None
    return target, groups.several(frame, arguments) if kind in ("id", "range") else None


def atomic_reference(frame: Frame, node: Node, target: Type, pointer: Operand) -> Expr:
    """The value of an `atomic_ref` to what a pointer points to, with a claim on the pointer's space."""
    address = _as_pointer(frame, pointer)
    frame.claim(_claim(node, ATOMIC_REF, target, address))
    return address


def _buffer_accessor(buffer: Type, space: Type) -> Type:
    item, _, dimensions = buffer.params or (UNKNOWN_TYPE,) * 3
    return tables.CLASSES["accessor"].instance(None)._replace(params=(item, space, dimensions))


def _claimed(frame: Frame, node: Node, kind: str, target: Type, source: Operand) -> Expr:
    """Claims that a pointer has the target's space.

    Later code assumes that it has, so a wrong claim is reported once.
    """
    if fits.is_null(source):
        return 0
    pointer, space = _as_pointer(frame, source), tables.space_of(target)
    is_right = source.type.role in tables.MEMORY_ROLES and tables.space_of(source.type) == space
    if (is_right and source.type.role == "pointer") or (space == GENERIC and kind != ATOMIC_REF):
        return pointer
    claim = _claim(node, kind, target, pointer)
    if is_right or space in (GENERIC, spaces.UNKNOWN):
        frame.claim(claim)
        return pointer
    frame.needs_analysis = True
    return frame.save(tree.SpaceCastExpr(pointer, space, node.span, claim))


def _claim(node: Node, kind: str, target: Type, pointer: Expr) -> tree.ClaimStmt:
    """Builds the claim that a pointer is in the target's space.

    An `atomic_ref` may be generic, but never private. If the space is a template's parameter, the claim is left to the
    template's instances.
    """
    space, argument = tables.space_of(target), target.params[1]
    if space == spaces.UNKNOWN:
        pointer, space = 0 if argument.unknown_kind == DEPENDENT and argument.name else None, GLOBAL
    return tree.ClaimStmt(kind, pointer, (GLOBAL, LOCAL) if space == GENERIC else (space,), node.span, target.name)


def claim_arguments(frame: Frame, parameters: Sequence[Type], arguments: Sequence[Operand]) -> None:
    """Claims the spaces of the pointer parameters, for a call whose only candidate is not viable."""
    for parameter, argument in zip(parameters, arguments, strict=False):
        if referent(parameter).role == "pointer" and argument.type.role:
            _claimed(frame, argument.node, MULTI_PTR, referent(parameter), argument)


def _as_pointer(frame: Frame, operand: Operand) -> Expr:
    """The pointer that an operand stands for. It is None for an unknown type, which may convert to any pointer."""
    if operand.type.unknown_kind == _UNKNOWN_ROW:
        return operand.term
    return frame.read(operand) if frame.tree_type(operand.type).kind in (POINTER, ARRAY) else None


def element(frame: Frame, node: Node, base: Operand, index: Operand | None) -> Operand | None:
    """Models a subscript or a dereference of one of the library's classes, or of a row of an accessor."""
    type_, kind = base.type, base.type.role
    if not kind and type_.unknown_kind != _UNKNOWN_ROW:
        return None
    offset = groups.whole_of(frame, index) if index else 0
    if not kind:
        return Operand(node, type_, tree.OffsetExpr(base.term, None, type_), is_lvalue=True, is_indirect=True)
    if kind == "id":
        return Operand(node, groups.SIZE, groups.component(groups.whole_of(frame, base), offset))
    if kind == "group" and index:
        return Operand(node, groups.SIZE, tree.OperatorExpr("get_group_id", (offset,)))
    if kind not in ("pointer", "accessor", "span"):
        return Operand(node)
    pointer, item = frame.read(base), type_.params[0]
    if tables.is_single_object(type_) and item.kind == POINTER:
        pointer, item = frame.load(pointer, item, node.span), item.pointee
    elif tables.is_single_object(type_) and item.kind != ARRAY:
        return Operand(node)
    dimensions = constant_in(type_.params[2]) if kind == "accessor" and index else 1
    if index and isinstance(dimensions, int) and dimensions > 1:
        rows = _rows(base, item, dimensions)
        if index.type.role == "id" or index.items:
            for dimension, row in enumerate([*rows, item]):
                pointer = tree.OffsetExpr(pointer, groups.component(offset, dimension), row)
            return Operand(node, item, pointer, is_lvalue=True, is_indirect=True)
        if index.type.kind == INTEGER:
            rest = type_._replace(params=(*type_.params[:2], constant_type(dimensions - 1)))
            return Operand(node, rest, tree.OffsetExpr(pointer, offset, rows[0]))
        dimensions = None
    elif index and index.type.role == "id" and dimensions != 1:
        dimensions, offset = 1, None
    if dimensions is None:
        item, offset = ANYTHING._replace(unknown_kind=_UNKNOWN_ROW), None
    elif item.kind == ARRAY and tables.is_single_object(type_):
        item = item.pointee
    return Operand(
        node, item, tree.OffsetExpr(pointer, offset, item) if index else pointer, is_lvalue=True, is_indirect=True
    )


def _rows(accessor: Operand, item: Type, dimensions: int) -> list[Type]:
    """The type of the row that each subscript of an accessor steps over, except for the last subscript."""
    variable = accessor.variable
    while variable and variable.captured and not variable.extents:
        variable = variable.captured
    lengths: list[int | None] = list(variable.extents[1:]) if variable else []
    row = accessor.term.element if type(accessor.term) is tree.OffsetExpr and not accessor.is_lvalue else item
    while (row := row.base or row).kind == ARRAY:
        lengths.append(row.length)
    lengths = (lengths + [None] * dimensions)[: dimensions - 1]
    return [reduce(array_of, reversed(lengths[start:]), item) for start in range(dimensions - 1)]


def as_object(frame: Frame, operand: Operand) -> Operand:
    """An accessor without dimensions converts to its one element, unless an accessor is expected."""
    type_ = operand.type
    if type_.role != "accessor":
        return operand
    is_single = constant_in(type_.params[2]) == 0 or (tables.is_single_object(type_) and type_.params[0].kind != ARRAY)
    if not is_single:
        return operand
    return Operand(operand.node, type_.params[0], frame.read(operand), is_lvalue=True, is_indirect=True)


def member_call(frame: Frame, call: NamedCall, subject: Operand) -> Operand | None:
    """Models a member call on one of the library's classes, or on an object of unknown type that may be one."""
    (node, name, explicit, arguments, _, _), kind = call, subject.type.role
    if kind == "span":
        return _span_call(frame, call, subject)
    if name == "get" and tables.is_single_object(subject.type):
        return Operand(node, subject.type.params[0], frame.read(subject), is_lvalue=True, is_indirect=True)
    if kind in ("pointer", "accessor"):
        return _memory_call(frame, node, subject, name)
    if name in ("data", "begin") and subject.is_lvalue and is_standard_array(subject.type):
        return Operand(node, pointer_to(standard_element(subject.type)), subject.term)
    if name in ("get_pointer", "get_multi_ptr") and subject.is_lvalue and is_dependent(subject.type):
        presumed = tree.ReadExpr(subject.term, ANYTHING, node.span)
        return Operand(node, pointer_to(ANYTHING), tree.OffsetExpr(presumed, 0, ANYTHING))
    if kind in ATOMIC_ROLES:
        return atomic_operation(frame, node, name, [subject, *arguments])
    if name == "get_access" and (
        kind == "buffer" or (not kind and any(each.type.role == "handler" for each in arguments))
    ):
        target = explicit[1].name if explicit and len(explicit) > 1 else "device"
        space = constant_type(tables.TARGETS[target]) if target in tables.TARGETS and arguments else UNKNOWN_TYPE
        return Operand(node, _buffer_accessor(subject.type, space))
    return groups.member_call(frame, call, subject)


def atomic_operation(frame: Frame, node: Node, name: str, operands: Sequence[Operand]) -> Operand:
    """Models an atomic operation as an atomic function of OpenCL C 2.0, which also has its own memory order."""
    builtin = Builtin(200, OTHER, effect="atomic load" if name == "load" else "atomic", name=name)
    pointer, *others = map(frame.argument, operands)
    value = frame.save(tree.BuiltinExpr(builtin, [pointer._replace(span=node.span), *others], location(node)))
    frame.forget(operands[1:2] if name.startswith("compare_") else ())
    return Operand(node, operands[0].type.params[0].unqualified(), value)


def _memory_call(frame: Frame, node: Node, subject: Operand, name: str) -> Operand:
    item, space = subject.type.params[:2]
    if name not in GETTERS:
        return Operand(node)
    pointer = tree.OffsetExpr(frame.read(subject), None, item) if name.endswith("end") else frame.read(subject)
    result = Operand(node, pointer_to(item) if name in _RAW_GETTERS else tables.pointer_type(item, space), pointer)
    result.casts = subject.casts
    return result


def _span_call(frame: Frame, call: NamedCall, span: Operand) -> Operand:
    node, name, item = call.node, call.name, span.type.params[0]
    offset: Expr = 0 if name in ("data", "begin", "first", "front") else None
    if name == "subspan" and call.arguments:
        offset = frame.read(call.arguments[0])
    pointer = tree.OffsetExpr(frame.read(span), offset, item)
    if name in ("subspan", "first", "last"):
        return Operand(node, span.type.unqualified(), pointer)
    if name in ("front", "back"):
        return Operand(node, item, pointer, is_lvalue=True, is_indirect=True)
    return Operand(node, pointer_to(item), pointer) if name in ("data", "begin", "end") else Operand(node)


def function_call(frame: Frame, call: NamedCall, function: FunctionEntry) -> Operand:
    node, given, arguments, does = call.node, call.explicit or (), call.arguments, function.does
    if does in ("barrier", "collective"):
        return groups.collective(frame, call, arguments[0].type.role if arguments else "")
    if does == "fence":
        return groups.memory_fence(frame, call)
    if does == "give":
        return Operand(node, tables.CLASSES[function.result].instance(()))
    if does in ("allocate", "share"):
        item = given[0] if given else ANYTHING
        kinds = (tables.FUNCTIONS.get(f"{function.name}_{each.constant}") for each in arguments)
        chosen = next(filter(None, kinds), function)
        memory = Static(tables.SPACES[chosen.space], function.name, node.span)
        if chosen.memory:
            memory = host_memory.allocated(frame, node, function.name, memory.space, chosen.memory)
        type_ = pointer_to(item) if does == "allocate" else tables.pointer_type(item, constant_type(function.space))
        return Operand(node, type_, memory)
    if does == "free" and arguments:
        host_memory.use(frame, node, FREE_USM, arguments[0], "sycl::free")
    elif does != "launch" and len(arguments) == 1:
        return _space_cast(frame, node, function, given, arguments[0])
    return Operand(node)


def _space_cast(frame: Frame, node: Node, function: FunctionEntry, given: Sequence[Type], source: Operand) -> Operand:
    position = int(function.does == "make")
    space = given[position] if len(given) > position and given[position].kind == CONSTANT else UNKNOWN_TYPE
    value = source.type.decayed()
    item = value.pointee if value.kind == POINTER else value.params[0] if value.role == "pointer" else UNKNOWN_TYPE
    target = tables.pointer_type(item, space)._replace(name=function.name)
    if function.does == "try":
        frame.needs_analysis = True
        cast = tree.SpaceCastExpr(_as_pointer(frame, source), tables.space_of(target), node.span)
        return Operand(node, target, frame.save(cast))
    result = Operand(
        node, target, _claimed(frame, node, MULTI_PTR if function.does == "make" else SPACE_CAST, target, source)
    )
    if (
        function.does != "assume"
        and type(saved := result.term) is tree.SavedExpr
        and type(saved[0]) is tree.SpaceCastExpr
    ):
        result.casts = [saved[0]]
    return result
