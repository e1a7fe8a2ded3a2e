"""The instances of class templates, and which specialisation each is."""

from __future__ import annotations

from collections.abc import Sequence

from asspace.frontends.cxx.context.kinds import CONSTANT, DEPENDENT, PLACEHOLDER, contains, same, unknown_named
from asspace.frontends.cxx.context.scopes import Bound, Class
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.templates import deduction, parameters
from asspace.model.types import RECORD, UNKNOWN, Tag, Type

TO_DEDUCE = unknown_named("<deduced>", DEPENDENT)
"""A class template argument that is yet to be deduced from a constructor call."""


def class_type(bound: Bound, arguments: Sequence[Type] | None) -> Type:
    """Without a list of arguments, those of a template are unknown until a constructor deduces them."""
    declared, outer = bound
    if arguments is None:
        complete = (TO_DEDUCE,) * len(parameters.parameters_of(declared))
    else:
        given = {
            name: outer.state.library.template_argument(name, each)
            for name, each in parameters.explicit_bindings(declared, arguments).items()
        }
        complete = parameters.bound_arguments(declared, parameters.with_bindings(declared, outer, given))
    name = "::".join((*outer.enclosing_namespace(), declared.name)) if declared.name else ""
    tag: Tag = "union" if declared.node.kind == "union_specifier" else "struct"
    return Type(RECORD, name, params=complete, key=outer.state.key_of(bound), tag=tag)


def class_of(type_: Type, state: SectionState) -> Class | None:
    """None if the class has no definition at hand, or if it is not known which specialisation applies."""
    bound = state.entities.get(type_.key) if type_.kind == RECORD else None
    if not isinstance(bound, Bound):
        return None
    key = (type_.key, type_.params)
    if key not in state.classes:
        state.classes[key] = None
        if chosen := _definition(bound, type_.params):
            state.classes[key] = class_ = Class(chosen.declared, class_type(bound, type_.params), chosen.scope)
            state.remember(("bases", key), lambda: _add_bases(class_))
    return state.classes[key]


def pattern_class(bound: Bound) -> Class:
    """The uninstantiated class of exactly this declaration, even if its name would select a specialisation."""
    declared, outer = bound
    scope = parameters.as_pattern(declared, outer)
    arguments = parameters.bound_arguments(declared, scope)
    class_ = class_of(class_type(bound, arguments), outer.state)
    if class_ and class_.declared is declared:
        return class_
    type_ = class_type(bound, arguments)._replace(key=outer.state.key_of(Bound(declared, scope)))
    outer.state.classes[type_.key, type_.params] = class_ = Class(declared, type_, scope)
    _add_bases(class_)
    return class_


def _definition(primary: Bound, arguments: tuple[Type, ...]) -> Bound | None:
    declared, outer = primary
    if declared.templates and not parameters.specializes(declared):
        siblings = outer.state.sema.lookup(declared.name, outer)
        matches = [
            match
            for sibling in (siblings if isinstance(siblings, list) else ())
            if sibling.declared.kind == "class" and parameters.specializes(sibling.declared)
            if (match := _match(sibling, arguments))
        ]
        if matches:
            is_sure = len(matches) == 1 and (matches[0][1] or not declared.body)
            return matches[0][0] if is_sure and matches[0][0].declared.body else None
    return Bound(declared, parameters.with_arguments(declared, outer, arguments)) if declared.body else None


def _match(special: Bound, arguments: tuple[Type, ...]) -> tuple[Bound, bool] | None:
    """The specialisation with its parameters bound, and whether it certainly applies. None if it cannot."""
    declared, outer = special
    listed = declared.parts[-1].arguments
    assert listed is not None
    found: deduction.Deductions = {}
    patterns = parameters.arguments_of(listed, parameters.as_pattern(declared, outer, PLACEHOLDER))
    for pattern, actual in zip(patterns, arguments, strict=False):
        if UNKNOWN not in (pattern.kind, actual.kind):
            if (pattern.kind == CONSTANT) != (actual.kind == CONSTANT):
                return special, False
            if (pattern.kind, pattern.traits) != (actual.kind, actual.traits):
                return None
        deduction.deduce(pattern, actual, found)
    scope = parameters.with_bindings(declared, outer, {name: values[0] for name, values in found.items()})
    is_sure = "requires" not in declared.templates[-1].text.rows[: declared.node.row] if declared.templates else True
    for pattern, actual in zip(parameters.arguments_of(listed, scope), arguments, strict=False):
        if pattern == actual and not contains(pattern):
            continue
        if contains(pattern) or contains(actual):
            is_sure &= pattern == actual and any(actual in values for values in found.values())
        elif not same(pattern, actual) or (pattern.space, pattern.quals) != (actual.space, actual.quals):
            return None
    return Bound(declared, scope), is_sure


def _add_bases(class_: Class) -> None:
    clause = class_.declared.node.child("base_class_clause")
    for node in clause.children if clause else ():
        if node.kind != "access_specifier" and class_.scope.parent:
            base = class_of(class_.scope.state.sema.specified_type(node, class_.scope.parent), class_.scope.state)
            if base and not derives_from(base, class_):
                class_.bases.append(base)
            class_.is_open |= base is None or base.is_open


def derives_from(class_: Class, base: Class) -> bool:
    return class_ is base or any(derives_from(direct, base) for direct in class_.bases)
