"""Constants that need more than an operator: calls of simple `constexpr` functions, and `sizeof`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import (
    NUMBERS,
    PLACEHOLDER,
    UNKNOWN_TYPE,
    Constant,
    constant_in,
    constant_type,
    contains,
    referent,
)
from asspace.frontends.cxx.context.scopes import Bound, LocalVariable, Overload, Scope
from asspace.frontends.cxx.sema import lookup, typenames
from asspace.frontends.cxx.sema.layouts import layouts_of
from asspace.frontends.cxx.syntax.declared import declared_in, initializer_of, parts_of
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.shapes import NAMES
from asspace.frontends.cxx.templates import parameters, traits
from asspace.model.arithmetic import BYTES
from asspace.model.types import INTEGER, RECORD, UNKNOWN, Type

_CHANGES: Final = frozenset({"++", "--", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^=", "for", "while"})


def measured_type(node: Node, scope: Scope) -> Type | None:
    """The operand's type in `sizeof` or `alignof`. The grammar may take a type for a value, and `a[0]` for a type."""
    if node.is_broken or node.kind == "offsetof_expression":
        return None
    written = node.get("type") or node["value"]
    while written.kind == "parenthesized_expression":
        written = written.children[0]
    name = written["type"] if written.kind == "type_descriptor" else written
    meaning = lookup.meaning_of(parts_of(name), scope) if name.kind in NAMES else None
    if written.kind == "type_descriptor" and (meaning is None or typenames.names_type(meaning)):
        return typenames.described(written, scope)
    if written.kind in NAMES and (meaning is None or typenames.names_type(meaning)):
        return typenames.specified(written, scope)
    value = written.as_expression() if written.kind == "type_descriptor" else written
    return _exact_type(Frame(scope).evaluate(value)) if value else None


def size_of(node: Node, type_: Type, scope: Scope) -> int | None:
    """The value of `sizeof` or `alignof`, given the type that it measures."""
    layout = layouts_of(scope.state).of(referent(type_))
    if not layout.is_exact or type_.element.name == "long double":  # The host and the device disagree on it.
        return None
    return layout.size if node.kind == "sizeof_expression" else layout.alignment


def _exact_type(operand: Operand) -> Type:
    """Folded constants and the results of built-in functions do not keep their width."""
    is_exact = operand.is_lvalue or operand.type.kind not in NUMBERS or operand.node.kind == "cast_expression"
    return (
        operand.type
        if is_exact and operand.node.kind not in ("string_literal", "concatenated_string")
        else UNKNOWN_TYPE
    )


def result_of(choice: Overload, definition: Bound, arguments: Sequence[Operand]) -> Constant | None:
    """The function may declare constants and branch, but not loop or assign. All its arguments must be known."""
    declared, scope = definition
    types, state = choice.type.params, scope.state
    is_simple = declared.body and not declared.node.is_broken and _CHANGES.isdisjoint(declared.words)
    if not is_simple or ("constexpr" not in declared.specifiers and "consteval" not in declared.specifiers):
        return None
    given = parameters.bound_arguments(choice.bound.declared, choice.scope)
    if not len(arguments) == len(types) == len(declared.parameters) or any(each.kind == UNKNOWN for each in given):
        return None
    values = tuple(_as(type_, argument.constant) for argument, type_ in zip(arguments, types, strict=True))
    if any(value is None and referent(type_).kind != RECORD for value, type_ in zip(values, types, strict=True)):
        return None

    def compute() -> Type | None:
        frame = Frame(scope.inner())
        for node, type_, value in zip(declared.parameters, types, values, strict=True):
            for variable in typenames.declare_parameter(node, [type_], frame.scope):
                variable.constant = value
        return _run(frame, declared.node["body"])

    result = state.remember(("result", declared, choice.bound, given, types, values), compute)
    return _as(choice.type.pointee, constant_in(result)) if isinstance(result, Type) else None


def _as(type_: Type, value: Constant | None) -> Constant | None:
    """None unless the value certainly survives the conversion."""
    type_ = referent(type_)
    if not isinstance(value, int) or contains(type_, PLACEHOLDER):
        return value
    if type_.name == "bool":
        return int(value != 0)
    fits = 0 <= value < 128 or type_.name in ("int", "long") or (value > 0 and BYTES.get(type_.name, 0) >= 4)
    return value if type_.kind == INTEGER and fits else None


def _run(frame: Frame, node: Node) -> Type | None:
    """What a statement returns, as a constant or an unknown type. None if it runs to its end."""
    if node.kind in ("compound_statement", "else_clause"):
        with frame.block():
            return next(filter(None, (_run(frame, child) for child in node.children)), None)
    if node.kind == "return_statement" and node.children:
        value = _value(frame, node.children[0])
        return UNKNOWN_TYPE if value is None else constant_type(value)
    if node.kind == "if_statement" and len(node["condition"].children) == 1:
        if not isinstance(test := _value(frame, node["condition"]["value"]), int):
            return UNKNOWN_TYPE
        branch = node.get("consequence" if test else "alternative")
        return _run(frame, branch) if branch else None
    if node.kind not in ("declaration", "alias_declaration", "type_definition", "using_declaration"):
        return None if node.kind == "static_assert_declaration" else UNKNOWN_TYPE
    for declared in declared_in(node):
        frame.scope.names[declared.name] = [Bound(declared, frame.scope)]
        if declared.kind == "variable":
            type_ = typenames.declared_type(node, declared.declarator, frame.scope)
            variable = frame.scope.names[declared.name] = LocalVariable(declared.name, UNKNOWN_TYPE, node.span)
            if written := initializer_of(node, declared.declarator):
                variable.constant = _as(type_, _value(frame, written))
    return None


def _value(frame: Frame, node: Node) -> Constant | None:
    return None if "=" in node.words else traits.constant_of(frame.evaluate(node), frame.state)
