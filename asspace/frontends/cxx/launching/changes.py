"""Where a variable of the host may change, and so which definition of it reaches a place in its function.

A place is a row of the parsed text. The rows of structured code are in the order of execution, except in a loop, after
a label and in a lambda, so each of those counts as a change if the variable may change before it runs.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Final, NamedTuple

from asspace.frontends.cxx.syntax.parser import Node

_LOOPS: Final = ("for_statement", "while_statement", "do_statement", "for_range_loop")
_LAST_ROW: Final = attrgetter("last_row")
_CALLS_WITHOUT_EFFECT: Final = re.compile(
    r"dim3|(nd_)?range|min|max|\w*printf|assert|(cuda|hip)[A-Z]\w*|\w+_(EQ|NE|[LG][TE])"
)


class VariableChange(NamedTuple):
    row: int
    member: str = ""
    """The only member that changes, or empty if the whole variable may."""
    assignment: Node | None = None
    """The assignment, if the change is a statement that only assigns to the variable or to `member`."""
    block: Node | None = None
    """The block that holds the assignment. The rest of that block runs only after the assignment has."""


def path_to(root: Node, row: int) -> list[Node]:
    """The nodes that contain a row, outermost first."""
    path = [root]
    while True:
        children = path[-1].children
        at = bisect_left(children, row, key=_LAST_ROW)
        if at == len(children) or children[at].row > row:
            return path
        path.append(children[at])


class Changes:
    """Finds the places where one variable may change.

    `by_reference` tells whether a call may change its argument at a position, or gives None if that is not known.
    """

    def __init__(
        self, name: str, function: Node, start: int, by_reference: Callable[[Node, int], bool | None], *, is_set: bool
    ) -> None:
        self._function, self._start, self._by_reference, self._is_set = function, start, by_reference, is_set
        self._changes: list[VariableChange] = []
        self._escapes: list[int] = []
        """From each of these rows on, a pointer, a reference or a lambda may change the variable at any time."""
        self._lambdas: list[Node] = []
        """The lambdas that change the variable."""
        blocks = (each for each in reversed(path_to(function, start)) if each.kind == "compound_statement")
        for row, word in enumerate(function.text.words[start + 1 : next(blocks, function).last_row], start + 1):
            if word == name:
                self._note(path_to(function, row), row)

    def latest(self, row: int, member: str = "") -> VariableChange | None:
        """The last change before a row, or None if the variable still has its initial value there.

        Two uses with the same last change see the same value.
        """
        around = path_to(self._function, row)
        lambdas = (each.row for each in self._lambdas if not each.row <= row <= each.last_row)
        if any(start < row for start in (*self._escapes, *lambdas)):
            return VariableChange(row)
        changes = [each for each in self._changes if not member or each.member in ("", member)]
        rows = [each.row for each in changes] + self._escapes
        joins = [VariableChange(at) for at in self._joins(around, rows) if self._start < at <= row] if rows else []
        found = max((each for each in (*changes, *joins) if each.row <= row), key=lambda each: each.row, default=None)
        has_run = found and found.block and found.block.row <= row <= found.block.last_row
        return found if has_run or not found else VariableChange(found.row)

    def _joins(self, around: Sequence[Node], changes: Sequence[int]) -> Iterator[int]:
        for node in around:
            end = node.last_row if node.kind in _LOOPS else self._function.last_row
            if node.kind in (*_LOOPS, "lambda_expression") and any(node.row < at <= end for at in changes):
                yield node["body"].row
        if self._function.has_goto:
            rows = self._function.text.rows
            labels = (at for at in range(self._start, self._function.last_row) if rows[at] == ":")
            yield from (at for at in labels if rows[at - 2] in (";", "{", "}"))

    def _note(self, path: list[Node], row: int) -> None:
        node, member, depth = path.pop(), "", 0
        if not path or node.kind == "field_identifier":
            return
        if any(each.kind == "ERROR" for each in (node, *path)):
            self._changes.append(VariableChange(row))
            return
        if node.kind != "identifier":  # This token was hidden from the parser.
            return
        while path[-1].kind == "parenthesized_expression" or _selects(path[-1], node):
            node = path.pop()
            if node.kind != "parenthesized_expression":
                member, depth = member if depth else member_of(node), depth + 1
        parent = path[-1]
        if self._escapes_through(path, node):
            self._escapes.append(row)
        elif parent.kind == "assignment_expression" and parent["left"].row == node.row:
            is_plain = depth <= bool(member) and [each.kind for each in path[-3:-1]] == _STATEMENT
            change = VariableChange(parent.last_row + 1, member, *((parent, path[-3]) if is_plain else ()))
            self._add(path, change)
        elif self._may_change(path, node):
            self._add(path, VariableChange(parent.last_row + 1, member))

    def _add(self, path: Sequence[Node], change: VariableChange) -> None:
        self._changes.append(change)
        self._lambdas += (each for each in path[1:] if each.kind == "lambda_expression" and each.row > self._start)

    def _escapes_through(self, path: Sequence[Node], node: Node) -> bool:
        """Whether a use makes a reference or a pointer to the variable that may be kept.

        An address that is only passed to a call, or listed among a launch's arguments, does not escape.
        """
        parent = path[-1]
        if parent.kind == "init_declarator" and parent["declarator"].row != node.row:
            return parent["declarator"].kind == "reference_declarator" and "const" not in path[-2].words
        return takes_address(parent) and _user_of(path) not in ("argument_list", "initializer_list")

    def _may_change(self, path: Sequence[Node], node: Node) -> bool:
        parent = path[-1]
        if takes_address(parent):
            return _user_of(path) == "argument_list"
        if parent.kind == "binary_expression":  # A stream's `>>` changes its right operand, unlike a shift.
            outer = next(each for each in reversed(path) if each.kind != "binary_expression")
            is_read_in = parent["operator"].word == ">>" and parent["right"].row == node.row
            return is_read_in and (outer.kind == "expression_statement" or "cin" in parent.words)
        if parent.kind != "argument_list" or (call := path[-2]).kind != "call_expression":
            return parent.kind == "update_expression"
        position = [each.row for each in parent.children].index(node.row)
        if (known := self._by_reference(call, position)) is not None:
            return known
        # An undeclared call whose value is used is taken to change only a variable that has no value yet.
        is_harmless = any(map(_CALLS_WITHOUT_EFFECT.fullmatch, call["function"].words))
        return not is_harmless and (path[-3].kind == "expression_statement" or not self._is_set)


_STATEMENT: Final = ["compound_statement", "expression_statement"]


def member_of(selection: Node) -> str:
    """The name of a field, or the text of a literal subscript. It is empty for any other subscript."""
    if selection.kind == "field_expression":
        return selection["field"].word
    index = selection["indices"].words[1:-1]
    return index[0] if len(index) == 1 and index[0].isdecimal() else ""


def _selects(parent: Node, node: Node) -> bool:
    return parent.kind in ("field_expression", "subscript_expression") and parent.row == node.row


def takes_address(node: Node) -> bool:
    return node.kind == "pointer_expression" and node.word == "&"


def _user_of(path: Sequence[Node]) -> str:
    """The kind of node that uses the value of the path's last node, looking through casts and parentheses."""
    users = list(path[:-1])
    while True:
        if users[-1].kind in ("cast_expression", "parenthesized_expression"):
            users.pop()
        elif users[-1].kind == "argument_list" and users[-2].word.endswith("_cast"):
            del users[-2:]
        else:
            return users[-1].kind
