"""The changes of `--diff` as a patch that `git apply` and `patch -p1` take."""

import re
from collections.abc import Iterable, Iterator
from difflib import unified_diff

from asspace.report.fixes.verification import Change
from asspace.report.formats.text import Line
from asspace.report.wording import shown_path

_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def patch(changes: Iterable[Change]) -> Iterator[str]:
    for file, old, new in changes:
        name = shown_path(file).lstrip("/") + "\t" * (" " in shown_path(file))
        before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (old, new))
        for line in unified_diff(before, after, f"a/{name}", f"b/{name}"):
            yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"


def styled(changes: Iterable[Change]) -> Iterator[Line]:
    """For a terminal, where the patch is read and not applied."""
    for line in "".join(patch(changes)).split("\n")[:-1]:
        yield [(line.rstrip("\r").expandtabs(4), _STYLES.get(line[:1], ""))]
