"""Text that remembers where in the host file each character came from, through any number of rewritings."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from asspace.model.tokens import Source


class Excerpt(NamedTuple):
    text: str
    offsets: Sequence[int]
    read_only: frozenset[int] = frozenset()
    """The host offsets that stand for text which is not written there, such as the value of a variable."""

    @staticmethod
    def of(host: str, start: int, end: int) -> Excerpt:
        return Excerpt(host[start:end], range(start, end))

    @staticmethod
    def instead_of(start: int, end: int, text: str) -> Excerpt:
        """Text that replaces the range from `start` to `end` of a literal, and is mapped onto that range."""
        return Excerpt(text, [*[start] * (len(text) - 1), end - 1 if len(text) > 1 else start] if text else [])

    @staticmethod
    def invented(start: int, end: int, text: str) -> Excerpt:
        """As `instead_of`, but the range is host code, which no fix may edit."""
        offsets = Excerpt.instead_of(start, end, text).offsets
        return Excerpt(text, offsets, frozenset(offsets))

    @staticmethod
    def join(parts: Iterable[Excerpt]) -> Excerpt:
        texts: list[str] = []
        offsets: list[int] = []
        read_only: set[int] = set()
        for part in parts:
            texts.append(part.text)
            offsets += part.offsets
            read_only |= part.read_only
        return Excerpt("".join(texts), offsets, frozenset(read_only))

    def between(self, start: int, end: int) -> Excerpt:
        offsets = self.offsets[start:end]
        return Excerpt(self.text[start:end], offsets, self.read_only and self.read_only.intersection(offsets))

    def enclosed(self, before: str, after: str) -> Excerpt:
        """This excerpt with invented text on either side, which is mapped onto its delimiters."""
        if not self.text:
            return self
        first, last = max(0, self.offsets[0] - 1), self.offsets[-1]
        return Excerpt.join([Excerpt.invented(first, first + 1, before), self, Excerpt.invented(last, last + 1, after)])

    def rewrite(self, pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str]) -> Excerpt:
        """As `pattern.sub`, for a pattern that never matches the empty string."""
        parts = []
        done = 0
        for match in pattern.finditer(self.text):
            if (replacement := replace(match)) != match[0]:
                start, end = match.span()
                parts.append(self.between(done, start))
                parts.append(Excerpt.instead_of(self.offsets[start], self.offsets[end - 1] + 1, replacement))
                done = end
        return Excerpt.join([*parts, self.between(done, len(self.text))]) if parts else self

    def source(self, file: str) -> Source:
        """Makes a `Source`. If the host has the pieces in another order, a blank at each end marks their extent."""
        text, offsets = self.text, list(self.offsets)
        if offsets and (offsets[0], offsets[-1]) != (bounds := (min(offsets), max(offsets))):
            text, offsets = f" {text} ", [bounds[0], *offsets, bounds[1]]
        jumps = ((at, offset) for at, offset in enumerate(offsets) if at == 0 or offset != offsets[at - 1] + 1)
        return Source(file, text, tuple(jumps), tuple(self._editable()))

    def _editable(self) -> Iterator[tuple[int, int]]:
        offsets = sorted(set(self.offsets) - self.read_only)
        for _, run in groupby(enumerate(offsets), key=lambda pair: pair[1] - pair[0]):
            pairs = list(run)
            end = pairs[-1][1] + 1
            yield pairs[0][1], end - (end in self.read_only)
