"""C's operators and conversions on terms."""

from __future__ import annotations

from collections.abc import Sequence
from math import isinf
from typing import Final

from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.terms import ID, INEXACT, ROUND, STEP, Leaf, Term, kinds_of, may_be_negative, range_of
from asspace.analysis.group.unknowns import Unknowns, range_of_form
from asspace.ir.routines import Form

_WORD: Final = 1 << 32
_DEEPEST_TERM: Final = 24
"""A deeper term, such as a round of a hash, is no index that a program could reason about. It becomes a leaf."""


class Arithmetic:
    def __init__(self, algebra: Algebra, unknowns: Unknowns) -> None:
        self._algebra, self._unknowns = algebra, unknowns

    def apply(self, name: str, operands: Sequence[Term], is_unsigned: bool = False) -> Term:
        if is_unsigned:
            operands = [self._unsigned(operand) for operand in operands]
        result = self._binary(name, *operands) if len(operands) == 2 else self._other(name, operands)
        if result is None or (not isinstance(result, int) and result.depth > _DEEPEST_TERM):
            return self._unknowns.derived(name, operands)
        return result if range_of(result)[1] < _WORD**2 or isinf(range_of(result)[1]) else self._wrapped(name, result)

    def _wrapped(self, name: str, result: Term) -> Term:
        return result % _WORD**2 if isinstance(result, int) else self._unknowns.derived(name, (result,))

    def _unsigned(self, term: Term) -> Term:
        """A value wraps around only where its sign matters, so that `id - 1 + 1` stays `id`."""
        algebra = self._algebra
        if _goes_below_zero(term):
            return algebra.add(term, algebra.less(term, 0), _WORD)
        is_overflow = _WORD <= range_of(term)[1] < _WORD**2 and not isinstance(term, int)
        return algebra.remainder(term, _WORD) if is_overflow else term

    def _binary(self, name: str, left: Term, right: Term) -> Term | None:
        algebra = self._algebra
        match name:
            case "+" | "-":
                return algebra.add(left, right, 1 if name == "+" else -1)
            case "*" | "mul24":
                return algebra.multiply(left, right)
            case "/" | "%":
                return self._divided(name, left, right)
            case "<<":
                return algebra.multiply(left, algebra.power_of_two(right))
            case ">>":
                return algebra.quotient(left, algebra.power_of_two(right))
            case "&" | "|" | "^":
                is_hash = name != "&" and kinds_of(left, right) & INEXACT and max(map(_bits_set, (left, right))) > 4
                return None if is_hash else algebra.bitwise(name, left, right)
            case "<" | ">=":
                return algebra.less(left, right) if name == "<" else algebra.at_most(right, left)
            case ">" | "<=":
                return algebra.less(right, left) if name == ">" else algebra.at_most(left, right)
            case "==" | "!=":
                return algebra.equal(left, right) if name == "==" else algebra.negate(algebra.equal(left, right))
            case "min" | "max":
                return (algebra.minimum if name == "min" else algebra.maximum)(left, right)
        return None

    def _divided(self, name: str, left: Term, right: Term) -> Term | None:
        """C rounds towards zero."""
        algebra = self._algebra
        if range_of(right)[1] <= 0:
            return None
        divide = algebra.quotient if name == "/" else algebra.remainder
        if not _goes_below_zero(left):
            return divide(left, right)
        mirrored = algebra.subtract(0, divide(algebra.subtract(0, left), right))
        return algebra.choose(algebra.less(left, 0), mirrored, divide(left, right))

    def _other(self, name: str, operands: Sequence[Term]) -> Term | None:
        algebra = self._algebra
        match name, operands:
            case "+", [only]:
                return only
            case "-" | "~", [only]:
                return algebra.subtract(0 if name == "-" else -1, only)
            case "abs", [only] if not kinds_of(only) & INEXACT:
                return algebra.maximum(only, algebra.subtract(0, only))
            case "clz", [int(number)]:
                return 32 - number.bit_length()
            case "popcount", [int(number)]:
                return number.bit_count()
            case "ffs", [int(number)]:
                return (number & -number).bit_length()
            case "reverse", [only] if not kinds_of(only) & INEXACT and 0 <= range_of(only)[1] < _WORD:
                return self._reversed(only)
            case "mad24", [left, right, summand]:
                return algebra.add(algebra.multiply(left, right), summand)
            case "clamp", [value, low, high]:
                return algebra.minimum(algebra.maximum(value, low), high)
        return None

    def _reversed(self, term: Term) -> Term:
        """Reverses the bits of a word."""
        algebra = self._algebra
        total: Term = 0
        for at in range(int(range_of(term)[1]).bit_length()):
            total = algebra.add(total, algebra.remainder(algebra.quotient(term, 1 << at), 2), _WORD >> at + 1)
        return total

    def convert(self, term: Term, form: Form) -> Term:
        if form == "real":
            return term if isinstance(term, Leaf) and term.kinds & INEXACT else self._unknowns.real(term)
        if isinstance(form, str):
            return term
        if form == 1:
            return self._algebra.truth(term)
        (least, most), (low, high) = range_of_form(form), range_of(term)
        if (
            isinstance(term, int)
            and abs(form) == 32
            and not -_WORD // 2 <= term < _WORD * (form > 0) + _WORD // 2 * (form < 0)
        ):
            least, most = (0, _WORD - 1) if form > 0 else (-_WORD // 2, _WORD // 2 - 1)
        if isinf(most) or least <= low <= high <= most:
            return term
        if isinf(high) and abs(form) > 8 and not may_be_negative(term):
            return term  # A count that the host passes is taken to fit.
        algebra = self._algebra
        return algebra.add(algebra.remainder(algebra.add(term, -int(least)), int(most - least) + 1), int(least))


def _goes_below_zero(term: Term) -> bool:
    """Whether a dividend may be negative.

    A difference of two sizes, such as the length of a range, is taken not to be.
    """
    return may_be_negative(term) and (isinstance(term, int) or bool(term.kinds & (ID | STEP | ROUND)))


def _bits_set(term: Term) -> int:
    return abs(term).bit_count() if isinstance(term, int) else 0
