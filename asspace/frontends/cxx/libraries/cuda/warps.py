"""The functions in which the lanes of a warp or a tile wait for each other, or exchange values."""

from __future__ import annotations

from collections.abc import Sequence

from asspace.dialects.cuda import CUDA
from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.libraries.terms import RANK, apply, own_data, source_lane
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.shapes import location
from asspace.ir import tree
from asspace.ir.sync import ALL_LANES, NO_LANE, WHOLE_SUB_GROUP, Attendance, WaitScope
from asspace.ir.tree import Expr
from asspace.model.types import ANYTHING, INTEGER


def tile_wait(frame: Frame, node: Node, name: str, scope: WaitScope, width: Expr = WHOLE_SUB_GROUP) -> None:
    """Adds a wait that all threads of a warp, or of a tile of `width` threads, must reach.

    If the width is not known, no thread is required to reach it.
    """
    _wait(frame, node, name, scope, (width, ALL_LANES, NO_LANE), "any" if width is None else "all")


def matrix_wait(frame: Frame, node: Node, name: str) -> None:
    _wait(frame, node, name, "sub-group", (WHOLE_SUB_GROUP, ALL_LANES, NO_LANE), "matrix")


def masked_wait(frame: Frame, node: Node, name: str, scope: WaitScope, mask: Expr, source: Expr = NO_LANE) -> None:
    """Adds a wait for the lanes in a mask.

    In HIP the mask is not checked, because code for both vendors often passes one of 32 lanes that its macros then
    drop.
    """
    is_cuda = frame.dialect.language is CUDA
    operands = (WHOLE_SUB_GROUP, mask, source) if is_cuda else (WHOLE_SUB_GROUP, ALL_LANES, NO_LANE)
    _wait(frame, node, name, scope, operands, "mask" if is_cuda else "any")


def _wait(frame: Frame, node: Node, name: str, scope: WaitScope, operands: tuple[Expr, ...], who: Attendance) -> None:
    frame.concerns_group = True
    frame.statements.append(tree.WaitStmt(scope, name, location(node).span(), operands, who))


def barrier(frame: Frame, call: NamedCall) -> Operand:
    masked_wait(
        frame, call.node, call.name, "sub-group", frame.read(call.arguments[0]) if call.arguments else ALL_LANES
    )
    return Operand(call.node)


def exchange(frame: Frame, call: NamedCall) -> Operand:
    """Models a shuffle, a vote or a reduction. If its name ends in `_sync`, its first argument is a mask."""
    node, name, has_mask = call.node, call.name, call.name.endswith("_sync") and bool(call.arguments)
    values = [frame.read(each) for each in call.arguments]
    frame.forget([each for each in call.arguments[has_mask:][1:] if "match" in name])
    source = source_lane(name, values[has_mask:]) if "shfl" in name else 0 if "firstlane" in name else NO_LANE
    if has_mask:
        masked_wait(frame, node, name, "exchange", values[0], source)
    else:
        tile_wait(frame, node, name, "exchange", None)
    return _result(node, call.arguments[has_mask:], values[has_mask:], source)


def tile_exchange(frame: Frame, call: NamedCall, width: Expr) -> Operand:
    values = [frame.read(each) for each in call.arguments]
    tile_wait(frame, call.node, call.name, "exchange", width)
    if call.name == "reduce" and width:  # All the threads of a tile get the same result.
        return Operand(call.node, ANYTHING, frame.save(own_data(apply("/", RANK, width))))
    source = source_lane(call.name, [*values, width]) if "shfl" in call.name and width else NO_LANE
    return _result(call.node, call.arguments, values, source)


def _result(node: Node, arguments: Sequence[Operand], values: Sequence[Expr], source: Expr) -> Operand:
    if source in (NO_LANE, None) or not arguments or arguments[0].type.kind != INTEGER:
        return Operand(node)
    return Operand(node, arguments[0].type.unqualified(), apply(tree.FROM_LANE, values[0], source))
