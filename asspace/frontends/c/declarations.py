"""Declarations of variables, typedefs and functions, and the bodies of functions and block literals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pycparser import c_ast

from asspace.frontends.c import symbols
from asspace.frontends.c.arithmetic import NUMBERS, VOID, wrapped
from asspace.frontends.c.builtins import builtin
from asspace.frontends.c.constants import first_varying, fold
from asspace.frontends.c.context import Context, typer
from asspace.frontends.c.conversions import convert, initialize_from_list
from asspace.frontends.c.expressions import as_value
from asspace.frontends.c.source_text import first_token
from asspace.frontends.c.symbols import INVALID, STATIC, Symbol
from asspace.frontends.c.syntax.nodes import (
    BlockLiteral,
    Declaration,
    Declarator,
    FunctionDefinition,
    Node,
    Specifiers,
)
from asspace.frontends.c.typenames import Declared, base_type, blank_spans, declared_type, unknown_object
from asspace.model import declarations as sites
from asspace.model import spaces
from asspace.model.compatibility import compatible, is_known
from asspace.model.declarations import Place, Variable
from asspace.model.diagnostics import Span
from asspace.model.dialects import PROGRAM_GLOBALS
from asspace.model.types import (
    ANYTHING,
    ARRAY,
    BLOCK,
    CONST,
    FUNCTION,
    INTEGER,
    POINTER,
    RECORD,
    SAMPLER,
    UNKNOWN,
    Type,
)

_ORDINARY = NUMBERS | {POINTER, RECORD}
_MOTION_ESTIMATION = "cl_intel_device_side_avc_motion_estimation"
"""The extension whose sampler is a plain zero."""
_STORAGE_EXTENSION = "cl_clang_storage_class_specifiers"


class TypedFunction(NamedTuple):
    node: FunctionDefinition
    symbol: Symbol
    """Its type is `INVALID` if the declaration was reported and dropped."""
    parameters: Sequence[Symbol]
    place: Place


@typer(Declaration)
def _declaration(cx: Context, node: Declaration) -> Type:
    specifiers, declarators = node.specifiers, node.declarators
    if specifiers.storage == "typedef":
        plain = [declarator.name or "" for declarator in declarators if not declarator.modifiers]
        base = base_type(cx, specifiers, tag_name=plain[0] if plain else "")
    else:
        base = base_type(cx, specifiers)
    for declarator in declarators:
        declared = declared_type(cx, base, declarator) if declarator.modifiers or declarator.qualifiers else None
        type_ = declared.type if declared else base
        if specifiers.storage == "typedef":
            _declare_typedef(cx, declarator, type_)
        elif type_.kind == FUNCTION:
            _declare_function(cx, specifiers, declarator, declared or Declared(type_))
        else:
            blanks = blank_spans(specifiers, base, declarator) if declared and len(declarators) == 1 else ()
            _declare_variable(cx, specifiers, declarator, type_, (blanks,) if blanks else ())
    return VOID


def _declare_typedef(cx: Context, declarator: Declarator, type_: Type) -> None:
    name = declarator.name or ""
    aliased = type_ if type_ is INVALID else type_.named(name)
    cx.names.declare(name, Symbol(symbols.TYPEDEF, name, aliased, declarator.coord.span()))


def _declare_variable(
    cx: Context, specifiers: Specifiers, declarator: Declarator, type_: Type, blanks: tuple[tuple[Span, ...], ...]
) -> None:
    name, at, value = declarator.name or "", declarator.coord, declarator.init
    storage = _storage(cx, specifiers)
    source = None
    if "__auto_type" in specifiers.keywords and value is not None and not isinstance(value, c_ast.InitList):
        source = cx.visit(value)
        type_ = as_value(source) if source.kind == UNKNOWN else as_value(source).qualified(type_.space, type_.quals)
    written = type_.space
    automatic = bool(cx.outermost) and not storage
    deduced = cx.automatic_space if automatic else _static_space(cx)
    if type_.kind == UNKNOWN:
        type_ = unknown_object(cx, type_, deduced)
    elif not written and type_.kind != SAMPLER:
        type_ = type_.in_space(deduced)
        type_ = type_._replace(alias=None) if type_.kind == ARRAY and deduced else type_

    site = None
    is_ordinary = automatic and type_.space == deduced and type_.element.kind in _ORDINARY
    block_storage = any(qualifier.word == "block" for qualifier in specifiers.qualifiers)
    if spaces.UNKNOWN not in (type_.space, deduced) and (block_storage or not is_ordinary):
        outermost = len(cx.names.hidden) == cx.outermost
        outermost |= cx.extension_enabled("__cl_clang_function_scope_local_variables")
        site = Variable(
            at, type_, cx.place, storage, outermost, written, value is not None, specifiers.first, cx.layout
        )._replace(block_storage=block_storage)
        if not _stands(cx, site):
            type_, site = INVALID, None

    depth = cx.depth if automatic and type_.space != spaces.CONSTANT else STATIC
    symbol = Symbol(symbols.VARIABLE, name, type_, at.span(), depth, None, blanks)
    cx.names.declare(name, symbol)
    final = _initialize(cx, symbol, declarator, site, source) if value is not None or site else symbol
    if final is not symbol:
        cx.names.declare(name, final)
    cx.symbols[declarator] = final


def _storage(cx: Context, specifiers: Specifiers) -> str:
    """Before 1.2, Clang refuses `static` and `extern`, and goes on without them."""
    if specifiers.storage not in ("static", "extern"):
        return ""
    refused = 0 < cx.dialect.version < 120 and not cx.extension_enabled(_STORAGE_EXTENSION)
    return "" if refused else specifiers.storage


def _static_space(cx: Context) -> str:
    if cx.place == "unknown" and not cx.outermost:
        return spaces.UNKNOWN
    return spaces.GLOBAL if cx.dialect.has(PROGRAM_GLOBALS) else cx.automatic_space


def _stands(cx: Context, site: Variable) -> bool:
    is_static_local = site.storage == "static" and cx.outermost and not cx.extension_enabled(_STORAGE_EXTENSION)
    return (not is_static_local or cx.judge(sites.StaticLocal(site.at))) and cx.judge(site)


def _initialize(
    cx: Context, symbol: Symbol, declarator: Declarator, site: Variable | None, source: Type | None
) -> Symbol:
    """Gives the symbol again, with what the initialiser tells of it. `source` is the value's type, if known by now."""
    value, type_ = declarator.init, symbol.type
    if value is None:
        stands = site is None or cx.judge(sites.Initializer(site, None, declarator.coord, None, None))
        return symbol if stands else symbol._replace(type=INVALID)
    if site and type_.space == spaces.LOCAL:
        return _refuse_local_value(cx, symbol, site, value)
    if isinstance(value, c_ast.InitList):
        (valid, length), source, at = initialize_from_list(cx, value, type_), type_, declarator.coord
        if type_.kind == ARRAY and type_.length is None:
            symbol = symbol._replace(type=type_._replace(length=length, alias=None))
    else:
        source = source or cx.visit(value)
        blank = cx.blank(symbol) if symbol.blanks else None
        valid = type_.kind == ARRAY or convert(cx, "initialize", value, source, type_, declarator.coord, blank)
        at = first_token(cx, value) if site else declarator.coord
    if site and valid and source is not INVALID:
        number = fold(cx, value, variables=False) if type_.kind == SAMPLER else None
        number = None if number == 0 and cx.extension_enabled(_MOTION_ESTIMATION) else number
        cx.judge(sites.Initializer(site._replace(type=symbol.type), first_varying(cx, value), at, source, number))
    if type_.quals & CONST or type_.space == spaces.CONSTANT:
        number = fold(cx, value) if type_.kind == INTEGER else None
        if number is not None:
            return symbol._replace(value=wrapped(number, type_))
        cx.initializers[id(symbol)] = value
    return symbol


