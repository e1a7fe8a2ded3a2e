"""Runs the checkers on one function, for each of its launches in sight."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial

from asspace.analysis import budget
from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.checkers.bounds import misalignments, overruns
from asspace.analysis.group.checkers.divergence import divergences
from asspace.analysis.group.checkers.fences import missing_flags
from asspace.analysis.group.checkers.flights import early_uses
from asspace.analysis.group.checkers.global_races import global_races, may_race
from asspace.analysis.group.checkers.masks import wrong_masks
from asspace.analysis.group.checkers.races import races
from asspace.analysis.group.checkers.uninitialized import unwritten_reads
from asspace.analysis.group.inquiry import Inquiry
from asspace.analysis.group.launch import HostLeaves, Launch
from asspace.analysis.group.relevance import pruned, pruned_outside_local_memory, reads_what_it_may_write
from asspace.analysis.group.solver import SmtSolver
from asspace.analysis.group.subject import BufferDoubt, GroupSite, Results, Subject
from asspace.analysis.group.terms import ARGUMENT, ID, STEP, in_order, kinds_of, leaves_of, sources_of
from asspace.analysis.group.trace import Doubt, Trace
from asspace.analysis.group.trimming import trimmed_outside_local_memory
from asspace.analysis.group.walk import Workbench, with_stated_shape
from asspace.ir import routines as r
from asspace.model.diagnostics import Span
from asspace.model.spaces import CONSTANT, GLOBAL, LOCAL, PRIVATE, Space


def study(subject: Subject) -> Results:
    return _Study(subject).run()


class _Study:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._sites: dict[tuple[type, Span], GroupSite] = {}
        self._inquiries: list[Inquiry] = []
        """The inquiries into local memory, one for each launch site."""
        self._limits: list[str] = []
        limits = budget.KERNEL_STEPS, budget.KERNEL_STEPS, budget.OUTSIDE_STEPS
        self._budgets = [budget.Budget(steps, is_costly=subject.is_costly) for steps in limits]
        """The budgets for local memory, for the fences of other memory, and for the accesses to other memory."""
        self._buffers: dict[r.Buffer, Doubt | None] = {}

    def run(self) -> Results:
        sites = self._subject.launch.sites
        if len(sites) > budget.LAUNCH_SITES and self._subject.concerns_group:
            self._limits.append(f"only {budget.LAUNCH_SITES} of its launches are searched")
        launches = [Launch(site) for site in range(len(sites))[: budget.LAUNCH_SITES] or (None,)]
        searches = [self._in_local_memory, self._fences_of_other_memory] * self._subject.concerns_group
        for checker in (*searches, self._outside_local_memory):
            try:
                for found in checker(launches):
                    self._sites.setdefault((type(found), found.span), found)
            except budget.OverBudget as limit:
                self._limits.append(str(limit))
        for inquiry in self._inquiries:
            self._limits += inquiry.limits
            self._note_buffers(inquiry)
        walked = {each for inquiry in self._inquiries for each in inquiry.survey.functions}
        entered = (each.extent for each in self._subject.routines.values() if each.extent and each.extent in walked)
        buffers = (
            BufferDoubt(buffer.name, buffer.span, *(doubt[1:] if doubt else ()))
            for buffer, doubt in self._buffers.items()
        )
        first, steps = next(iter(self._limits), ""), sum(each.steps_spent for each in self._budgets[:2])
        return Results(tuple(self._sites.values()), first, tuple(buffers), tuple(entered), steps)

    def _in_local_memory(self, launches: Sequence[Launch]) -> Iterator[GroupSite]:
        for inquiry in _inquiries(pruned(self._subject), frozenset(), launches, self._budgets[0]):
            self._inquiries.append(inquiry)
            yield from divergences(inquiry, self._subject)
            if self._subject.routine.may_miss_a_flag(LOCAL):
                yield from missing_flags(inquiry, LOCAL)
            yield from wrong_masks(inquiry)
            yield from early_uses(inquiry)
            yield from races(inquiry)
            if self._subject.is_kernel:
                yield from overruns(inquiry, (LOCAL,))
                yield from misalignments(inquiry)
                yield from unwritten_reads(inquiry, cache(partial(self._with_results, inquiry.launch)))

    def _with_results(self, launch: Launch) -> Inquiry:
        return next(_inquiries(self._subject, frozenset((GLOBAL,)), [launch], budget.Budget(budget.OUTSIDE_STEPS)))

    def _fences_of_other_memory(self, launches: Sequence[Launch]) -> Iterator[GroupSite]:
        """Fences on global memory and images need the whole code, and so a walk and a budget of their own."""
        spaces = [space for space in r.EFFECTS if space != LOCAL and self._subject.routine.may_miss_a_flag(space)]
        if spaces == [GLOBAL] and self._subject.is_kernel and not reads_what_it_may_write(self._subject):
            return
        watched = frozenset(r.EFFECTS) - {LOCAL}
        for inquiry in _inquiries(self._subject, watched, launches, self._budgets[1]) if spaces else ():
            for space in spaces:
                yield from missing_flags(inquiry, space)
            self._limits += inquiry.limits

    def _outside_local_memory(self, launches: Sequence[Launch]) -> Iterator[GroupSite]:
        """Global memory and the other arrays are searched as far as the budget lasts, and the rest is no gap."""
        subject, allowance = self._subject, self._budgets[2]
        subject = subject._replace(
            routines={**subject.routines, subject.key: trimmed_outside_local_memory(subject.routine)}
        )
        if not subject.concerns_other_memory:
            return
        watched, suspects = frozenset((GLOBAL, CONSTANT, PRIVATE)), []
        with suppress(budget.OverBudget):
            for inquiry in _inquiries(
                pruned_outside_local_memory(subject, keeps_data=False), watched, launches, allowance
            ):
                yield from overruns(inquiry, watched)
                suspects += [Launch(inquiry.launch.site)] if may_race(inquiry) else []
            if suspects:
                whole = pruned_outside_local_memory(subject, keeps_data=True)
                for inquiry in _inquiries(whole, frozenset((GLOBAL,)), suspects, allowance):
                    yield from global_races(inquiry)

    def _note_buffers(self, inquiry: Inquiry) -> None:
        """A helper's pointer counts as local memory if its type says so, or if the helper waits and may race on it."""
        routine, is_kernel = self._subject.routine, self._subject.is_kernel
        typed = {each.name for each in routine.parameters if each.form == "local"}
        for buffer, region in inquiry.survey.regions.items():
            own = [each for each in inquiry.doubts if each.region is None or each.region.memory == region.memory]
            is_suspect = routine.effects & r.WAITS and any(each.region for each in own)
            if is_kernel or buffer.strides is not None or buffer.name in typed or is_suspect:
                self._buffers[buffer] = self._buffers.get(buffer) or next(iter(own), None)


