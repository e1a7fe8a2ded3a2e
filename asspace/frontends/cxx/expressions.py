"""Expressions: names, literals and members here, the other forms in the modules that this one dispatches to."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

from asspace.frontends.cxx import (
    calls,
    casts,
    initialization,
    lambdas,
    lookup,
    operators,
    statements,
    templates,
    typenames,
)
from asspace.frontends.cxx.declared import Part, parts_of
from asspace.frontends.cxx.frames import Frame, Operand, invalid
from asspace.frontends.cxx.kinds import (
    BOOL,
    BRACES,
    CONSTANT,
    DEPENDENT,
    INT,
    NULLPTR,
    PLACEHOLDER,
    UNKNOWN_TYPE,
    Constant,
    constant_in,
    constant_type,
    contains,
    is_dependent,
    reference_to,
)
from asspace.frontends.cxx.scopes import Bound, Meaning, Scope, Variable
from asspace.frontends.cxx.syntax import Node
from asspace.ir import tree
from asspace.ir.graph import PROBE, BuildConstant, Static
from asspace.ir.tree import Expr
from asspace.model import spaces
from asspace.model.arithmetic import component_type
from asspace.model.spaces import DEFAULT, GLOBAL, LOCAL
from asspace.model.spelling import spell
from asspace.model.tokens import looks_like_macro
from asspace.model.types import (
    ANYTHING,
    CONST,
    FLOAT,
    INTEGER,
    POINTER,
    RECORD,
    REFERENCE,
    SAMPLER,
    UNKNOWN,
    VECTOR,
    Type,
    array_of,
    pointer_to,
)

NAMES = frozenset({"identifier", "qualified_identifier", "template_function", "type_identifier", "template_type"})
_INTEGER = re.compile(r"(-?)(?:0([xXbB])([0-9a-fA-F]{1,64})|(\d{1,30}))([uUlLzZ]*)")
_ESCAPE = re.compile(r"\\(?:x[0-9a-fA-F]+|[0-7]{1,3}|.)")


def evaluate(frame: Frame, node: Node) -> Operand:
    return _evaluators().get(node.kind, _not_understood)(frame, node)


def constant(node: Node, scope: Scope) -> Constant | None:
    return evaluate(Frame(scope), node).constant


def decltype(node: Node, scope: Scope) -> Type:
    """Or GNU's `typeof`, which never makes a reference."""
    inner = node.children[0]
    operand = evaluate(Frame(scope), inner)
    is_gnu = node.word != "decltype"
    type_ = operand.type if is_gnu else declared_type_of(operand)
    if type_.kind == UNKNOWN or contains(type_, PLACEHOLDER):
        return UNKNOWN_TYPE
    return type_ if type_.kind == REFERENCE else type_.named(f"{'typeof ' if is_gnu else 'decltype'}({printed(inner)})")


def declared_type_of(operand: Operand) -> Type:
    """That of a name or a member as it was declared, and a reference for any other lvalue."""
    kind, type_ = operand.node.kind, operand.type
    if operand.variable and kind in NAMES:
        return operand.variable.type
    if type_.kind == UNKNOWN:
        return UNKNOWN_TYPE
    if kind == "field_expression":
        return type_.in_space(DEFAULT)
    return reference_to(type_) if operand.is_lvalue and kind not in NAMES else type_


def printed(node: Node) -> str:
    """Clang puts spaces around a binary operator, and no others."""
    if node.kind == "binary_expression":
        return f"{printed(node['left'])} {node['operator'].word} {printed(node['right'])}"
    return "".join(node.words).replace(",", ", ")


@cache
def _evaluators() -> dict[str, Callable[[Frame, Node], Operand]]:
    return {
        **dict.fromkeys(NAMES, _name),
        **dict.fromkeys(("string_literal", "concatenated_string"), _string),
        **dict.fromkeys(("sizeof_expression", "alignof_expression", "offsetof_expression"), _size),
        **dict.fromkeys(("requires_expression", "user_defined_literal"), lambda _, node: Operand(node)),
        "number_literal": _number,
        "char_literal": lambda _, node: Operand(node, Type(INTEGER, "char")),
        "true": lambda _, node: Operand(node, BOOL, 1, constant=1),
        "false": lambda _, node: Operand(node, BOOL, 0, constant=0),
        "null": lambda _, node: Operand(node, NULLPTR, 0),
        "this": _this,
        "parenthesized_expression": _parenthesized,
        "initializer_list": _braces,
        "field_expression": _field,
        "subscript_expression": operators.subscript,
        "pointer_expression": operators.pointer,
        "unary_expression": operators.unary,
        "update_expression": operators.update,
        "binary_expression": operators.binary,
        "assignment_expression": operators.assignment,
        "conditional_expression": operators.conditional,
        "comma_expression": operators.comma,
        "cast_expression": casts.c_style,
        "call_expression": calls.call,
        "compound_literal_expression": initialization.braced_temporary,
        "new_expression": initialization.new,
        "compound_statement": statements.value_of_block,
        "lambda_expression": lambdas.closure,
    }


