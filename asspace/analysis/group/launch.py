"""One launch of a kernel, and the answers that it gives to the kernel's questions.

Whatever a launch does not fix is a leaf, and the same leaf in every walk of the kernel.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Final, NamedTuple, TypeAlias

from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.subject import LaunchCode, Subject
from asspace.analysis.group.terms import ARGUMENT, GROUP, ID, INEXACT, MACRO, PER_ITEM, SIZE, STEP, Leaf, Term, kinds_of
from asspace.analysis.group.trace import Trace
from asspace.analysis.group.unknowns import Unknowns, range_of_form
from asspace.ir.launch import KERNEL_OBJECT
from asspace.ir.routines import Code, Form

LARGEST_GROUP: Final = 1024
WARP: Final = 32
WAVEFRONT: Final = 64
_NAMES_A_WARP_SIZE: Final = re.compile(r"(?:WARP|WAVE(?:FRONT)?|SUB_?GROUP|SG|SIMD(?:_?GROUP)?)_?(?:SIZE|WIDTH)$", re.I)

Shape: TypeAlias = tuple[int, int, int]


class Launch(NamedTuple):
    site: int | None = None
    """The number of the launch site among those of the function, or None if no launch is in sight."""
    shape: Shape | None = None
    values: tuple[tuple[Leaf, int], ...] = ()
    """The arguments and macros that are fixed."""
    id_parameter: str = ""
    """For a function without a caller, the parameter that is taken to be the work-item's id."""
    settings: frozenset[str] = frozenset()
    """The numbers in the host's memory, such as `params.width`, that are treated as arguments."""
    flat_axes: tuple[int, ...] = ()
    """The dimensions that are stated to have size 1, while the shape as a whole is not known."""


def names_a_warp_size(leaf: Leaf) -> bool:
    """Whether a leaf is a macro such as `C10_WARP_SIZE`, which a missing header or the host defines."""
    return leaf.kinds == MACRO and bool(_NAMES_A_WARP_SIZE.search(leaf.name))


def is_size_of_type(leaf: Leaf) -> bool:
    return leaf.name.startswith("sizeof")


class HostLeaves:
    """The leaves for what the host chooses."""

    def __init__(self, algebra: Algebra) -> None:
        self._algebra = algebra
        self._leaves: dict[tuple[str, int], Leaf] = {}
        self.sizes = [algebra.leaf(f"the size in dimension {axis}", SIZE, 1, LARGEST_GROUP) for axis in range(3)]
        self.groups = [algebra.leaf("the group's id", GROUP, 0) for _ in range(3)]
        self.group_counts = [algebra.leaf("the number of groups", ARGUMENT, 1) for _ in range(3)]
        self.sub_group_size = algebra.leaf("the size of a sub-group", MACRO, 1, 128)

    def named(self, name: str, kinds: int, form: Form = "any") -> Leaf:
        if (name, kinds) not in self._leaves:
            self._leaves[name, kinds] = self._algebra.leaf(name, kinds, *range_of_form(form))
        return self._leaves[name, kinds]


