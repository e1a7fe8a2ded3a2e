"""Text searches for C++ functions that one source defines and another calls."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Final

from asspace.workspace.ignores import ancestors
from asspace.workspace.kernel_text import CFamilyText, Range, functions_in

_SOURCE_SUFFIXES: Final = (".cpp", ".cc", ".cxx", ".c++")
_AFTER_NAME: Final = r"\s*\([^;{}]{0,2000}\)[\w\s]{0,100}\{"
_NAME: Final = r"\b(?!__attribute|decltype\b|noexcept\b)(\w++)\s*\("
_NOT_EXTERNAL: Final = r"\b(?:static|inline|template|main)\b"
_MACRO_HEAD: Final = r"\s*\w+\s*\([^()]*\)\s*$"
"""A head without a result type is a macro's, such as `TEST(Suite, Name)`, which every other test would seem to call."""
_ONLY_ON_HOST: Final = r"\b(?:queue|handler|throw)\b|<<<"
_CLASS_HEAD: Final = r"\b(?:struct|class|union)\b"


class Definitions:
    def __init__(self, paths: Iterable[str], read: Callable[[str], str]) -> None:
        self._sources = sorted(filter(may_define, paths))
        self._read = read

    def nearest(self, name: str, declared_in: str) -> list[str]:
        """The sources that define a name, below the nearest folder with any, since other programs may reuse it."""
        pattern = re.compile(re.escape(name) + rf"(?<!\w{re.escape(name)}){_AFTER_NAME}")
        rest = self._sources
        for folder in ancestors(os.path.dirname(declared_in)):
            start = os.path.join(folder, "")
            if found := [path for path in rest if path.startswith(start) and pattern.search(self._read(path))]:
                return found
            rest = [path for path in rest if not path.startswith(start)]
        return []


def may_define(file: str) -> bool:
    """Whether calls from other sources are followed into this one."""
    return file.lower().endswith(_SOURCE_SUFFIXES)


def external_functions(text: str) -> set[str]:
    """The names of the functions in a source that device code in another source could call."""
    code, names = CFamilyText(text).code, set()
    for start, end in _functions_outside_classes(code):
        head = code[start : code.index("{", start)]
        is_external = not (re.search(_NOT_EXTERNAL, head) or re.match(_MACRO_HEAD, head))
        if is_external and not re.search(_ONLY_ON_HOST, code[start:end]):
            names.update(re.findall(_NAME, head)[:1])
    return names


def _functions_outside_classes(code: str) -> Iterator[Range]:
    """The functions defined outside classes. One inside a class is inline, so no other source links to it."""
    are_classes: list[bool] = []
    position = 0
    for start, end in functions_in(code):
        for head, mark in re.findall(r"([^;{}]*+)([;{}])", code[position:start]):
            if mark == "{":
                are_classes.append(re.search(_CLASS_HEAD, head) is not None)
            elif mark == "}":
                del are_classes[-1:]
        if not any(are_classes):
            yield start, end
        position = end


def declared_for_device(_file: str, text: str) -> frozenset[str]:
    """The functions that a text declares, without a body, as ones that device code may call."""
    heads = (head for mark in ("SYCL_EXTERNAL", "__device__") for head in re.findall(mark + r"([^;{}]{0,2000});", text))
    return frozenset(name for head in heads for name in re.findall(_NAME, head)[:1])
