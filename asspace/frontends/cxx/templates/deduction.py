"""Deducing the arguments of a template, or `auto`, from the types that are given."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from asspace.frontends.cxx.context.kinds import (
    PLACEHOLDER,
    TEMPLATE,
    UNKNOWN_TYPE,
    Verdict,
    all_of,
    as_pointee,
    constituents,
    equal_outermost,
    expansion_of,
    is_expansion,
    pack_of,
    reference_to,
    unknown_named,
)
from asspace.frontends.cxx.context.scopes import Scope
from asspace.model import spaces
from asspace.model.spaces import DEFAULT
from asspace.model.types import ARRAY, POINTER, RECORD, REFERENCE, UNKNOWN, Type

Deductions = dict[str, list[Type]]
"""For each parameter, every type that the arguments suggest."""

_APPLICATION = "<>"


def application(template: Type, arguments: Sequence[Type]) -> Type:
    """The pattern `C<T>`, where `C` is itself a placeholder."""
    return unknown_named(_APPLICATION, PLACEHOLDER)._replace(base=template, params=tuple(arguments))


def deduce(pattern: Type, actual: Type, found: Deductions) -> Verdict:
    """Returns whether the type has exactly the pattern's shape.

    A qualifier or space that the pattern has is not part of what its placeholder stands for.
    """
    if pattern.name == _APPLICATION and actual.kind == RECORD and actual.params and not actual.role:
        deduce(pattern.pointee, Type(TEMPLATE, actual.name.rpartition("::")[2], key=actual.key), found)
        return deduce_list(pattern.params, actual.params, found)
    if pattern.unknown_kind == PLACEHOLDER and not pattern.base:
        space = actual.space if pattern.space == spaces.UNKNOWN or actual.kind == UNKNOWN else DEFAULT
        found.setdefault(pattern.name, []).append(actual.qualified(space, actual.quals & ~pattern.quals))
        has_all = not pattern.quals & ~actual.quals and pattern.space in (spaces.UNKNOWN, actual.space)
        return has_all or (None if actual.kind == UNKNOWN else False)
    verdict = equal_outermost(pattern, actual)
    if pattern.kind == actual.kind != UNKNOWN and (pattern.kind != RECORD or pattern.traits == actual.traits):
        inner = deduce(pattern.base, actual.base, found) if pattern.base and actual.base else True
        return all_of([verdict, inner, deduce_list(pattern.params, actual.params, found)])
    return False if pattern.name == _APPLICATION and actual.kind != UNKNOWN and not actual.role else verdict


def deduce_list(patterns: Sequence[Type], actuals: Sequence[Type], found: Deductions) -> Verdict:
    verdicts: list[Verdict] = []
    for position, pattern in enumerate(patterns):
        rest = actuals[position:]
        if is_expansion(pattern) and position == len(patterns) - 1:
            return all_of(
                [*verdicts, deduce_pack(pattern, [(_matcher(each), is_expansion(each)) for each in rest], found)]
            )
        if is_expansion(pattern) or (rest and is_expansion(rest[0])):
            return all_of([*verdicts, None])
        verdicts.append(bool(rest) and deduce(pattern, rest[0], found))
    extra = actuals[len(patterns) :]
    return all_of([*verdicts, *(None if is_expansion(each) else False for each in extra)])


def _matcher(actual: Type) -> Callable[[Type, Deductions], Verdict]:
    element = actual.pointee if is_expansion(actual) else actual
    return lambda pattern, found: deduce(pattern, element, found)


def deduce_pack(
    expansion: Type, matchers: Sequence[tuple[Callable[[Type, Deductions], Verdict], bool]], found: Deductions
) -> Verdict:
    """Each matcher deduces one element from the expansion's pattern, and says whether that element is open."""
    names = {inner.name for inner in constituents(expansion) if inner.unknown_kind == PLACEHOLDER}
    packs: Deductions = {name: [] for name in names if name.endswith("[]")}
    verdicts = []
    for match, is_open in matchers:
        own: Deductions = {}
        verdicts.append(match(expansion.pointee, own))
        for name, elements in packs.items():
            element = own.pop(name, [UNKNOWN_TYPE])[0]
            elements.append(expansion_of(element) if is_open else element)
        for name, suggested in own.items():
            found.setdefault(name, []).extend(suggested)
    for name, elements in packs.items():
        found.setdefault(name.removesuffix("[]"), []).append(pack_of(elements))
    return all_of(verdicts)


def deduce_from_argument(pattern: Type, actual: Type, is_lvalue: bool, found: Deductions) -> None:
    if pattern.kind != REFERENCE:
        value = actual.decayed()
        deduce(pattern, _as_copy(value), found)
    elif pattern.name == "&&" and pattern.pointee.kind == UNKNOWN and not pattern.pointee.quals and is_lvalue:
        deduce(pattern.pointee, reference_to(actual), found)
    else:
        deduce(pattern.pointee, actual, found)


def _as_copy(value: Type) -> Type:
    if value.kind != UNKNOWN:
        return value.unqualified()
    return value.in_space(spaces.UNKNOWN) if value.space else value


def replace_auto(pattern: Type, actual: Type, is_lvalue: bool, scope: Scope) -> Type:
    """The type of a variable or parameter whose declaration has `auto`."""
    found: Deductions = {}
    deduce_from_argument(pattern, actual, is_lvalue, found)
    return _substituted(pattern, next(iter(found.values()), [UNKNOWN_TYPE])[0], scope)


def _substituted(pattern: Type, value: Type, scope: Scope) -> Type:
    if pattern.kind == UNKNOWN:
        space = value.space if pattern.space == spaces.UNKNOWN else pattern.space
        return value if value.kind == REFERENCE else value.qualified(space, value.quals | pattern.quals)
    if pattern.kind not in (POINTER, REFERENCE, ARRAY):
        return UNKNOWN_TYPE
    inner = as_pointee(_substituted(pattern.pointee, value, scope), scope.state.dialect)
    return reference_to(inner, pattern.name) if pattern.kind == REFERENCE else pattern._replace(base=inner)


def has_conflict(pattern: Type, bindings: Mapping[str, Type]) -> bool:
    """Whether a placeholder is written with one space, and stands for a type that has another."""
    if pattern.kind == UNKNOWN:
        bound = bindings.get(pattern.name) if pattern.unknown_kind == PLACEHOLDER else None
        return bound is not None and len({pattern.space, bound.space} - {DEFAULT, spaces.UNKNOWN}) > 1
    return any(has_conflict(inner, bindings) for inner in (*filter(None, [pattern.base]), *pattern.params))
