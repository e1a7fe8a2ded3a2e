"""Races, barriers that part of a work-group does not reach, and the masks of warps."""

from collections.abc import Iterator

from asspace.analysis.sites import DivergentBarrier, ItemAccess, Race, WrongMask
from asspace.checks.engine import Finding, Remark, Repair, check
from asspace.checks.own.traces import shape_of
from asspace.checks.own.witnesses import assumed, calls_to, element_name, item_name, verb_of
from asspace.model.diagnostics import Span, TextEdit
from asspace.model.dialects import Dialect

_BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"
_RULES = {"local": "local-race", "global": "global-race", "lockstep": "lockstep-assumption", "copy": "async-copy-race"}


@check(Race)
def unordered_accesses(site: Race, dialect: Dialect) -> Iterator[Finding]:
    first, second, assumptions = site.first, site.second, () if site.kind == "lockstep" else site.assumptions
    repair = None
    if site.boundary and dialect.is_opencl:
        edit = TextEdit(Span(site.boundary.file, site.boundary.start, site.boundary.start), _BARRIER)
        repair = Repair("insert", lambda: [edit], adds_statement=True)
    item, other = _names(site)
    is_between_groups = first.group != second.group and max(site.group) > 1
    described = {"other": other, "does": verb_of(first.mode), "group": shape_of(site.group)}
    notes = [*calls_to(second.trace), Remark("other", first.trace.span, described), *calls_to(first.trace)]
    notes += [Remark("rounds")] * site.in_other_round
    yield Finding(
        _RULES[site.kind],
        ("assumed" if assumptions else "race") + "-between-groups" * is_between_groups,
        second.trace.span,
        remarks=[*notes, *assumed(assumptions, site.kernel)],
        repair=repair,
        item=item,
        verb=verb_of(second.mode),
        element=element_name(site.buffer, site.indexes),
        other=other,
        does=verb_of(first.mode),
    )


def _names(site: Race) -> tuple[str, str]:
    """Names the later work-item and the earlier one. Where each is alone in its group, it goes by its global id."""
    groups = tuple([1 + any(ids) for ids in zip(site.first.group, site.second.group, strict=True)])

    def name(access: ItemAccess) -> str:
        if site.first.group == site.second.group:
            return item_name(access.item, site.group)
        group = item_name(access.group, groups)
        return f"{item_name(access.item, site.group)} of group {group}" if max(site.group) > 1 else group

    return name(site.second), name(site.first)


@check(WrongMask)
def mask_that_does_not_fit(site: WrongMask, dialect: Dialect) -> Iterator[Finding]:
    cause = [Remark("cause", site.cause, {"lane": site.lane})] if site.cause else []
    notes = [*calls_to(site.call), *cause, *assumed(site.assumptions, site.kernel)]
    key, mask = "assumed" if site.assumptions else site.fault, f"{site.mask:#010x}"
    yield Finding(
        "warp-mask", key, site.span, remarks=notes, function=site.name, thread=site.thread, lane=site.lane, mask=mask
    )


@check(DivergentBarrier)
def barrier_for_some_work_items(site: DivergentBarrier, dialect: Dialect) -> Iterator[Finding]:
    present, absent = (item_name(each, site.group) for each in site.items) if site.items else ("", "")
    cause = Remark("ids" if site.items else "data", site.cause, {"group": shape_of(site.group)})
    notes = [*calls_to(site.barrier), *([cause] if site.cause else []), *assumed(site.assumptions, site.kernel)]
    key = "data" if not site.items else "assumed" if site.assumptions else "ids"
    yield Finding(
        "divergent-barrier", key, site.barrier.span, remarks=notes, function=site.name, present=present, absent=absent
    )
