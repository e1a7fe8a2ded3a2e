"""Pointers and references that name no space where the language needs one, and the spaces that flow into them."""

from __future__ import annotations

from asspace.frontends.cxx.context.scopes import Scope
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.syntax.declared import inner_declarator
from asspace.frontends.cxx.syntax.parser import Node
from asspace.model import spaces
from asspace.model.diagnostics import Span
from asspace.model.metal_sites import MissingSpace
from asspace.model.sites import Judge, OmittedSpace
from asspace.model.types import FUNCTION, POINTER, REFERENCE, Type


def checked_base(base: Type, declaration: Node, declarator: Node | None, scope: Scope, judge: Judge | None) -> Type:
    """The type before a declarator. If that points to it and it has no space, its space is unknown from here on."""
    sign = _first_sign(declarator)
    if base.space or base.kind in (FUNCTION, REFERENCE) or sign is None:
        return base
    specifier = declaration.get("type")
    if judge and specifier and not _may_bring_space(specifier, scope):
        omitted = _omitted(declaration, scope.state)
        if not specifier.token.origin and len(declaration.every("declarator")) == 1:
            first = specifier.token
            omitted.spans[:] = [Span(first.file, first.start, first.start)]
        judge(MissingSpace(sign.token, omitted))
    return base.in_space(spaces.UNKNOWN)


def _first_sign(declarator: Node | None) -> Node | None:
    """The `*` or `&` that applies to the specifier's type, or to an array of it."""
    while declarator and declarator.kind.endswith("declarator"):
        kind = declarator.kind.removeprefix("abstract_")
        if kind in ("pointer_declarator", "reference_declarator"):
            return None if declarator.text.tokens[declarator.row - 1].value == "::" else declarator
        declarator = None if kind == "function_declarator" else inner_declarator(declarator)
    return None


def _may_bring_space(specifier: Node, scope: Scope) -> bool:
    """Whether the type is a template's parameter or is computed, so that another instance may have a space."""
    is_computed = "::" in specifier.words or "decltype" in specifier.words
    return is_computed or isinstance(scope.local(specifier.word), Type)


def _omitted(declaration: Node, state: SectionState) -> OmittedSpace:
    return state.omitted.setdefault(declaration.token, OmittedSpace())


def note_source(declaration: Node, target: Type, source: Type, state: SectionState) -> None:
    """Records what a declared variable, a parameter or the type of a cast is given."""
    language = state.dialect.language
    if language.needs_pointee_space and target.kind in (POINTER, REFERENCE) and target.pointee.space == spaces.UNKNOWN:
        given = source if target.kind == REFERENCE else source.decayed().base
        _omitted(declaration, state).given.add((given.space or language.automatic_space) if given else spaces.UNKNOWN)
