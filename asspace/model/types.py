"""Types, with the address space as one of their qualifiers.

A type is immutable plain data and always shows its structure: a typedef of a pointer is a pointer with
an `alias`, which only `spelling` reads. An array has the qualifiers and the space of its elements.
"""

from __future__ import annotations

from typing import Final, Literal, NamedTuple, TypeAlias

from asspace.model import spaces
from asspace.model.spaces import DEFAULT, Space

# Kinds of type.
UNKNOWN: Final = "unknown"
VOID: Final = "void"
INTEGER: Final = "integer"
FLOAT: Final = "float"
VECTOR: Final = "vector"
ATOMIC: Final = "atomic"
POINTER: Final = "pointer"
REFERENCE: Final = "reference"
ARRAY: Final = "array"
FUNCTION: Final = "function"
BLOCK: Final = "block"
RECORD: Final = "record"
IMAGE: Final = "image"
PIPE: Final = "pipe"
SAMPLER: Final = "sampler"
OPAQUE: Final = "opaque"
"""`event_t`, `clk_event_t`, `queue_t` and `reserve_id_t`, told apart by name."""

# Qualifiers other than the space, as bits.
CONST: Final = 1
VOLATILE: Final = 2
RESTRICT: Final = 4
QUALIFIER_BITS: Final = {"const": CONST, "volatile": VOLATILE, "restrict": RESTRICT}

Tag: TypeAlias = Literal["", "struct", "union", "enum", "packed"]
Access: TypeAlias = Literal["", "read_only", "write_only", "read_write"]
Arity: TypeAlias = Literal["fixed", "variadic", "unspecified"]
UnknownKind: TypeAlias = Literal["", "dependent", "placeholder", "foreign", "row"]

ACCESSES: Final[dict[str, Access]] = {access: access for access in ("read_only", "write_only", "read_write")}
"""Maps each keyword, without its underscores, to the same string typed as an `Access`."""

ELEMENTS: Final = "[]"
"""The `Alias` name of an array that got qualifiers other than those its elements were written with."""


class Alias(NamedTuple):
    """The name under which a type was written, and the qualifiers that this name already implies."""

    name: str
    quals: int = 0
    space: Space = DEFAULT
    inner: Alias | None = None
    """The next alias in the chain, if this name is a typedef of another name."""
    repeated: int = 0
    """Implied qualifiers that Clang prints anyway: those written again, or on a member of a qualified object."""


class Type(NamedTuple):
    kind: str
    name: str = ""
    """A leaf's canonical spelling (`unsigned int`, `struct node`); `&` or `&&` for a reference."""
    base: Type | None = None
    """The pointee, element or result."""
    space: Space = DEFAULT
    quals: int = 0
    length: int | None = None
    """The length of an array or vector, if it is known."""
    params: tuple[Type, ...] = ()
    """A function's parameters, or a class template's arguments."""
    alias: Alias | None = None
    key: str = ""
    """Identifies the declaration of a record, or of a C++ enum or template. Names are not unique."""
    tag: Tag = ""
    """The keyword that declared the type. A C++ class counts as a struct. A `packed` vector has no padding."""
    access: Access = ""
    """The access qualifier of an image or pipe."""
    arity: Arity = "fixed"
    """Whether a function's parameter list ends in `...`, or is not known."""
    unknown_kind: UnknownKind = ""
    """Why a C++ type is unknown."""
    role: str = ""
    """What a class of a modelled library is for, such as SYCL's `accessor` or `pointer`."""
    is_deduced: bool = False
    """Whether an OpenCL C pointer's pointee is private only because the dialect has no generic space."""

    @property
    def traits(self) -> tuple[object, ...]:
        """The fields from `key` to `role`, for comparing two types of one kind apart from their names and structure."""
        return self[8:-1]

    @property
    def pointee(self) -> Type:
        """`base`, for a type that is known to have one."""
        assert self.base is not None
        return self.base

    def qualified(self, space: Space, quals: int) -> Type:
        """This type with exactly that space and those qualifiers, under the same name."""
        if space == self.space and quals == self.quals:
            return self
        kind, name, base, old_space, old_quals, length, params, alias = self[:8]
        if kind == ARRAY and alias and alias.repeated and alias.name == ELEMENTS:
            return self._repeating(False).qualified(space, quals)
        if kind == ARRAY and base is not None:
            base = base.qualified(space, quals)
            if not alias:
                alias = Alias(ELEMENTS, old_quals, old_space)
        while alias and (alias.quals & ~quals or alias.space not in (DEFAULT, space)):
            alias = alias.inner
        return tuple.__new__(Type, (kind, name, base, space, quals, length, params, alias) + self[8:])  # noqa: RUF005

    def as_member_of(self, holder: Type) -> Type:
        """The type of this member within `holder`, whose space and qualifiers it takes on."""
        member = self.qualified(holder.space, self.quals | holder.quals)
        return member._repeating(True) if self.quals and member is not self else member

    def _repeating(self, repeat: bool) -> Type:
        base = self.pointee._repeating(repeat) if self.kind == ARRAY else self.base
        alias = self.alias and self.alias._replace(repeated=self.alias.quals if repeat else 0)
        return self._replace(base=base, alias=alias)

    @property
    def written_qualifiers(self) -> tuple[int, Space]:
        """The qualifiers that an array's elements were written with, without those applied to the whole array."""
        written = self.aliases[-1] if self.alias else self
        return written.quals, written.space

    @property
    def aliases(self) -> list[Alias]:
        """`alias` and the names that it stands for, outermost first."""
        chain = [self.alias] if self.alias else []
        while chain and (inner := chain[-1].inner):
            chain.append(inner)
        return chain

    def in_space(self, space: Space) -> Type:
        return self.qualified(space, self.quals)

    def unqualified(self) -> Type:
        """This type without qualifiers or a space. A typedef name that implies any is dropped too."""
        return self.qualified(DEFAULT, 0)

    def named(self, name: str) -> Type:
        """This type as a typedef of that name."""
        return self._replace(alias=Alias(name, self.quals, self.space, self.alias))

    def decayed(self) -> Type:
        """An array or function converted to a pointer, as in an expression. Other types are unchanged."""
        if self.kind == ARRAY:
            return pointer_to(self.pointee)
        return pointer_to(self) if self.kind == FUNCTION else self

    @property
    def element(self) -> Type:
        """The innermost element type of an array; any other type itself."""
        inner = self
        while inner.kind == ARRAY:
            inner = inner.pointee
        return inner


ANYTHING: Final = Type(UNKNOWN, space=spaces.UNKNOWN)
"""The type of anything that is not understood, or was already reported."""


def pointer_to(pointee: Type) -> Type:
    return Type(POINTER, "", pointee)


def array_of(element: Type, length: int | None) -> Type:
    return Type(ARRAY, "", element, element.space, element.quals, length)
