"""The files and strings of a project that may be part of a program in OpenCL C or Metal."""

import os
import re
from bisect import bisect_left
from collections.abc import Set
from functools import cache
from typing import NamedTuple

from asspace.model.tokens import Source
from asspace.preprocess.text import Anchors
from asspace.workspace import embedded, languages, metal
from asspace.workspace.fragments.names import Names
from asspace.workspace.includers import has_includes
from asspace.workspace.kernel_text import with_line_feeds
from asspace.workspace.project import Workspace

_KERNEL_SUFFIXES = (".cl", ".ocl", ".opencl", ".clh")
_LARGEST_HOST = 1 << 19
_CODE_IN_STRINGS = (
    r"__(?:kernel|global|local|constant)\b",
    r"kernel\s+void",
    *metal.PREAMBLE,
    r"""(?:["'`]|"\w*\(|\\n)\s*(?:#\s*define|typedef)\s""",
)
_DEFINITIONS = (
    r"(?:define|struct|union|enum)[ \t]+(\w+)",
    r"typedef\b[^;{}()]{0,200}?(\w++)\s*+[;\[]",
    r"\}\s*+(\w++)\s*+;",
    r"constant\b[^;{}()=]{0,200}?(\w++)\s*+[=\[]",
    r"\w[ \t*]++(\w++)[ \t]*+\(",
)


class Piece(NamedTuple):
    file: str
    text: str
    string: Source | None = None
    """The kernel string, or None for a file that is read as a whole."""

    @property
    def place(self) -> tuple[str, Anchors]:
        """A key that tells pieces apart, except that the renderings of one template share it."""
        return self.file, self.string.host_offsets[:1] if self.string else ()


