"""Overload resolution. Where an unknown type could change the outcome, every candidate that may be viable is kept."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Final

from asspace.frontends.cxx.context.frames import Operand
from asspace.frontends.cxx.context.kinds import (
    PLACEHOLDER,
    UNKNOWN_TYPE,
    canonical,
    contains,
    expansion_of,
    is_expansion,
    referent,
    same,
)
from asspace.frontends.cxx.context.scopes import Bound, Overload, OverloadSet, Resolution, pointed_to
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.sema import fits, lookup, packs
from asspace.frontends.cxx.templates import candidates, classes, deduction, parameters, signatures, specializations
from asspace.frontends.ranking import Rank, compare_qualifiers
from asspace.model.types import CONST, POINTER, RECORD, VOLATILE, Type

_MANY: Final = 8
"""A set of more overloads is indexed by the classes of its parameters."""
_MAX_CANDIDATES: Final = 128
"""A call for which the index leaves more is not resolved."""


def resolve(
    found: Sequence[Bound], subject: Type | None, explicit: Sequence[Type] | None, arguments: Sequence[Operand]
) -> Resolution:
    """`subject` is the object of a member function."""
    question = (subject, explicit if explicit is None else tuple(explicit))
    return _remembered(found, question, arguments, lambda: _resolve(found, subject, explicit, arguments))


def resolve_operator(members: Sequence[Bound], others: Sequence[Bound], operands: Sequence[Operand]) -> Resolution:
    found = (*members, *others)
    return _remembered(found, len(members), operands, lambda: _resolve_operator(members, others, operands))


def _remembered(
    found: Sequence[Bound], question: Hashable, arguments: Sequence[Operand], compute: Callable[[], Resolution]
) -> Resolution:
    """Calls whose arguments are alike in all that a candidate's rank depends on are resolved once."""
    state = found[0].scope.state if found else None
    if state is None or not state.is_settled or any(each.items for each in arguments):
        return compute()
    key = (
        tuple(found),
        question,
        *[
            (
                each.type,
                each.is_lvalue,
                fits.is_null(each),
                packs.is_open(each.node),
                state.functions.get(each.constant),
            )
            for each in arguments
        ],
    )
    if (known := state.resolutions.get(key)) is None:
        doubts = state.doubts
        known = state.resolutions[key] = compute(), state.doubts > doubts
    state.doubts += known[1]
    return known[0]


def _resolve(
    found: Sequence[Bound], subject: Type | None, explicit: Sequence[Type] | None, arguments: Sequence[Operand]
) -> Resolution:
    if len(found := _narrowed(found, arguments)) > _MAX_CANDIDATES:
        return Resolution((), (), untried=found)
    possible = [bound for bound in found if _takes(bound, explicit, arguments)]
    resolution = _ranked([consider(bound, subject, explicit, arguments) for bound in possible])
    if resolution.best or not (possible and possible[0].scope.state.dialect.language.yielding_keyword):
        return resolution
    # Any candidate that names the argument's space would be more specialised than these.
    looser = _ranked([consider(bound, subject, explicit, arguments, private_yields=True) for bound in possible])
    return looser if looser.best else resolution


def _resolve_operator(members: Sequence[Bound], others: Sequence[Bound], operands: Sequence[Operand]) -> Resolution:
    """The ranks of a non-member start with that of its first argument, which stands opposite a member's object."""
    subject, *arguments = operands
    members, others = _narrowed(members, arguments), _narrowed(others, operands)
    if len(members) + len(others) > _MAX_CANDIDATES:
        return Resolution((), (), untried=[*members, *others])
    own = (bound for bound in members if _takes(bound, None, arguments))
    free = (consider(each, None, None, operands) for each in others if _takes(each, None, operands))
    return _ranked(
        [consider(bound, subject.type, None, arguments) for bound in own]
        + [choice._replace(fits=choice.fits[1:], targets=choice.targets[1:]) for choice in free]
    )


def conversion(source: Operand, target: Type, state: SectionState) -> Resolution:
    """Among a class's conversion functions. Each has two ranks: of the object, and of its result as the target."""
    class_ = classes.class_of(source.type, state)
    choices = []
    for bound in lookup.conversion_functions(class_) if class_ else ():
        choice = consider(bound, source.type, None, ())
        result = Operand(source.node, referent(choice.type.pointee), is_lvalue=choice.type.pointee.name == "&")
        choices.append(
            choice._replace(fits=(*choice.fits, fits.fit(result, target, state)), targets=(*choice.targets, target))
        )
    viable, rejected = _split(choices)
    # The object decides first, and the result only among those that it leaves.
    best = _unbeaten([each._replace(fits=each.fits[:1]) for each in viable])
    best = [
        each._replace(fits=(Rank.EXACT, each.fits[1]))
        for each in viable
        if any(each.bound is one.bound for one in best)
    ]
    return Resolution(_unbeaten(best), rejected)


