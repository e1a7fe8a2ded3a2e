"""The functions and statements of a file, found from its brackets.

Suppressions and the comparison with a revision need them in every language, and also in code that could not be parsed.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Final, NamedTuple, TypeAlias

from asspace.driver.run import LintRun
from asspace.model.tokens import Source
from asspace.preprocess.text import locate
from asspace.workspace.embedded import unwrap
from asspace.workspace.kernel_text import CFamilyText, with_line_feeds, without_comments

Statement: TypeAlias = tuple[str, ...]
"""The tokens between two semicolons or braces."""

_TOKEN: Final = re.compile(r"\w+|\S")
_FUNCTION_HEAD: Final = (
    r"\)(?:\s*(?:(?:const|volatile|noexcept|override|final|mutable|try|[A-Z_]\w*)\b|&))*+"
    r"\s*(?:(?:->|requires\b).*|:.*\}\s*)?\Z"
)
_SCOPE_HEAD: Final = r"\b(?:struct|class|union|enum|namespace)\s+(?:\w+\s*\([^;]*\)\s*(?=\w+\s*\Z))"
_INITIALISER_HEAD: Final = r"(?:[=,(]|\)\s*(?:noexcept\s*)?:(?!:).*[\w>])\s*\Z"
"""Matches the text before braces that hold a value, such as a default argument or a member's initialiser."""


class FunctionExtent(NamedTuple):
    name: str
    """Every word before a parenthesis in the function's head, so it includes attributes and macros."""
    start: int
    end: int


class Place(NamedTuple):
    """A place in terms that outlast edits elsewhere. Outside a function, its line counts as the statement."""

    function: str
    statement: Statement
    token: int
    """The token's index in the statement."""
    before: tuple[Statement, ...] = ()
    after: tuple[Statement, ...] = ()
    """`before` and `after` hold the function's other statements, the nearest first."""


class _Program:
    """A file or a kernel string. Offsets are those of its own text."""

    def __init__(self, source: Source) -> None:
        self._anchors = source.host_offsets or ((0, 0),)
        self._text = CFamilyText(with_line_feeds(source.text))
        self.functions = list(_functions(self._text))

    def in_file(self, function: FunctionExtent) -> FunctionExtent:
        name, start, end = function
        return FunctionExtent(name, locate(self._anchors, start), locate(self._anchors, end - 1) + 1)

    def statements(self, start: int, end: int) -> tuple[Statement, ...]:
        return tuple(tuple(_TOKEN.findall(text)) for text in re.split(r"[;{}]", self._text.code[start:end]))

    def place(self, host_offset: int) -> Place | None:
        """Returns the place of an offset, or None if it lies outside functions or in a directive or a string."""
        ends = [*(own for own, _ in self._anchors[1:]), len(self._text.text)]
        for (own, host), own_end in zip(self._anchors, ends, strict=True):
            offset = own + host_offset - host
            if own <= offset < own_end and not self._text.code[offset].isspace():
                for name, start, end in self.functions:
                    if start <= offset < end:
                        *before, opening = self.statements(start, offset)
                        statement, *after = self.statements(start, end)[len(before) :]
                        return Place(name, statement, len(opening), tuple(reversed(before)), tuple(after))
        return None


class FileOutline:
    def __init__(self, run: LintRun, file: str) -> None:
        self._lines = run.texts.lines(file)
        real_path = run.texts.real_path
        jobs = [job for job, _ in run.units if real_path(job.file) == real_path(file)]
        sources = list(dict.fromkeys(job.source for job in jobs if job.source and job.is_embedded))
        if not sources or file in run.read or not all(job.is_embedded for job in jobs):
            sources.append(Source(file, unwrap(self._lines.text)))
        self._programs = list(map(_Program, sources))
        self.statements_of = cache(self._statements_of)

    @cached_property
    def functions(self) -> list[FunctionExtent]:
        """Returns the functions in the order of the file, and with the file's offsets."""
        found = (program.in_file(function) for program in self._programs for function in program.functions)
        return sorted(found, key=lambda function: function.start)

    def place(self, offset: int) -> Place:
        if found := next(filter(None, (program.place(offset) for program in self._programs)), None):
            return found
        line = self._lines.line(self._lines.number(offset))
        return Place("", _tokens(line), len(_tokens(self._lines.before(offset))))

    def _statements_of(self, name: str) -> Counter[Statement]:
        """The statements of all the functions with a name. For the empty name, they are the lines of the file."""
        if not name:
            return Counter(map(_tokens, self._lines.text.splitlines()))
        named = ((program, each) for program in self._programs for each in program.functions if each.name == name)
        return Counter(statement for program, each in named for statement in program.statements(*each[1:]))


def _tokens(line: str) -> Statement:
    return tuple(_TOKEN.findall(without_comments(line).removeprefix("\ufeff")))


class _Nesting(NamedTuple):
    head: int = 0
    """The offset at which the current declaration starts."""
    depth: int = 0
    """The number of open braces, without those of namespaces and classes."""
    name: str = ""
    """The name of the function whose body is open, if any."""


def _functions(text: CFamilyText) -> Iterator[FunctionExtent]:
    """Yields the outermost functions.

    Each branch of a conditional starts with the same braces open, and the first branch counts.
    """
    code, state = text.code, _Nesting()
    conditionals: list[list[_Nesting]] = []
    for mark in re.finditer(r"(?m)^[ \t]*#[ \t]*(if|el|endif)|[;{}]", text.tokens):
        if mark[1] == "if":
            conditionals.append([state])
        elif mark[1] == "el" and conditionals:
            conditionals[-1].append(state)
            opening = conditionals[-1][0]
            state = opening if opening.depth or opening.head == state.head else _Nesting(mark.end())
        elif mark[1] == "endif" and conditionals:
            _, *ends = conditionals.pop()
            state = ends[0] if ends and ends[0].depth else state
        elif mark[1] or code[mark.start()] != mark[0]:
            continue
        elif not state.depth:
            state = _after(mark, state.head, code)
        else:
            state = state._replace(depth=state.depth + (mark[0] == "{") - (mark[0] == "}"))
            if state.name and not state.depth:
                yield FunctionExtent(state.name, mark.end() - len(code[state.head : mark.end()].lstrip()), mark.end())
                state = _Nesting(mark.end())


def _after(mark: re.Match[str], start: int, code: str) -> _Nesting:
    """The state after a semicolon or brace that is outside every function."""
    if mark[0] == "{":
        head = code[start : mark.start()].strip()
        if re.search(_INITIALISER_HEAD, head, re.DOTALL):
            return _Nesting(start, 1)
        if re.search(_FUNCTION_HEAD, head, re.DOTALL) and not re.search(_SCOPE_HEAD, head):
            return _Nesting(start, 1, " ".join(re.findall(r"\b(\w++)\s*+\(", head) or _TOKEN.findall(head)))
    return _Nesting(mark.end())
