"""The header as the unit of reuse.

At an include, the tokens so far go to the consumer as one part. While the header is read, the table of macros,
the scope and the search each note what is asked of them and what is changed. Wherever the same questions get
the same answers, the header is not read again: its changes and results are replayed. Parts are cut at the
same places either way, so reuse never shows in a result.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol, TypeVar

from asspace.cache.entries import Effects, Entry, Needs
from asspace.cache.names import Names
from asspace.cache.shelf import Shelf
from asspace.model.dialects import Dialect
from asspace.model.file_scope import EXTENSIONS
from asspace.model.tokens import Token
from asspace.model.units import Options
from asspace.preprocess import limits
from asspace.preprocess.macros import is_name
from asspace.preprocess.preprocessor import INCLUDE_LEVEL, Preprocessor
from asspace.workspace.files import Search

_T = TypeVar("_T")


class Consumer(Protocol):
    """What is done with a unit's tokens. All that it remembers is in these attributes."""

    names: Names
    outputs: list[Any]
    waiting: list[Any]
    """Work for a later part. A header sees none from outside, and its own is added when it ends."""
    key: str
    """Whatever else decides what it makes of a header."""
    plain: bool
    """Its outputs are plain data, which can go to disk."""

    def can_cut(self, tokens: list[Token]) -> bool:
        """Whether the tokens since the last cut make a part. The list only grows from call to call."""

    def take(self, tokens: list[Token], in_header: bool) -> Iterable[str]:
        """Consumes a part. Returns the macros into whose definitions its output points."""


def _reads(
    seen: Iterable[str], before: Mapping[str, _T | None], now: Mapping[str, _T]
) -> tuple[dict[str, _T], frozenset[str]]:
    """What the names stood for when the header began, and those that stood for nothing."""
    values = {name: before[name] if name in before else now.get(name) for name in seen}
    found = {name: value for name, value in values.items() if value is not None}
    return found, frozenset(values.keys() - found.keys())


