"""Name lookup, through blocks, classes and namespaces, and then in the language's library."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from asspace.frontends.cxx.context.kinds import (
    CONSTANT,
    FOREIGN,
    ILL_FORMED,
    NUMBERS,
    PLACEHOLDER,
    UNKNOWN_TYPE,
    contains,
    is_dependent,
)
from asspace.frontends.cxx.context.scopes import Bound, Class, Instance, LocalVariable, Meaning, Namespace, Scope
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.syntax.declared import (
    CONSTRUCTOR,
    CONVERSION,
    DIRECTIVE,
    FRIEND,
    Declared,
    NamePart,
    Path,
    parts_of,
)
from asspace.frontends.cxx.templates import classes, parameters, traits
from asspace.model.tokens import looks_like_macro
from asspace.model.types import INTEGER, POINTER, RECORD, Type

STD = traits.STD


def meaning_of(parts: Sequence[NamePart], scope: Scope) -> Meaning:
    """Looks up a name, qualified or not. The template arguments of its last part are ignored."""
    if len(parts) == 1:
        return unqualified(parts[0].name, scope)
    return member(qualifier(parts[:-1], scope), parts[-1].name, scope.state)


def qualifier(parts: Sequence[NamePart], scope: Scope) -> Meaning:
    """The namespace or type that stands before a `::`."""
    last = parts[-1]
    if not last.name:
        return Namespace(())
    if last.node.kind == "decltype":
        return scope.state.sema.specified_type(last.node, scope)
    meaning, outer = meaning_of(parts, scope), scope.parent
    while len(parts) == 1 and _is_value(meaning) and outer:
        meaning, outer = unqualified(last.name, outer), outer.parent
    if meaning is None or isinstance(meaning, Namespace):
        return meaning
    return scope.state.sema.named_type(meaning, last, scope)


def _is_value(meaning: Meaning) -> bool:
    """A variable or a function does not hide a namespace or a class before `::`."""
    if isinstance(meaning, list):
        return all(bound.declared.kind in ("variable", "function") for bound in meaning)
    return isinstance(meaning, LocalVariable) or (isinstance(meaning, Type) and meaning.kind == CONSTANT)


def unqualified(name: str, start: Scope) -> Meaning:
    """What a block's using-directive brings in hides no name of an enclosing block or class."""
    state = start.state
    used: list[Path] = []
    scope: Scope | None = start
    while scope:
        if name in scope.names:
            return _followed(scope.names[name])
        if scope.namespace is not None:
            for path in used:
                if (found := _qualified(path, name, state)) is not None:
                    return found
            return _in_namespaces(name, scope)
        if scope.owner and (found := in_class(scope.owner, name)) is not None:
            return found
        used += scope.directives
        scope = scope.parent
    return None


def local_variable(name: str, scope: Scope) -> LocalVariable | None:
    meaning = scope.local(name)
    return meaning if isinstance(meaning, LocalVariable) else None


def _in_namespaces(name: str, scope: Scope) -> Meaning:
    state, key = scope.state, (scope, name)
    if key in state.meanings:
        return state.meanings[key]
    found = in_namespace(scope.namespace or (), name, state)
    if found is None and scope.parent:
        found = _in_namespaces(name, scope.parent)
    if found is not None or not state.unsettled_lookups:
        state.meanings[key] = found
    return found


def _qualified(path: Path, name: str, state: SectionState) -> Meaning:
    if (key := (path, name)) in state.meanings:
        return state.meanings[key]
    doubts, found = state.doubts, in_namespace(path, name, state)
    if not state.unsettled_lookups and state.doubts == doubts:
        state.meanings[key] = found
    return found


def member(container: Meaning, name: str, state: SectionState) -> Meaning:
    if isinstance(container, Namespace):
        return _qualified(container.path, name, state)
    if not isinstance(container, Type):
        return None
    if container.role and (path := state.library.namespace_of(container)):
        return in_namespace(path, name, state)
    if container.kind == INTEGER and isinstance(enum := state.entities.get(container.key), Bound):
        return [Bound(each, enum.scope) for each in enum.declared.members.get(name, ())] or None
    possible = [] if contains(container, PLACEHOLDER) else classes.alternatives(container, state)
    if len(possible) == 1 and (found := in_class(possible[0], name)) is not None:
        return found
    state.doubts += 1
    if len(possible) > 1:
        return _in_each(possible, name)
    if container.kind in (*NUMBERS, POINTER) or container == ILL_FORMED or (possible and is_closed(possible[0])):
        return ILL_FORMED
    return UNKNOWN_TYPE if is_dependent(container) or container.kind == RECORD else None


def is_closed(class_: Class) -> bool:
    """Whether all its members are known."""
    return not class_.is_open and not any(_calls_macro(each.declared) for each in classes.lineage(class_))


@lru_cache(maxsize=256)
def _calls_macro(class_: Declared) -> bool:
    """A macro of a missing header may declare members."""
    called = (word for word, after in pairwise(class_.node.words) if after == "(")
    return any(word not in (class_.name, "__attribute__") and looks_like_macro(word, strict=True) for word in called)


def _in_each(alternatives: Sequence[Class], name: str) -> Meaning:
    """The member functions of that name in all the specialisations that may be meant."""
    functions = []
    for class_ in alternatives:
        own = class_.declared.members.get(name, ())
        if any(each.kind != "function" for each in own) or (not own and (class_.is_open or in_class(class_, name))):
            return UNKNOWN_TYPE
        functions += [Bound(each, class_.scope) for each in own]
    return functions or UNKNOWN_TYPE


