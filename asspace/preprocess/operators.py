"""The operators of a macro's body: `#`, `##` and `__VA_OPT__`. Most macros have none and never come here."""

from collections.abc import Callable, Sequence
from typing import Final

from asspace.model.tokens import Expansion, Token
from asspace.preprocess import limits
from asspace.preprocess.lexer import split
from asspace.preprocess.macros import NOT_A_PARAMETER, Macro
from asspace.preprocess.templates import is_placeholder
from asspace.preprocess.text import Syntax

LEFT_OUT: Final[list[Token]] = []
"""Marks variadic arguments that are omitted together with their comma, as opposed to being empty."""

_PLACEMARKER = Token("", "", 0, 0)
"""Stands for an empty argument while `##` is applied."""


def copy(token: Token, lead: str, kind: type[Token] = Token) -> Token:
    twin = object.__new__(kind)
    twin.value = token.value
    twin.lead = lead
    twin.file = token.file
    twin.start = token.start
    twin.end = token.end
    twin.origin = token.origin
    if token.origin:
        twin.spelled = token.spelled
    return twin


def spell(tokens: Sequence[Token]) -> str:
    """The tokens as text, with one blank wherever there was white space."""
    return "".join(" " + token.value if token.lead else token.value for token in tokens).lstrip()


def quote(text: str) -> str:
    return '"' + _escape(text) + '"'


def _escape(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')


def _stringify(tokens: Sequence[Token]) -> str:
    pieces = (
        " " * bool(token.lead) + (_escape(token.value) if token.value[-1] in "\"'" else token.value)
        for token in tokens
        if token is not _PLACEMARKER
    )
    return '"' + "".join(pieces).lstrip() + '"'


class Substitution:
    """One use of a macro that has operators."""

    def __init__(
        self,
        macro: Macro,
        origin: Expansion,
        arguments: Sequence[list[Token]],
        expand: Callable[[list[Token]], list[Token]],
        syntax: Syntax,
    ) -> None:
        self._macro, self._origin, self._arguments, self._expand, self._syntax = (
            macro,
            origin,
            arguments,
            expand,
            syntax,
        )
        self._expanded: dict[int, list[Token]] = {}
        self._name = origin[0][0]

    def tokens(self) -> list[Token]:
        return [token for token in self._run(0, len(self._macro.steps)) if token is not _PLACEMARKER]

    def _run(self, index: int, stop: int) -> list[Token]:
        steps = self._macro.steps
        result: list[Token] = []
        while index < stop:
            if steps[index][1] != "##" or not result or index + 1 == stop:
                lead = steps[index][2]
                operand, index = self._operand(index, stop, pasted=False)
                if operand[0] is not _PLACEMARKER:
                    result.append(copy(operand[0], lead, type(operand[0])))
                    operand = operand[1:]
                result += operand
            elif result[-1].value == "," and self._is_variadic(steps[index + 1][0]):
                # In GNU C, `, ## __VA_ARGS__` pastes nothing, and drops the comma if they are left out.
                if self._arguments[-1] is LEFT_OUT or self._arguments == [[]]:
                    result[-1] = _PLACEMARKER
                result += self._arguments[-1]
                index += 2
            else:
                operator = steps[index][3]
                operand, index = self._operand(index + 1, stop, pasted=True)
                result[-1:] = self._paste(result[-1], operand[0], operator)
                result += operand[1:]
        return result

    def _is_variadic(self, parameter: int) -> bool:
        return self._macro.variadic and parameter == len(self._arguments) - 1

    def _operand(self, index: int, stop: int, *, pasted: bool) -> tuple[list[Token], int]:
        """Returns the tokens for the body's next item, or a placemarker if there are none, and the index after it."""
        steps = self._macro.steps
        parameter, value, lead, spelled = steps[index]
        following = steps[index + 1][1] if index + 1 < stop else ""
        if parameter != NOT_A_PARAMETER:
            tokens = self._arguments[parameter] if pasted or following == "##" else self._expanded_argument(parameter)
            return tokens or [_PLACEMARKER], index + 1
        if value == "#" and following in (self._macro.parameters or ()):
            return [self._make(_stringify(self._arguments[steps[index + 1][0]]), lead, spelled)], index + 2
        if self._macro.variadic and value == "#" and following == "__VA_OPT__":
            tokens, index = self._operand(index + 1, stop, pasted=False)
            return [self._make(_stringify(tokens), lead, spelled)], index
        if self._macro.variadic and value == "__VA_OPT__" and following == "(" and stop == len(steps):
            close = self._closing(index + 1, stop)
            present = self._expanded_argument(len(self._arguments) - 1)
            return (self._run(index + 2, close) if present else []) or [_PLACEMARKER], close + 1
        return [self._make(value, lead, spelled)], index + 1

    def _closing(self, opening: int, stop: int) -> int:
        depth = 0
        for index in range(opening, stop):
            value = self._macro.steps[index][1]
            depth += (value == "(") - (value == ")")
            if not depth:
                return index
        return stop - 1

    def _expanded_argument(self, parameter: int) -> list[Token]:
        if parameter not in self._expanded:
            self._expanded[parameter] = self._expand(self._arguments[parameter])
        return self._expanded[parameter]

    def _paste(self, left: Token, right: Token, operator: Token) -> list[Token]:
        """Applies `##`. Tokens that do not form one valid token stay apart, as in Clang's error recovery."""
        if left is _PLACEMARKER or right is _PLACEMARKER:
            return [right if left is _PLACEMARKER else left]
        value = left.value + right.value
        if value.isidentifier() or is_placeholder(value) or len(split(value, self._syntax)) == 1:
            return [self._make(value, left.lead, operator)]
        return [left, right]

    def _make(self, value: str, lead: str, spelled: Token) -> Token:
        name = self._name
        if len(value) > limits.TOKEN_LENGTH and value is not spelled.value:
            raise limits.exceeded(name.span(), f"a macro makes a token of more than {limits.TOKEN_LENGTH:,} characters")
        token = Token(value, name.file, name.start, name.end, lead)
        token.origin, token.spelled = self._origin, spelled
        return token
