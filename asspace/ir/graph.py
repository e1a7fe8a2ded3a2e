"""The control-flow graph of a function, with only the steps that concern pointers.

Values are expressions without side effects, read when their step runs. Every object is named by its address, so
a reference is a pointer and a variable `v` is read as `Load(v)`. `None` is a value that is not understood, and a
plain `int` is that number; 0 is also the null pointer.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Final, Literal, NamedTuple, TypeAlias

from asspace.model.capabilities import Queried
from asspace.model.diagnostics import Span
from asspace.model.nominal import nominal
from asspace.model.spaces import PRIVATE, Space


@nominal
class Slot(NamedTuple):
    """The address of one of the function's own variables. A temporary has no name.

    The space is empty for a temporary that the compiler may not really create.
    """

    number: int
    name: str
    space: Space
    span: Span
    plain: bool = False
    """The variable holds a number that cannot affect any pointer."""


@nominal
class Static(NamedTuple):
    """The address of memory that no function owns: a program-scope variable, a string, an accessor's buffer.

    Equal values are the same memory. The generic space says that the implementation chooses where it lies.
    """

    space: Space
    name: str
    span: Span
    kind: str = ""
    """The kind of memory, from `model/allocations.py`, if the space alone does not tell it."""
    is_allocated: bool = False
    """The memory is allocated at run time, and `name` is the function or class that allocated it."""
    is_fresh: bool = False
    """The current function allocated the memory, which held no pointer at that time."""
    owner: str = ""
    """The key of the function that declares the variable, if each instance of that function has its own copy."""
    is_dynamic: bool = False
    """The variable is `extern __shared__`. All such arrays of a kernel start at one address."""
    pointer: str = ""
    """For allocated memory, the first variable that was initialised with it, by which a finding names its elements."""


@nominal
class Load(NamedTuple):
    """What is stored at an address: a number, a pointer or a whole struct."""

    address: Value


@nominal
class FieldAddress(NamedTuple):
    """The address of a member of the struct at an address."""

    address: Value
    name: str


@nominal
class Index(NamedTuple):
    """An address, moved by a number of elements of `size` bytes."""

    address: Value
    elements: Value
    size: int = 1


@nominal
class InSpace(NamedTuple):
    """A pointer whose type names its space. `name` is what a diagnostic's note calls the pointer."""

    pointer: Value
    space: Space
    name: str
    span: Span


@nominal
class CheckedCast(NamedTuple):
    """The pointer if it points to that space, and null otherwise, as from `to_global`."""

    pointer: Value
    space: Space
    span: Span


@nominal
class PointerToInt(NamedTuple):
    """A pointer as an integer."""

    pointer: Value
    span: Span


@nominal
class BuildConstant(NamedTuple):
    """A constant whose value only the build knows: an undefined macro, or an unknown template argument."""

    name: str
    is_undeclared: bool = False
    """Whether only a convention says that it is a constant, so that it may be a macro for a work-item's id."""


@nominal
class Operation(NamedTuple):
    """An operator as C spells it (`?:` too), or the name of a function or constant that depends on its operands alone.

    The names in `WORK_ITEM_IDS` take the dimension. `get_fence` takes a pointer.
    """

    name: str
    operands: tuple[Value, ...] = ()


Address: TypeAlias = Slot | Static | FieldAddress | Index
Value: TypeAlias = Address | Load | InSpace | CheckedCast | PointerToInt | BuildConstant | Operation | int | None

WORK_ITEM_IDS: Final = frozenset(
    {"get_global_id", "get_local_id", "get_global_linear_id", "get_local_linear_id"}
    | {"get_sub_group_id", "get_sub_group_local_id"}
)
CALL: Final = "()"
"""The suffix of an operation's name if it is a call of the program's own function, whose result is not computed."""
POINTER_TEST: Final = f"test{CALL}"
"""The name of an operation that stands for an undeclared function's answer about a pointer."""


@nominal
class Store(NamedTuple):
    """Stores a value at an address."""

    address: Value
    value: Value
    span: Span


@nominal
class Access(NamedTuple):
    """Memory is read or written through a pointer."""

    address: Value
    span: Span
    writes: bool = False


@nominal
class Call(NamedTuple):
    """A call of the body that has the key `callee`. If no such body ever appears, the call is opaque."""

    callee: str
    arguments: tuple[Value, ...]
    result: Slot | None
    span: Span
    detached: bool = False
    """The callee runs later, as a kernel of its own."""
    blames_callee: bool = False
    """No argument is written as a pointer, so a wrong claim is better reported where it is made."""


@nominal
class Return(NamedTuple):
    value: Value
    span: Span


