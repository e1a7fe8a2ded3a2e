"""Variables: the space that each is deduced to be in, and its initial value."""

from pycparser import c_ast

from asspace.frontends.c.sema import symbols
from asspace.frontends.c.sema.constants import first_varying, fold
from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.sema.conversions import convert, initialize_from_list
from asspace.frontends.c.sema.expressions import as_value
from asspace.frontends.c.sema.source_text import first_token
from asspace.frontends.c.sema.symbols import INVALID, STATIC, Symbol
from asspace.frontends.c.sema.typenames import unknown_object
from asspace.frontends.c.syntax.nodes import Declarator, Node, Specifiers
from asspace.model import declarations as sites
from asspace.model import spaces
from asspace.model.arithmetic import NUMBERS, wrapped
from asspace.model.declarations import Variable
from asspace.model.diagnostics import Span
from asspace.model.dialects import PROGRAM_GLOBALS
from asspace.model.types import ANYTHING, ARRAY, CONST, INTEGER, POINTER, RECORD, SAMPLER, UNKNOWN, Type

_ORDINARY = NUMBERS | {POINTER, RECORD}
_MOTION_ESTIMATION = "cl_intel_device_side_avc_motion_estimation"
"""The extension that allows a sampler to be initialised with zero."""
_STORAGE_EXTENSION = "cl_clang_storage_class_specifiers"


def declare_variable(
    cx: Context, specifiers: Specifiers, declarator: Declarator, type_: Type, space_slots: tuple[tuple[Span, ...], ...]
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
        site = Variable(at, type_, cx.place, storage, outermost, written, specifiers.first, cx.layout, block_storage)
        cx.needs_cl2 |= site.is_static and written == spaces.GLOBAL and type_.kind != SAMPLER
        if not _is_valid(cx, site):
            type_, site = INVALID, None

    depth = cx.depth if automatic and type_.space != spaces.CONSTANT else STATIC
    symbol = Symbol(symbols.VARIABLE, name, type_, at.span(), depth, None, space_slots)
    cx.names.declare(name, symbol)
    final = _initialize(cx, symbol, declarator, site, source) if value is not None or site else symbol
    if final is not symbol:
        cx.names.declare(name, final)
    cx.symbols[declarator] = final


def _storage(cx: Context, specifiers: Specifiers) -> str:
    """A variable's storage class. Before 1.2, Clang rejects `static` and `extern`, and then ignores them."""
    if specifiers.storage not in ("static", "extern"):
        return ""
    is_rejected = 0 < cx.dialect.version < 120 and not cx.extension_enabled(_STORAGE_EXTENSION)
    return "" if is_rejected else specifiers.storage


def _static_space(cx: Context) -> str:
    if cx.place == "unknown" and not cx.outermost:
        return spaces.UNKNOWN
    return spaces.GLOBAL if cx.dialect.has(PROGRAM_GLOBALS) else cx.automatic_space


def _is_valid(cx: Context, site: Variable) -> bool:
    is_static_local = site.storage == "static" and cx.outermost and not cx.extension_enabled(_STORAGE_EXTENSION)
    return (not is_static_local or cx.judge(sites.StaticLocal(site.at))) and cx.judge(site)


def _initialize(
    cx: Context, symbol: Symbol, declarator: Declarator, site: Variable | None, source: Type | None
) -> Symbol:
    """Checks an initialiser, and returns the symbol updated with its length, value or invalidity.

    `source` is the type of the value, if that was typed already.
    """
    value, type_ = declarator.init, symbol.type
    if value is None:
        is_allowed = site is None or cx.judge(sites.Initializer(site, None, declarator.coord, None, None))
        return symbol if is_allowed else symbol._replace(type=INVALID)
    if site and type_.space == spaces.LOCAL:
        return _check_local_initializer(cx, symbol, site, value)
    if isinstance(value, c_ast.InitList):
        (valid, length), source, at = initialize_from_list(cx, value, type_), type_, declarator.coord
        if type_.kind == ARRAY and type_.length is None:
            symbol = symbol._replace(type=type_._replace(length=length, alias=None))
    else:
        source = source or cx.visit(value)
        omitted = cx.omitted_space(symbol) if symbol.space_slots else None
        valid = type_.kind == ARRAY or convert(cx, "initialize", value, source, type_, declarator.coord, omitted)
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


def _check_local_initializer(cx: Context, symbol: Symbol, site: Variable, value: Node) -> Symbol:
    """A local variable cannot have an initialiser, but Clang does not report that if a cast in it is invalid."""
    failures = cx.failed_casts
    if isinstance(value, c_ast.InitList):
        initialize_from_list(cx, value, INVALID)
    else:
        cx.visit(value)
    if cx.failed_casts != failures or cx.judge(sites.Initializer(site, None, site.at, ANYTHING, None)):
        return symbol
    return symbol._replace(type=INVALID)
