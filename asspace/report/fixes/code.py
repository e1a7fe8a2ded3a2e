"""Statements and declarations, found by text searches, since code that no build takes cannot be parsed."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Final, NamedTuple

from asspace.model.diagnostics import Span
from asspace.preprocess.text import CHARACTER, INCLUDES, STRING, Directive, Text, locate
from asspace.workspace.kernel_text import Range, functions_in

NAME: Final = r"\b[A-Za-z_]\w*"
_STATEMENT_WORDS: Final = frozenset({"return", "else", "case", "goto", "sizeof", "do"})
_DECLARED = rf"(?:(?P<type>\w+)(?:\s+|\s*[*&][\s*&]*+)|[,}}(]\s*\*[\s*]*|\}}\s*)(?=(?P<name>{NAME})\s*(?:[=,;\[()]|\Z))"
_RECORD = r"\b(?:struct|union)\b([\s\w]*)\{((?:[^{}]|\{[^{}]*\})*+)\}([^;]*)"
_ATTRIBUTE = r"__attribute__\s*\(\((?!\s*_*(?:address_space|opencl_))(?:[^()]|\([^()]*\))*\)\)"


class Code:
    """A source without its comments, and the parts of it that some build may compile but no check has read."""

    def __init__(self, text: Text, taken: int, gaps: Iterable[Span], edit: int | None = None) -> None:
        self.text, self._taken, self._gaps = text, taken, gaps
        self.edited = None if edit is None else locate(tuple((there, here) for here, there in text.anchors), edit)
        """The offset of the edit in the clean text, if it lies in this source."""
        self.declarations_of = cache(self._declarations_of)

    @cached_property
    def _unread(self) -> list[Span]:
        """Returns the parts that no check has read.

        The alternatives to a branch that holds the edit are left out, since no build has both.
        """
        text = self.text
        first: dict[int, int] = {}
        for number, following in sorted(text.next_branch.items()):
            first[following] = first.setdefault(number, number)
        extents = {each: range(text.directives[each].start, text.end_of_branch(each)) for each in text.next_branch}
        holding = {first[each]: each for each, extent in extents.items() if (self.edited or -1) in extent}
        alternatives = [extent for each, extent in extents.items() if holding.get(first[each], each) != each]
        branches = [
            text.span(extent.start, extent.stop)
            for number, extent in extents.items()
            if _sets_default(text, number) or not (self._taken >> number & 1 or text.directives[number].operand == "0")
            if not any(extent.start in other for other in alternatives)
        ]
        return [*branches, *self._gaps]

    @cached_property
    def _tokens(self) -> str:
        """Returns the text with blanks for directives, literals, and attributes that name no space."""
        return _blanked(rf"(?m)^[^\S\n]*#.*|{STRING}|{CHARACTER}|{_ATTRIBUTE}", self.text.clean)

    @cached_property
    def _plain(self) -> str:
        """Returns `_tokens` without the braces that open an initialiser, so that each `;` or `{` ends a statement."""
        return _blanked(r"(?<=[=,])\s*\{[\s{]*", self._tokens)

    @cached_property
    def _functions(self) -> list[Range]:
        return functions_in(self._tokens)

    def _directive_at(self, offset: int) -> re.Match[str] | None:
        return re.compile(r"[^\S\n]*(#.*)").match(self.text.clean, self.text.clean.rfind("\n", 0, offset) + 1)

    def unread_word(self, start: int, end: int) -> Span | None:
        """The first word between two offsets that no check has read. Directives between code do not count."""
        directive = self._directive_at(start)
        text = self.text.clean if directive and end <= directive.end() else self._plain
        words = (self.text.span(*word.span()) for word in re.compile(r"\w+").finditer(text, start, end))
        return next((at for at in words if any(span.start <= at.start < span.end for span in self._unread)), None)

    def function_at(self, offset: int) -> Range | None:
        index = bisect_right(self._functions, (offset + 1,))
        return self._functions[index - 1] if index and offset < self._functions[index - 1][1] else None

    def statement_at(self, offset: int) -> "Statement":
        """Returns the directive, the function head, or the statement (without nested ones) that holds an offset."""
        if directive := self._directive_at(offset):
            return Statement(self, *directive.span(1), directive[1])
        plain = self._plain
        start = 1 + max(plain.rfind(mark, max(0, offset - 10_000), offset) for mark in ";{")
        following = re.compile(r"[;{]|\Z").search(plain, offset)
        end = following.start() if following else offset
        start = min(offset, end - len(plain[start:end].lstrip()))
        return Statement(self, start, end, plain[start:end])

    def mentions(self, name: str, within: Range | None = None) -> Iterator[int]:
        clean = self.text.clean
        found = re.compile(rf"{name}(?<!\w{name})\b").finditer(clean, *(within or (0, len(clean))))
        return (match.start() for match in found)

    def _declarations_of(self, name: str) -> list["TextDeclaration"]:
        """Finds a name's declarations.

        A struct's type includes its members, since an initialiser sets them without naming them.
        """
        statements = dict.fromkeys(map(self.statement_at, self.mentions(name)))
        found = [each for statement in statements for each in statement.declarations() if each.name == name]
        for record in re.finditer(_RECORD, self._tokens) if found else ():
            if name in re.findall(NAME, f"{record[1]} {record[3]}"):
                found.append(
                    TextDeclaration(
                        self.statement_at(record.start()), name, record.span(), without_subscripts(record[2]), False
                    )
                )
        return found

    def body(self, function: Range) -> Range:
        return self._tokens.index("{", function[0]), function[1]

    def includes(self, function: Range | None) -> list[Directive]:
        """Returns the include directives in a function's body, or all of them if no function is given."""
        start, end = self.body(function) if function else (0, len(self.text.clean))
        return [each for each in self.text.directives if each.name in INCLUDES and start <= each.start < end]

    def defines(self, name: str) -> bool:
        """Whether this code has its own function or type with a name."""
        return any(
            self._tokens.startswith("{", each.statement.end) or not (each.function or "(" in each.statement.text)
            for each in self.declarations_of(name)
            if not each.is_parameter
        )


