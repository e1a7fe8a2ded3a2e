"""A baseline lists the findings that a tree had when it adopted the tool.

A finding is known by its file, its rule and the code on its line, so it survives lines that move or are indented
anew, and a message that another standard words otherwise. The names of the functions around it only serve to tell
a known line from a new copy of it.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from asspace import rules
from asspace.driver.run import LintRun
from asspace.model.diagnostics import Span, StoredDiagnostic
from asspace.report.findings import Reported
from asspace.workspace.errors import UsageError
from asspace.workspace.kernel_text import without_comments
from asspace.workspace.paths import name_from
from asspace.workspace.selection import is_selected
from asspace.workspace.texts import Texts, relative, write_atomically

_VERSION = 1
_LONGEST_LINE = 1000


class Identity(NamedTuple):
    file: str
    rule: str
    code: str
    """The line, without comments and white space."""


def identify(diagnostic: StoredDiagnostic, texts: Texts) -> Identity:
    file, start, _ = diagnostic.span
    lines = texts.lines(file)
    code = without_comments(lines.line(lines.number(start))[:_LONGEST_LINE]).removeprefix("\ufeff")
    return Identity(file, diagnostic.rule, "".join(code.split()))


class BaselineEntry(NamedTuple):
    places: int = 0
    functions: frozenset[str] = frozenset()
    """The functions that had those places. Baselines from before release 0.3.0 name none."""


def read(path: str) -> dict[Identity, BaselineEntry]:
    import json

    folder = os.path.dirname(path)
    entries: dict[Identity, BaselineEntry] = {}
    try:
        with open(path, "rb") as stream:
            document = json.load(stream)
        if document["version"] != _VERSION:
            raise UsageError(f"{relative(path)}: this baseline has version {document['version']}; upgrade asspace")
        for entry in document["findings"]:
            identity = Identity(os.path.normpath(os.path.join(folder, entry["file"])), entry["rule"], entry["code"])
            places, functions = entries.get(identity, BaselineEntry())
            entries[identity] = BaselineEntry(places + entry["count"], functions.union(entry.get("functions", ())))
    except OSError as error:
        raise UsageError(f"{relative(path)}: {error.strerror}; --write-baseline writes one") from error
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{relative(path)}: not a baseline, since it is not JSON: {error}") from error
    except (KeyError, TypeError) as error:
        raise UsageError(f"{relative(path)}: not a baseline that --write-baseline wrote") from error
    return entries


def existing(path: str) -> dict[Identity, BaselineEntry]:
    """The entries of a baseline that is about to be written, which may be absent or empty."""
    return read(path) if os.path.isfile(path) and os.path.getsize(path) else {}


def _places(diagnostics: Iterable[StoredDiagnostic], texts: Texts) -> dict[Identity, list[Span]]:
    """Groups the distinct places of some diagnostics by their identity, and keeps their order."""
    places: dict[Identity, dict[Span, None]] = {}
    for diagnostic in diagnostics:
        places.setdefault(identify(diagnostic, texts), {})[diagnostic.span] = None
    return {identity: list(spans) for identity, spans in places.items()}


def _function_finder(run: LintRun) -> Callable[[Span], str]:
    """Returns a function that names the function around a place. The name is empty outside functions."""
    from asspace.report.outline import FileOutline

    functions = cache(lambda file: FileOutline(run, file).functions)
    return lambda place: next((name for name, start, end in functions(place.file) if start <= place.start < end), "")


def without_known(findings: Sequence[Reported], run: LintRun) -> tuple[list[Reported], int]:
    """Returns the findings that no baseline has, and the number of entries that this run shows to match nothing.

    Where a line has more copies than its entry counts, those in the entry's functions are taken to be known, and
    otherwise the first ones.
    """
    entries, function_finder = cache(read), cache(lambda: _function_finder(run))
    covered = (each.diagnostic for each in findings if run.configs.settings(each.diagnostic.span.file).baseline)
    places = _places(covered, run.texts)
    known: set[tuple[str, Span]] = set()
    for identity, spans in places.items():
        count, functions = entries(run.configs.settings(identity.file).baseline).get(identity, BaselineEntry())
        if functions and len(spans) > count:
            spans.sort(key={span: function_finder()(span) not in functions for span in spans}.__getitem__)
        known.update((identity.rule, span) for span in spans[: max(count, 0)])
    new = [each for each in findings if (each.diagnostic.rule, each.diagnostic.span) not in known]
    paths = {run.configs.settings(file).baseline for file in run.plans} | {run.configs.flags.baseline}
    unmatched = [(path, entry) for path in sorted(paths - {""}) for entry in entries(path).keys() - places]

    def was_sought(path: str, entry: Identity) -> bool:
        settings = run.configs.settings(entry.file)
        is_selected_rule = entry.rule not in rules.names() or is_selected(entry.rule, settings.choices)
        return entry.file in run.plans and settings.baseline == path and is_selected_rule

    return new, sum(_is_gone(entry.file, run) or was_sought(path, entry) for path, entry in unmatched)


def _is_gone(file: str, run: LintRun) -> bool:
    """A file is also gone if a folder took its name, or a link to a file that was checked under its own name."""
    if file in run.plans or file in run.read:
        return False
    return not os.path.isfile(file) or run.texts.real_path(file) in run.plans


def write(path: str, diagnostics: Iterable[StoredDiagnostic], run: LintRun) -> None:
    """Records the diagnostics. What an earlier baseline says of files that are there, but were not checked, is kept."""
    import json

    old = existing(path)
    entries = {key: old[key] for key in old if key.file not in run.plans and not _is_gone(key.file, run)}
    function_at = _function_finder(run)
    for identity, spans in _places(diagnostics, run.texts).items():
        count, functions = entries.get(identity, BaselineEntry())
        entries[identity] = BaselineEntry(
            max(count, len(spans)), functions.union(filter(None, map(function_at, spans)))
        )
    folder = os.path.dirname(path)
    findings = [
        {"file": name_from(folder, file), "rule": rule, "code": code, "count": count, "functions": sorted(functions)}
        for (file, rule, code), (count, functions) in sorted(entries.items())
    ]
    try:
        write_atomically(path, json.dumps({"version": _VERSION, "findings": findings}, indent=2).encode() + b"\n")
    except OSError as error:
        raise UsageError(f"{relative(path)}: {error.strerror}") from error
