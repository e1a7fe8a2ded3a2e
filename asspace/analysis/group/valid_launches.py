"""Works out the launches under which a kernel is decided.

Where no size is stated or in sight, the group is the largest valid one. The smallest full group then tells whether a
finding needs that size. Host values that go into an index are tried equal to the group's width, far apart, and small,
as far as each is valid. A finding must hold for all three, and at the numbers that the code compares a value with.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Set
from functools import cached_property
from itertools import islice, pairwise
from math import prod
from typing import Final

from asspace.analysis.budget import Budget
from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.computed_groups import ComputedGroups
from asspace.analysis.group.launch import LARGEST_GROUP, HostLeaves, Launch, Shape, is_size_of_type, names_a_warp_size
from asspace.analysis.group.terms import (
    ARGUMENT,
    CARRIED,
    DATA,
    HOST,
    ID,
    MACRO,
    PER_ITEM,
    SIZE,
    Compound,
    Leaf,
    Term,
    conjuncts,
    factor_of,
    in_order,
    kinds_of,
    leaves_of,
    subterms,
    summands,
)
from asspace.analysis.group.trace import Trace
from asspace.analysis.group.validity import Validity, Violation
from asspace.ir.sync import NEEDS_ALL
from asspace.model.spaces import LOCAL

_USUAL: Final = {1: 256, 2: 16, 3: 8}
"""The width of a usual group, by the number of its dimensions."""
_USUAL_ITEMS: Final = 256
_SMALLEST: Final = {1: 8, 2: 4, 3: 4}
_SUB_GROUPS: Final = (32, 64, 16)
"""Where a kernel requires no size, it gets the first of these that is valid."""
_SMALL_VALUE: Final = 4
_COMPARED_VALUES: Final = 3
_REPAIRS: Final = 24


class ValidLaunches:
    def __init__(self, survey: Trace, launch: Launch, leaves: HostLeaves, algebra: Algebra, budget: Budget) -> None:
        self._survey, self._launch, self._leaves, self._algebra = survey, launch, leaves, algebra
        self._validity = Validity(survey, budget)
        self._known = _equalities(survey)
        stated = [
            self._algebra.substitution(self._known)(each) if each is not None else None for each in survey.stated_sizes
        ]
        self._tied = {each: axis for axis, each in enumerate(stated) if isinstance(each, Leaf)}
        """The host values that are named as a size."""
        self._fixed = {axis: each for axis, each in enumerate(stated) if isinstance(each, int) and each > 0}
        self._fixed |= {axis: self._known[size] for axis, size in enumerate(leaves.sizes) if size in self._known}
        self._computed = ComputedGroups(survey, self._known, algebra)
        used = survey.dimensions.difference(launch.flat_axes) or _implied_dimensions(survey)
        has_warps = survey.asks_linear_id or any(each.wait.scope in ("sub-group", "exchange") for each in survey.waits)
        if has_warps and used == {1} and isinstance(survey.sub_group_size, int):
            self._fixed.setdefault(0, survey.sub_group_size)  # It counts its sub-groups in rows.
        self._free = [axis for axis in sorted(used) if axis not in self._fixed]
        if factor_of(survey.ids[2], survey.linear_id) == 1:
            self._free.reverse()
        self.parameters = [leaf for leaf in _parameters(survey) if leaf not in self._known and leaf not in self._tied]
        self._adjustable = {*self.parameters, *self._tied}
        self._exponents = {
            part
            for each in subterms(_terms(survey), HOST)
            if each.operator == "pow2"
            for part in summands(each.operands[0])[0]
        }
        waits = (each.wait for each in survey.waits)
        has_whole_warps = any(each.scope == "sub-group" and each.attendance in NEEDS_ALL for each in waits)
        is_warp_a_row = has_whole_warps and self._free == [0, 1]
        self._row = survey.sub_group_size if is_warp_a_row and isinstance(survey.sub_group_size, int) else 0
        """The width of a group with two open dimensions, if functions such as `wmma`'s suggest a warp in each row."""
        self.is_bounded = True
        """Whether each free dimension of the largest group is limited by an array, an assertion, an attribute or the
        host.
        """

    @property
    def is_stated(self) -> bool:
        return not self._free

    @cached_property
    def largest(self) -> Shape:
        """The largest valid group.

        A violation that even the smallest groups have is a fault of the code, and is excused.
        """
        shape = self._shape(dict.fromkeys(self._free, 1))
        if not self._free:
            return self._computed.nearest(shape)
        pairs = [self._faults(self._shape({axis: 1 + (axis == wide) for axis in self._free})) for wide in self._free]
        excused = self._faults(shape) | frozenset.intersection(*pairs)
        usual = self._shape(dict.fromkeys(self._free, _USUAL[len(self._free)]))
        usual = self._shape({0: self._row, 1: _USUAL_ITEMS // self._row}) if self._row else usual
        shape = usual if prod(usual) <= self._most_items(usual) and self._faults(usual) <= excused else shape
        growing = list(self._free)
        while growing:
            axis = growing.pop(0)
            larger = self._with(shape, axis, 2 * shape[axis])
            new = self._faults(larger) - excused if self._may_grow(shape, larger) else None
            if new == frozenset():
                shape = larger
                growing.append(axis)
            elif new is None:
                self.is_bounded &= prod(larger) > self._most_items(larger) and self._survey.most_items is not None
            else:
                self.is_bounded &= any(each.kind != "collision" for each in new)
                shape = self._up_to_the_array(shape, axis, excused)
        self.is_bounded |= self._computed.is_clamped
        nearest = self._computed.nearest(shape)
        return nearest if self._faults(nearest) <= excused else shape

    def _may_grow(self, shape: Shape, larger: Shape) -> bool:
        if prod(larger) > self._most_items(larger):
            return False
        is_implied = self._survey.most_items is not None or self._validity.has_sized_arrays
        return prod(larger) <= _USUAL_ITEMS or is_implied or self._validity.has_idle_test(shape, self._equal(shape))

    def _up_to_the_array(self, shape: Shape, axis: int, excused: frozenset[Violation]) -> Shape:
        """An array whose length is no power of two is meant for a group of that length, unless it is only padded."""
        buffers = [
            region.buffer for region in self._survey.regions.values() if region.buffer.size and region.buffer.strides
        ]
        lengths = {
            outer // inner for each in buffers for outer, inner in pairwise((each.size or 0, *(each.strides or ())))
        }
        for length in sorted(each for each in lengths if 5 * shape[axis] <= 4 * each < 8 * shape[axis])[:1]:
            if (
                prod(exact := self._with(shape, axis, length)) <= self._most_items(exact)
                and self._faults(exact) <= excused
            ):
                return exact
        return shape

    @cached_property
    def smallest(self) -> Shape:
        """The smallest group in which the code does all that it does in the largest."""
        shape, values = self.largest, self._equal
        fullness, faults = self._validity.fullness(shape, values(shape)), self._faults(shape)
        for axis in self._free:
            while shape[axis] >= 2 * max(_SMALLEST[len(self._free)], self._row * (axis == 0)):
                smaller = self._with(shape, axis, shape[axis] // 2)
                if not (
                    self._computed.allows(smaller)
                    and fullness <= self._validity.fullness(smaller, values(smaller))
                    and self._faults(smaller) <= faults
                ):
                    break
                shape = smaller
        return shape

    def smaller(self) -> Iterator[Shape]:
        """Yields the shapes from the smallest up to the largest, which is left out."""
        shape = self.smallest
        while axes := [axis for axis in self._free if shape[axis] < self.largest[axis]]:
            if self._computed.allows(shape):
                yield shape
            axis = min(axes, key=shape.__getitem__)
            shape = self._with(shape, axis, min(2 * shape[axis], self.largest[axis]))

    def launches(self, shape: Shape, wanted: Callable[[Leaf], bool] = lambda _: True) -> list[Launch]:
        """The valid ways to fix the host's values, for the `wanted` ones. There is at least one."""
        equal, count = self._equal(shape), prod(shape)
        if (sub_group := self._leaves.sub_group_size) in self.parameters:
            equal = min(
                (equal | {sub_group: size} for size in _SUB_GROUPS), key=lambda each: len(self._violations(shape, each))
            )
        unwanted = {leaf for leaf in self.parameters if not wanted(leaf)}
        warp_sizes = [leaf for leaf in self.parameters if leaf is sub_group or names_a_warp_size(leaf)]
        free = [leaf for leaf in self.parameters if leaf not in unwanted and leaf not in warp_sizes]
        apart = {leaf: self._other_value(leaf, count << 2 + number % 4) for number, leaf in enumerate(free)}
        small = {leaf: self._other_value(leaf, _SMALL_VALUE) for leaf in free}
        tried = [self._repaired(shape, equal | each) for each in ({}, apart)] + [equal | small] if free else [equal]
        tried += [equal | solved] if (solved := _tested_values(self._survey, free)) else []
        tried = [self._computed.fitted(shape, each, self._adjustable) for each in tried]
        faults = [len(self._violations(shape, each)) if free else 0 for each in tried]
        valid = (each for each, own in zip(tried, faults, strict=True) if own == min(faults))
        fixed = (tuple([each for each in values.items() if each[0] not in unwanted]) for values in valid)
        return [self._launch._replace(shape=shape, values=each) for each in dict.fromkeys(fixed)]

    def at_compared_values(self, launch: Launch, parameters: Set[Leaf]) -> Iterator[Launch]:
        """Yields a launch with one of the parameters set to a number that the code compares it with.

        A count of buffers that is compared with 1 and 2 is hardly ever anything else.
        """
        compared = dict.fromkeys(_solutions([*subterms(_terms(self._survey), HOST)], HOST))
        values, shape = dict(launch.values), launch.shape or self.largest
        for leaf, number in islice((each for each in compared if each[0] in parameters and each[1]), _COMPARED_VALUES):
            other = values | {leaf: number}
            if len(self._violations(shape, other)) <= len(self._violations(shape, values)):
                yield launch._replace(values=tuple(other.items()))

    def _equal(self, shape: Shape) -> dict[Leaf, int]:
        """Sets each host value to the width of the group, which is what a macro that sizes an index most often is."""
        width = max((shape[axis] for axis in self._free[:1]), default=max(shape))
        values = {leaf: width.bit_length() - 1 if leaf in self._exponents else width for leaf in self.parameters}
        values |= {leaf: 4 for leaf in self.parameters if is_size_of_type(leaf) or leaf in self._leaves.group_counts}
        if not isinstance(warp := self._survey.sub_group_size, int):
            warp = values[self._leaves.sub_group_size] = _SUB_GROUPS[0]
        values |= dict.fromkeys(filter(names_a_warp_size, self.parameters), warp)
        known = {leaf: value for leaf, value in self._known.items() if leaf.kinds != SIZE}
        values |= known | {leaf: shape[axis] for leaf, axis in self._tied.items()}
        return self._computed.fitted(shape, values, self._adjustable)

    def _other_value(self, leaf: Leaf, value: int) -> int:
        if is_size_of_type(leaf) or leaf in self._leaves.group_counts:
            return min(value, 8)
        return int(min(value.bit_length() - 1 if leaf in self._exponents else value, leaf.high))

    def _repaired(self, shape: Shape, values: dict[Leaf, int]) -> dict[Leaf, int]:
        """Halves the values that take an index out of its array, as long as that makes no new fault."""
        best, fewest = values, len(faults := self._violations(shape, values))
        for _ in range(_REPAIRS):
            terms = (term for each in faults if each.kind != "collision" for term in each.terms)
            if not (
                guilty := [
                    leaf
                    for leaf in in_order(leaves_of(*terms))
                    if leaf in self.parameters and values[leaf] > max(leaf.low, 1)
                ]
            ):
                break
            largest = max(guilty, key=values.__getitem__)
            values = values | {largest: values[largest] // 2}
            if len(faults := self._violations(shape, values)) < fewest:
                best, fewest = values, len(faults)
        return best

    def _violations(self, shape: Shape, values: Mapping[Leaf, int]) -> list[Violation]:
        """A read a little beyond what was written is common in correct code, which then discards the value. An index
        from data was only tried with zero, so it says nothing of the host's values."""
        found = (each for each in self._validity.violations(shape, values) if each.kind != "partly unwritten")
        return [each for each in found if not (each.kind == "overrun" and kinds_of(each.terms[0]) & DATA)]

    def _faults(self, shape: Shape) -> frozenset[Violation]:
        return frozenset(
            each for each in self._validity.violations(shape, self._equal(shape)) if "unwritten" not in each.kind
        )

    def _most_items(self, shape: Shape) -> int:
        bound = self._survey.most_items
        return min(bound, LARGEST_GROUP) if isinstance(bound, int) and bound > 0 else LARGEST_GROUP

    def _shape(self, free: Mapping[int, int]) -> Shape:
        sizes = {**self._fixed, **free}
        return sizes.get(0, 1), sizes.get(1, 1), sizes.get(2, 1)

    def _with(self, shape: Shape, axis: int, size: int) -> Shape:
        return self._shape({**dict(enumerate(shape)), axis: size})


def _terms(survey: Trace) -> list[Term]:
    return [*(access.offset for access in survey.accesses), *survey.conditions]


def _implied_dimensions(survey: Trace) -> set[int]:
    """The dimensions of a kernel that asks for no local id.

    They are those whose global id indexes local memory, or else the one in which consecutive work-items differ.
    """
    local = (each.offset for each in survey.accesses if each.region.buffer.space == LOCAL)
    indexing = frozenset() if survey.asks_linear_id else leaves_of(*local)
    axes = {axis for axis, id_ in enumerate(survey.ids) if id_ in indexing}
    return axes or {axis for axis, id_ in enumerate(survey.ids) if factor_of(id_, survey.linear_id) == 1}


def _equalities(survey: Trace) -> dict[Leaf, int]:
    """The values that an assertion gives, or that a test around the whole kernel demands of the group's size."""
    paths = [set(access.path) for access in survey.accesses]
    common = (
        [each for each in survey.accesses[0].path if kinds_of(each) == SIZE and all(each in path for path in paths)]
        if paths
        else []
    )
    return dict(_solutions([*(each for fact in survey.facts for each in conjuncts(fact)), *common], HOST | SIZE))


def _solutions(conditions: list[Term], kinds: int) -> Iterator[tuple[Leaf, int]]:
    for each in conditions:
        if isinstance(each, Compound) and each.operator == "==":
            parts, constant = summands(each.operands[0])
            for leaf in parts if len(parts) == 1 else ():
                if isinstance(leaf, Leaf) and not leaf.kinds & ~kinds and constant <= 0:
                    yield leaf, -constant


def _tested_values(survey: Trace, parameters: list[Leaf]) -> dict[Leaf, int]:
    """The values that some code needs in order to run at all, if they are exact or above all that are tried anyway."""
    least = (each for each in survey.conditions if kinds_of(each) == ARGUMENT and each not in survey.loop_tests)
    bounds = (summands(each.operands[0]) for each in least if isinstance(each, Compound) and each.operator == "<=")
    large = {
        leaf: bound for parts, bound in bounds for leaf in parameters if parts == {leaf: -1} and bound > _USUAL_ITEMS
    }
    return large | {leaf: value for leaf, value in _solutions(_terms(survey), HOST) if value and leaf in parameters}


def _parameters(survey: Trace) -> list[Leaf]:
    """The host values in indexes, and the macros that are compared as sizes, but no flag that chooses an index."""
    found: set[Leaf] = set()
    divisors = (each.operands[1] for each in subterms(_terms(survey), ID) if each.operator in ("//", "%"))
    pending, seen = [*(access.offset for access in survey.accesses), *divisors], set()
    for term in pending:
        if isinstance(term, Leaf):
            found |= {term, *(term.sources if term.kinds & CARRIED else ())}
        elif isinstance(term, Compound) and term not in seen and term.operator not in ("==", "!"):
            seen.add(term)
            pending += term.operands
    tests = subterms(_terms(survey), MACRO)
    sized = (each for each in tests if each.operator == "<=" or (each.operator == "==" and each.kinds & PER_ITEM))
    found.update(leaf for leaf in leaves_of(*sized) if leaf.kinds == MACRO)
    return [leaf for leaf in in_order(found) if leaf.kinds & HOST and not leaf.kinds & ~HOST]
