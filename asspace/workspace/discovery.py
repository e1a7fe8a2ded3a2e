"""Walks folders as Git would: .gitignore is honoured, and links to folders are not followed, so none can loop."""

import os
from collections.abc import Callable, Iterator
from functools import partial

from asspace.workspace.config import Configs
from asspace.workspace.patterns import Patterns

_REPOSITORY_MARKS = (".git", ".hg", ".jj")
_NEVER_SEARCHED = frozenset({*_REPOSITORY_MARKS, ".svn", "node_modules", "__pycache__"})
_ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})


def ancestors(folder: str) -> Iterator[str]:
    """A folder, and each one above it."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def repository_of(folder: str) -> str | None:
    for candidate in ancestors(folder):
        if any(map(os.path.exists, map(partial(os.path.join, candidate), _REPOSITORY_MARKS))):
            return candidate
    return None


def walk(
    top: str,
    suffixes: tuple[str, ...],
    configs: Configs,
    on_error: Callable[[str, OSError], None],
    depth: float = float("inf"),
) -> list[str]:
    """The regular files below `top` that have one of the suffixes in any letter case, sorted."""
    files: list[str] = []
    links: list[str] = []
    pending = [(top, _inherited_ignores(top), depth)]
    while pending:
        folder, ignores, depth = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            on_error(folder, error)
            continue
        if folder != top and not _ENVIRONMENT_MARKS.isdisjoint(entries):
            continue
        if ".gitignore" in entries:
            ignores = [_read_ignores(folder, ".gitignore"), *ignores]
        for name, entry in entries.items():
            path = entry.path
            if entry.is_dir(follow_symlinks=False):
                if depth and name not in _NEVER_SEARCHED and not _left_out(path, True, ignores, configs):
                    pending.append((path, ignores, depth - 1))
            elif name.lower().endswith(suffixes) and not _left_out(path, False, ignores, configs):
                if entry.is_file(follow_symlinks=False):
                    files.append(path)
                elif os.path.isfile(path):
                    links.append(path)
    return sorted(files + _links_to_others(links, files))


def _left_out(path: str, is_folder: bool, ignores: list[Patterns], configs: Configs) -> bool:
    return _ignored(path, is_folder, ignores) or configs.excludes(path, is_folder)


def _ignored(path: str, is_folder: bool, ignores: list[Patterns]) -> bool:
    """The nearest .gitignore that speaks of a path decides."""
    for patterns in ignores:
        if (verdict := patterns.match(path, is_folder)) is not None:
            return verdict
    return False


def _inherited_ignores(top: str) -> list[Patterns]:
    """The patterns from above a folder, nearest first. Whoever names an ignored folder wants it searched."""
    if not (repository := repository_of(top)):
        return []
    above = [folder for folder in ancestors(top) if folder != top and len(folder) >= len(repository)]
    ignores = [_read_ignores(folder, ".gitignore") for folder in above]
    ignores.append(_read_ignores(repository, os.path.join(".git", "info", "exclude")))
    return [] if _ignored(top, True, ignores) else ignores


def _read_ignores(folder: str, name: str) -> Patterns:
    file = os.path.join(folder, name)
    if not (os.path.isfile(file) and os.access(file, os.R_OK)):
        return Patterns(folder, ())
    with open(file, encoding="utf-8-sig", errors="surrogateescape") as stream:
        return Patterns(folder, stream.read().splitlines())


def _links_to_others(links: list[str], files: list[str]) -> list[str]:
    """One link for each file that was not found under its own name."""
    if not links:
        return []
    by_target = {os.path.realpath(link): link for link in sorted(links, reverse=True)}
    found = set(map(os.path.realpath, files))
    return [link for target, link in by_target.items() if target not in found]
