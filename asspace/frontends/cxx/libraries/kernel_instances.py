"""Chooses which instances of a kernel template are read.

A dispatcher instantiates a kernel for every combination of a few types and constants. As in combinatorial testing, a
few instances that have every value of each argument among them stand for the rest.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from asspace.analysis.budget import INSTANCES
from asspace.frontends.cxx.context.kinds import canonical, constant_in, flattened
from asspace.frontends.cxx.context.scopes import Instance
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.sema import functions
from asspace.frontends.cxx.sema.layouts import layouts_of
from asspace.frontends.cxx.templates import parameters
from asspace.model.diagnostics import ANALYSIS_LIMIT, Gap
from asspace.model.types import RECORD, Type

_MOST_READ: Final = 32
"""Of the instances that cover the classes, and of those that may need the most shared memory."""


class Sampling(NamedTuple):
    """How many instances of a template are read, where it has more than the analysis searches."""

    usual: int = INSTANCES
    telling_kind: str = RECORD
    """More are read to cover the arguments of this kind. A class or a lambda brings code of its own."""
    with_largest: bool = False
    """Those that may need the most shared memory are read too."""


def choose(
    instances: Sequence[Instance], state: SectionState, sampling: Sampling, unread: int = 0
) -> Sequence[Instance]:
    """`unread` more instances were left out before."""
    declared, total = instances[0].declared, len(instances) + unread
    chosen = instances if len(instances) <= INSTANCES else _chosen(instances, state, sampling)
    if len(chosen) < total:
        reason = f"only {len(chosen)} of the {total} known instances of '{declared.name}' are checked"
        state.gaps.append(Gap(functions.extent_of(declared), ANALYSIS_LIMIT, reason, kind="partial"))
    return chosen


def _chosen(instances: Sequence[Instance], state: SectionState, sampling: Sampling) -> list[Instance]:
    declared = instances[0].declared
    arguments = {each: list(_leaves(parameters.bound_arguments(declared, each.scope))) for each in instances}
    chosen = _covering(
        {
            each: {(at, canonical(one)._replace(params=())) for at, one in enumerate(own)}
            for each, own in arguments.items()
        },
        sampling,
    )
    if sampling.with_largest:
        largest = _largest({each: [_size(one, state) for one in own] for each, own in arguments.items()})
        chosen += [each for each in largest[:_MOST_READ] if each not in chosen]
    return chosen


def _covering(values: dict[Instance, set[tuple[int, Type]]], sampling: Sampling) -> list[Instance]:
    """A greedy set cover."""
    chosen: list[Instance] = []
    missing = set().union(*values.values())
    while (missing or not chosen) and len(chosen) < _MOST_READ:
        chosen.append(best := max(values, key=lambda each: len(values[each] & missing)))
        missing -= values[best]
        if len(chosen) >= sampling.usual:
            missing = {each for each in missing if each[1].kind == sampling.telling_kind}
    return chosen


def _size(argument: Type, state: SectionState) -> int:
    constant = constant_in(argument)
    return constant if isinstance(constant, int) else layouts_of(state).size(argument) or 0


def _leaves(arguments: Sequence[Type]) -> Iterator[Type]:
    """An instance of a class template is followed by its own arguments."""
    for argument in flattened(arguments):
        yield argument
        yield from _leaves(argument.params)


def _largest(sizes: dict[Instance, list[int]]) -> list[Instance]:
    """The instances that no other matches or exceeds in every argument."""
    largest: list[Instance] = []
    for instance in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if not any(all(map(int.__ge__, sizes[other], sizes[instance])) for other in largest):
            largest.append(instance)
    return largest