def _not_understood(frame: Frame, node: Node) -> Operand:
    """Folds, packs, `delete` and the like."""
    frame.forget([variable_operand(frame, node, each) for each in lambdas.variables_named(node, frame.scope)], True)
    return invalid(node)


def _number(_: Frame, node: Node) -> Operand:
    text = "".join(node.words).replace("'", "")
    if not (match := _INTEGER.fullmatch(text)):
        return Operand(node, Type(FLOAT, "float" if text[-1] in "fF" else "double"))
    sign, prefix, digits, decimal, suffix = match.groups()
    base = (16 if prefix in "xX" else 2) if prefix else 8 if decimal[0] == "0" else 10
    if any(int(digit, 16) >= base for digit in digits or decimal):
        return Operand(node)
    value = int(sign + (digits or decimal), base)
    name = ("unsigned " if "u" in suffix.lower() else "") + ("long" if "l" in suffix.lower() else "int")
    return Operand(node, Type(INTEGER, name), value, constant=value)


def _string(frame: Frame, node: Node) -> Operand:
    length = sum(len(_ESCAPE.sub(".", word).encode("utf-8", "replace")) - 2 for word in node.words) + 1
    space = frame.dialect.language.literal_space
    type_ = array_of(Type(INTEGER, "char", space=space, quals=CONST), length)
    return Operand(node, type_, Static(space or GLOBAL, "", node.span), is_lvalue=True)


def _size(frame: Frame, node: Node) -> Operand:
    """The operand is checked, but does not run."""
    if not frame.is_quiet and (value := node.get("value")):
        with frame.collect():
            evaluate(frame, value)
    return Operand(node, Type(INTEGER, "unsigned long"), tree.OperatorExpr("".join(node.words)))


def _parenthesized(frame: Frame, node: Node) -> Operand:
    operand = evaluate(frame, node.children[0])
    operand.node = node
    return operand


def _braces(frame: Frame, node: Node) -> Operand:
    items = []
    for child in node.children:
        item = evaluate(frame, child["value"] if child.kind == "initializer_pair" else child)
        if child.kind == "initializer_pair":
            is_member = len(child.children) == 2 and child.children[0].kind.startswith("field_")
            item.designator = child.children[0].words[-1] if is_member else ""
        items.append(item)
    operand = Operand(node, BRACES)
    operand.items = items
    return operand


def _this(frame: Frame, node: Node) -> Operand:
    if not frame.this:
        return Operand(node)
    frame.note_use("this", node.token)
    return Operand(node, pointer_to(frame.this.type), frame.this.term)


def _name(frame: Frame, node: Node) -> Operand:
    meaning, parts = lookup.name_meaning(node, frame.scope)
    operand = named(frame, node, meaning, parts[-1])
    frame.library.on_name(frame, operand)
    return operand


