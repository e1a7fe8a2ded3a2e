"""`new` and `delete`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext

from asspace.frontends.cxx.context.frames import Frame, Operand, invalid
from asspace.frontends.cxx.context.interface import Callee
from asspace.frontends.cxx.context.kinds import PLACEHOLDER, UNKNOWN_TYPE, as_pointee, contains
from asspace.frontends.cxx.context.recovery import Dependence
from asspace.frontends.cxx.sema import initialization, lookup, packs, typenames
from asspace.frontends.cxx.sema.fundamental import SIZE_TYPE, VOID_TYPE
from asspace.frontends.cxx.syntax.parser import Node
from asspace.model.cxx_sites import Allocation
from asspace.model.types import CONST, POINTER, Type, pointer_to


def new(frame: Frame, node: Node) -> Operand:
    """A placement `new` returns its pointer argument."""
    lengths, target = node.get("declarator"), _allocated_type(frame, node)
    placed = packs.operands(frame, placement.children) if (placement := node.get("placement")) else []
    frame.forget([*placed, *([frame.evaluate(lengths["length"])] if lengths else [])])
    placing, frame.dependence = frame.dependence, Dependence.NONE
    with frame.quietly() if placing == Dependence.DROPPED else nullcontext():
        arguments = packs.operands(frame, given.children) if (given := node.get("arguments")) else []
    initializing, rejections = frame.dependence, frame.rejections
    if max(placing, initializing) < Dependence.DROPPED:
        frame.dependence = Dependence.NONE
        if frame.judge(Allocation(node["type"].token, "new", target)):
            frame.dependence = placing
            _allocate(frame, node, target, placed)
        frame.dependence = initializing
    with frame.quietly() if frame.rejections > rejections or placing == Dependence.DROPPED else nullcontext():
        if not (lengths or target.role):
            initialization.directly(frame, node, target, arguments, "new", node["type"].token)
    frame.dependence = max(placing, initializing)
    frame.finish_cast(has_failed=frame.rejections > rejections)
    address = frame.read(placed[0]) if len(placed) == 1 and placed[0].type.decayed().kind == POINTER else None
    address = address if placed else frame.library.new(frame, node, target)
    is_unclear = target.space or (lengths and lengths.children[1:])
    return invalid(node) if is_unclear else Operand(node, pointer_to(target), address)


def _allocate(frame: Frame, node: Node, target: Type, placed: Sequence[Operand]) -> None:
    """Calls the class's own `operator new`."""
    is_own = node.word != "::" and not node.get("declarator")
    if is_own and (operators := lookup.class_members(target, "operatornew", frame.state)):
        callee = Callee(node, node.token, "function", "operator new", operators)
        frame.state.sema.invoke(frame, callee, [Operand(node, SIZE_TYPE), *placed])


def _allocated_type(frame: Frame, node: Node) -> Type:
    """Qualifiers and stars are not in the syntax tree. Clang applies a leading attribute to the whole type."""
    written, text = node["type"], node.text
    start = placement.last_row if (placement := node.get("placement")) else node.row
    end = next((row for row in range(written.last_row + 1, len(text.tokens)) if text.rows[row]), len(text.tokens))
    type_, whole = typenames.specified(written, frame.scope), ""
    for row in (*range(start + 1, written.row), *range(written.last_row + 1, end)):
        space, word = text.spaces.get(row), text.tokens[row].value
        if space and row < written.row and not frame.dialect.is_opencl:
            whole = space
        elif space:
            type_ = type_.in_space(space)
        elif word == "*":
            type_ = pointer_to(as_pointee(type_, frame.dialect))
        elif word == "const":
            type_ = type_.qualified(type_.space, type_.quals | CONST)
    return UNKNOWN_TYPE if contains(type_, PLACEHOLDER) else type_.in_space(whole or type_.space)


def delete(frame: Frame, node: Node) -> Operand:
    operand = frame.evaluate(node.children[-1])
    if operand.type.kind == POINTER:
        frame.judge(Allocation(operand.node.token, "delete", operand.type.pointee))
        frame.library.on_delete(frame, node, operand)
    frame.forget([operand])
    return Operand(node, VOID_TYPE)
