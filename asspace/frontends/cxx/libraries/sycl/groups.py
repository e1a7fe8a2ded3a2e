"""Work-groups and sub-groups: where a work-item is in them, and the barriers and algorithms at which they wait."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import NUMBERS
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.context.scopes import LocalVariable
from asspace.frontends.cxx.libraries import terms
from asspace.frontends.cxx.libraries.sycl import tables
from asspace.frontends.cxx.sema import names
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.shapes import location
from asspace.frontends.cxx.syntax.words import may_assign
from asspace.ir import tree
from asspace.ir.graph import Fence
from asspace.ir.sync import ALL_LANES, EVERY_COPY, NO_LANE, WHOLE_SUB_GROUP, Transfer
from asspace.ir.tree import Expr
from asspace.model.arithmetic import VOID
from asspace.model.builtins import fenced_spaces
from asspace.model.diagnostics import Span
from asspace.model.types import INTEGER, POINTER, UNKNOWN, Type

SIZE: Final = Type(INTEGER, "unsigned long")
_LINEAR_SIZE: Final = tree.OperatorExpr("get_local_linear_size")
_GLOBAL_ID: Final = tree.OperatorExpr("get_global_id", (0,))
_WITH_DIMENSION: Final = frozenset(query for query in tables.QUERIES["nd_item"].values() if "linear" not in query)
_ALL: Final = fenced_spaces(None)


def member_call(frame: Frame, call: NamedCall, subject: Operand) -> Operand | None:
    """Models a member call on an item, a group or an id, or on an object of unknown type that may be one."""
    (node, name, _, arguments, _, _), role = call, subject.type.role
    if name in ("barrier", "mem_fence") and (role or any(argument.constant in tables.FENCES for argument in arguments)):
        return _member_fence(frame, node, name, role, arguments)
    if role == "sub_group" and name in tables.SUB_GROUP_COLLECTIVES:
        return collective(frame, call, role)
    if role in ("nd_item", "group") and name == "async_work_group_copy" and len(arguments) > 2:
        return _copy(frame, call)
    if (role, name) in (("nd_item", "wait_for"), ("group", "wait_for"), ("device_event", "wait")):
        terms.await_copies(frame, node.span, "event", EVERY_COPY)
        return Operand(node)
    if role in ("nd_item", "group") and name == "leader":
        return Operand(node, SIZE, tree.OperatorExpr("==", (tree.OperatorExpr("get_local_linear_id"), 0)))
    if role == "sub_group" and name == "leader":
        return Operand(node, SIZE, tree.OperatorExpr("==", (tree.OperatorExpr("get_sub_group_local_id"), 0)))
    if role == "id" and name == "size":
        return Operand(node, SIZE, _size(whole_of(frame, subject)))
    if role == "group" and name == "get_local_linear_range":
        return Operand(node, SIZE, _LINEAR_SIZE)
    if role in ("nd_item", "group", "sub_group", "id") and name.startswith("get"):
        return _query(frame, node, subject, name, arguments)
    return None


def collective(frame: Frame, call: NamedCall, role: str) -> Operand:
    """Models a barrier or a group algorithm. `role` is that of the group.

    An algorithm need not order memory. Over a work-group implementations do, so it counts as a barrier there.
    """
    for argument in call.arguments:
        if argument.type.kind in (*NUMBERS, UNKNOWN):
            frame.read(argument)
        elif not argument.type.role:
            frame.forget([argument])
    if role == "sub_group" and "barrier" not in call.name and not call.name.startswith("joint_"):
        operands, frame.concerns_group = (WHOLE_SUB_GROUP, ALL_LANES, NO_LANE), True
        may_have_mask = "sub_group" in call.name  # Such functions stand in for CUDA's masked shuffles.
        frame.statements.append(
            tree.WaitStmt("exchange", call.name, call.node.span, operands, "any" if may_have_mask else "all")
        )
    else:
        _add_fence(frame, Fence(call.name, _ALL, True, call.node.span), role)
    return Operand(call.node)


def _copy(frame: Frame, call: NamedCall) -> Operand | None:
    """Models `async_work_group_copy`. Each work-item is taken to make the whole copy."""
    (target, source, count), span = map(frame.argument, call.arguments[:3]), call.node.span
    if target.type.kind != POINTER:
        return None
    element, transfer = target.type.pointee.unqualified(), Transfer("event", is_collective=True)
    terms.start_copy(frame, span, target.value, source.value, count.value, transfer, element)
    frame.statements.append(tree.WaitStmt("copy", call.name, location(call.node).span()))
    return Operand(call.node, tables.CLASSES["device_event"].instance(()))


def memory_fence(frame: Frame, call: NamedCall) -> Operand:
    _add_fence(frame, Fence(call.name, _ALL, False, call.node.span), "")
    return Operand(call.node)


def _member_fence(frame: Frame, node: Node, name: str, role: str, arguments: Sequence[Operand]) -> Operand:
    flags = arguments[0] if arguments else None
    named = tables.FENCES.get(flags.constant) if flags and isinstance(flags.constant, str) else None
    is_editable = flags and named and flags.node.words[-1] == flags.constant and not flags.node.token.origin
    place = flags.node.text.tokens[flags.node.last_row].span() if flags and is_editable else None
    _add_fence(
        frame, Fence(name, frozenset(named) if named else _ALL, name == "barrier", location(node).span(), place), role
    )
    return Operand(node)


def _add_fence(frame: Frame, fence: Fence, role: str) -> None:
    """Adds a barrier or a fence. `role` is that of the group or item on which it is called, and says who waits."""
    frame.concerns_group = True
    if role not in ("nd_item", "group"):
        fence = fence._replace(scope="sub-group" if role == "sub_group" else "hidden")
    frame.statements.append(fence)


def several(frame: Frame, numbers: Sequence[Operand]) -> Expr:
    """The value of an `id` or a `range` with these components. Several become the operands of a nameless operator."""
    values = [frame.read(each) for each in numbers]
    if len(values) == 1:
        return values[0]
    return tree.OperatorExpr("", tuple(each if isinstance(each, int) else frame.save(each) for each in values))


def note_variable(frame: Frame, variable: LocalVariable, given: Sequence[Operand]) -> None:
    if variable.type.role in ("id", "range") and frame.instance and given and _keeps_its_components(frame, variable):
        value = whole_of(frame, given[0]) if len(given) == 1 else several(frame, given)
        if type(value) is tree.OperatorExpr and (value.name == "" or value.name in _WITH_DIMENSION):
            frame.tuples[variable] = value


def _keeps_its_components(frame: Frame, variable: LocalVariable) -> bool:
    assert frame.instance is not None
    words = frame.instance.declared.node.words
    after = (words[at + 4] for at in range(len(words) - 4) if words[at : at + 2] == [variable.name, "["])
    return names.is_never_assigned(frame, variable) and not any(may_assign("", word) for word in after)


def enter_kernel(frame: Frame) -> None:
    """Sets the `id` or `item` parameter of a kernel over a plain range to the global id."""
    for variable in frame.scope.names.values():
        if isinstance(variable, LocalVariable) and variable.type.role == "id" and not variable.captured:
            frame.store(variable.slot, variable.type, _GLOBAL_ID, variable.span)
            frame.tuples |= {variable: _GLOBAL_ID} if _keeps_its_components(frame, variable) else {}


def whole_of(frame: Frame, operand: Operand) -> Expr:
    """The value of an `id`, of a `range`, or of a braced list that stands for one."""
    if operand.items:
        return several(frame, operand.items)
    return frame.tuples[operand.variable] if operand.variable in frame.tuples else frame.read(operand)


def component(whole: Expr, dimension: Expr) -> Expr:
    """One component of the value of an `id` or a `range`."""
    if type(whole) is tree.OperatorExpr and whole.name in _WITH_DIMENSION:
        return tree.OperatorExpr(whole.name, (dimension,))
    if type(whole) is tree.OperatorExpr and not whole.name:
        return next((each for at, each in enumerate(whole.operands) if at == dimension), None)
    return whole if dimension == 0 else None


def _size(whole: Expr) -> Expr:
    """The number of items in a `range`. A sub-group's range has one dimension, so its queries take no operand."""
    if whole == tree.OperatorExpr("get_local_size", (0,)):
        return _LINEAR_SIZE
    return whole if type(whole) is tree.OperatorExpr and whole.name and not whole.operands else None


