"""Writes tokens as the text that tree-sitter is given: one token to a line, so that a row is a token's index.

What the grammar lacks is spelled as something that it has. An address space becomes `const`, which may stand in
all the same places, and a table says which space each such row means. Where the grammar would guess between a
type and a value, an inserted `const` makes it choose the type.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress, count, takewhile
from typing import Final

from asspace.frontends.cxx.syntax.words import (
    ARITHMETIC_WORDS,
    ATTRIBUTE_WORDS,
    CLOSERS,
    CONST_WORDS,
    LONGEST_NAME,
    MARGIN,
    MEMBER_POINTER_SIGNS,
    RESTRICT_WORDS,
    VOLATILE_WORDS,
    closing,
    is_name,
    name_end,
    opening,
    opens_launch,
)
from asspace.model import spaces
from asspace.model.dialects import Dialect
from asspace.model.spaces import Space
from asspace.model.tokens import Token, looks_like_macro, whole_expansion
from asspace.preprocess.templates import is_placeholder

_ASM_WORDS = frozenset({"asm", "__asm", "__asm__"})
_VA_ARG = ("va_arg", "__builtin_va_arg")
_SYNONYMS = {
    **dict.fromkeys((*RESTRICT_WORDS, *CONST_WORDS[1:]), "const"),
    **dict.fromkeys(VOLATILE_WORDS[1:], "volatile"),
    **dict.fromkeys(("__inline", "__inline__", "__forceinline"), "inline"),
    **dict.fromkeys(("__extension__", "register"), ""),
    **dict.fromkeys(("typeof", "__typeof", "__typeof__"), "decltype"),
}
_MIRRORED: Final = {">=": "<=", ">>=": "<<="}
"""The grammar would split these signs, and read `i < n && j >= m` as an assignment to `i<n && j>`."""
_BEFORE_OPERAND = frozenset({";", "{", "return", "else", "(", ",", "?", "+", "-", "<", "!", "||", ".", "->"})
_BEFORE_DECLARATOR = frozenset({"", ";", "{", "}", ":", "::", ")", "]", ">", ">>"})
_NUMBER = re.compile(r"0|[1-9][0-9]{0,8}|0[xX][0-9a-fA-F]{1,8}")
ASM_CALL: Final = "__asm_statement"
"""The function whose call stands for an `asm` statement."""


def _opens_member_template(words: Sequence[str], index: int) -> bool:
    """The grammar reads `a.f<16>(x)` as two comparisons, which no program means."""
    index += 1
    while words[index] in ("(", "+", "-", "*", "/", "::") or words[index].replace("_", "").isalnum():
        index = closing(words, index) + 1 if words[index] == "(" else index + 1
    return words[index] == ">" and words[index + 1] == "("


def _launch_end(words: Sequence[str], index: int) -> int | None:
    """The last token of the `>>>` that ends a launch's configuration."""
    while (word := words[index]) not in (";", ""):
        if words[index + 1] == "(" and "".join(words[index - 2 : index + 1]).endswith(">>>"):
            return index
        index = (closing(words, index) if word in CLOSERS else index) + 1
    return None


