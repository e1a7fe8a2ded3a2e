"""What the runtime's functions do with memory. They are listed in cuda_runtime.toml."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final

from asspace import dialects
from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.libraries import host_memory
from asspace.frontends.cxx.libraries.cuda import pools
from asspace.frontends.cxx.syntax.parser import Node
from asspace.ir import tree
from asspace.ir.graph import Static
from asspace.model.allocations import COPY_AS_DEVICE, COPY_AS_HOST, DEVICE, FILL, MANAGED, PINNED, RUNTIME, SYMBOL
from asspace.model.spaces import GLOBAL, GLOBAL_DEVICE, GLOBAL_HOST
from asspace.model.types import ARRAY, POINTER

_DATA: Final = dialects.read_table("cuda_runtime")
FUNCTIONS: Final[dict[str, list[str]]] = {
    prefix + name: roles for name, roles in _DATA["runtime"].items() for prefix in ("cuda", "hip")
}
_C_FUNCTIONS: Final = re.compile(_DATA["c_functions"])
DIRECTION: Final = re.compile(r"(?:cuda|hip)Memcpy(Host|Device)To(Host|Device)")
_SIDES: Final = {"Host": COPY_AS_HOST, "Device": COPY_AS_DEVICE}
_SPACES: Final = {DEVICE: GLOBAL_DEVICE, PINNED: GLOBAL_HOST, MANAGED: GLOBAL, RUNTIME: GLOBAL}
_MAY_CHANGE: Final = ("", "destination", COPY_AS_DEVICE, COPY_AS_HOST, FILL)
"""The roles of the arguments whose memory may hold other pointers afterwards."""


def call(frame: Frame, named: NamedCall) -> Operand | None:
    node, name, arguments = named.node, named.name, named.arguments
    roles = FUNCTIONS.get(name, ())
    if not roles or len(arguments) < len(roles):
        return host_memory.pass_by_value(frame, node, arguments) if _C_FUNCTIONS.fullmatch(name) else None
    direction = next(filter(None, (DIRECTION.fullmatch(str(each.constant)) for each in arguments)), None)
    for role, argument in zip(roles, arguments, strict=False):
        if role in (*_SPACES, "pool", "variable"):
            _allocate(frame, node, name, _kind(frame, role, arguments), argument)
        elif role in ("source", "destination") and direction:
            host_memory.use(frame, node, _SIDES[direction[1 if role == "source" else 2]], argument, direction[0])
        elif role not in ("source", "destination", ""):
            host_memory.use(frame, node, role, argument, name)
    frame.needs_analysis = True
    others = [each for at, each in enumerate(arguments) if at >= len(roles) or roles[at] in _MAY_CHANGE]
    return host_memory.pass_by_value(frame, node, others)


def _kind(frame: Frame, role: str, arguments: Sequence[Operand]) -> str:
    """A call that names no pool takes the device's own. On the host, a managed variable's name is no `SYMBOL`."""
    if role == "pool":
        return DEVICE if len(arguments) < 4 or pools.is_on_device(frame, arguments[2]) else RUNTIME
    if role == "variable":
        return DEVICE if arguments[1:] and _is_symbol(arguments[1].term) else RUNTIME
    return role


def _is_symbol(value: tree.Expr) -> bool:
    match tree.root_of(value):
        case tree.SavedExpr(inner) | tree.CastExpr(inner):
            return _is_symbol(inner)
        case tree.ReadExpr(inner, type_) if type_.kind == ARRAY:
            return _is_symbol(inner)
        case Static(kind=kind):
            return kind == SYMBOL
    return False


def _allocate(frame: Frame, node: Node, name: str, kind: str, place: Operand) -> None:
    if place.type.kind in (POINTER, ARRAY) and place.type.pointee.kind == POINTER:
        memory = host_memory.allocated(frame, node, name, _SPACES[kind], kind)
        frame.store(frame.read(place), place.type.pointee, memory, place.node.span)
    else:
        frame.forget([place])
