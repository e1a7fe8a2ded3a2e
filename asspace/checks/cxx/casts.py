"""The casts of C++. Each kind allows different conversions between spaces."""

from collections.abc import Iterator

from asspace.checks.cxx.conversions import object_space
from asspace.checks.engine import Finding, check
from asspace.dialects import CXX_LANGUAGES
from asspace.model import spaces
from asspace.model.compatibility import compatible, inner_spaces_differ, is_known, nested_spaces_differ
from asspace.model.cxx_sites import Downcast
from asspace.model.dialects import CastKind, Dialect
from asspace.model.sites import Cast
from asspace.model.spelling import desugared
from asspace.model.types import CONST, FLOAT, INTEGER, POINTER, RECORD, REFERENCE, VOID, Type

_NAMES = {"c-style": "C-style cast", "functional": "functional-style cast"}


def _finding(rule: str, key: str, cast: Cast, voids: bool = True) -> Finding:
    name = _NAMES.get(cast.kind, f"{cast.kind}_cast")
    return Finding(rule, key, cast.at, voids=voids, cast=name, source=cast.source, target=cast.target)


def _differ_in_space(one: Type, other: Type) -> bool:
    return one.space != other.space and spaces.UNKNOWN not in (one.space, other.space)


@check(Cast, CXX_LANGUAGES)
def pointer_cast_leaves_space(cast: Cast, dialect: Dialect) -> Iterator[Finding]:
    """Only the C-style and functional casts and `addrspace_cast` may narrow, and `const_cast` changes no space."""
    source, target = cast.source.decayed(), cast.target
    if cast.kind == "addrspace" and target.kind == POINTER and source.kind in (INTEGER, FLOAT):
        yield _finding("pointer-cast", "not-allowed", cast)
    if not source.kind == target.kind == POINTER:
        return
    given, wanted = source.pointee, target.pointee
    is_nested = (inner_spaces_differ if cast.kind == "static" else nested_spaces_differ)(source, target)
    if cast.kind == "const":
        if is_nested or _differ_in_space(given, wanted):
            yield _finding("pointer-cast", "not-allowed", cast)
    elif not dialect.can_cast(cast.kind, given.space, wanted.space):
        yield _finding("pointer-cast", _error_key(cast, given, wanted), cast)
    elif cast.kind == "addrspace":
        is_same = compatible(given.unqualified(), wanted.unqualified()) and given.quals == wanted.quals
        if is_known(given) and is_known(wanted) and not (is_same and cast.source.kind == POINTER):
            yield _finding("pointer-cast", "not-allowed", cast)
    elif is_nested and cast.kind == "static":
        yield _finding("pointer-cast", "not-allowed", cast)
    elif is_nested:
        kind: CastKind = "c-style" if cast.kind == "functional" else cast.kind
        shown = Cast(cast.at, kind, desugared(source), desugared(target))
        yield _finding("nested-pointer-cast", "cxx", shown, voids=False)


def _error_key(cast: Cast, given: Type, wanted: Type) -> str:
    """The message for a rejected cast. For a `static_cast` from `void *`, Clang says that it casts away qualifiers."""
    if cast.kind == "dynamic":
        return "qualifiers"
    if cast.kind == "reinterpret":
        return "qualifiers" if given.quals & ~wanted.quals & CONST else "not-allowed"
    if cast.kind != "static":
        return "mismatching" if cast.source.kind == POINTER else "not-allowed"
    if given.kind == wanted.kind == RECORD:
        return "unrelated"
    return "qualifiers" if given.kind == VOID else "not-allowed"


@check(Cast, CXX_LANGUAGES)
def reference_cast_leaves_space(cast: Cast, dialect: Dialect) -> Iterator[Finding]:
    """Clang lets a C-style cast of a reference reach any space."""
    if cast.target.kind != REFERENCE or cast.kind in _NAMES:
        return
    source, referent = cast.source, cast.target.pointee
    is_widening = dialect.can_convert(object_space(source, dialect), referent.space)
    if cast.kind == "dynamic" and not is_widening:
        yield _finding("pointer-cast", "qualifiers", cast)
    elif cast.kind in ("static", "dynamic"):
        return
    elif _differ_in_space(source, referent) and not (cast.kind == "reinterpret" and is_widening):
        yield _finding("pointer-cast", "not-allowed", cast)


@check(Downcast, CXX_LANGUAGES)
def downcast_leaves_space(cast: Downcast, dialect: Dialect) -> Iterator[Finding]:
    if not dialect.can_cast("static", cast.source.pointee.space, cast.target.pointee.space):
        yield _finding("pointer-cast", "qualifiers", Cast(cast.at, "static", cast.source, cast.target))
