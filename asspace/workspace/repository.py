"""Reads a Git repository, and never writes to it.

Only plumbing commands are used, since `git diff` and `git status` refresh the index.
"""

import io
import os
from collections.abc import Collection, Iterator
from typing import Final, NamedTuple

from asspace.preprocess.limits import FILE_BYTES
from asspace.workspace import git
from asspace.workspace.errors import UsageError
from asspace.workspace.texts import relative

LINK: Final = "120000"
SUBMODULE: Final = "160000"

_BLOBS_AT_ONCE: Final = 64


class TreeEntry(NamedTuple):
    mode: str
    object: str


class GitRepository:
    """The work tree that holds a folder. Names are relative to `top`, with slashes."""

    def __init__(self, folder: str) -> None:
        self.top = folder
        self._places: dict[str, str] = {}
        try:
            top = self._git("rev-parse", "--show-toplevel")
        except UsageError as error:
            if "GIT_DIR" not in os.environ:
                raise UsageError(f"--since needs a Git work tree at '{relative(folder)}'; {error}") from error
            # Only the environment tells where a repository is that lies apart from its work tree.
            self._places = {name: os.path.abspath(os.environ.get(name, os.curdir)) for name in git.LOCATING[:2]}
            top = self._git("rev-parse", "--show-toplevel")
        self.top = os.path.realpath(os.fsdecode(top).removesuffix("\n"))

    def commit(self, revision: str) -> str | None:
        try:
            name = self._git("rev-parse", "--verify", "--end-of-options", revision).decode().strip()
            return (
                None
                if name.startswith("^")
                else self._git("rev-parse", "--verify", name + "^{commit}").decode().strip()
            )
        except UsageError:
            return None

    def is_shallow(self) -> bool:
        return self._git("rev-parse", "--is-shallow-repository").strip() == b"true"

    def is_unborn(self) -> bool:
        """Whether the current branch has no commit yet."""
        return self.commit("HEAD") is None

    def tree(self, commit: str) -> dict[str, TreeEntry]:
        rows = (row.split("\t", 1) for row in self._names("ls-tree", "-r", commit))
        return {name: TreeEntry(*fields.split()[::2]) for fields, name in rows}

    def files(self) -> set[str]:
        """The files, submodules and nested repositories that are tracked, or untracked and not ignored."""
        return {
            name.removesuffix("/") for name in self._names("ls-files", "--cached", "--others", "--exclude-standard")
        }

    def touched_since(self, commit: str) -> list[str]:
        """The files that may differ from a commit, if only in their time stamps, and those that Git does not watch."""
        differing = self._names("diff-index", "--name-only", "--no-renames", "--ignore-submodules=all", commit, "--")
        unwatched = (row[2:] for row in self._names("ls-files", "-v") if not row.startswith("H"))
        return differing + [name for name in unwatched if os.path.lexists(os.path.join(self.top, name))]

    def blobs(self, objects: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """Yields each blob's name and content. One that is binary or too large to check is a single NUL byte."""
        try:
            listed = self._git("cat-file", "--batch-check=%(objectname) %(objectsize)", lines=objects).decode()
            sizes = {name: int(size) for name, size in map(str.split, listed.splitlines())}
        except (UsageError, ValueError) as error:
            raise UsageError(
                f"--since: '{relative(self.top)}' lacks files of that revision; "
                "in a partial clone, 'git diff REV' fetches them"
            ) from error
        yield from ((name, b"\0") for name, size in sizes.items() if size > FILE_BYTES)
        wanted = [name for name, size in sizes.items() if size <= FILE_BYTES]
        for first in range(0, len(wanted), _BLOBS_AT_ONCE):
            names = wanted[first : first + _BLOBS_AT_ONCE]
            stream = io.BytesIO(self._git("cat-file", "--batch", lines=names))
            for name in names:
                stream.readline()
                data = stream.read(sizes[name] + 1)[:-1]
                yield name, b"\0" if b"\0" in data else data

    def _names(self, command: str, *arguments: str) -> list[str]:
        return os.fsdecode(self._git(command, "-z", *arguments)).split("\0")[:-1]

    def _git(self, *arguments: str, lines: Collection[str] = ()) -> bytes:
        return git.run(self.top, arguments, self._places, lines)
