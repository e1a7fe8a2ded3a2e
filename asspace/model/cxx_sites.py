"""The sites that only C++ has."""

from __future__ import annotations

from typing import Final, Literal, NamedTuple, TypeAlias

from asspace.model.diagnostics import Span
from asspace.model.sites import Candidate
from asspace.model.tokens import Token
from asspace.model.types import Type

CallForm: TypeAlias = Literal[
    "function",
    "member",
    "constructor",
    "object",
    "conversion",
    "cast",
    "static-cast",
    "c-style-cast",
    "operator",
    "operands",
    "subscript",
]
"""How overloads came to be considered. `conversion` and the casts reach constructors by `T x = y`, `T(y)` and so on.
`operator` is a compound assignment, and `operands` any other binary operator.
"""

ATOMIC_REF: Final = "atomic_ref"
MULTI_PTR: Final = "multi_ptr"
SPACE_CAST: Final = "address_space_cast"
LIBRARY_CLAIMS: Final = frozenset({ATOMIC_REF, MULTI_PTR, SPACE_CAST})
"""The kinds of `Claim` that SYCL's library makes. The label is the name that the code uses."""


class UnresolvedCall(NamedTuple):
    """Overloads of which none accepts the arguments, or several do equally well, for a reason of spaces."""

    at: Token
    form: CallForm
    name: str
    subject: Type
    """The object that is called or constructed."""
    arguments: tuple[Type, ...]
    candidates: tuple[Candidate, ...]
    """The object of a member function is argument -1."""
    ambiguous: bool = False


class ObjectArgument(NamedTuple):
    """A member function that has no overloads is called on an object."""

    at: Token
    source: Type
    target: Type


class Downcast(NamedTuple):
    """A `static_cast` from a pointer to a base class to one to a derived class."""

    at: Token
    source: Type
    target: Type


class LocalAccessorUse(NamedTuple):
    """A local accessor's memory is used by host code, or by a kernel that was launched in some way."""

    at: Token
    where: Literal["host", "single_task", "range", "work_groups"]
    launch: Span | None = None


class KernelCapture(NamedTuple):
    """A lambda that is launched as a kernel uses something of the function around it."""

    at: Token
    name: str
    how: Literal["copy", "reference", "this"]
    captures: Span
    launch: Span
