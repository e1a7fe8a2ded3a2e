"""Calls of the user's functions, of blocks and of built-ins."""

from collections.abc import Sequence

from pycparser import c_ast

from asspace.frontends.c.sema import symbols
from asspace.frontends.c.sema.constants import is_null
from asspace.frontends.c.sema.context import TYPERS, Context, typer
from asspace.frontends.c.sema.conversions import convert
from asspace.frontends.c.sema.expressions import as_value
from asspace.frontends.c.sema.generic import becomes_generic
from asspace.frontends.c.sema.overloads import resolve
from asspace.frontends.c.sema.source_text import first_token, written
from asspace.frontends.c.sema.symbols import INVALID, Symbol
from asspace.frontends.c.sema.unjudged import is_undecided, note_unjudged
from asspace.frontends.c.syntax.nodes import BlockLiteral, Node, TypeName
from asspace.model import spaces
from asspace.model.arithmetic import NUMBERS
from asspace.model.builtins import Builtin, named_type
from asspace.model.sites import Argument, BuiltinCall, FailedCall, Printed, Printing
from asspace.model.types import ANYTHING, ARRAY, BLOCK, FUNCTION, POINTER, QUALIFIER_BITS, Type, pointer_to


@typer
def _call(cx: Context, node: c_ast.FuncCall) -> Type:
    callee = TYPERS[node.name.__class__](cx, node.name)
    symbol = cx.symbols.get(node.name)
    failures = cx.failed_casts
    arguments = [TYPERS[argument.__class__](cx, argument) for argument in node.args]
    cx.failed_casts = failures
    if callee is INVALID or INVALID in arguments:
        type_ = INVALID
    elif symbol and symbol.overloads:
        type_ = _call_overloaded(cx, node, symbol, arguments)
    elif symbol and symbol.kind == symbols.FUNCTION:
        type_ = _call_function(cx, node, symbol.type, arguments, symbol)
    elif symbol is None and type(node.name) is c_ast.ID:
        type_ = _call_undeclared(cx, node, node.name.name, arguments)
    else:
        type_ = _call_function(cx, node, callee.pointee if callee.kind in (BLOCK, POINTER) else callee, arguments)
    cx.types[node] = type_
    return type_


def _call_function(
    cx: Context, node: c_ast.FuncCall, function: Type, arguments: Sequence[Type], symbol: Symbol | None = None
) -> Type:
    """Checks a call's arguments and reports only the first bad one.

    If their number is wrong, one may be a macro for several.
    """
    if function.kind != FUNCTION:
        note_unjudged(cx, node, arguments)
        return ANYTHING
    if symbol:
        cx.symbols[node] = symbol
    params = function.params
    if len(arguments) == len(params) or (function.arity != "fixed" and len(arguments) > len(params)):
        for index, param in enumerate(params):
            argument = arguments[index]
            if param.kind in NUMBERS and argument.kind in NUMBERS:
                continue
            target, omitted = (param.unqualified(), cx.omitted_space(symbol, index)) if symbol else (param, None)
            if not convert(cx, "pass", node.args[index], argument, target, None, omitted):
                return INVALID
    else:
        note_unjudged(cx, node, (*arguments, *params))
    return as_value(function.pointee)


def _call_overloaded(cx: Context, node: c_ast.FuncCall, symbol: Symbol, arguments: Sequence[Type]) -> Type:
    """Resolves a call of overloads. Those of a built-in's name join a set that is not fully modelled."""
    row = cx.dialect.builtin(symbol.name)
    if row or (len(symbol.overloads) > 1 and any(map(is_undecided, arguments))):
        note_unjudged(cx, node, (*arguments, *(param for each in symbol.overloads for param in each.type.params)))
    if row and (row.overloads or row.special or len(symbol.overloads) == 1):
        return ANYTHING
    if len(symbol.overloads) == 1:
        return _call_function(cx, node, symbol.type, arguments, symbol.overloads[0])
    values = [(as_value(type_), is_null(cx, argument)) for type_, argument in zip(arguments, node.args, strict=True)]
    cx.suspects_generic |= any(becomes_generic(cx, argument) for argument in node.args)
    best, wrong_space, tied = resolve(symbol.overloads, values, cx.dialect)
    if len(best) == 1:
        cx.symbols[node] = best[0]
    if tied or (wrong_space and not best):
        types = tuple(type_ for type_, _ in values)
        cx.judge(FailedCall(first_token(cx, node), symbol.name, types, wrong_space, ambiguous=tied))
        return INVALID
    results = {as_value(function.type.pointee) for function in best}
    return results.pop() if len(results) == 1 else ANYTHING


