"""Conversion functions: from a class to a pointer, a number or a reference."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from asspace.frontends.cxx.context.frames import Frame, Operand, invalid
from asspace.frontends.cxx.context.interface import Callee
from asspace.frontends.cxx.context.kinds import BOOL, INT, contains, referent
from asspace.frontends.cxx.context.scopes import Bound, Overload, Resolution
from asspace.frontends.cxx.sema import fits, lookup, overloads
from asspace.frontends.cxx.syntax.declared import CONVERSION
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import classes, signatures
from asspace.frontends.ranking import Rank
from asspace.model.compatibility import differ_by_spaces_alone
from asspace.model.cxx_sites import CallForm, UnresolvedCall
from asspace.model.tokens import Token
from asspace.model.types import INTEGER, POINTER, Type


def converted(
    frame: Frame, source: Operand, target: Type, form: CallForm, at: Token, *, is_direct: bool = False
) -> Operand | None:
    """The result of the conversion function that is meant. Only a direct initialisation may use an explicit one."""
    functions = functions_of(frame, source.type)
    if not functions:
        return None
    resolution = overloads.conversion(source, target, frame.state)
    best, rejected = (
        [each for each in choices if _applies(each, target, is_direct)]
        for choices in (resolution.best, resolution.rejected)
    )
    if len(best) == 1:
        return _call(frame, source, best[0].bound)
    if _are_all_known(frame, source.type, functions) and not contains(target):
        is_tied = len(best) == 2 and differ_by_spaces_alone(best[0].type.pointee, best[1].type.pointee)
        if is_tied or (not best and any(max(each.fits) == Rank.WRONG_SPACE for each in rejected)):
            is_ambiguous = is_tied and not form.endswith("cast")
            misfits = tuple(each for each in Resolution((), rejected).misfits if each.argument < 0)
            shown: CallForm = "conversion" if is_ambiguous else form
            frame.judge(UnresolvedCall(at, shown, "", referent(target), (source.type,), misfits, is_ambiguous))
    return None


def check_condition(frame: Frame, test: Operand) -> None:
    if not frame.is_quiet:
        with frame.collect():
            converted(frame, test, BOOL, "conversion", test.node.token, is_direct=True)


def for_builtin(frame: Frame, operands: Sequence[Operand], form: CallForm, at: Token) -> list[Operand] | None:
    """The operands of a built-in operator, if each class among them converts to one pointer and to nothing else."""
    converted = []
    for operand in operands:
        functions = [each for each in functions_of(frame, operand.type) if not _is_explicit(each)]
        if not functions:
            converted.append(operand)
            continue
        result = signatures.pattern_of(functions[0]).pointee
        if result.kind != POINTER or any(signatures.pattern_of(each).pointee.kind != POINTER for each in functions):
            return None
        resolution = overloads.resolve(functions, operand.type, None, ())
        if len(resolution.best) == 1:
            converted.append(_call(frame, operand, resolution.best[0].bound))
        elif resolution.best or not _are_all_known(frame, operand.type, functions):
            return None
        else:
            return _refused(frame, operands, form, at)
    is_converted = any(mine is not theirs for mine, theirs in zip(converted, operands, strict=True))
    if is_converted and len(converted) == 2 and all(each.type.decayed().kind == POINTER for each in converted):
        ranks = (fits.fit(one, other.type.decayed(), frame.state) for one, other in (converted, converted[::-1]))
        if all(rank == Rank.WRONG_SPACE for rank in ranks):
            return _refused(frame, operands, form, at)
    return converted if is_converted else None


def are_integers(frame: Frame, operands: Sequence[Operand]) -> bool:
    """Whether each is an integer, or of a class whose only conversion function gives one."""

    def converts(type_: Type) -> bool:
        functions = functions_of(frame, type_)
        if len(functions) != 1 or _is_explicit(functions[0]):
            return False
        is_viable = overloads.resolve(functions, type_, None, ()).best
        return bool(is_viable) and signatures.pattern_of(functions[0]).pointee.kind == INTEGER

    return all(each.type.kind == INTEGER or converts(each.type) for each in operands)


def as_integer(frame: Frame, operand: Operand) -> Operand:
    """For one of the operands that `are_integers` accepts."""
    if operand.type.kind == INTEGER:
        return operand
    with frame.quietly():
        result = _call(frame, operand, functions_of(frame, operand.type)[0])
    return result if result.type.kind == INTEGER else Operand(operand.node, INT)


def _refused(frame: Frame, operands: Sequence[Operand], form: CallForm, at: Token) -> list[Operand]:
    frame.judge(UnresolvedCall(at, form, at.value, operands[0].type, (operands[-1].type,), ()))
    return [invalid(operand.node) for operand in operands]


def functions_of(frame: Frame, type_: Type) -> list[Bound]:
    class_ = classes.class_of(type_, frame.state)
    return lookup.conversion_functions(class_) if class_ else []


def named(frame: Frame, type_: Type, name: Node) -> list[Bound]:
    """The conversion functions that a call such as `x.operator T()` means, if they spell their type as it does."""

    def spelling(start: Node) -> list[str]:
        words = (start.text.tokens[row].value for row in range(start.row, len(start.text.tokens)))
        return list(takewhile(lambda word: word != "(", words))

    functions = functions_of(frame, type_) if name.word == "operator" else ()
    return [each for each in functions if spelling(each.declared.at) == spelling(name)]


def are_absent(frame: Frame, type_: Type) -> bool:
    """Whether it is a class that is known to have no conversion function."""
    return not functions_of(frame, type_) and _are_all_known(frame, type_, ())


def _are_all_known(frame: Frame, type_: Type, functions: Sequence[Bound]) -> bool:
    class_ = classes.class_of(type_, frame.state)
    is_plain = not any(each.declared.templates or contains(signatures.pattern_of(each)) for each in functions)
    return is_plain and class_ is not None and lookup.is_closed(class_) and not contains(type_)


def _is_explicit(function: Bound) -> bool:
    return "explicit" in function.declared.specifiers


def _applies(choice: Overload, target: Type, is_direct: bool) -> bool:
    return not _is_explicit(choice.bound) or (is_direct and choice.type.pointee.kind == referent(target).kind)


def _call(frame: Frame, source: Operand, function: Bound) -> Operand:
    callee = Callee(source.node, source.node.token, "member", CONVERSION, [function], source, is_closed=False)
    return frame.state.sema.invoke(frame, callee, ())
