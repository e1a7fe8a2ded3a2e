"""Analyses bodies, callees before their callers, and gives what it finds to the judge.

A function's summary is kept in the scope, so a body is analysed once however many parts and files call it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final, NamedTuple, TypeAlias

from asspace.analysis.claims import tally
from asspace.analysis.pointers import targets as pointers
from asspace.analysis.pointers import uses
from asspace.analysis.sites import ClaimResult
from asspace.analysis.summaries import FunctionSummary
from asspace.analysis.summarising import BodyInContext, BodyOutcome
from asspace.ir import SELF_CONTAINED
from asspace.ir.graph import Body, Call
from asspace.model.diagnostics import Gap, Span
from asspace.model.dialects import Dialect
from asspace.model.file_scope import FileScope, Table
from asspace.model.sites import Judge, Site
from asspace.model.spaces import Space
from asspace.model.units import ClaimState

_SUMMARIES: Final = Table[FunctionSummary]("summary")
_PROBED: Final = Table[frozenset[Space]]("probed")

Summariser: TypeAlias = Callable[[BodyInContext], BodyOutcome]


class Analysis(NamedTuple):
    deferred: Sequence[Body] = ()
    """The bodies that wait for the definition of a callee."""
    hover: str = ""
    """All that is known so far of where the probed pointer points, if these bodies added to it."""
    gaps: Sequence[Gap] = ()
    claims: tuple[tuple[Span, ClaimState], ...] = ()
    needs_accesses: bool = False
    """The accesses that some bodies lack may matter, so nothing was given to the judge."""


def analyse(
    bodies: Sequence[Body], scope: FileScope, dialect: Dialect, judge: Judge, summarise: Summariser, *, final: bool
) -> Analysis:
    run = _Analyser(bodies, scope, dialect, summarise, final)
    deferred = [body for body in bodies if not (run.needs_accesses or run.finish(body))]
    if run.needs_accesses:
        return Analysis(needs_accesses=True)
    for site in uses.to_report(run.sites):
        judge(site)
    hover = ""
    if run.probed:
        probed = frozenset(run.probed) | (scope.get(_PROBED, "") or frozenset())
        scope.set(_PROBED, "", probed)
        hover = _hover(probed)
    claims, undecided = tally(run.claims, (body.key for body in bodies if body.kernel), run.callees)
    return Analysis(deferred, hover, list(dict.fromkeys(run.gaps + undecided)), tuple(sorted(claims)))


def _hover(spaces: frozenset[Space]) -> str:
    known = " or ".join(sorted(spaces - {""}))
    return known and f"points to {known} memory" + (" on some paths" if "" in spaces else "")


class _Analyser:
    def __init__(
        self, bodies: Sequence[Body], scope: FileScope, dialect: Dialect, summarise: Summariser, final: bool
    ) -> None:
        self._scope, self._dialect, self._summarise, self._final = scope, dialect, summarise, final
        self._bodies = {body.key: body for body in bodies}
        self._has_checked_casts = dialect.is_opencl or any(body.has_checked_casts for body in bodies)
        self._finished: dict[int, bool] = {}
        self.needs_accesses = False
        self.sites: dict[Site, None] = {}
        self.probed: set[Space] = set()
        self.gaps: list[Gap] = []
        self.callees: dict[str, dict[str, None]] = {}
        self.claims: dict[str, list[ClaimResult]] = {}

    def finish(self, body: Body) -> bool:
        """Analyses a body after its callees, unless one is still missing. A recursive call is opaque."""
        if id(body) not in self._finished:
            self._finished[id(body)] = True
            callees = self.callees[body.key] = dict.fromkeys(
                [step.callee for block in body.blocks for step in block.steps if type(step) is Call]
            )
            if all(map(self._is_ready, callees)):
                self._analyse(body)
            else:
                self._finished[id(body)] = False
        return self._finished[id(body)]

    def _analyse(self, body: Body) -> None:
        callees = {key: summary for key in self.callees[body.key] if (summary := self._summary(key))}
        summary, sites, probed, gaps, needs_accesses = self._summarise(
            BodyInContext(body, callees, self._dialect, self._has_checked_casts)
        )
        self.needs_accesses |= needs_accesses
        self.sites |= dict.fromkeys(sites)
        self.claims[body.key] = [site for site in sites if type(site) is ClaimResult]
        self.probed.update(probed)
        self.gaps += gaps
        if summary:
            self._scope.set(_SUMMARIES, body.key, summary)
            if not (summary.local or summary.constraints or _has_tests(summary)):
                self._scope.set(SELF_CONTAINED, body.key, True)

    def _is_ready(self, key: str) -> bool:
        if key in self._bodies:
            return self.finish(self._bodies[key])
        return self._final or self._summary(key) is not None or bool(self._scope.get(SELF_CONTAINED, key))

    def _summary(self, key: str) -> FunctionSummary | None:
        return self._scope.get(_SUMMARIES, key)


def _has_tests(summary: FunctionSummary) -> bool:
    given_back = (summary.result, *(contents for _, contents in summary.effects))
    return any(target.test for contents in given_back for target in pointers.every_target(contents))
