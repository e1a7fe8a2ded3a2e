"""Declarations of variables, in functions and outside them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import zip_longest

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import (
    BRACES,
    DECLTYPE_AUTO,
    NUMBERS,
    PLACEHOLDER,
    UNKNOWN_TYPE,
    as_value,
    contains,
    is_dependent,
    reference_to,
)
from asspace.frontends.cxx.context.recovery import Dependence
from asspace.frontends.cxx.context.scopes import Bound, LocalVariable
from asspace.frontends.cxx.sema import initialization, lookup, names, packs, postfix, typenames
from asspace.frontends.cxx.syntax.declared import (
    DIRECTIVE,
    Declared,
    declared_in,
    function_in,
    initializer_of,
    name_in,
    parts_of,
    specifiers_of,
)
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.shapes import NAMES
from asspace.frontends.cxx.templates import deduction
from asspace.ir import tree
from asspace.ir.graph import Slot, Static
from asspace.ir.tree import Expr
from asspace.model import declarations as sites
from asspace.model import spaces
from asspace.model.cxx_sites import Deduction, TypeConflict
from asspace.model.spaces import DEFAULT, LOCAL
from asspace.model.tokens import Token
from asspace.model.types import ANYTHING, ARRAY, CONST, ELEMENTS, POINTER, RECORD, REFERENCE, SAMPLER, UNKNOWN, Type

_NO_LAYOUT = sites.Layout(lambda _: (), lambda _: None)


def declaration(frame: Frame, node: Node) -> LocalVariable | None:
    """Any declaration in a block. Returns the last variable that it declares."""
    is_variables = node.kind == "declaration"
    for declared in declared_in(node):
        if not (is_variables and declared.declarator):
            _declare_name(frame, declared)
    variable = first = None
    for declarator in node.every("declarator") if is_variables else ():
        value = initializer_of(node, declarator)
        if (function := function_in(declarator)) and not (value := _as_arguments(frame, function)):
            name = name_in(declarator)
            _declare_name(frame, Declared("function", name.word if name else "", node, declarator))
            continue
        frame.dependence = Dependence.NONE
        variable = declare(frame, node, declarator, value, skip=function)
        if variable and declarator.kind == "init_declarator" and declarator["declarator"].kind == "identifier":
            _check_deductions_agree(frame, node, first := first or variable, variable)
    return variable


def _check_deductions_agree(frame: Frame, node: Node, first: LocalVariable, variable: LocalVariable) -> None:
    """For variables that are declared with one plain `auto`."""
    if (
        variable is first
        or node["type"].words != ["auto"]
        or Dependence.TYPE in (first.dependence, variable.dependence)
    ):
        return
    earlier = Token(first.name, first.span.file, first.span.start, first.span.end)
    mine, theirs = as_value(variable.type), as_value(first.type)
    site = TypeConflict(node["type"].token, "auto-variables", variable.name, mine, theirs, earlier)
    if not frame.judge(site):
        first.dependence = variable.dependence = Dependence.TYPE


def _declare_name(frame: Frame, declared: Declared) -> None:
    if declared.name == DIRECTIVE:
        lookup.add_directive(declared, frame.scope)
        return
    declared.order = frame.instance.declared.order if frame.instance else (frame.state.outline, 0)
    frame.scope.names[declared.name] = [bound := Bound(declared, frame.scope)]
    if frame.instance and not frame.instance.is_instantiated and not frame.is_quiet:
        frame.state.sema.check_declaration(bound)


def _as_arguments(frame: Frame, function: Node) -> Node | None:
    """`Ref r(bins[i]);` declares a function only if `bins` is a type."""
    parameters = function["parameters"].children
    specifier = parameters[0].get("type") if parameters else None
    if specifier is None or specifier.kind not in NAMES:
        return None
    meaning = lookup.meaning_of(parts_of(specifier), frame.scope)
    if typenames.names_type(meaning) and not isinstance(meaning, Type) and "(" not in parameters[0].words:
        return None
    return function["parameters"].as_arguments()


def declare(
    frame: Frame, node: Node, declarator: Node, value: Node | Operand | None, skip: Node | None = None
) -> LocalVariable | None:
    """`skip` is a list of arguments that was parsed as one of parameters."""
    name, rejections = name_in(declarator), frame.rejections
    written = typenames.declared_type(node, declarator, frame.scope, frame.judge, skip)
    is_direct = isinstance(value, Node) and value.kind == "argument_list"
    if isinstance(value, Node):
        arguments = packs.operands(frame, value.children if is_direct else [value])
    else:
        arguments = [value] if value else []
    if name is None:
        return None
    if name.kind == "structured_binding_declarator":
        _bind_parts(frame, name, written, arguments)
        if frame.rejections > rejections and frame.is_pattern:
            frame.state.faults.declarations.add(node.token)
        return None
    is_deduced = contains(written, PLACEHOLDER)
    is_deferred = not frame.is_quiet and frame.is_pattern and _names_parameter(frame, node["type"])
    if is_deferred:
        frame.dependence = max(frame.dependence, Dependence.TYPE)
    if is_deduced:
        written = _deduced(frame, name.token, written, arguments)
    specifiers = specifiers_of(node)
    storage = next((word for word in ("static", "extern") if word in specifiers), "")
    is_hidden = (is_deferred or (written.kind == UNKNOWN and is_dependent(written))) and not _has_space(node)
    with frame.quietly() if is_hidden else nullcontext():
        type_ = _with_deduced_space(
            frame, name.token, node.token, written, storage, None if value is None else arguments
        )
    variable = LocalVariable(name.word, type_, name.token.span())
    variable.frame = frame
    is_inferred = is_deduced or (written.kind == ARRAY and written.length is None)
    is_static = bool(storage) or frame.place == "program"
    if memory := frame.library.memory_of(node, frame.scope, is_static=is_static):
        variable.memory = Static(memory, name.word, variable.span)
    elif is_static or type_.space == spaces.CONSTANT:
        variable.memory = names.static_memory(type_, name.word, name)
    else:
        is_local = type_.space == LOCAL
        variable.slot = tree.Local(
            name.word, frame.tree_type(type_), variable.span, LOCAL if is_local else frame.memory
        )
        frame.local = frame.local or (Slot(0, name.word, LOCAL, variable.span) if is_local else None)
    frame.scope.names[name.word] = variable
    _initialize(frame, variable, name, arguments, is_direct)
    _note_faults(frame, node, variable, is_inferred=is_inferred, has_failed=frame.rejections > rejections)
    variable.dependence = Dependence.TYPE if is_deferred else variable.dependence
    frame.library.on_variable(frame, node, variable, arguments)
    names.describe(frame, names.variable_operand(frame, name, variable))
    return variable


def _has_space(declaration: Node) -> bool:
    return any(child.row in declaration.text.spaces for child in declaration.children)


def _names_parameter(frame: Frame, specifier: Node) -> bool:
    """To Clang, `If<true, int, T>::type` is dependent, whatever it comes to."""
    return any(isinstance(named := frame.scope.local(word), Type) and is_dependent(named) for word in specifier.words)


def _note_faults(frame: Frame, node: Node, variable: LocalVariable, *, is_inferred: bool, has_failed: bool) -> None:
    """A variable stays usable after an error in its initialiser, unless its type was to come from there."""
    type_, is_dropped = variable.type, frame.dependence == Dependence.DROPPED
    is_untyped = is_inferred and (frame.dependence or (has_failed and type_.kind == ARRAY))
    if is_untyped or (is_dropped and frame.is_instantiated):
        variable.dependence = Dependence.TYPE
    elif not is_dropped and (has_failed or (frame.dependence and frame.rejections and not frame.is_pattern)):
        variable.dependence = Dependence.VALUE if type_.kind == REFERENCE else Dependence.TAINTED
    is_invalid = is_untyped or type_.kind == UNKNOWN or (is_dropped and type_.kind == REFERENCE)
    if has_failed and frame.is_pattern and (is_invalid or any(argument.space for argument in type_.params)):
        frame.state.faults.declarations.add(node.token)


def _bind_parts(frame: Frame, names_: Node, pattern: Type, arguments: Sequence[Operand]) -> None:
    """A structured binding declares a copy of each part, or a reference to each."""
    parts = postfix.parts_of_object(frame, arguments[0], len(names_.children)) if len(arguments) == 1 else []
    if parts and pattern.kind != REFERENCE and arguments[0].type.kind == RECORD and not frame.is_quiet:
        copy = arguments[0].type.qualified(frame.dialect.language.automatic_space, pattern.quals)
        with frame.collect():
            initialization.constructed(frame, names_, copy, arguments, "conversion", names_.token)
    if not parts:
        frame.forget(arguments if pattern.kind == REFERENCE else ())
    for name, part in zip_longest(names_.children, parts):
        type_ = UNKNOWN_TYPE
        if part and pattern.kind == REFERENCE:
            type_ = reference_to(part.type.qualified(part.type.space, part.type.quals | pattern.pointee.quals))
        elif part:
            type_ = part.type.qualified(frame.dialect.language.automatic_space, pattern.quals)
        slot = tree.Local(name.word, frame.tree_type(type_), name.span, frame.memory)
        variable = frame.scope.names[name.word] = LocalVariable(name.word, type_, name.span, slot)
        variable.frame = frame
        variable.dependence = Dependence.TYPE if frame.dependence or frame.has_failed else Dependence.NONE
        value = None if not part or type_.kind == ARRAY else part.term if type_.kind == REFERENCE else frame.read(part)
        frame.store(slot, type_, value, name.span)


def _deduced(frame: Frame, at: Token, pattern: Type, arguments: Sequence[Operand]) -> Type:
    if len(arguments) != 1:
        return UNKNOWN_TYPE
    source = arguments[0].items[0] if len(arguments[0].items) == 1 else arguments[0]
    if source.type == BRACES:
        return UNKNOWN_TYPE
    if pattern == DECLTYPE_AUTO and source.is_lvalue:
        return typenames.declared_type_of(source)
    type_ = deduction.replace_auto(pattern, source.type, source.is_lvalue, frame.scope)
    if pattern.base and pattern.pointee.kind == UNKNOWN and not frame.dependence:
        shown = pattern.in_space(pattern.space or frame.dialect.language.automatic_space)
        if not frame.judge(Deduction(at, shown, source.type)):
            return UNKNOWN_TYPE
    if (
        type_.kind == REFERENCE
        and pattern.pointee.quals & ~source.type.quals
        and source.type.kind == POINTER
        and source.type.space
    ):
        # Clang prints the qualifiers of `auto` after the space of the type that it stands for.
        inner = type_.pointee
        return type_._replace(base=inner.qualified(inner.space, 0).named(ELEMENTS).qualified(inner.space, inner.quals))
    return type_._replace(name="") if type_.kind == UNKNOWN else type_


def _with_deduced_space(
    frame: Frame, at: Token, start: Token, type_: Type, storage: str, arguments: Sequence[Operand] | None
) -> Type:
    """A variable's type with its deduced space, or unknown if Clang drops the declaration."""
    written, is_initialized = type_.space, arguments is not None
    if written == spaces.UNKNOWN:
        return type_
    is_static = bool(storage) or frame.place == "program"
    if not written and type_.kind != SAMPLER:
        language = frame.dialect.language
        type_ = type_.in_space(language.static_space if is_static else language.automatic_space)
    if frame.is_quiet:
        return type_
    is_outermost = frame.scope is frame.outermost
    site = sites.Variable(at, type_, frame.place, storage, is_outermost, written, start, _NO_LAYOUT)
    if not frame.judge(site):
        return UNKNOWN_TYPE
    is_judged = (
        type_.space == LOCAL if is_initialized else type_.space == spaces.CONSTANT and type_.element.kind != RECORD
    )
    if is_judged and not frame.judge(sites.Initializer(site, None, at, ANYTHING if is_initialized else None, None)):
        return UNKNOWN_TYPE
    if type_.kind == SAMPLER and arguments and isinstance(bits := arguments[0].constant, int):
        # An extension, which a pragma may have enabled, allows a zero.
        frame.judge(sites.Initializer(site, None, at, as_value(arguments[0].type), bits or None))
    return type_


