"""Every file of a project that an edit could break, including those that a check leaves out."""

import os
import re
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import count

from asspace.preprocess.limits import TREE_ENTRIES
from asspace.workspace import discovery
from asspace.workspace.errors import UsageError
from asspace.workspace.languages import SOURCE_SUFFIXES, may_hold_kernels
from asspace.workspace.project import Workspace
from asspace.workspace.texts import relative

_ENTRIES_OUTSIDE_PROJECT = 50_000
"""Outside a project the root may be anything, such as a home folder, so fewer entries are searched."""


class ProjectFiles:
    """The files at any depth below some roots, even those that Git ignores or the configuration excludes."""

    def __init__(self, workspace: Workspace, roots: Iterable[str]) -> None:
        self._workspace, self._texts, self._roots = workspace, workspace.texts, sorted(set(roots))
        self._shortfalls: list[str] = []
        self._misconfigured: list[str] = []
        self.all = [file for file in dict.fromkeys(self._walk()) if self._is_source(file)]
        self.having = cache(self._having)

    def shortfall(self, edited: str) -> str | None:
        """Says why the search may have missed a file that reads the edited one, or returns None."""
        naming = (file for file in self._misconfigured if os.path.basename(edited) in self._texts.peek(file))
        unusable = (f"the configuration of {relative(file)} is invalid" for file in naming)
        return next(iter(self._shortfalls), None) or next(unusable, None)

    def _having(self, word: str) -> list[str]:
        return [file for file in self._originals if word in self._texts.get(file)]

    @cached_property
    def _originals(self) -> list[str]:
        """Returns the files without a build's copies, which would seem to be other code that uses the same names.

        A copy is a file that Git ignores, with the name and the includes of one that it does not ignore.
        """
        kept = {file for root in self._roots for file in discovery.walk(root)}
        names = {os.path.basename(file) for file in self.all if file not in kept}

        def outline(file: str) -> tuple[str, ...]:
            return os.path.basename(file), *re.findall(r"#[ \t]*include\b.*", self._texts.peek(file))

        outlines = {outline(file) for file in self.all if file in kept and os.path.basename(file) in names}
        return [file for file in self.all if file in kept or outline(file) not in outlines]

    def _walk(self) -> list[str]:
        return [file for root in self._roots for file in self._below(root)]

    def _below(self, root: str) -> list[str]:
        limit = TREE_ENTRIES if self._workspace.project_of(root) else _ENTRIES_OUTSIDE_PROJECT
        entries = count()
        files = discovery.walk(root, lambda *_: next(entries) >= limit, self._unreadable, with_ignored=True)
        if next(entries) <= limit:
            return files
        self._shortfalls.append(f"{root} holds more than {limit:,} files and folders")
        return []

    def _unreadable(self, path: str, _error: OSError | None = None) -> None:
        self._shortfalls.append(f"{relative(path)} cannot be read")

    def _is_source(self, file: str) -> bool:
        try:
            is_told = bool(self._workspace.configs.settings(file).language)
        except UsageError:
            self._misconfigured += [file] * may_hold_kernels(file)
            return False
        if (is_told or file.lower().endswith(SOURCE_SUFFIXES)) and not os.access(file, os.R_OK):
            self._unreadable(file)
        return is_told or may_hold_kernels(file)
