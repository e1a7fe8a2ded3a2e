"""The texts that one run sees, each read once, and the lines and columns of offsets in them."""

import os
import re
import stat
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache, partial

from asspace.preprocess.limits import FILE_BYTES

_LINE_BREAK = re.compile(r"\r\n?|\n")


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def relative(path: str) -> str:
    """A path as it is shown: from the working folder if it lies below that."""
    return path.removeprefix(os.path.join(os.getcwd(), ""))


class Lines:
    """A text indexed by its lines, which count from 1."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._starts = [0, *(match.end() for match in _LINE_BREAK.finditer(text))]

    def number(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def start(self, number: int) -> int:
        return self._starts[number - 1]

    def line(self, number: int) -> str:
        """The text of a line without its line break, or an empty string past the end."""
        if number > len(self._starts):
            return ""
        end = self._starts[number] if number < len(self._starts) else len(self.text)
        return self.text[self.start(number) : end].rstrip("\r\n")

    def before(self, offset: int) -> str:
        """What precedes an offset on its line."""
        return self.text[self.start(self.number(offset)) : offset]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset. As in Clang, the column counts bytes, including a byte-order mark."""
        return self.number(offset), len(encode(self.before(offset))) + 1


class Texts:
    """The file texts of one run. `overlay` has unsaved texts, which replace their files under any name."""

    def __init__(self, overlay: Mapping[str, str]) -> None:
        self.real_path: Callable[[str], str] = cache(self._real_path)
        self.overlay = {self.real_path(file): text for file, text in overlay.items()}
        self.consulted: set[str] = set()
        """Each path that was read, listed or looked for: what the run's result depends on."""
        self._texts: dict[str, str] = {}
        self._lines: dict[str, Lines] = {}

    @property
    def factory(self) -> Callable[[], "Texts"]:
        """A picklable function that makes an equivalent `Texts` in a worker process."""
        return partial(Texts, self.overlay)

    def listing(self, top: str, on_disk: Iterable[str], is_excluded: Callable[[str, bool], bool]) -> list[str]:
        """The files below a folder, given those that a walk of the disk found. They differ for a past revision."""
        return list(on_disk)

    def _real_path(self, path: str) -> str:
        """Resolves links, caching each folder. Windows always asks the system, as it has other aliases too."""
        folder, name = os.path.split(path)
        if os.name == "nt" or not folder or name in ("", os.curdir, os.pardir) or os.path.islink(path):
            return os.path.realpath(path)
        return os.path.join(self.real_path(folder), name)

    def is_unsaved(self, file: str) -> bool:
        return bool(self.overlay) and self.real_path(file) in self.overlay

    def exists(self, file: str) -> bool:
        """Whether the path is an unsaved text, or exists and is not a folder."""
        self.consulted.add(file)
        return self.is_unsaved(file) or (os.path.exists(file) and not os.path.isdir(file))

    def read(self, file: str) -> str:
        """Reads a file, or only the start of one that exceeds the size limit and so will be refused."""
        if file not in self._texts:
            self.consulted.add(file)
            self._texts[file] = self.overlay[self.real_path(file)] if self.is_unsaved(file) else _read_start(file)
        return self._texts[file]

    def get(self, file: str) -> str:
        """The text of a file, or an empty string if it cannot be read."""
        try:
            return self.read(file)
        except OSError:
            return ""

    def lines(self, file: str) -> Lines:
        if file not in self._lines:
            self._lines[file] = Lines(self.get(file))
        return self._lines[file]

    def peek(self, file: str) -> str:
        """As `get`, without holding on to a text that was not read before."""
        is_held = file in self._texts
        text = self.get(file)
        if not is_held:
            self.release(file)
        return text

    def release(self, file: str) -> None:
        """Drops a text that is unlikely to be needed again."""
        self._texts.pop(file, None)


def _read_start(file: str) -> str:
    status = os.stat(file)
    if not stat.S_ISREG(status.st_mode):
        raise OSError(0, "Not a regular file")
    with open(file, "rb") as stream:
        return decode(stream.read(min(status.st_size, FILE_BYTES + 1)))


def write_atomically(path: str, data: bytes) -> None:
    """Replaces a file's content in one step, through any symbolic link, and keeps its mode and owner."""
    path = os.path.realpath(path)
    old = os.stat(path) if os.path.exists(path) else None
    if old and not os.access(path, os.W_OK):
        raise PermissionError(0, "Permission denied")
    temporary = os.path.join(os.path.dirname(path), f".asspace-{os.urandom(6).hex()}")
    try:
        with open(temporary, "xb") as stream:
            if old:
                _copy_permissions(old, temporary)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(temporary, path)
    finally:
        if os.path.exists(temporary):
            os.unlink(temporary)


def _copy_permissions(old: os.stat_result, path: str) -> None:
    new = os.stat(path)
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        with suppress(PermissionError):
            os.chown(path, old.st_uid, old.st_gid)
    os.chmod(path, stat.S_IMODE(old.st_mode))
