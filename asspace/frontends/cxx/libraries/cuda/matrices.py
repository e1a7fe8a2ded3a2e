"""The loads and stores of `wmma` and rocWMMA.

The lanes' shares of a matrix are not specified. The warp meets around each call, so only races with other warps count,
and for those it is enough that each row is touched by some lane.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import constant_in, constant_type
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.context.scopes import LibraryClass, Meaning
from asspace.frontends.cxx.libraries import terms
from asspace.frontends.cxx.libraries.cuda import device, tables, warps
from asspace.frontends.cxx.sema import known_calls
from asspace.ir import tree
from asspace.model.types import ANYTHING, ARRAY, POINTER, Type

ROLE: Final = "fragment"
_FUNCTIONS: Final = ("load_matrix_sync", "store_matrix_sync", "mma_sync", "fill_fragment")
_AXES: Final = {"matrix_a": (0, 2), "matrix_b": (2, 1), "accumulator": (0, 1)}
"""For each use of a fragment, which of its sizes m, n and k are the number of rows and of columns."""
_TAGS: Final = frozenset({*_AXES, "row_major", "col_major", "mem_row_major", "mem_col_major"})


def find(name: str) -> Meaning:
    """Looks up a name in a matrix namespace.

    The tags for a fragment's use and layout are really types, but constants serve as well as template arguments.
    """
    return LibraryClass(name, is_template=True) if name == ROLE else constant_type(name) if name in _TAGS else None


def is_matrix_function(call: NamedCall) -> bool:
    """Whether a call is of a matrix function. After a using-directive, only its unqualified name shows that."""
    *qualifiers, name = known_calls.written_name(call).split("::")
    if qualifiers:
        return qualifiers[-1] in tables.MATRIX_NAMESPACES
    return name in _FUNCTIONS


def call(frame: Frame, named: NamedCall) -> Operand:
    node, arguments = named.node, named.arguments
    if named.name == "synchronize_workgroup":
        device.wait(frame, node, named.name, "block")
        return Operand(node)
    loads, stores = named.name.startswith("load_"), named.name.startswith("store_")
    if not (loads or stores) or len(arguments) < 3 or arguments[loads].type.kind not in (POINTER, ARRAY):
        frame.forget(arguments[:1] if named.name in _FUNCTIONS[2:] else arguments)
        return Operand(node)
    pointer, element = frame.read(arguments[loads]), frame.tree_type(arguments[loads].type.pointee)
    shape = _shape(arguments[stores].type, arguments[3:])
    rows, columns = shape or (1, 1)
    row = tree.OffsetExpr(pointer, terms.apply("*", terms.LANE, frame.read(arguments[2])), element)
    access = tree.AccessExpr("read" if loads else "write", row, element, node.span, columns, terms.own_data())
    warps.matrix_wait(frame, node, named.name)
    terms.run_if(frame, terms.apply("<", terms.LANE, rows), access)
    warps.matrix_wait(frame, node, named.name)
    if not shape:
        given = [frame.argument(arguments[loads])]
        frame.statements.append(tree.OpaqueCallExpr("plain", given, ANYTHING, node.span))
    return Operand(node)


def _shape(fragment: Type, layout: Sequence[Operand]) -> tuple[int, int] | None:
    """The number of contiguous runs that a matrix has in memory, and their length."""
    if (
        fragment.role != ROLE
        or len(fragment.params) < 5
        or "precision" in fragment.params[4].name.removesuffix("precision::tf32")
    ):
        return None
    use, *sizes = map(constant_in, fragment.params[:4])
    orders = [str(each.constant) for each in layout] or [each.name for each in fragment.params[5:]]
    if use not in _AXES or not orders or not orders[0].endswith("_major"):
        return None
    rows, columns = (sizes[axis] for axis in _AXES[str(use)])
    if not (isinstance(rows, int) and isinstance(columns, int)):
        return None
    return (rows, columns) if "row" in orders[0] else (columns, rows)
