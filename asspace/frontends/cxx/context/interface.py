"""The table through which a module of the front end calls one that it may not import.

C++ is recursive throughout: a type may hold an expression, and an expression may need a class, which needs its
template's arguments. Each module imports only those before it, and reaches the later ones through this table, as the
parts of mypy's checker do.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from asspace.frontends.cxx.context.scopes import Bound, Instance, Meaning, Scope
from asspace.frontends.cxx.syntax.declared import Declared, NamePart
from asspace.frontends.cxx.syntax.parser import Node
from asspace.model.cxx_sites import CallForm
from asspace.model.tokens import Token
from asspace.model.types import Type

if TYPE_CHECKING:
    from asspace.frontends.cxx.context.frames import Frame, Operand


class Callee(NamedTuple):
    node: Node
    """The whole call."""
    at: Token
    form: CallForm
    name: str
    candidates: Sequence[Bound]
    subject: Operand | None = None
    explicit: Sequence[Type] | None = None
    is_closed: bool = True
    """Whether all the candidates are known."""
    is_direct: bool = False
    """A single plain candidate is called without overload resolution, which Clang words differently."""
    non_members: Sequence[Bound] = ()
    """The non-member candidates for an operator. They take the subject as their first argument."""


class Sema(NamedTuple):
    """The entry points of the later modules. `reader` fills the table in."""

    lookup: Callable[[str, Scope], Meaning]
    specified_type: Callable[[Node, Scope], Type]
    declared_type: Callable[[Node, Node | None, Scope], Type]
    aliased_type: Callable[[Declared, Scope], Type]
    named_type: Callable[[Meaning, NamePart, Scope], Type]
    template_argument: Callable[[Node, Scope], Type]
    evaluate: Callable[[Frame, Node], Operand]
    invoke: Callable[[Frame, Callee, Sequence[Operand]], Operand]
    check_declaration: Callable[[Bound], None]
    read_body: Callable[[Instance], None]
