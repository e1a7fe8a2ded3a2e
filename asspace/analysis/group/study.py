"""Runs the checkers on one function, for each of its launches in sight, and lists what they leave open."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Final, NamedTuple

from asspace.analysis import budget
from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.checkers.divergence import divergences
from asspace.analysis.group.checkers.fences import missing_flags
from asspace.analysis.group.checkers.races import races
from asspace.analysis.group.inquiry import Inquiry
from asspace.analysis.group.launch import HostLeaves, Launch
from asspace.analysis.group.relevance import pruned
from asspace.analysis.group.solver import SmtSolver
from asspace.analysis.group.subject import Subject
from asspace.analysis.group.terms import ARGUMENT, ID, in_order, kinds_of, leaves_of
from asspace.analysis.group.trace import Doubt
from asspace.analysis.group.walk import Workbench, with_stated_shape
from asspace.analysis.sites import DivergentBarrier, LocalRace, MissingFence
from asspace.ir import routines as r
from asspace.model.diagnostics import ANALYSIS_LIMIT, UNDECIDED_BUFFER, Gap, Span, StoredDiagnostic
from asspace.model.spaces import LOCAL, Space
from asspace.model.units import BufferState, KernelSearch, SearchRole

_HINT: Final = "State a kernel's group size, and what holds of its arguments, under [kernels.NAME] in asspace.toml."

GroupSite = LocalRace | DivergentBarrier | MissingFence
Wording = Callable[[GroupSite], Sequence[StoredDiagnostic]]


class Results(NamedTuple):
    sites: Sequence[GroupSite]
    limits: Sequence[str]
    buffers: Mapping[r.Buffer, Doubt | None]
    entered: tuple[Span, ...]
    """The extents of the functions that were walked."""


def studied(subject: Subject, word: Wording) -> KernelSearch:
    if not (known := _earlier_results((*subject.routines.items(), *subject[2:]))):
        known.append(_Study(subject).run())
    return _report(subject, known[0], word)


def skipped(subject: Subject, reason: str) -> KernelSearch:
    return _report(subject, Results((), (reason,), dict.fromkeys(subject.routine.buffers), ()), lambda _: ())


@lru_cache(maxsize=128)
def _earlier_results(_identity: Hashable) -> list[Results]:
    """The caller fills the list, so that the cache holds on to no syntax tree."""
    return []


class _Study:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._sites: dict[Span, GroupSite] = {}
        self._inquiries: list[Inquiry] = []
        """Those into local memory."""
        self._limits: list[str] = []
        self._buffers: dict[r.Buffer, Doubt | None] = {}

    def run(self) -> Results:
        sites = self._subject.launch.sites
        if len(sites) > budget.LAUNCH_SITES:
            self._limits.append(f"only {budget.LAUNCH_SITES} of its launches are searched")
        launches = [Launch(site) for site in range(len(sites))[: budget.LAUNCH_SITES] or (None,)]
        for checker in (self._in_local_memory, self._in_other_memory):
            try:
                for found in checker(launches):
                    self._sites.setdefault(found.span, found)
            except budget.OverBudget as limit:
                self._limits.append(str(limit))
        for inquiry in self._inquiries:
            self._limits += inquiry.limits
            self._note_buffers(inquiry)
        entered = sorted({each for inquiry in self._inquiries for each in inquiry.survey.functions})
        return Results(list(self._sites.values()), self._limits, self._buffers, tuple(entered))

    def _in_local_memory(self, launches: Sequence[Launch]) -> Iterator[GroupSite]:
        for inquiry in _inquiries(pruned(self._subject), frozenset(), launches):
            self._inquiries.append(inquiry)
            yield from divergences(inquiry, self._subject)
            if self._subject.routine.may_miss_a_flag(LOCAL):
                yield from missing_flags(inquiry, LOCAL)
            yield from races(inquiry)

    def _in_other_memory(self, launches: Sequence[Launch]) -> Iterator[GroupSite]:
        """Fences on global memory and images need the whole code, and so a walk and a budget of their own."""
        spaces = [space for space in r.EFFECTS if space != LOCAL and self._subject.routine.may_miss_a_flag(space)]
        for inquiry in _inquiries(self._subject, frozenset(r.EFFECTS) - {LOCAL}, launches) if spaces else ():
            for space in spaces:
                yield from missing_flags(inquiry, space)
            self._limits += [*inquiry.limits, *(each.reason for each in inquiry.doubts if "too long" in each.reason)]

    def _note_buffers(self, inquiry: Inquiry) -> None:
        """A helper's pointer is taken for local memory only if its type says so."""
        routine, is_kernel = self._subject.routine, self._subject.is_kernel
        typed = {each.name for each in routine.parameters if each.form == "local"}
        for buffer, region in inquiry.survey.regions.items():
            if is_kernel or buffer.strides is not None or buffer.name in typed:
                own = (each for each in inquiry.doubts if each.region is None or each.region.memory == region.memory)
                self._buffers[buffer] = self._buffers.get(buffer) or next(own, None)
        if not is_kernel and routine.effects & r.WAITS:
            self._buffers |= dict.fromkeys(routine.presumed, Doubt(None, "its type is not known"))


