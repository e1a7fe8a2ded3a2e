"""The type that a specifier names, such as `unsigned int`, `Tile<4>::Row` or `struct node`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from asspace.dialects import glm
from asspace.frontends.cxx.context.kinds import (
    AUTO,
    CONSTANT,
    DECLTYPE_AUTO,
    DEVICE_VECTOR,
    FOREIGN,
    ILL_FORMED,
    INT,
    PACK,
    PLACEHOLDER,
    PLAIN_VECTOR,
    SMART_POINTER,
    TEMPLATE,
    UNKNOWN_TYPE,
    canonical,
    constant_in,
    is_expansion,
    is_ill_formed,
    is_standard_array,
    unknown_named,
)
from asspace.frontends.cxx.context.scopes import Bound, LibraryClass, Meaning, Scope, Trait
from asspace.frontends.cxx.sema import decltypes, fundamental, lookup
from asspace.frontends.cxx.syntax.declared import (
    CLASS_SPECIFIERS,
    NamePart,
    declared_in,
    parts_of,
)
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.shapes import NAMES, printed
from asspace.frontends.cxx.syntax.words import CONST_WORDS, RESTRICT_WORDS, VOLATILE_WORDS
from asspace.frontends.cxx.templates import classes, deduction, parameters, traits
from asspace.model import spaces
from asspace.model.declarations import Qualification
from asspace.model.sites import Judge
from asspace.model.spaces import DEFAULT
from asspace.model.spelling import MACRO, QUALIFIED, spell
from asspace.model.types import (
    CONST,
    INTEGER,
    RECORD,
    REFERENCE,
    RESTRICT,
    UNKNOWN,
    VOLATILE,
    Type,
)

_QUALIFIERS = {
    **dict.fromkeys(CONST_WORDS, CONST),
    **dict.fromkeys(VOLATILE_WORDS, VOLATILE),
    **dict.fromkeys(RESTRICT_WORDS, RESTRICT),
}


_OWNERS = {
    ("std", "vector"): PLAIN_VECTOR,
    ("std", "unique_ptr"): SMART_POINTER,
    ("std", "shared_ptr"): SMART_POINTER,
    ("thrust", "host_vector"): PLAIN_VECTOR,
    ("thrust", "device_vector"): DEVICE_VECTOR,
}


def specified(node: Node, scope: Scope) -> Type:
    kind = node.kind
    if kind == "sized_type_specifier":
        return qualified(fundamental.arithmetic_type(node.words), node, None)
    if kind == "placeholder_type_specifier":
        return DECLTYPE_AUTO if node.child("decltype") else AUTO
    if kind == "decltype":
        return decltypes.decltype(node, scope) if node.children else UNKNOWN_TYPE
    if kind in CLASS_SPECIFIERS or kind == "enum_specifier":
        return _tagged(node, scope)
    parts = parts_of(node)
    meaning = lookup.meaning_of(parts, scope)
    if meaning is None:
        is_standard = len(parts) == 1 or parts[-2].name in ("std", "")
        name = parts[-1].name if is_standard else f"{parts[-2].name}::{parts[-1].name}"
        builtin = fundamental.named_type(name, scope.state.dialect)
        scope.state.doubts += parts[-1].arguments is not None
        return builtin or _of_glm(parts, scope) or _foreign(parts, scope)
    type_ = as_type(meaning, parts[-1], scope)
    if not scope.state.library.checks_types:
        return type_
    keyword = "typename " if node.word == "typename" or node.text.tokens[node.row - 1].value == "typename" else ""
    return _as_written(type_, meaning, parts, scope, keyword)


def _of_glm(parts: Sequence[NamePart], scope: Scope) -> Type | None:
    if len(parts) < 2 or parts[-2].name != "glm":
        return None
    name, listed = parts[-1].name, parts[-1].arguments
    if not listed or not (arguments := parameters.arguments_of(listed, scope)):
        return glm.aliased(name)
    return glm.specialised(name, list(map(constant_in, arguments[:-1])), arguments[-1])


def _foreign(parts: Sequence[NamePart], scope: Scope) -> Type:
    """A type of a missing header. Of a few containers and smart pointers, it is known where their elements lie."""
    foreign, name, listed = unknown_named(_written(parts, scope), FOREIGN), parts[-1].name, parts[-1].arguments
    if not listed:
        return foreign
    library = parts[-2].name if len(parts) > 1 else ""
    key = _OWNERS.get((library or "std", name), "")
    if key != SMART_POINTER and len(listed.children) > 1:
        key = ""  # It has an allocator of its own.
    if key in (SMART_POINTER, DEVICE_VECTOR) or is_standard_array(foreign):
        return foreign._replace(key=key, params=tuple(parameters.arguments_of(listed, scope)[:2]))
    return foreign._replace(key=key)


def _tagged(node: Node, scope: Scope) -> Type:
    if name := node.get("name"):
        type_ = specified(name, scope)
        written = f"{QUALIFIED}{node.word} {_written(parts_of(name), scope)}"
        return type_.named(written) if type_.kind in (RECORD, INTEGER) else type_
    if node.kind == "enum_specifier":
        return INT

    def declare() -> list[Bound]:
        declared = next(declared_in(node))
        declared.order = (scope.state.outline, 0)
        return [Bound(declared, scope)]

    bound = scope.state.remember((node.token, scope), declare)
    return classes.class_type(bound[0], ()) if isinstance(bound, list) else UNKNOWN_TYPE


def _as_written(type_: Type, meaning: Meaning, parts: Sequence[NamePart], scope: Scope, keyword: str) -> Type:
    """Clang prints a name with the qualifiers that it was written with."""
    if isinstance(meaning, Type) and meaning.kind == RECORD and not isinstance(scope.local(parts[0].name), Type):
        return type_.named(QUALIFIED + _written(parts, scope))
    if isinstance(meaning, Type) and meaning.kind == TEMPLATE:
        parts, meaning = [parts[-1]._replace(name=meaning.name)], _template_of(meaning, scope)
    if not isinstance(meaning, list) or type_.kind == UNKNOWN:
        return type_
    written = keyword + _written(parts, scope)
    if meaning[0].declared.kind == "alias":
        return type_.named(written)
    plain = keyword + _written(parts, scope, canonical) if parts[-1].arguments else written
    return type_.named(QUALIFIED + plain).named(written) if plain != written else type_.named(QUALIFIED + written)


def _written(parts: Sequence[NamePart], scope: Scope, shown: Callable[[Type], Type] = lambda type_: type_) -> str:
    def argument(type_: Type, node: Node | None) -> str:
        """A constant is printed as its expression, unless that is a template's parameter."""
        if (
            type_.kind != CONSTANT
            or node is None
            or any(isinstance(scope.local(word), Type) for word in node.words[:1])
        ):
            return spell(shown(type_), scope.state.dialect)
        inner = node["type"] if node.kind == "type_descriptor" and len(node.children) == 1 else node
        return _written(parts_of(inner), scope) if inner.kind in NAMES else printed(node)

    def spelled(part: NamePart) -> str:
        if not part.arguments or not scope.state.library.checks_types:
            return part.name
        listed = parameters.arguments_of(part.arguments, scope)
        nodes = part.arguments.children if len(part.arguments.children) == len(listed) else [None] * len(listed)
        return f"{part.name}<{', '.join(map(argument, listed, nodes))}>"

    return "::".join(map(spelled, parts))


