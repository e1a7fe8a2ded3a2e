"""Diagnostics and gaps as plain data. Places are offsets, which `report` turns into lines and columns."""

from typing import Final, Literal, NamedTuple, TypeAlias

Severity: TypeAlias = Literal["error", "warning"]
Origin: TypeAlias = Literal["clang", "asspace"]
GapKind: TypeAlias = Literal["unread", "partial", "exempt"]
"""`unread` code was not checked at all, and lowers the coverage. `partial` code was read, but with something missing:
an include, a type, or the end of an analysis. `exempt` text is no part of this check, such as `#if 0` or a branch for
another language; it alone passes `--strict`."""

ANALYSIS_LIMIT: Final = "analysis limit"
"""The cause of a gap where an analysis stopped at one of its limits."""
MISSING_INCLUDE: Final = "missing include"
UNDECIDED_BUFFER: Final = "undecided local buffer"
UNDECIDED_CLAIM: Final = "undecided claim"


class Span(NamedTuple):
    """Characters `start` to `end` of a file's text, decoded as UTF-8 with `surrogateescape`."""

    file: str
    start: int
    end: int


class DiagnosticNote(NamedTuple):
    message: str
    span: Span | None = None
    kind: Literal["", "macro", "include", "trace", "declined"] = ""
    """`trace` notes follow a pointer or a write through the program, in order. `declined` says why a fix was not
    applied."""
    macro: str = ""
    """For a `macro` note, the name of the macro whose definition it points into."""


class TextEdit(NamedTuple):
    span: Span
    text: str
    """The replacement. A qualifier is spelled with underscores here, and is later adapted to the file's style."""


class SuggestedFix(NamedTuple):
    title: str
    edits: tuple[TextEdit, ...]
    adds_statement: bool = False
    """Whether the fix adds a statement. That changes what the program does, so it is offered but `--fix` skips it."""


class StoredDiagnostic(NamedTuple):
    rule: str
    severity: Severity
    origin: Origin
    message: str
    span: Span
    notes: tuple[DiagnosticNote, ...] = ()
    fixes: tuple[SuggestedFix, ...] = ()


class Gap(NamedTuple):
    """Something that could not be checked."""

    span: Span
    """Exactly the text that was not fully checked."""
    cause: str
    """A few words that gaps of one kind share, for the summary: `missing include`, `syntax not understood`."""
    reason: str
    hint: str = ""
    """What would close the gap, as a sentence that names a flag where one would help."""
    kind: GapKind = "unread"
    failed_at: Span | None = None
    """Where parsing failed. The report adds its line to the reason, unless the gap starts on that line."""

    def is_like(self, other: "Gap") -> bool:
        """Whether the other gap has the same cause and an overlapping span."""
        (file, start, end), there = self.span, other.span
        return self.cause == other.cause and file == there.file and start <= there.end and there.start <= end
