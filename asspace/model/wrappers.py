"""Names from headers that are absent, which stand for a part of SYCL's library."""

from typing import Literal, NamedTuple, TypeAlias

WrapperKind: TypeAlias = Literal["atomic-ref", "pointer", "atomic", "barrier", "sub-group", "space"]
WrapperSpace: TypeAlias = Literal["global", "local", "private", "generic"]


class Wrapper(NamedTuple):
    name: str
    """The fully qualified name."""
    kind: WrapperKind
    space: WrapperSpace = "generic"
    """The space that the wrapper claims unless a template argument names one, or that an enumerator stands for."""
    space_argument: int | None = None
    """For a class template, the position of the argument that names the space, counted from 1."""
