"""The standard `auto`: OpenCL C 1.2, as a compiler assumes, unless the code uses something that needs 2.0."""

from collections.abc import Callable
from typing import Final

from asspace.model.diagnostics import DiagnosticNote, StoredDiagnostic
from asspace.model.units import Options, UnitResult

DEFAULT: Final = "CL1.2"
_ACCEPTED_LATER: Final = DiagnosticNote(
    "OpenCL C 2.0 accepts this; if the host builds with -cl-std=CL2.0, pass --std CL2.0"
)


def run_with_auto_standard(run: Callable[[Options], UnitResult], options: Options) -> UnitResult:
    if options.standard != "auto":
        return run(options)
    result = run(options._replace(standard=DEFAULT))
    if not result.needs_cl2 and not any(map(_is_compile_error, result.diagnostics)):
        return result
    later = run(options._replace(standard="CL2.0"))
    if result.needs_cl2:
        return later
    # An error may vanish only because 2.0 skips that code or cannot parse it.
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


def _is_compile_error(diagnostic: StoredDiagnostic) -> bool:
    return diagnostic.severity == "error" and diagnostic.origin == "clang"
