"""Whether the waits between two accesses order them, and for which work-items."""

from __future__ import annotations

from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.decide import Decider, Undecided, Verdict, Witness
from asspace.analysis.group.meetings import Spacing
from asspace.analysis.group.pairs import AccessPair, Crossing
from asspace.analysis.group.terms import PER_ITEM, kinds_of
from asspace.analysis.group.trace import MemoryEvent, Trace, WaitEvent

_UNKNOWN_PROTOCOL = Undecided("its accesses are ordered by a protocol that is not followed, if at all")


def is_barrier(event: WaitEvent) -> bool:
    """A barrier counts whatever its flags, which another checker looks at."""
    return event.wait.scope == "group"


def are_in_opposite_branches(one: MemoryEvent | WaitEvent, other: MemoryEvent, algebra: Algebra) -> bool:
    """Lockstep does not order the two sides of a branch."""
    return any(algebra.negate(each) in other.path for each in one.path)


def unordered(decider: Decider, pair: AccessPair, apart: int = 1) -> Verdict:
    """Seeks two work-items, in different runs of `apart`, that meet with nothing to order their accesses."""
    by_scope: dict[str, list[Crossing]] = {}
    for crossing in pair.waits:
        by_scope.setdefault(crossing.event.wait.scope, []).append(crossing)
    spacing = Spacing(max([apart, *(decider.party_width(each.event) for each in by_scope.get("sub-group", ()))]))
    if "named" in by_scope:
        return _across_named_barriers(decider, pair, spacing, by_scope["named"])
    if ("signal" in by_scope and not _is_first_arrival(decider, pair)) or _may_run_backwards(decider.trace, pair):
        return decider.meet(pair, spacing, only_quickly=True) and _UNKNOWN_PROTOCOL
    if "hidden" in by_scope:
        return _across_unknown_code(decider, pair, spacing, by_scope["hidden"])
    verdict = _across_barriers(decider, pair, spacing)
    if isinstance(verdict, Witness) and "exchange" in by_scope and not pair.first.writes:
        wider = Spacing(max(spacing.apart, *(decider.party_width(each.event) for each in by_scope["exchange"])))
        return _across_barriers(decider, pair, wider) or Undecided("only a shuffle lies between a read and a write")
    return verdict


def _across_unknown_code(decider: Decider, pair: AccessPair, spacing: Spacing, unknown: list[Crossing]) -> Verdict:
    """Code that is not understood may hide a barrier, but none of the whole group where only a part of it runs."""
    if decider.meet(pair, spacing, only_quickly=True) is None:
        return None
    if isinstance(size := decider.trace.sub_group_size, int) and all(each.is_for_some for each in unknown):
        verdict = _across_barriers(decider, pair, Spacing(max(spacing.apart, size)))
        if isinstance(verdict, Witness):
            return verdict
    return Undecided("code between two accesses may hide a barrier")


def _across_barriers(decider: Decider, pair: AccessPair, spacing: Spacing) -> Verdict:
    """A barrier under a condition is taken to run if it can, since the host may know that it does."""
    barriers = [crossing.conditions for crossing in pair.waits if is_barrier(crossing.event)]
    if (verdict := decider.meet(pair, spacing, only_quickly=True) if barriers else True) is None:
        return verdict
    both = decider.both_run(pair)
    if any(decider.solve((*both, *conditions)) != "impossible" for conditions in barriers):
        skipped = [decider.algebra.negate(decider.algebra.all(conditions)) for conditions in barriers]
        verdict = decider.meet(pair._replace(facts=(*pair.facts, *skipped)), spacing)
        return verdict and Undecided("a barrier between two accesses runs only under a condition")
    return decider.meet(pair, spacing)


def _across_named_barriers(decider: Decider, pair: AccessPair, spacing: Spacing, named: list[Crossing]) -> Verdict:
    """A named barrier orders two work-items that both come to it with the same number."""
    algebra, of_second, facts = decider.algebra, decider.items.of_second, list(pair.facts)
    for crossing in named:
        own, number = crossing.own_conditions, crossing.event.operands[0]
        mine = [each for each in (*own, *crossing.conditions) if each not in pair.first.path]
        theirs = [of_second(each) for each in own if each not in pair.second.path]
        facts.append(algebra.negate(algebra.all((*mine, *theirs, algebra.equal(number, of_second(number))))))
    return None if 0 in facts else decider.meet(pair._replace(facts=tuple(facts)), spacing) and _UNKNOWN_PROTOCOL


def _is_first_arrival(decider: Decider, pair: AccessPair) -> bool:
    """Whether a work-item makes an atomic access before any signal of its own, so that no protocol has held it up.

    That is how it first arrives at a barrier object, which another work-item may still be setting up.
    """
    earlier = (event for position, event in decider.trace.signals if position < pair.positions[1])
    return pair.second.mode == "atomic write" and all(
        are_in_opposite_branches(each, pair.second, decider.algebra) for each in earlier
    )


def _may_run_backwards(trace: Trace, pair: AccessPair) -> bool:
    """Where warps have roles, the first access may wait for a signal that another role gives after the second."""
    for position, event in trace.signals:
        own = {each for each in event.path if kinds_of(each) & PER_ITEM}
        is_of_first_role = not own.isdisjoint(set(pair.first.path).difference(pair.second.path))
        if position < pair.positions[0] and is_of_first_role and trace.signals[-1][0] > pair.positions[1]:
            return True
    return False
