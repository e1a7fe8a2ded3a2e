"""Checks the declarations at namespace and class scope."""

from __future__ import annotations

from itertools import chain

from asspace.frontends.cxx.context.frames import Frame
from asspace.frontends.cxx.context.kinds import INT, PLACEHOLDER, contains, is_dependent
from asspace.frontends.cxx.context.recovery import Dependence
from asspace.frontends.cxx.context.scopes import Bound, Instance, Namespace, Scope
from asspace.frontends.cxx.sema import (
    functions,
    initialization,
    lookup,
    members,
    redeclarations,
    restrictions,
    substitution,
    typenames,
    variables,
)
from asspace.frontends.cxx.syntax.declared import Declared, initializer_of, parts_of
from asspace.frontends.cxx.syntax.shapes import NAMES
from asspace.frontends.cxx.templates import classes, instances, parameters
from asspace.model import declarations as sites
from asspace.model import spaces
from asspace.model.cxx_sites import QualifiedFunction
from asspace.model.sites import Site
from asspace.model.spaces import DEFAULT
from asspace.model.types import ANYTHING, FUNCTION, REFERENCE, Type, pointer_to


def check(bound: Bound) -> None:
    declared, scope = bound
    state = scope.state
    if not state.library.wants(bound):
        return
    if declared.kind == "class":
        if declared.body:
            class_ = classes.pattern_class(bound)
            for base in class_.bases:
                substitution.require_complete(_frame(declared, scope), base.type)
            for member in chain.from_iterable(declared.members.values()):
                check(Bound(member, class_.scope))
    elif not declared.is_understood:
        return
    elif declared.kind == "function" and not _is_variable(bound):
        _function(bound)
    elif declared.kind in ("variable", "function"):
        _variable(bound)
    elif declared.kind == "alias":
        typenames.alias_target(declared, parameters.as_pattern(declared, scope), state.judge)


def _frame(declared: Declared, scope: Scope) -> Frame:
    """A frame for expressions outside any function."""
    instance = Instance("", declared, scope, Type(FUNCTION, base=ANYTHING), None)
    instance.is_quiet = not scope.state.library.checks_types
    frame = Frame(parameters.as_pattern(declared, scope).inner(), instance)
    frame.place = "unknown" if scope.state.outline.has_statements else "program"
    return frame


def _is_variable(bound: Bound) -> bool:
    """`Table t(size());` looks like a function, unless `size` is known not to be a type."""
    declared, scope = bound
    specifier = declared.parameters[0].get("type") if declared.parameters and not declared.body else None
    if specifier is None or specifier.kind not in NAMES or scope.owner or declared.templates:
        return False
    meaning = lookup.meaning_of(parts_of(specifier), scope) if len(declared.parts) == 1 else None
    return isinstance(meaning, list) and typenames.type_declaration(meaning) is None


def _variable(bound: Bound) -> None:
    declared, scope = bound
    assert declared.declarator is not None
    value = initializer_of(declared.node, declared.declarator)
    if declared.function:
        value = declared.function["parameters"].as_arguments()
    frame = _frame(declared, scope)
    if scope.owner and members.is_field(bound):
        type_ = typenames.declared_type(declared.node, declared.declarator, scope, frame.judge)
        substitution.require_complete(frame, type_)
        if frame.judge(sites.Field(declared.at.token, type_)) and value and not frame.is_quiet:
            initialization.converted(frame, frame.evaluate(value), type_, "member", value.token)
    elif len(declared.parts) == 1 and (value or not scope.owner or frame.dialect.language.static_space):
        redeclarations.check(frame, bound)
        variables.declare(frame, declared.node, declared.declarator, value, skip=declared.function)
    functions.read_lambdas(frame)


def _function(bound: Bound) -> None:
    declared, scope = bound
    if len(declared.parts) > 1:
        pattern = parameters.as_pattern(declared, scope)
        if owner := owner_scope(declared, pattern):
            bound = Bound(declared, owner)
        elif scope.state.library.checks_types or not declared.templates:
            return  # Without its class, the names of its members could be taken for other variables.
    _signature(bound)
    if declared.body:
        instances.root(bound)


def _signature(bound: Bound) -> None:
    declared, outer = bound
    frame = _frame(declared, outer)
    language = frame.dialect.language
    if frame.is_quiet:
        return

    def judge(site: Site) -> bool:
        """In C++ for OpenCL, a space on a function type qualifies its object, so only a second space is an error."""
        if language.has_member_spaces and isinstance(site, sites.Qualification) and site.type.kind == FUNCTION:
            return frame.judge(site._replace(type=INT.in_space(site.type.space)))
        return frame.judge(site)

    type_ = typenames.declared_type(declared.node, declared.declarator, frame.scope, judge)
    if type_.kind != FUNCTION:
        return
    redeclarations.check(frame, bound)
    if language.has_member_spaces and type_.space not in (DEFAULT, spaces.UNKNOWN) and not outer.enclosing_class():
        frame.judge(QualifiedFunction(declared.node.token))
    if not (is_dependent(type_.pointee) and "decltype" in declared.words):
        frame.judge(sites.Derivation(declared.at.token, "result", type_.pointee))
    is_kernel = functions.place_of(declared, frame.state) == "kernel"
    for node, parameter in zip(declared.parameters, type_.params, strict=False):
        written = typenames.described(node, frame.scope, frame.judge)
        if is_dependent(written) or contains(written, PLACEHOLDER):
            continue
        site = substitution.parameter_site(node, written, frame.scope)
        if frame.judge(site) and is_kernel:
            passed = pointer_to(parameter.pointee) if parameter.kind == REFERENCE else parameter
            frame.judge(sites.KernelParameter(site.at, passed, restrictions.layout(frame.state)))
        if default := node.get("default_value"):
            frame.dependence = Dependence.NONE
            initialization.converted(frame, frame.evaluate(default), parameter, "pass", site.at)


def owner_scope(declared: Declared, scope: Scope) -> Scope | None:
    """For a definition outside its class or namespace, the scope that it belongs to."""
    container = lookup.qualifier(declared.parts[:-1], scope)
    if isinstance(container, Type):
        class_ = classes.class_of(container, scope.state)
        return class_.scope if class_ else None
    return scope.state.namespace(container.path) if isinstance(container, Namespace) else None
