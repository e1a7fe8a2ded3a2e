"""Sites that declare something. `at` is the declared name, and types have their deduced spaces."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from asspace.model.diagnostics import Span
from asspace.model.spaces import Space
from asspace.model.tokens import Token
from asspace.model.types import Type

Place: TypeAlias = Literal["program", "kernel", "function", "block"]
"""What encloses a declaration most closely; `block` is a block literal."""


class Member(NamedTuple):
    name: str
    type: Type
    span: Span


class Layout(NamedTuple):
    """What a rule may ask about types whose definitions only the front end has."""

    members: Callable[[Type], Sequence[Member]]
    """Of a struct or union; none if its definition is not known."""
    size: Callable[[Type], int | None]
    """In bytes, if known."""


class Qualification(NamedTuple):
    """A space written on a type, which may have one already."""

    at: Token
    space: Space
    type: Type


class Variable(NamedTuple):
    at: Token
    type: Type
    place: Place
    storage: str
    """`static`, `extern` or nothing."""
    outermost: bool
    """It stands in the outermost braces of its function or block literal."""
    written: Space
    """The space that the declaration itself gives, before deduction."""
    initialized: bool
    start: Token
    """The first token of the declaration."""
    layout: Layout


class Initializer(NamedTuple):
    """The initial value of a valid variable whose type is not a plain automatic one."""

    variable: Variable
    first_varying: Token | None
    """The first part of the value that is known not to be a compile-time constant."""
    at: Token
    value: Type
    number: int | None
    """The value, if it is a known integer."""


class Field(NamedTuple):
    at: Token
    type: Type


class Parameter(NamedTuple):
    at: Token
    type: Type
    """Before an array decays."""
    written: Space
    start: Token


class KernelParameter(NamedTuple):
    at: Token
    type: Type
    layout: Layout


class Function(NamedTuple):
    at: Token
    type: Type
    previous: Type | None
    """The type of an earlier declaration of the same function."""
    previous_span: Span | None
