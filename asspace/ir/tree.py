"""The typed tree that every front end makes of a function. `lowering` turns it into a control-flow graph.

Overloads, templates, references and implicit conversions are already resolved, so the tree is the same for C and C++.
As in LLVM, an object is named by its address, and a type stands on each operation that depends on one. `None` is a
value that is not understood, and a plain `int` is that number; 0 is also the null pointer.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final, Literal, NamedTuple, TypeAlias

from asspace.ir.graph import BuildConstant, Fence, Havoc, Slot, Static
from asspace.ir.launch import HostVariable, LaunchFacts
from asspace.ir.sync import Attendance, Queue, Transfer, WaitScope
from asspace.model.builtins import Builtin
from asspace.model.capabilities import Queried
from asspace.model.diagnostics import Span
from asspace.model.integers import UNARY, compute
from asspace.model.nominal import nominal
from asspace.model.record_layout import Layouts
from asspace.model.spaces import PRIVATE, Space
from asspace.model.tokens import Token
from asspace.model.types import ARRAY, POINTER, UNKNOWN, Type


class Local:
    """The address of one of the function's own variables.

    A temporary has no name, and its space is empty if the compiler may not really create it.
    """

    __slots__ = ("name", "space", "span", "type")

    def __init__(self, name: str, type_: Type, span: Span, space: Space = PRIVATE) -> None:
        self.name, self.type, self.span, self.space = name, type_, span, space


@nominal
class MemberExpr(NamedTuple):
    """The address of a member or a component, given the address of the struct, union or vector that holds it."""

    base: Expr
    holder: Type
    name: str
    type: Type
    span: Span


@nominal
class OffsetExpr(NamedTuple):
    pointer: Expr
    elements: Expr
    element: Type


@nominal
class ReadExpr(NamedTuple):
    """The value of the object at an address. An array decays to a pointer to its first element."""

    address: Expr
    type: Type
    span: Span
    may_be_reference: bool = False
    """The object is the argument of an unknown function, which may instead take it by reference and write it."""


@nominal
class AssignExpr(NamedTuple):
    """An assignment, an initialisation, a compound assignment or an increment."""

    address: Expr
    type: Type
    value: Expr
    span: Span
    operator: str = ""
    is_postfix: bool = False


OWN_DATA: Final = "own data"
"""The name of an operator that stands for unknown data, which may differ for each value of its operand."""
FROM_LANE: Final = "from lane"
"""The name of a shuffle: it gives the value that its first operand has in the lane that its second operand names."""


@nominal
class OperatorExpr(NamedTuple):
    """An operator as C spells it, or a named function or constant that depends only on its operands.

    If the name is empty, the operands are evaluated and the result is unknown.
    """

    name: str
    operands: tuple[Expr, ...] = ()


@nominal
class LogicalExpr(NamedTuple):
    operator: str
    left: Expr
    right: Expr


@nominal
class ConditionalExpr(NamedTuple):
    test: Expr
    if_true: Expr
    if_false: Expr
    type: Type
    span: Span


@nominal
class CastExpr(NamedTuple):
    """An explicit cast."""

    operand: Expr
    source: Type
    target: Type
    span: Span


class SpaceCastExpr:
    """A library's cast that gives null for a pointer into another space.

    Unless the code tests the result for null, the cast claims that the pointer is in `space`.
    """

    def __init__(self, pointer: Expr, space: Space, span: Span, claim: ClaimStmt | None = None) -> None:
        self.pointer, self.space, self.span, self.claim = pointer, space, span, claim


@nominal
class ListElement(NamedTuple):
    path: tuple[str | int, ...]
    """The member names and indexes that lead to the part which this element initialises."""
    value: Expr
    span: Span


@nominal
class InitListExpr(NamedTuple):
    """The value of a struct, an array, a vector or a closure."""

    elements: Sequence[ListElement]
    rest: Literal[0] | None
    """The value of the parts that have no element."""
    span: Span


@nominal
class UndeclaredName(NamedTuple):
    """An undeclared name that is not in capitals.

    It is a macro that the host defines, or a variable whose declaration was not understood.
    """

    name: str


@nominal
class SequenceExpr(NamedTuple):
    statements: Sequence[Stmt]
    value: Expr


@nominal
class SavedExpr(NamedTuple):
    """An expression that is evaluated once, like GCC's `SAVE_EXPR`.

    It is evaluated where it appears as a statement. Where it appears as an operand, it gives the saved value.
    """

    expression: Expr


@nominal
class Actual(NamedTuple):
    """An argument of a call."""

    value: Expr
    type: Type
    span: Span
    address: Expr = None
    """The argument's address, if it is an lvalue that an unknown callee may assign to as a macro or by reference."""


