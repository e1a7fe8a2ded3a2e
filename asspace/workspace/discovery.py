"""Walks folders without what Git ignores. Links to folders are not followed, so none can loop."""

import os
from collections.abc import Callable, Iterable

from asspace.workspace.ignores import REPOSITORY_MARKS, ignores_below

_NEVER_SEARCHED = frozenset({*REPOSITORY_MARKS, ".svn", "node_modules", "__pycache__"})
_ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})


def walk(
    top: str,
    is_excluded: Callable[[str, bool], bool] = lambda _path, _is_folder: False,
    on_error: Callable[[str, OSError], None] = lambda _path, _error: None,
    depth: float = float("inf"),
    with_ignored: bool = False,
) -> list[str]:
    """The regular files below `top`, and the links to such files, sorted."""
    files: list[str] = []
    pending = [(top, ignores_below(top), depth)]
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
        if folder != top and ".git" in entries:
            ignores = ignores_below(folder)
        if ".gitignore" in entries:
            ignores = ignores.with_file_in(folder)
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            is_ignored = not with_ignored and ignores.has(entry.path, is_folder)
            if name in _NEVER_SEARCHED or is_ignored or is_excluded(entry.path, is_folder):
                continue
            if is_folder and depth:
                pending.append((entry.path, ignores, depth - 1))
            elif entry.is_file(follow_symlinks=False) or os.path.isfile(entry.path):
                files.append(entry.path)
    return sorted(files)


def without_aliases(paths: Iterable[str]) -> list[str]:
    """Keeps one path for each file: its own if that is listed, and otherwise the first link to it."""
    paths = sorted(paths)
    links = set(filter(os.path.islink, paths))
    if not links:
        return paths
    by_target: dict[str, str] = {}
    for path in sorted(paths, key=links.__contains__):
        by_target.setdefault(os.path.realpath(path), path)
    return sorted(by_target.values())
