"""Initialisation and assignment: conversions, references, aggregates and constructors."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand, invalid
from asspace.frontends.cxx.context.interface import Callee
from asspace.frontends.cxx.context.kinds import (
    BRACES,
    FOREIGN,
    NUMBERS,
    PLACEHOLDER,
    SMART_POINTER,
    as_value,
    canonical,
    contains,
    is_dependent,
    reference_to,
    referent,
    same,
)
from asspace.frontends.cxx.context.recovery import Dependence
from asspace.frontends.cxx.context.scopes import Bound, Class
from asspace.frontends.cxx.sema import conversions, fits, lookup, members, substitution, typenames
from asspace.frontends.cxx.sema.fundamental import VOID_TYPE
from asspace.frontends.cxx.syntax.declared import CONSTRUCTOR, CONVERSION
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import classes, deduction, parameters, signatures
from asspace.frontends.ranking import Rank
from asspace.ir import tree
from asspace.ir.tree import Expr
from asspace.model.cxx_sites import CallForm, MergedObjects, UnresolvedCall
from asspace.model.declarations import CompoundLiteral, Field
from asspace.model.sites import Candidate, Context, Conversion
from asspace.model.spaces import DEFAULT
from asspace.model.spelling import QUALIFIED
from asspace.model.tokens import Token
from asspace.model.types import ARRAY, CONST, POINTER, RECORD, REFERENCE, UNKNOWN, VECTOR, Type

_FORMS: Final[dict[Context, CallForm]] = {"return": "returned", "assign": "assigned"}


def converted(
    frame: Frame, source: Operand, target: Type, context: Context, at: Token, *, is_direct: bool = False
) -> Expr:
    """The value of an initialisation from one expression, or of an assignment; for a reference, the address."""
    if source.type == BRACES:
        return _from_list(frame, source, target, context, at)
    if not referent(target).role:
        source = frame.library.as_object(frame, source)
    if target.kind == REFERENCE:
        return _bind_reference(frame, source, target, context, at)
    if target.kind == RECORD:
        return constructed(frame, source.node, target, [source], _FORMS.get(context, "conversion"), at)[1]
    if frame.library.converts_to(source.type).kind == RECORD and target.kind != UNKNOWN:
        shown = target.unqualified() if context == "pass" else target
        result = conversions.converted(frame, source, shown, _FORMS.get(context, "conversion"), at, is_direct=is_direct)
        return frame.read(result) if result else None
    if source.type.kind == UNKNOWN and target.kind == POINTER and source.is_lvalue:
        return frame.decayed(source)
    if target.kind in NUMBERS:
        source.test_for_null()
    if target.kind == source.type.decayed().kind == POINTER and not _is_accepted(frame, source, target, context, at):
        return None
    return frame.read(source)


def _is_accepted(frame: Frame, source: Operand, target: Type, context: Context, at: Token) -> bool:
    if frame.is_quiet or is_dependent(source.type) or is_dependent(target):
        return True
    shown = target.unqualified() if context == "pass" else target
    return frame.judge(Conversion(at, context, source.type, shown, lvalue=source.is_lvalue and not source.is_xvalue))


def _bind_reference(frame: Frame, source: Operand, target: Type, context: Context, at: Token) -> Expr:
    """A reference binds to the object itself, or else to a temporary that is converted from it."""
    if source.type.kind == RECORD and not source.type.role and target.pointee.kind not in (RECORD, UNKNOWN):
        result = conversions.converted(frame, source, target, "conversion", at)
        return frame.address(result) if result else None
    have, want = source.type, target.pointee
    is_related = fits.is_related(have, want, frame.state)
    is_checked = is_related or (have.kind in NUMBERS and want.kind in NUMBERS) or have.kind == want.kind == POINTER
    is_checked |= want.kind == RECORD and have.kind in (*NUMBERS, POINTER) and _refuses_temporary(frame, target)
    if is_checked and not _is_accepted(frame, source, target, context, at):
        return None
    if source.is_merged and target.name == "&" and not want.quals & CONST:
        frame.judge(MergedObjects(at, have, want))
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


def _refuses_temporary(frame: Frame, reference: Type) -> bool:
    """Whether only its space keeps a reference from being bound to a temporary."""
    want = reference.pointee
    takes_rvalue = reference.name == "&&" or bool(want.quals & CONST)
    return takes_rvalue and not want.role and not frame.dialect.can_convert(DEFAULT, want.space)


def _from_list(frame: Frame, braces: Operand, target: Type, context: Context, at: Token) -> Expr:
    if target.kind == REFERENCE:
        have = braces.items[0].type if len(braces.items) == 1 else BRACES
        if fits.is_related(have, target.pointee, frame.state) or same(have, target.pointee, but_for_spaces=True):
            return _bind_reference(frame, braces.items[0], target, context, at)
        if _refuses_temporary(frame, target) and not frame.dialect.can_convert(have.space, target.pointee.space):
            # Clang words this as for an rvalue and an lvalue reference, whichever they are.
            shown = Operand(braces.node, VOID_TYPE if have == BRACES else have)
            if not _is_accepted(frame, shown, reference_to(target.pointee), context, at):
                return None
        return frame.temporary(_from_list(frame, braces, target.pointee, context, at), target.pointee, braces.node.span)
    if target.kind == RECORD:
        return constructed(frame, braces.node, target, braces.items, "constructor", at)[1]
    if target.key == SMART_POINTER:
        return _owned(frame, braces.node, target, braces.items)
    if target.kind == ARRAY:
        return _aggregate(frame, braces.node, target, deque(braces.items))
    if target.kind == VECTOR and len(braces.items) == target.length:
        parts = [tree.ListElement((n,), frame.read(item), item.node.span) for n, item in enumerate(braces.items)]
        return tree.InitListExpr(parts, None, braces.node.span)
    if len(braces.items) == 1 and target.kind != UNKNOWN:
        only = braces.items[0]
        return converted(frame, only, target, context, at if only.type.kind == RECORD else only.node.token)
    frame.forget(braces.items)
    return None if braces.items or target.kind == UNKNOWN else 0


def _aggregate(frame: Frame, node: Node, target: Type, items: deque[Operand], *, has_braces: bool = True) -> Expr:
    """Takes as many items as the aggregate needs, since inner braces may be left out.

    Where it is not known what an item initialises, the rest of the list is dropped.
    """
    parts: Sequence[tuple[str | int, Type]]
    if target.kind == ARRAY:
        parts = [(position, target.pointee) for position in range(min(target.length or len(items), len(items)))]
    elif (class_ := classes.class_of(target, frame.state)) and members.is_plain(class_):
        parts = [(bound.declared.name, members.field_type(bound)) for bound in members.fields_of(class_)]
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


def _is_aggregate(frame: Frame, type_: Type) -> bool:
    class_ = classes.class_of(type_, frame.state)
    return class_ is not None and not _constructors(class_)


def constructed(
    frame: Frame, node: Node, target: Type, arguments: Sequence[Operand], form: CallForm, at: Token
) -> tuple[Type, Expr]:
    """An object of a class, with the class's template arguments if the constructor deduces them."""
    if target.role:
        return frame.library.construct(frame, node, target, arguments)
    state = frame.state
    if (
        len(arguments) == 1
        and (source := arguments[0]).type.kind == RECORD
        and (source.type.traits == target.traits or fits.is_related(source.type, target, state))
    ):
        return _copied(frame, source, target, at, form)
    target = _deduced(frame, target, arguments)
    class_ = classes.class_of(target, state)
    is_implicit = form in ("conversion", "returned", "assigned")
    if class_ is None or (is_implicit and (arguments[0].type.kind == UNKNOWN or arguments[0] is frame.converting)):
        frame.forget(arguments)
        return target, None
    substitution.require_complete(frame, target)
    if not frame.is_quiet and any(argument.space for argument in target.params):
        for field, scope in members.fields_of(class_):
            type_ = typenames.declared_type(field.node, field.declarator, scope, frame.judge)
            frame.judge(Field(field.at.token, type_))
    constructors = _constructors(class_)
    if not constructors:
        return target, _aggregate(frame, node, target, deque(arguments)) if not is_implicit else None
    if not arguments and members.has_defaulted_constructor(class_):
        return target, None
    is_closed = _is_closed(class_)
    if len(arguments) == 1 and (kind := arguments[0].type.kind) != UNKNOWN:
        constructors = [bound for bound in constructors if not fits.copies(bound)]
        is_closed &= kind not in (RECORD, BRACES.kind) or conversions.are_absent(frame, arguments[0].type)
    slot = frame.temporary(None, target, node.span)
    space = frame.dialect.language.automatic_space if frame.dialect.language.copies_from_any_space else target.space
    subject = Operand(node, target.qualified(space, 0), slot, is_lvalue=True)
    outer, frame.converting = frame.converting, arguments[0] if is_implicit else None
    state.sema.invoke(frame, Callee(node, at, form, CONSTRUCTOR, constructors, subject, None, is_closed), arguments)
    frame.converting = outer
    return target, frame.load(slot, target, node.span)


