"""Decides whether two work-items can make a pair of accesses to one byte, in one launch.

The answer is no, a witness, or a reason why neither was found. "No" is shown for all data. A witness asks as little of
the data as it can, since the program may know more about it than the code shows: data in an index is 0, a loop without
a known bound is in one of its first two rounds, and only one of the accesses may depend on a work-item's own data.
"""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterator, Mapping, Sequence
from itertools import islice
from math import inf, isinf
from typing import Final, NamedTuple

from asspace.analysis.budget import Budget
from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.evaluation import holds
from asspace.analysis.group.meetings import (
    GroupEvaluation,
    Meeting,
    Spacing,
    all_meet,
    always_meets,
    meetings,
    periodic_rounds,
)
from asspace.analysis.group.pairs import AccessPair
from asspace.analysis.group.solver import Model, SmtSolver
from asspace.analysis.group.terms import (
    ARGUMENT,
    CARRIED,
    DATA,
    DERIVED,
    GROUP,
    HOST,
    ID,
    INEXACT,
    OPAQUE,
    OWN,
    PER_ITEM,
    STEP,
    TICKET,
    Leaf,
    Term,
    in_order,
    kinds_of,
    leaves_of,
    range_of,
    sources_of,
    subterms,
    summands,
)
from asspace.analysis.group.trace import MemoryEvent, Path, Trace, WaitEvent
from asspace.analysis.group.two_items import TwoItems
from asspace.ir.sync import ALL_LANES

_LARGE: Final = 1 << 20
_MEETINGS_TRIED: Final = 3
_OWN_WRITES: Final = 8


class Witness(NamedTuple):
    ids: tuple[tuple[int, ...], tuple[int, ...]]
    """The local ids of the two work-items."""
    offset: int | None
    """The offset of the second access, or None if it depends on the host or on data."""
    model: Model
    conditions: Path
    """The conditions that the model satisfies, in the terms of `TwoItems`."""
    rests_on_data: bool = False


class Undecided(NamedTuple):
    reason: str
    is_limit: bool = False
    """Whether the reason is a limit of the analysis, which is a gap whatever the memory."""


Verdict = Witness | Undecided | None

_UNKNOWN_INDEX: Final = Undecided("an index is not understood")
_UNKNOWN_CONDITION: Final = Undecided("a condition is not understood")
_BY_DATA: Final = Undecided("whether two work-items meet in it depends on data")


