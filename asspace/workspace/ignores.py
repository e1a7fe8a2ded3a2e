"""The files and folders that Git ignores.

In a repository Git itself is asked, since only it knows which files are tracked and what the user's own excludes are.
Elsewhere, and where Git is missing or refuses, the .gitignore files are read.
"""

import os
from collections.abc import Iterator
from typing import Protocol

from asspace.workspace import git
from asspace.workspace.patterns import Patterns

REPOSITORY_MARKS = (".git", ".hg", ".jj")


class Ignores(Protocol):
    def has(self, path: str, is_folder: bool) -> bool: ...

    def with_file_in(self, folder: str) -> "Ignores":
        """The ignores below a folder that has a .gitignore."""


def ancestors(folder: str) -> Iterator[str]:
    """A folder, and each one above it."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def repository_of(folder: str) -> str | None:
    for candidate in ancestors(folder):
        if any(os.path.exists(os.path.join(candidate, mark)) for mark in REPOSITORY_MARKS):
            return candidate
    return None


def ignores_below(top: str) -> Ignores:
    """The ignore rules for a search of `top`. If it is ignored itself, only the .gitignore files in it count."""
    if not (repository := repository_of(top)):
        return _IgnoreFiles([])
    if (names := _ask_git(top, repository)) is not None:
        paths = frozenset(os.path.normpath(os.path.join(top, name)) for name in names)
        return _IgnoreFiles([]) if top in paths else _GitsAnswer(paths)
    above = [folder for folder in ancestors(top) if folder != top and len(folder) >= len(repository)]
    inherited = _IgnoreFiles([*(_read(each, ".gitignore") for each in above), _read(repository, ".git/info/exclude")])
    return _IgnoreFiles([]) if inherited.match(top, True) else inherited


def _ask_git(top: str, repository: str) -> list[str] | None:
    listed = git.ask(top, repository, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return None if listed is None else os.fsdecode(listed).split("\0")[:-1]


class _GitsAnswer:
    def __init__(self, paths: frozenset[str]) -> None:
        self._paths = paths

    def has(self, path: str, is_folder: bool) -> bool:
        return path in self._paths

    def with_file_in(self, folder: str) -> Ignores:
        return self


class _IgnoreFiles:
    def __init__(self, nearest_first: list[Patterns]) -> None:
        self._files = nearest_first

    def match(self, path: str, is_folder: bool) -> bool:
        """Whether a path is ignored. The nearest file with a matching pattern decides."""
        verdicts = (patterns.match(path, is_folder) for patterns in self._files)
        return next((verdict for verdict in verdicts if verdict is not None), False)

    def has(self, path: str, is_folder: bool) -> bool:
        """Whether to skip a path. No folder is skipped if a `!` pattern might bring back one of its files."""
        return not (is_folder and any(each.negates for each in self._files)) and self.match(path, is_folder)

    def with_file_in(self, folder: str) -> Ignores:
        return _IgnoreFiles([_read(folder, ".gitignore"), *self._files])


def _read(folder: str, name: str) -> Patterns:
    file = os.path.join(folder, name)
    if not (os.path.isfile(file) and os.access(file, os.R_OK)):
        return Patterns(folder, ())
    with open(file, encoding="utf-8-sig", errors="surrogateescape") as stream:
        return Patterns(folder, stream.read().splitlines())
