"""`asspace check`: runs a session, applies fixes or writes a baseline if asked, prints, and picks the exit code."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from contextlib import closing, nullcontext
from typing import TYPE_CHECKING, TextIO

from asspace.cli.terminal import ProgressBar, complain, is_terminal, wants_colour
from asspace.driver.run import LintRun
from asspace.driver.session import LintSession
from asspace.report import baseline
from asspace.report.formats import text
from asspace.report.outcome import Outcome, conclude
from asspace.report.wording import counted, printable, shown_path
from asspace.workspace.errors import UsageError
from asspace.workspace.languages import SOURCE_SUFFIXES, STDIN
from asspace.workspace.texts import decode, encode

if TYPE_CHECKING:
    from asspace.report.fixes.verification import Change


def run(arguments: Namespace) -> int:
    if arguments.output and arguments.output.lower().endswith(SOURCE_SUFFIXES):
        raise UsageError(f"--output would write the report over the source file '{arguments.output}'")
    session = LintSession(
        arguments.flags,
        config=arguments.config,
        isolated=arguments.isolated,
        cache=not arguments.no_cache,
        processes=arguments.jobs,
    )
    stdin_name = arguments.stdin_filename or STDIN
    stdin = os.path.abspath(stdin_name) if "-" in arguments.paths else None
    paths = [stdin_name if path == "-" else path for path in arguments.paths]
    if stdin:
        session.overlay[stdin] = decode(sys.stdin.buffer.read())
    elif arguments.stdin_filename:
        raise UsageError("--stdin-filename names standard input, but '-' is not among the paths")
    with closing(ProgressBar()) as bar:
        first = session.run(paths, bar.update if is_terminal(sys.stderr) and not arguments.quiet else None)

    if arguments.write_baseline:
        return _write_baseline(arguments, first)
    if not (arguments.fix or arguments.diff):
        return _report(arguments, conclude(first), sys.stdout)

    from asspace.report.fixes.verification import find_changes, save

    changes, outcome = find_changes(session, paths, first, only=stdin)
    if arguments.diff:
        return _show_diff(arguments, changes, conclude(first), outcome.fixed)
    if stdin:
        sys.stdout.buffer.write(encode(session.overlay[stdin]))
        return _report(arguments, outcome, sys.stderr)
    if problems := save(changes):
        session.overlay.clear()
        outcome = conclude(session.run(paths))
        outcome = outcome._replace(problems=sorted({*outcome.problems, *problems}))
    written = tuple(change.file for change in changes if change.file not in dict(problems))
    return _report(arguments, outcome._replace(changed=written), sys.stdout)


def _report(arguments: Namespace, outcome: Outcome, usual: TextIO) -> int:
    _complain_of_problems(outcome)
    output = arguments.output
    with open(output, "w", encoding="utf-8") if output else nullcontext(usual) as stream:
        _write(arguments, outcome, stream)
    if output and _wants_summary(arguments, outcome):
        closing_lines = text.closing(outcome, gaps_listed=arguments.verbose, offer_fix=not arguments.fix)
        text.write(closing_lines, sys.stderr, colour=wants_colour(sys.stderr))
    return _exit_code(arguments, outcome)


def _write(arguments: Namespace, outcome: Outcome, stream: TextIO) -> None:
    list_gaps = arguments.verbose or arguments.strict
    with_summary = _wants_summary(arguments, outcome) and not arguments.output
    if arguments.format == "json":
        from asspace.report.formats import document

        stream.write(document.render(outcome))
    elif arguments.format == "sarif":
        from asspace.report.formats import sarif

        stream.write(sarif.render(outcome))
    elif arguments.format == "github":
        from asspace.report.formats import github

        stream.writelines(github.findings(outcome))
        stream.writelines(github.gaps(outcome) if list_gaps else ())
        stream.write(github.closing(outcome, gaps_listed=list_gaps) if with_summary else "")
    else:
        lines = list(text.findings(outcome, concise=arguments.format == "concise"))
        lines += text.gaps(outcome) if list_gaps else ()
        lines += text.closing(outcome, gaps_listed=list_gaps, offer_fix=not arguments.fix) if with_summary else ()
        text.write(lines, stream, colour=not arguments.output and wants_colour(stream))


def _wants_summary(arguments: Namespace, outcome: Outcome) -> bool:
    """Where no path could be read, the complaint has said it all."""
    return not arguments.quiet and bool(outcome.files or not outcome.problems)


def _exit_code(arguments: Namespace, outcome: Outcome) -> int:
    if outcome.problems:
        return 2
    has_gaps = any(gap.kind != "exempt" for gap in outcome.gaps)
    return int(bool(outcome.count("error") or (arguments.strict and (outcome.findings or has_gaps))))


def _complain_of_problems(outcome: Outcome) -> None:
    for file, reason in outcome.problems:
        complain(f"{shown_path(file)}: {reason}")


def _write_baseline(arguments: Namespace, first: LintRun) -> int:
    outcome = conclude(first, use_baseline=False)
    _complain_of_problems(outcome)
    if outcome.problems:
        return 2
    diagnostics = [finding.diagnostic for finding in outcome.findings]
    baseline.write(os.path.abspath(arguments.write_baseline), diagnostics, outcome.texts, first.plans)
    if not arguments.quiet:
        print(
            f"Wrote {counted(len(diagnostics), 'finding')} to {printable(arguments.write_baseline)}.", file=sys.stderr
        )
    return 0


def _show_diff(arguments: Namespace, changes: list[Change], outcome: Outcome, fixed: int) -> int:
    """Nothing has been fixed, so the exit code is that of the check; and 1 wherever there is something to apply."""
    from asspace.report.formats import diff

    _complain_of_problems(outcome)
    if sys.stdout.isatty() and not arguments.output:
        text.write(diff.styled(changes), sys.stdout, colour=wants_colour(sys.stdout))
    else:
        with open(arguments.output, "wb") if arguments.output else nullcontext(sys.stdout.buffer) as stream:
            stream.write(encode("".join(diff.patch(changes))))
            stream.flush()
    if _wants_summary(arguments, outcome):
        print(f"Would fix {fixed:,} of {counted(len(outcome.findings), 'finding')}.", file=sys.stderr)
    return _exit_code(arguments, outcome) or int(bool(changes))
