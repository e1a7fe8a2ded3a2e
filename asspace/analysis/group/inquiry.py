"""One kernel under one launch site: its traces, made on demand, and the pairs that conflict in all of them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from asspace.analysis.budget import OverBudget
from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.decide import Decider, Undecided, Verdict, Witness
from asspace.analysis.group.launch import Launch, names_a_warp_size
from asspace.analysis.group.pairs import AccessPair, PairKey
from asspace.analysis.group.solver import SmtSolver
from asspace.analysis.group.terms import ARGUMENT, ID, MACRO, Leaf, in_order, kinds_of, sources_of, summands
from asspace.analysis.group.trace import Doubt, MemoryEvent, Trace
from asspace.analysis.group.valid_launches import ValidLaunches
from asspace.analysis.group.walk import Workbench, walk
from asspace.analysis.sites import AccessTrace
from asspace.model.spaces import LOCAL, Space


class Question(NamedTuple):
    """What a checker wants to know of the pairs of accesses to one space."""

    space: Space
    pairs: Callable[[Trace, Algebra], Iterable[AccessPair]]
    ask: Callable[[Decider, AccessPair], Verdict]


class Conflict(NamedTuple):
    """A pair that has a witness under all the valid values of the host."""

    pair: AccessPair
    witness: Witness
    decider: Decider
    assumed: tuple[tuple[Leaf, int], ...]
    """The host's values that the witness needs in the indexes of the pair."""