def directly(
    frame: Frame, node: Node, target: Type, arguments: Sequence[Operand], context: Context, at: Token
) -> tuple[Type, Expr]:
    """An initialisation with arguments in parentheses or braces."""
    if target.kind == RECORD:
        return constructed(frame, node, target, arguments, "constructor", at)
    if target.key == SMART_POINTER:
        return target, _owned(frame, node, target, arguments)
    if target.kind == VECTOR and arguments and (value := frame.library.vector(frame, node, target, arguments)):
        return target, value
    # A class that is not known may copy what a pointer points to.
    may_copy = target.unknown_kind == FOREIGN and any(each.type.decayed().kind == POINTER for each in arguments)
    may_refer = target.unknown_kind == FOREIGN and "atomic_ref" in target.name
    if len(arguments) == 1 and target.kind != ARRAY and not (may_copy or may_refer):
        return target, converted(frame, arguments[0], target, context, at, is_direct=True)
    frame.forget(arguments)
    return target, None if arguments or target.kind in (ARRAY, UNKNOWN) else 0


def _owned(frame: Frame, node: Node, owner: Type, arguments: Sequence[Operand]) -> Expr:
    """The pointer that a new smart pointer holds. One that shares with another may point anywhere."""
    if len(arguments) == 1 and arguments[0].type.key == SMART_POINTER:
        return frame.read(arguments[0])
    if not arguments or arguments[0].type.kind != POINTER:
        frame.forget(arguments)
        return None
    frame.library.on_ownership(frame, node, owner, arguments)
    frame.forget(arguments[1:])
    return frame.read(arguments[0])


