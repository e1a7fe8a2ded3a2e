"""The state of checking one section. Each lookup outside the section is recorded, so that the cache can reuse the
results in any unit where those lookups give the same answers.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Mapping, Set
from typing import Final, NamedTuple

from asspace.frontends.cxx.context.interface import Sema
from asspace.frontends.cxx.context.involvement import FAR, Involvement
from asspace.frontends.cxx.context.library import Library
from asspace.frontends.cxx.context.scopes import Bound, Class, Closure, Instance, LibraryClass, Meaning, Scope
from asspace.frontends.cxx.syntax.declared import Declared, Path
from asspace.frontends.cxx.syntax.outline import Key, Outline
from asspace.ir import tree
from asspace.model.diagnostics import Gap
from asspace.model.dialects import Dialect
from asspace.model.sites import Judge
from asspace.model.tokens import Token
from asspace.model.types import Type

_MAX_NESTING: Final = 40


class Surroundings(NamedTuple):
    """What a unit has declared up to the end of a section."""

    names: Mapping[Key, tuple[Declared, ...]]
    involvements: Mapping[object, Involvement]
    """By outline."""
    namespaces: Set[tuple[Path, str]]
    has_written_spaces: bool
    position: Callable[[Token], str]
    """A token's `file:line:column`."""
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
        self.to_analyse: set[str] = set()
        """The keys of the functions in which the analyses could report something."""
        self.gaps: list[Gap] = []
        self.instances: dict[Hashable, Instance] = {}
        self.instance_counts: dict[Declared, int] = {}
        self.pending: deque[Instance] = deque()
        self.meanings: dict[Hashable, Meaning] = {}
        self.entities: dict[str, Bound | LibraryClass] = {}
        self.classes: dict[tuple[str, tuple[Type, ...]], Class | None] = {}
        self.closures: dict[str, Closure] = {}
        self.hover = ""
        self._keys: dict[Hashable, str] = {}
        self._namespaces: dict[Path, Scope] = {}
        self._nesting = 0
        self.library = library(self)

    def declared(self, name: str, namespace: Path | None = None) -> tuple[Declared, ...]:
        """Every declaration of a name in a namespace, or in any."""
        key = name if namespace is None else (namespace, name)
        found = self.asked[key] = self.surroundings.names.get(key)
        return found or ()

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

    def remember(self, key: Hashable, compute: Callable[[], Meaning]) -> Meaning:
        """Computes a meaning once. One that depends on itself, or on too long a chain of others, is unknown."""
        if key not in self.meanings:
            if self._nesting >= _MAX_NESTING:
                return None
            self.meanings[key] = None
            self._nesting += 1
            try:
                self.meanings[key] = compute()
            finally:
                self._nesting -= 1
        return self.meanings[key]

    def is_involved(self, declared: Declared, calls: int = FAR) -> bool:
        return self.involvement(declared).distance(declared) <= calls

    def involvement(self, declared: Declared) -> Involvement:
        outline = declared.order[0]
        found = self.asked_involvements[outline] = self.surroundings.involvements[outline]
        return found
