"""A function as a work-group runs it: structured control flow over integers, addresses and shared memory.

The graph has neither the nesting that tells which work-items run a statement nor the widths of integers, and the tree
cannot be cached. A routine has both and is plain data. `slicing` makes it from the tree. A plain `int` is that number.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any, Final, Literal, NamedTuple, TypeAlias

from asspace.ir.graph import Fence
from asspace.ir.sync import Attendance, Queue, Transfer, WaitScope
from asspace.model.builtins import IMAGES
from asspace.model.diagnostics import Span
from asspace.model.nominal import nominal
from asspace.model.spaces import GLOBAL, LOCAL, Space

# What running a piece of code may do, as bits.
READS: Final = 1
WRITES: Final = 2
"""The code may write local memory, as with `READS` it may read it."""
WAITS: Final = 4
"""The code has a barrier or a work-group function."""
HIDES: Final = 8
"""Some of the code is not understood, and may hide a barrier."""
STORES: Final = 16
"""The code may change a variable through a pointer."""
RETURNS: Final = 32
BREAKS: Final = 64
CONTINUES: Final = 128
JUMPS: Final = RETURNS | BREAKS | CONTINUES
FENCES: Final = 256
"""The code has a fence for one work-item, or waits for its own copies."""
FINDS_LOCAL: Final = 1 << 16
"""The code names local memory, or loads a pointer to it. Without that, no generic pointer can lead there."""
ASKS_ID: Final = 1 << 20
"""The code asks where the work-item is in its group."""
SHUFFLES: Final = 1 << 21
"""The code has a barrier or a collective function of a sub-group."""
SUBSCRIPTS: Final = 1 << 22
"""The code uses an array of known length outside local memory."""
EXCHANGES: Final = 1 << 23
"""The code has a compare-and-exchange outside any loop. The loop, and the load that starts it, may be in a caller."""
CONCERNS_GROUP: Final = WAITS | HIDES | FENCES | FINDS_LOCAL | SHUFFLES
"""A call with one of these matters whatever its arguments are."""


class SpaceEffects(NamedTuple):
    reads: int
    writes: int
    omits: int
    """The bit for a barrier or a fence whose flags leave out the space."""
    exposes: int
    """The bit for such a barrier or fence that may follow a write to the space."""


EFFECTS: Final = {
    LOCAL: SpaceEffects(READS, WRITES, 1 << 9, 1 << 17),
    GLOBAL: SpaceEffects(1 << 10, 1 << 11, 1 << 12, 1 << 18),
    IMAGES: SpaceEffects(1 << 13, 1 << 14, 1 << 15, 1 << 19),
}

Form: TypeAlias = int | Literal["real", "local", "global", "pointer", "image", "record", "any"]
"""What a type holds. An integer type is its width in bits, negative if it is signed."""
Key: TypeAlias = str | int
"""The name of a member, or the index of an element."""
AccessMode: TypeAlias = Literal["read", "write", "atomic read", "atomic write"]


@nominal
class Var(NamedTuple):
    """The value of a private variable."""

    slot: int


@nominal
class VarAddress(NamedTuple):
    slot: int


@nominal
class Buffer(NamedTuple):
    """The address of memory that work-items may share."""

    name: str
    span: Span
    space: Space
    size: int | None = None
    strides: tuple[int, ...] | None = None
    """The distance in bytes between the elements of each dimension of a variable."""
    holder: str = ""
    """The kernel's argument that it is a member of, or the instance of a template that declares it."""
    is_dynamic: bool = False
    is_exact: bool = False
    """The size of its elements is known, and not assumed."""


@nominal
class HostValue(NamedTuple):
    """A constant that only the build knows, or a variable of the host."""

    name: str
    is_variable: bool = False


@nominal
class Undetermined(NamedTuple):
    """A `constant` such as `0.5f`, a value that is `uniform` in the group, or one that is `opaque`."""

    kind: Literal["constant", "uniform", "opaque"]
    name: str = ""
    """Values with the same name are equal."""


@nominal
class Query(NamedTuple):
    """A work-item function, by its name in OpenCL."""

    name: str
    dimension: Code


@nominal
class Compute(NamedTuple):
    """An operator or a built-in function on integers. `&&` and `||` short-circuit."""

    name: str
    operands: tuple[Code, ...]
    is_unsigned: bool = False


