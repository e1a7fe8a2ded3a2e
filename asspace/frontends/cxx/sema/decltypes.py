"""The type of an expression, as `decltype` and `typeof` give it."""

from __future__ import annotations

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import (
    PLACEHOLDER,
    UNKNOWN_TYPE,
    contains,
    reference_to,
)
from asspace.frontends.cxx.context.scopes import LocalVariable, Scope
from asspace.frontends.cxx.sema import lookup
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.shapes import NAMES, printed
from asspace.model import spaces
from asspace.model.spaces import DEFAULT
from asspace.model.types import (
    REFERENCE,
    UNKNOWN,
    Type,
)


def decltype(node: Node, scope: Scope) -> Type:
    """Also handles GNU's `typeof`, which never gives a reference."""
    if any(isinstance(named := scope.local(word), LocalVariable) and named.dependence for word in node.words):
        return UNKNOWN_TYPE
    inner, frame, this = node.children[0], Frame(scope), scope.enclosing_object()
    if this and inner.kind not in NAMES:  # A member's bare name gives the type that it is declared with.
        frame.this = Operand(inner, this, is_lvalue=True)
    operand = frame.evaluate(inner)
    scope.state.doubts += inner.kind != "identifier"
    is_gnu = node.word != "decltype"
    type_ = operand.type if is_gnu else declared_type_of(operand)
    if type_.kind == UNKNOWN or contains(type_, PLACEHOLDER):
        return UNKNOWN_TYPE
    if type_.kind == REFERENCE:
        return type_
    if frame.dialect.includes(type_.space, DEFAULT) and type_.space == spaces.PRIVATE:
        type_ = type_.in_space(DEFAULT)  # Metal's `thread` is the absence of a space.
    shown = printed(inner, _implicit_members(inner, scope) if this and scope.state.library.checks_types else set())
    return type_.named(f"{'typeof ' if is_gnu else 'decltype'}({shown})")


def _implicit_members(node: Node, scope: Scope) -> set[int]:
    """The rows at which an expression names a member of `*this` without saying so."""
    rows, tokens = set(), node.text.tokens
    for row, word in enumerate(node.words, node.row):
        is_bare = word.isidentifier() and tokens[row - 1].value not in (".", "->", "::")
        if is_bare and isinstance(found := lookup.unqualified(word, scope), list) and found:
            declared, home = found[0]
            if home.owner and declared.kind in ("variable", "function") and "static" not in declared.specifiers:
                rows.add(row)
    return rows


def declared_type_of(operand: Operand) -> Type:
    """`decltype`'s rule: the declared type of a name or a member, and a reference for any other lvalue."""
    kind, type_ = operand.node.kind, operand.type
    if operand.variable and kind in NAMES:
        return operand.variable.type
    if type_.kind == UNKNOWN:
        return UNKNOWN_TYPE
    if kind == "field_expression":
        return type_.in_space(DEFAULT)
    return reference_to(type_) if operand.is_lvalue and kind not in NAMES else type_
