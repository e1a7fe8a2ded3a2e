"""`// asspace: ignore[rule]` silences its own line or, alone on a line, the next.

`ignore-function[rule]` silences the function that has that line, and `ignore-file[rule]` the whole file.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from asspace import rules
from asspace.driver.run import LintRun
from asspace.model.diagnostics import MISSING_INCLUDE, Gap, Span, StoredDiagnostic
from asspace.workspace.errors import UsageError
from asspace.workspace.selection import names_for, rule_name
from asspace.workspace.texts import Lines

_MARK = "asspace:"
_COMMENT = (
    r"(?P<open>//|/\*|#)[ \t*/]*asspace:[ \t]*ignore(?:-(?P<scope>function|file))?\b"
    r"(?:[ \t]*\[(?P<names>[^\]\n]*)\])?"
)
_CONDITIONAL = r"(?m)^[ \t\ufeff]*#[ \t]*(?:(?P<guard>ifndef[ \t]+(\w+)\s*#[ \t]*define[ \t]+\2\b)|if|(?P<end>endif))"


class Suppression(NamedTuple):
    name: str
    """A rule or a family, or an empty string if the comment names none."""
    span: Span
    scope: str
    """`function` or `file`, or an empty string for a line."""
    lines: range
    """The lines that the comment silences."""


class Suppressions:
    def __init__(self, run: LintRun) -> None:
        self._run, self._texts = run, run.texts
        self._in = cache(self._read)
        self._used: set[Suppression] = set()

    def silence(self, diagnostic: StoredDiagnostic) -> bool:
        """Whether a comment silences a diagnostic: at its place, or on the line of a macro that it came through."""
        macros = (note.span for note in diagnostic.notes if note.span and note.kind == "macro")
        comments = [*self._at(diagnostic.span), *(each for at in macros for each in self._at(at) if not each.scope)]
        matching = [each for each in comments if each.name and any(names_for(diagnostic.rule, [each.name]))]
        self._used.update(matching)
        return bool(matching)

    def unknown(self, file: str) -> Iterator[StoredDiagnostic]:
        for suppression in self._in(file):
            if not suppression.name:
                yield _diagnostic("unknown-suppression", "empty", suppression.span)
            elif not _is_known(suppression.name):
                from difflib import get_close_matches

                nearest = get_close_matches(suppression.name, rules.names(), n=1, cutoff=0)[0]
                yield _diagnostic(
                    "unknown-suppression", "name", suppression.span, name=suppression.name, nearest=nearest
                )

    def unused(
        self, file: str, gaps: Iterable[Gap], inactive: Iterable[Span]
    ) -> Iterator[tuple[str, StoredDiagnostic]]:
        """Yields each name that silenced nothing, unless one of the file's `gaps` may hide its finding.

        Another build may need one that is under an `#if`, or that covers an `inactive` branch, so those are left alone.
        """
        idle = [each for each in self._in(file) if each not in self._used and _is_known(each.name)]
        if not idle or self._may_hide_findings(file, list(gaps)):
            return
        needed = {each for span in inactive for each in self._at(span) if each.scope}
        for each in idle:
            if each not in needed and not _is_conditional(self._texts.get(file), each.span):
                yield each.name, _diagnostic("unused-suppression", "unused", each.span, name=each.name)

    def _may_hide_findings(self, file: str, gaps: list[Gap]) -> bool:
        """Whether gaps may hide a finding. A missing header cannot if it is included outside functions and unused."""
        if not gaps or any(gap.cause != MISSING_INCLUDE for gap in gaps):
            return bool(gaps)

        from asspace.workspace.fragments.providers import is_self_contained

        lines, functions = self._texts.lines(file), self._functions(file)
        is_in_function = any(lines.number(gap.span.start) in function for gap in gaps for function in functions)
        return is_in_function or not is_self_contained(self._run.workspace.survey.names(lines.text))

    def _at(self, span: Span) -> list[Suppression]:
        if not (comments := self._in(span.file)):
            return []
        line = self._texts.lines(span.file).number(span.start)
        return [comment for comment in comments if line in comment.lines]

    def _read(self, file: str) -> list[Suppression]:
        if _MARK not in self._texts.get(file):
            return []
        lines = self._texts.lines(file)
        comments = list(re.finditer(_COMMENT, lines.text))
        alone = {lines.number(comment.start()) for comment in comments if _stands_alone(comment, lines)}
        functions = self._functions(file) if any(comment["scope"] == "function" for comment in comments) else []
        found: list[Suppression] = []
        for comment in comments:
            line, scope = lines.number(comment.start()), comment["scope"] or ""
            while line in alone:
                line += 1
            if scope == "function":
                covered = _function_at(line, functions)
            else:
                covered = range(1, lines.number(len(lines.text)) + 1) if scope else range(line, line + 1)
            names = re.compile(r"[^\s,]+").finditer(lines.text, *comment.span("names"))
            named = [Suppression(name[0], Span(file, *name.span()), scope, covered) for name in names]
            found += named or [Suppression("", Span(file, *comment.span()), scope, covered)]
        return found

    def _functions(self, file: str) -> list[range]:
        from asspace.report.outline import FileOutline

        number = self._texts.lines(file).number
        return [range(number(start), number(end - 1) + 1) for _, start, end in FileOutline(self._run, file).functions]


def _function_at(line: int, functions: list[range]) -> range:
    """The lines of the innermost function that has a line, or else of the next function."""
    around = [lines for lines in functions if line in lines]
    return around[-1] if around else next((lines for lines in functions if lines.start > line), range(0))


def _stands_alone(comment: re.Match[str], lines: Lines) -> bool:
    """Whether a comment has its line to itself. A host string's quotes and a macro's backslash do not count."""
    line = lines.line(lines.number(comment.start()))
    before = lines.before(comment.start())
    after = line[len(before) :].partition("*/")[2] if comment["open"] == "/*" else ""
    return not before.strip(" \t\ufeff\"'") and not after.replace("\\n", "").strip(" \t\\\"'")


def _is_known(name: str) -> bool:
    try:
        rule_name(name)
    except UsageError:
        return False
    return True


def _is_conditional(text: str, span: Span) -> bool:
    is_guard: list[bool] = []
    for directive in re.compile(_CONDITIONAL).finditer(text, 0, span.start):
        if directive["end"]:
            del is_guard[-1:]
        else:
            is_guard.append(bool(directive["guard"]))
    return not all(is_guard)


def _diagnostic(name: str, key: str, span: Span, /, **arguments: str) -> StoredDiagnostic:
    rule = rules.load(name)
    return StoredDiagnostic(
        name, rule["severity"], rule["origin"], rule["messages"][key]["text"].format_map(arguments), span
    )
