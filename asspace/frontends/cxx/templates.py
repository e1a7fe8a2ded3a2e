"""Templates: binding and deducing their parameters, and the classes that they make.

A template is never copied. Its text is read again in a scope where each parameter means its argument, and an
argument that is not known is a dependent type.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from asspace.frontends.cxx import expressions, lookup, typenames
from asspace.frontends.cxx.declared import Declared, name_in
from asspace.frontends.cxx.kinds import (
    CONSTANT,
    DEPENDENT,
    PLACEHOLDER,
    TEMPLATE,
    UNKNOWN_TYPE,
    canonical,
    constant_type,
    contains,
    reference_to,
    same,
    unknown_named,
)
from asspace.frontends.cxx.repairs import WRAPPER
from asspace.frontends.cxx.scopes import Bound, Class, LibraryClass, Namespace, Scope
from asspace.frontends.cxx.session import Session
from asspace.frontends.cxx.syntax import Node
from asspace.model import spaces
from asspace.model.spaces import DEFAULT
from asspace.model.types import ARRAY, FUNCTION, POINTER, RECORD, REFERENCE, UNKNOWN, Tag, Type, UnknownKind

Deductions = dict[str, list[Type]]
"""For each parameter, every type that the arguments suggest."""

TO_DEDUCE = unknown_named("<deduced>", DEPENDENT)
"""An argument of a class template that is left to a constructor."""

_NAMES = frozenset({"identifier", "type_identifier", "qualified_identifier"})


class TemplateParameter(NamedTuple):
    name: str
    default: Node | None
    is_pack: bool
    takes_type: bool | None
    """None where a name stands in front, which may be that of a type or of a concept."""


def parameters_of(declared: Declared) -> Sequence[TemplateParameter]:
    return listed_parameters(declared.templates[-1]) if declared.templates else ()


def listed_parameters(node: Node) -> Sequence[TemplateParameter]:
    return [_parameter(child, f"#{position}") for position, child in enumerate(node.children)]


def _parameter(node: Node, nameless: str) -> TemplateParameter:
    if node.kind == "template_template_parameter_declaration":
        node = node.children[-1]
    if node.kind.endswith("type_parameter_declaration"):
        name = node.get("name") or (None if node.get("default_type") else node.child("type_identifier"))
    else:
        name = name_in(node.get("declarator"))
    default = node.get("default_type") or node.get("default_value")
    written = node.get("type")
    is_value = written is not None and (written.kind == "primitive_type" or written.words[-1] == "address_space")
    takes_type = True if written is None else False if is_value else None
    return TemplateParameter(name.word if name else nameless, default, node.kind.startswith("variadic"), takes_type)


def arguments_of(node: Node, scope: Scope) -> list[Type]:
    """A pack may stand for any number of arguments, so that nothing is known of those from its place on."""
    arguments: list[Type] = []
    for child in node.children:
        if child.kind == "parameter_pack_expansion":
            return arguments + [UNKNOWN_TYPE] * 4
        arguments.append(argument_of(child, scope))
    return arguments


def argument_of(node: Node, scope: Scope) -> Type:
    """The grammar cannot tell whether a name is a type, a constant or a template."""
    if node.kind == "template_type" and node.text.rows[node.row].startswith(WRAPPER):
        node = node["arguments"].children[0]
    inner = node["type"] if node.kind == "type_descriptor" and len(node.children) == 1 else node
    if inner.kind in _NAMES or inner.kind == "template_type":
        meaning, parts = lookup.name_meaning(inner, scope)
        entity = typenames.type_declaration(meaning) if isinstance(meaning, list) else meaning
        if not parts[-1].arguments:
            if isinstance(meaning, Type):
                return meaning
            if isinstance(entity, LibraryClass) and entity.is_template:
                return Type(TEMPLATE, parts[-1].name, key=scope.session.key_of(entity))
            if isinstance(entity, Bound) and entity.declared.templates:
                return Type(TEMPLATE, parts[-1].name, key=scope.session.key_of(entity))
        if meaning is None or typenames.names_type(meaning):
            return typenames.specified(inner, scope)
    elif node.kind == "type_descriptor":
        # The grammar takes `f()` and `table[0]` for types.
        type_ = typenames.described(node, scope)
        return UNKNOWN_TYPE if type_.kind in (FUNCTION, ARRAY) and _may_be_value(node, scope) else type_
    elif node.kind.endswith(("_type", "_specifier")) or node.kind == "decltype":
        return typenames.specified(node, scope)
    value = expressions.constant(inner, scope)
    return UNKNOWN_TYPE if value is None else constant_type(value)


def _may_be_value(descriptor: Node, scope: Scope) -> bool:
    name = descriptor["type"]
    is_name = name.kind in _NAMES or name.kind == "template_type"
    return is_name and typenames.specified(name, scope).kind == UNKNOWN and not lookup.local(name.word, scope)


def as_pattern(declared: Declared, scope: Scope, unknown_kind: UnknownKind = DEPENDENT) -> Scope:
    """The scope of a template's text while its arguments are not known."""
    names = [parameter.name for listed in declared.templates for parameter in listed_parameters(listed)]
    return scope.inner({name: unknown_named(name, unknown_kind) for name in names}) if names else scope


