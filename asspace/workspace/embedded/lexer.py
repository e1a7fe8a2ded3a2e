"""Cuts host code into string literals, and as much of the code around them as shows how they are put together.

A language's own parser would not do: it refuses newer syntax and a buffer that is half typed, and does not say where in
a literal each character of its value stands.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from asspace.workspace.embedded import templates
from asspace.workspace.embedded.excerpt import Excerpt
from asspace.workspace.embedded.syntaxes import HostSyntax, LiteralForm


class Lexeme(NamedTuple):
    kind: Literal["string", "stringified", "name", "directive", "punctuation"]
    text: str
    """The spelling. For a directive, it is `#` and the keyword."""
    start: int
    end: int
    value: Excerpt = Excerpt("", ())
    """The contents of a string, or the whole line of a directive."""

    @property
    def is_string(self) -> bool:
        return self.kind in ("string", "stringified")


_DIRECTIVE = r"""
    (?m:^)[ \t\ufeff]*+(?P<directive>\#[ \t]*(?P<keyword>if\w*|el\w+|endif|include|define|undef|error|warning|pragma)\b
    (?: R"(?P<delimiter>[^\s()\\]{0,16})\((?s:.*?)\)(?P=delimiter)" | "(?:\\\r?\n|\\.|[^"\\\n])*+" | //[^\r\n]*
      | /\*(?s:.*?)\*/ | \\\r?\n | [^\r\n] )*+)
"""
_WORD_OR_MARK = r"(?P<name>\d(?:'?\w)*|\w+)|(?P<punctuation><<|::|->|&&|\|\||[=!]==?|[-+*:<>]=|\n|[^\s\ufeff])"
_CONTROL = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "v": "\v", "a": " ", "b": " ", "s": " "}
_MAX_NESTED_STRINGS = 20


def lex(text: str, syntax: HostSyntax, start: int = 0, end: int | None = None) -> Iterator[Lexeme]:
    """Yields the lexemes of a range. Line breaks count as punctuation, unless statements end in semicolons."""
    search, at = _lexeme_pattern(syntax).search, start
    end = len(text) if end is None else end
    while match := search(text, at, end):
        start, at = match.span()
        if match.lastgroup == "name":
            yield Lexeme("name", match[0], start, at)
        elif match.lastgroup == "punctuation":
            if match[0] != "\n" or syntax.layout != "semicolons":
                yield Lexeme("punctuation", match[0], start, at)
        elif match.lastgroup == "opening":
            value, at = _literal(text, start, syntax, 0)
            yield Lexeme("string", text[start:at], start, at, value)
        elif match.lastgroup == "directive":
            start = match.start("directive")
            yield Lexeme("directive", "#" + match["keyword"], start, at, Excerpt.of(text, start, at))


@cache
def _lexeme_pattern(syntax: HostSyntax) -> re.Pattern[str]:
    openings = "|".join(form.opening.replace("?P<fence>", "?:") for form in syntax.literals)
    directive = f"(?x:{_DIRECTIVE})|" if syntax.has_preprocessor else ""
    return re.compile(f"{directive}{syntax.comment}|(?P<opening>{openings})|{_WORD_OR_MARK}")


@cache
def _stops(form: LiteralForm, fence: str) -> re.Pattern[str]:
    """The pattern for whatever interrupts the plain text of a literal: an escape, a field or its end."""
    kinds = {
        "doubled": form.doubled,
        "field": form.field,
        "escape": form.escape,
        "kept": form.kept,
        "end": rf"{form.closing}|\Z",
    }
    choices = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items() if pattern)
    return re.compile(choices.replace("FENCE", re.escape(fence)))


def _literal(text: str, start: int, syntax: HostSyntax, nesting: int) -> tuple[Excerpt, int]:
    """The value of a literal, and where it ends."""
    form, opening = next(
        (form, match) for form in syntax.literals if (match := re.compile(form.opening).match(text, start))
    )
    stops = _stops(
        form if nesting < _MAX_NESTED_STRINGS else form._replace(field=""), opening.groupdict().get("fence", "")
    )
    parts = []
    done = at = opening.end()
    while stop := stops.search(text, at):
        start, at = stop.span()
        if stop.lastgroup == "kept":
            continue
        parts.append(Excerpt.of(text, done, start))
        if stop.lastgroup == "end":
            break
        if stop.lastgroup == "field":
            depth = stop[0].count("{") + stop[0].count("(")
            at = _end_of_field(text, at, syntax, nesting, depth)
            expression = text[stop.end() : at - depth] if depth else stop[0][1:]
            parts.append(Excerpt.instead_of(start, at, templates.placeholder(expression)))
        else:
            parts.append(Excerpt.invented(start, at, _unescape(stop[0]) if stop.lastgroup == "escape" else stop[0][0]))
        done = at
    return parts[0] if len(parts) == 1 else Excerpt.join(parts), at


def _end_of_field(text: str, at: int, syntax: HostSyntax, nesting: int, depth: int) -> int:
    """Finds the end of an interpolation. Its expression may have strings of its own, but its format may not."""
    has_format = text[at - 1] == "{" and text[at - 2] != "$"
    in_format = False
    while depth and (match := (re.compile("[{}]") if in_format else _lexeme_pattern(syntax)).search(text, at)):
        at = match.end()
        if match.lastgroup == "opening":
            _, at = _literal(text, match.start(), syntax, nesting + 1)
        elif match[0] in (":", ":="):
            in_format = has_format and depth == 1
        else:
            depth += (match[0] in ("(", "[", "{")) - (match[0] in (")", "]", "}"))
    return at


def _unescape(escape: str) -> str:
    """Decodes an escape. NUL and characters outside ASCII become blanks, since they do not matter to a kernel."""
    body = escape[1:]
    if body[0] in "\r\n":
        return ""
    if body[0] in "01234567" or (body[0] in "xuU" and body[1:]):
        code = int(body, 8) if body[0].isdigit() else int(body[1:].strip("{}"), 16)
        return chr(code) if 0 < code < 128 else " "
    return _CONTROL.get(body, body)
