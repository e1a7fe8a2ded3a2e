"""How address spaces rank overloads. C's `overloadable` borrows these rules from C++, so both front ends use them."""

from collections.abc import Sequence
from enum import IntEnum

from asspace.model.compatibility import inner_spaces_differ
from asspace.model.dialects import Dialect
from asspace.model.types import Type


class Rank(IntEnum):
    """How well an argument fits a parameter, best first. From `WRONG_SPACE` on, the overload is not viable."""

    EXACT = 0
    QUALIFIED = 1
    PROMOTED = 2
    CONVERTED = 3
    TO_BOOL = 4
    WIDENED = 5
    """C only: a scalar to a vector, or `void *` to another pointer."""
    MISMATCHED = 6
    """C only: a pointer to another type, which is a mere warning."""
    BY_USER = 7
    ELLIPSIS = 8
    UNSURE = 9
    """The rank depends on a type that is not known."""
    WRONG_SPACE = 10
    IMPOSSIBLE = 11


def converts_by_space(source: Type, target: Type, dialect: Dialect) -> bool:
    """Whether one pointer's spaces convert to another's. Only the outermost pointee may change its space."""
    return dialect.can_convert(source.pointee.space, target.pointee.space) and not inner_spaces_differ(source, target)


def qualification_rank(have: Type, want: Type) -> Rank:
    """Ranks two pointees that differ at most in qualifiers. A wider space counts as one more qualifier."""
    return Rank.EXACT if (have.space, have.quals) == (want.space, want.quals) else Rank.QUALIFIED


def compare_qualifiers(one: Type, other: Type, dialect: Dialect) -> int:
    """Compares two pointees of equal rank. The result is negative if `one` adds fewer qualifiers, so is better."""

    def covers(outer: Type, inner: Type) -> bool:
        return dialect.includes(outer.space, inner.space) and not inner.quals & ~outer.quals

    return covers(one, other) - covers(other, one)


def wrong_space_at(ranks: Sequence[Rank]) -> int | None:
    """The first argument in the wrong space, if an overload fails for no other reason."""
    return ranks.index(Rank.WRONG_SPACE) if max(ranks, default=Rank.EXACT) == Rank.WRONG_SPACE else None