class Host:
    def __init__(
        self, subject: Subject, launch: Launch, leaves: HostLeaves, algebra: Algebra, unknowns: Unknowns
    ) -> None:
        self._launch, self._leaves, self._algebra, self._unknowns = launch, leaves, algebra, unknowns
        self._values: Mapping[Leaf, int] = dict(launch.values)
        self._arguments: dict[str, Term] = {}
        """The arguments that the launch site passes."""
        self._names_arguments = False
        """Whether a variable in the current expression means a kernel's argument, as it does in a stated fact."""
        x, y, z = (1 if axis in launch.flat_axes else leaf for axis, leaf in enumerate(leaves.sizes))
        sizes = launch.shape or (x, y, z)
        self.trace = trace = Trace((self._id(sizes[0]), self._id(sizes[1]), self._id(sizes[2])), sizes)
        trace.group_counts = [self._value(leaf) for leaf in leaves.group_counts]
        self._count: Term = 1
        for axis in (2, 1, 0) if subject.launch.last_id_is_fastest else (0, 1, 2):
            trace.linear_id = algebra.add(trace.linear_id, algebra.multiply(trace.ids[axis], self._count))
            self._count = algebra.multiply(self._count, sizes[axis])
        if not (launch.shape or isinstance(trace.linear_id, int)):  # Its ids cannot all be at their largest.
            trace.linear_id.high = LARGEST_GROUP - 1
        trace.sub_group_size = subject.launch.sub_group_size or self._value(leaves.sub_group_size)

    def state_facts(self, facts: LaunchCode, term: Callable[[Code], Term]) -> None:
        """Adds what is known of the launch to the trace. `term` walks an expression."""
        algebra, trace = self._algebra, self.trace
        site = None if self._launch.site is None else facts.sites[self._launch.site]
        if site:
            self._arguments |= {name: term(each) for name, each in site.arguments}
            for axis, count in enumerate((*site.groups, 1, 1)[:3]):
                trace.group_counts[axis] = trace.group_counts[axis] if count is None else term(count)
            trace.facts += [algebra.truth(term(each)) for each in site.conditions]
            trace.dynamic_bytes = None if site.dynamic_bytes is None else term(site.dynamic_bytes)
            trace.launch_span = site.span
        trace.facts += [
            algebra.less(group, count) for group, count in zip(self._leaves.groups, trace.group_counts, strict=True)
        ]
        self._names_arguments = bool(facts.group) or not site
        stated = facts.group or (site.group if site else ())
        sizes = (*stated, 1, 1)[:3] if stated else ()
        trace.stated_sizes = [None if each is None else term(each) for each in sizes]
        self._names_arguments = True
        trace.most_items = None if facts.most_items is None else term(facts.most_items)
        trace.facts += [algebra.truth(term(each)) for each in facts.assumptions]
        trace.facts += [
            algebra.equal(size, each)
            for size, each in zip(trace.sizes, trace.stated_sizes, strict=False)
            if each is not None
        ]
        self._names_arguments = False

    def _id(self, size: Term) -> Term:
        if size == 1:
            return 0
        leaf = self._algebra.leaf("id", ID, 0, (size if isinstance(size, int) else LARGEST_GROUP) - 1)
        leaf.below = size
        return leaf

    def _value(self, leaf: Leaf) -> Term:
        return self._values.get(leaf, leaf)

    def argument(self, name: str, form: Form) -> Term:
        """The captures of a SYCL kernel and the members of its functor go by their own names."""
        name = name.removeprefix(f"{KERNEL_OBJECT}.")
        if name == self._launch.id_parameter:
            return self.query("get_local_id", 0)
        return (
            self._arguments[name] if name in self._arguments else self._value(self._leaves.named(name, ARGUMENT, form))
        )

    def setting(self, name: str, form: Form, *, is_of_argument: bool) -> Term | None:
        """The value of a number in the host's memory, if the launch treats it as an argument."""
        if name not in self._launch.settings:
            return None
        return self.argument(name, form) if is_of_argument else self._value(self._leaves.named(name, MACRO))

    def variable(self, name: str) -> Term:
        """The value of a variable of the host, which is distinct from an argument of the same name."""
        if self._names_arguments:
            return self.argument(name, "any")
        return self._value(self._leaves.named(f"the host's {name}", ARGUMENT))

    def macro(self, name: str) -> Term:
        return self._value(self._leaves.named(name, MACRO))

    def from_lane(self, value: Term, lane: Term) -> Term:
        """Another lane's value is known if it follows from the first id, whose rows are taken to be whole warps."""
        algebra, id_, size = self._algebra, self.trace.ids[0], self.trace.sub_group_size
        if not kinds_of(value) & PER_ITEM:
            return value
        is_whole = not isinstance(self.trace.sizes[0], int) or algebra.remainder(self.trace.sizes[0], size) == 0
        if kinds_of(value, lane) & INEXACT or kinds_of(value) & STEP or not (isinstance(id_, Leaf) and is_whole):
            return self._unknowns.opaque(value)
        other = algebra.add(algebra.multiply(algebra.quotient(id_, size), size), lane)
        return algebra.substitution({id_: other})(value)

    def query(self, name: str, axis: Term) -> Term:
        algebra, trace = self._algebra, self.trace
        if not isinstance(axis, int) or not 0 <= axis < 3:
            return self._unknowns.opaque()
        if name in ("get_local_id", "get_local_size"):
            trace.dimensions.add(axis)
        trace.asks_linear_id |= name in ("get_local_linear_id", "get_sub_group_id", "get_sub_group_local_id")
        if name.endswith("_id"):
            trace.item_axes.update([axis] if not name.startswith("get_group") else [])
            trace.group_axes.update([axis] if name.startswith(("get_group", "get_global")) else [])
        match name:
            case "get_local_id":
                return trace.ids[axis]
            case "get_local_size" | "get_enqueued_local_size":
                return trace.sizes[axis]
            case "get_global_id":
                return algebra.add(algebra.multiply(self._leaves.groups[axis], trace.sizes[axis]), trace.ids[axis])
            case "get_group_id" | "get_group_linear_id":
                return self._leaves.groups[axis]
            case "get_num_groups":
                return trace.group_counts[axis]
            case "get_global_size":
                return algebra.multiply(trace.group_counts[axis], trace.sizes[axis])
            case "get_global_offset":
                return 0
            case "get_local_linear_id":
                return trace.linear_id
            case "get_global_linear_id":
                return algebra.add(algebra.multiply(self._leaves.groups[0], self._count), trace.linear_id)
            case "get_local_linear_size":
                return self._count
            case "get_sub_group_size" | "get_max_sub_group_size":
                return trace.sub_group_size
            case "get_sub_group_id":
                return algebra.quotient(trace.linear_id, trace.sub_group_size)
            case "get_sub_group_local_id":
                return algebra.remainder(trace.linear_id, trace.sub_group_size)
            case "get_num_sub_groups":
                return algebra.add(algebra.quotient(algebra.add(self._count, -1), trace.sub_group_size), 1)
            case "get_work_dim":
                return self._leaves.named(name, ARGUMENT)
        return self._unknowns.opaque()
