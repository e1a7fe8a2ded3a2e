"""Giving a value to something of a known type: conversions, references, aggregates and constructors."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import takewhile

from asspace.frontends.cxx import calls, expressions, overloads, templates, typenames
from asspace.frontends.cxx.declared import CONSTRUCTOR, CONVERSION
from asspace.frontends.cxx.frames import Frame, Operand, invalid
from asspace.frontends.cxx.kinds import (
    BRACES,
    NUMBERS,
    PLACEHOLDER,
    as_value,
    canonical,
    contains,
    is_dependent,
    referent,
)
from asspace.frontends.cxx.scopes import Bound, Class
from asspace.frontends.cxx.session import Session
from asspace.frontends.cxx.syntax import Node
from asspace.frontends.ranking import Rank
from asspace.ir import tree
from asspace.ir.tree import Expr
from asspace.model.cxx_sites import CallForm, UnresolvedCall
from asspace.model.declarations import CompoundLiteral, Field
from asspace.model.sites import Candidate, Context, Conversion
from asspace.model.tokens import Token
from asspace.model.types import ARRAY, CONST, POINTER, RECORD, REFERENCE, UNKNOWN, Type, pointer_to


def initializer_of(declaration: Node, declarator: Node | None) -> Node | None:
    """An expression, a braced list or a list of arguments."""
    if declarator and declarator.kind == "init_declarator":
        return declarator["value"]
    values = [*declaration.every("default_value"), *declaration.every("value")]
    later = [other.row for other in declaration.every("declarator") if declarator and other.row > declarator.row]
    return next((v for v in values if declarator and declarator.row < v.row < min(later, default=v.row + 1)), None)


def converted(frame: Frame, source: Operand, target: Type, context: Context, at: Token) -> Expr:
    """The value of a copy-initialisation or an assignment; for a reference, the address."""
    if source.type == BRACES:
        return _from_list(frame, source, target, context, at)
    if not referent(target).role:
        source = frame.library.as_object(frame, source)
    if target.kind == REFERENCE:
        return _bound(frame, source, target, context, at)
    if target.kind == RECORD:
        return constructed(frame, source.node, target, [source], "conversion", at)[1]
    if frame.library.converts_to(source.type).kind == RECORD and target.kind != UNKNOWN:
        return calls.conversion(frame, source, target)
    if source.type.kind == UNKNOWN and target.kind == POINTER and source.is_lvalue:
        # It may be a class that converts to a pointer into any space.
        frame.read(source)
        return None
    if target.kind in NUMBERS:
        source.test_for_null()
    if (
        target.kind == POINTER
        and source.type.decayed().kind == POINTER
        and not _is_accepted(frame, source, target, context, at)
    ):
        return None
    return frame.read(source)


def _is_accepted(frame: Frame, source: Operand, target: Type, context: Context, at: Token) -> bool:
    if frame.is_quiet or is_dependent(source.type) or is_dependent(target):
        return True
    shown = target.unqualified() if context == "pass" else target
    return frame.judge(Conversion(at, context, source.type, shown, lvalue=source.is_lvalue))


def _bound(frame: Frame, source: Operand, target: Type, context: Context, at: Token) -> Expr:
    """A reference binds to the object itself, or else to a temporary that is converted from it."""
    have, want = source.type, target.pointee
    is_related = overloads.is_related(have, want, frame.session)
    is_number = have.kind in NUMBERS and want.kind in NUMBERS and not source.is_lvalue and want.quals & CONST
    if (is_related or is_number or have.kind == want.kind == POINTER) and not _is_accepted(
        frame, source, target, context, at
    ):
        return None
    if want.role and not is_related:
        is_converted = have.kind != UNKNOWN or frame.library.converts_to(want).kind == POINTER
    elif (
        is_related
        or UNKNOWN in (have.kind, want.kind)
        or ((have.kind, have.traits) == (want.kind, want.traits) and contains(want))
    ):
        return frame.address(source)
    else:
        is_converted = want.kind in (RECORD, POINTER)
    if not is_converted or (have.role and not want.role and want.kind != POINTER):
        return None
    with frame.quietly():
        return frame.temporary(converted(frame, source, want, context, at), want, source.node.span)


def _from_list(frame: Frame, braces: Operand, target: Type, context: Context, at: Token) -> Expr:
    if target.kind == REFERENCE:
        if len(braces.items) == 1 and overloads.is_related(braces.items[0].type, target.pointee, frame.session):
            return _bound(frame, braces.items[0], target, context, at)
        return frame.temporary(_from_list(frame, braces, target.pointee, context, at), target.pointee, braces.node.span)
    if target.kind == RECORD:
        return constructed(frame, braces.node, target, braces.items, "constructor", at)[1]
    if target.kind == ARRAY:
        return _aggregate(frame, braces.node, target, deque(braces.items))
    if len(braces.items) == 1 and target.kind != UNKNOWN:
        with frame.quietly() if context == "assign" else nullcontext():
            return converted(frame, braces.items[0], target, context, braces.items[0].node.token)
    frame.forget(braces.items)
    return None if braces.items or target.kind == UNKNOWN else 0


def _aggregate(frame: Frame, node: Node, target: Type, items: deque[Operand], *, has_braces: bool = True) -> Expr:
    """Takes as many items as the aggregate needs, since inner braces may be left out.

    Where it is not known what an item initialises, the rest of the list is dropped.
    """
    parts: Sequence[tuple[str | int, Type]]
    if target.kind == ARRAY:
        parts = [(position, target.pointee) for position in range(min(target.length or len(items), len(items)))]
    elif (class_ := templates.class_of(target, frame.session)) and _is_plain(class_):
        parts = [(bound.declared.name, expressions.field_type(bound)) for bound in fields_of(class_)]
    else:
        items.clear()
        return None
    keys, position = [key for key, _ in parts], 0
    elements: list[tree.ListElement] = []
    while items and (has_braces or not elements or items[0].designator is None):
        item = items[0]
        if item.designator is not None and has_braces:
            position, item.designator = keys.index(item.designator) if item.designator in keys else len(keys), None
        if position >= len(parts):
            break
        key, type_ = parts[position]
        value = _next_member(frame, type_, "element" if target.kind == ARRAY else "member", items)
        elements.append(tree.ListElement((key,), value, item.node.span))
        position += 1
    # The other members of a class may have default values, and those of a union overlap.
    return None if target.tag == "union" else tree.InitListExpr(elements, None, node.span)


def _is_plain(class_: Class) -> bool:
    return not (class_.is_open or class_.bases or _has_anonymous_member(class_))


def leading_members(type_: Type, session: Session) -> list[Type]:
    """Of an aggregate, the pointers and numbers at its start, each of which takes one item of a braced list."""
    class_ = templates.class_of(type_, session)
    if not class_ or not _is_plain(class_) or constructors_of(class_):
        return []
    return list(
        takewhile(lambda held: held.kind in (POINTER, *NUMBERS), map(expressions.field_type, fields_of(class_)))
    )


def _has_anonymous_member(class_: Class) -> bool:
    rows = {child.row for child in class_.declared.node["body"].children}
    return any(bound.declared.node.row not in rows for bound in fields_of(class_))


def _next_member(frame: Frame, type_: Type, context: Context, items: deque[Operand]) -> Expr:
    """After a member that may take any number of items, it is not known what the rest initialise."""
    item = items[0]
    is_whole = item.type == BRACES or item.type.kind in (RECORD, UNKNOWN) or item.node.kind == "string_literal"
    if not is_whole and (type_.kind == ARRAY or _is_aggregate(frame, type_)):
        return _aggregate(frame, item.node, type_, items, has_braces=False)
    value = converted(frame, items.popleft(), type_, context, item.node.token)
    takes_several = item.type != BRACES and type_.kind in (ARRAY, UNKNOWN) and item.node.kind != "string_literal"
    if takes_several and items and items[0].designator is None and not frame.is_quiet:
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
) -> tuple[Type, Expr]:
    """An object of a class, with the class's template arguments if the constructor deduces them."""
    if target.role:
        return frame.library.construct(frame, node, target, arguments)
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
        frame.forget(arguments)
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
        return target, _aggregate(frame, node, target, deque(arguments)) if form != "conversion" else None
    is_closed = _is_closed(class_)
    if len(arguments) == 1 and (kind := arguments[0].type.kind) != UNKNOWN:
        constructors = [bound for bound in constructors if not overloads.copies(bound)]
        is_closed &= kind not in (RECORD, BRACES.kind)
    slot = frame.temporary(None, target, node.span)
    subject = Operand(node, target.qualified(target.space, 0), slot, is_lvalue=True)
    calls.invoke(frame, calls.Callee(node, at, form, CONSTRUCTOR, constructors, subject, None, is_closed), arguments)
    return target, frame.load(slot, target, node.span)


