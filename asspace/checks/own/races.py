"""Races on local memory, and barriers that part of a work-group does not reach."""

from collections.abc import Iterator, Sequence

from asspace.analysis.sites import AccessTrace, Assumption, DivergentBarrier, LocalRace
from asspace.checks.engine import Finding, Remark, Repair, check
from asspace.checks.own.traces import name_of, shape_of
from asspace.model.diagnostics import Span, TextEdit
from asspace.model.dialects import Dialect

_BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


@check(LocalRace)
def accesses_without_a_barrier(site: LocalRace, dialect: Dialect) -> Iterator[Finding]:
    first, second = site.first, site.second
    element = f"an element of '{site.buffer}'"
    if site.indexes is not None:
        element = "'" + site.buffer + "".join(f"[{index}]" for index in site.indexes) + "'"
    repair = None
    if site.boundary and dialect.is_opencl:
        edit = TextEdit(Span(site.boundary.file, site.boundary.start, site.boundary.start), _BARRIER)
        repair = Repair("insert", lambda: [edit], adds_statement=True)
    item, other = _item(second.item, site.group), _item(first.item, site.group)
    described = {"other": other, "does": _verb(first.mode), "group": shape_of(site.group)}
    notes = [*_calls(second.trace), Remark("other", first.trace.span, described), *_calls(first.trace)]
    notes += [Remark("rounds")] * site.in_other_round
    yield Finding(
        "lockstep-assumption" if site.is_lockstep else "local-race",
        "assumed" if site.assumptions and not site.is_lockstep else "race",
        second.trace.span,
        remarks=[*notes, *(() if site.is_lockstep else _assumed(site.assumptions, site.kernel))],
        repair=repair,
        item=item,
        verb=_verb(second.mode),
        element=element,
        other=other,
        does=_verb(first.mode),
    )


@check(DivergentBarrier)
def barrier_for_some_work_items(site: DivergentBarrier, dialect: Dialect) -> Iterator[Finding]:
    present, absent = (_item(each, site.group) for each in site.items) if site.items else ("", "")
    cause = Remark("ids" if site.items else "data", site.cause, {"group": shape_of(site.group)})
    notes = [*_calls(site.barrier), *([cause] if site.cause else []), *_assumed(site.assumptions, site.kernel)]
    key = "data" if not site.items else "assumed" if site.assumptions else "ids"
    yield Finding(
        "divergent-barrier", key, site.barrier.span, remarks=notes, function=site.name, present=present, absent=absent
    )


def _assumed(assumptions: Sequence[Assumption], kernel: str) -> Iterator[Remark]:
    for kind, value, name in dict.fromkeys(assumptions):
        shown = name.removeprefix("the host's ")
        shown = shown if shown.startswith("the ") else f"'{shown}'"
        arguments = {"value": shape_of(value) if isinstance(value, tuple) else value, "name": shown, "kernel": kernel}
        yield Remark(f"assumes-{kind}", None, arguments | {"argument": name.removeprefix("the host's ")})


def _item(ids: tuple[int, ...], shape: tuple[int, ...]) -> str:
    used = [dimension for dimension, size in enumerate(shape) if size > 1]
    return f"({', '.join(map(str, ids[: used[-1] + 1]))})" if len(used) > 1 else str(ids[used[0] if used else 0])


def _verb(mode: str) -> str:
    return {"atomic read": "atomically reads", "atomic write": "atomically updates"}.get(mode, mode + "s")


def _calls(trace: AccessTrace) -> Iterator[Remark]:
    return (Remark("call", call.span, {"name": name_of(call)}, trace=True) for call in reversed(trace.calls))
