"""Which expressions Clang leaves unchecked, because they depend on a template's argument or on an earlier error."""

from __future__ import annotations

from enum import IntEnum
from typing import Final

from asspace.frontends.cxx.syntax.declared import Declared
from asspace.model import cxx_sites, sites
from asspace.model.tokens import Token


class Dependence(IntEnum):
    """How much of an expression Clang leaves unchecked.

    An expression is as dependent as its most dependent operand. Only a cast or the like lowers `TYPE` to `VALUE`.
    """

    NONE = 0
    TAINTED = 1
    """The expression names a variable whose initialiser has an error. Only deducing a type from it goes unchecked."""
    VALUE = 2
    """The expression's type is known, but neither a deduction from it nor a C-style cast of it is checked."""
    TYPE = 3
    """No use of the expression is checked."""
    DROPPED = 4
    """Clang has dropped the expression, with the rest of its statement if that is being instantiated."""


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
        """The first token of each statement of a template that has an error."""
        self.declarations: set[Token] = set()
        """The first token of each invalid declaration in a template. Clang instantiates no more of its block."""
        self.functions: set[Declared] = set()
        """The functions whose result type could not be deduced. Their calls are not checked."""
