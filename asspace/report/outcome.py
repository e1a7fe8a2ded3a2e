"""The results of a run's units as one outcome: each finding, gap and function once, however many units saw it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, get_args

from asspace.dialects import STANDARDS
from asspace.driver.run import LintRun, Problem
from asspace.model.diagnostics import UNDECIDED_CLAIM, Gap, StoredDiagnostic
from asspace.model.units import ClaimState
from asspace.report import baseline
from asspace.report.coverage import Coverage, measure
from asspace.report.findings import FindingFilter, Reported, order
from asspace.report.third_parties import set_aside
from asspace.report.unit_gaps import gaps_of, unchecked_files, unread_response_files, with_open_gaps
from asspace.workspace.languages import is_kernel_file
from asspace.workspace.texts import Texts

__all__ = ["Outcome", "Reported", "conclude"]


class Outcome(NamedTuple):
    texts: Texts
    """The texts that the outcome's spans refer to."""
    findings: list[Reported]
    gaps: list[Gap]
    problems: list[Problem]
    files: frozenset[str]
    """The files that were named or found, and that hold something to check."""
    included: frozenset[str]
    standards: dict[str, int]
    """How many files were checked under each standard."""
    several_standards: bool
    """More than one standard was asked for, so each finding should say under which it holds."""
    coverage: Coverage
    functions_checked: int
    functions_skipped: int
    unchecked_files: dict[str, Gap]
    """The files of which nothing could be checked, each with the gap that best says why."""
    claims_decided: int
    claims_undecided: int
    buffers_decided: int
    buffers_undecided: int
    excluded: int
    suppressed: int
    failing_on_warnings: frozenset[str]
    """The files in which a warning fails the run."""
    baselined: int = 0
    stale_entries: int = 0
    """The number of baseline entries that match nothing, in files that were checked or are gone."""
    old_findings: int = 0
    old_gaps: int = 0
    """`old_findings` and `old_gaps` count what `--since` left out."""
    fixed: int = 0
    changed: tuple[str, ...] = ()
    """The files that `--fix` wrote."""
    declined: int = 0
    """The number of fixes that `--fix` could not show to be safe."""

    @property
    def fails(self) -> bool:
        diagnostics = (finding.diagnostic for finding in self.findings)
        return any(each.severity == "error" or each.span.file in self.failing_on_warnings for each in diagnostics)

    def count(self, severity: str) -> int:
        return sum(finding.diagnostic.severity == severity for finding in self.findings)


def conclude(run: LintRun, *, use_baseline: bool = True, partial: bool = False) -> Outcome:
    """Works out what is to be reported.

    Without `use_baseline`, that includes what a baseline or a revision already had.

    `partial` says that headers were not checked through all of their includers.
    """
    outcome = _merged(run, partial)
    if not use_baseline:
        return outcome
    old_findings, old_gaps = _old(outcome, run)
    # Old findings come first, so that they use up a baseline's entry before a new copy of their line does.
    ranked = sorted(outcome.findings, key=lambda finding: finding not in old_findings)
    unknown, stale = baseline.without_known(ranked, run)
    new = [finding for finding in unknown if finding not in old_findings]
    return outcome._replace(
        findings=new,
        gaps=[gap for gap in outcome.gaps if gap not in old_gaps],
        baselined=len(ranked) - len(unknown),
        stale_entries=stale,
        old_findings=len(unknown) - len(new),
        old_gaps=len(old_gaps),
    )


def _old(outcome: Outcome, run: LintRun) -> tuple[set[Reported], set[Gap]]:
    """The findings and gaps that were there at the revision of `--since`."""
    if not (history := run.history):
        return set(), set()

    from asspace.report.since import old_among

    def items(outcome: Outcome) -> list[StoredDiagnostic | Gap]:
        gaps = (gap for gap in outcome.gaps if history.of_gaps and gap.kind != "exempt")
        return [*(finding.diagnostic for finding in outcome.findings), *gaps]

    today = items(outcome)
    old = old_among(today, run, history, lambda past: items(_merged(past, partial=False)))
    findings = {finding for number, finding in enumerate(outcome.findings) if number in old}
    return findings, {item for number, item in enumerate(today) if number in old and isinstance(item, Gap)}


