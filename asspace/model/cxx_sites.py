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
    "unary",
    "increment",
    "decrement",
    "indirection",
    "returned",
    "assigned",
    "pointer-cast",
]
"""The syntax that led to overload resolution.

`conversion` and the casts reach constructors by `T x = y`, `T(y)` and so on. `operator` is a compound assignment, and
`operands` any other binary operator. The last three forms reach conversion functions.
"""
ConflictForm: TypeAlias = Literal[
    "redeclared", "redefined", "result", "out-of-line", "auto-result", "lambda-result", "auto-variables"
]

ATOMIC_REF: Final = "atomic_ref"
MULTI_PTR: Final = "multi_ptr"
SPACE_CAST: Final = "address_space_cast"
LIBRARY_CLAIMS: Final = frozenset({ATOMIC_REF, MULTI_PTR, SPACE_CAST})
"""The kinds of `Claim` that SYCL's library makes. The label is the name that the code uses."""


class UnresolvedCall(NamedTuple):
    """A call that no overload accepts, or that is ambiguous, because of address spaces."""

    at: Token
    form: CallForm
    name: str
    subject: Type
    """The object that is called or constructed."""
    arguments: tuple[Type, ...]
    candidates: tuple[Candidate, ...]
    """The rejected overloads. The object of a member function counts as argument -1."""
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


class Allocation(NamedTuple):
    at: Token
    operator: Literal["new", "delete"]
    type: Type


class TypeConflict(NamedTuple):
    """Two types that must be the same: of two declarations of a name, or deduced for one `auto`."""

    at: Token
    form: ConflictForm
    name: str
    type: Type
    previous: Type
    previous_at: Token


class Deduction(NamedTuple):
    """A variable whose `auto` is written with a space."""

    at: Token
    pattern: Type
    source: Type


class SecondSpace(NamedTuple):
    """A space is written on a template's parameter, whose argument has a space too."""

    at: Token
    parameter: Type
    argument: Type


class QualifiedFunction(NamedTuple):
    """A function that is not a member names the space of its object."""

    at: Token


class MergedObjects(NamedTuple):
    """A `?:` of lvalues in disjoint spaces gives a temporary, and an lvalue is needed."""

    at: Token
    type: Type
    referent: Type | None
    """The type that the reference binds to, or None if the address is taken instead."""


class LocalAccessorUse(NamedTuple):
    """A use of a local accessor's memory. `where` is the host, or the kind of launch that runs the code."""

    at: Token
    where: Literal["host", "single_task", "range", "work_groups"]
    launch: Span | None = None


class KernelCapture(NamedTuple):
    """A lambda that is launched as a kernel captures a variable or `this`."""

    at: Token
    name: str
    how: Literal["copy", "reference", "this"]
    captures: Span
    launch: Span
