"""Reads the body of a function's instance, and makes its tree."""

from __future__ import annotations

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import PLACEHOLDER, UNKNOWN_TYPE, contains
from asspace.frontends.cxx.context.scopes import Bound, Instance
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.sema import (
    initialization,
    lookup,
    members,
    names,
    packs,
    statements,
    substitution,
    typenames,
    variables,
)
from asspace.frontends.cxx.sema.fundamental import VOID_TYPE
from asspace.frontends.cxx.sema.layouts import layouts_of
from asspace.frontends.cxx.syntax.declared import Declared, name_in, parts_of
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import expansions, instances
from asspace.ir import tree
from asspace.ir.launch import KERNEL_OBJECT
from asspace.model import spaces
from asspace.model.declarations import Place
from asspace.model.diagnostics import Span
from asspace.model.spaces import GLOBAL
from asspace.model.tokens import extents
from asspace.model.types import POINTER, RECORD, REFERENCE, UNKNOWN, Type, pointer_to


def read(instance: Instance) -> None:
    if instance.is_read:
        return
    instance.is_read = True
    declared = instance.declared
    frame = Frame(instance.scope.inner(), instance)
    frame.state.instantiated += 0 if instance.closure else declared.node.last_row - declared.node.row
    frame.outermost = frame.scope
    frame.place = instance.closure.place if instance.closure else place_of(declared, frame.state)
    parameters = [*_enter_object(frame, instance), *_enter_parameters(frame, instance)]
    if instance.closure and instance.closure.is_instantiated and not frame.is_quiet:
        substitution.check_parameters(declared, instance.closure.scope)
    frame.library.on_function(frame)
    if initializers := declared.node.child("field_initializer_list"):
        for initializer in initializers.children:
            _initialize_member(frame, initializer)
    assert declared.body is not None
    statements.sequence(frame, declared.body)
    if frame.is_quiet and not instance.is_quiet:  # Clang has failed to instantiate it.
        frame.state.faults.functions.update([declared] if instance.closure and instance.closure.is_instantiated else [])
        instance.result = UNKNOWN_TYPE if contains(instance.type.pointee, PLACEHOLDER) else instance.result
    if contains(instance.result, PLACEHOLDER):
        instance.result = VOID_TYPE if "return" not in declared.words else UNKNOWN_TYPE
    is_kernel = instance.is_launched or (frame.place == "kernel" and not instance.closure)
    written = declared.name if declared.at.word in ("~", "operator") else declared.at.word
    name = "the lambda" if instance.closure else written
    inputs = GLOBAL if instance.is_launched else None
    function = tree.FunctionTree(
        instance.key, name, parameters, frame.statements, _may_hold_pointers, layouts_of(frame.state)
    )
    function = function._replace(is_tentative=instance.is_tentative and instance.is_instantiated)
    function = function._replace(span=declared.at.token.span(), extent=extent_of(declared))
    state = frame.state
    state.trees.append(
        function._replace(casts_integers=frame.casts_integers, kernel=is_kernel, inputs=inputs, local=frame.local)
    )
    frame.statements = []  # The frame's variables keep it alive, and it must not keep the tree.
    state.callees[instance.key] = frame.callees
    if frame.needs_analysis:
        state.to_analyse.add(instance.key)
    if frame.concerns_group:
        state.to_search.add(instance.key)
    read_lambdas(frame)


def extent_of(definition: Declared) -> Span:
    assert definition.body is not None
    return extents([definition.at.token, definition.body.text.tokens[definition.body.last_row]])[0]


def _may_hold_pointers(type_: Type) -> bool:
    """Any user class may. A library class that wraps a pointer has already been replaced by that pointer."""
    element = type_.element
    return element.kind in (POINTER, REFERENCE, UNKNOWN) or (
        element.kind == RECORD and (element is not type_ or not type_.role)
    )


def read_lambdas(frame: Frame) -> None:
    """Reads the function's lambdas for which no call was found."""
    assert frame.instance is not None
    for closure in frame.closures:
        if not closure.is_read and (unused := instances.root(Bound(closure.declared, closure.scope))):
            unused.is_device |= frame.instance.is_device
            unused.is_tentative = frame.instance.is_tentative
            read(unused)