def named(frame: Frame, node: Node, meaning: Meaning, part: Part) -> Operand:
    if isinstance(meaning, Variable):
        if meaning.closure and meaning.closure is frame.closure and not meaning.is_constant:
            frame.note_use(meaning.name, node.token)
        operand = variable_operand(frame, node, meaning)
        describe(frame, operand)
        return operand
    symbol = tree.OperatorExpr("".join(node.words))
    if isinstance(meaning, Type):
        value = constant_in(meaning)
        if meaning.kind == CONSTANT:
            return Operand(node, INT, value if isinstance(value, int) else symbol, constant=value)
        return Operand(node, invalid(node).type, BuildConstant(symbol.name))
    if not isinstance(meaning, list):
        # An undefined macro in capitals is a constant by convention; any other may hide a work-item's id.
        is_constant = looks_like_macro(part.name) or node.kind != "identifier"
        is_order = part.name.startswith("memory_order_")
        return Operand(node, ANYTHING, symbol if is_order else BuildConstant(symbol.name) if is_constant else None)
    bound = meaning[-1]
    kind = bound.declared.kind
    if kind == "variable" and is_field(bound):
        frame.note_use("this", node.token)
        return field_of(
            frame, node, frame.this or Operand(node, bound.scope.owner.type if bound.scope.owner else ANYTHING), bound
        )
    if kind == "variable":
        return _static_variable(frame, node, bound, part)
    if kind == "enumerator":
        value = _enumerator(bound)
        return Operand(node, INT, value if isinstance(value, int) else symbol, constant=value)
    if kind == "function" and len(meaning) == 1 and not bound.declared.templates and not bound.scope.owner:
        return Operand(node, calls.signature(bound), is_lvalue=True)
    return Operand(node)


def _enumerator(bound: Bound) -> Constant | None:
    """One more than the one before it, unless it says otherwise."""
    earlier = [each for each in bound.declared.node["body"].children if each.row <= bound.declared.at.row]
    for steps, enumerator in enumerate(reversed(earlier)):
        if value := enumerator.get("value"):
            start = _remembered_constant((bound, "value"), value, bound.scope)
            return start + steps if isinstance(start, int) else None
    return len(earlier) - 1


def _remembered_constant(key: object, node: Node, scope: Scope) -> Constant | None:
    def work_out() -> Type | None:
        value = evaluate(Frame(scope), node.children[0] if node.kind == "initializer_list" and node.children else node)
        return None if value.constant is None else constant_type(value.constant)

    found = scope.session.remember(("constant", key), work_out)
    return constant_in(found) if isinstance(found, Type) else None


def variable_operand(frame: Frame, node: Node, variable: Variable) -> Operand:
    address: Expr = variable.memory
    if variable.frame is frame:
        address = address or variable.slot
    elif variable.closure and variable.closure is frame.closure:
        address = frame.member(frame.closure_address, frame.closure.type, variable.name, variable.type, variable.span)
    operand = _object(frame, node, variable.type, address)
    operand.variable, operand.constant, operand.casts = variable, variable.constant, variable.casts
    if variable.captured and variable.type.kind == REFERENCE and variable.captured.type.kind != REFERENCE:
        operand.is_indirect = False
    operand.is_indirect |= variable.slot is not None and variable.slot.space == LOCAL
    return operand


def describe(frame: Frame, operand: Operand) -> None:
    """If an editor asks about this name, gives its declaration and asks the analysis where it points."""
    probe, token = frame.session.surroundings.probe, operand.node.token
    if not (probe and operand.variable and token.file == probe[0] and token.start <= probe[1] < token.end):
        return
    type_ = operand.variable.type
    if not contains(type_):
        frame.session.hover = spell(type_, frame.dialect, token.value)
    if frame.tree_type(type_).kind == POINTER:
        pointer = operand.term if type_.kind == REFERENCE else frame.read(operand)
        frame.claim(tree.ClaimStmt(PROBE, pointer, (), token.span()))


def _object(frame: Frame, node: Node, type_: Type, address: Expr) -> Operand:
    """A reference holds the address of what it names."""
    if type_.kind == REFERENCE:
        target = frame.load(address, type_, node.span)
        return Operand(node, type_.pointee, target, is_lvalue=True, is_indirect=True)
    return Operand(node, type_, address, is_lvalue=True, is_indirect=type_.space in (GLOBAL, LOCAL))


