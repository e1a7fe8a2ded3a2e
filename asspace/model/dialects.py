"""A dialect is a standard with its optional features and a target. It answers all questions on the lattice of spaces.

Implicit conversion is "is a subset of". How far a cast may go depends on the language and the kind of
cast. Nothing outside this file decides whether one space converts to another.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Final, Literal, NamedTuple, TypeAlias

from asspace.model.kernel_facts import KernelFacts
from asspace.model.spaces import CONSTANT, DEFAULT, GENERIC, UNKNOWN, Space
from asspace.model.targets import TARGETS
from asspace.model.wrappers import Wrapper

if TYPE_CHECKING:
    from asspace.model.builtins import Builtin
    from asspace.model.types import Type

CastKind: TypeAlias = Literal["c-style", "functional", "static", "dynamic", "reinterpret", "const", "addrspace"]

GENERIC_SPACE: Final = "__opencl_c_generic_address_space"
PROGRAM_GLOBALS: Final = "__opencl_c_program_scope_global_variables"
PIPES: Final = "__opencl_c_pipes"
DEVICE_ENQUEUE: Final = "__opencl_c_device_enqueue"
READ_WRITE_IMAGES: Final = "__opencl_c_read_write_images"

_NARROWING_CASTS = frozenset({"c-style", "functional", "addrspace"})


class Language(NamedTuple):
    """What the standards of one language share. Each is defined by a module in `dialects/`."""

    name: str
    is_cxx: bool
    subspaces: Mapping[Space, frozenset[Space]]
    """The lattice: the other spaces that each space includes. `generic` always includes all but `constant`."""
    attribute_spaces: Mapping[str, Space]
    keyword_spaces: Mapping[str, Space] = {}
    yielding_keyword: str = ""
    """The keyword of a space that gives way to any other beside it, as `thread` does in `thread device float *p`."""
    space_names: Mapping[Space, str] = {}
    """How messages spell the spaces, where that differs from OpenCL."""
    kernel_keywords: frozenset[str] = frozenset()
    kernel_attributes: frozenset[str] = frozenset()
    stage_keywords: frozenset[str] = frozenset()
    """The keywords that mark the functions of a graphics pipeline, such as `vertex`."""
    ignored_qualifiers: frozenset[str] = frozenset()
    """Qualifiers that do not affect the space, such as Metal's `coherent`. They may take an argument."""
    access_keywords: frozenset[str] = frozenset()
    """The keyword `pipe`, and the access qualifiers of images and pipes."""
    automatic_space: Space = DEFAULT
    """The space of parameters, temporaries and a function's variables whose declaration names none."""
    static_space: Space = DEFAULT
    literal_space: Space = DEFAULT
    needs_pointee_space: bool = False
    """A pointer or reference that names no space is an error."""
    has_generic_space: bool = False
    """A pointer that names no space is generic, and any cast may narrow it. OpenCL has this as a feature instead."""
    constant_is_const: bool = False
    has_member_spaces: bool = False
    """A member function may name the space of its object."""
    copies_from_any_space: bool = False
    """An object in any space can be constructed, copied and assigned, whatever the spaces of its class's members."""
    casts_freely: bool = False
    """A cast may go between any two spaces."""
    has_launch_syntax: bool = False
    """A kernel is launched as `kernel<<<grid, block>>>(arguments)`."""
    device_macro: str = ""
    """Where a source is compiled once for each side, the macro that is defined only in the device's pass."""
    exit_releases_barrier: bool = False
    """A barrier does not wait for work-items that have returned from the kernel."""
    sub_group_size: int | None = None
    """The number of consecutive work-items that a sub-group barrier concerns, unless the architecture differs."""
    last_id_is_fastest: bool = False
    """Neighbouring work-items differ in the last dimension, not in the first."""
    joins_strings: bool = False
    """A host may join several strings into one program, so a string may be a fragment."""
    joins_files: bool = False
    """A host may also join files that do not include each other, so a file may be a fragment."""
    kernels_provide_names: bool = False
    """A piece that has kernels may be chosen to go in front of another, even if no host is seen to put it there."""
    builds_opencl_sources: bool = False
    """Portable OpenCL sources are also built as this language, so any included file may have a part for the host."""
    types: Callable[[Dialect], Mapping[str, Type]] = lambda _: {}
    """The types that need no declaration."""
    builtin: Callable[[str, Dialect], Builtin | None] = lambda _, __: None
    library: str = ""
    """For C++, the module in `frontends/cxx/libraries/` that models what the language adds."""

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return self.name


class Dialect(NamedTuple):
    name: str
    language: Language
    version: int
    """The version of OpenCL C that the standard is or builds on, such as 120. It is 0 in other languages."""
    target: str
    switches: tuple[tuple[str, bool], ...]
    """Extensions and features that were turned on or off, in order. The name `all` stands for every one."""
    wrappers: tuple[Wrapper, ...] = ()
    """Names from absent headers that the configuration declares."""
    is_host_pass: bool = False
    architectures: tuple[str, ...] = ()
    """The GPUs that this pass stands for, spelled as in `Options.architectures`."""
    kernels: tuple[KernelFacts, ...] = ()
    """In C++, what the configuration states about kernels, with the unit's macros expanded."""

    @property
    def is_opencl(self) -> bool:
        return self.version != 0

    @property
    def is_cxx(self) -> bool:
        return self.language.is_cxx

    def enabled(self, extension: str) -> bool:
        """Whether the switches leave an extension or optional feature on."""
        return next((on for name, on in reversed(self.switches) if name in (extension, "all")), True)

    def has(self, feature: str) -> bool:
        """Whether the dialect has a feature that 2.0 introduced and 3.0 made optional."""
        return self.version == 200 or (self.version == 300 and self.enabled(feature))

    @property
    def pointee_space(self) -> Space:
        """The space that a pointer points to if its declaration names none."""
        is_generic = self.language.has_generic_space or self.has(GENERIC_SPACE)
        return GENERIC if is_generic else self.language.automatic_space

    def builtin(self, name: str) -> Builtin | None:
        """The language's built-in function of that name, whether or not this standard has it."""
        return self.language.builtin(name, self)

    def includes(self, outer: Space, inner: Space) -> bool:
        """Whether `outer` encloses `inner` in the lattice. Both must be known spaces."""
        if outer == inner:
            return True
        if outer == GENERIC:
            return inner != CONSTANT
        if inner in self.language.subspaces.get(outer, ()):
            return True
        has_targets = bool(self.language.attribute_spaces)  # Metal compiles to none of them.
        return has_targets and outer in (DEFAULT, "0") and inner in TARGETS[self.target].flat

    def can_convert(self, source: Space, target: Space) -> bool:
        """Whether a pointer to `source` may implicitly become a pointer to `target`."""
        return self.includes(target, source) or UNKNOWN in (source, target)

    def overlap(self, one: Space, other: Space) -> bool:
        return self.can_convert(one, other) or self.can_convert(other, one)

    def can_cast(self, kind: CastKind, source: Space, target: Space) -> bool:
        if self.language.casts_freely:
            return True
        may_narrow = kind in _NARROWING_CASTS or self.language.has_generic_space
        return self.overlap(source, target) if may_narrow else self.can_convert(source, target)
