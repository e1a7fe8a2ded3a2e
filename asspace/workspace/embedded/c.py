"""The string literals of C and C++, and as much of the code around them as shows how they are joined."""

import re

from asspace.workspace.embedded.excerpt import Excerpt, unescape
from asspace.workspace.embedded.joining import Lexeme

_LEXEME = re.compile(
    r"""
      //(?:\\\r?\n|[^\n])* | /\*.*?(?:\*/|\Z) | \\\r?\n
    | (?P<directive>\#[ \t]*(?P<keyword>if\w*|el\w+|endif|include|error|warning|pragma)\b(?:\\\r?\n|[^\r\n])*)
    | (?:u8)?R"(?P<delimiter>[^\s()\\]{0,16})\((?P<raw>.*?)(?:\)(?P=delimiter)"|\Z)
    | (?:u8)?"(?P<quoted>(?:\\\r\n|\\.|[^"\\\n])*+)"?
    | (?P<name>\d(?:'?\w)*|\w+)
    | (?P<punctuation>'(?:\\.|[^'\\\n]){1,10}'|<<|::|->|\S)
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:\r\n|[0-7]{1,3}|x[0-9a-fA-F]+|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)", re.DOTALL)
_KEYWORDS_BEFORE_A_VALUE = ("return", "co_return", "co_yield", "throw")


def lex(text: str) -> list[Lexeme]:
    lexemes: list[Lexeme] = []
    end_of_definition = None
    for match in _LEXEME.finditer(text):
        start, end = match.span()
        if end_of_definition is not None and start >= end_of_definition:
            lexemes.append(Lexeme("punctuation", ";", start, start))
            end_of_definition = None
        if match["raw"] is not None:
            lexemes.append(Lexeme("string", "", start, end, Excerpt.of(text, *match.span("raw"))))
        elif match["quoted"] is not None:
            value = Excerpt.of(text, *match.span("quoted")).rewrite(_ESCAPE, unescape)
            lexemes.append(Lexeme("string", "", start, end, value))
        elif match["directive"]:
            lexemes.append(Lexeme("directive", "#" + match["keyword"], start, end, Excerpt.of(text, start, end)))
        elif match["name"]:
            is_defined_here = [lexeme.text for lexeme in lexemes[-2:]] == ["#", "define"]
            if is_defined_here and end_of_definition is None:
                end_of_definition = _end_of_line(text, end)
            plain = is_defined_here or match[0] in _KEYWORDS_BEFORE_A_VALUE
            lexemes.append(Lexeme("name" if plain else "macro", match[0], start, end))
        elif match["punctuation"]:
            lexemes.append(Lexeme("punctuation", match[0], start, end))
    return lexemes


def _end_of_line(text: str, start: int) -> int:
    end = re.compile(r"(?<!\\)(?<!\\\r)\n").search(text, start)
    return end.start() if end else len(text)


def blank_raw_delimiters(text: str) -> str:
    """The text with every character at its old offset, but the raw strings' contents standing as code."""

    def blank(match: re.Match[str]) -> str:
        if match["raw"] is None:
            return " " if match[0] == ";" else match[0]
        return " " * (match.start("raw") - match.start()) + match["raw"] + " " * (match.end() - match.end("raw"))

    return _LEXEME.sub(blank, text)
