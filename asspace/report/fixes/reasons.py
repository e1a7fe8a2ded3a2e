"""Why a fix was declined, as a note on its finding."""

from collections.abc import Mapping

from asspace.model.diagnostics import DiagnosticNote, Span, StoredDiagnostic
from asspace.report.outcome import Outcome
from asspace.workspace.texts import Texts, relative

_LEAD = "the fix was not applied: "


def with_reasons(outcome: Outcome, declined: Mapping[Span, str]) -> Outcome:
    def explained(found: StoredDiagnostic) -> StoredDiagnostic:
        if not (found.fixes and found.span in declined):
            return found
        return found._replace(notes=(*found.notes, DiagnosticNote(_LEAD + declined[found.span], kind="declined")))

    findings = [finding._replace(diagnostic=explained(finding.diagnostic)) for finding in outcome.findings]
    return outcome._replace(findings=findings, declined=len(declined))


def why_declined(found: StoredDiagnostic) -> str:
    """Returns the reason why `--fix` declined a finding's fix, or an empty string."""
    return next((note.message.removeprefix(_LEAD) for note in found.notes if note.kind == "declined"), "")


def line_of(place: Span, texts: Texts) -> str:
    return f"{relative(place.file)}:{texts.lines(place.file).number(place.start)}"