@nominal
class CallExpr(NamedTuple):
    """A call of the function that has the key `callee`. `graph.Call` explains `detached` and `blames_callee`."""

    callee: str
    arguments: Sequence[Actual]
    function: Type
    span: Span
    is_pure: bool = False
    """The callee only computes a value, so the call matters only if its result does."""
    detached: bool = False
    blames_callee: bool = False


@nominal
class BuiltinExpr(NamedTuple):
    builtin: Builtin
    arguments: Sequence[Actual]
    at: Token
    last_flag: Token | None = None
    """The last token of the first argument, if that argument is a single token or ends in `| token`."""


@nominal
class OpaqueCallExpr(NamedTuple):
    """A call that is not followed."""

    callee: Literal["plain", "too long", "any", "undeclared"]
    """What is known of the callee.

    A `plain` callee has no barrier and touches no shared memory. One that is `too long` to follow has no barrier
    either. An `any` callee may do anything, and an `undeclared` one may be a macro.
    """
    arguments: Sequence[Actual]
    type: Type
    span: Span
    name: str = ""
    """Calls with the same name and equal arguments are taken to have equal results."""
    like: str = ""
    """The key of another instance of the callee. The call is taken to hide a barrier only if that one may."""


@nominal
class AccessExpr(NamedTuple):
    """An access to `width` consecutive objects by a library function or an instruction. The graph leaves it out."""

    mode: Literal["read", "write", "atomic write"]
    pointer: Expr
    type: Type
    span: Span
    width: Expr = 1
    value: Expr = None
    transfer: Transfer | None = None


@nominal
class WaitStmt(NamedTuple):
    """A synchronisation that has no fence flags. `WaitScope` says what the operands mean for each scope."""

    scope: WaitScope
    name: str
    span: Span
    operands: tuple[Expr, ...] = ()
    attendance: Attendance = "any"
    queue: Queue = ""


@nominal
class ClaimStmt(NamedTuple):
    """A claim that a pointer points to one of `spaces`. It is lowered to a `Claim`, which has the same fields."""

    kind: str
    pointer: Expr
    spaces: tuple[Space, ...]
    span: Span
    label: str = ""
    cause: Span | None = None


@nominal
class IfStmt(NamedTuple):
    branches: Sequence[tuple[Expr, Sequence[Stmt]]]
    """The test and the body of the `if` and of each `else if` after it."""
    otherwise: Sequence[Stmt] = ()


@nominal
class LoopStmt(NamedTuple):
    test: Expr
    body: Sequence[Stmt]
    start: Sequence[Stmt] = ()
    step: Sequence[Stmt] = ()
    tests_last: bool = False


@nominal
class LabelStmt(NamedTuple):
    label: object
    """A name, or any other object that is unique in the function."""


@nominal
class SwitchStmt(NamedTuple):
    value: Expr
    cases: Sequence[tuple[Expr, LabelStmt]]
    default: LabelStmt | None
    body: Sequence[Stmt]
    span: Span


@nominal
class JumpStmt(NamedTuple):
    target: LabelStmt | Literal["break", "continue", "nowhere"]


@nominal
class ReturnStmt(NamedTuple):
    value: Expr
    type: Type
    span: Span


@nominal
class AssumeStmt(NamedTuple):
    """A condition that holds wherever it is reached, from `assert`, `static_assert` or `__builtin_assume`."""

    test: Expr


@nominal
class BoundaryStmt(NamedTuple):
    """Marks the start of a statement in a block, where a fix can insert another statement."""

    span: Span


