"""Which declarations have to do with spaces, judged by names alone.

Most of a SYCL program says nothing of spaces, and need not be read. A declaration is involved if it names a class
or function of the library that does, or something involved: through any number of types and variables, and through
a few calls. Two things of one name are not told apart, since to err is only to read more.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Final

from asspace.frontends.cxx import library
from asspace.frontends.cxx.declared import Declared

MOST_CALLS: Final = 2
_NEVER: Final = MOST_CALLS + 1


class Involvement:
    """Of one outline, given what is known of the names that it uses."""

    def __init__(self, declarations: Sequence[Declared], distances: Mapping[str, int], launchers: Set[str]) -> None:
        self.distances = dict(distances)
        """How many calls lie between a use of a name and the library."""
        functions = (each for each in declarations if each.kind == "function")
        self.launchers = launchers | {each.name for each in functions if launches(each)}
        is_growing = True
        while is_growing:
            is_growing = False
            for declared in declarations:
                distance = self.distance(declared) + (declared.kind == "function")
                if declared.name.isidentifier() and distance < self.distances.get(declared.name, _NEVER):
                    self.distances[declared.name], is_growing = distance, True

    def distance(self, declared: Declared) -> int:
        if not library.SPACE_WORDS.isdisjoint(declared.words):
            return 0
        return min((self.distances[word] for word in self.distances.keys() & declared.words), default=_NEVER)

    def may_launch(self, declared: Declared) -> bool:
        """Whether a declaration launches a kernel, or names a function that does."""
        return launches(declared) or not self.launchers.isdisjoint(declared.words)


def launches(declared: Declared) -> bool:
    return not library.LAUNCHES.isdisjoint(declared.words)


def made_with_handler(declared: Declared) -> Iterator[str]:
    """The names of the types that are made with a handler as the last of several arguments."""
    words = declared.node.words if "handler" in declared.words or "submit" in declared.words else []
    handlers = {
        words[at + 2] for at, word in enumerate(words[:-2]) if word in ("handler", "auto") and words[at + 1] == "&"
    }
    for at, word in enumerate(words):
        if word in handlers and words[at - 1] == "," and words[at + 1] in (")", "}"):
            yield _callee_before(words, at)


def _callee_before(words: list[str], at: int) -> str:
    """Walks back from an argument to the `T` of `T<A>(...)` or of `T<A> variable(...)`."""
    depth = 1
    while depth and at:
        at -= 1
        depth += (words[at] in (")", "}")) - (words[at] in ("(", "{"))
    if words[at - 1].isidentifier() and (words[at - 2].isidentifier() or words[at - 2] in (">", ">>")):
        at -= 1
    while at and (depth or words[at - 1] in (">", ">>")):
        at -= 1
        depth += words[at].count(">") - (words[at] == "<")
    return words[at - 1]
