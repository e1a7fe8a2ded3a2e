"""Text searches that tell kernel code from the host code, comments and strings around it. Nothing is parsed."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Final, Literal, NamedTuple, TypeAlias

Range: TypeAlias = tuple[int, int]

_COMMENT = r"//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)"
_COMMENTS = re.compile(_COMMENT)
_DIRECTIVE = r"[ \t\ufeff]*+#(?:[^\\\n]++|\\(?:\r?\n)?)*+"
OPEN_LINE: Final = r'(?:(?<==)|(?<== ))"(?=[ \t]*\r?\n)'
"""Matches a string that opens at the end of a line. It is not C: a build step makes a literal up to `";`."""
OPEN_LINE_END: Final = r'"(?=[ \t]*;[ \t]*(?:\r?\n|//|\Z))'
_NOT_CODE = rf"""(?x) {_COMMENT} | \#[ \t]*(?P<directive>include|error|warning|pragma)\b[^\n]* | '(?:\\.|[^'\\\n])'
    | R"(?P<delimiter>[^\s()\\]{{0,16}})\((?P<raw>(?s:.*?))\)(?P=delimiter)"
    | (?-x:{OPEN_LINE})(?P<lines>(?s:.*?))(?:{OPEN_LINE_END}|\Z)
    | "(?P<quoted>(?:\\\r\n|\\(?s:.)|[^"\\\n])*+)"
"""
STRINGIFIER: Final = r"(?i)stringi[fz]"
_STRINGIFIER_DEFINITION = r"#[ \t]*define[ \t]+(\w+)\([^)\n]*\)[^\n#;]*#[ \t]*\w"
_KERNEL_HEAD = re.compile(r"\s*(?:__)?kernel\s+void\b")
_DEVICE_FUNCTION = r"__device__\s[^;{}()\[\]=]{0,100}\w\s*\([^;{}]{0,1000}\{[^}]{0,1000}threadIdx"
_LAMBDA = re.compile(r"(?:[^;{]*?[,(])??\s*\[[^\[\];{]*\][^;{]*\{")
"""Matches arguments whose first block is the body of a lambda."""
_KEYWORDS = frozenset({"for", "if", "while", "switch", "return"})

_POINTER = r"(?:\s+[\w$%{}@]+){1,5}\s*[*\[]"
# Each pattern starts with fixed text, since a search for one that does not is many times slower.
_SIGNS: Final[dict[str, Literal["OpenCL", "CUDA", "Metal"]]] = {
    r"__kernel\s+(?:void|__attribute)": "OpenCL",
    r"kernel\s+(?:__attribute\w*\s*\([^;{]{0,300}?\)\s*)?void\s+[\w$%{}@]+\s*\(": "OpenCL",
    r"KERNEL\w{0,20}\s+void\s+\w+\s*\([^;{)]{0,1000}GLOBAL": "OpenCL",
    rf"__(?:global|local|constant){_POINTER}": "OpenCL",
    r"get_(?:global|local|group)_id\s*\(\s*(?!(?:\)|u?int|unsigned|size_t|cl_uint|const))": "OpenCL",
    r"barrier\s*\(\s*CLK_": "OpenCL",
    r"__global__\s[^;{}=\"]{0,100}\bvoid\b": "CUDA",
    r"threadIdx\.[xyz]": "CUDA",
    r"using\s+namespace\s+metal\b": "Metal",
    r"threadgroup_barrier\s*\(\s*(?:metal::)?mem_flags": "Metal",
    r"thread_position_in_(?:grid|threadgroup)\b": "Metal",
}


class Sign(NamedTuple):
    """A few words that only kernel code has."""

    offset: int
    language: str


def without_comments(text: str) -> str:
    return _COMMENTS.sub(" ", text)


def code_lines(text: str) -> int:
    """How many lines are not blank, comments or directives."""
    code = re.sub(rf"\n{_DIRECTIVE}", "", "\n" + _COMMENTS.sub(_blank, with_line_feeds(text)))
    return code.count("\n") - len(re.findall(r"\n[^\S\n]*+(?!\S)", code))


def with_line_feeds(text: str) -> str:
    """Replaces each lone carriage return with a line feed, which keeps all offsets."""
    return re.sub(r"\r(?!\n)", "\n", text)


def with_line_breaks(stringified: str) -> str:
    r"""Turns `\n` outside literals into a line break, as a stringifying macro does. All offsets are kept."""
    breaks = {"\\n": " \n", "\\t": "  "}
    return re.sub(
        r"""(?x) "(?:\\.|[^"\\\n])*+" | '\\?.' | \\[nt]""", lambda found: breaks.get(found[0], found[0]), stringified
    )


