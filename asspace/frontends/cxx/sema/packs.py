"""Parameter packs in expressions: expansions in a list of arguments, folds and `sizeof...`."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce

from asspace.frontends.cxx.context.frames import Frame, Operand, invalid
from asspace.frontends.cxx.context.kinds import BOOL, INT
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import expansions, traits
from asspace.ir.graph import BuildConstant
from asspace.model.integers import ARITHMETIC, CXX_WORDS
from asspace.model.types import INTEGER, Type

_EMPTY = {"&&": 1, "||": 0}


def operands(frame: Frame, nodes: Iterable[Node]) -> list[Operand]:
    """An operand whose node is still an expansion stands for any number of arguments."""
    return [
        operand
        for node in nodes
        for operand in (expanded(frame, node, node["pattern"]) if is_open(node) else [frame.evaluate(node)])
    ]


def is_open(node: Node) -> bool:
    return node.kind == expansions.EXPANSION


def expanded(frame: Frame, node: Node, pattern: Node) -> list[Operand]:
    outer, found = frame.scope, []
    try:
        for frame.scope, is_unknown in expansions.elements(pattern, outer):
            operand = frame.evaluate(pattern)
            if is_unknown:
                frame.forget([operand])
            found.append(invalid(node) if is_unknown else operand)
    finally:
        frame.scope = outer
    return found


def fold(frame: Frame, node: Node) -> Operand:
    """Each operand is read. The operator between them is applied only to constants, or if it is a comma."""
    sign = CXX_WORDS.get(node["operator"].word, node["operator"].word)
    values: list[Operand] = []
    for side in node.children:
        is_pattern = len(node.children) == 1 or expansions.names_pack(side, frame.scope)
        values += expanded(frame, node, side) if is_pattern else [frame.evaluate(side)]
    if sign == "," and values:
        return values[-1]
    constants = [traits.constant_of(value, frame.state) for value in values]
    numbers = [constant for constant in constants if isinstance(constant, int)]
    if sign in _EMPTY:
        is_decided = any(bool(number) != _EMPTY[sign] for number in numbers)
        if is_decided or len(numbers) == len(values):
            return _constant(node, BOOL, _EMPTY[sign] ^ is_decided)
    elif sign in ("+", "*", "&", "|", "^") and numbers and len(numbers) == len(values):
        total = reduce(ARITHMETIC[sign], numbers)
        if abs(total) < 1 << 31:
            return _constant(node, INT, total)
    frame.forget(values, may_fence=sign not in ARITHMETIC and sign not in _EMPTY)
    return invalid(node)


def size(frame: Frame, node: Node) -> Operand:
    type_ = Type(INTEGER, "unsigned long")
    members = expansions.members_of(node.words[-2], frame.scope)
    if members is None or any(is_unknown for _, is_unknown in members):
        return Operand(node, type_, BuildConstant("".join(node.words)))
    return _constant(node, type_, len(members))


def _constant(node: Node, type_: Type, value: int) -> Operand:
    return Operand(node, type_, value, constant=value)
