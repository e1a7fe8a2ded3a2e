"""The sites that only CUDA and HIP have."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final, Literal, NamedTuple, TypeAlias

from asspace.model.diagnostics import Span
from asspace.model.tokens import Token
from asspace.model.types import Type

Side: TypeAlias = Literal["__global__", "__device__", "__host__ __device__", "__host__", "unknown"]
"""Where a function runs, as Clang's messages spell it. It is `unknown` behind a macro of a missing header."""

Construction: TypeAlias = Literal["", "discouraged", "refused"]
"""Whether a variable is known to have an initialiser, constructor or destructor that its memory does not allow."""

SHARED: Final = "__shared__"
INTRINSIC: Final = "intrinsic"
"""The kind of `Claim` that a device function or a PTX instruction makes, which works on one space only."""


class DeviceVariable(NamedTuple):
    """A variable that is declared `__shared__`, `__constant__`, `__device__` or `__managed__`."""

    at: Span
    name: str
    type: Type
    attributes: Mapping[str, Token]
    storage: str
    function: Side | None
    """The side of the function that declares the variable, or None outside functions."""
    construction: Construction


class HostVariableUse(NamedTuple):
    """Code that is compiled for the device names a variable of the host, or captures it by reference."""

    at: Token
    name: str
    function: Side
    is_capture: bool = False


class StaticSharedMemory(NamedTuple):
    """The `__shared__` variables of a kernel, each with its name, place and size."""

    kernel: str
    variables: tuple[tuple[str, Span, int], ...]
    limit: int


class UnsizedLaunch(NamedTuple):
    """A launch gives no dynamic shared memory to a kernel that always uses some."""

    at: Span
    kernel: str
    array: str
    use: Span


class OversizedLaunch(NamedTuple):
    """A launch asks for more dynamic shared memory than the default limit, and nothing is seen to raise that."""

    at: Span
    kernel: str
    size: int
    limit: int
