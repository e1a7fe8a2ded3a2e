"""Whether code that no check reads may depend on an edit.

A second check shows that an edit is right for the builds that were checked. Other builds take other `#if` branches, or
have other strings joined to this one. An edit is right for those too if their extra code neither uses what the edit
declares, nor gives another address space to anything that this meets. That is decided on the text, and errs towards
"it may".
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Final, NamedTuple

from asspace.model.diagnostics import Span
from asspace.preprocess.text import CHARACTER, INCLUDES, STRING, Text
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

    def __init__(self, text: Text, taken: int, gaps: Iterable[Span], edit: int | None = None) -> None:
        self.text, self._taken, self._gaps = text, taken, gaps
        self.edited = None if edit is None else _offset_in(text, edit)
        """The place of the edit in the clean text, if it lies in this source."""
        self.declarations_of = cache(self._declarations_of)

    @cached_property
    def _unread(self) -> list[Span]:
        """Without the other branches of a conditional that holds the edit, since no build has both."""
        text, following = self.text, self.text.next_branch
        extents = {number: range(text.directives[number].start, text.end_of_branch(number)) for number in following}
        alternatives: list[range] = []
        for first in following.keys() - following.values() if self.edited else ():
            chain = [first]
            while following[chain[-1]] in following:
                chain.append(following[chain[-1]])
            if any(self.edited in extents[number] for number in chain):
                alternatives += (extents[number] for number in chain if self.edited not in extents[number])
        branches = [
            text.span(extent.start, extent.stop)
            for number, extent in extents.items()
            if _sets_default(text, number) or not (self._taken >> number & 1 or text.directives[number].operand == "0")
            if not any(extent.start in other for other in alternatives)
        ]
        return [*branches, *self._gaps]

    @cached_property
    def _tokens(self) -> str:
        """With blanks for directives and literals."""
        return _blanked(rf"(?m)^[^\S\n]*#.*|{STRING}|{CHARACTER}", self.text.clean)

    @cached_property
    def _plain(self) -> str:
        """Also without the braces that open an initialiser, so that each `;` or `{` ends a statement."""
        return _blanked(r"(?<=[=,])\s*\{[\s{]*", self._tokens)

    @cached_property
    def _functions(self) -> list[Range]:
        return functions_in(self._tokens)

    def _directive_at(self, offset: int) -> re.Match[str] | None:
        return re.compile(r"[^\S\n]*(#.*)").match(self.text.clean, self.text.clean.rfind("\n", 0, offset) + 1)

    def unread_word(self, start: int, end: int) -> Span | None:
        """The first word between two offsets that no check has read. Directives between code do not count."""
        text = self.text.clean if self._directive_at(start) else self._plain
        words = (self.text.span(*word.span()) for word in re.compile(r"\w+").finditer(text, start, end))
        return next((at for at in words if any(span.start <= at.start < span.end for span in self._unread)), None)

    def function_at(self, offset: int) -> Range | None:
        index = bisect_right(self._functions, (offset + 1,))
        return self._functions[index - 1] if index and offset < self._functions[index - 1][1] else None

    def statement_at(self, offset: int) -> "Statement":
        """A directive, a statement without those nested in it, or the head of a function."""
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

    def _declarations_of(self, name: str) -> list[tuple["Statement", int, str]]:
        statements = ((self.statement_at(at), at) for at in self.mentions(name))
        return [(each, at, type_) for each, at in statements for own, type_ in each.declarations() if own == name]

    def has_include(self, function: Range | None) -> bool:
        """The text of a file that is included there shares the function's names."""
        includes = (each.start for each in self.text.directives if each.name in INCLUDES)
        return function is not None and any(
            self.text.clean.index("{", function[0]) < at < function[1] for at in includes
        )

    def unread_includes(self, within: Range | None) -> Iterator[Span]:
        """At file scope, a system header is taken not to use the project's names."""
        start, end = within or (0, len(self.text.clean))
        for each in self.text.directives:
            is_own = each.name in INCLUDES and (within or not each.operand.startswith("<"))
            if is_own and start <= each.start < end and (place := self.unread_word(each.operand_start, each.end)):
                yield place


def _blanked(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda found: " " * len(found[0]), text)


def _offset_in(text: Text, at: int) -> int | None:
    ends = [*(here for here, _ in text.anchors[1:]), len(text.clean)]
    pieces = zip(text.anchors, ends, strict=True)
    return next((here + at - there for (here, there), end in pieces if there <= at < there + end - here), None)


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
    text: str

    @property
    def macro(self) -> str | None:
        definition = re.match(r"\s*#\s*define\s+(\w+)", self.text)
        return definition[1] if definition else None

    def spellings(self) -> Iterator[str]:
        """For a macro, patterns for the names in its body. A parameter beside `##` may be anything."""
        if parts := re.match(r"#\s*define\s+\w+(\([^()]*\))?(.*)", self.text):
            parameters = re.findall(_NAME, parts[1] or "")
            for word in re.findall(r"\w+(?:\s*##\s*\w+)*", parts[2]):
                if word not in parameters:
                    yield "".join(r"\w*" if part in parameters else part for part in re.findall(r"\w+", word))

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


