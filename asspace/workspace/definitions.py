"""A text search for the sources that may define a C++ function which another file only declares."""

import os
import re
from collections.abc import Callable, Iterable
from typing import Final

from asspace.workspace.ignores import ancestors

_SOURCE_SUFFIXES: Final = (".cpp", ".cc", ".cxx", ".c++")
_AFTER_NAME: Final = r"\s*\([^;{}]{0,2000}\)[\w\s]{0,100}\{"


class Definitions:
    def __init__(self, paths: Iterable[str], read: Callable[[str], str]) -> None:
        self._sources = sorted(path for path in paths if path.lower().endswith(_SOURCE_SUFFIXES))
        self._read = read

    def nearest(self, name: str, declared_in: str) -> list[str]:
        """Those below the nearest folder that has any, since a repository may hold many programs that use one name."""
        pattern = re.compile(re.escape(name) + rf"(?<!\w{re.escape(name)}){_AFTER_NAME}")
        rest = self._sources
        for folder in ancestors(os.path.dirname(declared_in)):
            start = os.path.join(folder, "")
            if found := [path for path in rest if path.startswith(start) and pattern.search(self._read(path))]:
                return found
            rest = [path for path in rest if not path.startswith(start)]
        return []
