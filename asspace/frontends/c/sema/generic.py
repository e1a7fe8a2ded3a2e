"""Notices code that may stop compiling when unqualified pointers become generic, as they do in OpenCL C 2.0.

Without a generic space, `int *` and `private int *` are one type. With it they differ, and so do `int *p` and the
parameter `int p[4]`, which stays private. This only raises a suspicion, which a check under 2.0 then settles.
"""

from pycparser import c_ast

from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.syntax.nodes import Node
from asspace.model.spaces import PRIVATE
from asspace.model.types import ARRAY, FUNCTION, POINTER, VOID, Type


def suspect_conversion(cx: Context, node: Node, source: Type, target: Type) -> None:
    if source.kind in (POINTER, ARRAY) and target.pointee.space == PRIVATE and not target.is_deduced:
        cx.suspects_generic |= becomes_generic(cx, node)
    if source.base and source.base.kind == POINTER:
        suspect_mismatch(cx, source.base, target.pointee)


def suspect_null(cx: Context, target: Type) -> None:
    """Notes a cast of an integer to `private void *`. It can be a null constant only where private is the default."""
    cx.suspects_generic |= target.pointee.kind == VOID and target.pointee.space == PRIVATE and not target.is_deduced


def suspect_mismatch(cx: Context, one: Type, other: Type) -> None:
    """Notes two types that must be the same, but agree only because one has a deduced space."""
    if one.kind == other.kind and one.kind in (POINTER, ARRAY, FUNCTION):
        cx.suspects_generic |= one.is_deduced != other.is_deduced and one.pointee.space == other.pointee.space
        for mine, theirs in zip((one.pointee, *one.params), (other.pointee, *other.params), strict=False):
            suspect_mismatch(cx, mine, theirs)


def becomes_generic(cx: Context, pointer: Node) -> bool:
    """Whether an expression may point into the generic space, where there is one."""
    type_ = cx.type_of(pointer)
    if type_.kind == ARRAY:
        return _is_behind_generic(cx, pointer)
    if isinstance(pointer, c_ast.UnaryOp) and pointer.op == "&":
        return _is_behind_generic(cx, pointer.expr)
    if type_.kind == POINTER and isinstance(pointer, c_ast.BinaryOp | c_ast.TernaryOp | c_ast.ExprList):
        return any(becomes_generic(cx, operand) for operand in pointer)
    return type_.is_deduced


def _is_behind_generic(cx: Context, lvalue: Node) -> bool:
    if isinstance(lvalue, c_ast.StructRef) and lvalue.type == ".":
        return _is_behind_generic(cx, lvalue.name)
    if isinstance(lvalue, c_ast.StructRef):
        return becomes_generic(cx, lvalue.name)
    if isinstance(lvalue, c_ast.ArrayRef):
        return becomes_generic(cx, lvalue.name) or becomes_generic(cx, lvalue.subscript)
    return isinstance(lvalue, c_ast.UnaryOp) and lvalue.op == "*" and becomes_generic(cx, lvalue.expr)
