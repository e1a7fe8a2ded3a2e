"""Overload resolution. Where an unknown type could change the outcome, every candidate that may be viable is kept."""

from __future__ import annotations

from collections.abc import Sequence

from asspace.frontends.cxx.context.frames import Operand
from asspace.frontends.cxx.context.kinds import (
    BRACES,
    NULLPTR,
    NUMBERS,
    PLACEHOLDER,
    UNKNOWN_TYPE,
    canonical,
    contains,
    referent,
    same,
)
from asspace.frontends.cxx.context.scopes import Bound, Overload, Resolution, Scope, pointed_to
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.sema import members
from asspace.frontends.cxx.syntax.declared import CONSTRUCTOR, Declared
from asspace.frontends.cxx.templates import classes, deduction, parameters, signatures
from asspace.frontends.ranking import Rank, compare_qualifiers, converts_by_space, qualification_rank
from asspace.model import spaces
from asspace.model.dialects import Dialect
from asspace.model.types import ARRAY, CONST, FUNCTION, POINTER, RECORD, REFERENCE, UNKNOWN, VOID, Type

_PROMOTIONS = {
    **dict.fromkeys(("bool", "char", "signed char", "unsigned char", "short", "unsigned short"), "int"),
    "float": "double",
}


def resolve(
    found: Sequence[Bound], subject: Type | None, explicit: Sequence[Type] | None, arguments: Sequence[Operand]
) -> Resolution:
    """`subject` is the object of a member function."""
    candidates = (bound for bound in without_redeclarations(found) if _takes(bound, explicit, arguments))
    choices = [consider(bound, subject, explicit, arguments) for bound in candidates]
    viable = [choice for choice in choices if max(choice.fits) < Rank.WRONG_SPACE]
    best = [one for one in viable if not any(_beats(other, one) for other in viable if other is not one)]
    return Resolution(best or viable, [choice for choice in choices if max(choice.fits) >= Rank.WRONG_SPACE])


def without_redeclarations(found: Sequence[Bound]) -> list[Bound]:
    """One declaration of each function: the first, which has the default arguments."""
    kept: list[Bound] = []
    for bound in found:
        is_function = bound.declared.kind == "function" and not parameters.specializes(bound.declared)
        if is_function and not any(redeclares(bound, earlier) for earlier in kept):
            kept.append(bound)
    return kept


def redeclares(one: Bound, other: Bound) -> bool:
    mine, theirs = one.declared, other.declared
    if mine is theirs:
        return True
    if (mine.body and theirs.body) or len(mine.parameters) != len(theirs.parameters):
        return False
    is_alike = bool(mine.templates) == bool(theirs.templates) and mine.namespace == theirs.namespace
    return (
        is_alike
        and not one.scope.owner
        and signatures.same_signature(signatures.pattern_of(one), signatures.pattern_of(other))
    )


def _takes(bound: Bound, explicit: Sequence[Type] | None, arguments: Sequence[Operand]) -> bool:
    declared = bound.declared
    if explicit is not None and not parameters.accepts(declared, explicit):
        return False
    kinds = [parameter.kind for parameter in declared.parameters]
    is_variadic = declared.function is not None and "..." in declared.function["parameters"].words
    is_open = any(argument.node.kind == "parameter_pack_expansion" for argument in arguments)
    if len(arguments) - is_open > len(kinds) and not is_variadic:
        return False
    return is_open or len(arguments) >= kinds.count("parameter_declaration")


