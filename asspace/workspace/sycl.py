"""Tells SYCL from other C++ by a text search of the file and of the project headers that it reaches.

No build flags are at hand yet, so a header is looked for where projects keep them: in the folders above
the including file, and in their `include` and `src`.
"""

import os
import re
from collections.abc import Iterator
from functools import cache

from asspace.workspace.texts import Texts

_SYCL = r"""(?x) \bsycl\s*::\s*\w
    | \bnamespace\s+(?:\w+\s*=\s*)?(?:::)?(?:cl::)?sycl\s*;
    | \#\s*include\s*[<"](?:\w+/)*sycl\.hpp[>"]
    | (?:\(\(\s*|\bclang::)(?:opencl|sycl)_(?:global|local|private)"""
_INCLUDE = r'#[ \t]*include[ \t]*[<"]([^>"\n\0]*[./][^>"\n\0]*)[>"]'
_HEADER_FOLDERS = ("", "include", "src")


def mentions_sycl(text: str) -> bool:
    return ("sycl" in text or "opencl_" in text) and re.search(_SYCL, text) is not None


class SyclDetector:
    """Serves one run, in which it looks at each header once."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._scan = cache(self._scan_header)
        self._find = cache(self._find_header)

    def is_sycl(self, file: str, text: str) -> bool:
        if mentions_sycl(text):
            return True
        pending = self._headers(file, text)
        seen = set(pending)
        while pending:
            mentions, headers = self._scan(pending.pop())
            if mentions:
                return True
            pending += [header for header in headers if header not in seen]
            seen.update(headers)
        return False

    def _scan_header(self, header: str) -> tuple[bool, list[str]]:
        text = self._texts.peek(header)
        return (True, []) if mentions_sycl(text) else (False, self._headers(header, text))

    def _headers(self, file: str, text: str) -> list[str]:
        folder = os.path.dirname(file)
        return [path for name in re.findall(_INCLUDE, text) if (path := self._find(folder, name))]

    def _find_header(self, folder: str, name: str) -> str | None:
        for path in (os.path.join(above, usual, name) for above in _folders_above(folder) for usual in _HEADER_FOLDERS):
            if self._texts.exists(path):
                return self._texts.real_path(path)
        return None


def _folders_above(folder: str) -> Iterator[str]:
    """Up to the top of the repository, and never the root of the file system."""
    yield folder
    parent = os.path.dirname(folder)
    if os.path.dirname(parent) != parent and not os.path.exists(os.path.join(folder, ".git")):
        yield from _folders_above(parent)
