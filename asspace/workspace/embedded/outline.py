"""Tells a string that is an OpenCL, CUDA or Metal program from prose, another GPU language, or a piece of a function.

The judgement rests on the outline of the text: what is left outside all brackets. That of a program is a
series of declarations, of which at least one defines a function. Statements or sentences, if read as
declarations at program scope, would raise false alarms.
"""

import re
from itertools import accumulate

from asspace.workspace import metal

_COMMENT_OR_STRING = re.compile(r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])'""", re.DOTALL)
_OPENCL = re.compile(
    r"\b(?:__kernel|kernel\s+void|__global|__local|__constant|get_(?:global|local|group)_id|CLK_[A-Z]+_MEM_FENCE)\b"
    r"(?!\s*(?:=|->|\.))"
)
_PYOPENCL_MARK = "//CL//"
_OTHER_LANGUAGE = re.compile(
    r"""
      \b__(?:global|device|shared|constant)__\b | \b(?:thread|block)Idx\b        # CUDA and HIP
    | \bmetal_stdlib\b | \bmetal:: | \[\[\s*(?:buffer|texture|thread)           # Metal
    | \b(?:device|threadgroup)(?:\s+\w+){1,3}\s*[*&]
    | \#\s*version\s+\d | \bgl_[A-Z] | \bnumthreads\s*\(\s*\d                   # GLSL and HLSL
    | \b(?:sycl|std):: | \b(?:template\s*<|namespace\s+\w+\s*[{;])              # C++
    """,
    re.VERBOSE,
)
_PIECE = re.compile(
    r"""
      ^[ \t]*[#%][ \t]*(?P<keyword>[a-z]+)\b(?:\\\r?\n|[^\n])*
    | \{%-?\s*(?P<tag>\w+)[^\n]{0,200}?%\} | \{\#[^\n]{0,200}?\#\}
    | (?P<word>(?:\w|@\w+@|\$\{[^{}]*\}|\{\{[^{};,\n]*\}\})+)
    | (?P<mark>[^\s\\])
    """,
    re.VERBOSE | re.MULTILINE,
)
_STATEMENT_WORDS = frozenset({"if", "else", "for", "while", "do", "switch", "return"})

# In an outline, `w` is a word, and an opening bracket stands for all up to its partner.
_INITIALISER = re.compile(r"=[^;]*")
_FUNCTION_DEFINITION = re.compile(r"w\**w\(+(?:w\(?)*\{")
_DEFINITION = re.compile(r"(?m)^[ \t]*#[ \t]*define[ \t]+\w|\b(?:typedef|struct|enum|_*constant)\s[^;]*;")
_DIRECTIVE = re.compile(r"(?m)^[ \t]*#(?:\\\r?\n|[^\n])*")
_STATEMENT = re.compile(r"(?<![.>:\w])(?:get_(?:global|local|group)_id\s*\(\s*[\d$]|\w*barrier\s*\(\s*CLK_)")
"""Matches calls that can only stand in the body of a function."""
_STARTS_STATEMENT = re.compile(r"\s*(?:[{}*]|(?:[\w${}.]+\s+){0,5}?[\w${}.]+\s*[-+*=(\[;,{])")
_NOT_IN_DECLARATIONS = re.compile(r"[^w*,;(\[{]|w{10}")
_NOT_IN_CXX_DECLARATIONS = re.compile(r"[^w*&,;:<>~(\[{]|w{12}|[^{;]\Z")
_CUDA_FUNCTION = r"\b__(?:global|device)__\s[^;{}]{0,2000}\)[\w\s]*\{"
_NOT_METAL = re.compile(r"\b(?:__kernel|__global|__global__|get_(?:global|local|group)_id)\b|`")
_PLACEHOLDER = re.compile(r"\$\{[^{}]*\}|\{\{[^{};,\n]*\}\}|@\w+@")
_CXX_SIGNS = re.compile(r"\btemplate\s*<[^<>]*>|(?<=\boperator)\s*[^\w\s(]+")
"""Matches a template's parameters and an operator's sign, which are left out of the outline."""


def without_comments_and_strings(text: str) -> str:
    return _COMMENT_OR_STRING.sub(" ", text)


def is_opencl(text: str) -> bool:
    code = without_comments_and_strings(text)
    if _OTHER_LANGUAGE.search(code) or not (_OPENCL.search(code) or _PYOPENCL_MARK in text):
        return False
    if _STATEMENT.search(_DIRECTIVE.sub("", code).partition("{")[0]):
        return False
    outline = _INITIALISER.sub("", _outline(code))
    return _FUNCTION_DEFINITION.search(outline) is not None and not _NOT_IN_DECLARATIONS.search(outline)


def is_cuda(text: str) -> bool:
    """Whether a text is a whole CUDA or HIP program, which defines a kernel or a device function."""
    code = _PLACEHOLDER.sub("w", _DIRECTIVE.sub("", without_comments_and_strings(text)))
    if not re.search(_CUDA_FUNCTION, code) or _OPENCL.search(code) or "`" in code:
        return False
    return _is_cxx_program(code)


def is_metal(text: str) -> bool:
    """Whether a text is a whole Metal program, which defines a function."""
    whole = without_comments_and_strings(text)
    if not metal.mentions_metal(whole) or _NOT_METAL.search(code := _DIRECTIVE.sub("", whole)):
        return False
    if not re.search(r"\)[\w\s]*\{", code):
        return False
    return _is_cxx_program(_PLACEHOLDER.sub("w", whole))


