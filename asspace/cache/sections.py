"""Reuse of C++ sections.

Text that expands as before yields the same chunk objects, so its sections are parsed once. A section is checked again
only where a name that its check looked up has other declarations.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Final, NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

from asspace.cache.lookups import Lookups
from asspace.cache.stored_sections import StoredSections
from asspace.cache.stretches import StretchStore
from asspace.workspace.files import digest

if TYPE_CHECKING:
    from asspace.cache.disk import Disk
    from asspace.frontends.cxx.context.state import SectionState
    from asspace.frontends.cxx.sections import Chunk, Section
    from asspace.frontends.cxx.syntax.parser import Node, ParsedText
    from asspace.model.tokens import Source, Token
    from asspace.model.units import PartResult

_TOKENS_KEPT: Final = 350_000
"""With its syntax tree, a token takes about 500 bytes."""
_VARIANTS: Final = 16
"""How many results of one section are kept."""


class _Parsed(NamedTuple):
    section: Section
    size: int
    """The number of tokens in the section."""
    unit: int
    """The number of the latest unit that used the section."""


class SectionCache:
    def __init__(self, disk: Disk | None) -> None:
        self.stretches = StretchStore()
        self._stored = StoredSections(disk) if disk else None
        self._chunks: WeakValueDictionary[tuple[Token, ...], Chunk] = WeakValueDictionary()
        self._texts: WeakValueDictionary[Hashable, ParsedText] = WeakValueDictionary()
        self._sections: dict[Hashable, _Parsed] = {}
        """The parsed sections in order of use, the most recent last."""
        self._results: WeakKeyDictionary[Section, deque[tuple[Lookups, PartResult]]] = WeakKeyDictionary()
        self._source: Source | None = None
        self._of_source: list[Hashable] = []
        """The keys of the sections of the latest source itself, which only its other builds can use."""
        self._unit = self._size = 0

    def begin_unit(self, source: Source) -> None:
        """Evicts old sections, but keeps the sections of the previous unit's headers, however large they are."""
        while self._of_source and source != self._source:
            if known := self._sections.pop(self._of_source.pop(), None):
                self._discard(known)
        while self._size > _TOKENS_KEPT and self._sections[oldest := next(iter(self._sections))].unit < self._unit:
            self._discard(self._sections.pop(oldest))
        self._source, self._unit = source, self._unit + 1

    def _discard(self, parsed: _Parsed) -> None:
        self._size -= parsed.size
        parsed.section.outline.close()

    def chunk(self, tokens: Sequence[Token], make: Callable[[], Chunk]) -> Chunk:
        """Returns the chunk of these very token objects, making it if there is none. Tokens compare by identity."""
        if (chunk := self._chunks.get(key := tuple(tokens))) is None:
            chunk = self._chunks[key] = make()
        return chunk

    def declaration(self, tokens: Sequence[Token], grammar: Hashable, parse: Callable[[], Node]) -> Node:
        """The builds of a file share the syntax trees of the declarations in which they do not differ."""
        if (text := self._texts.get(key := (grammar, *tokens))) is None:
            text = self._texts[key] = parse().text
        return text.root()

    def parsed(self, chunks: Sequence[Chunk], context: Hashable, parse: Callable[[], Section]) -> Section:
        key = (context, *chunks)
        if (known := self._sections.pop(key, None)) is None:
            known = _Parsed(parse(), sum(len(chunk.tokens) for chunk in chunks), 0)
            self._size += known.size
            if self._source and any(chunk.tokens[0].file == self._source.file for chunk in chunks):
                self._of_source.append(key)
            elif self._stored and all(origins := [self.stretches.origin(each, len(each.tokens)) for each in chunks]):
                self._stored.fingerprints[known.section.outline] = digest(repr((context, origins)))
        self._sections[key] = known._replace(unit=self._unit)
        return known.section

    def checked(self, section: Section, state: SectionState, check: Callable[[], PartResult]) -> PartResult:
        if state.surroundings.probe:
            return check()
        results = self._results.setdefault(section, deque(maxlen=_VARIANTS))
        for lookups, result in results:
            if lookups.hold_for(state):
                return result
        stored = self._stored and self._stored.load(state)
        result = stored or check()
        # Most functions are not read again. One that a later section calls gets its nodes back, and then keeps them.
        for body in section.outline.bodies:
            body.drop_descendants()
        if not state.has_linked:  # Other sources are not among the lookups.
            results.appendleft((Lookups(state), result))
            if self._stored and not stored:
                self._stored.save(state, result)
        return result
