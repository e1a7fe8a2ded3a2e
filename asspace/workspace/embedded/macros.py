"""Expands the host's macros that make strings: those that stringify an argument, and short ones such as a line break.

A macro whose definition is not at hand is taken to stringify if its name says so, or if it is once given OpenCL code.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from asspace.workspace.embedded import outline, templates
from asspace.workspace.embedded.excerpt import Excerpt
from asspace.workspace.embedded.layout import HostCode
from asspace.workspace.embedded.lexer import Lexeme, lex
from asspace.workspace.embedded.syntaxes import SYNTAXES, HostSyntax
from asspace.workspace.kernel_text import STRINGIFIER, signs_in, with_line_breaks

_MAX_DEPTH = 4
_MAX_GROWTH = 10
_KEYWORDS = frozenset({"for", "if", "while", "switch", "return", "sizeof"})


class _HostMacro(NamedTuple):
    parameters: tuple[str, ...] | None
    body: Sequence[Lexeme]
    is_foreign: bool
    """Whether the macro is defined in another file."""

    @property
    def stringifies(self) -> bool:
        marks = "".join(
            "#" if each.text == "#" else "p" if each.text in (self.parameters or ()) else "." for each in self.body
        )
        return re.search("(?<!#)#p", marks) is not None


def expand(text: str, lexemes: Sequence[Lexeme], syntax: HostSyntax, definitions: str) -> list[Lexeme]:
    """Expands a file's string macros. The bodies of their definitions are appended as statements of their own."""
    own = list(_definitions(text, lexemes, is_foreign=False))
    foreign = _definitions(definitions, lex(definitions, syntax), is_foreign=True)
    code = HostCode(lexemes, syntax, only_parentheses=True)
    macros = _making_strings([*own, *foreign])
    for name in _stringifiers_by_use(code, text) - macros.keys():
        macros[name] = _HostMacro(("__VA_ARGS__",), list(lex("#__VA_ARGS__", syntax)), is_foreign=True)
    expander = _HostExpander(macros, budget=_MAX_GROWTH * len(lexemes))
    expanded = list(expander.run(lexemes, 0)) if macros else list(lexemes)
    for _, macro in own:
        if any(lexeme.is_string or lexeme.text in macros for lexeme in macro.body):
            expanded.append(Lexeme("punctuation", ";", macro.body[0].start, macro.body[0].end))
            expanded += expander.run(macro.body, 1)
    return expanded


def _definitions(text: str, lexemes: Iterable[Lexeme], *, is_foreign: bool) -> Iterator[tuple[str, _HostMacro]]:
    for directive in (lexeme for lexeme in lexemes if lexeme.text == "#define"):
        words = list(lex(text, SYNTAXES["c"], directive.start + 1, directive.end))[1:]
        spellings = [word.text for word in words]
        if spellings[1:2] == ["("] and words[1].start == words[0].end and ")" in spellings:
            end = spellings.index(")")
            listed = re.sub(r"(?<!\w)\.\.\.", "__VA_ARGS__", "".join(spellings[2:end]))
            yield spellings[0], _HostMacro(tuple(re.findall(r"\w+", listed)), words[end + 1 :], is_foreign)
        elif words:
            yield spellings[0], _HostMacro(None, words[1:], is_foreign)


def _holds_code(lexeme: Lexeme) -> bool:
    return lexeme.is_string and (";" in lexeme.text or bool(signs_in(lexeme.text)))


def _making_strings(definitions: Sequence[tuple[str, _HostMacro]]) -> dict[str, _HostMacro]:
    """The macros to expand. A literal with code is checked at its definition, and one defined twice is unknown."""
    spellings: dict[str, set[str]] = {}
    for name, macro in definitions:
        spellings.setdefault(name, set()).add("".join(lexeme.text for lexeme in macro.body))
    macros = {name: macro for name, macro in reversed(definitions) if macro.stringifies}
    for _ in range(_MAX_DEPTH):
        stringifiers = {name for name, macro in macros.items() if macro.parameters or not macro.body[0].is_string}
        for name, macro in definitions:
            uses_stringifier = any(lexeme.text in stringifiers for lexeme in macro.body)
            if uses_stringifier and (macro.parameters or len(macro.body) == 1):
                macros.setdefault(name, macro)
    for name, macro in definitions:
        is_text = all(each.is_string or each.text in (macro.parameters or ()) for each in macro.body)
        is_short = any(each.is_string for each in macro.body) and not any(map(_holds_code, macro.body))
        if is_text and is_short and len(spellings[name]) == 1:
            macros.setdefault(name, macro)
    return macros


def _opener_of_call(code: HostCode, name: int) -> int | None:
    opener = name + 1 + (code[name + 1].text == "!")
    return opener if opener in code.closers else None


def _stringifiers_by_use(code: HostCode, text: str) -> set[str]:
    names = set()
    for index, lexeme in enumerate(code.lexemes):
        if lexeme.kind != "name" or lexeme.text in names or lexeme.text in _KEYWORDS:
            continue
        if (opener := _opener_of_call(code, index)) is None:
            continue
        closer = code.closers[opener]
        if code.spelling(opener + 1, opener + 3) in ("kernelvoid", "__kernelvoid"):
            names.add(lexeme.text)
        elif code.find(opener + 1, closer, "{", ";") < closer:
            argument = text[code[opener].end : code[closer].start]
            if re.search(STRINGIFIER, lexeme.text) or outline.is_program(with_line_breaks(argument)):
                names.add(lexeme.text)
    return names