def place_of(declared: Declared, state: SectionState) -> Place:
    language = state.dialect.language
    keywords = language.kernel_keywords | language.kernel_attributes
    if not keywords:
        return "function"
    if not keywords.isdisjoint(declared.specifiers):
        return "kernel"
    text = declared.node.text
    is_hidden = any(text.spaces.get(child.row) == spaces.UNKNOWN for child in declared.node.children)
    is_hidden |= not language.stage_keywords.isdisjoint(declared.specifiers)
    namesakes = state.declared(declared.name)
    earlier = (each for each in namesakes if each.kind == "function" and not keywords.isdisjoint(each.specifiers))
    shape = declared.namespace, len(declared.parameters)
    if any((each.namespace, len(each.parameters)) == shape for each in earlier) and declared in namesakes:
        return "kernel"  # It declares a kernel again, and is no member or overload of the same name.
    return "unknown" if is_hidden else "function"


def _enter_object(frame: Frame, instance: Instance) -> list[tree.Local]:
    """A kernel has its object by value, and any other member function has the address."""
    closure, node, type_ = instance.closure, instance.declared.at, instance.this
    if type_ is None:
        return []
    span = node.token.span()
    local = tree.Local(KERNEL_OBJECT, type_, span) if instance.is_launched else tree.Local("", pointer_to(type_), span)
    address = local if instance.is_launched else frame.load(local, local.type, span)
    if closure is None:
        frame.this, frame.scope.this = Operand(node, type_, address, is_lvalue=True), type_
        return [local]
    closure.is_read = True
    frame.closure, frame.closure_address = closure, address
    if closure.this:
        held = closure.this if closure.copies_this else pointer_to(closure.this)
        member = frame.member(address, type_, "this", held, span)
        frame.this = Operand(
            node, closure.this, member if closure.copies_this else frame.load(member, held, span), is_lvalue=True
        )
    for capture in closure.captures.values() if instance.is_launched else ():
        # The host's own memory is judged at the launch, which knows whether the device can reach it.
        if capture.allocation and capture.allocation.space != spaces.HOST and capture.type.kind == POINTER:
            member = frame.member(address, type_, capture.name, capture.type, capture.span)
            frame.store(member, capture.type, capture.allocation, capture.span)
    return [local]


def _enter_parameters(frame: Frame, instance: Instance) -> list[tree.Local]:
    """The last pack has the parameters that the others leave."""
    slots: list[tree.Local] = []
    nodes, types = instance.declared.parameters, instance.type.params
    for position, node in enumerate(nodes):
        later = nodes[position + 1 :]
        if not expansions.declares_pack(node):
            count = 1
        elif any(map(expansions.declares_pack, later)):
            count = len(expansions.elements(node["type"], instance.scope))
        else:
            count = len(types) - len(slots) - len(later)
        for variable in typenames.declare_parameter(node, types[len(slots) :][:count], frame.scope):
            type_ = variable.type
            variable.frame, variable.slot = frame, tree.Local(variable.name, frame.tree_type(type_), variable.span)
            if len(slots) in instance.functions and names.is_never_assigned(frame, variable):
                variable.constant = instance.functions[len(slots)]
            slots.append(variable.slot)
            substitution.require_complete(frame, type_)
            if instance.is_launched:
                frame.store(variable.slot, type_, None, variable.span)
            if name := name_in(node.get("declarator")):
                variable.type = type_ if variables.may_be_parameter(frame, node, type_) else UNKNOWN_TYPE
                names.describe(frame, names.variable_operand(frame, name, variable))
    return slots


def _initialize_member(frame: Frame, node: Node) -> None:
    if len(node.children) < 2 or not frame.this:
        return
    name, given = node.children[0], node.children[-1]
    arguments = packs.operands(frame, given.children)
    meaning = lookup.class_members(frame.this.type, parts_of(name)[-1].name, frame.state)
    if meaning and members.is_field(meaning[0]):
        type_ = members.field_type(meaning[0])
        at = arguments[0].node.token if arguments and given.kind == "initializer_list" else name.token
        _, value = initialization.directly(frame, node, type_, arguments, "member", at)
        member = frame.member(frame.this.term, frame.this.type, meaning[0].declared.name, type_, node.span)
        is_private = frame.this.type.space == spaces.PRIVATE
        frame.store(member, type_.in_space(spaces.PRIVATE) if is_private else type_, value, node.span)
    else:
        initialization.base(frame, node, typenames.specified(name, frame.scope), arguments)
