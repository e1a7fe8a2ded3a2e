"""Kernels inside host code, as sources that know where each of their characters stands in the host file.

A host language's lexer finds the string literals, `joining` puts together those that make one string,
`templates` turns whatever the host fills in into placeholders, and `outline` tells OpenCL from the rest.
A file without a kernel costs a text search, and imports none of those.
"""

import re
from typing import Literal, TypeAlias

from asspace.model.tokens import Source
from asspace.workspace.kernel_text import with_line_feeds

StringSyntax: TypeAlias = Literal["c", "python", "wrapped"]
"""Of a file's string literals. A `wrapped` kernel file is nothing but C literals, for a host to include."""

# A pattern that starts with fixed text is found several times faster than a choice of them.
_SIGNS_OF_KERNEL = (r"__(?:kernel|global|local|constant)\b", r"kernel\s+void", r"get_(?:global|local)_id", "//CL//")
_WRAPPED = r'\ufeff?(?:\s+|//[^\r\n]*|/\*.*?\*/)*+(?:u8)?R?"'


def kernels_in(file: str, text: str, syntax: StringSyntax) -> list[Source]:
    """The OpenCL programs in a file's strings."""
    wrapped = syntax == "wrapped"
    if not (wrapped or _may_hold_kernel(text)):
        return []

    from asspace.workspace.embedded import c, joining, outline, python, templates

    lexemes = python.lex(text) if syntax == "python" else c.lex(text)
    strings = (string for string in joining.strings(lexemes) if wrapped or _may_hold_kernel(string.text))
    programs = (text for string in strings for text in templates.renderings(templates.with_placeholders(string)))
    return [program.source(file) for program in programs if wrapped or outline.is_opencl(program.text)]


def declarations_in(file: str, text: str, syntax: StringSyntax) -> list[Source]:
    """The strings that hold only types, macros or helpers, which a host may put in front of a program."""
    if syntax == "wrapped":
        return []

    from asspace.workspace.embedded import c, joining, outline, python, templates

    lexemes = python.lex(text) if syntax == "python" else c.lex(text)
    strings = (templates.with_placeholders(string) for string in joining.strings(lexemes))
    return [each.source(file) for each in strings if outline.is_declarations(each.text)]


def unwrap(text: str) -> str:
    """A kernel file with blanks for the `R"(` and `)"` around it, if any, so that it can be included in place."""
    if not is_wrapped(text):
        return text

    from asspace.workspace.embedded import c

    return c.blank_raw_delimiters(with_line_feeds(text))


def _may_hold_kernel(text: str) -> bool:
    return any(re.search(sign, text) for sign in _SIGNS_OF_KERNEL)


def is_wrapped(text: str) -> bool:
    """No C program starts with a string. A Lisp program may, but has no semicolon at the end of a line of code."""
    return re.match(_WRAPPED, text, re.DOTALL) is not None and re.search(r"[\w)\]];|#\s*define", text) is not None
