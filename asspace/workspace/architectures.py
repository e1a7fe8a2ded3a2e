"""The GPU architectures that the options of Clang, hipcc and nvcc name."""

import re
from collections.abc import Iterable
from typing import Final

ARCHITECTURE_OPTIONS: Final = {
    "--offload-arch": "--offload-arch",
    "--cuda-gpu-arch": "--offload-arch",
    "--amdgpu-target": "--offload-arch",
    "--no-offload-arch": "--no-offload-arch",
    "--no-cuda-gpu-arch": "--no-offload-arch",
    "-arch": "-arch",
    "--gpu-architecture": "-arch",
    "-code": "-code",
    "--gpu-code": "-code",
    "-gencode": "-gencode",
    "--generate-code": "-gencode",
}
"""Maps each spelling of an option to the canonical one that `architectures_of` takes."""

_NVCC_NAME: Final = re.compile(r"(?<![\w:-])(?:(?:sm|compute|lto)_(\d+[a-z]?)|(gfx[\w-]+|native|all(?:-major)?))\b")
_CLANG_NAME: Final = re.compile(r"(?<![^,])[\w-]+")


def architectures_of(flags: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    """The architectures that a list of options and values names, in the form of `Options.architectures`."""
    names: set[str] = set()
    last_arch: set[str] = set()
    for option, value in flags:
        if option == "-arch":
            last_arch = _names(value)
        elif option in ("-code", "-gencode"):
            names |= _names(value)
        elif option == "--offload-arch":
            names.update(_CLANG_NAME.findall(value))
        elif option == "--no-offload-arch":
            names = set() if value == "all" else names.difference(_CLANG_NAME.findall(value))
    return tuple(sorted(names | last_arch))


def _names(value: str) -> set[str]:
    """The GPUs in the value of an nvcc option. Other names are dropped, since Apple's `-arch arm64` is no GPU."""
    return {f"sm_{number}" if number else name for number, name in _NVCC_NAME.findall(value)}
