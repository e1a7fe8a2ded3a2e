"""The rows of a respelling, as the repairs see and change them."""

from __future__ import annotations

from typing import Final

from asspace.frontends.cxx.syntax.respelling import Respelling
from asspace.frontends.cxx.syntax.words import MARGIN
from asspace.model import spaces

UNKNOWN_NAME: Final = "__not_understood"


class Editor:
    """Edits a respelling. Positions count the rows that were not empty, and `words` keeps their unedited text."""

    def __init__(self, respelling: Respelling) -> None:
        self._respelling = respelling
        self._rows = [index for index, row in enumerate(respelling.rows) if row]
        self.words = [respelling.rows[index].removesuffix(" const") for index in self._rows] + [""] * MARGIN
        self.length = len(self._rows)

    def text(self, position: int) -> str:
        return self._respelling.rows[self._rows[position]] if 0 <= position < self.length else ""

    def set(self, position: int, text: str) -> None:
        if position < self.length:
            self._respelling.rows[self._rows[position]] = text

    def enclose(self, first: int, last: int, before: str, after: str) -> None:
        self.set(first, f"{before} {self.text(first)}".lstrip())
        self.set(last, f"{self.text(last)} {after}")

    def blank(self, first: int, last: int) -> None:
        self._respelling.blank(self._rows[first], self._rows[min(last, self.length - 1)])

    def mark_unknown_space(self, position: int) -> None:
        self._respelling.mark(self._rows[position], spaces.UNKNOWN)
