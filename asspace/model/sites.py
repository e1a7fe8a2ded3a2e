"""Sites: typed facts about the code, which front ends produce and checks examine.

Types are as the language's compiler would print them at that site. `at` is the token that Clang points to.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from asspace.model.diagnostics import Span
from asspace.model.dialects import CastKind
from asspace.model.spaces import Space
from asspace.model.tokens import Token
from asspace.model.types import Type

Site: TypeAlias = tuple[object, ...]
Judge: TypeAlias = Callable[[Site], bool]
"""Runs the checks of a site. False means that a compiler discards the construct, so it gets no further checks."""

Context: TypeAlias = Literal["assign", "initialize", "pass", "return", "member", "element", "value", "literal", "new"]


class OmittedSpace:
    """The places where a pointer's declarations omit its pointee's space, and the spaces assigned to it."""

    __slots__ = ("given", "spans")

    def __init__(self) -> None:
        self.spans: list[Span] = []
        self.given: set[Space] = set()


class Conversion(NamedTuple):
    """An implicit conversion, of a source that may still be an array.

    Only C++ has the contexts from `member` on. `value` is a braced list that is assigned or makes a temporary.
    """

    at: Token
    context: Context
    source: Type
    target: Type
    null: bool = False
    """The source is a null pointer constant."""
    lvalue: bool = False
    omitted: OmittedSpace | None = None


class Cast(NamedTuple):
    at: Token
    kind: CastKind
    source: Type
    target: Type
    omitted: OmittedSpace | None = None


class PointerOperation(NamedTuple):
    """A comparison, subtraction or `?:` of two pointers, neither of them a null pointer constant."""

    at: Token
    operator: str
    left: Type
    right: Type


class Candidate(NamedTuple):
    """An overload that fails on the space of an argument alone."""

    argument: int
    """The position of the argument, counted from 0."""
    accepted: Space


class FailedCall(NamedTuple):
    """A call of overloaded functions that none accepts, or that several accept equally well."""

    at: Token
    name: str
    arguments: tuple[Type, ...]
    candidates: tuple[Candidate, ...] = ()
    ambiguous: bool = False


class Write(NamedTuple):
    """An assignment to, or an increment of, something that is const or in constant memory."""

    at: Token
    type: Type
    const_name: str
    """The nearest variable, member or function in the written expression that is declared const."""
    const_kind: Literal["", "variable", "member", "function"]
    const_type: Type | None
    vector_arrow: bool = False
    """The target is a vector component reached by `->`, whose qualifiers Clang takes from the pointer."""


class OpaqueOperation(NamedTuple):
    """An operator with an operand that is an image, sampler, pipe, block or atomic object."""

    at: Token
    operator: str
    operands: tuple[Type, ...]


class Capture(NamedTuple):
    """A block literal uses an automatic variable from outside it."""

    at: Token
    use: Literal["read", "write", "address"]
    name: str
    type: Type


class Argument(NamedTuple):
    at: Token
    type: Type
    """The type before an array decays or an lvalue is read."""
    null: bool
    text: str
    parameter_starts: tuple[Token, ...] = ()
    """If the argument is a block literal, the first token of each of its parameters."""


class BuiltinCall(NamedTuple):
    """A call of a built-in with custom type checking: pipe functions, `enqueue_kernel`, `to_global`."""

    at: Token
    name: str
    arguments: tuple[Argument, ...]


class EventCast(NamedTuple):
    at: Token
    number: int


class KernelMemory(NamedTuple):
    """A kernel's variables in local memory, each with its name, its place and its size in bytes, or 0."""

    at: Token
    variables: tuple[tuple[str, Span, int], ...]


class Printed(NamedTuple):
    at: Token
    type: Type
    may_be_literal: bool


class Printing(NamedTuple):
    """A call of `printf`."""

    format: str
    """The format as written: one or more literals with their quotes, and any undefined macros between them."""
    values: tuple[Printed, ...]
