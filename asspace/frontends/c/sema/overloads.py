"""Choosing among a user's `overloadable` functions, by the ranking of conversions that C borrows from C++."""

from collections.abc import Sequence
from typing import NamedTuple

from asspace.frontends.c.sema.arithmetic import NUMBERS, promoted
from asspace.frontends.c.sema.symbols import Symbol
from asspace.model.compatibility import compatible, is_known, nested_spaces_differ
from asspace.model.dialects import Dialect
from asspace.model.sites import Candidate
from asspace.model.types import INTEGER, OPAQUE, POINTER, SAMPLER, UNKNOWN, VECTOR, VOID, Type

# How well an argument fits a parameter, best first.
_EXACT, _QUALIFIED, _PROMOTED, _CONVERTED, _WIDENED, _MISMATCHED, _WRONG_SPACE, _IMPOSSIBLE = range(8)


class OverloadResult(NamedTuple):
    best: Sequence[Symbol]
    """The viable functions that no other beats. With an unknown argument, all that are viable."""
    wrong_space: tuple[Candidate, ...]
    """The others that fail on a space alone."""
    tied_by_spaces: bool = False


def resolve(functions: Sequence[Symbol], arguments: Sequence[tuple[Type, bool]], dialect: Dialect) -> OverloadResult:
    """Each argument is the type of its value, and whether it is a null pointer constant."""
    viable: list[tuple[Symbol, list[int]]] = []
    wrong_space = []
    for function in functions:
        params = function.type.params
        if len(params) > len(arguments) or (len(params) < len(arguments) and function.type.arity == "fixed"):
            continue
        fits = [_fit(*argument, param, dialect) for argument, param in zip(arguments, params, strict=False)]
        worst = max(fits, default=_EXACT)
        if worst < _WRONG_SPACE:
            viable.append((function, fits))
        elif worst == _WRONG_SPACE:
            position = fits.index(worst)
            wrong_space.append(Candidate(position, params[position].pointee.space))
    certain = all(is_known(type_) for type_, _ in arguments) and all(
        is_known(function.type) and function.type.arity == "fixed" for function, _ in viable
    )
    if not certain:
        return OverloadResult([function for function, _ in viable], tuple(wrong_space))
    best = [one[0] for one in viable if not any(_beats(other, one, dialect) for other in viable)]
    tied = len(best) > 1 and all(_differ_by_spaces(best[0], other) for other in best[1:])
    return OverloadResult(best, tuple(wrong_space), tied)


def _fit(argument: Type, null: bool, param: Type, dialect: Dialect) -> int:
    if UNKNOWN in (argument.kind, param.kind):
        return _EXACT
    if param.kind == POINTER:
        if argument.kind != POINTER:
            return _CONVERTED if null else _IMPOSSIBLE
        fit = _pointer_fit(argument, param, dialect)
        return min(fit, _WIDENED) if null else fit
    if compatible(argument, param):
        return _EXACT
    if param.kind in NUMBERS and argument.kind in NUMBERS and argument.kind != VECTOR:
        if param.kind == VECTOR:
            return _WIDENED
        promotion = promoted(argument).name == param.name or (argument.name, param.name) == ("float", "double")
        return _PROMOTED if promotion else _CONVERTED
    converts = (param.kind in (SAMPLER, OPAQUE) and argument.kind == INTEGER) or param.name in ("bool", "_Bool")
    return _CONVERTED if converts else _IMPOSSIBLE


def _pointer_fit(argument: Type, param: Type, dialect: Dialect) -> int:
    source, target = argument.pointee, param.pointee
    if not dialect.can_convert(source.space, target.space) or nested_spaces_differ(argument, param):
        return _WRONG_SPACE
    if source.quals & ~target.quals:
        return _MISMATCHED
    if compatible(source, target):
        return _EXACT if (source.space, source.quals) == (target.space, target.quals) else _QUALIFIED
    if target.kind == VOID:
        return _CONVERTED
    return _WIDENED if source.kind == VOID else _MISMATCHED


def _beats(one: tuple[Symbol, list[int]], other: tuple[Symbol, list[int]], dialect: Dialect) -> bool:
    orders = [
        mine - theirs or _compare_qualifiers(my_param, their_param, mine, dialect)
        for mine, theirs, my_param, their_param in zip(
            one[1], other[1], one[0].type.params, other[0].type.params, strict=True
        )
    ]
    return max(orders, default=0) <= 0 and min(orders, default=0) < 0


def _compare_qualifiers(one: Type, other: Type, fit: int, dialect: Dialect) -> int:
    """Of two pointers that fit alike, the one that adds less is better."""
    if fit not in (_QUALIFIED, _CONVERTED) or not one.kind == other.kind == POINTER:
        return 0

    def covers(outer: Type, inner: Type) -> bool:
        return dialect.includes(outer.space, inner.space) and not inner.quals & ~outer.quals

    return covers(one.pointee, other.pointee) - covers(other.pointee, one.pointee)


def _differ_by_spaces(one: Symbol, other: Symbol) -> bool:
    pairs = zip(one.type.params, other.type.params, strict=True)
    return all(compatible(mine, theirs, ignore_spaces=True) for mine, theirs in pairs)
