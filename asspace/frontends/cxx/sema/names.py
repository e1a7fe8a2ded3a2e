"""The expressions that name something: a variable, a member, an enumerator or `this`."""

from __future__ import annotations

from asspace.frontends.cxx.context.frames import Frame, Operand, invalid
from asspace.frontends.cxx.context.kinds import (
    CONSTANT,
    INT,
    PLACEHOLDER,
    UNKNOWN_TYPE,
    Constant,
    as_value,
    constant_in,
    constant_type,
    contains,
    flattened,
)
from asspace.frontends.cxx.context.scopes import (
    Bound,
    LocalVariable,
    Meaning,
    NamedFunction,
    Scope,
    Trait,
    VariablePack,
)
from asspace.frontends.cxx.sema import lookup, members, typenames
from asspace.frontends.cxx.syntax.declared import NamePart, initializer_of, parts_of
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.shapes import NAMES
from asspace.frontends.cxx.templates import deduction, parameters, signatures, specializations, traits
from asspace.ir import tree
from asspace.ir.graph import PROBE, BuildConstant, Static
from asspace.ir.tree import Expr
from asspace.model import spaces
from asspace.model.spaces import GLOBAL, LOCAL
from asspace.model.spelling import spell
from asspace.model.tokens import looks_like_macro
from asspace.model.types import (
    ANYTHING,
    ARRAY,
    CONST,
    INTEGER,
    POINTER,
    RECORD,
    REFERENCE,
    SAMPLER,
    UNKNOWN,
    Type,
    pointer_to,
)


def this(frame: Frame, node: Node) -> Operand:
    if not frame.this:
        return Operand(node)
    frame.note_use("this", node.token)
    return Operand(node, pointer_to(frame.this.type), frame.this.term)


def identifier(frame: Frame, node: Node) -> Operand:
    parts = parts_of(node)
    operand = named(frame, node, lookup.meaning_of(parts, frame.scope), parts[-1])
    frame.library.on_name(frame, operand)
    return operand


def named(frame: Frame, node: Node, meaning: Meaning, part: NamePart) -> Operand:
    if isinstance(meaning, LocalVariable):
        if meaning.closure and meaning.closure is frame.closure and not meaning.is_constant:
            frame.note_use(meaning.name, node.token)
        operand = variable_operand(frame, node, meaning)
        describe(frame, operand)
        return operand
    symbol = tree.OperatorExpr("".join(node.words))
    if isinstance(meaning, Trait):
        meaning = typenames.as_type(meaning, part, frame.scope)
    if isinstance(meaning, VariablePack):
        return invalid(node)
    if isinstance(meaning, Type):
        value = constant_in(meaning)
        if meaning.kind == CONSTANT:
            return Operand(node, INT, value if isinstance(value, int) else symbol, constant=value)
        return Operand(node, UNKNOWN_TYPE, BuildConstant(symbol.name))
    if not isinstance(meaning, list):
        # An undefined macro in capitals is a constant by convention; any other may hide a work-item's id.
        is_constant = looks_like_macro(part.name) or node.kind != "identifier"
        term = BuildConstant(symbol.name, is_undeclared=True) if is_constant else None
        return Operand(node, ANYTHING, symbol if part.name.startswith("memory_order_") else term)
    bound = meaning[-1]
    kind = bound.declared.kind
    if kind == "variable" and members.is_field(bound):
        frame.note_use("this", node.token)
        whole = frame.this or Operand(node, bound.scope.owner.type if bound.scope.owner else ANYTHING)
        return field_of(frame, node, whole, bound)
    if kind == "function" and (given := _value_in_parentheses(bound)):
        return _constant(node, bound, INT, _remembered_constant(bound, given, bound.scope))
    if kind == "variable":
        chosen = _specialization(meaning, part, frame.scope) if bound.declared.templates else bound
        return _static_variable(frame, node, chosen) if chosen else Operand(node, ANYTHING, BuildConstant(symbol.name))
    if kind == "enumerator":
        return _constant(node, bound, INT, _enumerator(bound))
    return _function(frame, node, meaning, part) if kind == "function" else Operand(node)


