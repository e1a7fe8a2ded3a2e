"""The conditions under which the host reaches a launch: its branches and cases, early returns and assertions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import pairwise
from typing import Final

from asspace.frontends.cxx.launching.changes import path_to
from asspace.frontends.cxx.sema.assumptions import conjuncts
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.launch_facts import operation
from asspace.ir.tree import Expr
from asspace.model.builtins import ASSUMPTIONS
from asspace.model.integers import COMPARISONS

_JUMPS: Final = ("return_statement", "break_statement", "continue_statement", "throw_statement")
_ENDS_THE_PROGRAM: Final = re.compile(r"exit|abort|AT_ERROR|[A-Z_]*(?:THROW|ABORT|FATAL)[A-Z_]*")
_CHECKS: Final = re.compile(r"(?!.*(?:not|false|fail|warn|_if))\w*(?:check|assert|enforce|expects)\w*", re.IGNORECASE)
"""Matches macros and functions such as `TORCH_CHECK`, which return only if the comparison that they are given holds."""
_SIGNS: Final = {"EQ": "==", "NE": "!=", "LT": "<", "LE": "<=", "GT": ">", "GE": ">="}


def guards(function: Node, row: int, value: Callable[[Node], Expr]) -> Iterator[Expr]:
    """Yields the conditions that hold at a row. `value` evaluates an expression at its own position.

    A function with a `goto` yields none, since a jump may bypass any test.
    """
    path = [] if function.has_goto else path_to(function, row)
    for depth, (outer, inner) in enumerate(pairwise(path)):
        if outer.kind == "if_statement" and inner.row > outer["condition"].last_row:
            yield from _branch(outer, value, holds=inner.kind != "else_clause")
        elif inner.kind == "case_statement":
            if depth and path[depth - 1].kind == "switch_statement":
                yield _case(path[depth - 1], inner, value)
        elif outer.kind in ("compound_statement", "case_statement"):
            for earlier in (each for each in outer.children if each.row < inner.row):
                yield from _after(earlier, value)


def _branch(statement: Node, value: Callable[[Node], Expr], *, holds: bool) -> Iterator[Expr]:
    test = statement["condition"]["value"]
    yield from map(value, conjuncts(test)) if holds else [operation("!", value(test))]


def _after(statement: Node, value: Callable[[Node], Expr]) -> Iterator[Expr]:
    if statement.kind == "if_statement" and _leaves(statement["consequence"]):
        yield from _branch(statement, value, holds=False)
    elif statement.kind == "expression_statement" and statement.children:
        yield from _checked(statement.children[0], value)
    elif block := _plain_block(statement):
        for each in block.children:
            yield from _after(each, value)


def _checked(call: Node, value: Callable[[Node], Expr]) -> Iterator[Expr]:
    """The conditions that hold after `assert(a <= b)`, `TORCH_CHECK(a <= b, ...)` or `CHECK_LE(a, b)`."""
    if call.kind != "call_expression" or not (arguments := call["arguments"].children):
        return
    name = call["function"].words[-1]
    if name in ASSUMPTIONS:
        yield from map(value, conjuncts(arguments[0]))
    elif _CHECKS.fullmatch(name):
        if (sign := _SIGNS.get(name.rpartition("_")[2])) and len(arguments) > 1:
            yield operation(sign, *map(value, arguments[:2]))
        elif not set(arguments[0].words).isdisjoint(COMPARISONS):
            yield from map(value, conjuncts(arguments[0]))


def _plain_block(statement: Node) -> Node | None:
    """The body of a block or a `do` loop, such as a macro expands to, if it has no declaration, break or continue."""
    block = statement["body"] if statement.kind == "do_statement" else statement
    if block.kind != "compound_statement" or not {"break", "continue"}.isdisjoint(block.words):
        return None
    return None if any(each.kind == "declaration" for each in block.children) else block


def _case(switch: Node, case: Node, value: Callable[[Node], Expr]) -> Expr:
    """The condition under which a case runs, including the earlier cases that fall through to it."""
    earlier = [each for each in switch["body"].children if each.row < case.row]
    labels = [case.get("value")]
    while earlier and not _leaves(earlier[-1]):
        labels.append(earlier.pop().get("value"))
    tests = (operation("==", value(switch["condition"]), value(label) if label else None) for label in labels)
    return reduce(lambda one, other: operation("||", one, other), tests)


def _leaves(statement: Node) -> bool:
    if statement.kind in ("compound_statement", "case_statement"):
        return any(map(_leaves, statement.children[-1:]))
    name = statement.words[2] if statement.words[:2] == ["std", "::"] else statement.word
    return statement.kind in _JUMPS or bool(_ENDS_THE_PROGRAM.fullmatch(name))
