"""What the code itself proves about words that it does not declare."""

from asspace.frontends.c.syntax.words import QUALIFIER, SPACE_KEYWORDS
from asspace.model.tokens import Token

_SPACE_WORDS = frozenset(prefix + space for space in SPACE_KEYWORDS for prefix in ("", "__"))


def words_beside_a_space(tokens: list[Token], kinds: list[str]) -> frozenset[str]:
    """The identifiers in `global T *p` and in `local T tile[8]`. Such a word carries no space itself."""
    words: set[str] = set()
    done = 0
    for index in [index for index, token in enumerate(tokens) if token.value in _SPACE_WORDS]:
        if index < done:
            continue
        start = done = index
        while start and kinds[start - 1] in ("ID", "INT", QUALIFIER):
            start -= 1
        while kinds[done] in ("ID", "INT", QUALIFIER):
            done += 1
        if kinds[done] in ("TIMES", "LBRACKET"):
            end = done - (kinds[done] == "LBRACKET")
            words.update(tokens[position].value for position in range(start, end) if kinds[position] == "ID")
    return frozenset(words)
