"""The state of checking one outline. It sees other declarations only through `declared`, which notes what was asked,
so that its results hold for every unit that gives the same answers.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Set
from functools import cached_property
from itertools import chain
from typing import Final, NamedTuple

from asspace.frontends.cxx import library
from asspace.frontends.cxx.declared import Declared, Path
from asspace.frontends.cxx.outline import Outline
from asspace.frontends.cxx.scopes import Bound, Class, Closure, Instance, Meaning, Scope
from asspace.model.bodies import Body
from asspace.model.diagnostics import Span
from asspace.model.dialects import Dialect
from asspace.model.sites import Judge
from asspace.model.tokens import Token
from asspace.model.types import Type

Names = Mapping[str, tuple[Declared, ...]]

_LIMIT_OF_NESTING: Final = 40
_CALLS_AHEAD: Final = 2


class Surroundings(NamedTuple):
    """What a unit knows up to the end of an outline."""

    names: Names
    namespaces: Set[tuple[Path, str]]
    has_spaces: bool
    position: Callable[[Token], str]
    """A token's `file:line:column`."""
    probe: Span | None = None


class Session:
    def __init__(self, outline: Outline, surroundings: Surroundings, dialect: Dialect, judge: Judge) -> None:
        self.outline, self.surroundings, self.dialect, self.judge = outline, surroundings, dialect, judge
        self.has_spaces = surroundings.has_spaces or dialect.is_opencl
        """Without a written space there is nothing that Clang would say."""
        self.asked: dict[str, tuple[Declared, ...] | None] = {}
        self.asked_namespaces: dict[tuple[Path, str], bool] = {}
        self.bodies: list[Body] = []
        self.asking: set[str] = set()
        """The keys of the bodies that `flow` could find fault with."""
        self.instances: dict[Hashable, Instance] = {}
        self.instance_counts: dict[Declared, int] = {}
        self.pending: deque[Instance] = deque()
        self.meanings: dict[Hashable, Meaning] = {}
        self.entities: dict[str, Bound | library.LibraryClass] = {}
        self.classes: dict[tuple[str, tuple[Type, ...]], Class | None] = {}
        self.closures: dict[str, Closure] = {}
        self.guarded_claims: set[Span] = set()
        """Those under a condition that may choose by space."""
        self.space_casts: set[Span] = set()
        self.tested_casts: set[Span] = set()
        """The uses of `address_space_cast` whose result is tested, so that they may be meant to give null."""
        self.plain_calls: set[Span] = set()
        """Those that hand over no pointer, so that what is wrong in the callee is better reported there."""
        self.hover = ""
        self._keys: dict[Hashable, str] = {}
        self._namespaces: dict[Path, Scope] = {}
        self._involved: dict[tuple[Declared, int], bool] = {}
        self._named: dict[Declared, list[Declared]] = {}
        self._nesting = 0

    def declared(self, name: str) -> tuple[Declared, ...]:
        """Every declaration of a name, in any namespace."""
        found = self.asked[name] = self.surroundings.names.get(name)
        return found or ()

    def has_namespace(self, path: Path, name: str) -> bool:
        found = self.asked_namespaces[path, name] = (path, name) in self.surroundings.namespaces
        return found

    def namespace(self, path: Path) -> Scope:
        if path not in self._namespaces:
            self._namespaces[path] = Scope(self, self.namespace(path[:-1]) if path else None, path)
        return self._namespaces[path]

    def key_of(self, entity: Bound | library.LibraryClass) -> str:
        """The `detail` that stands for a class or a template in a type."""
        key = self._keys.setdefault(entity, f"#{len(self._keys)}")
        self.entities[key] = entity
        return key

    def remember(self, key: Hashable, work_out: Callable[[], Meaning]) -> Meaning:
        """Works a meaning out once. One that depends on itself, or on too long a chain of others, is unknown."""
        if key not in self.meanings:
            if self._nesting >= _LIMIT_OF_NESTING:
                return None
            self.meanings[key] = None
            self._nesting += 1
            try:
                self.meanings[key] = work_out()
            finally:
                self._nesting -= 1
        return self.meanings[key]

    def is_involved(self, declared: Declared, calls: int = _CALLS_AHEAD) -> bool:
        """Whether a declaration names a class or function that says something of spaces: itself, through types and
        variables, or a few calls away. Names are enough here, since to err is only to read more.
        """
        key = (declared, calls)
        if key not in self._involved:
            self._involved[key] = False
            self._involved[key] = not library.SPACE_WORDS.isdisjoint(declared.words) or any(
                self.is_involved(other, calls - (other.kind == "function"))
                for other in self._named_in(declared)
                if calls or other.kind != "function"
            )
        return self._involved[key]

    def may_launch(self, declared: Declared) -> bool:
        """Whether a declaration launches a kernel, or names a function that does."""
        functions = (other for other in self._named_in(declared) if other.kind == "function")
        return any(not library.LAUNCHES.isdisjoint(each.words) for each in chain([declared], functions))

    def _named_in(self, declared: Declared) -> list[Declared]:
        if declared not in self._named:
            self._named[declared] = [other for word in declared.sorted_names for other in self.declared(word)]
        return self._named[declared]

    @cached_property
    def may_hide_local_accessors(self) -> bool:
        """Whether a class that no header at hand declares may be a local accessor. Making one takes a handler."""
        made = (name for declared in self.outline.declarations for name in _given_a_handler(declared))
        return any(name not in library.CLASSES and not self.declared(name) for name in made)


def _given_a_handler(declared: Declared) -> Iterator[str]:
    """The names of the types that are made with a handler as the last of several arguments."""
    words = declared.node.words if "handler" in declared.words or "submit" in declared.words else []
    handlers = {
        words[at + 2] for at, word in enumerate(words[:-2]) if word in ("handler", "auto") and words[at + 1] == "&"
    }
    for at, word in enumerate(words):
        if word in handlers and words[at - 1] == "," and words[at + 1] in (")", "}"):
            yield _callee_before(words, at)


def _callee_before(words: list[str], at: int) -> str:
    depth = 1
    while depth and at:
        at -= 1
        depth += (words[at] in (")", "}")) - (words[at] in ("(", "{"))
    if words[at - 1].isidentifier() and (words[at - 2].isidentifier() or words[at - 2] in (">", ">>")):
        at -= 1
    while at and (depth or words[at - 1] in (">", ">>")):
        at -= 1
        depth += words[at].count(">") - (words[at] == "<")
    return words[at - 1]
