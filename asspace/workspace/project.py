"""Where a project begins and ends, which files it has, and the language of each."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import cache
from itertools import count
from math import inf
from typing import TYPE_CHECKING

from asspace.model.tokens import Source
from asspace.workspace import discovery, embedded, languages
from asspace.workspace.config import Configs
from asspace.workspace.errors import UsageError
from asspace.workspace.ignores import repository_of
from asspace.workspace.kernel_text import with_line_feeds
from asspace.workspace.languages import SOURCE_SUFFIXES, FileLanguage
from asspace.workspace.single_source import SINGLE_SOURCE, LanguageDetector
from asspace.workspace.survey import ProjectSurvey
from asspace.workspace.texts import Texts

if TYPE_CHECKING:
    from asspace.workspace.compile_commands import CompileCommand, CompileCommands

_DEPTH_OUTSIDE_REPOSITORY = 3
_ENTRIES_OUTSIDE_REPOSITORY = 20_000


class Workspace:
    """The user's files as one run sees them. `language_ids` are an editor's, by path."""

    def __init__(
        self, configs: Configs, texts: Texts, language_ids: Mapping[str, str], survey: ProjectSurvey | None = None
    ) -> None:
        self.configs, self.texts, self.survey = configs, texts, survey or ProjectSurvey()
        self._language_ids = language_ids
        self._detector = LanguageDetector(texts)
        self._repository_of = cache(repository_of)
        self.kernels_in = cache(self._kernels_in)
        self._database = cache(self._open_database)
        self._is_configured = cache(self._is_configured_folder)
        self.files_of = cache(self._files_of)
        self.facts = cache(self._facts)

    def with_texts(self, texts: Texts) -> Workspace:
        return Workspace(self.configs, texts, self._language_ids, self.survey)

    def project_of(self, folder: str) -> str | None:
        """The repository that holds a folder, or else the folder of its configuration."""
        config = self.configs.nearest(folder)
        return self._repository_of(folder) or (config.folder if config and holds(config.folder, folder) else None)

    def root_of(self, file: str) -> str:
        """The root for a file: its project, or else the working folder if that holds it, or else its own folder."""
        folder, here = os.path.dirname(file), os.getcwd()
        return self.project_of(folder) or (here if _is_working_tree(here) and holds(here, folder) else folder)

    def files_in(self, folder: str, on_error: Callable[[str, OSError], None]) -> list[str]:
        """The files below a folder that may hold kernels."""
        self.survey.named_folders.add(folder)
        found = self.texts.listing(
            folder, discovery.walk(folder, self.configs.excludes, on_error), self.configs.excludes
        )
        return discovery.without_aliases(
            each for each in found if self._is_told(each) or languages.may_hold_kernels(each)
        )

    def sources_below(self, root: str, *, nested: bool) -> list[str]:
        """The files of a project that could include another, under every name that they have.

        A root that merely holds a named file may be anything, such as a home folder. Its subfolders are searched only
        if `nested` is set, and only a few levels deep.
        """
        if self.project_of(root):
            return self._listing(root, inf, inf)
        depth = inf if self._is_tree(root) else _DEPTH_OUTSIDE_REPOSITORY * nested
        return self._listing(root, depth, _ENTRIES_OUTSIDE_REPOSITORY)

    def _files_of(self, root: str, wanted: Callable[[str, str], bool] | None = None) -> list[str]:
        """The sources of a project, each once, or those whose name and text pass a filter."""
        if wanted:
            return [file for file in self.files_of(root) if self.survey.fact(wanted, file, self.texts)]
        if (root,) not in self.survey.listings:
            sources = (file for file in self.sources_below(root, nested=False) if self.has_valid_config(file))
            self.survey.listings[root,] = discovery.without_aliases(sources)
        return self.survey.listings[root,]

    def _facts(self, root: str, search: Callable[[str, str], frozenset[str]]) -> frozenset[str]:
        """All that a search finds in the sources of a project."""
        return frozenset().union(*(self.survey.fact(search, file, self.texts) for file in self.files_of(root)))

    def _listing(self, root: str, depth: float, limit: float) -> list[str]:
        """Lists a tree's sources. If it has more entries than `limit`, only the top level is listed."""
        key, entries = (root, depth), count()

        def is_left_out(path: str, is_folder: bool) -> bool:
            if (depth and next(entries) >= limit) or (
                self.has_valid_config(path) and self.configs.excludes(path, is_folder)
            ):
                return True
            if (is_folder and depth) or os.path.basename(path) == ".gitignore":
                self.survey.watched.add(path)
            return False

        if key not in self.survey.listings:
            self.survey.watched.add(root)
            files = self.texts.listing(root, discovery.walk(root, is_left_out, depth=depth), is_left_out)
            sources = (file for file in files if file.lower().endswith(SOURCE_SUFFIXES) or self._is_told(file))
            self.survey.listings[key] = list(sources) if next(entries) <= limit else self._listing(root, 0, limit)
        return self.survey.listings[key]

    def _is_tree(self, root: str) -> bool:
        return root in self.survey.named_folders or _is_working_tree(root)

    def has_valid_config(self, file: str) -> bool:
        """Whether a file's configuration loads. Searches skip the others, since the run may not need them."""
        return self._is_configured(os.path.dirname(file))

    def _is_configured_folder(self, folder: str) -> bool:
        try:
            self.configs.nearest(folder)
        except UsageError:
            return False
        return True

    def language(self, file: str, *, named: bool) -> FileLanguage:
        """A file's language. With an unknown suffix it is detected only if the file is named."""
        text, settings = self.texts.read(file), self.configs.settings(file)
        if language := languages.BY_NAME.get(settings.language):
            is_wrapped = language == languages.OPENCL and embedded.is_wrapped(text)
            return languages.OPENCL_IN_LITERALS if is_wrapped else language
        suffix = languages.suffix_of(file, self._language_ids.get(file, ""))
        if suffix not in SOURCE_SUFFIXES and not named:
            return languages.UNKNOWN
        told = next((name for name in SINGLE_SOURCE if named and settings.standards == (name,)), "")
        if any(build.is_sycl for build in self.builds(file, borrowed=False)):
            told = "sycl"
        return languages.language_of(file, suffix, text, settings.standards, self._detector, told)

    def builds(self, file: str, *, borrowed: bool) -> tuple[CompileCommand, ...]:
        """A file's builds in the compilation database, if any. With `borrowed`, a neighbour's entry will do."""
        if not (path := self.configs.settings(file).compile_commands):
            return ()
        return self._database(path).likely(file) if borrowed else self._database(path).own(file)

    def _open_database(self, path: str) -> CompileCommands:
        from asspace.workspace.compile_commands import CompileCommands

        return CompileCommands(path, self.texts)

    def _kernels_in(self, file: str, syntax: embedded.StringSyntax) -> list[Source]:
        text = self.texts.get(file)
        return [] if "\0" in text else embedded.kernels_in(file, with_line_feeds(text), syntax, self.texts.peek)

    def _is_told(self, file: str) -> bool:
        return self.has_valid_config(file) and bool(self.configs.settings(file).language)


def _is_working_tree(folder: str) -> bool:
    return folder == os.getcwd() and folder not in (os.path.dirname(folder), os.path.expanduser("~"))


def holds(folder: str, path: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))