class ReusingPreprocessor(Preprocessor):
    def __init__(
        self,
        dialect: Dialect,
        options: Options,
        search: Search,
        shelf: Shelf,
        consumer: Consumer,
        provided: Callable[[str], bool] | None = None,
    ) -> None:
        super().__init__(dialect, options, search, provided)
        self._search, self._shelf, self._consumer = search, shelf, consumer
        self._pinned: set[str] = set()
        self._deepest = 0
        self._recording = False

    def enter(self, path: str) -> None:
        self._deepest = max(self._deepest, self.depth)
        if not self._cut():
            super().enter(path)
            return
        key = f"{self._consumer.key} {path} {self._search.answer(path)}"
        entry = self._shelf.find(key, self._holds, self._consumer.plain)
        if entry and self._within_limits(entry.effects):
            self._replay(entry)
        elif entry := self._record(path):
            self._shelf.add(key, entry, self._consumer.plain)

    def enable(self, extension: str) -> None:
        self._consumer.names.set(EXTENSIONS, extension, True)

    def drain(self) -> list[Token]:
        """Gives up the tokens since the last cut."""
        tokens, self.tokens = self.tokens, []
        return tokens

    def _cut(self) -> bool:
        if self.unfinished or (self.tokens and not self._consumer.can_cut(self.tokens)):
            return False
        if self.tokens:
            self._pinned.update(self._consumer.take(self.drain(), self._recording))
        return True

    def _holds(self, needs: Needs) -> bool:
        macros, cells = self.table.definitions, self._consumer.names.cells
        return (
            macros.keys().isdisjoint(needs.not_macros)
            and all(name in macros and macros[name][0] == spelling for name, spelling in needs.spellings.items())
            and needs.pinned.items() <= macros.items()
            and cells.keys().isdisjoint(needs.not_names)
            and needs.names.items() <= cells.items()
            and self._search.still_true(needs.dependencies)
        )

    def _within_limits(self, effects: Effects) -> bool:
        return (
            self.expander.work + effects.work <= limits.TOKENS
            and self.depth + effects.height < limits.INCLUDE_DEPTH
            and len(self.inclusions) + len(effects.inclusions) < limits.INCLUDES
        )

    def _replay(self, entry: Entry) -> None:
        needs, effects = entry
        table, names = self.table, self._consumer.names
        self._search.dependencies |= needs.dependencies
        if self._recording:
            self._pinned.update(needs.pinned)
            table.seen.update(needs.spellings, needs.not_macros)
            names.seen.update(needs.names, needs.not_names)
            for name in effects.defined.keys() - table.before.keys():
                table.before[name] = table.definitions.get(name)
            for name in effects.names.keys() - names.before.keys():
                names.before[name] = names.cells.get(name)
        table.definitions.update(effects.defined)
        for name in effects.undefined:
            table.set(name, None)
        table.ready.clear()
        names.cells.update(effects.names)
        self._consumer.outputs += effects.outputs
        self._consumer.waiting += effects.waiting
        self.gaps += effects.gaps
        self.dormant += effects.dormant
        self.inclusions += effects.inclusions
        self.taken += effects.taken
        self.refused += effects.refused
        self.expander.work += effects.work
        self._deepest = max(self._deepest, self.depth + effects.height)

    def _record(self, path: str) -> Entry | None:
        """Reads a header with empty notes, and adds them to those of the includer afterwards."""
        table, consumer, search, names = self.table, self._consumer, self._search, self._consumer.names
        macros_seen, macros_before, names_seen, names_before = table.seen, table.before, names.seen, names.before
        dependencies, waiting, pinned = search.dependencies, consumer.waiting, self._pinned
        deepest, recording = self._deepest, self._recording
        table.seen, table.before, names.seen, names.before = set(), {}, set(), {}
        search.dependencies, consumer.waiting, self._pinned = {}, [], set()
        self._deepest, self._recording = self.depth, True
        table.ready.clear()
        marks = (
            len(consumer.outputs),
            len(self.gaps),
            len(self.dormant),
            len(self.inclusions),
            len(self.taken),
            len(self.refused),
            self.expander.work,
        )
        try:
            super().enter(path)
            return Entry(self._needs(), self._effects(*marks)) if self._cut() else None
        finally:
            macros_seen |= table.seen
            names_seen |= names.seen
            _add_missing(macros_before, table.before)
            _add_missing(names_before, names.before)
            dependencies |= search.dependencies
            waiting += consumer.waiting
            pinned |= self._pinned
            table.seen, table.before, names.seen, names.before = macros_seen, macros_before, names_seen, names_before
            search.dependencies, consumer.waiting, self._pinned = dependencies, waiting, pinned
            self._deepest, self._recording = max(deepest, self._deepest), recording

    def _needs(self) -> Needs:
        table, names = self.table, self._consumer.names
        could_be_macros = (name for name in table.seen if is_name(name) or name.startswith("#"))
        macros, not_macros = _reads(could_be_macros, table.before, table.definitions)
        # `push_macro` copies a definition with its place.
        copied = {table.definitions.get(name) for name in table.before}
        return Needs(
            self._search.dependencies,
            {name: definition[0] for name, definition in macros.items()},
            {name: definition for name, definition in macros.items() if name in self._pinned or definition in copied},
            not_macros,
            *_reads(names.seen, names.before, names.cells),
        )

    def _effects(
        self, outputs: int, gaps: int, dormant: int, inclusions: int, taken: int, refused: int, work: int
    ) -> Effects:
        macros, consumer = self.table.definitions, self._consumer
        changed = [name for name in self.table.before if name != INCLUDE_LEVEL]
        return Effects(
            {name: macros[name] for name in changed if name in macros},
            tuple(name for name in changed if name not in macros),
            {name: consumer.names.cells[name] for name in consumer.names.before},
            tuple(consumer.outputs[outputs:]),
            tuple(consumer.waiting),
            tuple(self.gaps[gaps:]),
            tuple(self.dormant[dormant:]),
            tuple(self.inclusions[inclusions:]),
            tuple(self.taken[taken:]),
            tuple(self.refused[refused:]),
            self.expander.work - work,
            self._deepest - self.depth,
        )


def _add_missing(table: dict[str, _T], more: dict[str, _T]) -> None:
    for name, value in more.items():
        table.setdefault(name, value)
