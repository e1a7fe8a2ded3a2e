"""The parameters of templates, and the scopes in which they are bound.

A template is never copied. Its text is read again in a scope where each parameter means its argument, and an
argument that is not known is a dependent type.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Final, NamedTuple

from asspace.frontends.cxx.context.kinds import (
    CONSTANT,
    DEPENDENT,
    ILL_FORMED,
    PACK,
    UNKNOWN_TYPE,
    Verdict,
    canonical,
    constituents,
    expansion_of,
    flattened,
    is_expansion,
    is_ill_formed,
    pack_of,
    unknown_named,
)
from asspace.frontends.cxx.context.scopes import Scope
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.syntax.declared import Declared, name_in
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import expansions
from asspace.model.diagnostics import Gap
from asspace.model.types import UNKNOWN, Type, UnknownKind

_MAX_CONSTITUENTS: Final = 400
"""The maximum number of types that one argument may be made of. Each level of `Pair<T, T>` doubles the number."""


class TemplateParameter(NamedTuple):
    name: str
    default: Node | None
    is_pack: bool
    takes_type: bool | None
    """Whether the parameter takes a type; None if it is declared after a name, which may be a type or a concept."""
    node: Node


def parameters_of(declared: Declared) -> Sequence[TemplateParameter]:
    return listed_parameters(declared.templates[-1]) if declared.templates else ()


@lru_cache(maxsize=1024)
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
    return TemplateParameter(name.word if name else nameless, default, expansions.declares_pack(node), takes_type, node)


def arguments_of(node: Node, scope: Scope) -> list[Type]:
    """Reads template arguments. They are cached: a name is read for meaning and for spelling, and arguments nest."""
    state = scope.state
    if known := state.argument_lists.get((node, scope)):
        state.doubts += known[1]
        return list(known[0])
    doubts = state.doubts
    arguments = [argument for child in node.children for argument in _arguments(child, scope)]
    state.argument_lists[node, scope] = arguments, state.doubts > doubts
    return list(arguments)


def _arguments(node: Node, scope: Scope) -> list[Type]:
    read = scope.state.sema.template_argument
    if node.kind == expansions.EXPANSION:
        return expansions.types(node["pattern"], scope, lambda inner: read(node["pattern"], inner))
    return [read(node, scope)]


def as_pattern(declared: Declared, scope: Scope, unknown_kind: UnknownKind = DEPENDENT) -> Scope:
    """The scope of a template's text while its arguments are not known. An element of the pack `T` is named `T[]`."""
    names = {
        name: pack_of([expansion_of(unknown_named(f"{name}[]", unknown_kind))])
        if is_pack
        else unknown_named(name, unknown_kind)
        for listed in declared.templates
        for name, _, is_pack, *_ in listed_parameters(listed)
    }
    return scope.inner(names) if names else scope


def with_arguments(declared: Declared, scope: Scope, arguments: Sequence[Type]) -> Scope:
    """Binds a template's parameters to a complete list of arguments, which leaves nothing to deduce."""
    empty = {each.name: pack_of(()) for each in parameters_of(declared) if each.is_pack}
    return with_bindings(declared, scope, empty | explicit_bindings(declared, arguments))


def explicit_bindings(declared: Declared, arguments: Sequence[Type]) -> dict[str, Type]:
    """Binds explicit arguments. A pack takes all that remain, and from an expansion on the bindings are unknown."""
    bindings: dict[str, Type] = {}
    listed = parameters_of(declared)
    for position, (parameter, argument) in enumerate(zip(listed, arguments, strict=False)):
        if parameter.is_pack:
            return bindings | {parameter.name: canonical(pack_of(arguments[position:]))}
        if is_expansion(argument):
            return bindings | {each.name: _unknown(each) for each in listed[position:]}
        bindings[parameter.name] = canonical(argument)
    return bindings


def _unknown(parameter: TemplateParameter) -> Type:
    return pack_of([expansion_of(UNKNOWN_TYPE)]) if parameter.is_pack else UNKNOWN_TYPE


def accepts(declared: Declared, arguments: Sequence[Type]) -> bool:
    """Whether a template may take these explicit arguments."""
    listed = parameters_of(declared)
    has_room = any(each.is_pack for each in listed) or sum(not is_expansion(each) for each in arguments) <= len(listed)
    return (bool(declared.templates) and (has_room or "auto" in declared.words)) and not any(
        argument.kind != UNKNOWN and parameter.takes_type is (argument.kind == CONSTANT)
        for parameter, argument in zip(listed[: _first_pack(listed) + 1], arguments, strict=False)
    )


def _first_pack(listed: Sequence[TemplateParameter]) -> int:
    return next((position for position, each in enumerate(listed) if each.is_pack), len(listed))


def coarsened(name: str, argument: Type, state: SectionState, *, keeps_constants: bool) -> Type:
    """Lets the language's library coarsen a template argument, or each element of a pack."""
    if argument.kind == PACK:
        return pack_of(coarsened(name, each, state, keeps_constants=keeps_constants) for each in argument.params)
    is_kept = is_expansion(argument) or argument == ILL_FORMED or (keeps_constants and argument.kind == CONSTANT)
    return argument if is_kept else state.library.template_argument(name, argument)


def with_bindings(declared: Declared, outer: Scope, bindings: Mapping[str, Type]) -> Scope:
    """The scope of a template with these bindings. Parameters without a binding take their defaults."""
    if not declared.templates:
        return outer
    scope = outer.inner()
    for parameter in parameters_of(declared):
        argument = bindings.get(parameter.name)
        if argument is None and parameter.default:
            argument = canonical(scope.state.sema.template_argument(parameter.default, scope))
        if (
            argument
            and (argument.base or argument.params)
            and next(islice(constituents(argument), _MAX_CONSTITUENTS, None), None)
        ):
            argument = None
            reason = f"an instance of '{declared.name}' is not checked in full: its template arguments are too large"
            if declared.order[0] in scope.state.surroundings.involvements:
                scope.state.gaps.append(Gap(declared.at.span, "nested too deeply", reason, kind="partial"))
        scope.names[parameter.name] = argument or _unknown(parameter)
    return scope


def are_satisfied(declared: Declared, scope: Scope) -> Verdict:
    """Whether the defaults and the types of a template's parameters are well formed. Concepts are not evaluated."""
    verdict: Verdict = True
    for parameter in parameters_of(declared):
        argument = scope.names[parameter.name]
        assert isinstance(argument, Type)
        type_ = argument
        if parameter.takes_type is None:
            type_ = scope.state.sema.specified_type(parameter.node["type"], scope)
            is_concept = type_.kind == UNKNOWN and any(each.kind != CONSTANT for each in flattened([argument]))
            verdict = None if is_concept else verdict
        if is_ill_formed(type_) or is_ill_formed(argument):
            return False
    end = declared.body.row if declared.body else declared.node.last_row
    start = declared.templates[-1].row if declared.templates else declared.node.row
    return None if "requires" in declared.node.text.rows[start:end] else verdict


def bound_arguments(declared: Declared, scope: Scope) -> tuple[Type, ...]:
    """The argument of each template parameter. A pack counts as one argument."""
    values = (scope.names[parameter.name] for parameter in parameters_of(declared))
    return tuple(value for value in values if isinstance(value, Type))


def specializes(declared: Declared) -> bool:
    return bool(declared.parts) and declared.parts[-1].arguments is not None
