"""Cuts a run of tokens into the declarations of its namespaces, parses each, and lists them by name.

Parsing them one by one keeps a syntax error from spreading. An outline depends on its tokens alone, so that of a
header serves every unit.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, takewhile
from typing import TypeAlias

from asspace.frontends.cxx.syntax.declared import DIRECTIVE, Declared, Path, declared_in
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.shapes import is_whole_statement
from asspace.frontends.cxx.syntax.words import ATTRIBUTE_WORDS, CLOSERS, MARGIN, closing
from asspace.model import spaces
from asspace.model.diagnostics import Gap, Span
from asspace.model.tokens import Token, extents, looks_like_macro
from asspace.preprocess.templates import is_placeholder

Key: TypeAlias = str | tuple[Path, str]
"""A key is a name in any namespace, or a name in one. `qualified_by` gives the path under which a declaration such as
`Owner::name` is listed as well.
"""

_CONTINUES_AFTER_BRACES = frozenset({";", ",", "{", ">", ">>", "catch", "(", ".", "&&", "||", "*", "&", "="})
_TAGS = frozenset({"struct", "class", "union", "enum"})
_STATEMENT_WORDS = frozenset({"if", "for", "while", "do", "switch", "return"})
_AFTER_LONE_MACRO = frozenset({"namespace", "template", "using", "typedef", "class", "struct", "extern", "}", ";", ""})


class Outline:
    def __init__(
        self, tokens: Sequence[Token], parse: Callable[[Sequence[Token]], Node], paths: Sequence[Path]
    ) -> None:
        self.paths = tuple(paths)
        """The open namespaces, outermost first. After construction, those that are open after the last token."""
        self.declarations: list[Declared] = []
        self.names: dict[Key, tuple[Declared, ...]] = {}
        words = [token.value for token in tokens]
        self.words = frozenset(words)
        self.namespaces: set[tuple[Path, str]] = set()
        """The namespaces that the tokens open, each as its parent's path and its name."""
        self.instantiations: list[tuple[Path, Sequence[Token]]] = []
        """The explicit instantiations, without the word `template`. They are parsed only if they could matter."""
        self.bodies: list[Node] = []
        """The bodies of the outline's functions, members included."""
        self.checked: list[Span] = []
        self.skipped: list[Span] = []
        self.gaps: list[Gap] = []
        self.has_written_spaces = False
        """Whether any type in the outline is written with an address space."""
        self.has_statements = False
        """Whether statements stand among the declarations, which may then be those of a function's body."""
        for path, first, last in self._cut(tokens, words + [""] * MARGIN):
            root = parse(tokens[first : last + 1])
            self.has_written_spaces |= any(space != spaces.UNKNOWN for space in root.text.spaces.values())
            self._add(root, path)

    def close(self) -> None:
        """Lets go of the declarations, which refer back to the outline and would otherwise wait for the collector."""
        self.declarations, self.names, self.bodies, self.instantiations = [], {}, [], []

    def _cut(self, tokens: Sequence[Token], words: list[str]) -> Iterator[tuple[Path, int, int]]:
        """Yields each declaration's namespace, first index and last index.

        Unnamed and inline namespaces and `extern "C"` are transparent.
        """
        index = 0
        while word := words[index]:
            end = _declaration_end(words, index)
            if word == "}":
                self.paths = self.paths[:-1] or self.paths
            elif words[end] == "{":
                names = _namespace_names(words, index + 1, end) if word == "namespace" else []
                self.paths += (self._open(names, self.paths[-1]),)
            elif (after := _after_lone_macro(words, index)) is not None:
                end = after - 1
            elif word == "template" and words[index + 1] != "<" and end > index:
                self.instantiations.append((self.paths[-1], tokens[index + 1 : end + 1]))
            elif word != ";" and not _declares_nothing(word, words[index + 1]):
                yield self.paths[-1], index, end
            index = end + 1

    def _open(self, names: list[str], path: Path) -> Path:
        for name in names:
            self.namespaces.add((path, name))
            path = (*path, name)
        return path

    def _add(self, root: Node, path: Path) -> None:
        gaps = len(self.gaps)
        for node in root.children if root.kind != "ERROR" else ():
            if not node.is_broken and _is_statement(node):
                self.has_statements, reason = True, "this statement stands outside any function, and is not checked"
                spans = extents(node.text.tokens[node.row : node.last_row + 1])
                self.gaps += [Gap(span, "syntax not understood", reason) for span in spans]
            for declared in declared_in(node):
                declared.namespace, declared.order = path, (self, len(self.declarations))
                self.declarations.append(declared)
                self._list(declared)
                self._count(declared)
        if root.is_broken and len(self.gaps) == gaps:
            self.gaps += _not_understood(root, "this declaration", root.text.tokens)
            words = [token.value for token in root.text.tokens]
            if words[-1] == "}" and not any(node.kind != "ERROR" for node in root.children):
                self.skipped.append(root.text.tokens[0].span())

    def _list(self, declared: Declared) -> None:
        """Lists a declaration by name. A using-declaration of a name in `std` is ignored, as the name stays unknown."""
        if declared.kind == "using" and declared.name != DIRECTIVE and "std" in declared.node.words[1:3]:
            return
        paths = declared.namespace, *(qualified_by(part.name) for part in declared.parts[-2:-1])
        keys: list[Key] = [declared.name, *((path, declared.name) for path in paths)]
        for key in keys:
            self.names[key] = (*self.names.get(key, ()), declared)

    def _count(self, declared: Declared) -> None:
        if declared.body and declared.kind == "class":
            for members in declared.members.values():
                for member in members:
                    self._count(member)
        elif declared.body and declared.kind == "function":
            self.bodies.append(declared.body)
            is_broken = declared.node.is_broken
            (self.skipped if is_broken else self.checked).append(declared.at.token.span())
            node, what = declared.node, f"'{declared.at.word}'"
            runs = (
                list(_skipped_statements(declared.body, node.last_row)) if is_broken and declared.is_understood else []
            )
            for first, last in runs:
                self.gaps += _not_understood(
                    first if first.is_broken else node, what, node.text.tokens[first.row : last + 1]
                )
            if is_broken and not runs:
                self.gaps += _not_understood(node, what)


