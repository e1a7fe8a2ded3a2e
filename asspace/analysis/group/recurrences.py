"""Closed forms for the variables that a loop changes: induction variables, and those with a short period."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Final, NamedTuple

from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.terms import (
    CARRIED,
    ID,
    INEXACT,
    OPAQUE,
    TICKET,
    Leaf,
    Term,
    in_order,
    kinds_of,
    leaves_of,
    sources_of,
)
from asspace.analysis.group.values import Location

_LONGEST_PERIOD: Final = 8

ClosedForm = Callable[[Term], Term]
"""Gives a variable's value at the start of a round, from the number of that round."""


class Recurrence(NamedTuple):
    """How one round changes a variable, or a part of one."""

    location: Location
    initial: Term
    before: Leaf
    """The placeholder for the value at the start of the round, or for the offset if the value is a pointer."""
    base: Term
    """The address of a pointer's memory, or 0 for a number."""
    after: Term


def closed_forms(recurrences: Sequence[Recurrence], test: Term, algebra: Algebra) -> dict[Leaf, ClosedForm]:
    """Returns a closed form for each placeholder that has one. For a variable in the loop's test it must be linear."""
    placeholders = frozenset(each.before for each in recurrences)
    forms: dict[Leaf, ClosedForm] = {}
    for each in recurrences:
        increment = algebra.subtract(algebra.subtract(each.after, each.base), each.before)
        if _is_invariant(increment, placeholders):
            forms[each.before] = _linear(algebra.subtract(each.initial, each.base), increment, algebra)
    rest = {
        each.before: each for each in recurrences if each.before not in forms and each.before not in leaves_of(test)
    }
    for each in rest.values():
        if each.before not in forms and (family := _family(each, rest, placeholders)):
            forms |= _periodic(family, algebra)
    return forms


def ends_within(rounds: int, test: Term, recurrences: Sequence[Recurrence], algebra: Algebra) -> bool:
    """Runs the recurrences that a loop's test depends on, to see whether it soon fails for every work-item."""
    by_leaf = {each.before: each for each in recurrences}
    used = [each for each in recurrences if each.before in leaves_of(test)]
    for member in used:
        used += [
            by_leaf[leaf] for leaf in in_order(leaves_of(member.after) & by_leaf.keys()) if by_leaf[leaf] not in used
        ]
    values = {each.before: algebra.subtract(each.initial, each.base) for each in used}
    for _ in range(rounds):
        substitute = algebra.substitution(values)
        if (goes_on := substitute(test)) == 0 or kinds_of(goes_on) & ~ID:
            return goes_on == 0
        values = {each.before: algebra.subtract(substitute(each.after), each.base) for each in used}
    return False


def _is_invariant(term: Term, placeholders: frozenset[Leaf]) -> bool:
    """A leaf that is younger than the placeholders was made in the loop, and may differ from round to round."""
    first = min(each.serial for each in placeholders)
    fresh = (leaf for leaf in leaves_of(term) if leaf.serial >= first)
    return placeholders.isdisjoint(sources_of(term)) and not any(
        leaf.kinds & (OPAQUE | TICKET | CARRIED) for leaf in fresh
    )


def _linear(start: Term, increment: Term, algebra: Algebra) -> ClosedForm:
    return lambda rounds: algebra.add(start, algebra.multiply(rounds, increment))


def _family(first: Recurrence, others: Mapping[Leaf, Recurrence], placeholders: frozenset[Leaf]) -> list[Recurrence]:
    """The variables that are computed from each other and nothing else that changes, like two swapped pointers."""
    family = [first]
    for member in family:
        leaves = leaves_of(member.after)
        if kinds_of(*(leaves - placeholders)) & INEXACT or not leaves & placeholders <= others.keys():
            return []
        family += [each for each in others.values() if each.before in leaves and each not in family]
    return family


def _periodic(family: Sequence[Recurrence], algebra: Algebra) -> dict[Leaf, ClosedForm]:
    """Runs the recurrences until they come back to an earlier state."""
    history = [tuple([algebra.subtract(each.initial, each.base) for each in family])]
    while len(history) <= _LONGEST_PERIOD:
        substitute = algebra.substitution({each.before: value for each, value in zip(family, history[-1], strict=True)})
        following = tuple([algebra.subtract(substitute(each.after), each.base) for each in family])
        if following in history:
            start = history.index(following)
            return {each.before: _table([row[at] for row in history], start, algebra) for at, each in enumerate(family)}
        history.append(following)
    return {}


def _table(values: Sequence[Term], start: int, algebra: Algebra) -> ClosedForm:
    """Returns the form of a sequence in which the values from `start` on repeat."""

    def form(rounds: Term) -> Term:
        phase, value = algebra.remainder(algebra.add(rounds, -start), len(values) - start), values[-1]
        for at in reversed(range(len(values) - 1)):
            test = algebra.equal(rounds, at) if at < start else algebra.equal(phase, at - start)
            value = algebra.choose(test, values[at], value)
        return value

    return form