def directly(
    frame: Frame, node: Node, target: Type, arguments: Sequence[Operand], context: Context, at: Token
) -> tuple[Type, Expr]:
    """An initialisation with arguments in parentheses or braces."""
    if target.kind == RECORD:
        return constructed(frame, node, target, arguments, "constructor", at)
    if len(arguments) == 1 and target.kind != ARRAY:
        return target, converted(frame, arguments[0], target, context, at)
    frame.forget(arguments)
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
        frame.forget(arguments)


def _is_closed(class_: Class) -> bool:
    """Whether its constructors are all known, with none inherited."""
    inherits = any(each.kind == "using" for named in class_.declared.members.values() for each in named)
    return not (inherits or class_.declared.node["body"].is_broken)


def _copied(frame: Frame, source: Operand, target: Type, at: Token) -> tuple[Type, Expr]:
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
        frame.forget(arguments)
        return Operand(node, as_value(target), None if arguments or target.kind == UNKNOWN else 0)
    if form == "constructor" and not target.space:
        target = target.in_space(frame.dialect.language.automatic_space)
    type_, term = constructed(frame, node, target, arguments, form, node.token)
    return Operand(node, type_, term)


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
        frame.forget(braces.items)
        return Operand(node, target._replace(length=target.length or len(braces.items)))
    if target.kind == RECORD:
        return temporary(frame, node, target, braces.items, "constructor")
    value = braces.items[0].constant if len(braces.items) == 1 else None
    with frame.quietly():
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
    if target.kind == RECORD and not target.role:
        constructed(frame, node, target, arguments, "constructor", node["type"].token)
    address = frame.read(placed[0]) if len(placed) == 1 and placed[0].type.decayed().kind == POINTER else None
    frame.forget(placed)
    is_placed_in_space = any(each.type.kind == POINTER and each.type.pointee.space for each in placed)
    if "*" in node.words or _has_space(node) or (is_placed_in_space and not frame.is_quiet):
        return invalid(node)
    return Operand(node, pointer_to(typenames.as_pointee(target, frame.scope)), address)
