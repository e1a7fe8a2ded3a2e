"""The string literals of Python, and as much of the code around them as shows how they are joined.

The standard library's parser would not do: it refuses syntax newer than the running Python and a buffer
that is half typed, and does not say where in a literal each character of its value stands.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

from asspace.workspace.embedded import templates
from asspace.workspace.embedded.excerpt import Excerpt, unescape
from asspace.workspace.embedded.joining import Lexeme

_OPENING = r"""(?P<prefix>(?i:[rbuft]{0,2}))(?P<quote>'''|\"\"\"|'|")"""
_LEXEME = re.compile(rf"\#[^\n]*|\\\r?\n|{_OPENING}|(?P<name>\w+)|(?P<punctuation>\n|<<|[^\s\ufeff])")
_IN_FIELD = re.compile(rf"{_OPENING}|\w+|[(\[{{}}\]):]")
_ESCAPE = re.compile(r"""\\(?:\r?\n|[0-7]{1,3}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[\\'"abfnrtv])""")
_MAX_NESTED_STRINGS = 20


def lex(text: str) -> list[Lexeme]:
    """A statement ends in `;`. One that is nothing but a string is documentation, and is left out."""
    lexemes: list[Lexeme] = []
    statement = depth = at = 0
    while match := _LEXEME.search(text, at):
        start, at = match.span()
        if match["quote"]:
            value, at = _string(text, match)
            lexemes.append(Lexeme("string", "", start, at, value))
        elif match["name"]:
            lexemes.append(Lexeme("name", match[0], start, at))
        elif match["punctuation"] == "\n":
            if depth == 0:
                _drop_documentation(lexemes, statement)
                lexemes.append(Lexeme("punctuation", ";", start, at))
                statement = len(lexemes)
        elif match["punctuation"]:
            depth = max(0, depth + (match[0] in "([{") - (match[0] in ")]}"))
            lexemes.append(Lexeme("punctuation", match[0], start, at))
    _drop_documentation(lexemes, statement)
    return lexemes


def arguments(lexemes: Sequence[Lexeme], callee: str) -> Iterator[int]:
    """Where the strings start that are given to the calls whose name and parenthesis match a pattern."""
    depth = 0
    for previous, lexeme in pairwise(lexemes):
        if depth:
            depth += (lexeme.text == "(") - (lexeme.text == ")")
            yield from lexeme.value.offsets[:1]
        elif lexeme.text == "(" and re.search(callee, previous.text + "("):
            depth = 1


def _drop_documentation(lexemes: list[Lexeme], statement: int) -> None:
    if all(lexeme.kind == "string" for lexeme in lexemes[statement:]):
        del lexemes[statement:]


@cache
def _stops(quote: str, formatted: bool) -> re.Pattern[str]:
    """What interrupts the plain text of a literal. Even in a raw one, a backslash keeps a quote from ending it."""
    end = quote if len(quote) == 3 else rf"{quote}|\n"
    braces = r"|(?P<doubled>\{\{|\}\})|(?P<field>\{)" if formatted else ""
    return re.compile(rf"\\(?:\r\n|[^{{}}])|(?P<end>{end}|\Z){braces}")


def _string(text: str, opening: re.Match[str], nesting: int = 0) -> tuple[Excerpt, int]:
    """The value of a literal, and where it ends."""
    prefix = opening["prefix"].lower()
    formatted = ("f" in prefix or "t" in prefix) and nesting < _MAX_NESTED_STRINGS
    parts = []
    done = at = opening.end()
    while stop := _stops(opening["quote"], formatted).search(text, at):
        at = stop.end()
        if stop.lastgroup is None:
            continue
        plain = Excerpt.of(text, done, stop.start())
        parts.append(plain if "r" in prefix else plain.rewrite(_ESCAPE, unescape))
        if stop.lastgroup == "end":
            break
        if stop.lastgroup == "field":
            at = _end_of_field(text, at, nesting)
            parts.append(Excerpt.instead_of(stop.start(), at, templates.placeholder(text[stop.end() : at - 1])))
        else:
            parts.append(Excerpt.instead_of(stop.start(), at, stop[0][0]))
        done = at
    return Excerpt.join(parts), at


def _end_of_field(text: str, at: int, nesting: int) -> int:
    """A field holds an expression, which may have strings of its own, and then a format, which has none."""
    depth = 1
    in_format = False
    while depth and (match := _IN_FIELD.search(text, at)):
        at = match.end()
        if match["quote"] and not in_format:
            _, at = _string(text, match, nesting + 1)
        elif match[0] == ":":
            in_format |= depth == 1
        elif match[0] in ("{}" if in_format else "([{}])"):
            depth += 1 if match[0] in "([{" else -1
    return at
