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
    """It holds a number that says nothing about any pointer."""


@nominal
class Static(NamedTuple):
    """The address of memory that no function owns: a program-scope variable, a string, an accessor's buffer.

    Equal values are the same memory. The generic space says that the implementation chooses where it lies.
    """

    space: Space
    name: str
    span: Span
    kind: str = ""
    """One of those in `model/allocations.py`, if the space does not say it."""
    is_allocated: bool = False
    """The name is that of the function or class that has allocated it."""
    is_fresh: bool = False
    """This function has allocated it, and it held no pointer then."""
    owner: str = ""
    """The key of the function that declares it, if each instance of that function has its own."""
    is_dynamic: bool = False
    """It is `extern __shared__`. All such arrays of a kernel start at one address."""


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
    """A pointer whose type names its space. `name` is how a note calls it."""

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
"""Ends the name of an operation that is a call of the program's own function, whose result is not worked out."""
POINTER_TEST: Final = f"test{CALL}"
"""The name of an operation that stands for an undeclared function's answer about a pointer."""


@nominal
class Store(NamedTuple):
    """Moves a value."""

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
    """A call of the body that has the key `callee`. If there never is one, the call is opaque."""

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
    """A barrier, or a memory fence for one work-item. One whose flags are not known names every space. It is
    a statement of the tree, and no step of the graph.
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
    """Another place that has a part in it."""


@nominal
class Havoc(NamedTuple):
    """Code that is not understood. It may change all that `values` point to, or with `None` every variable."""

    values: tuple[Value, ...] | None


Step: TypeAlias = Store | Access | Call | Return | Claim | Havoc

PROBE: Final = "probe"
"""The kind of claim that asks where a pointer points, for an editor."""


@nominal
class Block(NamedTuple):
    steps: tuple[Step, ...]
    successors: tuple[int, ...]
    condition: Value = None
    """If there is one, it chooses the first of two successors when it is true."""


@nominal
class Body(NamedTuple):
    key: str
    """What calls name it by: unique among overloads and instantiations."""
    name: str
    parameters: tuple[Slot, ...]
    blocks: tuple[Block, ...]
    """In the order of the source. The first is the entry, and the last the exit."""
    kernel: bool = False
    inputs: Space | None = None
    """For a kernel, where the pointers in its arguments point, however deep they lie, if nothing else says."""
    local: Slot | None = None
    """The first variable that it declares in local memory."""
    is_tentative: bool = False
    """It is the instance of a template for a call that may mean another function, so it may never be compiled."""
    has_checked_casts: bool = False
    """Of a library, as opposed to OpenCL's built-in ones."""
    span: Span = Span("", 0, 0)
    """Of its name."""
    queried: Queried = Queried()
    extent: Span = Span("", 0, 0)
    """From its name to the end of its body."""
    lacks_accesses: bool = False
    """Its reads and writes through pointers are left out."""


class Builder:
    """Puts a body together in the order of the source. The analyses skip blocks that no path reaches."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        """Those of the current block."""
        self._blocks: list[tuple[list[Step], tuple[int, ...], Value]] = []
        self._positions: dict[int, int] = {}
        self._slots = self._labels = 0
        self._exit = self.label()

    def slot(self, name: str, span: Span, space: Space = PRIVATE) -> Slot:
        self._slots += 1
        return Slot(self._slots, name, space, span)

    def label(self) -> int:
        """A place to jump to. One that is never entered stands for the exit."""
        self._labels += 1
        return self._labels

    def add(self, step: Step) -> None:
        self.steps.append(step)

    def enter(self, label: int) -> None:
        """Goes on at a label, into which the steps so far fall through."""
        if self.steps or not self._blocks:
            self.jump(label)
        self._positions[label] = len(self._blocks)

    def jump(self, *labels: int) -> None:
        """Goes to any one of the labels."""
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
    """In a call graph."""
    pending = list(reached := set(start))
    while pending:
        new = set(edges.get(pending.pop(), ())) - reached
        reached |= new
        pending += new
    return reached
