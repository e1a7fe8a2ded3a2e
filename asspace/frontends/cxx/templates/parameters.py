"""The parameters of templates, and the scopes in which they are bound.

A template is never copied. Its text is read again in a scope where each parameter means its argument, and an
argument that is not known is a dependent type.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from asspace.frontends.cxx.context.kinds import CONSTANT, DEPENDENT, UNKNOWN_TYPE, canonical, unknown_named
from asspace.frontends.cxx.context.scopes import Scope
from asspace.frontends.cxx.syntax.declared import Declared, name_in
from asspace.frontends.cxx.syntax.parser import Node
from asspace.model.types import UNKNOWN, Type, UnknownKind


class TemplateParameter(NamedTuple):
    name: str
    default: Node | None
    is_pack: bool
    takes_type: bool | None
    """None if it is declared with a name in front, which may be a type or a concept."""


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
    """A pack may stand for any number of arguments, so those from its position on are unknown."""
    arguments: list[Type] = []
    for child in node.children:
        if child.kind == "parameter_pack_expansion":
            return arguments + [UNKNOWN_TYPE] * 4
        arguments.append(scope.state.sema.template_argument(child, scope))
    return arguments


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
        elif default:
            scope.names[name] = canonical(scope.state.sema.template_argument(default, scope))
        else:
            scope.names[name] = UNKNOWN_TYPE
    return scope


def bound_arguments(declared: Declared, scope: Scope) -> tuple[Type, ...]:
    values = (scope.names[parameter.name] for parameter in parameters_of(declared))
    return tuple(value for value in values if isinstance(value, Type))


def specializes(declared: Declared) -> bool:
    return bool(declared.parts) and declared.parts[-1].arguments is not None
