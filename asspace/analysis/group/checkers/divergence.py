"""Barriers that only part of a work-group reaches."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import islice
from typing import Final

from asspace.analysis.group.decide import Decider
from asspace.analysis.group.inquiry import Inquiry
from asspace.analysis.group.launch import Launch
from asspace.analysis.group.meetings import Spacing
from asspace.analysis.group.subject import Subject
from asspace.analysis.group.terms import (
    ARGUMENT,
    CARRIED,
    DATA,
    GROUP,
    HOST,
    ID,
    INEXACT,
    MACRO,
    OPAQUE,
    OWN,
    STEP,
    Compound,
    Leaf,
    Term,
    factor_of,
    in_order,
    kinds_of,
    leaves_of,
    sources_of,
    summands,
)
from asspace.analysis.group.trace import Trace, WaitEvent
from asspace.analysis.group.walk import walk
from asspace.analysis.sites import AccessTrace, Assumption, DivergentBarrier
from asspace.ir.sync import NEEDS_ALL
from asspace.model.diagnostics import Span

_SMALLEST_SUB_GROUP: Final = 4


def divergences(inquiry: Inquiry, whole: Subject) -> Iterator[DivergentBarrier]:
    """One condition is reported once, however many barriers it affects. `whole` is the kernel before it was pruned."""
    suspects = {event.site for event in inquiry.survey.waits if _suspects(inquiry, inquiry.survey, event)}
    if not suspects:
        return
    valid, reported = inquiry.launches, set[Span]()
    found = cache(partial(_in_launch, inquiry, exact_groups=cache(partial(_exact_groups, inquiry, whole))))
    launches = valid.launches(valid.largest, _is_macro)
    for barrier, site in (each for launch in _reaching(inquiry, launches, suspects) for each in found(launch).items()):
        if site.cause in reported or barrier.span in reported:
            continue
        reaching = (
            each for each in launches if any(wait.site == barrier for wait in inquiry.decider(each).trace.waits)
        )
        is_in_all = all(barrier in found(each) for each in reaching)
        if is_in_all and any(barrier in found(each) for each in valid.launches(valid.smallest, _is_macro)):
            reported |= {site.cause or barrier.span, barrier.span}
            assumptions = site.assumptions
            if site.items and not (assumptions or valid.is_stated) and max(site.items[0] + site.items[1]) > 1:
                assumptions = (Assumption("group", valid.smallest),)
            yield site._replace(assumptions=assumptions + (Assumption("caller"),) * (not whole.is_kernel))


def _reaching(inquiry: Inquiry, launches: Iterable[Launch], barriers: set[AccessTrace | None]) -> Iterator[Launch]:
    """Yields launches until each barrier has been reached. A finding must hold in every launch that reaches it."""
    for launch in launches:
        yield launch
        if not (barriers := barriers - {wait.site for wait in inquiry.decider(launch).trace.waits}):
            return


def _is_macro(leaf: Leaf) -> bool:
    return leaf.kinds == MACRO


def _suspects(inquiry: Inquiry, trace: Trace, event: WaitEvent) -> list[Term]:
    """The conditions of a barrier that may differ between work-items. One that is not understood is meant not to."""
    if not event.site or (event.wait.scope not in ("group", "copy") and event.wait.attendance not in NEEDS_ALL):
        return []
    excused = trace.survivals if inquiry.subject.launch.exit_releases_barrier else ()
    unknown = OPAQUE | (0 if inquiry.subject.is_kernel else ARGUMENT)
    if event.wait.attendance in NEEDS_ALL:
        unknown |= INEXACT  # Data is often the same within a sub-group.
    return [
        each
        for each in event.path
        if (kinds_of(each) & ID or kinds_of(each) & (OWN | DATA) == OWN | DATA)
        and not kinds_of(each) & unknown
        and each not in excused
    ]


def _in_launch(
    inquiry: Inquiry, launch: Launch, exact_groups: Callable[[], set[Leaf]]
) -> dict[AccessTrace, DivergentBarrier]:
    decider, found, asked, parted = inquiry.decider(launch), {}, set(), set[Term]()
    for event in (each for each in decider.trace.waits if parted.isdisjoint(each.path)):
        for condition in _suspects(inquiry, decider.trace, event):
            if event.site and event.site not in found and condition not in asked:
                asked.add(condition)
                site = _parting(inquiry, decider, event, condition)
                is_exact = site and kinds_of(condition) & GROUP and exact_groups() & leaves_of(condition)
                if site and not (is_exact or _counts_whole_tiles(inquiry, decider, condition)):
                    found[event.site] = site
                    parted.add(condition)
    return found


def _parting(inquiry: Inquiry, decider: Decider, event: WaitEvent, condition: Term) -> DivergentBarrier | None:
    """Seeks two work-items that come as far as one condition of a barrier, and of which only the first goes on."""
    algebra, items, trace, kinds = decider.algebra, decider.items, decider.trace, kinds_of(condition)
    before = event.path[: event.path.index(condition)]
    if kinds_of(*before) & OPAQUE or (kinds & CARRIED and not kinds & OWN):
        return None
    question = [*event.path, *map(items.of_second, before), algebra.negate(items.of_second(condition))]
    question.append(algebra.negate(algebra.equal(trace.linear_id, items.of_second(trace.linear_id))))
    rounds = (leaf for leaf in in_order(leaves_of(*before, condition)) if leaf.kinds == STEP)
    question += [algebra.equal(each, items.twin(each)) for each in rounds]
    question += _in_one_party(inquiry, decider, event) if event.wait.attendance in NEEDS_ALL else ()
    nearest = [algebra.at_most(each(trace.linear_id), 1) for each in items.sides]
    model = decider.solve([*question, *nearest]) if not kinds & (HOST | INEXACT) else "unknown"
    if isinstance(model := decider.solve(question) if isinstance(model, str) else model, str):
        return None
    assert event.site is not None
    shape, cause = inquiry.launches.largest, trace.causes.get(condition)
    site = DivergentBarrier(event.wait.name, event.site, items.ids(model), cause, shape, (), inquiry.subject.name)
    if kinds & OWN:
        return site._replace(items=None, assumptions=(Assumption("varying"),))
    sizes = [leaf for leaf in in_order(leaves_of(condition)) if leaf.kinds & (HOST | INEXACT)]
    names = [leaf.name for leaf in sizes if leaf.kinds == ARGUMENT and not leaf.name.startswith("the number")]
    if sizes and not names:
        return None  # A bound from a macro or from memory is taken to suit the group.
    if names and _guards_rows(condition) and not inquiry.launches.is_stated and condition not in trace.loop_tests:
        return None
    return site._replace(
        assumptions=tuple([Assumption("ragged", 0, name.removeprefix("the host's ")) for name in names[:1]])
    )


def _counts_whole_tiles(inquiry: Inquiry, decider: Decider, condition: Term) -> bool:
    """Whether the host's bound of a loop could part the lanes that load one matrix.

    A matrix has a fixed size, so such a bound would spoil the result in every run, and the host pads it to whole tiles.
    """
    if not (kinds_of(condition) & ARGUMENT and condition in decider.trace.loop_tests):
        return False
    matrices = (each for each in decider.trace.waits if each.wait.attendance == "matrix" and condition in each.path)
    return any(_parting(inquiry, decider, each, condition) for each in islice(matrices, 1))


def _in_one_party(inquiry: Inquiry, decider: Decider, event: WaitEvent) -> list[Term]:
    """The conditions under which two work-items are sure to lie in one sub-group or tile."""
    algebra, items, trace = decider.algebra, decider.items, decider.trace
    width = event.operands[0] or inquiry.subject.launch.sub_group_size
    run = width if isinstance(width, int) else _SMALLEST_SUB_GROUP
    rows = [] if inquiry.launches.is_stated else [each for each in trace.ids if factor_of(each, trace.linear_id) > 1]
    return [*items.spaced(Spacing(1, run)), *(algebra.equal(each, items.of_second(each)) for each in rows)]


def _exact_groups(inquiry: Inquiry, whole: Subject) -> set[Leaf]:
    """The group's id in each dimension in which a test of the global id only guards against a larger launch.

    Either the kernel runs as one group there, since the global id indexes local memory or no address depends on the
    group. Or it gives each group a row, so that its addresses have the local id, and the global id only in a quotient.
    """
    leaves = inquiry.bench.leaves
    trace = walk(inquiry.bench._replace(subject=whole, changed_by_loops={}), Launch())
    tests, used = [each for wait in trace.waits for each in wait.path], sources_of(*trace.addresses)
    in_local_indexes = {part for access in trace.accesses for part in summands(access.offset)[0]}
    exact = set()
    for axis, (group, size) in enumerate(zip(leaves.groups, leaves.sizes, strict=True)):
        first_id = inquiry.bench.algebra.multiply(group, size)
        has_rows = _has_undivided(tests, first_id) and not _has_undivided(trace.addresses, first_id)
        if first_id in in_local_indexes or (axis in trace.dimensions and (has_rows or group not in used)):
            exact.add(group)
    return exact


def _has_undivided(terms: Iterable[Term], product: Term) -> bool:
    """Whether some terms have a product of leaves in them, other than in a quotient."""
    pending, seen, factors = list(terms), set(), leaves_of(product)
    for term in pending:
        if not isinstance(term, int) and term not in seen and term.operator != "//":
            seen.add(term)
            pending += term.inputs if isinstance(term, Leaf) else term.operands
    return any(each.operator == "*" and factors.issubset(each.operands) for each in seen)


def _guards_rows(condition: Term) -> bool:
    """Whether a condition has the id only in a quotient, so that it parts no group that is a single row."""
    assert isinstance(condition, Compound)
    return condition.operator == "<=" and all(
        part.operator == "//" for part in summands(condition.operands[0])[0] if part.kinds & ID
    )
