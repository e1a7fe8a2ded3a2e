"""`vec` and `marray`. They are unknown types to the front end, but are known to hold their elements."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import FOREIGN, NUMBERS, unknown_named
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.syntax.parser import Node
from asspace.ir import tree
from asspace.ir.tree import Expr
from asspace.model.arithmetic import SCALARS
from asspace.model.types import ANYTHING, RECORD, UNKNOWN, Type, array_of

_NAME: Final = "sycl::vec"
_ALIAS: Final = re.compile(r"m?(s?char|u?(?:char|short|int|long)|half|float|double|bool)(?:2|3|4|8|16)")
_COMPONENTS: Final = {name: at for names in ("xyzw", "rgba") for at, name in enumerate(names)} | {
    f"s{at:X}": at for at in range(16)
}
_COPIES: Final = frozenset({"convert", "as", "size", "byte_size", "get_count", "get_size"})


def is_class(name: str) -> bool:
    return name in ("vec", "marray") or _ALIAS.fullmatch(name) is not None


def class_type(name: str, arguments: Sequence[Type] | None) -> Type:
    alias = _ALIAS.fullmatch(name)
    item = SCALARS.get(alias[1], ANYTHING) if alias else arguments[0] if arguments else ANYTHING
    return unknown_named(_NAME, FOREIGN)._replace(space="", params=(item if item.kind in NUMBERS else ANYTHING,))


def is_vector(type_: Type) -> bool:
    return type_.kind == UNKNOWN and type_.name == _NAME


def member_call(frame: Frame, call: NamedCall, vector: Operand) -> Operand | None:
    if call.name in _COMPONENTS:
        return element(frame, call.node, vector, _COMPONENTS[call.name])
    if call.name not in _COPIES:
        return None
    frame.read(vector)
    return Operand(call.node)


def element(frame: Frame, node: Node, vector: Operand, index: Expr) -> Operand:
    """In the tree a vector is a struct that holds an array."""
    item = vector.type.params[0].qualified(vector.type.space, vector.type.quals)
    if not vector.is_lvalue:
        return Operand(node, item)
    array = array_of(item, None)
    elements = frame.load(frame.member(vector.term, Type(RECORD, _NAME), "data", array, node.span), array, node.span)
    return Operand(node, item, tree.OffsetExpr(elements, index, item), is_lvalue=True, is_indirect=vector.is_indirect)
