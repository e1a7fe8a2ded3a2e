"""Races on local memory, and barriers that part of a work-group does not reach."""

from collections.abc import Iterator

from asspace.analysis.sites import AccessTrace, DivergentBarrier, LocalRace
from asspace.checks.engine import Finding, Remark, Repair, check
from asspace.checks.own.traces import name_of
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
    other = {"other": first.item, "does": _verb(first.mode), "group": _group(site.group)}
    notes = [*_calls(second.trace), Remark("other", first.trace.span, other), *_calls(first.trace)]
    yield Finding(
        "lockstep-assumption" if site.is_lockstep else "local-race",
        "race",
        second.trace.span,
        remarks=notes,
        repair=repair,
        item=second.item,
        verb=_verb(second.mode),
        element=element,
        other=first.item,
        does=_verb(first.mode),
    )


@check(DivergentBarrier)
def barrier_for_some_work_items(site: DivergentBarrier, dialect: Dialect) -> Iterator[Finding]:
    present, absent = site.items or ("", "")
    key = "ids" if site.items else "data"
    notes = [*_calls(site.barrier), *([Remark(key, site.cause, {"group": _group(site.group)})] if site.cause else [])]
    if site.argument:
        notes.append(Remark("argument", None, {"value": site.argument}))
    yield Finding(
        "divergent-barrier", key, site.barrier.span, remarks=notes, function=site.name, present=present, absent=absent
    )


def _verb(mode: str) -> str:
    return {"atomic read": "atomically reads", "atomic write": "atomically updates"}.get(mode, mode + "s")


def _group(shape: tuple[int, ...]) -> str:
    used = max((dimension for dimension, size in enumerate(shape) if size > 1), default=0)
    return "x".join(map(str, shape[: used + 1]))


def _calls(trace: AccessTrace) -> Iterator[Remark]:
    return (Remark("call", call.span, {"name": name_of(call)}, trace=True) for call in reversed(trace.calls))
