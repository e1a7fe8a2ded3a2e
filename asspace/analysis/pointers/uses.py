"""Decides whether a pointer's memory is on the right side, host or device, for an access, a copy or a free.

Hosts often choose an allocator at run time and keep a flag. So a use is wrong only if it is for all that the pointer
may point to, and if no flag in a callee may keep the pointer from it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Final

from asspace.analysis.indexes import terms
from asspace.analysis.indexes.evaluation import Indexes, depends_on_arguments
from asspace.analysis.indexes.terms import Condition
from asspace.analysis.pointers.alternatives import ALTERNATIVE, tested_atom
from asspace.analysis.pointers.targets import Input, Target
from asspace.analysis.sites import Misuse, Pointee, Registration
from asspace.analysis.summaries import Constraint
from asspace.ir.graph import Body, Claim, Slot, Static
from asspace.model.allocations import (
    KERNEL_ACCESS,
    NEEDS_MAPPING,
    PAGEABLE,
    READ,
    READ_ONLY,
    REGISTER,
    RULED_OUT,
    WRITE,
)
from asspace.model.capabilities import DECISIVE
from asspace.model.diagnostics import Span
from asspace.model.sites import Site
from asspace.model.spaces import CONSTANT, HOST, PRIVATE

_BOUNDS_CHECKS: Final = ("<", "<=", ">", ">=")


def in_kernel(constraint: Constraint, launch: Span | None = None) -> Constraint:
    """Restates a use as the code that launches its function sees it. The launch becomes the `cause` of its claim."""
    claim = constraint.claim._replace(cause=launch)
    return constraint._replace(claim=claim._replace(kind=KERNEL_ACCESS) if claim.kind in (READ, WRITE) else claim)


def stated(use: Claim, targets: tuple[Target, ...], is_dispatched: bool) -> Constraint:
    """The constraint of a use.

    A pointer from the caller is not marked as dispatched: its conditions tell more than the fact that another branch
    uses it differently.
    """
    return Constraint(
        use._replace(pointer=None), targets, dispatched=is_dispatched and not any(map(_is_given, targets))
    )


def decide(
    constraint: Constraint, at: Span, body: Body, indexes: Indexes, block: int
) -> Misuse | Registration | Constraint | None:
    """Returns what is wrong with a use, or what is left to the callers. `at` is the use, or the call leading to it."""
    use, targets = constraint.claim, constraint.targets
    if use.kind == REGISTER:
        return Registration()
    kinds = [_kind_of(target, use.kind) for target in targets if not _is_given(target)]
    wrong = {READ_ONLY} & RULED_OUT[use.kind] if body.kernel else RULED_OUT[use.kind]
    if not targets or not wrong.issuperset(kinds):
        return None
    guards = indexes.guards(block, limit=None)
    if any(terms.is_false(guard) or _picks_overload(guard) for guard in guards):
        return None
    if not kinds:
        return _for_callers(constraint, guards)
    is_on_device = use.kind == KERNEL_ACCESS or kinds[0] == READ_ONLY
    is_undecided = constraint.dispatched or any(terms.constant(test.term) is None for test in constraint.conditions)
    if len(kinds) < len(targets) or body.is_tentative or (is_undecided and not is_on_device):
        return None
    if use.kind in NEEDS_MAPPING.get(kinds[0], ()) and _may_be_mapped(kinds[0], constraint, body, guards):
        return None
    region = targets[0].region
    is_allocated = type(region) is Static and region.is_allocated
    return Misuse(at, use.kind, use.span, use.label, kinds[0], Pointee(kinds[0], targets[0].trace), is_allocated)


def _may_be_mapped(memory: str, constraint: Constraint, body: Body, guards: tuple[Condition, ...]) -> bool:
    """Whether the host may have made sure that the other side reaches the memory, and has not just learnt otherwise."""
    guards += constraint.conditions
    if memory not in body.queried.anywhere or any(_denies(guard, memory) for guard in guards):
        return False
    return (
        memory in body.queried.on_the_way or constraint.dispatched or any(_may_be_flag(guard, ()) for guard in guards)
    )


def _denies(guard: Condition, memory: str) -> bool:
    """Whether a condition says that a capability is 0, or that it is not 1."""
    atom = tested_atom(guard.term)
    if atom is None or DECISIVE.get(atom.name.removeprefix("load.")) != memory:
        return False
    return guard.nonzero != (guard.term == terms.single(atom))


def _is_given(target: Target) -> bool:
    return type(target.region) is Input and not (target.integer or target.test)


def _kind_of(target: Target, use: str) -> str:
    """The kind of a target's memory, or empty if unknown. A function that launches a kernel has host variables."""
    region = target.region
    if target.integer or target.test:
        return ""
    if type(region) is Static:
        return region.kind or {HOST: PAGEABLE, CONSTANT: READ_ONLY}.get(region.space, "")
    is_hosts = type(region) is Slot and (region.space == HOST or (region.space == PRIVATE and use == KERNEL_ACCESS))
    return PAGEABLE if is_hosts else ""


def _picks_overload(guard: Condition) -> bool:
    atom = tested_atom(guard.term)
    return atom is not None and atom.name.startswith(ALTERNATIVE)


def _for_callers(constraint: Constraint, guards: tuple[Condition, ...]) -> Constraint:
    """The constraint to pass up. It keeps the flags that a caller may decide, and is `dispatched` if others exist."""
    flags = [test for test in dict.fromkeys(constraint.conditions + guards) if _may_be_flag(test, constraint.targets)]
    conditions = depends_on_arguments(flags)
    return constraint._replace(conditions=conditions, dispatched=constraint.dispatched or len(conditions) < len(flags))


def _may_be_flag(test: Condition, targets: Iterable[Target]) -> bool:
    """Whether a condition may test a flag: any may but a constant, a loop's, a bounds check or a test for non-null."""
    atom = tested_atom(test.term)
    if terms.constant(test.term) is not None or terms.traits(test.term) & terms.LOOP:
        return False
    if atom is None:
        return True
    return atom.name not in _BOUNDS_CHECKS and not (test.nonzero and atom.name in map(_name_in_terms, targets))


def _name_in_terms(target: Target) -> str:
    """The name of the atom that stands for a pointer which the function is given."""
    assert type(target.region) is Input
    holder, path = target.region
    members = [key for key in path[-2:] if isinstance(key, str)]
    return f"load.{members[-1]}" if members else str(holder) if isinstance(holder, int) else "load"


def to_report(sites: Iterable[Site]) -> Iterator[Site]:
    """The sites, with one misuse of a kind for each place and memory, or for each copy or free.

    The device can reach pageable memory that has been registered, and it is not followed which memory that is.
    """
    sites = list(sites)
    is_registered = any(type(site) is Registration for site in sites)
    seen = set()
    for site in sites:
        if type(site) is not Misuse:
            yield site
        elif not (is_registered and site.memory == PAGEABLE and site.use in NEEDS_MAPPING[PAGEABLE]):
            is_access = site.use in (READ, WRITE, KERNEL_ACCESS)
            key = (site.at.file, site.at.start, site.found.trace[0].span if is_access else site.span)
            if key not in seen:
                seen.add(key)
                yield site
