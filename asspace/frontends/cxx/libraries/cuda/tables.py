"""CUDA's device functions and cooperative groups, read from cuda.toml."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Final, TypeVar

from asspace import dialects
from asspace.model.dialects import Dialect
from asspace.model.spaces import Space
from asspace.model.types import ANYTHING, RECORD, Type

_DATA: Final = dialects.read_table("cuda")

STATIC_SHARED_BYTES: Final[dict[str, int]] = _DATA["static_shared_bytes"]
DYNAMIC_SHARED_BYTES: Final[int] = _DATA["dynamic_shared_bytes"]
POSITIONS: Final[dict[str, str]] = _DATA["positions"]
FUNCTIONS: Final[dict[str, str]] = _DATA["functions"]
POINTERS: Final[dict[str, dict[str, list[Space]]]] = _DATA["pointers"]
INSTRUCTIONS: Final[dict[str, list[list[Space]]]] = _DATA["instructions"]
LAUNCHERS: Final = frozenset(prefix + name for name in _DATA["launchers"] for prefix in ("cuda", "hip"))
STRUCTURE_LAUNCHERS: Final = frozenset({"cudaLaunchKernelEx", "hipLaunchKernelEx"})
MATRIX_NAMESPACES: Final[list[str]] = _DATA["matrix_namespaces"]
PTX: Final[dict[str, str]] = _DATA["ptx"]
COLLECTIVE_NAMESPACES: Final = [(name,) for name in _DATA["collectives"]["namespaces"]]
COLLECTIVE_OPERATORS: Final[list[str]] = _DATA["collectives"]["operators"]
COLLECTIVES: Final[dict[str, dict[str, str]]] = _DATA["collectives"]["classes"]
GROUP_NAMESPACE: Final = ("cooperative_groups",)
NAMESPACES: Final = (GROUP_NAMESPACE, *COLLECTIVE_NAMESPACES, ("cuda",), ("nvcuda",), ("nvcuda", "wmma"), ("rocwmma",))
GROUPS: Final[dict[str, str]] = _DATA["groups"]["classes"]
GROUP_MAKERS: Final[dict[str, str]] = _DATA["groups"]["makers"]
GROUP_FUNCTIONS: Final[dict[str, str]] = _DATA["groups"]["functions"]
GROUP_POSITIONS: Final[dict[str, str]] = _DATA["groups"]["positions"]

DIM3: Final = Type(RECORD, "dim3", role="dim3")
DEVICE_WORDS: Final = frozenset({*POSITIONS, "__syncthreads", "this_thread_block"})
"""The names that only device code uses."""

_T = TypeVar("_T")


def matching(table: Mapping[str, _T], name: str) -> _T | None:
    """The entry of the first pattern that matches a name."""
    pattern = _first_match(tuple(table), name)
    return None if pattern is None else table[pattern]


@lru_cache(maxsize=4096)
def _first_match(patterns: tuple[str, ...], name: str) -> str | None:
    return next((pattern for pattern in patterns if re.fullmatch(pattern, name)), None)


def static_shared_bytes(dialect: Dialect) -> int:
    """The limit on a kernel's static shared memory: the lowest among the architectures that it is compiled for."""
    limits = [matching(STATIC_SHARED_BYTES, name) for name in dialect.architectures]
    return min(filter(None, limits), default=matching(STATIC_SHARED_BYTES, dialect.language.name) or 0)


def position_type(variable: str) -> Type:
    """The type of a built-in variable such as `threadIdx`. Each has its own type, so that a copy keeps its meaning."""
    return Type(RECORD, "dim3", role=variable)


def class_type(name: str, role: str, arguments: Sequence[Type] | None) -> Type:
    return Type(RECORD, name, params=tuple(arguments or ()), role=role)


def group_type(name: str, arguments: Sequence[Type] | None = None) -> Type:
    """The type of a cooperative group. A tile keeps its first template argument, which is its size."""
    size = (arguments[0] if arguments else ANYTHING,) if name == "thread_block_tile" else ()
    return Type(RECORD, name, params=size, role=GROUPS[name])
