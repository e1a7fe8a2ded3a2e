"""C++'s keywords, and the questions about brackets and names that a list of words answers without a parse."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from asspace.model.integers import COMPARISONS

CLOSERS: Final = {"(": ")", "[": "]", "{": "}"}
MEMBER_POINTER_SIGNS: Final = (".*", "->*")
RESTRICT_WORDS: Final = frozenset({"__restrict", "__restrict__"})
CONST_WORDS: Final = ("const", "__const", "__const__")
VOLATILE_WORDS: Final = ("volatile", "__volatile", "__volatile__")
ARITHMETIC_WORDS: Final = frozenset(
    {"void", "bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned"}
)
ATTRIBUTE_WORDS: Final = frozenset({"__attribute__", "__attribute", "__declspec", "alignas"})
DECLARATION_WORDS: Final = ARITHMETIC_WORDS | {
    *("auto", "class", "struct", "enum", "union", "template", "typename", "typedef", "using", "namespace"),
    *("static", "inline", "constexpr", "extern", "explicit", "friend", "virtual", "~"),
}
KEYWORDS: Final = DECLARATION_WORDS | {
    *("const", "volatile", "mutable", "operator", "return", "new", "delete", "else", "do", "case", "throw"),
    *("public", "protected", "private", "requires", "noexcept", "override", "final", "thread_local", "consteval"),
    *("if", "for", "while", "switch", "catch", "decltype"),
    *("and", "or", "not", "sizeof", "goto", "constinit", "concept", "try"),
}
LONGEST_NAME: Final = 32
"""The maximum number of tokens to look back for the start of a name with template arguments."""
MARGIN: Final = 4
"""The number of empty rows after the last token, so that looking ahead needs no bounds test."""


def closing(words: Sequence[str], start: int) -> int:
    """The index of the bracket that closes the one at `start`, or else that of the first row of the margin."""
    opener = words[start]
    closer, depth = CLOSERS[opener], 0
    for index in range(start, len(words)):
        word = words[index]
        if word == opener:
            depth += 1
        elif word == closer and not (depth := depth - 1):
            return index
    return len(words) - MARGIN


def opening(words: Sequence[str], close: int) -> int:
    """The index of the parenthesis that the one at `close` closes, or else 0."""
    depth = 0
    for index in range(close, 0, -1):
        depth += (words[index] == ")") - (words[index] == "(")
        if not depth:
            return index
    return 0


def opens_launch(words: Sequence[str], index: int) -> bool:
    """Whether `<<<` starts here. Formatters put spaces into it, and NVIDIA's compiler accepts that."""
    return "".join(words[index : index + 3]).startswith("<<<") and words[index - 1] != "operator"


def name_end(words: Sequence[str], start: int) -> int:
    """The index after a name with its qualifiers and template arguments."""
    index, depth, is_trait = start, 0, False
    while word := words[index]:
        if word == "<":
            is_trait |= words[index - 1].startswith(("enable_if", "conditional"))
            depth += 1
        elif word in (">", ">>") and depth >= len(word):
            depth -= len(word)
        elif depth:
            if word in (";", "{", "}", ")") or (word in ("&&", "||", "?") and not is_trait):
                return start
            if word == "(":
                index = closing(words, index)
        elif not (word == "::" or (word.isidentifier() and (index == start or words[index - 1] in ("::", "template")))):
            break
        index += 1
    return start if depth else index


def is_name(word: str) -> bool:
    return word.isidentifier() and word not in KEYWORDS


def ends_a_type(word: str) -> bool:
    """Whether a name that follows this word is being declared. A macro of unknown meaning may be a statement."""
    return word in ARITHMETIC_WORDS or word in ("auto", "const") or (is_name(word) and not word.isupper())


def is_assignment(word: str) -> bool:
    return word.endswith("=") and word not in COMPARISONS


def may_assign(before: str, after: str) -> bool:
    """Whether a variable between these tokens is assigned, or has its address taken."""
    return before in ("&", "++", "--") or after in ("++", "--") or is_assignment(after)
