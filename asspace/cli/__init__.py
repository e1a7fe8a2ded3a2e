"""The command line. Any exception is caught here, and becomes a one-line message and an exit code."""

import gc
import io
import os
import sys
from collections.abc import Sequence

from asspace.driver.garbage import RARE_THRESHOLDS
from asspace.driver.recursion import SAFE_FRAMES

_INTERRUPTED = 130
_PIPE_CLOSED = 141


def command() -> int:
    """The `asspace` executable. A check makes many objects and few cycles, so it collects garbage seldom."""
    gc.set_threshold(*RARE_THRESHOLDS)
    sys.setrecursionlimit(SAFE_FRAMES)
    return main()


def main(arguments: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _dispatch(words)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return _PIPE_CLOSED
    except Exception as error:
        _explain(error)
        return 2
    return status


def _dispatch(words: Sequence[str]) -> int:
    from asspace.cli.parser import parse

    try:
        arguments = parse(words)
    except SystemExit:  # argparse has answered --help or --version
        return 0
    if arguments.command == "lsp":
        from asspace.lsp.server import serve

        return serve()
    if arguments.command == "explain":
        from asspace.cli.explain import run
    elif arguments.command == "spaces":
        from asspace.cli.spaces import run
    else:
        from asspace.cli.check import run
    return run(arguments)


def _explain(error: Exception) -> None:
    from asspace.cli.terminal import complain
    from asspace.workspace.errors import UsageError

    if isinstance(error, UsageError):
        complain(str(error))
    elif isinstance(error, OSError) and error.strerror:
        complain(f"{error.filename}: {error.strerror}" if error.filename else error.strerror)
        try:
            sys.stdout.flush()
        except OSError:
            _discard_output()
    elif os.environ.get("ASSPACE_TRACEBACK"):
        raise error
    else:
        complain(f"internal fault: {error!r}; please report it, with what ASSPACE_TRACEBACK=1 shows")


def _discard_output() -> None:
    """Redirects standard output to nowhere, since Python flushes it again as it exits and would complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
