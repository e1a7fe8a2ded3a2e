"""Asks z3 whether some conditions can hold together.

What the theory of integers cannot say, such as most operations on bits, is left free. So "no" is always right, and a
model counts only once it has been evaluated. z3 stops at a count of its own steps, and never at a time.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import isinf
from typing import Any, Final, Literal, TypeAlias

from asspace.analysis import budget
from asspace.analysis.group.evaluation import holds
from asspace.analysis.group.terms import Compound, Leaf, Term, in_order, leaves_of, range_of

Model: TypeAlias = dict[Leaf, int]
Answer: TypeAlias = Model | Literal["impossible", "unknown"]

_TRUTHS: Final = {"<=": "(<= {} 0)", "==": "(= {} 0)", "!": "(not {})", "&&": "(and {})", "||": "(or {})"}
_NUMBERS: Final = {"*": "*", "//": "div", "%": "mod"}
_BITS: Final = {"&": "and", "|": "or", "^": "xor"}
_MOST_BITS: Final = 12
_POWERS: Final = 16


class SmtSolver:
    """Solves the queries of one kernel in a z3 context of its own, so that no answer depends on earlier kernels."""

    def __init__(self, allowance: budget.Budget) -> None:
        self._budget = allowance
        self._context: Any = None
        self._answers: dict[frozenset[Term], Answer] = {}

    def solve(self, conditions: Sequence[Term]) -> Answer:
        if 0 in conditions:
            return "impossible"
        conditions = [each for each in dict.fromkeys(conditions) if each != 1]
        if (key := frozenset(conditions)) not in self._answers:
            self._answers[key] = self._ask(conditions) if conditions else {}
        return self._answers[key]

    def _ask(self, conditions: Sequence[Term]) -> Answer:
        import z3

        lines = list(_Script().lines(conditions))
        self._budget.spend_query(len(lines))
        self._context = self._context or z3.Context()
        solver = z3.SimpleSolver(ctx=self._context)
        solver.set(rlimit=budget.SOLVER_STEPS, ctrl_c=False)
        solver.from_string("\n".join(lines))
        verdict = solver.check()
        if verdict != z3.sat:
            return "impossible" if verdict == z3.unsat else "unknown"
        found, model = solver.model(), {}
        for leaf in in_order(leaves_of(*conditions)):
            number = found.eval(z3.Int(f"t{leaf.serial}", self._context))
            model[leaf] = number.as_long() if z3.is_int_value(number) else _any_value(leaf)
        return model if holds(conditions, model) else "unknown"


class _Script:
    """Writes terms in SMT-LIB, each once."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._written: set[Compound] = set()

    def lines(self, conditions: Sequence[Term]) -> Iterator[str]:
        assertions = [f"(assert {self._truth(each)})" for each in conditions]
        yield from (*self._lines, *assertions)

    def _truth(self, term: Term) -> str:
        if isinstance(term, int):
            return "true" if term else "false"
        return self._name(term) if term.operator in _TRUTHS else f"(distinct {self._name(term)} 0)"

    def _number(self, term: Term) -> str:
        if isinstance(term, int):
            return str(term) if term >= 0 else f"(- {-term})"
        return f"(ite {self._name(term)} 1 0)" if term.operator in _TRUTHS else self._name(term)

    def _name(self, term: Compound) -> str:
        name = f"t{term.serial}"
        if term not in self._written:
            self._written.add(term)
            if meaning := self._meaning(term):
                self._lines.append(f"(define-fun {name} () {'Bool' if term.operator in _TRUTHS else 'Int'} {meaning})")
            else:
                self._lines.append(f"(declare-const {name} Int)")
            if not meaning or term.operator in ("*", "pow2"):
                ends = (("<=", term.high), (">=", term.low))
                self._lines += [
                    f"(assert ({sign} {name} {self._number(int(end))}))" for sign, end in ends if not isinf(end)
                ]
        return name

    def _meaning(self, term: Compound) -> str:
        """Returns a term's definition in SMT-LIB. It is empty for a leaf, and for a term that is left free."""
        operator, operands = term.operator, term.operands
        if operator in _TRUTHS:
            return _TRUTHS[operator].format(
                " ".join(map(self._number if operator in ("<=", "==") else self._truth, operands))
            )
        if operator == "?":
            return f"(ite {self._truth(operands[0])} {self._number(operands[1])} {self._number(operands[2])})"
        numbers = list(map(self._number, operands))
        if operator == "+":
            products = (
                f"(* {self._number(factor)} {each})" for factor, each in zip(term.factors, numbers, strict=True)
            )
            return f"(+ {self._number(term.constant)} {' '.join(products)})"
        if operator in _NUMBERS:
            return f"({_NUMBERS[operator]} {' '.join(numbers)})"
        if operator == "min":
            return "(ite (<= {0} {1}) {0} {1})".format(*numbers)
        if operator == "pow2":
            self._lines.append(f"(declare-const large{term.serial} Int)")
            cases = "".join(f"(ite (= {numbers[0]} {exponent}) {1 << exponent} " for exponent in range(_POWERS))
            return f"{cases}large{term.serial}{')' * _POWERS}"
        ends = [end for operand in operands for end in range_of(operand)]
        if operator in _BITS and min(ends) >= 0 and max(ends) < 1 << _MOST_BITS:
            places = [1 << bit for bit in range(int(max(ends)).bit_length())]
            bits = ((place, " ".join(f"(= (mod (div {each} {place}) 2) 1)" for each in numbers)) for place in places)
            return f"(+ 0 {' '.join(f'(ite ({_BITS[operator]} {both}) {place} 0)' for place, both in bits)})"
        return ""


def _any_value(leaf: Leaf) -> int:
    return int(min(max(0, leaf.low), leaf.high))
