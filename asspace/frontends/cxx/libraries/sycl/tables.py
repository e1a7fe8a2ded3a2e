"""SYCL's library, read from sycl.toml, and the types that stand for its classes.

Such a type is a record with a `role`. Its arguments are the element, the space and the dimensions.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, NamedTuple

from asspace import dialects
from asspace.frontends.cxx.context.kinds import CONSTANT, UNKNOWN_TYPE, constant_type
from asspace.model import spaces
from asspace.model.spaces import Space
from asspace.model.types import RECORD, Type
from asspace.model.wrappers import Wrapper

_DATA: Final = dialects.read_table("sycl")

ROOT: Final = ("sycl",)
NAMESPACES: Final[frozenset[str]] = frozenset(_DATA["namespaces"])
ENUMERATIONS: Final[frozenset[str]] = frozenset(_DATA["enumerations"])
KERNEL_ATTRIBUTES: Final[frozenset[str]] = frozenset(_DATA["kernel_attributes"])
SUB_GROUP_COLLECTIVES: Final[frozenset[str]] = frozenset(_DATA["sub_group_collectives"])
PLAIN_CALLS: Final[frozenset[str]] = frozenset(_DATA["plain_calls"])
SPACES: Final[dict[str, Space]] = _DATA["spaces"]
FENCES: Final[dict[str, list[Space]]] = _DATA["fences"]
TARGETS: Final[dict[str, str]] = _DATA["targets"]
QUERIES: Final[dict[str, dict[str, str]]] = _DATA["queries"]
ENUMERATORS: Final = frozenset({*SPACES, *FENCES, *TARGETS})
ENUMERATION: Final = "enumeration"
ALLOCATION_KINDS: Final[frozenset[str]] = frozenset(_DATA["allocation_kinds"])
ALLOCATION_SCOPE: Final = (*ROOT, "usm", "alloc")
"""Where the `ALLOCATION_KINDS` are found. They are common names, so `using namespace sycl` must not bring them in."""


class ClassEntry(NamedTuple):
    name: str
    role: str
    space: str = ""
    space_at: int | None = None
    dimensions_at: int | None = None

    def instance(self, arguments: Sequence[Type] | None) -> Type:
        """The type of this class with the given template arguments. With None, they are deduced from an initialiser."""
        given = dict(enumerate(arguments or ()))
        space = constant_type(self.space) if self.space else UNKNOWN_TYPE
        if self.space_at in given:
            space = given[self.space_at]
            if self.role == "accessor" and space.kind == CONSTANT:
                space = constant_type(TARGETS[space.name]) if space.name in TARGETS else UNKNOWN_TYPE
        dimensions = UNKNOWN_TYPE if arguments is None else given.get(self.dimensions_at or -1, constant_type(1))
        has_element = self.space or self.space_at or self.dimensions_at
        params = (given.get(0, UNKNOWN_TYPE), space, dimensions) if has_element else ()
        return Type(RECORD, self.name, params=params, role=self.role)


class FunctionEntry(NamedTuple):
    name: str
    does: str
    space: str = ""
    result: str = ""
    memory: str = ""


CLASSES: Final = {name: ClassEntry(name, **entry) for name, entry in _DATA["classes"].items()}
FUNCTIONS: Final = {name: FunctionEntry(name, **entry) for name, entry in _DATA["functions"].items()}
WRAPPERS: Final = tuple(
    Wrapper(f"{namespace}::{name}", kind, space)
    for namespace, space in _DATA["migration"]["namespaces"].items()
    for kind, names in _DATA["migration"]["functions"].items()
    for name in names
)
MIGRATION_CLASSES: Final = {name: ClassEntry(**entry) for name, entry in _DATA["migration"]["classes"].items()}
MIGRATION_TARGETS: Final[list[str]] = _DATA["migration"]["targets"]

MEMORY_ROLES: Final = frozenset({"pointer", "accessor", "span", "atomic", "legacy atomic"})
"""The roles of the classes that wrap a pointer."""
LAUNCHES: Final = frozenset({"single_task", "parallel_for", "parallel_for_work_group", "nd_launch"})
MEMORY_OPERATIONS: Final = frozenset(_DATA["memory_operations"])
ALLOCATORS: Final = frozenset(
    name for name, entry in FUNCTIONS.items() if entry.memory and name.endswith(("_device", "_host", "_shared"))
)
"""The USM allocation functions, except for `malloc` and `aligned_alloc`, which the standard library has too."""
SPACE_WORDS: Final = frozenset(
    {name for name, entry in CLASSES.items() if entry.role in ("pointer", "atomic")}
    | {name for name, entry in FUNCTIONS.items() if entry.does in ("cast", "assume", "try", "make", "barrier", "share")}
    | {"address_space", "fence_space", "barrier"}
    | {*SPACES, *_DATA["external_marks"]}
) - {"host_ptr", "device_ptr"}
"""Code that reaches none of these names has no claim and no barrier. The two exclusions are common variable names."""


def space_of(type_: Type) -> Space:
    """The space that a class of `MEMORY_ROLES` names."""
    space = type_.params[1]
    return SPACES.get(space.name, spaces.UNKNOWN) if space.kind == CONSTANT else spaces.UNKNOWN


def is_local_accessor(type_: Type) -> bool:
    return type_.role == "accessor" and space_of(type_) == spaces.LOCAL


def is_single_object(type_: Type) -> bool:
    """Whether a type wraps a single object, as `work_group_memory` and `device_global` do.

    Unlike an accessor's, its first template argument is the type of the whole memory.
    """
    return type_.role == "accessor" and CLASSES[type_.name].dimensions_at is None


def pointer_type(element: Type, space: Type) -> Type:
    return CLASSES["multi_ptr"].instance((element, space))
