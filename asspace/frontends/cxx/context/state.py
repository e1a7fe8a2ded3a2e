"""The state of checking one section. Each lookup outside the section is recorded, so that the cache can reuse the
results in any unit where those lookups give the same answers.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from typing import Final, NamedTuple

from asspace.frontends.cxx.context.interface import Sema
from asspace.frontends.cxx.context.involvement import FAR, Involvement
from asspace.frontends.cxx.context.kinds import CONSTANT, Constant, flattened
from asspace.frontends.cxx.context.library import Library
from asspace.frontends.cxx.context.recovery import Faults
from asspace.frontends.cxx.context.scopes import (
    Bound,
    Class,
    Closure,
    Instance,
    LibraryClass,
    Meaning,
    NamedFunction,
    Overload,
    OverloadSet,
    Resolution,
    Scope,
)
from asspace.frontends.cxx.syntax.declared import Declared, Path
from asspace.frontends.cxx.syntax.outline import Key, Outline, qualified_by
from asspace.frontends.cxx.syntax.parser import Node
from asspace.ir import tree
from asspace.ir.graph import reachable
from asspace.model.diagnostics import Gap, Span
from asspace.model.dialects import Dialect
from asspace.model.record_layout import Layouts, RecordShape
from asspace.model.sites import Judge, OmittedSpace
from asspace.model.spaces import Space
from asspace.model.tokens import Token
from asspace.model.types import Type

_MAX_CONSTANT_SETS: Final = 2
_MAX_SIZE_SETS: Final = 8
_GROUP_WORDS: Final = frozenset({"local_accessor", "group_local_memory", "group_local_memory_for_overwrite"})
"""The words that name local memory. The constants of a function with one are often sizes, so more sets are kept."""
_MAX_NESTING: Final = 120
_MAX_STEPS: Final = 20_000
"""Computing one meaning may need a chain of at most `_MAX_NESTING` others, and at most `_MAX_STEPS` in all."""


class Surroundings(NamedTuple):
    """What a unit has declared up to the end of a section."""

    names: Mapping[Key, tuple[Declared, ...]]
    involvements: Mapping[object, Involvement]
    """The involvement of each outline."""
    namespaces: Set[tuple[Path, str]]
    has_written_spaces: bool
    position: Callable[[Token], str]
    """Gives a token's `file:line:column`."""
    text: Callable[[Span], str]
    """Gives the text of a span as it is written, with its directives."""
    probe: tuple[str, int] | None = None
    """The file and offset of a name that an editor asks about."""