@nominal
class Fence(NamedTuple):
    """A barrier, or a memory fence for one work-item.

    If its flags are not known, `spaces` has every space. A fence is a statement of the tree; the graph leaves it out.
    """

    name: str
    spaces: frozenset[Space]
    barrier: bool
    span: Span
    flags: Span | None = None
    """Where one more flag can go: a `0` or a SYCL enumerator to replace, or the empty place after the last."""
    scope: Literal["group", "sub-group", "hidden"] = "group"
    """Who waits at a barrier; `hidden` if that is not known."""


@nominal
class Claim(NamedTuple):
    """The code is right only if a pointer points to one of `spaces`. `kind` and `label` are for the checks."""

    kind: str
    pointer: Value
    spaces: tuple[Space, ...]
    span: Span
    label: str = ""
    cause: Span | None = None
    """A related place for the diagnostic, such as the call that enqueues a block."""


@nominal
class Havoc(NamedTuple):
    """Code that is not understood. It may change whatever `values` point to, or every variable if they are `None`."""

    values: tuple[Value, ...] | None


Step: TypeAlias = Store | Access | Call | Return | Claim | Havoc

PROBE: Final = "probe"
"""The kind of claim that asks where a pointer points, for an editor."""


@nominal
class Block(NamedTuple):
    steps: tuple[Step, ...]
    successors: tuple[int, ...]
    condition: Value = None
    """The branch condition, if any. The first of the two successors runs when it is true."""


@nominal
class Body(NamedTuple):
    key: str
    """The name by which calls refer to this body. It is unique among overloads and instantiations."""
    name: str
    parameters: tuple[Slot, ...]
    blocks: tuple[Block, ...]
    """The basic blocks in source order. The first is the entry, and the last the exit."""
    kernel: bool = False
    inputs: Space | None = None
    """The default space of the pointers in a kernel's arguments, however deeply they are nested."""
    local: Slot | None = None
    """The first variable that the function declares in local memory."""
    is_tentative: bool = False
    """The function is a template's instance for a call that may mean another function, so it may never be compiled."""
    has_checked_casts: bool = False
    """The function uses a library's checked cast. OpenCL's built-ins, such as `to_global`, do not count."""
    span: Span = Span("", 0, 0)
    """The span of the function's name."""
    queried: Queried = Queried()
    extent: Span = Span("", 0, 0)
    """The span from the function's name to the end of its body."""
    lacks_accesses: bool = False
    """The graph leaves out the function's reads and writes through pointers."""


class Builder:
    """Puts a body together in the order of the source. The analyses skip blocks that no path reaches."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        """The steps of the current block."""
        self._blocks: list[tuple[list[Step], tuple[int, ...], Value]] = []
        self._positions: dict[int, int] = {}
        self._slots = self._labels = 0
        self._exit = self.label()

    def slot(self, name: str, span: Span, space: Space = PRIVATE) -> Slot:
        self._slots += 1
        return Slot(self._slots, name, space, span)

    def label(self) -> int:
        """Makes a new jump target. A label that is never entered stands for the exit."""
        self._labels += 1
        return self._labels

    def add(self, step: Step) -> None:
        self.steps.append(step)

    def enter(self, label: int) -> None:
        """Starts the block of a label. The current block falls through into it."""
        if self.steps or not self._blocks:
            self.jump(label)
        self._positions[label] = len(self._blocks)

    def jump(self, *labels: int) -> None:
        """Ends the current block with a jump that may go to any of the labels."""
        self._close(labels, None)

    def branch(self, condition: Value, if_true: int, if_false: int) -> None:
        if isinstance(condition, int):
            self.jump(if_true if condition else if_false)
        else:
            self._close((if_true, if_false), condition)

    def leave(self, value: Value, span: Span) -> None:
        self.add(Return(value, span))
        self.jump(self._exit)

    def finish(self) -> tuple[Block, ...]:
        self.enter(self._exit)
        self.jump()
        last = len(self._blocks) - 1
        return tuple(
            Block(tuple(steps), tuple([self._positions.get(label, last) for label in labels]), condition)
            for steps, labels, condition in self._blocks
        )

    def _close(self, labels: Iterable[int], condition: Value) -> None:
        self._blocks.append((self.steps, tuple(labels), condition))
        self.steps = []


def reachable(start: Iterable[str], edges: Mapping[str, Iterable[str]]) -> set[str]:
    """The functions that can be reached from `start` in a call graph, including `start` itself."""
    pending = list(reached := set(start))
    while pending:
        new = set(edges.get(pending.pop(), ())) - reached
        reached |= new
        pending += new
    return reached
