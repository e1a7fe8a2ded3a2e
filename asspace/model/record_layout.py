"""The sizes and alignments of types and the offsets of members, for C and C++ alike."""

from collections.abc import Callable, Mapping, Sequence
from typing import Final, NamedTuple, TypeAlias

from asspace.model.arithmetic import BYTES
from asspace.model.types import ARRAY, ATOMIC, FLOAT, INTEGER, POINTER, REFERENCE, VECTOR, Type

ASSUMED_LENGTH: Final = 1 << 12
"""An array of unknown length is taken to be this long, so that what follows it overlaps none of its elements."""


class TypeLayout(NamedTuple):
    size: int
    alignment: int
    is_exact: bool = True
    """False if a size or length was assumed. The members then do not overlap, but their offsets are not the real ones.
    """
    offsets: Mapping[str, int] = {}
    """The offsets of a vector's x, y, z and w, or of a record's members, including inherited and anonymous ones."""


class RecordShape(NamedTuple):
    members: Sequence[tuple[str, Type]]
    """The members in declaration order. A base class or an anonymous struct or union has an empty name."""
    is_plain: bool = True
    """False if an attribute, a bit-field or a virtual function changes the usual layout."""
    alignments: Mapping[str, int] = {}
    """The alignments that attributes ask for, by member name. The empty name stands for the record itself."""
    least_size: int = 0
    """The minimum size. In C++ an empty class takes one byte, unless it is a base."""


Shapes: TypeAlias = Callable[[Type], RecordShape | None]
_WIDEST_ALIGNMENT: Final = 16
_UNKNOWN: Final = TypeLayout(4, 4, False)


class Layouts:
    """Computes and caches layouts. `shapes` gives a record's members, or None if its definition is not known.

    `shapes` is also asked about C++ enumerations, and about library classes whose type is otherwise unknown.
    """

    def __init__(self, shapes: Shapes, pointer_bytes: int) -> None:
        self._shapes, self._pointer = shapes, TypeLayout(pointer_bytes, pointer_bytes)
        self._records: dict[tuple[object, ...], TypeLayout] = {}

    def size(self, type_: Type) -> int | None:
        """The value of `sizeof`, if it is known."""
        layout = self.of(type_)
        return layout.size if layout.is_exact else None

    def of(self, type_: Type) -> TypeLayout:
        kind = type_.kind
        if kind in (INTEGER, FLOAT) and not type_.key:
            return TypeLayout(size := BYTES.get(type_.name, 4), size)
        if kind in (POINTER, REFERENCE):
            return self._pointer
        if kind == ATOMIC:
            return self.of(type_.pointee)
        if kind in (ARRAY, VECTOR):
            size, alignment, is_exact, _ = self.of(type_.pointee)
            length = ASSUMED_LENGTH if type_.length is None else type_.length
            is_exact &= type_.length is not None
            if kind == ARRAY:
                return TypeLayout(size * length, alignment, is_exact)
            offsets = {name: size * position for position, name in enumerate("xyzw"[:length])}
            if type_.tag == "packed":
                return TypeLayout(size * length, alignment, is_exact, offsets)
            if type_.tag:  # CUDA's vectors are structs, so one of three elements has no padding.
                alignment = alignment if length % 2 else min(size * length, _WIDEST_ALIGNMENT)
                return TypeLayout(size * length, alignment, is_exact, offsets)
            size *= 4 if length == 3 else length
            return TypeLayout(size, max(size, 1), is_exact, offsets)
        return self._record(type_) if type_.key or type_.params else _UNKNOWN

    def _record(self, record: Type) -> TypeLayout:
        key = record.key, record.name, record.params
        if key not in self._records:
            if (shape := self._shapes(record)) is None:
                return _UNKNOWN
            self._records[key] = _UNKNOWN  # An invalid record may hold itself.
            self._records[key] = self._laid_out(shape, is_union=record.tag == "union")
        return self._records[key]

    def _laid_out(self, shape: RecordShape, *, is_union: bool) -> TypeLayout:
        size, alignment, is_exact, offsets = 0, shape.alignments.get("", 1), shape.is_plain, {}
        for name, type_ in shape.members:
            member = self.of(type_)
            boundary = max(member.alignment, shape.alignments.get(name, 1) if name else 1)
            offset = 0 if is_union else size + -size % boundary
            offsets.update({name: offset} if name else {inner: offset + at for inner, at in member.offsets.items()})
            size, alignment = max(size, offset + member.size), max(alignment, boundary)
            is_exact &= member.is_exact
        size = max(size, shape.least_size)
        return TypeLayout(size + -size % alignment, alignment, is_exact, offsets)
