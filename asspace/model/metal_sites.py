"""The sites that only Metal has."""

from typing import NamedTuple

from asspace.model.diagnostics import Span
from asspace.model.sites import OmittedSpace
from asspace.model.tokens import Token
from asspace.model.types import Type


class MissingSpace(NamedTuple):
    """A pointer or a reference that names no space, in a language where each must. `at` is its `*` or `&`."""

    at: Token
    omitted: OmittedSpace


class GridInput(NamedTuple):
    """A kernel's parameter that has a component for each dimension of the launch."""

    span: Span
    attribute: str
    type: Type


class Positions(NamedTuple):
    at: Token
    """The kernel's name."""
    parameters: tuple[GridInput, ...]
