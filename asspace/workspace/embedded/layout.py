"""Gives the code of every host language the shape of C: statements end in `;`, and blocks stand in braces."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from asspace.workspace.embedded.lexer import Lexeme, lex
from asspace.workspace.embedded.syntaxes import HostSyntax

OPENERS: Final = ("(", "[", "{")
CLOSERS: Final = (")", "]", "}")

_NEEDS_MORE = frozenset({"+", "*", ",", "=", "+=", "*=", ":=", "&&", "||", "?", ".", "{", ";"})
_CONTINUES = frozenset({"+", ".", "?", ":", "&&", "||", "{"})
_BEYOND = Lexeme("punctuation", ";", 0, 0)


def _closers(lexemes: Sequence[Lexeme], kinds: int) -> dict[int, int]:
    """Maps the index of each opening bracket to that of its closing one."""
    closers, opened = {}, []
    openers, partners = OPENERS[:kinds], CLOSERS[:kinds]
    for index, lexeme in enumerate(lexemes):
        if lexeme.text in openers:
            opened.append(index)
        elif lexeme.text in partners and opened:
            closers[opened.pop()] = index
    return closers


class HostCode:
    """A host file's lexemes by index. An index out of range gives a semicolon."""

    def __init__(self, lexemes: Sequence[Lexeme], syntax: HostSyntax, *, only_parentheses: bool = False) -> None:
        """`only_parentheses` is for macro arguments, in which other brackets need not be balanced."""
        self.lexemes, self.syntax = lexemes, syntax
        self.closers = _closers(lexemes, 1 if only_parentheses else len(OPENERS))

    def __getitem__(self, index: int) -> Lexeme:
        return self.lexemes[index] if 0 <= index < len(self.lexemes) else _BEYOND

    def after(self, index: int) -> int:
        """The index after a lexeme, or after the whole bracket that it opens."""
        return self.closers.get(index, index) + 1

    def outermost(self, start: int, end: int) -> Iterator[int]:
        """The indexes in a range, without those that a bracket encloses."""
        while start < end:
            yield start
            start = self.after(start)

    def find(self, start: int, end: int, *marks: str) -> int:
        """The index of the first of the marks outside brackets, or `end` if there is none."""
        return next((index for index in self.outermost(start, end) if self[index].text in marks), end)

    def split(self, start: int, end: int, *marks: str) -> list[tuple[int, int]]:
        cuts = [index for index in self.outermost(start, end) if self[index].text in marks]
        return list(zip([start, *(cut + 1 for cut in cuts)], [*cuts, end], strict=True))

    def arguments(self, opener: int) -> list[tuple[int, int]]:
        return [(start, end) for start, end in self.split(opener + 1, self.after(opener) - 1, ",") if start < end]

    def spelling(self, start: int, end: int) -> str:
        return "".join(lexeme.text for lexeme in self.lexemes[max(0, start) : max(0, end)])


def laid_out(text: str, syntax: HostSyntax) -> list[Lexeme]:
    lexemes = lex(text, syntax)
    if syntax.layout == "indentation":
        return list(_by_indentation(lexemes, text, syntax))
    return list(_by_lines(lexemes) if syntax.layout == "lines" else lexemes)


def _mark(text: str, at: Lexeme) -> Lexeme:
    return Lexeme("punctuation", text, at.end - 1, at.end)


def _by_lines(lexemes: Iterable[Lexeme]) -> Iterator[Lexeme]:
    opened: list[str] = []
    previous, is_new_line = _BEYOND, False
    for lexeme in lexemes:
        if lexeme.text == "\n":
            is_new_line = opened[-1:] in ([], ["{"])
            continue
        if is_new_line and previous.text not in _NEEDS_MORE and lexeme.text not in _CONTINUES:
            yield _mark(";", previous)
        if lexeme.text in OPENERS:
            opened.append(lexeme.text)
        elif lexeme.text in CLOSERS:
            del opened[-1:]
        previous, is_new_line = lexeme, False
        yield lexeme


def _by_indentation(lexemes: Iterable[Lexeme], text: str, syntax: HostSyntax) -> Iterator[Lexeme]:
    """Adds braces and semicolons by indentation. A statement that is only a string is a docstring, and is dropped."""
    columns = [0]
    previous = _BEYOND
    for line in _logical_lines(lexemes, syntax):
        if all(lexeme.is_string for lexeme in line):
            continue
        column = line[0].start - text.rfind("\n", 0, line[0].start) - 1 if previous is not _BEYOND else 0
        if column > columns[-1]:
            columns.append(column)
            yield _mark("{", previous)
        elif previous is not _BEYOND:
            yield _mark(";", previous)
        while column < columns[-1]:
            columns.pop()
            yield _mark("}", previous)
        yield from line
        previous = line[-1]
    yield from [_mark("}", previous)] * (len(columns) - 1)


def _logical_lines(lexemes: Iterable[Lexeme], syntax: HostSyntax) -> Iterator[list[Lexeme]]:
    line: list[Lexeme] = []
    depth = 0
    for lexeme in lexemes:
        if lexeme.text != "\n":
            depth = max(0, depth + (lexeme.text in OPENERS) - (lexeme.text in CLOSERS))
            line.append(lexeme)
        elif line and not depth and line[-1].text not in (*syntax.concatenation, "="):
            yield line
            line = []
    yield line
