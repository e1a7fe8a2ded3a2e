"""Operators, built in or overloaded."""

from __future__ import annotations

from asspace.frontends.cxx import (
    calls,
    expressions,
    initialization,
    library,
    overloads,
    restrictions,
    statements,
    sycl,
    templates,
)
from asspace.frontends.cxx.declared import parts_of
from asspace.frontends.cxx.frames import Frame, Operand, invalid
from asspace.frontends.cxx.kinds import (
    BOOL,
    COMPONENT,
    DEPENDENT,
    INT,
    NUMBERS,
    Constant,
    as_value,
    is_dependent,
    is_standard_array,
    same,
    standard_element,
)
from asspace.frontends.cxx.syntax import Node
from asspace.ir.graph import Index, Load, Operation
from asspace.ir.graph import Value as Term
from asspace.model import spaces
from asspace.model.cxx_sites import UnresolvedCall
from asspace.model.integers import COMPARISONS, CXX_WORDS, compute
from asspace.model.sites import Candidate, Capture, PointerOperation
from asspace.model.tokens import Token
from asspace.model.types import (
    ANYTHING,
    ARRAY,
    FLOAT,
    FUNCTION,
    POINTER,
    RECORD,
    UNKNOWN,
    VECTOR,
    Type,
    pointer_to,
)

_CONVERSIONS = frozenset({"to_global", "to_local", "to_private"})
_LONGEST_TERM = 12
_LARGEST_CONSTANT = 1 << 31


def location(node: Node) -> Token:
    """Where Clang points at an expression as a whole: at its operator or member, or else at its start."""
    if node.kind == "call_expression" and node["function"].kind == "field_expression":
        node = node["function"]
    elif node.kind == "call_expression" and node.word in _CONVERSIONS and node["arguments"].children:
        return node["arguments"].children[0].token
    if node.kind == "field_expression":
        return parts_of(node["field"])[-1].node.token
    if node.kind in ("binary_expression", "assignment_expression", "update_expression"):
        return node["operator"].token
    return node.token


def dereferenced(frame: Frame, node: Node, base: Operand, index: Operand | None = None) -> Operand:
    """`*base` or `base[index]`."""
    type_ = base.type.decayed()
    if library.role(type_):
        return sycl.element(frame, node, base, index)
    if type_.kind == RECORD:
        at = node["indices"].token if node.kind == "subscript_expression" else node.token
        return calls.overloaded(frame, node, "[]" if index else "*", [base, *filter(None, [index])], at)
    offset = frame.read(sycl.as_object(frame, index)) if index else 0
    if type_.kind == VECTOR:
        element = type_.pointee.qualified(type_.space, type_.quals)
        return Operand(node, element, base.term, is_lvalue=base.is_lvalue, is_shared=base.is_shared)
    if type_.kind == POINTER:
        pointer, pointee = frame.read(base), type_.pointee
        is_shared = base.is_shared or base.type.kind == POINTER
    elif is_standard_array(type_):
        pointer, pointee, is_shared = base.term if base.is_lvalue else None, standard_element(type_), True
    else:
        pointer, is_shared = sycl.as_pointer(frame, base), True
        pointee = ANYTHING._replace(unknown_kind=type_.unknown_kind) if type_.kind == UNKNOWN else ANYTHING
    if index and is_dependent(index.type) and frame.instance and frame.session.has_spaces:
        pointee = pointee if frame.instance.is_instantiated else invalid(node).type
    address = Index(pointer, offset, _stride(pointee)) if index and pointer is not None else pointer
    return Operand(node, pointee, address, is_lvalue=True, is_shared=is_shared and pointee.kind != FUNCTION)


def _stride(element: Type) -> int:
    """In innermost elements. A row of unknown length is taken to be long."""
    stride = 1
    while element.kind == ARRAY:
        stride, element = stride * (element.length or sycl.ROW), element.pointee
    return stride


def subscript(frame: Frame, node: Node) -> Operand:
    base = expressions.evaluate(frame, node["argument"])
    indices = [expressions.evaluate(frame, child) for child in node["indices"].children]
    if indices and base.type.kind in NUMBERS and indices[-1].type.decayed().kind == POINTER:
        base, indices = indices[-1], [base]
    return dereferenced(frame, node, base, indices[-1]) if indices else Operand(node)


def pointer(frame: Frame, node: Node) -> Operand:
    operand = expressions.evaluate(frame, node["argument"])
    if not restrictions.may_operate(frame, node.token, [operand]):
        return invalid(node)
    if node.word == "*":
        return dereferenced(frame, node, operand)
    if operand.type.unknown_kind == COMPONENT:
        return invalid(node)
    variable = operand.variable
    if (
        variable
        and variable.captured
        and frame.dialect.is_opencl
        and operand.node.kind == "identifier"
        and not frame.judge(Capture(operand.node.token, "address", variable.name, operand.type))
    ):
        return invalid(node)
    return address_of(frame, node, operand)


