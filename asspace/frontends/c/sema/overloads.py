"""Choosing among a user's `overloadable` functions, by the ranking of conversions that C borrows from C++."""

from collections.abc import Sequence
from typing import NamedTuple

from asspace.frontends.c.sema.symbols import Symbol
from asspace.frontends.ranking import Rank, compare_qualifiers, converts_by_space, qualification_rank, wrong_space_at
from asspace.model.arithmetic import NUMBERS, promoted
from asspace.model.compatibility import compatible, is_known
from asspace.model.dialects import Dialect
from asspace.model.sites import Candidate
from asspace.model.types import INTEGER, OPAQUE, POINTER, SAMPLER, UNKNOWN, VECTOR, VOID, Type


class OverloadResult(NamedTuple):
    best: Sequence[Symbol]
    """The viable functions that no other beats. With an unknown argument, all viable functions are listed."""
    wrong_space: tuple[Candidate, ...]
    """The candidates that fail only on an address space."""
    tied_by_spaces: bool = False


def resolve(functions: Sequence[Symbol], arguments: Sequence[tuple[Type, bool]], dialect: Dialect) -> OverloadResult:
    """Ranks the overloads for a call.

    Each argument is given as its value's type and whether it is a null pointer constant.
    """
    viable: list[tuple[Symbol, list[Rank]]] = []
    wrong_space = []
    for function in functions:
        params = function.type.params
        if len(params) > len(arguments) or (len(params) < len(arguments) and function.type.arity == "fixed"):
            continue
        fits = [_fit(*argument, param, dialect) for argument, param in zip(arguments, params, strict=False)]
        if max(fits, default=Rank.EXACT) < Rank.WRONG_SPACE:
            viable.append((function, fits))
        elif (position := wrong_space_at(fits)) is not None:
            wrong_space.append(Candidate(position, params[position].pointee.space))
    certain = all(is_known(type_) for type_, _ in arguments) and all(
        is_known(function.type) and function.type.arity == "fixed" for function, _ in viable
    )
    if not certain:
        return OverloadResult([function for function, _ in viable], tuple(wrong_space))
    best = [one[0] for one in viable if not any(_beats(other, one, dialect) for other in viable)]
    tied = len(best) > 1 and all(_differ_by_spaces(best[0], other) for other in best[1:])
    return OverloadResult(best, tuple(wrong_space), tied)


def _fit(argument: Type, null: bool, param: Type, dialect: Dialect) -> Rank:
    if UNKNOWN in (argument.kind, param.kind):
        return Rank.EXACT
    if param.kind == POINTER:
        if argument.kind != POINTER:
            return Rank.CONVERTED if null else Rank.IMPOSSIBLE
        fit = _pointer_fit(argument, param, dialect)
        return min(fit, Rank.WIDENED) if null else fit
    if compatible(argument, param):
        return Rank.EXACT
    if param.kind in NUMBERS and argument.kind in NUMBERS and argument.kind != VECTOR:
        if param.kind == VECTOR:
            return Rank.WIDENED
        promotion = promoted(argument).name == param.name or (argument.name, param.name) == ("float", "double")
        return Rank.PROMOTED if promotion else Rank.CONVERTED
    converts = (param.kind in (SAMPLER, OPAQUE) and argument.kind == INTEGER) or param.name in ("bool", "_Bool")
    return Rank.CONVERTED if converts else Rank.IMPOSSIBLE


def _pointer_fit(argument: Type, param: Type, dialect: Dialect) -> Rank:
    source, target = argument.pointee, param.pointee
    if not converts_by_space(argument, param, dialect):
        return Rank.WRONG_SPACE
    if source.quals & ~target.quals:
        return Rank.MISMATCHED
    if compatible(source, target):
        return qualification_rank(source, target)
    if target.kind == VOID:
        return Rank.CONVERTED
    return Rank.WIDENED if source.kind == VOID else Rank.MISMATCHED


def _beats(one: tuple[Symbol, list[Rank]], other: tuple[Symbol, list[Rank]], dialect: Dialect) -> bool:
    orders = [
        mine - theirs or _compare_qualifiers(my_param, their_param, mine, dialect)
        for mine, theirs, my_param, their_param in zip(
            one[1], other[1], one[0].type.params, other[0].type.params, strict=True
        )
    ]
    return max(orders, default=0) <= 0 and min(orders, default=0) < 0


def _compare_qualifiers(one: Type, other: Type, fit: int, dialect: Dialect) -> int:
    are_comparable = fit in (Rank.QUALIFIED, Rank.CONVERTED) and one.kind == other.kind == POINTER
    return compare_qualifiers(one.pointee, other.pointee, dialect) if are_comparable else 0


def _differ_by_spaces(one: Symbol, other: Symbol) -> bool:
    pairs = zip(one.type.params, other.type.params, strict=True)
    return all(compatible(mine, theirs, ignore_spaces=True) for mine, theirs in pairs)
