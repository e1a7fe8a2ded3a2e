"""Operators other than assignments, built in or overloaded."""

from __future__ import annotations

from asspace.frontends.cxx.context.frames import Frame, Operand, invalid, with_effects
from asspace.frontends.cxx.context.kinds import (
    BOOL,
    DEPENDENT,
    INT,
    NUMBERS,
    UNKNOWN_TYPE,
    Constant,
    as_value,
    canonical,
    is_dependent,
    same,
)
from asspace.frontends.cxx.sema import (
    conditions,
    conversions,
    fits,
    invocation,
    member_pointers,
    postfix,
    restrictions,
)
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.words import MEMBER_POINTER_SIGNS
from asspace.ir import tree
from asspace.model import spaces
from asspace.model.arithmetic import common_type
from asspace.model.cxx_sites import MergedObjects
from asspace.model.integers import COMPARISONS, CXX_WORDS, UNARY, compute
from asspace.model.sites import Capture, PointerOperation
from asspace.model.tokens import Token
from asspace.model.types import ANYTHING, ARRAY, POINTER, RECORD, UNKNOWN, VECTOR, Type, pointer_to

_LARGEST_CONSTANT = 1 << 31


def pointer(frame: Frame, node: Node) -> Operand:
    if node.word == "&" and (member := member_pointers.formed(frame, node)):
        return member
    operand = frame.evaluate(node["argument"])
    if not restrictions.may_operate(frame, node.token, [operand]):
        return invalid(node)
    if node.word == "*":
        return postfix.dereferenced(frame, node, operand)
    if type(operand.term) is tree.MemberExpr and operand.term.holder.kind == VECTOR and not operand.term.holder.tag:
        return invalid(node)
    variable, name = operand.variable, operand.node
    while name.kind == "parenthesized_expression":
        name = name.children[0]
    if (
        variable
        and variable.captured
        and name.kind == "identifier"
        and not frame.judge(Capture(name.token, "address", variable.name, operand.type))
    ):
        return invalid(node)
    if operand.is_merged and not frame.judge(MergedObjects(node.token, operand.type, None)):
        return invalid(node)
    return address_of(frame, node, operand)


def address_of(frame: Frame, node: Node, operand: Operand) -> Operand:
    if operand.type.role and (address := frame.library.operator(frame, node, "&", [operand])):
        return address
    if operand.constant in frame.state.functions and not operand.variable:
        return Operand(node, operand.type.decayed(), constant=operand.constant)
    if not operand.is_lvalue:
        return Operand(node, pointer_to(ANYTHING) if operand.type.unknown_kind != DEPENDENT else operand.type)
    return Operand(node, pointer_to(operand.type), frame.address(operand))


def unary(frame: Frame, node: Node) -> Operand:
    operand = frame.evaluate(node["argument"])
    if not restrictions.may_operate(frame, node.token, [operand]):
        return invalid(node)
    sign = CXX_WORDS.get(node.word, node.word)
    value = operand.constant
    if operand.type.kind == RECORD and not operand.type.role and sign != "!":
        return invocation.overloaded(frame, node, sign, [operand], node.token)
    if sign == "!" and value is None:
        return Operand(node, BOOL, frame.save(tree.OperatorExpr(sign, (conditions.truth(frame, operand),))))
    term = frame.read(operand)
    folded = UNARY[sign](value) if isinstance(value, int) else None
    type_ = BOOL if sign == "!" else as_value(operand.type) if operand.type.kind != RECORD else ANYTHING
    return Operand(node, type_, tree.OperatorExpr(sign, (term,)) if folded is None else folded, constant=folded)


