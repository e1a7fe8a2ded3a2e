"""Finds the fixes that are safe, by checking again with the edited texts.

An edit is kept only if `readers` has no objection to it, its finding is gone, and no unit that reads the file has a new
finding or a new gap. A check says nothing where a pointer meets something unknown, so no such pointer may change.

Fixes are tried all at once, and a batch that fails is halved. One fix often moves the fault to the next pointer down
the line, so a new finding that has a fix of its own joins the attempt.

Halving costs two checks for each fix that fails. So a large batch is first parted by the functions that have the new
findings, and a file is checked only a limited number of times in vain.

Where the user named no standard, the host may build with a generic address space. A qualifier can break such a build
on a line that is an error in OpenCL C 1.2 either way, so those units are compared under 2.0 as well.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

from asspace.driver.run import LintRun, Problem, Unit
from asspace.driver.session import LintSession
from asspace.driver.workers import Job
from asspace.model.diagnostics import Span, StoredDiagnostic, TextEdit
from asspace.model.units import Options
from asspace.report.fixes.edits import FixAdapter, Patch, clash
from asspace.report.fixes.literal_limits import outgrows_compiler
from asspace.report.fixes.readers import Readers
from asspace.report.fixes.reasons import line_of, with_reasons
from asspace.report.outcome import Outcome, Reported, conclude
from asspace.workspace.kernel_text import CFamilyText, functions_in
from asspace.workspace.selection import is_selected
from asspace.workspace.texts import Texts, decode, encode, relative, write_atomically

_MAX_ROUNDS = 10
_MAX_CHAIN = 10
_MAX_FAILURES = 32
"""A file is given up for the round once this many attempts to fix it have failed."""
_SMALL_BATCH = 4
_GENERIC = "CL2.0"

_Group: TypeAlias = list[StoredDiagnostic]
"""The findings that have the same fix."""


class Change(NamedTuple):
    file: str
    """The file's real path."""
    old: str
    new: str


class FixVerdict(NamedTuple):
    """What `--fix` would do about one finding."""

    edits: Sequence[TextEdit] = ()
    """The fix and the edits that it makes necessary, by real paths. There are none if the fix is declined."""
    reason: str = ""


class _Declined(Exception):
    """Some edits cannot be shown to be safe. The message says why, and `places` are those of new findings."""

    def __init__(self, reason: str, places: Iterable[Span] = ()) -> None:
        super().__init__(reason)
        self.places = list(places)


def find_changes(
    session: LintSession, paths: Sequence[str], run: LintRun, only: str | None
) -> tuple[list[Change], Outcome]:
    """The changes that fix what a run of `paths` found, and the outcome with them. Nothing is written.

    With `only`, no other file than that one is changed.
    """
    originals: dict[str, str] = {}
    outcome = conclude(run)
    places = _count_places(outcome)
    for _ in range(_MAX_ROUNDS):
        attempt = _Round(session, run, only)
        attempt.choose(outcome.findings)
        if not attempt.kept:
            outcome = with_reasons(outcome, attempt.declined)
            break
        patched = Patch(attempt.kept, run.texts).texts
        originals = {file: run.texts.get(file) for file in patched} | originals
        session.overlay.update({only or file: text for file, text in patched.items()})
        run = session.run(paths)
        outcome = conclude(run)
    else:
        left = (finding.diagnostic.span for finding in outcome.findings if finding.diagnostic.fixes)
        outcome = with_reasons(outcome, dict.fromkeys(left, f"--fix stops after {_MAX_ROUNDS} rounds; run it again"))
    changes = [Change(file, old, run.texts.get(file)) for file, old in sorted(originals.items())]
    return changes, outcome._replace(fixed=max(0, places - _count_places(outcome)))


def verdicts(session: LintSession, run: LintRun, wanted: Iterable[StoredDiagnostic]) -> list[FixVerdict]:
    """Judges the fixes of some findings. All fixes of the run are tried, since they may need or exclude each other."""
    attempt = _Round(session, run, None)
    attempt.choose(conclude(run).findings)
    return list(map(attempt.verdict, wanted))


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
    return len({(diagnostic.rule, diagnostic.span) for diagnostic, _, _ in outcome.findings})


