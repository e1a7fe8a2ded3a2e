"""Calls that resolve to no candidate, or to several, for a reason of spaces."""

from __future__ import annotations

from collections.abc import Sequence

from asspace.frontends.cxx.context.frames import Frame, Operand, invalid
from asspace.frontends.cxx.context.interface import Callee
from asspace.frontends.cxx.context.kinds import (
    NUMBERS,
    constituents,
    contains,
    is_dependent,
    referent,
    same,
)
from asspace.frontends.cxx.context.scopes import Bound, Overload, Resolution, pointed_to
from asspace.frontends.cxx.sema import initialization, overloads
from asspace.frontends.cxx.templates import instances, signatures
from asspace.frontends.ranking import Rank
from asspace.model.cxx_sites import ObjectArgument, UnresolvedCall
from asspace.model.sites import Candidate
from asspace.model.spaces import CONSTANT, GENERIC, GLOBAL, LOCAL, PRIVATE, is_numbered
from asspace.model.spelling import QUALIFIED
from asspace.model.types import (
    ANYTHING,
    POINTER,
    REFERENCE,
    Alias,
    Type,
    pointer_to,
)


def fails(frame: Frame, callee: Callee, resolution: Resolution, arguments: Sequence[Operand]) -> bool:
    """Reports the call if it does."""
    is_tied = _is_tied_by_spaces(resolution.best, arguments)
    if any(each.is_alternative for each in (*resolution.best, *resolution.rejected)):
        return False
    misfits = resolution.misfits or (() if resolution.best else _misfits_by_trial(frame, callee, arguments))
    if not callee.is_closed or not (is_tied or (misfits and not resolution.best)):
        return False
    subject = callee.subject.type if callee.subject else ANYTHING
    if callee.form == "constructor" and subject.space == GENERIC:
        subject = subject.unqualified()
    types = tuple(argument.type for argument in arguments)
    if any(map(is_dependent, (*types, *(callee.explicit or ())))):
        return True
    if is_dependent(subject) and callee.subject is not frame.this:
        return True
    if any(_is_invalid(frame, bound) for bound in callee.candidates):
        return True
    plain = overloads.without_redeclarations(callee.candidates)
    if callee.is_direct and len(plain) == 1 and not plain[0].declared.templates:
        _report_direct(frame, callee, subject, resolution.rejected[0], arguments)
        return True
    if closure := frame.state.closures.get(subject.key):
        subject = subject._replace(name=f"(lambda at {frame.state.surroundings.position(closure.declared.node.token)})")
    frame.judge(UnresolvedCall(callee.at, callee.form, callee.name, subject, types, misfits, is_tied))
    return True


def _misfits_by_trial(frame: Frame, callee: Callee, arguments: Sequence[Operand]) -> tuple[Candidate, ...]:
    """A template's constraint may refuse a space. That shows if the call is valid with a pointer to another."""
    if callee.non_members or not callee.is_closed or not any(bound.declared.templates for bound in callee.candidates):
        return ()
    found, spaces = [], (frame.dialect.pointee_space, GLOBAL, LOCAL, PRIVATE, CONSTANT)
    subject = callee.subject.type if callee.subject else None
    for position, argument in enumerate(arguments):
        for space in spaces if argument.type.kind == POINTER and not contains(argument.type) else ():
            other = Operand(argument.node, pointer_to(argument.type.pointee.in_space(space)))
            changed = [*arguments[:position], other, *arguments[position + 1 :]]
            if overloads.resolve(callee.candidates, subject, callee.explicit, changed).best:
                found.append(Candidate(position, space))
    return tuple(found)


def _is_invalid(frame: Frame, function: Bound) -> bool:
    """A lambda is read late, so it is read here to find out."""
    closure = function.scope.closure
    if closure and not closure.is_read and (instance := instances.root(function)):
        frame.state.sema.read_body(instance)
    return function.declared in frame.state.faults.functions


def recovered(frame: Frame, callee: Callee, resolution: Resolution) -> Operand:
    """After most failed calls, Clang goes on with the result on which the viable, or else all, candidates agree."""
    bounds = [each.bound for each in resolution.best] or callee.candidates
    is_resolved = len(callee.candidates) > 1 or not callee.is_direct or bounds[0].declared.templates
    is_member = callee.form == "member" and (is_resolved or resolution.rejected[0].fits[0] < Rank.WRONG_SPACE)
    if not (is_member or (callee.form == "function" and is_resolved)):
        return invalid(callee.node)
    frame.recover()
    first, *others = {signatures.pattern_of(bound).pointee for bound in bounds}
    # To Clang, each `address_space` attribute makes a type of its own.
    if others or contains(first) or (len(bounds) > 1 and any(is_numbered(each.space) for each in constituents(first))):
        return invalid(callee.node)
    return Operand(callee.node, referent(first), is_lvalue=first.kind == REFERENCE)


def _report_direct(frame: Frame, callee: Callee, subject: Type, choice: Overload, arguments: Sequence[Operand]) -> None:
    position = choice.fits.index(Rank.WRONG_SPACE)
    if position == 0:
        frame.judge(ObjectArgument(callee.node.token, subject, named_like(choice.targets[0], subject)))
    else:
        argument = arguments[position - 1]
        initialization.converted(frame, argument, choice.targets[position], "pass", argument.node.token)


def _is_tied_by_spaces(best: Sequence[Overload], arguments: Sequence[Operand]) -> bool:
    """The type of a number is certain only for a literal or a variable, so no other may take part in the tie."""
    if len(best) < 2 or any(max(each.fits) >= Rank.BY_USER or each.bound.declared.templates for each in best):
        return False
    is_certain = [True, *(each.node.kind == "number_literal" or each.variable is not None for each in arguments)]
    return all(_differ_by_spaces(best[0].targets, each.targets, is_certain) for each in best[1:])


def _differ_by_spaces(mine: Sequence[Type], theirs: Sequence[Type], is_certain: Sequence[bool]) -> bool:
    has_other_space = False
    for one, other, may_differ in zip(map(pointed_to, mine), map(pointed_to, theirs), is_certain, strict=False):
        if same(one, other, but_for_spaces=True):
            has_other_space |= one.space != other.space or not same(one, other)
        elif not (may_differ and one.kind in NUMBERS and other.kind in NUMBERS):
            return False
    return has_other_space


def named_like(class_: Type, subject: Type) -> Type:
    """Clang leaves out a class's default template arguments, as the object's type was probably written."""
    name = next((each for each in subject.aliases if each.name.startswith(QUALIFIED)), None)
    is_own = name and class_.params and same(class_, subject) and name.name.count(",") < len(class_.params) - 1
    return class_._replace(alias=Alias(name.name)) if name and is_own else class_
