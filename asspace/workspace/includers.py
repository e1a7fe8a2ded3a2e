"""A cheap guess at which files include which, from the names on `#include` lines.

It only orders and narrows the work. What a unit really read is known once it has been checked.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from asspace.workspace.errors import UsageError
from asspace.workspace.metal import LIBRARY_HEADER
from asspace.workspace.project import Workspace

# An include may be computed, as in `#include STRING(PATH/common.cl)`, or go through a macro that holds a file's name.
_DIRECTIVE = r"#[ \t]*(include\b|define[ \t]+\w+[ \t]+(?:\w+\(|[\"<])(?=[^\r\n]{0,200}\.[a-zA-Z]))([^\r\n]{0,300})"
_BASE_NAME = r"([^\"<>()/\\]+)[\">)]"


def has_includes(text: str) -> bool:
    """Metal's library is known, so its headers do not count."""
    starts = (match.start() for match in re.finditer(rf"#[ \t]*include\b(?![ \t]*{LIBRARY_HEADER})", text))
    return any(not text[text.rfind("\n", 0, start) + 1 : start].strip(" \t\ufeff") for start in starts)


def includes_in(_file: str, text: str) -> frozenset[tuple[str, str]]:
    """The base names that a text may include, each with its whole path if that is written in plain quotes."""
    return frozenset(name for directive in re.findall(_DIRECTIVE, text) for name in _names_in(*directive))


@lru_cache(maxsize=4096)
def _names_in(directive: str, operand: str) -> list[tuple[str, str]]:
    quoted = re.match(r'\s*"([^"]+)"', operand) if directive == "include" else None
    return [(name.strip(), quoted[1] if quoted else "") for name in re.findall(_BASE_NAME, operand)]


class Includers:
    def __init__(self, files: Iterable[str], workspace: Workspace) -> None:
        self._texts = texts = workspace.texts
        self._by_name: dict[str, list[tuple[str, str]]] = {}
        self._links: dict[str, list[str]] = {}
        """The symbolic links to each real path."""
        self._namesakes: dict[str, list[str]] = {}
        for file in files:
            self._namesakes.setdefault(os.path.basename(file), []).append(file)
            if os.path.islink(file):
                self._links.setdefault(texts.real_path(file), []).append(file)
            for name, path in workspace.survey.fact(includes_in, file, texts):
                self._by_name.setdefault(name, []).append((file, path))
            with suppress(UsageError):  # It is reported if the file turns out to matter.
                for prelude in workspace.configs.settings(file).preludes:
                    self._by_name.setdefault(os.path.basename(prelude), []).append((file, prelude))

    def of(self, files: Iterable[str]) -> list[str]:
        """The files that may include one of these, directly or not; the nearest come first."""
        found: dict[str, None] = {}
        pending = list(files)
        for file in pending:
            new = [includer for includer in self._direct(file) if includer not in found]
            found |= dict.fromkeys(new)
            pending += new
        return list(found)

    def includes(self, includers: Collection[str], file: str) -> bool:
        """Whether another file, out of `includers`, may include this one directly."""
        return any(other != file and other in includers for other in self._direct(file))

    def _direct(self, file: str) -> Iterator[str]:
        """A name in quotes means the file beside the includer, if there is one, or else one whose path ends so."""
        real = self._texts.real_path(file)
        paths = (file, real, *self._links.get(real, ()))
        for name in dict.fromkeys(map(os.path.basename, paths)):
            for includer, path in self._by_name.get(name, ()):
                beside = os.path.join(os.path.dirname(includer), path)
                if os.path.isfile(beside):
                    yield from [includer] * (self._texts.real_path(beside) == real)
                elif _ends_with(paths, path) or not _ends_with(self._namesakes.get(name, ()), path):
                    yield includer


def _ends_with(files: Iterable[str], path: str) -> bool:
    return any(file.endswith(os.sep + os.path.normpath(path)) for file in files)