def _static_variable(frame: Frame, node: Node, bound: Bound, part: Part) -> Operand:
    declared, scope = bound
    if declared.templates:
        if len(frame.session.declared(declared.name, declared.namespace)) > 1 or not part.arguments:
            return Operand(node)
        scope = templates.with_arguments(declared, scope, templates.arguments_of(part.arguments, frame.scope))
    key = (bound, templates.bound_arguments(declared, scope))
    value = initialization.initializer_of(declared.node, declared.declarator)
    static_space = frame.dialect.language.static_space

    def work_out() -> Type:
        type_ = typenames.declared_type(declared.node, declared.declarator, scope)
        if value and contains(type_, PLACEHOLDER):
            source = evaluate(Frame(scope), value)
            type_ = templates.replace_auto(type_, source.type, source.is_lvalue, scope)
        return type_.in_space(type_.space or (spaces.CONSTANT if type_.kind == SAMPLER else static_space))

    type_ = frame.session.remember(key, work_out)
    type_ = type_ if isinstance(type_, Type) else ANYTHING
    if static_space and _is_dropped(type_, bool(value) or "extern" in declared.specifiers):
        return invalid(node)
    operand = _object(frame, node, type_, static_memory(type_, declared.name, declared.at))
    if value and (type_.quals & CONST or type_.space == spaces.CONSTANT):
        operand.constant = _remembered_constant(key, value, scope)
        if type_.kind == INTEGER and operand.constant is None:
            return Operand(node, type_.unqualified(), tree.OperatorExpr(declared.name))
    return operand


def _is_dropped(type_: Type, has_value: bool) -> bool:
    """Whether Clang has refused a variable of program scope."""
    if type_.space == spaces.CONSTANT:
        return not has_value and type_.element.kind not in (RECORD, UNKNOWN)
    return type_.space not in (GLOBAL, spaces.UNKNOWN)


def static_memory(type_: Type, name: str, at: Node) -> Static | None:
    """SYCL keeps constants in global memory."""
    return None if type_.space == spaces.UNKNOWN else Static(type_.space or GLOBAL, name, at.token.span())


def is_field(bound: Bound) -> bool:
    declared = bound.declared
    return bool(bound.scope.owner) and declared.kind == "variable" and "static" not in declared.specifiers


def field_type(bound: Bound) -> Type:
    declared, scope = bound
    type_ = scope.session.remember(bound, lambda: typenames.declared_type(declared.node, declared.declarator, scope))
    is_valid = isinstance(type_, Type) and type_.space in (DEFAULT, spaces.UNKNOWN)
    return type_ if isinstance(type_, Type) and is_valid else ANYTHING


def field_of(frame: Frame, node: Node, whole: Operand, bound: Bound) -> Operand:
    """A member has the space and the qualifiers of its object."""
    type_ = field_type(bound)
    if type_.kind != REFERENCE:
        quals = type_.quals | (0 if "mutable" in bound.declared.specifiers else whole.type.quals)
        type_ = type_.qualified(type_.space if type_.kind == UNKNOWN else whole.type.space, quals)
    return _part(frame, node, whole, bound.declared.name, type_)


def _part(frame: Frame, node: Node, whole: Operand, name: str, type_: Type) -> Operand:
    address = frame.address(whole) if not whole.is_lvalue else whole.term
    operand = _object(
        frame, node, type_, frame.member(address, whole.type, name, type_, node.text.tokens[node.last_row].span())
    )
    operand.is_indirect = whole.is_indirect or type_.kind == REFERENCE
    return operand


def subject_of(frame: Frame, node: Node) -> Operand:
    """The object on the left of `.` or `->`."""
    whole = evaluate(frame, node["argument"])
    if node.text.rows[node["argument"].last_row + 1] != "->":
        return whole
    if whole.node.kind == "this" and frame.this:
        return Operand(whole.node, frame.this.type, frame.this.term, is_lvalue=True)
    if isinstance(lookup.member(whole.type, "operator->", frame.session), list):
        whole = calls.implicit_call(frame, whole, "operator->")
    return operators.dereferenced(frame, whole.node, whole)


def _field(frame: Frame, node: Node) -> Operand:
    whole = subject_of(frame, node)
    name = parts_of(node["field"])[-1]
    type_ = whole.type
    meaning = lookup.member(type_, name.name, frame.session) if type_.kind == RECORD else None
    if isinstance(meaning, list) and is_field(meaning[0]):
        operand = field_of(frame, node, whole, meaning[0])
        frame.library.on_name(frame, operand)
        return operand
    if isinstance(meaning, list):
        return named(frame, node, meaning, name)
    if type_.kind == VECTOR:
        component = component_type(type_, name.name).qualified(type_.space, type_.quals)
        return _part(frame, node, whole, name.name, component)
    if type_.kind == POINTER or type_.role:
        return Operand(node)
    unknown = ANYTHING._replace(
        unknown_kind=DEPENDENT if is_dependent(type_) else type_.unknown_kind, quals=type_.quals
    )
    return _part(frame, node, whole, name.name, unknown)
