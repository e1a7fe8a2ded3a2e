"""Handles branches on constants that are not known, such as a template's argument.

Only one of them is compiled, so a claim in one says nothing. But if each has a claim of the same space on the same
pointer, that claim is made whichever it is.
"""

from __future__ import annotations

from collections.abc import Set
from typing import Final

from asspace.analysis.dataflow import Position
from asspace.analysis.indexes import terms
from asspace.analysis.indexes.evaluation import Indexes, conjuncts
from asspace.analysis.indexes.terms import Atom, Term
from asspace.ir.graph import Body, Call

ALTERNATIVE: Final = "alternative "
"""The prefix of the name of a `BuildConstant` that chooses among the functions that a call may mean."""


def tested_atom(term: Term) -> Atom | None:
    """The atom that a condition compares with a number, or None if the condition is not that simple."""
    match [product for product, _ in term if product]:
        case [(atom,)]:
            return atom
    return None


class Branches:
    def __init__(self, body: Body, indexes: Indexes) -> None:
        self._blocks = body.blocks
        self._predecessors: dict[int, list[int]] = {}
        self._on_constants = set()
        for index, (steps, successors, condition) in enumerate(body.blocks):
            for successor in successors:
                self._predecessors.setdefault(successor, []).append(index)
            parts = (*conjuncts(condition, True), *conjuncts(condition, False)) if len(successors) > 1 else ()
            tests = (terms.condition(indexes.term(part, Position(index, len(steps))), truth) for part, truth in parts)
            atoms = (tested_atom(test.term) for test in tests)
            if any(atom and atom.given_by == "build" for atom in atoms):
                self._on_constants.add(index)
        recursing = {
            index
            for index, block in enumerate(body.blocks)
            if any(type(step) is Call and step.callee == body.key for step in block.steps)
        }
        self._returning = self._leading_to({len(body.blocks) - 1}, avoiding=recursing)
        """The blocks that lead to the return. The others fail an assertion, or recurse to let another branch work."""

    def _leading_to(self, ends: Set[int], avoiding: Set[int]) -> set[int]:
        found, pending = set(ends), list(ends)
        while pending:
            new = set(self._predecessors.get(pending.pop(), ())) - found - avoiding
            found |= new
            pending += new
        return found

    def always_reach(self, blocks: Set[int]) -> bool:
        """Whether one of these blocks may run, whatever the constants are."""
        found, pending = set(blocks), list(blocks)
        while pending:
            for index in self._predecessors.get(pending.pop(), ()):
                needed = self._returning.intersection(self._blocks[index].successors)
                if index not in found and (index not in self._on_constants or needed <= found):
                    found.add(index)
                    pending.append(index)
        return 0 in found
