"""Template arguments, which may be types, constants or templates."""

from __future__ import annotations

from asspace.frontends.cxx.context.frames import Frame
from asspace.frontends.cxx.context.kinds import (
    PACK,
    TEMPLATE,
    UNKNOWN_TYPE,
    constant_type,
)
from asspace.frontends.cxx.context.scopes import Bound, LibraryClass, Scope
from asspace.frontends.cxx.sema import lookup, typenames
from asspace.frontends.cxx.syntax.declared import (
    parts_of,
)
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.repairs import WRAPPER
from asspace.frontends.cxx.templates import traits
from asspace.model.types import (
    ARRAY,
    FUNCTION,
    UNKNOWN,
    Type,
)

_TYPE_NAMES = frozenset({"identifier", "type_identifier", "qualified_identifier", "template_type"})


def argument_of(node: Node, scope: Scope) -> Type:
    """A template argument. The grammar cannot tell whether a name is a type, a constant or a template."""
    if node.kind == "template_type" and node.text.rows[node.row].startswith(WRAPPER):
        node = node["arguments"].children[0]
    inner = node["type"] if node.kind == "type_descriptor" and len(node.children) == 1 else node
    if inner.kind in _TYPE_NAMES:
        parts = parts_of(inner)
        meaning = lookup.meaning_of(parts, scope)
        entity = typenames.type_declaration(meaning) if isinstance(meaning, list) else meaning
        if not parts[-1].arguments:
            if isinstance(meaning, Type):
                return UNKNOWN_TYPE if meaning.kind == PACK else meaning
            if isinstance(entity, LibraryClass) and entity.is_template:
                return Type(TEMPLATE, parts[-1].name, key=scope.state.key_of(entity))
            if isinstance(entity, Bound) and entity.declared.templates:
                return Type(TEMPLATE, parts[-1].name, key=scope.state.key_of(entity))
        if meaning is None or typenames.names_type(meaning):
            return typenames.specified(inner, scope)
    elif node.kind == "type_descriptor":
        # The grammar takes `f()` and `table[0]` for types.
        type_ = typenames.described(node, scope)
        if type_.kind not in (FUNCTION, ARRAY) or not _may_be_value(node, scope):
            return type_
        if not (expression := node.as_expression()):
            return UNKNOWN_TYPE
        inner = expression
    elif node.kind.endswith(("_type", "_specifier")) or node.kind == "decltype":
        return typenames.specified(node, scope)
    value = traits.constant_of(Frame(scope).evaluate(inner), scope.state)
    return UNKNOWN_TYPE if value is None else constant_type(value)


def _may_be_value(descriptor: Node, scope: Scope) -> bool:
    name = descriptor["type"]
    if name.kind not in _TYPE_NAMES:
        return False
    type_ = typenames.specified(name, scope)
    is_tag = traits.value_of_tag(type_, scope.state) is not None
    return is_tag or (type_.kind == UNKNOWN and not scope.local(name.word))