def as_type(meaning: Meaning, part: NamePart, scope: Scope) -> Type:
    """The type that a name stands for, with the template arguments that follow it."""
    arguments = parameters.arguments_of(part.arguments, scope) if part.arguments else None
    if isinstance(meaning, Type):
        if meaning.kind == TEMPLATE or (arguments is not None and meaning.kind == RECORD):
            meaning = _template_of(meaning, scope)
        elif arguments is not None and meaning != ILL_FORMED:
            scope.state.doubts += 1
            return deduction.application(meaning, arguments) if meaning.unknown_kind == PLACEHOLDER else UNKNOWN_TYPE
        else:
            return UNKNOWN_TYPE if meaning.kind in (CONSTANT, PACK) else meaning
    if isinstance(meaning, Trait):
        return traits.apply(meaning, arguments, scope.state)
    if isinstance(meaning, LibraryClass):
        padding = [UNKNOWN_TYPE] * 4 if arguments and is_expansion(arguments[-1]) else []
        return scope.state.library.class_type(meaning.name, arguments and arguments + padding)
    if not isinstance(meaning, list) or not (bound := type_declaration(meaning)):
        return UNKNOWN_TYPE
    if bound.declared.kind == "enum":
        return Type(INTEGER, bound.declared.name, key=scope.state.key_of(bound), tag="enum")
    if bound.declared.kind == "class":
        return classes.class_type(bound, arguments)
    return _aliased(bound, tuple(map(canonical, arguments or ())))


def _template_of(type_: Type, scope: Scope) -> Meaning:
    """Inside a specialisation, the class's own name with arguments means the primary template."""
    entity = scope.state.entities.get(type_.key)
    if isinstance(entity, Bound) and type_.kind == RECORD:
        return lookup.unqualified(entity.declared.name, entity.scope)
    return [entity] if isinstance(entity, Bound) else entity


def type_declaration(found: Sequence[Bound]) -> Bound | None:
    """The declaration that a type name refers to. For a class, the primary template, and its definition if any."""
    classes = [
        bound for bound in found if bound.declared.kind == "class" and not parameters.specializes(bound.declared)
    ]
    if classes:
        return next((bound for bound in classes if bound.declared.body), classes[0])
    return next((bound for bound in reversed(found) if bound.declared.kind in ("alias", "enum")), None)


def names_type(meaning: Meaning) -> bool:
    if isinstance(meaning, list):
        return all(bound.declared.kind in ("alias", "enum", "class") for bound in meaning)
    if isinstance(meaning, Trait):
        return not meaning.gives_value
    return isinstance(meaning, LibraryClass) or (isinstance(meaning, Type) and meaning.kind != CONSTANT)


def _aliased(bound: Bound, arguments: tuple[Type, ...]) -> Type:
    def compute() -> Type:
        scope = parameters.with_arguments(bound.declared, bound.scope, arguments)
        return scope.state.sema.aliased_type(bound.declared, scope)

    if any(map(is_ill_formed, arguments)):
        return ILL_FORMED
    type_ = bound.scope.state.remember((bound, arguments), compute)
    return type_ if isinstance(type_, Type) else UNKNOWN_TYPE


def qualified(type_: Type, node: Node, judge: Judge | None) -> Type:
    """Applies the qualifiers among a node's children. Of two spaces, the first wins."""
    for child in node.children:
        if child.kind != "type_qualifier" or type_.kind == REFERENCE:
            continue
        space = child.text.spaces.get(child.row)
        if space is None:
            type_ = type_.qualified(type_.space, type_.quals | _QUALIFIERS.get(child.word, 0))
        elif space == spaces.UNKNOWN:
            type_ = type_ if type_.space else type_.in_space(space)
        elif space:
            is_accepted = not judge or judge(Qualification(child.token, space, type_))
            if is_accepted and type_.space in (DEFAULT, spaces.UNKNOWN):
                type_ = type_.in_space(space)
                if macro := child.text.macros.get(child.row):
                    type_ = type_.qualified(space, 0).named(MACRO + macro).qualified(space, type_.quals)
    return type_
