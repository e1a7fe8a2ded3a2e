"""Declarations of functions, and the bodies of functions and block literals."""

from collections.abc import Sequence
from typing import NamedTuple

from pycparser import c_ast

from asspace.frontends.c.sema import symbols
from asspace.frontends.c.sema.context import Context, typer
from asspace.frontends.c.sema.conversions import convert
from asspace.frontends.c.sema.expressions import as_value
from asspace.frontends.c.sema.generic import suspect_mismatch
from asspace.frontends.c.sema.launch import note_attributes
from asspace.frontends.c.sema.symbols import INVALID, STATIC, Symbol
from asspace.frontends.c.sema.typenames import DeclaredType, base_type, declared_type, learn_from_value
from asspace.frontends.c.syntax.nodes import BlockLiteral, Declarator, FunctionDefinition, Specifiers
from asspace.model import declarations as sites
from asspace.model.arithmetic import VOID
from asspace.model.compatibility import compatible, is_known
from asspace.model.declarations import Place
from asspace.model.diagnostics import Span
from asspace.model.sites import KernelMemory
from asspace.model.spaces import LOCAL
from asspace.model.types import ANYTHING, BLOCK, FUNCTION, UNKNOWN, Type


class TypedFunction(NamedTuple):
    node: FunctionDefinition
    symbol: Symbol
    """The function's symbol, whose type is `INVALID` if the declaration was reported and dropped."""
    parameters: Sequence[Symbol]
    place: Place


def declare_function(cx: Context, specifiers: Specifiers, declarator: Declarator, declared: DeclaredType) -> Symbol:
    """Declares a function, or adds an overload.

    Calls of a function with an invalid declaration are not checked, unless an earlier declaration is valid. A name that
    a macro or a template builds may differ each time, so it never redeclares a function.
    """
    name, at, type_ = declarator.name or "", declarator.coord, declared.type
    learn_from_value(cx, specifiers, declarator)
    if specifiers.launch_attributes:
        note_attributes(cx, name, specifiers)
    earlier = cx.names[name]
    earlier = earlier if earlier and earlier.kind == symbols.FUNCTION and name.isidentifier() else None
    overloads = list(earlier.overloads or (earlier,)) if earlier else []
    is_overloadable = bool(earlier and earlier.overloads) or _has_attribute(specifiers, declarator, "overloadable")
    same = [function for function in overloads if not is_overloadable or _same_parameters(function.type, type_)]
    previous = same[0] if same else None
    kernel = specifiers.is_kernel or bool(previous and previous.kernel)

    valid = type_ is not INVALID
    if valid:
        known = previous if previous and previous.type is not INVALID and not specifiers.unknown else None
        if known:
            suspect_mismatch(cx, known.type, type_)
        valid = cx.judge(sites.Function(at, type_, known and known.type, known and known.span))
    if kernel:
        _judge_kernel_parameters(cx, declarator)
    if not valid:
        invalid = Symbol(symbols.FUNCTION, name, INVALID, at.span())
        if earlier is None:
            cx.names.declare(name, invalid)
        return invalid

    slots = tuple(parameter.space_slots[0] if parameter.space_slots else () for parameter in declared.parameters)
    if previous:
        slots = tuple(old + new if old and new else () for old, new in zip(previous.space_slots, slots, strict=False))
        if previous.type.kind == FUNCTION and type_.arity == "unspecified" and not declared.parameters:
            type_ = previous.type
    span, index = (previous.span, previous.overload) if previous else (at.span(), len(overloads))
    symbol = Symbol(symbols.FUNCTION, name, type_, span, STATIC, None, slots, kernel, (), index)
    for position in range(len(slots) if previous else 0):
        cx.omitted_space(symbol, position)
    overloads[index : index + 1] = [symbol]
    if is_overloadable:
        cx.names.declare(name, symbol._replace(overloads=tuple(overloads)))
    elif specifiers.unknown and _is_overloaded(cx, name, type_, previous):
        cx.names.declare(name, symbol._replace(type=ANYTHING))
    else:
        cx.names.declare(name, symbol)
    return symbol


def _is_overloaded(cx: Context, name: str, type_: Type, previous: Symbol | None) -> bool:
    """Whether another function has this name. If so, an undeclared word must expand to `overloadable`."""
    if previous:
        return previous.type.kind == UNKNOWN or not _same_parameters(previous.type, type_)
    return cx.dialect.builtin(name) is not None


