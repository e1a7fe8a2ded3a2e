"""Which expressions Clang leaves unchecked, because they depend on a template's argument or on an earlier error."""

from __future__ import annotations

from enum import IntEnum
from typing import Final

from asspace.model import cxx_sites, sites


class Dependence(IntEnum):
    """An expression has that of its most dependent operand. Only a cast or the like lowers `TYPE` to `VALUE`."""

    NONE = 0
    VALUE = 1
    """Its type is known. Only a C-style cast of it is not checked."""
    TYPE = 2
    """No use of it is checked."""
    DROPPED = 3
    """Clang has dropped it, with the rest of its statement if that is being instantiated."""


OPERAND_SITES: Final = (
    *(sites.Conversion, sites.Cast, sites.PointerOperation, sites.Write, sites.OpaqueOperation, sites.BuiltinCall),
    *(cxx_sites.UnresolvedCall, cxx_sites.ObjectArgument, cxx_sites.Downcast, cxx_sites.Allocation),
)
"""The sites that are not judged if an operand is dependent."""
