"""The macros that a host file gets from its project's headers, as far as they may make strings."""

import os
import re
from collections.abc import Callable

_INCLUDE = re.compile(r'#[ \t]*include[ \t]*"([^"\n]+)"')
_DEFINITION = re.compile(r"#[ \t]*define[ \t](?:\\\r?\n|[^\n])*")
_MAX_DEPTH = 2
_MAX_PARENTS = 3


def definitions(file: str, text: str, read: Callable[[str], str]) -> str:
    """The `#define` lines of a file's headers, which are sought beside the includer and in the folders above."""
    headers: dict[str, str] = {}
    includers = {file: text}
    for _ in range(_MAX_DEPTH):
        included = ((path, name) for path, code in includers.items() for name in _INCLUDE.findall(code))
        found = (_find(os.path.dirname(path), name, read) for path, name in included)
        includers = {path: code for path, code in found if code and path not in headers}
        headers |= includers
    lines = (line for code in headers.values() for line in _DEFINITION.findall(code))
    return "\n".join(line for line in lines if _may_make_string(line))


def _find(folder: str, name: str, read: Callable[[str], str]) -> tuple[str, str]:
    for parents in range(_MAX_PARENTS + 1):
        path = os.path.normpath(os.path.join(folder, *[os.pardir] * parents, name))
        if text := read(path):
            return path, text
    return name, ""


def _may_make_string(definition: str) -> bool:
    """Whether a macro may yield a string. One with statements of its own, such as an assertion, does not."""
    return ";" not in definition[:-1] and bool(re.search(r'["(]', definition))
