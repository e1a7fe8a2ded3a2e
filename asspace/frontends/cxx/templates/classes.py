"""The instances of class templates, and which specialisation each is."""

from __future__ import annotations

from collections.abc import Sequence

from asspace.frontends.cxx.context.kinds import DEPENDENT, ILL_FORMED, flattened, is_ill_formed, unknown_named
from asspace.frontends.cxx.context.scopes import Bound, Class
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import expansions, parameters, specializations
from asspace.model.types import RECORD, Tag, Type

TO_DEDUCE = unknown_named("<deduced>", DEPENDENT)
"""A class template argument that is yet to be deduced from a constructor call."""


def class_type(bound: Bound, arguments: Sequence[Type] | None) -> Type:
    """The type of a class. Without a list, a template's arguments are unknown until a constructor deduces them."""
    declared, outer = bound
    if arguments is None:
        complete = (TO_DEDUCE,) * len(parameters.parameters_of(declared))
    else:
        given = [parameters.coarsened("T", each, outer.state, keeps_constants=True) for each in arguments]
        complete = flattened(parameters.bound_arguments(declared, parameters.with_arguments(declared, outer, given)))
        if any(map(is_ill_formed, complete)):
            return ILL_FORMED
    name = "::".join((*outer.enclosing_namespace(), declared.name)) if declared.name else ""
    tag: Tag = "union" if declared.node.kind == "union_specifier" else "struct"
    return Type(RECORD, name, params=complete, key=outer.state.key_of(bound), tag=tag)


def class_of(type_: Type, state: SectionState) -> Class | None:
    """The class of a type, or None if it has no definition at hand or it is not known which specialisation applies."""
    found = alternatives(type_, state)
    return found[0] if len(found) == 1 else None


def alternatives(type_: Type, state: SectionState) -> list[Class]:
    """The classes that a type may stand for: one for each definition that may apply."""
    bound = state.entities.get(type_.key) if type_.kind == RECORD else None
    if not isinstance(bound, Bound):
        return []
    key = (type_.key, type_.params)
    if key not in state.classes:
        state.classes[key] = []
        chosen = [each for each in specializations.select(bound, type_.params) if each.declared.body]
        whole = class_type(bound, None)._replace(params=type_.params)
        state.classes[key] = [_define(each, whole, is_distinct=len(chosen) > 1) for each in chosen]
        for class_ in state.classes[key]:
            class_.is_alternative = len(chosen) > 1
    return state.classes[key]


def pattern_class(bound: Bound) -> Class:
    """The uninstantiated class of exactly this declaration, even if its name would select a specialisation."""
    declared, outer = bound
    scope = parameters.as_pattern(declared, outer)
    type_ = class_type(bound, flattened(parameters.bound_arguments(declared, scope)))
    class_ = None if parameters.specializes(declared) else class_of(type_, outer.state)
    return (
        class_ if class_ and class_.declared is declared else _define(Bound(declared, scope), type_, is_distinct=True)
    )


def _define(definition: Bound, type_: Type, *, is_distinct: bool) -> Class:
    """Makes a class. A distinct one gets its own type, which leads to it without a choice among specialisations."""
    state = definition.scope.state
    type_ = type_._replace(key=state.key_of(definition)) if is_distinct else type_
    class_ = Class(definition.declared, type_, definition.scope)
    state.classes[type_.key, type_.params] = [class_]
    was_open, class_.is_open = class_.is_open, True

    def add_bases() -> None:
        clause = class_.declared.node.child("base_class_clause")
        written = (node for node in (clause.children if clause else ()) if node.kind != "access_specifier")
        bases = [class_of(each, state) for node in written for each in _bases(node, definition)]
        class_.bases = [base for base in bases if base and not derives_from(base, class_)]
        class_.is_open = was_open or any(base is None or base.is_open for base in bases)

    with state.substitution():
        state.remember(class_, add_bases)
    return class_


def _bases(node: Node, definition: Bound) -> list[Type]:
    read = definition.scope.state.sema.specified_type
    if node.text.rows[node.last_row + 1] == "...":
        return expansions.types(node, definition.scope, lambda inner: read(node, inner))
    return [read(node, definition.scope)]


def derives_from(class_: Class, base: Class) -> bool:
    return base in lineage(class_)


def lineage(class_: Class) -> list[Class]:
    """A class and all its bases, nearest first."""
    found = [class_]
    for each in found:
        found += [base for base in each.bases if base not in found]
    return found
