"""Implicit conversions, operators and overloads, as Clang words them in C++."""

from collections.abc import Iterator
from typing import Any

from asspace.checks.engine import Finding, Remark, check
from asspace.dialects import CXX_LANGUAGES
from asspace.model.compatibility import compatible, inner_spaces_differ
from asspace.model.cxx_sites import MergedObjects, ObjectArgument, UnresolvedCall
from asspace.model.dialects import Dialect
from asspace.model.sites import Conversion, PointerOperation
from asspace.model.spaces import DEFAULT, Space
from asspace.model.spelling import spell_space
from asspace.model.types import CONST, FUNCTION, POINTER, RECORD, REFERENCE, VOLATILE, Type

_ENTITIES = {
    "initialize": "a variable",
    "pass": "a parameter",
    "return": "return object",
    "member": "a member subobject",
    "element": "an array element",
    "value": "a value",
    "literal": "a compound literal initializer",
    "new": "a new value",
}


def object_space(type_: Type, dialect: Dialect) -> Space:
    """The space of an object. A temporary has none in its type, and OpenCL puts it in private memory."""
    return type_.space or dialect.language.automatic_space


def _rule_for(source: Type, target: Type, dialect: Dialect) -> str | None:
    """The rule that a conversion breaks, if any. The first pointee may widen; deeper spaces must be the same."""
    if not dialect.can_convert(source.pointee.space, target.pointee.space):
        return "pointer-conversion"
    return "nested-pointer-conversion" if inner_spaces_differ(source, target) else None


@check(Conversion, CXX_LANGUAGES)
def conversion_leaves_space(site: Conversion, dialect: Dialect) -> Iterator[Finding]:
    at, source, target = site.at, site.source, site.target
    if target.kind != POINTER or not (rule := _rule_for(source.decayed(), target, dialect)):
        return
    key = "entity" if site.context != "assign" else "assign" if source.kind == POINTER else "assign-incompatible"
    details: dict[str, Any] = {}
    if key == "assign" and target.pointee.kind == FUNCTION:
        key = "assign-function"
    elif target.pointee.kind == FUNCTION:
        suffix, details = _signature_difference(target.pointee, source.decayed().pointee)
        key += suffix
    category, entity = "an lvalue" if site.lvalue else "an rvalue", _ENTITIES.get(site.context)
    yield Finding(rule, key, at, voids=True, entity=entity, category=category, source=source, target=target, **details)


def _signature_difference(wanted: Type, given: Type) -> tuple[str, dict[str, Any]]:
    """The message key's suffix and the arguments that name the first difference between two function types."""
    for number, (mine, theirs) in enumerate(zip(wanted.params, given.params, strict=True), 1):
        if not compatible(mine, theirs):
            ending = "th" if number // 10 == 1 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
            return "-parameter", {"ordinal": f"{number}{ending}", "wanted": mine, "given": theirs}
    return "-result", {"wanted": wanted.pointee, "given": given.pointee}


@check(Conversion, CXX_LANGUAGES)
def reference_leaves_space(site: Conversion, dialect: Dialect) -> Iterator[Finding]:
    if site.target.kind == REFERENCE and (key := _binding_error(site, dialect)):
        is_outer = key in ("bind", "bind-unrelated", "bind-temporary")
        target = site.target if key == "bind-temporary" else site.target.pointee
        rule = "pointer-conversion" if is_outer else "nested-pointer-conversion"
        yield Finding(rule, key, site.at, voids=True, source=site.source, target=target)


def _binding_error(site: Conversion, dialect: Dialect) -> str | None:
    """The message key for an invalid reference binding. A const or rvalue reference may bind to a converted copy."""
    source, referent = site.source, site.target.pointee
    is_same = source.kind == RECORD or compatible(source.unqualified(), referent.unqualified())
    is_similar = is_same or compatible(source.unqualified(), referent.unqualified(), ignore_spaces=True)
    is_held = dialect.can_convert(source.space, referent.space)
    is_const = referent.quals & (CONST | VOLATILE) == CONST
    if is_same and is_held:
        return None
    if site.target.name == "&" and not (is_const and is_held):
        if not is_held and (is_similar or not site.lvalue):
            return "bind"
        if not is_similar:
            return "bind-unrelated" if is_const else None
        is_dropped = source.space not in (DEFAULT, referent.space)
        return None if not site.lvalue else "bind-drops" if is_dropped else "bind-nested"
    if source.kind == POINTER and _rule_for(source, referent, dialect):
        return "bind-copy" if site.lvalue else "bind-value"
    if is_similar and not is_held:
        return "bind"
    return None if dialect.can_convert(DEFAULT, referent.space) else "bind-temporary"


@check(MergedObjects, CXX_LANGUAGES)
def choice_is_no_lvalue(site: MergedObjects, dialect: Dialect) -> Iterator[Finding]:
    key = "temporary-bound" if site.referent else "temporary-address"
    yield Finding("pointer-operands", key, site.at, voids=True, source=site.type, target=site.referent)


@check(ObjectArgument, CXX_LANGUAGES)
def object_in_other_space(site: ObjectArgument, dialect: Dialect) -> Iterator[Finding]:
    if not dialect.can_convert(object_space(site.source, dialect), site.target.space):
        yield Finding("pointer-conversion", "object", site.at, voids=True, source=site.source, target=site.target)


@check(PointerOperation, CXX_LANGUAGES)
def operands_without_common_type(site: PointerOperation, dialect: Dialect) -> Iterator[Finding]:
    at, left, right = site.at, site.left, site.right
    if left.kind == RECORD:
        yield Finding("pointer-operands", "choose-cxx", at, voids=True, left=left, right=right)
        return
    disjoint = not dialect.overlap(left.pointee.space, right.pointee.space)
    if not disjoint and not inner_spaces_differ(left, right):
        return
    if site.operator == "-" and disjoint and not compatible(left.pointee, right.pointee):
        yield Finding("pointer-operands", "subtract-incompatible", at, left=left, right=right)
    rule = "pointer-operands" if disjoint else "nested-pointer-operands"
    key = {"-": "subtract", "?:": "choose-cxx"}.get(site.operator, "compare-cxx")
    yield Finding(rule, key, at, voids=True, left=left, right=right)


@check(UnresolvedCall, CXX_LANGUAGES)
def no_overload_for_space(call: UnresolvedCall, dialect: Dialect) -> Iterator[Finding]:
    """One note about the argument replaces Clang's list of every candidate."""
    if call.ambiguous and call.form not in ("function", "member", "constructor", "object", "conversion"):
        return
    key = f"{'ambiguous' if call.ambiguous else 'no'}-{call.form}"
    key = {"no-function": "no-match", "ambiguous-function": "ambiguous"}.get(key, key)
    source = call.arguments[0] if call.arguments else call.subject
    remarks = [] if call.ambiguous or not call.candidates else [_misfit(call, dialect)]
    rule = "no-matching-overload"
    yield Finding(rule, key, call.at, voids=True, remarks=remarks, name=call.name, subject=call.subject, source=source)


def _misfit(call: UnresolvedCall, dialect: Dialect) -> Remark:
    position = call.candidates[0].argument
    accepted = dict.fromkeys(each.accepted for each in call.candidates if each.argument == position)
    arguments = {
        "number": position + 1,
        "given": call.subject if position < 0 else call.arguments[position],
        "accepted": " or ".join(
            f"'{spell_space(space, dialect)}'" if space else "the default space" for space in accepted
        ),
    }
    return Remark("object" if position < 0 else "typed-argument", call.at.span(), arguments)
