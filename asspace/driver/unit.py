"""Runs the pipeline on one unit, so that whatever goes wrong costs that unit alone."""

import os
from functools import partial

from asspace.driver.auto_standard import DEFAULT, run_with_auto_standard
from asspace.driver.fragments import run_with_fragments
from asspace.driver.pipeline import Pipeline
from asspace.driver.recursion import with_enough_stack
from asspace.model.diagnostics import Gap, Span
from asspace.model.tokens import Source
from asspace.model.units import Options, UnitResult
from asspace.preprocess.limits import Refusal, exceeded
from asspace.workspace.files import Files, Search


def check_unit(
    source: Source, options: Options, search: Search | None = None, pipeline: Pipeline | None = None
) -> UnitResult:
    """Checks one unit. Afterwards `search` has the files on which the result depends."""
    run = partial((pipeline or Pipeline()).run, source, search=search or Search(Files(), options))
    try:
        result = with_enough_stack(lambda: run_with_fragments(partial(run_with_auto_standard, run), source, options))
        return _with_safe_fixes(result, source)
    except Refusal as refusal:
        return refused(source.file, options, refusal.gap)
    except RecursionError:
        return refused(source.file, options, exceeded(Span(source.file, 0, 0), "its code nests too deeply").gap)
    except Exception as error:
        if os.environ.get("ASSPACE_TRACEBACK"):
            raise
        return failed(options, f"{type(error).__name__}: {error}")


def _with_safe_fixes(result: UnitResult, source: Source) -> UnitResult:
    """Drops the fixes that would edit the host code around an embedded kernel."""
    diagnostics = tuple(
        found._replace(fixes=tuple(fix for fix in found.fixes if all(source.may_edit(edit.span) for edit in fix.edits)))
        for found in result.diagnostics
    )
    return result._replace(diagnostics=diagnostics)


def refused(file: str, options: Options, gap: Gap) -> UnitResult:
    return failed(options, "")._replace(gaps=(gap,), refused=((file, gap.reason),))


def failed(options: Options, fault: str) -> UnitResult:
    return UnitResult(DEFAULT if options.standard == "auto" else options.standard, (), (), {}, {}, (), fault=fault)
