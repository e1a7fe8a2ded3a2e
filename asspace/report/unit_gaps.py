"""The gaps of a run's units, worded for the report."""

from collections.abc import Iterator, Mapping, Sequence

from asspace.dialects import dialect_for
from asspace.driver.run import LintRun, Unit
from asspace.model.diagnostics import Gap, Span
from asspace.workspace.texts import Texts, relative


def with_open_gaps(run: LintRun) -> list[Unit]:
    if not run.assumed:
        return run.units

    from asspace.report.assumptions import without_closed_gaps

    return without_closed_gaps(run)


def gaps_of(unit: Unit, texts: Texts) -> tuple[Gap, ...]:
    """Gives a unit's gaps. A unit that could not be checked at all has one gap, for its whole source."""
    job, result = unit
    if result.layout:
        return tuple(_with_line_of_failure(gap, texts) for gap in result.gaps)
    span = job.source.extent if job.source else Span(job.file, 0, len(texts.get(job.file)))
    if result.fault:
        return (Gap(span, "internal fault", result.fault),)
    (gap,) = result.gaps
    at = f" (at {relative(gap.span.file)}:{texts.lines(gap.span.file).number(gap.span.start)})" if gap.span.end else ""
    return (gap._replace(span=span, reason=gap.reason + at),)


def unread_response_files(run: LintRun) -> Iterator[Gap]:
    """Yields a gap for each checked file whose compile command names a response file that could not be read."""
    for file, standard in {(job.file, result.standard) for job, result in run.units if not job.is_embedded}:
        for build in run.workspace.builds(file, borrowed=not dialect_for(standard).is_opencl):
            for path in build.unread:
                reason = f"the options in '{relative(path)}' are not known, because that file cannot be read"
                hint = "Build the project first, so that its response files exist."
                yield Gap(Span(file, 0, 0), "missing response file", reason, hint, "partial")


def _with_line_of_failure(gap: Gap, texts: Texts) -> Gap:
    if gap.failed_at is None:
        return gap
    number = texts.lines(gap.span.file).number
    line = number(gap.failed_at.start)
    return gap._replace(reason=gap.reason + f" on line {line}" * (line != number(gap.span.start)), failed_at=None)


def unchecked_files(
    units: Sequence[Unit], checked: Mapping[str, set[int]], skipped: Mapping[str, set[int]], texts: Texts
) -> dict[str, Gap]:
    """Finds the files of which nothing was checked.

    A file without functions of its own counts as checked if the functions of its includes were.
    """
    files: dict[str, Gap] = {}
    for unit in units:
        file, gaps = unit.job.file, gaps_of(unit, texts)
        if gaps and not checked.get(file) and (skipped.get(file) or not any(unit.result.checked.values())):
            files.setdefault(file, next((gap for gap in gaps if gap.span.file == file), gaps[0]))
    return files
