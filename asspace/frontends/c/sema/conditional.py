"""The type of `?:`, which merges those of its arms."""

from pycparser import c_ast

from asspace.frontends.c.sema.constants import is_null
from asspace.frontends.c.sema.context import Context, typer
from asspace.frontends.c.sema.expressions import as_value
from asspace.frontends.c.sema.source_text import first_token
from asspace.frontends.c.sema.symbols import INVALID
from asspace.frontends.c.sema.unjudged import note_meeting
from asspace.frontends.c.syntax.nodes import Node
from asspace.model import spaces, types
from asspace.model.arithmetic import NUMBERS, VOID, common_type
from asspace.model.compatibility import compatible, is_known, rows_differ
from asspace.model.sites import OpaqueOperation, PointerOperation
from asspace.model.spaces import Space
from asspace.model.spelling import PARENTHESES
from asspace.model.types import ANYTHING, ARRAY, BLOCK, ELEMENTS, INTEGER, POINTER, UNKNOWN, Type, pointer_to

_CLANG_ORDER = (spaces.DEFAULT, "global", "local", "constant", "private", "generic", "global_device", "global_host")


@typer
def _conditional(cx: Context, node: c_ast.TernaryOp) -> Type:
    condition = cx.visit(node.cond)
    left = condition if node.iftrue is None else cx.visit(node.iftrue)
    right = cx.visit(node.iffalse)
    valid_arms = [_arm_is_valid(cx, node.iftrue, left), _arm_is_valid(cx, node.iffalse, right)]
    if INVALID in (condition, left, right) or not all(valid_arms):
        type_ = INVALID
    elif left.kind in NUMBERS and right.kind in NUMBERS:
        type_ = common_type(left, right)
    else:
        type_ = _choice(cx, node, as_value(left), as_value(right))
    cx.types[node] = type_
    return type_


def _arm_is_valid(cx: Context, arm: Node | None, type_: Type) -> bool:
    """Checks that an arm is not a block. Clang treats a call of a block as one too, unless it is in parentheses."""
    if type(arm) is c_ast.FuncCall and arm not in cx.parentheses and cx.type_of(arm.name).kind == BLOCK:
        type_ = cx.type_of(arm.name)
    return arm is None or type_.kind != BLOCK or cx.judge(OpaqueOperation(first_token(cx, arm), "?", (type_,)))


def _choice(cx: Context, node: c_ast.TernaryOp, left: Type, right: Type) -> Type:
    note_meeting(cx, node, left, right)
    if UNKNOWN in (left.kind, right.kind):
        return ANYTHING
    if left.kind == POINTER and (right.kind == INTEGER or is_null(cx, node.iffalse)):
        return left
    if right.kind == POINTER and (left.kind == INTEGER or is_null(cx, node.iftrue or node.cond)):
        return right
    if not left.kind == right.kind == POINTER:
        return left if compatible(left, right) else ANYTHING
    if not cx.judge(PointerOperation(node.coord, "?", left, right)):
        return INVALID
    one, other = left.pointee, right.pointee
    space, quals = _common_space(cx, one.space, other.space), one.quals | other.quals
    if types.VOID in (one.kind, other.kind):
        return pointer_to((one if one.kind == types.VOID else other).qualified(space, quals))
    if one.space == other.space and one.quals == other.quals and is_known(left) and compatible(left, right):
        return _common_spelling(left, right)
    if rows_differ(one, other) or not compatible(one, other):
        return pointer_to(VOID.in_space(space))
    # Outside OpenCL, Clang forgets the space when it merges two pointees.
    space = space if cx.dialect.is_opencl or not is_known(left) or not is_known(right) else spaces.DEFAULT
    return pointer_to((one if one.kind == ARRAY else one.unqualified()).qualified(space, quals))


def _common_space(cx: Context, one: Space, other: Space) -> Space:
    """The space of the result of `?:`.

    Disjoint spaces reach here only if one arm is a `void *`. Clang then gives the result the bitwise OR of its
    enumerators for the two spaces. Doing the same makes the errors that follow match Clang's.
    """
    if spaces.UNKNOWN in (one, other):
        return spaces.UNKNOWN
    if cx.dialect.overlap(one, other):
        return one if cx.dialect.includes(one, other) else other
    if one in _CLANG_ORDER and other in _CLANG_ORDER:
        return _CLANG_ORDER[_CLANG_ORDER.index(one) | _CLANG_ORDER.index(other)]
    return spaces.UNKNOWN if one and other else one or other


def _common_spelling(one: Type, other: Type) -> Type:
    """Merges two spellings of one type, keeping the typedef names that both have, as Clang does."""
    theirs = {each.name for each in other.aliases}
    alias = next((each for each in one.aliases if each.name in theirs), None)
    if (alias and alias.name not in (PARENTHESES, ELEMENTS)) or one.base is None or other.base is None:
        return one._replace(alias=alias)
    return one._replace(alias=alias, base=_common_spelling(one.base, other.base))
