"""What a caller needs to know of a function. It is stated in terms of the function's inputs, so that each call
site gets an answer of its own.
"""

from __future__ import annotations

from typing import NamedTuple

from asspace.analysis.indexes.terms import Condition, Term
from asspace.analysis.pointers.targets import UNKNOWN, Contents, Input, Target
from asspace.ir.graph import Claim, Slot, Static


class Constraint(NamedTuple):
    """What a claim or a store requires of a pointer, with what is known of that pointer so far."""

    claim: Claim
    targets: tuple[Target, ...]
    conditions: tuple[Condition, ...] = ()
    elsewhere: bool = False
    """On other paths, the pointer points to something that is not in `targets` and does no harm."""
    holders: tuple[Target, ...] = ()
    """For a store, where the pointer is put."""
    dispatched: bool = False
    """Another branch claims another space for the same pointer, so the code has a way to tell them apart."""


class FunctionSummary(NamedTuple):
    name: str
    result: Contents = UNKNOWN
    term: Term | None = None
    """The result, if it is a plain function of the arguments."""
    effects: tuple[tuple[Input | Static, Contents], ...] = ()
    constraints: tuple[Constraint, ...] = ()
    local: Slot | None = None
    handed: tuple[Input, ...] = ()
    """The inputs that reach a kernel whose accesses are left out."""
