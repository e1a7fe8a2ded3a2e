"""Deduces the arguments of a candidate function template from a call, and tests whether it survives substitution."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from asspace.frontends.cxx.context.frames import Operand
from asspace.frontends.cxx.context.kinds import (
    BRACES,
    NUMBERS,
    PLACEHOLDER,
    UNKNOWN_TYPE,
    Verdict,
    all_of,
    canonical,
    contains,
    is_expansion,
    is_ill_formed,
    pack_of,
    referent,
    same,
)
from asspace.frontends.cxx.context.scopes import Bound, Scope
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.templates import classes, deduction, expansions, parameters, signatures
from asspace.frontends.ranking import Rank
from asspace.model import spaces
from asspace.model.types import FUNCTION, POINTER, RECORD, UNKNOWN, Type


class Substituted(NamedTuple):
    scope: Scope
    type: Type
    rank: Rank
    """The rank is worse than exact if the deduced arguments disagree, or the substitution fails."""
    is_doubtful: bool


def substitute(
    bound: Bound, explicit: Sequence[Type], arguments: Sequence[Operand], *, private_yields: bool = False
) -> Substituted:
    """With `private_yields`, a parameter such as Metal's `thread T &` takes any space, which becomes part of `T`."""
    declared, outer = bound
    state, pattern = outer.state, signatures.pattern_of(bound)
    if private_yields:
        elsewhere = [at for at, each in enumerate(arguments) if _leads_outside_private_memory(each.type)]
        params = (_in_any_space(each) if at in elsewhere else each for at, each in enumerate(pattern.params))
        pattern = pattern._replace(params=tuple(params))
    bindings = parameters.explicit_bindings(declared, explicit)
    found: deduction.Deductions = {}
    rank = Rank.IMPOSSIBLE if _deduce(pattern.params, arguments, found, state) is False and not explicit else Rank.EXACT
    for name, _, is_pack, *_ in parameters.parameters_of(declared):
        if name in found and name not in bindings:
            bindings[name], agreement = _agreed(found[name])
            rank = max(rank, agreement)
        elif name in found and is_pack and not any(map(is_expansion, given := bindings[name].params)):
            bindings[name] = pack_of(given + canonical(found[name][0]).params[len(given) :])
    if deduction.has_conflict(pattern, bindings) and arguments:
        rank = max(rank, Rank.WRONG_SPACE)
    barren = {at for at, pair in enumerate(zip(pattern.params, arguments, strict=False)) if _deduces_nothing(*pair)}
    words = {word for at, each in enumerate(declared.parameters) if at not in barren for word in each.words}
    for name, default, is_pack, *_ in parameters.parameters_of(declared):
        if name not in bindings and name not in words and not default:
            bindings[name] = pack_of(()) if is_pack else UNKNOWN_TYPE
            may_be_empty = is_pack and not any(name in each.words for each in declared.parameters)
            rank = rank if may_be_empty or not declared.is_understood else Rank.IMPOSSIBLE
    is_exact = state.keeps_constants(
        declared, (bindings.get(each.name, UNKNOWN_TYPE) for each in parameters.parameters_of(declared))
    )
    bindings = {
        name: parameters.coarsened(name, each, state, keeps_constants=is_exact) for name, each in bindings.items()
    }
    with state.substitution():
        scope = parameters.with_bindings(declared, outer, bindings)
        key = (bound, parameters.bound_arguments(declared, scope))
        type_ = state.remember(key, lambda: signatures.function_type(declared, scope))
        type_ = type_ if isinstance(type_, Type) and type_.kind == FUNCTION else pattern
        verdict = all_of([parameters.are_satisfied(declared, scope), not is_ill_formed(type_)])
        if explicit and _parameters_in_spaces(type_, state) > _parameters_in_spaces(pattern, state):
            rank = max(rank, Rank.WRONG_SPACE)
        return Substituted(scope, type_, Rank.IMPOSSIBLE if verdict is False else rank, not verdict or state.doubts > 0)


def _leads_outside_private_memory(argument: Type) -> bool:
    place = argument.pointee if argument.kind == POINTER else argument
    return place.space not in (spaces.DEFAULT, spaces.UNKNOWN, spaces.PRIVATE)


def _in_any_space(pattern: Type) -> Type:
    if pattern.base:
        return pattern._replace(base=_in_any_space(pattern.base))
    is_private = pattern.unknown_kind == PLACEHOLDER and pattern.space == spaces.PRIVATE
    return pattern.in_space(spaces.UNKNOWN) if is_private else pattern


def _deduces_nothing(parameter: Type, argument: Operand) -> bool:
    """Whether a number is passed for a missing header's class template, such as `tuple<A, B>`, which it cannot be."""
    return (
        referent(parameter).kind == UNKNOWN and not contains(parameter, PLACEHOLDER) and argument.type.kind in NUMBERS
    )


def _parameters_in_spaces(function: Type, state: SectionState) -> int:
    """The number of parameters that have a space where they may not. If an argument adds one, substitution fails."""
    allowed = (spaces.DEFAULT, spaces.UNKNOWN, state.dialect.language.automatic_space)
    return sum(each.space not in allowed for each in function.params)


def _deduce(
    patterns: Sequence[Type], arguments: Sequence[Operand], found: deduction.Deductions, state: SectionState
) -> Verdict:
    """Deduces from a call's arguments. Returns False if one is certainly not of the class template that it must be."""

    def matcher(argument: Operand) -> Callable[[Type, deduction.Deductions], Verdict]:
        return lambda pattern, into: _deduce_one(pattern, argument, into, state)

    verdicts = []
    for position, pattern in enumerate(patterns):
        rest = [(matcher(each), each.node.kind == expansions.EXPANSION) for each in arguments[position:]]
        if is_expansion(pattern):
            verdicts.append(deduction.deduce_pack(pattern, rest, found) if position == len(patterns) - 1 else None)
        if is_expansion(pattern) or not rest or rest[0][1]:
            break
        verdicts.append(rest[0][0](pattern, found))
    return all_of(verdicts)


def _deduce_one(pattern: Type, argument: Operand, found: deduction.Deductions, state: SectionState) -> Verdict:
    """Deduces from one argument. `Base<T>` is also deduced from a class that derives from it."""
    actual = argument.type
    if actual == BRACES or not contains(pattern, PLACEHOLDER):
        return None
    is_pointer = referent(pattern).kind == actual.kind == POINTER
    wanted, given = (referent(pattern).pointee, actual.pointee) if is_pointer else (referent(pattern), actual)
    if wanted.kind != RECORD or wanted.role or given.traits == wanted.traits:
        deduction.deduce_from_argument(pattern, actual, argument.is_lvalue, found)
        return None
    if not (class_ := classes.class_of(given, state)):
        return False if given.kind in (*NUMBERS, POINTER) else None
    if base := next((each.type for each in classes.lineage(class_) if each.type.name == wanted.name), None):
        deduction.deduce_list(wanted.params, base.params, found)
    return None if base or class_.is_open else False


def _agreed(suggested: Sequence[Type]) -> tuple[Type, Rank]:
    known = [canonical(type_) for type_ in suggested if not contains(type_)]
    if not known:
        return canonical(suggested[0]), Rank.EXACT
    first = known[0]
    if all(same(first, other) and first.space == other.space for other in known):
        return first, Rank.EXACT
    return first, Rank.WRONG_SPACE if all(same(first, other, but_for_spaces=True) for other in known) else Rank.UNSURE
