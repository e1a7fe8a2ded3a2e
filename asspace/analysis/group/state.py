"""The state of a walk: the path to the code at hand, the private variables there, and the jumps that are under way.

Both sides of a branch are walked, and their variables are merged into choices, as in gated single assignment.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.launch import Host
from asspace.analysis.group.terms import ARGUMENT, Leaf, Term, conjuncts
from asspace.analysis.group.trace import Path
from asspace.analysis.group.unknowns import Unknowns
from asspace.analysis.group.values import Variables, merged, part_name
from asspace.ir.routines import BREAKS, CONTINUES, Form, Key
from asspace.model.diagnostics import Span


class Flow(NamedTuple):
    """The work-items that arrive somewhere by one way."""

    path: Path
    variables: Variables
    target: int | str = 0
    """The target of the jump that the work-items have taken, if any."""


class WalkState:
    def __init__(self, algebra: Algebra, unknowns: Unknowns, host: Host) -> None:
        self.algebra, self.unknowns, self.host, self.trace = algebra, unknowns, host, host.trace
        self.path: Path = ()
        self.is_reached = True
        self.variables: Variables = {}
        self.jumps: list[Flow] = []
        self.rounds: tuple[tuple[int, int], ...] = ()
        """The loops around the current code, each with the number of its appearance in the trace."""
        self.steps = 0
        """The statements that were walked so far."""
        self.is_trial = False
        """Whether a loop's body is being walked only to learn how it changes the variables."""
        self.may_peel = True
        """Whether a loop may have its first rounds walked exactly, so that there can be a witness in them."""

    def flow(self) -> Flow:
        return Flow(self.path, self.variables.copy())

    def resume(self, flow: Flow) -> None:
        self.path, self.variables, self.is_reached = flow.path, flow.variables.copy(), True

    def decided(self, condition: Term) -> Term:
        """Simplifies a condition by the path."""
        if isinstance(condition, int) or not self.path:
            return condition
        open_ = [each for each in conjuncts(condition) if each not in self.path]
        return 0 if any(self.algebra.negate(each) in self.path for each in open_) else self.algebra.all(open_)

    def assume(self, condition: Term, span: Span | None) -> None:
        """Goes on with the work-items for which a condition holds."""
        new = conjuncts(self.decided(condition))
        self.is_reached &= 0 not in new
        self.path += new
        if span:
            self.trace.causes |= {each: span for each in new if each not in self.trace.causes}

    def leave(self, target: int | str) -> None:
        self.jumps.append(Flow(self.path, self.variables, target))
        self.is_reached = False

    def arrivals(self, first_jump: int, target: int | str) -> list[Flow]:
        """Takes the jumps to a target that were made since some point, and adds the code that falls through to it."""
        recent = self.jumps[first_jump:]
        self.jumps[first_jump:] = [jump for jump in recent if jump.target != target]
        own = [Flow(self.path, self.variables)] if self.is_reached else []
        return [*(jump for jump in recent if jump.target == target), *own]

    def join(self, entry: Path, first_jump: int, flows: Sequence[Flow]) -> None:
        """Merges the ways out of a statement.

        Together they hold all who entered it, except those that jumped further.
        """
        self.is_reached = bool(flows)
        if not flows:
            return
        self.variables = flows[-1].variables
        for flow in reversed(flows[:-1]):
            self._merge(self.algebra.all(flow.path[len(entry) :]), flow.variables)
        self.path = entry
        for jump in self.jumps[first_jump:]:
            taken = [each for each in jump.path if each not in self.path]
            before = len(self.path)
            if taken:
                self.assume(self.algebra.negate(self.algebra.all(taken)), self.trace.causes.get(taken[-1]))
            if jump.target not in (BREAKS, CONTINUES):
                self.trace.survivals.update(self.path[before:])

    def _merge(self, condition: Term, others: Variables) -> None:
        variables, choose = self.variables, partial(self.algebra.choose, condition)
        for number, value in [each for each in others.items() if variables.get(each[0]) is not each[1]]:
            if (both := merged(value, variables.get(number), choose, self.member)) is not None:
                variables[number] = both

    def member(self, whole: Term, key: Key, form: Form = "any") -> Term:
        """A part of a value whose parts were never set one by one."""
        if isinstance(whole, Leaf) and whole.kinds == ARGUMENT:
            return self.host.argument(part_name(whole.name, key), form)
        return whole if isinstance(whole, int) else self.unknowns.derived(("member", key), (whole,), form)
