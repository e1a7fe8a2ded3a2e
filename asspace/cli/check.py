"""`asspace check`: runs a session, and then reports, fixes or writes a baseline."""

import os
import sys
from argparse import Namespace
from contextlib import closing

from asspace.cli.reporting import complain_of_problems, report
from asspace.cli.terminal import ProgressLine, is_terminal
from asspace.driver.run import LintRun
from asspace.driver.session import LintSession
from asspace.report import baseline
from asspace.report.outcome import conclude
from asspace.report.wording import counted, printable
from asspace.workspace.errors import UsageError
from asspace.workspace.languages import SOURCE_SUFFIXES, STDIN
from asspace.workspace.texts import decode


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
    if arguments.since is not None:
        from asspace.driver.history import History

        session.history = History(session, arguments.since, paths, of_gaps=arguments.strict)
    with closing(ProgressLine()) as line:
        if shows_progress := is_terminal(sys.stderr) and not arguments.quiet:
            line.show("Finding the files to check")
        first = session.run(paths, line.update if shows_progress else None)

    if arguments.write_baseline:
        return _write_baseline(arguments, first)
    if not (arguments.fix or arguments.diff):
        return report(arguments, conclude(first), sys.stdout)

    from asspace.cli.fixing import fix

    return fix(arguments, session, paths, first, stdin)


def _write_baseline(arguments: Namespace, first: LintRun) -> int:
    """Writes a baseline. A deleted file may be named, as in a list of changed files, to drop its entries."""
    path = os.path.abspath(arguments.write_baseline)
    deleted = {entry.file for entry in baseline.existing(path) if not os.path.exists(entry.file)}
    outcome = conclude(first, use_baseline=False)
    outcome = outcome._replace(problems=[problem for problem in outcome.problems if problem.file not in deleted])
    complain_of_problems(outcome)
    if outcome.problems:
        return 2
    diagnostics = [finding.diagnostic for finding in outcome.findings]
    baseline.write(path, diagnostics, first)
    if not arguments.quiet:
        print(
            f"Wrote {counted(len(diagnostics), 'finding')} to {printable(arguments.write_baseline)}.", file=sys.stderr
        )
    return 0
