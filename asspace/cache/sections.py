"""Reuse of C++ sections within a run.

A replayed header yields the same chunk objects, so its sections are parsed once. A section is checked again only
where a name that its check looked up has other declarations.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Final
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    from asspace.frontends.cxx.context.state import SectionState, Surroundings
    from asspace.frontends.cxx.sections import Chunk, Section
    from asspace.model.units import PartResult

_VARIANTS: Final = 16
"""How many results of one section are kept."""


class _Lookups:
    """What the check of a section looked up outside it, with the answers."""

    def __init__(self, state: SectionState) -> None:
        self._has_written_spaces = state.surroundings.has_written_spaces
        self._names = {name: found for name, found in state.asked.items() if found}
        self._not_names = state.asked.keys() - self._names.keys()
        self._involvements = state.asked_involvements
        self._namespaces = {key for key, found in state.asked_namespaces.items() if found}
        self._not_namespaces = state.asked_namespaces.keys() - self._namespaces

    def hold_in(self, unit: Surroundings) -> bool:
        return (
            self._has_written_spaces == unit.has_written_spaces
            and self._names.items() <= unit.names.items()
            and unit.names.keys().isdisjoint(self._not_names)
            and self._involvements.items() <= unit.involvements.items()
            and self._namespaces <= unit.namespaces
            and self._not_namespaces.isdisjoint(unit.namespaces)
        )


class SectionCache:
    """An entry lasts as long as the header store keeps the section's first chunk."""

    def __init__(self) -> None:
        self._sections: WeakKeyDictionary[Chunk, tuple[object, Section]] = WeakKeyDictionary()
        self._results: WeakKeyDictionary[Section, deque[tuple[_Lookups, PartResult]]] = WeakKeyDictionary()

    def parsed(self, chunks: Sequence[Chunk], context: object, parse: Callable[[], Section]) -> Section:
        key, entry = (context, chunks[1:]), self._sections.get(chunks[0])
        if not entry or entry[0] != key:
            entry = self._sections[chunks[0]] = key, parse()
        return entry[1]

    def checked(self, section: Section, state: SectionState, check: Callable[[], PartResult]) -> PartResult:
        if state.surroundings.probe:
            return check()
        results = self._results.setdefault(section, deque(maxlen=_VARIANTS))
        for lookups, result in results:
            if lookups.hold_in(state.surroundings):
                return result
        result = check()
        if not state.has_linked:  # Other sources are not among the lookups.
            results.appendleft((_Lookups(state), result))
        return result
