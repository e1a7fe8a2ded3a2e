"""Whether code that no check reads may depend on an edit.

A second check shows that an edit is right for the builds that were checked. Other builds take other `#if` branches, or
have other strings joined to this one. An edit is right for those too if their extra code neither uses what the edit
declares, nor gives another address space to anything that this meets. That is decided on the text, and errs towards
"it may".
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Final, NamedTuple

from asspace.model.diagnostics import Edit, Span
from asspace.preprocess.text import INCLUDES, Text
from asspace.workspace.kernel_text import Range, functions_in

_SPACE = r"\b(?:__)?(?:global|local|constant|private|generic)\b|\baddress_space\b|\bopencl_\w+"
_NAME = r"(?<![\w.])[A-Za-z_]\w*|(?<=\.)[A-Za-z_]\w*"
_STATEMENT_WORDS: Final = frozenset({"return", "else", "case", "goto", "sizeof", "do"})
_TYPE_WORDS = r"(?:u?(?:char|short|int|long)|float|double|half)\d*|void|const|volatile|unsigned|struct|restrict|if|for"
_DECLARED = (
    r"(?:(?P<type>\w+)(?:\s+|\s*[*&][\s*&]*+)|[,}(]\s*\*[\s*]*|\}\s*)(?=(?P<name>[A-Za-z_]\w*)\s*(?:[=,;\[()]|\Z))"
)


class Code:
    """A source without its comments, and the parts of it that some build may compile but no check has read."""

    def __init__(self, text: Text, taken: int, gaps: Iterable[Span]) -> None:
        self.text, self._taken, self._gaps = text, taken, gaps

    @cached_property
    def _unread(self) -> list[Span]:
        text = self.text
        branches = [
            text.span(directive.start, text.end_of_branch(number))
            for number, directive in enumerate(text.directives)
            if number in text.next_branch
            and (_sets_default(text, number) or not (self._taken >> number & 1 or directive.operand == "0"))
        ]
        return [*branches, *self._gaps]

    @cached_property
    def _plain(self) -> str:
        """With semicolons in place of the directives."""
        return re.sub(r"(?m)^[^\S\n]*#.*", lambda line: ";" * len(line[0]), self.text.clean)

    @cached_property
    def _functions(self) -> list[Range]:
        return functions_in(re.sub(r"(?m)^[^\S\n]*#.*", lambda line: " " * len(line[0]), self.text.clean))

    def is_unread(self, offset: int) -> bool:
        at = self.text.span(offset, offset).start
        return any(span.start <= at < span.end for span in self._unread)

    def offset_of(self, at: Span) -> int | None:
        """The place in the clean text of a place in the file, if it lies in this source."""
        anchors = self.text.anchors
        for (here, there), end in zip(anchors, [*(here for here, _ in anchors[1:]), len(self.text.clean)], strict=True):
            if there <= at.start < there + end - here:
                return here + at.start - there
        return None

    def function_at(self, offset: int) -> Range | None:
        index = bisect_right(self._functions, (offset + 1,))
        return self._functions[index - 1] if index and offset < self._functions[index - 1][1] else None

    def statement_at(self, offset: int) -> "Statement":
        """A directive, a statement without those nested in it, or the head of a function."""
        clean, plain = self.text.clean, self._plain
        if plain[offset] != clean[offset]:
            start, end = clean.rfind("\n", 0, offset) + 1, clean.find("\n", offset) % (len(clean) + 1)
        else:
            start = 1 + max(plain.rfind(mark, max(0, offset - 10_000), offset) for mark in ";{")
            following = re.compile(r"[;{]|\Z").search(plain, offset)
            end = following.start() if following else offset
        return Statement(self, start, end)

    def mentions(self, name: str, within: Range | None = None) -> Iterator[int]:
        clean = self.text.clean
        found = re.compile(rf"{name}(?<!\w{name})\b").finditer(clean, *(within or (0, len(clean))))
        return (match.start() for match in found)

    def unread_includes(self, within: Range | None) -> Iterator[int]:
        start, end = within or (0, len(self.text.clean))
        includes = (each.operand_start for each in self.text.directives if each.name in INCLUDES)
        return (offset for offset in includes if start <= offset < end and self.is_unread(offset))


def _sets_default(text: Text, number: int) -> bool:
    """`#ifndef X`, `#define X value`: the host may give another value."""
    directive, following = text.directives[number], text.directives[number + 1 : number + 2]
    tested = re.fullmatch(r"(?:ifndef |if ! ?defined ?\(? ?)(\w+) ?\)?", f"{directive.name} {directive.operand}")
    is_defined = tested and following and re.match(rf"{tested[1]}\b\s*\S", following[0].operand)
    return bool(is_defined) and text.next_branch[number] == number + 2


class Statement(NamedTuple):
    code: Code
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.code.text.clean[self.start : self.end]

    @property
    def macro(self) -> str | None:
        definition = re.match(r"\s*#\s*define\s+(\w+)", self.text)
        return definition[1] if definition else None

    def declarations(self) -> Iterator[tuple[str, str]]:
        """Each name that it may declare, with the text that says what its type or value is."""
        text = self.text
        if macro := self.macro:
            yield macro, text.partition(macro)[2]
        elif not text.lstrip().startswith("#"):
            for found in re.finditer(_DECLARED, text):
                if found["type"] not in _STATEMENT_WORDS:
                    before, after = text[: found.end()], text[found.end() + len(found["name"]) :].lstrip()
                    is_parameter = before.count("(") > before.count(")")
                    own = re.split(r"[(,]", before)[-1] if is_parameter else before.partition("=")[0] + found[0]
                    yield found["name"], own + (after if after.startswith("(") else "")


class Program:
    """The sources of one unit. `elsewhere` gives the project's other kernel code that has a name in it."""

    def __init__(self, sources: Sequence[Code], elsewhere: Callable[[str], Iterable[Code]]) -> None:
        self._sources, self._elsewhere = sources, elsewhere

    def unread_use(self, code: Code, offset: int, edit: Edit) -> Span | None:
        """A place in unread code that may depend on an edit at an offset of one of the sources."""
        function, edited = code.function_at(offset), code.statement_at(offset)
        is_in_body = function is not None and "{" in code.text.clean[function[0] : offset]
        declared = [name for name, _ in edited.declarations()]
        if is_in_body:
            shared, own = [], declared
        elif function:
            shared, own = declared[:1], [*_declared_at(edited, offset), "return"]
        else:
            shared, own = declared if "(" not in edited.text else declared[:1], []
        uses = [edited]
        for user, at in self._uses(code, function, own, shared):
            if user.is_unread(at):
                return user.text.span(at, at + 1)
            uses.append(user.statement_at(at))
        for source in self._sources if shared else (code,):
            for at in source.unread_includes(None if shared else function):
                if not shared or not source.text.clean.startswith("<", at):
                    return source.text.span(at, at + 1)
        return self._other_meaning(uses, inserted=set(re.findall(_NAME, edit.text)))

    def _uses(
        self, code: Code, function: Range | None, own: list[str], shared: list[str]
    ) -> Iterator[tuple[Code, int]]:
        """The mentions of the function's `own` names and of `shared` ones, also by way of macros and typedefs."""
        for name in own:
            yield from ((code, at) for at in code.mentions(name, function))
            for macro, source, at in self._macros_with(name):
                if macro not in own and any(code.mentions(macro, function)):
                    yield source, at
                    own.append(macro)
        for name in shared:
            strangers = [other for other in self._elsewhere(name) if not _defines(other, name)]
            for source in (*self._sources, *strangers):
                for at in source.mentions(name):
                    yield source, at
                    statement = source.statement_at(at)
                    derived = (each for each, type_ in statement.declarations() if name in re.findall(_NAME, type_))
                    shared += (each for each in derived if each not in shared)

    def _macros_with(self, name: str) -> Iterator[tuple[str, Code, int]]:
        for source in self._sources:
            for directive in source.text.directives:
                if directive.name == "define" and name in directive.operand:
                    macro, parameters, body = re.split(r"(\([^()]*\)|\s|\Z)", directive.operand, maxsplit=1)
                    if name in re.findall(_NAME, body) and name not in re.findall(_NAME, parameters):
                        yield macro, source, directive.operand_start

    def _other_meaning(self, uses: Iterable[Statement], inserted: set[str]) -> Span | None:
        """An unread definition of a name in these statements, where the name may have to do with a space."""
        seen: dict[tuple[str, Code, Range | None], tuple[bool, Span | None]] = {}

        def follow(name: str, user: Statement) -> tuple[bool, Span | None]:
            """Whether the name may have to do with a space, and if so an unread definition on which that rests."""
            key = (name, user.code, user.code.function_at(user.end - 1))
            if name in inserted or re.fullmatch(_TYPE_WORDS, name):
                return name in inserted, None
            if key not in seen:
                seen[key] = False, None
                has_space, unread, inherited = False, None, None
                for definition, at, meaning in self._definitions(*key):
                    has_space |= bool(re.search(_SPACE + (r"|\*\s*\Z" if definition.macro else r"|\*"), meaning))
                    if definition.code.is_unread(at):
                        unread = unread or definition.code.text.span(at, at + 1)
                    for part in re.findall(_NAME, meaning):
                        found, place = follow(part, definition)
                        has_space, inherited = has_space or found, inherited or place
                seen[key] = has_space, (unread or inherited) if has_space else None
            return seen[key]

        places = (follow(name, use)[1] for use in dict.fromkeys(uses) for name in _names_used(use))
        return next(filter(None, places), None)

    def _definitions(self, name: str, code: Code, function: Range | None) -> list[tuple[Statement, int, str]]:
        """Those that a function can see: in this program, or else in the code that the host may join to it."""

        def within(sources: Iterable[Code]) -> list[tuple[Statement, int, str]]:
            return [
                (statement, at, meaning)
                for source in sources
                for at in source.mentions(name)
                if (statement := source.statement_at(at)).macro or _is_visible(source, at, code, function)
                for declared, meaning in statement.declarations()
                if declared == name and (statement.macro or source is code or not _is_parameter(statement, at))
            ]

        return within(self._sources) or within(self._elsewhere(name))


