"""Checks one unit: the preprocessor feeds a front end, whose sites and bodies go to the flow analysis and the rules."""

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Final

from asspace.cache.headers import ReusingPreprocessor
from asspace.cache.shelf import Shelf
from asspace.driver.consumers import Checking, Gathering, Offsets
from asspace.driver.host_sections import without_host_sections
from asspace.model.diagnostics import Diagnostic, Gap, Note, Span
from asspace.model.dialects import Dialect
from asspace.model.tokens import Source
from asspace.model.units import Options, UnitResult
from asspace.preprocess import limits
from asspace.preprocess.branches import layout_of
from asspace.preprocess.limits import Refusal
from asspace.preprocess.preprocessor import Preprocessor
from asspace.workspace.files import Files, Search, ensure_text

_DEFAULT: Final = "CL1.2"
_LATER: Final = "CL2.0"
_ACCEPTED_LATER: Final = Note("OpenCL C 2.0 accepts this; if the host builds with -cl-std=CL2.0, pass --std CL2.0")
_STACK_BYTES: Final = 255 << 20
_ONE_AT_A_TIME: Final = threading.Lock()


def check_unit(
    source: Source, options: Options, search: Search | None = None, shelf: Shelf | None = None
) -> UnitResult:
    """Whatever goes wrong costs this unit alone. Afterwards `search` has the dependencies on which the result rests."""
    search, shelf = search or Search(Files(), options), shelf or Shelf()
    try:
        return _with_room(lambda: _check(source, options, search, shelf))
    except Refusal as refusal:
        return refused(source.file, options, refusal.gap)
    except RecursionError:
        return refused(source.file, options, limits.exceeded(Span(source.file, 0, 0), "its code nests too deeply").gap)
    except Exception as error:
        if os.environ.get("ASSPACE_TRACEBACK"):
            raise
        return failed(options, f"{type(error).__name__}: {error}")


def refused(file: str, options: Options, gap: Gap) -> UnitResult:
    return failed(options, "")._replace(gaps=(gap,), refused=((file, gap.reason),))


def failed(options: Options, fault: str) -> UnitResult:
    return UnitResult(_DEFAULT if options.standard == "auto" else options.standard, (), (), {}, {}, (), fault=fault)


def _with_room(work: Callable[[], UnitResult]) -> UnitResult:
    """Runs without the garbage collector, and on a stack that is large enough for a raised recursion limit.

    These settings belong to the whole process, so they are restored, and threads take turns.
    """
    results: list[UnitResult] = []
    errors: list[Exception] = []

    def run() -> None:
        try:
            results.append(work())
        except Exception as error:
            errors.append(error)

    with _ONE_AT_A_TIME:
        collecting, frames, stack = gc.isenabled(), sys.getrecursionlimit(), threading.stack_size(_STACK_BYTES)
        gc.disable()
        sys.setrecursionlimit(limits.PYTHON_FRAMES)
        try:
            thread = threading.Thread(target=run, daemon=True)
            thread.start()
            thread.join()
        finally:
            threading.stack_size(stack)
            sys.setrecursionlimit(frames)
            if collecting:
                gc.enable()
    if errors:
        raise errors.pop()
    return results[0]


def _check(source: Source, options: Options, search: Search, shelf: Shelf) -> UnitResult:
    ensure_text(source)
    if options.standard != "auto":
        if _dialect(options).is_cxx:
            return _check_cxx(source, options, search, shelf)
        return _check_c(source, options, search, shelf)[0]
    result, needs_cl2 = _check_c(source, options._replace(standard=_DEFAULT), search, shelf)
    if not needs_cl2 and not any(map(_is_compile_error, result.diagnostics)):
        return result
    later, _ = _check_c(source, options._replace(standard=_LATER), search, shelf)
    if needs_cl2:
        return later
    # Code that 2.0 does not read, or does not understand, is not thereby accepted.
    if not set(later.gaps) <= set(result.gaps) or later.checked != result.checked:
        return result
    still_wrong = {diagnostic.span for diagnostic in later.diagnostics if diagnostic.severity == "error"}
    diagnostics = tuple(
        diagnostic._replace(notes=(*diagnostic.notes, _ACCEPTED_LATER))
        if _is_compile_error(diagnostic) and diagnostic.span not in still_wrong
        else diagnostic
        for diagnostic in result.diagnostics
    )
    return result._replace(diagnostics=diagnostics)


