"""Reuse of C++ sections within a run.

A replayed header yields the same chunk objects, so its sections are parsed once. A section is checked again only
where a name that its check looked up has other declarations.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Final
from weakref import WeakKeyDictionary, WeakValueDictionary

if TYPE_CHECKING:
    from asspace.frontends.cxx.context.state import SectionState
    from asspace.frontends.cxx.sections import Chunk, Section
    from asspace.model.tokens import Token
    from asspace.model.units import PartResult

_PARSES: Final = 4
_VARIANTS: Final = 16
"""How many sections that start with one chunk are kept, and how many results of one section."""


class _Lookups:
    """What the check of a section looked up outside it, with the answers."""

    def __init__(self, state: SectionState) -> None:
        self._dialect = state.dialect
        self._has_written_spaces = state.surroundings.has_written_spaces
        self._names = {name: found for name, found in state.asked.items() if found}
        self._not_names = state.asked.keys() - self._names.keys()
        self._involvements = state.asked_involvements
        self._namespaces = {key for key, found in state.asked_namespaces.items() if found}
        self._not_namespaces = state.asked_namespaces.keys() - self._namespaces

    def hold_for(self, state: SectionState) -> bool:
        unit = state.surroundings
        return (
            self._dialect == state.dialect
            and self._has_written_spaces == unit.has_written_spaces
            and self._names.items() <= unit.names.items()
            and unit.names.keys().isdisjoint(self._not_names)
            and self._involvements.items() <= unit.involvements.items()
            and self._namespaces <= unit.namespaces
            and self._not_namespaces.isdisjoint(unit.namespaces)
        )


class SectionCache:
    """An entry lasts as long as the header store keeps the section's first chunk."""

    def __init__(self) -> None:
        self._chunks: WeakValueDictionary[tuple[Token, ...], Chunk] = WeakValueDictionary()
        self._sections: WeakKeyDictionary[Chunk, deque[tuple[object, Section]]] = WeakKeyDictionary()
        self._results: WeakKeyDictionary[Section, deque[tuple[_Lookups, PartResult]]] = WeakKeyDictionary()

    def chunk(self, tokens: Sequence[Token], make: Callable[[], Chunk]) -> Chunk:
        """Tokens compare by identity."""
        if (chunk := self._chunks.get(key := tuple(tokens))) is None:
            chunk = self._chunks[key] = make()
        return chunk

    def parsed(self, chunks: Sequence[Chunk], context: object, parse: Callable[[], Section]) -> Section:
        key, entries = (context, chunks[1:]), self._sections.setdefault(chunks[0], deque(maxlen=_PARSES))
        for known, section in entries:
            if known == key:
                return section
        entries.appendleft((key, section := parse()))
        return section

    def checked(self, section: Section, state: SectionState, check: Callable[[], PartResult]) -> PartResult:
        if state.surroundings.probe:
            return check()
        results = self._results.setdefault(section, deque(maxlen=_VARIANTS))
        for lookups, result in results:
            if lookups.hold_for(state):
                return result
        result = check()
        if not state.has_linked:  # Other sources are not among the lookups.
            results.appendleft((_Lookups(state), result))
        return result
