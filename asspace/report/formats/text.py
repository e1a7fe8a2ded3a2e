"""The formats `text` and `concise`. Each diagnostic starts with the line that Clang would print.

Lines are lists of pieces with a style each, so that plain text needs no library and rich never parses any markup.
"""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO, TypeAlias

from asspace.model.diagnostics import Span, SuggestedFix, TextEdit
from asspace.report import summary
from asspace.report.fixes.reasons import why_declined
from asspace.report.outcome import Outcome, Reported
from asspace.report.wording import conditions, counted, printable, shown_path
from asspace.workspace.texts import Texts

Line: TypeAlias = list[tuple[str, str]]

_STYLES = {"error": "bold red", "warning": "bold magenta", "note": "bold cyan", "fix": "bold green"}
_CONTEXT = 100
"""How many characters of a long line are shown on either side of the place."""


def findings(outcome: Outcome, *, concise: bool) -> Iterator[Line]:
    for finding in outcome.findings:
        diagnostic = finding.diagnostic
        heading = _heading(outcome.texts, diagnostic.span, diagnostic.severity, diagnostic.message, "bold")
        heading.append((f" [{diagnostic.rule}]", "dim"))
        if not concise:
            yield heading
            yield from _details(outcome, finding)
        else:
            reason = why_declined(diagnostic)
            standards = finding.standards if outcome.several_standards else ()
            yield [*heading, (conditions(standards, finding.assuming, reason and f"not fixed: {reason}"), "")]


def declined_fixes(outcome: Outcome) -> Iterator[Line]:
    """Lists the declined fixes for `--diff`.

    Columns are left out, since the outcome has them as they would be after the patch.
    """
    for found in (finding.diagnostic for finding in outcome.findings):
        for note in (note for note in found.notes if note.kind == "declined"):
            place = f"{shown_path(found.span.file)}:{_line_of(outcome.texts, found.span)[1]}: "
            yield [(place, "bold"), ("note: ", _STYLES["note"]), (note.message, ""), (f" [{found.rule}]", "dim")]


def gaps(outcome: Outcome) -> Iterator[Line]:
    for gap in summary.listed_gaps(outcome):
        yield [*_heading(outcome.texts, gap.span, "note", gap.reason), (" [unchecked]", "dim")]


def closing(outcome: Outcome, *, gaps_listed: bool, offer_fix: bool) -> Iterator[Line]:
    for line in summary.coverage(outcome):
        yield [(line, "bold")]
    if summary.has_verdict(outcome):
        worst = next((severity for severity in ("error", "warning") if outcome.count(severity)), "fix")
        first_fixes = (fix for finding in outcome.findings for fix in finding.diagnostic.fixes[:1])
        fixable = sum(not fix.adds_statement for fix in first_fixes) if offer_fix else 0
        offer = f" --fix may resolve {counted(fixable, 'finding')}." if fixable else ""
        yield [(summary.found(outcome), _STYLES[worst]), (offer, "")]
    for line in summary.checked(outcome):
        yield [(line, "")]
    for line in summary.not_checked(outcome, gaps_listed=gaps_listed):
        yield [(line, "yellow")]


def write(lines: Iterable[Line], stream: TextIO, *, colour: bool) -> None:
    if not colour:
        stream.writelines(printable("".join(text for text, _ in line)) + "\n" for line in lines)
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(file=stream, force_terminal=True, soft_wrap=True)
    with console.capture() as captured:
        console.print(
            *(Text.assemble(*((printable(text), style) for text, style in line), "\n") for line in lines),
            sep="",
            end="",
        )
    stream.write(captured.get())


def _heading(texts: Texts, span: Span | None, label: str, message: str, style: str = "") -> Line:
    place = ""
    if span:
        line, column = texts.lines(span.file).position(span.start)
        place = f"{shown_path(span.file)}:{line}:{column}: "
    return [(place, "bold"), (f"{label}: ", _STYLES[label]), (message, style)]


def _details(outcome: Outcome, finding: Reported) -> Iterator[Line]:
    diagnostic, texts = finding.diagnostic, outcome.texts
    yield from _excerpt(texts, diagnostic.span, _STYLES[diagnostic.severity])
    shown = _line_of(texts, diagnostic.span)
    for note in diagnostic.notes:
        yield _heading(texts, note.span, "note", note.message)
        if note.span and note.kind != "include" and (line := _line_of(texts, note.span)) != shown:
            shown = line
            yield from _excerpt(texts, note.span, _STYLES["note"])
    if outcome.several_standards:
        yield _heading(texts, None, "note", f"under {', '.join(finding.standards)}")
    for fix in diagnostic.fixes:
        yield from _fix(texts, fix, diagnostic.span.file)
    yield []


def _line_of(texts: Texts, span: Span) -> tuple[str, int]:
    return span.file, texts.lines(span.file).number(span.start)


def _excerpt(texts: Texts, span: Span, style: str) -> Iterator[Line]:
    lines = texts.lines(span.file)
    number = lines.number(span.start)
    line, start = lines.line(number), span.start - lines.start(number)
    end = start + min(span.end - span.start, _CONTEXT)
    before, marked, after = _displayed(line[:start], line[start:end], line[end:])
    yield [(f"{number:>5} | ", "dim"), (before + marked + after, "")]
    yield [
        (f"{'':>{max(5, len(str(number)))}} | ", "dim"),
        (" " * _width(before) + "^".ljust(_width(marked), "~"), style),
    ]


def _fix(texts: Texts, fix: SuggestedFix, file: str) -> Iterator[Line]:
    """Yields a fix's title, and each line that it edits as the line would then read."""
    first = fix.edits[0].span
    yield _heading(texts, first if first.file != file else None, "fix", fix.title)
    by_line: dict[tuple[str, int], list[TextEdit]] = {}
    for edit in sorted(fix.edits):
        by_line.setdefault(_line_of(texts, edit.span), []).append(edit)
    for (edited, number), edits in by_line.items():
        lines = texts.lines(edited)
        changed, done = "", edits[0].span.start
        for span, replacement in edits:
            changed += lines.text[done : span.start] + replacement
            done = span.end
        rest = lines.line(lines.number(done))[len(lines.before(done)) :]
        # An inserted statement is shown on the line of the one that it goes before.
        changed = re.sub(r"\r?\n[ \t]*", " ", changed)
        before, changed, after = _displayed(lines.before(edits[0].span.start), changed, rest)
        yield [(f"{number:>5} | ", "dim"), (before, ""), (changed, "green"), (after, "")]


def _displayed(before: str, marked: str, after: str) -> tuple[str, str, str]:
    """The three parts of a line as they are printed: cut to size, with tabs and control characters spelled out."""
    before = before.removeprefix("\ufeff") if len(before) <= _CONTEXT else "..." + before[-_CONTEXT:]
    after = after if len(after) <= _CONTEXT else after[:_CONTEXT] + "..."
    one, two, three = (printable(text.expandtabs(4)) for text in (before, before + marked, before + marked + after))
    return one, two[len(one) :], three[len(two) :]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(2 if east_asian_width(character) in "WF" else not combining(character) for character in text)