class Respelling:
    def __init__(self, tokens: Sequence[Token], dialect: Dialect) -> None:
        self.rows = [token.value for token in tokens] + [""] * MARGIN
        self.spaces: dict[int, Space] = {}
        self.macros: dict[int, str] = {}
        """The macro that expanded to exactly one `address_space` attribute, by row. Clang prints its name instead."""
        self._tokens, self._language = tokens, dialect.language
        self._words = self.rows.copy()
        if self._language.keyword_spaces:
            self._respell_keywords()
        if self._language.has_launch_syntax and "<<<" in "".join(self._words):
            self._blank_launches()
        self._respell()

    def _respell_keywords(self) -> None:
        words, language = self._words, self._language
        for index, word in enumerate(words):
            if not self.rows[index]:
                continue
            if word == language.yielding_keyword and self._has_other_space(index):
                self.blank(index, index)
            elif word in language.keyword_spaces and not (word == "private" and self._is_access_specifier(index)):
                self.mark(index, language.keyword_spaces[word])
            elif word in language.kernel_keywords or (word in language.stage_keywords and self._is_specifier(index)):
                self.rows[index] = "inline"
            elif word in language.ignored_qualifiers:
                self.blank(index, closing(words, index + 1) if words[index + 1] == "(" else index)
            elif word in language.access_keywords:
                self.rows[index] = "const"

    def _is_specifier(self, index: int) -> bool:
        return self._words[index + 1].isidentifier()

    def _is_access_specifier(self, index: int) -> bool:
        words = self._words
        return ":" in (words[index - 1], words[index + 1]) or words[index + 2] == "{"

    def _blank_launches(self) -> None:
        """`k<<<grid, block>>>(x)` becomes `k(x)`, and so does `(k)<<<grid, block>>>(x)`."""
        words = self._words
        for index, word in enumerate(words):
            if word[:1] == "<" and opens_launch(words, index):
                if not (end := _launch_end(words, index)):
                    continue
                self.blank(index, end)
                if words[index - 1] == ")":
                    start = opening(words, index - 1)
                    if not is_name(words[start - 1]) and words[start - 1] not in (">", ">>", "]"):
                        self.rows[start] = self.rows[index - 1] = ""

    def _respell(self) -> None:
        words, rows = self._words, self.rows
        special = set(filter(_may_be_respelled, set(words)))
        for index in compress(count(), map(special.__contains__, words)):
            if not rows[index]:
                continue
            word = words[index]
            if word == "(":
                if self._opens_cast(index):
                    rows[index] = "( const"
            elif word == "[":
                if words[index + 1] == "[":
                    self._attribute(index, closing(words, index))
                elif words[index - 1] == ")":
                    self._pointer_to_array(opening(words, index - 1), index - 1)
            elif word == "<":
                if words[index - 2] in (".", "->") and _opens_member_template(words, index):
                    rows[index - 1] = f"template {rows[index - 1]}"
            elif word in _MIRRORED and words[index - 1] != "operator":
                rows[index] = _MIRRORED[word]
            elif word == "::" and words[index + 1] == "*":
                self._blank_member_class(index)
            elif word in MEMBER_POINTER_SIGNS and words[index - 1] != "operator":
                is_simple = is_name(words[index + 1]) and words[index + 2] not in ("(", "[", "<", ".", "::", "->")
                rows[index] = "." if is_simple else "%"
            elif word[-1] in "\"'":
                rows[index] = '""' if word[-1] == '"' else "'c'"
            elif word in _RESPELLED:
                self._keyword(index, word)
            elif not word.isidentifier() and is_placeholder(word):
                rows[index] = "__placeholder"

    def _pointer_to_array(self, start: int, close: int) -> None:
        """The grammar takes `Item (*rows)[4]` for a subscript of a call, unless `const` comes first."""
        words, specifier = self._words, start - 1
        if specifier < 0 or words[start + 1] not in ("*", "&") or self.rows[specifier] != words[specifier]:
            return
        if words[specifier - 1] == "(":
            is_declared = {*words[start + 1 : close - 1]} <= {"*", "&"} and self._is_first_parameter(specifier)
        else:  # A subscript would not be a statement by itself, nor use a name that is new.
            name = words[close - 1]
            while words[close + 1] == "[":
                close = closing(words, close + 1)
            if words[specifier - 1] not in (";", "{", "}", "") or not is_name(words[specifier]):
                return
            is_new = words[close + 1] == "=" and is_name(name) and self._is_undeclared(name, start)
            is_declared = words[close + 1] == ";" or is_new
        if is_declared:
            self.rows[specifier] = "const " + words[specifier]

    def _is_undeclared(self, name: str, end: int) -> bool:
        """Whether a name occurs before `end` only in blocks that are closed by then."""
        depth = 0
        for word in reversed(self._words[:end]):
            depth = max(depth + (word == "}") - (word == "{"), 0)
            if word == name and not depth:
                return False
        return True

    def _is_first_parameter(self, specifier: int) -> bool:
        """Whether a type follows `f(` in a prototype. Only after `void f(` is a name sure to be that of a type."""
        words = self._words
        is_type = words[specifier] in ARITHMETIC_WORDS or (is_name(words[specifier]) and words[specifier - 3] == "void")
        return is_type and is_name(words[specifier - 2]) and words[closing(words, specifier - 1) + 1] == ";"

    def _blank_member_class(self, index: int) -> None:
        """Respells `int A::*` as `int *`. The original tokens still show what was meant."""
        words = self._words
        names = (at for at in range(max(0, index - LONGEST_NAME), index) if is_name(words[at]))
        self.blank(next((at for at in names if name_end(words, at) == index + 1), index), index)

    def _keyword(self, index: int, word: str) -> None:
        words, rows = self._words, self.rows
        after = words[index + 1]
        if word in _SYNONYMS:
            rows[index] = _SYNONYMS[word]
        elif word in ATTRIBUTE_WORDS:
            if after == "(":
                self._attribute(index, closing(words, index + 1))
        elif word in _ASM_WORDS:
            start = index + 1 if after == "(" else index + 2
            if words[start] == "(":
                self.blank(index, closing(words, start))
                rows[index] = f"{ASM_CALL}()"
        elif word == "typeid" and after == "(":
            self.blank(index + 1, closing(words, index + 1))
        elif word in _VA_ARG:
            if after == "(" and words[index + 3] == ",":
                self.blank(index + 3, closing(words, index + 1) - 1)
        elif word == "operator":
            if after in ("(", "["):
                rows[index + 1 : index + 3] = after + CLOSERS[after], ""
            if (not after.isidentifier() and after != "::") or after in ("new", "delete"):
                if self._is_operator_call(index):
                    rows[index : index + 2] = "__operator", ""
            elif end := self._conversion_call_end(index):
                self.blank(index, end)
                rows[index] = "__operator"
            elif sorted(rows[max(0, index - 2) : index]) == ["constexpr", "inline"]:
                # After both words the grammar takes `operator` for a type. The first implies the second.
                rows[rows.index("inline", index - 2)] = ""
        elif word == "new":
            if words[index - 1] != "operator":
                self._plain_allocation(index)
        elif word == "typename":
            if after == "::" or (after != "=" and words[index + 2] in ("::", "<")):
                rows[index] = ""
        elif word in ("class", "struct"):
            if looks_like_macro(after) and is_name(words[index + 2]) and words[index + 3] in ("{", ":", "final"):
                rows[index + 1] = ""
        elif after == "(" and words[index + 2] in ("*", "&") and self._starts_declaration(index):
            rows[index] = "const " + word

    def _is_operator_call(self, index: int) -> bool:
        """Whether `operator` starts a call. In a declaration it has a type in front."""
        words = self._words
        before = words[index - 1 - (words[index - 1] in ("*", "&", "&&", "template"))]
        follows_cast = words[index - 1] == ")" and self._precedes_operand(index - 1)
        return follows_cast or before in _BEFORE_OPERAND or before.endswith("=")

    def _conversion_call_end(self, index: int) -> int | None:
        """The last token of the type in a call such as `x.operator T *()`, or None for a conversion's declaration."""
        words, start, end = self._words, index, index + 1
        while words[start - 1] == "::" and is_name(words[start - 2]):
            start -= 2
        before = words[start - 1]
        if before in _BEFORE_DECLARATOR or (before.isidentifier() and before not in ("return", "else")):
            return None
        while words[end : end + 2] != ["(", ")"]:
            if words[end] in (";", "{", ""):
                return None
            end += 1
        return end - 1

    def _plain_allocation(self, index: int) -> None:
        """Blanks qualifiers and stars after `new`, which the grammar rejects. They are later read from the tokens."""
        words, rows = self._words, self.rows
        index = closing(words, index + 1) + 1 if words[index + 1] == "(" else index + 1
        while (word := words[index]) == "*" or (word.isidentifier() and word not in ("and", "or")):
            end = max(index + 1, name_end(words, index) if is_name(word) else 0)
            if word in ATTRIBUTE_WORDS:
                self._attribute(index, (end := closing(words, index + 1) + 1) - 1)
            if word in ("*", "volatile", *ATTRIBUTE_WORDS) or rows[index] == "const":
                self.blank(index, end - 1)
            index = end

    def _starts_declaration(self, index: int) -> bool:
        """Tells `int (*row)[4]` from the conversion `int(*p)`."""
        words = self._words
        return words[index - 1] in (";", "{", "}", "") and words[closing(words, index + 1) + 1] in ("(", "[")

    def _opens_cast(self, index: int) -> bool:
        """A name in parentheses before `&`, `*` or `(` is taken for a type. If it is a value, the result is unknown."""
        words = self._words
        before = words[index - 1]
        if not (is_name(words[index + 1]) or words[index + 1] == "::") or before in ("]", ">", ">>"):
            return False
        if before.isidentifier() and before not in ("return", "else"):
            return False
        if before == ")" and not self._precedes_operand(index - 1):
            return False
        end = name_end(words, index + 1)
        if words[end] != ")" or words[end + 1] not in ("&", "*", "("):
            return False
        is_value = words[end + 2] == ")" or (words[end + 2][:1].isdigit() and words[end + 1] != "(")
        return words[end - 1] == ">" or not is_value

    def _precedes_operand(self, close: int) -> bool:
        """Whether a parenthesis closes a cast, or the condition of a statement."""
        words = self._words
        if words[close - 1] in ("*", "&", ">", ">>", *ARITHMETIC_WORDS):
            return words[opening(words, close) - 1] not in ("sizeof", "decltype")
        start = opening(words, close)
        return self.rows[start] == "( const" or words[start - 1] in ("if", "for", "while")

    def _attribute(self, first: int, last: int) -> None:
        self.blank(first, last)
        words = self._words
        for index in range(first, last):
            name = words[index].strip("_")
            if name in self._language.attribute_spaces:
                self.mark(index, self._language.attribute_spaces[name])
            elif name in self._language.kernel_attributes and words[index - 1] in ("[", ","):
                self.rows[index] = "inline"
            elif name == "address_space" and words[index + 1] == "(":
                is_number = _NUMBER.fullmatch(words[index + 2]) and words[index + 3] == ")"
                self.mark(index, str(int(words[index + 2], 0)) if is_number else spaces.UNKNOWN)
                if macro := whole_expansion(self._tokens[first], self._tokens[min(last, len(self._tokens) - 1)]):
                    self.macros[index] = macro

    def _has_other_space(self, index: int) -> bool:
        """Whether the run of words around a space's keyword names another space."""
        words, others = self._words, self._language.keyword_spaces.keys() - {self._words[index]}
        sides = range(index, len(words)), range(index, -1, -1)
        return any(words[at] in others for side in sides for at in takewhile(lambda at: words[at].isidentifier(), side))

    def mark(self, index: int, space: Space) -> None:
        self.rows[index] = "const"
        self.spaces[index] = space

    def blank(self, first: int, last: int) -> None:
        self.rows[first : last + 1] = [""] * (last + 1 - first)


_RESPELLED = {
    *_SYNONYMS,
    *ATTRIBUTE_WORDS,
    *_ASM_WORDS,
    *_VA_ARG,
    *ARITHMETIC_WORDS,
    *("operator", "new", "typename", "typeid", "class", "struct"),
}


@lru_cache(maxsize=8192)
def _may_be_respelled(word: str) -> bool:
    if word.isidentifier():
        return word in _RESPELLED
    is_sign = word in ("(", "[", "<", "::", *MEMBER_POINTER_SIGNS, *_MIRRORED)
    return is_sign or word.endswith(('"', "'")) or is_placeholder(word)
