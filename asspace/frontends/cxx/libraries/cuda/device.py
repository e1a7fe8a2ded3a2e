"""What CUDA's built-in variables and device functions do, in the terms of the typed tree."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import INT
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.libraries.cuda import copies, tables, warps
from asspace.frontends.cxx.libraries.terms import LANE
from asspace.frontends.cxx.sema import known_calls, names, postfix
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.shapes import location
from asspace.ir import tree
from asspace.ir.graph import Fence
from asspace.model.arithmetic import SCALARS
from asspace.model.cuda_sites import INTRINSIC
from asspace.model.spaces import GLOBAL, LOCAL, Space
from asspace.model.types import ANYTHING, ARRAY, POINTER, VECTOR

UNSIGNED: Final = SCALARS["unsigned int"]
_BOTH: Final = frozenset({GLOBAL, LOCAL})
AXES: Final = {"x": 0, "y": 1, "z": 2}
_ARITHMETIC = r"__(?!\w*(?:sync|bar|wait|builtin|pipeline))[a-z]\w*[a-z\d]"
"""The names of the several hundred intrinsics that only compute."""


def component(frame: Frame, node: Node, whole: Operand, name: str) -> Operand | None:
    """A component of a `dim3` object, or the value of one of a built-in variable, such as `threadIdx.x`."""
    if whole.type.role == "dim3" and name in AXES and frame.in_kernel:
        return names.part_of(frame, node, whole, name, UNSIGNED.qualified(whole.type.space, whole.type.quals))
    query = tables.POSITIONS.get(whole.type.role)
    return Operand(node, UNSIGNED, tree.OperatorExpr(query, (AXES[name],))) if query and name in AXES else None


def function_call(frame: Frame, call: NamedCall) -> Operand | None:
    claim_pointers(frame, call.node, call.name, call.arguments)
    if does := tables.matching(tables.FUNCTIONS, call.name):
        return _FUNCTIONS[does](frame, call)
    if call.arguments and known_calls.are_numbers(call.arguments) and re.fullmatch(_ARITHMETIC, call.name):
        return known_calls.builtin(frame, call)
    return None


def claim_pointers(frame: Frame, node: Node, name: str, arguments: Sequence[Operand]) -> None:
    """States where a device function's pointer arguments must point."""
    if tables.matching(tables.FUNCTIONS, name) == "atomic" and arguments:
        claim(frame, node, "atomic", name, arguments[0], (GLOBAL, LOCAL))
    spaces = tables.matching(tables.POINTERS[frame.dialect.language.name], name) or ()
    for argument, space in zip(arguments, spaces, strict=False):
        claim(frame, node, INTRINSIC, name, argument, (space,))


def claim(frame: Frame, node: Node, kind: str, name: str, pointer: Operand, spaces: tuple[Space, ...]) -> None:
    if frame.in_kernel and pointer.type.kind in (POINTER, ARRAY):
        frame.claim(tree.ClaimStmt(kind, frame.read(pointer), spaces, location(node).span(), name))


def wait(frame: Frame, node: Node, name: str, role: str) -> None:
    """Adds a barrier for a group with the given role.

    Any group but the block or the grid may or may not be the whole block, so its barrier's scope is `hidden`.
    """
    fence = Fence(name, _BOTH, True, location(node).span())
    frame.concerns_group = True
    frame.statements += [fence._replace(barrier=False)] if role == "grid" else []  # A grid orders other blocks too.
    frame.statements.append(fence if role in ("block", "grid") else fence._replace(scope="hidden"))


def _barrier(frame: Frame, call: NamedCall) -> Operand:
    """Models `__syncthreads`. The variants that take a predicate give every thread the same result."""
    for argument in call.arguments:
        frame.read(argument)
    wait(frame, call.node, call.name, "block")
    return Operand(call.node, INT, tree.OperatorExpr(call.name))


def _fence(frame: Frame, call: NamedCall) -> Operand:
    frame.statements.append(Fence(call.name, _BOTH, False, call.node.token.span()))
    return Operand(call.node)