def _has_attribute(specifiers: Specifiers, declarator: Declarator, word: str) -> bool:
    stars = [modifier.quals for modifier in declarator.modifiers if isinstance(modifier, c_ast.PtrDecl)]
    return any(q.word == word for group in (specifiers.qualifiers, declarator.qualifiers, *stars) for q in group)


def _same_parameters(one: Type, other: Type) -> bool:
    if one.params == other.params:
        return one.arity == other.arity
    alike = len(one.params) == len(other.params) and all(map(compatible, one.params, other.params))
    return alike and one.arity == other.arity and all(map(is_known, one.params + other.params))


def _judge_kernel_parameters(cx: Context, declarator: Declarator) -> None:
    earlier: tuple[Type, ...] = ()
    for parameter in declarator.parameters:
        if symbol := cx.symbols.get(parameter.declarator):
            declared = cx.types.get(parameter.declarator, symbol.type)
            type_ = declared if symbol.type is INVALID else symbol.type
            if cx.judge(sites.KernelParameter(parameter.declarator.coord, type_, cx.layout, earlier)):
                earlier += (declared,)


def define_function(cx: Context, node: FunctionDefinition) -> TypedFunction:
    specifiers = node.specifiers
    base = base_type(cx, specifiers)
    declared = declared_type(cx, base, node.declarator)
    symbol = declare_function(cx, specifiers, node.declarator, declared)
    place: Place = "kernel" if symbol.kernel or specifiers.is_kernel else "function"
    if place == "function" and _may_be_kernel(cx, specifiers, node.declarator):
        place = "unknown"
    _type_body(cx, node, declared, place, declared.result)
    if place == "kernel" and (local := local_variables(cx)):
        sizes = tuple((each.name, span, cx.records.layouts.size(each.type) or 0) for span, each in local)
        cx.judge(KernelMemory(node.declarator.coord, sizes))
    return TypedFunction(node, symbol, declared.parameters, place)


def local_variables(cx: Context) -> list[tuple[Span, Symbol]]:
    """The current function's variables in local memory."""
    return [
        (node.coord.span(), symbol)
        for node, symbol in cx.symbols.items()
        if symbol.type.space == LOCAL and type(node) is Declarator and symbol.kind == symbols.VARIABLE
    ]


def _may_be_kernel(cx: Context, specifiers: Specifiers, declarator: Declarator) -> bool:
    """Whether a function may be a kernel: it returns void, and has an undeclared word that may be `kernel`."""
    if len(declarator.modifiers) > 1 or (specifiers.names_a_type and "void" not in specifiers.keywords):
        return False
    return not all(cx.proven(word.value) for word in specifiers.unknown)


def _type_body(
    cx: Context, node: FunctionDefinition, declared: DeclaredType, place: Place, result: Type | None
) -> Type:
    """Types the body of a function or block literal, and returns its result type."""
    outer = cx.place, cx.outermost, cx.result
    cx.names.enter()
    cx.place, cx.outermost, cx.result = place, len(cx.names.hidden), result
    for parameter in declared.parameters:
        cx.names.declare(parameter.name, parameter)
    for statement in node.body.block_items or ():
        cx.visit(statement)
    cx.names.leave()
    result = cx.result
    cx.place, cx.outermost, cx.result = outer
    return result or VOID


@typer
def _block_literal(cx: Context, node: BlockLiteral) -> Type:
    """Without an explicit result type, a block has that of its first `return`."""
    cx.needs_cl2 = True
    cx.judge(sites.OptionalSyntax(node.coord))
    specifiers, declarator = node.specifiers, node.declarator
    is_explicit = specifiers.names_a_type or bool(specifiers.unknown)
    cx.depth += 1
    declared = declared_type(cx, base_type(cx, specifiers) if is_explicit else VOID, declarator)
    function = declared.type
    if function.kind != FUNCTION and function is not INVALID:
        function = Type(FUNCTION, "", function)
    place: Place = "block" if cx.place in ("kernel", "program") else cx.place
    result = _type_body(cx, node, declared, place, (function.base or ANYTHING) if is_explicit else None)
    cx.depth -= 1
    type_ = cx.types[node] = INVALID if function is INVALID else Type(BLOCK, "", function._replace(base=result))
    return type_


@typer
def _return(cx: Context, node: c_ast.Return) -> Type:
    source = VOID if node.expr is None else cx.visit(node.expr)
    if cx.result is None:
        cx.result = as_value(source)
    elif node.expr is not None:
        convert(cx, "return", node.expr, source, cx.result)
    return VOID
