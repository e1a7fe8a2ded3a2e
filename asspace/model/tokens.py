"""Tokens, which keep their place in the source and the macros that they came through."""

from __future__ import annotations

from typing import NamedTuple

from asspace.model.diagnostics import Note, Span


class Source(NamedTuple):
    """The text of a file, or of a kernel that is embedded in one."""

    file: str
    text: str
    host_offsets: tuple[tuple[int, int], ...] = ()
    """For an embedded kernel, sorted pairs: from this offset in `text` on, it follows the file from that one."""


class Expansion(NamedTuple):
    """One macro that a token came through."""

    macro: str
    spelled: Token
    """The token as it stands in the macro's definition."""
    outer: Expansion | None


class Token:
    """A preprocessing token. `file`, `start` and `end` are where Clang reports it: for a token out of a
    macro's body the outermost invocation, and for a macro's argument the place where it was written.
    """

    __slots__ = ("end", "file", "origin", "start", "type", "value")

    type: str
    """Scratch space for a parser."""

    def __init__(self, value: str, file: str, start: int, end: int, origin: Expansion | None = None) -> None:
        self.value = value
        self.file = file
        self.start = start
        self.end = end
        self.origin = origin

    def span(self) -> Span:
        return Span(self.file, self.start, self.end)

    def backtrace(self) -> tuple[Note, ...]:
        """One "expanded from macro" note for each macro, outermost first."""
        notes = []
        expansion = self.origin
        while expansion:
            notes.append(Note(f"expanded from macro '{expansion.macro}'", expansion.spelled.span(), "macro"))
            expansion = expansion.outer
        return tuple(reversed(notes))
