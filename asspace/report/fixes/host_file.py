"""The functions, declarations and operands of a host file, as far as its brackets show them."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from asspace.model.diagnostics import Span
from asspace.workspace.embedded import StringSyntax, layout, macros
from asspace.workspace.embedded.layout import OPENERS, HostCode
from asspace.workspace.embedded.lexer import Lexeme, lex
from asspace.workspace.embedded.syntaxes import SYNTAXES
from asspace.workspace.kernel_text import Range

_KEYWORDS = frozenset(
    {
        "if",
        "elif",
        "else",
        "for",
        "foreach",
        "while",
        "do",
        "switch",
        "case",
        "catch",
        "return",
        "yield",
        "throw",
        "delete",
    }
    | {"in", "not", "and", "or", "with", "new", "sizeof", "await", "assert"}
)
_RECORDS = frozenset({"class", "struct", "namespace", "union", "enum", "interface"})
_END = Lexeme("punctuation", "the end", 0, 0)


class HostFunction(NamedTuple):
    """A function in host code. A macro counts as a function that returns its body."""

    name: str
    parameters: int
    """The index of the opening parenthesis."""
    body: int
    end: int
    is_macro: bool


class HostFile(HostCode):
    """A host file, lexed with its macros expanded. `definitions` holds the `#define` lines of its headers."""

    def __init__(self, path: str, text: str, language: StringSyntax, definitions: str) -> None:
        self.path, self.language = path, "c" if language == "wrapped" else language
        syntax = SYNTAXES[self.language]
        lexemes = layout.laid_out(text, syntax)
        if syntax.has_preprocessor or language == "rust":
            bodies = [each for line in lexemes if line.text == "#define" for each in _as_function(text, line)]
            lexemes = macros.expand(text, [*lexemes, *bodies, _END], syntax, definitions)
            lexemes = lexemes[: lexemes.index(_END)] if _END in lexemes else lexemes
        super().__init__([each for each in lexemes if each.kind != "directive" or each.text == "#include"], syntax)
        self.openers = {closer: opener for opener, closer in self.closers.items()}
        self.functions = list(self._functions())
        self.mentions: dict[str, list[int]] = {}
        for index, lexeme in enumerate(self.lexemes):
            if lexeme.kind == "name":
                self.mentions.setdefault(lexeme.text, []).append(index)

    def span(self, index: int) -> Span:
        return Span(self.path, self[index].start, self[index].end)

    def is_name(self, index: int) -> bool:
        text = self[index].text
        return self[index].kind == "name" and not text[0].isdigit() and text not in _KEYWORDS

    def before(self, index: int) -> int:
        """Returns the index of the lexeme, or of the whole bracket, that precedes an index."""
        return self.openers.get(index - 1, index - 1)

    def operand(self, start: int, end: int) -> Range:
        """The argument, item or statement that a range is part of."""
        while self[start - 1].text not in (",", ";", *OPENERS) and (
            self[start - 1].text != "}" or self[start].text == "else"
        ):
            start = self.before(start)
        while self[end].text not in (",", ";", ")", "]", "}"):
            end = self.after(end)
        return start, end

    def enclosing(self, index: int) -> int | None:
        """The bracket around an index, unless a statement ends first."""
        while self[index].text != ";" and index not in self.openers:
            index = self.after(index)
        return self.openers.get(index)

    def callee(self, opener: int) -> int | None:
        """The name before a parenthesis, past any template arguments."""
        index = opener - 1 - (self[opener - 1].text == "!")
        depth = 0
        while (depth or self[index].text == ">") and self[index].text not in (";", "{", "}"):
            depth += (self[index].text == ">") - (self[index].text == "<")
            index = self.before(index + 1) - 1
        return index if self.is_name(index) else None

    def is_call(self, opener: int) -> bool:
        return self[opener].text == "(" and self.callee(opener) is not None

    def chain_end(self, index: int) -> int:
        """Returns the index of the last name in a chain such as `a.b[i]->c`, given that of the first."""
        while True:
            following = index + 1
            while self[following].text in ("[", "("):
                following = self.after(following)
            if self[following].text not in (".", "->", "::"):
                return index
            index = following + 1

    def target(self, operator: int) -> int | None:
        """The variable or member before an `=` or a dot, past any subscripts and written type."""
        start, _ = self.operand(operator, operator)
        if self.language != "c" and self[operator].text == "=":
            if self[start].text == "var" and self.is_name(start + 1):
                return start + 1
            operator = self.find(start, operator, ":")
        while self[operator - 1].text in ("]", ")"):
            operator = self.before(operator)
        return operator - 1 if self.is_name(operator - 1) else None

    def is_member(self, index: int) -> bool:
        return self[index - 1].text in (".", "->", "::")

    def is_declared(self, index: int) -> bool:
        """Whether a name follows its type. In some languages, an assignment declares it too."""
        if self.is_member(index):
            return False
        if self.language == "python" and self[index + 1].text == "=":
            return self.enclosing(index) is None or self[index - 1].text not in ("(", ",")
        previous = index - 1
        while self[previous].text in ("*", "&") or self.spelling(previous - 1, previous + 1) == "[]":
            previous = self.before(previous + 1) - 1
        return self.is_name(previous) or self[previous].text == ">" or self[index + 1].text == ":="

    def function_at(self, index: int) -> HostFunction | None:
        number = bisect_right(self.functions, index, key=lambda function: function.parameters)
        return self.functions[number - 1] if number and index < self.functions[number - 1].end else None

    def is_in_lambda(self, index: int) -> bool:
        """Whether an index lies in the body of a C++ lambda."""
        function = self.function_at(index)
        for start in range(function.body if function and self.language == "c" else index, index):
            if self[start].text == "[" and self[start - 1].text in ("=", "(", ",", "return"):
                body = self.find(start, self.operand(start, start)[1], "{")
                if body < index < self.after(body):
                    return True
        return False

    def parameter_names(self, function: HostFunction) -> list[int | None]:
        """Returns the index of each parameter's name in order, without the receiver of a method."""
        names: list[int | None] = []
        for start, end in self.arguments(function.parameters):
            found = [index for index in self.outermost(start, self.find(start, end, "=", ":")) if self.is_name(index)]
            if not found or self[found[-1]].text not in ("self", "cls"):
                names.append(found[0 if self.language == "go" else -1] if found else None)
        return names

    def is_local(self, index: int) -> bool:
        """Whether the function around a name declares it."""
        function = self.function_at(index)
        if function is None or self.is_member(index):
            return False
        own = (each for each in self.mentions[self[index].text] if function.parameters < each < function.end)
        return any(
            each < function.body or (self.is_declared(each) and not self.has_word(each, "extern")) for each in own
        )

    def has_word(self, index: int, word: str) -> bool:
        """Whether a word comes before an index in its statement."""
        return self.find(self.operand(index, index)[0], index, word) < index

    def _functions(self) -> Iterator[HostFunction]:
        """Yields the outermost functions.

        A function's name is the last that has parentheses, before any result type or initialisers.
        """
        index, parameters, name, is_fixed = 0, 0, None, False
        while index < len(self.lexemes):
            text = self[index].text
            if text == "{" and name is not None:
                written = self[name].text
                yield HostFunction(written.lstrip("#"), parameters, index, self.after(index), written[0] == "#")
                index, name, is_fixed = self.after(index), None, False
                continue
            if text in (";", "=", "{", "}") or text in _RECORDS:
                name, is_fixed = None, False
            elif text in (":", "->"):
                is_fixed = name is not None
            elif text == "(" and not is_fixed and (callee := self.callee(index)) is not None:
                parameters, name = index, None if self[callee - 1].text in _RECORDS else callee
            index = index + 1 if text == "{" else self.after(index)


def _as_function(text: str, directive: Lexeme) -> Sequence[Lexeme]:
    """Rewrites `#define F(a) body` as `#F(a) { return body; }`. The `#` keeps the name from being expanded."""
    words = list(lex(text, SYNTAXES["c"], directive.start + 1, directive.end))[1:]
    spelled = "".join(word.text if word.text in OPENERS + layout.CLOSERS else "" for word in words)
    if not words or len(re.findall(r"[(\[{]", spelled)) * 2 != len(spelled):
        return ()

    def marks(*texts: str) -> list[Lexeme]:
        return [words[0]._replace(kind="punctuation", text=each) for each in texts]

    has_parameters = len(words) > 1 and words[1].text == "(" and words[1].start == words[0].end
    body = 1 + next((at for at, word in enumerate(words) if has_parameters and word.text == ")"), 0)
    head = [*marks(";"), words[0]._replace(text="#" + words[0].text), *(words[1:body] or marks("(", ")"))]
    return [*head, *marks("{", "return"), *words[body:], *marks(";", "}")]
