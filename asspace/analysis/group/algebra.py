"""Builds terms in a normal form: polynomials with integer coefficients, simplified by the ranges of their parts."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial, reduce
from itertools import count
from math import gcd, inf, isinf
from operator import attrgetter
from typing import Final

from asspace.analysis.group.terms import Compound, Leaf, Term, kinds_of, range_of, summands

_LARGEST_PRODUCT: Final = 24
"""A product of two sums is multiplied out only if it has at most this many summands."""
_LARGEST_SHIFT: Final = 63
_SERIAL: Final = attrgetter("serial")
_TRUTHS: Final = frozenset({"<=", "==", "!", "&&", "||"})


class Algebra:
    """Makes the terms of one kernel."""

    def __init__(self) -> None:
        self._terms: dict[Hashable, Compound] = {}
        self._negations: dict[Term, Term] = {}
        self._serials = count()
        self._divisions: dict[tuple[Term, Term], tuple[Term, Term]] = {}
        self._signs: dict[Compound, Term] = {}
        """Divisions and comparisons are memoised, since each round and each walk computes much the same indexes."""

    def leaf(self, name: str, kinds: int, low: float = -inf, high: float = inf) -> Leaf:
        return Leaf(name, kinds, low, high, next(self._serials))

    def _make(self, operator: str, operands: tuple[Term, ...], low: float, high: float) -> Term:
        if low == high:
            return int(low)
        if (term := self._terms.get(key := (operator, operands))) is None:
            term = self._terms[key] = Compound(operator, operands, low, high, next(self._serials))
        return term

    # Sums and products

    def sum(self, parts: Mapping[Compound, int], constant: int = 0) -> Term:
        operands = [part for part, factor in parts.items() if factor]
        if not operands:
            return constant
        operands.sort(key=_SERIAL)
        return self._sorted_sum(tuple(operands), tuple(map(parts.__getitem__, operands)), constant)

    def _sorted_sum(self, operands: tuple[Compound, ...], factors: tuple[int, ...], constant: int) -> Term:
        if factors == (1,) and not constant:
            return operands[0]
        if (term := self._terms.get(key := (operands, factors, constant))) is None:
            low: float = constant
            high: float = constant
            for part, factor in zip(operands, factors, strict=True):
                low += factor * (part.low if factor > 0 else part.high)
                high += factor * (part.high if factor > 0 else part.low)
            term = self._terms[key] = Compound("+", operands, low, high, next(self._serials))
            term.factors, term.constant = factors, constant
        return term

    def _linear(self, term: Compound, times: int, summand: int) -> Term:
        """Returns `times * term + summand`. It has the same summands as the term, so they need no sorting."""
        if not times:
            return summand
        if term.operator != "+":
            return self._sorted_sum((term,), (times,), summand)
        factors = term.factors if times == 1 else tuple([times * factor for factor in term.factors])
        return self._sorted_sum(term.parts, factors, times * term.constant + summand)

    def add(self, left: Term, right: Term, times: int = 1) -> Term:
        """Adds a multiple of the right term to the left one."""
        if isinstance(right, int):
            if isinstance(left, int):
                return left + times * right
            return self._linear(left, 1, times * right) if right else left
        if isinstance(left, int):
            return self._linear(right, times, left)
        parts, constant = summands(left)
        if right.operator != "+":
            parts[right] = parts.get(right, 0) + times
            return self.sum(parts, constant)
        for part, factor in zip(right.parts, right.factors, strict=True):
            parts[part] = parts.get(part, 0) + times * factor
        return self.sum(parts, constant + times * right.constant)

    def subtract(self, left: Term, right: Term) -> Term:
        return self.add(left, right, -1)

    def multiply(self, left: Term, right: Term) -> Term:
        if isinstance(left, int):
            return self.add(0, right, left)
        if isinstance(right, int):
            return self.add(0, left, right)
        (mine, my_constant), (theirs, their_constant) = summands(left), summands(right)
        if len(mine) * len(theirs) > _LARGEST_PRODUCT:
            return self._product(left, right)
        total = self.add(self.add(-my_constant * their_constant, left, their_constant), right, my_constant)
        for one, factor in mine.items():
            for other, times in theirs.items():
                total = self.add(total, self._product(one, other), factor * times)
        return total

    def _product(self, one: Compound, other: Compound) -> Term:
        ends = [a * b if a and b else 0 for a in (one.low, one.high) for b in (other.low, other.high)]
        return self._make("*", tuple(sorted((*_factors(one), *_factors(other)), key=_serial)), min(ends), max(ends))

    # Division

    def quotient(self, dividend: Term, divisor: Term) -> Term:
        """Rounds down. The divisor is taken to be positive."""
        if isinstance(dividend, int) and isinstance(divisor, int):
            return dividend // divisor
        whole, rest = self._divided(dividend, divisor)
        if _lies_below(rest, divisor):
            return whole
        low, high = range_of(rest)
        if isinstance(divisor, int):
            return self.add(whole, self._make("//", (rest, divisor), _floor(low, divisor), _floor(high, divisor)))
        return self.add(whole, self._make("//", (rest, divisor), min(low, 0), max(high, 0)))

    def remainder(self, dividend: Term, divisor: Term) -> Term:
        _, rest = self._divided(dividend, divisor)
        if _lies_below(rest, divisor):
            return rest
        low, high = range_of(rest)
        if isinstance(divisor, int) and _floor(low, divisor) == _floor(high, divisor):
            return self.add(rest, int(low) // divisor, -divisor)
        return self._make("%", (rest, divisor), 0, min(max(range_of(divisor)[1] - 1, 0), high if low >= 0 else inf))

    def _divided(self, dividend: Term, divisor: Term) -> tuple[Term, Term]:
        """Splits a term into the multiples of a divisor, divided by it, and the rest."""
        if (key := (dividend, divisor)) not in self._divisions:
            self._divisions[key] = self._split(dividend, divisor)
        return self._divisions[key]

    def _split(self, dividend: Term, divisor: Term) -> tuple[Term, Term]:
        parts, constant = summands(dividend)
        if isinstance(divisor, int):
            whole = {part: factor // divisor for part, factor in parts.items() if not factor % divisor}
            rest = {part: factor for part, factor in parts.items() if factor % divisor}
            return self.sum(whole, constant // divisor), self.sum(rest, constant % divisor)
        quotient: Term = 0
        for part in [part for part in parts if divisor in _factors(part)]:
            others = list(_factors(part))
            others.remove(divisor)
            quotient = self.add(quotient, reduce(self.multiply, others) if others else 1, parts.pop(part))
        return quotient, self.sum(parts, constant)

    # Bits

    def power_of_two(self, exponent: Term) -> Term:
        """A shift by more than a word is undefined. It is taken to shift everything out, as NVIDIA's devices do."""
        low, high = range_of(exponent)
        highest = inf if high > _LARGEST_SHIFT else 1 << max(int(high), 0)
        if isinstance(exponent, int):
            return 1 << min(max(exponent, 0), _LARGEST_SHIFT)
        return self._make("pow2", (exponent,), 1 << int(min(max(low, 0), _LARGEST_SHIFT)), highest)

    def bitwise(self, operator: str, left: Term, right: Term) -> Term:
        if isinstance(left, int):
            if isinstance(right, int):
                return left & right if operator == "&" else left | right if operator == "|" else left ^ right
            left, right = right, left
        if isinstance(right, int):
            return self._with_mask(operator, left, right)
        if _is_truth(left) and _is_truth(right) and operator != "^":
            return self.all((left, right)) if operator == "&" else self.any((left, right))
        if _share_no_bits(left, right) or _share_no_bits(right, left):
            return 0 if operator == "&" else self.add(left, right)
        return self._bits(operator, *sorted((left, right), key=_serial))

    def _with_mask(self, operator: str, term: Term, mask: int) -> Term:
        """Expresses a bitwise operation with a constant as quotients and remainders, one for each run of ones."""
        if mask < 0:
            masked = self.subtract(term, self._with_mask("&", term, ~mask))
        else:
            masked, rest = 0, mask
            while rest:
                lowest = rest & -rest
                run = rest & ~(rest + lowest)
                masked = self.add(masked, self.remainder(self.quotient(term, lowest), run // lowest + 1), lowest)
                rest -= run
        return masked if operator == "&" else self.add(self.add(term, mask), masked, -1 if operator == "|" else -2)

    def _bits(self, operator: str, left: Compound, right: Compound) -> Term:
        natural = [each.high for each in (left, right) if each.low >= 0]
        if operator == "&":
            return self._make(operator, (left, right), 0 if natural else -inf, min(natural, default=inf))
        highest = max(natural) if len(natural) == 2 else inf
        highest = highest if isinf(highest) else (1 << int(highest).bit_length()) - 1
        return self._make(operator, (left, right), 0 if len(natural) == 2 else -inf, highest)

    # Conditions

    def at_most(self, left: Term, right: Term) -> Term:
        return self._is_not_positive(self.add(left, right, -1))

    def _is_not_positive(self, term: Term) -> Term:
        if isinstance(term, int):
            return int(term <= 0)
        if term.high <= 0 or term.low > 0:
            return int(term.high <= 0)
        if term not in self._signs:
            self._signs[term] = self._normal_comparison(term)
        return self._signs[term]

    def _normal_comparison(self, difference: Compound) -> Term:
        """Where bounded summands cannot change the answer they are dropped, as the id is in `64 * a + id < 64 * b`."""
        parts, constant = summands(difference)
        unbounded = {part: factor for part, factor in parts.items() if isinf(part.high - part.low)}
        if len(unbounded) < len(parts) and (unit := gcd(*unbounded.values())) > 1:
            rest = self.sum({part: factor for part, factor in parts.items() if part not in unbounded}, constant)
            least, most = (-(-int(end) // unit) for end in range_of(rest))
            parts, constant = (unbounded, least * unit) if least == most else (parts, constant)
        unit = gcd(*parts.values())
        normal = self.sum({part: factor // unit for part, factor in parts.items()}, -(-constant // unit))
        return self._make("<=", (normal,), 0, 1)

    def less(self, left: Term, right: Term) -> Term:
        return self.at_most(self.add(left, 1), right)

    def equal(self, left: Term, right: Term) -> Term:
        difference = self.subtract(left, right)
        low, high = range_of(difference)
        if low > 0 or high < 0 or low == high:
            return int(low == high == 0)
        parts, constant = summands(difference)
        first = next(iter(parts))
        unit = gcd(*parts.values()) * (1 if parts[first] > 0 else -1)
        if constant % unit:
            return 0
        if len(parts) == 1 and _is_truth(first):
            return first if constant else self.negate(first)
        return self._make(
            "==", (self.sum({part: factor // unit for part, factor in parts.items()}, constant // unit),), 0, 1
        )

    def truth(self, term: Term) -> Term:
        return term if _is_truth(term) else self.negate(self.equal(term, 0))

    def negate(self, condition: Term) -> Term:
        if (negation := self._negations.get(condition)) is None:
            negation = self._negations[condition] = self._negation(condition)
        return negation

    def _negation(self, condition: Term) -> Term:
        if isinstance(condition, int):
            return int(not condition)
        if condition.operator == "<=":
            return self.at_most(1, condition.operands[0])
        if condition.operator in ("&&", "||"):
            return (self.any if condition.operator == "&&" else self.all)(map(self.negate, condition.operands))
        return condition.operands[0] if condition.operator == "!" else self._make("!", (condition,), 0, 1)

    def all(self, conditions: Iterable[Term]) -> Term:
        return self._connective("&&", conditions, 0)

    def any(self, conditions: Iterable[Term]) -> Term:
        return self._connective("||", conditions, 1)

    def _connective(self, operator: str, conditions: Iterable[Term], decisive: int) -> Term:
        operands: dict[Term, None] = {}
        for condition in conditions:
            if not isinstance(condition, int):
                operands |= dict.fromkeys(condition.operands if condition.operator == operator else (condition,))
            elif bool(condition) == decisive:
                return decisive
        if len(operands) < 2:
            return next(iter(operands), 1 - decisive)
        simple = (each for each in operands if isinstance(each, Compound) and each.operator in ("<=", "!"))
        if any(self.negate(each) in operands for each in simple):
            return decisive
        return self._make(operator, tuple(sorted(operands, key=_serial)), 0, 1)

    def choose(self, condition: Term, if_true: Term, if_false: Term) -> Term:
        """Returns `condition ? if_true : if_false`, with the common summands outside the choice."""
        if isinstance(condition, int) or if_true == if_false:
            return if_true if condition else if_false
        if isinstance(if_true, int) and isinstance(if_false, int):
            if (if_true, if_false) == (0, 1):
                return self.negate(condition)
            return self.add(if_false, condition, if_true - if_false)
        if _is_truth(if_true) and _is_truth(if_false):
            return self.any((self.all((condition, if_true)), self.all((self.negate(condition), if_false))))
        (mine, _), (theirs, _) = summands(if_true), summands(if_false)
        if common := self.sum({part: factor for part, factor in mine.items() if theirs.get(part) == factor}):
            return self.add(
                common, self.choose(condition, self.subtract(if_true, common), self.subtract(if_false, common))
            )
        ends = *range_of(if_true), *range_of(if_false)
        return self._make("?", (condition, if_true, if_false), min(ends), max(ends))

    def minimum(self, left: Term, right: Term) -> Term:
        (low, high), (other_low, other_high) = range_of(left), range_of(right)
        if isinstance(is_less := self.at_most(left, right), int):
            return left if is_less else right
        return self._make("min", tuple(sorted((left, right), key=_serial)), min(low, other_low), min(high, other_high))

    def maximum(self, left: Term, right: Term) -> Term:
        return self.subtract(0, self.minimum(self.subtract(0, left), self.subtract(0, right)))

    # Substitution

    def substitution(self, values: Mapping[Leaf, Term]) -> Callable[[Term], Term]:
        """Returns a function that replaces some leaves in a term, and simplifies the result."""
        return partial(self._substituted, dict(values.items()), kinds_of(*values))

    def _substituted(self, done: dict[Compound, Term], kinds: int, term: Term) -> Term:
        if isinstance(term, int) or not term.kinds & kinds:
            return term
        if term not in done:
            operands = [self._substituted(done, kinds, operand) for operand in term.operands]
            done[term] = term if tuple(operands) == term.operands else self._rebuilt(term, operands)
        return done[term]

    def _rebuilt(self, term: Compound, operands: Sequence[Term]) -> Term:
        match term.operator:
            case "+":
                total: Term = term.constant
                for operand, factor in zip(operands, term.factors, strict=True):
                    total = self.add(total, operand, factor)
                return total
            case "*":
                return reduce(self.multiply, operands)
            case "//" | "%" if range_of(operands[1])[1] <= 0:
                return 0
            case "//" | "%":
                return (self.quotient if term.operator == "//" else self.remainder)(*operands)
            case "<=" | "==":
                return (self.at_most if term.operator == "<=" else self.equal)(operands[0], 0)
            case "&&" | "||":
                return (self.all if term.operator == "&&" else self.any)(operands)
            case "!":
                return self.negate(operands[0])
            case "?":
                return self.choose(*operands)
            case "min":
                return self.minimum(*operands)
            case "pow2":
                return self.power_of_two(operands[0])
        return self.bitwise(term.operator, *operands)


def _serial(term: Term) -> int:
    return -1 if isinstance(term, int) else term.serial


def _factors(term: Compound) -> tuple[Term, ...]:
    return term.operands if term.operator == "*" else (term,)


def _floor(end: float, divisor: int) -> float:
    return end if isinf(end) else end // divisor


def _is_truth(term: Term) -> bool:
    return term in (0, 1) if isinstance(term, int) else term.operator in _TRUTHS


def _lies_below(term: Term, bound: Term) -> bool:
    low, high = range_of(term)
    return term == 0 or (low >= 0 and high < range_of(bound)[0]) or (isinstance(term, Leaf) and term.below is bound)


def _share_no_bits(multiple: Compound, small: Compound) -> bool:
    parts, constant = summands(multiple)
    unit = gcd(constant, *parts.values())
    return small.low >= 0 and small.high < unit & -unit
