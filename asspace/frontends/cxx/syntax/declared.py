"""What a declaration declares, as far as syntax alone tells. Types come later, and only where they are needed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from typing import Final, Literal, TypeAlias

from asspace.frontends.cxx.syntax.parser import NamePart as NamePart
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.words import CLOSERS, opens_launch

Kind: TypeAlias = Literal["using", "alias", "class", "enum", "enumerator", "variable", "function"]
Path: TypeAlias = tuple[str, ...]

CLASS_SPECIFIERS: Final = frozenset({"struct_specifier", "class_specifier", "union_specifier"})
DIRECTIVE: Final = "using namespace"
"""The name under which using-directives are listed."""
CONSTRUCTOR: Final = "constructor()"
CONVERSION: Final = "operator type"
FRIEND: Final = "friend "
"""Starts the name under which a class lists a friend, which only argument-dependent lookup finds."""
_INHERITED: Final = "inherited constructors"

_WRAPPERS = frozenset({"reference_declarator", "parenthesized_declarator", "variadic_declarator"})
_PLAIN_NAMES = frozenset(
    {"identifier", "type_identifier", "field_identifier", "namespace_identifier", "primitive_type"}
)
_TEMPLATE_IDS = frozenset({"template_type", "template_function", "template_method"})
_QUALIFIED = frozenset({"qualified_identifier", "nested_namespace_specifier"})


class Declared:
    """One name of one declaration."""

    namespace: Path = ()
    order: tuple[object, int] = (None, 0)
    """The outline that holds the declaration, and its index there."""

    def __init__(
        self, kind: Kind, name: str, node: Node, declarator: Node | None = None, templates: tuple[Node, ...] = ()
    ) -> None:
        self.kind, self.name, self.node, self.declarator, self.templates = kind, name, node, declarator, templates

    @cached_property
    def parts(self) -> Sequence[NamePart]:
        """The declared name. It has qualifiers in a definition outside its class, arguments in a specialisation."""
        name = self.node.get("name") if self.kind == "class" else name_in(self.declarator)
        return parts_of(name) if name else []

    @cached_property
    def words(self) -> frozenset[str]:
        """The words of the declaration, including the attributes in front of it, which are not in its node."""
        text, first = self.node.text, self.node.row
        while first and not text.rows[first - 1]:
            first -= 1
        return frozenset(text.words[first : self.node.last_row + 1])

    @cached_property
    def words_in_front(self) -> frozenset[str]:
        """The words between the previous declaration and this one's node."""
        tokens = self.node.text.tokens
        backwards = (tokens[row].value for row in reversed(range(self.node.row)))
        return frozenset(takewhile(lambda word: word not in (";", "{", "}"), backwards))

    @cached_property
    def has_launch(self) -> bool:
        """Whether the declaration's text has the `<<<` of a kernel launch."""
        words = self.node.words
        return any(word[0] == "<" and opens_launch(words, at) for at, word in enumerate(words))

    @cached_property
    def specifiers(self) -> frozenset[str]:
        return specifiers_of(self.node)

    @cached_property
    def members(self) -> dict[str, list[Declared]]:
        """The members of a class or an enumeration, in source order."""
        if self.kind == "enum":
            return {each.name: [each] for each in enumerators_of(self.node)}
        members: dict[str, list[Declared]] = {}
        for child in _member_declarations(self.node):
            for member in declared_in(child):
                if "friend_declaration" in (child.kind, child.children[-1].kind if child.children else ""):
                    member.name = FRIEND + member.name
                elif member.kind == "function" and member.name == self.name:
                    member.name = CONSTRUCTOR
                elif member.kind == "using" and member.node.words[-4:-1] == [member.name, "::", member.name]:
                    member.name = _INHERITED
                member.namespace, member.order = self.namespace, self.order
                members.setdefault(member.name, []).append(member)
        return members

    @cached_property
    def function(self) -> Node | None:
        """The declarator that has a function's parameters."""
        return function_in(self.declarator)

    @cached_property
    def parameters(self) -> list[Node]:
        listed = self.function.get("parameters") if self.function else None
        return listed.children if listed and listed.words != ["(", "void", ")"] else []

    @cached_property
    def body(self) -> Node | None:
        return self.node.get("body")

    @cached_property
    def is_understood(self) -> bool:
        """Whether the declaration parsed without errors, not counting those in a function's body."""
        body = self.body if self.kind == "function" else None
        if not (body and self.node.is_broken):
            return not self.node.is_broken
        return body.words[-1] == "}" and all(child.row >= body.row for child in self.node.children if child.is_broken)

    @cached_property
    def at(self) -> Node:
        return self.parts[-1].node if self.parts else self.node


