"""Gives numbers to the host's values, for an evaluation of the accesses to global memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations

from asspace.analysis.group.evaluation import Points
from asspace.analysis.group.launch import WARP, Shape
from asspace.analysis.group.terms import (
    ADDRESS,
    HOST,
    ROUND,
    Compound,
    Leaf,
    Term,
    in_order,
    kinds_of,
    leaves_of,
    subterms,
    summands,
)
from asspace.analysis.group.trace import Trace
from asspace.analysis.group.walk import Workbench

Numbering = Callable[[int], int]
"""Gives the number for a value of the host, by its position among them."""


def far_apart(position: int) -> int:
    """Returns a multiple of every usual tile. No small multiple of one such number is a small multiple of another."""
    return (1009 + 74 * position + 6 * position**3) << 12


def host_values(bench: Workbench, trace: Trace, shape: Shape, numbering: Numbering) -> dict[Compound, int]:
    """Numbers the host's values. A quotient of two gets a number of its own, since it would otherwise be 0 or 1."""
    terms = [*trace.facts, *trace.conditions]
    terms += [term for access in trace.accesses for term in (access.offset, access.value, *access.bounds)]
    leaves = in_order(leaves_of(*terms))
    chosen: list[Compound] = [leaf for leaf in leaves if not leaf.kinds & ~(HOST | ADDRESS)]
    quotients = (each for each in subterms(terms, HOST) if each.operator == "//" and not each.kinds & ~HOST)
    chosen += [each for each in quotients if all(map(kinds_of, each.operands))]
    values = {each: int(min(numbering(position), each.high)) for position, each in enumerate(chosen)}
    values = _fitted(values, [fact for fact in trace.facts if not kinds_of(fact) & ~HOST])
    values |= {leaf: 0 for leaf in leaves if leaf.kinds == ROUND} | {bench.leaves.sub_group_size: WARP}
    sizes = (*zip(trace.sizes, shape, strict=True), *zip(trace.stated_sizes, shape, strict=False))
    return values | {leaf: size for leaf, size in sizes if isinstance(leaf, Leaf)}


def _fitted(values: dict[Compound, int], facts: Sequence[Term]) -> dict[Compound, int]:
    """Changes the numbers so that the relations among the host's values hold, such as `k < n` or `n == w * h`."""

    def holding(numbers: Mapping[Compound, int]) -> set[Term]:
        return set(filter(Points({}, numbers).column, facts))

    held = holding(values)
    for fact in facts:
        if fact in held or isinstance(fact, int):
            continue
        for change in _changes(fact, values):
            if (now_held := holding(values | change)) >= held | {fact}:
                values, held = values | change, now_held
                break
    return values


def _changes(fact: Compound, values: Mapping[Compound, int]) -> Iterator[dict[Compound, int]]:
    """The changes that may make a relation hold and keep its values large: solving an equation, or an exchange."""
    leaves = in_order(fact.leaves)
    if fact.operator == "==" and len(leaves) > 1:
        (excess,) = Points({}, values).values(fact.operands[0])
        for part, factor in summands(fact.operands[0])[0].items():
            if part in values and abs(factor) == 1 and 0 < (solved := values[part] - excess * factor) <= part.high:
                yield {part: solved}
    for one, other in combinations(leaves, 2):
        if values[other] <= one.high and values[one] <= other.high:
            yield {one: values[other], other: values[one]}