def consider(
    bound: Bound, subject: Type | None, explicit: Sequence[Type] | None, arguments: Sequence[Operand]
) -> Overload:
    declared, outer = bound
    state = outer.state
    type_, scope, verdict = signatures.pattern_of(bound), outer, Rank.EXACT
    fixed = next((at for at, each in enumerate(declared.parameters) if each.kind.startswith("variadic")), None)
    arguments = arguments[:fixed]
    if declared.templates:
        bindings = parameters.explicit_bindings(declared, explicit or ())
        found: deduction.Deductions = {}
        for parameter, argument in zip(type_.params, arguments, strict=False):
            if argument.type != BRACES:
                deduction.deduce_from_argument(parameter, argument.type, argument.is_lvalue, found)
        for name in found.keys() - bindings.keys() - {"auto"}:
            bindings[name], agreement = _agreed(found[name])
            verdict = max(verdict, agreement)
        if deduction.has_conflict(type_, bindings) and arguments:
            verdict = Rank.WRONG_SPACE
        bindings = {name: state.library.template_argument(name, each) for name, each in bindings.items()}
        scope = parameters.with_bindings(declared, outer, bindings)
        key = (bound, parameters.bound_arguments(declared, scope))
        instance = state.remember(key, lambda: signatures.function_type(declared, scope))
        type_ = instance if isinstance(instance, Type) and instance.kind == FUNCTION else type_
    params = list(type_.params)
    for position, (parameter, argument) in enumerate(zip(params, arguments, strict=False)):
        if contains(parameter, PLACEHOLDER):
            deduced = canonical(deduction.replace_auto(parameter, argument.type, argument.is_lvalue, scope))
            params[position] = deduced.in_space(deduced.space or state.dialect.language.automatic_space)
    target = signatures.object_type(bound, type_)
    fits = [Rank.EXACT if not subject or not target else _reference_fit(subject, target, state)]
    fits += [fit(argument, parameter, state) for argument, parameter in zip(arguments, params, strict=False)]
    if verdict:
        fits[-1] = max(fits[-1], verdict)
    return Overload(bound, scope, type_._replace(params=tuple(params)), tuple(fits), (target or UNKNOWN_TYPE, *params))


def _agreed(suggested: Sequence[Type]) -> tuple[Type, Rank]:
    known = [canonical(type_) for type_ in suggested if not contains(type_)]
    if not known:
        return canonical(suggested[0]), Rank.EXACT
    first = known[0]
    if all(same(first, other) and first.space == other.space for other in known):
        return first, Rank.EXACT
    return first, Rank.WRONG_SPACE if all(same(first, other, but_for_spaces=True) for other in known) else Rank.UNSURE


def is_null(operand: Operand) -> bool:
    return operand.type == NULLPTR or (operand.constant == 0 and operand.node.kind == "number_literal")


def fit(argument: Operand, parameter: Type, state: SectionState) -> Rank:
    if argument.items and all(item.designator is None for item in argument.items):
        pairs = zip(argument.items, members.leading_members(referent(parameter), state), strict=False)
        if any(fit(item, member, state) == Rank.WRONG_SPACE for item, member in pairs):
            return Rank.WRONG_SPACE
    if len(argument.items) == 1 and (
        parameter.kind == POINTER or (parameter.kind == RECORD and argument.items[0].type.kind == POINTER)
    ):
        argument = argument.items[0]
    source, target = argument.type, referent(parameter)
    if parameter.kind == REFERENCE and source.kind != UNKNOWN:
        if is_related(source, target, state):
            if parameter.name == "&&" and argument.is_lvalue:
                return Rank.UNSURE
            if not argument.is_lvalue:
                source = source.in_space(state.dialect.language.automatic_space or source.space)
            return _reference_fit(source, target, state)
        if source.kind == target.kind == ARRAY and not state.dialect.can_convert(source.space, target.space):
            return Rank.WRONG_SPACE
        if parameter.name == "&" and not target.quals & CONST and not contains(source) and not contains(target):
            return Rank.WRONG_SPACE if same(source, target, but_for_spaces=True) else Rank.UNSURE
    source = source.decayed()
    if UNKNOWN in (source.kind, target.kind) or source == BRACES:
        return Rank.UNSURE
    if RECORD in (source.kind, target.kind):
        return _class_fit(argument, source, target, state)
    if target.kind == POINTER:
        if source.kind == POINTER:
            return _pointer_fit(source, target, state)
        return Rank.CONVERTED if is_null(argument) else Rank.IMPOSSIBLE
    if source.kind == POINTER:
        return Rank.TO_BOOL if target.name == "bool" else Rank.IMPOSSIBLE
    if same(source, target):
        return Rank.EXACT
    if source.kind in NUMBERS and target.kind in NUMBERS:
        return Rank.PROMOTED if _PROMOTIONS.get(source.name) == target.name else Rank.CONVERTED
    return Rank.UNSURE


