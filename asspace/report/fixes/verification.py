"""Finds the fixes that are safe, by checking again with the edited texts in the session's overlay.

An edit is kept only if its finding is gone, and no unit that reads the file has a new finding or a new gap. Fixes are
tried all at once, and a batch that fails is halved. One fix often moves the fault to the next pointer down the line,
so a new finding that has a fix of its own joins the attempt.
"""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from asspace.driver.run import Problem, Run, Unit
from asspace.driver.session import Session
from asspace.driver.workers import Job
from asspace.model.diagnostics import Diagnostic, Edit
from asspace.report.fixes.edits import Patch, clash, usable_fixes
from asspace.report.outcome import Outcome, conclude
from asspace.workspace.selection import is_selected
from asspace.workspace.texts import Texts, decode, encode, write_atomically

_MAX_ROUNDS = 10
_MAX_CHAIN = 10


class Change(NamedTuple):
    file: str
    old: str
    new: str


def mend(session: Session, paths: Sequence[str], run: Run, only: str | None = None) -> tuple[list[Change], Outcome]:
    """The changes that mend what a run of `paths` found, and the outcome with them. Nothing is written.

    With `only`, no other file than that one is changed.
    """
    originals: dict[str, str] = {}
    outcome = conclude(run)
    places = _count_places(outcome)
    for _ in range(_MAX_ROUNDS):
        fixable = [diagnostic for diagnostic, _ in outcome.findings if diagnostic.fixes]
        trial = _Trial(session, run, only)
        trial.keep_safe(fixable)
        if not trial.kept:
            break
        patched = Patch(trial.kept, run.texts).texts
        originals = {file: run.texts.get(file) for file in patched} | originals
        session.overlay.update(patched)
        run = session.run(paths)
        outcome = conclude(run)
    # A file that was read under several names is written once, under its real one where that is among them.
    names = sorted(originals, key=lambda file: (file == os.path.realpath(file), file))
    files = sorted({os.path.realpath(file): file for file in names}.values())
    changes = [Change(file, originals[file], session.overlay[file]) for file in files]
    return changes, outcome._replace(fixed=max(0, places - _count_places(outcome)))


def save(changes: Iterable[Change]) -> list[Problem]:
    """Writes the changes, but not over a file that was edited in the meantime."""
    problems = []
    for file, old, new in changes:
        try:
            with open(file, "rb") as stream:
                is_unchanged = decode(stream.read()) == old
            if is_unchanged:
                write_atomically(file, encode(new))
            else:
                problems.append(Problem(file, "not fixed, since it changed during the check"))
        except OSError as error:
            problems.append(Problem(file, f"not fixed: {error.strerror}"))
    return problems


def _count_places(outcome: Outcome) -> int:
    return len({(diagnostic.rule, diagnostic.span) for diagnostic, _ in outcome.findings})


class _Trial:
    """One round. Every edit, and every place that is compared, is in terms of the texts that the run saw."""

    def __init__(self, session: Session, run: Run, only: str | None) -> None:
        self._session, self._run, self._only = session, run, only
        self.kept: set[Edit] = set()
        self._aliases: dict[str, list[str]] = {}
        """Through links, units may have read one file under several names."""
        for file in run.read | {unit.job.file for unit in run.units}:
            self._aliases.setdefault(os.path.realpath(file), []).append(file)

    def keep_safe(self, diagnostics: Sequence[Diagnostic]) -> None:
        if not diagnostics:
            return
        edits = {edit for diagnostic in diagnostics for edit in diagnostic.fixes[0].edits}
        if safe := self._attempt(edits, diagnostics):
            self.kept |= safe
        elif len(diagnostics) > 1:
            self.keep_safe(diagnostics[: len(diagnostics) // 2])
            self.keep_safe(diagnostics[len(diagnostics) // 2 :])
        elif len(diagnostics[0].fixes) > 1:
            self.keep_safe([diagnostics[0]._replace(fixes=diagnostics[0].fixes[1:])])

    def _attempt(self, edits: set[Edit], targets: Sequence[Diagnostic]) -> set[Edit] | None:
        """The edits, with those that they make necessary, if together they are safe."""
        targeted = {(target.rule, target.span.file, target.span.start) for target in targets}
        for _ in range(_MAX_CHAIN):
            edits = {
                Edit(span._replace(file=alias), text)
                for span, text in edits
                for alias in self._aliases[os.path.realpath(span.file)]
            }
            ordered = sorted(self.kept | edits)
            if any(map(clash, ordered, ordered[1:])) or any(self._only not in (None, edit.span.file) for edit in edits):
                return None
            patch = Patch(ordered, self._run.texts)
            files = {edit.span.file for edit in edits} | {file for _, file, _ in targeted}
            before = [unit for unit in self._run.units if not files.isdisjoint((unit.job.file, *unit.result.included))]
            after, texts = self._check_again(before, patch)
            new = self._new_findings(before, after, patch, targeted)
            if new is None:
                return None
            if not new:
                return edits
            fixes = [usable_fixes(diagnostic.fixes, texts, self._run.configs) for diagnostic in new]
            further = {Edit(patch.old_span(span), text) for own in fixes if own for span, text in own[0].edits}
            if not all(fixes) or further <= edits:
                return None
            edits = edits | further
        return None

    def _check_again(self, units: Sequence[Unit], patch: Patch) -> tuple[list[Unit], Texts]:
        overlay = self._session.overlay
        saved = dict(overlay)
        overlay.update(patch.texts)
        try:
            texts = Texts(overlay)
            jobs = [Job(job.file, job.options) for job, _ in units if not _is_embedded(job)]
            for host in dict.fromkeys(job.file for job, _ in units if _is_embedded(job)):
                jobs += self._run.plan(host, texts).embedded
            return self._run.results(jobs), texts
        finally:
            overlay.clear()
            overlay.update(saved)

    def _new_findings(
        self, before: Sequence[Unit], after: Sequence[Unit], patch: Patch, targeted: set[tuple[str, str, int]]
    ) -> list[Diagnostic] | None:
        """None if a targeted finding is still there, or if less could be checked."""
        hosts = {job.file for job, _ in before}
        before = [unit for unit in self._run.units if unit.job.file in hosts]
        known = {(job.file, job.options, d.rule, *d.span[:2]) for job, result in before for d in result.diagnostics}
        known_gaps = {(gap.cause, *gap.span[:2]) for _, result in before for gap in result.gaps}
        new = []
        for job, result in after:
            if result.fault or any((gap.cause, *patch.old_span(gap.span)[:2]) not in known_gaps for gap in result.gaps):
                return None
            for diagnostic in result.diagnostics:
                place = (diagnostic.rule, *patch.old_span(diagnostic.span)[:2])
                if place in targeted:
                    return None
                if (job.file, job.options, *place) not in known and self._matters(diagnostic):
                    new.append(diagnostic)
        return new

    def _matters(self, diagnostic: Diagnostic) -> bool:
        """A compiler's complaint counts even where the user has turned its rule off."""
        choices = self._run.configs.settings(diagnostic.span.file).choices
        return diagnostic.origin == "clang" or is_selected(diagnostic.rule, choices)


def _is_embedded(job: Job) -> bool:
    return bool(job.source and job.source.host_offsets)
