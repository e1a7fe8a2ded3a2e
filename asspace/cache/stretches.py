"""Reuse of the text between two directives of a C++ file, within a run.

A header is read again whenever another set of its own includes has been seen before, which in a large library is in
most units, and a source in each of its builds. The text then mostly expands as it did, and gives the same token
objects. So all that was made of them, from the syntax trees on, is found again.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Final
from weakref import WeakKeyDictionary, WeakValueDictionary

from asspace.cache.headers import ReusingPreprocessor
from asspace.cache.store import HeaderStore
from asspace.model.dialects import Dialect
from asspace.model.tokens import Token
from asspace.model.units import Options
from asspace.preprocess.macros import Definition
from asspace.preprocess.parts import Consumer, Output
from asspace.preprocess.text import Text
from asspace.workspace.files import Search

_VARIANTS: Final = 8
_ASK_THE_DISK: Final = frozenset({"__has_include", "__has_include_next"})


class Stretch:
    def __init__(
        self, place: Hashable, seen: set[str], macros: Mapping[str, Definition], tokens: Sequence[Token], work: int
    ) -> None:
        self.place = place
        self.macros = {name: macros[name] for name in macros.keys() & seen}
        self.not_macros = frozenset(seen.difference(self.macros))
        self.tokens, self.work = tokens, work


class StretchStore:
    """The recorded stretches. Each lasts as long as an output that it is part of."""

    def __init__(self) -> None:
        self.parts: WeakKeyDictionary[object, Sequence[Stretch]] = WeakKeyDictionary()
        self._stretches: WeakValueDictionary[tuple[Hashable, int], Stretch] = WeakValueDictionary()

    def find(self, place: Hashable, macros: Mapping[str, Definition]) -> Stretch | None:
        for stretch in filter(None, (self._stretches.get((place, slot)) for slot in range(_VARIANTS))):
            if stretch.macros.items() <= macros.items() and macros.keys().isdisjoint(stretch.not_macros):
                return stretch
        return None

    def add(self, stretch: Stretch) -> None:
        free = (slot for slot in range(_VARIANTS) if (stretch.place, slot) not in self._stretches)
        self._stretches[stretch.place, next(free, _VARIANTS - 1)] = stretch

    def origin(self, output: object, tokens: int) -> object:
        """Plain data that determines an output's tokens, or None unless they all come from stretches."""
        parts = self.parts.get(output, ())
        is_whole = sum(len(each.tokens) for each in parts) == tokens
        return [(each.place, sorted(each.macros.items())) for each in parts] if is_whole else None


class StretchPreprocessor(ReusingPreprocessor[Output]):
    def __init__(
        self,
        dialect: Dialect,
        options: Options,
        search: Search,
        consumer: Consumer[Output],
        store: HeaderStore,
        stretches: StretchStore,
    ) -> None:
        super().__init__(dialect, options, search, consumer, store)
        self._stretches = stretches
        self._since_cut: list[Stretch] = []

    def emit(self, is_last: bool = False) -> None:
        super().emit(is_last)
        self._stretches.parts[self.outputs[-1]], self._since_cut = self._since_cut, []

    def expand(self, text: Text, start: int, end: int) -> None:
        if text.clean[start:end].isspace():
            return
        if self.unfinished:
            super().expand(text, start, end)
            return
        reading = self._reading
        content = self._search.answer(text.file) if self.depth else text.source
        place = text.file, content, start, end, reading.presumed_file, reading.line_shift
        if stretch := self._stretches.find(place, self.table.definitions):
            self.table.seen.update(stretch.macros, stretch.not_macros)
            self.tokens += stretch.tokens
            self.expander.charge(stretch.work, text.span(start, start))
        elif stretch := self._record_stretch(place, text, start, end):
            self._stretches.add(stretch)
        self._since_cut += [stretch] if stretch and stretch.tokens else []

    def _record_stretch(self, place: Hashable, text: Text, start: int, end: int) -> Stretch | None:
        """Expands a stretch and records it. Returns None if the expansion does more than produce tokens."""
        table = self.table
        outer_seen, outer_before = table.seen, table.before
        table.seen, table.before = set(), {}
        table.ready.clear()
        first, gaps, work = len(self.tokens), len(self.gaps), self.expander.work
        try:
            super().expand(text, start, end)
        finally:
            seen, changed = table.seen, table.before
            outer_seen |= seen
            outer_before |= {name: old for name, old in changed.items() if name not in outer_before}
            table.seen, table.before = outer_seen, outer_before
        if changed or self.unfinished or len(self.gaps) > gaps or not seen.isdisjoint(_ASK_THE_DISK):
            return None
        return Stretch(place, seen, table.definitions, self.tokens[first:], self.expander.work - work)