class _Round:
    """One round of choosing fixes. Its edits and places refer to real paths, and to the texts that the run saw."""

    def __init__(self, session: LintSession, run: LintRun, only: str | None) -> None:
        self.kept: set[TextEdit] = set()
        self.declined: dict[Span, str] = {}
        """The reason for each fix that was not kept, by the place of its finding."""
        self._fixed: list[_Group] = []
        self._overlay, self._run = session.overlay, run
        self._only = only and run.texts.real_path(only)
        self._readers = Readers(run)
        self._failures = Counter[str]()
        self._checks = 0
        self._functions = cache(lambda file: functions_in(CFamilyText(run.texts.get(file)).tokens))

    def choose(self, findings: Iterable[Reported]) -> None:
        """Keeps or declines the first fix of each finding."""
        by_fix: dict[tuple[TextEdit, ...], _Group] = {}
        for finding in findings:
            diagnostic = finding.diagnostic
            if not diagnostic.fixes:
                continue
            if diagnostic.fixes[0].adds_statement:
                self._decline([[diagnostic]], "it adds a statement, which changes what the program does")
            elif finding.assuming:
                self._decline([[diagnostic]], f"it can be verified only if you pass {' '.join(finding.assuming)}")
            else:
                by_fix.setdefault(diagnostic.fixes[0].edits, []).append(diagnostic)
        # Some fixes work only together, so those that are sure to be declined must not split the batch.
        for has_objection in (True, False):
            self._keep_safe([group for fix, group in by_fix.items() if self._objects_to(fix) == has_objection])

    def verdict(self, diagnostic: StoredDiagnostic) -> FixVerdict:
        """The verdict on one finding. A fix that is safe only together with others comes with all that were kept."""
        place = self._real(diagnostic.span)
        group = next((group for group in self._fixed if place in (self._real(each.span) for each in group)), None)
        if group is None:
            reasons = {self._real(span): reason for span, reason in self.declined.items()}
            return FixVerdict(reason=reasons.get(place, "a check of this file and its includers does not suggest it"))
        together, self.kept = self.kept, set()
        try:
            alone = together if len(self._fixed) == 1 else self._verified(group)
        except _Declined:
            alone = together
        self.kept = together
        return FixVerdict(sorted(alone if alone <= together else together))

    def _objects_to(self, edits: Iterable[TextEdit]) -> bool:
        return any(self._readers.objection(TextEdit(self._real(span), text)) for span, text in edits)

    def _keep_safe(self, groups: Sequence[_Group]) -> None:
        given_up = {file for file, count in self._failures.items() if count >= _MAX_FAILURES}
        reason = "too many other fixes in this file were rejected"
        self._decline([group for group in groups if group[0].span.file in given_up], reason)
        if not (groups := [group for group in groups if group[0].span.file not in given_up]):
            return
        checks = self._checks
        try:
            self.kept |= self._verified([diagnostic for group in groups for diagnostic in group])
            self._fixed += groups
        except _Declined as failure:
            self._failures.update({group[0].span.file for group in groups if self._checks > checks})
            if parts := self._parts(groups, failure.places):
                for part in parts:
                    self._keep_safe(part)
            else:
                self._decline(groups, str(failure))

    def _decline(self, groups: Iterable[_Group], reason: str) -> None:
        self.declined |= {diagnostic.span: reason for group in groups for diagnostic in group}

    def _parts(self, groups: Sequence[_Group], faults: Iterable[Span]) -> list[Sequence[_Group]]:
        """Returns the batches to try in place of one that failed, or none if each of its fixes is to blame."""
        if len(groups) > _SMALL_BATCH:
            faulty = set(map(self._function_at, faults)) - {None}
            functions = [self._function_at(group[0].span) for group in groups]
            suspects = [group for group, function in zip(groups, functions, strict=True) if function in faulty]
            others = [group for group, function in zip(groups, functions, strict=True) if function not in faulty]
            if suspects and others:
                return [others, suspects]
            if suspects and len(set(functions)) == len(groups) and len({group[0].span.file for group in groups}) == 1:
                return []
        return [groups[: len(groups) // 2], groups[len(groups) // 2 :]] if len(groups) > 1 else []

    def _function_at(self, place: Span) -> Span | None:
        file = self._real(place).file
        functions = self._functions(file)
        index = bisect_right(functions, (place.start + 1,))
        return Span(file, *functions[index - 1]) if index and place.start < functions[index - 1][1] else None

    def _real(self, span: Span) -> Span:
        return span._replace(file=self._run.texts.real_path(span.file))

    def _verified(self, targets: Sequence[StoredDiagnostic]) -> set[TextEdit]:
        """Returns the edits of the targets' fixes with the edits that they make necessary, or raises `_Declined`."""
        edits = {TextEdit(self._real(span), text) for target in targets for span, text in target.fixes[0].edits}
        targeted = {(target.rule, *self._real(target.span)[:2]) for target in targets}
        for _ in range(_MAX_CHAIN):
            patch = self._patch(edits)
            before = self._readers.units({edit.span.file for edit in edits} | {file for _, file, _ in targeted})
            edited = self._run.with_texts(Texts({**self._overlay, **patch.texts}))
            jobs = _jobs_again(before, edited)
            self._checks += 1
            after = edited.results(jobs)
            if not (new := self._new_findings(before, after, patch, targeted)):
                self._ensure_judged(before, after, patch)
                generic = self._run.results(_under_generic_space(_jobs_again(before, self._run)))
                if new := self._new_findings(generic, edited.results(_under_generic_space(jobs)), patch, set()):
                    reason = f"under {_GENERIC} it would cause a new finding in {relative(new[0].span.file)}"
                    raise _Declined(reason, (patch.old_span(self._real(each.span)) for each in new))
                return edits
            adapter = FixAdapter(edited.texts, edited.configs)
            fixes = [adapter.usable(diagnostic.fixes) for diagnostic in new]
            further = {
                TextEdit(patch.old_span(self._real(at)), text)
                for own in fixes
                if own and not own[0].adds_statement
                for at, text in own[0].edits
            }
            if further <= edits:
                reason = f"it would leave or cause a finding in {relative(new[0].span.file)}"
                raise _Declined(reason, (patch.old_span(self._real(each.span)) for each in new))
            edits |= further
        raise _Declined("too many other pointers would have to change with it")

    def _patch(self, edits: set[TextEdit]) -> Patch:
        ordered = sorted(self.kept | edits)
        if any(map(clash, ordered, ordered[1:])):
            raise _Declined("it conflicts with another fix")
        if self._only and any(edit.span.file != self._only for edit in edits):
            raise _Declined("it edits a file other than standard input")
        if objection := next(filter(None, map(self._readers.objection, sorted(edits))), None):
            raise _Declined(objection)
        patch = Patch(ordered, self._run.texts)
        for file in sorted({edit.span.file for edit in edits}):
            syntax = self._run.workspace.language(file, named=True).strings
            if outgrows_compiler(self._run.texts.get(file), patch.texts[file], syntax):
                raise _Declined("the string would become too long for a host compiler")
            if not syntax and (place := self._readers.outgrown_buffer(file, patch.texts[file])):
                raise _Declined(f"the file may no longer fit the host's buffer, at {line_of(place, self._run.texts)}")
        return patch

    def _new_findings(
        self, before: Sequence[Unit], after: Sequence[Unit], patch: Patch, targeted: set[tuple[str, str, int]]
    ) -> list[StoredDiagnostic]:
        """Returns the findings that a patch causes, and the targeted ones that remain.

        The calls in one macro share a place, but each has its own fix.
        """
        before = self._with_other_strings(before)
        known = {
            (*_build_of(job), found.rule, *self._real(found.span)[:2])
            for job, result in before
            for found in result.diagnostics
        }
        known_gaps = {(gap.cause, *self._real(gap.span)[:2]) for _, result in before for gap in result.gaps}
        new = []
        for job, result in after:
            gaps = ((gap.cause, *patch.old_span(self._real(gap.span))[:2]) for gap in result.gaps)
            if result.layout is None or not known_gaps.issuperset(gaps):
                raise _Declined(f"{relative(job.file)} could not be checked with it")
            for diagnostic in result.diagnostics:
                place = (diagnostic.rule, *patch.old_span(self._real(diagnostic.span))[:2])
                if place in targeted or ((*_build_of(job), *place) not in known and self._matters(diagnostic)):
                    new.append(diagnostic)
        return new

    def _ensure_judged(self, before: Sequence[Unit], after: Sequence[Unit], patch: Patch) -> None:
        known = {
            (*_build_of(job), *self._real(span)[:2], spaces)
            for job, result in self._with_other_strings(before)
            for span, spaces in result.unjudged
        }
        changed = [
            place
            for job, result in after
            for span, spaces in result.unjudged
            if (*_build_of(job), *(place := patch.old_span(self._real(span)))[:2], spaces) not in known
        ]
        if changed:
            where = line_of(changed[0], self._run.texts)
            raise _Declined(f"the pointer meets a name whose type is not known, at {where}", changed)

    def _with_other_strings(self, units: Sequence[Unit]) -> list[Unit]:
        hosts = {job.file for job, _ in units if job.is_embedded}
        return [*units, *(unit for unit in self._readers.units(hosts) if unit.job.file in hosts)]

    def _matters(self, diagnostic: StoredDiagnostic) -> bool:
        """Whether a new finding rules out a fix. A compiler's error does, even if the user has turned its rule off."""
        choices = self._run.configs.settings(diagnostic.span.file).choices
        return diagnostic.origin == "clang" or is_selected(diagnostic.rule, choices)


def _build_of(job: Job) -> tuple[str, Options]:
    """Identifies a job's build without what a run infers, since an edit may move the fragments in front."""
    return job.file, job.options._replace(fragments=(), likely_standard="")


def _under_generic_space(jobs: Iterable[Job]) -> list[Job]:
    guessed = (job for job in jobs if job.options.standard == "auto")
    return [job._replace(options=job.options._replace(standard=_GENERIC)) for job in guessed]


def _jobs_again(units: Sequence[Unit], edited: LintRun) -> list[Job]:
    """The jobs that recheck some units. Kernel strings are extracted again, since an edit moves them."""
    hosts = dict.fromkeys(unit.job.file for unit in units if unit.job.is_embedded)
    wholes = (Job(*_build_of(job)) for job, _ in units if not job.is_embedded)
    return [*wholes, *(job for host in hosts for job in edited.plan(host).embedded)]
