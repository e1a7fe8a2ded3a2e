"""Calls with a set of candidates: reports those that resolve to none, and follows the others into their callee."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import zip_longest
from typing import Final

from asspace.analysis.pointers.alternatives import ALTERNATIVE
from asspace.dialects.cxx_functions import PROTOCOL
from asspace.frontends.cxx.context.frames import Frame, Operand, invalid
from asspace.frontends.cxx.context.interface import Callee
from asspace.frontends.cxx.context.kinds import (
    INT,
    NUMBERS,
    PLACEHOLDER,
    UNKNOWN_TYPE,
    as_value,
    canonical,
    contains,
    is_dependent,
    reference_to,
    referent,
)
from asspace.frontends.cxx.context.recovery import Dependence
from asspace.frontends.cxx.context.scopes import Bound, Overload, Resolution
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.sema import (
    conditions,
    constants,
    failures,
    initialization,
    known_calls,
    lookup,
    omissions,
    overloads,
)
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import classes, definitions, instances, signatures
from asspace.frontends.ranking import Rank
from asspace.ir import tree
from asspace.ir.graph import BuildConstant
from asspace.ir.tree import Expr
from asspace.model.cxx_sites import CallForm, ObjectArgument
from asspace.model.integers import COMPARISONS
from asspace.model.tokens import Token
from asspace.model.types import (
    ANYTHING,
    ARRAY,
    FUNCTION,
    INTEGER,
    POINTER,
    RECORD,
    REFERENCE,
    UNKNOWN,
    VOID,
    Type,
    pointer_to,
)

_MAX_ALTERNATIVES: Final = 16
"""How many functions one call is followed into, where it is not known which is meant."""
_TOO_MANY: Final = "too many overloads may be meant"
_UNARY_FORMS: Final[dict[str, CallForm]] = {"++": "increment", "--": "decrement", "*": "indirection", "->": "operator"}
_MEMBERS_ONLY: Final = ("=", "[]", "->")


def implicit_call(frame: Frame, subject: Operand, name: str, at: Token) -> Operand:
    """An implicit call of a member without arguments, such as `begin` in a range-based `for`."""
    if not (found := lookup.class_members(subject.type, name, frame.state)):
        return invalid(subject.node)
    this = signatures.object_type(found[0], signatures.pattern_of(found[0])) if len(found) == 1 else None
    if this and not frame.judge(ObjectArgument(at, subject.type, failures.named_like(this, subject.type))):
        return invalid(subject.node)
    return invoke(frame, Callee(subject.node, at, "member", name, found, subject, is_closed=False), ())


def call_operators(frame: Frame, type_: Type) -> list[Bound]:
    if closure := frame.state.closures.get(type_.key):
        return [Bound(closure.declared, closure.scope)]
    return lookup.class_members(type_, "operator()", frame.state)


def call_object(frame: Frame, node: Node, subject: Operand, arguments: Sequence[Operand]) -> Operand:
    candidates = call_operators(frame, subject.type)
    if not candidates:
        return unknown_call(frame, node, [subject, *arguments])
    return invoke(frame, Callee(node, node.token, "object", "operator()", candidates, subject), arguments)


def overloaded(frame: Frame, node: Node, sign: str, operands: Sequence[Operand], at: Token) -> Operand:
    """An operator on a class. A postfix `++` or `--` has a second argument, which is 0."""
    subject, *arguments = operands
    if subject.type.role and (result := frame.library.operator(frame, node, sign, operands)):
        return result
    name, state, types = f"operator{sign}", frame.state, [each.type for each in operands]
    found = lookup.class_members(subject.type, name, state)
    others = [] if sign in _MEMBERS_ONLY else _non_members(frame, name, types)
    if not (found or others):
        frame.forget(operands)
        return Operand(node)
    if node.kind == "update_expression" and node.word != sign and not arguments:
        arguments = [Operand(node, INT, 0, constant=0)]
    form = operator_form(node, sign, len(operands))
    is_closed = not frame.is_quiet and all(_has_known_operators(each, form, state) for each in types)
    if is_closed and sign in COMPARISONS and not frame.dialect.is_opencl:  # C++20 rewrites comparisons.
        is_closed = sign == "==" and not may_be_overloaded(frame, sign, operands[::-1])
    return invoke(frame, Callee(node, at, form, sign, found, subject, None, is_closed, False, others), arguments)


def operator_form(node: Node, sign: str, count: int) -> CallForm:
    if count == 1:
        return _UNARY_FORMS.get(sign, "unary")
    return "subscript" if sign == "[]" else "operator" if node.kind == "assignment_expression" else "operands"


def may_be_overloaded(frame: Frame, sign: str, operands: Sequence[Operand]) -> bool:
    """Whether a declared operator may take these operands."""
    resolution = _resolved_operator(frame, sign, operands)
    return bool(resolution.best or resolution.untried)


def has_own_operator(frame: Frame, sign: str, operands: Sequence[Operand]) -> bool:
    """Whether one of those may take an operand as the class that it is, and so fits better than a built-in one."""
    resolution = _resolved_operator(frame, sign, operands)
    return bool(resolution.untried) or any(_takes_a_class(choice, operands) for choice in resolution.best)


def _resolved_operator(frame: Frame, sign: str, operands: Sequence[Operand]) -> Resolution:
    name, types = f"operator{sign}", [each.type for each in operands]
    others = [] if sign in _MEMBERS_ONLY else _non_members(frame, name, types)
    return overloads.resolve_operator(lookup.class_members(types[0], name, frame.state), others, operands)


def _non_members(frame: Frame, name: str, types: Sequence[Type]) -> list[Bound]:
    outside = frame.state.namespace(frame.scope.enclosing_namespace())
    found = lookup.visible(lookup.functions_in(lookup.unqualified(name, outside)), frame.instance)
    return found + lookup.associated(name, types, frame.state)


def _has_known_operators(type_: Type, form: CallForm, state: SectionState) -> bool:
    """A conversion that the object can call may lead to a built-in operator. To assign, it must give a reference."""
    if type_.kind != RECORD:
        return type_.kind != UNKNOWN
    class_ = classes.class_of(type_, state)
    if not (class_ and lookup.is_closed(class_)):
        return False
    usable = overloads.resolve(lookup.conversion_functions(class_), type_, None, ()).best
    return not any(form != "operator" or each.type.pointee.kind in (REFERENCE, UNKNOWN) for each in usable)


def invoke(frame: Frame, callee: Callee, arguments: Sequence[Operand]) -> Operand:
    if frame.dependence >= Dependence.TYPE and not frame.is_quiet:
        with frame.quietly():
            return invoke(frame, callee, arguments)
    node, subject = callee.node, callee.subject
    operands = [*filter(None, [subject]), *arguments]
    if callee.non_members:
        resolution = overloads.resolve_operator(callee.candidates, callee.non_members, operands)
        if not callee.is_closed and not all(_takes_a_class(choice, operands) for choice in resolution.best):
            resolution = Resolution((), ())
    else:
        resolution = overloads.resolve(callee.candidates, subject.type if subject else None, callee.explicit, arguments)
    if resolution.untried:
        untried, caller = (bound.declared for bound in resolution.untried), frame.instance
        if first := next((each for each in untried if caller and frame.library.matters(each, caller)), None):
            frame.state.gaps.append(instances.unfollowed(node, first, _TOO_MANY))
        is_harmless = known_calls.only_compute(frame, callee.candidates, operands)
        return unknown_call(frame, node, operands, may_be_macro=is_harmless)
    rejections = frame.rejections
    if not frame.is_quiet and failures.fails(frame, callee, resolution, arguments):
        return failures.recovered(frame, callee, resolution) if frame.rejections > rejections else invalid(node)
    choices = _definitions(frame, resolution.best)
    if len(choices) == 1:
        return _call_choice(frame, callee, choices[0], arguments)
    caller = frame.instance
    if len(choices) > _MAX_ALTERNATIVES:
        instances.report_unfollowed(frame, node, choices, _TOO_MANY)
    elif caller and any(frame.library.follows(choice, caller, operands) for choice in choices):
        return _call_each(frame, callee, choices, arguments)
    elif caller and caller.is_device and not (choices or caller.is_tentative or frame.undecided_tests):
        misread = [each for each in resolution.rejected if max(each.fits) == Rank.IMPOSSIBLE and not callee.non_members]
        instances.report_unfollowed(frame, node, misread, "no overload is known to take these arguments")
    frame.library.on_unresolved(frame, node, resolution, arguments)
    results = {choice.type.pointee for choice in choices}
    if callee.non_members:
        frame.forget(operands)
        result = Operand(node)
    else:
        meant = [*callee.candidates, *(choice.definition for choice in choices if choice.definition)]
        result = unknown_call(frame, node, operands, may_be_macro=known_calls.only_compute(frame, meant, operands))
    is_plain = len(results) == 1 and not contains(only := results.pop(), PLACEHOLDER)
    return result_of(node, only, unknown_result(frame, node, only)) if is_plain and callee.is_closed else result


def _takes_a_class(operator: Overload, operands: Sequence[Operand]) -> bool:
    """Whether an operand is of the class that it asks for. If not, an operator that is not known may fit better."""
    return any(
        operand.type.kind == RECORD and (rank <= Rank.CONVERTED or operand.type.traits == referent(target).traits)
        for operand, rank, target in zip(operands, operator.fits, operator.targets, strict=False)
    )


def _definitions(frame: Frame, best: Sequence[Overload]) -> list[Overload]:
    """Each function that a call may run. Device code calls no function of the host."""
    if len(best) > 1 and frame.instance and frame.instance.is_device:
        best = [each for each in best if frame.library.is_device_code(each, frame.instance, False)] or best
    found = [(choice, definition) for choice in best for definition in definitions.of(choice)]
    if len(found) > 1:  # A template that is only declared would not link.
        found = [each for each in found if each[1].declared.body or not instances.is_template(each[0])] or found
    if 1 < len(found) <= _MAX_ALTERNATIVES:
        found = [each for each in found if not conditions.cannot_compile(each[1])] or found
    return [choice._replace(definition=definition) for choice, definition in found]


def _call_each(frame: Frame, callee: Callee, choices: Sequence[Overload], arguments: Sequence[Operand]) -> Operand:
    """Which of them is meant is a constant that is not known, as the condition of an `if constexpr` may be."""
    node = callee.node
    branches: list[tuple[Expr, list[tree.Stmt]]] = []
    results = []
    with frame.undecided(True):
        for choice in choices:
            with frame.collect() as statements:
                results.append(_call_choice(frame, callee, choice, arguments, is_tentative=True))
            branches.append((BuildConstant(f"{ALTERNATIVE}{len(branches)} at {node.span.start}"), statements))
    first = results[0]
    is_alike = all(
        each.is_lvalue == first.is_lvalue and canonical(each.type) == canonical(first.type) for each in results
    )
    type_ = UNKNOWN_TYPE if not is_alike else reference_to(first.type) if first.is_lvalue else first.type
    slot = None if type_.kind in (VOID, UNKNOWN) else frame.temporary(None, type_, node.span)
    for (_, statements), result in zip(branches, results, strict=True) if slot else ():
        with frame.collect(statements):
            frame.store(slot, type_, result.term, node.span)
    frame.statements.append(tree.IfStmt(branches[:-1], branches[-1][1]))
    result = result_of(node, type_, frame.load(slot, type_, node.span) if slot else None)
    result.constant = first.constant if all(each.constant == first.constant for each in results) else None
    return result


def _call_choice(
    frame: Frame, callee: Callee, choice: Overload, arguments: Sequence[Operand], *, is_tentative: bool = False
) -> Operand:
    node, subject = callee.node, callee.subject
    if subject and choice.bound in callee.non_members:
        arguments = [subject, *arguments]
        subject = None
    given = overloads.aligned(arguments, choice.type.params)
    assert choice.definition is not None
    for declared, _ in (choice.bound, choice.definition) if frame.dialect.language.needs_pointee_space else ():
        for written, parameter, argument in zip(declared.parameters, choice.type.params, given, strict=False):
            omissions.note_source(written, parameter, argument.type, frame.state)
    is_virtual = _may_run_an_override(callee, choice)
    constant = None if is_virtual else constants.result_of(choice, choice.definition, arguments)
    # A viable call can still fail: on an ambiguous conversion function, or a temporary for a reference to a space.
    is_certain = callee.is_closed and not is_tentative and max(choice.fits) <= Rank.BY_USER
    with nullcontext() if is_certain else frame.quietly():
        values = [
            initialization.converted(frame, argument, parameter, "pass", argument.node.token)
            for argument, parameter in zip(given, choice.type.params, strict=False)
        ]
    instance = instances.follow(
        frame, node, choice, [subject, *arguments] if subject else arguments, is_tentative=is_tentative
    )
    if instance and instance.closure and instance.closure.is_instantiated and not frame.is_quiet:
        frame.state.sema.read_body(instance)  # Clang instantiates a lambda as part of its expression.
        frame.has_failed |= instance.declared in frame.state.faults.functions
    result = instance.result if instance else choice.type.pointee
    result = UNKNOWN_TYPE if contains(result, PLACEHOLDER) else result
    if constant is not None:
        type_ = INT if result.kind == UNKNOWN else as_value(referent(result))
        return Operand(node, type_, constant if isinstance(constant, int) else None, constant=constant)
    parameters = [frame.tree_type(parameter) for parameter in choice.type.params]
    values += [_default_number(choice, position) for position in range(len(values), len(parameters))]
    passed = [tree.Actual(value, parameter, node.span) for value, parameter in zip_longest(values, parameters)]
    for position, (argument, parameter) in enumerate(zip(given, choice.type.params, strict=False)):
        if parameter.kind == POINTER and argument.type.kind in (POINTER, ARRAY):
            passed[position] = passed[position]._replace(type=argument.type)
    if this := signatures.object_type(choice.bound, choice.type):
        parameters.insert(0, pointer_to(this))
        passed.insert(0, tree.Actual(frame.address(subject) if subject else None, parameters[0], node.span))
    frame.forget(arguments[len(given) :])
    if instance is None or is_virtual:
        opaque = tree.OpaqueCallExpr("any", passed, frame.tree_type(result), node.span)
        if choice.definition.declared.body and not (frame.in_kernel and known_calls.names_a_wait(choice.definition)):
            is_plain = all(parameter.kind in NUMBERS for parameter in parameters)
            like = "" if is_virtual else instances.stand_in(frame, choice)
            opaque = opaque._replace(callee="plain" if is_plain else "any", like=like)
        return result_of(node, result, frame.save(opaque))
    frame.callees.append(instance.key)
    is_launch = frame.library.on_call(frame, node, instance)
    function = Type(FUNCTION, base=frame.tree_type(result), params=tuple(parameters))
    blames_callee = not any(map(_may_be_pointer, choice.type.params))
    call = tree.CallExpr(instance.key, passed, function, node.span, detached=is_launch, blames_callee=blames_callee)
    return result_of(node, result, frame.save(call))


def _may_run_an_override(callee: Callee, choice: Overload) -> bool:
    """Whether a call is virtual, and on an object whose own class is not known."""
    declared, function = choice.bound.declared, callee.node.get("function")
    if not (callee.subject and callee.subject.is_indirect and declared.function):
        return False
    marks = declared.function.words[-3:]
    is_qualified = function is not None and function.words[-2:-1] == ["::"]
    return ("virtual" in declared.words or "override" in marks) and not ("final" in marks or is_qualified)


def _default_number(choice: Overload, position: int) -> int | None:
    """The default argument of a parameter, if it is an integer constant."""
    declared = choice.bound.declared.parameters
    is_aligned = len(declared) == len(choice.type.params) and choice.type.params[position].kind == INTEGER
    default = declared[position].get("default_value") if is_aligned else None
    value = Frame(choice.scope).evaluate(default).constant if default else None
    return value if isinstance(value, int) else None


def _may_be_pointer(parameter: Type) -> bool:
    return parameter.kind in (POINTER, UNKNOWN) or (parameter.kind == REFERENCE and not parameter.pointee.role)


def unknown_result(frame: Frame, node: Node, type_: Type) -> Expr:
    return tree.OpaqueCallExpr("plain", (), frame.tree_type(type_), node.span)


def result_of(node: Node, type_: Type, term: Expr) -> Operand:
    if type_.kind == REFERENCE:
        result = Operand(node, type_.pointee, term, is_lvalue=True, is_indirect=True)
        result.is_xvalue = type_.name == "&&"
        return result
    return Operand(node, type_ if type_.kind in (RECORD, UNKNOWN) else as_value(type_), term)


def unknown_call(
    frame: Frame, node: Node, operands: Sequence[Operand], *, may_be_macro: bool = False, may_wait: bool = True
) -> Operand:
    """A lambda that device code hands to an unknown function is taken to be called there."""
    for operand in operands:
        closure = frame.state.closures.get(operand.type.key)
        if closure and frame.instance and frame.instance.is_device and operand.node.kind == "lambda_expression":
            with frame.quietly():
                call_object(frame, operand.node, operand, [invalid(node)] * len(closure.declared.parameters))
    for operand in operands if may_be_macro else ():
        operand.test_for_null()  # The macro may be an assertion.
    if frame.in_kernel and node.kind == "call_expression" and PROTOCOL.search("".join(node["function"].words)):
        frame.statements.append(tree.WaitStmt("signal", "", node.span))
    arguments = frame.unknown_arguments(operands)
    type_ = UNKNOWN_TYPE if any(is_dependent(operand.type) for operand in operands) else ANYTHING
    if may_be_macro:
        return Operand(node, type_, frame.save(tree.OpaqueCallExpr("undeclared", arguments, ANYTHING, node.span)))
    frame.statements.append(tree.OpaqueCallExpr("any" if may_wait else "plain", arguments, ANYTHING, node.span))
    return Operand(node, type_)
