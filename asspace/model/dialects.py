"""A dialect is a standard with its optional features and a target. It owns the lattice of spaces.

Implicit conversion is "is a subset of". How far a cast may go depends on the language and the kind of
cast. Nothing outside this file decides whether one space converts to another.
"""

from collections.abc import Iterable
from typing import Final, Literal, NamedTuple, TypeAlias

from asspace.model.spaces import (
    CONSTANT,
    DEFAULT,
    GENERIC,
    GLOBAL,
    GLOBAL_DEVICE,
    GLOBAL_HOST,
    LOCAL,
    PRIVATE,
    UNKNOWN,
    Space,
)
from asspace.model.targets import DEFAULT_TARGET, TARGETS

Language: TypeAlias = Literal["opencl", "c", "clc++", "sycl"]
CastKind: TypeAlias = Literal["c-style", "functional", "static", "reinterpret", "const", "addrspace"]

C_LANGUAGES: Final[tuple[Language, ...]] = ("opencl", "c")
CXX_LANGUAGES: Final[tuple[Language, ...]] = ("clc++", "sycl")
OPENCL_LANGUAGES: Final[tuple[Language, ...]] = ("opencl", "clc++")
OPENCL_C: Final[tuple[Language, ...]] = ("opencl",)

GENERIC_SPACE: Final = "__opencl_c_generic_address_space"
PROGRAM_GLOBALS: Final = "__opencl_c_program_scope_global_variables"
PIPES: Final = "__opencl_c_pipes"
DEVICE_ENQUEUE: Final = "__opencl_c_device_enqueue"
READ_WRITE_IMAGES: Final = "__opencl_c_read_write_images"

STANDARDS: Final[dict[str, tuple[Language, int]]] = {
    "CL1.0": ("opencl", 100),
    "CL1.1": ("opencl", 110),
    "CL1.2": ("opencl", 120),
    "CL2.0": ("opencl", 200),
    "CL3.0": ("opencl", 300),
    "CL3.0-min": ("opencl", 300),
    "clc++1.0": ("clc++", 200),
    "clc++2021": ("clc++", 300),
    "sycl": ("sycl", 0),
    "c": ("c", 0),
}
"""Each standard's language, and the version of OpenCL C that it is or builds on."""

_NOT_IN_MINIMAL = (GENERIC_SPACE, PROGRAM_GLOBALS, PIPES, DEVICE_ENQUEUE)
_UNDER_GLOBAL = frozenset({GLOBAL_DEVICE, GLOBAL_HOST})
_UNDER_SYCL_DEFAULT = _UNDER_GLOBAL | {GLOBAL, LOCAL, PRIVATE}
_NARROWING_CASTS = frozenset({"c-style", "functional", "addrspace"})


class Dialect(NamedTuple):
    name: str
    language: Language
    version: int
    target: str = DEFAULT_TARGET
    switches: tuple[tuple[str, bool], ...] = ()
    """Extensions and features that were turned on or off, in order. The name `all` stands for every one."""

    @staticmethod
    def of(standard: str, extensions: Iterable[str] = (), target: str = DEFAULT_TARGET) -> "Dialect":
        """The dialect of a key of `STANDARDS`, with extensions as `-cl-ext=` lists them (`+name`, `-name`)."""
        off = [(feature, False) for feature in _NOT_IN_MINIMAL] if standard == "CL3.0-min" else []
        switches = off + [(entry.lstrip("+-"), not entry.startswith("-")) for entry in extensions]
        return Dialect(standard, *STANDARDS[standard], target, tuple(switches))

    @property
    def is_opencl(self) -> bool:
        return self.version != 0

    @property
    def is_cxx(self) -> bool:
        return self.language in CXX_LANGUAGES

    def enabled(self, extension: str) -> bool:
        """Whether the switches leave an extension or optional feature on."""
        return next((on for name, on in reversed(self.switches) if name in (extension, "all")), True)

    def has(self, feature: str) -> bool:
        """Whether a feature is there that 2.0 introduced and 3.0 made optional."""
        return self.version == 200 or (self.version == 300 and self.enabled(feature))

    @property
    def pointee_space(self) -> Space:
        """Where a pointer points whose declaration does not say."""
        if not self.is_opencl:
            return DEFAULT
        return GENERIC if self.has(GENERIC_SPACE) else PRIVATE

    def includes(self, outer: Space, inner: Space) -> bool:
        """The order of the lattice, on known spaces."""
        if outer == inner:
            return True
        if outer == GENERIC:
            return inner != CONSTANT
        if outer == GLOBAL:
            return inner in _UNDER_GLOBAL
        if outer == DEFAULT and self.language == "sycl" and inner in _UNDER_SYCL_DEFAULT:
            return True
        return outer in (DEFAULT, "0") and inner in TARGETS[self.target].flat

    def can_convert(self, source: Space, target: Space) -> bool:
        """Whether a pointer to `source` may implicitly become a pointer to `target`."""
        return self.includes(target, source) or UNKNOWN in (source, target)

    def overlap(self, one: Space, other: Space) -> bool:
        return self.can_convert(one, other) or self.can_convert(other, one)

    def can_cast(self, kind: CastKind, source: Space, target: Space) -> bool:
        if self.language == "c":
            return True
        return self.overlap(source, target) if kind in _NARROWING_CASTS else self.can_convert(source, target)
