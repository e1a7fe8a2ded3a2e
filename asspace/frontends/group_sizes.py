"""The size of a kernel's work-group, where the words in front of its body state one."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile
from typing import Final

from asspace.ir.tree import GroupSize
from asspace.model.arithmetic import integer_value
from asspace.model.integers import compute
from asspace.model.tokens import Token

_REACH: Final = 1000
_DEPTHS: Final = {"(": 1, "{": 1, ")": -1, "}": -1}
_PRECEDENCE: Final = (("<<", ">>"), ("+", "-"), ("*", "/"))


def required_size(tokens: Sequence[Token], body: int) -> GroupSize:
    """From the attribute of the function whose body opens at that index."""
    words = _words_before(tokens, body, (";", "{", "}"))
    names = [at for at, word in enumerate(words) if word.strip("_") == "reqd_work_group_size"]
    return tuple(map(_size, _arguments(words, names[-1] + 1))) if names else ()


def launched_size(tokens: Sequence[Token], start: int) -> GroupSize:
    """From an `nd_range` of literals that stands just before the lambda at that index, as an argument of one call."""
    words = _words_before(tokens, start, (";",))
    at = max((at for at, word in enumerate(words) if word == "nd_range"), default=None)
    if at is None:
        return ()
    ranges = _arguments(words, _opening(words, at))
    if len(ranges) != 2 or words[-len(ranges[1]) - 2 : -2] != ranges[1]:
        return ()
    local = ranges[1]
    is_list = "range" in local or local[:1] == ["{"]
    sizes = tuple(map(_size, _arguments(local, _opening(local, 0)) if is_list else [local]))
    return sizes if all(isinstance(size, int) for size in sizes) else ()


def _words_before(tokens: Sequence[Token], end: int, stops: Sequence[str]) -> list[str]:
    backwards = (token.value for token in reversed(tokens[max(0, end - _REACH) : end]))
    return list(takewhile(lambda word: word not in stops, backwards))[::-1]


def _opening(words: list[str], start: int) -> int:
    return next((at for at in range(start, len(words)) if words[at] in ("(", "{")), len(words))


def _arguments(words: list[str], opening: int) -> list[list[str]]:
    arguments: list[list[str]] = [[]]
    depth = 0
    for word in words[opening + 1 :]:
        depth += _DEPTHS.get(word, 0)
        if depth < 0:
            return arguments
        if word == "," and not depth:
            arguments.append([])
        else:
            arguments[-1].append(word)
    return []


def _size(words: list[str]) -> int | str | None:
    if len(words) == 1:
        return words[0] if words[0].isidentifier() else integer_value(words[0])
    for signs in _PRECEDENCE:
        depth = 0
        for at in reversed(range(len(words))):
            depth += _DEPTHS.get(words[at], 0)
            if not depth and words[at] in signs:
                left, right = _size(words[:at]), _size(words[at + 1 :])
                return compute(words[at], left, right) if isinstance(left, int) and isinstance(right, int) else None
    return _size(words[1:-1]) if words[:1] == ["("] and words[-1] == ")" else None