def _value_in_parentheses(bound: Bound) -> Node | None:
    """The grammar takes `constexpr int width(height);` for a function."""
    declared, scope = bound
    if declared.body or declared.specifiers.isdisjoint(("const", "constexpr")) or len(declared.parameters) != 1:
        return None
    specifier = declared.parameters[0].get("type")
    meaning = lookup.meaning_of(parts_of(specifier), scope) if specifier and specifier.kind in NAMES else None
    if declared.function is None or not isinstance(meaning, list) or typenames.names_type(meaning):
        return None
    is_integer = typenames.declared_type(declared.node, None, scope).kind == INTEGER
    return declared.function["parameters"].as_arguments() if is_integer else None


def _constant(node: Node, bound: Bound, type_: Type, value: Constant | None) -> Operand:
    """One whose value is not known goes by its name. That of a template is known only as it is written."""
    declared, scope = bound
    if isinstance(value, int):
        return Operand(node, type_, value, constant=value)
    owner = scope.owner
    path = (*scope.enclosing_namespace(), *([owner.declared.name] if owner else []), declared.name)
    is_written = declared.templates or (owner and owner.type.params)
    return Operand(node, type_, BuildConstant("".join(node.words) if is_written else "::".join(path)))


def _function(frame: Frame, node: Node, found: list[Bound], part: NamePart) -> Operand:
    """A function's name is a constant, so that a call through a variable or a parameter can be followed."""
    if any(bound.scope.owner and "static" not in bound.declared.specifiers for bound in found):
        return Operand(node)
    explicit = tuple(parameters.arguments_of(part.arguments, frame.scope)) if part.arguments else None
    constant = frame.state.constant_for(NamedFunction(tuple(found), explicit))
    if len(found) == 1 and not found[0].declared.templates and not found[0].scope.owner:
        return Operand(node, signatures.pattern_of(found[0]), is_lvalue=True, constant=constant)
    return Operand(node, constant=constant)


def is_never_assigned(frame: Frame, variable: LocalVariable) -> bool:
    """After its declaration, as far as the text of its function shows."""
    if not frame.instance or frame.place == "program":
        return False
    assigned = frame.instance.declared.node.text.assigned
    return all(token.span() == variable.span for token in assigned.get(variable.name, ()))


def _specialization(found: list[Bound], part: NamePart, scope: Scope) -> Bound | None:
    """The instance of a variable template, if it is known which declaration applies."""
    primaries = [bound for bound in found if not parameters.specializes(bound.declared)]
    if not (primaries and part.arguments):
        return None
    arguments = parameters.arguments_of(part.arguments, scope)

    def compute() -> list[Bound]:
        complete = parameters.bound_arguments(
            primaries[-1].declared, parameters.with_arguments(*primaries[-1], arguments)
        )
        return specializations.select(primaries[-1], flattened(complete))

    chosen = scope.state.remember(("instance", primaries[-1], *arguments), compute)
    return chosen[0] if isinstance(chosen, list) and len(chosen) == 1 else None


def _enumerator(bound: Bound) -> Constant | None:
    """An enumerator without an initialiser is one more than the previous one."""
    earlier = [each for each in bound.declared.node["body"].children if each.row <= bound.declared.at.row]
    for steps, enumerator in enumerate(reversed(earlier)):
        if value := enumerator.get("value"):
            start = _remembered_constant((bound, "value"), value, bound.scope)
            return start + steps if isinstance(start, int) else None
    return len(earlier) - 1


def _remembered_constant(key: object, node: Node, scope: Scope) -> Constant | None:
    def compute() -> Type | None:
        is_list = node.kind in ("initializer_list", "argument_list") and len(node.children) == 1
        value = Frame(scope).evaluate(node.children[0] if is_list else node)
        constant = traits.constant_of(value, scope.state)
        return None if constant is None else constant_type(constant)

    found = scope.state.remember(("constant", key), compute)
    return constant_in(found) if isinstance(found, Type) else None


def variable_operand(frame: Frame, node: Node, variable: LocalVariable) -> Operand:
    address: Expr = variable.memory
    if variable.holder:
        address = frame.member(address, variable.holder, variable.name, variable.type, node.span)
    elif variable.frame is frame:
        address = address or variable.slot
    elif variable.closure and variable.closure is frame.closure:
        address = frame.member(frame.closure_address, frame.closure.type, variable.name, variable.type, variable.span)
    operand = _object(frame, node, variable.type, address)
    operand.variable, operand.constant, operand.casts = variable, variable.constant, variable.casts
    if variable.captured and variable.type.kind == REFERENCE and variable.captured.type.kind != REFERENCE:
        operand.is_indirect = False
    operand.is_indirect |= any(each.space == LOCAL for each in (variable.slot, variable.memory) if each)
    return operand


