"""The language of a file, from its suffix and its text, and the listed standards that fit that language.

The answer does not depend on how the file was reached: named, found in a folder or open in an editor.
"""

import os
import re
from contextlib import suppress
from typing import Final, Literal, NamedTuple

from asspace.dialects import CUDA_LANGUAGES, METAL_LANGUAGES, STANDARDS, language_for
from asspace.workspace import content, metal
from asspace.workspace.content import defines_kernel as defines_kernel
from asspace.workspace.embedded import StringSyntax, is_wrapped
from asspace.workspace.kernel_text import CFamilyText, signs_in
from asspace.workspace.single_source import SINGLE_SOURCE, LanguageDetector


class FileLanguage(NamedTuple):
    title: str
    checked_as: str | None = None
    """The language in which the file itself is checked."""
    strings: StringSyntax | None = None
    """The syntax of the file's string literals, if kernels are read from those."""
    role: Literal["kernels", "host", "other"] = "other"
    """What the file's code is for. `other` is not known to have anything to do with kernels."""


OPENCL: Final = FileLanguage("OpenCL C", "opencl", role="kernels")
OPENCL_IN_LITERALS: Final = FileLanguage("OpenCL C", strings="wrapped", role="kernels")
OPENCL_CXX: Final = FileLanguage("C++ for OpenCL", "clc++", role="kernels")
SYCL: Final = FileLanguage("SYCL", "sycl", "c", "kernels")
PLAIN_C: Final = FileLanguage("C", "c", "c", "kernels")
HOST_C: Final = FileLanguage("host code", strings="c", role="host")
PYTHON: Final = FileLanguage("Python", strings="python", role="host")
CUDA: Final = FileLanguage("CUDA", "cuda", "c", "kernels")
HIP: Final = FileLanguage("HIP", "hip", "c", "kernels")
METAL: Final = FileLanguage("Metal", "metal", role="kernels")
LISP: Final = FileLanguage("Common Lisp")
UNKNOWN: Final = FileLanguage("")

BY_NAME: Final = {
    "opencl": OPENCL,
    "clc++": OPENCL_CXX,
    "sycl": SYCL,
    "cuda": CUDA,
    "hip": HIP,
    "metal": METAL,
    "c": PLAIN_C,
    "c++": HOST_C,
    "python": PYTHON,
}
"""The values of the configuration's key `language`."""

STDIN: Final = "<stdin>"
SOURCE: Final = "<source>"
"""The file names given to texts that come from no file. Such texts are taken for OpenCL C."""

KERNEL_SUFFIXES: Final = (".cl", ".ocl", ".opencl", ".clcpp")
_TEMPLATE_SUFFIXES: Final = (".in", ".j2", ".jinja", ".jinja2", ".mako", ".template", ".tmpl", ".tpl")
"""The suffixes that may follow a kernel's, as in `blur.cl.in`."""
_KERNEL_HEADER_SUFFIXES: Final = (".clh", ".clhpp")
HEADER_SUFFIXES: Final = (".h", ".hh", ".hpp", ".hxx", ".h++", ".inc", ".inl", ".ipp", ".tpp", *_KERNEL_HEADER_SUFFIXES)
_CXX_SUFFIXES: Final = (".cc", ".cpp", ".cxx", ".c++", ".sycl", ".cppm", ".ccm", ".cxxm", ".ixx", ".tcc", ".txx")
_CUDA_SUFFIXES: Final = (".cu", ".cuh")
"""CUDA's suffixes, which HIP uses too."""
_C_FAMILY_SUFFIXES: Final = (".c", *_CXX_SUFFIXES, *HEADER_SUFFIXES)
_HOSTS: Final[dict[str, tuple[StringSyntax, str]]] = {
    "C#": ("csharp", ".cs"),
    "Go": ("go", ".go"),
    "Java": ("java", ".java"),
    "JavaScript": ("javascript", ".js .mjs .cjs"),
    "Julia": ("julia", ".jl"),
    "Kotlin": ("kotlin", ".kt"),
    "Objective-C": ("c", ".m .mm"),
    "Python": ("python", ".py .pyx"),
    "Rust": ("rust", ".rs"),
    "Swift": ("swift", ".swift"),
    "TypeScript": ("javascript", ".ts"),
}
_NOT_READ: Final = {
    "Fortran": ".f .f90 .f03",
    "GLSL": ".glsl .comp .vert .frag",
    "HLSL": ".hlsl .hlsli",
    "WGSL": ".wgsl",
}
_HOST_BY_SUFFIX: Final = {
    suffix: FileLanguage(title, strings=syntax, role="host")
    for title, (syntax, suffixes) in _HOSTS.items()
    for suffix in suffixes.split()
}
_BY_SUFFIX: Final = {
    **{suffix: FileLanguage(title) for title, suffixes in _NOT_READ.items() for suffix in suffixes.split()},
    **_HOST_BY_SUFFIX,
    **dict.fromkeys(_CUDA_SUFFIXES, CUDA),
    ".hip": HIP,
    ".metal": METAL,
}
READ_SUFFIXES: Final = (*KERNEL_SUFFIXES, *_C_FAMILY_SUFFIXES, *_CUDA_SUFFIXES, ".hip", ".metal", *_HOST_BY_SUFFIX)
"""The suffixes of the files in which kernels are checked."""
SOURCE_SUFFIXES: Final = (*READ_SUFFIXES, *_BY_SUFFIX)
"""The suffixes that determine a file's language, or narrow it down."""

