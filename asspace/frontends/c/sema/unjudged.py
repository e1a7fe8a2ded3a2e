"""Records the pointers that meet something of unknown type. No check can judge those, so no fix may change them."""

from collections.abc import Iterable

from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.sema.symbols import INVALID
from asspace.frontends.c.syntax.nodes import Node
from asspace.model import spaces
from asspace.model.types import ARRAY, POINTER, UNKNOWN, Type
from asspace.model.units import UnjudgedPointer


def note_unjudged(cx: Context, node: Node, types: Iterable[Type]) -> None:
    """Records each pointer among `types` as one that could not be judged at a node."""
    for type_ in types:
        if pointed_to := _spaces_pointed_to(type_):
            cx.unjudged.add(UnjudgedPointer(node.coord.span(), pointed_to))


def note_meeting(cx: Context, node: Node, one: Type, other: Type) -> None:
    """Records a pointer that must agree with an unknown type, and so cannot be judged."""
    for own, partner in ((one, other), (other, one)):
        if own.kind in (POINTER, ARRAY) and is_undecided(partner):
            note_unjudged(cx, node, [own])


def is_undecided(type_: Type) -> bool:
    """Whether a type may be a pointer to any address space."""
    return (type_.kind == UNKNOWN and type_ is not INVALID) or spaces.UNKNOWN in _spaces_pointed_to(type_)


def _spaces_pointed_to(type_: Type) -> tuple[str, ...]:
    return (type_.pointee.space, *_spaces_pointed_to(type_.pointee)) if type_.kind in (POINTER, ARRAY) else ()
