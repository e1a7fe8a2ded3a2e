"""The condition of an `#if` as a tree of `&&`, `||` and `!`, so that it can be evaluated one test at a time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Final, Literal, NamedTuple, TypeAlias

from asspace.model.dialects import Dialect
from asspace.model.tokens import NO_FILE, Token
from asspace.preprocess.conditions import BadCondition, value_of
from asspace.preprocess.expander import Expander
from asspace.preprocess.lexer import lex
from asspace.preprocess.limits import Refusal
from asspace.preprocess.macros import MacroTable, unplaced
from asspace.preprocess.queries import QUERY_MACROS
from asspace.preprocess.text import Syntax

Words: TypeAlias = tuple[str, ...]

_DEEPEST: Final = 32


class Formula(NamedTuple):
    sign: Literal["&&", "||", "!", ""]
    operands: tuple[Formula, ...] = ()
    test: Words = ()
    """For a leaf, which has no sign: the tokens of its expression."""

    def tests(self) -> Iterator[Words]:
        if not self.sign:
            yield self.test
        for operand in self.operands:
            yield from operand.tests()


def words_of(text: str) -> Words:
    return tuple(token.value for token in lex(text, Syntax(), NO_FILE, ((0, 0),)))


def parse(condition: str) -> Formula:
    return _formula(words_of(condition), 0)


def _formula(words: Words, depth: int) -> Formula:
    outermost = list(outside_parentheses(words))
    shape = [words[index] for index in outermost]
    if depth > _DEEPEST or "?" in shape:
        return Formula("", test=words)
    sign: Literal["||", "&&"] = "||" if "||" in shape else "&&"
    if cuts := [index for index in outermost if words[index] == sign]:
        operands = (words[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, None], strict=True))
        return Formula(sign, tuple(_formula(operand, depth + 1) for operand in operands))
    if shape == ["(", ")"]:
        return _formula(words[1:-1], depth + 1)
    if shape == ["!", "(", ")"]:
        return Formula("!", (_formula(words[1:], depth + 1),))
    return Formula("", test=words)


def outside_parentheses(words: Sequence[str]) -> Iterator[int]:
    depth = 0
    for index, word in enumerate(words):
        depth -= word == ")"
        if not depth:
            yield index
        depth += word == "("


def evaluate(words: Words, macros: Mapping[str, str], dialect: Dialect) -> int | None:
    """The value of an expression, or None if it has none. `macros` has what follows each name in its `#define`."""
    table = MacroTable({name: unplaced(spelling) for name, spelling in macros.items()}, is_cxx=False)
    tokens = [Token(word, NO_FILE, 0, 0) for word in words]
    try:
        return value_of(Expander(table, QUERY_MACROS, [], is_cxx=False).expand_condition(tokens), dialect)
    except (BadCondition, Refusal):
        return None
