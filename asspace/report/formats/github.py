"""The format `github`: workflow commands, which GitHub Actions shows as annotations.

Every line is a command with its data escaped, so that nothing in a source or a file's name can become another.
"""

from collections.abc import Iterator

from asspace.model.diagnostics import Span
from asspace.report import summary
from asspace.report.outcome import Outcome
from asspace.report.wording import conditions, printable, shown_path
from asspace.workspace.texts import Texts

_IN_PROPERTY = str.maketrans({":": "%3A", ",": "%2C"})


def findings(outcome: Outcome) -> Iterator[str]:
    texts = outcome.texts
    for (rule, severity, _, message, span, notes, _), standards, assuming in outcome.findings:
        lines = [f"{_place(texts, span)}{severity}: {message} [{rule}]{conditions((), assuming)}"]
        lines += [f"{_place(texts, note.span)}note: {note.message}" for note in notes]
        if outcome.several_standards:
            lines.append(f"note: under {', '.join(standards)}")
        yield _command(severity, {"title": f"asspace ({rule})", **_properties(texts, span)}, lines)


def gaps(outcome: Outcome) -> Iterator[str]:
    for span, _, reason, hint, *_ in summary.listed_gaps(outcome):
        lines = [_place(outcome.texts, span) + reason, *filter(None, [hint])]
        yield _command("notice", {"title": "asspace (unchecked)", **_properties(outcome.texts, span)}, lines)


def closing(outcome: Outcome, *, gaps_listed: bool) -> str:
    """Returns the summary, as an annotation only if something was changed or not checked.

    Otherwise the summary holds no text of the user's, and is printed as it is.
    """
    lines = [
        *summary.coverage(outcome),
        *([summary.found(outcome)] if summary.has_verdict(outcome) else []),
        *summary.checked(outcome),
    ]
    if (missing := list(summary.not_checked(outcome, gaps_listed=gaps_listed))) or outcome.changed:
        return _command("notice", {"title": "asspace"}, lines + missing)
    return "".join(line + "\n" for line in lines)


def _place(texts: Texts, span: Span | None) -> str:
    if not span:
        return ""
    line, column = texts.lines(span.file).position(span.start)
    return f"{shown_path(span.file)}:{line}:{column}: "


def _properties(texts: Texts, span: Span) -> dict[str, str]:
    lines = texts.lines(span.file)
    first, last = lines.number(span.start), lines.number(max(span.start, span.end - 1))
    properties = {"file": shown_path(span.file), "line": str(first), "endLine": str(last)}
    if first == last:  # GitHub takes columns only within one line.
        start, end = (len(lines.before(offset).removeprefix("\ufeff")) + 1 for offset in span[1:])
        properties |= {"col": str(start), "endColumn": str(end)}
    return properties


def _command(name: str, properties: dict[str, str], lines: list[str]) -> str:
    listed = ",".join(f"{key}={_escaped(value).translate(_IN_PROPERTY)}" for key, value in properties.items())
    return f"::{name} {listed}::{'%0A'.join(map(_escaped, lines))}\n"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25")
