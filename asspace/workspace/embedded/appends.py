"""What one statement of a host assigns or adds to a variable that holds text."""

import re
from collections.abc import Iterator, Sequence
from typing import Final, TypeAlias

from asspace.workspace.embedded import lists, templates
from asspace.workspace.embedded.choices import Piece, Restart, SideEffect, rewritten
from asspace.workspace.embedded.excerpt import Excerpt
from asspace.workspace.embedded.joining import StringReader, format_fields

Additions: TypeAlias = list[tuple[str, Piece]]
"""Pieces in order, each with the variable that it is added to. An empty name means any variable."""

EXITS: Final = frozenset({"return", "continue", "break", "throw", "raise"})
_METHODS: Final = re.compile(
    r"(?i)(?:append|write|print|add|push|emplace|extend)(?:_?(?:str|string|back|all|(?P<format>f|format)|(?P<line>ln|line)))?"
)
_FUNCTIONS: Final = re.compile(
    r"(?i)str[ln]?cat(?:_s)?|(?P<format>(?:sn?|f)printf(?:_s)?)|(?:f?print|write)(?P<line>ln)?"
)
_COPIES: Final = frozenset({"strcpy", "strncpy", "strlcpy", "strcpy_s", "sprintf", "snprintf", "sprintf_s"})


class Appends:
    def __init__(self, reader: StringReader) -> None:
        self._reader, self._code = reader, reader.code
        self._glued = lists.joined_without_separator(reader.code)

    def of(self, start: int, end: int) -> Additions:
        code = self._code
        mark = code.find(start, end, "=", ":=", "+=", "*=", "<<", "{")
        if mark < end:
            return [] if code[mark].text == "{" else self._assignment(start, mark, end)
        if (opener := code.find(start, end, "(")) < end:
            return self._call(start, opener, end)
        is_declaration = end - start > 1 and code[end - 1].kind == "name" and code[end - 2].text not in EXITS
        return [(code[end - 1].text, Restart())] if is_declaration else []

    def _variable(self, start: int, end: int) -> str:
        """The name that ends a range, with the objects that it is a member of."""
        code = self._code
        end = min(code.find(start, end, ":"), end)
        first = max(start, end - 1)
        while first - 2 >= start and code[first - 1].text in (".", "->"):
            first -= 2
        return code.spelling(first, end) if code[end - 1].kind == "name" else code.spelling(start, end)

    def _assignment(self, start: int, mark: int, end: int) -> Additions:
        code, variable = self._code, self._variable(start, mark)
        opener = code.find(mark, end, "(")
        printed = self._call(mark + 1, opener, end) if code[opener - 1].text.endswith("printf") else []
        if any(target for target, _ in printed):
            return printed
        length = mark - start
        is_addition = code[mark].text not in ("=", ":=")
        if not is_addition and code.spelling(mark + 1, mark + 1 + length) == variable:
            is_addition = code[mark + 1 + length].text in code.syntax.concatenation
            mark += (length + 1) * is_addition
        if code.spelling(mark + 1, mark + 4 + length) == f"append({variable},":
            return [(variable, piece) for piece in self._lines(mark + 2, first=1)]
        if code[mark + 1].text == "[" and code.after(mark + 1) == end:
            pieces = self._lines(mark + 1)
        else:
            pieces = self._reader.value(mark + 1, end)
        self._reader.assignments[code[start + length - 1].text] += 1
        return [(variable, piece) for piece in (pieces if is_addition else [Restart(), *pieces])]

    def _lines(self, opener: int, first: int = 0) -> list[Piece]:
        """The pieces for the items of a list, with a line break at the end since more items may be appended."""
        runs = lists.runs(lists.items(self._reader, opener)[first:])
        pieces = [piece for run in runs for piece in (Restart(), *run)][1:]
        return [*pieces, self._line_break(self._code.after(opener) - 1)] if pieces else []

    def _call(self, start: int, opener: int, end: int) -> Additions:
        code = self._code
        name = opener - 1 - (code[opener - 1].text == "!")
        callee, arguments = code[name].text, code.arguments(opener)
        is_method = code[name - 1].text in (".", "->") and code[name - 2].text != "fmt"
        if is_method and _METHODS.fullmatch(callee):
            variable = self._variable(start, name - 1)
            return [(variable, piece) for piece in self._chain(name, end)]
        if is_method and (callee in ("clear", "Clear", "Reset", "setLength") or (callee == "str" and arguments)):
            return [(self._variable(start, name - 1), Restart())]
        function = _FUNCTIONS.fullmatch(callee)
        if (function or callee in _COPIES) and len(arguments) > 1 and not is_method:
            return self._output(callee, arguments, is_macro=name < opener - 1, closer=code.after(opener) - 1)
        if code[start].text in EXITS:
            return []
        if name > start and code[name - 1].kind == "name" and len(arguments) == 1:
            return [(callee, piece) for piece in (Restart(), *self._reader.value(*arguments[0]))]
        receiver = self._variable(start, name - 1) if is_method else ""
        return [("", SideEffect(code[start].start, code[start].end, receiver))]

    def _chain(self, name: int, end: int) -> Iterator[Piece]:
        """The pieces that a chain such as `append(a).append(b)` adds."""
        code = self._code
        while name < end and code[name + 1].text == "(" and (method := _METHODS.fullmatch(code[name].text)):
            arguments, closer = code.arguments(name + 1), code.after(name + 1) - 1
            if code[name + 2].text == "[":
                yield from self._lines(name + 2)
            elif method["format"] and arguments:
                yield from rewritten(self._reader.value(*arguments[0]), format_fields)
            elif arguments:
                yield from self._reader.value(arguments[0][0], arguments[-1][1])
            if method["line"] or self._adds_item(name):
                yield self._line_break(closer)
            name = closer + 2

    def _adds_item(self, name: int) -> bool:
        """Whether a method adds an item to a list. The host is taken to join the items with line breaks."""
        code, method = self._code, self._code[name].text.lower()
        is_list = method in ("add", "push_back", "emplace_back", "push") or (
            method == "append" and code.syntax.condition_end == ":"
        )
        is_character = code[name + 2].is_string and len(code[name + 2].value.text) == 1
        return is_list and not is_character and code[name - 2].text not in self._glued

    def _output(self, callee: str, arguments: Sequence[tuple[int, int]], *, is_macro: bool, closer: int) -> Additions:
        """The additions of a call such as `strcat(text, ...)`, `sprintf(text + n, ...)` or `write!(text, ...)`."""
        code, (start, end), rest = self._code, arguments[0], arguments[1:]
        names = [each.text for each in code.lexemes[start:end] if each.kind == "name" and each.text != "mut"]
        if not names:
            return []
        if "printf" in callee or is_macro:
            written = next((each for each in rest if any(code[at].is_string for at in range(*each))), rest[-1])
            pieces = rewritten(
                self._reader.value(*written), templates.brace_fields if is_macro else templates.percent_fields
            )
        else:
            pieces = [
                piece
                for each in (rest[:1] if callee.startswith("str") else rest)
                for piece in self._reader.value(*each)
            ]
        if callee.endswith("ln"):
            pieces.append(self._line_break(closer))
        restarts = callee in _COPIES and end - start == 1 and code[start - 3].text != "+="
        return [(names[0], piece) for piece in ([Restart(), *pieces] if restarts else pieces)]

    def _line_break(self, index: int) -> Excerpt:
        return Excerpt.invented(self._code[index].start, self._code[index].end, "\n")
