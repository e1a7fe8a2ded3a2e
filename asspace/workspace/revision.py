"""How the files of a Git revision differ from those on disk, and which of them were renamed since."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Final

from asspace.workspace import discovery
from asspace.workspace.errors import UsageError
from asspace.workspace.languages import may_hold_kernels
from asspace.workspace.past_texts import Differences
from asspace.workspace.project import holds
from asspace.workspace.repository import LINK, SUBMODULE, GitRepository
from asspace.workspace.texts import Texts, decode, relative

_SHARE_OF_A_RENAME: Final = 0.5
"""The share of its lines that a file must keep to count as renamed, as in Git."""


class Revision:
    """A revision compared with the disk. Paths are absolute and free of links; ignored files count as unchanged."""

    def __init__(self, name: str, paths: Iterable[str]) -> None:
        """Uses the working folder's repository if it holds all the `paths`, and otherwise that of the paths."""
        self.differences = Differences({}, {}, set())
        self.tracked: set[str] = set()
        """The files and links that the revision has."""
        self._disk = Texts({})
        repository = _repository_of([_folder_of(path) for path in paths] or [os.getcwd()])
        if commit := repository.commit(name):
            self._compare(repository, commit, repository.top)
        elif name == "HEAD" and repository.is_unborn():
            self.differences.absent.update(_path(repository.top, each) for each in repository.files())
        else:
            raise UsageError(f"--since: {_lacking(repository, name)}")

    @cached_property
    def new_names(self) -> dict[str, str]:
        """Maps the old name of each renamed file to its new one."""
        texts, _, absent = self.differences
        gone = {file: text for file, text in texts.items() if os.path.islink(file) or not os.path.isfile(file)}
        added = (file for path in sorted(absent) for file in _files_at(path) if may_hold_kernels(file))
        return _renames(gone, ((file, self._disk.peek(file)) for file in added)) if gone else {}

    def _compare(self, repository: GitRepository, commit: str, top: str) -> None:
        """Records a repository's differences. `top` is its work tree at the revision, since a submodule may move."""
        texts, links, absent = self.differences
        tree = repository.tree(commit)
        is_in_place = top == repository.top
        added = [_path(top, name) for name in repository.files() - tree.keys()] if is_in_place else []
        absent.update(added)
        files = {name: entry for name, entry in tree.items() if entry.mode != SUBMODULE}
        self.tracked.update(_path(top, name) for name in files)
        touched = files.keys() & repository.touched_since(commit) if is_in_place else files.keys()
        blobs = dict(repository.blobs({files[name].object for name in touched}))
        for name in touched:
            path, data = _path(top, name), blobs[files[name].object]
            if files[name].mode == LINK:
                links[path] = os.fsdecode(data)
            elif self._disk.real_path(path) != path or not self._is_on_disk(path, decode(data)):
                texts[path] = decode(data)
        for name in sorted(tree.keys() - files.keys()):
            self._compare_submodule(_path(top, name), tree[name].object, added)

    def _is_on_disk(self, path: str, text: str) -> bool:
        """Whether a file has this text, apart from the line endings, which Git may have converted."""
        return os.path.isfile(path) and self._disk.peek(path).replace("\r\n", "\n") == text.replace("\r\n", "\n")

    def _compare_submodule(self, folder: str, commit: str, added: list[str]) -> None:
        """Records a submodule's differences. One that is not checked out counts as empty on both sides."""
        if _is_work_tree(folder):
            if not (repository := GitRepository(folder)).commit(commit):
                raise UsageError(f"--since: {_lacking(repository, commit)}")
            self._compare(repository, commit, folder)
        elif moved := next(
            (each for each in map(GitRepository, filter(_is_work_tree, added)) if each.commit(commit)), None
        ):
            self._compare(moved, commit, folder)


def _repository_of(folders: list[str]) -> GitRepository:
    for start in (os.getcwd(), *folders[:1]):
        try:
            repository = GitRepository(start)
        except UsageError:
            if start == folders[0]:
                raise
            continue
        if not (outside := [folder for folder in folders if not holds(repository.top, folder)]):
            return repository
    raise UsageError(
        f"--since needs all paths in one Git work tree, but '{relative(outside[0])}' is not in that of the first"
    )


def _folder_of(path: str) -> str:
    """The folder itself, or the nearest that exists above a file."""
    path = os.path.abspath(path)
    while not os.path.isdir(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return os.path.realpath(path)


def _lacking(repository: GitRepository, name: str) -> str:
    advice = "; it is a shallow clone, so fetch more history ('git fetch --unshallow', or 'fetch-depth' in CI)"
    return f"the repository at '{relative(repository.top)}' has no commit '{name}'" + advice * repository.is_shallow()


def _is_work_tree(folder: str) -> bool:
    return not os.path.islink(folder) and os.path.exists(os.path.join(folder, ".git"))


def _path(top: str, name: str) -> str:
    return os.path.join(top, name.replace("/", os.sep))


def _files_at(path: str) -> list[str]:
    """The files at a path that Git listed, which may be the folder of a nested repository."""
    if os.path.islink(path):
        return []
    return discovery.walk(path) if os.path.isdir(path) else [path]


def _renames(gone: Mapping[str, str], added: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Pairs the most similar files first, and among equals those with the same base name."""
    old_lines = {file: _lines(text) for file, text in gone.items() if "\0" not in text}
    having: dict[str, list[str]] = {}
    for file, lines in old_lines.items():
        for line in lines:
            having.setdefault(line, []).append(file)
    pairs = []
    for new, text in added:
        lines = _lines(text)
        for old, shared in Counter(file for line in lines for file in having.get(line, ())).items():
            if (share := shared / max(len(lines), len(old_lines[old]))) >= _SHARE_OF_A_RENAME:
                pairs.append((-share, os.path.basename(old) != os.path.basename(new), old, new))
    new_names: dict[str, str] = {}
    taken: set[str] = set()
    for _, _, old, new in sorted(pairs):
        if old not in new_names and new not in taken:
            new_names[old] = new
            taken.add(new)
    return new_names


def _lines(text: str) -> set[str]:
    return {"".join(line.split()) for line in text.splitlines()} - {""}