def _refuse_local_value(cx: Context, symbol: Symbol, site: Variable, value: Node) -> Symbol:
    """Clang does not get as far as the variable if a cast in the value fails."""
    failures = cx.failed_casts
    if isinstance(value, c_ast.InitList):
        initialize_from_list(cx, value, INVALID)
    else:
        cx.visit(value)
    if cx.failed_casts != failures or cx.judge(sites.Initializer(site, None, site.at, ANYTHING, None)):
        return symbol
    return symbol._replace(type=INVALID)


def _declare_function(cx: Context, specifiers: Specifiers, declarator: Declarator, declared: Declared) -> Symbol:
    """An invalid declaration silences the calls of the function, unless an earlier one stands. A name that a macro
    or a template makes need not be the same each time."""
    name, at, type_ = declarator.name or "", declarator.coord, declared.type
    earlier = cx.names[name]
    earlier = earlier if earlier and earlier.kind == symbols.FUNCTION and name.isidentifier() else None
    overloads = list(earlier.overloads or (earlier,)) if earlier else []
    is_overloadable = bool(earlier and earlier.overloads) or _has_attribute(specifiers, declarator, "overloadable")
    same = [function for function in overloads if not is_overloadable or _same_parameters(function.type, type_)]
    previous = same[0] if same else None
    kernel = bool(specifiers.function) or bool(previous and previous.kernel)

    stands = type_ is not INVALID
    if stands:
        known = previous if previous and previous.type is not INVALID and not specifiers.unknown else None
        stands = cx.judge(sites.Function(at, type_, known and known.type, known and known.span))
    if kernel:
        _judge_kernel_parameters(cx, declarator)
    if not stands:
        invalid = Symbol(symbols.FUNCTION, name, INVALID, at.span())
        if earlier is None:
            cx.names.declare(name, invalid)
        return invalid

    blanks = tuple(parameter.blanks[0] if parameter.blanks else () for parameter in declared.parameters)
    if previous:
        blanks = tuple(old + new if old and new else () for old, new in zip(previous.blanks, blanks, strict=False))
        type_ = (
            previous.type
            if previous.type.kind == FUNCTION and type_.detail == "unspecified" and not declared.parameters
            else type_
        )
    span, index = (previous.span, previous.overload) if previous else (at.span(), len(overloads))
    symbol = Symbol(symbols.FUNCTION, name, type_, span, STATIC, None, blanks, kernel, (), index)
    for position in range(len(blanks) if previous else 0):
        cx.blank(symbol, position)
    overloads[index : index + 1] = [symbol]
    if is_overloadable:
        cx.names.declare(name, symbol._replace(overloads=tuple(overloads)))
    elif specifiers.unknown and _has_namesake(cx, name, type_, previous):
        cx.names.declare(name, symbol._replace(type=ANYTHING))
    else:
        cx.names.declare(name, symbol)
    return symbol


