"""Which declarations may concern address spaces, judged only by the names in their text.

Most of a SYCL program never mentions a space, and need not be typed. A declaration is "involved" if it names a library
class or function that takes a space, or another involved declaration. Declarations that share a name are not
distinguished, since a false match only costs time.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from typing import Final

from asspace.frontends.cxx.context.library import Library
from asspace.frontends.cxx.syntax.declared import Declared

FAR: Final = 2
"""Distances are capped at this: a name that is further away is still involved."""
_NEVER: Final = FAR + 1


class Involvement:
    """The involvement of one outline's declarations, given that of the earlier names that it uses."""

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
        words = self._library.telling_words(declared)
        if not self._library.space_words.isdisjoint(words):
            return 0
        return min((self.distances[word] for word in self.distances.keys() & words), default=_NEVER)

    def launches(self, declared: Declared) -> bool:
        return not self._library.launch_words.isdisjoint(declared.words)

    def may_launch(self, declared: Declared) -> bool:
        """Whether a declaration launches a kernel, or names a function that does."""
        return self.launches(declared) or not self.launchers.isdisjoint(declared.words)
