"""Name lookup, through blocks, classes and namespaces, and then in the language's library."""

from __future__ import annotations

from collections.abc import Sequence

from asspace.frontends.cxx import templates, typenames
from asspace.frontends.cxx.declared import DIRECTIVE, FRIEND, Declared, Part, Path, parts_of
from asspace.frontends.cxx.kinds import PLACEHOLDER, UNKNOWN_TYPE, contains, is_dependent
from asspace.frontends.cxx.scopes import Bound, Class, Meaning, Namespace, Scope, Variable
from asspace.frontends.cxx.session import Session
from asspace.frontends.cxx.syntax import Node
from asspace.model.types import INTEGER, RECORD, Type

STD = ("std",)


def meaning_of(parts: Sequence[Part], scope: Scope) -> Meaning:
    """Of a qualified name, apart from the template arguments of its last part."""
    if len(parts) == 1:
        return unqualified(parts[0].name, scope)
    return member(qualifier(parts[:-1], scope), parts[-1].name, scope.session)


def qualifier(parts: Sequence[Part], scope: Scope) -> Meaning:
    """The namespace or type that stands before a `::`."""
    last = parts[-1]
    if not last.name:
        return Namespace(())
    if last.node.kind == "decltype":
        return typenames.specified(last.node, scope)
    meaning = meaning_of(parts, scope)
    if meaning is None or isinstance(meaning, Namespace):
        return meaning
    return typenames.as_type(meaning, last, scope)


def unqualified(name: str, start: Scope) -> Meaning:
    session = start.session
    scope: Scope | None = start
    while scope:
        if name in scope.names:
            return _followed(scope.names[name])
        if scope.namespace is not None:
            return _in_namespaces(name, scope)
        if scope.owner and (found := in_class(scope.owner, name)) is not None:
            return found
        for path in scope.directives:
            if (found := in_namespace(path, name, session)) is not None:
                return found
        scope = scope.parent
    return None


def local(name: str, start: Scope) -> Meaning:
    """What a name means in the blocks and templates around, whatever classes and namespaces have."""
    scope: Scope | None = start
    while scope and name not in scope.names:
        scope = scope.parent
    return scope.names[name] if scope else None


def local_variable(name: str, scope: Scope) -> Variable | None:
    meaning = local(name, scope)
    return meaning if isinstance(meaning, Variable) else None


def _in_namespaces(name: str, scope: Scope) -> Meaning:
    def search() -> Meaning:
        found = in_namespace(scope.namespace or (), name, scope.session)
        return _in_namespaces(name, scope.parent) if found is None and scope.parent else found

    meanings, key = scope.session.meanings, (scope, name)
    if key not in meanings:
        found = search()
        if found is None:
            return None
        meanings[key] = found
    return meanings[key]


def member(container: Meaning, name: str, session: Session) -> Meaning:
    if isinstance(container, Namespace):
        return in_namespace(container.path, name, session)
    if not isinstance(container, Type):
        return None
    if container.role and (path := session.library.namespace_of(container)):
        return in_namespace(path, name, session)
    if container.kind == INTEGER and isinstance(enum := session.entities.get(container.key), Bound):
        return [Bound(each, enum.scope) for each in enum.declared.members.get(name, ())] or None
    if contains(container, PLACEHOLDER):
        return UNKNOWN_TYPE
    if container.kind == RECORD and (class_ := templates.class_of(container, session)):
        found = in_class(class_, name)
        if found is not None:
            return found
    return UNKNOWN_TYPE if is_dependent(container) or container.kind == RECORD else None


def in_class(class_: Class, name: str) -> Meaning:
    if declared := class_.declared.members.get(name):
        return _followed([Bound(member, class_.scope) for member in declared])
    if name == class_.declared.name:
        return class_.type
    return next((found for base in class_.bases if (found := in_class(base, name)) is not None), None)


def in_namespace(path: Path, name: str, session: Session, visited: frozenset[Path] = frozenset()) -> Meaning:
    declared = [each for each in session.declared(name, path) if len(each.parts) < 2]
    if declared:
        return _followed([Bound(each, session.namespace(path)) for each in declared])
    if found := session.library.find(path, name):
        return found
    if (*path, name) == STD or session.has_namespace(path, name):
        return Namespace((*path, name))
    functions: list[Bound] = []
    for used in _directives(path, session):
        if used not in visited and (found := in_namespace(used, name, session, visited | {path})) is not None:
            if not (isinstance(found, list) and found[0].declared.kind == "function"):
                return found
            functions += found
    return functions or None


def _directives(path: Path, session: Session) -> list[Path]:
    scope = session.namespace(path)
    directives = session.declared(DIRECTIVE, path)
    if (scope, DIRECTIVE) not in session.meanings:
        session.meanings[scope, DIRECTIVE] = None
        for declared in directives:
            add_directive(declared, scope)
    return scope.directives


def add_directive(declared: Declared, scope: Scope) -> None:
    used = meaning_of(parts_of(declared.node.children[-1]), scope)
    if isinstance(used, Type) and (path := scope.session.library.namespace_of(used)):
        used = Namespace(path)
    if isinstance(used, Namespace) and used.path not in scope.directives:
        scope.directives.append(used.path)


def _followed(meaning: Meaning) -> Meaning:
    """With using-declarations and aliases of namespaces replaced by what they name."""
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
    return bound.scope.session.remember(bound, lambda: meaning_of(parts, bound.scope))


def name_meaning(node: Node, scope: Scope) -> tuple[Meaning, list[Part]]:
    parts = parts_of(node)
    return meaning_of(parts, scope), parts


def friends(type_: Type, name: str, session: Session) -> list[Bound]:
    """The functions of that name that a class or its bases declare as friends. They have no object."""
    class_ = templates.class_of(type_, session)
    if class_ is None:
        return []
    own = [Bound(each, class_.scope.inner()) for each in class_.declared.members.get(FRIEND + name, ())]
    return own + [each for base in class_.bases for each in friends(base.type, name, session)]
