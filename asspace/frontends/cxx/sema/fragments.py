"""Expressions among the tokens that the parser is not shown: those of launches, attributes and `asm`."""

from __future__ import annotations

from collections.abc import Sequence

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.syntax.parser import parse_expressions
from asspace.model.tokens import Token


def evaluate_list(frame: Frame, tokens: Sequence[Token]) -> list[Operand]:
    """Expressions with commas between them. None of them if they do not parse."""
    parsed = frame.state.fragments
    if (nodes := parsed.get(key := tuple(tokens))) is None:
        nodes = parsed[key] = parse_expressions(tokens, frame.dialect)
    return [frame.evaluate(node) for node in nodes]
