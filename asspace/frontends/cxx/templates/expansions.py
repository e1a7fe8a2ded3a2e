"""Pack expansion: a pattern is read once for each element, in a scope where the pack's name means that element."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from asspace.frontends.cxx.context.kinds import PACK, UNKNOWN_TYPE, expansion_of, is_expansion
from asspace.frontends.cxx.context.scopes import Meaning, Scope, VariablePack
from asspace.frontends.cxx.syntax.parser import Node
from asspace.model.types import Type

EXPANSION = "parameter_pack_expansion"
_NAMES = frozenset({"identifier", "type_identifier", "namespace_identifier"})


class PackElement(NamedTuple):
    scope: Scope
    is_open: bool
    """Whether the element stands for any number of elements, since the pack's arguments are not known."""


def elements(pattern: Node, scope: Scope) -> list[PackElement]:
    packs = {name: members for name in _unexpanded_names(pattern) if (members := members_of(name, scope)) is not None}
    shapes = {tuple(is_open for _, is_open in members) for members in packs.values()}
    if len(shapes) != 1:
        return [PackElement(scope.inner(dict.fromkeys(packs, UNKNOWN_TYPE)), True)]
    return [
        PackElement(scope.inner({name: members[index][0] for name, members in packs.items()}), is_open)
        for index, is_open in enumerate(shapes.pop())
    ]


def names_pack(pattern: Node, scope: Scope) -> bool:
    return any(members_of(name, scope) is not None for name in _unexpanded_names(pattern))


def members_of(name: str, scope: Scope) -> list[tuple[Meaning, bool]] | None:
    """The meaning of each element of a pack, and whether it is open. Returns None if the name is not a pack."""
    pack = scope.local(name)
    if isinstance(pack, VariablePack):
        return list(zip(map(scope.local, pack.elements), map(is_expansion, pack.types), strict=True))
    if isinstance(pack, Type) and pack.kind == PACK:
        return [(each.base, True) if is_expansion(each) else (each, False) for each in pack.params]
    return None


def _unexpanded_names(pattern: Node) -> Iterator[str]:
    pending = [pattern]
    while pending:
        node = pending.pop()
        if node.kind in _NAMES:
            yield node.word
        elif node.kind not in (EXPANSION, "fold_expression") and not is_pack_size(node):
            pending += node.children


def is_pack_size(node: Node) -> bool:
    return node.kind == "sizeof_expression" and node.text.rows[node.row + 1] == "..."


def types(pattern: Node, scope: Scope, read: Callable[[Scope], Type]) -> list[Type]:
    return [expansion_of(read(inner)) if is_open else read(inner) for inner, is_open in elements(pattern, scope)]


def declares_pack(parameter: Node) -> bool:
    """Whether a parameter of a function or a template is a pack."""
    if parameter.kind.startswith("variadic"):
        return True
    written = parameter.get("type")
    after = parameter.text.tokens[written.last_row + 1 : parameter.last_row + 1] if written else ()
    return "..." in takewhile(lambda word: word not in ("(", "[", "="), (token.value for token in after))
