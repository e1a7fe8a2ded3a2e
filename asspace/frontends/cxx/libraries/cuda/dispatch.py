"""Chooses the cases to read where nested macros dispatch to a kernel's instances.

A macro such as `BOOL_SWITCH(test, NAME, code)` copies its code into each case, so a nest of them makes a copy for each
combination. Only a few of the resulting instances are read (see `kernel_instances`). Once a call has been copied often
enough, each dispatch around it therefore reads only the cases that it has never read, or else the least read one. The
cost is then the sum of the numbers of cases, and no longer their product.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence, Set
from typing import Final

from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.syntax.parser import Node
from asspace.model.diagnostics import ANALYSIS_LIMIT, Gap
from asspace.model.tokens import Token

_COPIES: Final = 32
_COPIES_OF_A_LAUNCH: Final = 8
"""Fewer copies of a launch will do, unless a combination may need too much shared memory."""


class Dispatches:
    """The dispatches in the host code of one section. Every copy of a macro's argument has the same token objects."""

    def __init__(self, state: SectionState) -> None:
        self._state = state
        self._calls = Counter[Token]()
        self._cases = Counter[tuple[Token, int]]()
        self._frequent: dict[Token, Node] = {}
        """The calls that have been copied often enough."""
        self._sized: set[Token] = set()
        """The launches that may need too much shared memory."""

    def note_call(self, call: Node, *, is_launch: bool, is_sized: bool) -> None:
        self._calls[call.token] += 1
        if is_sized:
            self._sized.add(call.token)
        if self._calls[call.token] >= (_COPIES_OF_A_LAUNCH if is_launch else _COPIES):
            self._frequent.setdefault(call.token, call)

    def skipped(self, statement: Node, cases: Sequence[Node]) -> Set[Node]:
        """The cases of an `if` or a `switch` that are left out this time."""
        keys = {case: (statement.token, number) for number, case in enumerate(cases)}
        left_out: set[Node] = set()
        if call := self._exhausted_call(statement):
            copies = sorted(_copies(cases), key=lambda case: self._cases[keys[case]])
            left_out = {case for case in copies[1:] if self._cases[keys[case]]}
        self._cases.update(key for case, key in keys.items() if case not in left_out)
        if call and left_out:
            reason = "this call is checked for only some combinations of the cases around it"
            self._state.gaps.append(Gap(call.token.span(), ANALYSIS_LIMIT, reason, kind="partial"))
        return left_out

    def _exhausted_call(self, statement: Node) -> Node | None:
        tokens = _tokens(statement) if self._frequent else set()
        least = 0 if self._sized.isdisjoint(tokens) else _COPIES
        inside = (call for token, call in self._frequent.items() if token in tokens and self._calls[token] >= least)
        return next(inside, None)


def _copies(cases: Sequence[Node]) -> list[Node]:
    """The cases that share most of their tokens with another."""
    tokens = {case: _tokens(case) for case in cases}
    uses = Counter(token for own in tokens.values() for token in own)
    return [case for case, own in tokens.items() if 2 * sum(uses[token] > 1 for token in own) > len(own)]


def _tokens(node: Node) -> set[Token]:
    return set(node.text.tokens[node.row : node.last_row + 1])
