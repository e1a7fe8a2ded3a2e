"""`vec` and `marray`. The front end treats them as unknown types, but knows that they hold their own elements."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import FOREIGN, NUMBERS, constant_in, constant_type, unknown_named
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.syntax.parser import Node
from asspace.ir import tree
from asspace.ir.tree import Expr
from asspace.model.arithmetic import SCALARS, vector_of
from asspace.model.record_layout import RecordShape
from asspace.model.types import ANYTHING, RECORD, UNKNOWN, Type, array_of

_NAME: Final = "sycl::vec"
_ALIAS: Final = re.compile(r"m?(s?char|u?(?:char|short|int|long)|half|float|double|bool)(2|3|4|8|16)")
_COMPONENTS: Final = {name: at for names in ("xyzw", "rgba") for at, name in enumerate(names)} | {
    f"s{at:X}": at for at in range(16)
}
_COPIES: Final = frozenset({"convert", "as", "size", "byte_size", "get_count", "get_size"})


def is_class(name: str) -> bool:
    return name in ("vec", "marray") or _ALIAS.fullmatch(name) is not None


def class_type(name: str, arguments: Sequence[Type] | None) -> Type:
    """The type of a `vec` or an `marray`.

    Its `params` are the element, and the vector or array with the same layout.
    """
    item, length = (*(arguments or ()), ANYTHING, ANYTHING)[:2]
    if alias := _ALIAS.fullmatch(name):
        element = re.sub("^u", "unsigned ", alias[1].replace("schar", "signed char"))
        item, length = SCALARS[element], constant_type(alias[2])
    item = item if item.kind in NUMBERS else ANYTHING
    count = known if isinstance(known := constant_in(length), int) else None
    storage = array_of(item, count) if name.startswith("m") else vector_of(item, count)
    return unknown_named(_NAME, FOREIGN)._replace(space="", params=(item, storage))


def shape(type_: Type) -> RecordShape | None:
    return RecordShape([("data", type_.params[1])]) if type_.name == _NAME else None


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
    """An element of a vector. In the tree, a vector is a struct that holds an array."""
    item = vector.type.params[0].qualified(vector.type.space, vector.type.quals)
    if not vector.is_lvalue:
        return Operand(node, item)
    array = array_of(item, vector.type.params[1].length)
    holder = Type(RECORD, _NAME, params=vector.type.params)
    elements = frame.load(frame.member(vector.term, holder, "data", array, node.span), array, node.span)
    return Operand(node, item, tree.OffsetExpr(elements, index, item), is_lvalue=True, is_indirect=vector.is_indirect)