class Inquiry:
    def __init__(self, bench: Workbench, launch: Launch, solver: SmtSolver) -> None:
        self.bench, self.subject, self.launch, self._solver = bench, bench.subject, launch, solver
        self.survey = walk(bench, launch)
        """The trace in which all that is not stated of the launch is symbolic."""
        self.doubts: list[Doubt] = list(self.survey.doubts)
        self.limits: list[str] = [self.survey.cut_short] if self.survey.cut_short else []
        self._deciders: dict[Launch, Decider] = {}
        self._undecided: set[Hashable] = set()
        self._guessed_wrongly: set[Hashable] = set()
        """The memories in which a store would collide with itself, if the guess about a helper's callers were right."""
        self._pairs: dict[object, dict[PairKey, list[AccessPair]]] = {}

    @cached_property
    def launches(self) -> ValidLaunches:
        return ValidLaunches(self.survey, self.launch, self.bench.leaves, self.bench.algebra, self.bench.budget)

    def decider(self, launch: Launch) -> Decider:
        if launch not in self._deciders:
            trace = self.survey if launch == self.launch else walk(self.bench, launch)
            self.limits += [trace.cut_short] if trace.cut_short else []
            self._deciders[launch] = Decider(
                trace, self.bench.algebra, self._solver, self.bench.budget, self._undecided
            )
        return self._deciders[launch]

    def pairs(self, trace: Trace, question: Question) -> dict[PairKey, list[AccessPair]]:
        if (trace, question) not in self._pairs:
            found: dict[PairKey, list[AccessPair]] = {}
            try:
                for pair in question.pairs(trace, self.bench.algebra):
                    found.setdefault(pair.key, []).append(pair)
            except OverBudget as limit:
                self.limits.append(str(limit))
            self._pairs[trace, question] = found
        return self._pairs[trace, question]

    def conflicts(self, question: Question, is_covered: Callable[[Decider, AccessPair], bool]) -> Iterator[Conflict]:
        """Yields the conflicts in the largest valid group. `is_covered` tells which pairs an earlier finding stands
        for.

        Stores that collide under values that were tried for the host show only that the host has other values.
        """
        if not self.pairs(self.survey, question):
            return
        launches, settled = self.launches.launches(self.launches.largest), set[PairKey]()
        if question.space != LOCAL:
            launches.reverse()  # Where the host gives little local memory, kernels fall back on global memory.
        tried: list[Launch] = []
        covered: set[PairKey] = set()
        for launch in self._possible(launches):
            tried.append(launch)
            decider = self.decider(launch)
            pairs = [pair for alike in self.pairs(decider.trace, question).values() for pair in alike]
            for pair in sorted(pairs, key=lambda pair: pair.positions[::-1]):
                if pair.key in settled or is_covered(decider, pair):
                    covered.add(pair.key)
                    continue
                verdict = self._asked(question, decider, pair)
                parameters = self._parameters_of(pair) if launch.values else set()
                assumed = tuple([each for each in launch.values if each[0] in parameters])
                if isinstance(verdict, Witness) and not (assumed and _is_collision(pair)):
                    settled.add(pair.key)
                    compared = self.launches.at_compared_values(launch, parameters)
                    varied = chain(launches, compared) if self._has_parameters(question, pair.key) else ()
                    others = (other for other in self._possible(varied) if other is not launch)
                    if all(self.holds(question, pair.key, other) is not False for other in others):
                        yield Conflict(pair, verdict, decider, assumed)
                        continue
                if isinstance(verdict, Undecided):
                    self.doubt(pair, verdict.reason)
                    self.limits += [verdict.reason] * verdict.is_limit
                elif verdict and assumed and pair.second.region.memory not in self._undecided:
                    self._doubt_of_host(pair, assumed[0][0])
            unsettled = (key for key in self.pairs(self.survey, question) if key not in settled)
            if not any(self._is_open(question, key, tried) for key in unsettled):
                break
        if not tried:
            self.doubts.append(
                Doubt(None, "no launch that was tried fits what the host and the code assert", is_of_launch=True)
            )
        if question.space == LOCAL:
            self._doubt_other_values(question, settled | covered, tried)

    def _is_open(self, question: Question, key: PairKey, tried: Sequence[Launch]) -> bool:
        """Whether other values of the host may yet show that two accesses conflict, or put their memory in doubt."""
        if not any(self._follows(question, key, launch) for launch in tried):
            return True
        memory = self.pairs(self.survey, question)[key][0].second.region.memory
        return memory not in self._undecided and self._has_parameters(question, key)

    def _has_parameters(self, question: Question, key: PairKey) -> bool:
        """Whether a pair depends on a value that is tried. One that the survey lacks is taken to."""
        return key not in self.pairs(self.survey, question) or bool(self._parameters_in(question, key))

    def _parameters_in(self, question: Question, key: PairKey) -> Set[Leaf]:
        """The host's values that are tried, and that are in the index or the path of either access."""
        alike = self.pairs(self.survey, question)[key]
        terms = (term for pair in alike for access in pair[:2] for term in (access.offset, *access.path))
        return sources_of(*terms).intersection(self.launches.parameters)

    def _follows(self, question: Question, key: PairKey, launch: Launch) -> bool:
        """Whether a launch makes the one access after the other, so that it has a say on the pair."""
        trace = self.decider(launch).trace
        if key in self.pairs(trace, question):
            return True
        is_in_one_round = not all(pair.crosses_rounds for pair in self.pairs(self.survey, question).get(key, ()))
        return is_in_one_round and {(*key[:2], question.space), (*key[2:], question.space)} <= trace.sites

    def _possible(self, launches: Iterable[Launch]) -> Iterator[Launch]:
        return (launch for launch in launches if self.decider(launch).is_possible)

    def _doubt_other_values(self, question: Question, settled: Set[PairKey], tried: Sequence[Launch]) -> None:
        """Notes a doubt for each pair that may be safe only because of the values that were tried for the host."""
        ran = {access.site for launch in tried for access in self.decider(launch).trace.accesses}
        for key, (pair, *_) in self.pairs(self.survey, question).items():
            if key in settled or pair.second.region.memory in self._undecided:
                continue
            if parameters := self._parameters_in(question, key):
                is_switched_off = not ran >= {pair.first.site, pair.second.site}
                if is_switched_off or not self._is_apart_for_all(question, key):
                    self._doubt_of_host(pair, in_order(self._parameters_of(pair) or parameters)[0])

    def _doubt_of_host(self, pair: AccessPair, value: Leaf) -> None:
        self.doubt(pair, f"it depends on {_named(value)}, which only the host knows", is_of_launch=True)

    def doubt(self, pair: AccessPair, reason: str, *, is_of_launch: bool = False) -> None:
        self.doubts.append(Doubt(pair.second.region, reason, pair.second.function, is_of_launch))
        self._undecided.add(pair.second.region.memory)

    def holds(self, question: Question, key: PairKey, launch: Launch) -> bool | None:
        """Whether two accesses conflict in a launch, or None if the one does not follow the other there."""
        if not self._follows(question, key, launch):
            return None
        decider = self.decider(launch)
        alike = self.pairs(decider.trace, question).get(key, ())
        return any(isinstance(self._asked(question, decider, pair), Witness) for pair in alike)

    def _is_apart_for_all(self, question: Question, key: PairKey) -> bool:
        """Whether two accesses are apart whatever the host's values are.

        Values that cancel out between the indexes make no difference, unless they choose the work-items that take part.
        """
        algebra, alike = self.bench.algebra, self.pairs(self.survey, question)[key]
        distances = (algebra.subtract(each.first.offset, each.second.offset) for each in alike)
        guards = (test for pair in alike for access in pair[:2] for test in access.path if kinds_of(test) & ID)
        if sources_of(*distances, *guards).isdisjoint(self.launches.parameters):
            return True
        decider = self.decider(self.launches.launches(self.launches.largest, names_a_warp_size)[0])
        return all(question.ask(decider, each) is None for each in self.pairs(decider.trace, question).get(key, ()))

    def _asked(self, question: Question, decider: Decider, pair: AccessPair) -> Verdict:
        verdict = question.ask(decider, pair)
        if not isinstance(verdict, Witness):
            return verdict
        if any(each.site in self._hiding_an_id for each in pair[:2]):
            return Undecided("an index or a condition may hide the work-item's id")
        if self._are_in_sections_of_a_pool(question, pair):
            return Undecided("its sections start at constants that are not known")
        if self._is_guessed(pair.first) and (pair.first.site == pair.second.site or _store_to_one_place(decider, pair)):
            self._guessed_wrongly.add(pair.first.region.memory)
        if pair.first.region.memory in self._guessed_wrongly:
            return Undecided("it is not known what the callers pass")
        return verdict

    def _are_in_sections_of_a_pool(self, question: Question, pair: AccessPair) -> bool:
        """Whether each of two accesses to dynamic memory starts at an unknown constant of its own.

        Such constants are chosen to keep the sections apart, which no values that are tried for them can know.
        """
        alike = self.pairs(self.survey, question).get(pair.key) if pair.first.region.buffer.is_dynamic else None
        if not alike:
            return False
        one, other = ({part for part in summands(each.offset)[0] if part.kinds == MACRO} for each in alike[0][:2])
        return bool(one - other and other - one)

    def _is_guessed(self, access: MemoryEvent) -> bool:
        """Whether a helper's parameter was taken for the id, or its generic pointer for one to shared memory."""
        is_generic = not access.use.is_local and access.region.buffer.strides is None
        return not self.subject.is_kernel and bool(self.launch.id_parameter or is_generic)

    @cached_property
    def _hiding_an_id(self) -> set[AccessTrace]:
        """The accesses that the whole group would make to one place, unless a macro or a helper's argument is an id."""
        common = [each for each in self.survey.accesses if not kinds_of(each.offset, *each.path) & ID]
        if self.subject.is_kernel:
            return {each.site for each in common if each.mode == "write" and kinds_of(each.offset) & MACRO}
        unknown = ARGUMENT if self.launch.id_parameter else 0
        return {each.site for each in common if each.mode == "write" or kinds_of(each.offset) & unknown}

    @cached_property
    def _parameters_by_site(self) -> dict[AccessTrace, set[Leaf]]:
        by_site: dict[AccessTrace, set[Leaf]] = {}
        for access in self.survey.accesses:
            sizing = (each for each in access.path if kinds_of(each) & MACRO and kinds_of(each) & ID)
            by_site.setdefault(access.site, set()).update(
                sources_of(access.offset, *sizing).intersection(self.launches.parameters)
            )
        return by_site

    def _parameters_of(self, pair: AccessPair) -> set[Leaf]:
        return set().union(*(self._parameters_by_site.get(each.site, ()) for each in (pair.first, pair.second)))


def _is_collision(pair: AccessPair) -> bool:
    """Whether two accesses meet only where stores collide. The read in `s[i] = f(s[i])` does."""
    first, second = pair.first, pair.second
    is_update = first.offset is second.offset and first.path == second.path and bool(kinds_of(first.offset) & ID)
    return first.mode == second.mode == "write" or (is_update and not first.starts_copy)


def _store_to_one_place(decider: Decider, pair: AccessPair) -> bool:
    """Whether several work-items store at an index that is the same for all."""
    if kinds_of(pair.first.offset, pair.second.offset) & ID:
        return False
    stores = [each for each in pair[:2] if each.writes]
    writers = decider.group.items_where(tuple([each for each in stores[0].path if kinds_of(each) == ID]))
    return len(stores) > 1 or len(writers or ()) > 1


def _named(leaf: Leaf) -> str:
    return leaf.name if leaf.name.startswith("the ") else f"'{leaf.name}'"
