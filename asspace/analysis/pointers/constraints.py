"""Decides claims and stores of pointers: in their function if the pointer's targets are known, or else at each call."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Final, Literal, NamedTuple

from asspace.analysis.indexes import terms
from asspace.analysis.indexes.evaluation import Indexes, depends_on_arguments
from asspace.analysis.pointers import uses
from asspace.analysis.pointers.alternatives import ALTERNATIVE, Branches, tested_atom
from asspace.analysis.pointers.targets import Input, Target, with_other_way
from asspace.analysis.sites import DEREFERENCE, ClaimResult, Escape, Pointee, TraceStep, Verdict
from asspace.analysis.summaries import Constraint
from asspace.ir.graph import POINTER_TEST, PROBE, Body, Slot
from asspace.model.allocations import RULED_OUT
from asspace.model.cxx_sites import LIBRARY_CLAIMS
from asspace.model.diagnostics import Span
from asspace.model.dialects import Dialect
from asspace.model.sites import Site
from asspace.model.spaces import GENERIC, GLOBAL, HOST, LOCAL, PRIVATE, Space

STORE: Final = "store"
"""The kind of the claim in the constraint of a store."""
_OUTLIVED_BY: Final = {PRIVATE: (GLOBAL, LOCAL), LOCAL: (GLOBAL,)}


class Conditional(NamedTuple):
    """A claim that is undecided only because of the constants that guard it."""

    constraint: Constraint
    at: Span
    blames_callee: bool
    result: ClaimResult


class Solver:
    """What one block has decided, and what it leaves to the callers."""

    def __init__(self, body: Body, dialect: Dialect, indexes: Indexes, block: int) -> None:
        self._body, self._dialect, self._indexes, self._block = body, dialect, indexes, block
        self.sites: list[Site] = []
        self.open: list[Constraint] = []
        self._wrong: dict[ClaimResult, int] = {}
        """The index in `sites` of each wrong claim."""
        self.conditional: list[Conditional] = []
        self.probed: list[Space] = []
        """The spaces that the pointer which an editor asks about may point to. An empty name means anywhere."""

    def solve(self, constraint: Constraint, at: Span, *, blames_callee: bool = False) -> None:
        """Decides a constraint or leaves it to the callers. `at` is the claim itself, or the call that leads to it."""
        if constraint.claim.kind == STORE:
            self._store(constraint, at)
        elif constraint.claim.kind == DEREFERENCE:
            self._dereference(constraint, at)
        elif constraint.claim.kind in RULED_OUT:
            at = (constraint.claim.cause or constraint.claim.span) if blames_callee else at
            result = uses.decide(constraint, at, self._body, self._indexes, self._block)
            if isinstance(result, Constraint):
                self.open.append(result)
            elif result is not None:
                self.sites.append(result)
        elif constraint.claim.kind == PROBE:
            self.probed += [self._space(target) for target in self._live(constraint) if not self._is_open(target)]
            self._leave(constraint)
        else:
            self._claim(constraint, self._live(constraint), at, blames_callee)

    def leaves(self, how: Literal["return", "argument"], targets: Iterable[Target], at: Span) -> None:
        """Records an escape if a value that outlives the function points to one of its private variables."""
        pointing = [target for target in targets if not target.integer and not _is_answer(target)]
        for target in pointing:
            if type(target.region) is Slot and target.space == PRIVATE:
                always = all(type(other.region) is Slot for other in pointing)
                found = Pointee(PRIVATE, target.trace)
                self.sites.append(Escape(at, how, at, "", found, always))
                return

    def _space(self, target: Target) -> Space:
        pointee = self._pointee(target)
        return pointee.space if pointee else ""

    def _pointee(self, target: Target) -> Pointee | None:
        if target.space:
            return Pointee(target.space, target.trace) if target.space != HOST else None
        if target.tested and len(target.possible) == 1:
            return Pointee(min(target.possible), (TraceStep("test", target.tested),))
        if self._body.inputs and type(region := target.region) is Input:
            names = [key for key in region.path if isinstance(key, str)]
            while isinstance(region.holder, Input):
                region = region.holder
            if not isinstance(region.holder, int):
                return None
            parameter = self._body.parameters[region.holder]
            start = TraceStep("pointer", parameter.span, names[-1] if names else parameter.name)
            return Pointee(self._body.inputs, (start, *target.trace))
        return None

    def _is_open(self, target: Target) -> bool:
        return type(target.region) is Input and not self._body.kernel and not self._space(target)

    def _fits(self, space: Space, allowed: Iterable[Space]) -> bool:
        """Memory that is only known to be generic is in no named space for certain."""
        return any(space == one or (space != GENERIC and self._dialect.overlap(space, one)) for one in allowed)

    def _live(self, constraint: Constraint) -> list[Target]:
        """The constraint's targets, without the results of tests and the targets for which the pointer is null."""
        return [target for target in constraint.targets if not _is_answer(target) and not self._is_null(target)]

    def _is_null(self, target: Target) -> bool:
        space = self._space(target)
        return bool(target.test and space and not self._dialect.overlap(space, target.test.space))

    def _is_excused(self, target: Target, constraint: Constraint) -> bool:
        """Whether the pointer gets this target only under a condition that does not hold at the constraint."""
        guards = constraint.conditions + self._indexes.guards(self._block) if target.conditions else ()
        lasting = [one for one in target.conditions if not terms.traits(one.term) & terms.LOOP]
        return any(terms.contradict(one, other) for one in lasting for other in guards)

    def _claim(
        self, constraint: Constraint, targets: list[Target], at: Span, blames_callee: bool, is_certain: bool = False
    ) -> None:
        kind, _, spaces, span, label, cause = constraint.claim
        known = [(target, pointee) for target in targets if (pointee := self._pointee(target) or _if_not_null(target))]
        right = [pointee for _, pointee in known if self._fits(pointee.space, spaces)]
        wrong = [
            pointee for target, pointee in known if pointee not in right and not self._is_excused(target, constraint)
        ]
        verdict: Verdict
        tests = self._tests() if len(right) < len(targets) else []
        is_conditional = not is_certain and any(
            test.name.startswith(ALTERNATIVE) or (test.given_by == "build" and len(wrong) < len(targets))
            for test in tests
        )
        if is_conditional or any(test.name == POINTER_TEST for test in tests):
            verdict = "unknown"
        elif wrong:
            verdict = "sometimes" if constraint.elsewhere or right or len(known) < len(targets) else "wrong"
            if self._body.is_tentative:
                verdict = "open"
            elif self._may_be_ruled_out(constraint, verdict, in_callee=at != span):
                verdict = "unknown"
        else:
            unknown = [target for target in targets if not (self._pointee(target) or _if_not_null(target))]
            verdict = "unknown" if not all(map(self._is_open, unknown)) else "open" if unknown or not right else "right"
            self._leave(constraint._replace(targets=tuple(unknown)), elsewhere=len(unknown) < len(targets))
        found = next(iter(wrong + right), None)
        result = ClaimResult(span if blames_callee else at, kind, spaces, span, label, verdict, found, cause)
        self._add(result)
        if is_conditional:
            self.conditional.append(Conditional(constraint, at, blames_callee, result))

    def _add(self, result: ClaimResult) -> None:
        """One call that makes a library's claim wrong in several ways gives one finding, which names them all."""
        if result.found and result.verdict in ("wrong", "sometimes") and result.kind in LIBRARY_CLAIMS:
            position = self._wrong.setdefault(result._replace(found=None), len(self.sites))
            if position < len(self.sites) and type(first := self.sites[position]) is ClaimResult and first.found:
                trace = with_other_way(first.found.trace, result.found.trace)
                self.sites[position] = first._replace(found=first.found._replace(trace=trace))
                return
        self.sites.append(result)

    def _tests(self) -> list[terms.Atom]:
        """The atoms that the block's guards test.

        An undeclared function may tell the pointer's space, and so may a build constant where that can vary.
        """
        atoms = (tested_atom(guard.term) for guard in self._indexes.guards(self._block, limit=None))
        return [atom for atom in atoms if atom]

    @staticmethod
    def solve_conditional(solvers: Sequence[Solver], body: Body, indexes: Indexes) -> None:
        """Decides the claims that every branch makes. The first claim stands for all, under the conditions of all."""
        groups: dict[object, list[tuple[Solver, Conditional]]] = {}
        for solver in solvers:
            for each in solver.conditional:
                if all(target.region is not None or target.space for target in each.constraint.targets):
                    places = frozenset(target[:4] for target in each.constraint.targets)
                    groups.setdefault((each.constraint.claim.spaces, places), []).append((solver, each))
        branches = Branches(body, indexes) if groups else None
        for group in groups.values():
            if not (branches and branches.always_reach({solver._block for solver, _ in group})):
                continue
            for solver, each in group:
                solver.sites[solver.sites.index(each.result)] = each.result._replace(verdict="open")
            conditions = (
                condition
                for solver, each in group
                for condition in each.constraint.conditions + depends_on_arguments(indexes.guards(solver._block))
            )
            solver, (constraint, at, blames_callee, _) = group[0]
            constraint = constraint._replace(
                conditions=tuple(dict.fromkeys(conditions)),
                elsewhere=any(each.constraint.elsewhere for _, each in group),
                dispatched=any(each.constraint.dispatched for _, each in group),
            )
            solver._claim(constraint, solver._live(constraint), at, blames_callee, is_certain=True)

    def _may_be_ruled_out(self, constraint: Constraint, verdict: Verdict, *, in_callee: bool) -> bool:
        """Whether the code seems to keep a record of the pointer's space, in a way that is not followed."""
        if verdict == "sometimes":
            return constraint.dispatched or any(_is_flag(guard.term) for guard in self._indexes.guards(self._block))
        decided = constraint.conditions and all(terms.constant(test.term) is not None for test in constraint.conditions)
        return constraint.dispatched and in_callee and not decided

    def _dereference(self, constraint: Constraint, at: Span) -> None:
        """Checks a dereference of a checked cast's result, which is null unless the pointer is in the cast's space."""
        tried = [target for target in constraint.targets if target.test and target.test.space]
        null = [target for target in tried if self._is_null(target) and not self._is_excused(target, constraint)]
        if null and (test := null[0].test):
            verdict: Verdict = "sometimes" if constraint.elsewhere or len(null) < len(constraint.targets) else "wrong"
            found = self._pointee(null[0])
            self.sites.append(ClaimResult(at, DEREFERENCE, (test.space,), constraint.claim.span, "", verdict, found))
        elif tried:
            self._leave(
                constraint._replace(
                    targets=tuple(tried), elsewhere=constraint.elsewhere or len(tried) < len(constraint.targets)
                )
            )
        elif not self._body.kernel and (given := [to for to in constraint.targets if type(to.region) is Input]):
            # The caller may hand over the result of a checked cast, unless a condition here may be the test for null.
            guards = constraint.conditions + self._indexes.guards(self._block)
            if not any(guard.nonzero and _is_argument(guard.term) for guard in guards):
                self._keep(constraint._replace(targets=tuple(given)), len(given) < len(constraint.targets))

    def _store(self, constraint: Constraint, at: Span) -> None:
        holders = [holder for holder in constraint.holders if self._space(holder) != PRIVATE]
        if not holders:
            return
        targets = [target for target in self._live(constraint) if not target.integer]
        for target in targets:
            pointee = self._pointee(target)
            if pointee is None or self._is_excused(target, constraint):
                continue
            outlasting = _OUTLIVED_BY.get(pointee.space, ())
            bad = [space for holder in holders if (space := self._space(holder)) and self._fits(space, outlasting)]
            if bad and GENERIC not in bad:
                always = len(bad) == len(constraint.holders) and all(
                    self._space(other) in _OUTLIVED_BY for other in targets
                )
                self.sites.append(
                    Escape(at, "store", constraint.claim.span, bad[0], pointee, always and not constraint.elsewhere)
                )
                return
        short_lived = [target for target in targets if self._is_open(target) or self._space(target) in _OUTLIVED_BY]
        if short_lived and any(map(self._is_open, short_lived + holders)):
            self._keep(constraint._replace(targets=tuple(short_lived)), len(short_lived) < len(targets))

    def _leave(self, constraint: Constraint, *, elsewhere: bool = False) -> None:
        if undecided := tuple(filter(self._is_open, constraint.targets)):
            self._keep(constraint._replace(targets=undecided), elsewhere or len(undecided) < len(constraint.targets))

    def _keep(self, constraint: Constraint, elsewhere: bool) -> None:
        conditions = depends_on_arguments(constraint.conditions + self._indexes.guards(self._block))
        self.open.append(constraint._replace(conditions=conditions, elsewhere=constraint.elsewhere or elsewhere))


def _if_not_null(target: Target) -> Pointee | None:
    """The result of a checked cast is in the space that was asked for, wherever its operand points."""
    return Pointee(target.test.space, target.trace) if target.test and target.trace else None


def _is_flag(term: terms.Term) -> bool:
    """Whether a term depends on a variable that different branches set to different constants."""
    return any(
        factor.name == terms.EITHER and all(terms.constant(value) is not None for value in factor.operands)
        for product, _ in term
        for factor in product
    )


def _is_argument(term: terms.Term) -> bool:
    """Whether a term is an argument, or something that is loaded through one."""
    match term:
        case (((atom,), _),):
            return bool(atom.traits & terms.ARGUMENT) and (not atom.operands or atom.name.startswith("load"))
    return False


def _is_answer(target: Target) -> bool:
    """Whether a target stands for the result of testing a pointer, and not for a pointer."""
    return target.test is not None and not target.test.space
