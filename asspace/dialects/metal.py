"""The Metal Shading Language. Its attributes and library functions are listed in metal.toml.

`device`, `threadgroup` and `thread` are the spaces that the rest of the code calls global, local and private.
"""

from collections.abc import Mapping
from functools import cache
from typing import Final

from asspace.model.arithmetic import SCALARS, vector_of
from asspace.model.dialects import Dialect, Language
from asspace.model.spaces import CONSTANT, DEFAULT, GENERIC, GLOBAL, LOCAL, PRIVATE
from asspace.model.types import ATOMIC, Type

IMAGEBLOCK: Final = "threadgroup_imageblock"
SPACES: Final = {
    "device": GLOBAL,
    "constant": CONSTANT,
    "thread": PRIVATE,
    "threadgroup": LOCAL,
    **{space: space for space in (IMAGEBLOCK, "ray_data", "object_data")},
}

_SCALARS: Final = {
    **{name: SCALARS[name] for name in ("bool", "char", "short", "int", "long", "half", "float")},
    **{f"u{name}": SCALARS[f"unsigned {name}"] for name in ("char", "short", "int", "long")},
    "bfloat": SCALARS["__bf16"],
}
_LENGTHS: Final = (2, 3, 4)


def packed_vector_of(element: Type, length: int | None) -> Type:
    return vector_of(element, length)._replace(tag="packed")


def matrix_of(element: Type, columns: int | None, rows: int | None) -> Type:
    """A matrix is laid out and subscripted as a packed vector of its columns."""
    return packed_vector_of(vector_of(element, rows), columns)


def atomic_of(element: Type) -> Type:
    return Type(ATOMIC, "", element)


@cache
def _types(dialect: Dialect) -> Mapping[str, Type]:
    types: dict[str, Type] = {}
    for name, scalar in _SCALARS.items():
        types |= {name: scalar, f"atomic_{name}": atomic_of(scalar)}
        for length in _LENGTHS:
            types |= {f"{prefix}{name}{length}": vector_of(scalar, length) for prefix in ("", "simd_", "vector_")}
            types[f"packed_{name}{length}"] = packed_vector_of(scalar, length)
    for name in ("half", "float"):
        types |= {f"{name}{m}x{n}": matrix_of(SCALARS[name], m, n) for m in _LENGTHS for n in _LENGTHS}
    return {
        name: type_ if name == type_.name and name in SCALARS else type_.named(name) for name, type_ in types.items()
    }


METAL: Final = Language(
    "metal",
    is_cxx=True,
    subspaces={PRIVATE: frozenset({DEFAULT})},
    attribute_spaces={},
    keyword_spaces=SPACES,
    yielding_keyword="thread",
    space_names={space: word for word, space in SPACES.items()} | {GENERIC: "__metal_generic"},
    kernel_keywords=frozenset({"kernel"}),
    kernel_attributes=frozenset({"kernel", "mesh", "object"}),
    stage_keywords=frozenset({"vertex", "fragment"}),
    ignored_qualifiers=frozenset({"coherent"}),
    automatic_space=PRIVATE,
    static_space=CONSTANT,
    literal_space=CONSTANT,
    needs_pointee_space=True,
    constant_is_const=True,
    has_member_spaces=True,
    copies_from_any_space=True,
    exit_releases_barrier=True,
    sub_group_size=32,
    joins_strings=True,
    kernels_provide_names=False,  # Separate programs share the names that their host defines through its options.
    builds_opencl_sources=True,
    types=_types,
    library="metal",
)
METAL_4_1: Final = METAL._replace(needs_pointee_space=False, has_generic_space=True)
