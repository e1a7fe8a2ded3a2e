"""Implicit conversions and casts of pointers, and calls that no overload accepts because of a space."""

from collections.abc import Iterator

from asspace.checks.engine import Finding, Remark, Repair, check
from asspace.dialects import C_LANGUAGES, OPENCL_C
from asspace.model.compatibility import differ_by_spaces_alone, nested_spaces_differ
from asspace.model.diagnostics import TextEdit
from asspace.model.dialects import Dialect
from asspace.model.sites import Cast, Conversion, FailedCall, OmittedSpace
from asspace.model.spaces import CONSTANT, GLOBAL, LOCAL, UNKNOWN, Space
from asspace.model.spelling import spell_space
from asspace.model.types import ARRAY, FUNCTION, POINTER


def _advice(omitted: OmittedSpace | None, given: Space, deduced: Space) -> tuple[list[Remark], Repair | None]:
    """If the target's space was omitted, a note that says so, and a fix if the pointer always gets the same space."""
    if omitted is None or not deduced:
        return [], None

    def edits() -> list[TextEdit]:
        agreed = omitted.given - {UNKNOWN} == {given} and given in (GLOBAL, LOCAL, CONSTANT)
        return [TextEdit(span, f"__{given} ") for span in dict.fromkeys(omitted.spans)] if agreed else []

    return [Remark("deduced", omitted.spans[0], {"space": deduced})], Repair("qualify", edits, {"space": given})


@check(Conversion, C_LANGUAGES)
def conversion_leaves_space(site: Conversion, dialect: Dialect) -> Iterator[Finding]:
    """The first pointee may widen to an enclosing space. Below it, the spaces must be the same.

    Clang prints an array as the pointer that it decays to in the first message only.
    """
    source, target = site.source.decayed(), site.target
    if not source.kind == target.kind == POINTER or site.null or source.pointee.kind == FUNCTION:
        return
    given, wanted = source.pointee.space, target.pointee.space
    if not dialect.can_convert(given, wanted):
        remarks, repair = _advice(site.omitted, given, wanted)
        rule, key, at = "pointer-conversion", site.context, site.at
        yield Finding(rule, key, at, voids=True, remarks=remarks, repair=repair, source=source, target=target)
    elif nested_spaces_differ(source, target):
        yield Finding("nested-pointer-conversion", site.context, site.at, voids=True, source=site.source, target=target)
    elif source.pointee.kind == ARRAY and differ_by_spaces_alone(source.pointee, target.pointee):
        yield Finding("nested-pointer-conversion", f"{site.context}-array", site.at, source=site.source, target=target)


@check(Cast, OPENCL_C)
def cast_between_disjoint_spaces(cast: Cast, dialect: Dialect) -> Iterator[Finding]:
    """A cast may narrow or widen a pointee's space as the dialect allows, but not leave it."""
    source, target = cast.source, cast.target
    given, wanted = source.pointee.space, target.pointee.space
    if not dialect.can_cast(cast.kind, given, wanted):
        remarks, repair = _advice(cast.omitted, given, wanted)
        yield Finding(
            "pointer-cast", "cast", cast.at, voids=True, remarks=remarks, repair=repair, source=source, target=target
        )
    elif nested_spaces_differ(source, target):
        yield Finding("nested-pointer-cast", "cast", cast.at, source=source, target=target)


@check(FailedCall, C_LANGUAGES)
def no_overload_for_space(call: FailedCall, dialect: Dialect) -> Iterator[Finding]:
    """One note about the argument replaces Clang's list of every candidate."""
    if call.ambiguous:
        yield Finding("no-matching-overload", "ambiguous", call.at, voids=True, name=call.name)
        return
    position = call.candidates[0].argument
    accepted = dict.fromkeys(each.accepted for each in call.candidates if each.argument == position)
    arguments = {
        "number": position + 1,
        "given": _space_name(call.arguments[position].pointee.space, dialect),
        "accepted": " or ".join(_space_name(space, dialect) for space in accepted),
    }
    remark = Remark("argument", call.at.span(), arguments)
    yield Finding("no-matching-overload", "no-match", call.at, voids=True, remarks=[remark], name=call.name)


def _space_name(space: Space, dialect: Dialect) -> str:
    return f"'{spell_space(space, dialect)}'" if space else "unqualified"