def with_arguments(declared: Declared, scope: Scope, arguments: Sequence[Type]) -> Scope:
    return with_bindings(declared, scope, explicit_bindings(declared, arguments))


def explicit_bindings(declared: Declared, arguments: Sequence[Type]) -> dict[str, Type]:
    bindings = {}
    for parameter, argument in zip(parameters_of(declared), arguments, strict=False):
        if parameter.is_pack:
            break
        bindings[parameter.name] = canonical(argument)
    return bindings


def accepts(declared: Declared, arguments: Sequence[Type]) -> bool:
    """Whether a template may take these explicit arguments."""
    return bool(declared.templates) and not any(
        argument.kind != UNKNOWN and parameter.takes_type is (argument.kind == CONSTANT)
        for parameter, argument in zip(parameters_of(declared), arguments, strict=False)
    )


def with_bindings(declared: Declared, outer: Scope, bindings: Mapping[str, Type]) -> Scope:
    """Parameters without a binding take their defaults."""
    if not declared.templates:
        return outer
    scope = outer.inner()
    for name, default, *_ in parameters_of(declared):
        if name in bindings:
            scope.names[name] = bindings[name]
        else:
            scope.names[name] = canonical(argument_of(default, scope)) if default else UNKNOWN_TYPE
    return scope


def bound_arguments(declared: Declared, scope: Scope) -> tuple[Type, ...]:
    values = (scope.names[parameter.name] for parameter in parameters_of(declared))
    return tuple(value for value in values if isinstance(value, Type))


def deduce(pattern: Type, actual: Type, found: Deductions) -> None:
    """A qualifier or space that the pattern has is not part of what its placeholder stands for."""
    if pattern.kind == UNKNOWN:
        if pattern.unknown_kind == PLACEHOLDER:
            space = actual.space if pattern.space == spaces.UNKNOWN or actual.kind == UNKNOWN else DEFAULT
            found.setdefault(pattern.name, []).append(actual.qualified(space, actual.quals & ~pattern.quals))
    elif pattern.kind == actual.kind and (pattern.kind != RECORD or pattern.traits == actual.traits):
        if pattern.base and actual.base:
            deduce(pattern.base, actual.base, found)
        for inner, other in zip(pattern.params, actual.params, strict=False):
            deduce(inner, other, found)
    elif contains(pattern, PLACEHOLDER):
        for inner in (*filter(None, [pattern.base]), *pattern.params):
            deduce(inner, UNKNOWN_TYPE, found)


def deduce_from_argument(pattern: Type, actual: Type, is_lvalue: bool, found: Deductions) -> None:
    if pattern.kind != REFERENCE:
        value = actual.decayed()
        deduce(pattern, value if value.kind == UNKNOWN else value.unqualified(), found)
    elif pattern.name == "&&" and pattern.pointee.kind == UNKNOWN and not pattern.pointee.quals and is_lvalue:
        deduce(pattern.pointee, reference_to(actual), found)
    else:
        deduce(pattern.pointee, actual, found)


def replace_auto(pattern: Type, actual: Type, is_lvalue: bool, scope: Scope) -> Type:
    """The type of a variable or parameter whose declaration has `auto`."""
    found: Deductions = {}
    deduce_from_argument(pattern, actual, is_lvalue, found)
    return _substituted(pattern, next(iter(found.values()), [UNKNOWN_TYPE])[0], scope)


def _substituted(pattern: Type, value: Type, scope: Scope) -> Type:
    if pattern.kind == UNKNOWN:
        space = value.space if pattern.space == spaces.UNKNOWN else pattern.space
        return value if value.kind == REFERENCE else value.qualified(space, value.quals | pattern.quals)
    if pattern.kind not in (POINTER, REFERENCE, ARRAY):
        return UNKNOWN_TYPE
    inner = typenames.as_pointee(_substituted(pattern.pointee, value, scope), scope)
    return reference_to(inner, pattern.name) if pattern.kind == REFERENCE else pattern._replace(base=inner)


def has_conflict(pattern: Type, bindings: Mapping[str, Type]) -> bool:
    """Whether a placeholder is written with one space, and stands for a type that has another."""
    if pattern.kind == UNKNOWN:
        bound = bindings.get(pattern.name) if pattern.unknown_kind == PLACEHOLDER else None
        return bound is not None and len({pattern.space, bound.space} - {DEFAULT, spaces.UNKNOWN}) > 1
    return any(has_conflict(inner, bindings) for inner in (*filter(None, [pattern.base]), *pattern.params))


