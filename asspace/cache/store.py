"""The entries of headers, in memory and, if there is a cache, on disk. A key decides the type of the outputs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Final

from asspace.cache.entries import HeaderEntry, HeaderInputs

if TYPE_CHECKING:
    from asspace.cache.disk import Disk

_VARIANTS: Final = 24
"""How many entries are kept for one header."""
_WORK_IN_MEMORY: Final = 12_000_000
"""Entries are dropped when the tokens that they stand for add up to this."""


class HeaderStore:
    def __init__(self, disk: Disk | None = None) -> None:
        self._disk = disk
        self._entries: dict[str, list[HeaderEntry[Any]]] = {}
        """The entries by key. The most recently used key comes last, and each list has its most recent entry first."""
        self._unread: dict[str, Iterator[object]] = {}
        self._work = 0

    def find(self, key: str, holds: Callable[[HeaderInputs], bool], on_disk: bool) -> HeaderEntry[Any] | None:
        entries = self._entries[key] = self._entries.pop(key, [])
        for index, entry in enumerate(entries):
            if holds(entry.inputs):
                entries.insert(0, entries.pop(index))
                return entry
        if self._disk and on_disk:
            for data in self._unread.setdefault(key, self._disk.read_all(key, _VARIANTS)):
                entry = HeaderEntry.from_json(data)
                self._keep(key, entry)
                if holds(entry.inputs):
                    return entry
        return None

    def add(self, key: str, entry: HeaderEntry[Any], on_disk: bool) -> None:
        self._keep(key, entry)
        if self._disk and on_disk:
            self._disk.add(key, entry.to_json(), _VARIANTS)

    def _keep(self, key: str, entry: HeaderEntry[Any]) -> None:
        entries = self._entries[key] = self._entries.pop(key, [])
        entries.insert(0, entry)
        self._work += entry.effects.work
        if len(entries) > _VARIANTS:
            self._work -= entries.pop().effects.work
        while self._work > _WORK_IN_MEMORY:
            oldest = next(iter(self._entries))
            self._work -= sum(old.effects.work for old in self._entries.pop(oldest))
            self._unread.pop(oldest, None)
