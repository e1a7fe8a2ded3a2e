"""Prints the outcome of a check in the format that was asked for, and picks the exit code."""

import sys
from argparse import Namespace
from contextlib import nullcontext
from typing import TextIO

from asspace.cli.terminal import complain, wants_colour
from asspace.report.formats import text
from asspace.report.outcome import Outcome
from asspace.report.wording import shown_path


def report(arguments: Namespace, outcome: Outcome, usual: TextIO) -> int:
    complain_of_problems(outcome)
    output = arguments.output
    with open(output, "w", encoding="utf-8") if output else nullcontext(usual) as stream:
        _write(arguments, outcome, stream)
    if output and wants_summary(arguments, outcome):
        closing_lines = text.closing(outcome, gaps_listed=arguments.verbose, offer_fix=not arguments.fix)
        text.write(closing_lines, sys.stderr, colour=wants_colour(sys.stderr))
    return exit_code(arguments, outcome)


def _write(arguments: Namespace, outcome: Outcome, stream: TextIO) -> None:
    list_gaps = arguments.verbose or arguments.strict
    with_summary = wants_summary(arguments, outcome) and not arguments.output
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


def wants_summary(arguments: Namespace, outcome: Outcome) -> bool:
    """Whether to print the summary. If no path could be read, the error message is enough."""
    is_quiet = arguments.quiet or (arguments.quiet_if_clean and not arguments.verbose and _is_clean(arguments, outcome))
    return not is_quiet and bool(outcome.files or not outcome.problems)


def _is_clean(arguments: Namespace, outcome: Outcome) -> bool:
    """Whether there is nothing to report. A file of which nothing could be checked must not pass in silence."""
    return not (outcome.findings or outcome.changed or outcome.unchecked_files or exit_code(arguments, outcome))


def exit_code(arguments: Namespace, outcome: Outcome) -> int:
    if outcome.problems:
        return 2
    has_gaps = any(gap.kind != "exempt" for gap in outcome.gaps)
    return int(bool(outcome.fails or (arguments.strict and (outcome.findings or has_gaps))))


def complain_of_problems(outcome: Outcome) -> None:
    for file, reason in outcome.problems:
        complain(f"{shown_path(file)}: {reason}")