def _reference_fit(source: Type, target: Type, state: SectionState) -> Rank:
    space = source.space or state.dialect.language.automatic_space
    if not state.dialect.can_convert(space, target.space):
        return Rank.WRONG_SPACE
    if source.quals & ~target.quals & CONST:
        return Rank.IMPOSSIBLE
    if spaces.UNKNOWN in (space, target.space):
        return Rank.UNSURE
    if not same(source, target):
        return Rank.CONVERTED
    return qualification_rank(source.in_space(space), target)


def _pointer_fit(source: Type, target: Type, state: SectionState) -> Rank:
    have, want = source.pointee, target.pointee
    if not converts_by_space(source, target, state.dialect):
        return Rank.WRONG_SPACE
    if contains(have) or contains(want):
        return Rank.UNSURE
    if have.quals & ~want.quals & CONST:
        return Rank.IMPOSSIBLE
    if same(have, want):
        return qualification_rank(have, want)
    if want.kind == VOID or _derives(have, want, state):
        return Rank.CONVERTED
    return Rank.IMPOSSIBLE if have.kind in (*NUMBERS, VOID) or want.kind in NUMBERS else Rank.UNSURE


def _class_fit(argument: Operand, source: Type, target: Type, state: SectionState) -> Rank:
    if (source.role or target.role) and (rank := state.library.rank(source, target)) is not None:
        return rank
    if same(source, target):
        return Rank.UNSURE if contains(source) else Rank.EXACT
    if _derives(source, target, state):
        return Rank.CONVERTED
    if source.kind == POINTER and (class_ := classes.class_of(target, state)):
        return _constructor_fit(argument, class_.declared.members.get(CONSTRUCTOR, ()), class_.scope)
    return Rank.UNSURE


def _constructor_fit(argument: Operand, constructors: Sequence[Declared], scope: Scope) -> Rank:
    """The rank of converting a pointer to a class through its constructors."""
    bounds = (Bound(each, scope) for each in constructors if each.kind == "function" and each.parameters)
    firsts = [signatures.pattern_of(bound).params[0] for bound in bounds if not copies(bound)]
    if firsts and all(first.kind == POINTER for first in firsts):
        best = min(_pointer_fit(argument.type.decayed(), first, scope.state) for first in firsts)
        return max(best, Rank.UNSURE)
    return Rank.UNSURE


def copies(constructor: Bound) -> bool:
    """Whether it is a copy or move constructor, which takes no part in converting another type to its class."""
    params, owner = signatures.pattern_of(constructor).params, constructor.scope.owner
    return bool(owner and params and params[0].kind == REFERENCE and same(params[0].pointee, owner.type))


def is_related(source: Type, target: Type, state: SectionState) -> bool:
    """Whether a reference to `target` binds directly to a `source`, qualifiers aside."""
    return same(source, target) or _derives(source, target, state)


def _derives(derived: Type, base: Type, state: SectionState) -> bool:
    if derived.kind != RECORD or base.kind != RECORD:
        return False
    one, other = classes.class_of(derived, state), classes.class_of(base, state)
    return bool(one and other and classes.derives_from(one, other))


def _beats(one: Overload, other: Overload) -> bool:
    """A template with a constraint or an `enable_if` may not be viable, so it never beats another candidate."""
    dialect = one.scope.state.dialect
    orders = []
    for mine, theirs, my_target, their_target in zip(one.fits, other.fits, one.targets, other.targets, strict=False):
        if Rank.UNSURE in (mine, theirs) and (mine != theirs or my_target != their_target):
            return False
        orders.append(mine - theirs or _compare_qualifiers(pointed_to(my_target), pointed_to(their_target), dialect))
    declared = one.bound.declared
    if max(orders) > 0 or (declared.templates and _is_constrained(declared)):
        return False
    return min(orders) < 0 or (not declared.templates and bool(other.bound.declared.templates))


def _is_constrained(declared: Declared) -> bool:
    end = declared.body.row if declared.body else declared.node.last_row
    return any(
        row == "requires" or "enable_if" in row for row in declared.node.text.rows[declared.templates[0].row : end]
    )


def _compare_qualifiers(one: Type, other: Type, dialect: Dialect) -> int:
    return compare_qualifiers(one, other, dialect) if same(one, other) and one.kind != POINTER else 0