def _ranked(choices: Sequence[Overload]) -> Resolution:
    viable, rejected = _split(choices)
    return Resolution(_unbeaten(viable), rejected)


def _split(choices: Sequence[Overload]) -> tuple[list[Overload], list[Overload]]:
    viable = [choice for choice in choices if max(choice.fits) < Rank.WRONG_SPACE]
    return viable, [choice for choice in choices if max(choice.fits) >= Rank.WRONG_SPACE]


def _unbeaten(viable: list[Overload]) -> list[Overload]:
    """Only a few may beat the others, so that a large set costs no more than its size."""
    rivals = sorted(viable, key=lambda choice: sum(choice.fits))[: 2 * _MANY]
    return [one for one in viable if not any(_beats(other, one) for other in rivals if other is not one)] or viable


def _narrowed(found: Sequence[Bound], arguments: Sequence[Operand]) -> Sequence[Bound]:
    """Of a large set, only those that may take the class of one argument: the one that leaves the fewest."""
    if len(found) <= _MANY:
        return without_redeclarations(found)
    state = found[0].scope.state
    if (overloads := state.overload_sets.get(key := tuple(found))) is None:
        overloads = state.overload_sets[key] = OverloadSet(without_redeclarations(found), {})
    fewest = overloads.members
    for position, argument in enumerate(arguments):
        if packs.is_open(argument.node) or len(fewest) <= _MANY:
            break
        class_ = classes.class_of(_held(argument.type), state)
        if class_ and lookup.is_closed(class_) and not lookup.conversion_functions(class_):
            if position not in overloads.indexes:
                overloads.indexes[position] = _index(overloads.members, position)
            keys = dict.fromkeys(("", *(each.type.name for each in classes.lineage(class_))))
            fewest = min(fewest, [each for key in keys for each in overloads.indexes[position].get(key, ())], key=len)
    return fewest


def _index(found: Sequence[Bound], position: int) -> Mapping[str, list[Bound]]:
    """By the name of the class that a parameter is or points to, if nothing else converts to it."""
    index: dict[str, list[Bound]] = {}
    for bound in found:
        params, name = signatures.pattern_of(bound).params[: position + 1], ""
        if len(params) > position and not any(map(is_expansion, params)) and not contains(params[-1]):
            wanted = referent(params[-1])
            class_ = classes.class_of(_held(wanted), bound.scope.state)
            if class_ and lookup.is_closed(class_):
                is_strict = wanted.kind == POINTER or not any(map(fits.may_convert, lookup.constructors(class_)))
                name = class_.type.name if is_strict else ""
        index.setdefault(name, []).append(bound)
    return index


def _held(type_: Type) -> Type:
    return type_.pointee if type_.kind == POINTER else type_


def without_redeclarations(found: Sequence[Bound]) -> list[Bound]:
    """One declaration of each function: the first, which has the default arguments."""
    kept: list[Bound] = []
    undefined: list[Bound] = []
    for bound in dict.fromkeys(found):
        declared = bound.declared
        is_special = parameters.specializes(declared) or any(not listed.children for listed in declared.templates)
        if declared.kind != "function" or is_special:
            continue
        if not any(redeclares(bound, earlier) for earlier in (undefined if declared.body else kept)):
            kept.append(bound)
            undefined += [] if declared.body else [bound]
    return kept


def redeclares(one: Bound, other: Bound) -> bool:
    mine, theirs = one.declared, other.declared
    if mine is theirs:
        return True
    if (mine.body and theirs.body) or len(mine.parameters) != len(theirs.parameters):
        return False
    is_alike = mine.namespace == theirs.namespace and signatures.same_head(mine, theirs)
    return (
        is_alike
        and not one.scope.owner
        and signatures.same_signature(signatures.pattern_of(one), signatures.pattern_of(other))
    )


def _takes(bound: Bound, explicit: Sequence[Type] | None, arguments: Sequence[Operand]) -> bool:
    declared = bound.declared
    if explicit is not None and not parameters.accepts(declared, explicit):
        return False
    pattern = signatures.pattern_of(bound)
    fixed = sum(not is_expansion(each) for each in pattern.params)
    given = sum(not packs.is_open(argument.node) for argument in arguments)
    if given > fixed == len(pattern.params) and pattern.arity == "fixed":
        return False
    return given < len(arguments) or given >= fixed - sum(
        each.kind.startswith("optional") for each in declared.parameters
    )