_PROSE_AND_DATA: Final = frozenset(
    {
        ".md",
        ".rst",
        ".adoc",
        ".html",
        ".htm",
        ".tex",
        ".dox",
        ".qbk",
        ".xml",
        ".json",
        ".csv",
        ".log",
        ".patch",
        ".diff",
    }
    | {".ll", ".s", ".ptx", ".svg", ".png", ".jpg", ".pdf", ".o", ".a", ".so", ".pyc"}
)
_PLAIN_TEXT: Final = (".txt", ".text", ".dat", ".data", ".out", ".tsv", ".jsonl", ".ndjson", ".yaml", ".yml", "")
"""Files with these suffixes are mostly prose or data, but some projects keep kernels in them."""
_LARGEST_UNKNOWN_FILE: Final = 1 << 20
_SUFFIX_BY_EDITOR_ID: Final = {
    **dict.fromkeys(("opencl", "opencl-c", "opencl_c", "openclc"), ".cl"),
    **dict.fromkeys(("opencl-cpp", "clcpp"), ".clcpp"),
    "c": ".c",
    "cpp": ".cpp",
    "sycl": ".sycl",
    "cuda": ".cu",
    "cuda-cpp": ".cu",
    "hip": ".hip",
    "metal": ".metal",
    "csharp": ".cs",
    "objective-c": ".m",
    "objective-cpp": ".mm",
    **{title.lower(): suffixes.split()[0] for title, (_, suffixes) in _HOSTS.items()},
    **{title.lower(): suffixes.split()[0] for title, suffixes in _NOT_READ.items()},
}

_CXX_CODE = r"\b(?:template\s*<|namespace\s+\w+|class\s+\w+)"
_NOT_SOURCE = r"(?i)(?:gnu)?(?:makefile|dockerfile|readme|install|cmakelists)\."


def is_kernel_file(file: str) -> bool:
    return file.lower().endswith(KERNEL_SUFFIXES)


def is_header(file: str) -> bool:
    return file.lower().endswith((*HEADER_SUFFIXES, ".cuh"))


def is_cxx(file: str) -> bool:
    return is_header(file) or file.lower().endswith((*_CXX_SUFFIXES, *_CUDA_SUFFIXES, ".hip", ".metal", ".clcpp"))


def may_hold_kernels(file: str) -> bool:
    """Whether a file that is found in a folder is worth reading."""
    name = file.lower()
    if name.endswith(SOURCE_SUFFIXES):
        return True
    with suppress(OSError):
        return os.path.splitext(name)[1] not in _PROSE_AND_DATA and os.path.getsize(file) <= _LARGEST_UNKNOWN_FILE
    return False


def is_data(file: str, text: str) -> bool:
    """Whether a file of no known language is prose or data, which may quote kernels but is never compiled."""
    is_plain = os.path.splitext(file.lower())[1] in _PLAIN_TEXT and not text.startswith("#!")
    return is_plain and bool(signs_in(text)) and not (is_wrapped(text) or content.is_mostly_c(text))


def suffix_of(file: str, editor_id: str = "") -> str:
    """The suffix that a file goes by.

    An editor's `languageId` counts where the name says nothing, or where it takes a C or C++ file for OpenCL.
    Editors that do not know OpenCL take a .cl file for C or Lisp.
    """
    (stem, own), by_editor = os.path.splitext(file.lower()), _SUFFIX_BY_EDITOR_ID.get(editor_id.lower())
    if own in _TEMPLATE_SUFFIXES and is_kernel_file(stem):
        own = os.path.splitext(stem)[1]
    if os.path.basename(file) in (STDIN, SOURCE):
        return ".cl"
    if own in KERNEL_SUFFIXES or not by_editor:
        return own
    is_opencl_in_c_file = by_editor in KERNEL_SUFFIXES and own in _C_FAMILY_SUFFIXES
    return by_editor if is_opencl_in_c_file or own not in SOURCE_SUFFIXES else own


