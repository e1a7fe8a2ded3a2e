"""The cache folder: compressed JSON, one file for each record.

A record is written under another name and then renamed, and is read only if its checksum and key are right.
So a cache that is damaged, read-only or shared with other runs can lose records, but never gives a wrong one.
The folder has a fixed number of shards, and each drops its least recently used records when it is full.
"""

import json
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from typing import Any, Final

import asspace
from asspace import rules
from asspace.workspace.files import digest

_FORMAT: Final = "v1"
SHARDS: Final = 16
SHARD_BYTES: Final = 16 << 20
_BLOCK: Final = 8192
"""The minimum size that is charged for a record, which bounds the number of records."""
_GZIP: Final = 31
_CACHE_HOMES: Final = {"darwin": "~/Library/Caches", "win32": "~/AppData/Local"}
_PARSERS: Final = ("pycparser", "tree_sitter", "tree_sitter_cpp")


def folder() -> str:
    """The user's cache folder. Importing a library for this would add 5% to a short run."""
    home = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(home):
        home = os.path.expanduser(_CACHE_HOMES.get(sys.platform, "~/.cache"))
    return os.path.join(home, "asspace")


def _stamps(package: str) -> Iterator[tuple[str, int, int]]:
    for entry in os.scandir(package):
        if entry.name.endswith((".py", ".toml", ".txt")):
            yield entry.path, entry.stat().st_size, entry.stat().st_mtime_ns
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _stamps(entry.path)


def _own_files() -> object:
    """An installation lists the hashes of its files. A checkout may be edited, so its file times are used."""
    try:
        with open(f"{asspace.__path__[0]}-{asspace.__version__}.dist-info{os.sep}RECORD", "rb") as record:
            return sorted(line for line in record if line.startswith(b"asspace/"))
    except OSError:
        return sorted({stamp for package in (asspace, rules) for stamp in _stamps(package.__path__[0])})


@cache
def _build() -> str:
    """Identifies this exact code, not just its version. The parsers' versions are in their folders' names."""
    packages = [spec.origin for spec in map(PathFinder.find_spec, _PARSERS) if spec and spec.origin]
    sites = {os.path.dirname(os.path.dirname(package)) for package in packages}
    parsers = sorted(name for site in sites for name in os.listdir(site) if name.startswith(_PARSERS))
    return digest(repr((asspace.__version__, sys.version, _own_files(), parsers)))


class Disk:
    def __init__(self) -> None:
        # Without a home, `~` stays as it is and would name a folder in the checked tree.
        self._folder = os.path.join(folder() if os.path.isabs(folder()) else os.devnull, _FORMAT)
        self._written: dict[str, int] = {}
        """The bytes written to each shard since it was last trimmed."""

    def read(self, key: str, slot: int = 0) -> Any:
        """Returns the data of a record, or None if there is no valid record."""
        path = self._path(key, slot)
        try:
            with open(path, "rb", buffering=0) as file:
                name, data = json.loads(zlib.decompress(file.read(), _GZIP).decode())
        except (OSError, zlib.error, ValueError, TypeError):
            return None
        with suppress(OSError):
            os.utime(path)
        return data if name == os.path.basename(path) else None

    def read_all(self, key: str, slots: int) -> Iterator[Any]:
        for slot in range(slots):
            if (data := self.read(key, slot)) is None:
                with suppress(OSError):
                    os.remove(self._path(key, slot))
                return
            yield data

    def add(self, key: str, data: object, slots: int) -> None:
        """Writes to the key's first free slot, or else overwrites a random one."""
        free = (slot for slot in range(slots) if not os.path.exists(self._path(key, slot)))
        self.write(key, data, next(free, os.urandom(1)[0] % slots))

    def write(self, key: str, data: object, slot: int = 0) -> None:
        path = self._path(key, slot)
        shard, name = os.path.split(path)
        record = zlib.compress(json.dumps((name, data), separators=(",", ":")).encode(), 1, _GZIP)
        draft = f"{path}.{os.urandom(6).hex()}"
        with suppress(OSError):
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
            os.makedirs(shard, exist_ok=True)
            try:
                with open(draft, "xb") as file:
                    file.write(record)
                os.replace(draft, path)
            except BaseException:
                os.remove(draft)
                raise
            self._written[shard] = self._written.get(shard, SHARD_BYTES) + max(len(record), _BLOCK)
            if self._written[shard] > SHARD_BYTES // 16:
                self._written[shard] = 0
                _trim(shard)

    def _path(self, key: str, slot: int) -> str:
        name = digest(_build() + key)
        return f"{self._folder}{os.sep}{int(name[:4], 16) % SHARDS:x}{os.sep}{name}-{slot}"


def _trim(shard: str) -> None:
    records = []
    for entry in os.scandir(shard):
        with suppress(OSError):
            records.append((entry.stat().st_mtime_ns, max(entry.stat().st_size, _BLOCK), entry.path))
    room = SHARD_BYTES
    for _, size, path in sorted(records, reverse=True):
        room -= size
        if room < 0:
            with suppress(OSError):
                os.remove(path)
