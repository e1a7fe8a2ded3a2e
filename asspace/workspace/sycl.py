"""Tells SYCL from other C++ by a text search of the file and of the project headers that it reaches.

No build flags are at hand yet, so a header is looked for where projects keep them: in the folders above
the including file, and in their `include` and `src`.
"""

import os
import re
from collections.abc import Iterator
from functools import cache

_SYCL = re.compile(
    r"""\bsycl\s*::\s*\w
      | \bnamespace\s+(?:\w+\s*=\s*)?(?:::)?(?:cl::)?sycl\s*;
      | \#\s*include\s*[<"](?:\w+/)*sycl\.hpp[>"]
      | (?:\(\(\s*|\bclang::)(?:opencl|sycl)_(?:global|local|private)""",
    re.VERBOSE,
)
_INCLUDE = re.compile(r'#[ \t]*include[ \t]*[<"]([^>"\n\0]*[./][^>"\n\0]*)[>"]')
_HEADER_FOLDERS = ("", "include", "src")


def is_sycl(file: str, text: str) -> bool:
    if _mentions_sycl(text):
        return True
    pending = _headers(file, text)
    seen = set(pending)
    while pending:
        mentions, headers = _scan(pending.pop())
        if mentions:
            return True
        pending += [header for header in headers if header not in seen]
        seen.update(headers)
    return False


def _mentions_sycl(text: str) -> bool:
    return ("sycl" in text or "opencl_" in text) and _SYCL.search(text) is not None


@cache
def _scan(header: str) -> tuple[bool, list[str]]:
    try:
        with open(header, "rb") as stream:
            text = stream.read().decode("utf-8", "surrogateescape")
    except OSError:
        return False, []
    return (True, []) if _mentions_sycl(text) else (False, _headers(header, text))


def _headers(file: str, text: str) -> list[str]:
    folder = os.path.dirname(file)
    return [path for name in _INCLUDE.findall(text) if (path := _find(folder, name))]


@cache
def _find(folder: str, name: str) -> str | None:
    paths = (os.path.join(above, usual, name) for above in _folders_above(folder) for usual in _HEADER_FOLDERS)
    return next((os.path.realpath(path) for path in paths if os.path.isfile(path)), None)


def _folders_above(folder: str) -> Iterator[str]:
    """Up to the top of the repository, and never the root of the file system."""
    yield folder
    parent = os.path.dirname(folder)
    if os.path.dirname(parent) != parent and not os.path.exists(os.path.join(folder, ".git")):
        yield from _folders_above(parent)