class Decider:
    """Answers questions about the pairs of one trace, whose launch has a fixed shape."""

    def __init__(
        self, trace: Trace, algebra: Algebra, solver: SmtSolver, budget: Budget, undecided: Container[Hashable]
    ) -> None:
        """In the `undecided` memories, and in a trace that was cut short, only a witness is worth the solver's time."""
        self.trace, self.algebra, self._solver, self._undecided = trace, algebra, solver, undecided
        self._budget, self.group = budget, GroupEvaluation(trace, algebra, budget)
        self.items = TwoItems(trace, algebra)
        self._uncovered: dict[tuple[MemoryEvent, tuple[MemoryEvent, ...]], Path] = {}
        guards = (each for event in trace.waits if event.wait.scope == "group" for each in event.path)
        self._uniform = {
            each for each in guards if kinds_of(each) & OPAQUE and (each in trace.loop_tests or not kinds_of(each) & ID)
        }
        """Conditions that are not understood, but must be the same for all because a barrier lies under them."""

    def meet(self, pair: AccessPair, spacing: Spacing, *, only_quickly: bool = False) -> Verdict:
        """Seeks two work-items whose accesses touch the same byte.

        Work-items that store the same value do not conflict, and each may then read it back.
        """
        first, second = pair.first, pair.second
        if first.region.view != second.region.view:
            return Undecided("it is used through types whose layout is not known")
        paths = first.path + first.bounds, second.path + second.bounds + self._not_read_back(pair)
        offsets = self.group.without_common_part(first.offset, second.offset)
        if 0 in paths[1] or (offsets[0] is offsets[1] and _is_ticket(offsets[0]) and spacing.apart):
            return None
        candidates = self._meetings(pair, offsets, paths, spacing)
        if candidates == []:
            return None
        if first.use.is_presumed or second.use.is_presumed:
            return Undecided("an element is passed to code that is not followed, which may change it")
        if only_quickly:
            return _BY_DATA
        early = self._without_search(pair, offsets, spacing)
        is_in_doubt = first.region.memory in self._undecided or self.trace.cut_short
        if isinstance(early, Witness) or (early and is_in_doubt):
            return early
        differ = self.items.values_differ(first.value, second.value) if first.mode == second.mode == "write" else 1
        other = self.items.of_second
        distance = self.algebra.subtract(other(offsets[1]), offsets[0])
        overlap = self.algebra.less(distance, first.size), self.algebra.less(-second.size, distance)
        conditions = (*paths[0], *map(other, paths[1]), *pair.facts, *overlap, *self.items.spaced(spacing))
        conditions += (1 if differ is None else differ,)
        doubt = Undecided("work-items may store different values in one element") if differ is None else None
        verdict = early or doubt or self._witness(pair, offsets, paths, conditions, spacing, candidates)
        if isinstance(verdict, Witness) and first.mode == second.mode == "write" and self._store_alike(pair, verdict):
            return Undecided("work-items may store different values in one element")
        if isinstance(verdict, Witness) or is_in_doubt:
            return verdict
        if self._budget.is_short_of_queries:
            return Undecided("too many of its accesses need the solver")
        return None if self.solve(conditions) == "impossible" else verdict

    def party_width(self, event: WaitEvent) -> int:
        """The length of the shortest runs of work-items that hold all who wait for each other at a sub-group's wait.

        What is not known is taken to be as wide as it can be.
        """
        (width, mask, _), sub_group = event.operands, self.trace.sub_group_size
        width = width or sub_group
        if not isinstance(width, int):
            return sub_group if event.wait.attendance == "any" and isinstance(sub_group, int) else self.group.size
        if mask == ALL_LANES or (masks := self.group.by_item(mask)) is None:
            return width
        lanes = (each & (1 << width) - 1 for each in set(masks))
        ends = ((each.bit_length() - 1) ^ ((each & -each).bit_length() - 1) for each in lanes)
        return 1 << max(ends).bit_length()

    def solve(self, conditions: Sequence[Term]) -> Model | str:
        """Solves some conditions together with the launch's facts. A guess of large sizes often spares the solver."""
        complete = self.items.with_facts(conditions)
        guess = _large_sizes(complete)
        if holds(complete, guess):
            return guess
        answer = self._solver.solve(complete)
        of_host = {leaf: value for leaf, value in guess.items() if leaf.kinds & (HOST | GROUP)}
        if answer != "unknown" or not of_host:
            return answer
        rest = self._solver.solve(list(map(self.algebra.substitution(of_host), complete)))  # This is more often linear.
        return answer if isinstance(rest, str) else rest | of_host

    @property
    def is_possible(self) -> bool:
        """Whether the facts of the launch can hold together. From a contradiction, every pair would follow as safe."""
        return self.solve(self.items.facts) != "impossible"

    def has_full_groups(self, witness: Witness) -> bool:
        """Whether a witness also holds where every size is large, so that no bound cuts a group short."""
        sizes = [leaf for leaf in in_order(leaves_of(*witness.conditions)) if leaf.kinds == ARGUMENT]
        large = [self.algebra.equal(leaf, int(min(leaf.high, _LARGE))) for leaf in sizes]
        first = [
            self.algebra.equal(leaf, 0) for leaf in in_order(leaves_of(*witness.conditions)) if leaf.kinds == GROUP
        ]
        return not isinstance(self.solve((*witness.conditions, *large, *first)), str)

    def both_run(self, pair: AccessPair) -> Path:
        """The conditions under which the first work-item makes the first access, and the second the other."""
        return *pair.first.path, *map(self.items.of_second, pair.second.path), *pair.facts

    def any_witness(self, pair: AccessPair) -> Witness | None:
        """Two work-items that make the accesses, wherever those lead."""
        conditions = (*self.both_run(pair), *self.items.spaced(Spacing()))
        model = self.solve(conditions)
        return None if isinstance(model, str) else self._described(pair, model, conditions, rests_on_data=True)

    def _meetings(
        self, pair: AccessPair, offsets: Sequence[Term], paths: Sequence[Path], spacing: Spacing
    ) -> list[Meeting] | None:
        """Evaluates both accesses over the group. Returns the first few meetings, or None if that is not possible."""
        found: list[Meeting] = []
        for values in periodic_rounds(offsets):
            substitute = self.algebra.substitution(values)
            own = self.group.without_common_part(*map(substitute, offsets)) if values else offsets
            one = self.group.footprint(own[0], paths[0])
            other = one and self.group.footprint(own[1], paths[1])
            if not (one and other):
                return None
            for meeting in islice(meetings(one, other, (pair.first.size, pair.second.size), spacing), _MEETINGS_TRIED):
                found.append(meeting._replace(first=meeting.first | values))
        return found

    def _not_read_back(self, pair: AccessPair) -> Path:
        """The conditions under which a reader has not written the element itself."""
        first, read = pair.first, pair.second
        if first.mode != "write" or read.mode != "read" or first.starts_copy:
            return ()
        if not kinds_of(first.offset, first.value, *first.path) & (ID | OWN | OPAQUE):
            return (0,)  # Every work-item has made this very store.
        if (key := (read, pair.own_writes[-_OWN_WRITES:])) not in self._uncovered:
            self._uncovered[key] = self._not_covered(*key)
        return self._uncovered[key]

    def _not_covered(self, read: MemoryEvent, writes: Sequence[MemoryEvent]) -> Path:
        algebra, conditions = self.algebra, []
        for write in writes:
            counters = {leaf for leaf in leaves_of(write.offset, *write.path) if leaf.kinds & (STEP | OPAQUE | OWN)}
            if write.region.view == read.region.view and counters <= leaves_of(read.offset, *read.path):
                distance = algebra.subtract(read.offset, write.offset)
                covers = algebra.at_most(0, distance), algebra.at_most(distance, write.size - read.size)
                own = (each for each in write.path if each not in read.path)
                conditions.append(algebra.negate(algebra.all((*own, *covers))))
        return tuple([each for each in conditions if each != 1])

    # Witnesses

    def _without_search(self, pair: AccessPair, offsets: Sequence[Term], spacing: Spacing) -> Verdict:
        """Returns the verdict on a pair for which no model would count as a witness, and None for any other."""
        if kinds_of(*offsets) & (OPAQUE | CARRIED):
            return self._in_whole_table(pair, spacing) or _UNKNOWN_INDEX
        if self._data_in_indexes(pair, offsets) is None:
            return _BY_DATA
        return self._doubt_of_conditions(pair, offsets, spacing)

    def _witness(
        self,
        pair: AccessPair,
        offsets: Sequence[Term],
        paths: Sequence[Path],
        conditions: Path,
        spacing: Spacing,
        candidates: list[Meeting] | None,
    ) -> Witness | Undecided:
        data, conditions = self._data_in_indexes(pair, offsets) or [], self._without_common_tests(pair, conditions)
        for value in (0, 1) if data and not _mixes(offsets, data) else (0,):
            values = dict.fromkeys(data, value + _data_for_first_element(offsets, data))
            substitute = self.algebra.substitution(values)
            modest = [*conditions, *self._modest(offsets, values)]
            if data:
                own = [tuple(map(substitute, path)) for path in paths]
                candidates = self._meetings(pair, list(map(substitute, offsets)), own, spacing)
            for model in self._models(modest, candidates):
                return self._described(pair, model, tuple(modest), bool(data))
        return _BY_DATA if data or kinds_of(*conditions) & INEXACT else Undecided("it depends on how often a loop runs")

    def _store_alike(self, pair: AccessPair, witness: Witness) -> bool:
        """Whether two stores compute their values from the same data, once the ids of a witness are put in."""
        if not kinds_of(pair.first.value) & kinds_of(pair.second.value) & DATA or pair.first.use.operator:
            return False
        first, second = (self.items.for_item(each.value, ids) for each, ids in zip(pair[:2], witness.ids, strict=True))
        return first is second and not kinds_of(first) & (STEP | TICKET)

    def _without_common_tests(self, pair: AccessPair, conditions: Path) -> Path:
        """Code is taken to be reachable. So a test of data that the whole group passes on its way to both accesses
        needs no model, unless another condition has the same data, or the same value of the host outside a mask."""
        common = (each for each in pair.first.path if each in pair.second.path and kinds_of(each) & INEXACT)
        uniform = [each for each in common if each in self._uniform or not kinds_of(each) & PER_ITEM]
        passed = {*uniform, *map(self.items.of_second, uniform)}
        others = leaves_of(*(each for each in conditions if each not in passed))

        def is_related(test: Term) -> bool:
            has_bits = any(each.operator in ("&", "|", "^") for each in subterms([test], INEXACT))
            return bool(kinds_of(*others & leaves_of(test)) & (INEXACT if has_bits else INEXACT | HOST))

        return tuple([each for each in conditions if each not in passed or is_related(each)])

    def _modest(self, offsets: Sequence[Term], data: Mapping[Leaf, int]) -> Iterator[Term]:
        for offset, side in zip(offsets, self.items.sides, strict=True):
            for leaf in in_order(leaves_of(offset)):
                if leaf in data:
                    yield self.algebra.equal(side(leaf), data[leaf])
                elif leaf.kinds & STEP and isinf(leaf.high):
                    yield self.algebra.at_most(side(leaf), 1)

    def _models(self, conditions: Sequence[Term], candidates: list[Meeting] | None) -> Iterator[Model]:
        """Yields models, first for the candidates.

        Those fix the ids, which leaves little to solve and gives the lowest.
        """
        for first, second in candidates or ():
            fixed = first | {self.items.twin(leaf): value for leaf, value in second.items()}
            rest = self.solve(list(map(self.algebra.substitution(fixed), self.items.with_facts(conditions))))
            if not isinstance(rest, str):
                yield rest | fixed
        if candidates != [] and not isinstance(model := self.solve(conditions), str):
            yield model

    def _described(self, pair: AccessPair, model: Model, conditions: Path, rests_on_data: bool) -> Witness:
        offset = self.items.of_second(pair.second.offset)
        is_exact = not kinds_of(offset) & (INEXACT | HOST) and leaves_of(offset) <= model.keys()
        value = self.algebra.substitution(model)(offset) if is_exact else None
        return Witness(
            self.items.ids(model), value if isinstance(value, int) else None, model, conditions, rests_on_data
        )

    def _doubt_of_conditions(self, pair: AccessPair, offsets: Sequence[Term], spacing: Spacing) -> Undecided | None:
        """A condition that is not understood does no harm if the accesses meet whichever work-items pass it.

        The test of a loop cannot single out a round, so there it is enough that they meet in one.
        """
        one, other = (tuple([each for each in access.path if each not in self._uniform]) for access in pair[:2])
        if kinds_of(*one) & kinds_of(*other) & (OWN | OPAQUE) or (kinds_of(*one) & OWN and kinds_of(*other) & OPAQUE):
            return _BY_DATA
        obscure = [any(map(_is_obscure, path)) for path in (one, other)]
        if any(obscure):
            sure, unsure = (1, 0) if obscure[0] else (0, 1)
            prints = [self.group.footprint(offsets[side], (one, other)[side]) for side in (sure, unsure)]
            sizes = [(pair.first, pair.second)[side].size for side in (sure, unsure)]
            is_plain = not kinds_of(*(one, other)[sure]) & (OWN | OPAQUE) and not all(obscure)
            only_ends_loops = all(each in self.trace.loop_tests for each in (one, other)[unsure] if _is_obscure(each))
            meet = all_meet if only_ends_loops else always_meets
            if not (is_plain and prints[0] and prints[1] and meet(prints[0], prints[1], sizes, spacing)):
                return _UNKNOWN_CONDITION
        only = [
            [each for each in mine if each not in theirs and each not in self.trace.loop_tests]
            for mine, theirs in ((one, other), (other, one))
        ]
        for mine, theirs in (only, only[::-1]):
            hidden = [
                leaf
                for leaf in leaves_of(*mine) - leaves_of(*theirs)
                if leaf.kinds & (DERIVED | CARRIED) and not leaf.kinds & PER_ITEM
            ]
            if hidden and not sources_of(*hidden).isdisjoint(sources_of(*theirs)):
                return Undecided("its accesses lie under conditions that may exclude each other")
        return None

    def _data_in_indexes(self, pair: AccessPair, offsets: Sequence[Term]) -> list[Leaf] | None:
        """The data in the index of one access, or None if the program may well know that it keeps the two apart."""
        data = [[leaf for leaf in in_order(leaves_of(offset)) if leaf.kinds & (INEXACT | HOST)] for offset in offsets]
        if not any(data):
            return []
        side = int(bool(data[1]))
        if all(data) or not all(leaf.kinds & DATA for leaf in data[side]):
            return None
        exact, size = offsets[1 - side], pair.first.region.buffer.size
        is_section = not kinds_of(*data[side]) & OWN and kinds_of(offsets[side]) & ID
        is_one_slot = isinstance(exact, int) and size != (pair.first, pair.second)[1 - side].size
        is_guarded = kinds_of(*(pair.first, pair.second)[1 - side].path) & OWN and kinds_of(*data[side]) & OWN
        return None if is_section or is_one_slot or is_guarded else data[side]

    def _in_whole_table(self, pair: AccessPair, spacing: Spacing) -> Witness | None:
        """If the group has just filled all that an index can reach, a work-item that had no part in it races there."""
        read, writes = pair.second, pair.own_writes
        low, high = range_of(read.offset)
        start, end = max(low, 0), min(high + read.size, read.region.buffer.size or inf)
        if isinf(end) or read.mode == "write" or not writes or pair.first not in writes:
            return None
        if kinds_of(*read.path, *(each for write in writes for each in write.path)) & (OWN | OPAQUE | CARRIED):
            return None
        prints = [self.group.footprint(write.offset, write.path + write.bounds) for write in writes]
        readers = self.group.footprint(0, read.path)
        filled = {
            each.offsets[at]: write.size
            for each, write in zip(prints, writes, strict=True)
            if each
            for at in each.active
            if start <= each.offsets[at] < end
        }
        writers = {each.items[at] for each in prints if each for at in each.active}
        own = prints[writes.index(pair.first)]
        if not (all(prints) and own and own.active and readers and sum(filled.values()) >= end - start):
            return None
        idle = (at for at in readers.active if all(spacing.allows(item, readers.items[at]) for item in writers))
        for point in islice(idle, 1):
            conditions = self.both_run(pair)
            for model in self._models(conditions, [Meeting(own.values(own.active[0]), readers.values(point))]):
                return self._described(pair, model, conditions, rests_on_data=True)
        return None


