"""Function constants, which the host sets when it builds a pipeline, and the constants that follow from them."""

from __future__ import annotations

from asspace.frontends.cxx.context.frames import Frame
from asspace.frontends.cxx.context.scopes import Bound
from asspace.frontends.cxx.libraries.metal.kernels import attributes_of
from asspace.frontends.cxx.sema import lookup, typenames
from asspace.frontends.cxx.syntax.declared import initializer_of
from asspace.frontends.cxx.syntax.parser import Node
from asspace.ir.graph import BuildConstant
from asspace.ir.launch import HostVariable
from asspace.ir.tree import Expr


def is_function_constant(declaration: Node) -> bool:
    return "function_constant" in attributes_of(declaration)


def value_of(frame: Frame, constant: Bound) -> Expr:
    """The value of a constant that depends on a function constant, or None for any other constant.

    The initialiser is read again at each use, so that the analyses know how two such constants relate.
    """
    declared, scope = constant
    if is_function_constant(declared.node):
        name = "::".join((*scope.enclosing_namespace(), declared.name))
        is_switch = typenames.declared_type(declared.node, declared.declarator, scope).name == "bool"
        return HostVariable(name) if is_switch else BuildConstant(name)  # Like a macro, a number may be a size.
    value = initializer_of(declared.node, declared.declarator)
    if value is None or not _is_derived(constant, value):
        return None
    outer, frame.scope = frame.scope, scope
    with frame.quietly():
        term = frame.read(frame.evaluate(value))
    frame.scope = outer
    return term


def _is_derived(constant: Bound, value: Node) -> bool:
    """Whether a constant's initialiser leads to a function constant.

    Only earlier declarations count, so that a constant which names itself ends the search.
    """
    named = (lookup.unqualified(word, constant.scope) for word in value.words if word.isidentifier())
    others = [meaning[-1] for meaning in named if isinstance(meaning, list) and meaning[-1].declared.kind == "variable"]
    outline, rank = constant.declared.order
    if any(each.declared.order[0] is outline and each.declared.order[1] >= rank for each in others):
        return False
    values = ((each, initializer_of(each.declared.node, each.declared.declarator)) for each in others)
    return any(_is_derived(each, own) if own else is_function_constant(each.declared.node) for each, own in values)