def _call_undeclared(cx: Context, node: c_ast.FuncCall, name: str, arguments: Sequence[Type]) -> Type:
    if name == "__builtin_astype" and len(arguments) == 2:
        return _named_type(cx, node.args[1], arguments[1])
    row = cx.dialect.builtin(name)
    if row is None:
        note_unjudged(cx, node, arguments)
        return ANYTHING
    cx.needs_cl2 |= row.since >= 200
    if name == "printf" and node.args and type(text := node.args[0]) is c_ast.Constant and text.type == "string":
        cx.judge(Printing(text.value, tuple(_printed(cx, value) for value in node.args[1:])))
    if not row.is_available(cx.dialect):
        return ANYTHING
    if row.special:
        described = tuple(_describe(cx, *pair) for pair in zip(node.args, arguments, strict=True))
        if not cx.judge(BuiltinCall(node.name.coord, name, described)):
            return INVALID
    elif row.overloads and not _pointers_fit(cx, node, row, arguments):
        return INVALID
    return row.result_type(arguments, cx.dialect)


def _printed(cx: Context, node: Node) -> Printed:
    """Describes an argument of `printf`. A constant pointer may be a literal, unless it is an array or the host's."""
    type_, symbol = cx.type_of(node), cx.symbols.get(node)
    space = type_.pointee.space if type_.kind in (POINTER, ARRAY) else spaces.UNKNOWN
    is_named = symbol and (type_.kind == ARRAY or (cx.place == "kernel" and symbol.kind == symbols.PARAMETER))
    may_be_literal = (
        type(node) is c_ast.Constant or space == spaces.UNKNOWN or (space == spaces.CONSTANT and not is_named)
    )
    return Printed(first_token(cx, node), type_, may_be_literal)


def _named_type(cx: Context, node: Node, type_: Type) -> Type:
    if isinstance(node, TypeName):
        return as_value(type_)
    symbol = cx.names[node.name] if isinstance(node, c_ast.ID) else None
    return as_value(symbol.type) if symbol and symbol.kind == symbols.TYPEDEF else ANYTHING


def _describe(cx: Context, node: Node, type_: Type) -> Argument:
    starts = tuple(each.coord for each in node.declarator.parameters) if isinstance(node, BlockLiteral) else ()
    return Argument(first_token(cx, node), type_, is_null(cx, node), written(cx, node), starts)


def _pointers_fit(cx: Context, node: c_ast.FuncCall, row: Builtin, arguments: Sequence[Type]) -> bool:
    """Whether some overload takes the spaces of the pointer arguments, whatever else is passed."""
    if row.only:
        return all(
            convert(cx, "pass", node.args[position], arguments[position], _declared_pointer(cx, pointee, space))
            for pointee, (position, (space,)) in zip(row.only, row.overloads[0].items(), strict=True)
            if position < len(arguments)
        )
    pointers = {
        position: argument.pointee.space
        for position, argument in enumerate(arguments)
        if argument.kind in (POINTER, ARRAY) and not is_null(cx, node.args[position])
    }
    if misfits := row.misfits(pointers, cx.dialect):
        cx.judge(FailedCall(node.name.coord, row.name, tuple(map(as_value, arguments)), misfits))
    return not misfits


def _declared_pointer(cx: Context, pointee: str, space: str) -> Type:
    qualifier, _, name = pointee.rpartition(" ")
    return pointer_to(named_type(name, cx.dialect).qualified(space, QUALIFIER_BITS.get(qualifier, 0)))