@nominal
class Mix(NamedTuple):
    """Some function of the operands, which is not worked out."""

    operands: tuple[Code, ...]
    is_load: bool = False
    """The operands are a place in memory that is not followed, such as an image, and the value is what lies there."""
    compares_reals: bool = False


@nominal
class Convert(NamedTuple):
    operand: Code
    form: Form


@nominal
class Element(NamedTuple):
    pointer: Code
    position: Code
    size: int
    length: int | None = None
    """The length of the array, if the pointer is one."""


@nominal
class Component(NamedTuple):
    """The address of a member, or of a component of a vector by its index."""

    address: Code
    name: Key
    offset: int


@nominal
class Decay(NamedTuple):
    """The address of the first element of the array at an address."""

    address: Code
    stride: int
    array: Buffer | None = None
    """The variable, if it is a private array of known length."""


@nominal
class Recast(NamedTuple):
    """A pointer that is now taken for one to another type, where the layout of either type is not known."""

    pointer: Code
    view: str


@nominal
class Assemble(NamedTuple):
    """The value of a struct, an array or a vector, with the path to each part that has an initialiser."""

    members: tuple[tuple[tuple[Key, ...], Code], ...]
    rest: Code


@nominal
class MemoryUse(NamedTuple):
    """Reads or writes the object at an address."""

    mode: AccessMode
    address: Code
    size: int
    form: Form
    span: Span
    value: Code = 0
    operator: str = ""
    """The operator of a compound assignment. An atomic has `+` if it adds, and so hands out tickets."""
    is_local: bool = False
    """Whether the type says that the object is in local memory."""
    may_be_local: bool = True
    """Whether the type leaves that possible."""
    is_volatile: bool = False
    width: Code = 1
    """How many such objects follow each other."""
    publishes: bool = False
    """Whether this is an atomic that may tell others that data is ready, and has no memory order of its own."""
    is_guess: bool = False
    """Whether this loads the value that a compare-and-exchange expects, which other atomics may then overtake."""
    stands_for: str = ""
    """The name of a function that is too long to follow, for whatever that does with the memory."""
    may_be_reference: bool = False
    """Whether the object is an argument of an unknown function, which may take it by reference and not read it."""
    transfer: Transfer | None = None
    alignment: int = 1
    is_atomic_store: bool = False
    is_presumed: bool = False
    """Whether this is the write that an unknown function may make to an argument in local memory."""
    ordinal: int = 0
    """The number of earlier accesses with the same span, which tells apart those in the body of a macro."""


@nominal
class SetVar(NamedTuple):
    slot: int
    value: Code


@nominal
class Steps(NamedTuple):
    """A sequence of code, whose value is that of the last step."""

    steps: tuple[Code, ...]


@nominal
class Invoke(NamedTuple):
    key: str
    arguments: tuple[Code, ...]
    span: Span


@nominal
class Wait(NamedTuple):
    scope: WaitScope
    name: str = ""
    span: Span | None = None
    fence: Fence | None = None
    """The flags of a barrier or a fence that has any."""
    operands: tuple[Code, ...] = ()
    attendance: Attendance = "any"
    queue: Queue = ""


@nominal
class Forget(NamedTuple):
    """What the addresses point to may have changed; with None, every variable."""

    addresses: tuple[Code, ...] | None
    callee: str = ""
    waits_if_shared: bool = False
    """The callee may hide a barrier, but only if an address leads to memory that work-items share."""


@nominal
class Fork(NamedTuple):
    test: Code
    if_true: tuple[Code, ...]
    if_false: tuple[Code, ...]
    effects: int
    span: Span | None


@nominal
class Repeat(NamedTuple):
    test: Code
    body: tuple[Code, ...]
    step: tuple[Code, ...]
    kind: Literal["while", "do", "switch"]
    """A `switch` runs once, and is only there to be left by `break`."""
    effects: int
    assigned: tuple[int, ...]
    size: int
    """The number of statements in the loop."""
    span: Span | None
    declared: tuple[int, int] = (0, 0)
    """The range of the slots that first appear in its body."""


@nominal
class Leave(NamedTuple):
    target: int | str
    """`RETURNS`, `BREAKS`, `CONTINUES`, or the label of a `goto`."""