def qualified_by(qualifier: str) -> Path:
    return qualifier, "::"


def unpaired_braces(tokens: Sequence[Token]) -> tuple[int, tuple[bool, ...]]:
    """How many braces the tokens close that they did not open, and for each that they leave open, whether it
    belongs to a namespace.
    """
    words = [token.value for token in tokens]
    closed, opened = 0, []
    for index in [index for index, word in enumerate(words) if word in ("{", "}")]:
        if words[index] == "{":
            opened.append(index)
        elif opened:
            opened.pop()
        else:
            closed += 1
    return closed, tuple(_opens_namespace(words, index) for index in opened)


def _namespace_names(words: list[str], index: int, end: int) -> list[str]:
    """The nested names in a namespace's head, without attributes, macros that stand for them, and inline names."""
    runs: list[list[str]] = [[]]
    while index < end:
        word = words[index]
        if word in CLOSERS:
            index = closing(words, index)
        elif word == "::":
            runs.append([])
        elif word.isidentifier() and words[index + 1] != "(":
            runs[-1].append(word)
        index += 1
    return [min(run, key=looks_like_macro) for run in runs if run and "inline" not in run]


def _opens_namespace(words: list[str], brace: int) -> bool:
    head = takewhile(lambda word: word not in (";", "{", "}"), reversed(words[:brace]))
    return "namespace" in head or words[brace - 1].endswith('"')


def _is_statement(node: Node) -> bool:
    """A call or another assignment may be a macro that declares something, so only a store to an element counts."""
    if node.kind == "expression_statement":
        assignment = node.child("assignment_expression")
        return assignment is not None and assignment["left"].kind == "subscript_expression"
    return node.word in _STATEMENT_WORDS


def _not_understood(node: Node, what: str, skipped: Sequence[Token] = ()) -> list[Gap]:
    """The gaps for the `skipped` tokens, by default those of the whole node."""
    token = node.first_error()
    reason = f"{what} is not checked in full: cannot parse C++ at '{token.value}'"
    spans = extents(skipped or node.text.tokens[node.row : node.last_row + 1])
    return [Gap(span, "syntax not understood", reason, failed_at=token.span()) for span in spans]


def _skipped_statements(parent: Node, end: int) -> Iterator[tuple[Node, int]]:
    """The first node and last row of each run of skipped statements. Unbalanced braces extend a run to `end`."""
    is_list = parent.kind in ("compound_statement", "case_statement")
    children = (
        parent.children[parent.word == "case" :] if is_list else [each for each in parent.children if each.is_broken]
    )
    for is_whole, group in groupby(children, is_whole_statement):
        run = list(group)
        if is_whole:
            yield from (found for child in run if child.is_broken for found in _skipped_statements(child, end))
        elif any(child.words.count("{") != child.words.count("}") for child in run):
            yield run[0], end
            return
        else:
            yield run[0], run[-1].last_row


def _declares_nothing(word: str, after: str) -> bool:
    """Whether the words start a `static_assert`, or an explicit instantiation that is made elsewhere."""
    return word == "static_assert" or (word, after) == ("extern", "template")


def _after_lone_macro(words: list[str], index: int) -> int | None:
    """The index after an undefined macro that stands for a whole declaration or a pragma, if one is at `index`."""
    if is_placeholder(words[index]):
        is_lone = words[index + 1] in (*_AFTER_LONE_MACRO, *ATTRIBUTE_WORDS) or is_placeholder(words[index + 1])
        return index + 1 if is_lone else None
    if not looks_like_macro(words[index], strict=True) or words[index] in ATTRIBUTE_WORDS:
        return None
    if words[index + 1] != "(":
        return index + 1 if words[index + 1] in _AFTER_LONE_MACRO else None
    after = closing(words, index + 1) + 1
    return after if words[after] in _AFTER_LONE_MACRO or looks_like_macro(words[after], strict=True) else None


def _declaration_end(words: list[str], start: int) -> int:
    """The index of a declaration's last token, or of the brace that opens a namespace."""
    first, second = words[start], words[start + 1]
    opens_scope = "namespace" in (first, second) and first != "using" and not looks_like_macro(first, strict=True)
    opens_scope |= first == "extern" and second.endswith('"') and words[start + 2] == "{"
    needs_semicolon = has_initializer = False
    angles = 0
    index = start
    while (word := words[index]) not in (";", "}"):
        if not word:
            return index - 1
        if word == "{" and opens_scope:
            break
        if word in CLOSERS:
            needs_semicolon &= word != "(" or angles > 0 or words[index - 1] in ("__attribute__", "alignas", "decltype")
            index = min(closing(words, index), len(words) - MARGIN - 1)
            is_open = needs_semicolon or has_initializer
            if word == "{" and not is_open and words[index + 1] not in _CONTINUES_AFTER_BRACES:
                break
        elif words[index - 1] == "operator":
            pass
        elif word == "<":
            angles += 1
        elif word in (">", ">>"):
            angles = max(0, angles - len(word))
        elif word == "=" and not angles:
            has_initializer = True
        elif word in _TAGS and not angles:
            needs_semicolon = True
        index += 1
    return index - 1 if word == "}" and index > start else index
