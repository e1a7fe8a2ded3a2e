"""What a variable takes from its initialiser: its type, the names of its parts, and the effects of an error."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import (
    BRACES,
    DECLTYPE_AUTO,
    UNKNOWN_TYPE,
    as_value,
    reference_to,
)
from asspace.frontends.cxx.context.recovery import Dependence
from asspace.frontends.cxx.context.scopes import LocalVariable
from asspace.frontends.cxx.sema import initialization, postfix, typenames
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import deduction
from asspace.ir import tree
from asspace.model import spaces
from asspace.model.cxx_sites import Deduction, TypeConflict
from asspace.model.tokens import Token
from asspace.model.types import ARRAY, ELEMENTS, POINTER, RECORD, REFERENCE, UNKNOWN, Type


def deduced_type(frame: Frame, at: Token, pattern: Type, arguments: Sequence[Operand]) -> Type:
    if len(arguments) != 1:
        return UNKNOWN_TYPE
    source = arguments[0].items[0] if len(arguments[0].items) == 1 else arguments[0]
    if source.type == BRACES:
        return UNKNOWN_TYPE
    if pattern == DECLTYPE_AUTO and source.is_lvalue:
        return typenames.declared_type_of(source)
    type_ = deduction.replace_auto(pattern, source.type, source.is_lvalue, frame.scope)
    if pattern.base and pattern.pointee.kind == UNKNOWN and pattern.pointee.space != spaces.UNKNOWN:
        shown = pattern.in_space(pattern.space or frame.dialect.language.automatic_space)
        if frame.dependence or not frame.judge(Deduction(at, shown, source.type)):
            return UNKNOWN_TYPE
    is_qualified = type_.kind == REFERENCE and pattern.pointee.quals & ~source.type.quals
    if is_qualified and source.type.kind == POINTER and source.type.space:
        # Clang prints the qualifiers of `auto` after the space of the type that it stands for.
        inner = type_.pointee
        return type_._replace(base=inner.qualified(inner.space, 0).named(ELEMENTS).qualified(inner.space, inner.quals))
    return type_._replace(name="") if type_.kind == UNKNOWN else type_


def check_deductions_agree(frame: Frame, node: Node, first: LocalVariable, variable: LocalVariable) -> None:
    """For variables that are declared with one plain `auto`."""
    is_plain = node["type"].words == ["auto"] and Dependence.TYPE not in (first.dependence, variable.dependence)
    if variable is first or not is_plain:
        return
    earlier = Token(first.name, first.span.file, first.span.start, first.span.end)
    mine, theirs = as_value(variable.type), as_value(first.type)
    site = TypeConflict(node["type"].token, "auto-variables", variable.name, mine, theirs, earlier)
    if not frame.judge(site):
        first.dependence = variable.dependence = Dependence.TYPE


def bind_parts(frame: Frame, names_: Node, pattern: Type, arguments: Sequence[Operand]) -> None:
    """A structured binding declares a copy of each part, or a reference to each."""
    parts = postfix.parts_of_object(frame, arguments[0], len(names_.children)) if len(arguments) == 1 else []
    if parts and pattern.kind != REFERENCE and arguments[0].type.kind == RECORD and not frame.is_quiet:
        copy = arguments[0].type.qualified(frame.dialect.language.automatic_space, pattern.quals)
        with frame.collect():
            initialization.constructed(frame, names_, copy, arguments, "conversion", names_.token)
    if not parts:
        frame.forget(arguments if pattern.kind == REFERENCE else ())
    for name, part in zip_longest(names_.children, parts):
        type_ = UNKNOWN_TYPE
        if part and pattern.kind == REFERENCE:
            type_ = reference_to(part.type.qualified(part.type.space, part.type.quals | pattern.pointee.quals))
        elif part:
            type_ = part.type.qualified(frame.dialect.language.automatic_space, pattern.quals)
        slot = tree.Local(name.word, frame.tree_type(type_), name.span, frame.memory)
        variable = frame.scope.names[name.word] = LocalVariable(name.word, type_, name.span, slot)
        variable.frame = frame
        variable.dependence = Dependence.TYPE if frame.dependence or frame.has_failed else Dependence.NONE
        value = None if not part or type_.kind == ARRAY else part.term if type_.kind == REFERENCE else frame.read(part)
        frame.store(slot, type_, value, name.span)


def note_faults(frame: Frame, node: Node, variable: LocalVariable, *, is_inferred: bool, has_failed: bool) -> None:
    """A variable stays usable after an error in its initialiser, unless its type was to come from there."""
    type_, is_dropped = variable.type, frame.dependence == Dependence.DROPPED
    variable.constant = None if has_failed else variable.constant
    is_untyped = is_inferred and (frame.dependence or (has_failed and type_.kind == ARRAY))
    if is_untyped or (is_dropped and frame.is_instantiated):
        variable.dependence = Dependence.TYPE
    elif not is_dropped and (has_failed or (frame.dependence and frame.rejections and not frame.is_pattern)):
        variable.dependence = Dependence.VALUE if type_.kind == REFERENCE else Dependence.TAINTED
    is_invalid = is_untyped or type_.kind == UNKNOWN or (is_dropped and type_.kind == REFERENCE)
    if has_failed and frame.is_pattern and (is_invalid or any(argument.space for argument in type_.params)):
        frame.state.faults.declarations.add(node.token)
