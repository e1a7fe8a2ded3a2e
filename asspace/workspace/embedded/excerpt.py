"""Text that remembers where in the host file each character came from, through any number of rewritings."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from asspace.model.tokens import Source


class Excerpt(NamedTuple):
    text: str
    offsets: Sequence[int]

    @staticmethod
    def of(host: str, start: int, end: int) -> Excerpt:
        return Excerpt(host[start:end], range(start, end))

    @staticmethod
    def instead_of(start: int, end: int, text: str) -> Excerpt:
        """New text that begins and ends where a stretch of the host file does."""
        return Excerpt(text, [*[start] * (len(text) - 1), end - 1 if len(text) > 1 else start] if text else [])

    @staticmethod
    def join(parts: Iterable[Excerpt]) -> Excerpt:
        texts: list[str] = []
        offsets: list[int] = []
        for part in parts:
            texts.append(part.text)
            offsets += part.offsets
        return Excerpt("".join(texts), offsets)

    def between(self, start: int, end: int) -> Excerpt:
        return Excerpt(self.text[start:end], self.offsets[start:end])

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
        offsets = self.offsets
        jumps = ((at, offset) for at, offset in enumerate(offsets) if at == 0 or offset != offsets[at - 1] + 1)
        return Source(file, self.text, tuple(jumps))


_CONTROL = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "v": "\v", "a": " ", "b": " "}


def unescape(escape: re.Match[str]) -> str:
    """The value of a backslash escape of C or Python. Only ASCII matters to a kernel, and a NUL only ends it."""
    body = escape[0][1:]
    if body[0] in "\r\n":
        return ""
    if body[0] in "01234567" or (body[0] in "xuU" and body[1:]):
        code = int(body, 8) if body[0].isdigit() else int(body[1:], 16)
        return chr(code) if 0 < code < 128 else " "
    return _CONTROL.get(body, body)