def _is_cxx_program(code: str) -> bool:
    outline = _INITIALISER.sub("", _outline(_CXX_SIGNS.sub("", code)))
    return bool(outline) and _depth_at_end(code) == 0 and not _NOT_IN_CXX_DECLARATIONS.search(outline)


def _depth_at_end(code: str) -> int:
    """The number of braces still open at the end, following the first branch of each conditional."""
    depth, later = 0, list[bool]()
    for piece in _PIECE.finditer(code):
        if (keyword := piece["keyword"] or "").startswith("if"):
            later.append(False)
        elif later and keyword in ("else", "elif", "endif"):
            later[-1:] = [True] * (keyword != "endif")
        elif not any(later):
            depth += (piece["mark"] == "{") - (piece["mark"] == "}")
    return depth


def is_program(text: str) -> bool:
    return is_opencl(text) or is_cuda(text) or is_metal(text)


def has_whole_kernel(text: str) -> bool:
    return ("kernel" in text or "__global__" in text) and is_whole_statements(text) and is_program(text)


def has_loose_statements(text: str) -> bool:
    """Whether a branch, a loop, a return or a store to an element stands outside all brackets."""
    return re.search(r"(?:^|[;{])(?:!|w\[+[-+*/|&^]?=)", _outline(without_comments_and_strings(text))) is not None


def ends_statement(text: str) -> bool:
    """Whether a text ends at a place where a statement may begin."""
    code = _DIRECTIVE.sub("", without_comments_and_strings(text).replace("${...}", ";")).rstrip()
    in_parentheses = code.rfind("(") > code.rfind(")")
    return not code or (
        code[-1] in ";{}" and not in_parentheses and not re.search(r"(?:\$\{[^{}]*\}|=\s*\{)\Z", code[-200:])
    )


def is_whole_statements(text: str) -> bool:
    """Whether a text consists of whole statements or declarations. An empty text counts."""
    code = without_comments_and_strings(text)
    is_balanced = all(code.count(opener) == code.count(closer) for opener, closer in ("()", "{}", ("#if", "#endif")))
    return is_balanced and ends_statement(text) and not re.match(r"\s*(?:[;{}]|else\b|#\s*el)", code)


def completion(text: str) -> tuple[str, str] | None:
    """What to put before and after a piece of a kernel to make a program of it, if it is one.

    Functions that it leaves open are closed. Statements that it starts with are put in a kernel.
    """
    code = without_comments_and_strings(text)
    if _OTHER_LANGUAGE.search(code) or not (_OPENCL.search(code) or _PYOPENCL_MARK in text):
        return None
    braces = [piece["mark"] for piece in _PIECE.finditer(code) if piece["mark"] in ("{", "}")]
    depths = [0, *accumulate(1 if brace == "{" else -1 for brace in braces)]
    has_conditionals = re.search(r"(?m)^[ \t]*[#%][ \t]*el(?:se|if)", code)
    if is_opencl(text):
        is_open = depths[-1] > 0 and not has_conditionals and ends_statement(text)
        return "", _closing(depths[-1]) if is_open else ""
    if not (ends_statement(text) and _STATEMENT.search(code) and _STARTS_STATEMENT.match(_DIRECTIVE.sub("", code))):
        return None
    if code.count("(") != code.count(")") or "`" in code:
        return None
    for opened in (-min(depths), 1 - min(depths)):
        inside = next((at for at, depth in enumerate(depths) if depth + opened == 0), len(depths))
        before, after = "kernel void ${part}() " + "{ ${};\n" * opened, _closing(depths[-1] + opened)
        is_body = inside < len(depths) or not re.search(r"\bkernel\s+void\b|__kernel", code)
        if opened and is_body and is_opencl(before + text + after):
            return before, after
    return None


def _closing(depth: int) -> str:
    return "\n${}; }" * depth


def is_declarations(text: str) -> bool:
    """Whether a text defines macros, types, constants or functions, but is not known to be an OpenCL program."""
    code = without_comments_and_strings(text)
    if metal.mentions_metal(code) and not _NOT_METAL.search(code):
        return bool(_DEFINITION.search(code)) and _is_cxx_program(f"{code}\n;")
    if _OTHER_LANGUAGE.search(code) or is_opencl(text):
        return False
    outline = _INITIALISER.sub("", _outline(code))
    if _NOT_IN_DECLARATIONS.search(outline) or outline[-1:] not in ("", ";", "{"):
        return False
    return bool(_DEFINITION.search(code) or _FUNCTION_DEFINITION.search(outline))


def _outline(code: str) -> str:
    """The outline of some code, or "" if it closes what it did not open. `#else` restores the depth at `#if`."""
    outline = []
    depth = 0
    depths_at_if = []
    for piece in _PIECE.finditer(code):
        keyword = piece["keyword"] or piece["tag"] or ""
        if keyword in ("if", "ifdef", "ifndef"):
            depths_at_if.append(depth)
        elif keyword in ("else", "elif", "endif"):
            if not depths_at_if:
                return ""
            if keyword == "endif":
                depths_at_if.pop()
            else:
                depth = depths_at_if[-1]
        elif word := piece["word"]:
            if depth == 0:
                outline.append("!" if word in _STATEMENT_WORDS else "w")
        elif mark := piece["mark"]:
            if depth == 0:
                outline.append(mark)
            depth += (mark in "([{") - (mark in ")]}")
            if depth < 0:
                return ""
    return "".join(outline)