def _is_compile_error(diagnostic: Diagnostic) -> bool:
    return diagnostic.severity == "error" and diagnostic.origin == "clang"


def _dialect(options: Options) -> Dialect:
    return Dialect.of(options.standard, options.extensions, options.target)


def _check_c(source: Source, options: Options, search: Search, shelf: Shelf) -> tuple[UnitResult, bool]:
    """The result, and whether the code needs OpenCL C 2.0."""
    dialect = _dialect(options)
    checking = Checking(dialect, options)
    preprocessor = ReusingPreprocessor(dialect, options, search, shelf, checking)
    preprocessor.run(source)
    checking.take(preprocessor.drain(), in_header=False, final=True)
    parts = checking.outputs
    declaration = next((part.hover[0] for part in parts if part.hover[0]), "")
    points_to = next((part.hover[1] for part in reversed(parts) if part.hover[1]), "")
    result = UnitResult(
        options.standard,
        tuple(diagnostic for part in parts for diagnostic in part.diagnostics),
        tuple(gap for part in parts for gap in part.gaps),
        _merged(part.checked for part in parts),
        _merged(part.skipped for part in parts),
        (),
        hover=tuple(filter(None, (declaration, points_to))) if declaration else (),
    )
    gaps = _with_likely_cause(result.gaps, {file for part in parts for file in part.lacking}, preprocessor.dormant)
    result = _with_includes(result._replace(gaps=gaps), source, preprocessor)
    result = without_host_sections(result, search, preprocessor.table.definitions)
    return result, any(part.needs_cl2 for part in parts)


def _merged(parts: Iterable[Offsets]) -> dict[str, list[int]]:
    merged: dict[str, list[int]] = {}
    for part in parts:
        for file, offsets in part:
            merged.setdefault(file, []).extend(offsets)
    return merged


def _check_cxx(source: Source, options: Options, search: Search, shelf: Shelf) -> UnitResult:
    from asspace.driver.cxx_unit import check_cxx_unit
    from asspace.frontends.cxx.headers import is_provided

    dialect = _dialect(options)
    gathering = Gathering(dialect)
    preprocessor = ReusingPreprocessor(dialect, options, search, shelf, gathering, is_provided)
    preprocessor.run(source)
    if tokens := preprocessor.drain():
        gathering.take(tokens, in_header=False)
    return _with_includes(check_cxx_unit(source, options, gathering.outputs), source, preprocessor)


def _with_includes(result: UnitResult, source: Source, preprocessor: Preprocessor) -> UnitResult:
    """Adds what only the preprocessor knows: its gaps, the files that were read and the way to each."""
    places: dict[str, Span | None] = {source.file: None}
    for path, at in preprocessor.inclusions:
        places.setdefault(path, at)
    diagnostics = tuple(
        diagnostic._replace(notes=diagnostic.notes + _included_from(diagnostic.span.file, places))
        for diagnostic in result.diagnostics
    )
    gaps = (*preprocessor.gaps, *result.gaps)
    *included, own = preprocessor.taken
    return result._replace(
        diagnostics=diagnostics,
        gaps=tuple(dict.fromkeys(gaps)),
        included=tuple(places)[1:],
        refused=tuple(preprocessor.refused),
        layout=layout_of(preprocessor.source_text),
        taken=(*dict.fromkeys(included), own),
    )


def _included_from(file: str, places: dict[str, Span | None]) -> tuple[Note, ...]:
    notes = []
    while at := places.get(file):
        notes.append(Note("included from here", at, "include"))
        file = at.file
    return tuple(notes)


def _with_likely_cause(gaps: Sequence[Gap], lacking: set[str], dormant: Sequence[Gap]) -> tuple[Gap, ...]:
    """Where a file has gaps or unknown words, its includes that are switched off are the likely cause."""
    files = lacking | {gap.span.file for gap in gaps}
    causes = {gap.span.file: gap for gap in reversed(dormant) if gap.span.file in files}
    hinted = (gap._replace(hint=causes[gap.span.file].hint) if gap.span.file in causes else gap for gap in gaps)
    return (*causes.values(), *hinted)
