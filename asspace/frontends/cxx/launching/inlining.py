"""Expands the host's small helpers and constructors, whose bodies are not instantiated."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Final

from asspace.frontends.cxx.context.kinds import referent
from asspace.frontends.cxx.context.scopes import Bound
from asspace.frontends.cxx.launching.operations import Composite, Moment, Real, Value, is_sizes
from asspace.frontends.cxx.sema import members, typenames
from asspace.frontends.cxx.syntax.declared import CONSTRUCTOR, initializer_of, name_in
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import classes, parameters, signatures
from asspace.model.types import FLOAT, INTEGER, UNKNOWN, Type

if TYPE_CHECKING:
    from asspace.frontends.cxx.launching.values import HostValues

_MAX_CALLS: Final = 200
"""The most calls that are expanded for one launch. Later ones give unknown values, which leaves nothing unchecked."""


class Inliner:
    """Expands the calls in the values of one launch."""

    def __init__(self, values: HostValues) -> None:
        self._values, self._calls = values, 0

    def constructed(self, type_: Type, given: Sequence[Value], at: Moment) -> Value:
        """The value of a new aggregate, or of an object whose constructor only initialises its members."""
        if not (class_ := classes.class_of(type_, at.scope.state)):
            return None
        declared = class_.declared.members
        if not (constructors := declared.get(CONSTRUCTOR)):
            fields = [name for name, each in declared.items() if is_data_member(Bound(each[0], class_.scope))]
            return None if class_.bases else Composite(tuple(given), tuple(fields))
        fitting = [each for each in constructors if len(each.parameters) == len(given)]
        if len(fitting) != 1 or not (body := fitting[0].body) or body.children:
            return None
        inner = self._inside(Bound(fitting[0], class_.scope), given, at)
        listed = fitting[0].node.child("field_initializer_list")
        if not (inner and listed):
            return None
        values = tuple(self._values.of(each.children[-1], inner) for each in listed.children)
        return Composite(values, tuple(each.word for each in listed.children))

    def _inside(self, function: Bound, given: Sequence[Value], at: Moment) -> Moment | None:
        """The moment at the start of a function's body, with its parameters bound. It is None for a recursive call."""
        declared, scope = function
        bound = {}
        for parameter, value in zip(declared.parameters, given, strict=True):
            if name := name_in(parameter.get("declarator")):
                type_ = typenames.declared_type(parameter, parameter.get("declarator"), scope)
                bound[name.word] = self._values.converted(type_, [value], at)
        return None if declared.node in at.helpers else Moment(scope, 0, bound, (*at.helpers, declared.node))

    def result(self, helper: Bound, explicit: Sequence[Type], given: Sequence[Value], at: Moment) -> Value:
        declared, self._calls = helper.declared, self._calls + 1
        if self._calls > _MAX_CALLS:
            return None
        scope = parameters.as_pattern(declared, helper.scope).inner(parameters.explicit_bindings(declared, explicit))
        if declared.node.is_broken or not (inner := self._inside(Bound(declared, scope), given, at)):
            return None
        value = self._returned(declared.node["body"].children, inner)
        specifier = declared.node.get("type")
        return self._values.converted(typenames.specified(specifier, scope), [value], inner) if specifier else None

    def _returned(self, statements: Sequence[Node], at: Moment) -> Value:
        """The value that a helper's statements return. They may declare, assert and branch, but not loop or assign."""
        for position, node in enumerate(statements, 1):
            rest = statements[position:]
            if node.kind == "return_statement" and node.children:
                return self._values.of(node.children[0], at)
            if node.kind in ("compound_statement", "else_clause"):
                return self._returned([*node.children, *rest], at)
            if node.kind == "if_statement":
                arms = (node["consequence"], node.get("alternative"))
                one, other = (self._returned([arm, *rest] if arm else rest, at) for arm in arms)
                return self._values.chosen(self._values.of(node["condition"], at), one, other)
            if node.kind == "declaration":
                for declarator in node.every("declarator"):
                    name, written = name_in(declarator), initializer_of(node, declarator)
                    if not (name and written) or name.word in at.bound:
                        return None
                    type_ = typenames.declared_type(node, declarator, at.scope)
                    value = self._values.converted(type_, [self._values.of(written, at)], at)
                    at = at._replace(bound={**at.bound, name.word: value})
            elif node.word not in ("assert", "static_assert"):
                return None
        return None


def may_compute(helper: Bound, given: Sequence[Value]) -> bool:
    """Whether a helper is defined, takes only numbers and sizes, and may be the overload for these arguments."""
    if not helper.declared.body or len(helper.declared.parameters) != len(given):
        return False
    types = map(referent, signatures.pattern_of(helper).params)
    return all(
        type_.kind == UNKNOWN or (type_.kind == FLOAT) == isinstance(value, Real)
        if type_.kind in (INTEGER, FLOAT, UNKNOWN)
        else is_sizes(type_)
        for type_, value in zip(types, given, strict=False)
    )


def is_data_member(bound: Bound) -> bool:
    return bound.declared.kind == "variable" and members.is_field(bound)
