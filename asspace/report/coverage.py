"""How much of the kernel code a run checked, and the gaps that only the run as a whole can tell.

A branch is a gap only if no unit took it, so branches are judged here and not in each unit.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from asspace.dialects import dialect_for
from asspace.driver.run import LintRun, Unit
from asspace.model.diagnostics import Gap, Span
from asspace.model.dialects import Dialect
from asspace.model.layout import SourceLayout
from asspace.model.tokens import Source
from asspace.preprocess import branches
from asspace.report.advice import BranchAdvice, ReadSource
from asspace.workspace.kernel_text import code_lines
from asspace.workspace.single_source import is_host_only
from asspace.workspace.texts import Texts


class Coverage(NamedTuple):
    """The lines of kernel code and those checked, without blank lines, comments, directives and exempt text."""

    lines: int = 0
    checked: int = 0


class _Readings:
    """The branches and dialects with which the units read one source: a file, or a program in a host's strings."""

    def __init__(self, layout: SourceLayout) -> None:
        self.layout = layout
        self.taken: set[str] = set()
        self.dialects: set[Dialect] = set()

    def taken_starts(self) -> Iterator[int]:
        merged = 0
        for bits in self.taken:
            merged |= int(bits, 16)
        return (branch.start for branch in branches.taken_branches(self.layout, merged))

    def as_read(self) -> ReadSource:
        return ReadSource(self.layout, frozenset(self.taken_starts()))


def measure(run: LintRun, gaps: Collection[Gap], excluded: Collection[str]) -> tuple[Coverage, list[Gap]]:
    """Returns the coverage and the gaps for inactive branches, given all the other gaps."""
    by_file: dict[str, list[Gap]] = {}
    for gap in gaps:
        by_file.setdefault(gap.span.file, []).append(gap)
    readings = _readings(run, excluded)
    describe = branches.InactiveBranches().gaps
    inactive: list[Gap] = []
    lines = checked = 0
    for file in readings.keys() | by_file.keys():
        own, sources = by_file.get(file, []), readings.get(file, {})
        taken = {start for each in sources.values() for start in each.taken_starts()}
        found = {gap for each in sources.values() for gap in describe(file, each.layout, taken, each.dialects)}
        new = [gap for gap in found if not any(_hides(other, gap) for other in own)]
        if _is_plain_cxx(file, sources.values(), run):
            cause = f"branch outside {min(each.name for one in sources.values() for each in one.dialects).upper()} code"
            inactive += (gap._replace(cause=cause, hint="", kind="exempt") for gap in new)
            continue
        inactive += _with_hints(new, file, readings, run)
        coverage = _coverage(file, sources, [*own, *new], run.texts)
        lines, checked = lines + coverage.lines, checked + coverage.checked
    return Coverage(lines, checked), inactive


def _readings(run: LintRun, excluded: Collection[str]) -> dict[str, dict[Source | None, _Readings]]:
    """Collects the readings by file and then by embedded program, where `None` stands for the file itself."""
    by_file: dict[str, dict[Source | None, _Readings]] = {}
    seen: set[tuple[Dialect, tuple[str, str]]] = set()
    for job, result in run.all_units:
        if result.layout is None:
            continue
        dialect = _dialect(Unit(job, result))
        *included, (_, own) = result.taken
        source = job.source if job.is_embedded else None
        if job.file not in run.outside:
            readings = by_file.setdefault(job.file, {}).setdefault(source, _Readings(result.layout))
            readings.taken.add(own)
            readings.dialects.add(dialect)
        for file, bits in (each for each in included if (dialect, each) not in seen and each[0] not in excluded):
            seen.add((dialect, (file, bits)))
            sources = by_file.setdefault(file, {})
            readings = sources.get(None) or sources.setdefault(None, _Readings(run.layout(file, dialect.is_cxx)))
            readings.taken.add(bits)
            readings.dialects.add(dialect)
    return by_file


def _with_hints(
    gaps: list[Gap], file: str, readings: dict[str, dict[Source | None, _Readings]], run: LintRun
) -> list[Gap]:
    """The gaps for the inactive branches of one file, with the flags that would close them."""
    starts = {gap.span.start for gap in gaps if gap.cause == branches.INACTIVE}
    if not starts:
        return gaps
    programs = ({job.file, *result.included} for job, result in run.units)
    first, *rest = [files for files in programs if file in files] or [set()]
    always_read = sorted(first.intersection(*rest) - {file})
    others = [whole.as_read() for other in always_read if (whole := readings.get(other, {}).get(None))]
    hints: dict[int, str] = {}
    for source in readings[file].values():
        advice = BranchAdvice(source.as_read(), others)
        own = (branch.start for conditional in source.layout.conditionals for branch in conditional)
        hints |= {start: advice.hint(start) for start in starts.intersection(own)}
    return [gap._replace(hint=hints.get(gap.span.start, "")) for gap in gaps]


def _dialect(unit: Unit) -> Dialect:
    return dialect_for(unit.result.standard, unit.job.options.extensions, unit.job.options.target)


def _hides(outer: Gap, inner: Gap) -> bool:
    return outer.kind == "unread" and outer.span.start <= inner.span.start and inner.span.end <= outer.span.end


def _is_plain_cxx(file: str, sources: Iterable[_Readings], run: LintRun) -> bool:
    """Whether a file is a host header that SYCL or CUDA code includes, which is read but is not kernel code."""
    standards = {dialect.name for each in sources for dialect in each.dialects}
    return bool(standards) and file in run.read and all(is_host_only(run.texts.peek(file), name) for name in standards)


def _coverage(file: str, sources: dict[Source | None, _Readings], gaps: Sequence[Gap], texts: Texts) -> Coverage:
    unread = [gap.span for gap in gaps if gap.kind == "unread"]
    exempt = [gap.span for gap in gaps if gap.kind == "exempt"]
    if None in sources:
        everything = sources[None].layout.code_lines
    else:
        everything = _lines([*(source.extent for source in sources if source), *unread, *exempt], file, texts)
    lines = max(0, everything - _lines(exempt, file, texts))
    return Coverage(lines, min(lines, max(0, everything - _lines(unread + exempt, file, texts))))


def _lines(spans: Iterable[Span], file: str, texts: Texts) -> int:
    """Counts the lines of code that the spans touch, each once."""
    lines = done = 0
    for _, start, end in sorted(spans):
        text = texts.get(file)
        if max(start, done) < end:
            lines += code_lines(text[max(start, done) : end])
            line_ends = (at for at in (text.find("\n", end - 1), text.find("\r", end - 1, end + 1000)) if at >= 0)
            done = min(line_ends, default=len(text))
    return lines
