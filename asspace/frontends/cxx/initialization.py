"""Giving a value to something of a known type: conversions, references, aggregates and constructors."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import takewhile

from asspace.frontends.cxx import calls, expressions, library, overloads, sycl, templates, typenames
from asspace.frontends.cxx.declared import CONSTRUCTOR, CONVERSION
from asspace.frontends.cxx.frames import Frame, Operand, invalid, vouched
from asspace.frontends.cxx.kinds import (
    BRACES,
    NUMBERS,
    PLACEHOLDER,
    as_value,
    canonical,
    contains,
    is_dependent,
    referent,
    same,
)
from asspace.frontends.cxx.scopes import Bound, Class
from asspace.frontends.cxx.session import Session
from asspace.frontends.cxx.syntax import Node
from asspace.frontends.ranking import Rank
from asspace.ir.graph import Index, Load, Record, Store
from asspace.ir.graph import Value as Term
from asspace.model.cxx_sites import CallForm, UnresolvedCall
from asspace.model.declarations import CompoundLiteral, Field
from asspace.model.sites import Candidate, Context, Conversion
from asspace.model.spaces import PRIVATE
from asspace.model.tokens import Token
from asspace.model.types import ARRAY, CONST, POINTER, RECORD, REFERENCE, UNKNOWN, Type, pointer_to


def initializer_of(declaration: Node, declarator: Node | None) -> Node | None:
    """An expression, a braced list or a list of arguments."""
    if declarator and declarator.kind == "init_declarator":
        return declarator["value"]
    values = [*declaration.every("default_value"), *declaration.every("value")]
    later = [other.row for other in declaration.every("declarator") if declarator and other.row > declarator.row]
    return next((v for v in values if declarator and declarator.row < v.row < min(later, default=v.row + 1)), None)


def converted(frame: Frame, source: Operand, target: Type, context: Context, at: Token) -> Term:
    """The value of a copy-initialisation or an assignment; for a reference, the address."""
    if source.type == BRACES:
        return _from_list(frame, source, target, context, at)
    if not library.role(referent(target)):
        source = sycl.as_object(frame, source)
    if target.kind == REFERENCE:
        return _bound(frame, source, target, context, at)
    if target.kind == RECORD:
        return constructed(frame, source.node, target, [source], "conversion", at)[1]
    if source.type.kind == RECORD and target.kind != UNKNOWN and library.role(source.type) not in ("pointer", "id"):
        return calls.conversion(frame, source, target)
    if (
        target.kind == POINTER
        and source.type.decayed().kind == POINTER
        and not _stands(frame, source, target, context, at)
    ):
        return None
    return frame.read(source)


def _stands(frame: Frame, source: Operand, target: Type, context: Context, at: Token) -> bool:
    if frame.is_quiet or is_dependent(source.type) or is_dependent(target):
        return True
    shown = target.unqualified() if context == "pass" else target
    return frame.judge(Conversion(at, context, source.type, shown, lvalue=source.is_lvalue))


def _bound(frame: Frame, source: Operand, target: Type, context: Context, at: Token) -> Term:
    """A reference binds to the object itself, or else to a temporary that is converted from it."""
    have, want = source.type, target.pointee
    is_related = overloads.is_related(have, want, frame.session)
    is_number = have.kind in NUMBERS and want.kind in NUMBERS and not source.is_lvalue and want.quals & CONST
    if (is_related or is_number or have.kind == want.kind == POINTER) and not _stands(
        frame, source, target, context, at
    ):
        return None
    if library.role(want) and not is_related:
        is_converted = have.kind != UNKNOWN or library.role(want) == "pointer"
    elif (
        is_related
        or UNKNOWN in (have.kind, want.kind)
        or ((have.kind, have.traits) == (want.kind, want.traits) and contains(want))
    ):
        return frame.address(source)
    else:
        is_converted = want.kind in (RECORD, POINTER)
    if not is_converted or (library.role(have) and not library.role(want) and want.kind != POINTER):
        return None
    with frame.hushed():
        return frame.temporary(converted(frame, source, want, context, at), source.node.span)


def _from_list(frame: Frame, braces: Operand, target: Type, context: Context, at: Token) -> Term:
    if target.kind == REFERENCE:
        if len(braces.items) == 1 and overloads.is_related(braces.items[0].type, target.pointee, frame.session):
            return _bound(frame, braces.items[0], target, context, at)
        return frame.temporary(_from_list(frame, braces, target.pointee, context, at), braces.node.span)
    if target.kind == RECORD:
        return constructed(frame, braces.node, target, braces.items, "constructor", at)[1]
    if target.kind == ARRAY:
        return _aggregate(frame, target, deque(braces.items))
    if len(braces.items) == 1 and target.kind != UNKNOWN:
        with frame.hushed() if context == "assign" else nullcontext():
            return converted(frame, braces.items[0], target, context, braces.items[0].node.token)
    calls.forget(frame, braces.items, may_fence=False)
    return None if braces.items or target.kind == UNKNOWN else 0


def fill_array(frame: Frame, address: Term, braces: Operand, target: Type) -> None:
    for position, item in enumerate(braces.items):
        if target.pointee.kind in (ARRAY, RECORD) and item.type != BRACES and not same(item.type, target.pointee):
            frame.builder.add(Store(address, _aggregate(frame, target, deque(braces.items[position:])), item.node.span))
            return
        value = converted(frame, item, target.pointee, "element", item.node.token)
        if target.element.kind in (POINTER, RECORD, UNKNOWN):
            frame.builder.add(Store(Index(address, position), value, item.node.span))


def _aggregate(frame: Frame, target: Type, items: deque[Operand]) -> Term:
    """Takes as many items as the aggregate needs, since inner braces may be left out."""
    if target.kind == ARRAY:
        for _ in range(min(target.length or len(items), len(items))):
            if items:
                _next_member(frame, target.pointee, "element", items)
        return None
    class_ = templates.class_of(target, frame.session)
    if not class_ or class_.is_open or class_.bases or _has_anonymous_member(class_):
        items.clear()
        return None
    members = []
    for bound in fields_of(class_):
        if items and items[0].label in ("", bound.declared.name):
            members.append((bound.declared.name, _next_member(frame, expressions.field_type(bound), "member", items)))
        else:
            members.append((bound.declared.name, None))
    return Record(tuple(members))


def leading_members(type_: Type, session: Session) -> list[Type]:
    """Of an aggregate, the pointers and numbers at its start, each of which takes one item of a braced list."""
    class_ = templates.class_of(type_, session)
    if not class_ or class_.is_open or class_.bases or constructors_of(class_) or _has_anonymous_member(class_):
        return []
    return list(
        takewhile(lambda held: held.kind in (POINTER, *NUMBERS), map(expressions.field_type, fields_of(class_)))
    )


def _has_anonymous_member(class_: Class) -> bool:
    rows = {child.row for child in class_.declared.node["body"].children}
    return any(bound.declared.node.row not in rows for bound in fields_of(class_))


def _next_member(frame: Frame, type_: Type, context: Context, items: deque[Operand]) -> Term:
    """After a member that may take any number of items, it is not known what the rest initialise."""
    item = items[0]
    is_whole = item.type == BRACES or item.type.kind in (RECORD, UNKNOWN) or item.node.kind == "string_literal"
    if not is_whole and (type_.kind == ARRAY or _is_aggregate(frame, type_)):
        item.label = ""
        return _aggregate(frame, type_, items)
    value = converted(frame, items.popleft(), type_, context, item.node.token)
    takes_several = item.type != BRACES and type_.kind in (ARRAY, UNKNOWN) and item.node.kind != "string_literal"
    if takes_several and items and not items[0].label and frame.session.has_spaces:
        items.clear()
    return value


def fields_of(class_: Class) -> list[Bound]:
    members = (Bound(member, class_.scope) for named in class_.declared.members.values() for member in named)
    return list(filter(expressions.is_field, members))


def _is_aggregate(frame: Frame, type_: Type) -> bool:
    class_ = templates.class_of(type_, frame.session)
    return class_ is not None and not constructors_of(class_)


def constructors_of(class_: Class) -> list[Bound]:
    declared = class_.declared.members.get(CONSTRUCTOR, ())
    return [
        Bound(each, class_.scope)
        for each in declared
        if not each.node.child("default_method_clause") or _has_space(each.node)
    ]


def _has_space(node: Node) -> bool:
    return any(node.row <= row <= node.last_row for row in node.text.spaces)


def constructed(
    frame: Frame, node: Node, target: Type, arguments: Sequence[Operand], form: CallForm, at: Token
) -> tuple[Type, Term]:
    """An object of a class, with the class's template arguments if the constructor deduces them."""
    if library.role(target):
        return sycl.constructed(frame, node, target, arguments)
    session = frame.session
    if (
        len(arguments) == 1
        and (source := arguments[0]).type.kind == RECORD
        and (source.type.traits == target.traits or overloads.is_related(source.type, target, session))
    ):
        return _copied(frame, source, target, at)
    target = _deduced(frame, target, arguments)
    class_ = templates.class_of(target, session)
    if class_ is None or (len(arguments) == 1 and arguments[0].type.kind == UNKNOWN and form == "conversion"):
        calls.forget(frame, arguments, may_fence=False)
        return target, None
    if not frame.is_quiet and any(argument.space for argument in target.params):
        for field in fields_of(class_):
            frame.judge(
                Field(
                    field.declared.at.token,
                    typenames.declared_type(field.declared.node, field.declared.declarator, field.scope),
                )
            )
    constructors = constructors_of(class_)
    if not constructors:
        return target, _aggregate(frame, target, deque(arguments)) if form != "conversion" else None
    is_closed = _is_closed(class_)
    if len(arguments) == 1 and (kind := arguments[0].type.kind) != UNKNOWN:
        constructors = [bound for bound in constructors if not overloads.copies(bound)]
        is_closed &= kind not in (RECORD, BRACES.kind)
    slot = frame.temporary(None, node.span)
    subject = Operand(node, target.qualified(target.space, 0), slot, is_lvalue=True)
    calls.invoke(frame, calls.Callee(node, at, form, CONSTRUCTOR, constructors, subject, None, is_closed), arguments)
    return target, Load(slot)


