"""What a project shows of how it builds Metal: under which version, and from which OpenCL sources."""

import os
from contextlib import suppress
from fnmatch import fnmatch
from functools import cache
from typing import Final

from asspace.dialects import METAL_LANGUAGES
from asspace.workspace import metal
from asspace.workspace.hosts import folders_above
from asspace.workspace.includers import Includers
from asspace.workspace.languages import listed_for
from asspace.workspace.project import Workspace

_BUILD_FILES: Final = (
    *("CMakeLists.txt", "*.cmake", "*Makefile", "*.mk", "meson.build", "BUILD*", "*.bzl", "*.sh"),
    *("*.xcconfig", "*.xcodeproj"),
)


class MetalBuilds:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._in_folder = cache(self._standards_in_folder)
        self._portable = cache(self._portable_sources)

    def standard_for(self, file: str, root: str) -> str | None:
        """The version that the nearest build files name, or else the hosts. Returns None unless they agree."""
        nearest = next(filter(None, map(self._in_folder, folders_above(file, root))), None)
        named = nearest or self._workspace.facts(root, metal.standards_in)
        return next(iter(named)) if len(named) == 1 else None

    def portable_to(self, listed: tuple[str, ...], file: str, root: str) -> tuple[str, ...]:
        """The listed standards of Metal, if a source or a header that it includes has a branch for Metal's compiler."""
        standards = listed_for(listed, *METAL_LANGUAGES)
        return standards if standards and file in self._portable(root) else ()

    def _standards_in_folder(self, folder: str) -> frozenset[str]:
        names: list[str] = []
        with suppress(OSError):
            names = [name for name in os.listdir(folder) if any(fnmatch(name, each) for each in _BUILD_FILES)]
        inside = (os.path.join(name, "project.pbxproj") if name.endswith(".xcodeproj") else name for name in names)
        survey, texts = self._workspace.survey, self._workspace.texts
        return frozenset().union(
            *(survey.fact(metal.standards_in, os.path.join(folder, each), texts) for each in inside)
        )

    def _portable_sources(self, root: str) -> set[str]:
        testing = self._workspace.files_of(root, metal.tests_for_metal)
        return {*testing, *Includers(self._workspace.files_of(root) if testing else (), self._workspace).of(testing)}