def address_of(frame: Frame, node: Node, operand: Operand) -> Operand:
    if library.is_work_group_memory(operand.type):
        return Operand(node, pointer_to(operand.type.params[0]), frame.read(operand))
    if not operand.is_lvalue:
        return Operand(node, pointer_to(ANYTHING) if operand.type.unknown_kind != DEPENDENT else operand.type)
    return Operand(node, pointer_to(operand.type), frame.address(operand))


def unary(frame: Frame, node: Node) -> Operand:
    operand = expressions.evaluate(frame, node["argument"])
    if not restrictions.may_operate(frame, node.token, [operand]):
        return invalid(node)
    sign = CXX_WORDS.get(node.word, node.word)
    value, term = operand.constant, frame.read(operand)
    folded = {"!": int(not value), "-": -value, "+": value, "~": ~value}[sign] if isinstance(value, int) else None
    type_ = BOOL if sign == "!" else as_value(operand.type) if operand.type.kind != RECORD else ANYTHING
    return Operand(node, type_, Operation(sign, (term,)) if folded is None else folded, constant=folded)


def update(frame: Frame, node: Node) -> Operand:
    target = sycl.as_object(frame, expressions.evaluate(frame, node["argument"]))
    sign = node["operator"].word
    if not restrictions.may_write(frame, node["operator"].token, [target]):
        return invalid(node)
    if target.type.kind == RECORD and library.role(target.type) != "pointer":
        return calls.overloaded(frame, node, sign, [target], node["operator"].token)
    old = frame.temporary(frame.read(target), node.span)
    frame.write(target, _combined(sign[0], target.type, Load(old), INT, 1), node.span)
    if node.word == sign:
        return Operand(node, target.type, target.term, is_lvalue=True)
    return Operand(node, as_value(target.type), Load(old))


def assignment(frame: Frame, node: Node) -> Operand:
    source = expressions.evaluate(frame, node["right"])
    target = expressions.evaluate(frame, node["left"])
    if library.role(source.type) != "accessor" and source.type.kind != UNKNOWN:
        target = sycl.as_object(frame, target)
    at = node["operator"].token
    type_ = target.type
    if not restrictions.may_write(frame, at, [target, source]):
        return invalid(node)
    role, refusals = library.role(type_), frame.refusals
    if role in ("atomic", "legacy atomic") or (type_.kind == RECORD and not role and at.value != "="):
        return calls.overloaded(frame, node, at.value, [target, source], at)
    if at.value != "=":
        value = _combined(at.value[:-1], type_, frame.read(target), source.type, frame.read(source))
    elif type_.kind == RECORD and not role:
        value = _assigned_object(frame, target, source, at)
    else:
        value = initialization.converted(frame, source, type_.unqualified(), "assign", location(source.node))
    frame.write(target, value, node.span)
    return Operand(node, type_, target.term, is_lvalue=True) if frame.refusals == refusals else invalid(node)


def _assigned_object(frame: Frame, target: Operand, source: Operand, at: Token) -> Term:
    """The implicit assignment operator takes both its objects in the generic or default space."""
    class_ = templates.class_of(target.type, frame.session)
    if not class_ or class_.is_open or "operator=" in class_.declared.members or not same(source.type, target.type):
        return None
    space = frame.dialect.pointee_space
    for position, each in enumerate((target, source), -1):
        if each.is_lvalue and not frame.dialect.can_convert(each.type.space, space):
            frame.judge(UnresolvedCall(at, "operator", "=", target.type, (source.type,), (Candidate(position, space),)))
            return None
    return frame.read(source)


def _is_pointer(type_: Type) -> bool:
    return type_.decayed().kind == POINTER or library.role(type_) == "pointer"


def _combined(sign: str, left_type: Type, left: Term, right_type: Type, right: Term) -> Term:
    if sign in ("+", "-") and _is_pointer(left_type) != _is_pointer(right_type):
        if not _is_pointer(left_type):
            left_type, left, right = right_type, right, left
        stride = _stride(left_type.decayed().pointee) if left_type.kind != RECORD else 1
        return Index(left, right if sign == "+" else Operation("-", (0, right)), stride)
    return Operation(sign, (left, right))


def binary(frame: Frame, node: Node) -> Operand:
    """A chain such as `a + b + c` leans to the left, and may be longer than recursion allows."""
    chain = [node]
    while chain[-1]["left"].kind == "binary_expression":
        chain.append(chain[-1]["left"])
    result = expressions.evaluate(frame, chain[-1]["left"])
    for length, link in enumerate(reversed(chain), 1):
        result = _binary(frame, link, result, expressions.evaluate(frame, link["right"]))
        if length % _LONGEST_TERM == 0 and not result.is_lvalue:
            result.term = Load(frame.temporary(result.term, link.span)) if _is_pointer(result.type) else None
    return result


