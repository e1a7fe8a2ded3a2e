"""The last lines of a run: what was found, what was checked, and what was not, with the flag that would help."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from asspace.model.diagnostics import MISSING_INCLUDE, Gap
from asspace.report.outcome import Outcome
from asspace.report.third_parties import HOST_LIBRARY, THIRD_PARTY
from asspace.report.wording import counted, shown_path
from asspace.workspace.languages import KERNEL_SUFFIXES

_FILES_NAMED = 5


class Cause(NamedTuple):
    cause: str
    gaps: int
    hint: str


def main_cause(outcome: Outcome) -> Cause | None:
    """Returns the cause that touches the most files.

    A cause with a remedy wins a tie, since it may lie behind the other.
    """
    by_cause: dict[str, list[Gap]] = {}
    for gap in _gaps_to_mention(outcome):
        by_cause.setdefault(gap.cause, []).append(gap)

    def weight(gaps: list[Gap]) -> tuple[int, bool, int]:
        return len({gap.span.file for gap in gaps}), any(gap.hint for gap in gaps), len(gaps)

    if not (gaps := max(by_cause.values(), key=weight, default=None)):
        return None
    hints = Counter(gap.hint for gap in gaps if gap.hint)
    return Cause(gaps[0].cause, len(gaps), max(hints, key=hints.__getitem__, default=""))


def _gaps_to_mention(outcome: Outcome) -> list[Gap]:
    """The gaps for the summary, which mentions exempt text only if there is no other gap."""
    return [gap for gap in outcome.gaps if gap.kind != "exempt"] or outcome.gaps


def listed_gaps(outcome: Outcome) -> Iterator[Gap]:
    """Yields the gaps for the text formats.

    A header that many files lack is listed once, and so is a third party's header with many gaps.
    """
    alike: dict[object, list[Gap]] = {}
    for gap in outcome.gaps:
        is_header = gap.cause in (MISSING_INCLUDE, HOST_LIBRARY)
        key = gap.span.file if gap.cause == THIRD_PARTY else (gap.reason,) if is_header else gap
        alike.setdefault(key, []).append(gap)
    for first, *others in alike.values():
        where = " in this third-party header" * (first.cause == THIRD_PARTY)
        more = f" (and {counted(len(others), 'more place')}{where})" if others else ""
        yield first._replace(reason=first.reason + more)


def coverage(outcome: Outcome) -> Iterator[str]:
    """Yields the lines on coverage. The share is rounded down, so 100% means every line."""
    lines, checked = outcome.coverage
    if lines:
        yield f"Coverage: {100 * checked // lines}% of {counted(lines, 'kernel line')}."
    if buffers := outcome.buffers_decided + outcome.buffers_undecided:
        yield f"Decided {outcome.buffers_decided:,} of {counted(buffers, 'local buffer')} in the search for races."


def has_verdict(outcome: Outcome) -> bool:
    """Whether to print "Found ...". Finding no errors means nothing if nothing could be checked."""
    return bool(outcome.findings) or len(outcome.files) > len(outcome.unchecked_files)


def found(outcome: Outcome) -> str:
    numbers = {severity: outcome.count(severity) for severity in ("error", "warning")}
    line = "Found " + (" and ".join(counted(n, severity) for severity, n in numbers.items() if n) or "no errors")
    besides = {"fixed": outcome.fixed, "suppressed": outcome.suppressed, "in the baseline": outcome.baselined}
    besides["not new"] = outcome.old_findings
    if any(besides.values()):
        line += f" ({', '.join(f'{number:,} {word}' for word, number in besides.items() if number)})"
    return line + "."


def checked(outcome: Outcome) -> Iterator[str]:
    if not outcome.files and (outcome.old_gaps or any(gap.kind != "exempt" for gap in outcome.gaps)):
        yield "No kernel was checked."
    elif not outcome.files:
        suffixes = ", ".join(KERNEL_SUFFIXES)
        yield (
            f"No kernels found: no file of OpenCL ({suffixes}), no CUDA, HIP, SYCL or Metal, "
            "and no kernel in a host file's strings."
        )
    else:
        by_standard = outcome.standards
        alike = len(set(by_standard.values())) == 1 and (len(by_standard) == 1 or outcome.several_standards)
        standards = ", ".join(name if alike else f"{name} ({counted(n, 'file')})" for name, n in by_standard.items())
        functions, files = counted(outcome.functions_checked, "function"), counted(len(outcome.files), "file")
        skipped = f"; skipped {outcome.functions_skipped:,}" if outcome.functions_skipped else ""
        yield f"Checked {functions} in {files} as {standards}{skipped}."
    if claims := outcome.claims_decided + outcome.claims_undecided:
        decided, undecided = outcome.claims_decided, outcome.claims_undecided
        yield f"Of {counted(claims, 'SYCL claim')} about a pointer's space, {decided:,} decided and {undecided:,} not."
    if outcome.changed:
        yield f"Changed {', '.join(map(shown_path, outcome.changed))}."
    if outcome.declined:
        yield f"Did not apply {counted(outcome.declined, 'fix', 'fixes')} that could not be shown to be safe."
    if outcome.stale_entries:
        entries = counted(outcome.stale_entries, "baseline entry matches", "baseline entries match")
        yield f"{entries} nothing; --write-baseline drops such entries."
    if outcome.excluded:
        yield f"The configuration excludes {outcome.excluded:,} of the paths named."


def not_checked(outcome: Outcome, *, gaps_listed: bool) -> Iterator[str]:
    if outcome.old_gaps:
        yield f"Could not check {counted(outcome.old_gaps, 'place')} that could not be checked before either."
    if not (cause := main_cause(outcome)):
        return
    gaps = _gaps_to_mention(outcome)
    verb = "Left out" if gaps[0].kind == "exempt" else "Could not check"
    why = f": {cause.cause}" if cause.gaps == len(gaps) else f"; the main cause is {cause.cause} ({cause.gaps:,})"
    yield f"{verb} {counted(len(gaps), 'place')}{why}." + ("" if gaps_listed else " --verbose lists them.")
    if cause.hint:
        yield cause.hint
    if files := list(outcome.unchecked_files):
        more = f" and {len(files) - _FILES_NAMED:,} more" if len(files) > _FILES_NAMED else ""
        reasons = {gap.reason for gap in outcome.unchecked_files.values()}
        causes = dict.fromkeys(gap.cause for gap in outcome.unchecked_files.values())
        why = reasons.pop() if len(reasons) == 1 else ", ".join(causes)
        yield f"Nothing could be checked in {', '.join(map(shown_path, files[:_FILES_NAMED]))}{more}: {why}."
