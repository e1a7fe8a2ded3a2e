"""Tells CUDA and HIP from other C++, and from each other, by text searches."""

import re
from typing import Final

from asspace.workspace.kernel_text import CFamilyText

_USES: Final = (
    r"__(?:global|device|shared|constant)__\b",
    r"threadIdx\.[xyz]",
    r"<< ?<[^<;][^;]{0,400}>> ?>\s*\(",
    *(rf"{prefix}(?:Malloc|Memcpy|Free|Host[A-Z]|LaunchKernel|ThreadIdx_)\w*" for prefix in ("cuda", "hip")),
    r"cuMem(?:Alloc|Free|HostAlloc|cpy)\w*",
)
"""The signs of CUDA or HIP code. Each pattern starts with fixed text, which makes the search fast."""
_DEVICE_MACRO: Final = r"(?:DEVICE|GPU|CUDA|HIP)[A-Z_]*\s+[a-zA-Z_]"
_HIP: Final = r"hip(?:/hip_|rtc|Malloc|Memcpy|Module|Launch|Stream_t|Error_t|(?:Thread|Block)Idx_)|__HIP"
_CUDA: Final = r"nvrtc|cupy|pycuda|cuMem|cuda(?:_runtime|\.h|Malloc|Memcpy|Launch|Stream_t|Error_t)|__CUDACC"


def mentions_cuda(text: str) -> bool:
    """Whether a text may have code of either language, if only behind a macro such as `HOST_DEVICE`."""
    return any(re.search(pattern, text) for pattern in (*_USES, _DEVICE_MACRO))


def uses_cuda(text: str) -> bool:
    """Whether a text has kernels, launches or memory calls outside its comments, strings and directives."""
    found = [pattern for pattern in _USES if re.search(pattern, text)]
    code = CFamilyText(text).code if found else ""
    return any(re.search(pattern, code) for pattern in found)


def runtime_in(text: str) -> str:
    """The language whose runtime a text names. It is CUDA if both are named, and empty if neither is."""
    return "cuda" if re.search(_CUDA, text) else "hip" if re.search(_HIP, text) else ""
