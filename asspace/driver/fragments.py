"""Keeps inferred fragments accountable: they must not cost a source its functions, and findings name them."""

from collections.abc import Callable
from itertools import takewhile

from asspace.model.diagnostics import DiagnosticNote, Span, StoredDiagnostic
from asspace.model.tokens import Source
from asspace.model.units import Fragment, Options, UnitResult


def run_with_fragments(run: Callable[[Options], UnitResult], source: Source, options: Options) -> UnitResult:
    """Only a source with findings or skipped functions is checked a second time, without the fragments."""
    result = run(options)
    if not options.fragments or not (result.diagnostics or _skipped(result, source)):
        return result
    alone = run(options._replace(fragments=()))
    if len(_skipped(result, source)) > len(_skipped(alone, source)):
        return alone
    independent = {(found.rule, found.span) for found in alone.diagnostics}
    diagnostics = (
        found if (found.rule, found.span) in independent else _with_notes(found, options.fragments)
        for found in result.diagnostics
    )
    return result._replace(diagnostics=tuple(diagnostics))


def _skipped(result: UnitResult, source: Source) -> set[int]:
    _, start, end = source.extent
    return {offset for offset in result.skipped.get(source.file, ()) if start <= offset < end}


def _with_notes(found: StoredDiagnostic, fragments: tuple[Fragment, ...]) -> StoredDiagnostic:
    """Adds a note that names the fragments in front. A finding inside a fragment can depend only on earlier ones."""
    before = list(takewhile(lambda fragment: not _holds(fragment, found.span), fragments))
    if not before:
        return found
    note = DiagnosticNote(f"checked with {', '.join(fragment.title for fragment in before)} in front")
    return found._replace(notes=(*found.notes, note))


def _holds(fragment: Fragment, span: Span) -> bool:
    extent = fragment.string and fragment.string.extent
    return fragment.file == span.file and (not extent or extent.start <= span.start < extent.end)
