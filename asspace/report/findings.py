"""The findings of a run: the diagnostics of its units, merged, selected and not suppressed."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from asspace import rules
from asspace.dialects import STANDARDS
from asspace.driver.run import LintRun, Unit
from asspace.model.diagnostics import DiagnosticNote, Gap, Span, StoredDiagnostic
from asspace.report.fixes.edits import FixAdapter
from asspace.report.suppressions import Suppressions
from asspace.workspace.selection import is_selected, names_for, severity_of
from asspace.workspace.settings import Macro, Settings, as_flag
from asspace.workspace.texts import relative


class Reported(NamedTuple):
    diagnostic: StoredDiagnostic
    standards: tuple[str, ...]
    """The standards under which the finding has this message, apart from what a typedef stands for."""
    assuming: tuple[str, ...] = ()
    """The compiler options that the finding needs besides those that were given."""


class FindingFilter:
    """Merges the units' diagnostics, and lets through those that are selected and not suppressed."""

    def __init__(self, run: LintRun, units: Sequence[Unit], excluded: set[str]) -> None:
        self._run = run
        self._suppressions = Suppressions(run)
        self._settings = run.configs.settings
        self._fixes = FixAdapter(run.texts, run.configs)
        self._units = units
        self.findings: list[Reported] = []
        self.suppressed = 0
        self.failing_on_warnings: set[str] = set()
        merged: dict[tuple[object, ...], tuple[StoredDiagnostic, list[Unit]]] = {}
        real_path = run.texts.real_path
        # A fragment's own unit has fewer in front than those that use it, and the most exact notes.
        for unit in sorted(units, key=lambda unit: len(unit.job.options.fragments)):
            for diagnostic in unit.result.diagnostics:
                rule, _, _, message, (file, start, _), _, _ = diagnostic
                if file not in excluded:
                    key = real_path(file), start, rule, _without_details(rule, message)
                    merged.setdefault(key, (diagnostic, []))[1].append(unit)
        for diagnostic, found_by in merged.values():
            self._add(diagnostic, found_by)
        if run.assumed:
            from asspace.report.assumptions import assumed_findings

            for diagnostic, origins, assuming in assumed_findings(run):
                if diagnostic.span.file not in excluded:
                    self._add(diagnostic, origins, assuming)

    def check_suppressions(self, file: str, is_covered: bool, gaps: Iterable[Gap], inactive: Iterable[Span]) -> None:
        """Reports unknown and unused suppressions. Unused ones need `is_covered`, and their rules selected."""
        diagnostics = list(self._suppressions.unknown(file))
        for name, diagnostic in self._suppressions.unused(file, gaps, inactive) if is_covered else ():
            meant = [rule for rule in rules.names() if any(names_for(rule, [name]))]
            if all(is_selected(rule, self._settings(file).choices) for rule in meant):
                diagnostics.append(diagnostic)
        if diagnostics:
            readers = [unit for unit in self._units if file == unit.job.file or file in unit.result.included]
            for diagnostic in diagnostics:
                self._add(diagnostic, readers)

    def _add(self, diagnostic: StoredDiagnostic, found_by: list[Unit], assuming: tuple[str, ...] = ()) -> None:
        """Filters and adds a finding, by the settings of its own file or, outside any configuration, of its unit."""
        file, includer = diagnostic.span.file, found_by[0].job.file
        settings = self._settings(file if self._run.configs.nearest(os.path.dirname(file)) else includer)
        silenced = self._suppressions.silence(diagnostic)
        if not is_selected(diagnostic.rule, settings.choices):
            return
        if silenced:
            self.suppressed += 1
            return
        if settings.fail_on == "warning":
            self.failing_on_warnings.add(file)
        standards = {unit.result.standard for unit in found_by}
        diagnostic = diagnostic._replace(
            severity=severity_of(diagnostic.rule, diagnostic.severity, settings.severities),
            message=self._with_paths_as_named(diagnostic.message),
            notes=diagnostic.notes + _variant_notes(self._settings(includer), found_by),
            fixes=self._fixes.usable(diagnostic.fixes),
        )
        self.findings.append(Reported(diagnostic, tuple(name for name in STANDARDS if name in standards), assuming))

    def _with_paths_as_named(self, message: str) -> str:
        """Spells the path in a lambda's type as the command line did, which is how Clang prints it."""
        return re.sub(
            r"(?<=\(lambda at ).+?(?=:\d+:\d+\))", lambda path: self._run.named.get(path[0], relative(path[0])), message
        )


def _without_details(rule: str, message: str) -> str:
    """The part of a message that is the same in every build: no `aka` type, and no witness of a race."""
    return "" if rules.load(rule)["family"] == "sync" else re.sub(r" \(aka '[^']*'\)", "", message)


def order(diagnostic: StoredDiagnostic) -> tuple[str, int, str, str, str]:
    return diagnostic.span.file, diagnostic.span.start, diagnostic.severity, diagnostic.rule, diagnostic.message


def _variant_notes(settings: Settings, found_by: list[Unit]) -> tuple[DiagnosticNote, ...]:
    def spelled(variant: tuple[Macro, ...]) -> str:
        return " ".join(map(as_flag, variant)) or "no further defines"

    def variant_of(unit: Unit) -> tuple[Macro, ...]:
        """Returns a unit's variant, whose macros come after those of the settings and of any compilation database."""
        macros = unit.job.options.macros
        return max((each for each in settings.variants if macros[-len(each) :] == each), key=len, default=())

    found_with = set(map(variant_of, found_by))
    holding = [variant for variant in settings.variants if variant in found_with]
    if len(holding) == len(settings.variants):
        return ()
    return (DiagnosticNote("only with " + ", or with ".join(map(spelled, holding))),)
