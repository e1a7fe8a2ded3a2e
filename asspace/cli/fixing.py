"""`--fix` and `--diff`: applies or shows the fixes that are safe, and reports what is left."""

import sys
from argparse import Namespace
from contextlib import nullcontext

from asspace.cli.reporting import complain_of_problems, exit_code, report, wants_summary
from asspace.cli.terminal import wants_colour
from asspace.driver.run import LintRun
from asspace.driver.session import LintSession
from asspace.report.fixes.verification import Change, find_changes, save
from asspace.report.formats import diff, text
from asspace.report.outcome import Outcome, conclude
from asspace.report.wording import counted
from asspace.workspace.texts import encode


def fix(arguments: Namespace, session: LintSession, paths: list[str], first: LintRun, stdin: str | None) -> int:
    """`first` is the run of `paths` before any fix, and `stdin` the path that stands for standard input."""
    changes, outcome = find_changes(session, paths, first, only=stdin)
    if arguments.diff:
        return _show_diff(arguments, changes, conclude(first), outcome)
    if stdin:
        sys.stdout.buffer.write(encode(session.overlay[stdin]))
        return report(arguments, outcome, sys.stderr)
    if problems := save(changes):
        session.overlay.clear()
        outcome = conclude(session.run(paths))
        outcome = outcome._replace(problems=sorted({*outcome.problems, *problems}))
    written = tuple(change.file for change in changes if change.file not in dict(problems))
    return report(arguments, outcome._replace(changed=written), sys.stdout)


def _show_diff(arguments: Namespace, changes: list[Change], outcome: Outcome, patched: Outcome) -> int:
    """Prints the patch. The exit code is that of the unfixed check, or 1 if there is something to apply."""
    complain_of_problems(outcome)
    if sys.stdout.isatty() and not arguments.output:
        text.write(diff.styled(changes), sys.stdout, colour=wants_colour(sys.stdout))
    else:
        with open(arguments.output, "wb") if arguments.output else nullcontext(sys.stdout.buffer) as stream:
            stream.write(encode("".join(diff.patch(changes))))
            stream.flush()
    text.write(text.declined_fixes(patched), sys.stderr, colour=wants_colour(sys.stderr))
    if wants_summary(arguments, outcome):
        print(f"Would fix {patched.fixed:,} of {counted(len(outcome.findings), 'finding')}.", file=sys.stderr)
    return exit_code(arguments, outcome) or int(bool(changes))
