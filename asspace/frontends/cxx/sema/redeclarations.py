"""Compares a variable or function with its earlier declaration."""

from __future__ import annotations

from asspace.frontends.cxx.context.frames import Frame
from asspace.frontends.cxx.context.kinds import canonical, contains
from asspace.frontends.cxx.context.scopes import Bound
from asspace.frontends.cxx.sema import typenames
from asspace.frontends.cxx.syntax.declared import CONVERSION
from asspace.model.cxx_sites import ConflictForm, TypeConflict
from asspace.model.types import FUNCTION, Type


def check(frame: Frame, bound: Bound) -> None:
    """`bound` has the scope that the declaration belongs to. In CUDA, attributes also tell overloads apart."""
    declared = bound.declared
    if frame.is_quiet or declared.templates or declared.name == CONVERSION or frame.dialect.language.has_launch_syntax:
        return
    first = _first_declaration(bound)
    if first is None or first.declared is declared:
        return
    type_, previous, name = _type_of(bound), _type_of(first), "::".join(part.name for part in declared.parts)
    form: ConflictForm = "redeclared" if "extern" in declared.specifiers | first.declared.specifiers else "redefined"
    if type_.kind == FUNCTION:
        form, type_, previous = "result" if len(declared.parts) == 1 else "out-of-line", type_.pointee, previous.pointee
    frame.judge(TypeConflict(declared.at.token, form, name, type_, previous, first.declared.at.token))


def _first_declaration(bound: Bound) -> Bound | None:
    """All declarations of the name are listed by signature, once."""
    declared, scope = bound
    state, name = scope.state, declared.name
    if scope.owner:
        others = tuple(scope.owner.declared.members.get(name, ()))
    else:
        others = state.declared(name, scope.namespace) if scope.namespace is not None else ()
    if len(others) + len(declared.parts) < 3:
        return None
    if (scope, name, None) not in state.meanings:
        state.meanings[scope, name, None] = None
        for other in others:
            if other.kind in ("variable", "function") and len(other.parts) == 1 and not other.templates:
                state.meanings.setdefault((scope, name, _signature(each := Bound(other, scope))), [each])
    found = state.meanings.get((scope, name, _signature(bound)))
    return found[0] if isinstance(found, list) else None


def _signature(bound: Bound) -> tuple[object, ...] | None:
    """What tells overloads apart. None if that is not known."""
    function, type_ = bound.declared.function, _type_of(bound)
    if contains(type_) or not bound.declared.is_understood:
        return None
    if function is None:
        return ()
    reference = qualifier.word if (qualifier := function.child("ref_qualifier")) else ""
    return (type_.space, type_.quals, type_.arity, reference, *(canonical(each.unqualified()) for each in type_.params))


def _type_of(bound: Bound) -> Type:
    declared, scope = bound
    type_ = typenames.declared_type(declared.node, declared.declarator, scope)
    return type_ if type_.kind == FUNCTION else type_.in_space(type_.space or scope.state.dialect.language.static_space)
