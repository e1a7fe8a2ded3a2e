"""Calls of the functions of missing headers that only compute, in any of the languages."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, reduce

from asspace.dialects.cxx_functions import COLLECTIVE, EXTREMUM, PLAIN, PROTOCOL, PURE
from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import NUMBERS
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.context.scopes import Bound
from asspace.frontends.cxx.syntax.declared import parts_of
from asspace.ir import tree
from asspace.model.arithmetic import common_type
from asspace.model.builtins import OTHER, Builtin, Effect
from asspace.model.types import ANYTHING, INTEGER, POINTER, UNKNOWN, VECTOR, Type


def written_name(call: NamedCall) -> str:
    """With its qualifiers, but without template arguments or a leading `::`."""
    return "::".join(part.name for part in parts_of(call.node["function"]) if part.name)


def are_numbers(arguments: Sequence[Operand]) -> bool:
    return all(each.type.kind in (*NUMBERS, VECTOR, UNKNOWN) for each in arguments)


def only_compute(frame: Frame, functions: Sequence[Bound], arguments: Sequence[Operand]) -> bool:
    """Whether an unresolved call in a kernel passes only numbers, to functions that name nothing that may wait."""
    if not (frame.in_kernel and are_numbers(arguments) and any(each.declared.body for each in functions)):
        return False
    return not any(map(names_a_wait, functions))


def names_a_wait(function: Bound) -> bool:
    return any(map(_is_wait, function.declared.words))


@lru_cache(maxsize=4096)
def _is_wait(word: str) -> bool:
    return bool(PROTOCOL.search(word) or COLLECTIVE.search(word))


def pure_call(frame: Frame, call: NamedCall) -> Operand | None:
    name = written_name(call)
    if not are_numbers(call.arguments):
        return None
    if (match := EXTREMUM.fullmatch(name)) and len(call.arguments) == 2:
        return _extremum(frame, call, match[1])
    if not PURE.fullmatch(name):
        return None
    if not call.arguments:
        return Operand(call.node, ANYTHING, tree.OperatorExpr("".join(call.node.words)))
    return builtin(frame, call)


def plain_call(frame: Frame, call: NamedCall) -> Operand | None:
    """A pure function is plain if it is given objects, and not only numbers."""
    name = written_name(call)
    if not any(pattern.fullmatch(name) for pattern in (PLAIN, PURE, EXTREMUM)):
        return None
    if call.name == "swap" and len(call.arguments) == 2 and all(map(_is_plain_object, call.arguments)):
        values = [frame.save(frame.read(each)) for each in call.arguments]
        for target, value in zip(call.arguments, reversed(values), strict=True):
            frame.write(target, value)
    else:
        frame.forget(call.arguments)
    return Operand(call.node)


def _is_plain_object(operand: Operand) -> bool:
    return operand.is_lvalue and operand.type.kind in (*NUMBERS, VECTOR, POINTER)


def builtin(frame: Frame, call: NamedCall, effect: Effect = "", name: str = "", type_: Type = ANYTHING) -> Operand:
    function = Builtin(200, OTHER, effect=effect, name=name or call.name)
    value = tree.BuiltinExpr(function, [frame.argument(each) for each in call.arguments], call.node.token)
    return Operand(call.node, type_, frame.save(value))


def _extremum(frame: Frame, call: NamedCall, name: str) -> Operand:
    """That of two integers counts as an integer, even from `fminf`."""
    types = [each.type for each in call.arguments]
    type_ = reduce(common_type, types) if all(each.kind == INTEGER for each in types) else ANYTHING
    known = [each.constant for each in call.arguments if isinstance(each.constant, int)]
    if len(known) == len(types) and min(known) >= 0:
        value = min(known) if name == "min" else max(known)
        return Operand(call.node, type_, value, constant=value)
    return builtin(frame, call, name=name, type_=type_)
