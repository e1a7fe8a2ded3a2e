"""Analyses one body, given the summaries of its callees. The outcome depends on nothing else."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final, NamedTuple

from asspace.analysis.dataflow import Position
from asspace.analysis.indexes import terms
from asspace.analysis.indexes.evaluation import Indexes, depends_on_arguments
from asspace.analysis.indexes.terms import Term
from asspace.analysis.pointers import targets as pointers
from asspace.analysis.pointers import uses
from asspace.analysis.pointers.memory import Memory
from asspace.analysis.pointers.provenance import Provenance, Unsettled
from asspace.analysis.pointers.targets import Contents, Input, Target
from asspace.analysis.summaries import Constraint, FunctionSummary
from asspace.ir.graph import Body, Return, Slot, Static
from asspace.model.allocations import RULED_OUT
from asspace.model.cxx_sites import LIBRARY_CLAIMS
from asspace.model.diagnostics import ANALYSIS_LIMIT, Gap
from asspace.model.dialects import Dialect
from asspace.model.sites import Site
from asspace.model.spaces import Space

_MAX_CONSTRAINTS: Final = 64
_MAX_USES: Final = 512


class BodyInContext(NamedTuple):
    body: Body
    callees: Mapping[str, FunctionSummary]
    """By key, for those that have a summary."""
    dialect: Dialect
    may_be_null: bool
    """Whether a pointer may be the result of a checked cast."""


class BodyOutcome(NamedTuple):
    summary: FunctionSummary | None
    """None if the function was given up. To its callers, it is then like one without a definition."""
    sites: tuple[Site, ...] = ()
    probed: tuple[Space, ...] = ()
    gaps: tuple[Gap, ...] = ()
    needs_accesses: bool = False
    """It may hand the host's memory to a kernel whose accesses are left out."""


def summarise(given: BodyInContext) -> BodyOutcome:
    body = given.body
    if not any(block.steps for block in body.blocks):
        return BodyOutcome(FunctionSummary(body.name, local=body.local, handed=_unwatched(body)))
    try:
        return _outcome(given)
    except Unsettled as limit:
        return BodyOutcome(None, gaps=(_gap(body, f"pointers are not followed in '{body.name}', {limit}"),))


def _outcome(given: BodyInContext) -> BodyOutcome:
    body, callees, dialect, may_be_null = given
    indexes = Indexes(body, lambda key: callees[key].term if key in callees else None)
    provenance = Provenance(body, dialect, callees.get, indexes, may_be_null=may_be_null)
    memory = provenance.run()
    gaps = [_gap(body, f"not all pointers are followed in '{body.name}', {loss}") for loss in provenance.losses]
    visits = [visit for _, visit in sorted(provenance.visits.items())]
    effects = () if body.kernel else _effects(memory)
    for _, contents in effects:
        for target in pointers.every_target(contents):
            if type(target.region) is Slot:
                visits[-1].solver.leaves("argument", [target], target.trace[-1].span)
    left = [constraint for visit in visits for constraint in visit.solver.open]
    used = [uses.in_kernel(each) if body.kernel else each for each in left if each.claim.kind in RULED_OUT]
    constraints = _limited(body, _distinct(used), _MAX_USES, gaps)
    if body.kernel:
        summary = FunctionSummary(body.name, constraints=constraints, local=body.local, handed=_unwatched(body))
    else:
        claimed = _distinct([each for each in left if each.claim.kind not in RULED_OUT])
        summary = FunctionSummary(
            body.name,
            pointers.mapped(pointers.join_all([visit.result for visit in visits]), _for_callers),
            _result_term(body, indexes),
            tuple([(region, pointers.mapped(contents, _for_callers)) for region, contents in effects]),
            _limited(body, claimed, _MAX_CONSTRAINTS, gaps) + constraints,
            handed=tuple(provenance.handing.inputs),
        )
    sites = tuple([site for visit in visits for site in visit.solver.sites])
    probed = tuple([each for visit in visits for each in visit.solver.probed])
    handing = provenance.handing
    # A kernel that has its own accesses does not pass on what it hands to the kernels that it launches.
    needs_accesses = handing.has_host_memory or (body.kernel and not body.lacks_accesses and bool(handing.inputs))
    return BodyOutcome(summary, sites, probed, tuple(gaps), needs_accesses)


def _unwatched(body: Body) -> tuple[Input, ...]:
    """The parameters of a kernel whose accesses are left out."""
    parameters = body.parameters if body.kernel and body.lacks_accesses else ()
    return tuple([Input(position, ()) for position, slot in enumerate(parameters) if not slot.plain])


def _gap(body: Body, reason: str) -> Gap:
    return Gap(body.extent, ANALYSIS_LIMIT, reason, kind="partial")


def _limited(body: Body, constraints: tuple[Constraint, ...], limit: int, gaps: list[Gap]) -> tuple[Constraint, ...]:
    for claim, *_ in constraints[limit:]:
        if claim.spaces or claim.kind in RULED_OUT:
            reason = f"this is not checked for the callers of '{body.name}', which has too many pointers to check"
            gaps.append(Gap(claim.span, ANALYSIS_LIMIT, reason, kind="partial"))
    return constraints[:limit]


def _effects(memory: Memory) -> tuple[tuple[Input | Static, Contents], ...]:
    return tuple([(region, contents) for region, contents in memory if pointers.is_inherited(region)])


def _for_callers(target: Target) -> Target:
    """The function's own variables are gone once it has returned. Its allocations stand for those of all its calls."""
    if type(target.region) is Slot:
        return pointers.NOWHERE
    if type(target.region) is Static and target.region.is_allocated:
        target = target._replace(region=target.region._replace(is_fresh=False), path=(None,))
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


def _distinct(constraints: list[Constraint]) -> tuple[Constraint, ...]:
    """One constraint for each claim on each input, however many ways lead there. Explicit claims come first."""
    distinct: dict[object, Constraint] = {}
    for constraint in constraints:
        places = tuple([target[:4] for target in constraint.targets + constraint.holders])
        claim = constraint.claim if constraint.claim.spaces else (constraint.claim.kind, constraint.dispatched)
        key = (claim, places, constraint.conditions)
        first = distinct.setdefault(key, constraint)
        if first is not constraint and constraint.claim.kind in LIBRARY_CLAIMS:
            pairs = zip(first.targets, constraint.targets, strict=False)
            targets = [one._replace(trace=pointers.with_other_way(one.trace, other.trace)) for one, other in pairs]
            distinct[key] = first._replace(targets=tuple(targets))
    return tuple(sorted(distinct.values(), key=lambda constraint: not constraint.claim.spaces))
