"""The standard `auto`: OpenCL C 1.2, as a compiler assumes, unless the code uses something that needs 2.0.

A unit is checked under 2.0 as well only if it has errors, or code that generic pointers may break. Metal is
treated alike: where nothing names its version, an error that the later version does not have is only a warning.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Final

from asspace import rules
from asspace.model.diagnostics import DiagnosticNote, StoredDiagnostic
from asspace.model.units import Options, UnitResult

DEFAULT: Final = "CL1.2"
_RULE: Final = "generic-incompatible"
_POINTER_RULES: Final = (
    "pointer-conversion",
    "pointer-operands",
    "nested-pointer-conversion",
    "nested-pointer-operands",
    "no-matching-overload",
    "conflicting-types",
)
_ACCEPTED_LATER: Final = DiagnosticNote(
    "OpenCL C 2.0 accepts this; if the host builds with -cl-std=CL2.0, pass --std CL2.0"
)
_ACCEPTED_BY: Final = "--std {later} accepts this; to make it an error, pass --std {own}"


def run_with_auto_standard(run: Callable[[Options], UnitResult], options: Options) -> UnitResult:
    if options.later_standard:
        return _under_either(run, options)
    if options.standard != "auto":
        return run(options)
    result = run(options._replace(standard=options.likely_standard or DEFAULT))
    is_suspect = result.suspects_generic and not options.likely_standard
    if not (result.needs_cl2 or is_suspect or any(map(_is_compile_error, result.diagnostics))):
        return result
    later = run(options._replace(standard="CL2.0", types_only=not result.needs_cl2))
    if result.needs_cl2:
        return later
    warnings = _refused_later(result, later) if is_suspect else ()
    return result._replace(diagnostics=(*_with_notes(result, later), *warnings))


def _under_either(run: Callable[[Options], UnitResult], options: Options) -> UnitResult:
    result = run(options)
    if not any(map(_is_type_error, result.diagnostics)):
        return result
    later = run(options._replace(standard=options.later_standard))
    still_wrong = {found.span for found in later.diagnostics if found.severity == "error"}
    note = DiagnosticNote(_ACCEPTED_BY.format(own=options.standard, later=options.later_standard))
    diagnostics = (
        found._replace(severity="warning", notes=(*found.notes, note))
        if _is_type_error(found) and found.span not in still_wrong
        else found
        for found in result.diagnostics
    )
    return result._replace(diagnostics=tuple(diagnostics))


def _is_type_error(diagnostic: StoredDiagnostic) -> bool:
    return _is_compile_error(diagnostic) or diagnostic.rule == "missing-space"


def _with_notes(result: UnitResult, later: UnitResult) -> Iterable[StoredDiagnostic]:
    # An error may vanish only because 2.0 skips that code or cannot parse it.
    if not set(later.gaps) <= set(result.gaps) or later.checked != result.checked:
        return result.diagnostics
    still_wrong = {diagnostic.span for diagnostic in later.diagnostics if diagnostic.severity == "error"}
    return (
        diagnostic._replace(notes=(*diagnostic.notes, _ACCEPTED_LATER))
        if _is_compile_error(diagnostic) and diagnostic.span not in still_wrong
        else diagnostic
        for diagnostic in result.diagnostics
    )


def _refused_later(result: UnitResult, later: UnitResult) -> Iterator[StoredDiagnostic]:
    """Yields a warning for each pointer error that only 2.0 has. The error's fix is for 2.0, so it is dropped."""
    rule = rules.load(_RULE)
    wrong_already = {found.span for found in result.diagnostics if found.severity == "error"}
    for found in later.diagnostics:
        if _is_compile_error(found) and found.rule in _POINTER_RULES and found.span not in wrong_already:
            message = rule["messages"]["refused"]["text"].format(message=found.message)
            notes = (*(note for note in found.notes if note.kind), DiagnosticNote(rule["notes"]["advice"]))
            yield StoredDiagnostic(_RULE, rule["severity"], rule["origin"], message, found.span, notes)


def _is_compile_error(diagnostic: StoredDiagnostic) -> bool:
    return diagnostic.severity == "error" and diagnostic.origin == "clang"
