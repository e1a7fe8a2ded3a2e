"""The leaves that stand for what a walk cannot compute: data, functions that are not worked out, and the rest."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Set
from math import inf

from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.terms import (
    ADDRESS,
    CARRIED,
    DATA,
    DERIVED,
    ID,
    OPAQUE,
    OWN,
    ROUND,
    SIGNAL,
    STEP,
    TICKET,
    Leaf,
    Term,
    kinds_of,
    leaves_of,
    sources_of,
)
from asspace.ir.routines import Form

_NARROW = 16


def range_of_form(form: Form) -> tuple[float, float]:
    """Arithmetic in 32 bits or more is taken not to overflow."""
    if isinstance(form, str) or form < -_NARROW:
        return -inf, inf
    if form < 0:
        return -(1 << -form - 1), (1 << -form - 1) - 1
    return 0, (1 << form) - 1 if form <= _NARROW else inf


def blurred(kinds: int) -> int:
    """The kinds of an unknown function of some terms. If it is given the id, it may single out any work-item."""
    hides_id = kinds & ID and not kinds & OWN
    return kinds & ~(ID | ADDRESS | TICKET) | (OPAQUE if hides_id else 0)


def memories_of(term: Term) -> set[Hashable]:
    """The memories from which a value was loaded."""
    return {leaf.origin[0] for leaf in sources_of(term) if leaf.name == "loaded" and isinstance(leaf.origin, tuple)}


def origins_of(terms: Iterable[Term]) -> frozenset[Leaf]:
    """The sources of some terms, without the intermediate results, which a long computation would pile up."""
    if not (leaves := leaves_of(*terms)):
        return leaves
    own = frozenset(leaf for leaf in leaves if not _is_intermediate(leaf))
    inherited = sorted({id(leaf.sources): leaf.sources for leaf in leaves}.values(), key=len)
    if inherited and all(each <= inherited[-1] for each in (own, *inherited[:-1])):
        return inherited[-1]
    return own.union(*inherited)


def _is_intermediate(leaf: Leaf) -> bool:
    return leaf.name in ("opaque", "carried") or (leaf.name == "derived" and bool(leaf.inputs))


class Unknowns:
    def __init__(self, algebra: Algebra) -> None:
        self._algebra = algebra
        self._made: dict[Hashable, Leaf] = {}

    def opaque(self, *sources: Term) -> Leaf:
        leaf = self._algebra.leaf("opaque", OPAQUE)
        leaf.sources = origins_of(sources)
        return leaf

    def derived(self, function: Hashable, inputs: Iterable[Term], form: Form = "any") -> Leaf:
        """The same function gives the same leaf for the same inputs."""
        inputs = tuple([each for each in inputs if not isinstance(each, int)] if form == "real" else inputs)
        if (leaf := self._made.get(key := (function, inputs))) is None:
            leaf = self._made[key] = self._algebra.leaf(
                "derived", blurred(kinds_of(*inputs)) | DERIVED, *range_of_form(form)
            )
            leaf.origin, leaf.inputs, leaf.sources = function, inputs, origins_of(inputs)
        return leaf

    def real(self, term: Term) -> Leaf:
        """No program singles out work-items by floating-point arithmetic, so an id becomes data of their own."""
        leaf = self.derived("real", (term,))
        if not kinds_of(term) & OPAQUE and leaf.kinds & OPAQUE:
            leaf.kinds ^= OPAQUE | OWN
        return leaf

    def loaded(self, memory: Hashable, place: Iterable[Term], form: Form, *, varies: bool = True) -> Leaf:
        """Unless the memory `varies`, its elements may all be equal or may hold the ids, and so are opaque."""
        place = tuple(place)
        if (leaf := self._made.get(key := (memory, place, form))) is None:
            kinds = kinds_of(*place)
            own = (OWN if varies else OPAQUE) if kinds & (ID | OWN) else 0
            inherited = kinds & (STEP | ROUND | OPAQUE) | (OPAQUE if kinds & CARRIED and kinds & ID else 0)
            leaf = self._made[key] = self._algebra.leaf("loaded", DATA | own | inherited, *range_of_form(form))
            leaf.origin, leaf.inputs = memory, place
            leaf.sources = frozenset(each for each in origins_of(place) if each.kinds & CARRIED)
        return leaf

    def atomic_result(self, pointer: Term, *, is_ticket: bool, may_signal: bool) -> Leaf:
        kinds = OWN | TICKET if is_ticket else OWN if kinds_of(pointer) & (ID | OWN) else OPAQUE
        return self._algebra.leaf("atomic", DATA | kinds | SIGNAL * may_signal, 0)

    def carried(self, kinds: int, inputs: Iterable[Term] = (), placeholders: Set[Leaf] = frozenset()) -> Leaf:
        """The value of a variable after some rounds of a loop, whose own `placeholders` mean nothing afterwards."""
        leaf = self._algebra.leaf("carried", blurred(kinds) & ~(ROUND | SIGNAL) | CARRIED)
        leaf.sources = origins_of(inputs).difference(placeholders)
        return leaf
