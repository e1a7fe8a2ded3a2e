"""Placeholders for text that the preprocessor has to leave out, such as a missing include or an undecidable `#if`.

Omitted code may hold a barrier, an assignment or the elements of an array. Without a placeholder, later stages would
take the code around it for complete, and report faults that are not there.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from asspace.model.diagnostics import Span
from asspace.model.tokens import Token, looks_like_macro
from asspace.preprocess.templates import UNKNOWN_TEXT
from asspace.preprocess.text import CHARACTER, INSERTIONS, STRING, Text

_BRACE = re.compile(rf'{STRING}|{CHARACTER}|(?P<scope>\bnamespace\b[\w\s:]*+|\bextern\s*+"C\+*"\s*+)?\{{|\}}')
_UNDEFINED_MACRO = "__omitted__"
"""The C++ front end takes this for a macro of a missing header, which may be a specifier such as `__device__`."""
_TEXTS_KEPT = 128


def placeholder(at: Span, before: Sequence[Token], pieces: Sequence[str] = (), *, is_cxx: bool) -> list[Token]:
    """The tokens that stand for omitted text after the tokens `before`. `pieces` are its parts, if they are known.

    A `;` follows where whole statements are omitted, so that the placeholder is not read as part of the next one.
    """
    *_, outer, last = ["", ";", *(token.value for token in before[-2:])]
    opens_block = last == "{" and (bool(pieces) or outer in (")", "{", "}", ";", "else", "do"))
    are_statements = (opens_block or last in (";", "}")) and all(piece[-1] in ";}" for piece in pieces)
    words = (UNKNOWN_TEXT, ";") if are_statements else (_UNDEFINED_MACRO if is_cxx else UNKNOWN_TEXT,)
    return [Token(word, *at) for word in words]


def as_undefined_macro(name: str) -> str:
    """A spelling of a macro's name that the C++ front end treats as it would the macro of a missing header."""
    return f"__omitted_{name}__" if looks_like_macro(name) and not looks_like_macro(name, strict=True) else name


@lru_cache(maxsize=_TEXTS_KEPT)
def insertions_in_bodies(text: Text) -> frozenset[int]:
    """The starts of the `#include` and `#embed` lines that stand in a function, a type or an initialiser.

    Each branch of a conditional starts with the same braces open.
    """
    last = max((each.start for each in text.directives if each.name in INSERTIONS), default=-1)
    found, depths_at_if = set(), []
    depth = done = 0
    for directive in text.directives:
        if directive.start > last:
            break
        for mark in _BRACE.finditer(text.clean, done, directive.start):
            if mark[0] == "}":
                depth = max(0, depth - 1)
            elif mark[0].endswith("{") and not mark["scope"]:
                depth += 1
        done = directive.end
        if directive.name.startswith("if"):
            depths_at_if.append(depth)
        elif directive.name.startswith("el") and depths_at_if:
            depth = depths_at_if[-1]
        elif directive.name == "endif":
            del depths_at_if[-1:]
        elif depth and directive.name in INSERTIONS:
            found.add(directive.start)
    return frozenset(found)
