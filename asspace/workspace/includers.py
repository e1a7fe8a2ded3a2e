"""A cheap guess at which files include which, from the base names on `#include` lines.

It only orders and narrows the work. What a unit really read is known once it has been checked.
"""

import os
import re
from collections.abc import Collection, Iterable
from functools import cache

from asspace.workspace.config import Configs
from asspace.workspace.texts import Texts

# An include may be computed, as in `#include STRING(PATH/common.cl)`, or go through a macro that holds a file's name.
_DIRECTIVE = r"#[ \t]*(?:include\b|define[ \t]+\w+[ \t]+(?:\w+\(|[\"<])(?=[^\r\n]{0,200}\.[a-zA-Z]))([^\r\n]{0,300})"
_BASE_NAME = r"([^\"<>()/\\]+)[\">)]"


def has_includes(text: str) -> bool:
    starts = (match.start() for match in re.finditer(r"#[ \t]*include\b", text))
    return any(not text[text.rfind("\n", 0, start) + 1 : start].strip(" \t\ufeff") for start in starts)


class Includers:
    def __init__(self, files: Iterable[str], texts: Texts, configs: Configs) -> None:
        self._by_name: dict[str, list[str]] = {}
        names_in = cache(lambda operand: [name.strip() for name in re.findall(_BASE_NAME, operand)])
        self._aliases: dict[str, list[str]] = {}
        """By a file's name, those of the links to it."""
        for file in files:
            if os.path.islink(file):
                self._aliases.setdefault(os.path.basename(texts.real_path(file)), []).append(os.path.basename(file))
            names = [name for operand in re.findall(_DIRECTIVE, texts.peek(file)) for name in names_in(operand)]
            for name in (*names, *map(os.path.basename, configs.settings(file).preludes)):
                self._by_name.setdefault(name, []).append(file)

    def of(self, files: Iterable[str]) -> list[str]:
        """The files that may include one of these, directly or not; the nearest come first."""
        found: dict[str, None] = {}
        names = list(dict.fromkeys(map(os.path.basename, files)))
        seen = set(names)
        for name in names:
            includers = self._by_name.get(name, ())
            found |= dict.fromkeys(includers)
            for other in (*map(os.path.basename, includers), *self._aliases.get(name, ())):
                if other not in seen:
                    seen.add(other)
                    names.append(other)
        return list(found)

    def includes(self, includers: Collection[str], file: str) -> bool:
        """Whether another file, out of `includers`, may include this one directly."""
        return any(other != file and other in includers for other in self._by_name.get(os.path.basename(file), ()))
