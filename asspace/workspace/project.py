"""Where a project begins and ends, which files it has, and the language of each."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cache

from asspace.workspace import discovery, embedded, languages
from asspace.workspace.config import Configs
from asspace.workspace.ignores import repository_of
from asspace.workspace.languages import SOURCE_SUFFIXES, FileLanguage
from asspace.workspace.sycl import SyclDetector
from asspace.workspace.texts import Texts

_DEPTH_OUTSIDE_REPOSITORY = 3


class Workspace:
    """The user's files as one run sees them. `language_ids` are an editor's, by path."""

    def __init__(self, configs: Configs, texts: Texts, language_ids: Mapping[str, str]) -> None:
        self.configs, self.texts = configs, texts
        self._language_ids = language_ids
        self._sycl = SyclDetector(texts)
        self._repository_of = cache(repository_of)

    def with_texts(self, texts: Texts) -> "Workspace":
        return Workspace(self.configs, texts, self._language_ids)

    def project_of(self, folder: str) -> str | None:
        """The repository that holds a folder, or else the folder of its configuration."""
        config = self.configs.nearest(folder)
        return self._repository_of(folder) or (config.folder if config and holds(config.folder, folder) else None)

    def root_of(self, file: str) -> str:
        """Its project, or else the working folder if that holds it, or else its own folder."""
        folder, here = os.path.dirname(file), os.getcwd()
        is_tree = here not in (os.path.dirname(here), os.path.expanduser("~"))
        return self.project_of(folder) or (here if is_tree and holds(here, folder) else folder)

    def files_in(self, folder: str, on_error: Callable[[str, OSError], None]) -> list[str]:
        """Those that may hold kernels."""
        found = discovery.walk(folder, self.configs.excludes, on_error)
        return discovery.without_aliases(
            each for each in found if self._is_told(each) or languages.may_hold_kernels(each)
        )

    def sources_below(self, roots: Iterable[str], *, thorough: bool = False) -> list[str]:
        """The files of whole projects that could include another, under every name that they have.

        A `thorough` search takes in excluded files, and those with an unknown suffix.
        """
        files: list[str] = []
        for root in sorted(set(roots)):
            # Outside a project the root may be anything, such as a home folder.
            depth = float("inf") if self.project_of(root) else _DEPTH_OUTSIDE_REPOSITORY
            files += discovery.walk(root, lambda *path: not thorough and self.configs.excludes(*path), depth=depth)
        is_source = languages.may_hold_kernels if thorough else lambda file: file.lower().endswith(SOURCE_SUFFIXES)
        return [file for file in dict.fromkeys(files) if is_source(file) or self._is_told(file)]

    def language(self, file: str, *, named: bool) -> FileLanguage:
        """A file with an unknown suffix is checked only if it is named. Otherwise its kernel code is a gap."""
        text, settings = self.texts.read(file), self.configs.settings(file)
        if language := languages.BY_NAME.get(settings.language):
            is_wrapped = language == languages.OPENCL and embedded.is_wrapped(text)
            return languages.OPENCL_IN_LITERALS if is_wrapped else language
        suffix = languages.suffix_of(file, self._language_ids.get(file, ""))
        if suffix not in SOURCE_SUFFIXES and not named:
            return languages.UNKNOWN
        told_sycl = named and settings.standards == ("sycl",)
        return languages.language_of(
            file, suffix, text, settings.standards, lambda: told_sycl or self._sycl.is_sycl(file, text)
        )

    def _is_told(self, file: str) -> bool:
        return bool(self.configs.settings(file).language)


def holds(folder: str, path: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))
