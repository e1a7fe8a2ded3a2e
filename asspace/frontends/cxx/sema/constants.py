"""Constants that need more than an operator: calls of simple `constexpr` functions, and the sizes of numbers."""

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
from asspace.frontends.cxx.sema import typenames
from asspace.frontends.cxx.syntax.declared import declared_in, initializer_of
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import parameters, traits
from asspace.model.types import INTEGER, RECORD, UNKNOWN, Type

_SIZES: Final = {"bool": 1, "char": 1, "short": 2, "int": 4, "long": 8, "half": 2, "float": 4, "double": 8}
_CHANGES: Final = frozenset({"++", "--", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^=", "for", "while"})


def size_of(node: Node, scope: Scope) -> int | None:
    """Of a type. The grammar takes a name in parentheses for a value."""
    written = node.get("type") or (node["value"].children or [node])[0]
    is_type = written.kind in ("type_descriptor", "identifier", "qualified_identifier")
    return _size(scope.state.sema.template_argument(written, scope)) if is_type and not node.is_broken else None


def _size(type_: Type) -> int | None:
    is_plain = type_.kind in NUMBERS and not type_.tag and type_.name != "long double"
    return _SIZES.get(type_.name.rpartition(" ")[2]) if is_plain else None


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
    fits = 0 <= value < 128 or type_.name in ("int", "long") or (value > 0 and (_size(type_) or 0) >= 4)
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
