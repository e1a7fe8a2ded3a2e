"""The languages in which host and device share a C++ source: SYCL, CUDA and HIP.

A file that does not say which it is in may reach a project header that does. No build flags are at hand yet, so a
header is looked for where projects keep them: in the folders above the includer, and in their `include` and `src`.
"""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache
from typing import Final

from asspace.workspace.cuda import mentions_cuda, runtime_in, uses_cuda
from asspace.workspace.sycl import mentions_sycl
from asspace.workspace.texts import Texts

SINGLE_SOURCE: Final[dict[str, Callable[[str], bool]]] = {
    "sycl": mentions_sycl,
    "cuda": mentions_cuda,
    "hip": mentions_cuda,
}
_INCLUDE = r'#[ \t]*include[ \t]*[<"]([^>"\n\0]*[./][^>"\n\0]*)[>"]'
_HEADER_FOLDERS = ("", "include", "src")


def is_host_only(text: str, standard: str) -> bool:
    """Whether a file that a program of this standard includes is plain C++, with no kernel code."""
    return standard in SINGLE_SOURCE and not SINGLE_SOURCE[standard](text)


class LanguageDetector:
    """Tells which of these languages a file is in. It serves one run, and reads each header once."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._includes = cache(lambda header: self._headers(header, texts.peek(header)))
        self._is_sycl = cache(lambda header: mentions_sycl(texts.peek(header)))
        self._runtime = cache(lambda header: runtime_in(texts.peek(header)))
        self._find = cache(self._find_header)

    def language(self, file: str, text: str) -> str:
        """A key of `SINGLE_SOURCE`, or an empty string for other C++."""
        if mentions_sycl(text):
            return "sycl"
        if uses_cuda(text):
            return self.runtime(file, text)
        return "sycl" if any(map(self._is_sycl, self._reached(file, text))) else ""

    def runtime(self, file: str, text: str) -> str:
        """Chooses `cuda` or `hip` by the runtime that the file or its headers name, since the kernels look the same."""
        named = runtime_in(text) or ("hip" if ".hip" in os.path.basename(file) else "")
        return named or next(filter(None, map(self._runtime, self._reached(file, text))), "cuda")

    def _reached(self, file: str, text: str) -> Iterator[str]:
        """Yields the project headers that a file includes, directly or not, the nearest first."""
        pending = deque(self._headers(file, text))
        seen = set(pending)
        while pending:
            yield (header := pending.popleft())
            pending += [each for each in self._includes(header) if each not in seen]
            seen.update(self._includes(header))

    def _headers(self, file: str, text: str) -> list[str]:
        folder = os.path.dirname(file)
        return [path for name in re.findall(_INCLUDE, text) if (path := self._find(folder, name))]

    def _find_header(self, folder: str, name: str) -> str | None:
        for path in (os.path.join(above, usual, name) for above in _folders_above(folder) for usual in _HEADER_FOLDERS):
            if self._texts.exists(path):
                return self._texts.real_path(path)
        return None


def _folders_above(folder: str) -> Iterator[str]:
    """Yields a folder and those above it, up to the top of the repository but never the file system's root."""
    yield folder
    parent = os.path.dirname(folder)
    if os.path.dirname(parent) != parent and not os.path.exists(os.path.join(folder, ".git")):
        yield from _folders_above(parent)