def base(frame: Frame, node: Node, target: Type, arguments: Sequence[Operand]) -> None:
    """A constructor's initialiser for a base class, or for the class itself."""
    class_ = classes.class_of(target, frame.state)
    if class_ and frame.this and (constructors := _constructors(class_)):
        subject = Operand(node, target.in_space(frame.this.type.space), frame.this.term, is_lvalue=True)
        callee = Callee(node, node.token, "constructor", CONSTRUCTOR, constructors, subject, None, _is_closed(class_))
        frame.state.sema.invoke(frame, callee, arguments)
    else:
        frame.forget(arguments)


def _is_closed(class_: Class) -> bool:
    """Whether its constructors are all known."""
    inherits = any(each.kind == "using" for named in class_.declared.members.values() for each in named)
    return not ((inherits and class_.is_open) or class_.declared.node["body"].is_broken)


def _constructors(class_: Class) -> list[Bound]:
    inherited = (each for each in lookup.inherited_constructors(class_) if not fits.copies(each))
    return [*members.constructors_of(class_), *inherited]


def _copied(frame: Frame, source: Operand, target: Type, at: Token, form: CallForm) -> tuple[Type, Expr]:
    """The implicit copy constructor takes its argument in the generic or default space."""
    class_ = classes.class_of(target, frame.state)
    space = frame.dialect.pointee_space
    if class_ and is_other_instance(frame, source, class_):
        if form in ("conversion", "returned"):
            frame.judge(UnresolvedCall(at, form, "", _as_template_id(target), (_as_template_id(source.type),), ()))
    elif (
        class_
        and source.is_lvalue
        and not frame.dialect.language.copies_from_any_space
        and not frame.dialect.can_convert(source.type.space, space)
        and not any(_may_copy(frame, class_, bound, source) for bound in members.constructors_of(class_))
    ):
        frame.judge(UnresolvedCall(at, "constructor", "", target, (source.type,), (Candidate(0, space),)))
    is_deduced = source.type.traits == target.traits and contains(target)
    return source.type.qualified(target.space, target.quals) if is_deduced else target, frame.read(source)


