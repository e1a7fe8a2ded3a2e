"""Text that a host builds over several statements, with its conditions and loops among them.

Each variable that is assigned or appended to within a function gives one series of pieces. The body of a loop counts
once. Calls are not followed: one that may add to the text stands for unknown statements.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import Final

from asspace.workspace.embedded import conditions
from asspace.workspace.embedded.appends import EXITS, Additions, Appends
from asspace.workspace.embedded.choices import Alternative, HostChoice, Piece, Restart, SideEffect
from asspace.workspace.embedded.conditions import ALWAYS, HostCondition
from asspace.workspace.embedded.joining import StringReader

_MAX_NESTING = 60
_MAX_CALLS = 3
_MAX_FALLS = 64
_LOOPS: Final = frozenset({"for", "foreach", "while", "loop", "with", "using", "lock", "synchronized"})
_BLOCKS: Final = frozenset({"do", "try", "finally", "unsafe"})
_HANDLERS: Final = frozenset({"catch", "except"})


def built_texts(reader: StringReader, sign: re.Pattern[str]) -> list[list[Piece]]:
    """The texts that a file builds in variables. A function is read only if one of its strings matches `sign`."""
    builder = _TextBuilder(reader, sign)
    builder.function(0, len(reader.code.lexemes))
    return builder.texts


def _by_variable(additions: Additions) -> dict[str, list[Piece]]:
    """Groups additions by variable. A call may add to any variable except its own receiver, as in `s.reserve()`."""
    series: dict[str, list[Piece]] = {"": []}
    calls: list[SideEffect] = []
    seen: dict[str, int] = {}
    for variable, piece in [*additions, *((variable, None) for variable in dict(additions))]:
        if not variable:
            calls += [piece] if isinstance(piece, SideEffect) else []
            continue
        pieces = series.setdefault(variable, [])
        pieces += (call for call in calls[seen.get(variable, 0) :][-_MAX_CALLS:] if call.receiver != variable)
        seen[variable] = len(calls)
        pieces += [] if piece is None else [piece]
    series[""] += calls[-_MAX_CALLS:]
    return series


def _chosen(branches: Sequence[tuple[HostCondition, Additions]]) -> Additions:
    series = [(condition, _by_variable(additions)) for condition, additions in branches]
    variables = dict.fromkeys(variable for _, each in series for variable in each if variable)
    if not variables:
        return [("", piece) for _, each in series for piece in each[""]][:1]
    return [
        (variable, HostChoice([Alternative(condition, each.get(variable, each[""])) for condition, each in series]))
        for variable in variables
    ]


class _TextBuilder:
    def __init__(self, reader: StringReader, sign: re.Pattern[str]) -> None:
        self.texts: list[list[Piece]] = []
        self._reader, self._code = reader, reader.code
        self._nesting = 0
        self._signs = [
            at for at, each in enumerate(reader.code.lexemes) if each.is_string and sign.search(each.value.text)
        ]
        self._appends = Appends(reader)

    def function(self, start: int, end: int) -> set[str]:
        """Collects the texts of a body that runs at another time. Returns the outer variables that it may add to."""
        if bisect_left(self._signs, start) == bisect_left(self._signs, end):
            return {""}
        series = _by_variable(self._block(start, end)[0])
        for pieces in series.values():
            starts = [0, *(index for index, piece in enumerate(pieces) if isinstance(piece, Restart))]
            self.texts += (pieces[first:last] for first, last in zip(starts, [*starts[1:], len(pieces)], strict=True))
        return {
            variable
            for variable, pieces in series.items()
            if variable and not any(isinstance(each, Restart) for each in pieces)
        }

    def _block(self, at: int, end: int, *, until: tuple[str, ...] = ()) -> tuple[Additions, int]:
        additions: Additions = []
        if self._nesting > _MAX_NESTING:
            return additions, end
        self._nesting += 1
        while at < end and not (until and self._code[at].text.startswith(until)):
            if self._code[at].text != "if":
                own, at = self._statement(at, end)
                additions += own
                continue
            branches, at, exits = self._branches(at, end)
            if exits and any(not isinstance(piece, SideEffect) for _, piece in branches[0][1]):
                rest, at = self._block(at, end, until=until)
                branches.append((ALWAYS, rest))
            additions += _chosen(branches)
        self._nesting -= 1
        return additions, at

    def _body(self, at: int, end: int) -> tuple[Additions, int]:
        """Reads one statement as the body of a loop or branch. Returns its additions and the index after it."""
        if self._nesting > _MAX_NESTING:
            return [], end
        self._nesting += 1
        if self._code[at].text == "if":
            branches, at, _ = self._branches(at, end)
            result = _chosen(branches), at
        else:
            result = self._statement(at, end)
        self._nesting -= 1
        return result

    def _statement(self, at: int, end: int) -> tuple[Additions, int]:
        code, word = self._code, self._code[at].text
        if word == "{":
            return self._block(at + 1, code.after(at) - 1)[0], code.after(at)
        if word.startswith("#if"):
            return self._host_conditional(at, end)
        if (
            word in (";", "}", "else", ":")
            or code[at].kind == "directive"
            or (word in _BLOCKS and code[at + 1].text in ("{", ":"))
        ):
            return [], at + 1
        if (
            word in _LOOPS
            and code[at + 1].text not in ("namespace", "=", ".")
            and (body := self._header(at, end)[1]) < end
        ):
            additions, after = self._body(body, end)
            rounds = SideEffect(code[at].start, code[at].end, adds_statements=False)
            return [*additions, *((variable, rounds) for variable in dict(additions) if variable)], after
        if word in _HANDLERS and (body := self._header(at, end)[1]) < end:
            additions, after = self._body(body, end)
            return _chosen([(HostCondition(f"{word} {at}"), additions)]), after
        if word == "switch" and code[body := self._header(at, end)[1]].text == "{":
            return self._switch(at, body), code.after(body)
        last = self._end_of_statement(at, end)
        return self._simple(at, last), max(at + 1, last + (code[last].text == ";"))

    def _end_of_statement(self, at: int, end: int) -> int:
        """The index of a statement's semicolon, or the index after the body of a definition."""
        code, is_value = self._code, False
        for index in code.outermost(at, end):
            word = code[index].text
            is_value |= word in ("=", "+=", ":=", "<<", "return")
            if word == ";":
                return index
            if word == "{" and (not is_value or code[code.after(index) - 2].text in (";", "}")):
                return code.after(index)
        return end

    def _header(self, at: int, end: int) -> tuple[int, int]:
        """Where the condition after a keyword ends, and where its body starts."""
        code, mark = self._code, self._code.syntax.condition_end
        if mark == ")":
            opener = at + 1 + (code[at + 1].text in ("constexpr", "await"))
            body = code.after(opener) if code[opener].text == "(" else at + 1
            return body, body
        stop = code.find(at, end, mark, *(() if code.syntax.layout == "lines" else (";",)))
        return stop, stop + (code[stop].text == ":")

    def _branches(self, at: int, end: int) -> tuple[list[tuple[HostCondition, Additions]], int, bool]:
        """Reads an `if`. Returns its branches, its end, and whether it is one branch that leaves the outer block."""
        code, branches = self._code, []
        while True:
            stop, body = self._header(at, end)
            condition = conditions.parse(code, at + 1, stop, self._reader.assignments)
            additions, at = self._body(body, end)
            branches.append((condition, additions))
            following = at + (code[at].text == ";")
            if following < end and code[following].text in ("elif", "elseif"):
                at = following
            elif following >= end or code[following].text != "else":
                words = code.outermost(body + 1, at - 1) if code[body].text == "{" else ()
                exits = any(code[each].text in EXITS and code[each - 1].text in (";", "}") for each in words)
                return branches, at, exits and len(branches) == 1
            elif code[following + 1].text == "if":
                at = following + 1
            else:
                additions, at = self._body(following + 1 + (code[following + 1].text == ":"), end)
                return [*branches, (ALWAYS, additions)], at, False

    def _host_conditional(self, at: int, end: int) -> tuple[Additions, int]:
        code, branches = self._code, []
        while at < end and code[at].text != "#endif":
            keyword, test = code[at].text, code[at].value.text.partition(code[at].text[1:])[2].strip()
            condition = ALWAYS if keyword == "#else" else ~ALWAYS if test == "0" else HostCondition(f"#{test}")
            additions, at = self._block(at + 1, end, until=("#el", "#endif"))
            branches.append((~condition if keyword.endswith("ndef") else condition, additions))
        return _chosen(branches), at + (at < end)

    def _switch(self, at: int, body: int) -> Additions:
        """Reads a `switch`. A case that may fall through also has the additions of the cases after it."""
        code, end = self._code, self._code.after(body) - 1
        subject = conditions.parse(code, at + 1, body, self._reader.assignments).subject or str(at)
        labels = [index for index in code.outermost(body + 1, end) if code[index].text in ("case", "default")]
        branches, default, values = [], [], []
        falling: list[Additions] = []
        for label, following in zip(labels, [*labels[1:], end], strict=False):
            colon = code.find(label, following, ":", "->")
            values.append(HostCondition(subject, " ".join(each.text for each in code.lexemes[label + 1 : colon])))
            if colon + 1 < following:
                additions = self._block(colon + 1, following)[0]
                for earlier in falling:
                    earlier += additions
                falling = [*falling, additions][-_MAX_FALLS:] if self._falls_through(colon, following) else []
                if all(value.value for value in values):
                    branches.append((conditions.any_of(values), additions))
                else:
                    default = [(ALWAYS, additions)]
                values = []
        return _chosen(branches + default)

    def _falls_through(self, colon: int, end: int) -> bool:
        """Whether control goes on from a case to the next. In Go and Swift that takes a keyword."""
        words = {each.text for each in self._code.lexemes[colon + 1 : end]}
        if self._code.syntax.condition_end != ")":
            return "fallthrough" in words
        return self._code[colon].text == ":" and words.isdisjoint({*EXITS, "goto"})

    def _simple(self, start: int, end: int) -> Additions:
        effect = SideEffect(self._code[start].start, self._code[start].end)
        return [*((variable, effect) for variable in sorted(self._bodies(start, end))), *self._appends.of(start, end)]

    def _bodies(self, start: int, end: int) -> set[str]:
        """Reads the blocks within a statement, such as those of functions, classes and lambdas."""
        variables: set[str] = set()
        while start < end:
            if self._code[start].text == "{":
                variables |= self.function(start + 1, self._code.after(start) - 1)
                start = self._code.after(start)
            else:
                start += 1
        return variables
