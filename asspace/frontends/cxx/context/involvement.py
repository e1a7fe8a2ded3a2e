"""Which declarations have to do with spaces, judged by names alone.

Most of a SYCL program says nothing of spaces, and need not be read. A declaration is involved if it names a class
or function of the library that does, or anything that is involved. Two things of one name are not told apart,
since a mistake only means that more is read.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from typing import Final

from asspace.frontends.cxx.context.library import Library
from asspace.frontends.cxx.syntax.declared import Declared

FAR: Final = 2
"""Distances of more calls than this count as this."""
_NEVER: Final = FAR + 1


class Involvement:
    """Of one outline, given what is known of the names that it uses."""

    def __init__(
        self,
        declarations: Sequence[Declared],
        distances: Mapping[str, int],
        launchers: Set[str],
        library: type[Library],
    ) -> None:
        self._library = library
        self.distances = dict(distances)
        """How many calls lie between a use of a name and the library."""
        functions = (each for each in declarations if each.kind == "function")
        self.launchers = launchers | {each.name for each in functions if self.launches(each)}
        is_growing = True
        while is_growing:
            is_growing = False
            for declared in declarations:
                distance = self.distance(declared)
                distance += declared.kind == "function" and distance < FAR
                if declared.name.isidentifier() and distance < self.distances.get(declared.name, _NEVER):
                    self.distances[declared.name], is_growing = distance, True

    def distance(self, declared: Declared) -> int:
        if not self._library.space_words.isdisjoint(declared.words):
            return 0
        return min((self.distances[word] for word in self.distances.keys() & declared.words), default=_NEVER)

    def launches(self, declared: Declared) -> bool:
        return not self._library.launch_words.isdisjoint(declared.words)

    def may_launch(self, declared: Declared) -> bool:
        """Whether a declaration launches a kernel, or names a function that does."""
        return self.launches(declared) or not self.launchers.isdisjoint(declared.words)