def binary(frame: Frame, node: Node) -> Operand:
    """A chain such as `a + b + c` nests to the left. It is walked in a loop, as it may be too long to recurse."""
    chain = [node]
    while chain[-1]["left"].kind == "binary_expression":
        chain.append(chain[-1]["left"])
    result = frame.evaluate(chain[-1]["left"])
    for link in reversed(chain):
        sign = CXX_WORDS.get(link["operator"].word, link["operator"].word)
        if sign in ("&&", "||"):
            result = _logical(frame, link, sign, result)
        elif link["operator"].word in MEMBER_POINTER_SIGNS:
            result = member_pointers.applied(frame, link, result, frame.evaluate(link["right"]))
        else:
            result = _binary(frame, link, sign, result, frame.evaluate(link["right"]))
        if not frame.is_quiet:
            frame.finish_expression(result)
    return result


def _logical(frame: Frame, node: Node, sign: str, left: Operand) -> Operand:
    first = conditions.truth(frame, left)
    with frame.collect() as statements:
        right = frame.evaluate(node["right"])
        second = conditions.truth(frame, right)
    value = frame.save(tree.LogicalExpr(sign, first, with_effects(statements, second)))
    if not restrictions.may_operate(frame, node["operator"].token, [left, right]):
        return invalid(node)
    return Operand(node, BOOL, value, constant=_folded(sign, left.constant, right.constant))


def _binary(frame: Frame, node: Node, sign: str, left: Operand, right: Operand) -> Operand:
    at = node["operator"].token
    if not restrictions.may_operate(frame, at, [left, right]):
        return invalid(node)
    left, right = frame.library.as_object(frame, left), frame.library.as_object(frame, right)
    mine, theirs = as_value(left.type), as_value(right.type)
    if any(type_.kind == RECORD and not type_.role for type_ in (mine, theirs)):
        if sign in ("+", "-", *COMPARISONS) and (
            both := postfix.builtin_operands(frame, node, sign, [left, right], at)
        ):
            return _binary(frame, node, sign, *both)
        is_arithmetic = conversions.are_integers(frame, [left, right])
        if is_arithmetic and not invocation.has_own_operator(frame, sign, [left, right]):
            return _binary(frame, node, sign, *(conversions.as_integer(frame, each) for each in (left, right)))
        return invocation.overloaded(frame, node, sign, [left, right], at)
    if (folded := _folded(sign, left.constant, right.constant)) is not None:
        return Operand(node, BOOL if sign in COMPARISONS else INT, folded, constant=folded)
    if sign in ("==", "!="):
        left.test_for_null()
        right.test_for_null()
    my_value, their_value = frame.library.converts_to(mine), frame.library.converts_to(theirs)
    term = tree.binary(sign, frame.read(left), my_value, frame.read(right), their_value)
    if mine.kind == theirs.kind == POINTER:
        if sign != "-" and sign not in COMPARISONS:
            return invalid(node)
        is_valid = is_dependent(mine) or is_dependent(theirs) or frame.judge(PointerOperation(at, sign, mine, theirs))
        return (
            Operand(node, BOOL if sign in COMPARISONS else Type(INT.kind, "long"), term) if is_valid else invalid(node)
        )
    if sign in COMPARISONS:
        return Operand(node, BOOL, term)
    pointers = [type_ for type_, value in ((mine, my_value), (theirs, their_value)) if value.kind == POINTER]
    if len(pointers) == 1 and (sign == "+" or theirs.kind != UNKNOWN or frame.is_quiet):
        return Operand(node, pointers[0], term)
    if mine.kind in NUMBERS and theirs.kind in NUMBERS:
        common = common_type(mine, INT if sign in ("<<", ">>") else theirs)
        return Operand(node, next((each for each in (mine, theirs) if each.name == common.name), common), term)
    unknown = next((type_ for type_ in (mine, theirs) if type_.kind == UNKNOWN), ANYTHING)
    return Operand(node, ANYTHING._replace(unknown_kind=unknown.unknown_kind), term)