def signs_in(text: str) -> list[Sign]:
    """The signs of kernel code in a text, including those in its comments and strings."""
    found = ((match.start(), language) for sign, language in _SIGNS.items() for match in re.finditer(sign, text))
    return sorted(Sign(offset, language) for offset, language in found if _starts_word(text, offset))


def _starts_word(text: str, offset: int) -> bool:
    r"""Whether a word starts here, and is no member as in `item.get_global_id`. An escaped `\n` separates words."""
    return re.search(r"(?:(?<!\\)\w|\.|->|::)\Z", text[max(0, offset - 2) : offset]) is None


def functions_in(code: str) -> list[Range]:
    """The outermost braces that follow a parameter list, each from the start of its declaration."""
    blocks: list[Range] = []
    declaration = depth = 0
    for mark in re.finditer(r"(\)[\s\w]*+)?\{|[};]", code):
        if depth:
            depth += mark[0].endswith("{") - (mark[0] == "}")
            if not depth:
                blocks.append((declaration, mark.end()))
        elif mark[1]:
            depth = 1
        if not depth:
            declaration = mark.end()
    return blocks


def _blank(match: re.Match[str]) -> str:
    found = match[0]
    return re.sub(r"[^\n]", " ", found) if "\n" in found else " " * len(found)


class CFamilyText:
    """A text with the comments, strings and brackets of C, taken apart. Every view keeps the offsets."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.strings: list[Range] = []
        """The contents of the string literals."""
        self.raw_strings: list[Range] = []
        self.includes: list[Range] = []
        """The `#include` lines outside comments and strings."""
        self.tokens = re.sub(_NOT_CODE, self._note_string, text)
        """The text with blanks for comments and strings."""

    def _note_string(self, match: re.Match[str]) -> str:
        for group in ("raw", "lines", "quoted"):
            if match[group] is not None:
                self.strings.append(match.span(group))
        if match["raw"] is not None:
            self.raw_strings.append(match.span("raw"))
        if match["directive"] == "include":
            self.includes.append(match.span())
        return _blank(match)

    @cached_property
    def stringified(self) -> list[Range]:
        """The arguments of the macros that make strings of code.

        Such a macro is known by its definition or name, or by one use with a kernel's head, or with statements in which
        there is a sign of a kernel. CUDA's `threadIdx` is no such sign, since kernels pass blocks of code to macros.
        """
        signs = [sign.offset for sign in signs_in(self.tokens) if not self.tokens.startswith("threadIdx", sign.offset)]
        signs = sorted([*signs, *(word.start() for word in re.finditer(_DEVICE_FUNCTION, self.tokens))])
        stringifiers = set(re.findall(_STRINGIFIER_DEFINITION, self.tokens))
        if not (signs or stringifiers or "stringi" in self.tokens.lower() or re.search(r"kernel\s+void", self.tokens)):
            return []
        calls = list(self._calls())
        claimed: Range = (0, 0)
        for name, (start, end), has_statements in calls:
            # Inner calls come first, so that `build(context, TEXT(...))` names the macro and not the function.
            if _KERNEL_HEAD.match(self.tokens, start):
                stringifiers.add(name)
                claimed = start, end
            elif has_statements and not start < claimed[0] < end:
                has_sign = bisect_right(signs, start - 1) < bisect_right(signs, end)
                if re.search(STRINGIFIER, name) or (has_sign and not _LAMBDA.match(self.tokens, start, end)):
                    stringifiers.add(name)
                    claimed = start, end
        return sorted(arguments for name, arguments, _ in calls if name in stringifiers)

    @cached_property
    def code(self) -> str:
        """What a compiler would read as code, outside directives."""
        pieces: list[str] = []
        done = 0
        for start, end in self.stringified:
            if start >= done:
                pieces += self.tokens[done:start], re.sub(r"[^\n]", " ", self.tokens[start:end])
                done = end
        return re.sub(f"(?m)^{_DIRECTIVE}", _blank, "".join(pieces) + self.tokens[done:])

    def _calls(self) -> Iterator[tuple[str, Range, bool]]:
        """Yields each call's name, argument range and whether it holds statements, ordered by where the calls end."""
        opened: list[tuple[str, int]] = []
        last_statement = -1
        for mark in re.finditer(r"\b(\w++)\s*+\(|[();{]", self.tokens):
            if mark[0].endswith("("):
                opened.append((mark[1] or "", mark.end()))
            elif mark[0] != ")":
                last_statement = mark.start()
            elif opened:
                name, start = opened.pop()
                if name and name not in _KEYWORDS:
                    yield name, (start, mark.start()), last_statement >= start
