"""What a file holds, told by its suffix and a cheap look at its text, and which of the listed standards fit it."""

import re
from typing import Final

from asspace.model.dialects import STANDARDS, Language

KERNEL_SUFFIXES: Final = (".cl", ".ocl", ".opencl", ".clcpp")
HEADER_SUFFIXES: Final = (".h", ".hh", ".hpp", ".hxx", ".h++", ".inc", ".inl", ".ipp", ".tpp", ".clh", ".clhpp")
CXX_SUFFIXES: Final = (".cc", ".cpp", ".cxx", ".c++", ".sycl")

_COMMENT = r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"
_COMMENTS = re.compile(_COMMENT)
_NOT_CODE = rf"""{_COMMENT}|R"(\w*)\((?s:.*?)\)\1"|"(?:\\(?s:.)|[^"\\\n])*+"|^[ \t]*\#(?:\\\r?\n|[^\n])*"""
_AFTER_KERNEL = r"\s+(?:__attribute(?:__)?\s*\([^;{]{0,300}?\)\s*)?void\b"
# Each pattern starts with fixed text, since a search for one that does not is many times slower.
_OPENCL = (
    r"__(?<!\w__)(?:kernel|global|local|constant)\s+\w",
    r"kernel(?<!\wkernel)\s+void\b",
    r"global(?<!\wglobal)(?:\s+\w+){1,3}\s*\*",
    r"local(?<!\wlocal)(?:\s+\w+){1,3}\s*\*",
)
_HOST = r"\b(?:cl_mem|cl_program|cl_context|std::|using\s+namespace|(?i:stringify))"
_CXX = r"\b(?:template\s*<|namespace\s+\w+|class\s+\w+)"


def is_kernel_file(file: str) -> bool:
    return file.lower().endswith(KERNEL_SUFFIXES)


def is_header(file: str) -> bool:
    return file.lower().endswith(HEADER_SUFFIXES)


def without_comments(text: str) -> str:
    return _COMMENTS.sub(" ", text)


def defines_kernel(text: str) -> bool:
    """By the keyword, or by a macro such as `KERNEL_FQ`."""
    return any(re.search(word + _AFTER_KERNEL, text) for word in ("kernel", r"KERNEL\w{0,20}"))


def is_lisp(text: str) -> bool:
    """Common Lisp shares the suffix .cl. No C file opens with a parenthesis, `;` or `#|` and has forms in column 1."""
    return bool(re.match(r"[\s\ufeff]*(?:[;(]|#[|+!-])", text) and re.search(r"(?m)^\ufeff?(?:\([a-zA-Z]|;;)", text))


def hides_kernels(text: str) -> bool:
    """Whether a host file was saved as UTF-16, in which no other search finds its kernels."""
    return "\0" in text[:8] and any(
        "\0".join(word) in text for word in ("__kernel", "kernel void", "__global ", "sycl::")
    )


def opencl_language(text: str) -> Language | None:
    """The language of a header or a C file that is OpenCL itself, outside its comments, strings and directives."""
    if not _has_opencl_words(text):
        return None
    code = re.sub(_NOT_CODE, " ", text, flags=re.MULTILINE)
    if not _has_opencl_words(code) or re.search(_HOST, code):
        return None
    return "clc++" if re.search(_CXX, code) else "opencl"


def _has_opencl_words(text: str) -> bool:
    return any(re.search(pattern, text) for pattern in _OPENCL)


def listed_for(listed: tuple[str, ...], *languages: Language) -> tuple[str, ...]:
    return tuple(name for name in listed if ("opencl" if name == "auto" else STANDARDS[name][0]) in languages)


def standards_for(language: Language, listed: tuple[str, ...]) -> tuple[str, ...]:
    """The listed standards that can build a language. One list serves a whole tree, so without any it is `auto`."""
    if language == "opencl":
        return listed_for(listed, "opencl", "clc++") or listed_for(listed, "c") or ("auto",)
    return listed_for(listed, language) or ("clc++1.0" if language == "clc++" else language,)
