"""tree-sitter's syntax tree, with nodes that know their tokens. All use of tree-sitter is here."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import Final, NamedTuple

import tree_sitter
import tree_sitter_cpp

from asspace.frontends.cxx.syntax.repairs import repair
from asspace.frontends.cxx.syntax.respelling import Respelling
from asspace.frontends.cxx.syntax.words import ends_a_type, may_assign
from asspace.model.diagnostics import Span
from asspace.model.dialects import Dialect
from asspace.model.tokens import Token

_KINDS: Final[dict[int, str]] = {}
"""The names of the node kinds by number, so that all nodes of a kind share one string."""


class ParsedText:
    """One declaration of a namespace, as it was parsed.

    It holds no `Node`, since nodes refer to it. Without that cycle, a tree is freed as soon as it is dropped.
    """

    def __init__(self, tokens: Sequence[Token], respelling: Respelling, root: tree_sitter.Node) -> None:
        self.tokens, self.words = tokens, [token.value for token in tokens]
        self._root, self.is_broken = root, root.has_error
        self.rows, self.spaces, self.macros = respelling.rows, respelling.spaces, respelling.macros

    def root(self) -> Node:
        return Node(self._root, self, 0)

    @cached_property
    def gotos(self) -> Sequence[int]:
        """The rows of the keyword `goto`."""
        return [row for row, word in enumerate(self.words) if word == "goto"]

    @cached_property
    def assigned(self) -> dict[str, list[Token]]:
        """The tokens that may be assigned, by name. Most declarations with an initialiser are told apart from them."""
        found: dict[str, list[Token]] = {}
        for before, token, after in zip(self.words, self.tokens[1:], self.words[2:], strict=False):
            if may_assign(before, after) and not ends_a_type(before):
                found.setdefault(token.value, []).append(token)
        return found


class NamePart(NamedTuple):
    """One of the names between `::`. A leading `::` is a part with no name."""

    name: str
    node: Node
    arguments: Node | None = None


class Node:
    __slots__ = ("_children", "_fields", "_last_row", "_offset", "_raw", "_remade", "kind", "parts", "row", "text")

    def __init__(self, raw: tree_sitter.Node, text: ParsedText, offset: int) -> None:
        self._raw, self.text, self._offset = raw, text, offset
        self.kind = _KINDS.get(raw.kind_id) or _KINDS.setdefault(raw.kind_id, sys.intern(raw.type))
        self.row = raw.start_point[0] + offset
        self._children: list[Node] | None = None
        self._fields: dict[str, Node | None] | None = None
        self._remade: dict[str, Sequence[Node]] | None = None
        """The answers of `every` by their field, and those of `_reread` by their text."""
        self._last_row = -1
        self.parts: Sequence[NamePart] | None = None
        """The parts of a name, once `parts_of` has taken it apart."""

    def get(self, field: str) -> Node | None:
        fields = self._fields
        if fields is None:
            fields = self._fields = {}
        elif field in fields:
            return fields[field]
        raw = self._raw.child_by_field_id(_field_id(field))
        node = fields[field] = self._child_for(raw, self._children or ()) if raw else None
        return node

    def _child_for(self, raw: tree_sitter.Node, known: Iterable[Node | None]) -> Node:
        """Reuses a known node for a child. Otherwise access by field and by position would build its subtree twice."""
        for child in known:
            if child and child._raw == raw:
                return child
        return Node(raw, self.text, self._offset)

    def __getitem__(self, field: str) -> Node:
        """A field that the grammar requires."""
        node = self.get(field)
        assert node is not None, f"{self.kind} has no {field}"
        return node

    def every(self, field: str) -> Sequence[Node]:
        """The children in a field that may occur several times."""
        if self._remade is None:
            self._remade = {}
        if (nodes := self._remade.get(field)) is None:
            raws = self._raw.children_by_field_id(_field_id(field))
            nodes = self._remade[field] = [Node(raw, self.text, self._offset) for raw in raws]
        return nodes

    def drop_descendants(self) -> None:
        """Frees the nodes below this one, which take more memory than the parser's own. They are remade on demand."""
        self._children = self._fields = self._remade = None

    @property
    def children(self) -> list[Node]:
        """The named children: no punctuation or keywords."""
        if self._children is None:
            known = self._fields.values() if self._fields else ()
            self._children = [self._child_for(raw, known) for raw in self._raw.named_children]
        return self._children

    def child(self, kind: str) -> Node | None:
        for child in self.children:
            if child.kind == kind:
                return child
        return None

    @property
    def last_row(self) -> int:
        if self._last_row < 0:
            self._last_row = min(self._raw.end_point[0] + self._offset, len(self.text.tokens) - 1)
        return self._last_row

    @property
    def token(self) -> Token:
        return self.text.tokens[self.row]

    @property
    def word(self) -> str:
        return self.text.words[self.row]

    @property
    def words(self) -> list[str]:
        return self.text.words[self.row : self.last_row + 1]

    @property
    def span(self) -> Span:
        tokens = self.text.tokens
        first, last = tokens[self.row], tokens[self.last_row]
        is_whole = last.file == first.file and last.end > first.start
        return Span(first.file, first.start, last.end if is_whole else first.end)

    @property
    def is_broken(self) -> bool:
        return self._raw.has_error

    @property
    def has_goto(self) -> bool:
        return any(self.row <= row <= self.last_row for row in self.text.gotos)

    def first_error(self) -> Token:
        raw = self._raw
        while not raw.is_error and (inner := next((child for child in raw.children if child.has_error), None)):
            raw = inner
        return self.text.tokens[min(raw.start_point[0] + self._offset, len(self.text.tokens) - 1)]

    def _reread(self, rows: Sequence[str]) -> Node:
        """Parses other text in the place of this node's. The result is cached, as each template instance asks again."""
        if self._remade is None:
            self._remade = {}
        if (key := "\n".join(rows)) not in self._remade:
            self._remade[key] = [Node(_parse(rows), self.text, self.row)]
        return self._remade[key][0]

    def as_arguments(self) -> Node | None:
        """A parameter list read again as arguments: the grammar takes `Ref r(bins[i]);` for a function."""
        rows = self.text.rows[self.row : self.last_row + 1]
        root = self._reread(["int _ = _" + rows[0], *rows[1:], ";"])
        return None if root.is_broken else root.children[0]["declarator"]["value"].get("arguments")

    def as_expression(self, without: Sequence[int] = ()) -> Node | None:
        """The text read again as a value, less some rows: the grammar takes `size<T>()` for a function type."""
        rows = ["" if row in without else self.text.rows[row] for row in range(self.row, self.last_row + 1)]
        root = self._reread(["int _ = " + rows[0], *rows[1:], ";"])
        return None if root.is_broken else root.children[0]["declarator"].get("value")

    def as_call(self) -> Node | None:
        """A cast read again as a call, without the parentheses around its name."""
        rows = list(self.text.rows[self.row : self.last_row + 1])
        rows[self["type"].last_row + 1 - self.row] = ""
        root = self._reread(["int _ =", *rows[1:], ";"])
        return None if root.is_broken else root.children[0]["declarator"].get("value")

    def as_declaration(self, arguments: Node) -> Node | None:
        """A statement read again as a declaration: the grammar takes `T *p(q + 1);` for a product."""
        rows = list(self.text.rows[self.row : self.last_row + 1])
        rows[arguments.row - self.row] = "= ("
        root = self._reread(rows)
        return None if root.is_broken else root.child("declaration")


