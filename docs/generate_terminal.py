"""Writes docs/terminal.svg from what asspace prints on a terminal: python docs/generate_terminal.py"""

import os
import subprocess
import sys
from html import escape
from itertools import groupby
from pathlib import Path

from rich.console import Console
from rich.segment import Segment
from rich.terminal_theme import MONOKAI
from rich.text import Text

ROOT = Path(__file__).parents[1]
ARGUMENTS = ["check", "samples/generic_faulty.cl", "samples/transpose_faulty.cl"]
COLUMNS, COLUMN_WIDTH, LINE_HEIGHT, MARGIN = 120, 8.4, 19, 16


def terminal_lines() -> list[list[Segment]]:
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    environment |= {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": str(COLUMNS)}
    command = [sys.executable, "-m", "asspace", *ARGUMENTS]
    done = subprocess.run(
        command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if done.returncode != 1:
        sys.exit(done.stdout)
    text = Text.from_ansi(f"$ asspace {' '.join(ARGUMENTS)}\n{done.stdout.rstrip()}")
    return Console(width=COLUMNS).render_lines(text, pad=False)


def attributes(segment: Segment) -> str:
    if not (style := segment.style):
        return ""
    colour = f' fill="{style.color.get_truecolor(MONOKAI).hex}"' if style.color else ""
    return colour + ' font-weight="bold"' * bool(style.bold) + ' opacity=".7"' * bool(style.dim)


def picture(lines: list[list[Segment]]) -> str:
    """Rich's own export is larger, and loads a font from the web."""
    width, height = round(COLUMNS * COLUMN_WIDTH) + 2 * MARGIN, len(lines) * LINE_HEIGHT + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" xml:space="preserve"'
        f' font-family="Menlo,Consolas,monospace" font-size="14" fill="{MONOKAI.foreground_color.hex}">',
        f'<rect width="100%" height="100%" rx="8" fill="{MONOKAI.background_color.hex}"/>',
    ]
    for number, line in enumerate(lines, 1):
        runs = ((style, "".join(segment.text for segment in run)) for style, run in groupby(line, attributes))
        if spans := "".join(f"<tspan{style}>{escape(text, quote=False)}</tspan>" for style, text in runs):
            parts.append(f'<text x="{MARGIN}" y="{MARGIN + number * LINE_HEIGHT - 5}">{spans}</text>')
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    (ROOT / "docs" / "terminal.svg").write_text(picture(terminal_lines()), encoding="utf-8")
