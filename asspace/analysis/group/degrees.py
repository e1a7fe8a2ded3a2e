"""What a conflict assumes that the host may rule out. A finding that assumes nothing is an error."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from asspace.analysis.group.decide import Witness
from asspace.analysis.group.inquiry import Conflict, Inquiry, Question
from asspace.analysis.group.meetings import Spacing
from asspace.analysis.group.pairs import AccessPair
from asspace.analysis.group.terms import (
    ARGUMENT,
    CARRIED,
    HOST,
    ID,
    OPAQUE,
    PER_ITEM,
    STEP,
    Leaf,
    in_order,
    kinds_of,
    leaves_of,
)
from asspace.analysis.group.trace import Trace
from asspace.analysis.sites import Assumption

_SMALL_SIZES: Final = (2, 5, 40)
"""The values of a size argument at which a race is sought again, to see whether it needs a large one."""


def assumptions_of(inquiry: Inquiry, question: Question, conflict: Conflict) -> list[Assumption] | None:
    """Lists what a race needs that the host may rule out. Returns None, and notes a doubt, if nothing suggests that."""
    pair, witness, decider, assumed = conflict
    launches, assumptions = inquiry.launches, []
    is_at_any_index = kinds_of(pair.second.offset) & (OPAQUE | CARRIED)
    if not is_at_any_index and _needs_a_large_group(inquiry, question, pair):
        if not launches.is_bounded:
            inquiry.doubt(pair, "it depends on the size of the group", is_of_launch=True)
            return None
        assumptions.append(Assumption("group", launches.largest))
    elif not launches.is_stated and _may_run_alone(inquiry.survey):
        assumptions.append(Assumption("group", launches.largest))
    guards = [
        each for each in (*pair.first.path, *pair.second.path) if kinds_of(each) & (ID | STEP) and kinds_of(each) & HOST
    ]
    sizes = [leaf for leaf in in_order(leaves_of(*guards)) if leaf.kinds == ARGUMENT]
    if sizes and (needed := _needed_sizes(question, conflict, sizes)):
        if len(sizes) > 1 and not decider.has_full_groups(witness):
            inquiry.doubt(pair, "it depends on how the arguments relate", is_of_launch=True)
            return None
        assumptions += needed
    assumptions += [Assumption("value", value, leaf.name) for leaf, value in assumed]
    switches = [
        [
            each
            for each in mine
            if each not in theirs
            and each not in decider.trace.loop_tests
            and not kinds_of(each) & PER_ITEM
            and kinds_of(each) & HOST
        ]
        for mine, theirs in ((pair.first.path, pair.second.path), (pair.second.path, pair.first.path))
    ]
    assumptions += [Assumption("conditions")] * all(switches)
    assumptions += [Assumption("data")] * witness.rests_on_data
    assumptions += [Assumption("order")] * (pair.first.allows_atomics and pair.second.allows_atomics)
    return assumptions + [Assumption("caller")] * (not inquiry.subject.is_kernel)


def _may_run_alone(survey: Trace) -> bool:
    """Code without a barrier, in which all work-items would do the same, is meant for groups of one."""
    terms = (term for access in survey.accesses for term in (access.offset, access.value, *access.path))
    return not (survey.waits or kinds_of(*terms) & PER_ITEM & ~STEP)


def _needs_a_large_group(inquiry: Inquiry, question: Question, pair: AccessPair) -> bool:
    """Whether a race is absent from the smallest full group that makes both accesses."""
    for shape in inquiry.launches.smaller():
        verdicts = (inquiry.holds(question, pair.key, each) for each in inquiry.launches.launches(shape))
        if (holds := next((each for each in verdicts if each is not None), None)) is not None:
            return not (holds or any(verdicts))
    return False


def _needed_sizes(question: Question, conflict: Conflict, sizes: Sequence[Leaf]) -> list[Assumption]:
    """Returns an assumption on the size arguments, if with other values both accesses run and do not meet."""
    pair, witness, decider, _ = conflict
    algebra, items = decider.algebra, decider.items
    both = (*decider.both_run(pair), *items.spaced(Spacing()))
    for value in (*_SMALL_SIZES, 1 << 20):
        facts = tuple([algebra.equal(leaf, value) for leaf in sizes])
        if not isinstance(decider.solve((*both, *facts)), str) and not isinstance(
            question.ask(decider, pair._replace(facts=pair.facts + facts)), Witness
        ):
            is_large = decider.has_full_groups(witness)
            return [
                Assumption("large" if is_large else "value", witness.model.get(leaf, 0), leaf.name)
                for leaf in sizes[:1]
            ]
    return []
