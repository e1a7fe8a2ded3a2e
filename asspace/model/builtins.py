"""What is known of a built-in function: its overloads by space, its result, and its effect on memory."""

import re
from collections.abc import Mapping, Sequence
from typing import Final, Literal, NamedTuple, TypeAlias

from asspace.model.arithmetic import SCALARS, VOID, vector_of
from asspace.model.dialects import Dialect
from asspace.model.sites import Candidate
from asspace.model.spaces import GLOBAL, LOCAL, Space
from asspace.model.types import ANYTHING, ARRAY, ATOMIC, POINTER, UNKNOWN, VECTOR, Type, pointer_to

# Results that are not the name of a type.
LIKE_FIRST: Final = "like first"
"""The result has the type of the first argument."""
ELEMENT: Final = "element"
"""The result has the first argument's type, or that of its components if it is a vector."""
POINTEE: Final = "pointee"
"""The result is what the pointer argument points to, or a vector of that whose width is in the function's name."""
OTHER: Final = "other"

Effect: TypeAlias = Literal[
    "",
    "barrier",
    "sub-group barrier",
    "fence",
    "synchronize",  # may order any memory, in a way that is not modelled
    "sub-group",  # is run by a whole sub-group, and orders no memory for the rest of the group
    "atomic",  # updates what its first argument points to
    "atomic signal",  # is like "atomic", but can tell others that data is ready
    "atomic load",
    "initialize",  # writes through its first argument
    "second result",  # writes through its last argument
    "vector load",
    "vector store",
    "async copy",
    "checked cast",  # gives its pointer or null, by the space in its name
    "convert",
    "enqueue",
]
ATOMIC_EFFECTS: Final = ("atomic", "atomic signal", "atomic load")
WRITING_EFFECTS: Final = ("atomic", "atomic signal", "initialize", "vector store")

LOCAL_FENCE: Final = 1
GLOBAL_FENCE: Final = 2
IMAGE_FENCE: Final = 4
"""The values of `CLK_LOCAL_MEM_FENCE`, `CLK_GLOBAL_MEM_FENCE` and `CLK_IMAGE_MEM_FENCE`."""
IMAGES: Final = "image"
"""A pseudo-space for images, which have a fence flag of their own."""


def fenced_spaces(flags: int | None) -> frozenset[Space]:
    """The spaces that a fence with these flags orders. Unknown flags may order every space."""
    bits = {LOCAL: LOCAL_FENCE, GLOBAL: GLOBAL_FENCE, IMAGES: IMAGE_FENCE}
    return frozenset(space for space, bit in bits.items() if flags is None or flags & bit)


class Builtin(NamedTuple):
    since: int
    result: str
    overloads: tuple[Mapping[int, tuple[Space, ...]], ...] = ()
    """For each overload, the spaces that each pointer argument is declared with."""
    effect: Effect = ""
    only: tuple[str, ...] = ()
    """For a function with a single prototype, the types that its pointers point to."""
    special: bool = False
    """No prototype can describe the function, so it has checks of its own."""
    feature: str = ""
    name: str = ""

    def is_available(self, dialect: Dialect) -> bool:
        return self.since <= dialect.version and (not self.feature or dialect.has(self.feature))

    @property
    def waits(self) -> bool:
        """Whether the whole work-group must call it together."""
        return self.effect in ("barrier", "async copy") or self.name.startswith(("work_group_", "wait_group_"))

    @property
    def width(self) -> int:
        """How many elements a vector load or store moves."""
        return int(re.sub(r"\D", "", self.name) or 1)

    @property
    def cast_space(self) -> Space:
        return self.name.removeprefix("to_")

    def misfits(self, given: Mapping[int, Space], dialect: Dialect) -> tuple[Candidate, ...]:
        """The overloads that reject the spaces of the pointer arguments. The result is empty if any overload fits."""
        misfits: list[Candidate] = []
        for overload in self.overloads:
            wrong = [
                position
                for position, accepted in overload.items()
                if position in given and not any(dialect.can_convert(given[position], space) for space in accepted)
            ]
            if not wrong:
                return ()
            misfits += (Candidate(wrong[0], space) for space in overload[wrong[0]])
        return tuple(misfits)

    def result_type(self, arguments: Sequence[Type], dialect: Dialect) -> Type:
        if self.result in (LIKE_FIRST, ELEMENT):
            if not arguments or any(argument.kind == UNKNOWN for argument in arguments):
                return ANYTHING
            widest = next((argument for argument in arguments if argument.kind == VECTOR), arguments[0])
            widest = widest.decayed().unqualified()
            return widest.pointee if self.result == ELEMENT and widest.kind == VECTOR else widest
        if self.result != POINTEE and self.effect != "checked cast":
            return named_type(self.result, dialect)
        pointee = next((argument.pointee for argument in arguments if argument.kind in (POINTER, ARRAY)), ANYTHING)
        if self.effect == "checked cast":
            return pointer_to(pointee.in_space(self.cast_space)) if pointee != ANYTHING else ANYTHING
        value = (pointee.pointee if pointee.kind == ATOMIC else pointee).decayed().unqualified()
        if value.kind == UNKNOWN:
            return ANYTHING
        return vector_of(value, self.width) if self.effect == "vector load" else value


def named_type(name: str, dialect: Dialect) -> Type:
    return dialect.language.types(dialect).get(name) or (VOID if name == "void" else SCALARS.get(name, ANYTHING))


LAUNCH_ATTRIBUTES: Final = frozenset(
    {"reqd_work_group_size", "launch_bounds", "amdgpu_flat_work_group_size"}
    | {"reqd_sub_group_size", "intel_reqd_sub_group_size"}
    | {"required_threads_per_threadgroup", "max_total_threads_per_threadgroup"}
)
"""The attributes that restrict how a kernel is launched, without underscores around them."""
ASSUMPTIONS: Final = frozenset({"assert", "__builtin_assume", "__assume"})
"""The functions whose argument may be assumed true after the call."""
