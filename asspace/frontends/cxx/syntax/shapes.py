"""What the shape of an expression or a statement tells, without any lookup."""

from __future__ import annotations

from collections.abc import Set

from asspace.frontends.cxx.syntax.declared import parts_of
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.words import MEMBER_POINTER_SIGNS
from asspace.model.tokens import Token

NAMES = frozenset({"identifier", "qualified_identifier", "template_function", "type_identifier", "template_type"})


def printed(node: Node, members: Set[int] = frozenset()) -> str:
    """Prints an expression as Clang does, with spaces only around binary operators and after commas.

    The rows in `members` get `this->` in front.
    """
    if node.kind == "binary_expression":
        return f"{printed(node['left'], members)} {node['operator'].word} {printed(node['right'], members)}"
    if node.kind == "parenthesized_expression":
        return f"({printed(node.children[0], members)})"
    words = ("this->" * (row in members) + word for row, word in enumerate(node.words, node.row))
    return "".join(words).replace(",", ", ")


_CONVERSIONS = frozenset({"to_global", "to_local", "to_private"})


def location(node: Node) -> Token:
    """Where Clang points at an expression as a whole: at its operator or member, or else at its start."""
    if node.kind == "call_expression" and node["function"].kind == "field_expression":
        node = node["function"]
    elif node.kind == "call_expression" and node.word in _CONVERSIONS and node["arguments"].children:
        return node["arguments"].children[0].token
    if node.kind == "field_expression" and node["operator"].word not in MEMBER_POINTER_SIGNS:
        return parts_of(node["field"])[-1].node.token
    if node.kind in ("binary_expression", "assignment_expression", "update_expression", "field_expression"):
        return node["operator"].token
    return node.token


def is_whole_statement(node: Node) -> bool:
    """Whether a statement parsed, not counting nested ones. Text right after an error may be half a statement."""
    before = next((row for row in reversed(node.text.rows[max(0, node.row - 64) : node.row]) if row), "").rpartition(
        " "
    )[2]
    if before not in (";", "{", "}", ")", "(", ":", "else", "do", "try"):
        return False
    inner = [child for child in node.children if child.is_broken] if node.is_broken else None
    is_nesting = node.kind in ("compound_statement", "case_statement")
    return (
        inner is None
        or is_nesting
        or (bool(inner) and all(child.kind.endswith(("_statement", "else_clause")) for child in inner))
    )