def _query(frame: Frame, node: Node, subject: Operand, name: str, arguments: Sequence[Operand]) -> Operand:
    """Models a `get...` member function of an item, a group or an id.

    Without a dimension a query gives an `id` or a `range`, which stands for its only component if it has just one.
    """
    role = subject.type.role
    if name in ("get_group", "get_sub_group") and not arguments:
        return Operand(node, tables.CLASSES[name.removeprefix("get_")].instance(()))
    if role == "id":
        if name in ("get", "get_id") and arguments:
            return Operand(node, SIZE, component(whole_of(frame, subject), frame.read(arguments[0])))
        return Operand(node, subject.type, whole_of(frame, subject)) if name == "get_id" else Operand(node)
    query = tables.QUERIES[role].get(name)
    if query is None:
        return Operand(node)
    if "linear" in query or role == "sub_group":
        return Operand(node, SIZE if "linear" in name else tables.CLASSES["id"].instance(()), tree.OperatorExpr(query))
    if arguments:
        return Operand(node, SIZE, tree.OperatorExpr(query, (frame.read(arguments[0]),)))
    return Operand(node, tables.CLASSES["id"].instance(()), tree.OperatorExpr(query, (0,)))


def once_for_the_group(span: Span) -> tree.Stmt:
    """A return for all work-items but the first, which models that code at work-group scope runs only once."""
    return tree.IfStmt([(tree.OperatorExpr("get_local_linear_id"), [tree.ReturnStmt(None, VOID, span)])])
