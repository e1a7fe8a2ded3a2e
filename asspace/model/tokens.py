"""Tokens, which keep their place in the source and the macros that they came through."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Final, NamedTuple, TypeAlias

from asspace.model.diagnostics import DiagnosticNote, Span

NO_FILE: Final = ""
"""The file name of the macros that are predefined or come from the command line."""

_CLEAR_MACRO_NAME = re.compile(r"_*[A-Z][A-Z0-9]*(?:_\w*[A-Z0-9]_*|[A-Z0-9]{2,})|__[a-z]\w*__")


def looks_like_macro(name: str, *, strict: bool = False) -> bool:
    """Whether an undeclared name follows the convention that macros are written in capitals.

    `strict` is for C++, where `T` and `T2` are usually template parameters. It asks for three characters or an
    underscore between two, and also accepts a compiler's `__name__`.
    """
    return _CLEAR_MACRO_NAME.fullmatch(name) is not None if strict else name.isupper()


class Source(NamedTuple):
    """The text of a file, or of a kernel that is embedded in one."""

    file: str
    text: str
    host_offsets: tuple[tuple[int, int], ...] = ()
    """For an embedded kernel, sorted pairs of an offset in `text` and the matching offset in the host file."""
    editable: tuple[tuple[int, int], ...] = ()
    """For an embedded kernel, the ranges of the file that hold its text as it is written."""

    @property
    def stretches(self) -> list[Span]:
        """The parts of the file that the text was taken from, in file order."""
        anchors = self.host_offsets or ((0, 0),)
        ends = [*(start for start, _ in anchors[1:]), len(self.text)]
        parts = zip(anchors, ends, strict=True)
        return sorted({Span(self.file, host, host + end - start) for (start, host), end in parts})

    @property
    def extent(self) -> Span:
        """The range of the file from the start of the text to its end."""
        if not self.host_offsets:
            return Span(self.file, 0, len(self.text))
        last, last_in_host = self.host_offsets[-1]
        return Span(self.file, self.host_offsets[0][1], last_in_host + len(self.text) - last)

    def may_edit(self, span: Span) -> bool:
        """Whether an edit there would change this text, and not the host code around it."""
        is_in_host = self.host_offsets and span.file == self.file
        return not is_in_host or any(start <= span.start <= span.end <= end for start, end in self.editable)


Expansion: TypeAlias = "tuple[Sequence[Token], Sequence[Token]]"
"""One use of a macro: its invocation, from the name to any closing parenthesis, and its body as defined."""


class Token:
    """A preprocessing token. `file`, `start` and `end` are where Clang reports it: for a token out of a
    macro's body the outermost invocation, and for a macro's argument the place where it was written.

    The tokens of an argument that a macro uses twice are the same objects both times.
    """

    __slots__ = ("end", "file", "lead", "origin", "spelled", "start", "type", "value")

    type: str
    """Scratch space in which a parser may store the token's kind."""
    origin: Expansion | None
    """The macro use that produced the token, or None if the token is not from a macro's body."""
    spelled: Token
    """The token as it stands in the macro's definition. It is set only if `origin` is."""

    def __init__(self, value: str, file: str, start: int, end: int, lead: str = " ") -> None:
        self.value = value
        self.file = file
        self.start = start
        self.end = end
        self.lead = lead
        """The white space before the token."""
        self.origin = None

    def span(self) -> Span:
        return tuple.__new__(Span, (self.file, self.start, self.end))

    def backtrace(self) -> tuple[DiagnosticNote, ...]:
        """One "expanded from macro" note for each macro that a file defines, outermost first."""
        notes = []
        token = self
        while token.origin:
            name = token.origin[0][0]
            if token.spelled.file != NO_FILE:
                notes.append(
                    DiagnosticNote(f"expanded from macro '{name.value}'", token.spelled.span(), "macro", name.value)
                )
            token = name
        return tuple(reversed(notes))


def extents(tokens: Iterable[Token]) -> list[Span]:
    """The text that the tokens come from, as one span for each file. Macro invocations are covered whole."""
    spans: dict[str, Span] = {}
    for token in tokens:
        last = token
        while last.origin:
            last = last.origin[0][-1]
        for file, start, end in (token.span(), last.span()):
            known = spans.get(file)
            spans[file] = Span(file, min(start, known.start), max(end, known.end)) if known else Span(file, start, end)
    return list(spans.values())


def _outermost_invocation(token: Token, edge: int) -> Sequence[Token]:
    """The outermost invocation whose expansion starts (`edge` 0) or ends (-1) with the token, if there is one."""
    invocation: Sequence[Token] = ()
    while token.origin:
        invocation, body = token.origin
        if token.spelled is not body[edge]:
            return ()
        token = invocation[edge]
    return invocation


def whole_expansion(first: Token, last: Token) -> str | None:
    """If the tokens from `first` to `last` are all that a macro expanded to, the text of the outermost invocation."""
    invocation = _outermost_invocation(first, 0)
    if not invocation or invocation is not _outermost_invocation(last, -1):
        return None
    return "".join(token.lead + token.value for token in invocation).lstrip()