Address: TypeAlias = Local | Static | MemberExpr | OffsetExpr
Calling: TypeAlias = CallExpr | BuiltinExpr | OpaqueCallExpr
Operator: TypeAlias = ReadExpr | AssignExpr | OperatorExpr | LogicalExpr | ConditionalExpr | CastExpr | SpaceCastExpr
Constant: TypeAlias = BuildConstant | HostVariable | int
Expr: TypeAlias = (
    Address
    | Calling
    | AccessExpr
    | Operator
    | InitListExpr
    | SequenceExpr
    | SavedExpr
    | Constant
    | UndeclaredName
    | None
)
Flow: TypeAlias = IfStmt | LoopStmt | LabelStmt | SwitchStmt | JumpStmt | ReturnStmt
Stmt: TypeAlias = Expr | Flow | ClaimStmt | AssumeStmt | BoundaryStmt | WaitStmt | Fence | Havoc


@nominal
class FunctionTree(NamedTuple):
    """The typed tree of one function. `Body` explains the fields that the two classes have in common."""

    key: str
    name: str
    parameters: Sequence[Local]
    statements: Sequence[Stmt]
    holds_pointers: Callable[[Type], bool]
    """Tells whether an object of a type may hold a pointer."""
    layouts: Layouts
    casts_integers: bool = False
    """The function casts pointers to integers, or integers to pointers."""
    kernel: bool = False
    inputs: Space | None = None
    local: Slot | None = None
    concerns_pointers: bool = True
    """The pointer analysis needs this function."""
    dispensable: Literal["", "accesses", "all"] = ""
    """The part of the function that the pointer analysis needs only if a launch passes host memory to a kernel."""
    concerns_group: bool = True
    """The search for races and missing fence flags needs this function."""
    span: Span = Span("", 0, 0)
    """The span of the function's name."""
    extent: Span = Span("", 0, 0)
    """The span from the function's name to the end of its body."""
    launch: LaunchFacts = LaunchFacts()
    is_tentative: bool = False
    """The function is a template's instance for a call that may mean another function, so it may never be compiled."""
    queried: Queried = Queried()


def binary(operator: str, left: Expr, left_type: Type, right: Expr, right_type: Type) -> Expr:
    """Builds the node for a binary operator, which may be pointer arithmetic."""
    if operator in ("&&", "||"):
        return LogicalExpr(operator, left, right)
    if operator == "+" and right_type.kind in (POINTER, ARRAY):
        return OffsetExpr(right, left, right_type.pointee)
    if operator not in ("+", "-") or left_type.kind not in (POINTER, ARRAY):
        return OperatorExpr(operator, (left, right))
    if right_type.kind in (POINTER, ARRAY):
        return OperatorExpr("", (left, right))
    if operator == "-":
        right = -right if isinstance(right, int) else OperatorExpr("-", (right,))
    return OffsetExpr(left, right, left_type.pointee)


def unsaved(value: Expr) -> Expr:
    return unsaved(value.expression) if type(value) is SavedExpr else value


def constant(value: Expr) -> int | None:
    match value:
        case SavedExpr(inner) | CastExpr(inner):
            return constant(inner)
        case ConditionalExpr(test, if_true, if_false) if (known := constant(test)) is not None:
            return constant(if_true if known else if_false)
        case OperatorExpr("-" | "+" | "!" as sign, (operand,)) if (known := constant(operand)) is not None:
            return UNARY[sign](known)  # The value of `~` depends on a width that the tree does not have.
        case OperatorExpr(name, (left, right)):
            one, other = constant(left), constant(right)
            return None if one is None or other is None else compute(name, one, other)
    return value if isinstance(value, int) else None


def is_presumed(pointer: Expr) -> bool:
    """Whether a pointer is only presumed, because the code subscripts an object of unknown type.

    Such an object is read as an array with an `unknown_kind`, or as a value of unknown type. It may be of a class that
    keeps its elements anywhere, so the object's space says nothing about theirs.
    """
    return type(pointer) is ReadExpr and (pointer.type.kind == UNKNOWN or bool(pointer.type.unknown_kind))


def root_of(address: Expr) -> Expr:
    """The address of the variable that an address lies in, or else the pointer that leads there."""
    while True:
        if type(address) is MemberExpr:
            address = address.base
        elif type(address) is SequenceExpr:
            address = address.value
        elif type(address) is OffsetExpr and type(array := address.pointer) is ReadExpr and array.type.kind == ARRAY:
            address = array.address
        else:
            return address


def owner_of(address: Expr) -> Local | None:
    """The function's own variable that an address lies in, unless a pointer leads there."""
    root = root_of(address)
    return root if type(root) is Local else None