def _binary(frame: Frame, node: Node, left: Operand, right: Operand) -> Operand:
    at = node["operator"].token
    sign = CXX_WORDS.get(node["operator"].kind, node["operator"].kind)
    if not restrictions.may_operate(frame, at, [left, right]):
        return invalid(node)
    left, right = sycl.as_object(frame, left), sycl.as_object(frame, right)
    mine, theirs = as_value(left.type), as_value(right.type)
    if any(type_.kind == RECORD and not library.role(type_) for type_ in (mine, theirs)):
        return calls.overloaded(frame, node, sign, [left, right], at)
    if (folded := _folded(sign, left.constant, right.constant)) is not None:
        return Operand(node, BOOL if sign in COMPARISONS else INT, folded, constant=folded)
    term = _combined(sign, mine, frame.read(left), theirs, frame.read(right))
    if sign in ("&&", "||"):
        return Operand(node, BOOL, term)
    if mine.kind == theirs.kind == POINTER:
        is_valid = is_dependent(mine) or is_dependent(theirs) or frame.judge(PointerOperation(at, sign, mine, theirs))
        return (
            Operand(node, BOOL if sign in COMPARISONS else Type(INT.kind, "long"), term) if is_valid else invalid(node)
        )
    if sign in COMPARISONS:
        return Operand(node, BOOL, term)
    pointers = [type_ for type_ in (mine, theirs) if _is_pointer(type_)]
    if len(pointers) == 1 and (sign == "+" or theirs.kind != UNKNOWN or not frame.session.has_spaces):
        return Operand(node, pointers[0], term)
    if mine.kind in NUMBERS and theirs.kind in NUMBERS:
        return Operand(node, theirs if theirs.kind == FLOAT or mine.name in ("bool", "int") else mine, term)
    unknown = next((type_ for type_ in (mine, theirs) if type_.kind == UNKNOWN), ANYTHING)
    return Operand(node, ANYTHING._replace(unknown_kind=unknown.unknown_kind), term)


def _folded(sign: str, left: Constant | None, right: Constant | None) -> int | None:
    """Only within the range that every integer type has in common, so that widths do not matter."""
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
    test, term = statements.condition(frame, node["condition"])
    sides = [node.get("consequence") or node["condition"], node["alternative"]]
    is_known = isinstance(test.constant, int)
    if is_known and not frame.session.has_spaces:
        return expressions.evaluate(frame, sides[not test.constant])
    with frame.doubting(statements.is_in_doubt(frame, test)):
        one, other = (expressions.evaluate(frame, side) for side in sides)
    value = (one if test.constant else other).constant if is_known else None
    wider = one.type if frame.dialect.includes(one.type.space, other.type.space) else other.type
    is_alike = one.type.in_space(wider.space) == other.type.in_space(wider.space) and wider.kind != UNKNOWN
    if one.is_lvalue and other.is_lvalue and is_alike and frame.dialect.overlap(one.type.space, other.type.space):
        address = Operation("?:", (term, one.term, other.term))
        return Operand(node, wider, address, is_lvalue=True, is_shared=one.is_shared, constant=value)
    at = node.text.tokens[node["condition"].last_row + 1]
    type_ = _common_type(frame, at, one, other)
    return Operand(node, type_, Operation("?:", (term, frame.read(one), frame.read(other))), constant=value)


def _common_type(frame: Frame, at: Token, one: Operand, other: Operand) -> Type:
    mine, theirs = as_value(one.type), as_value(other.type)
    if overloads.is_null(one) or overloads.is_null(other):
        return theirs if overloads.is_null(one) else mine
    if is_dependent(mine) or is_dependent(theirs):
        return (
            mine
            if mine == theirs
            else pointer_to(invalid(one.node).type)
            if mine.kind == POINTER
            else invalid(one.node).type
        )
    if mine.kind != POINTER or theirs.kind != POINTER:
        return mine if same(mine, theirs) or (mine.kind in NUMBERS and theirs.kind in NUMBERS) else ANYTHING
    if not frame.judge(PointerOperation(at, "?:", mine, theirs)):
        return invalid(one.node).type
    left, right = mine.pointee, theirs.pointee
    if mine == theirs or not same(left, right) or spaces.UNKNOWN in (left.space, right.space):
        return mine if mine == theirs else pointer_to(ANYTHING)
    space = left.space if frame.dialect.includes(left.space, right.space) else right.space
    return pointer_to(left.qualified(space, left.quals | right.quals))


def comma(frame: Frame, node: Node) -> Operand:
    while node.kind == "comma_expression":
        expressions.evaluate(frame, node["left"])
        node = node["right"]
    return expressions.evaluate(frame, node)
