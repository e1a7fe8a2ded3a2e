"""Which members of which variables bear on the memory that is watched.

A set of members is an integer with a bit for each name. It concerns the object that a variable is or points to, and a
member stands for all the private memory that it holds or leads to. So the accumulators of a class do not matter merely
because its offsets do.
"""

from __future__ import annotations

from functools import reduce
from operator import or_
from typing import Final, TypeAlias

from asspace.analysis.group.address_flow import ANY_PRIVATE, AddressFlow, SlotFacts
from asspace.ir import routines as r
from asspace.ir.routines import Code

Members: TypeAlias = int
WHOLE: Final = -1
ADDRESS: Final = 1
"""The value of a pointer, apart from what it points to."""


class Needs(SlotFacts):
    def __init__(self, kernel: str, addresses: AddressFlow) -> None:
        super().__init__(kernel)
        self._addresses = addresses
        self._members: dict[str, Members] = {}

    def member(self, name: r.Key) -> Members:
        """The components of a vector are not told apart, since a subscript can name them too."""
        return self._members.setdefault(name, 2 << len(self._members)) if isinstance(name, str) else WHOLE & ~ADDRESS

    def behind(self, key: str, value: Code) -> Members:
        """The members that matter of the private object that a value points to, or of a value that holds pointers."""
        if not self._addresses.bits.get((key, id(value)), 0) & ANY_PRIVATE:
            return 0
        match value:
            case r.Var(slot):
                return self.read(key, key, slot) & ~ADDRESS
            case r.VarAddress(slot):
                need = self.read(key, key, slot)
                return WHOLE if need & ADDRESS else need
            case r.Element(pointer) | r.Decay(pointer) | r.Steps((*_, pointer)):
                return self.behind(key, pointer)
            case r.Component(address, name):
                return WHOLE if self.behind(key, address) & self.member(name) else 0
            case r.Assemble(members):
                held = (self.member(path[0]) if path else WHOLE for path, each in members if self.behind(key, each))
                return reduce(or_, held, 0)
        return WHOLE if any(self.behind(key, part) for part in r.parts_of(value)) else 0
