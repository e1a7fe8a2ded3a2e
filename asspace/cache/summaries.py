"""The outcomes of the pointer analysis, by the content of what was analysed, within a run.

Lowering keeps only what concerns pointers. So most instances of a template have equal bodies, and so has a function in
another build or includer.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Final

from asspace.analysis.summarising import BodyInContext, BodyOutcome
from asspace.ir.graph import Call

_STEPS_KEPT: Final = 60_000


class _Entry:
    """A place for an outcome, so that a body is hashed and compared once whether or not it is found."""

    def __init__(self, content: Hashable, steps: int) -> None:
        self.content, self.steps = content, steps
        self.outcome: BodyOutcome | None = None


class SummaryCache:
    def __init__(self) -> None:
        self._by_content: dict[Hashable, _Entry] = {}
        self._by_use: dict[_Entry, None] = {}
        """The entries in order of use, the most recent last."""
        self._steps = 0

    def outcome(self, given: BodyInContext, summarise: Callable[[BodyInContext], BodyOutcome]) -> BodyOutcome:
        new = _Entry(_content(given), sum(1 + len(block.steps) for block in given.body.blocks))
        entry = self._by_content.setdefault(new.content, new)
        self._steps += entry.steps if entry is new else 0
        self._by_use[entry] = self._by_use.pop(entry, None)
        while self._steps > _STEPS_KEPT:
            oldest = next(iter(self._by_use))
            del self._by_use[oldest], self._by_content[oldest.content]
            self._steps -= oldest.steps
        entry.outcome = entry.outcome or summarise(given)
        return entry.outcome


def _content(given: BodyInContext) -> Hashable:
    """All that the outcome depends on. A callee's summary takes the place of its key, which is kept only where it names
    a result that is not known.
    """
    body, callees, dialect, may_be_null = given

    def anonymous(call: Call) -> Hashable:
        summary = callees.get(call.callee)
        is_named = call.result is not None and (summary is None or summary.term is None)
        return call if is_named else call._replace(callee=""), summary, call.callee == body.key

    blocks = tuple(
        [
            (tuple([anonymous(step) if type(step) is Call else step for step in steps]), successors, condition)
            for steps, successors, condition in body.blocks
        ]
    )
    return body._replace(key="", blocks=()), blocks, dialect, may_be_null