def class_members(type_: Type, name: str, state: SectionState) -> list[Bound]:
    """The declarations of a name in a class or its bases. Empty for any other type."""
    found = member(type_, name, state) if type_.kind == RECORD else None
    return found if isinstance(found, list) else []


def in_class(class_: Class, name: str) -> Meaning:
    if declared := class_.declared.members.get(name):
        return _followed([Bound(member, class_.scope) for member in declared])
    if name == class_.declared.name:
        return class_.type
    return next((found for base in class_.bases if (found := in_class(base, name)) is not None), None)


def in_namespace(path: Path, name: str, state: SectionState, visited: frozenset[Path] = frozenset()) -> Meaning:
    declared = [each for each in state.declared(name, path) if len(each.parts) < 2]
    if declared and all(each.kind == "class" and parameters.specializes(each) for each in declared):
        return None  # The primary template is in a header that is not read.
    if declared:
        return _followed([Bound(each, state.namespace(path)) for each in declared])
    if found := state.library.find(path, name) or (traits.find(name, state) if path == STD else None):
        return found
    if (*path, name) == STD or state.has_namespace(path, name):
        return Namespace((*path, name))
    functions: list[Bound] = []
    for used in _directives(path, state):
        if used not in visited and (found := in_namespace(used, name, state, visited | {path})) is not None:
            if not (isinstance(found, list) and found[0].declared.kind == "function"):
                return found
            functions += found
    return functions or None


def _directives(path: Path, state: SectionState) -> list[Path]:
    scope = state.namespace(path)
    directives = state.declared(DIRECTIVE, path)
    if (scope, DIRECTIVE) not in state.meanings:
        state.meanings[scope, DIRECTIVE] = None
        state.unsettled_lookups += 1
        for declared in directives:
            add_directive(declared, scope)
        state.unsettled_lookups -= 1
    return scope.directives


def add_directive(declared: Declared, scope: Scope) -> None:
    used = meaning_of(parts_of(declared.node.children[-1]), scope)
    if isinstance(used, Type) and (path := scope.state.library.namespace_of(used)):
        used = Namespace(path)
    if isinstance(used, Namespace) and used.path not in scope.directives:
        scope.directives.append(used.path)


def _followed(meaning: Meaning) -> Meaning:
    """Replaces using-declarations and namespace aliases by what they name."""
    if not isinstance(meaning, list) or all(bound.declared.kind != "using" for bound in meaning):
        return meaning
    followed: list[Bound] = []
    for bound in meaning:
        target = _target(bound) if bound.declared.kind == "using" else [bound]
        if not isinstance(target, list):
            return UNKNOWN_TYPE if target is None else target
        followed += target
    return followed


def _target(bound: Bound) -> Meaning:
    parts = parts_of(bound.declared.node.children[-1])
    state = bound.scope.state
    state.unsettled_lookups += 1
    target = state.remember(bound, lambda: meaning_of(parts, bound.scope))
    state.unsettled_lookups -= 1
    return target


def friends(type_: Type, name: str, state: SectionState) -> list[Bound]:
    """The functions of that name that a class or its bases declare as friends. They have no object."""
    class_ = classes.class_of(type_, state)
    if class_ is None:
        return []
    lineage = classes.lineage(class_)
    return [Bound(each, owner.friends) for owner in lineage for each in owner.declared.members.get(FRIEND + name, ())]


def associated(name: str, types: Sequence[Type], state: SectionState) -> list[Bound]:
    """Argument-dependent lookup."""
    found: list[Bound] = []
    for type_ in types:
        type_ = type_.pointee if type_.kind == POINTER else type_
        found += friends(type_, name, state)
        class_ = classes.class_of(type_, state)
        for each in (type_, *(base.type for base in (classes.lineage(class_)[1:] if class_ else ()))):
            entity = state.entities.get(each.key) if each.kind == RECORD else None
            if isinstance(entity, Bound) and (path := entity.scope.enclosing_namespace()):
                found += functions_in(_qualified(path, name, state))
    return found


def may_have_unknown_friends(type_: Type, state: SectionState) -> bool:
    class_ = classes.class_of(type_, state)
    return class_.is_open if class_ else type_.unknown_kind == FOREIGN and bool(type_.name)


def functions_in(meaning: Meaning) -> list[Bound]:
    return [bound for bound in meaning if bound.declared.kind == "function"] if isinstance(meaning, list) else []


def visible(found: list[Bound], instance: Instance | None) -> list[Bound]:
    """Drops the overloads that are declared after a function."""
    if not instance:
        return found
    outline, rank = instance.declared.order
    return [each for each in found if each.declared.order[0] is not outline or each.declared.order[1] <= rank] or found


def constructors(class_: Class) -> list[Bound]:
    """Those that a class declares, and those that it inherits by `using Base::Base`."""
    own = class_.declared.members.get(CONSTRUCTOR, ())
    return [Bound(each, class_.scope) for each in own] + inherited_constructors(class_)


def inherited_constructors(class_: Class) -> list[Bound]:
    members = (each for named in class_.declared.members.values() for each in named)
    names = (parts_of(each.node.children[-1]) for each in members if each.kind == "using")
    named = [
        qualifier(parts[:-1], class_.scope) for parts in names if len(parts) > 1 and parts[-1].name == parts[-2].name
    ]
    bases = (classes.class_of(each, class_.scope.state) for each in named if isinstance(each, Type))
    return [each for base in bases if base in class_.bases and base for each in constructors(base)]


def conversion_functions(class_: Class) -> list[Bound]:
    """One to another type does not hide that of a base."""
    lineage = classes.lineage(class_)
    return [Bound(each, owner.scope) for owner in lineage for each in owner.declared.members.get(CONVERSION, ())]
