"""How well an argument fits a parameter: the rank of its implicit conversion."""

from __future__ import annotations

from asspace.frontends.cxx.context.frames import Operand
from asspace.frontends.cxx.context.kinds import BRACES, NULLPTR, NUMBERS, contains, equal, referent, same
from asspace.frontends.cxx.context.scopes import Bound
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.sema import lookup, members
from asspace.frontends.cxx.templates import classes, signatures
from asspace.frontends.ranking import Rank, converts_by_space, qualification_rank
from asspace.model import spaces
from asspace.model.types import ARRAY, CONST, INTEGER, POINTER, RECORD, REFERENCE, UNKNOWN, VECTOR, VOID, Type

_PROMOTIONS = {
    **dict.fromkeys(("bool", "char", "signed char", "unsigned char", "short", "unsigned short"), "int"),
    "float": "double",
}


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
            if not (argument.is_lvalue or state.dialect.can_convert(source.space, target.space)):
                return Rank.WRONG_SPACE  # A temporary is in no space, so not in the private one either.
            if not argument.is_lvalue:
                source = source.in_space(state.dialect.language.automatic_space or source.space)
            return reference_fit(source, target, state)
        if source.kind == target.kind == ARRAY and not state.dialect.can_convert(source.space, target.space):
            return Rank.WRONG_SPACE
        if parameter.name == "&" and not target.quals & CONST and not contains(source) and not contains(target):
            if same(source, target, but_for_spaces=True):
                return Rank.WRONG_SPACE
            return Rank.IMPOSSIBLE if _are_other_vectors(source, target) else Rank.UNSURE
        if state.dialect.language.yielding_keyword and not state.dialect.can_convert(spaces.PRIVATE, target.space):
            return Rank.UNSURE  # It is not known how Metal ranks a reference that cannot bind the temporary.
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
    return Rank.IMPOSSIBLE if _is_plain_vector(source, state) or _is_plain_vector(target, state) else Rank.UNSURE


def _are_other_vectors(source: Type, target: Type) -> bool:
    """Whether two unequal types are vectors, or a vector and a number. No conversion between those gives an lvalue."""
    kinds = {source.kind, target.kind}
    return VECTOR in kinds and kinds <= {VECTOR, *NUMBERS}


def _is_plain_vector(type_: Type, state: SectionState) -> bool:
    """CUDA's vectors of ordinary numbers have no conversions, unlike HIP's and those of narrow floats."""
    is_struct = type_.kind == VECTOR and type_.tag == "struct" and state.dialect.language.name == "cuda"
    return is_struct and (type_.pointee.kind == INTEGER or type_.pointee.name in ("float", "double"))


def reference_fit(source: Type, target: Type, state: SectionState) -> Rank:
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
    if want.kind == VOID or derives(have, want, state):
        return Rank.CONVERTED
    if have.kind in (*NUMBERS, VOID) or want.kind in NUMBERS:
        return Rank.IMPOSSIBLE
    mine, theirs = classes.class_of(have, state), classes.class_of(want, state)
    is_known = mine and theirs and lookup.is_closed(mine)
    is_unrelated = mine and is_known and all(each.type.name != want.name for each in classes.lineage(mine))
    return Rank.IMPOSSIBLE if is_unrelated else Rank.UNSURE


def _class_fit(argument: Operand, source: Type, target: Type, state: SectionState) -> Rank:
    if (source.role or target.role) and (rank := state.library.rank(source, target)) is not None:
        return rank
    if same(source, target):
        return Rank.UNSURE if contains(source) else Rank.EXACT
    if derives(source, target, state):
        return Rank.CONVERTED
    mine, theirs = classes.class_of(source, state), classes.class_of(target, state)
    if any(equal(each.type, target.unqualified()) is None for each in (classes.lineage(mine) if mine else ())):
        return Rank.UNSURE
    ranks = [_constructor_fit(argument, each) for each in lookup.constructors(theirs)] if theirs else []
    ranks += [_conversion_fit(argument, each, target) for each in lookup.conversion_functions(mine)] if mine else []
    is_closed = all(
        class_ and lookup.is_closed(class_) if type_.kind == RECORD else type_.kind in (*NUMBERS, POINTER)
        for type_, class_ in ((source, mine), (target, theirs))
    )
    return min([*ranks, Rank.IMPOSSIBLE if is_closed else Rank.UNSURE])


def _constructor_fit(argument: Operand, constructor: Bound) -> Rank:
    if not may_convert(constructor):
        return Rank.IMPOSSIBLE
    if _is_unclear(constructor) or constructor.declared.templates:
        return Rank.UNSURE
    return _standard_fit(argument, signatures.pattern_of(constructor).params[0], constructor.scope.state)


def may_convert(constructor: Bound) -> bool:
    """Whether it may turn another type into its class implicitly."""
    if _is_unclear(constructor):
        return True
    needed = sum(each.kind == "parameter_declaration" for each in constructor.declared.parameters)
    takes_one = signatures.pattern_of(constructor).params and needed <= 1
    return bool(takes_one) and not (copies(constructor) or _is_explicit(constructor))


def _is_unclear(constructor: Bound) -> bool:
    declared = constructor.declared
    takes_anything = not signatures.pattern_of(constructor).params and "..." in declared.words
    return takes_anything or not declared.is_understood or declared.kind != "function"


def _conversion_fit(argument: Operand, function: Bound, target: Type) -> Rank:
    type_, state = signatures.pattern_of(function), function.scope.state
    this = signatures.object_type(function, type_)
    if _is_explicit(function):
        return Rank.IMPOSSIBLE
    if function.declared.templates or this is None:
        return Rank.UNSURE
    result = Operand(argument.node, referent(type_.pointee))
    return max(reference_fit(argument.type, this, state), _standard_fit(result, target, state))


def _is_explicit(function: Bound) -> bool:
    return any(child.words == ["explicit"] for child in function.declared.node.children)


def _standard_fit(argument: Operand, parameter: Type, state: SectionState) -> Rank:
    """As part of a user-defined conversion, which may not involve another."""
    source, target = argument.type, referent(parameter)
    if RECORD not in (source.kind, target.kind):
        return max(fit(argument, parameter, state), Rank.BY_USER)
    if contains(source) or contains(target) or (source.role and target.role):
        return Rank.UNSURE
    return Rank.BY_USER if is_related(source, target, state) else Rank.IMPOSSIBLE


def copies(constructor: Bound) -> bool:
    """Whether it is a copy or move constructor, which takes no part in converting another type to its class."""
    params, owner = signatures.pattern_of(constructor).params, constructor.scope.owner
    return bool(owner and params and params[0].kind == REFERENCE and same(params[0].pointee, owner.type))


def is_related(source: Type, target: Type, state: SectionState) -> bool:
    """Whether a reference to `target` binds directly to a `source`, qualifiers aside."""
    return same(source, target) or derives(source, target, state)


def derives(derived: Type, base: Type, state: SectionState) -> bool:
    if derived.kind != RECORD or base.kind != RECORD:
        return False
    one, other = classes.class_of(derived, state), classes.class_of(base, state)
    return bool(one and other and classes.derives_from(one, other))
