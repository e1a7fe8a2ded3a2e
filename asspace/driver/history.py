"""Supports `--since`: repeats the runs of a session on the files of a Git revision."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from asspace.driver.run import LintRun
from asspace.driver.session import LintSession
from asspace.workspace.config import Configs
from asspace.workspace.errors import UsageError
from asspace.workspace.past_texts import PastTexts
from asspace.workspace.project import Workspace, holds
from asspace.workspace.revision import Revision
from asspace.workspace.settings import Settings

if TYPE_CHECKING:
    from asspace.workspace.compile_commands import CompileCommand


class History:
    """The state of a session's paths at a revision. Nothing is checked until it is asked for."""

    def __init__(self, session: LintSession, revision: str, paths: Iterable[str], *, of_gaps: bool = False) -> None:
        self._session, self._paths = session, [os.path.abspath(path) for path in paths]
        self.revision = Revision(revision, self._paths)
        self.of_gaps = of_gaps
        """Whether gaps are compared too, and not only findings."""
        self.texts = PastTexts(self.revision.differences)
        self.run = cache(self._run)

    @property
    def is_unchanged(self) -> bool:
        return not (any(self.revision.differences) or self._session.overlay) and all(map(self.had, self._paths))

    def had(self, path: str) -> bool:
        """Whether the revision has a file, or any file in a folder. Files that Git ignores never count."""
        tracked, real = self.revision.tracked, self.texts.real_path(path)
        if (
            real in tracked
            or os.path.join(self.texts.real_path(os.path.dirname(path)), os.path.basename(path)) in tracked
        ):
            return True
        return os.path.isdir(path) and any(holds(real, file) for file in tracked)

    def _run(self, *further_files: str) -> LintRun:
        """Checks the same paths, and the files that have moved to them."""
        real_paths = list(map(os.path.realpath, self._paths))
        moved = (
            old
            for old, new in self.revision.new_names.items()
            if any(holds(path, new) for path in real_paths) and not any(holds(path, old) for path in real_paths)
        )
        paths = [*filter(self.had, self._paths), *moved, *further_files]
        return self._session.with_workspace(self._workspace).run(paths)

    def _workspace(self, today: Workspace) -> Workspace:
        return _PastWorkspace(today, PastTexts(self.revision.differences), self.revision.new_names)


class _PastWorkspace(Workspace):
    def __init__(self, today: Workspace, texts: PastTexts, new_names: dict[str, str]) -> None:
        self._new_name: Callable[[str], str] = lambda file: new_names.get(texts.real_path(file), file)
        super().__init__(_PastConfigs(today.configs, texts, self._new_name), texts, {}, today.survey)

    def builds(self, file: str, *, borrowed: bool) -> tuple[CompileCommand, ...]:
        """The compilation database is today's, so it knows a file by its new name."""
        return super().builds(self._new_name(file), borrowed=borrowed)


class _PastConfigs(Configs):
    """A file is built as the revision's configuration says, or as today's does if it had no valid one.

    The rules and the excluded files are always today's, so that looking for more does not make old faults new.
    """

    def __init__(self, today: Configs, texts: PastTexts, new_name: Callable[[str], str]) -> None:
        super().__init__(today.flags, today.file, today.is_isolated)
        self._new_name = new_name
        self._old = cache(lambda: Configs(today.flags, today.file, today.is_isolated, texts))

    def _settings(self, file: str) -> Settings:
        today = super()._settings(self._new_name(file))
        with suppress(UsageError):
            if self._old().nearest(os.path.dirname(file)):
                old = self._old().settings(file)
                return old._replace(choices=today.choices, compile_commands=today.compile_commands)
        return today