def _report(subject: Subject, results: Results, word: Wording) -> KernelSearch:
    name, (sites, limits, buffers, entered) = subject.routine.name, results
    extent = subject.routine.extent or subject.span
    racing = {found.buffer for found in sites if isinstance(found, LocalRace)}
    doubts = ((each, doubt) for each, doubt in buffers.items() if doubt and each.name not in racing)
    gaps = [gap for buffer, doubt in doubts for gap in _gaps(buffer, doubt, name, extent)]
    for limit in limits[:1]:
        reason = f"the search for races and missing fences in '{name}' is cut short: {limit}"
        gaps.append(Gap(extent, ANALYSIS_LIMIT, reason, kind="partial"))
    states = (
        BufferState(buffer.span, buffer.name, buffer.name in racing or not (doubt or limits))
        for buffer, doubt in buffers.items()
    )
    role: SearchRole = "launched" if subject.launch.sites else "kernel" if subject.is_kernel else "helper"
    diagnostics = (diagnostic for found in sites for diagnostic in word(found))
    return KernelSearch(extent, role, entered, tuple(diagnostics), tuple(gaps), tuple(states))


def _gaps(buffer: r.Buffer, doubt: Doubt, kernel: str, extent: Span) -> list[Gap]:
    """A barrier may be missing in the kernel, or in the helper where the doubt arose."""
    reason = f"whether '{buffer.name}' is free of races in '{kernel}' is not decided: {doubt.reason}"
    hint = _HINT if "host" in doubt.reason or "size of the group" in doubt.reason else ""
    return [
        Gap(each, UNDECIDED_BUFFER, reason, hint, "partial")
        for each in dict.fromkeys((extent, doubt.function or extent))
    ]


def _inquiries(subject: Subject, watched: frozenset[Space], launches: Sequence[Launch]) -> Iterator[Inquiry]:
    algebra, allowance = Algebra(), budget.Budget()
    bench, solver = Workbench(subject, watched, algebra, HostLeaves(algebra), allowance, {}), SmtSolver(allowance)
    return (_inquiry(bench, launch, solver) for launch in launches)


def _inquiry(bench: Workbench, launch: Launch, solver: SmtSolver) -> Inquiry:
    """A helper whose work-items would all store to one element has the id among the arguments in that index."""
    launch = with_stated_shape(bench, launch)
    inquiry = Inquiry(bench, launch, solver)
    if not bench.subject.is_kernel:
        stores = (each for each in inquiry.survey.accesses if each.mode == "write")
        indexes = (each.offset for each in stores if not kinds_of(each.offset, *each.path) & ID)
        names = (leaf.name for index in indexes for leaf in in_order(leaves_of(index)) if leaf.kinds == ARGUMENT)
        if name := next(names, ""):
            return Inquiry(bench, launch._replace(id_parameter=name), solver)
    return inquiry
