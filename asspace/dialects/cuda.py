"""CUDA and HIP. Every pointer is generic, and attributes such as `__shared__` say where a variable lies.

Their device functions are listed in cuda.toml and their runtime in cuda_runtime.toml. Their keywords are macros in
predefined.txt.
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
"""The space of each memory attribute, in order of precedence: `__device__` may accompany any of the others."""
_ELEMENTS: Final = ("char", "short", "int", "long", "long long")
_HEADER_TYPES: Final = (
    ("half", 0, "half __half nv_half __nv_half"),
    ("half", 0, "at::Half c10::Half torch::Half cutlass::half_t cute::half_t"),
    ("__bf16", 0, "at::BFloat16 c10::BFloat16 torch::BFloat16 cutlass::bfloat16_t cute::bfloat16_t"),
    ("half", 2, "half2 __half2 nv_half2 __nv_half2"),
    ("__bf16", 0, "__nv_bfloat16 nv_bfloat16 __hip_bfloat16"),
    ("__bf16", 2, "__nv_bfloat162 nv_bfloat162 __hip_bfloat162"),
    *(
        (f"__fp8_{form}", length, f"__nv_fp8{suffix}_{form} __hip_fp8{suffix}_{form}")
        for form in ("e4m3", "e5m2", "e8m0")
        for length, suffix in ((0, ""), (2, "x2"), (4, "x4"))
    ),
    ("unsigned char", 0, "__nv_fp8_storage_t __hip_fp8_storage_t"),
    ("unsigned short", 0, "__nv_fp8x2_storage_t __hip_fp8x2_storage_t"),
    ("unsigned int", 0, "__nv_fp8x4_storage_t __hip_fp8x4_storage_t"),
    ("float", 2, "cuComplex cuFloatComplex hipComplex hipFloatComplex"),
    ("double", 2, "cuDoubleComplex hipDoubleComplex"),
)
"""Each row has an element, the length of a vector or 0 for a scalar, and the names of that type."""


@cache
def _types(dialect: Dialect) -> Mapping[str, Type]:
    """The types that the toolkit's headers declare. A class that wraps one number counts as that number."""
    names = (*_ELEMENTS, *(f"unsigned {name}" for name in _ELEMENTS), "float", "double")
    scalars = {re.sub(r"nsigned | ", "", name): SCALARS[name] for name in names}
    types = {f"{name}{length}": _vector(element, length) for name, element in scalars.items() for length in range(1, 5)}
    types |= {name: scalars[name] for name in ("uint", "ushort", "ulong")}
    for element, length, spellings in _HEADER_TYPES:
        types |= dict.fromkeys(spellings.split(), _vector(SCALARS[element], length) if length else SCALARS[element])
    return {name: type_.named(name) for name, type_ in types.items()}


def _vector(element: Type, length: int) -> Type:
    return vector_of(element, length)._replace(tag="struct")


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
