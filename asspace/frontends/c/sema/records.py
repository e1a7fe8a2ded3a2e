"""The members of structs and unions, and the sizes of types."""

from collections.abc import Sequence

from asspace.frontends.c.sema.symbols import INVALID
from asspace.model.arithmetic import BYTES
from asspace.model.declarations import Member
from asspace.model.dialects import Dialect
from asspace.model.file_scope import FileScope, Table
from asspace.model.targets import TARGETS
from asspace.model.types import ARRAY, ATOMIC, FLOAT, INTEGER, POINTER, RECORD, VECTOR, Type

_DEFINITIONS = Table[tuple[tuple[Member, ...], bool]]("members")


def _restored(member: Member) -> Member:
    return member._replace(type=INVALID) if member.type == INVALID else member


class Records:
    """The definitions of records. A record's type holds only a `key`, since it may be completed after its first use."""

    def __init__(self, scope: FileScope, dialect: Dialect) -> None:
        self._scope = scope
        self._pointer_bytes = TARGETS[dialect.target].pointer_bits // 8
        self._definitions: dict[str, tuple[tuple[Member, ...], bool] | None] = {}
        self._by_name: dict[str, dict[str, Member]] = {}
        self._pointer_holders: dict[str, bool] = {}
        self._layouts: dict[str, tuple[int, int] | None] = {}

    def fresh_key(self, key: str) -> str:
        """A macro, or a header that is included twice, defines several records at one place."""
        count = 0
        while self._definition(f"{key}#{count}"):
            count += 1
        return f"{key}#{count}"

    def define(self, record: Type, members: Sequence[Member], *, plain_layout: bool, file_scope: bool) -> None:
        self._definitions[record.key] = definition = (tuple(members), plain_layout)
        self._by_name.pop(record.key, None)
        self._layouts.pop(record.key, None)
        self._pointer_holders.pop(record.key, None)
        if file_scope:
            self._scope.set(_DEFINITIONS, record.key, definition)

    def _definition(self, key: str) -> tuple[tuple[Member, ...], bool] | None:
        if key not in self._definitions:
            stored = self._scope.get(_DEFINITIONS, key)
            self._definitions[key] = stored and (tuple(map(_restored, stored[0])), stored[1])
        return self._definitions[key]

    def is_complete(self, record: Type) -> bool:
        return self._definition(record.key) is not None

    def members(self, record: Type) -> Sequence[Member]:
        """In order. An anonymous struct or union is one member without a name."""
        definition = self._definition(record.key)
        return definition[0] if definition else ()

    def by_name(self, record: Type) -> dict[str, Member]:
        """The members by name, including those of anonymous structs and unions."""
        table = self._by_name.get(record.key)
        if table is None:
            table = self._by_name[record.key] = {}
            for member in self.members(record):
                table |= {member.name: member} if member.name else self.by_name(member.type)
        return table

    def holds_pointers(self, type_: Type) -> bool:
        type_ = type_.element
        if type_.kind != RECORD:
            return type_.kind == POINTER
        if type_.key not in self._pointer_holders:
            self._pointer_holders[type_.key] = False
            self._pointer_holders[type_.key] = any(self.holds_pointers(member.type) for member in self.members(type_))
        return self._pointer_holders[type_.key]

    def size(self, type_: Type) -> int | None:
        layout = self._size_and_alignment(type_)
        return layout[0] if layout else None

    def _size_and_alignment(self, type_: Type) -> tuple[int, int] | None:
        kind = type_.kind
        if kind in (INTEGER, FLOAT, POINTER):
            size = self._pointer_bytes if kind == POINTER else BYTES.get(type_.name, 4)
            return size, size
        if kind == ATOMIC:
            return self._size_and_alignment(type_.pointee)
        if kind == RECORD:
            if type_.key not in self._layouts:
                self._layouts[type_.key] = self._record_layout(type_)
            return self._layouts[type_.key]
        if kind not in (ARRAY, VECTOR) or type_.length is None:
            return None
        element = self._size_and_alignment(type_.pointee)
        if element is None:
            return None
        if kind == ARRAY:
            return element[0] * type_.length, element[1]
        size = element[0] * (4 if type_.length == 3 else type_.length)
        return size, max(size, 1)

    def _record_layout(self, record: Type) -> tuple[int, int] | None:
        members, plain_layout = self._definition(record.key) or ((), False)
        if not plain_layout:
            return None
        size, alignment = 0, 1
        for member in members:
            layout = self._size_and_alignment(member.type)
            if layout is None:
                return None
            offset = 0 if record.tag == "union" else size + -size % layout[1]
            size, alignment = max(size, offset + layout[0]), max(alignment, layout[1])
        return size + -size % alignment, alignment
