"""Classifies a file as kernel code, host code or Lisp by its text, where its suffix leaves that open."""

import re
from typing import Final

from asspace.workspace.kernel_text import OPEN_LINE, CFamilyText, functions_in, signs_in, with_line_feeds

_AFTER_KERNEL = r"\s+(?:__attribute(?:__)?\s*\([^;{]{0,300}?\)\s*)?void\b"
# zlib and its kin define `local` as `static`, so a bare qualifier counts only on a parameter.
_BARE_QUALIFIER = r"[(,]\s*(?:(?:const|volatile)\s+)*(?:global|local)(?:\s+\w+){1,3}\s*\*"
_RESERVED_WORD = r"__(?<!\w__)(?:kernel|global|local|constant)\s+\w"
_HOST_CODE = r"""(?x)
    \b(?:cl_(?:mem|program|context|kernel|command_queue) | (?:std|cl)::\w | using\s+namespace | int\s+main\s*\(
       | (?i:\w*stringi[fz]\w*)\s*\( )
"""
_HOST_DIRECTIVE = r"""(?x)
    \#[ \t]*include[ \t]*<(?:(?:CL|OpenCL)/[\w.]+ | c?std(?:io|lib)(?:\.h)? | string(?:\.h)? | iostream | vector)>
  | \#[ \t]*define[ \t]+__(?:kernel|global)\b
"""
_QUALIFIED_POINTER = r"\b(?:global|local|constant|private)(?:[ \t]+\w+){1,3}[ \t]*\*"
_OPENED_FOR_CXX = (
    r"(?m)^[ \t]*#[ \t]*(?:if|el)[^\n]*\n[^#]{0,200}?(?:R\"[^\s(]{0,16}\(\)?|\w\s*\()\s*#[ \t]*(?:endif|else)"
)
_LINE_OF_C = r"(?m)(?:^[ \t]*#[ \t]*[a-z].*|[;{}(),\\])[ \t\r]*$"
_STRING_VARIABLE = r"(?m)^(?![^\n]*(?i:constant))[^\n{}]*\b(?:char|string|auto)\b[^\n(){};=]*=\s*(?:\w+\s*\(|;)"
_HOST_WORDS: Final = (
    *("include ?<", "std::", "cl::", "cl_(?:mem|program|context|kernel|command_queue)", "namespace", r"main\s*[(/]"),
    *(r"char\b[^\n(){};=/]*[=/]", r"tring(?:[iI]|\b[^\n(){};=/]*[=/])", "TRING", 'R"'),
)
"""Quick searches, each starting with fixed text, that spare most kernel files the slow patterns above."""
_KERNEL_WORD: Final = re.compile(r"(?m)^(?:(?:__)?kernel|KERNEL\w{0,20}) \Z")
_LONG_STRING: Final = re.compile(f'(?<=R)"|{OPEN_LINE}')
_HEAD: Final = 1 << 15


def defines_kernel(text: str) -> bool:
    """Whether a text defines a kernel, with the keyword or with a macro such as `KERNEL_FQ`."""
    if _line_of_kernel(text) is not None:
        return True
    return any(re.search(word + _AFTER_KERNEL, text) for word in ("kernel", r"KERNEL\w{0,20}"))


def _line_of_kernel(text: str) -> int | None:
    """The offset of the first line that opens a kernel in the usual way. Searching for `void` is the fastest."""
    for void in re.finditer(r"void\s", text):
        if word := _KERNEL_WORD.search(text, max(0, void.start() - 30), void.start()):
            return word.start()
    return None


def has_kernel_keyword(code: str) -> bool:
    return re.search(r"\bkernel" + _AFTER_KERNEL, code) is not None


def _plainly_defines_kernel(text: str) -> bool:
    """A fast test that most kernel files pass: a line starts a kernel outside strings, comments and macro calls."""
    if (start := _line_of_kernel(text)) is None:
        return False
    before = text[:start]
    if '"' in before and before.endswith(("\\\n", "\\\r\n")):
        return False
    if any(_LONG_STRING.match(before, quote.start()) for quote in re.finditer('"', before)):
        return False
    return before.rfind("/*") <= before.rfind("*/") and before.count("(") == before.count(")")


def is_host_code(text: str) -> bool:
    """Whether a file has something that no OpenCL C program can have, and no kernel code outside its strings."""
    if _plainly_defines_kernel(text) or not any(re.compile(word).search(text, 0, _HEAD) for word in _HOST_WORDS):
        return False
    if _is_string_only_for_cxx(text[:_HEAD]):
        return False
    head = CFamilyText(text[:_HEAD])
    if not (has_host_words(head) or _has_string_variable(head) or head.raw_strings or 'R"' in head.tokens):
        return False
    return not has_kernel_code(text)


def has_kernel_code(text: str) -> bool:
    """Whether a file has words of OpenCL C outside its comments and strings."""
    code = CFamilyText(text).code
    return bool(has_qualifiers(code) or re.search(_QUALIFIED_POINTER, code) or signs_in(code) or defines_kernel(code))


def _is_string_only_for_cxx(text: str) -> bool:
    """Whether an `#if` hides the opening of a string from OpenCL, so that a host can also include the file."""
    openings = re.finditer(_OPENED_FOR_CXX, with_line_feeds(text))
    return any(not signs_in(text[: opening.start()]) for opening in openings)


def _has_string_variable(parts: CFamilyText) -> bool:
    """Whether a string variable is declared outside functions, which OpenCL C allows only in constant memory."""
    functions = functions_in(parts.code)
    found = re.finditer(_STRING_VARIABLE, parts.code)
    return any(not any(start <= each.end() < end for start, end in functions) for each in found)


def has_functions(text: str) -> bool:
    """Whether a file defines anything that C would take for a function."""
    code = CFamilyText(text).code
    return any(";" in code[start:end] for start, end in functions_in(code))


def is_mostly_c(text: str) -> bool:
    """Tells a source from prose or data that quotes code: most of its lines end as those of C do."""
    code = CFamilyText(with_line_feeds(text)).tokens
    return bool(signs_in(code)) and 2 * len(re.findall(_LINE_OF_C, code)) > len(re.findall(r"\S.*", code))


def has_qualifiers(code: str) -> bool:
    has_bare_word = "global " in code or "local " in code
    return bool(re.search(_RESERVED_WORD, code) or (has_bare_word and re.search(_BARE_QUALIFIER, code)))


def has_host_words(parts: CFamilyText) -> bool:
    """Whether a text has host code. Directives after the first conditional do not count, as it may guard them."""
    unconditional = re.split(r"#[ \t]*(?:if\b|ifdef|ifndef[ \t]+(\w+)\b(?!\s*#[ \t]*define[ \t]+\1\b))", parts.text)[0]
    return bool(re.search(_HOST_CODE, parts.code) or re.search(_HOST_DIRECTIVE, unconditional))


def is_lisp(text: str) -> bool:
    """Whether a .cl file is Common Lisp. No C file opens with `(`, `;` or `#|` and has forms in column 1."""
    return bool(re.match(r"[\s\ufeff]*(?:[;(]|#[|+!-])", text) and re.search(r"(?m)^\ufeff?(?:\([a-zA-Z]|;;)", text))


def hides_kernels(text: str) -> bool:
    """Whether a file was saved as UTF-16, in which no other search finds its kernels."""
    words = ("__kernel", "kernel void", "__global ", "sycl::")
    return "\0" in text[:8] and any("\0".join(word) in text for word in words)
