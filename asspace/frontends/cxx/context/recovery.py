"""Which expressions Clang leaves unchecked, because they depend on a template's argument or on an earlier error."""

from __future__ import annotations

from enum import IntEnum
from typing import Final

from asspace.frontends.cxx.syntax.declared import Declared
from asspace.model import cxx_sites, sites
from asspace.model.tokens import Token


class Dependence(IntEnum):
    """An expression has that of its most dependent operand. Only a cast or the like lowers `TYPE` to `VALUE`."""

    NONE = 0
    TAINTED = 1
    """It names a variable whose initialiser has an error. Only the deduction of a type from it is not checked."""
    VALUE = 2
    """Its type is known. A C-style cast of it is not checked either."""
    TYPE = 3
    """No use of it is checked."""
    DROPPED = 4
    """Clang has dropped it, with the rest of its statement if that is being instantiated."""


OPERAND_SITES: Final = (
    *(sites.Conversion, sites.Cast, sites.PointerOperation, sites.Write, sites.OpaqueOperation, sites.BuiltinCall),
    *(cxx_sites.UnresolvedCall, cxx_sites.ObjectArgument, cxx_sites.Downcast, cxx_sites.Allocation),
    cxx_sites.MergedObjects,
)
"""The sites that are not judged if an operand is dependent."""


class Faults:
    """What an error has spoilt for the code that is read later."""

    def __init__(self) -> None:
        self.statements: set[Token] = set()
        """Those of a template that have an error, by their first token."""
        self.declarations: set[Token] = set()
        """The invalid ones in a template. Clang does not instantiate the rest of their block."""
        self.functions: set[Declared] = set()
        """Those whose result could not be deduced. Their calls are not checked."""
