"""The value of one string expression: literals side by side, concatenated, formatted or chosen by a condition.

An operand that is no literal becomes a placeholder.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Final

from asspace.workspace.embedded import conditions, templates
from asspace.workspace.embedded.choices import Alternative, HostChoice, Piece, rewritten
from asspace.workspace.embedded.excerpt import Excerpt
from asspace.workspace.embedded.layout import CLOSERS, HostCode
from asspace.workspace.embedded.lexer import Lexeme

_MAX_NESTING = 30
_LONGEST_TEMPLATE_ARGUMENTS = 40
_SELECTORS = (".", "::", "->")
_KEYWORDS = frozenset({"return", "co_return", "co_yield", "throw", "else", "case"})
_LINE_BREAK = re.compile(
    r"(?i)(?:\w+(?:\.|::|_))?(?:nl|eol|endl|end_?line|line_?end|new_?line|crlf|linesep|lineseparator\(\))"
)
_WHOLE_DIRECTIVE = re.compile(r"[ \t]*#[ \t]*(?:else|endif|(?:if|ifn?def|elif|define|undef|pragma)\b[^\n]*\S)")
_OPEN_DECLARATION = re.compile(r"\b_*(?:kernel|global|local|constant)\b[^;{}]*\Z")
_MARGIN = re.compile(r"(?m)^[ \t]*\|")
_CONVERSIONS: Final = frozenset(
    {"", "string", "String", "string_view", "from", "new", "str", "dedent", "indoc", "Source", "StringBuilder"}
    | {"c_str", "data", "to_string", "to_owned", "into", "as_str", "toString", "ToString", "unwrap", "encode"}
    | {"strip", "lstrip", "rstrip", "trim", "trimIndent", "stripIndent"}
)
"""The functions and methods whose result can be treated as the string that they are given."""


def format_fields(string: Excerpt) -> Excerpt:
    """Rewrites the fields of a function called `format`, which are `printf`'s in Java and braces elsewhere."""
    has_single_brace = re.search(r"(?<!\{)\{\s|\s\}(?!\})", string.text)
    return (
        templates.percent_fields(string)
        if has_single_brace or "{" not in string.text
        else templates.brace_fields(string)
    )


_FORMATTERS: Final[dict[str, Callable[[Excerpt], Excerpt]]] = {
    **dict.fromkeys(("format", "Format", "formatdoc"), format_fields),
    **dict.fromkeys(("Sprintf", "sprintf", "formatted"), templates.percent_fields),
    "trimMargin": lambda string: string.rewrite(_MARGIN, lambda _: ""),
}


