"""The functions that the threads of a SIMD-group or a quad-group call together."""

from __future__ import annotations

from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import as_value
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.libraries import terms
from asspace.frontends.cxx.libraries.metal.kernels import QUAD
from asspace.frontends.cxx.sema import names
from asspace.frontends.cxx.syntax.shapes import location
from asspace.ir import tree
from asspace.ir.sync import ALL_LANES, NO_LANE, WHOLE_SUB_GROUP, Attendance, WaitScope
from asspace.ir.tree import Expr
from asspace.model.types import ANYTHING, ARRAY, INTEGER, POINTER, VECTOR

_SIDE: Final = 8
"""Every matrix of a SIMD-group has this many rows and columns."""


def _meet(frame: Frame, call: NamedCall, scope: WaitScope, attendance: Attendance) -> None:
    frame.concerns_group = True
    operands = (WHOLE_SUB_GROUP, ALL_LANES, NO_LANE)
    frame.statements.append(tree.WaitStmt(scope, call.name, location(call.node).span(), operands, attendance))


def exchange(frame: Frame, call: NamedCall) -> Operand:
    """Models a shuffle, a vote or a reduction. These concern only the active lanes."""
    group, _, name = call.name.partition("_")
    values = [frame.read(each) for each in call.arguments]
    _meet(frame, call, "exchange", "any")
    type_ = as_value(call.arguments[0].type) if call.arguments and name != "ballot" else ANYTHING
    if type_.kind == INTEGER and name in ("shuffle", "shuffle_up", "shuffle_down", "shuffle_xor", "broadcast"):
        lane = terms.source_lane(name, [*values, QUAD] if group == "quad" else values)
        return Operand(call.node, type_, None if lane is None else terms.apply(tree.FROM_LANE, values[0], lane))
    return Operand(call.node, type_)


def product(frame: Frame, call: NamedCall) -> Operand:
    frame.forget(call.arguments[:1])
    return Operand(call.node)


def move(frame: Frame, call: NamedCall) -> Operand | None:
    """Models `simdgroup_load` or `simdgroup_store`, which take a matrix, a pointer, a stride, an origin and a flag.

    The flag says whether to transpose. The lanes' shares of a matrix are not specified. The SIMD-group synchronises
    around the call, so only races with other SIMD-groups count, and for those it is enough that each row is touched by
    some lane.
    """
    if len(call.arguments) < 2:
        return None
    matrix, pointer, *layout = call.arguments
    is_load, span = call.name.endswith("load"), call.node.span
    _meet(frame, call, "sub-group", "matrix")
    if pointer.type.kind in (POINTER, ARRAY):
        element, start = frame.tree_type(pointer.type.pointee), frame.read(pointer)
        stride = frame.read(layout[0]) if layout else _SIDE
        column, row = _origin(frame, layout[1]) if layout[1:] else (0, 0)
        offset = terms.apply("+", terms.apply("*", terms.apply("+", row, terms.LANE), stride), column)
        place = tree.OffsetExpr(start, offset, element)
        access = tree.AccessExpr("read" if is_load else "write", place, element, span, _SIDE, terms.own_data())
        terms.run_if(frame, terms.apply("<", terms.LANE, _SIDE), access)
    else:
        frame.forget([pointer])
    _meet(frame, call, "sub-group", "matrix")
    frame.forget([matrix] if is_load else [])
    return Operand(call.node)


def _origin(frame: Frame, origin: Operand) -> tuple[Expr, Expr]:
    if origin.type.kind != VECTOR:
        both = frame.read(origin) if origin.type.kind == INTEGER else None
        return both, both
    column, row = (names.part_of(frame, origin.node, origin, name, origin.type.pointee) for name in "xy")
    return frame.read(column), frame.read(row)