class Pieces:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.in_file = cache(self._in_file)
        self.files_beside = cache(self._files_beside)
        self._declarations_in = cache(self._declarations)
        self._may_define = cache(self._definable_names)
        self._rest_defines = cache(self._names_in_other_strings)
        self._strings_by_name = cache(self._index_of_strings)
        self._siblings = cache(self._files_in)
        self.libraries = cache(self._libraries)

    def names(self, piece: Piece) -> Names:
        return self._workspace.survey.names(piece.text)

    def of(self, file: str, string: Source | None) -> Piece:
        """The piece that a job checks."""
        text = self._workspace.texts.get(file)
        if string and not (languages.is_kernel_file(file) and _is_in_raw_strings(text)):
            return Piece(file, string.text, string)
        return Piece(file, embedded.unwrap(text))

    def strings_in(self, file: str, *, with_declarations: bool) -> tuple[Piece, ...]:
        """Returns a host's kernel strings, and on request its strings without a kernel, which are costly to find."""
        return (*self.in_file(file), *(self._declarations_in(file) if with_declarations else ()))

    def may_declare(self, file: str, names: Set[str]) -> bool:
        """Whether a host's strings without a kernel may define one of the names."""
        return not (self._may_define(file).isdisjoint(names) or self._rest_defines(file).isdisjoint(names))

    def definers_in(self, file: str, names: Set[str]) -> list[Piece]:
        """The strings of a host that define one of the names and include nothing, in their order."""
        by_name = self._strings_by_name(file, self.may_declare(file, names))
        found = dict(each for name in names for each in by_name.get(name, ()))
        return [found[number] for number in sorted(found)]

    def _index_of_strings(self, file: str, with_declarations: bool) -> dict[str, list[tuple[int, Piece]]]:
        by_name: dict[str, list[tuple[int, Piece]]] = {}
        for number, piece in enumerate(self.strings_in(file, with_declarations=with_declarations)):
            for name in () if has_includes(piece.text) else self.names(piece).defined:
                by_name.setdefault(name, []).append((number, piece))
        return by_name

    def defined_in(self, file: str) -> frozenset[str]:
        """The names that a file, or any of its strings, may provide."""
        if file.lower().endswith(_KERNEL_SUFFIXES):
            return frozenset(name for piece in self.in_file(file) for name in self.names(piece).defined)
        return self._may_define(file) and self._may_define(file) & self._rest_defines(file).union(
            *(self.names(piece).defined for piece in self.in_file(file))
        )

    def _in_file(self, file: str) -> list[Piece]:
        """Returns the file itself if it is OpenCL C, or else its strings with kernel code."""
        text, language = self._workspace.texts.get(file), self._language(file)
        if language == languages.OPENCL or (language.strings == "wrapped" and _is_in_raw_strings(text)):
            return [self.of(file, None)]
        strings = self._workspace.kernels_in(file, language.strings) if language.strings else []
        return [Piece(file, each.text, each) for each in strings]

    def _declarations(self, file: str) -> list[Piece]:
        text, syntax = with_line_feeds(self._workspace.texts.get(file)), self._language(file).strings
        strings = embedded.declarations_in(file, text, syntax) if syntax else []
        return [Piece(file, each.text, each) for each in strings]

    def _language(self, file: str) -> languages.FileLanguage:
        text = self._workspace.texts.get(file)
        return self._workspace.language(file, named=False) if text and "\0" not in text else languages.UNKNOWN

    def _definable_names(self, file: str) -> frozenset[str]:
        """Returns the names that look as if they were being defined, if the host's strings seem to hold code."""
        text = self._workspace.texts.peek(file)
        if len(text) > _LARGEST_HOST or not any(re.search(sign, text) for sign in _CODE_IN_STRINGS):
            return frozenset()
        return _shaped_as_definitions(text)

    def _names_in_other_strings(self, file: str) -> frozenset[str]:
        """Returns the names that look as if they were being defined in the literals that are part of no kernel."""
        text = self._workspace.texts.get(file)
        taken = sorted(
            offset for piece in self.in_file(file) if piece.string for _, offset in piece.string.host_offsets
        )
        literals = embedded.literals_in(with_line_feeds(text), self._language(file).strings)
        others = (text[start:end] for start, end in literals if bisect_left(taken, start) == bisect_left(taken, end))
        return _shaped_as_definitions(" _ ".join(others))

    def _files_in(self, folder: str, root: str) -> list[str]:
        start = os.path.join(folder, "")
        files = self._workspace.files_of(root)
        return [file for file in files if file.startswith(start) and os.sep not in file[len(start) :]]

    def _files_beside(self, folder: str, root: str) -> list[Piece]:
        """The kernel files of a folder that include nothing."""
        files = (file for file in self._siblings(folder, root) if file.lower().endswith(_KERNEL_SUFFIXES))
        read = self._workspace.texts.peek
        return [piece for file in files if not has_includes(read(file)) for piece in self.in_file(file)]

    def strings_beside(self, folder: str, root: str, names: Set[str]) -> list[Piece]:
        """The strings of those host files in a folder that may define one of the names."""
        hosts = (file for file in self._siblings(folder, root) if not file.lower().endswith(_KERNEL_SUFFIXES))
        likely = (host for host in hosts if not self._may_define(host).isdisjoint(names))
        return [piece for host in likely for piece in self.definers_in(host, names) if piece.string]

    def _libraries(self, root: str) -> list[Piece]:
        """The kernel files of a project that include nothing and have no kernel."""
        return [piece for file in self._workspace.files_of(root, _is_library) for piece in self.in_file(file)]


def _is_library(file: str, text: str) -> bool:
    is_kernel_code = bool(text) and file.lower().endswith(_KERNEL_SUFFIXES)
    return is_kernel_code and not has_includes(text) and not languages.defines_kernel(text)


def _shaped_as_definitions(text: str) -> frozenset[str]:
    return frozenset(name for shape in _DEFINITIONS for name in re.findall(shape, text))


def _is_in_raw_strings(text: str) -> bool:
    """Whether a file is plain OpenCL C once its raw-string delimiters are blanked."""
    return embedded.is_wrapped(text) and not embedded.is_wrapped(embedded.unwrap(text))
