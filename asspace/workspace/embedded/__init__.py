"""Kernels inside host code, as sources that know where each of their characters stands in the host file.

    lexer, layout -> macros -> statements, lists, joining -> choices -> templates -> outline
    host code                  the pieces of each text       texts      placeholders  which are programs

`programs` runs these stages. A file without a kernel costs a text search, and imports none of them.
"""

import re
from collections.abc import Callable
from typing import Literal, TypeAlias

from asspace.model.tokens import Source
from asspace.workspace import metal
from asspace.workspace.cuda import runtime_in
from asspace.workspace.kernel_text import CFamilyText, Range, with_line_breaks, with_line_feeds

StringSyntax: TypeAlias = Literal[
    "c", "csharp", "go", "java", "javascript", "julia", "kotlin", "python", "rust", "swift", "wrapped"
]
"""The syntax of a file's string literals. A `wrapped` kernel file is only C strings, for a host to include."""

# A pattern that starts with fixed text is found several times faster than a choice of them.
_SIGNS_OF_KERNEL = (
    r"__(?:kernel|global|local|constant)\b",
    r"kernel\s+void",
    r"get_(?<![.>]get_)(?:global|local|group)_id",
    "CLK_[A-Z]+_MEM_FENCE",
    "//CL//",
)
_CUDA_KEYWORD = r"__(?:global|device)__\s"
_PYOPENCL_BUILDER = r"(?:Elementwise|Reduction|Scan)(?:Kernel|Template)\s*\("
_LEAD = r"(?s)\ufeff?(?:\s+|//[^\r\n]*|/\*.*?\*/)*+"


def kernels_in(file: str, text: str, syntax: StringSyntax, read: Callable[[str], str] | None = None) -> list[Source]:
    """The kernel programs in a file's strings. `read` gives the text of a header, or nothing if there is none."""
    has_builders = syntax == "python" and builds_with_pyopencl(text)
    if not (syntax == "wrapped" or has_builders or _has_signs(text, syntax)):
        return []

    from asspace.workspace.embedded import headers, programs

    if syntax == "wrapped":
        return [program.source(file) for program in programs.everything(text)]
    definitions = headers.definitions(file, text, read) if read and syntax == "c" else ""
    reader = programs.read(text, syntax, definitions)
    return [program.source(file) for program in programs.kernels(reader, has_builders=has_builders)]


def metal_body(file: str, text: str) -> Source | None:
    """The kernel that MLX makes of a Metal file, if the file holds only the statements of a kernel's body."""
    if re.search(metal.KERNEL_HEAD, text):
        return None

    from asspace.workspace.embedded import metal_bodies, outline
    from asspace.workspace.embedded.excerpt import Excerpt

    around = metal_bodies.completion(text) if outline.has_loose_statements(text) else None
    return Excerpt.of(text, 0, len(text)).enclosed(*around).source(file) if around else None


def _has_signs(text: str, syntax: StringSyntax) -> bool:
    """Whether a file may hold a kernel string. In C++, CUDA's keywords count only inside a string."""
    if any(re.search(sign, text) for sign in _SIGNS_OF_KERNEL) or metal.mentions_metal(text):
        return True
    if not re.search(_CUDA_KEYWORD, text):
        return False
    return syntax != "c" or any(re.search(_CUDA_KEYWORD, text[start:end]) for start, end in literals_in(text, "c"))


def language_of(program: Source, host_text: str) -> str:
    """The language of a kernel string. HIP looks like CUDA, so the runtime named by it or its host decides."""
    from asspace.workspace.embedded import outline

    if outline.is_metal(program.text):
        return "metal"
    return runtime_in(program.text) or runtime_in(host_text) or "cuda" if outline.is_cuda(program.text) else "opencl"


def declarations_in(file: str, text: str, syntax: StringSyntax) -> list[Source]:
    """The strings that hold only types, macros or helpers, which a host may put in front of a program."""
    if syntax == "wrapped" or (syntax == "c" and not _may_declare(text)):
        return []

    from asspace.workspace.embedded import programs

    return [each.source(file) for each in programs.declarations(programs.read(text, syntax))]


def _may_declare(text: str) -> bool:
    return any(re.search(r"define|typedef|[;{]", text[start:end]) for start, end in literals_in(text, "c"))


def literals_in(text: str, syntax: StringSyntax | None) -> list[Range]:
    """Where the contents of a file's strings lie. The text of an unknown language is read as C."""
    if syntax in ("c", "wrapped", None):
        parts = CFamilyText(text)
        return sorted(parts.strings + parts.stringified)

    from asspace.workspace.embedded import programs

    values = (lexeme.value for lexeme in programs.read(text, syntax).code.lexemes if lexeme.is_string)
    return sorted((value.offsets[0], value.offsets[-1] + 1) for value in values if value.text)


def builder_arguments(text: str) -> list[int]:
    """The offsets of the code strings that a Python file passes to PyOpenCL's kernel builders."""
    if not builds_with_pyopencl(text):
        return []

    from asspace.workspace.embedded import programs

    code = programs.read(text, "python").code
    calls = (opener for opener in code.closers if re.search(_PYOPENCL_BUILDER, code.spelling(opener - 1, opener + 1)))
    values = (each.value for call in calls for each in code.lexemes[call : code.after(call)])
    return [value.offsets[0] for value in values if re.search(r"[*;(\[]", value.text)]


def builds_with_pyopencl(text: str) -> bool:
    """Whether a file calls PyOpenCL's kernel builders, and not the classes of the same names in PyCUDA or CuPy."""
    if not ("Kernel" in text or "Template" in text) or not re.search(_PYOPENCL_BUILDER, text):
        return False
    return bool(re.search(r"(?i:opencl)|CL(?:Elementwise|Reduction|Generic)", text)) and not re.search(
        r"(?m)^\s*(?:import|from)\s+(?:pycuda|cupy)\b", text
    )


def is_wrapped(text: str) -> bool:
    """Whether a kernel file is wrapped in strings, or in a stringifying macro, for a host to include.

    No C program starts with a string or with statements in parentheses. A Lisp program may, but it has no semicolon at
    the end of a line of code.
    """
    if re.match(_LEAD + '(?:u8)?R?"', text):
        return re.search(r"[\w)\]];|#\s*define", text) is not None
    return bool(re.match(_LEAD + r"\w+\s*\(", text)) and _stringified_whole(text) is not None


def _stringified_whole(text: str) -> list[Range] | None:
    """If a file consists only of calls of a stringifying macro, returns their arguments."""
    parts = CFamilyText(text)
    return parts.stringified if parts.stringified and re.fullmatch(r"(?:\s*\w+\s*\(\s*\))+[\s;]*", parts.code) else None


def unwrap(text: str) -> str:
    """Blanks the `R"(` and `)"` or the macro around a wrapped kernel file, so that it can be read in place."""
    if not is_wrapped(text):
        return text
    text = with_line_feeds(text)
    pieces: list[str] = []
    done = 0
    arguments = _stringified_whole(text)
    for start, end in arguments or CFamilyText(text).raw_strings:
        pieces += _blank_code(text[done:start]), with_line_breaks(text[start:end]) if arguments else text[start:end]
        done = end
    return "".join(pieces) + _blank_code(text[done:]) if pieces else text


def _blank_code(text: str) -> str:
    """Replaces code with blanks, and keeps comments and directives."""
    return re.sub(r"(?ms)(//[^\n]*|/\*.*?\*/|^[ \t]*#[^\n]*)|\S", lambda found: found[1] or " ", text)