def parse(tokens: Sequence[Token], dialect: Dialect) -> Node:
    """The translation unit that the tokens make."""
    respelling = Respelling(tokens, dialect)
    root = _parse(respelling.rows)
    if root.has_error and repair(respelling):
        root = _parse(respelling.rows)
    return ParsedText(tokens, respelling, root).root()


def parse_expressions(tokens: Sequence[Token], dialect: Dialect) -> list[Node]:
    """Parses a comma-separated list of expressions from tokens that the parser was not shown. Returns an empty list if
    they do not parse.
    """
    if not tokens:
        return []

    def words(text: str) -> list[Token]:
        return [Token(word, tokens[0].file, tokens[0].start, tokens[0].end) for word in text.split()]

    root = parse([*words("int _ = _ ("), *tokens, *words(") ;")], dialect)
    arguments = None if root.is_broken else root.children[0]["declarator"]["value"].get("arguments")
    return arguments.children if arguments else []


def _parse(rows: Sequence[str]) -> tree_sitter.Node:
    return _parser().parse("\n".join(rows).encode("utf-8", "replace")).root_node


@cache
def _language() -> tree_sitter.Language:
    return tree_sitter.Language(tree_sitter_cpp.language())


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(_language())


@cache
def _field_id(field: str) -> int:
    number = _language().field_id_for_name(field)
    assert number, f"the grammar has no field {field}"
    return number
