"""The members of structs and unions, and the sizes of types."""

from collections.abc import Sequence

from asspace.frontends.c.sema.symbols import INVALID
from asspace.model.declarations import Member
from asspace.model.dialects import Dialect
from asspace.model.file_scope import FileScope, Table
from asspace.model.record_layout import Layouts, RecordShape
from asspace.model.targets import TARGETS
from asspace.model.types import POINTER, RECORD, Type

_DEFINITIONS = Table[tuple[tuple[Member, ...], bool]]("members")


def _restored(member: Member) -> Member:
    return member._replace(type=INVALID) if member.type == INVALID else member


class Records:
    """The definitions of records. A record's type holds only a `key`, since it may be completed after its first use."""

    def __init__(self, scope: FileScope, dialect: Dialect) -> None:
        self._scope = scope
        self.layouts = Layouts(self._shape, TARGETS[dialect.target].pointer_bits // 8)
        self._definitions: dict[str, tuple[tuple[Member, ...], bool] | None] = {}
        self._by_name: dict[str, dict[str, Member]] = {}
        self._pointer_holders: dict[str, bool] = {}

    def fresh_key(self, key: str) -> str:
        """Makes a key unique, since a macro or a header that is included twice defines several records at one place."""
        count = 0
        while self._definition(f"{key}#{count}"):
            count += 1
        return f"{key}#{count}"

    def define(self, record: Type, members: Sequence[Member], *, plain_layout: bool, file_scope: bool) -> None:
        self._definitions[record.key] = definition = (tuple(members), plain_layout)
        self._by_name.pop(record.key, None)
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
        """Returns a record's members in order. An anonymous struct or union is one member without a name."""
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

    def _shape(self, record: Type) -> RecordShape | None:
        definition = self._definition(record.key)
        return definition and RecordShape([(member.name, member.type) for member in definition[0]], definition[1])