def _initialize(
    frame: Frame, variable: LocalVariable, name: Node, arguments: Sequence[Operand], is_direct: bool
) -> None:
    type_ = variable.type
    source = arguments[0] if len(arguments) == 1 else None
    value: Expr
    if source and type_.kind == ARRAY:
        if source.type == BRACES:
            value = initialization.converted(frame, source, type_, "element", name.token)
            frame.store(variable.slot, type_, value, variable.span)
        if type_.length is None:
            variable.type = type_._replace(length=len(source.items) or source.type.length)
        return
    if source and not is_direct and not (source.type == BRACES and type_.kind == RECORD):
        if type_.kind == RECORD:
            variable.type, value = initialization.constructed(frame, name, type_, arguments, "conversion", name.token)
        else:
            value = initialization.converted(frame, source, type_, "initialize", name.token)
    elif arguments or type_.kind == RECORD:
        listed = source.items if source and source.type == BRACES and not is_direct else arguments
        variable.type, value = initialization.directly(frame, name, type_, listed, "initialize", name.token)
    elif type_.kind != UNKNOWN:
        return
    else:
        value = None
    variable.type = variable.type.qualified(type_.space, type_.quals)
    if variable.slot:
        variable.slot.type = frame.tree_type(variable.type)
        frame.store(variable.slot, variable.type, value, variable.span)
    _remember(frame, variable, source, value)


def _remember(frame: Frame, variable: LocalVariable, source: Operand | None, value: Expr) -> None:
    type_ = variable.type
    if type_.quals & CONST and type_.kind != REFERENCE and source:
        variable.constant = (source.items[0] if len(source.items) == 1 else source).constant
        variable.is_constant = type_.kind in (*NUMBERS, UNKNOWN) or frame.library.namespace_of(type_) is not None
    elif source and source.constant in frame.state.functions and names.is_never_assigned(frame, variable):
        variable.constant = source.constant
    while isinstance(value, tree.SavedExpr | tree.CastExpr):
        value = value[0]
    if isinstance(value, Static):
        variable.allocation = value
    if source and type_.kind not in NUMBERS:
        variable.casts = source.casts


def may_be_parameter(frame: Frame, node: Node, type_: Type) -> bool:
    """Whether Clang accepts a parameter's space. Only in OpenCL may an array parameter have one."""
    if automatic := frame.dialect.language.automatic_space:
        return type_.space in (DEFAULT, spaces.UNKNOWN, automatic)
    written = typenames.described(node, frame.scope) if "[" in node.words else type_
    return written.space in (DEFAULT, spaces.UNKNOWN)
