"""The report as pydantic models: the format `json`, and what the Python API returns."""

import json
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from asspace.model import diagnostics as model
from asspace.report.fixes.reasons import why_declined
from asspace.report.outcome import Outcome, Reported
from asspace.report.summary import main_cause
from asspace.report.wording import encodable, printable, shown_path
from asspace.workspace.texts import Texts


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Note(_Model):
    """More about a diagnostic, with a place where it has one."""

    message: str
    file: str | None
    line: int | None
    column: int | None


class Edit(_Model):
    """Replaces what lies between two places; the end is exclusive."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    text: str


class Fix(_Model):
    title: str
    edits: list[Edit]


class Diagnostic(_Model):
    rule: str
    severity: Literal["error", "warning"]
    origin: Literal["clang", "asspace"] = Field(description="Whether Clang gives this diagnostic too.")
    message: str
    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    standards: list[str] = Field(description="The standards under which it is found in these words.")
    notes: list[Note]
    fixes: list[Fix] = Field(description="Alternatives, the likeliest first. No second check has verified them.")

    assuming: list[str] = Field(default=[], description="The -D and -U options that it needs besides those given.")
    fix_declined: str | None = Field(default=None, description="After --fix, why the first fix was not applied.")

    def __str__(self) -> str:
        return printable(f"{self.file}:{self.line}:{self.column}: {self.severity}: {self.message} [{self.rule}]")


class Unchecked(_Model):
    """Something that could not be checked."""

    file: str
    line: int
    column: int
    end_line: int = Field(default_factory=lambda fields: fields["line"], description="Its last line.")
    reason: str
    cause: str = Field(description="A few words that gaps of one kind share.")
    hint: str | None = Field(description="What would close the gap.")
    kind: model.GapKind = Field(
        default="unread",
        description="'unread' code was not checked, 'partial' code was checked with something missing, and 'exempt' "
        "text is no part of this check and passes --strict.",
    )


class Failure(_Model):
    """A file that could not be read, checked or fixed, which makes the exit code 2."""

    file: str
    reason: str


class Summary(_Model):
    files: int
    errors: int
    warnings: int
    functions_checked: int
    functions_skipped: int
    standards: list[str] = Field(description="Every standard under which a file was checked.")
    main_cause: str | None = Field(description="The cause of gaps that touches the most files.")
    hint: str | None = Field(description="What would close the gaps of the main cause.")
    unchecked_files: list[str] = Field(description="The files of which nothing could be checked.")
    claims_decided: int = Field(description="SYCL's claims about a pointer's space that were decided for every caller.")
    claims_undecided: int
    suppressed: int
    baselined: int
    fixed: int
    kernel_lines: int = Field(default=0, description="Lines of kernel code, without blanks, comments and directives.")
    kernel_lines_checked: int = 0
    changed_files: list[str] = Field(default=[], description="The files that --fix wrote.")
    buffers_decided: int = Field(
        default=0, description="Local buffers whose every use the search for races understood."
    )
    buffers_undecided: int = 0
    stale_baseline_entries: int = Field(
        default=0, description="Entries that match nothing, in files that were checked or are gone."
    )
    old_findings: int = Field(default=0, description="The findings that --since left out.")
    old_gaps: int = Field(default=0, description="The gaps that --since left out, which it does only with --strict.")


class Report(_Model):
    """The result of a check. Lines and columns start at 1, and columns count bytes."""

    version: Literal[1]
    diagnostics: list[Diagnostic]
    unchecked: list[Unchecked]
    failures: list[Failure]
    summary: Summary


def build(outcome: Outcome) -> Report:
    texts, cause = outcome.texts, main_cause(outcome)
    summary = Summary(
        files=len(outcome.files),
        errors=outcome.count("error"),
        warnings=outcome.count("warning"),
        functions_checked=outcome.functions_checked,
        functions_skipped=outcome.functions_skipped,
        standards=list(outcome.standards),
        main_cause=encodable(cause.cause) if cause else None,
        hint=encodable(cause.hint) if cause and cause.hint else None,
        unchecked_files=list(map(_path, outcome.unchecked_files)),
        claims_decided=outcome.claims_decided,
        claims_undecided=outcome.claims_undecided,
        buffers_decided=outcome.buffers_decided,
        buffers_undecided=outcome.buffers_undecided,
        suppressed=outcome.suppressed,
        baselined=outcome.baselined,
        stale_baseline_entries=outcome.stale_entries,
        old_findings=outcome.old_findings,
        old_gaps=outcome.old_gaps,
        fixed=outcome.fixed,
        kernel_lines=outcome.coverage.lines,
        kernel_lines_checked=outcome.coverage.checked,
        changed_files=list(map(_path, outcome.changed)),
    )
    return Report.model_validate(
        {
            "version": 1,
            "diagnostics": [_diagnostic(texts, finding) for finding in outcome.findings],
            "unchecked": [_unchecked(texts, gap) for gap in outcome.gaps],
            "failures": [{"file": _path(file), "reason": encodable(reason)} for file, reason in outcome.problems],
            "summary": summary,
        }
    )


def render(outcome: Outcome) -> str:
    """Renders the report in ASCII, so that no control character is left and no terminal's encoding matters."""
    return json.dumps(build(outcome).model_dump(mode="json"), indent=2) + "\n"


def _path(file: str) -> str:
    return encodable(shown_path(file))


def _start(texts: Texts, span: model.Span | None) -> dict[str, object]:
    line, column = texts.lines(span.file).position(span.start) if span else (None, None)
    return {"file": _path(span.file) if span else None, "line": line, "column": column}


def _range(texts: Texts, span: model.Span) -> dict[str, object]:
    line, column = texts.lines(span.file).position(span.end)
    return {**_start(texts, span), "end_line": line, "end_column": column}


def _unchecked(texts: Texts, gap: model.Gap) -> dict[str, object]:
    return {
        **_start(texts, gap.span),
        "end_line": texts.lines(gap.span.file).number(max(gap.span.start, gap.span.end - 1)),
        "reason": encodable(gap.reason),
        "cause": encodable(gap.cause),
        "hint": encodable(gap.hint) or None,
        "kind": gap.kind,
    }


def _diagnostic(texts: Texts, finding: Reported) -> dict[str, object]:
    rule, severity, origin, message, span, notes, fixes = finding.diagnostic
    return {
        "rule": rule,
        "severity": severity,
        "origin": origin,
        "message": encodable(message),
        **_range(texts, span),
        "standards": finding.standards,
        "assuming": finding.assuming,
        "fix_declined": encodable(why_declined(finding.diagnostic)) or None,
        "notes": [{"message": encodable(note.message), **_start(texts, note.span)} for note in notes],
        "fixes": [
            {"title": encodable(title), "edits": [{**_range(texts, at), "text": encodable(text)} for at, text in edits]}
            for title, edits, _ in fixes
        ],
    }
