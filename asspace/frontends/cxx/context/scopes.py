"""What names mean, and the scopes that hold them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from asspace.frontends.cxx.context.kinds import Constant
from asspace.frontends.cxx.context.recovery import Dependence
from asspace.frontends.cxx.syntax.declared import Declared, Path
from asspace.frontends.ranking import Rank, wrong_space_at
from asspace.ir import tree
from asspace.ir.graph import Static
from asspace.model.declarations import Place
from asspace.model.diagnostics import Span
from asspace.model.sites import Candidate
from asspace.model.tokens import Token
from asspace.model.types import POINTER, REFERENCE, Type

if TYPE_CHECKING:
    from asspace.frontends.cxx.context.state import SectionState


class Namespace(NamedTuple):
    path: Path


class LibraryClass(NamedTuple):
    name: str
    is_template: bool


class LibraryFunction(NamedTuple):
    namespace: Path


class Trait(NamedTuple):
    """An alias or variable template of the standard library, such as `decay_t` or `is_same_v`."""

    apply: Callable[[Sequence[Type], SectionState], Type]
    gives_value: bool


class VariablePack(NamedTuple):
    """A function's parameter pack. Its elements are ordinary variables, which lambdas capture one by one."""

    name: str
    types: tuple[Type, ...]

    @property
    def elements(self) -> list[str]:
        return [f"{self.name}...[{index}]" for index in range(len(self.types))]


class Bound(NamedTuple):
    """A declaration with its enclosing scope, which binds the parameters of any enclosing templates."""

    declared: Declared
    scope: Scope


class LocalVariable:
    """A variable of a function, or a lambda's capture of one."""

    def __init__(self, name: str, type_: Type, span: Span, slot: tree.Local | None = None) -> None:
        self.name, self.type, self.span, self.slot = name, type_, span, slot
        self.constant: Constant | None = None
        self.is_constant = False
        """Whether the variable is a constant, which a lambda may use without capturing it."""
        self.starts_constant = False
        """Whether the variable is a number that is not `const` and is initialised with a constant."""
        self.is_object = False
        """Whether the initialiser shows that the variable is not a reference, even if its type is unknown."""
        self.dependence = Dependence.NONE
        """The dependence of an expression that names the variable."""
        self.memory: Static | None = None
        """The storage of a static variable."""
        self.holder: Type | None = None
        """The anonymous union that fills `memory`, if the variable is one of its members."""
        self.extents: tuple[int, ...] = ()
        """The constant extents of a local accessor, unless it is copied, since a copy would not know them."""
        self.allocation: Static | None = None
        """The allocation that a pointer was initialised with, until something may have changed the pointer."""
        self.casts: Sequence[tree.SpaceCastExpr] = ()
        """The space casts whose result the variable may hold."""
        self.frame: object = None
        self.closure: Closure | None = None
        self.captured: LocalVariable | None = None


Meaning: TypeAlias = (
    Type | LocalVariable | VariablePack | Namespace | LibraryClass | LibraryFunction | Trait | list[Bound] | None
)


class NamedFunction(NamedTuple):
    """A function's name as a value, with the template arguments that follow it."""

    candidates: tuple[Bound, ...]
    explicit: tuple[Type, ...] | None


class Scope:
    """A namespace, a class, a template's parameters or a block."""

    __slots__ = ("closure", "directives", "names", "namespace", "owner", "parent", "state", "this")

    def __init__(self, state: SectionState, parent: Scope | None, namespace: Path | None = None) -> None:
        self.state, self.parent, self.namespace = state, parent, namespace
        self.names: dict[str, Meaning] = {}
        self.owner: Class | None = None
        self.closure: Closure | None = None
        self.directives: list[Path] = []
        self.this: Type | None = None
        """The object's type, in the scope of a member function's parameters."""

    def inner(self, names: Mapping[str, Meaning] | None = None) -> Scope:
        scope = Scope(self.state, self)
        scope.names.update(names or {})
        return scope

    def local(self, name: str) -> Meaning:
        """Looks a name up in the enclosing blocks and template parameters only."""
        scope: Scope | None = self
        while scope and name not in scope.names:
            scope = scope.parent
        return scope.names[name] if scope else None

    def enclosing_class(self) -> Class | None:
        scope: Scope | None = self
        while scope and not scope.owner:
            scope = scope.parent
        return scope.owner if scope else None

    def enclosing_object(self) -> Type | None:
        """What `this` points to here."""
        scope = self
        while not (scope.this or scope.owner) and scope.parent:
            scope = scope.parent
        return scope.this

    def enclosing_namespace(self) -> Path:
        scope = self
        while scope.namespace is None and scope.parent:
            scope = scope.parent
        return scope.namespace or ()


