"""Looks for two work-items of a group that reach one element, by evaluating two accesses with concrete numbers.

The group's shape and the host's values are not known, so common ones are tried. A value by which an id is multiplied
is the length of a row, and is never taken to be less than the group is wide.
"""

from collections.abc import Iterator
from itertools import product
from typing import Final, NamedTuple

from asspace.analysis.indexes import terms
from asspace.analysis.indexes.terms import ITERATION, LOOP, PER_ITEM, Atom, Term
from asspace.analysis.summaries import SharedAccess
from asspace.ir import graph
from asspace.model.integers import compute

_SHAPES: Final = {1: ((64, 1, 1), (256, 1, 1), (1024, 1, 1)), 2: ((16, 16, 1), (32, 32, 1)), 3: ((8, 8, 8),)}
"""By the number of dimensions that the accesses ask for."""
_ITERATIONS: Final = 3
_SUB_GROUP: Final = 16
_SIZES: Final = ("get_local_size", "get_enqueued_local_size", "get_global_size")


class _DataDependent(Exception):
    """A value differs between work-items in a way that the ids do not tell."""


def has_witness(write: SharedAccess, read: SharedAccess) -> bool:
    """Whether some work-item reads an element that another one writes."""
    expressions = [term for each in (write, read) for term in (each.address, *(guard.term for guard in each.guards))]
    atoms = [atom for term in expressions for atom in _atoms(term)]
    asked = [terms.constant(atom.operands[0]) or 0 for atom in atoms if atom.name == "get_local_id" and atom.operands]
    strides = frozenset(stride for term in expressions for stride in _strides(term))
    try:
        return any(
            _overlap(_Launch(shape, strides, other), write, read)
            for shape in _SHAPES[min(max(asked, default=0), 2) + 1]
            for other in (shape[0], 1)
        )
    except _DataDependent:
        return False


def _atoms(term: Term) -> Iterator[Atom]:
    for factors, _ in term:
        for factor in factors:
            yield factor
            for operand in factor.operands:
                yield from _atoms(operand)


def _strides(term: Term) -> Iterator[Atom]:
    return (factor for factors, _ in term if len(factors) > 1 for factor in factors)


class _Launch(NamedTuple):
    shape: tuple[int, int, int]
    strides: frozenset[Atom]
    other: int
    """The value of every other unknown that is the same for the whole group."""


def _overlap(launch: _Launch, write: SharedAccess, read: SharedAccess) -> bool:
    unit = max(write.size, read.size)
    writers: dict[int, set[tuple[int, ...]]] = {}
    for item, address in _addresses(launch, write):
        writers.setdefault(address // unit, set()).add(item)
    return any(writers.get(address // unit, {item}) != {item} for item, address in _addresses(launch, read))


def _addresses(launch: _Launch, access: SharedAccess) -> Iterator[tuple[tuple[int, ...], int]]:
    iterations = range(_ITERATIONS if terms.traits(access.address) & LOOP else 1)
    guards = [guard for guard in access.guards if terms.traits(guard.term) & PER_ITEM]
    for item, iteration in product(product(*map(range, launch.shape)), iterations):
        state = _WorkItem(launch, item, iteration)
        if all(map(state.may_pass, guards)):
            yield item, state.value(access.address)


class _WorkItem(NamedTuple):
    launch: _Launch
    ids: tuple[int, ...]
    iteration: int

    def may_pass(self, guard: terms.Condition) -> bool:
        try:
            return bool(self.value(guard.term)) == guard.nonzero
        except _DataDependent:
            return True

    def value(self, term: Term) -> int:
        total = 0
        for factors, coefficient in term:
            for factor in factors:
                coefficient *= self._atom(factor)
            total += coefficient
        return total

    def _atom(self, atom: Atom) -> int:
        name, shape = atom.name, self.launch.shape
        if atom == ITERATION:
            return self.iteration
        if name == terms.EITHER:
            return self.value(min(atom.operands, key=terms.size))
        linear = self.ids[0] + shape[0] * (self.ids[1] + shape[1] * self.ids[2])
        match name, [self.value(operand) for operand in atom.operands]:
            case "get_local_id", [0 | 1 | 2 as dimension]:
                return self.ids[dimension]
            case _, [0 | 1 | 2 as dimension] if name in _SIZES:
                return shape[dimension]
            case "get_group_id" | "get_global_offset", _:
                return 0
            case "get_local_linear_id" | "get_global_linear_id", _:
                return linear
            case "get_sub_group_id", _:
                return linear // _SUB_GROUP
            case "get_sub_group_local_id", _:
                return linear % _SUB_GROUP
            case graph.ANY_ITEM, [value]:
                return value ^ 1
            case "min" | "max", [left, right]:
                return min(left, right) if name == "min" else max(left, right)
            case "clamp", [value, low, high]:
                return min(max(value, low), high)
            case "?:", [test, if_true, if_false]:
                return if_true if test else if_false
            case _, [left, right] if (result := compute(name, left, right)) is not None:
                return result
        if atom.traits & PER_ITEM:
            raise _DataDependent
        return shape[0] if atom in self.launch.strides else self.launch.other
