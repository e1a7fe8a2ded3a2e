"""The masks of CUDA's `_sync` functions, by evaluating each call for every thread of a block."""

from __future__ import annotations

from collections.abc import Iterator, Set
from math import prod
from typing import Final, NamedTuple

from asspace.analysis.group.decide import Decider
from asspace.analysis.group.inquiry import Inquiry
from asspace.analysis.group.launch import WARP
from asspace.analysis.group.terms import HOST, ID, OWN, PER_ITEM, SIZE, kinds_of, leaves_of
from asspace.analysis.group.trace import Path, Trace, WaitEvent
from asspace.analysis.sites import Assumption, MaskFault, WrongMask
from asspace.ir.sync import NO_LANE
from asspace.model.diagnostics import Span

_FULL: Final = (1 << WARP) - 1


class _Fault(NamedTuple):
    kind: MaskFault
    thread: int
    lane: int
    """The lane that does not arrive, or that is read."""
    mask: int


def wrong_masks(inquiry: Inquiry) -> Iterator[WrongMask]:
    """Where the block's shape is not known, its rows are taken to be whole warps."""
    survey, calls = inquiry.survey, [each for each in inquiry.survey.waits if each.wait.attendance == "mask"]
    is_stated, shape = inquiry.launch.shape is not None, inquiry.launch.shape or (2 * WARP, 1, 1)
    has_partial_warp = prod(shape) % WARP != 0
    suspects = {each.site for each in calls if has_partial_warp or _is_suspect(survey, each, is_stated)}
    if not suspects:
        return
    decider = inquiry.decider(inquiry.launch._replace(shape=shape))
    reported: set[object] = set()
    for position, call in enumerate(waits := decider.trace.waits):
        if call.site in suspects and (fault := _fault(decider, call, waits[:position], waits[position + 1 :])):
            assert call.site is not None
            cause = _cause(decider, call, fault)
            if reported.isdisjoint(keys := {call.site.span, cause or call.site.span}):
                reported |= keys
                assumptions = [Assumption("group", (WARP,))] * (not is_stated and fault.kind == "caller")
                assumptions += [Assumption("caller")] * (not inquiry.subject.is_kernel and fault.kind == "caller")
                yield WrongMask(call.wait.name, call.site, *fault, cause, tuple(assumptions), inquiry.subject.name)


def _is_suspect(survey: Trace, call: WaitEvent, is_stated: bool) -> bool:
    tests = [each for each in call.path if kinds_of(each) & ID]
    used = leaves_of(*tests, call.operands[1])
    if not is_stated and (kinds_of(*used) & SIZE or not used.isdisjoint(leaves_of(*survey.ids[1:]))):
        return False
    if not is_stated and any(kinds & OWN or (kinds & ID and kinds & HOST) for kinds in map(kinds_of, call.path)):
        return False  # No shape tells which threads arrive.
    return bool(tests) or call.operands[1] not in (-1, _FULL)


def _arriving(decider: Decider, conditions: Path) -> frozenset[int] | None:
    """The threads for which some conditions hold. A condition that is the same for the whole block is taken to hold."""
    return decider.group.items_where(tuple([each for each in conditions if kinds_of(each) & PER_ITEM]))


def _fault(decider: Decider, call: WaitEvent, earlier: list[WaitEvent], later: list[WaitEvent]) -> _Fault | None:
    """A lane that exits holds up no call, and one that makes a call of the same kind elsewhere may be meant to."""
    arriving, masks = _arriving(decider, call.path), decider.group.by_item(call.operands[1])
    if not arriving or masks is None:
        return None
    for thread in sorted(arriving):
        if not masks[thread] >> thread % WARP & 1:
            return _Fault("caller", thread, thread % WARP, masks[thread] & _FULL)
    holding = {each.path for each in later if _holds_up(each, call)} if len(arriving) < decider.group.size else ()
    stuck = set().union(*(_arriving(decider, path) or () for path in holding))
    for path in {each.path for each in (*earlier, *later) if each.wait.name == call.wait.name} if stuck else ():
        others = _arriving(decider, path)
        stuck -= stuck if others is None else others if others.isdisjoint(arriving) else set()
    for absent in sorted(stuck - arriving):
        first, lane = absent - absent % WARP, absent % WARP
        for thread in (each for each in range(first, first + WARP) if each in arriving and masks[each] >> lane & 1):
            return _Fault("absent", thread, lane, masks[thread] & _FULL)
    return _missing_source(decider, call, arriving, masks)


def _holds_up(later: WaitEvent, call: WaitEvent) -> bool:
    """Whether a lane that skips a call is sure to stop at a later wait, where it waits for the callers in turn."""
    uniform = {each for each in later.path if not kinds_of(each) & PER_ITEM}
    is_for_the_warp = later.wait.scope == "group" or (
        later.wait.attendance == "mask" and later.operands[1] in (-1, _FULL)
    )
    return is_for_the_warp and uniform <= set(call.path)


def _missing_source(decider: Decider, call: WaitEvent, arriving: Set[int], masks: list[int]) -> _Fault | None:
    """Reductions discard what their last lanes read. So it is a fault only if no lane of a warp reads a present one."""
    sources = None if call.operands[2] == NO_LANE else decider.group.by_item(call.operands[2])
    for first in range(0, decider.group.size, WARP) if sources else ():
        assert sources is not None
        readers = [each for each in range(first, first + WARP) if each in arriving and first + sources[each] != each]
        if readers and all(first + sources[each] not in arriving for each in readers):
            return _Fault("source", readers[0], sources[readers[0]], masks[readers[0]] & _FULL)
    return None


def _cause(decider: Decider, call: WaitEvent, fault: _Fault) -> Span | None:
    """The condition that keeps the missing lane away."""
    missing = fault.thread - fault.thread % WARP + fault.lane
    for condition in call.path if missing < decider.group.size else ():
        if missing not in (_arriving(decider, (condition,)) or ()):
            return decider.trace.causes.get(condition)
    return None