def without_subscripts(text: str) -> str:
    """Removes subscripts, since an index is a number whatever it is made of."""
    return re.sub(r"\[[^\[\]]*\]", " ", text)


def _blanked(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda found: " " * len(found[0]), text)


def _sets_default(text: Text, number: int) -> bool:
    """Whether a directive opens `#ifndef X`, `#define X value`, for which the host may give another value."""
    directive, following = text.directives[number], text.directives[number + 1 : number + 2]
    tested = re.fullmatch(r"(?:ifndef |if ! ?defined ?\(? ?)(\w+) ?\)?", f"{directive.name} {directive.operand}")
    is_defined = tested and following and re.match(rf"{tested[1]}\b\s*\S", following[0].operand)
    return bool(is_defined) and text.next_branch[number] == number + 2


class Statement(NamedTuple):
    code: Code
    start: int
    end: int
    text: str

    @property
    def macro(self) -> str | None:
        definition = re.match(r"\s*#\s*define\s+(\w+)", self.text)
        return definition[1] if definition else None

    def _parameters_and_words(self) -> tuple[set[str], list[list[str]]]:
        """Returns a macro's parameters and the words of its body, each split into the parts that `##` joins."""
        if not (parts := re.match(r"#\s*define\s+\w+(\([^()]*\))?(.*)", self.text)):
            return set(), []
        parameters = set(re.findall(NAME, (parts[1] or "").replace("...", " __VA_ARGS__")))
        return parameters, [re.findall(r"\w+", word) for word in re.findall(r"\w+(?:\s*##\s*\w+)*", parts[2])]

    def drops_an_argument(self) -> bool:
        parameters, words = self._parameters_and_words()
        return bool(parameters.difference(*words))

    def spellings(self) -> Iterator[str]:
        """Yields patterns for the names in a macro's body. A parameter beside `##` may be anything."""
        parameters, words = self._parameters_and_words()
        patterns = ("".join(r"\w*" if part in parameters else part for part in word) for word in words)
        return (pattern for pattern in patterns if pattern != r"\w*")

    def declarations(self) -> Iterator["TextDeclaration"]:
        """Yields a declaration for each name that the statement may declare."""
        text = self.text
        if macro := self.macro:
            yield TextDeclaration(self, macro, (self.start, self.end), text.partition(macro)[2], False)
        for found in re.finditer(_DECLARED, "" if text.startswith("#") else text):
            if found["type"] not in _STATEMENT_WORDS:
                before, after = text[: found.end()], text[found.end("name") :].lstrip()
                is_parameter = before.count("(") > before.count(")")
                own = re.split(r"[(,]" if is_parameter else r"\}", before)[-1]
                type_ = own if is_parameter else before.partition("=")[0] + found[0]
                extent = self.start + len(before) - len(own.lstrip()), self.start + found.end("name")
                yield TextDeclaration(self, found["name"], extent, type_ + after * after.startswith("("), is_parameter)


class TextDeclaration(NamedTuple):
    statement: Statement
    name: str
    extent: Range
    """The range from the start of the type to the end of the name."""
    meaning: str
    """The text that gives the declared name's type, or a macro's value."""
    is_parameter: bool

    @property
    def function(self) -> Range | None:
        return self.statement.code.function_at(self.extent[1] - 1)

    @property
    def is_program_variable(self) -> bool:
        """Whether this is a program-scope variable or a struct's member, whose space may be implicit."""
        is_variable = not (self.statement.macro or self.is_parameter or re.search(r"\(|\btypedef\b", self.meaning))
        return is_variable and self.function is None

    def is_visible(self, user: Code, function: Range | None) -> bool:
        """Whether the name is visible in a function of `user`, or outside any.

        A file that is included in a function shares that function's names.
        """
        code, around = self.statement.code, self.function
        if around and ((code is user and around == function) or (function is None and code.includes(around))):
            return True
        is_local = self.is_parameter or (around is not None and code.body(around)[0] < self.extent[1])
        return bool(self.statement.macro) or not is_local