class Program(NamedTuple):
    sources: Sequence[Code]
    """Those of one unit."""
    elsewhere: Callable[[str], Iterable[Code]]
    """The project's other kernel code that has a name in it."""
    includable: Callable[[str], Iterable[Code]]
    """The part of that which the unit may include in another build."""
    other_users: Callable[[str], Iterable[Code]]
    """The part which the host may join to the edited code, but which was not checked with it."""

    def unread_use(self, code: Code, offset: int, inserted: str) -> Span | None:
        """A place in unread code that may depend on an edit at an offset of one of the sources."""
        function, edited = code.function_at(offset), code.statement_at(offset)
        declared = [name for name, _ in edited.declarations()]
        if function and "{" in code.text.clean[function[0] : offset]:
            shared, own = [], declared
        elif function:
            shared, own = declared[:1], [*_declared_at(edited, offset), "return"]
        else:
            shared, own = declared if "(" not in edited.text else declared[:1], []
        uses = dict.fromkeys([edited, *self._uses(code, function, own, shared)])
        for use in uses:
            # No compiler minds the space of an operand of inline assembly.
            if not re.match(r"_*asm_*\b", use.text) and (place := use.code.unread_word(use.start, use.end)):
                return place
        for source in self.sources if shared else (code,):
            for place in source.unread_includes(None if shared else function):
                return place
        # What a function returns meets the type in its head.
        returning = ((use.code, use.code.function_at(use.start)) for use in uses if re.search(r"\breturn\b", use.text))
        heads = [user.statement_at(user.text.clean.index("{", at[0])) for user, at in returning if at]
        return self._other_meaning([*uses, *heads], set(re.findall(_NAME, inserted)))

    def _uses(self, code: Code, function: Range | None, own: list[str], shared: list[str]) -> Iterator[Statement]:
        """Those of the function's `own` names and of `shared` ones, also by way of macros and typedefs."""
        for name in own:
            yield from map(code.statement_at, code.mentions(name, function))
            for source in self.sources if code.has_include(function) else ():
                yield from (source.statement_at(at) for at in source.mentions(name) if not source.function_at(at))
            for definition in self._macros_with(name):
                if (macro := definition.macro) and macro not in own and any(code.mentions(macro, function)):
                    yield definition
                    own.append(macro)
        for name in shared:
            for source in (*self.sources, *self.other_users(name)):
                for statement in map(source.statement_at, source.mentions(name)):
                    yield statement
                    derived = (each for each, type_ in statement.declarations() if name in re.findall(_NAME, type_))
                    shared += (each for each in derived if each not in shared)
            for definition in self._macros_with(name):
                if (macro := definition.macro) and macro not in shared:
                    shared.append(macro)

    def _macros_with(self, name: str) -> Iterator[Statement]:
        """The definitions that have a name in their body, or that may paste it together with `##`."""
        for source in self.sources:
            for each in source.text.directives:
                if each.name == "define" and (name in each.operand or "##" in each.operand):
                    definition = source.statement_at(each.operand_start)
                    if any(re.fullmatch(pattern, name) for pattern in definition.spellings()):
                        yield definition

    def _pasted_functions(self, definition: Statement) -> Iterator[str]:
        for pattern in (each for each in definition.spellings() if "*" in each):
            for source in self.sources:
                yield from re.findall(rf"\b(?=[A-Za-z_]){pattern}(?=\s*\()", source.text.clean)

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
                    unread = unread or definition.code.unread_word(_start_of_declaration(definition, at), at + 1)
                    for part in (*re.findall(_NAME, meaning), *self._pasted_functions(definition)):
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
                for statement, at, meaning in source.declarations_of(name)
                if statement.macro or _is_visible(statement, at, code, function)
            ]

        return (own := within(self.sources)) + within(self.includable(name) if own else self.elsewhere(name))


def _start_of_declaration(statement: Statement, at: int) -> int:
    before = statement.text[: at - statement.start]
    return at - len(re.split(r"[(,]" if _is_parameter(statement, at) else r"\}", before)[-1].lstrip())


def _declared_at(head: Statement, offset: int) -> list[str]:
    """The parameter whose declaration holds an offset, if any."""
    rest = re.split(r"[,)]", head.text[offset - head.start :])[0]
    return [] if "(" in rest and "(" not in head.text[: offset - head.start] else re.findall(_NAME, rest)[-1:]


def _names_used(statement: Statement) -> list[str]:
    """What stands in a subscript is a number, whatever it is made of."""
    return re.findall(_NAME, re.sub(r"\[[^\[\]]*\]", " ", statement.text))


def _is_visible(declaration: Statement, at: int, user: Code, function: Range | None) -> bool:
    source, around = declaration.code, declaration.code.function_at(at)
    if around and ((source is user and around == function) or (function is None and source.has_include(around))):
        return True
    return not _is_parameter(declaration, at) and not (around and "{" in source.text.clean[around[0] : at])


def _is_parameter(statement: Statement, at: int) -> bool:
    before = statement.text[: at - statement.start]
    return before.count("(") > before.count(")")


def defines(code: Code, name: str) -> bool:
    """Whether some code has its own function or type of that name."""
    return any(
        code.text.clean.startswith("{", statement.end) or not (code.function_at(at) or "(" in statement.text)
        for statement, at, _ in code.declarations_of(name)
        if not _is_parameter(statement, at)
    )
