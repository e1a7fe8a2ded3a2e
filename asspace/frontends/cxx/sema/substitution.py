"""Checks the members of a class template's instance, to which an argument may have given a space."""

from __future__ import annotations

from itertools import chain

from asspace.frontends.cxx.context.frames import Frame
from asspace.frontends.cxx.context.kinds import PLACEHOLDER, constituents, contains, is_dependent
from asspace.frontends.cxx.context.scopes import Class, Scope
from asspace.frontends.cxx.sema import members, typenames
from asspace.frontends.cxx.syntax.declared import Declared, name_in
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import classes, expansions, parameters
from asspace.model.declarations import Field, Parameter
from asspace.model.types import RECORD, Type


def parameter_site(node: Node, written: Type, scope: Scope) -> Parameter:
    """Clang points at the name, or at where it would stand."""
    name = name_in(node.get("declarator"))
    at = name.token if name and name.kind == "identifier" else node.text.tokens[node.last_row + 1]
    shown = written.in_space(written.space or scope.state.dialect.language.automatic_space)
    return Parameter(at, shown, written.space, node.token)


def check_parameters(function: Declared, scope: Scope) -> None:
    inside = parameters.as_pattern(function, scope)
    for node in function.parameters:
        if not expansions.declares_pack(node):
            written = typenames.described(node, inside)
            if not (is_dependent(written) or contains(written, PLACEHOLDER)):
                scope.state.judge(parameter_site(node, written, scope))


def require_complete(frame: Frame, type_: Type) -> None:
    """Called where the code needs a class's definition, which makes Clang declare all its members."""
    if frame.is_quiet or type_.element.kind != RECORD or not _has_argument_with_space(type_.element):
        return
    class_ = classes.class_of(type_.element, frame.state)
    if class_ and class_ not in frame.state.completed:
        frame.state.completed.add(class_)
        _check_members(frame, class_)


def _has_argument_with_space(type_: Type) -> bool:
    return not is_dependent(type_) and any(each.space for argument in type_.params for each in constituents(argument))


def _check_members(frame: Frame, class_: Class) -> None:
    for base in class_.bases:
        require_complete(frame, base.type)
    for field, scope in members.fields_of(class_):
        type_ = typenames.declared_type(field.node, field.declarator, scope, frame.state.judge)
        frame.state.judge(Field(field.at.token, type_))
        require_complete(frame, type_)
    for member in chain.from_iterable(class_.declared.members.values()):
        if member.kind == "function" and member.is_understood:
            check_parameters(member, class_.scope)
