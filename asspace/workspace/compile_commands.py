"""A compilation database, `compile_commands.json`: the includes and defines with which each file is built."""

from __future__ import annotations

import codecs
import json
import os
from functools import cache, lru_cache
from typing import Final, NamedTuple

from asspace.workspace.compiler_drivers import Entry, flags_of
from asspace.workspace.compiler_flags import settings_of
from asspace.workspace.errors import UsageError
from asspace.workspace.ignores import ancestors
from asspace.workspace.settings import Settings
from asspace.workspace.texts import Texts, decode, encode, relative

_FILE_NAME: Final = "compile_commands.json"
_MODULE_MAP: Final = ".modmap"
"""CMake writes these response files only during a build. They locate C++ modules, and hold no include or define."""


class CompileCommand(NamedTuple):
    """One way in which a file is compiled."""

    settings: Settings
    is_sycl: bool
    unread: tuple[str, ...]
    """The response files that could not be read, so that `settings` may lack includes and defines."""


class CompileCommands:
    """A database, opened for one run from its file or folder. Reads are recorded in `texts`, for an editor to watch."""

    def __init__(self, path: str, texts: Texts) -> None:
        self._file = os.path.join(path, _FILE_NAME) if os.path.isdir(path) or not path.endswith(".json") else path
        self._texts = texts
        texts.consulted.add(self._file)
        try:
            status = os.stat(self._file)
            self._entries, self._below = _load(self._file, status.st_mtime_ns, status.st_size, status.st_ino)
        except OSError as error:
            raise UsageError(f"{relative(self._file)}: {error.strerror}") from error
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{relative(self._file)}: {error}") from error
        self.own = cache(self._own)
        self._by_stem = cache(self._index)

    def _own(self, file: str) -> tuple[CompileCommand, ...]:
        """The distinct builds of a file that has entries."""
        try:
            return tuple(dict.fromkeys(map(self._build, self._entries.get(self._texts.real_path(file), ()))))
        except UsageError as error:
            raise UsageError(f"{relative(self._file)}: the command for {relative(file)}: {error}") from error

    def likely(self, file: str) -> tuple[CompileCommand, ...]:
        """A file's own builds, or else one from the nearest folder with entries, preferably of the same stem."""
        if own := self.own(file):
            return own
        path = self._texts.real_path(file)
        folder = next((folder for folder in ancestors(os.path.dirname(path)) if folder in self._below), None)
        if folder is None:
            return ()
        return self.own(self._by_stem(folder).get(_stem(path)) or self._below[folder][0])[:1]

    def _index(self, folder: str) -> dict[str, str]:
        return {_stem(file): file for file in reversed(self._below[folder])}

    def _build(self, entry: Entry) -> CompileCommand:
        unread: list[str] = []

        def read(file: str) -> str:
            try:
                return _text_of(encode(self._texts.read(file)))
            except OSError:
                if not file.endswith(_MODULE_MAP):
                    unread.append(file)
                return ""

        flags = flags_of(entry, read)
        sycl = [option for option, _ in flags if option in ("-fsycl", "-fno-sycl")]
        return CompileCommand(settings_of(flags, entry.folder), sycl[-1:] == ["-fsycl"], tuple(unread))


def _text_of(data: bytes) -> str:
    """Decodes a file. Tools such as MSBuild and PowerShell write UTF-16, or UTF-8 with a byte-order mark."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    return decode(data.removeprefix(codecs.BOM_UTF8))


def _stem(file: str) -> str:
    return os.path.basename(file).partition(".")[0]


@lru_cache(maxsize=4)
def _load(file: str, *version: int) -> tuple[dict[str, list[Entry]], dict[str, list[str]]]:
    """Returns the entries by their file's real path, and the files below each folder with the nearest first."""
    with open(file, "rb") as stream:
        listed = json.loads(_text_of(stream.read()))
    if not isinstance(listed, list):
        raise ValueError("expected a list of commands")
    entries: dict[str, list[Entry]] = {}
    for number, each in enumerate(listed, 1):
        match each:
            case {"directory": str(directory), "file": str(name), "arguments": list(command)} | {
                "directory": str(directory),
                "file": str(name),
                "command": str(command),
            } if all(isinstance(word, str) for word in command):
                folder = os.path.join(os.path.dirname(file), directory.replace("\\", "/"))
                source = os.path.realpath(os.path.join(folder, name.replace("\\", "/")))
                entries.setdefault(source, []).append(Entry(directory, folder, source, command))
            case _:
                raise ValueError(f"entry {number} needs 'directory', 'file', and 'command' or 'arguments'")
    below: dict[str, list[str]] = {}
    for path in sorted(entries, key=lambda path: (path.count(os.sep), path)):
        for folder in ancestors(os.path.dirname(path)):
            below.setdefault(folder, []).append(path)
    return entries, below