def _folded(sign: str, left: Constant | None, right: Constant | None) -> int | None:
    """Folds only results that fit in 32 bits, so that the operands' widths do not matter."""
    if sign in ("&&", "||"):
        truths = [bool(value) for value in (left, right) if isinstance(value, int)]
        decisive = sign == "||"
        return int(decisive) if decisive in truths else int(not decisive) if len(truths) == 2 else None
    if left is None or right is None or type(left) is not type(right):
        return None
    if sign in ("==", "!="):
        return int((left == right) == (sign == "=="))
    if isinstance(left, str) or isinstance(right, str):
        return None
    is_portable = 0 <= right < 64 if sign in ("<<", ">>") else sign not in "/%" or min(left, right) >= 0
    value = compute(sign, left, right) if is_portable else None
    return value if value is not None and abs(value) < _LARGEST_CONSTANT else None


def conditional(frame: Frame, node: Node) -> Operand:
    test = frame.evaluate(node["condition"])
    conversions.check_condition(frame, test)
    truth = conditions.truth(frame, test)
    sides = [node.get("consequence") or node["condition"], node["alternative"]]
    is_known = isinstance(test.constant, int)
    if is_known and frame.is_quiet:
        return frame.evaluate(sides[not test.constant])
    with frame.undecided(conditions.is_undecided(frame, test)):
        with frame.collect() as first:
            one = frame.evaluate(sides[0])
        with frame.collect() as second:
            other = frame.evaluate(sides[1])
    wider = one.type if frame.dialect.includes(one.type.space, other.type.space) else other.type
    mine, theirs = one.type.in_space(wider.space), other.type.in_space(wider.space)
    is_alike = canonical(mine) == canonical(theirs) and wider.kind != UNKNOWN
    wider = wider if mine == theirs else canonical(wider)
    is_lvalue = (
        one.is_lvalue and other.is_lvalue and is_alike and frame.dialect.overlap(one.type.space, other.type.space)
    )
    at = node.text.tokens[node["condition"].last_row + 1]
    is_merged = one.is_lvalue and other.is_lvalue and is_alike and not is_lvalue
    if is_merged and wider.kind == RECORD and not frame.judge(PointerOperation(at, "?:", one.type, other.type)):
        return invalid(node)
    type_ = wider if is_lvalue else _common_type(frame, at, one, other)
    arms = []
    for statements, operand in ((first, one), (second, other)):
        with frame.collect(statements):
            value = operand.term if is_lvalue else frame.read(operand)
        arms.append(with_effects(statements, value))
    chosen = tree.ConditionalExpr(
        truth, arms[0], arms[1], pointer_to(type_) if is_lvalue else frame.tree_type(type_), at.span()
    )
    constant = (one if test.constant else other).constant if is_known else None
    result = Operand(
        node, type_, frame.save(chosen), is_lvalue=is_lvalue, is_indirect=one.is_indirect, constant=constant
    )
    result.is_merged = is_merged and wider.kind != ARRAY
    return result


def _common_type(frame: Frame, at: Token, one: Operand, other: Operand) -> Type:
    mine, theirs = as_value(one.type), as_value(other.type)
    if fits.is_null(one) or fits.is_null(other):
        return theirs if fits.is_null(one) else mine
    if is_dependent(mine) or is_dependent(theirs):
        return mine if mine == theirs else pointer_to(UNKNOWN_TYPE) if mine.kind == POINTER else UNKNOWN_TYPE
    if mine.kind != POINTER or theirs.kind != POINTER:
        return mine if same(mine, theirs) or (mine.kind in NUMBERS and theirs.kind in NUMBERS) else ANYTHING
    if not frame.judge(PointerOperation(at, "?:", mine, theirs)):
        return UNKNOWN_TYPE
    left, right = mine.pointee, theirs.pointee
    if mine == theirs or not same(left, right) or spaces.UNKNOWN in (left.space, right.space):
        return mine if mine == theirs else pointer_to(ANYTHING)
    space = left.space if frame.dialect.includes(left.space, right.space) else right.space
    return pointer_to(left.qualified(space, left.quals | right.quals))


def comma(frame: Frame, node: Node) -> Operand:
    while node.kind == "comma_expression":
        frame.evaluate(node["left"])
        node = node["right"]
    return frame.evaluate(node)
