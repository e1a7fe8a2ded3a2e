"""Kernels inside host code, as sources that know where each of their characters stands in the host file.

A host language's lexer finds the string literals, `joining` puts together those that make one string,
`templates` turns whatever the host fills in into placeholders, and `outline` tells OpenCL from the rest.
A file without a kernel costs a text search, and imports none of those.
"""

import os
import re
from typing import Final

from asspace.model.tokens import Source

_PYTHON_SUFFIXES = frozenset({".py", ".pyx"})
_C_SUFFIXES = frozenset({".c", ".cc", ".cpp", ".cxx", ".c++", ".h", ".hh", ".hpp", ".hxx", ".h++", ".inc", ".inl"})
HOST_SUFFIXES: Final = _PYTHON_SUFFIXES | _C_SUFFIXES
"""In lower case. A file with any other suffix is taken for a kernel file, which may be wrapped in a literal."""

# A pattern that starts with fixed text is found several times faster than a choice of them.
_SIGNS_OF_KERNEL = (r"__(?:kernel|global|local|constant)\b", r"kernel\s+void", r"get_(?:global|local)_id", "//CL//")
_WRAPPED = r'\ufeff?(?:\s+|//[^\n]*|/\*.*?\*/)*+(?:u8)?R?"'
_RAW_STRING = r'R"[^\s()\\]{0,16}\('


def kernels_in(file: str, text: str) -> list[Source]:
    """The OpenCL programs in a file's strings. For a kernel file, none means that it is not wrapped."""
    suffix = os.path.splitext(file)[1].lower()
    is_host = suffix in HOST_SUFFIXES
    wrapped = not is_host and _is_wrapped(text)
    if not wrapped and not (_may_hold_kernel(text) if is_host else re.search(_RAW_STRING, text)):
        return []

    from asspace.workspace.embedded import c, joining, outline, python, templates

    lexemes = python.lex(text) if suffix in _PYTHON_SUFFIXES else c.lex(text)
    strings = (string for string in joining.strings(lexemes) if wrapped or _may_hold_kernel(string.text))
    programs = (text for string in strings for text in templates.renderings(templates.with_placeholders(string)))
    return [program.source(file) for program in programs if wrapped or outline.is_opencl(program.text)]


def unwrap(text: str) -> str:
    """A kernel file with blanks for the `R"(` and `)"` around it, if any, so that it can be included in place."""
    if not _is_wrapped(text):
        return text

    from asspace.workspace.embedded import c

    return c.blank_raw_delimiters(text)


def standard_in(text: str) -> str | None:
    """The latest version of OpenCL C that a host file names in build options, as a key of `STANDARDS`."""
    versions = re.findall(r"-cl-std=CL(1\.[012]|[23]\.0)", text)
    return f"CL{max(versions)}" if versions else None


def _may_hold_kernel(text: str) -> bool:
    return any(re.search(sign, text) for sign in _SIGNS_OF_KERNEL)


def _is_wrapped(text: str) -> bool:
    """No C program starts with a string. A Lisp program may, but has no semicolon at the end of a line of code."""
    return re.match(_WRAPPED, text, re.DOTALL) is not None and re.search(r"[\w)\]];|#\s*define", text) is not None
