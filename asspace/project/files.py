"""The files of one run: each is read once, and each include is looked for once."""

import os
import stat
from collections.abc import Mapping
from functools import cache, lru_cache

from asspace.model.diagnostics import Gap, Span
from asspace.model.tokens import Source
from asspace.model.units import Options
from asspace.preprocess import limits
from asspace.preprocess.limits import Refusal
from asspace.preprocess.preprocessor import Lookup
from asspace.preprocess.text import Text

_scanned = lru_cache(maxsize=128)(Text)


def ensure_text(source: Source) -> None:
    """Raises a `Refusal` if the source is too large, or is not text."""
    at = Span(source.file, 0, 0)
    if len(source.text) > limits.FILE_BYTES:
        raise _too_large(at)
    if "\0" in source.text:
        reason = "the file has a NUL byte, so it is probably UTF-16 or binary"
        raise Refusal(at, "not text", reason, "Save the file as UTF-8.")


def _too_large(at: Span) -> Refusal:
    return limits.exceeded(at, f"it is larger than {limits.FILE_BYTES >> 20} MiB")


def _read(path: str) -> str:
    at = Span(path, 0, 0)
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise Refusal(at, "not a regular file", "it is not a regular file")
        if status.st_size > limits.FILE_BYTES:
            raise _too_large(at)
        with open(path, "rb") as file:
            return file.read(limits.FILE_BYTES + 1).decode("utf-8", "surrogateescape")
    except OSError as error:
        raise Refusal(at, "unreadable file", f"it cannot be read: {error.strerror}") from error


class Files:
    """The disk as one run sees it. `overlay` holds texts that take the place of what is saved."""

    def __init__(self, overlay: Mapping[str, str] | None = None) -> None:
        self._overlay = overlay or {}
        self.header = cache(self.source)
        """As `source`, for a file that many units read."""
        self.identity = cache(os.path.realpath)
        self.exists = cache(self._exists)
        self.by_name = cache(_index)

    def source(self, path: str) -> Source:
        """Raises a `Refusal` if the file is not one to read."""
        source = Source(path, self._overlay[path] if path in self._overlay else _read(path))
        ensure_text(source)
        return source

    def _exists(self, path: str) -> bool:
        return path in self._overlay or (os.path.exists(path) and not os.path.isdir(path))


def _index(root: str) -> dict[str, list[str]]:
    """The files of a tree by their names, without hidden folders."""
    paths: dict[str, list[str]] = {}
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in names:
            paths.setdefault(name, []).append(os.path.join(folder, name))
    return paths


class Search:
    """Finds and reads one unit's includes: beside the includer, on `-I`, then by a unique path suffix in the tree."""

    def __init__(self, files: Files, options: Options, is_cxx: bool) -> None:
        self._files, self._options, self._is_cxx = files, options, is_cxx

    def find(self, lookup: Lookup) -> str | None:
        name = lookup.name.replace("\\", "/")
        beside, listed = os.path.dirname(lookup.includer), self._options.include_dirs
        if lookup.onward:
            folders = listed[listed.index(beside) + 1 :] if beside in listed else listed
        else:
            # Where `<name>` is both on `-I` and beside the includer, a compiler takes the former.
            folders = (*listed, beside) if lookup.angled else (beside, *listed)
        for folder in folders:
            path = self._join(folder, name)
            if self._files.exists(path) and not (lookup.angled and path == lookup.includer):
                return path
        return None if lookup.onward else self._by_suffix(name, lookup.includer)

    def _join(self, folder: str, name: str) -> str:
        """`..` after a symbolic link leads to the parent of the link's target."""
        path = os.path.join(folder, name)
        normal = os.path.normpath(path)
        if ".." in name and self._files.identity(normal) != self._files.identity(path):
            return self._files.identity(path)
        return normal

    def _by_suffix(self, name: str, includer: str) -> str | None:
        if self._options.root is None or os.path.isabs(name):
            return None
        parts = [part for part in os.path.normpath(name).split(os.sep) if part != os.pardir]
        suffix = os.sep + os.sep.join(parts)
        named = self._files.by_name(self._options.root).get(os.path.basename(suffix), ())
        matches = [path for path in named if path.endswith(suffix) and path != includer]
        return matches[0] if len(matches) == 1 else None

    def problem(self, path: str) -> Gap | None:
        try:
            self._files.header(path)
        except Refusal as refusal:
            return refusal.gap
        return None

    def text(self, path: str) -> Text:
        return _scanned(self._files.header(path), self._is_cxx)

    def identity(self, path: str) -> str:
        return self._files.identity(path)