def directly(
    frame: Frame, node: Node, target: Type, arguments: Sequence[Operand], context: Context, at: Token
) -> tuple[Type, Term]:
    """An initialisation with arguments in parentheses or braces."""
    if target.kind == RECORD:
        return constructed(frame, node, target, arguments, "constructor", at)
    if len(arguments) == 1 and target.kind != ARRAY:
        return target, converted(frame, arguments[0], target, context, at)
    calls.forget(frame, arguments, may_fence=False)
    return target, None if arguments or target.kind in (ARRAY, UNKNOWN) else 0


def base(frame: Frame, node: Node, target: Type, arguments: Sequence[Operand]) -> None:
    """A constructor's initialiser for a base class, or for the class itself."""
    class_ = templates.class_of(target, frame.session)
    if class_ and frame.this and (constructors := constructors_of(class_)):
        subject = Operand(node, target.in_space(frame.this.type.space), frame.this.term, is_lvalue=True)
        callee = calls.Callee(
            node, node.token, "constructor", CONSTRUCTOR, constructors, subject, None, _is_closed(class_)
        )
        calls.invoke(frame, callee, arguments)
    else:
        calls.forget(frame, arguments, may_fence=False)


def _is_closed(class_: Class) -> bool:
    """Whether its constructors are all known, with none inherited."""
    inherits = any(each.kind == "using" for named in class_.declared.members.values() for each in named)
    return not (inherits or class_.declared.node["body"].is_broken)


