"""CUDA and HIP. Every pointer is generic, and attributes such as `__shared__` say where a variable lies.

Their device functions and runtime are listed in cuda.toml, and their keywords are macros in predefined.txt.
"""

import re
from collections.abc import Mapping
from functools import cache
from typing import Final

from asspace.dialects.c import C
from asspace.model.arithmetic import SCALARS, vector_of
from asspace.model.dialects import Dialect, Language
from asspace.model.spaces import CONSTANT, GLOBAL, LOCAL
from asspace.model.types import Type

MEMORIES: Final = {"__shared__": LOCAL, "__constant__": CONSTANT, "__managed__": GLOBAL, "__device__": GLOBAL}
"""In order of precedence: `__device__` may stand beside any of the others."""
_ELEMENTS: Final = ("char", "short", "int", "long", "long long")


@cache
def _types(dialect: Dialect) -> Mapping[str, Type]:
    """Vectors of one or three elements are left unknown, since they are not laid out as Clang's vectors are."""
    names = (*_ELEMENTS, *(f"unsigned {name}" for name in _ELEMENTS), "float", "double", "half")
    scalars = {re.sub(r"nsigned | ", "", name): SCALARS[name] for name in names}
    types = {
        f"{name}{length}": vector_of(element, length).named(f"{name}{length}")
        for name, element in scalars.items()
        for length in (2, 4)
    }
    types |= {name: scalars[name].named(name) for name in ("uint", "ushort", "ulong", "half")}
    return types | {"__half": types["half"], "__half2": types["half2"]}


CUDA: Final = Language(
    "cuda",
    is_cxx=True,
    subspaces=C.subspaces,
    attribute_spaces=C.attribute_spaces,
    has_launch_syntax=True,
    device_macro="__CUDA_ARCH__",
    exit_releases_barrier=True,
    sub_group_size=32,
    types=_types,
    library="cuda",
)
HIP: Final = CUDA._replace(name="hip", device_macro="__HIP_DEVICE_COMPILE__", sub_group_size=64)
