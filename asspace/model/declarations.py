"""Sites that declare something. `at` is the declared name, and types have their deduced spaces."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from asspace.model.diagnostics import Span
from asspace.model.spaces import Space
from asspace.model.tokens import Token
from asspace.model.types import Type

Place: TypeAlias = Literal["program", "kernel", "function", "block", "unknown"]
"""The innermost construct around a declaration.

`block` is a block literal in a kernel. `unknown` is a function that may be a kernel, or the top level of a fragment
that may be pasted into a function.
"""


class Member(NamedTuple):
    name: str
    type: Type
    span: Span


class Layout(NamedTuple):
    """Queries about type definitions, which the front end answers for the checks."""

    members: Callable[[Type], Sequence[Member]]
    """Gives the members of a struct or union, or none if its definition is not known."""
    size: Callable[[Type], int | None]
    """Gives the size of a type in bytes, if it is known."""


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
    """The storage class: `static`, `extern` or an empty string."""
    outermost: bool
    """Whether the variable is declared in the outermost braces of its function or block literal."""
    written: Space
    """The space that the declaration itself gives, before deduction."""
    start: Token
    """The first token of the declaration."""
    layout: Layout
    block_storage: bool = False
    """Whether the variable is declared `__block`."""
    is_member: bool = False
    """Whether the variable is a static member of a class."""

    @property
    def is_static(self) -> bool:
        """Whether the variable has static storage duration."""
        return self.place == "program" or bool(self.storage)


class StaticLocal(NamedTuple):
    """A `static` variable in a function, where no pragma has enabled the extension for them."""

    at: Token


class Initializer(NamedTuple):
    """The initialiser, or the lack of one, of a valid variable other than an ordinary automatic one."""

    variable: Variable
    first_varying: Token | None
    """The first part of the value that is known not to be a compile-time constant."""
    at: Token
    value: Type | None
    number: int | None
    """The value, if it is a known integer."""


class Field(NamedTuple):
    at: Token
    type: Type


class Parameter(NamedTuple):
    at: Token
    type: Type
    """The type as declared, before an array decays to a pointer."""
    written: Space
    start: Token


class KernelParameter(NamedTuple):
    at: Token
    type: Type
    layout: Layout
    earlier: tuple[Type, ...] = ()
    """The types of the valid parameters before it, as declared: an array has not decayed."""


class Function(NamedTuple):
    at: Token
    type: Type
    previous: Type | None
    """The type of an earlier declaration of the same function."""
    previous_span: Span | None


class Derivation(NamedTuple):
    """A type built on another: a pointer to it, an array of it, or a function that returns it."""

    at: Token
    form: Literal["pointer", "array", "result"]
    base: Type


class Variadic(NamedTuple):
    """A parameter list that ends in `...`, where no pragma has enabled the extension for them."""

    at: Token
    name: str


class SpaceNumber(NamedTuple):
    """The attribute `address_space`."""

    at: Token
    arguments: int
    is_constant: bool
    """False only if the attribute's argument is known not to be an integer constant."""
    number: int | None


class AccessQualifier(NamedTuple):
    at: Token
    access: str
    type: Type
    earlier: str
    """The access qualifier that the declaration or its typedef already has."""


class OptionalSyntax(NamedTuple):
    """A use of `generic`, of `pipe` or of the `^` of a block, which not every dialect has."""

    at: Token


class UntypedPipe(NamedTuple):
    at: Token


class CompoundLiteral(NamedTuple):
    """A compound literal inside a function."""

    at: Token
    type: Type
