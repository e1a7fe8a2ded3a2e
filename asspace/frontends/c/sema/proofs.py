"""Infers what undeclared words can be from the declarations that they appear in."""

from typing import Final

from asspace.frontends.c.syntax.words import QUALIFIER, SPACE_KEYWORDS, TYPE_KEYWORD
from asspace.model.tokens import Token
from asspace.preprocess.templates import UNKNOWN_TEXT

# What is proven of a word. Each implies those before it.
NOTHING: Final = 0
NO_SPACE: Final = 1
PLAIN_TYPE: Final = 2
"""The undeclared word is known to be a type without an address space."""

_SPACE_WORDS = frozenset(prefix + space for space in SPACE_KEYWORDS for prefix in ("", "__"))
_WORDS = ("ID", TYPE_KEYWORD, QUALIFIER)


def proofs(tokens: list[Token], kinds: list[str]) -> dict[str, int]:
    """Finds the undeclared words that are known to hold no address space.

    In `global T *p` or `local T tile[8]` the space is explicit, so the other words cannot add one. The last of them is
    the type, unless a type keyword is present.
    """
    proven: dict[str, int] = {}
    done = 0
    for index in [index for index, token in enumerate(tokens) if token.value in _SPACE_WORDS]:
        if index < done:
            continue
        start = done = index
        while start and kinds[start - 1] in _WORDS:
            start -= 1
        while kinds[done] in _WORDS:
            done += 1
        if kinds[done] in ("TIMES", "LBRACKET"):
            end = done - (kinds[done] == "LBRACKET")
            words = [tokens[position].value for position in range(start, end) if kinds[position] == "ID"]
            words = [word for word in words if word != UNKNOWN_TEXT]
            for word in words:
                proven.setdefault(word, NO_SPACE)
            if words and TYPE_KEYWORD not in kinds[start:end]:
                proven[words[-1]] = PLAIN_TYPE
    return proven
