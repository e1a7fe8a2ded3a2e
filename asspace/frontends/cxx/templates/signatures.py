"""The types of functions, with placeholders for the parameters of their templates."""

from __future__ import annotations

from asspace.frontends.cxx.context.kinds import AUTO, FOREIGN, PLACEHOLDER, UNKNOWN_TYPE, same
from asspace.frontends.cxx.context.scopes import Bound, Scope
from asspace.frontends.cxx.syntax.declared import Declared
from asspace.frontends.cxx.templates import parameters
from asspace.model.types import CONST, FUNCTION, UNKNOWN, Type


def function_type(declared: Declared, scope: Scope) -> Type:
    if declared.node.kind != "lambda_expression":
        return scope.state.sema.declared_type(declared.node, declared.declarator, scope)
    if not declared.function:
        return Type(FUNCTION, base=AUTO)
    type_ = scope.state.sema.declared_type(declared.node, declared.declarator, scope)
    return type_ if declared.function.child("trailing_return_type") else type_._replace(base=AUTO)


def pattern_of(bound: Bound) -> Type:
    """A function's type with placeholders for its template's parameters."""
    declared, outer = bound
    if known := outer.state.patterns.get(bound):
        return known
    with outer.state.substitution():
        type_ = outer.state.remember(
            ("pattern", bound), lambda: function_type(declared, parameters.as_pattern(declared, outer, PLACEHOLDER))
        )
    if isinstance(type_, Type) and type_.kind == FUNCTION:
        return outer.state.patterns.setdefault(bound, type_)
    return Type(FUNCTION, base=UNKNOWN_TYPE)


def same_head(one: Declared, other: Declared) -> bool:
    """Whether both or neither are templates, with the same kinds of parameters and the same conditions.

    Overloads may differ in nothing but an `enable_if` in their result or among those parameters.
    """
    return bool(one.templates) == bool(other.templates) and _head(one) == _head(other)


def _head(declared: Declared) -> list[object]:
    listed = parameters.parameters_of(declared)
    positions = {each.name: position for position, each in enumerate(listed)}
    trailing = declared.function and declared.function.child("trailing_return_type")
    types = [*(each.node.get("type") for each in listed), trailing or declared.node.get("type")] if listed else []
    words = (word for node in types if node and ("<" in node.words or "(" in node.words) for word in node.words)
    return [*((each.is_pack, bool(each.takes_type)) for each in listed), *(positions.get(word, word) for word in words)]


def same_signature(one: Type, other: Type) -> bool:
    """Whether two function types have the same signature, however their template parameters are named."""

    def comparable(type_: Type) -> Type:
        if type_.kind == UNKNOWN and not type_.base:
            return type_._replace(name="") if type_.unknown_kind != FOREIGN else type_
        base = type_.base and comparable(type_.base)
        return type_._replace(base=base, params=tuple(map(comparable, type_.params)))

    return (one.space, one.quals, len(one.params)) == (other.space, other.quals, len(other.params)) and all(
        same(comparable(mine), comparable(theirs)) for mine, theirs in zip(one.params, other.params, strict=True)
    )


def object_type(bound: Bound, function: Type) -> Type | None:
    """What `this` points to, for a member function that is not static."""
    owner, dialect = bound.scope.owner, bound.scope.state.dialect
    space = function.space if dialect.language.has_member_spaces and function.space else dialect.pointee_space
    if closure := bound.scope.closure:
        return closure.type.qualified(space, CONST)
    return owner.type.qualified(space, function.quals) if owner and "static" not in bound.declared.specifiers else None
