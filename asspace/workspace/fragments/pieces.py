"""The files and strings of a project that may be part of an OpenCL program."""

import os
import re
from functools import cache
from typing import NamedTuple

from asspace.model.tokens import Source
from asspace.preprocess.text import Anchors
from asspace.workspace import embedded, languages
from asspace.workspace.fragments.names import Names
from asspace.workspace.includers import has_includes
from asspace.workspace.kernel_text import with_line_feeds
from asspace.workspace.project import Workspace

_KERNEL_SUFFIXES = (".cl", ".ocl", ".opencl", ".clh")
_DEFINITION_IN_STRING = r"""(?:["'`]|"\w*\(|\\n)\s*(?:#\s*define|typedef)\s"""


class Piece(NamedTuple):
    file: str
    text: str
    string: Source | None = None
    """None for a file that can be read as a whole."""

    @property
    def place(self) -> tuple[str, Anchors]:
        """Tells pieces apart, but for the renderings of one template."""
        return self.file, self.string.host_offsets[:1] if self.string else ()


class Pieces:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.in_file = cache(self._in_file)
        self.files_beside = cache(self._files_beside)
        self.strings_beside = cache(self._strings_beside)
        self.libraries = cache(self._libraries)

    def names(self, piece: Piece) -> Names:
        return self._workspace.survey.names(piece.text)

    def of(self, file: str, string: Source | None) -> Piece:
        """The piece that a job checks."""
        text = self._workspace.texts.get(file)
        if string and not (languages.is_kernel_file(file) and _is_in_raw_strings(text)):
            return Piece(file, string.text, string)
        return Piece(file, embedded.unwrap(text))

    def _in_file(self, file: str) -> list[Piece]:
        workspace = self._workspace
        if not (text := workspace.texts.get(file)) or "\0" in text:
            return []
        language = workspace.language(file, named=False)
        if language == languages.OPENCL or (language.strings == "wrapped" and _is_in_raw_strings(text)):
            return [self.of(file, None)]
        if not language.strings:
            return []
        arguments = file, with_line_feeds(text), language.strings
        strings = (*embedded.kernels_in(*arguments, workspace.texts.peek), *embedded.declarations_in(*arguments))
        return [Piece(file, each.text, each) for each in sorted(strings, key=lambda each: each.extent)]

    def _siblings(self, folder: str, root: str) -> list[str]:
        start = os.path.join(folder, "")
        files = self._workspace.files_of(root)
        return [file for file in files if file.startswith(start) and os.sep not in file[len(start) :]]

    def _files_beside(self, folder: str, root: str) -> list[Piece]:
        """The kernel files of a folder that include nothing."""
        files = (file for file in self._siblings(folder, root) if file.lower().endswith(_KERNEL_SUFFIXES))
        read = self._workspace.texts.peek
        return [piece for file in files if not has_includes(read(file)) for piece in self.in_file(file)]

    def _strings_beside(self, folder: str, root: str, names: frozenset[str]) -> list[Piece]:
        """The strings of those host files in a folder that may define one of the names."""
        found = []
        for file in self._siblings(folder, root):
            text = "" if file.lower().endswith(_KERNEL_SUFFIXES) else self._workspace.texts.peek(file)
            may_have_code = re.search(r"__(?:global|local|constant)\b", text) or re.search(_DEFINITION_IN_STRING, text)
            if may_have_code and any(name in text for name in names):
                found += [piece for piece in self.in_file(file) if piece.string and not has_includes(piece.text)]
        return found

    def _libraries(self, root: str) -> list[Piece]:
        """The kernel files of a project that include nothing and have no kernel."""

        def is_library(file: str) -> bool:
            text = self._workspace.texts.peek(file) if file.lower().endswith(_KERNEL_SUFFIXES) else ""
            return bool(text) and not has_includes(text) and not languages.defines_kernel(text)

        return [piece for file in self._workspace.files_of(root, is_library) for piece in self.in_file(file)]


def _is_in_raw_strings(text: str) -> bool:
    """Such a file is plain OpenCL C once the delimiters are blanked."""
    return embedded.is_wrapped(text) and not embedded.is_wrapped(embedded.unwrap(text))
