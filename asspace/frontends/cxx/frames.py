"""One reading of a function's body: what its expressions yield, and the steps that they leave for `flow`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from asspace.frontends.cxx import library
from asspace.frontends.cxx.kinds import DEPENDENT, UNKNOWN_TYPE, Constant
from asspace.frontends.cxx.scopes import Closure, Instance, Scope, Variable
from asspace.frontends.cxx.syntax import Node
from asspace.ir.graph import Access, Builder, Claim, FieldAddress, Index, InSpace, Load, Slot, Store
from asspace.ir.graph import Value as Term
from asspace.model import spaces
from asspace.model.declarations import Place
from asspace.model.diagnostics import Span
from asspace.model.sites import Site
from asspace.model.spaces import DEFAULT, GENERIC, PRIVATE, Space
from asspace.model.tokens import Token
from asspace.model.types import ANYTHING, ARRAY, FUNCTION, POINTER, RECORD, UNKNOWN, Type

_SAYS_NOTHING = (DEFAULT, GENERIC, spaces.UNKNOWN)


class Operand:
    """An expression's type, and its value for `flow`: for an lvalue, its address."""

    __slots__ = ("constant", "is_lvalue", "is_shared", "items", "label", "node", "term", "type", "variable")

    def __init__(
        self,
        node: Node,
        type_: Type = ANYTHING,
        term: Term = None,
        *,
        is_lvalue: bool = False,
        is_shared: bool = False,
        constant: Constant | None = None,
    ) -> None:
        self.node, self.type, self.term, self.is_lvalue, self.constant = node, type_, term, is_lvalue, constant
        self.is_shared = is_shared
        """It was reached through a pointer, so other work-items may see it."""
        self.variable: Variable | None = None
        self.items: Sequence[Operand] = ()
        """Of a braced list."""
        self.label = ""
        """The member that a designator gives it to."""


