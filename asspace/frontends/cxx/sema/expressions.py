"""Dispatches each kind of expression to the module that types it. Literals are typed here."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand, invalid
from asspace.frontends.cxx.context.kinds import BOOL, BRACES, NULLPTR
from asspace.frontends.cxx.context.recovery import Dependence
from asspace.frontends.cxx.sema import (
    allocation,
    assignments,
    calls,
    casts,
    constants,
    initialization,
    lambdas,
    misread_casts,
    names,
    operators,
    packs,
    postfix,
    statements,
    substitution,
)
from asspace.frontends.cxx.sema.fundamental import SIZE_TYPE
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.shapes import NAMES
from asspace.frontends.cxx.templates import expansions
from asspace.ir import tree
from asspace.ir.graph import Static
from asspace.model.arithmetic import integer_value
from asspace.model.spaces import GLOBAL
from asspace.model.types import CONST, FLOAT, INTEGER, Type, array_of

_INTEGER = re.compile(r"(-?)(?:0([xXbB])([0-9a-fA-F]{1,64})|(\d{1,30}))([uUlLzZ]*)")
_ESCAPE = re.compile(r"\\(?:x[0-9a-fA-F]+|[0-7]{1,3}|.)")


def evaluate(frame: Frame, node: Node) -> Operand:
    evaluator = _EVALUATORS.get(node.kind, _not_understood)
    if frame.is_quiet:
        return evaluator(frame, node)
    outer, has_failed = frame.dependence, frame.has_failed
    frame.dependence, frame.has_failed = Dependence.NONE, False
    operand = evaluator(frame, node)
    frame.finish_expression(operand)
    frame.dependence, frame.has_failed = max(outer, frame.dependence), has_failed
    return operand


def _not_understood(frame: Frame, node: Node) -> Operand:
    """`throw` and the like."""
    frame.forget(
        [names.variable_operand(frame, node, each) for each in lambdas.variables_named(node, frame.scope)], True
    )
    return invalid(node)


def _number(_: Frame, node: Node) -> Operand:
    text = "".join(node.words).replace("'", "")
    if not (match := _INTEGER.fullmatch(text)):
        return Operand(node, Type(FLOAT, "float" if text[-1] in "fF" else "double"), tree.OperatorExpr(text))
    sign, prefix, digits, decimal, suffix = match.groups()
    base = (16 if prefix in "xX" else 2) if prefix else 8 if decimal[0] == "0" else 10
    if any(int(digit, 16) >= base for digit in digits or decimal):
        return Operand(node)
    value = int(sign + (digits or decimal), base)
    name = ("unsigned " if "u" in suffix.lower() else "") + ("long" if "l" in suffix.lower() else "int")
    return Operand(node, Type(INTEGER, name), value, constant=value)


def _character(_: Frame, node: Node) -> Operand:
    value = integer_value(node.word)
    return Operand(node, Type(INTEGER, "char"), value if value is not None and value < 128 else None)


def _string(frame: Frame, node: Node) -> Operand:
    length = sum(len(_ESCAPE.sub(".", word).encode("utf-8", "replace")) - 2 for word in node.words) + 1
    space = frame.dialect.language.literal_space
    type_ = array_of(Type(INTEGER, "char", space=space, quals=CONST), length)
    return Operand(node, type_, Static(space or GLOBAL, "", node.span), is_lvalue=True)


def _size(frame: Frame, node: Node) -> Operand:
    """The operand is checked, but does not run."""
    if expansions.is_pack_size(node):
        return packs.size(frame, node)
    if not frame.is_quiet and (value := node.get("value")):
        outer, frame.is_unevaluated = frame.is_unevaluated, True
        with frame.collect():
            evaluate(frame, value)
        frame.is_unevaluated = outer
        frame.finish_cast(has_failed=False)
    measured = constants.measured_type(node, frame.scope)
    if measured and not frame.is_quiet:
        substitution.require_complete(frame, measured)
    size = measured and constants.size_of(node, measured, frame.scope)
    return Operand(node, SIZE_TYPE, size or tree.OperatorExpr("".join(node.words)), constant=size)


def _operation(frame: Frame, node: Node) -> Operand:
    node = misread_casts.corrected(frame, node)
    if node.kind == "binary_expression":
        return operators.binary(frame, node)
    return casts.c_style(frame, node) if node.kind == "cast_expression" else evaluate(frame, node)


def _parenthesized(frame: Frame, node: Node) -> Operand:
    operand = evaluate(frame, node.children[0])
    operand.node = node
    return operand


def _braces(frame: Frame, node: Node) -> Operand:
    items = []
    for child in node.children:
        items += packs.operands(frame, [child["value"] if child.kind == "initializer_pair" else child])
        if child.kind == "initializer_pair":
            is_member = len(child.children) == 2 and child.children[0].kind.startswith("field_")
            items[-1].designator = child.children[0].words[-1] if is_member else ""
    operand = Operand(node, BRACES)
    operand.items = items
    return operand


_EVALUATORS: Final[dict[str, Callable[[Frame, Node], Operand]]] = {
    **dict.fromkeys(NAMES, names.identifier),
    **dict.fromkeys(("string_literal", "concatenated_string"), _string),
    **dict.fromkeys(("sizeof_expression", "alignof_expression", "offsetof_expression"), _size),
    **dict.fromkeys(("requires_expression", "user_defined_literal"), lambda _, node: Operand(node)),
    "number_literal": _number,
    "char_literal": _character,
    "true": lambda _, node: Operand(node, BOOL, 1, constant=1),
    "false": lambda _, node: Operand(node, BOOL, 0, constant=0),
    "null": lambda _, node: Operand(node, NULLPTR, 0),
    "this": names.this,
    "fold_expression": packs.fold,
    "parenthesized_expression": _parenthesized,
    "initializer_list": _braces,
    "field_expression": postfix.member_access,
    "subscript_expression": postfix.subscript,
    "pointer_expression": operators.pointer,
    "unary_expression": operators.unary,
    "update_expression": assignments.update,
    "binary_expression": _operation,
    "assignment_expression": assignments.assignment,
    "conditional_expression": operators.conditional,
    "comma_expression": operators.comma,
    "cast_expression": _operation,
    "call_expression": calls.call,
    "compound_literal_expression": initialization.braced_temporary,
    "new_expression": allocation.new,
    "delete_expression": allocation.delete,
    "compound_statement": statements.value_of_block,
    "lambda_expression": lambdas.closure,
}
