"""Merges the results of a unit's parts with what the preprocessor saw."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from asspace.driver.host_sections import without_host_sections
from asspace.model.diagnostics import DiagnosticNote, Gap, Span, StoredDiagnostic
from asspace.model.layout import SourceLayout
from asspace.model.units import KernelSearch, Offsets, Options, PartResult, UnitResult
from asspace.preprocess.preprocessor import Preprocessor
from asspace.workspace.files import Search


class UnitParts(NamedTuple):
    parts: Sequence[PartResult]
    searches: Sequence[KernelSearch]
    """The results of the work-group analysis, the best informed first."""
    options: Options
    preprocessor: Preprocessor
    layout: SourceLayout


def merge_c(unit: UnitParts, search: Search) -> UnitResult:
    parts, preprocessor = unit.parts, unit.preprocessor
    diagnostics = (diagnostic for part in parts for diagnostic in part.diagnostics)
    declaration = next((part.declaration for part in parts if part.declaration), "")
    points_to = next((part.points_to for part in reversed(parts) if part.points_to), "")
    hover = (declaration, points_to) if declaration else ()
    gaps = _with_likely_cause(parts, preprocessor.disabled_includes)
    result = _merge(unit, diagnostics, gaps, hover)
    return without_host_sections(result, search, preprocessor.table.definitions)


def merge_cxx(unit: UnitParts) -> UnitResult:
    """An error in a template is found again in each instance that has it, and is reported once."""
    parts, distinct = unit.parts, dict[tuple[Span, str], StoredDiagnostic]()
    for diagnostic in (diagnostic for part in parts for diagnostic in part.diagnostics):
        distinct.setdefault((diagnostic.span, diagnostic.message), diagnostic)
    hover = next(((part.declaration, part.points_to) for part in parts if part.declaration or part.points_to), ())
    return _merge(unit, distinct.values(), (gap for part in parts for gap in part.gaps), hover)


def _merge(
    unit: UnitParts, diagnostics: Iterable[StoredDiagnostic], gaps: Iterable[Gap], hover: Iterable[str]
) -> UnitResult:
    parts, searches, options, preprocessor, layout = unit
    included_at: dict[str, Span | None] = {preprocessor.source_text.file: None}
    for path, at in preprocessor.inclusions:
        included_at.setdefault(path, at)
    *taken_in_headers, taken_in_source = preprocessor.taken
    found = {(each.rule, each.span): each for search in reversed(searches) for each in search.diagnostics}
    diagnostics = (*diagnostics, *sorted(found.values(), key=lambda each: each.span))
    gaps = (*gaps, *(gap for search in searches for gap in search.gaps))
    return UnitResult(
        options.standard,
        tuple(_with_include_notes(diagnostic, included_at) for diagnostic in diagnostics),
        tuple(dict.fromkeys((*preprocessor.gaps, *gaps))),
        _joined(part.checked for part in parts),
        _joined(part.skipped for part in parts),
        included=tuple(included_at)[1:],
        included_at=tuple(included_at.values())[1:],
        claims=tuple(sorted({claim for part in parts for claim in part.claims})),
        buffers=tuple(sorted({buffer for search in searches for buffer in search.buffers})),
        hover=tuple(filter(None, hover)),
        refused=tuple(preprocessor.refused),
        layout=layout,
        taken=(*dict.fromkeys(taken_in_headers), taken_in_source),
        suspects_generic=any(part.suspects_generic for part in parts),
        needs_cl2=any(part.needs_cl2 for part in parts),
        unjudged=tuple(pointer for part in parts for pointer in part.unjudged),
        instantiated=sum(part.instantiated for part in parts),
        costly_kernels=_costly_kernels(searches),
    )


def _costly_kernels(searches: Sequence[KernelSearch]) -> tuple[Span, ...]:
    costs = {search.cost for search in searches if search.cost}
    return tuple(sorted(span for span, is_costly in costs if is_costly and (span, False) not in costs))


def by_file(spans: Iterable[Span]) -> Offsets:
    offsets = _joined([((span.file, (span.start,)) for span in spans)])
    return tuple((file, tuple(starts)) for file, starts in offsets.items())


def _joined(parts: Iterable[Iterable[tuple[str, Iterable[int]]]]) -> dict[str, list[int]]:
    joined: dict[str, list[int]] = {}
    for part in parts:
        for file, offsets in part:
            joined.setdefault(file, []).extend(offsets)
    return joined


def _with_include_notes(diagnostic: StoredDiagnostic, included_at: dict[str, Span | None]) -> StoredDiagnostic:
    notes, file = diagnostic.notes, diagnostic.span.file
    while at := included_at.get(file):
        notes += (DiagnosticNote("included from here", at, "include"),)
        file = at.file
    return diagnostic._replace(notes=notes)


def _with_likely_cause(parts: Sequence[PartResult], disabled_includes: Sequence[Gap]) -> list[Gap]:
    """The parts' gaps. Where a file has gaps or undeclared names, its disabled includes are the likely cause."""
    gaps = [gap for part in parts for gap in part.gaps]
    files = {file for part in parts for file in part.undeclared_in} | {gap.span.file for gap in gaps}
    causes = {gap.span.file: gap for gap in reversed(disabled_includes) if gap.span.file in files}
    hinted = (gap._replace(hint=causes[gap.span.file].hint) if gap.span.file in causes else gap for gap in gaps)
    return [*causes.values(), *hinted]