class _HostExpander:
    def __init__(self, macros: dict[str, _HostMacro], budget: int) -> None:
        self._macros, self._budget = macros, budget

    def run(self, lexemes: Sequence[Lexeme], depth: int) -> Iterator[Lexeme]:
        code, index = HostCode(lexemes, SYNTAXES["c"], only_parentheses=True), 0
        while index < len(code.lexemes):
            name, index = code[index], index + 1
            macro = self._macros.get(name.text) if depth <= _MAX_DEPTH and self._budget > 0 else None
            opener = _opener_of_call(code, index - 1) if macro else None
            if macro is None or (macro.parameters is not None and opener is None):
                yield name
                continue
            arguments: dict[str, Sequence[Lexeme]] = {}
            if opener is not None and (macro.parameters is not None or macro.body[0].text in self._macros):
                index = code.after(opener)
                if macro.parameters is None:
                    # Another name for a macro, which takes the arguments.
                    call = [macro.body[0]._replace(start=name.start, end=name.end), *code.lexemes[opener:index]]
                    yield from self.run(call, depth + 1)
                    continue
                arguments = _arguments(code.lexemes[opener + 1 : index - 1], macro.parameters)
            body = list(_substituted(macro, arguments, name, code[index - 1], depth))
            self._budget -= len(body)
            yield from self.run(body, depth + 1)


def _arguments(lexemes: Sequence[Lexeme], parameters: Sequence[str]) -> dict[str, Sequence[Lexeme]]:
    """Splits a macro's arguments. Only parentheses protect a comma, and the last parameter takes the rest."""
    values: list[list[Lexeme]] = [[]]
    depth = 0
    for lexeme in lexemes:
        depth += (lexeme.text == "(") - (lexeme.text == ")")
        if lexeme.text == "," and not depth and len(values) < len(parameters):
            values.append([])
        else:
            values[-1].append(lexeme)
    return dict.fromkeys(parameters, ()) | dict(zip(parameters, values, strict=False))


def _substituted(
    macro: _HostMacro, arguments: dict[str, Sequence[Lexeme]], name: Lexeme, closer: Lexeme, depth: int
) -> Iterator[Lexeme]:
    """Substitutes arguments. The body's lexemes are placed at the name, or after an argument at the closing `)`."""
    place, previous = name, ""
    for lexeme, following in zip(macro.body, [*(each.text for each in macro.body[1:]), ""], strict=False):
        if lexeme.text in arguments:
            if previous == "#":
                yield _stringified(arguments[lexeme.text], place, is_expanded=depth > 0)
            else:
                yield from arguments[lexeme.text]
            place = closer
        elif _holds_code(lexeme) and not macro.is_foreign:
            yield lexeme
        elif lexeme.text != "#" or following not in arguments:
            value = Excerpt.invented(place.start, place.end, lexeme.value.text)
            yield Lexeme(lexeme.kind, lexeme.text, place.start, place.end, value)
        previous = lexeme.text


def _stringified(lexemes: Sequence[Lexeme], place: Lexeme, *, is_expanded: bool) -> Lexeme:
    r"""Applies `#`. Comments and line breaks become blanks, but a directive keeps its line and `\n` starts one."""
    if not lexemes:
        return Lexeme("string", '""', place.start, place.end)
    start, end = lexemes[0].start, lexemes[-1].end
    if is_expanded and len(lexemes) == 1:
        # The name may be that of a macro, whose value is what gets stringified.
        return Lexeme("string", '""', start, end, Excerpt.invented(start, end, templates.placeholder(lexemes[0].text)))
    if (
        len(lexemes) > 2
        and lexemes[0].kind == "name"
        and lexemes[1].text == ","
        and any(each.text == "{" for each in lexemes)
    ):
        # No code starts like this. It is the name that an unknown macro gives to its string.
        lexemes = lexemes[2:]
    parts = []
    done, after_directive = lexemes[0].start, False
    for lexeme in lexemes:
        is_directive = lexeme.kind == "directive"
        blank = "\n" if is_directive or after_directive else " "
        if lexeme.start >= done:
            parts.append(
                Excerpt(" " * (lexeme.start - done - 1) + blank * (lexeme.start > done), range(done, lexeme.start))
            )
        if is_directive:
            parts.append(lexeme.value)
        elif lexeme.end - lexeme.start == len(lexeme.text) and lexeme.start >= done:
            parts.append(Excerpt(lexeme.text, range(lexeme.start, lexeme.end)))
        else:
            parts.append(Excerpt.invented(lexeme.start, lexeme.end, " " + lexeme.text))
        done, after_directive = lexeme.end, is_directive
    value = Excerpt.join(parts)
    value = value._replace(text=with_line_breaks(value.text))
    return Lexeme("stringified", '""', start, end, value.enclosed("", "\n" * after_directive))