def describe(frame: Frame, operand: Operand) -> None:
    """If an editor asks about this name, records its type and asks the analysis where it points."""
    probe, token = frame.state.surroundings.probe, operand.node.token
    if not (probe and operand.variable and token.file == probe[0] and token.start <= probe[1] < token.end):
        return
    type_ = operand.variable.type
    if not contains(type_):
        frame.state.hover = spell(type_, frame.dialect, token.value)
    if frame.tree_type(type_).kind == POINTER:
        pointer = operand.term if type_.kind == REFERENCE else frame.read(operand)
        frame.claim(tree.ClaimStmt(PROBE, pointer, (), token.span()))


def _object(frame: Frame, node: Node, type_: Type, address: Expr) -> Operand:
    """A reference holds the address of what it names."""
    if type_.kind == REFERENCE:
        target = frame.load(address, type_, node.span)
        return Operand(node, type_.pointee, target, is_lvalue=True, is_indirect=True)
    return Operand(node, type_, address, is_lvalue=True, is_indirect=type_.space in (GLOBAL, LOCAL))


def _static_variable(frame: Frame, node: Node, bound: Bound) -> Operand:
    declared, scope = bound
    value = initializer_of(declared.node, declared.declarator)
    static_space = frame.dialect.language.static_space

    def compute() -> Type:
        type_ = typenames.declared_type(declared.node, declared.declarator, scope)
        if value and contains(type_, PLACEHOLDER):
            source = Frame(scope).evaluate(value)
            type_ = deduction.replace_auto(type_, source.type, source.is_lvalue, scope)
        return type_.in_space(type_.space or (spaces.CONSTANT if type_.kind == SAMPLER else static_space))

    type_ = frame.state.remember(bound, compute)
    type_ = type_ if isinstance(type_, Type) else ANYTHING
    if (
        type_.kind != ARRAY
        and type_.space == spaces.CONSTANT
        and (term := frame.library.value_from_host(frame, bound)) is not None
    ):
        return Operand(node, as_value(type_), tree.OperatorExpr("!=", (term, 0)) if type_.name == "bool" else term)
    if static_space and _is_dropped(type_, bool(value) or "extern" in declared.specifiers):
        return invalid(node)
    if (space := frame.state.static_spaces.get(bound)) is None:
        space = frame.library.memory_of(declared.node, scope, is_static=True)
        if frame.state.is_settled:
            frame.state.static_spaces[bound] = space
    memory = static_memory(type_.in_space(space or type_.space), declared.name, declared.at)
    if memory and space == LOCAL and "extern" in declared.specifiers:
        memory = memory._replace(is_dynamic=True)
    operand = _object(frame, node, type_, memory)
    operand.is_indirect |= space == LOCAL
    if value and (type_.quals & CONST or type_.space == spaces.CONSTANT):
        operand.constant = _remembered_constant(bound, value, scope)
        if type_.kind == INTEGER and operand.constant is None and not space:
            return _constant(node, bound, type_.unqualified(), None)
    return operand


def _is_dropped(type_: Type, has_value: bool) -> bool:
    """Whether Clang rejects the declaration of a program-scope variable."""
    if type_.space == spaces.CONSTANT:
        return not has_value and type_.element.kind not in (RECORD, UNKNOWN)
    return type_.space not in (GLOBAL, spaces.UNKNOWN)


def static_memory(type_: Type, name: str, at: Node) -> Static | None:
    """SYCL keeps constants in global memory."""
    return None if type_.space == spaces.UNKNOWN else Static(type_.space or GLOBAL, name, at.token.span())


def field_of(frame: Frame, node: Node, whole: Operand, bound: Bound) -> Operand:
    """A member has the space and the qualifiers of its object."""
    type_ = members.field_type(bound)
    if type_.kind != REFERENCE:
        quals = type_.quals | (0 if "mutable" in bound.declared.specifiers else whole.type.quals)
        type_ = type_.qualified(type_.space if type_.kind == UNKNOWN else whole.type.space, quals)
    return part_of(frame, node, whole, bound.declared.name, type_)


def part_of(frame: Frame, node: Node, whole: Operand, name: str, type_: Type) -> Operand:
    address = frame.address(whole) if not whole.is_lvalue else whole.term
    member = frame.member(address, whole.type, name, type_, node.text.tokens[node.last_row].span())
    operand = _object(frame, node, type_, member)
    operand.is_indirect = whole.is_indirect or type_.kind == REFERENCE
    return operand