class Frame:
    """Without an instance, it only works out types and constants."""

    def __init__(self, scope: Scope, instance: Instance | None = None) -> None:
        self.scope, self.session, self.instance = scope, scope.session, instance
        self.dialect = scope.session.dialect
        self.builder = Builder()
        self.is_quiet = instance is None or instance.is_quiet
        """What Clang would say of this code is said elsewhere, or not at all."""
        self.place: Place = "function"
        self.outermost: Scope | None = None
        self.memory: Space = PRIVATE
        """Where automatic variables lie."""
        self.this: Operand | None = None
        """The object of a member function."""
        self.closure: Closure | None = None
        self.closure_address: Term = None
        self.closures: list[Closure] = []
        self.local: Slot | None = None
        self.is_host = instance is not None and instance.is_host
        self.takes_pointers = False
        self.doubts = 0
        """How many conditions around the current statement are constant, but not known."""
        self.refusals = 0
        """How many sites did not stand."""
        self.is_testing = False
        self.is_lost = False
        """A syntax error has left it unclear which block the next statement is in."""
        self.in_kernel = instance is not None and (instance.is_device or instance.is_launched)
        self.asks_flow = self.dialect.is_opencl
        """It has a step that `flow` could find fault with."""
        self.breaks: list[int] = []
        self.continues: list[int] = []
        self.labels: dict[str, int] = {}
        self.cases: list[tuple[Node, int]] = []
        self._claims: dict[Term, dict[Span, tuple[Space, ...]]] = {}

    def judge(self, site: Site) -> bool:
        stands = self.is_quiet or self.session.judge(site)
        self.refusals += not stands
        return stands

    @contextmanager
    def block(self) -> Iterator[None]:
        outer, self.scope = self.scope, self.scope.inner()
        try:
            yield
        finally:
            self.scope = outer

    def doubt(self, *, is_discardable: bool) -> None:
        """What follows may not apply to this instance. Of what it may discard, Clang has checked the template."""
        self.doubts += 1
        self.is_quiet |= is_discardable and self.instance is not None and self.instance.is_instantiated

    @contextmanager
    def doubting(self, applies: bool) -> Iterator[None]:
        self.doubts += applies
        try:
            yield
        finally:
            self.doubts -= applies

    @contextmanager
    def hushed(self) -> Iterator[None]:
        was_quiet, self.is_quiet = self.is_quiet, True
        try:
            yield
        finally:
            self.is_quiet = was_quiet

    def read(self, operand: Operand) -> Term:
        address = operand.term
        if not operand.is_lvalue or operand.type.kind in (ARRAY, FUNCTION):
            return address
        if isinstance(operand.constant, int):
            return operand.constant
        if operand.is_shared and not library.role(operand.type):
            self.builder.add(Access("read", address, operand.node.span))
        return vouched(None if address is None else Load(address), operand.type, operand.node, operand.variable)

    def write(self, target: Operand, value: Term, span: Span) -> None:
        if target.variable:
            target.variable.allocation = None
        if target.is_shared:
            self.builder.add(Access("write", target.term, target.node.span))
            # A class of the library is its pointer to `flow`, but gives its element to anything but a pointer.
            value = value if self.dialect.is_opencl or target.type.kind in (POINTER, RECORD) else None
        self.builder.add(Store(target.term, value, span))
        self.asks_flow |= target.is_shared and target.type.kind == POINTER and self.in_kernel

    def address(self, operand: Operand) -> Term:
        """A value that is no object is put in a temporary. A name of unknown type may be a reference to anything."""
        if not operand.is_lvalue:
            return None if operand.type.kind == UNKNOWN else self.temporary(operand.term, operand.node.span)
        if operand.variable:
            operand.variable.allocation = None
        type_ = operand.type
        is_template_parameter = type_.unknown_kind == DEPENDENT and type_.name
        return None if type_.kind == UNKNOWN and not (operand.is_shared or is_template_parameter) else operand.term

    def temporary(self, value: Term, span: Span) -> Slot:
        slot = self.builder.slot("", span)
        self.builder.add(Store(slot, value, span))
        return slot

    def trusted(self, pointer: Term) -> Term:
        """A branch in doubt may be the one for another space than the arguments have, unless a type vouches."""
        if not (self.doubts and self.takes_pointers):
            return pointer
        return pointer if isinstance(_base_of(pointer), InSpace | int) else None

    def claim(self, kind: str, pointer: Term, allowed: tuple[Space, ...], span: Span, label: str = "") -> None:
        """A function that claims two spaces for one pointer must have some way to choose between them."""
        if self.doubts:
            self.session.guarded_claims.add(span)
        rivals = self._claims.setdefault(_base_of(pointer), {})
        rivals[span] = allowed
        if isinstance(_base_of(pointer), Load) and not all(set(other) & set(allowed) for other in rivals.values()):
            self.session.tested_claims.update(rivals)
        self.asks_flow = True
        self.builder.add(Claim(kind, self.trusted(pointer), allowed, span, label))

    def note_use(self, name: str, at: Token) -> None:
        """A use of a capture is one by every lambda that it came through."""
        closure = self.closure
        while closure and (name in closure.captures or name == "this"):
            closure.uses.setdefault(name, at)
            closure = None if name == "this" and closure.copies_this else closure.enclosing


def _base_of(pointer: Term) -> Term:
    while isinstance(pointer, Index | FieldAddress):
        pointer = pointer.address
    return pointer


def vouched(term: Term, type_: Type, node: Node, variable: Variable | None = None) -> Term:
    """The value of a pointer, an accessor or a `multi_ptr`, with the space that its type names."""
    if type_.kind == POINTER:
        space = type_.pointee.space
    elif library.role(type_) in library.MEMORY_ROLES:
        space = library.space_of(type_)
    else:
        return term
    if space in _SAYS_NOTHING:
        return term
    if variable:
        return InSpace(term, space, variable.name, variable.span)
    last = node.text.tokens[node.last_row].value
    return InSpace(term, space, last if last.isidentifier() else "", node.span)


def invalid(node: Node) -> Operand:
    """Clang says nothing more of an expression that depends on an error or on a template's arguments."""
    return Operand(node, UNKNOWN_TYPE)