def _declared_at(head: Statement, offset: int) -> list[str]:
    """The parameter whose declaration holds an offset, if any."""
    rest = re.split(r"[,)]", head.code.text.clean[offset : head.end])[0]
    return [] if "(" in rest and "(" not in head.text[: offset - head.start] else re.findall(_NAME, rest)[-1:]


def _names_used(statement: Statement) -> list[str]:
    """What stands in a subscript is a number, whatever it is made of."""
    return re.findall(_NAME, re.sub(r"\[[^\[\]]*\]", " ", statement.text))


def _is_visible(source: Code, at: int, user: Code, function: Range | None) -> bool:
    around = source.function_at(at)
    if around is None or (source is user and around == function):
        return True
    before = source.text.clean[around[0] : at]
    return "{" not in before and before.count("(") == before.count(")")


def _is_parameter(statement: Statement, at: int) -> bool:
    before = statement.text[: at - statement.start]
    return before.count("(") > before.count(")")


def _defines(code: Code, name: str) -> bool:
    """Whether other code has its own function or type of that name, and so is another program."""
    statements = ((code.statement_at(at), at) for at in code.mentions(name))
    return any(
        name in dict(statement.declarations())
        and (code.text.clean.startswith("{", statement.end) or not code.function_at(at))
        and ("(" not in statement.text or code.text.clean.startswith("{", statement.end))
        and not _is_parameter(statement, at)
        for statement, at in statements
    )
