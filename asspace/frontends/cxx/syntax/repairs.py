"""A second try for text that does not parse.

Either it uses macros of a header that is missing, or C++ that the grammar lacks. Each repair keeps what matters
to address spaces, or turns it into something unknown.
"""

from __future__ import annotations

from typing import Final

from asspace.frontends.cxx.syntax.respelling import (
    ARITHMETIC_WORDS,
    CLOSERS,
    DECLARATION_WORDS,
    KEYWORDS,
    MARGIN,
    Respelling,
    closing,
    is_name,
    name_end,
)
from asspace.model import spaces
from asspace.model.integers import COMPARISONS
from asspace.model.tokens import looks_like_macro

_STATEMENT_WORDS = ("for", "while", "do", "if", "return", "switch", "public", "private", "")
WRAPPER: Final = "__type_of<"
"""Wraps the default of a template's type parameter, which the grammar accepts only as a plain name."""

_UNKNOWN_NAME = "__not_understood"


def repair(respelling: Respelling) -> bool:
    """Rewrites the rows in place, and returns whether any changed."""
    before = respelling.rows.copy()
    _Repairs(respelling).run()
    return respelling.rows != before


def _is_assignment(word: str) -> bool:
    return word.endswith("=") and word not in COMPARISONS


class _Repairs:
    """Positions count the rows that are not empty."""

    def __init__(self, respelling: Respelling) -> None:
        self._respelling = respelling
        self._rows = [index for index, row in enumerate(respelling.rows) if row]
        self._words = [respelling.rows[index].removesuffix(" const") for index in self._rows] + [""] * MARGIN

    def run(self) -> None:
        brackets = [""]
        for position, word in enumerate(self._words[:-MARGIN]):
            if word in CLOSERS:
                brackets.append(word)
                if self._respelling.rows[self._rows[position]] == "(" and self._assigns_before_comma(position):
                    self._set(position, "( true ,")
                elif word == "{":
                    self._assigned_temporary(position)
            elif word in CLOSERS.values():
                brackets = brackets[:-1] or brackets
            elif not self._respelling.rows[self._rows[position]]:
                continue
            elif is_name(word) and self._words[position - 1] not in (".", "->", "::"):
                self._name(position, word)
            else:
                self._grammar(position, word, brackets[-1])

    def _set(self, position: int, text: str) -> None:
        self._respelling.rows[self._rows[position]] = text

    def _blank(self, first: int, last: int) -> None:
        self._respelling.blank(self._rows[first], self._rows[min(last, len(self._rows) - 1)])

    def _grammar(self, position: int, word: str, bracket: str) -> None:
        """In order: odd default arguments, unnamed bit-fields, pointers to members, and forms of expressions."""
        words = self._words
        before, after = words[position - 1], words[position + 1]
        if word == "=" and (bracket == "(" or before == "*"):
            name = f"{_UNKNOWN_NAME} " if before in ("*", "&", "&&") else ""
            self._set(position, f"{name}= {_UNKNOWN_NAME if after == '{' else ''}")
        elif word == "=" and not {"typename", "class"}.isdisjoint(words[max(0, position - 2) : position]):
            self._default_type(position + 1)
        elif word == ":" and before in DECLARATION_WORDS and after.isdecimal():
            self._set(position, f"{_UNKNOWN_NAME} :")
        elif word == "::" and after == "*" and is_name(before):
            self._blank(position - 1, position)
        elif word == "decltype" and after == "(":
            self._decltype(position)
        elif word == "operator" and self._is_call(position):
            self._blank(position, position + 1)
            self._set(position, _UNKNOWN_NAME)
        elif word == "template" and before in (".", "->") and words[position + 2] == "(":
            self._set(position, "")
        elif word == "delete" and before == "=":
            self._blank(position - 1, position)
        elif word in ARITHMETIC_WORDS and after == "{" and before in ("(", ",", "=", "return"):
            self._set(position, _UNKNOWN_NAME)
        elif word == "new" and after == "const":
            self._set(position + 1, "")
        elif word == "constexpr" and before == "if" and after == "(":
            end = closing(words, position + 1)
            if "{" in words[position:end] and ";" not in words[position:end] and end < len(self._rows):
                self._blank(position + 2, end - 1)
                self._set(position + 2, _UNKNOWN_NAME)

    def _is_call(self, position: int) -> bool:
        """Whether `operator` starts an explicit call. A declaration has a type in front, or is a conversion."""
        before, sign = self._words[position - 1], self._words[position + 1]
        return before in (".", "->") or (before in (";", "{", "return") and not sign.isidentifier())

    def _default_type(self, first: int) -> None:
        words, end = self._words, first
        while words[end] not in (",", ">", ">>", ";", ""):
            end = max(name_end(words, end), end + 1) if words[end] != "(" else closing(words, end) + 1
        if words[end] in (",", ">") and end > first:
            rows = self._respelling.rows
            rows[self._rows[first]] = WRAPPER + rows[self._rows[first]]
            rows[self._rows[end - 1]] += " >"

    def _decltype(self, position: int) -> None:
        """The grammar rejects a `decltype` that constructs a temporary or contains a comma operator."""
        words = self._words
        end = closing(words, position + 1)
        makes_temporary = words[end + 1 : end + 2] in (["("], ["{"]) and words[position - 1] != "->"
        if makes_temporary or "," in words[position:end]:
            self._blank(position, end)
            self._set(position, _UNKNOWN_NAME)

    def _name(self, position: int, word: str) -> None:
        words = self._words
        before, after = words[position - 1], words[position + 1]
        is_macro = looks_like_macro(word, strict=True)
        if is_macro and after == "(" and before == "]":
            self._set(position, "")
        elif is_macro and after == "(":
            self._invocation(position)
        elif after in ("template", "namespace", "using", "typedef", "~") or (
            is_macro and self._is_decoration(position)
        ):
            self._set(position, "")
        elif before in ("*", "&") and after == "(" and self._is_initializer(position + 1):
            self._set(position + 1, "= (")
        elif after in DECLARATION_WORDS or (is_macro and self._precedes_type(position)):
            self._respelling.mark(self._rows[position], spaces.UNKNOWN)

    def _is_decoration(self, position: int) -> bool:
        """A macro before a statement or a constructor, after a function's parameters, or after a pointer's star."""
        words = self._words
        before, after = words[position - 1], words[position + 1]
        if before in (";", "{", "}", ":", ")", "") and after in _STATEMENT_WORDS:
            return True
        if before in (")", "const", "noexcept") and after in ("{", ";"):
            return True
        follows_star = before in ("*", "&") or words[position - 2 : position] == ["*", "const"]
        return (follows_star and is_name(after)) or self._precedes_constructor(position)

    def _invocation(self, position: int) -> None:
        """A call of an undefined macro may take types as arguments, and may lack a semicolon."""
        words = self._words
        end = closing(words, position + 1)
        if end >= len(self._rows):
            return
        for inner in range(position + 2, end):
            if words[inner] in KEYWORDS and words[inner - 1] in ("(", ",") and words[inner + 1] in (",", ")"):
                self._set(inner, "0")
        after = words[end + 1]
        if not (after.isidentifier() or after in ("}", "")):
            return
        if "{" not in words[position:end]:
            self._blank(position, end)
        else:
            self._set(end, ")," if looks_like_macro(after, strict=True) and words[position - 1] in (",", ")") else ");")

    def _is_initializer(self, opening: int) -> bool:
        """After a pointer's name, the grammar expects parameters where `int *p(q + 1);` has a value."""
        words = self._words
        inside = words[opening : closing(words, opening) + 2]
        is_value = inside[1] in ("*", "&", "(") or not {"+", "-", ".", "->"}.isdisjoint(inside)
        start = opening - 3 - is_name(words[opening - 3])
        return is_value and "=" not in inside and inside[-1] == ";" and words[start] in DECLARATION_WORDS | {"const"}

    def _assigned_temporary(self, opening: int) -> None:
        """The grammar accepts an assignment to `Ref(x)`, but not to `Ref{x}`."""
        words = self._words
        if words[opening - 1] in (">", ">>") or is_name(words[opening - 1]):
            end = closing(words, opening)
            if _is_assignment(words[end + 1]):
                self._set(opening, "(")
                self._set(end, ")")

    def _assigns_before_comma(self, opening: int) -> bool:
        """The grammar takes `(a = 1, b)` for the start of a fold, unless another operand comes first."""
        words = self._words
        before = words[opening - 1]
        if (before.isidentifier() and before != "return") or before in (")", "]", ">", ">>"):
            return False
        inside = words[opening + 1 : closing(words, opening)]
        assignments = (at for at, word in enumerate(inside) if _is_assignment(word))
        return "," in inside[next(assignments, len(inside)) :] and DECLARATION_WORDS.isdisjoint(inside[:2])

    def _precedes_constructor(self, position: int) -> bool:
        words = self._words
        return (
            is_name(words[position + 1])
            and words[position + 2] == "("
            and words[closing(words, position + 2) + 1 :][:1] == [":"]
        )

    def _precedes_type(self, position: int) -> bool:
        """Among specifiers, a macro may hide an address space."""
        words = self._words
        start = position + 1 + (words[position + 1] == "const")
        if words[start] in DECLARATION_WORDS:
            return True
        end = name_end(words, start) if is_name(words[start]) or words[start] == "::" else start
        return end > start and (words[end].isidentifier() or words[end] in ("*", "&", "&&"))
