"""Describes what a checker has found, for its finding."""

from __future__ import annotations

from collections.abc import Sequence

from asspace.analysis.group.certain import Occurrence
from asspace.analysis.group.inquiry import Conflict, Inquiry
from asspace.analysis.group.launch import Shape
from asspace.analysis.group.terms import STEP, leaves_of
from asspace.analysis.group.trace import MemoryEvent
from asspace.analysis.sites import AccessFault, AccessFaultKind, Assumption, ItemAccess, Race, RaceKind
from asspace.model.record_layout import ASSUMED_LENGTH


def race_of(kind: RaceKind, inquiry: Inquiry, conflict: Conflict, assumptions: Sequence[Assumption]) -> Race:
    (first, second, *_), witness, decider, assumed = conflict
    counters = [leaf for leaf in leaves_of(*first.path) & leaves_of(*second.path) if leaf.kinds == STEP]
    other_round = any(witness.model.get(leaf, 0) != witness.model.get(decider.items.twin(leaf), 0) for leaf in counters)
    return Race(
        kind,
        second.region.buffer.name,
        None if assumed else element_at(second, witness.offset),
        ItemAccess(first.mode, witness.ids[0], first.site),
        ItemAccess(second.mode, witness.ids[1], second.site),
        inquiry.launches.largest,
        other_round or conflict.pair.crosses_rounds,
        tuple(assumptions),
        inquiry.subject.name,
    )


def element_at(access: MemoryEvent, offset: int | None) -> tuple[int, ...] | None:
    """The indexes of the element at an offset in an access's buffer."""
    strides = access.region.buffer.strides
    if offset is None or access.region.view:
        return None
    if not access.region.buffer.size and offset >= ASSUMED_LENGTH * access.use.size:
        return None  # It may lie in a row whose length is only assumed.
    indexes = []
    for stride in (access.use.size,) if strides is None else strides:
        index, offset = divmod(offset, stride)
        indexes.append(index)
    return tuple(indexes)


def fault_of(
    kind: AccessFaultKind, inquiry: Inquiry, access: MemoryEvent, found: Occurrence, shape: Shape
) -> AccessFault:
    name, indexes, who = (
        access.region.buffer.name,
        element_at(access, found.offset),
        ItemAccess(access.mode, found.item, access.site),
    )
    return AccessFault(kind, name, indexes, found.offset, who, shape, found.assumptions, inquiry.subject.name)