def consider(
    bound: Bound,
    subject: Type | None,
    explicit: Sequence[Type] | None,
    arguments: Sequence[Operand],
    *,
    private_yields: bool = False,
) -> Overload:
    declared, scope = bound
    state = scope.state
    type_, verdict, is_doubtful = signatures.pattern_of(bound), Rank.EXACT, "requires" in declared.words
    if declared.templates:
        substituted = candidates.substitute(bound, explicit or (), arguments, private_yields=private_yields)
        scope, type_, verdict, is_doubtful = substituted
    params = _with_auto_pack(type_.params, arguments)
    paired = list(zip(aligned(arguments, params), params, strict=False))
    for position, (argument, parameter) in enumerate(paired):
        if contains(parameter, PLACEHOLDER):
            deduced = canonical(deduction.replace_auto(parameter, argument.type, argument.is_lvalue, scope))
            params[position] = deduced.in_space(deduced.space or state.dialect.language.automatic_space)
    target = signatures.object_type(bound, type_)
    # A base's member that a using-declaration names ranks as one of the derived class.
    own = subject.qualified(target.space, target.quals) if subject and target and subject.kind == RECORD else target
    ranks = [Rank.EXACT if not subject or not own else fits.reference_fit(subject, own, state)]
    ranks += [fits.fit(argument, parameter, state) for (argument, _), parameter in zip(paired, params, strict=False)]
    is_extra = len(paired) == len(params) and not any(packs.is_open(each.node) for each in arguments)
    ranks += [Rank.ELLIPSIS if is_extra else Rank.UNSURE] * (len(arguments) - len(paired))
    ranks[-1] = max(ranks[-1], verdict)
    targets = (target or UNKNOWN_TYPE, *params, *[UNKNOWN_TYPE] * (len(arguments) - len(params)))
    named = ((at, argument.constant) for at, (argument, _) in enumerate(paired))
    functions = tuple((at, str(constant)) for at, constant in named if constant in state.functions)
    return Overload(bound, scope, type_._replace(params=tuple(params)), tuple(ranks), targets, is_doubtful, functions)


def aligned(arguments: Sequence[Operand], params: Sequence[Type]) -> Sequence[Operand]:
    """The leading arguments for which it is known what parameter each is passed to."""
    for position, (argument, parameter) in enumerate(zip(arguments, params, strict=False)):
        if packs.is_open(argument.node) != is_expansion(parameter):
            return arguments[:position]
    return arguments[: len(params)]


def _with_auto_pack(params: Sequence[Type], arguments: Sequence[Operand]) -> list[Type]:
    """`auto...` gets a parameter for each remaining argument."""
    if not params or not is_expansion(params[-1]) or params[-1].unknown_kind != PLACEHOLDER:
        return list(params)
    rest = arguments[len(params) - 1 :]
    return [
        *params[:-1],
        *(expansion_of(UNKNOWN_TYPE) if packs.is_open(each.node) else params[-1].pointee for each in rest),
    ]


def _beats(one: Overload, other: Overload) -> bool:
    """A candidate that may not be viable, or not be there at all, beats no other."""
    if one.is_doubtful or (one.is_alternative and one.bound.scope is not other.bound.scope):
        return False
    orders = []
    for mine, theirs, my_target, their_target in zip(one.fits, other.fits, one.targets, other.targets, strict=False):
        if Rank.UNSURE in (mine, theirs) and (mine != theirs or my_target != their_target):
            return False
        orders.append(mine - theirs or _compare_targets(mine, my_target, their_target, one.scope.state))
    if any(orders):
        return max(orders) <= 0
    if not (one.bound.declared.templates and other.bound.declared.templates):
        return bool(other.bound.declared.templates)
    count = len(one.fits) - 1
    return specializations.is_more_specialised(_ordered_by(one, count), _ordered_by(other, count))


def _compare_targets(rank: Rank, one: Type, other: Type, state: SectionState) -> int:
    """For two conversions of one rank: negative if that to the first is better."""
    one, other = pointed_to(one), pointed_to(other)
    if same(one, other):
        return compare_qualifiers(one, other, state.dialect) if one.kind != POINTER else 0
    if rank == Rank.CONVERTED and one.kind == other.kind == RECORD:
        return fits.derives(other, one, state) - fits.derives(one, other, state)
    return 0


def _ordered_by(choice: Overload, count: int) -> list[Type]:
    """The parameters that partial ordering compares: those of the call's arguments, without references and `const`."""
    params = signatures.pattern_of(choice.bound).params
    used = (referent(each) for position, each in enumerate(params) if position < count or is_expansion(each))
    return [each.qualified(each.space if contains(each) else "", each.quals & ~(CONST | VOLATILE)) for each in used]