def _large_sizes(conditions: Sequence[Term]) -> dict[Leaf, int]:
    """Gives the host's values and the data a large number. One that divides another value of the host is instead 1."""
    quotients = (each.operands for each in subterms(conditions, HOST) if each.operator == "//")
    divisors = {divisor for dividend, divisor in quotients if kinds_of(dividend) & kinds_of(divisor) & HOST}

    def guess(leaf: Leaf) -> float:
        if leaf in divisors:
            return max(leaf.low, 1)
        return _LARGE if leaf.kinds & (HOST | DATA | DERIVED) else max(leaf.low, 0)

    return {leaf: int(min(leaf.high, guess(leaf))) for leaf in leaves_of(*conditions)}


def _is_obscure(condition: Term) -> bool:
    """Whether a condition is not understood, and so may hold for just those work-items that make an access safe."""
    kinds = kinds_of(*(leaf for leaf in leaves_of(condition) if not leaf.compares_reals))
    return bool(kinds & OPAQUE or (kinds & CARRIED and kinds & (ID | STEP) and not kinds & OWN))


def _is_ticket(offset: Term) -> bool:
    varying = [part for part in summands(offset)[0] if part.kinds & PER_ITEM]
    return len(varying) == 1 and isinstance(varying[0], Leaf) and bool(varying[0].kinds & TICKET)


def _data_for_first_element(offsets: Sequence[Term], data: Sequence[Leaf]) -> int:
    """The value of the data for which an index such as `rank - 256` is 0. For other indexes, it is 0 itself."""
    for parts, constant in map(summands, offsets):
        if len(data) == 1 and parts.keys() == {data[0]} and constant < 0 < parts[data[0]]:
            return -(constant // parts[data[0]])
    return 0


def _mixes(offsets: Sequence[Term], data: Sequence[Leaf]) -> bool:
    """Whether the index that has the data has an id too."""
    return any(data[0] in leaves_of(offset) and kinds_of(offset) & ID for offset in offsets)
