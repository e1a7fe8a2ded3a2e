"""What the functions of the runtime and the driver do with memory. They are listed in cuda_runtime.toml."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Final

from asspace import dialects
from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.libraries import host_memory
from asspace.frontends.cxx.libraries.cuda import pools
from asspace.frontends.cxx.sema import packs
from asspace.frontends.cxx.sema.fundamental import VOID_TYPE
from asspace.frontends.cxx.syntax.parser import Node
from asspace.ir import tree
from asspace.ir.graph import Static
from asspace.model.allocations import (
    COPY_AS_DEVICE,
    COPY_AS_HOST,
    DEVICE,
    DEVICE_ADDRESS,
    FILL,
    FREE_DEVICE,
    FREE_PINNED,
    MANAGED,
    PINNED,
    RUNTIME,
    SYMBOL,
)
from asspace.model.arithmetic import SCALARS
from asspace.model.spaces import GLOBAL, GLOBAL_DEVICE, GLOBAL_HOST
from asspace.model.types import ARRAY, INTEGER, POINTER, pointer_to

_DATA: Final = dialects.read_table("cuda_runtime")
FUNCTIONS: Final[dict[str, list[str]]] = {
    form.format(name): roles
    for table, forms in (("runtime", ("cuda{}", "hip{}")), ("driver", ("cu{}", "cu{}_v2", "hip{}")))
    for name, roles in _DATA[table].items()
    for form in forms
}
_DEFAULT_KINDS: Final = {
    prefix + name: f"{prefix}Memcpy{kind}"
    for name, kind in _DATA["default_kinds"].items()
    for prefix in ("cuda", "hip")
}
_KIND_AT: Final = 4
_POINTER: Final = pointer_to(VOID_TYPE)
TYPES: Final = {
    DEVICE_ADDRESS: SCALARS["unsigned long long"].named(DEVICE_ADDRESS),
    "hipDeviceptr_t": _POINTER.named("hipDeviceptr_t"),
}
FREES: Final = {name: roles[0] for name, roles in FUNCTIONS.items() if roles in ([FREE_DEVICE], [FREE_PINNED])}
_C_FUNCTIONS: Final = re.compile(_DATA["c_functions"])
DIRECTION: Final = re.compile(r"(?:cuda|hip)Memcpy(Host|Device)To(Host|Device)")
_SIDES: Final = {"Host": COPY_AS_HOST, "Device": COPY_AS_DEVICE}
_SPACES: Final = {DEVICE: GLOBAL_DEVICE, PINNED: GLOBAL_HOST, MANAGED: GLOBAL, RUNTIME: GLOBAL}
_MAY_CHANGE: Final = ("", "destination", COPY_AS_DEVICE, COPY_AS_HOST, FILL)
"""The roles of the arguments whose memory may hold other pointers afterwards."""


def call(frame: Frame, named: NamedCall) -> Operand | None:
    node, name, arguments = named.node, named.name, named.arguments
    if name in _DATA["module_launches"]:
        frame.statements += [frame.read(each) for each in arguments]
        return Operand(node)
    roles = FUNCTIONS.get(name, ())
    if not roles or len(arguments) < len(roles):
        return host_memory.pass_by_value(frame, node, arguments) if _C_FUNCTIONS.fullmatch(name) else None
    kinds = [str(each.constant) for each in arguments]
    is_default = (
        name in _DEFAULT_KINDS and len(kinds) <= _KIND_AT and not any(packs.is_open(each.node) for each in arguments)
    )
    direction = next(filter(None, map(DIRECTION.fullmatch, [_DEFAULT_KINDS[name]] if is_default else kinds)), None)
    arguments = [_as_pointer(frame, each) if role else each for each, role in zip_longest(arguments, roles)]
    for role, argument in zip(roles, arguments, strict=False):
        if role in (*_SPACES, "pool", "variable"):
            _allocate(frame, node, name, _kind(frame, role, arguments), argument)
        elif role in ("source", "destination") and direction:
            side = _SIDES[direction[1 if role == "source" else 2]]
            host_memory.use(frame, node, side, argument, name if is_default else direction[0])
        elif role not in ("source", "destination", ""):
            host_memory.use(frame, node, role, argument, name)
    frame.needs_analysis = True
    others = [each for at, each in enumerate(arguments) if at >= len(roles) or roles[at] in _MAY_CHANGE]
    return host_memory.pass_by_value(frame, node, others)


def _as_pointer(frame: Frame, address: Operand) -> Operand:
    """Casts an integer argument to a pointer, since the driver API passes device addresses as integers."""
    if address.type.kind != INTEGER:
        return address
    frame.casts_integers = True
    return Operand(
        address.node, _POINTER, tree.CastExpr(frame.read(address), address.type, _POINTER, address.node.span)
    )


def _kind(frame: Frame, role: str, arguments: Sequence[Operand]) -> str:
    """The kind of memory that an allocating call gives.

    A call that names no pool uses the device's own. A variable is known to be device memory only if its name is a
    `SYMBOL` on the host, which a managed variable's is not.
    """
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
    if place.type.kind in (POINTER, ARRAY) and place.type.pointee.kind in (POINTER, INTEGER):
        frame.casts_integers |= place.type.pointee.kind == INTEGER
        memory = host_memory.allocated(frame, node, name, _SPACES[kind], kind)
        frame.store(frame.read(place), place.type.pointee, memory, place.node.span)
    else:
        frame.forget([place])
