"""Declarations of variables, in functions and outside them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import (
    BRACES,
    NUMBERS,
    PLACEHOLDER,
    UNKNOWN_TYPE,
    as_value,
    contains,
    is_dependent,
)
from asspace.frontends.cxx.context.recovery import Dependence
from asspace.frontends.cxx.context.scopes import Bound, LocalVariable
from asspace.frontends.cxx.sema import inference, initialization, lookup, members, names, omissions, packs, typenames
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
from asspace.frontends.cxx.templates import classes
from asspace.ir import tree
from asspace.ir.graph import Slot, Static
from asspace.ir.tree import Expr
from asspace.model import declarations as sites
from asspace.model import spaces
from asspace.model.spaces import DEFAULT, LOCAL
from asspace.model.tokens import Token
from asspace.model.types import ANYTHING, ARRAY, CONST, RECORD, REFERENCE, SAMPLER, UNKNOWN, Type

_NO_LAYOUT = sites.Layout(lambda _: (), lambda _: None)


def declaration(frame: Frame, node: Node) -> LocalVariable | None:
    """Any declaration in a block. Returns the last variable that it declares."""
    is_variables = node.kind == "declaration"
    for declared in declared_in(node):
        if not (is_variables and declared.declarator):
            _declare_name(frame, declared)
    if node.kind == "union_specifier" and node.get("body") and not node.get("name"):
        _declare_anonymous_union(frame, node)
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
            inference.check_deductions_agree(frame, node, first := first or variable, variable)
    return variable


def _declare_name(frame: Frame, declared: Declared) -> None:
    if declared.name == DIRECTIVE:
        lookup.add_directive(declared, frame.scope)
        return
    declared.order = frame.instance.declared.order if frame.instance else (frame.state.outline, 0)
    frame.scope.names[declared.name] = [bound := Bound(declared, frame.scope)]
    if frame.instance and not frame.instance.is_instantiated and not frame.is_quiet:
        frame.state.sema.check_declaration(bound)


def _declare_anonymous_union(frame: Frame, node: Node) -> None:
    """The members of one in shared memory are named like variables."""
    class_ = classes.class_of(typenames.specified(node, frame.scope), frame.state)
    if not class_ or frame.library.memory_of(node, frame.scope, is_static=False) != LOCAL:
        return
    fields = members.fields_of(class_)
    name = " or ".join(field.declared.name for field in fields)
    memory = Static(LOCAL, name, node.token.span(), owner=frame.instance.key if frame.instance else "")
    for field in fields:
        variable = LocalVariable(field.declared.name, members.field_type(field), field.declared.at.span)
        variable.memory, variable.holder = memory, class_.type
        frame.scope.names[variable.name] = variable


def _as_arguments(frame: Frame, function: Node) -> Node | None:
    """`Ref r(bins[i]);` declares a function only if `bins` is a type. `Ref r(Bin(i));` does so too."""
    parameters = function["parameters"].children
    specifier = parameters[0].get("type") if parameters else None
    if specifier is None or specifier.kind not in NAMES:
        return None
    meaning = lookup.meaning_of(parts_of(specifier), frame.scope)
    words = parameters[0].words[specifier.last_row - parameters[0].row + 1 :]
    is_parameter = "(" not in words or (len(parameters) == 1 and len(words) == 3 and words[1].isidentifier())
    if typenames.names_type(meaning) and not isinstance(meaning, Type) and is_parameter:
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
        inference.bind_parts(frame, name, written, arguments)
        if frame.rejections > rejections and frame.is_pattern:
            frame.state.faults.declarations.add(node.token)
        return None
    for argument in arguments:
        omissions.note_source(node, written, argument.type, frame.state)
    is_deduced = contains(written, PLACEHOLDER)
    is_deferred = not frame.is_quiet and frame.is_pattern and _names_parameter(frame, node["type"])
    if is_deferred:
        frame.dependence = max(frame.dependence, Dependence.TYPE)
    if is_deduced:
        written = inference.deduced_type(frame, name.token, written, arguments)
    specifiers = specifiers_of(node)
    storage = next((word for word in ("static", "extern") if word in specifiers), "")
    is_hidden = (is_deferred or (written.kind == UNKNOWN and is_dependent(written))) and not _has_space(node)
    with frame.quietly() if is_hidden else nullcontext():
        has_value = value is not None or (frame.place == "program" and frame.library.is_set_by_host(node))
        type_ = _with_deduced_space(frame, name.token, node.token, written, storage, arguments if has_value else None)
    variable = LocalVariable(name.word, type_, name.token.span())
    variable.frame = frame
    # In OpenCL, an unknown type may also put the variable in another space.
    variable.is_object = not frame.dialect.is_opencl and _are_literal(arguments)
    is_inferred = is_deduced or (written.kind == ARRAY and written.length is None)
    _allocate(frame, node, name, variable, is_static=bool(storage) or frame.place == "program")
    frame.scope.names[name.word] = variable
    _initialize(frame, variable, name, arguments, is_direct)
    inference.note_faults(frame, node, variable, is_inferred=is_inferred, has_failed=frame.rejections > rejections)
    variable.dependence = Dependence.TYPE if is_deferred else variable.dependence
    frame.library.on_variable(frame, node, variable, arguments)
    names.describe(frame, names.variable_operand(frame, name, variable))
    return variable


def _allocate(frame: Frame, node: Node, name: Node, variable: LocalVariable, *, is_static: bool) -> None:
    type_ = variable.type
    if memory := frame.library.memory_of(node, frame.scope, is_static=is_static):
        instance = frame.instance
        is_extern = "extern" in specifiers_of(node)
        owner = instance.key if instance and instance.is_instantiated and not is_extern else ""
        variable.memory = Static(
            memory, name.word, variable.span, owner=owner, is_dynamic=is_extern and memory == LOCAL
        )
    elif is_static or type_.space == spaces.CONSTANT:
        variable.memory = names.static_memory(type_, name.word, name)
    else:
        is_local = type_.space == LOCAL
        memory = LOCAL if is_local else frame.memory
        variable.slot = tree.Local(name.word, frame.tree_type(type_), variable.span, memory)
        frame.local = frame.local or (Slot(0, name.word, LOCAL, variable.span) if is_local else None)


def _are_literal(arguments: Sequence[Operand]) -> bool:
    return all(
        _are_literal(each.items) if each.type == BRACES else each.type.kind in NUMBERS and not each.is_lvalue
        for each in arguments
    )


def _has_space(declaration: Node) -> bool:
    return any(child.row in declaration.text.spaces for child in declaration.children)


def _names_parameter(frame: Frame, specifier: Node) -> bool:
    """To Clang, `If<true, int, T>::type` is dependent, whatever it comes to."""
    return any(isinstance(named := frame.scope.local(word), Type) and is_dependent(named) for word in specifier.words)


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
    site = site._replace(is_member=frame.place == "program" and frame.scope.enclosing_class() is not None)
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
            _store_first_value(frame, variable, value)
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
        _store_first_value(frame, variable, value)
    _remember(frame, variable, source, value)


def _store_first_value(frame: Frame, variable: LocalVariable, value: Expr) -> None:
    """The work-items do not each initialise an object that they share."""
    if variable.type.space != LOCAL:
        frame.store(variable.slot, variable.type, value, variable.span)


def _remember(frame: Frame, variable: LocalVariable, source: Operand | None, value: Expr) -> None:
    type_ = variable.type
    if type_.quals & CONST and type_.kind != REFERENCE and source:
        variable.constant = (source.items[0] if len(source.items) == 1 else source).constant
        variable.is_constant = type_.kind in (*NUMBERS, UNKNOWN) or frame.library.namespace_of(type_) is not None
    elif source and source.constant in frame.state.functions and names.is_never_assigned(frame, variable):
        variable.constant = source.constant
    elif source and type_.kind in NUMBERS:
        variable.starts_constant = isinstance(source.constant, int)
    while isinstance(value, tree.SavedExpr | tree.CastExpr):
        value = value[0]
    if isinstance(value, Static):
        variable.allocation = value._replace(pointer=value.pointer or variable.name) if value.is_allocated else value
    if source and type_.kind not in NUMBERS:
        variable.casts = source.casts


def may_be_parameter(frame: Frame, node: Node, type_: Type) -> bool:
    """Whether Clang accepts a parameter's space. Only in OpenCL may an array parameter have one."""
    if automatic := frame.dialect.language.automatic_space:
        return type_.space in (DEFAULT, spaces.UNKNOWN, automatic)
    written = typenames.described(node, frame.scope) if "[" in node.words else type_
    return written.space in (DEFAULT, spaces.UNKNOWN)