def specializes(declared: Declared) -> bool:
    return bool(declared.parts) and declared.parts[-1].arguments is not None


def class_type(bound: Bound, arguments: Sequence[Type] | None) -> Type:
    """Without a list of arguments, those of a template are unknown until a constructor deduces them."""
    declared, outer = bound
    if arguments is None:
        complete = (TO_DEDUCE,) * len(parameters_of(declared))
    else:
        given = {
            name: outer.session.library.template_argument(name, each)
            for name, each in explicit_bindings(declared, arguments).items()
        }
        complete = bound_arguments(declared, with_bindings(declared, outer, given))
    name = "::".join((*outer.enclosing_namespace(), declared.name)) if declared.name else ""
    tag: Tag = "union" if declared.node.kind == "union_specifier" else "struct"
    return Type(RECORD, name, params=complete, key=outer.session.key_of(bound), tag=tag)


def class_of(type_: Type, session: Session) -> Class | None:
    """None if the class has no definition at hand, or if it is not known which specialisation applies."""
    bound = session.entities.get(type_.key) if type_.kind == RECORD else None
    if not isinstance(bound, Bound):
        return None
    key = (type_.key, type_.params)
    if key not in session.classes:
        session.classes[key] = None
        if chosen := _definition(bound, type_.params):
            session.classes[key] = class_ = Class(chosen.declared, class_type(bound, type_.params), chosen.scope)
            session.remember(("bases", key), lambda: _add_bases(class_))
    return session.classes[key]


def pattern_class(bound: Bound) -> Class:
    """The class whose members are checked where they stand, whichever specialisation its name would choose."""
    declared, outer = bound
    scope = as_pattern(declared, outer)
    arguments = bound_arguments(declared, scope)
    class_ = class_of(class_type(bound, arguments), outer.session)
    if class_ and class_.declared is declared:
        return class_
    type_ = class_type(bound, arguments)._replace(key=outer.session.key_of(Bound(declared, scope)))
    outer.session.classes[type_.key, type_.params] = class_ = Class(declared, type_, scope)
    _add_bases(class_)
    return class_


def _definition(primary: Bound, arguments: tuple[Type, ...]) -> Bound | None:
    declared, outer = primary
    if declared.templates and not specializes(declared):
        siblings = lookup.unqualified(declared.name, outer)
        matches = [
            match
            for sibling in (siblings if isinstance(siblings, list) else ())
            if sibling.declared.kind == "class" and specializes(sibling.declared)
            if (match := _match(sibling, arguments))
        ]
        if matches:
            is_sure = len(matches) == 1 and (matches[0][1] or not declared.body)
            return matches[0][0] if is_sure and matches[0][0].declared.body else None
    return Bound(declared, with_arguments(declared, outer, arguments)) if declared.body else None


def _match(special: Bound, arguments: tuple[Type, ...]) -> tuple[Bound, bool] | None:
    """The specialisation with its parameters bound, and whether it surely applies. None if it surely does not."""
    declared, outer = special
    listed = declared.parts[-1].arguments
    assert listed is not None
    found: Deductions = {}
    for pattern, actual in zip(arguments_of(listed, as_pattern(declared, outer, PLACEHOLDER)), arguments, strict=False):
        if (pattern.kind == CONSTANT) != (actual.kind == CONSTANT) and UNKNOWN not in (pattern.kind, actual.kind):
            return special, False
        if UNKNOWN not in (pattern.kind, actual.kind) and (pattern.kind, pattern.traits) != (
            actual.kind,
            actual.traits,
        ):
            return None
        deduce(pattern, actual, found)
    scope = with_bindings(declared, outer, {name: values[0] for name, values in found.items()})
    is_sure = "requires" not in declared.templates[-1].text.rows[: declared.node.row] if declared.templates else True
    for pattern, actual in zip(arguments_of(listed, scope), arguments, strict=False):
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
            base = class_of(typenames.specified(node, class_.scope.parent), class_.scope.session)
            if base and not derives_from(base, class_):
                class_.bases.append(base)
            class_.is_open |= base is None or base.is_open


def derives_from(class_: Class, base: Class) -> bool:
    return class_ is base or any(derives_from(direct, base) for direct in class_.bases)


def owner_scope(declared: Declared, scope: Scope) -> Scope | None:
    """For a definition outside its class or namespace, the scope that it belongs to."""
    container = lookup.qualifier(declared.parts[:-1], scope)
    if isinstance(container, Type):
        class_ = class_of(container, scope.session)
        return class_.scope if class_ else None
    return scope.session.namespace(container.path) if isinstance(container, Namespace) else None
