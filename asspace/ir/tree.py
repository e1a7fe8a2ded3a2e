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
    """The address of one of the function's own variables. The name and the space are as in `Slot`."""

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
    """The value of the object at an address. An array decays."""

    address: Expr
    type: Type
    span: Span
    may_be_reference: bool = False
    """The object is the argument of an unknown function, which may instead take it by reference and write it."""


@nominal
class AssignExpr(NamedTuple):
    """Also an initialisation, a compound assignment or an increment."""

    address: Expr
    type: Type
    value: Expr
    span: Span
    operator: str = ""
    is_postfix: bool = False


OWN_DATA: Final = "own data"
"""The name of an operator that gives, for each value of its operand, data that may differ from that for the others."""
FROM_LANE: Final = "from lane"
"""The name of an operator that gives its first operand as another lane of the sub-group has it, which is the second."""


@nominal
class OperatorExpr(NamedTuple):
    """An operator as C spells it, or a name as in `Operation`. Without either, the operands run and give no value."""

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
    """A library's cast that gives null for a pointer into another space. It is a claim unless that is tested."""

    def __init__(self, pointer: Expr, space: Space, span: Span, claim: ClaimStmt | None = None) -> None:
        self.pointer, self.space, self.span, self.claim = pointer, space, span, claim


@nominal
class ListElement(NamedTuple):
    path: tuple[str | int, ...]
    """The names of members and the indexes that lead to what it initialises."""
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
    """A name that is not in capitals. It is a macro of the host, or a variable whose declaration was not understood."""

    name: str


@nominal
class SequenceExpr(NamedTuple):
    statements: Sequence[Stmt]
    value: Expr


@nominal
class SavedExpr(NamedTuple):
    """As a statement, it evaluates the expression. As an operand, it is the value from then, as GCC's `SAVE_EXPR`."""

    expression: Expr


@nominal
class Actual(NamedTuple):
    """An argument of a call."""

    value: Expr
    type: Type
    span: Span
    address: Expr = None
    """Of an lvalue that an unknown callee may assign to, as a macro or through a reference."""


@nominal
class CallExpr(NamedTuple):
    """A call of the function that has the key `callee`. The flags are as in `Call`."""

    callee: str
    arguments: Sequence[Actual]
    function: Type
    span: Span
    is_pure: bool = False
    """Only its result matters."""
    detached: bool = False
    blames_callee: bool = False


@nominal
class BuiltinExpr(NamedTuple):
    builtin: Builtin
    arguments: Sequence[Actual]
    at: Token
    last_flag: Token | None = None
    """If the first argument is a token, or ends in `| token`, that token."""


@nominal
class OpaqueCallExpr(NamedTuple):
    """A call that is not followed."""

    callee: Literal["plain", "too long", "any", "undeclared"]
    """A `plain` one has no barrier and touches no shared memory. One that is `too long` has no barrier either. An
    `undeclared` one may be a macro."""
    arguments: Sequence[Actual]
    type: Type
    span: Span
    name: str = ""
    """Calls with the same name and equal arguments are taken to have equal results."""


@nominal
class AccessExpr(NamedTuple):
    """What a library or an instruction does with `width` objects in a row. It is no step of the graph."""

    mode: Literal["read", "write", "atomic write"]
    pointer: Expr
    type: Type
    span: Span
    width: Expr = 1
    value: Expr = None
    transfer: Transfer | None = None


@nominal
class WaitStmt(NamedTuple):
    """A wait that has no flags. Its scope says what its operands mean."""

    scope: WaitScope
    name: str
    span: Span
    operands: tuple[Expr, ...] = ()
    attendance: Attendance = "any"
    queue: Queue = ""


@nominal
class ClaimStmt(NamedTuple):
    """As `Claim`."""

    kind: str
    pointer: Expr
    spaces: tuple[Space, ...]
    span: Span
    label: str = ""
    cause: Span | None = None


@nominal
class IfStmt(NamedTuple):
    branches: Sequence[tuple[Expr, Sequence[Stmt]]]
    """A chain of `else if`, each with its test."""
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
    """The start of a statement of a block, where another can be inserted."""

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
    """The fields that `Body` has too mean the same there."""

    key: str
    name: str
    parameters: Sequence[Local]
    statements: Sequence[Stmt]
    holds_pointers: Callable[[Type], bool]
    """Whether an object of a type may hold one."""
    layouts: Layouts
    casts_integers: bool = False
    """Addresses become integers, or integers addresses."""
    kernel: bool = False
    inputs: Space | None = None
    local: Slot | None = None
    concerns_pointers: bool = True
    """It is needed by the analyses of the graph."""
    concerns_group: bool = True
    """It is needed by the search for races and missing fence flags."""
    span: Span = Span("", 0, 0)
    """Of its name."""
    extent: Span = Span("", 0, 0)
    """From its name to the end of its body."""
    launch: LaunchFacts = LaunchFacts()
    is_tentative: bool = False
    """As in `Body`."""
    queried: Queried = Queried()


def binary(operator: str, left: Expr, left_type: Type, right: Expr, right_type: Type) -> Expr:
    """A binary operator, which may be pointer arithmetic."""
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
    """Whether it stands for an object of unknown type that is subscripted. It is read as an array with an
    `unknown_kind`, or as a value of unknown type. A class may keep its elements anywhere, so this shows no space.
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