class StringReader:
    def __init__(self, code: HostCode) -> None:
        self.code = code
        self.assignments: Counter[str] = Counter()
        """How often each name was assigned to before the expressions that are read now."""
        self._at = self._nesting = 0
        self._used: set[int] = set()

    def expressions(self) -> Iterator[list[Piece]]:
        """Yields every string expression in the file, read without regard to the statement around it."""
        code, self._used, previous = self.code, set(), ""
        for index in (index for index, lexeme in enumerate(code.lexemes) if lexeme.is_string):
            for start in (self._outermost_conversion(index), index):
                if index in self._used:
                    break
                is_open = code[start - 1].text == "+" or _OPEN_DECLARATION.search(previous[-200:])
                follows_text = start and (is_open or (start == index and self._is_macro(start - 1)))
                unknown = [self._unknown(start - 1, start).enclosed("", "\n")] if follows_text else []
                pieces = self._concatenation(start, len(code.lexemes))
                previous = pieces[-1].text if pieces and isinstance(pieces[-1], Excerpt) else ""
                yield [*unknown, *pieces]

    def _outermost_conversion(self, index: int) -> int:
        """The start of the operand that wraps the string at `index`, such as `std::string("a")`."""
        code = self.code
        while code[index - 1].text == "(":
            name = index - 2 - (code[index - 2].text == "!")
            if code[name].text in _CONVERSIONS or code[name].text in _FORMATTERS:
                index = name
                while code[index - 1].text in _SELECTORS and code[index - 2].kind == "name":
                    index -= 2
            elif code[name].kind == "punctuation" and code[name].text not in CLOSERS:
                index -= 1
            else:
                break
        return index

    def value(self, start: int, end: int) -> list[Piece]:
        """The pieces of the expression that fills a range of lexemes."""
        while start < end and self.code[start].kind == "directive":
            start += 1
        if start >= end:
            return []
        if self._nesting > _MAX_NESTING or not any(each.is_string for each in self.code.lexemes[start:end]):
            is_chain = self.code.find(start, end, "<<") < end and self.code.find(start, end, "?") == end
            if not is_chain or self._nesting > _MAX_NESTING:
                return [self._unknown(start, end)]
        self._nesting += 1
        pieces = self._conditional(start, end)
        if pieces is None:
            pieces = self._concatenation(start, end)
            if self._at < end:
                pieces = [self._unknown(start, end)]
        self._nesting -= 1
        return pieces

    def _conditional(self, start: int, end: int) -> list[Piece] | None:
        code = self.code
        if (mark := code.find(start, end, "?")) < (other := code.find(mark, end, ":")) < end:
            test, then = (start, mark), (mark + 1, other)
        elif start < (mark := code.find(start, end, "if")) < (other := code.find(mark, end, "else")) < end:
            test, then = (mark + 1, other), (start, mark)
        else:
            return None
        first = Alternative(conditions.parse(code, *test, self.assignments), self.value(*then))
        return [HostChoice([first, Alternative(conditions.ALWAYS, self.value(other + 1, end))])]

    def _concatenation(self, start: int, end: int) -> list[Piece]:
        """Reads operands from `start` for as long as they are concatenated, but not past `end`."""
        code, self._at = self.code, start
        pieces: list[Piece] = []
        open_conditionals = 0
        while self._at < end:
            lexeme = code[self._at]
            if lexeme.kind == "directive":
                if lexeme.text.startswith("#el") and not open_conditionals:
                    break
                pieces.append(directive(lexeme, is_open=open_conditionals > 0))
                self._at += 1
                open_conditionals = max(
                    0, open_conditionals + lexeme.text.startswith("#if") - (lexeme.text == "#endif")
                )
                continue
            if lexeme.text in code.syntax.concatenation:
                self._at += 1
                if code[self._at].kind == "directive":
                    continue
            elif self._at > start and not (lexeme.is_string or self._is_macro(self._at)):
                break
            if (operand := self._operand(end)) is None:
                break
            pieces += operand
        if open_conditionals:
            last = code[self._at - 1].end
            pieces.append(Excerpt.invented(last - 1, last, "\n#endif" * open_conditionals))
        is_stringified = any(lexeme.kind == "stringified" for lexeme in code.lexemes[start : self._at])
        return rewritten(pieces, _on_its_own_line) if is_stringified else pieces

    def _is_macro(self, index: int) -> bool:
        """Whether a lexeme is a name that may be a macro for more literals, and so can stand beside a literal."""
        lexeme = self.code[index]
        return self.code.syntax.has_preprocessor and lexeme.kind == "name" and lexeme.text not in _KEYWORDS

    def _operand(self, end: int) -> list[Piece] | None:
        code = self.code
        while code[self._at].text in ("&", "#", "new") and not code[self._at + 1].is_string:
            self._at += 1
        first = self._at
        pieces: list[Piece] | None = None
        if code[first].is_string:
            while code[self._at].is_string and self._at < end:
                self._at += 1
            self._used.update(range(first, self._at))
            pieces = [Excerpt.join(lexeme.value for lexeme in code.lexemes[first : self._at])]
        elif code[first].kind == "name" or code[first].text == "(":
            self._at += code[first].kind == "name"
            while code[self._at].text in _SELECTORS:
                self._at += 2
            callee = code[self._at - 1].text if self._at > first else ""
            self._at += code[self._at].text == "!"
            self._skip_template_arguments()
            pieces = self._call(callee) if code[self._at].text == "(" else None
        else:
            return None
        pieces = self._postfixes(pieces, end)
        return [self._unknown(first, self._at)] if pieces is None else pieces

    def _skip_template_arguments(self) -> None:
        """Skips the template arguments of a call such as `name<const T *>(...)`."""
        if self.code[self._at].text != "<":
            return
        for at in range(self._at + 1, min(self._at + _LONGEST_TEMPLATE_ARGUMENTS, len(self.code.lexemes))):
            lexeme = self.code[at]
            if lexeme.text == "(" and self.code[at - 1].text.endswith(">"):
                self._at = at
            if lexeme.kind != "name" and lexeme.text not in ("<", ">", ">>", "::", ",", "*"):
                return

    def _call(self, callee: str) -> list[Piece] | None:
        """Reads a call, and returns its value if that is made of its arguments."""
        opener, arguments = self._at, self.code.arguments(self._at)
        after = self.code.after(opener)
        pieces = None
        if any(lexeme.is_string for lexeme in self.code.lexemes[opener:after]):
            if callee in _FORMATTERS and arguments:
                pieces = rewritten(self.value(*arguments[0]), _FORMATTERS[callee])
            elif callee in ("concat", "Concat", "StrCat") or (callee in _CONVERSIONS and len(arguments) == 1):
                pieces = [piece for argument in arguments for piece in self.value(*argument)]
        self._at = after
        return pieces

    def _postfixes(self, pieces: list[Piece] | None, end: int) -> list[Piece] | None:
        code = self.code
        while self._at < end:
            mark, method = code[self._at].text, code[self._at + 1].text
            if mark in _SELECTORS:
                self._at += 2
                self._skip_template_arguments()
                opener = self._at
                self._at = code.after(opener) if code[opener].text == "(" else opener
                if pieces is not None and method in _FORMATTERS:
                    is_python = method == "format" and code.syntax.layout == "indentation"
                    pieces = rewritten(pieces, templates.brace_fields if is_python else _FORMATTERS[method])
                elif method in ("join", "split", "size", "length", "len"):
                    pieces = None
            elif mark in ("(", "[") and self._at in code.closers:
                self._at, pieces = code.after(self._at), None
            elif mark == "%" and pieces is not None:
                self._at = code.after(self._at + 1)
                self._postfixes(None, end)
                pieces = rewritten(pieces, templates.percent_fields)
            else:
                break
        return pieces

    def _unknown(self, start: int, end: int) -> Excerpt:
        code, end = self.code, min(end, len(self.code.lexemes))
        spelling = code.spelling(start, end)
        text = "\n" if _LINE_BREAK.fullmatch(spelling) else templates.placeholder(spelling)
        return Excerpt.invented(code[start].start, max(code[start].end, code[end - 1].end), text)


def directive(lexeme: Lexeme, *, is_open: bool) -> Excerpt:
    """The kernel text for a host's directive among literals. A conditional is kept for the kernel's preprocessor."""
    is_conditional = lexeme.text.startswith("#if") or (is_open and lexeme.text.startswith(("#el", "#endif")))
    line = lexeme.value.text if is_conditional else templates.placeholder() * (lexeme.text == "#include")
    return Excerpt.invented(lexeme.start, lexeme.end, f"\n{line}\n")


def _on_its_own_line(string: Excerpt) -> Excerpt:
    """Puts line breaks around a literal that is one directive, as hosts do since no macro can stringify one."""
    return string.enclosed("\n", "\n") if _WHOLE_DIRECTIVE.fullmatch(string.text) else string