def _has_namesake(cx: Context, name: str, type_: Type, previous: Symbol | None) -> bool:
    """With one, an undeclared word in the declaration must say `overloadable`, and the set is not known."""
    if previous:
        return previous.type.kind == UNKNOWN or not _same_parameters(previous.type, type_)
    return builtin(name, cx.dialect) is not None


def _has_attribute(specifiers: Specifiers, declarator: Declarator, word: str) -> bool:
    stars = [modifier.quals for modifier in declarator.modifiers if isinstance(modifier, c_ast.PtrDecl)]
    return any(q.word == word for group in (specifiers.qualifiers, declarator.qualifiers, *stars) for q in group)


def _same_parameters(one: Type, other: Type) -> bool:
    if is_known(one) and is_known(other):
        return compatible(one._replace(base=VOID), other._replace(base=VOID))
    return one.params == other.params


def _judge_kernel_parameters(cx: Context, declarator: Declarator) -> None:
    listed = declarator.modifiers[-1].args if declarator.modifiers else None
    lenient = cx.extension_enabled("__cl_clang_non_portable_kernel_param_types")
    for parameter in listed.params if listed else ():
        symbol = cx.symbols.get(getattr(parameter, "declarator", None))
        if symbol and not (lenient and symbol.type.kind == RECORD):
            type_ = cx.types.get(parameter.declarator, symbol.type)
            cx.judge(sites.KernelParameter(parameter.declarator.coord, type_, cx.layout))


def define_function(cx: Context, node: FunctionDefinition) -> TypedFunction:
    specifiers = node.specifiers
    base = base_type(cx, specifiers)
    declared = declared_type(cx, base, node.declarator)
    symbol = _declare_function(cx, specifiers, node.declarator, declared)
    place: Place = "kernel" if symbol.kernel or specifiers.function else "function"
    if place == "function" and _may_be_kernel(cx, specifiers, node.declarator):
        place = "unknown"
    _type_body(cx, node, declared, place, declared.result)
    return TypedFunction(node, symbol, declared.parameters, place)


def _may_be_kernel(cx: Context, specifiers: Specifiers, declarator: Declarator) -> bool:
    """A kernel returns void, and an undeclared word may say `kernel`, or `kernel void`."""
    if len(declarator.modifiers) > 1 or (specifiers.names_a_type and "void" not in specifiers.keywords):
        return False
    return not all(cx.proven(word.value) for word in specifiers.unknown)


def _type_body(cx: Context, node: FunctionDefinition, declared: Declared, place: Place, result: Type | None) -> Type:
    """Gives the type of the result."""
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


@typer(BlockLiteral)
def _block_literal(cx: Context, node: BlockLiteral) -> Type:
    """Without a result type of its own, it has that of its first `return`."""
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


@typer(c_ast.Return)
def _return(cx: Context, node: Node) -> Type:
    source = VOID if node.expr is None else cx.visit(node.expr)
    if cx.result is None:
        cx.result = as_value(source)
    elif node.expr is not None:
        convert(cx, "return", node.expr, source, cx.result)
    return VOID
