"""Accesses to memory that an asynchronous copy is still writing or reading."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from asspace.analysis.group.checkers.reports import race_of
from asspace.analysis.group.decide import Decider, Verdict
from asspace.analysis.group.degrees import assumptions_of
from asspace.analysis.group.inquiry import Conflict, Inquiry, Question
from asspace.analysis.group.meetings import ANY_TWO
from asspace.analysis.group.pairs import AccessPair, in_flight
from asspace.analysis.group.terms import sources_of
from asspace.analysis.sites import AccessTrace, Race
from asspace.model.spaces import LOCAL


def _ask(decider: Decider, pair: AccessPair) -> Verdict:
    """No barrier waits for a copy, and the work-item that has started it must wait too."""
    return decider.meet(pair, ANY_TWO)


_QUESTION: Final = Question(LOCAL, in_flight, _ask)


def early_uses(inquiry: Inquiry) -> Iterator[Race]:
    """One use is reported for each copy, and one copy for each use."""
    reported: set[AccessTrace] = set()

    def is_covered(_: Decider, pair: AccessPair) -> bool:
        return pair.first.site in reported or pair.second.site in reported

    for conflict in inquiry.conflicts(_QUESTION, is_covered):
        if _rests_on_tried_depth(inquiry, conflict):
            inquiry.doubt(conflict.pair, "it depends on the number of stages", is_of_launch=True)
        elif (assumptions := assumptions_of(inquiry, _QUESTION, conflict)) is not None:
            reported |= {conflict.pair.first.site, conflict.pair.second.site}
            yield race_of("copy", inquiry, conflict, assumptions)


def _rests_on_tried_depth(inquiry: Inquiry, conflict: Conflict) -> bool:
    """A value that sets how many copies a wait leaves pending is the depth of a pipeline.

    Code is written for a few depths, which those that are tried need not be. So a conflict counts only if no wait lies
    between the accesses at any depth, and their distance is the same for all.
    """
    counts = sources_of(*(each.operands[0] for each in inquiry.survey.waits if each.wait.scope == "await"))
    if not (depths := counts.intersection(leaf for leaf, _ in conflict.assumed)):
        return False
    alike = inquiry.pairs(inquiry.survey, _QUESTION).get(conflict.pair.key, ())
    distances = (inquiry.bench.algebra.subtract(each.first.offset, each.second.offset) for each in alike)
    return not any(depths.isdisjoint(sources_of(each)) for each in distances)
