"""A unit's `FileScope`, which records what is read and written, as the macro table does."""

from __future__ import annotations

from typing import Any, TypeVar

from asspace.cache import codec
from asspace.model.file_scope import FileScope, Table
from asspace.workspace.files import digest

_V = TypeVar("_V")


class Cell:
    """The value of one name. From the cache it comes as text, and is decoded only if someone asks for it."""

    __slots__ = ("_digest", "_text", "value")

    def __init__(self, value: Any, fingerprint: str = "", text: str = "") -> None:
        self.value, self._digest, self._text = value, fingerprint, text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cell) and self.fingerprint() == other.fingerprint()

    def decoded(self) -> Any:
        if self._text:
            self.value = codec.decode(self._text)
        return self.value

    def text(self) -> str:
        if not self._text:
            self._text = codec.encode(self.value)
        return self._text

    def fingerprint(self) -> str:
        if not self._digest:
            self._digest = digest(self.text())
        return self._digest


class RecordingScope(FileScope):
    def __init__(self) -> None:
        self.cells: dict[str, Cell] = {}
        self.seen: set[str] = set()
        """The names that were looked up, found or not."""
        self.before: dict[str, Cell | None] = {}
        """The value of each written name before its first write."""

    def get(self, table: Table[_V], name: str) -> _V | None:
        name = table.prefix + name
        self.seen.add(name)
        cell = self.cells.get(name)
        if cell is None:
            return None
        value: _V = cell.decoded() if cell.value is None else cell.value
        return value

    def set(self, table: Table[_V], name: str, value: _V) -> None:
        name = table.prefix + name
        self.before.setdefault(name, self.cells.get(name))
        self.cells[name] = Cell(value)