def _inquiries(
    subject: Subject, watched: frozenset[Space], launches: Sequence[Launch], allowance: budget.Budget
) -> Iterator[Inquiry]:
    algebra = Algebra()
    bench, solver = Workbench(subject, watched, algebra, HostLeaves(algebra), allowance, {}), SmtSolver(allowance)
    return (_inquiry(bench, launch, solver) for launch in launches)


def _inquiry(bench: Workbench, launch: Launch, solver: SmtSolver) -> Inquiry:
    """Surveys a kernel, and does so again if the first survey shows how to read some of its values."""
    inquiry = Inquiry(bench, with_stated_shape(bench, launch), solver)
    settings = frozenset() if bench.watched else _settings_in_indexes(inquiry.survey)
    id_parameter = "" if bench.subject.is_kernel else _id_parameter(inquiry.survey)
    if not (settings or id_parameter):
        return inquiry
    return Inquiry(bench, inquiry.launch._replace(settings=settings, id_parameter=id_parameter), solver)


def _settings_in_indexes(survey: Trace) -> frozenset[str]:
    """A host may pass a size in a struct or a constant. If it goes into an index, it is tried as an argument is."""
    used = sources_of(*(each.offset for each in survey.accesses if kinds_of(each.offset) & (ID | STEP)))
    return frozenset(name for name, leaves in survey.settings.items() if len(leaves) == 1 and leaves <= used)


def _id_parameter(survey: Trace) -> str:
    """A helper whose work-items would all store to one element has the id among the arguments in that index."""
    stores = (each for each in survey.accesses if each.mode == "write")
    indexes = (each.offset for each in stores if not kinds_of(each.offset, *each.path) & ID)
    return next((leaf.name for index in indexes for leaf in in_order(leaves_of(index)) if leaf.kinds == ARGUMENT), "")