class SectionState:
    def __init__(
        self,
        outline: Outline,
        surroundings: Surroundings,
        dialect: Dialect,
        judge: Judge,
        sema: Sema,
        library: type[Library],
    ) -> None:
        self.outline, self.surroundings, self.dialect, self.judge = outline, surroundings, dialect, judge
        self.sema = sema
        self.asked_involvements: dict[object, Involvement] = {}
        self.asked: dict[Key, tuple[Declared, ...] | None] = {}
        self.asked_namespaces: dict[tuple[Path, str], bool] = {}
        self.to_search: set[str] = set()
        """The keys of the functions that may race or wait."""
        self.trees: list[tree.FunctionTree] = []
        self.callees: dict[str, list[str]] = {}
        self.two_sided: set[str] = set()
        """The functions in which host code cannot be told from device code. They are not analysed."""
        self.to_analyse: set[str] = set()
        """The keys of the functions in which the analyses could report something."""
        self.unwatched: set[str] = set()
        """The functions whose accesses can be wrong only for the host's memory, once a kernel is handed some."""
        self.has_device_memory = False
        """Whether some function allocates memory that the host cannot access."""
        self.gaps: list[Gap] = []
        self.instances: dict[Hashable, Instance] = {}
        self.siblings: dict[tuple[Token, ...], list[Instance]] = {}
        """The instances of each function, by its name and the lambdas that device code gives it."""
        self.instantiated = 0
        """The number of tokens in the instances that have been read."""
        self.pending: deque[Instance] = deque()
        self.held_back: dict[Declared, list[Instance]] = {}
        """The instances among which the library chooses once all their callers have been read."""
        self.meanings: dict[Hashable, Meaning] = {}
        self.unsettled_lookups = 0
        """How many using-directives and using-declarations are being resolved. Until then a name may seem absent."""
        self.entities: dict[str, Bound | LibraryClass] = {}
        self.classes: dict[tuple[str, tuple[Type, ...]], list[Class]] = {}
        self.completed: set[Class] = set()
        """The instances of class templates whose members have been checked."""
        self.functions: dict[Constant | None, NamedFunction] = {}
        self.overload_sets: dict[tuple[Bound, ...], OverloadSet] = {}
        self.specializations: dict[Bound, OverloadSet] = {}
        """The specialisations of each primary template."""
        self.resolutions: dict[Hashable, tuple[Resolution, bool]] = {}
        self.definitions: dict[Hashable, list[Bound]] = {}
        self.patterns: dict[Bound, Type] = {}
        self.static_spaces: dict[Bound, Space] = {}
        """Where the library puts the variables of namespaces and classes."""
        self.argument_lists: dict[tuple[Node, Scope], tuple[list[Type], bool]] = {}
        """The template argument lists already read. Like each resolution, each comes with whether it raised doubts."""
        self.doubts = 0
        """The number of substitution steps so far that may or may not fail."""
        self.closures: dict[str, Closure] = {}
        self.fragments: dict[tuple[Token, ...], list[Node]] = {}
        """The expressions of launches and attributes, which are the same in each instance and each copy by a macro."""
        self.layouts: Layouts | None = None
        """The layouts of types, which `layouts_of` creates on first use."""
        self.anonymous_shapes: dict[str, RecordShape | None] = {}
        """The shapes of the anonymous structs and unions inside classes, by key."""
        self.omitted: dict[Token, OmittedSpace] = {}
        """The omitted space of each declaration that lacks one, by the declaration's first token."""
        self.faults = Faults()
        self.hover = ""
        self.link: Callable[[Node, Overload], Instance | None] = lambda _, __: None
        """Gives the instance that a call runs, if another source defines the function."""
        self.has_linked = False
        self.key_prefix = ""
        """The prefix of instance keys, which keeps the instances of another source apart."""
        self._constant_sets: dict[Declared, set[tuple[str, ...]]] = {}
        self._instances_at = Counter[int]()
        self._keys: dict[Hashable, str] = {}
        self._namespaces: dict[Path, Scope] = {}
        self._remembered: dict[Hashable, tuple[Meaning, bool]] = {}
        self._nesting = self._steps = 0
        self.library = library(self)

    def close(self) -> None:
        """Frees the trees and the largest tables, after which the state is of no use.

        The state and its scopes refer to each other, so only the garbage collector can free them. It takes ten times
        as long for an object as counting references does.
        """
        self.trees.clear()
        self.siblings.clear()
        for table in (self.instances, self.resolutions, self.definitions, self.argument_lists, self._remembered):
            table.clear()

    def declared(self, name: str, namespace: Path | None = None) -> tuple[Declared, ...]:
        """Every declaration of a name in a namespace, or in any."""
        key = name if namespace is None else (namespace, name)
        found = self.asked[key] = self.surroundings.names.get(key)
        return found or ()

    def declared_outside(self, name: str, home: str) -> tuple[Declared, ...]:
        """Every declaration of a name that is written as `home::name`, outside its class or namespace."""
        return self.declared(name, qualified_by(home))

    def with_callers_and_callees(self, keys: Set[str], outermost: Set[str] = frozenset()) -> set[str]:
        """The functions, their transitive callers up to the `outermost` ones, and all that any of those call."""
        return reachable(self._with_callers(keys, outermost), self.callees)

    def on_their_side(self, keys: Set[str], kernels: Set[str]) -> set[str]:
        """The functions, their transitive callers and all that those call, without crossing a launch either way."""
        calls = {caller: [each for each in callees if each not in kernels] for caller, callees in self.callees.items()}
        return reachable(self._with_callers(keys, kernels), calls)

    def _with_callers(self, keys: Set[str], outermost: Set[str]) -> set[str]:
        callers: dict[str, list[str]] = {}
        for caller, callees in self.callees.items():
            for callee in (each for each in callees if each not in outermost):
                callers.setdefault(callee, []).append(caller)
        return reachable(keys, callers)

    def has_namespace(self, path: Path, name: str) -> bool:
        found = self.asked_namespaces[path, name] = (path, name) in self.surroundings.namespaces
        return found

    def namespace(self, path: Path) -> Scope:
        if path not in self._namespaces:
            self._namespaces[path] = Scope(self, self.namespace(path[:-1]) if path else None, path)
        return self._namespaces[path]

    def key_of(self, entity: Bound | LibraryClass) -> str:
        """The `key` that stands for a class or a template in a type."""
        key = self._keys.setdefault(entity, f"#{len(self._keys)}")
        self.entities[key] = entity
        return key

    def new_instance_key(self, name: Token) -> str:
        """A new instance key. It does not depend on other functions' instances, so other builds mostly get the same."""
        self._instances_at[name.start] += 1
        return f"{self.key_prefix}#{name.start}.{self._instances_at[name.start]}"

    def constant_for(self, function: NamedFunction) -> str:
        constant = self._keys.setdefault(function, f"&{function.candidates[0].declared.name}#{len(self._keys)}")
        self.functions[constant] = function
        return constant

    @property
    def is_settled(self) -> bool:
        """Whether no meaning is being computed, and so for the moment unknown."""
        return not self._nesting

    def remember(self, key: Hashable, compute: Callable[[], Meaning]) -> Meaning:
        """Computes a meaning once. One that depends on itself, or on too many others, is unknown."""
        if (known := self._remembered.get(key)) is None:
            known, doubts = (None, True), self.doubts
            self._steps = self._steps + 1 if self._nesting else 0
            if self._nesting < _MAX_NESTING and self._steps < _MAX_STEPS:
                self._remembered[key] = known
                self._nesting += 1
                try:
                    known = self._remembered[key] = (compute(), self.doubts > doubts)
                finally:
                    self._nesting -= 1
        self.doubts += known[1]
        return known[0]

    @contextmanager
    def substitution(self) -> Iterator[None]:
        """Counts the doubts of one substitution from zero, and keeps them out of any enclosing substitution."""
        outer, self.doubts = self.doubts, 0
        try:
            yield
        finally:
            self.doubts = outer

    def keeps_constants(self, function: Declared, arguments: Iterable[Type]) -> bool:
        """A function template is read with the exact constants among its arguments, for the first few sets of them."""
        constants = tuple(each.name for each in flattened(arguments) if each.kind == CONSTANT)
        kept = self._constant_sets.setdefault(function, set())
        most = _MAX_SIZE_SETS if not _GROUP_WORDS.isdisjoint(function.words) else _MAX_CONSTANT_SETS
        if constants and len(kept) < most:
            kept.add(constants)
        return constants in kept

    def is_involved(self, declared: Declared, calls: int = FAR) -> bool:
        is_written = declared.order[0] in self.surroundings.involvements
        return is_written and self.involvement(declared).distance(declared) <= calls

    def involvement(self, declared: Declared) -> Involvement:
        outline = declared.order[0]
        found = self.asked_involvements[outline] = self.surroundings.involvements[outline]
        return found
