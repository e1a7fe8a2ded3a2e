"""Analyses bodies, callees before their callers, and gives what it finds to the judge.

A function's summary is kept in the scope, so a body is analysed once however many parts and files call it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Final, NamedTuple

from asspace.analysis.barriers.fences import Fences
from asspace.analysis.dataflow import Position
from asspace.analysis.indexes import terms
from asspace.analysis.indexes.evaluation import Indexes, depends_on_arguments
from asspace.analysis.indexes.terms import Term
from asspace.analysis.pointers import targets as pointers
from asspace.analysis.pointers.memory import Memory
from asspace.analysis.pointers.provenance import Provenance
from asspace.analysis.pointers.targets import Contents, Input, Target
from asspace.analysis.summaries import FENCED, QUIET, SHARED_SPACES, Duty, Summary
from asspace.ir.graph import SETTLED, Body, Call, Fence, Return, Slot
from asspace.model.dialects import Dialect
from asspace.model.file_scope import FileScope, Table
from asspace.model.sites import Judge, Site
from asspace.model.spaces import Space

_SUMMARIES: Final = Table[Summary]("summary")
_PROBED: Final = Table[frozenset[Space]]("probed")
_MAX_DUTIES: Final = 64


class Analysis(NamedTuple):
    deferred: Sequence[Body] = ()
    """The bodies that wait for the definition of a callee."""
    hover: str = ""
    """All that is known so far of where the probed pointer points, if these bodies added to it."""


def analyse(bodies: Sequence[Body], scope: FileScope, dialect: Dialect, judge: Judge, *, final: bool) -> Analysis:
    run = _Run(bodies, scope, dialect, final)
    deferred = [body for body in bodies if not run.finish(body)]
    for site in run.sites:
        judge(site)
    if not run.probed:
        return Analysis(deferred)
    probed = frozenset(run.probed) | (scope.get(_PROBED, "") or frozenset())
    scope.set(_PROBED, "", probed)
    return Analysis(deferred, _hover(probed))


def _hover(spaces: frozenset[Space]) -> str:
    known = " or ".join(sorted(spaces - {""}))
    return known and f"points to {known} memory" + (" on some paths" if "" in spaces else "")


class _Run:
    def __init__(self, bodies: Sequence[Body], scope: FileScope, dialect: Dialect, final: bool) -> None:
        self._scope, self._dialect, self._final = scope, dialect, final
        self._bodies = {body.key: body for body in bodies}
        self._finished: dict[int, bool] = {}
        self.sites: dict[Site, None] = {}
        self.probed: set[Space] = set()

    def finish(self, body: Body) -> bool:
        """Analyses a body after its callees, unless one is still missing. A recursive call is opaque."""
        if id(body) not in self._finished:
            self._finished[id(body)] = True
            callees = dict.fromkeys(
                [step.callee for block in body.blocks for step in block.steps if type(step) is Call]
            )
            if all(map(self._is_ready, callees)):
                summary = self._summarise(body)
                self._scope.set(_SUMMARIES, body.key, summary)
                if not (summary.local or _has_crossings(summary) or summary.duties or _has_tests(summary)):
                    self._scope.set(SETTLED, body.key, True)
            else:
                self._finished[id(body)] = False
        return self._finished[id(body)]

    @cached_property
    def _fences_matter(self) -> bool:
        """They do not at the end of a unit, when none is in these bodies or is left open by their callees."""
        steps = (step for body in self._bodies.values() for block in body.blocks for step in block.steps)
        return not self._final or any(
            type(step) is Fence or (type(step) is Call and _has_crossings(self._summary(step.callee))) for step in steps
        )

    def _is_ready(self, key: str) -> bool:
        if key in self._bodies:
            return self.finish(self._bodies[key])
        return self._final or self._summary(key) is not None

    def _summary(self, key: str) -> Summary | None:
        return self._scope.get(_SUMMARIES, key)

    def _result(self, key: str) -> Term | None:
        summary = self._summary(key)
        return summary.term if summary else None

    def _summarise(self, body: Body) -> Summary:
        if not any(block.steps for block in body.blocks):
            return Summary(body.name, traffic=FENCED if body.kernel else QUIET, local=body.local)
        indexes = Indexes(body, self._result)
        provenance = Provenance(body, self._dialect, self._summary, indexes)
        memory = provenance.run()
        visits = [visit for _, visit in sorted(provenance.visits.items())]
        effects = () if body.kernel else _effects(memory)
        for _, contents in effects:
            for target in pointers.every_target(contents):
                if type(target.region) is Slot:
                    visits[-1].ledger.leaves("argument", [target], target.trace[-1].span)
        traffic = QUIET
        if self._fences_matter and any(visit.events for visit in visits):
            analyses = [Fences(body, provenance.visits, space, self._dialect, indexes) for space in SHARED_SPACES]
            traffic = tuple([analysis.run() for analysis in analyses])
            self.sites |= {site: None for analysis in analyses for site in analysis.found}
        for visit in visits:
            self.sites |= dict.fromkeys(visit.ledger.sites)
            self.probed.update(visit.ledger.probed)
        if body.kernel:
            return Summary(body.name, traffic=FENCED, local=body.local)
        return Summary(
            body.name,
            pointers.mapped(pointers.join_all([visit.result for visit in visits]), _for_callers),
            _result_term(body, indexes),
            tuple([(region, pointers.mapped(contents, _for_callers)) for region, contents in effects]),
            _distinct([duty for visit in visits for duty in visit.ledger.open]),
            traffic,
        )


def _has_crossings(summary: Summary | None) -> bool:
    return summary is not None and any(traffic.crossings for traffic in summary.traffic)


def _has_tests(summary: Summary) -> bool:
    given_back = (summary.result, *(contents for _, contents in summary.effects))
    return any(target.test for contents in given_back for target in pointers.every_target(contents))


def _effects(memory: Memory) -> tuple[tuple[Input, Contents], ...]:
    return tuple([(region, contents) for region, contents in memory if type(region) is Input])


def _for_callers(target: Target) -> Target:
    """The function's own variables are gone once it has returned."""
    if type(target.region) is Slot:
        return pointers.NOWHERE
    return target._replace(conditions=depends_on_arguments(target.conditions)) if target.conditions else target


def _result_term(body: Body, indexes: Indexes) -> Term | None:
    returns = [
        (step.value, Position(index, position))
        for index, block in enumerate(body.blocks)
        for position, step in enumerate(block.steps)
        if type(step) is Return
    ]
    if len(returns) != 1:
        return None
    term = indexes.term(*returns[0])
    return None if terms.traits(term) & terms.UNSURE else term


def _distinct(duties: list[Duty]) -> tuple[Duty, ...]:
    """One duty for each claim on each input, however many ways lead there."""
    distinct: dict[object, Duty] = {}
    for duty in duties:
        places = tuple([target[:4] for target in duty.targets + duty.holders])
        distinct.setdefault((duty.claim if duty.claim.spaces else duty.claim.kind, places, duty.conditions), duty)
    return tuple(distinct.values())[:_MAX_DUTIES]