@nominal
class Arrive(NamedTuple):
    """A label."""

    label: str


@nominal
class Assume(NamedTuple):
    test: Code


@nominal
class Boundary(NamedTuple):
    """A place in the source where a statement can be inserted."""

    span: Span


Place: TypeAlias = VarAddress | Buffer | Element | Component | Decay | Recast
Number: TypeAlias = int | Var | HostValue | Undetermined | Query | Compute | Mix | Convert | Assemble
Control: TypeAlias = Steps | Invoke | Wait | Forget | Fork | Repeat | Leave | Arrive | Assume | Boundary
Code: TypeAlias = Place | Number | Control | MemoryUse | SetVar


_PARTS: Final[dict[type, Callable[[Any], Sequence[Code]]]] = {
    Element: attrgetter("pointer", "position"),
    MemoryUse: attrgetter("address", "value", "width"),
    **dict.fromkeys((Compute, Mix, Wait), attrgetter("operands")),
    Steps: attrgetter("steps"),
    Invoke: attrgetter("arguments"),
    SetVar: lambda node: (node.value,),
    Query: lambda node: (node.dimension,),
    **dict.fromkeys((Convert, Assume, Component, Decay, Recast), lambda node: (node[0],)),
    Fork: lambda node: (node.test, *node.if_true, *node.if_false),
    Repeat: lambda node: (node.test, *node.body, *node.step),
    Forget: lambda node: node.addresses or (),
    Assemble: lambda node: [value for _, value in node.members],
}


def parts_of(node: Code) -> Sequence[Code]:
    """The code that a node holds directly."""
    parts = _PARTS.get(type(node))
    return parts(node) if parts else ()


def nodes_in(steps: Iterable[Code]) -> list[Code]:
    """Some steps, and all the code that they hold."""
    nodes = list(steps)
    for node in nodes:
        nodes += parts_of(node)
    return nodes


def with_parts(node: Code, parts: Sequence[Code]) -> Code:
    """Replaces the `parts_of` an expression."""
    match node:
        case Element():
            return node._replace(pointer=parts[0], position=parts[1])
        case MemoryUse():
            return node._replace(address=parts[0], value=parts[1], width=parts[2])
        case Compute() | Mix() | Wait():
            return node._replace(operands=tuple(parts))
        case SetVar():
            return node._replace(value=parts[0])
        case Convert():
            return node._replace(operand=parts[0])
        case Component() | Decay():
            return node._replace(address=parts[0])
        case Recast():
            return node._replace(pointer=parts[0])
        case Forget(addresses) if addresses:
            return node._replace(addresses=tuple(parts))
        case Assemble(members):
            return node._replace(members=tuple([(path, part) for (path, _), part in zip(members, parts, strict=True)]))
    return node


RESULT: Final = 0
"""The slot of a function's result. Its parameters come next."""


class Formal(NamedTuple):
    name: str
    form: Form
    span: Span
    is_only_read: bool = False
    """Whether the function and its callees write nothing through it. That holds for any vector of numbers."""


class Routine(NamedTuple):
    name: str
    parameters: tuple[Formal, ...] = ()
    body: tuple[Code, ...] | None = None
    """None for a function that has nothing to do with the work-group, and is not run."""
    effects: int = STORES
    slots: int = 0
    buffers: tuple[Buffer, ...] = ()
    weight: int = 0
    """The number of statements in it and in its callees, with each call counted."""
    extent: Span | None = None
    outline: tuple[int, ...] = ()
    """The effects of each step of the body."""
    callees: tuple[str, ...] = ()
    """The keys of the functions that it calls."""
    outliving: frozenset[int] = frozenset()
    """The slots that are used after a loop in whose body they first appear."""

    def last(self, effects: int) -> int:
        """How many steps of the body it takes to pass the last that has one of the effects."""
        return max((at for at, own in enumerate(self.outline, 1) if own & effects), default=0)

    def may_miss_a_flag(self, space: Space) -> bool:
        """Whether the function may write to the space, then pass a fence that leaves the space out, and then read."""
        reads, writes, omits, exposes = EFFECTS[space]
        if not self.effects & exposes:
            return False
        first_write = next(at for at, own in enumerate(self.outline) if own & writes)
        return any(own & omits for own in self.outline[first_write : self.last(reads)])
