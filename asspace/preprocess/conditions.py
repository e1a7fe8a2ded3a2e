"""The arithmetic of `#if`, on tokens whose macros are already expanded.

Every value has the widest integer type, signed or unsigned, and wraps. That type has 128 bits in OpenCL.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Final, NamedTuple

from asspace.model.dialects import Dialect
from asspace.model.integers import COMPARISONS, CXX_WORDS, UNARY, compute
from asspace.model.tokens import Token
from asspace.preprocess import limits
from asspace.preprocess.macros import is_name

_LEVELS = ("?", "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE: Final = {sign: level for level, signs in enumerate((",", *_LEVELS)) for sign in signs.split()}
_ESCAPES: Final = dict(zip("abtnvfre", (7, 8, 9, 10, 11, 12, 13, 27), strict=True))
_INTEGER = r"(?i)(?:0x([0-9a-f]{1,64})|0b([01]{1,256})|(0[0-7]{0,64})|([1-9][0-9]{0,64}))(u?l{0,2}|l{1,2}u)"
_CHARACTER = r"\\(?:x([0-9a-fA-F]{1,8})|([0-7]{1,3})|(.))|(.)"


class BadCondition(Exception):
    """A condition has no value. `macro` is the undefined function-like macro that is to blame, if one is."""

    def __init__(self, reason: str, macro: str = "") -> None:
        super().__init__(reason)
        self.macro = macro


class _Value(NamedTuple):
    number: int
    unsigned: bool = False
    unknown_by: str = ""
    """The undefined function-like macro that the value depends on, if any. `number` then means nothing."""


def value_of(tokens: Sequence[Token], dialect: Dialect) -> int:
    return _Evaluation(tokens, dialect).result()


@lru_cache(maxsize=1024)
def _integer(literal: str) -> _Value:
    """Parses an integer literal, without wrapping it to any width."""
    match = re.fullmatch(_INTEGER, literal.replace("'", ""))
    if not match:
        raise BadCondition(f"'{literal[:40]}' is not an integer" if literal else "an operand is missing")
    *digits, suffix = match.groups()
    number = next(int(text, base) for text, base in zip(digits, (16, 2, 8, 10), strict=True) if text)
    return _Value(number, "u" in suffix.lower())


def _character(literal: str) -> int:
    prefix, _, content = literal[:-1].partition("'")
    codes = [
        int(hexadecimal, 16) if hexadecimal else int(octal, 8) if octal else _ESCAPES.get(escape, ord(escape or plain))
        for hexadecimal, octal, escape, plain in re.findall(_CHARACTER, content)
    ]
    if not codes:
        raise BadCondition("a character constant is empty")
    if prefix:
        return codes[0]
    return int.from_bytes(bytes(code & 0xFF for code in codes[-4:]), signed=len(codes) in (1, 4))


def _logical(sign: str, left: _Value, right: _Value) -> _Value:
    """Applies `&&` or `||`. One known operand may decide the result, whatever the other is."""
    deciding = sign == "||"
    if any(not each.unknown_by and (each.number != 0) == deciding for each in (left, right)):
        return _Value(int(deciding))
    return _Value(int(not deciding), unknown_by=left.unknown_by or right.unknown_by)


class _Evaluation:
    def __init__(self, tokens: Sequence[Token], dialect: Dialect) -> None:
        words = CXX_WORDS if dialect.is_cxx else {}
        self._tokens = tokens
        self._rest = ["", *(words.get(token.value, token.value) for token in reversed(tokens))]
        self._bits = 128 if dialect.is_opencl else 64
        self._has_true = dialect.language.name != "c"

    def result(self) -> int:
        value = self._binary(0, live=True, depth=0)
        self._expect("")
        if value.unknown_by:
            raise BadCondition(f"macro '{value.unknown_by}' is not defined", value.unknown_by)
        return value.number

    def _expect(self, wanted: str) -> None:
        if (found := self._rest.pop()) != wanted:
            raise BadCondition(f"'{found}' is not expected" if found else f"'{wanted}' is missing")

    def _wrap(self, number: int, unsigned: bool, unknown_by: str = "") -> _Value:
        half = 0 if unsigned else 1 << self._bits - 1
        return _Value((number + half) % (1 << self._bits) - half, unsigned, unknown_by)

    def _binary(self, lowest: int, live: bool, depth: int) -> _Value:
        """`live` is false in an operand that is not evaluated, where dividing by zero is no error."""
        left = self._unary(live, depth + 1)
        while (level := _PRECEDENCE.get(self._rest[-1], -1)) >= lowest:
            sign = self._rest.pop()
            true, unknown_by = left.number != 0, left.unknown_by
            if sign == "?":
                one = self._binary(0, live and true and not unknown_by, depth + 1)
                self._expect(":")
                other = self._binary(level, live and not true and not unknown_by, depth + 1)
                chosen = one if true else other
                left = self._wrap(chosen.number, one.unsigned or other.unsigned, unknown_by or chosen.unknown_by)
            elif sign in ("&&", "||"):
                right = self._binary(level + 1, live and not unknown_by and true == (sign == "&&"), depth)
                left = _logical(sign, left, right)
            else:
                left = self._apply(sign, left, self._binary(level + 1, live, depth), live)
        return left

    def _apply(self, sign: str, left: _Value, right: _Value, live: bool) -> _Value:
        if sign == ",":
            return right
        if left.unknown_by or right.unknown_by:
            return left if left.unknown_by else right
        if sign in ("<<", ">>"):
            count = right.number if 0 <= right.number < self._bits else self._bits
            return self._wrap(left.number << count if sign == "<<" else left.number >> count, left.unsigned)
        unsigned = left.unsigned or right.unsigned
        one, other = self._wrap(left.number, unsigned).number, self._wrap(right.number, unsigned).number
        if (result := compute(sign, one, other)) is None and live:
            raise BadCondition("it divides by zero")
        return self._wrap(result or 0, unsigned and sign not in COMPARISONS)

    def _skip_arguments(self) -> None:
        nesting = 0
        while word := self._rest.pop():
            nesting += (word == "(") - (word == ")")
            if not nesting:
                return
        raise BadCondition("')' is missing")

    def _unary(self, live: bool, depth: int) -> _Value:
        if depth > limits.CONDITION_DEPTH:
            raise limits.exceeded(self._tokens[0].span(), f"an #if nests more than {limits.CONDITION_DEPTH} deep")
        value = self._rest.pop()
        if value == "(":
            inner = self._binary(0, live, depth)
            self._expect(")")
            return inner
        if value in UNARY:
            number, unsigned, unknown_by = self._unary(live, depth + 1)
            return self._wrap(UNARY[value](number), unsigned and value != "!", unknown_by)
        if is_name(value):
            if self._rest[-1] == "(":
                self._skip_arguments()
                return _Value(0, unknown_by=value)
            return _Value(int(value == "true" and self._has_true))
        if value.endswith("'"):
            return _Value(_character(value))
        number, has_suffix, _ = _integer(value)
        return self._wrap(number, has_suffix or number >> self._bits - 1 != 0)
