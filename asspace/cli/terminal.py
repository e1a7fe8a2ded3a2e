"""Terminal output: error messages, colour, and the progress bar."""

from __future__ import annotations

import os
import sys
import time
from typing import TYPE_CHECKING, TextIO

from asspace.report.wording import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_DELAY = 1.0
_REFRESH = 0.1


def complain(message: str) -> None:
    print(f"asspace: error: {printable(message)}", file=sys.stderr)


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def wants_colour(stream: TextIO) -> bool:
    return not os.environ.get("NO_COLOR") and (is_terminal(stream) or bool(os.environ.get("FORCE_COLOR")))


class ProgressBar:
    """Appears on standard error once a run has lasted a second, and is erased at the end.

    It has no thread of its own, since workers may be forked while it shows.
    """

    def __init__(self) -> None:
        self._due = time.monotonic() + _DELAY
        self._bar: Progress | None = None

    def update(self, done: int, total: int) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _REFRESH
        if self._bar is None:
            self._bar = _new_bar()
            self._bar.add_task("Checking", total=total, completed=done)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total, refresh=True)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()


def _new_bar() -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    return Progress(
        "Checking",
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
