"""What a unit's stages remember from one part to the next: declarations, function summaries and the like.

Keeping all of it here lets the cache record what a header read and wrote, and skip the header next time.
"""

from typing import Any, Final, Generic, TypeVar

_V = TypeVar("_V")


class Table(Generic[_V]):
    """One kind of entry in a `FileScope`, declared by the module that owns it.

    Values must be plain data: named tuples of this package, tuples, frozensets and scalars.
    """

    __slots__ = ("prefix",)

    def __init__(self, title: str) -> None:
        self.prefix = title and f"{title}:"


class FileScope:
    def __init__(self) -> None:
        self._values: dict[str, Any] = {}

    def get(self, table: Table[_V], name: str) -> _V | None:
        return self._values.get(table.prefix + name)

    def set(self, table: Table[_V], name: str, value: _V) -> None:
        self._values[table.prefix + name] = value


EXTENSIONS: Final = Table[bool]("extension")
"""The extensions that `#pragma OPENCL EXTENSION` has enabled."""
