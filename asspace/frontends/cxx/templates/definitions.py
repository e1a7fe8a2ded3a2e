"""Which definition a call runs: the function's own, one outside its class, or an explicit specialisation."""

from __future__ import annotations

from collections.abc import Sequence

from asspace.frontends.cxx.context.kinds import PLACEHOLDER, Verdict, all_of, equal, equal_lists, flattened
from asspace.frontends.cxx.context.scopes import Bound, Class, Overload, Scope
from asspace.frontends.cxx.syntax.declared import CONSTRUCTOR, Declared, Path
from asspace.frontends.cxx.templates import parameters, signatures, specializations
from asspace.model.types import Type


def of(choice: Overload) -> list[Bound]:
    """The definitions that a call may run, with their template parameters bound. A missing one has no body."""
    declared, outer = choice.bound
    if outer.closure:
        return [Bound(declared, choice.scope)]
    key = (declared, outer, choice.scope, choice.type)
    if (found := outer.state.definitions.get(key)) is None:
        found = _search(choice)
        outer.state.definitions |= {key: found} if outer.state.is_settled else {}
    return found


def _search(choice: Overload) -> list[Bound]:
    declared, outer = choice.bound
    name = outer.owner.declared.name if outer.owner and declared.name == CONSTRUCTOR else declared.name
    others = [each for each in _namesakes(name, outer) if each.kind == "function"]
    in_class = outer.owner.declared.members.get(declared.name, ()) if outer.owner else ()
    possible = []
    for special in sorted(filter(_is_explicit_specialization, (*others, *in_class)), key=lambda each: not each.body):
        scope = _scope_of(special, choice)
        if (verdict := _applies(special, scope, choice)) and special is not declared:
            return [Bound(special, scope)]
        if verdict is None and special is not declared:
            possible.append(Bound(special, scope))
    key = ("defined by", choice.bound)
    defined = None if declared.body else outer.state.remember(key, lambda: _defining(others, choice.bound))
    if isinstance(defined, list) and len(defined) == 1:
        return [*possible, Bound(defined[0].declared, _scope_of(defined[0].declared, choice))]
    return [*possible, Bound(declared, choice.scope)]


def _defining(others: Sequence[Declared], prototype: Bound) -> list[Bound]:
    return [Bound(each, prototype.scope) for each in others if each.body and _defines(each, prototype)]


def _namesakes(name: str, home: Scope) -> Sequence[Declared]:
    """The declarations at namespace scope that belong to a class or a namespace.

    A section is checked again if a lookup has another answer, so this asks for no namesakes that belong elsewhere.
    """
    state = home.state
    if home.owner:
        return state.declared_outside(name, home.owner.declared.name)
    path = home.enclosing_namespace()
    inside = [each for each in state.declared(name, path) if len(each.parts) < 2]
    return inside + [each for each in (state.declared_outside(name, path[-1]) if path else ()) if _leads_to(each, path)]


def _leads_to(qualified: Declared, path: Path) -> bool:
    qualifiers = [part.name for part in qualified.parts[:-1]]
    return path in ((*qualified.namespace, *qualifiers), tuple(filter(None, qualifiers)))


def _is_explicit_specialization(declared: Declared) -> bool:
    """Whether a declaration specialises a function template, or one member of a class template."""
    return parameters.specializes(declared) or any(not listed.children for listed in declared.templates)


def _applies(special: Declared, scope: Scope, choice: Overload) -> Verdict:
    declared, outer = choice.bound
    if not declared.templates and not (outer.owner and outer.owner.type.params):
        return False
    type_ = signatures.function_type(special, scope)
    listed = special.parts[-1].arguments
    explicit = parameters.arguments_of(listed, scope) if listed else []
    verdicts = [
        (type_.quals, type_.space) == (choice.type.quals, choice.type.space),
        equal_lists(*([each.unqualified() for each in function.params] for function in (type_, choice.type))),
        *map(equal, explicit, flattened(parameters.bound_arguments(declared, choice.scope))),
    ]
    if outer.owner:
        verdicts += map(equal, _class_arguments(special, scope), outer.owner.type.params)
    return all_of(verdicts)


def _defines(other: Declared, prototype: Bound) -> bool:
    declared, outer = prototype
    if len(other.parameters) != len(declared.parameters) or _is_explicit_specialization(other):
        return False
    if _is_function_template(other) != _is_function_template(declared):
        return False
    own = parameters.as_pattern(other, outer, PLACEHOLDER)
    if outer.owner and outer.owner.type.params:
        mine, theirs = _class_arguments(other, own), _written_arguments(outer.owner)
        if not (specializations.covers(mine, theirs) and specializations.covers(theirs, mine)):
            return False
        own.names.update(_class_bindings(other, outer) if other.templates else {})
    return signatures.same_signature(signatures.function_type(other, own), signatures.pattern_of(prototype))


def _is_function_template(function: Declared) -> bool:
    """Outside its class, a member has a list of parameters for each class template in its name too."""
    return len(function.templates) > sum(part.arguments is not None for part in function.parts[:-1])


def _class_arguments(member: Declared, scope: Scope) -> Sequence[Type]:
    """The class's template arguments in the qualified name of a definition outside the class."""
    listed = member.parts[-2].arguments if len(member.parts) > 1 else None
    return parameters.arguments_of(listed, scope) if listed else ()


def _written_arguments(class_: Class) -> Sequence[Type]:
    declared = class_.declared
    scope = parameters.as_pattern(declared, class_.scope, PLACEHOLDER)
    listed = declared.parts[-1].arguments
    return parameters.arguments_of(listed, scope) if listed else flattened(parameters.bound_arguments(declared, scope))


def _class_bindings(definition: Declared, outer: Scope) -> dict[str, Type]:
    patterns = _class_arguments(definition, parameters.as_pattern(definition, outer, PLACEHOLDER))
    return specializations.match(patterns, outer.owner.type.params)[0] if outer.owner else {}


def _scope_of(definition: Declared, choice: Overload) -> Scope:
    """Binds a definition's template parameters for a call. It may name them differently from its declaration."""
    declared, outer = choice.bound
    names = (parameter.name for parameter in parameters.parameters_of(definition))
    own = dict(zip(names, parameters.bound_arguments(declared, choice.scope), strict=False))
    return parameters.as_pattern(definition, outer).inner(_class_bindings(definition, outer) | own)
