"""Instances of functions: making one for a call, and reading its body.

A function is read once for each set of argument types that a call gives it, and once more if it is launched as a
kernel.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from asspace.frontends.cxx import (
    expressions,
    initialization,
    lookup,
    overloads,
    statements,
    templates,
    typenames,
    variables,
)
from asspace.frontends.cxx.builtins import VOID_TYPE
from asspace.frontends.cxx.declared import CONSTRUCTOR, Declared, name_in, parts_of
from asspace.frontends.cxx.frames import Frame, Operand
from asspace.frontends.cxx.kinds import PLACEHOLDER, UNKNOWN_TYPE, canonical, contains
from asspace.frontends.cxx.scopes import Bound, Instance, Overload, Scope, Variable
from asspace.frontends.cxx.session import Session
from asspace.frontends.cxx.syntax import Node
from asspace.ir import tree
from asspace.model import spaces
from asspace.model.declarations import Place
from asspace.model.diagnostics import Gap
from asspace.model.spaces import GLOBAL
from asspace.model.types import POINTER, RECORD, REFERENCE, UNKNOWN, Type, pointer_to

_DEEPEST_CALL: Final = 24
_MOST_INSTANCES: Final = 2000
_MOST_ON_DEVICE: Final = 48
"""Instances of one function. A call that would make more is not followed."""


def follow(frame: Frame, node: Node, choice: Overload, operands: Sequence[Operand]) -> Instance | None:
    """The instance that a call runs, if its definition is at hand and could matter."""
    caller, declared = frame.instance, choice.bound.declared
    if caller is None or not frame.library.follows(choice, caller, operands):
        return None
    instance = instantiate(choice, caller, is_quiet=frame.is_quiet)
    if instance and contains(instance.result, PLACEHOLDER):
        read(instance)
    if instance is None and declared.body and declared.is_understood and frame.library.matters(declared, caller):
        is_limit = _definition(choice) is not None
        why = "it nests too deeply, or has too many instances" if is_limit else "a specialisation may be what runs"
        frame.session.gaps.append(unfollowed(node, declared, why))
    return instance


def unfollowed(call: Node, callee: Declared, why: str) -> Gap:
    reason = f"this call of '{callee.at.word}' is not followed: {why}"
    return Gap(call.span, "call not followed", reason, kind="partial")


def instantiate(
    choice: Overload,
    caller: Instance | None,
    *,
    is_quiet: bool,
    is_launched: bool = False,
    is_tentative: bool = False,
) -> Instance | None:
    bound, session = choice.bound, choice.scope.session
    type_ = canonical(choice.type._replace(base=None))
    arguments = templates.bound_arguments(bound.declared, choice.scope)
    is_device = session.library.is_device_code(choice, caller, is_launched)
    closure = bound.scope.closure
    is_instantiated = (caller is not None and _is_template(choice)) or bool(closure and closure.is_instantiated)
    if closure:
        is_quiet = closure.is_quiet or (is_quiet and _is_template(choice))
    elif not is_instantiated:
        is_quiet = bound.declared.order[0] is not session.outline
    is_quiet |= not session.library.checks_types
    is_tentative |= caller is not None and caller.is_tentative and not is_launched
    key = (bound, arguments, type_, is_launched, is_device, is_quiet, is_tentative)
    if key in session.instances:
        return session.instances[key]
    count = session.instance_counts.get(bound.declared, 0)
    most = _MOST_ON_DEVICE if caller and caller.is_device and not is_launched else _MOST_INSTANCES
    if count >= most or (caller and caller.depth >= _DEEPEST_CALL) or not (definition := _definition(choice)):
        return None
    session.instance_counts[bound.declared] = count + 1
    this = overloads.object_type(bound, choice.type)
    instance = Instance(f"#{len(session.instances)}", *definition, choice.type, this)
    instance.closure, instance.depth = closure, caller.depth + 1 if caller else 0
    instance.is_launched, instance.is_device, instance.is_tentative = is_launched, is_device, is_tentative
    instance.is_instantiated, instance.is_quiet = is_instantiated, is_quiet
    session.instances[key] = instance
    session.pending.append(instance)
    return instance


def _is_template(choice: Overload) -> bool:
    declared, scope = choice.bound
    owner = scope.enclosing_class()
    is_generic = any(contains(parameter, PLACEHOLDER) for parameter in overloads.pattern_of(choice.bound).params)
    return bool(declared.templates) or is_generic or bool(owner and owner.type.params)


def _definition(choice: Overload) -> tuple[Declared, Scope] | None:
    """An explicit specialisation may be what runs, so a template that has one is not followed."""
    declared, outer = choice.bound
    name = outer.owner.declared.name if outer.owner and declared.name == CONSTRUCTOR else declared.name
    others = outer.session.declared(name, declared.namespace if declared.body else None)
    others = tuple(each for each in others if each.kind == "function" and each.body)
    if any(_is_explicit_specialization(each) and each is not declared for each in others):
        return None
    if declared.body:
        return (declared, choice.scope) if declared.is_understood else None
    candidates = (other for other in others if len(other.parameters) == len(declared.parameters))
    match [other for other in candidates if other.is_understood and _defines(other, choice)]:
        case [only]:
            return only, _definition_scope(only, choice)
    return None


def _is_explicit_specialization(declared: Declared) -> bool:
    """Of a function template, or of one member of a class template."""
    return templates.specializes(declared) or any(not listed.children for listed in declared.templates)


def _defines(other: Declared, choice: Overload) -> bool:
    outer = choice.bound.scope
    qualifiers = [part.name for part in other.parts[:-1]]
    if outer.owner:
        belongs = qualifiers[-1:] == [outer.owner.declared.name]
    else:
        belongs = (*other.namespace, *qualifiers) == outer.enclosing_namespace()
    if not belongs:
        return False
    own = templates.as_pattern(other, outer, PLACEHOLDER)
    if outer.owner and outer.owner.type.params:
        own.names.update(_class_bindings(other, outer))
    return overloads.same_signature(overloads.function_type(other, own), overloads.pattern_of(choice.bound))


def _class_bindings(definition: Declared, outer: Scope) -> dict[str, Type]:
    if not (outer.owner and outer.owner.type.params and definition.templates):
        return {}
    names = (parameter.name for parameter in templates.listed_parameters(definition.templates[0]))
    return dict(zip(names, outer.owner.type.params, strict=False))


def _definition_scope(definition: Declared, choice: Overload) -> Scope:
    """A definition may name the parameters of its templates differently."""
    declared, outer = choice.bound
    names = (parameter.name for parameter in templates.parameters_of(definition))
    own = dict(zip(names, templates.bound_arguments(declared, choice.scope), strict=False))
    return outer.inner(_class_bindings(definition, outer) | own)


def root(bound: Bound) -> Instance | None:
    """A function where it stands, with nothing known of its template's arguments."""
    scope = templates.as_pattern(bound.declared, bound.scope)
    type_ = overloads.function_type(bound.declared, scope)
    if type_.base is None:
        return None
    params = tuple(UNKNOWN_TYPE if contains(param, PLACEHOLDER) else param for param in type_.params)
    choice = Overload(bound, scope, type_._replace(params=params), (), ())
    return instantiate(choice, None, is_quiet=False)


