"""The files as they were at a revision, seen in place: whatever has not changed is read from the disk.

Since the paths are today's, absolute paths in flags and generated headers work as ever, and so does the cache.
"""

import errno
import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from asspace.workspace.ignores import ancestors
from asspace.workspace.texts import Texts


class Differences(NamedTuple):
    """How a revision differs from the disk. The keys are absolute paths that led through no link."""

    texts: dict[str, str]
    """The old texts of the files that were changed or deleted."""
    links: dict[str, str]
    """The old targets of symbolic links."""
    absent: set[str]
    """The files that were added since. A folder stands for everything in it."""


class PastTexts(Texts):
    def __init__(self, differences: Differences) -> None:
        super().__init__({})
        self._differences = differences
        self._following: set[str] = set()
        self._folders = {folder for file in differences.texts for folder in ancestors(os.path.dirname(file))}

    @property
    def factory(self) -> Callable[[], Texts]:
        return partial(PastTexts, self._differences)

    def _real_path(self, path: str) -> str:
        folder, name = os.path.split(path)
        if not folder or folder == path:
            return os.path.realpath(path)
        own = os.path.normpath(os.path.join(self.real_path(folder), name))
        texts, links, _ = self._differences
        if own in texts or own in self._folders or own in self._following or self._is_absent(own):
            return own
        if not (target := links.get(own) or (os.path.islink(own) and os.readlink(own))):
            return os.path.realpath(own) if os.name == "nt" else own
        self._following.add(own)
        try:
            return self.real_path(os.path.join(os.path.dirname(own), target))
        finally:
            self._following.remove(own)

    def _is_absent(self, real: str) -> bool:
        texts, links, absent = self._differences
        return real not in texts and real not in links and not absent.isdisjoint(ancestors(real))

    def exists(self, file: str) -> bool:
        real = self.real_path(file)
        return real in self._differences.texts or (not self._is_absent(real) and super().exists(real))

    def read(self, file: str) -> str:
        real = self.real_path(file)
        if self._is_absent(real):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        return self._differences.texts[real] if real in self._differences.texts else super().read(real)

    def listing(self, top: str, on_disk: Iterable[str], is_excluded: Callable[[str, bool], bool]) -> list[str]:
        inside = os.path.join(self.real_path(top), "")
        changed = (*self._differences.texts, *self._differences.links)
        restored = (os.path.join(top, file.removeprefix(inside)) for file in changed if file.startswith(inside))

        def is_reached(file: str) -> bool:
            folders = (folder for folder in ancestors(os.path.dirname(file)) if len(folder) > len(top))
            return not (is_excluded(file, False) or any(is_excluded(folder, True) for folder in folders))

        files = set(on_disk)
        files.update(filter(is_reached, set(restored) - files))
        return sorted(filter(self.exists, files))
