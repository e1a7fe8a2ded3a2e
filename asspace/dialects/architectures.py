"""The GPU architectures that a pass over a CUDA or HIP source stands for."""

import re
from collections.abc import Mapping, Sequence

from asspace.model.dialects import Dialect

_NAMING_MACRO = r"__(gfx\d\w+)__|__CUDA_ARCH_FEAT_SM(\d+)_ALL"
_FAMILY_MACRO = r"__GFX(\d+)__"
WAVEFRONT_MACROS = ("__AMDGCN_WAVEFRONT_SIZE", "__AMDGCN_WAVEFRONT_SIZE__")
_FAMILY_OF_SIZE = {"64": 9, "32": 11}


def of_pass(named: Sequence[str], macros: Mapping[str, str | None]) -> tuple[str, ...]:
    """The architectures of one pass: those that the build names, narrowed by macros such as `__gfx90a__`."""
    matches = (re.fullmatch(_NAMING_MACRO, name) for name, value in macros.items() if value is not None)
    if selected := sorted(match[1] or f"sm_{match[2]}a" for match in matches if match):
        return tuple(selected)
    if family := _selected_family(named, macros):
        return tuple(name for name in named if _family(name) == family) or (f"gfx{family}-generic",)
    version = macros.get("__CUDA_ARCH__") or ""
    least = int(version) // 10 if version.isdecimal() else 0
    return tuple(name for name in named if _capability(name) >= least) or tuple(named)


def _capability(name: str) -> int:
    match = re.match(r"sm_(\d+)", name)
    return int(match[1]) if match else 0


def sub_group_size(dialect: Dialect) -> int | None:
    """The lanes of a warp or wavefront. AMD's GPUs have 64 up to gfx9 and 32 from gfx10 on; NVIDIA's have 32."""
    if dialect.language.name != "hip" or not dialect.architectures:
        return dialect.language.sub_group_size
    is_nvidia = all(map(_capability, dialect.architectures))
    return 32 if is_nvidia or _family_of_pass(dialect.architectures) >= 10 else 64


def amd_macros(dialect: Dialect) -> dict[str, int]:
    """The macros that tell a HIP source which family of AMD GPUs it is compiled for."""
    size = sub_group_size(dialect)
    if dialect.language.name != "hip" or not size or any(map(_capability, dialect.architectures)):
        return {}
    return {f"__GFX{_family_of_pass(dialect.architectures)}__": 1} | dict.fromkeys(WAVEFRONT_MACROS, size)


def _selected_family(named: Sequence[str], macros: Mapping[str, str | None]) -> int | None:
    """The AMD family that the macros select. Undefining the usual family's macro selects the other wavefront size."""
    for name, value in macros.items():
        if value is not None and (match := re.fullmatch(_FAMILY_MACRO, name)):
            return int(match[1])
        if name in WAVEFRONT_MACROS and value in _FAMILY_OF_SIZE:
            return _FAMILY_OF_SIZE[value]
    usual = _family_of_pass(named)
    return _FAMILY_OF_SIZE["32" if usual < 10 else "64"] if macros.get(f"__GFX{usual}__", "") is None else None


def _family_of_pass(names: Sequence[str]) -> int:
    """One pass stands for the oldest family that the build names, and for gfx9 if it names none."""
    return min(filter(None, map(_family, names)), default=9)


def _family(name: str) -> int:
    match = re.fullmatch(r"gfx(\d+)(?:-.+|[0-9a-f]{2})", name)
    return int(match[1]) if match else 0
