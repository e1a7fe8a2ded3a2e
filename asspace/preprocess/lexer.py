"""Cuts clean text into preprocessing tokens, with one call of a regular expression for a whole run."""

import re
from functools import cache

from asspace.model.tokens import Token
from asspace.preprocess.text import CHARACTER, RAW_STRING, STRING, Anchors, Syntax, locate


@cache
def _pattern(syntax: Syntax) -> re.Pattern[str]:
    """The pattern for a token. Common kinds come first, and the last matches any character so that none is lost."""
    exponent_or_separator = r"(?<=[eEpP])[+-]|'(?=\w)" if syntax.is_cxx else r"(?<=[eEpP])[+-]"
    kinds = [
        r"[(),;\[\]{}~?]",
        r"""[A-Za-z_][\w$]*+(?!["'])""",
        rf"\.?\d[\w.$]*+(?:(?:{exponent_or_separator})[\w.$]*+)*+",
        r"[=*/%^!]=?|\+[+=]?|<<?=?|>>?=?|&[&=]?|\|[|=]?|-[-=>]?|\.\.\.|##",
        rf"(?:u8|[uUL])?(?:{STRING}|{CHARACTER})",
        r"[\w$]++",
        r"\S",
    ]
    if syntax.is_cxx:
        kinds.insert(2, rf"::|\.\*|->\*|<=>|{RAW_STRING}")
    if hole := syntax.placeholders:
        kinds.insert(0, rf"\w*+(?:(?:{hole})\w*+)++")
    return re.compile(rf"(\s*+)({'|'.join(kinds)})")


def split(text: str, syntax: Syntax) -> list[tuple[str, str]]:
    """Each token's leading white space and its spelling."""
    found = _pattern(syntax).findall(text.rstrip())
    return [groups[:2] for groups in found] if syntax.is_cxx else found


def lex(text: str, syntax: Syntax, file: str, anchors: Anchors) -> list[Token]:
    tokens = []
    new = object.__new__
    end = anchors[0][1] if len(anchors) == 1 else 0
    # Filling the slots in place takes half the time of a call to `Token`.
    for lead, value in split(text, syntax):
        token = new(Token)
        token.value = value
        token.lead = lead
        token.file = file
        token.start = start = end + len(lead)
        token.end = end = start + len(value)
        token.origin = None
        tokens.append(token)
    if len(anchors) > 1:
        for token in tokens:
            token.start, token.end = locate(anchors, token.start), locate(anchors, token.end - 1) + 1
    return tokens