def _copied(frame: Frame, source: Operand, target: Type, at: Token) -> tuple[Type, Term]:
    """The implicit copy constructor takes its argument in the generic or default space."""
    class_ = templates.class_of(target, frame.session)
    space = frame.dialect.pointee_space
    if (
        class_
        and source.is_lvalue
        and not frame.dialect.can_convert(source.type.space, space)
        and not any(_may_copy(frame, class_, bound, source) for bound in constructors_of(class_))
    ):
        frame.judge(UnresolvedCall(at, "constructor", "", target, (source.type,), (Candidate(0, space),)))
    is_deduced = source.type.traits == target.traits and contains(target)
    return source.type.qualified(target.space, target.quals) if is_deduced else target, frame.read(source)


def _may_copy(frame: Frame, class_: Class, constructor: Bound, source: Operand) -> bool:
    params = overloads.pattern_of(constructor).params
    if params and params[0].kind in (*NUMBERS, POINTER):
        return CONVERSION in class_.declared.members or bool(class_.bases) or class_.is_open
    return bool(params) and overloads.fit(source, params[0], frame.session) < Rank.WRONG_SPACE


def _deduced(frame: Frame, target: Type, arguments: Sequence[Operand]) -> Type:
    """Class template argument deduction, from the one constructor or the fields that take as many arguments."""
    bound = frame.session.entities.get(target.key)
    if not (
        isinstance(bound, Bound) and target.params and all(param == templates.TO_DEDUCE for param in target.params)
    ):
        return target
    declared, outer = bound
    if not declared.body:
        return target
    scope = templates.as_pattern(declared, outer, PLACEHOLDER)
    fitting = [each for each in declared.members.get(CONSTRUCTOR, ()) if len(each.parameters) == len(arguments)]
    if len(fitting) == 1 and not fitting[0].templates:
        patterns = [typenames.parameter_type(parameter, scope) for parameter in fitting[0].parameters]
    elif CONSTRUCTOR not in declared.members:
        fields = [each for named in declared.members.values() for each in named if each.kind == "variable"]
        patterns = [
            typenames.declared_type(each.node, each.declarator, scope)
            for each in fields
            if "static" not in each.specifiers
        ]
    else:
        return target
    found: templates.Deductions = {}
    for pattern, argument in zip(patterns, arguments, strict=False):
        templates.deduce_from_argument(pattern, argument.type, False, found)
    bindings = {name: canonical(values[0]) for name, values in found.items()}
    return target._replace(
        params=templates.bound_arguments(declared, templates.with_bindings(declared, outer, bindings))
    )


