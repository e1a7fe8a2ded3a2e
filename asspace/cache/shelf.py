"""The entries of headers, in memory and, if there is a cache, on disk."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Final

from asspace.cache.entries import Entry, Needs

if TYPE_CHECKING:
    from asspace.cache.disk import Disk

_VARIANTS: Final = 24
"""How many readings of one header are kept."""
_WORK_IN_MEMORY: Final = 12_000_000
"""Entries are dropped when the tokens that they stand for add up to this."""


class Shelf:
    def __init__(self, disk: Disk | None = None) -> None:
        self.disk = disk
        self._entries: dict[str, list[Entry]] = {}
        """The key that was used last comes last, and its entry that was used last comes first."""
        self._unread: dict[str, Iterator[object]] = {}
        self._work = 0

    def find(self, key: str, holds: Callable[[Needs], bool], on_disk: bool) -> Entry | None:
        entries = self._entries[key] = self._entries.pop(key, [])
        for index, entry in enumerate(entries):
            if holds(entry.needs):
                entries.insert(0, entries.pop(index))
                return entry
        if self.disk and on_disk:
            for data in self._unread.setdefault(key, self.disk.read_all(key, _VARIANTS)):
                entry = Entry.from_json(data)
                self._keep(key, entry)
                if holds(entry.needs):
                    return entry
        return None

    def add(self, key: str, entry: Entry, on_disk: bool) -> None:
        self._keep(key, entry)
        if self.disk and on_disk:
            self.disk.add(key, entry.to_json(), _VARIANTS)

    def _keep(self, key: str, entry: Entry) -> None:
        entries = self._entries[key] = self._entries.pop(key, [])
        entries.insert(0, entry)
        self._work += entry.effects.work
        if len(entries) > _VARIANTS:
            self._work -= entries.pop().effects.work
        while self._work > _WORK_IN_MEMORY:
            oldest = next(iter(self._entries))
            self._work -= sum(old.effects.work for old in self._entries.pop(oldest))
            self._unread.pop(oldest, None)
