"""The limits that host compilers set on the length of a string."""

from collections.abc import Iterator

from asspace.workspace.embedded import StringSyntax
from asspace.workspace.embedded.lexer import lex
from asspace.workspace.embedded.syntaxes import SYNTAXES
from asspace.workspace.texts import encode

_LIMITS = {"c": 16_380, "java": 65_534, "kotlin": 65_535}
"""The limits in bytes. MSVC limits each literal, and a class file each constant after `+` has joined literals."""


def outgrows_compiler(old: str, new: str, syntax: StringSyntax | None) -> bool:
    """Whether an edit of a host file takes a string past its language's limit."""
    language = "c" if syntax == "wrapped" else syntax or ""
    if language not in _LIMITS:
        return False
    before, after = (sum(size > _LIMITS[language] for size in _sizes(text, language)) for text in (old, new))
    return after > before


def _sizes(text: str, language: str) -> Iterator[int]:
    size = 0
    for lexeme in lex(text, SYNTAXES[language]):
        size += len(encode(lexeme.value.text.replace("\r\n", "\n"))) if lexeme.is_string else 0
        if language == "c" or not (lexeme.is_string or lexeme.text in ("+", "\n")):
            yield size
            size = 0
    yield size