def read(instance: Instance) -> None:
    if instance.is_read:
        return
    instance.is_read = True
    declared = instance.declared
    frame = Frame(instance.scope.inner(), instance)
    frame.outermost = frame.scope
    frame.place = instance.closure.place if instance.closure else place_of(declared, frame.session)
    parameters = [*_enter_object(frame, instance), *_enter_parameters(frame, instance)]
    frame.library.on_function(frame)
    if initializers := declared.node.child("field_initializer_list"):
        for initializer in initializers.children:
            _initialize_member(frame, initializer)
    assert declared.body is not None
    statements.sequence(frame, declared.body)
    if contains(instance.result, PLACEHOLDER):
        instance.result = VOID_TYPE if "return" not in declared.words else UNKNOWN_TYPE
    is_kernel = instance.is_launched or (frame.place == "kernel" and not instance.closure)
    name = "the lambda" if instance.closure else declared.at.word
    inputs = GLOBAL if instance.is_launched else None
    function = tree.FunctionTree(instance.key, name, parameters, frame.statements, _may_hold_pointers, lambda _: None)
    session = frame.session
    session.trees.append(
        function._replace(casts_integers=frame.casts_integers, kernel=is_kernel, inputs=inputs, local=frame.local)
    )
    session.callees[instance.key] = frame.callees
    if frame.needs_analysis:
        session.to_analyse.add(instance.key)
    read_lambdas(frame)