def is_other_instance(frame: Frame, source: Operand, class_: Class) -> bool:
    """Whether the source is another instance of the template, for other spaces, and does not convert."""
    have, want = source.type, class_.type
    is_other = not (contains(have) or contains(want) or same(have, want)) and same(have, want, but_for_spaces=True)
    return is_other and fits.fit(source, want, frame.state) >= Rank.WRONG_SPACE


def _as_template_id(type_: Type) -> Type:
    """Clang compares two instances of a template by their arguments as written, without any typedef's name."""
    written = next((alias.name for alias in type_.aliases if "<" in alias.name), "")
    bare = type_._replace(alias=None).unqualified()
    return (bare.named(QUALIFIED + written.lstrip(QUALIFIED)) if written else bare).qualified(type_.space, type_.quals)


def _may_copy(frame: Frame, class_: Class, constructor: Bound, source: Operand) -> bool:
    params = signatures.pattern_of(constructor).params
    if params and params[0].kind in (*NUMBERS, POINTER):
        return CONVERSION in class_.declared.members or bool(class_.bases) or class_.is_open
    return bool(params) and fits.fit(source, params[0], frame.state) < Rank.WRONG_SPACE


def _deduced(frame: Frame, target: Type, arguments: Sequence[Operand]) -> Type:
    """Class template argument deduction, from the only constructor with that many parameters, or from the fields."""
    bound = frame.state.entities.get(target.key)
    if not (isinstance(bound, Bound) and target.params and all(param == classes.TO_DEDUCE for param in target.params)):
        return target
    declared, outer = bound
    if not declared.body:
        return target
    scope = parameters.as_pattern(declared, outer, PLACEHOLDER)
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
    found: deduction.Deductions = {}
    for pattern, argument in zip(patterns, arguments, strict=False):
        deduction.deduce_from_argument(pattern, argument.type, False, found)
    bindings = {name: canonical(values[0]) for name, values in found.items()}
    return target._replace(
        params=parameters.bound_arguments(declared, parameters.with_bindings(declared, outer, bindings))
    )


def temporary(frame: Frame, node: Node, target: Type, arguments: Sequence[Operand], form: CallForm) -> Operand:
    if target.kind != RECORD:
        frame.forget(arguments)
        return Operand(node, as_value(target), None if arguments or target.kind == UNKNOWN else 0)
    written = target
    if form == "constructor" and not target.space:
        target = target.in_space(frame.dialect.language.automatic_space)
    rejections = frame.rejections
    type_, term = constructed(frame, node, target, arguments, form, node.token)
    has_failed = frame.rejections > rejections
    frame.finish_cast(has_failed=has_failed and (frame.is_instantiated or form not in ("constructor", "cast")))
    return Operand(node, written if frame.dependence >= Dependence.VALUE and not written.params else type_, term)


def braced_temporary(frame: Frame, node: Node) -> Operand:
    written = node["type"]
    read_type = typenames.described if written.kind == "type_descriptor" else typenames.specified
    target = read_type(written, frame.scope)
    braces = frame.evaluate(node["value"])
    if node.word == "(" and frame.place != "program" and not frame.judge(CompoundLiteral(node.token, target)):
        return invalid(node)
    if target.kind == ARRAY:
        frame.forget(braces.items)
        return Operand(node, target._replace(length=target.length or len(braces.items)))
    if target.kind == RECORD:
        return temporary(frame, node, target, braces.items, "constructor")
    value = braces.items[0].constant if len(braces.items) == 1 else None
    is_literal = node.word == "("
    shown = target if is_literal or target.space else target.in_space(frame.dialect.language.automatic_space)
    term = converted(frame, braces, shown, "literal" if is_literal else "value", node.token)
    frame.finish_cast(has_failed=frame.has_failed and (is_literal or frame.is_instantiated))
    return Operand(node, as_value(target), term, constant=value)