class _Using(Declared):
    """A `using` or namespace alias. It compares by text, so that headers that repeat one do not defeat the cache."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Using) and (self.namespace, self.node.words) == (other.namespace, other.node.words)

    def __hash__(self) -> int:
        return hash(self.name)


def _member_declarations(class_: Node) -> Iterator[Node]:
    """Yields the member declarations of a class, including those of its anonymous unions and structs."""
    for child in class_["body"].children:
        inner = child.get("type") if child.kind == "field_declaration" and not child.get("declarator") else None
        if inner and inner.kind in CLASS_SPECIFIERS and inner.get("body") and not inner.get("name"):
            yield from _member_declarations(inner)
        else:
            yield child


def specifiers_of(node: Node) -> frozenset[str]:
    kinds = ("storage_class_specifier", "type_qualifier", "explicit_function_specifier")
    return frozenset(child.word for child in node.children if child.kind in kinds)


def parts_of(node: Node) -> Sequence[NamePart]:
    """Splits a name at `::`. The part of a plain name is not cached in its node, as the two would form a cycle."""
    if node.kind in _PLAIN_NAMES and (word := node.word) != "operator":
        return (NamePart(word, node),)
    if node.parts is None:
        node.parts = _parts_of(node)
    return node.parts


def _parts_of(node: Node) -> Sequence[NamePart]:
    if node.kind in _TEMPLATE_IDS:
        return [parts_of(node["name"])[0]._replace(arguments=node["arguments"])]
    if node.kind in _QUALIFIED:
        inner = [part for child in node.children for part in parts_of(child)]
        return [NamePart("", node), *inner] if node.word == "::" else inner
    if node.kind in ("dependent_name", "dependent_type"):
        return parts_of(node.children[0])
    if node.kind in ("operator_name", "destructor_name"):
        return [NamePart("".join(node.text.rows[node.row : node.last_row + 1]), node)]
    if node.word == "operator" and node.kind != "operator_cast":  # In a call, the operator was respelled as one name.
        sign = node.text.tokens[node.row + 1].value
        return [NamePart(f"operator{sign}{CLOSERS.get(sign, '')}", node)]
    return [NamePart(CONVERSION if node.kind == "operator_cast" else node.word, node)]


def inner_declarator(node: Node) -> Node | None:
    if node.kind in _WRAPPERS or node.kind in ("abstract_reference_declarator", "abstract_parenthesized_declarator"):
        return node.children[-1] if node.children else None
    return node.get("declarator")


def name_in(declarator: Node | None) -> Node | None:
    while declarator and declarator.kind.endswith("declarator") and declarator.kind != "structured_binding_declarator":
        declarator = inner_declarator(declarator)
    return declarator


def function_in(declarator: Node | None) -> Node | None:
    """The function declarator, if the name is a function. The declarator nearest to the name decides that."""
    nearest = None
    while declarator:
        if declarator.kind == "qualified_identifier":
            declarator = declarator["name"]
            continue
        if declarator.kind.endswith("declarator") and declarator.kind != "parenthesized_declarator":
            nearest = declarator
        declarator = inner_declarator(declarator)
    return nearest if nearest and nearest.kind.endswith("function_declarator") else None


def declared_in(node: Node, templates: tuple[Node, ...] = ()) -> Iterator[Declared]:
    kind = node.kind
    if kind == "template_declaration":
        for child in node.children[1:]:
            yield from declared_in(child, (*templates, node["parameters"]))
    elif kind in ("linkage_specification", "friend_declaration"):
        if node.children and node.children[-1].kind in ("function_definition", "declaration"):
            yield from declared_in(node.children[-1], templates)
    elif kind in CLASS_SPECIFIERS:
        if (name := node.get("name")) or node.get("body"):
            yield Declared("class", parts_of(name)[-1].name if name else "", node, None, templates)
    elif kind == "enum_specifier":
        if name := node.get("name"):
            yield Declared("enum", name.word, node)
        if node.words[1:2] not in (["class"], ["struct"]):
            yield from enumerators_of(node)
    elif kind in ("declaration", "field_declaration", "function_definition", "type_definition"):
        yield from _declarators(node, templates)
    elif not node.is_broken:
        yield from _renaming(node, templates)


def enumerators_of(enum: Node) -> list[Declared]:
    body = enum.get("body")
    return [Declared("enumerator", child.word, enum, child) for child in body.children] if body else []


def _declarators(node: Node, templates: tuple[Node, ...]) -> Iterator[Declared]:
    specifier = node.get("type")
    declarators = node.every("declarator")
    if specifier and (specifier.get("body") or not declarators):
        yield from declared_in(specifier, templates)
    for declarator in declarators:
        name = name_in(declarator)
        if name and name.kind != "structured_binding_declarator" and name.row < len(name.text.tokens):
            kind: Kind = "function" if function_in(declarator) else "variable"
            kind = "alias" if node.kind == "type_definition" else kind
            yield Declared(kind, parts_of(name)[-1].name, node, declarator, templates)


def _renaming(node: Node, templates: tuple[Node, ...]) -> Iterator[Declared]:
    if node.kind == "alias_declaration":
        yield Declared("alias", node["name"].word, node, None, templates)
    elif node.kind == "namespace_alias_definition":
        yield _Using("using", node["name"].word, node)
    elif node.kind == "using_declaration":
        is_directive = node.words[1] in ("namespace", "enum")
        yield _Using("using", DIRECTIVE if is_directive else parts_of(node.children[-1])[-1].name, node)


def initializer_of(declaration: Node, declarator: Node | None) -> Node | None:
    """The initialiser of a declarator: an expression, a braced list or a list of arguments."""
    if declarator and declarator.kind == "init_declarator":
        return declarator["value"]
    values = [*declaration.every("default_value"), *declaration.every("value")]
    later = [other.row for other in declaration.every("declarator") if declarator and other.row > declarator.row]
    return next((v for v in values if declarator and declarator.row < v.row < min(later, default=v.row + 1)), None)
