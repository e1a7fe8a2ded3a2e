"""Implicit conversions, operators and overloads, as Clang words them in C++."""

from collections.abc import Iterator

from asspace.checks.engine import Finding, Remark, check
from asspace.dialects import CXX_LANGUAGES
from asspace.model.compatibility import compatible, nested_spaces_differ
from asspace.model.cxx_sites import ObjectArgument, UnresolvedCall
from asspace.model.dialects import Dialect
from asspace.model.sites import Conversion, PointerOperation
from asspace.model.spaces import DEFAULT, Space
from asspace.model.spelling import spell_space
from asspace.model.types import ARRAY, CONST, POINTER, REFERENCE, Type

_ENTITIES = {
    "initialize": "a variable",
    "pass": "a parameter",
    "return": "return object",
    "member": "a member subobject",
    "element": "an array element",
}


def object_space(type_: Type, dialect: Dialect) -> Space:
    """A temporary has no space in its type, and OpenCL puts it in private memory."""
    return type_.space or dialect.language.automatic_space


def _rule_for(source: Type, target: Type, dialect: Dialect) -> str | None:
    """The first pointee may widen to an enclosing space. Below it, the spaces must be the same."""
    if not dialect.can_convert(source.pointee.space, target.pointee.space):
        return "pointer-conversion"
    return "nested-pointer-conversion" if nested_spaces_differ(source, target) else None


@check(Conversion, CXX_LANGUAGES)
def conversion_leaves_space(site: Conversion, dialect: Dialect) -> Iterator[Finding]:
    at, source, target = site.at, site.source, site.target
    if target.kind != POINTER or not (rule := _rule_for(source.decayed(), target, dialect)):
        return
    if site.context == "assign":
        key = "assign-incompatible" if source.kind == ARRAY else "assign"
        yield Finding(rule, key, at, voids=True, source=source, target=target)
    else:
        category, entity = "an lvalue" if site.lvalue else "an rvalue", _ENTITIES[site.context]
        yield Finding(rule, "entity", at, voids=True, entity=entity, category=category, source=source, target=target)


@check(Conversion, CXX_LANGUAGES)
def reference_leaves_space(site: Conversion, dialect: Dialect) -> Iterator[Finding]:
    """A reference to a const pointer may bind to a converted copy, and any other must bind to the object itself."""
    if site.target.kind != REFERENCE:
        return
    at, source, referent = site.at, site.source, site.target.pointee
    if source.kind == referent.kind == POINTER and not compatible(source.unqualified(), referent.unqualified()):
        if not compatible(source.unqualified(), referent.unqualified(), ignore_spaces=True):
            return
        if not referent.quals & CONST and site.target.name == "&" and site.lvalue:
            is_held = dialect.can_convert(source.space, referent.space)
            key = "bind-drops" if is_held and source.space not in (DEFAULT, referent.space) else "bind"
            rule = "nested-pointer-conversion" if is_held else "pointer-conversion"
            yield Finding(rule, key, at, voids=True, source=source, target=referent)
        elif (referent.quals & CONST or (site.target.name == "&&" and not site.lvalue)) and _rule_for(
            source, referent, dialect
        ):
            key = "bind-copy" if site.lvalue else "bind-value"
            yield Finding("nested-pointer-conversion", key, at, voids=True, source=source, target=referent)
    elif not dialect.can_convert(object_space(source, dialect), referent.space):
        yield Finding("pointer-conversion", "bind", at, voids=True, source=source, target=referent)


@check(ObjectArgument, CXX_LANGUAGES)
def object_in_other_space(site: ObjectArgument, dialect: Dialect) -> Iterator[Finding]:
    if not dialect.can_convert(object_space(site.source, dialect), site.target.space):
        yield Finding("pointer-conversion", "object", site.at, voids=True, source=site.source, target=site.target)


@check(PointerOperation, CXX_LANGUAGES)
def operands_without_common_type(site: PointerOperation, dialect: Dialect) -> Iterator[Finding]:
    at, left, right = site.at, site.left, site.right
    disjoint = not dialect.overlap(left.pointee.space, right.pointee.space)
    if not disjoint and not nested_spaces_differ(left, right):
        return
    if site.operator == "-" and disjoint and not compatible(left.pointee, right.pointee):
        yield Finding("pointer-operands", "subtract-incompatible", at, left=left, right=right)
    rule = "pointer-operands" if disjoint else "nested-pointer-operands"
    key = {"-": "subtract", "?:": "choose-cxx"}.get(site.operator, "compare-cxx")
    yield Finding(rule, key, at, voids=True, left=left, right=right)


@check(UnresolvedCall, CXX_LANGUAGES)
def no_overload_for_space(call: UnresolvedCall, dialect: Dialect) -> Iterator[Finding]:
    """One note about the argument replaces Clang's list of every candidate."""
    if call.ambiguous and call.form not in ("function", "member", "constructor", "object"):
        return
    key = f"{'ambiguous' if call.ambiguous else 'no'}-{call.form}"
    key = {"no-function": "no-match", "ambiguous-function": "ambiguous"}.get(key, key)
    source = call.arguments[0] if call.arguments else call.subject
    remarks = [] if call.ambiguous else [_misfit(call, dialect)]
    rule = "no-matching-overload"
    yield Finding(rule, key, call.at, voids=True, remarks=remarks, name=call.name, subject=call.subject, source=source)


def _misfit(call: UnresolvedCall, dialect: Dialect) -> Remark:
    position = call.candidates[0].argument
    accepted = dict.fromkeys(each.accepted for each in call.candidates if each.argument == position)
    arguments = {
        "number": position + 1,
        "given": call.subject if position < 0 else call.arguments[position],
        "accepted": " or ".join(f"'{spell_space(space)}'" if space else "the default space" for space in accepted),
    }
    return Remark("object" if position < 0 else "typed-argument", call.at.span(), arguments)
