"""The accesses that a kernel is sure to make, for the checkers whose findings may not rest on a guessed launch."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from math import isinf
from typing import Final, NamedTuple

from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.decide import Decider
from asspace.analysis.group.inquiry import Inquiry
from asspace.analysis.group.terms import (
    ARGUMENT,
    GROUP,
    HOST,
    ID,
    ROUND,
    SIZE,
    STEP,
    Term,
    in_order,
    kinds_of,
    leaves_of,
    range_of,
    sources_of,
)
from asspace.analysis.group.trace import MemoryEvent, Path, Trace
from asspace.analysis.group.walk import with_stated_shape
from asspace.analysis.sites import AccessTrace, Assumption

_ROUND_NUMBER: Final = 1024
"""The value for a host's variable.

As a multiple of every usual tile, it causes no fault that the host would rule out.
"""
_EXACT: Final = ID | STEP | ROUND


class Occurrence(NamedTuple):
    """A work-item that makes an access, and the offset at which it does."""

    item: tuple[int, ...]
    offset: int
    assumptions: tuple[Assumption, ...]


class CertainLaunch:
    """The launch that is stated or in sight. Without one, it is the first work-item, which every launch has.

    Where the host computes the group or the dynamic memory from variables that bear on the kernel, they are given
    one value.
    """

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, survey = inquiry, inquiry.survey
        chosen = [each for each in survey.stated_sizes if each is not None and not isinf(range_of(each)[1])]
        used = leaves_of(
            *filter(None, survey.stated_sizes), *(each.offset for each in survey.accesses), *survey.conditions
        )
        leaves = in_order(leaves_of(survey.dynamic_bytes or 0, *chosen) & used)
        values = tuple([(leaf, _ROUND_NUMBER) for leaf in leaves if leaf.kinds == ARGUMENT])
        launch = with_stated_shape(inquiry.bench, inquiry.launch._replace(values=values)) if values else inquiry.launch
        self.is_stated = launch.shape is not None
        self.shape = launch.shape or (1, 1, 1)
        self._launch = launch._replace(shape=self.shape)
        self._sizing = set(leaves) - leaves_of(*chosen) if values else set()
        """The variables that were given a value only because they size the dynamic memory."""
        self._assumed = tuple([Assumption("value", value, leaf.name) for leaf, value in values])

    @cached_property
    def decider(self) -> Decider:
        return self._inquiry.decider(self._launch)

    def accesses(self, sites: set[AccessTrace]) -> Iterator[MemoryEvent]:
        """Yields the accesses at some sites.

        Without a stated launch, those that depend on the group's size are left out.
        """
        sized = (each for each in self._inquiry.survey.accesses if kinds_of(each.offset, *each.path) & SIZE)
        sites = sites if self.is_stated else sites - {each.site for each in sized}
        static = (each for each in self._inquiry.survey.accesses if not each.region.buffer.is_dynamic)
        sites = sites - {
            each.site for each in static if not self._sizing.isdisjoint(sources_of(each.offset, *each.path))
        }
        if sites and self.decider.is_possible:
            yield from (each for each in self.decider.trace.accesses if each.site in sites and not each.has_landed)

    def occurrence(self, access: MemoryEvent, fault: Term) -> Occurrence | None:
        """A work-item for which a condition on an access holds."""
        decider, trace = self.decider, self.decider.trace
        if (
            fault == 0
            or kinds_of(fault) & ~_EXACT
            or (conditions := sure_conditions(access, trace, decider.algebra)) is None
        ):
            return None
        footprint = decider.group.footprint(access.offset, (*conditions, fault))
        if footprint and not footprint.active:
            return None
        first = footprint.values(footprint.active[0]) if footprint else {}
        pinned = [decider.algebra.equal(leaf, value) for leaf, value in first.items()]
        if isinstance(model := decider.solve((*access.path, *conditions, fault, *pinned)), str):
            return None
        model = dict.fromkeys(leaves_of(access.offset), 0) | model
        offset = decider.algebra.substitution(model)(access.offset)
        assert isinstance(offset, int)
        item = decider.items.ids(model)[0]
        return Occurrence(item, offset, (*self._assumed[:1], *large_sizes(access.path)[: any(item)]))


def large_sizes(path: Path) -> tuple[Assumption, ...]:
    """The arguments that bound the global id, and must be large enough for a whole group to pass."""
    guards = (each for each in path if kinds_of(each) & GROUP and kinds_of(each) & ID)
    return tuple([Assumption("large", 0, leaf.name) for leaf in in_order(leaves_of(*guards)) if leaf.kinds == ARGUMENT])


def sure_conditions(access: MemoryEvent, trace: Trace, algebra: Algebra) -> Path | None:
    """The conditions that choose the work-items and rounds of an access, or None if the host or the data has a say.

    A bound on the global id is taken to let a whole group pass, and a loop that does not move the access to run its
    first round.
    """
    counters = {leaf for leaf in leaves_of(access.offset) if leaf.kinds & (STEP | ROUND)}
    if kinds_of(access.offset) & ~_EXACT:
        return None
    exact = []
    for each in access.path:
        kinds = kinds_of(each)
        if not kinds & ~_EXACT:
            exact.append(each)
        elif (
            kinds & ~(_EXACT | GROUP | HOST)
            or not counters.isdisjoint(leaves_of(each))
            or not (kinds & GROUP or (each in trace.loop_tests and not kinds & ID))
        ):
            return None
    of_host = leaves_of(*(each for each in access.path if each not in exact))
    unsure = (leaf for leaf in in_order(leaves_of(*exact) & of_host) if leaf.kinds & (STEP | ROUND))
    return *exact, *(algebra.equal(leaf, 0) for leaf in unsure), *earlier_rounds(access, trace, algebra)


def earlier_rounds(access: MemoryEvent, trace: Trace, algebra: Algebra) -> Path:
    """The conditions under which a loop surely comes to the round of an access that lies before one of its exits.

    If the host or the data decides whether the loop goes on, only its first round is sure.
    """
    conditions = []
    for counter in in_order(leaves_of(access.offset, *access.path).intersection(trace.continuations)):
        goes_on = algebra.all([each for each in trace.continuations[counter] if each not in access.path])
        one_round_ago = algebra.substitution({counter: algebra.add(counter, -1)})
        went_on = 0 if kinds_of(goes_on) & ~_EXACT else one_round_ago(goes_on)
        conditions.append(algebra.any((algebra.equal(counter, 0), went_on)))
    return tuple([each for each in conditions if each != 1])
