"""Puts together the literals of one string expression: adjacent ones, and those around a `+` or `<<`.

An operand that is no literal becomes a placeholder. The same grammar serves C++ and Python, since their
lexers say what differs: which names are macros, and where a statement ends.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from asspace.workspace.embedded import templates
from asspace.workspace.embedded.excerpt import Excerpt


class Lexeme(NamedTuple):
    kind: Literal["string", "name", "macro", "directive", "punctuation"]
    """A `macro` is a name that can stand beside a literal, for more literals."""
    text: str
    """The spelling; of a string, nothing."""
    start: int
    end: int
    value: Excerpt = Excerpt("", ())
    """What a string holds, or the line of a directive."""


_END = Lexeme("punctuation", ";", 0, 0)
_OPEN_DECLARATION = re.compile(r"\b_*(?:kernel|global|local|constant)\b[^;{}]*\Z")
_JOINERS = ("+", "<<")
_SELECTORS = (".", "::", "->")
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")


def strings(lexemes: Sequence[Lexeme]) -> Iterator[Excerpt]:
    """The value of each string expression, in the order of the file."""
    reader = _StringJoiner(lexemes)
    previous = ""
    for index, lexeme in enumerate(lexemes):
        if lexeme.kind == "string" and index not in reader.used:
            string = reader.expression(index, continues=_OPEN_DECLARATION.search(previous[-200:]) is not None)
            previous = string.text
            yield string


class _StringJoiner:
    def __init__(self, lexemes: Sequence[Lexeme]) -> None:
        self.used: set[int] = set()
        self._lexemes = [*lexemes, _END, _END]
        self._at = 0
        self._open_conditionals = 0
        self._closer: dict[int, int] = {}
        opened = []
        for index, lexeme in enumerate(lexemes):
            if lexeme.text in _OPENERS:
                opened.append(index)
            elif lexeme.text in _CLOSERS and opened:
                self._closer[opened.pop()] = index

    def expression(self, first: int, *, continues: bool) -> Excerpt:
        """`continues` says that the string before this one ends within a declaration."""
        self._at, self._open_conditionals = first, 0
        before = self._lexemes[first - 1]
        parts = []
        if continues or before.text == "+" or before.kind == "macro":
            parts.append(Excerpt.instead_of(before.start, before.end, templates.placeholder() + "\n"))
        parts.append(self._literals())
        complete = len(parts)
        while (part := self._continuation()) is not None:
            parts.append(part)
            if not templates.is_placeholder(part.text):
                complete = len(parts)
        end = self._lexemes[self._at - 1].end
        return Excerpt.join([*parts[:complete], Excerpt.instead_of(end - 1, end, "\n#endif" * self._open_conditionals)])

    def _continuation(self) -> Excerpt | None:
        lexeme = self._lexemes[self._at]
        if lexeme.kind == "directive":
            return self._directive()
        if lexeme.text in _JOINERS:
            self._at += 1
        elif lexeme.kind not in ("string", "macro"):
            return None
        return self._literals() if self._lexemes[self._at].kind == "string" else self._operand()

    def _literals(self) -> Excerpt:
        """Adjacent literals, and the `% arguments` or `.format(arguments)` that applies to them all."""
        first = self._at
        while self._lexemes[self._at].kind == "string":
            self._at += 1
        self.used.update(range(first, self._at))
        value = Excerpt.join(lexeme.value for lexeme in self._lexemes[first : self._at])
        following = [lexeme.text for lexeme in self._lexemes[self._at : self._at + 2]]
        if following[0] == "%":
            self._at += 1
            self._operand()
            return templates.percent_fields(value)
        if following == [".", "format"]:
            self._skip_postfixes()
            return templates.brace_fields(value)
        return value

    def _operand(self) -> Excerpt | None:
        first = self._at
        if self._lexemes[first].kind in ("name", "macro"):
            self._at += 1
        self._skip_postfixes()
        if self._at == first:
            return None
        lexemes = self._lexemes[first : self._at]
        spelling = "".join(lexeme.text for lexeme in lexemes)
        text = "\n" if spelling in ("endl", "std::endl") else templates.placeholder(spelling)
        return Excerpt.instead_of(lexemes[0].start, lexemes[-1].end, text)

    def _skip_postfixes(self) -> None:
        while True:
            if self._lexemes[self._at].text in _SELECTORS:
                self._at += 2
            elif self._at in self._closer:
                self._at = self._closer[self._at] + 1
            else:
                return

    def _directive(self) -> Excerpt | None:
        """A conditional among the literals goes into the kernel, whose preprocessor then picks one branch."""
        lexeme = self._lexemes[self._at]
        line = lexeme.value.text
        if lexeme.text.startswith("#if"):
            self._open_conditionals += 1
        elif lexeme.text == "#include":
            line = templates.placeholder()
        elif self._open_conditionals == 0:
            if lexeme.text != "#endif":
                return None
            line = ""
        elif lexeme.text == "#endif":
            self._open_conditionals -= 1
        self._at += 1
        return Excerpt.instead_of(lexeme.start, lexeme.end, f"\n{line}\n")