def language_of(
    file: str, suffix: str, text: str, listed: tuple[str, ...], detector: LanguageDetector, told: str = ""
) -> FileLanguage:
    """Detects a language. `listed` has the requested standards, and `told` the language of C++, if it is known."""
    if suffix in (*KERNEL_SUFFIXES, *_KERNEL_HEADER_SUFFIXES):
        only = STANDARDS[listed[0]].language.name if len(listed) == 1 and listed[0] in STANDARDS else ""
        if only in (*SINGLE_SOURCE, *METAL_LANGUAGES) and os.path.basename(file) in (STDIN, SOURCE):
            return BY_NAME[only]
        return _language_of_kernel_file(file, suffix, text)
    if content.hides_kernels(text):
        return OPENCL  # to be refused, with the cause
    if suffix in _CUDA_SUFFIXES:
        return BY_NAME[detector.runtime(file, text)]
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    is_known = suffix in _C_FAMILY_SUFFIXES
    if suffix in _PROSE_AND_DATA or (not is_known and "\0" in text):
        return UNKNOWN
    if not is_known and is_wrapped(text) and signs_in(text):
        return OPENCL_IN_LITERALS
    is_cxx = suffix != ".c" or ("sycl::" in text and "sycl::" in CFamilyText(text).code)
    single_source = (told or detector.language(file, text)) if is_cxx else ""
    if single_source != "sycl" and (language := _kernel_language(text, listed)):
        return language
    if single_source:
        return BY_NAME[single_source]
    if "c" in listed and (suffix == ".c" or (suffix == ".h" and not re.search(_CXX_CODE, CFamilyText(text).code))):
        return PLAIN_C
    return HOST_C if is_known or content.is_host_code(text) else UNKNOWN


def _language_of_kernel_file(file: str, suffix: str, text: str) -> FileLanguage:
    if content.is_lisp(text):
        return LISP
    if is_wrapped(text):
        return OPENCL_IN_LITERALS
    is_named_like_prose = re.match(_NOT_SOURCE, os.path.basename(file))
    if is_named_like_prose and not (content.has_kernel_code(text) or content.has_functions(text)):
        return UNKNOWN
    if content.is_host_code(text) and (signs_in(text) or not suffix.endswith("pp")):
        return HOST_C
    return OPENCL_CXX if suffix.endswith("pp") else OPENCL


def _kernel_language(text: str, listed: tuple[str, ...]) -> FileLanguage | None:
    """The language of a file whose own code is kernel code, though its suffix does not say so."""
    if not (signs_in(text) or content.has_qualifiers(text) or metal.mentions_metal(text)):
        return None
    parts = CFamilyText(text)
    if _is_metal(parts):
        return METAL
    if not (content.has_qualifiers(parts.code) or content.has_kernel_keyword(parts.code)):
        return None
    if content.has_host_words(parts):
        return None
    if not re.search(_CXX_CODE, parts.code):
        return OPENCL
    # The kernel languages of other vendors look like C++ for OpenCL, so that is never a guess.
    return OPENCL_CXX if listed_for(listed, "clc++") else None


def _is_metal(parts: CFamilyText) -> bool:
    """Whether a file is Metal. One without Metal's includes counts only if it has no code in another language."""
    includes = (start for start, end in parts.includes if metal.is_library_include(parts.text[start:end]))
    if any(not any(start <= at < end for start, end in parts.stringified) for at in includes):
        return True
    if content.has_qualifiers(parts.code) or metal.has_other_languages(parts.code):
        return False
    return metal.mentions_metal(parts.code)


def listed_for(listed: tuple[str, ...], *languages: str) -> tuple[str, ...]:
    return tuple(name for name in listed if language_for(name).name in languages)


def standards_for(language: str, listed: tuple[str, ...]) -> tuple[str, ...]:
    """The listed standards that fit a language, or else its default, since one list serves a whole tree."""
    if language == "opencl":
        return listed_for(listed, "opencl", "clc++") or listed_for(listed, "c") or ("auto",)
    if language in CUDA_LANGUAGES:
        return listed_for(listed, language) or listed_for(listed, *CUDA_LANGUAGES) or (language,)
    return listed_for(listed, language) or ("clc++1.0" if language == "clc++" else language,)