def _merged(run: LintRun, partial: bool) -> Outcome:
    units = sorted(run.units, key=lambda unit: unit.job.file)
    read = run.read.union(*(build.unit.result.included for build in run.assumed))
    excluded = {file for file in read if run.configs.excludes(file)} | run.outside
    checked = _functions((unit.result.checked for unit in run.all_units), excluded)
    skipped = _functions((unit.result.skipped for unit in run.all_units), excluded)
    faults = {Problem(job.file, f"internal fault: {result.fault}") for job, result in units if result.fault}
    refusals = {Problem(*each) for unit in units for each in unit.result.refused if each[0] in run.named}
    unit_gaps = {
        gap for unit in with_open_gaps(run) for gap in gaps_of(unit, run.texts) if gap.span.file not in excluded
    }
    unit_gaps.update(gap for gap in unread_response_files(run) if gap.span.file not in excluded)
    claims = {claim for unit in units for claim in unit.result.claims if claim[0].file not in excluded}
    decided, undecided, left_open = ({span for span, own in claims if own == state} for state in get_args(ClaimState))
    buffers = {each for unit in run.all_units for each in unit.result.buffers if each.span.file not in excluded}
    open_buffers = {each[:2] for each in buffers if not each.is_decided}
    reason = "this claim about a pointer's space is not checked: no kernel was seen to reach it"
    unreached = {Gap(span, UNDECIDED_CLAIM, reason, kind="partial") for span in left_open - decided - undecided}
    gaps = set(set_aside({*run.gaps, *unit_gaps, *unreached}, run))
    coverage, inactive_branches = measure(run, gaps, excluded)

    standards_by_file: dict[str, set[str]] = {}
    for job, result in units:
        standards_by_file.setdefault(job.file, set()).add(result.standard)
    through_others = {file for file in run.read & run.plans.keys() if file in run.named or is_kernel_file(file)}
    by_standard = Counter(standard for standards in standards_by_file.values() for standard in standards)

    selected = FindingFilter(run, units, excluded)
    for file in sorted((standards_by_file.keys() | run.read) - excluded):
        is_covered = file in run.plans and not skipped.get(file) and not (partial and file in run.read)
        inactive = (gap.span for gap in inactive_branches if gap.span.file == file)
        selected.check_suppressions(file, is_covered, (gap for gap in gaps if gap.span.file == file), inactive)
    findings = sorted(selected.findings, key=lambda finding: order(finding.diagnostic))
    unchecked = unchecked_files(units, checked, skipped, run.texts)
    with_findings = {finding.diagnostic.span.file for finding in findings}
    return Outcome(
        texts=run.texts,
        findings=findings,
        gaps=sorted({*gaps, *set_aside(inactive_branches, run)}),
        problems=sorted({*run.problems, *faults, *refusals}),
        files=frozenset(standards_by_file.keys() | through_others),
        included=frozenset(read),
        standards={standard: by_standard[standard] for standard in STANDARDS if standard in by_standard},
        several_standards=any(len(run.configs.settings(file).standards) > 1 for file in standards_by_file),
        coverage=coverage,
        functions_checked=sum(map(len, checked.values())),
        functions_skipped=sum(len(offsets.difference(checked.get(file, ()))) for file, offsets in skipped.items()),
        unchecked_files={file: gap for file, gap in unchecked.items() if file not in with_findings | run.outside},
        claims_decided=len(decided - undecided),
        claims_undecided=len(undecided) + len(unreached),
        buffers_decided=len({each[:2] for each in buffers} - open_buffers),
        buffers_undecided=len(open_buffers),
        excluded=len(run.excluded),
        suppressed=selected.suppressed,
        failing_on_warnings=frozenset(selected.failing_on_warnings),
    )


def _functions(by_unit: Iterable[Mapping[str, Sequence[int]]], excluded: set[str]) -> dict[str, set[int]]:
    """Merges the units' function offsets by file. Repeats are skipped, since comparing is cheaper than merging."""
    merged: dict[str, set[int]] = {}
    latest: dict[str, Sequence[int]] = {}
    for by_file in by_unit:
        for file, offsets in by_file.items():
            if latest.get(file) != offsets and file not in excluded:
                latest[file] = offsets
                merged.setdefault(file, set()).update(offsets)
    return merged
