"""The format `sarif`: SARIF 2.1.0, as code scanning reads it.

Columns count UTF-16 code units, and not a byte-order mark. What could not be checked is a notification of the run.
"""

import hashlib
import json
import os
from collections import Counter
from pathlib import Path
from typing import TypeAlias
from urllib.parse import quote

from asspace import __version__, rules
from asspace.model.diagnostics import Span, SuggestedFix
from asspace.report.baseline import identify
from asspace.report.outcome import Outcome, Reported
from asspace.report.wording import encodable, shown_path
from asspace.workspace.texts import Texts

_Object: TypeAlias = dict[str, object]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_BASE = "%SRCROOT%"
_BRACES = str.maketrans({"{": "{{", "}": "}}"})
_BRACKETS = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]"})


def render(outcome: Outcome) -> str:
    texts = outcome.texts
    fired = sorted({finding.diagnostic.rule for finding in outcome.findings})
    seen: Counter[str] = Counter()
    results = [
        _result(texts, finding, fired.index(finding.diagnostic.rule), _fingerprint(texts, finding, seen))
        for finding in outcome.findings
    ]
    failures = [
        {"level": "error", "message": _message(reason), "locations": [{"physicalLocation": _artifact(file)}]}
        for file, reason in outcome.problems
    ]
    gaps = [
        {"level": "note", "message": _message(f"{reason}. {hint}".strip()), "locations": [_location(texts, span)]}
        for span, _, reason, hint, *_ in outcome.gaps
    ]
    run = {
        "tool": {"driver": {"name": "asspace", "semanticVersion": __version__, "rules": list(map(_rule, fired))}},
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": failures + gaps}],
        "originalUriBaseIds": {_BASE: {"uri": Path.cwd().as_uri().removesuffix("/") + "/"}},
        "columnKind": "utf16CodeUnits",
        "results": results,
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(name: str) -> _Object:
    rule = rules.load(name)
    why, faulty, correct = rule["why"], rule["example"]["faulty"], rule["example"]["correct"]
    reference = f"Reference: {rule['spec']}"
    return {
        "id": name,
        "shortDescription": {"text": rule["summary"]},
        "fullDescription": {"text": why},
        "help": {
            "text": f"{why}\n\nFaulty:\n\n{faulty}\nCorrect:\n\n{correct}\n{reference}",
            "markdown": f"{why}\n\nFaulty:\n\n```c\n{faulty}```\n\nCorrect:\n\n```c\n{correct}```\n\n{reference}",
        },
        "defaultConfiguration": {"level": rule["severity"], "enabled": rule["default"]},
        "properties": {"tags": [rule["family"]], "origin": rule["origin"]},
    }


def _result(texts: Texts, finding: Reported, index: int, fingerprint: str) -> _Object:
    rule, severity, _, message, span, notes, fixes = finding.diagnostic
    placed = [(note.span, note.message) for note in notes if note.span]
    result: _Object = {
        "ruleId": rule,
        "ruleIndex": index,
        "level": severity,
        "message": _message("\n".join([message, *(f"note: {note.message}" for note in notes if not note.span)])),
        "locations": [_location(texts, span)],
        "partialFingerprints": {"asspace/v1": fingerprint},
        "properties": {"standards": finding.standards},
    }
    if placed:  # GitHub refuses a whole upload in which a related location has no place.
        result["relatedLocations"] = [{"id": number, **_step(texts, *note)} for number, note in enumerate(placed)]
    if trace := [(note.span, note.message) for note in notes if note.kind == "trace" and note.span]:
        steps = [{"location": _step(texts, *note)} for note in (*trace, (span, message))]
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    if fixes:
        result["fixes"] = [_fix(texts, fix) for fix in dict.fromkeys(fixes)]
    return result


def _fingerprint(texts: Texts, finding: Reported, seen: Counter[str]) -> str:
    """Hashes the file, the rule and the line's code, and appends the result's rank among those with the same hash."""
    file, rule, code = identify(finding.diagnostic, texts)
    digest = hashlib.sha256(json.dumps([shown_path(file), rule, code]).encode()).hexdigest()[:32]
    seen[digest] += 1
    return f"{digest}:{seen[digest]}"


def _fix(texts: Texts, fix: SuggestedFix) -> _Object:
    by_file: dict[str, list[_Object]] = {}
    for span, text in fix.edits:
        replacement: _Object = {"deletedRegion": _region(texts, span), "insertedContent": {"text": encodable(text)}}
        by_file.setdefault(span.file, []).append(replacement)
    changes = [{**_artifact(file), "replacements": replacements} for file, replacements in by_file.items()]
    return {"description": _message(fix.title), "artifactChanges": changes}


def _message(text: str) -> _Object:
    """A SARIF message, escaped so that braces make no placeholder and brackets make no link."""
    text = encodable(text).translate(_BRACES)
    return {"text": text.translate(_BRACKETS) if "](" in text else text}


def _step(texts: Texts, span: Span, message: str) -> _Object:
    return {**_location(texts, span), "message": _message(message)}


def _location(texts: Texts, span: Span) -> _Object:
    return {"physicalLocation": {**_artifact(span.file), "region": _region(texts, span)}}


def _artifact(file: str) -> _Object:
    if os.path.isabs(shown := shown_path(file)):
        return {"artifactLocation": {"uri": Path(file).as_uri()}}
    return {"artifactLocation": {"uri": quote(os.fsencode(shown)), "uriBaseId": _BASE}}


def _region(texts: Texts, span: Span) -> _Object:
    lines = texts.lines(span.file)

    def column(offset: int) -> int:
        return len(lines.before(offset).removeprefix("\ufeff").encode("utf-16-le", "surrogatepass")) // 2 + 1

    return {
        "startLine": lines.number(span.start),
        "startColumn": column(span.start),
        "endLine": lines.number(span.end),
        "endColumn": column(span.end),
    }
