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


class Vocabulary:
    """What an outline's declarations name, which is the same in every unit."""

    def __init__(self, declarations: Sequence[Declared], library: type[Library]) -> None:
        self.library = library
        self.words = {declared: library.telling_words(declared) for declared in declarations}
        self.launchers = {each.name for each in declarations if each.kind == "function" and self.launches(each)}
        self.users: dict[str, list[Declared]] = {each.name: [] for each in declarations}
        """For each name that the outline declares, the declarations that mention it."""
        names = set(self.users)
        for declared, words in self.words.items():
            for name in names & words:
                self.users[name].append(declared)

    def launches(self, declared: Declared) -> bool:
        return not self.library.launch_words.isdisjoint(declared.words)


class Involvement:
    """The involvement of one outline's declarations, given the involvement of the earlier names that they use."""

    def __init__(self, vocabulary: Vocabulary, distances: Mapping[str, int], launchers: Set[str]) -> None:
        self._vocabulary = vocabulary
        self.distances = dict(distances)
        """How many calls lie between a use of a name and the library."""
        self.launchers = launchers | vocabulary.launchers
        self._known: dict[Declared, int] = {}
        pending = list(reversed(vocabulary.words))
        while pending:
            declared = pending.pop()
            distance = self._distance(vocabulary.words[declared])
            distance += declared.kind == "function" and distance < FAR
            if declared.name.isidentifier() and distance < self.distances.get(declared.name, _NEVER):
                self.distances[declared.name] = distance
                pending += vocabulary.users[declared.name]

    def distance(self, declared: Declared) -> int:
        if declared not in self._known:
            self._known[declared] = self._distance(self._vocabulary.library.telling_words(declared))
        return self._known[declared]

    def _distance(self, words: frozenset[str]) -> int:
        if not self._vocabulary.library.space_words.isdisjoint(words):
            return 0
        return min(map(self.distances.__getitem__, self.distances.keys() & words), default=_NEVER)

    def differences(self, other: Involvement) -> set[str]:
        """The names on which two involvements disagree. Both judge a declaration alike if it has none of them."""
        return {name for name, _ in self.distances.items() ^ other.distances.items()} | (
            self.launchers ^ other.launchers
        )

    def may_launch(self, declared: Declared) -> bool:
        """Whether a declaration launches a kernel, or names a function that does."""
        return self._vocabulary.launches(declared) or not self.launchers.isdisjoint(declared.words)