def temporary(frame: Frame, node: Node, target: Type, arguments: Sequence[Operand], form: CallForm) -> Operand:
    if target.kind != RECORD:
        calls.forget(frame, arguments, may_fence=False)
        return Operand(node, as_value(target), None if arguments or target.kind == UNKNOWN else 0)
    if frame.dialect.is_opencl and form == "constructor" and not target.space:
        target = target.in_space(PRIVATE)
    type_, term = constructed(frame, node, target, arguments, form, node.token)
    return Operand(node, type_, vouched(term, type_, node))


def braced_temporary(frame: Frame, node: Node) -> Operand:
    written = node["type"]
    target = (
        typenames.described(written, frame.scope)
        if written.kind == "type_descriptor"
        else typenames.specified(written, frame.scope)
    )
    braces = expressions.evaluate(frame, node["value"])
    if node.word == "(" and frame.place != "program" and not frame.judge(CompoundLiteral(node.token, target)):
        return invalid(node)
    if target.kind == ARRAY:
        calls.forget(frame, braces.items, may_fence=False)
        return Operand(node, target._replace(length=target.length or len(braces.items)))
    if target.kind == RECORD:
        return temporary(frame, node, target, braces.items, "constructor")
    value = braces.items[0].constant if len(braces.items) == 1 else None
    with frame.hushed():
        return Operand(
            node, as_value(target), converted(frame, braces, target, "initialize", node.token), constant=value
        )


def new(frame: Frame, node: Node) -> Operand:
    """Placement gives back the memory that it was given."""
    placed = (
        [expressions.evaluate(frame, child) for child in placement.children]
        if (placement := node.get("placement"))
        else []
    )
    target = typenames.specified(node["type"], frame.scope)
    arguments = (
        [expressions.evaluate(frame, child) for child in given.children] if (given := node.get("arguments")) else []
    )
    if target.kind == RECORD and not library.role(target):
        constructed(frame, node, target, arguments, "constructor", node["type"].token)
    address = frame.read(placed[0]) if len(placed) == 1 and placed[0].type.decayed().kind == POINTER else None
    calls.forget(frame, placed, may_fence=False)
    is_placed_in_space = any(each.type.kind == POINTER and each.type.pointee.space for each in placed)
    if "*" in node.words or _has_space(node) or (is_placed_in_space and frame.session.has_spaces):
        return invalid(node)
    return Operand(node, pointer_to(typenames.as_pointee(target, frame.scope)), address)
