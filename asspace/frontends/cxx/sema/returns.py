"""`return`, and the result type that it deduces."""

from __future__ import annotations

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import (
    AUTO,
    BRACES,
    DECLTYPE_AUTO,
    NULLPTR,
    PLACEHOLDER,
    UNKNOWN_TYPE,
    contains,
)
from asspace.frontends.cxx.context.recovery import Dependence
from asspace.frontends.cxx.context.scopes import Instance
from asspace.frontends.cxx.sema import (
    initialization,
    typenames,
)
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import deduction
from asspace.ir import tree
from asspace.model.cxx_sites import ConflictForm, TypeConflict
from asspace.model.types import ANYTHING, POINTER, RECORD, Type


def statement(frame: Frame, node: Node) -> None:
    instance = frame.instance
    if not node.children or instance is None:
        frame.statements.append(tree.ReturnStmt(None, ANYTHING, node.span))
        return
    source = frame.evaluate(node.children[0])
    declared = instance.type.pointee
    if contains(declared, PLACEHOLDER):
        if source.type == BRACES:
            declared = UNKNOWN_TYPE
        elif declared == DECLTYPE_AUTO and source.is_lvalue:
            declared = typenames.declared_type_of(source)
        else:
            declared = deduction.replace_auto(declared, source.type, source.is_lvalue, frame.scope)
        instance.result = _deduced_result(frame, node, instance, declared)
        if declared == UNKNOWN_TYPE and (source.type == BRACES or instance.type.pointee == DECLTYPE_AUTO):
            source = Operand(source.node)
    value = initialization.converted(frame, source, declared, "return", source.node.token)
    frame.is_quiet |= frame.has_failed and frame.is_instantiated
    frame.needs_analysis |= frame.in_kernel and declared.kind == POINTER
    source.test_for_null()  # The caller may test the result.
    frame.statements.append(tree.ReturnStmt(value, frame.tree_type(declared), source.node.span))


def _deduced_result(frame: Frame, node: Node, instance: Instance, type_: Type) -> Type:
    """Every `return` must give the same type. After an error, Clang does not check the function's calls."""
    previous, declared = instance.result, instance.declared
    is_first = contains(previous, PLACEHOLDER)
    has_error = frame.dependence and (frame.rejections or not (frame.dependence == Dependence.TYPE or frame.is_pattern))
    is_valid = not has_error and declared not in frame.state.faults.functions
    # A `return` that an `if constexpr` discards takes no part.
    is_compared = not (is_first or frame.dependence or frame.is_pattern or "constexpr" in declared.words)
    if is_valid and is_compared and instance.type.pointee == AUTO:
        is_implicit = instance.closure and not (declared.function and declared.function.child("trailing_return_type"))
        form: ConflictForm = "lambda-result" if is_implicit else "auto-result"
        is_valid = frame.judge(TypeConflict(node.token, form, "auto", type_, previous, declared.at.token))
    if not is_valid and not (frame.is_instantiated and (declared.templates or not instance.closure)):
        frame.state.faults.functions.add(declared)
    if frame.undecided_tests and NULLPTR in (previous, type_) and RECORD in (previous.kind, type_.kind):
        return type_ if previous == NULLPTR else previous  # The null is a placeholder that nothing can use.
    return type_ if is_valid and (is_first or previous == type_ or not frame.undecided_tests) else UNKNOWN_TYPE
