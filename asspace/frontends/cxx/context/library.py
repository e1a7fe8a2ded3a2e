"""The hooks through which a language's library plugs into the C++ front end.

A library's classes are record types that have a `role`. The front end knows nothing of them but what the hooks say.
This base class models no library at all.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from asspace.frontends.cxx.context.kinds import UNKNOWN_TYPE
from asspace.frontends.cxx.context.scopes import Bound, Instance, LocalVariable, Meaning, Overload, Resolution, Scope
from asspace.frontends.cxx.syntax.declared import Declared, Path
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.ranking import Rank
from asspace.ir.tree import Expr
from asspace.model.record_layout import RecordShape
from asspace.model.spaces import DEFAULT, Space
from asspace.model.tokens import Token
from asspace.model.types import Type

if TYPE_CHECKING:
    from asspace.frontends.cxx.context.frames import Frame, Operand
    from asspace.frontends.cxx.context.state import SectionState


class Library:
    """The model of a language's library. Each section of a unit has its own instance."""

    space_words: ClassVar[frozenset[str]] = frozenset()
    launch_words: ClassVar[frozenset[str]] = frozenset()
    """The library's names that concern address spaces, and those that launch a kernel. `Involvement` uses them."""
    max_instances: ClassVar[int] = 2000
    """The maximum number of instances of one function. Calls from device code have limits of their own."""

    def __init__(self, state: SectionState) -> None:
        self.state = state
        self.checks_types = True
        """Whether Clang could report an address space in this code."""

    # Names and types

    def find(self, path: Path, name: str) -> Meaning:
        """Looks up a name in a namespace of the library. It is called for names that the code does not declare."""
        return None

    def namespace_of(self, enumeration: Type) -> Path | None:
        """The namespace that holds the enumerators of one of the library's enumerations."""
        return None

    def class_type(self, name: str, arguments: Sequence[Type] | None) -> Type:
        """The type of a `LibraryClass` that `find` returned, with these template arguments."""
        return UNKNOWN_TYPE

    def representation(self, type_: Type) -> Type:
        """The pointer or number that stands for an object of one of the library's classes in the tree."""
        return type_

    def shape(self, type_: Type) -> RecordShape | None:
        """What an object of one of the library's classes holds, if its layout is known."""
        return None

    def converts_to(self, type_: Type) -> Type:
        """The pointer or number that one of the library's classes converts to implicitly, or else the class."""
        return type_

    def rank(self, source: Type, target: Type) -> Rank | None:
        """The rank of a conversion from or to one of the library's classes."""
        return None

    def declares(self, function: str) -> bool:
        """Whether the library has overloads of that name, beside any that the code declares."""
        return False

    # Variables

    def memory_of(self, declaration: Node, scope: Scope, *, is_static: bool) -> Space:
        """Where a declaration's variables lie, if the language says so in another way than by their type."""
        return DEFAULT

    def is_set_by_host(self, declaration: Node) -> bool:
        """Whether a constant outside all functions gets its value from the host, and so needs no initialiser."""
        return False

    def value_from_host(self, frame: Frame, constant: Bound) -> Expr:
        """The value of a constant that the host sets, or of one that is computed from such constants."""
        return None

    def on_variable(self, frame: Frame, declaration: Node, variable: LocalVariable, given: Sequence[Operand]) -> None:
        """Called for each variable that is declared, with its initialiser or the arguments of its constructor."""

    # Expressions. A hook that returns None leaves the expression to the front end.

    def as_object(self, frame: Frame, operand: Operand) -> Operand:
        """The object that a proxy stands for, or else the operand."""
        return operand

    def construct(self, frame: Frame, node: Node, target: Type, arguments: Sequence[Operand]) -> tuple[Type, Expr]:
        return target, None

    def vector(self, frame: Frame, node: Node, target: Type, arguments: Sequence[Operand]) -> Expr:
        """The value of a vector that is written as a call of its type."""
        return None

    def subscript(self, frame: Frame, node: Node, base: Operand, index: Operand | None) -> Operand | None:
        """Evaluates `base[index]` or `*base` on a class or an unknown type."""
        return None

    def member(self, frame: Frame, node: Node, whole: Operand, name: str) -> Operand | None:
        """Evaluates an access to a data member of one of the library's classes."""
        return None

    def operator(self, frame: Frame, node: Node, sign: str, operands: Sequence[Operand]) -> Operand | None:
        """Evaluates unary `&`, an assignment or an increment on one of the library's classes."""
        return None

    def call(self, frame: Frame, call: NamedCall) -> Operand | None:
        """Evaluates a call of a `LibraryFunction`, an undeclared function, or a library or unknown class's member."""
        return None

    def new(self, frame: Frame, node: Node, item: Type) -> Expr:
        """The memory that a `new` without placement gives."""
        return None

    def on_ownership(self, frame: Frame, node: Node, owner: Type, arguments: Sequence[Operand]) -> None:
        """Called for each smart pointer that is constructed from a pointer, which a deleter may follow."""

    def on_delete(self, frame: Frame, node: Node, pointer: Operand) -> None:
        """Called for each `delete` of a pointer."""

    def on_name(self, frame: Frame, operand: Operand) -> None:
        """Called for each use of a variable or a member."""

    def on_call(self, frame: Frame, node: Node, callee: Instance) -> bool:
        """Called for each call that is followed. Returns True for a launch, whose callee runs later."""
        return False

    def on_unresolved(self, frame: Frame, node: Node, resolution: Resolution, arguments: Sequence[Operand]) -> None:
        """Called for each call that has no single best candidate."""

    # Which code is read

    @classmethod
    def telling_words(cls, declared: Declared) -> frozenset[str]:
        """The words by which `Involvement` judges a declaration."""
        is_prototype = declared.kind == "function" and not declared.body
        return declared.words | declared.words_in_front if is_prototype else declared.words

    def wants(self, bound: Bound) -> bool:
        """Whether a declaration is checked by itself, and not only when a call leads to it."""
        return True

    def wants_instantiation(self, tokens: Sequence[Token]) -> bool:
        """Whether an explicit instantiation is read."""
        return True

    def is_kernel(self, bound: Bound) -> bool:
        """Whether the code shows that a function which is checked without a caller is launched as a kernel."""
        return False

    def follows(self, choice: Overload, caller: Instance, operands: Sequence[Operand]) -> bool:
        """Whether a call is followed into its callee."""
        return True

    def matters(self, declared: Declared, caller: Instance) -> bool:
        """Whether a call of this function counts as a gap if it cannot be followed."""
        return True

    def needs_instance(self, choice: Overload) -> bool:
        """Whether a call is worth one of many instances for what it passes, even if its callee does not matter."""
        return False

    def is_device_code(self, choice: Overload, caller: Instance | None, is_launched: bool) -> bool:
        """Whether the callee runs on the device, in a language where host and device share a source."""
        return False

    def template_argument(self, name: str, argument: Type) -> Type:
        """Coarsens a template argument, so that instances which cannot differ in their findings are read once."""
        return argument

    def holds_back(self, definition: Bound) -> bool:
        """Whether the instances that calls make of a function wait for `choose`, and may not be read at all."""
        return False

    def choose(self, instances: Sequence[Instance]) -> Sequence[Instance]:
        """Picks the instances to read among the held-back instances of one function."""
        return instances

    def skipped_cases(self, frame: Frame, statement: Node, cases: Sequence[Node]) -> Container[Node]:
        """Picks the cases of a macro's `if` or `switch` that need not be read, because others stand for them."""
        return ()

    def on_function(self, frame: Frame) -> None:
        """Called for each function before its statements are read."""
        frame.needs_analysis = True

    def on_section_end(self) -> None:
        """Called when all functions have been read, before their trees go to the analyses."""


class NamedCall(NamedTuple):
    node: Node
    name: str
    explicit: Sequence[Type] | None
    arguments: Sequence[Operand]
    subject: Operand | None = None
    namespace: Path | None = ()
    """The namespace that declares or qualifies the name; None if the qualifier is not a known namespace."""
