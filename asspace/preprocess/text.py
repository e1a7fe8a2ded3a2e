"""The first phases of translation: a file's text is spliced, freed of comments and cut at its directives.

Comments turn into as many blanks, so only line splices move anything. No token is made here, which is what
makes a branch that is not taken almost free.
"""

import re
from bisect import bisect_right
from functools import cache, cached_property
from typing import NamedTuple, TypeAlias

from asspace.model.diagnostics import Gap, Span
from asspace.model.tokens import Source
from asspace.preprocess import templates

Anchors: TypeAlias = tuple[tuple[int, int], ...]
"""Sorted pairs of an offset in a text and the matching offset in its file. The first starts at 0."""

STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
CHARACTER = r"'(?:[^'\\\n]++|\\.)*+'?"
RAW_STRING = r'(?:u8|[uUL])?R"(?P<delimiter>[^\s()\\]{0,16})\((?s:.*?)(?:\)(?P=delimiter)"|\Z)'
INCLUDES = frozenset({"include", "include_next", "import"})
INSERTIONS = INCLUDES | {"embed"}

_SPLICE = re.compile(r"\\[ \t]*+\n")
_DIRECTIVE = re.compile(r"\n[^\S\n]*+#[^\S\n]*+(\w*+)[^\S\n]*+(.*)")
_DIGRAPHS = {"<%": "{ ", "%>": " }", "<:": "[ ", ":>": " ]", "%:": " #", "%:%:": " ## "}
_OPENS = frozenset({"if", "ifdef", "ifndef"})
_CONTINUES = frozenset({"elif", "elifdef", "elifndef", "else"})


class Syntax(NamedTuple):
    """The settings that affect how a text is split into tokens."""

    is_cxx: bool = False
    placeholders: str = ""


class Directive(NamedTuple):
    name: str
    operand: str
    start: int
    """The offset at which the directive's line starts."""
    operand_start: int
    end: int


def locate(anchors: Anchors, offset: int) -> int:
    here, there = anchors[bisect_right(anchors, (offset + 1,)) - 1]
    return there + offset - here


@cache
def _comments_and_literals(syntax: Syntax, digraphs: bool) -> re.Pattern[str]:
    kinds = [r"//.*", r"/\*(?s:.*?)(?:\*/|\Z)", STRING, CHARACTER]
    if syntax.is_cxx:
        kinds += rf"\b{RAW_STRING}", r"\b\d[\w.]*+(?:'\w[\w.]*+)++"
    if syntax.placeholders:
        kinds.append(syntax.placeholders)
    if digraphs:
        kinds.append(r"<<|::|<%|%>|<:(?!:[^:>])|:>|%:%:|%:")
    return re.compile("|".join(kinds))


class Text:
    """A source that is ready for the lexer. Offsets refer to `clean`, and `span` maps them back to the file."""

    def __init__(self, source: Source, is_cxx: bool) -> None:
        self.source = source
        self.file = source.file
        self.gaps: list[Gap] = []
        text = source.text.replace("\r\n", " \n").replace("\r", "\n").replace("\ufeff", " ")
        text = self._splice(text)
        may_be_template = not is_cxx or bool(source.host_offsets)
        text, regions = templates.without_control(text) if may_be_template else (text, [])
        for start, end in regions:
            reason = "what this part of the template yields is known only to the host"
            self.gaps.append(Gap(self.span(start, end), "template condition", reason))
        self.syntax = Syntax(is_cxx, templates.placeholder_pattern(text) if may_be_template else "")
        digraphs = "<:" in text or ("%" in text and ("<%" in text or "%:" in text))
        self.clean = _comments_and_literals(self.syntax, digraphs).sub(self._simplify, text)
        self.directives = [
            Directive(match[1], match[2].rstrip(), match.start(), match.start(2) - 1, match.end() - 1)
            for match in _DIRECTIVE.finditer("\n" + self.clean)
        ]
        self.next_branch = self._pair_conditionals()
        """Maps the index of a branch's directive to that of the next. A missing `#endif` is one past the last."""

    def span(self, start: int, end: int) -> Span:
        return Span(self.file, locate(self.anchors, start), locate(self.anchors, max(start, end - 1)) + (end > start))

    def span_of(self, directive: Directive) -> Span:
        """The span of a directive's operand, or of the whole directive if it has none."""
        if directive.operand:
            return self.span(directive.operand_start, directive.operand_start + len(directive.operand))
        return self.span(self.clean.index("#", directive.start), directive.end)

    def end_of_branch(self, index: int) -> int:
        """Where the text of the branch that a directive opens ends, without its trailing blanks."""
        following = self.next_branch[index]
        end = self.directives[following].start if following < len(self.directives) else len(self.clean)
        start = self.directives[following - 1].start
        return start + len(self.clean[start:end].rstrip())

    def anchors_of(self, start: int, end: int) -> Anchors:
        """The anchors for the slice of `clean` from `start` to `end`."""
        anchors = self.anchors
        inside = anchors[bisect_right(anchors, (start + 1,)) : bisect_right(anchors, (end,))]
        return ((0, locate(anchors, start)), *[(here - start, there) for here, there in inside])

    def line(self, offset_in_file: int) -> int:
        return bisect_right(self._line_starts, offset_in_file) + 1

    @cached_property
    def _line_starts(self) -> list[int]:
        host = self._host_anchors()
        return [locate(host, match.end()) for match in re.finditer("\n", self.source.text)]

    def _host_anchors(self) -> Anchors:
        return ((0, 0), *self.source.host_offsets)

    def _splice(self, text: str) -> str:
        """Joins continued lines, and sets `anchors` for the result."""
        splices, removed = [(0, 0)], 0
        for match in _SPLICE.finditer(text):
            removed += len(match[0])
            splices.append((match.end() - removed, match.end()))
        self.anchors: Anchors = tuple(splices)
        if self.source.host_offsets:
            host, back = self._host_anchors(), tuple((there, here) for here, there in splices)
            breaks = sorted({here for here, _ in splices} | {locate(back, here) for here, _ in host})
            self.anchors = tuple((here, locate(host, locate(self.anchors, here))) for here in breaks)
        return _SPLICE.sub("", text) if removed else text

    def _simplify(self, match: re.Match[str]) -> str:
        found = match[0]
        if found[0] != "/":
            # Only a raw string holds line breaks, and none of its lines is a directive.
            return _DIGRAPHS.get(found) or found.replace("\n", " ")
        if found[1] == "*" and not found.endswith("*/", 2):
            start = match.start()
            self.gaps.append(
                Gap(self.span(start, match.end()), "syntax not understood", "this comment is never closed")
            )
        return " " * len(found)

    def _pair_conditionals(self) -> dict[int, int]:
        following: dict[int, int] = {}
        unclosed: list[int] = []
        for index, directive in enumerate(self.directives):
            name = directive.name
            if name in _OPENS:
                unclosed.append(index)
            elif name in _CONTINUES or name == "endif":
                if not unclosed:
                    self.gaps.append(
                        Gap(self.span_of(directive), "bad directive", f"#{name} has no #if", kind="partial")
                    )
                    continue
                following[unclosed.pop()] = index
                if name != "endif":
                    unclosed.append(index)
        for index in unclosed:
            following[index] = len(self.directives)
            directive = self.directives[index]
            self.gaps.append(
                Gap(self.span_of(directive), "bad directive", f"#{directive.name} has no #endif", kind="partial")
            )
        return following
