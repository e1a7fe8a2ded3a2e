"""From an outcome to the protocol's terms: lines from 0, and columns in the unit that the client chose."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from lsprotocol import types
from pygls.uris import from_fs_path
from pygls.workspace import PositionCodec

from asspace.model.diagnostics import Gap, Span, StoredDiagnostic, TextEdit
from asspace.report.outcome import Outcome, Reported
from asspace.report.wording import conditions, encodable
from asspace.workspace.texts import Lines, Texts

SOURCE = "asspace"
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
_TOP = types.Range(types.Position(0, 0), types.Position(0, 0))


class Mark(NamedTuple):
    """A diagnostic in a file, with the finding that it shows if that has fixes."""

    file: str
    diagnostic: types.Diagnostic
    fixable: StoredDiagnostic | None = None


def failure(file: str, reason: str) -> Mark:
    """An error on the first line that says why the file could not be checked."""
    return Mark(file, types.Diagnostic(_TOP, encodable(reason), types.DiagnosticSeverity.Error, source=SOURCE))


def offset_of(position: types.Position, text: str, codec: PositionCodec) -> int:
    lines = Lines(text)
    number = min(position.line + 1, lines.number(len(text)))
    within = codec.position_from_client_units([lines.line(number)], types.Position(0, position.character))
    return lines.start(number) + within.character


def uri_of(file: str, open_uris: Mapping[str, str]) -> str:
    """For an open file, the URI exactly as the client spelled it."""
    return open_uris.get(file) or from_fs_path(file) or file


class Translator:
    def __init__(self, outcome: Outcome, codec: PositionCodec, open_uris: Mapping[str, str]) -> None:
        self._outcome, self._codec, self._open_uris = outcome, codec, open_uris

    def marks(self, file: str) -> Iterator[Mark]:
        """All that the check of a file found, there and in the files that were read with it."""
        for finding in self._outcome.findings:
            yield (mark := self._finding(finding))
            for note in finding.diagnostic.notes:
                if note.kind == "include" and note.span and note.span.file == file and mark.file != file:
                    yield self._at_include(mark, note.span)
        problems = self._outcome.problems
        yield from (failure(file, f"{os.path.basename(problem.file)}: {problem.reason}") for problem in problems)
        gaps = (gap for gap in self._outcome.gaps if gap.span.file == file and file not in dict(problems))
        yield from (self._gap(gap) for gap in gaps if gap.kind != "exempt")

    def _finding(self, finding: Reported) -> Mark:
        found = finding.diagnostic
        standards = finding.standards if self._outcome.several_standards else ()
        placeless = "".join(f"\nnote: {note.message}" for note in found.notes if not note.span)
        related = [self._related(note.span, note.message) for note in found.notes if note.span]
        diagnostic = types.Diagnostic(
            self._range(found.span),
            encodable(found.message + conditions(standards, finding.assuming) + placeless),
            _SEVERITIES[found.severity],
            code=found.rule,
            source=SOURCE,
            related_information=related or None,
        )
        return Mark(found.span.file, diagnostic, found if found.fixes else None)

    def _at_include(self, mark: Mark, include: Span) -> Mark:
        """Repeats a header's finding at the `#include`, since an editor may hide those of files that are not open."""
        inner = mark.diagnostic
        location = types.Location(uri_of(mark.file, self._open_uris), inner.range)
        diagnostic = types.Diagnostic(
            self._range(include),
            f"in {os.path.basename(mark.file)}:{inner.range.start.line + 1}: {inner.message}",
            inner.severity,
            code=inner.code,
            source=SOURCE,
            related_information=[types.DiagnosticRelatedInformation(location, "found here")],
        )
        return Mark(include.file, diagnostic)

    def _gap(self, gap: Gap) -> Mark:
        message = encodable(f"not checked: {gap.reason}\n{gap.hint}".rstrip())
        lines = self._outcome.texts.lines(gap.span.file)
        number = lines.number(gap.span.start)
        first_line = gap.span._replace(end=min(gap.span.end, lines.start(number) + len(lines.line(number))))
        hint = types.Diagnostic(self._range(first_line), message, types.DiagnosticSeverity.Hint, source=SOURCE)
        return Mark(gap.span.file, hint)

    def _related(self, span: Span, message: str) -> types.DiagnosticRelatedInformation:
        location = types.Location(uri_of(span.file, self._open_uris), self._range(span))
        return types.DiagnosticRelatedInformation(location, encodable(message))

    def _range(self, span: Span) -> types.Range:
        return _range_of(span, self._outcome.texts, self._codec, self._open_uris)


def workspace_edit(
    edits: Iterable[TextEdit], texts: Texts, codec: PositionCodec, open_uris: Mapping[str, str]
) -> types.WorkspaceEdit:
    """Converts edits for the client. An edit of an open file goes to its buffer, under whichever name it has."""
    opened = {texts.real_path(file): file for file in open_uris}
    changes: dict[str, list[types.TextEdit]] = {}
    for span, text in edits:
        span = span._replace(file=opened.get(texts.real_path(span.file), span.file))
        edit = types.TextEdit(_range_of(span, texts, codec, open_uris), text)
        changes.setdefault(uri_of(span.file, open_uris), []).append(edit)
    return types.WorkspaceEdit(changes=changes)


def _range_of(span: Span, texts: Texts, codec: PositionCodec, open_uris: Mapping[str, str]) -> types.Range:
    """Converts a span to a range. A byte-order mark is not counted, since an editor drops it on opening the file."""
    lines = texts.lines(span.file)

    def position(offset: int) -> types.Position:
        before = lines.before(offset) if span.file in open_uris else lines.before(offset).removeprefix("\ufeff")
        return types.Position(lines.number(offset) - 1, codec.client_num_units(before))

    return types.Range(position(span.start), position(span.end))
