"""One module for each language: its lattice, keywords, built-ins and library. `STANDARDS` lists them."""

import os
from collections.abc import Iterable
from typing import Any, Final, NamedTuple

from asspace.dialects import c, cuda, metal, opencl, sycl
from asspace.model.dialects import DEVICE_ENQUEUE, GENERIC_SPACE, PIPES, PROGRAM_GLOBALS, Dialect, Language
from asspace.model.targets import DEFAULT_TARGET


class Standard(NamedTuple):
    language: Language
    version: int = 0
    features_off: tuple[str, ...] = ()
    target: str = DEFAULT_TARGET
    """The target to use in place of `DEFAULT_TARGET`, for a language that does not compile to that."""
    later: str = ""
    """A later standard under which a source may also be built, if nothing names its version."""


STANDARDS: Final = {
    "CL1.0": Standard(opencl.OPENCL_C, 100),
    "CL1.1": Standard(opencl.OPENCL_C, 110),
    "CL1.2": Standard(opencl.OPENCL_C, 120),
    "CL2.0": Standard(opencl.OPENCL_C, 200),
    "CL3.0": Standard(opencl.OPENCL_C, 300),
    "CL3.0-min": Standard(opencl.OPENCL_C, 300, (GENERIC_SPACE, PROGRAM_GLOBALS, PIPES, DEVICE_ENQUEUE)),
    "clc++1.0": Standard(opencl.CXX_FOR_OPENCL, 200),
    "clc++2021": Standard(opencl.CXX_FOR_OPENCL, 300),
    "sycl": Standard(sycl.SYCL),
    "cuda": Standard(cuda.CUDA, target="nvptx64"),
    "hip": Standard(cuda.HIP, target="amdgcn"),
    "metal": Standard(metal.METAL, later="metal4.1"),
    "metal4.1": Standard(metal.METAL_4_1),
    "c": Standard(c.C),
}

# Names of languages, for the checks that do not apply to all.
C_LANGUAGES: Final = frozenset(each.language.name for each in STANDARDS.values() if not each.language.is_cxx)
CXX_LANGUAGES: Final = frozenset(each.language.name for each in STANDARDS.values() if each.language.is_cxx)
OPENCL_LANGUAGES: Final = (opencl.OPENCL_C.name, opencl.CXX_FOR_OPENCL.name)
CUDA_LANGUAGES: Final = (cuda.CUDA.name, cuda.HIP.name)
METAL_LANGUAGES: Final = (metal.METAL.name,)
OPENCL_C: Final = (opencl.OPENCL_C.name,)


def language_for(standard: str) -> Language:
    """The language of a key of `STANDARDS`, or of `auto`."""
    return opencl.OPENCL_C if standard == "auto" else STANDARDS[standard].language


def dialect_for(standard: str, extensions: Iterable[str] = (), target: str = DEFAULT_TARGET) -> Dialect:
    """`standard` is a key of `STANDARDS`, and extensions are as `-cl-ext=` lists them (`+name`, `-name`)."""
    language, version, features_off, own_target, _ = STANDARDS[standard]
    target = own_target if target == DEFAULT_TARGET else target
    switches = [(feature, False) for feature in features_off]
    switches += [(entry.lstrip("+-"), not entry.startswith("-")) for entry in extensions]
    return Dialect(standard, language, version, target, tuple(switches))


def read_table(name: str) -> dict[str, Any]:
    """Reads the TOML file of this package that describes a library."""
    import tomllib

    with open(os.path.join(__path__[0], f"{name}.toml"), "rb") as file:
        return tomllib.load(file)