class Class:
    """A class that the code defines, or an instance of its template."""

    def __init__(self, declared: Declared, type_: Type, outer: Scope) -> None:
        self.declared, self.type = declared, type_
        self.scope = outer.inner()
        self.scope.owner = self
        self.friends = self.scope.inner()
        """The scope of the class's friend functions, which see its members but have no object."""
        self.bases: list[Class] = []
        self.is_open = declared.node["body"].is_broken
        """Whether the class may have members that are not known."""
        self.is_alternative = False
        """Whether the class is one of several specialisations that may be meant."""


class Closure:
    """A lambda, with the variables that its text names as its captures."""

    def __init__(self, declared: Declared, scope: Scope, type_: Type, enclosing: Closure | None) -> None:
        self.declared, self.scope, self.type, self.enclosing = declared, scope, type_, enclosing
        self.captures: dict[str, LocalVariable] = {}
        self.this: Type | None = None
        """The class that `this` points to."""
        self.copies_this = False
        self.uses: dict[str, Token] = {}
        """Where the body first uses each capture, and `this`."""
        self.is_read = False
        # These are copied from the enclosing function.
        self.is_quiet = False
        self.is_instantiated = False
        self.place: Place = "function"


class Instance:
    """A function, instantiated for the argument types of a call."""

    def __init__(self, key: str, declared: Declared, scope: Scope, type_: Type, this: Type | None) -> None:
        self.key, self.declared, self.scope, self.type, self.this = key, declared, scope, type_, this
        self.result = type_.pointee
        """The result type. An `auto` in it is replaced once the body is read."""
        self.caller: Instance | None = None
        """The first caller that was found."""
        self.size = 0
        """A measure of the template arguments, which shows whether a recursion grows."""
        self.closure: Closure | None = None
        self.functions: Mapping[int, str] = {}
        """The constants of the arguments that name a function, by position."""
        self.is_launched = False
        self.is_device = False
        self.is_tentative = False
        """Whether the instance is reached through one of several candidates, so that it may never run."""
        self.is_instantiated = False
        self.is_quiet = False
        self.is_read = False


class Overload(NamedTuple):
    """A candidate with its template's arguments."""

    bound: Bound
    scope: Scope
    type: Type
    fits: tuple[Rank, ...]
    """The conversion rank of the object, then of each argument."""
    targets: tuple[Type, ...]
    """The types that the object and the arguments are converted to."""
    is_doubtful: bool = False
    """Whether the candidate's constraints could not be decided."""
    functions: tuple[tuple[int, str], ...] = ()
    """The arguments that name a function, each as its position and its constant."""
    definition: Bound | None = None
    """The definition or explicit specialisation that runs, once one has been picked."""

    @property
    def is_alternative(self) -> bool:
        owner = self.bound.scope.owner
        return owner is not None and owner.is_alternative


class OverloadSet(NamedTuple):
    """Overloads or specialisations, with indexes that are made when a large set is searched."""

    members: Sequence[Bound]
    indexes: dict[int, Mapping[str, list[Bound]]]
    """For a position, the members by the name of the type they take there. The empty name lists the less specific."""


class Resolution(NamedTuple):
    best: Sequence[Overload]
    """The viable candidates that no other is known to beat."""
    rejected: Sequence[Overload]
    """The candidates that take this number of arguments, but are not viable."""
    untried: Sequence[Bound] = ()
    """All the candidates, if they are too many to try."""

    @property
    def misfits(self) -> tuple[Candidate, ...]:
        """The candidates that fail on a space alone."""
        positions = [(each, wrong_space_at(each.fits)) for each in self.rejected]
        return tuple(Candidate(at - 1, pointed_to(each.targets[at]).space) for each, at in positions if at is not None)


def pointed_to(target: Type) -> Type:
    return target.pointee if target.kind in (POINTER, REFERENCE) else target
