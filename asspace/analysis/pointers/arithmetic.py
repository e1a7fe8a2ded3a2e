"""Follows a pointer through integer arithmetic, and the answer of a test through comparisons.

An address stays an address when it is moved or aligned. The distance between two, or the low bits of one, is a
plain number.
"""

import operator
from collections.abc import Callable
from typing import Final

from asspace.analysis.pointers import targets as pointers
from asspace.analysis.pointers.targets import UNKNOWN, Contents, Input, Target
from asspace.ir.graph import Operation, Static, Value

_HIGH_BITS: Final = 1 << 31
_ON_ANSWERS: Final[dict[str, Callable[[int, int], int]]] = {"==": operator.eq, "!=": operator.ne, "&": operator.and_}
_UNDONE_BY: Final = {"*": "/", "<<": ">>"}


def evaluate(operation: Operation, value_of: Callable[[Value], Contents]) -> Contents:
    name, operands = operation
    if name == "!":
        name, operands = "==", (*operands, 0)
    if len(operands) != 2:
        return UNKNOWN
    left, right = operands
    if _is_mask(left) or (isinstance(left, int) and name in ("==", "!=", "*", "&")):
        left, right = (right, left) if name != "-" else (left, right)
    if name == "&" and _is_mask(right):
        return _moved(value_of(left))
    if name in _ON_ANSWERS and isinstance(right, int):
        return pointers.mapped(value_of(left), lambda target: _compared(target, _ON_ANSWERS[name], right))
    match left:
        case Operation(inner, (address, unit)) if inner == _UNDONE_BY.get(name) and unit == right:
            return _moved(value_of(address))
    if name not in ("+", "-", "|"):
        return UNKNOWN
    one, other = value_of(left), value_of(right)
    if _is_address(other):
        return _moved(other) if name != "-" and not _is_address(one) else UNKNOWN
    return _moved(one if _is_address(one) or name == "-" or _is_input(one) else other)


def _is_mask(value: Value) -> bool:
    """Whether `&` with the value keeps an address's high bits."""
    if isinstance(value, int):
        return not 0 <= value < _HIGH_BITS
    return type(value) is Operation and value.name in ("~", "-") and len(value.operands) == 1


def _is_address(contents: Contents) -> bool:
    """An allocator may give an address as an integer, without any cast."""
    return any(each.integer or (type(each.region) is Static and each.region.is_allocated) for each in contents.targets)


def _is_input(contents: Contents) -> bool:
    return any(type(target.region) is Input for target in contents.targets)


def _moved(contents: Contents) -> Contents:
    return pointers.mapped(contents, lambda target: target.moved((None,))) if contents.targets else UNKNOWN


def _compared(target: Target, compare: Callable[[int, int], int], number: int) -> Target:
    test = target.test
    if test is None or (test.space and number):
        return pointers.NOWHERE
    answers = tuple([int(compare(answer, number)) for answer in test.answers])
    return target._replace(test=pointers.SpaceTest(answers, test.span))
