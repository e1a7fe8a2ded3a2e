"""Patterns in the syntax of .gitignore, which `exclude` and an override's `files` share."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from asspace.workspace.paths import name_from


class Patterns:
    def __init__(self, folder: str, lines: Iterable[str]) -> None:
        self._prefix = os.path.join(folder, "")
        self._spec = None
        self.negates = False
        if lines := [line.removeprefix("./") for line in lines if line.strip() and not line.startswith("#")]:
            from pathspec import GitIgnoreSpec

            self.negates = any(line.startswith("!") for line in lines)
            patterns: list[Any] = []
            for line in lines:
                # As in Git, a malformed pattern matches nothing.
                with suppress(ValueError, re.error):
                    patterns += GitIgnoreSpec.from_lines([line]).patterns
            self._spec = GitIgnoreSpec(patterns)

    def match(self, path: str, is_folder: bool = False) -> bool | None:
        """True if a pattern matches the path, False if a negated one does, and None if none does."""
        if self._spec is None:
            return None
        name = path.removeprefix(self._prefix) if path.startswith(self._prefix) else name_from(self._prefix, path)
        return None if name == os.curdir else self._spec.check_file(name + "/" * is_folder).include
