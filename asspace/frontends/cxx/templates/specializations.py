"""Which specialisations of a class or variable template match its arguments, and which template is more specialised."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile
from typing import Final

from asspace.frontends.cxx.context.kinds import (
    CONSTANT,
    DEPENDENT,
    NUMBERS,
    PLACEHOLDER,
    UNKNOWN_TYPE,
    Verdict,
    all_of,
    contains,
    equal,
    expansion_of,
    flattened,
    is_expansion,
    is_ill_formed,
    pack_of,
)
from asspace.frontends.cxx.context.scopes import Bound, OverloadSet, Scope
from asspace.frontends.cxx.templates import deduction, parameters
from asspace.model import spaces
from asspace.model.spaces import DEFAULT
from asspace.model.types import RECORD, Type

_MANY: Final = 8


def select(primary: Bound, arguments: Sequence[Type]) -> list[Bound]:
    """The declarations that may apply, with their parameters bound. There is one if the arguments are known."""
    declared, outer = primary
    matches: dict[Bound, tuple[Scope, Verdict]] = {}
    for special in _narrowed(primary, arguments) if declared.templates else ():
        scope, verdict = _match(primary, special, arguments)
        if verdict is not False:
            matches[special] = scope, verdict
    certain = [patterns_of(primary, special) for special, (_, verdict) in matches.items() if verdict]
    best = [
        Bound(special.declared, scope)
        for special, (scope, _) in matches.items()
        if not any(is_more_specialised(other, patterns_of(primary, special)) for other in certain)
    ]
    return best if certain else [*best, Bound(declared, parameters.with_arguments(declared, outer, arguments))]


def _narrowed(primary: Bound, arguments: Sequence[Type]) -> Sequence[Bound]:
    """The specialisations worth trying. If there are many, only those whose first pattern may match are kept."""
    sets = primary.scope.state.specializations
    if primary not in sets:
        sets[primary] = OverloadSet(_specializations_of(primary), {})
    specials, indexes = sets[primary]
    if len(specials) <= _MANY or not (wanted := _outermost_name(arguments)):
        return specials
    if not indexes:
        index: dict[str, list[Bound]] = {}
        for special in specials:
            index.setdefault(_outermost_name(patterns_of(primary, special)), []).append(special)
        indexes[0] = index
    return [*indexes[0].get("", ()), *indexes[0].get(wanted, ())]


def _outermost_name(arguments: Sequence[Type]) -> str:
    """An index key for the first argument, empty if it may be anything. Lists with different keys cannot match."""
    if not arguments or arguments[0].kind not in (RECORD, CONSTANT, *NUMBERS):
        return ""
    return arguments[0].key if arguments[0].kind == RECORD else arguments[0].name


def _specializations_of(primary: Bound) -> list[Bound]:
    """The specialisations beside a template, and those outside its namespace or class that qualify its name."""
    declared, outer = primary
    state = outer.state
    beside = state.sema.lookup(declared.name, outer)
    home = (outer.owner.declared.name,) if outer.owner else outer.enclosing_namespace()[-1:]
    qualified = state.declared_outside(declared.name, home[0]) if home else ()
    found = [
        *(beside if isinstance(beside, list) else ()),
        *(Bound(each, state.namespace(each.namespace)) for each in qualified),
    ]
    return [each for each in found if each.declared.kind == declared.kind and parameters.specializes(each.declared)]


def patterns_of(primary: Bound, special: Bound) -> Sequence[Type]:
    """The arguments that a specialisation is written with, in terms of placeholders."""
    state = special.scope.state

    def compute() -> Type:
        return pack_of(_written(primary, special, parameters.as_pattern(special.declared, special.scope, PLACEHOLDER)))

    with state.substitution():
        patterns = state.remember(("specialises", special), compute)
    return patterns.params if isinstance(patterns, Type) else (expansion_of(UNKNOWN_TYPE),)


def _written(primary: Bound, special: Bound, scope: Scope) -> Sequence[Type]:
    listed = special.declared.parts[-1].arguments
    assert listed is not None
    complete = parameters.with_arguments(*primary, parameters.arguments_of(listed, scope))
    return flattened(parameters.bound_arguments(primary.declared, complete))


def _match(primary: Bound, special: Bound, arguments: Sequence[Type]) -> tuple[Scope, Verdict]:
    """Matches a specialisation. A pattern that deduces nothing, such as an `enable_if`, is compared last."""
    declared, outer = special
    patterns = list(patterns_of(primary, special))
    bindings, verdict = match(patterns, arguments)
    if verdict is False:
        return outer, False
    with outer.state.substitution():
        scope = parameters.with_bindings(declared, outer, bindings)
        written = _written(primary, special, scope)
        if any(map(is_ill_formed, written)):
            return outer, False
        for position, pattern in enumerate(takewhile(lambda each: not is_expansion(each), patterns)):
            if contains(pattern, DEPENDENT) and position < len(written):
                patterns[position] = written[position]
        verdicts = [match(patterns, arguments)[1], parameters.are_satisfied(declared, scope)]
        return scope, all_of([*verdicts, None if outer.state.doubts else True])


def match(patterns: Sequence[Type], arguments: Sequence[Type]) -> tuple[dict[str, Type], Verdict]:
    """What the placeholders stand for, and whether the patterns then equal the arguments."""
    found: deduction.Deductions = {}
    verdicts = [deduction.deduce_list(patterns, arguments, found)]
    verdicts += [equal(first, other) for first, *others in found.values() for other in others]
    return {name: min(suggested, key=contains) for name, suggested in found.items()}, all_of(verdicts)


def is_more_specialised(one: Sequence[Type], other: Sequence[Type]) -> bool:
    """C++'s partial ordering, for the patterns of two templates that both match."""
    return covers(other, one) and not covers(one, other)


def covers(general: Sequence[Type], special: Sequence[Type]) -> bool:
    """Whether the first patterns may match whatever the second do."""
    if any(map(is_expansion, special)) and sum(not is_expansion(each) for each in general) >= len(special):
        return False
    return match(general, [_unique(each) for each in special])[1] is not False


def _unique(pattern: Type) -> Type:
    """The pattern, with each placeholder replaced by a class that equals nothing else."""
    if pattern.unknown_kind == PLACEHOLDER and not pattern.base:
        space = DEFAULT if pattern.space == spaces.UNKNOWN else pattern.space
        return Type(RECORD, key=pattern.name, space=space, quals=pattern.quals)
    return pattern._replace(base=pattern.base and _unique(pattern.base), params=tuple(map(_unique, pattern.params)))
