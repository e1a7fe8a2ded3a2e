"""Follows a call from device code into a function that another source of the project defines.

That source is preprocessed and parsed as a unit of its own, so its names and macros never meet the caller's. Only the
trees of the function and its callees are handed over, as a linker would.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import count
from typing import Final, TypeAlias

from asspace.frontends.cxx import reader
from asspace.frontends.cxx.context.scopes import Bound, Instance, Overload
from asspace.frontends.cxx.context.state import SectionState, Surroundings
from asspace.frontends.cxx.sections import Section
from asspace.frontends.cxx.sema import functions, outer
from asspace.frontends.cxx.syntax.declared import Declared
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import instances, signatures
from asspace.model.types import UNKNOWN, Type

OtherUnit: TypeAlias = Iterable[tuple[Section, Surroundings]]
FindUnits: TypeAlias = Callable[[str, str], Iterable[OtherUnit]]
"""Given a function's name and the file that declares it, the units that may define it."""

_NOT_EXTERNAL: Final = frozenset({"static", "inline"})


class Linker:
    """Serves one section, to whose state it adds the trees."""

    def __init__(self, state: SectionState, find_units: FindUnits) -> None:
        self._state, self._find_units = state, find_units
        self._found: dict[Hashable, list[Instance]] = {}
        self._numbers = count(1)

    def link(self, call: Node, choice: Overload) -> Instance | None:
        declared, scope = choice.bound
        if "inline" in declared.specifiers or ("static" in declared.specifiers and not scope.owner):
            return None
        self._state.has_linked |= not declared.templates
        symbol = _symbol(choice.bound)
        if symbol not in self._found:
            units = () if declared.templates else self._find_units(declared.name, declared.at.token.file)
            found = self._found[symbol] = [each for unit in units for each in self._definition(unit, declared, symbol)]
            if len(found) == 1:
                self._read(found[0])
        if len(found := self._found[symbol]) == 1:
            # The types of the other unit mean nothing in this one.
            instance = Instance(found[0].key, declared, choice.scope, choice.type, None)
            instance.is_read = True
            return instance
        is_for_device = not scope.state.library.space_words.isdisjoint(declared.words | declared.words_in_front)
        if found or is_for_device or scope.state.is_involved(declared, calls=0):
            why = "several files define it" if found else "its definition was not found"
            self._state.gaps.append(instances.unfollowed(call, declared, why))
        return None

    def _definition(self, unit: OtherUnit, wanted: Declared, symbol: Hashable) -> Iterator[Instance]:
        """At most one. The unit's surroundings stay as they are at its section."""
        for section, surroundings in unit:
            for declared in section.outline.names.get(wanted.name, ()):
                if not _is_external_definition(declared):
                    continue
                state = reader.start(section.outline, surroundings, self._state.dialect, lambda _: True)
                state.link, state.key_prefix = self.link, f"unit {next(self._numbers)} "
                namespace = state.namespace(declared.namespace)
                scope = outer.owner_scope(declared, namespace) if len(declared.parts) > 1 else namespace
                if scope and _symbol(bound := Bound(declared, scope)) == symbol and (root := instances.root(bound)):
                    yield root
                    return

    def _read(self, root: Instance) -> None:
        own, other = self._state, root.scope.state
        root.is_device, start = True, len(own.trees)
        while other.pending:
            functions.read(other.pending.popleft())
        own.trees[start:start] = other.trees  # Callers come first, which matters where sources call each other.
        own.callees |= other.callees
        own.to_analyse |= other.to_analyse
        own.to_search |= other.to_search
        own.gaps += other.gaps


def _is_external_definition(declared: Declared) -> bool:
    is_plain = declared.kind == "function" and not declared.templates and _NOT_EXTERNAL.isdisjoint(declared.specifiers)
    return is_plain and declared.body is not None and declared.is_understood


def _symbol(function: Bound) -> Hashable:
    """What a mangled name would say of a function."""
    declared, scope = function
    type_ = signatures.pattern_of(function)
    owner = scope.owner.declared.name if scope.owner else ""
    return scope.enclosing_namespace(), owner, declared.name, type_.quals, tuple(map(_shape, type_.params))


def _shape(type_: Type) -> Hashable:
    """A type without the keys that only its unit knows. An unknown one goes by the last part of its name."""
    base = type_.base and (type_.base.quals, _shape(type_.base))
    name = type_.name.rpartition("::")[2] if type_.kind == UNKNOWN else type_.name
    return type_.kind, name, type_.length, base, tuple(map(_shape, type_.params))
