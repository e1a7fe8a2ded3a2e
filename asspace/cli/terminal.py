"""Terminal output: error messages, colour, and the line that shows progress."""

from __future__ import annotations

import os
import shutil
import sys
from typing import TextIO

from asspace.report.wording import printable
from asspace.workspace.paths import name_from


def complain(message: str) -> None:
    print(f"asspace: error: {printable(message)}", file=sys.stderr)


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def wants_colour(stream: TextIO) -> bool:
    return not os.environ.get("NO_COLOR") and (is_terminal(stream) or bool(os.environ.get("FORCE_COLOR")))


class ProgressLine:
    """Names the file that is being checked, on standard error, and is erased at the end.

    It is written before each unit, because nothing can redraw it during one: workers are forked, so there is no thread.
    """

    def __init__(self) -> None:
        self._length = 0

    def update(self, done: int, known: int, file: str) -> None:
        self.show(f"[{done + 1}/{known}] Checking {printable(name_from(os.getcwd(), file))}")

    def show(self, text: str) -> None:
        text = text[: shutil.get_terminal_size().columns - 1]
        print(f"\r{text:{self._length}}\r", end="", file=sys.stderr, flush=True)
        self._length = len(text)

    def close(self) -> None:
        if self._length:
            self.show("")