def _atomic(frame: Frame, call: NamedCall) -> Operand | None:
    if not call.arguments or call.arguments[0].type.kind not in (POINTER, ARRAY):
        return None
    frame.concerns_group = True
    name = "atomic_" + re.split("tomic|_|NoRet", call.name)[1].lower()
    return known_calls.builtin(frame, call, "atomic", name, call.arguments[0].type.pointee.unqualified())


def _product(frame: Frame, call: NamedCall) -> Operand:
    return Operand(call.node, INT, tree.OperatorExpr("*", tuple(map(frame.read, call.arguments))))


def _address(frame: Frame, call: NamedCall) -> Operand | None:
    """Models the conversion of a pointer to an address as the pointer itself, so that `asm` can be followed."""
    return Operand(call.node, UNSIGNED, frame.read(call.arguments[0])) if len(call.arguments) == 1 else None


def _vector(frame: Frame, call: NamedCall) -> Operand | None:
    type_ = frame.dialect.language.types(frame.dialect).get(call.name.removeprefix("make_"))
    if type_ is None or type_.kind != VECTOR or len(call.arguments) != type_.length:
        return known_calls.pure_call(frame, call)
    elements = [tree.ListElement((at,), frame.read(each), call.node.span) for at, each in enumerate(call.arguments)]
    return Operand(call.node, type_, tree.InitListExpr(elements, None, call.node.span))


def _move(frame: Frame, call: NamedCall) -> Operand | None:
    """Models a load or a store with a cache hint."""
    if not call.arguments or call.arguments[0].type.kind not in (POINTER, ARRAY):
        return None
    place = postfix.dereferenced(frame, call.node, call.arguments[0])
    value = frame.write(place, frame.read(call.arguments[1])) if call.arguments[1:] else frame.read(place)
    return Operand(call.node, place.type.unqualified(), value)


def _texture(frame: Frame, call: NamedCall) -> Operand | None:
    """A fetch that returns its texel. The overloads that store it through a pointer are left to the general rule."""
    if not call.arguments or any(each.type.kind in (POINTER, ARRAY) for each in call.arguments):
        return None
    texel = tree.OperatorExpr(tree.OWN_DATA, tuple(map(frame.read, call.arguments[1:])))
    return Operand(call.node, call.explicit[0] if call.explicit else ANYTHING, frame.save(texel))


def _position(frame: Frame, call: NamedCall) -> Operand:
    """Models AMD's functions for `threadIdx`, `blockIdx` and `blockDim`, whose names end in the component."""
    variable = "threadIdx" if "workitem" in call.name else "blockIdx" if "_id_" in call.name else "blockDim"
    return Operand(call.node, UNSIGNED, tree.OperatorExpr(tables.POSITIONS[variable], (AXES[call.name[-1]],)))


def _trap(frame: Frame, call: NamedCall) -> Operand:
    frame.statements.append(tree.JumpStmt("nowhere"))
    return Operand(call.node)


def _plain(frame: Frame, call: NamedCall) -> Operand:
    """Models a function that has no barrier, and changes only what its arguments point to."""
    for argument in call.arguments:
        argument.test_for_null()
    arguments = [frame.argument(each) for each in call.arguments]
    return Operand(call.node, ANYTHING, frame.save(tree.OpaqueCallExpr("plain", arguments, ANYTHING, call.node.span)))


_FUNCTIONS: Final[dict[str, Callable[[Frame, NamedCall], Operand | None]]] = {
    "barrier": _barrier,
    "fence": _fence,
    "atomic": _atomic,
    "warp barrier": warps.barrier,
    "exchange": warps.exchange,
    "pipeline": copies.pipeline_function,
    "position": _position,
    "product": _product,
    "address": _address,
    "vector": _vector,
    "move": _move,
    "lane": lambda _, call: Operand(call.node, UNSIGNED, LANE),
    "texture": _texture,
    "trap": _trap,
    "plain": _plain,
}