def _may_hold_pointers(type_: Type) -> bool:
    """A class is not looked into. A library's class that is a pointer has become one by now."""
    element = type_.element
    return element.kind in (POINTER, REFERENCE, UNKNOWN) or (
        element.kind == RECORD and (element is not type_ or not type_.role)
    )


def read_lambdas(frame: Frame) -> None:
    """Those that nothing was seen to call."""
    for closure in frame.closures:
        if frame.instance and not closure.is_read and (unused := root(Bound(closure.declared, closure.scope))):
            unused.is_device |= frame.instance.is_device
            unused.depth, unused.is_tentative = frame.instance.depth, frame.instance.is_tentative
            read(unused)


def place_of(declared: Declared, session: Session) -> Place:
    keywords = session.dialect.language.kernel_keywords
    if not keywords:
        return "function"
    if not keywords.isdisjoint(declared.specifiers):
        return "kernel"
    text = declared.node.text
    is_hidden = any(text.spaces.get(child.row) == spaces.UNKNOWN for child in declared.node.children)
    earlier = (other for other in session.declared(declared.name) if other.kind == "function")
    if any(not keywords.isdisjoint(other.specifiers) for other in earlier):
        return "kernel"
    return "unknown" if is_hidden else "function"


def _enter_object(frame: Frame, instance: Instance) -> list[tree.Local]:
    """A kernel has its object by value, and any other member function has the address."""
    closure, node, type_ = instance.closure, instance.declared.at, instance.this
    if type_ is None:
        return []
    span = node.token.span()
    local = (
        tree.Local("the kernel object", type_, span)
        if instance.is_launched
        else tree.Local("", pointer_to(type_), span)
    )
    address = local if instance.is_launched else frame.load(local, local.type, span)
    if closure is None:
        frame.this = Operand(node, type_, address, is_lvalue=True)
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
        if capture.allocation and capture.type.kind == POINTER:
            member = frame.member(address, type_, capture.name, capture.type, capture.span)
            frame.store(member, capture.type, capture.allocation, capture.span)
    return [local]


def _enter_parameters(frame: Frame, instance: Instance) -> list[tree.Local]:
    slots = []
    for node, type_ in zip(instance.declared.parameters, instance.type.params, strict=False):
        name = name_in(node.get("declarator"))
        span = (name or node).token.span()
        slots.append(slot := tree.Local(name.word if name else "", frame.tree_type(type_), span))
        if instance.is_launched:
            frame.store(slot, type_, None, span)
        if name:
            is_valid = not node.kind.startswith("variadic") and variables.may_be_parameter(frame, node, type_)
            variable = frame.scope.names[name.word] = Variable(
                name.word, type_ if is_valid else UNKNOWN_TYPE, span, slot
            )
            variable.frame = frame
            expressions.describe(frame, expressions.variable_operand(frame, name, variable))
    return slots


def _initialize_member(frame: Frame, node: Node) -> None:
    if len(node.children) < 2 or not frame.this:
        return
    name, given = node.children[0], node.children[-1]
    arguments = [expressions.evaluate(frame, child) for child in given.children]
    meaning = lookup.member(frame.this.type, parts_of(name)[-1].name, frame.session)
    if isinstance(meaning, list) and expressions.is_field(meaning[0]):
        type_ = expressions.field_type(meaning[0])
        at = arguments[0].node.token if arguments and given.kind == "initializer_list" else name.token
        _, value = initialization.directly(frame, node, type_, arguments, "member", at)
        member = frame.member(frame.this.term, frame.this.type, meaning[0].declared.name, type_, node.span)
        frame.store(member, type_, value, node.span)
    else:
        initialization.base(frame, node, typenames.specified(name, frame.scope), arguments)
