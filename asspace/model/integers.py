"""C's operators on integers of unbounded width."""

import operator
from collections.abc import Callable, Mapping
from typing import Final, TypeAlias

_Operators: TypeAlias = Mapping[str, Callable[[int, int], int]]

COMPARISONS: Final[_Operators] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
BITWISE: Final[_Operators] = {"&": operator.and_, "|": operator.or_, "^": operator.xor}
ARITHMETIC: Final[_Operators] = {"+": operator.add, "-": operator.sub, "*": operator.mul, **BITWISE}
"""The operators that wrap in the same way at any width, signed or not."""
UNARY: Final[Mapping[str, Callable[[int], int]]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.inv,
    "!": lambda operand: int(not operand),
}
CXX_WORDS: Final = {
    "and": "&&",
    "or": "||",
    "not": "!",
    "not_eq": "!=",
    "bitand": "&",
    "bitor": "|",
    "xor": "^",
    "compl": "~",
}
"""The operators that C++ also spells as words."""


def quotient(left: int, right: int) -> int:
    """Divides as C does, rounding towards zero."""
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_ALL: Final[_Operators] = {
    **ARITHMETIC,
    **COMPARISONS,
    "/": quotient,
    "%": lambda left, right: left - right * quotient(left, right),
    "<<": lambda left, right: left << (right & 63),
    ">>": lambda left, right: left >> (right & 63),
    "&&": lambda left, right: bool(left and right),
    "||": lambda left, right: bool(left or right),
}


def compute(sign: str, left: int, right: int) -> int | None:
    """Applies a binary operator. Returns None for a division by zero, or if `sign` is no integer operator."""
    return int(_ALL[sign](left, right)) if sign in _ALL and (right or sign not in "/%") else None
