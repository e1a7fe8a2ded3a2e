"""The changes of `--diff` as a patch that `git apply` and `patch -p1` take."""

import os
import re
from collections.abc import Iterator, Sequence
from difflib import unified_diff

from asspace.report.fixes.verification import Change
from asspace.report.formats.text import Line
from asspace.workspace.ignores import repository_of
from asspace.workspace.paths import common_folder, name_from, on_one_drive
from asspace.workspace.project import holds

_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def patch(changes: Sequence[Change]) -> Iterator[str]:
    """Yields the patch, with paths from the working folder or, if a file lies outside it, from the repository."""
    base = os.getcwd()
    if not all(holds(base, change.file) for change in changes):
        files = [change.file for change in changes]
        if not any(on_one_drive(base, file) for file in files):
            base = os.path.dirname(files[0])
        base = repository_of(base) or common_folder(base, files)
    for file, old, new in changes:
        name = name_from(base, file)
        name += "\t" * (" " in name)
        before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (old, new))
        for line in unified_diff(before, after, f"a/{name}", f"b/{name}"):
            yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"


def styled(changes: Sequence[Change]) -> Iterator[Line]:
    """Yields the patch with styles for a terminal, where it is read and not applied."""
    for line in "".join(patch(changes)).split("\n")[:-1]:
        yield [(line.rstrip("\r").expandtabs(4), _STYLES.get(line[:1], ""))]
