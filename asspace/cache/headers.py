"""Reuse of headers.

While a header is read, the macro table, the file scope and the include search each record what is read and written.
Wherever those reads would give the same answers, the header is skipped and its writes and outputs are replayed.
"""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from asspace.cache.entries import HeaderEffects, HeaderEntry, HeaderInputs
from asspace.cache.scope import RecordingScope
from asspace.cache.store import HeaderStore
from asspace.model.dialects import Dialect
from asspace.model.units import Options
from asspace.preprocess import limits
from asspace.preprocess.macros import is_name
from asspace.preprocess.parts import Consumer, Output, PartPreprocessor
from asspace.preprocess.preprocessor import INCLUDE_LEVEL
from asspace.workspace.files import Search

_T = TypeVar("_T")


class ReusingPreprocessor(PartPreprocessor[Output]):
    scope: RecordingScope

    def __init__(
        self, dialect: Dialect, options: Options, search: Search, consumer: Consumer[Output], store: HeaderStore
    ) -> None:
        super().__init__(dialect, options, search, consumer)
        self.scope, self._search, self._store = RecordingScope(), search, store
        # Collected tokens depend on no option, and are not plain data that could go to disk.
        self._on_disk = consumer.can_cut is not None
        self._key = repr((dialect, self._on_disk and self.header_options._replace(standard="")))
        self._pinned: set[str] = set()
        self._deepest = 0

    def enter(self, path: str) -> None:
        self._deepest = max(self._deepest, self.depth)
        super().enter(path)

    def emit(self, is_last: bool = False) -> None:
        super().emit(is_last)
        if self.in_header:
            self._pinned.update(self.outputs[-1].macros())

    def read_header(self, path: str) -> bool:
        key = f"{self._key} {path} {self._search.answer(path)}"
        entry: HeaderEntry[Output] | None = self._store.find(key, self._holds, self._on_disk)
        if entry and self._within_limits(entry.effects):
            self._replay(*entry)
        elif entry := self._record(path):
            self._store.add(key, entry, self._on_disk)
        return entry is not None

    def _holds(self, inputs: HeaderInputs) -> bool:
        macros, cells = self.table.definitions, self.scope.cells
        return (
            macros.keys().isdisjoint(inputs.not_macros)
            and all(name in macros and macros[name][0] == spelling for name, spelling in inputs.spellings.items())
            and inputs.pinned.items() <= macros.items()
            and cells.keys().isdisjoint(inputs.not_names)
            and inputs.names.items() <= cells.items()
            and self._search.still_true(inputs.dependencies)
        )

    def _within_limits(self, effects: HeaderEffects[Output]) -> bool:
        return (
            self.expander.work + effects.work <= limits.TOKENS
            and self.depth + effects.height < limits.INCLUDE_DEPTH
            and len(self.inclusions) + len(effects.inclusions) < limits.INCLUDES
        )

    def _replay(self, inputs: HeaderInputs, effects: HeaderEffects[Output]) -> None:
        table, scope = self.table, self.scope
        self._search.dependencies |= inputs.dependencies
        if self.depth > 1:  # The including header is being recorded, and inherits these reads and writes.
            self._pinned.update(inputs.pinned)
            table.seen.update(inputs.spellings, inputs.not_macros)
            scope.seen.update(inputs.names, inputs.not_names)
            for name in effects.defined.keys() - table.before.keys():
                table.before[name] = table.definitions.get(name)
            for name in effects.names.keys() - scope.before.keys():
                scope.before[name] = scope.cells.get(name)
        table.definitions.update(effects.defined)
        for name in effects.undefined:
            table.set(name, None)
        table.ready.clear()
        scope.cells.update(effects.names)
        self.outputs += effects.outputs
        self.deferred += effects.deferred
        self.gaps += effects.gaps
        self.disabled_includes += effects.disabled_includes
        self.inclusions += effects.inclusions
        self.taken += effects.taken
        self.refused += effects.refused
        self.expander.work += effects.work
        self._deepest = max(self._deepest, self.depth + effects.height)

    def _record(self, path: str) -> HeaderEntry[Output] | None:
        """Reads a header with empty records, and adds them to those of the includer afterwards."""
        table, search, scope = self.table, self._search, self.scope
        macros_seen, macros_before, names_seen, names_before = table.seen, table.before, scope.seen, scope.before
        dependencies, pinned, deepest = search.dependencies, self._pinned, self._deepest
        table.seen, table.before, scope.seen, scope.before = set(), {}, set(), {}
        search.dependencies, self._pinned, self._deepest = {}, set(), self.depth
        table.ready.clear()
        logs = self.outputs, self.gaps, self.disabled_includes, self.inclusions, self.taken, self.refused
        starts, work = [len(log) for log in logs], self.expander.work
        try:
            return HeaderEntry(self._inputs(), self._effects(starts, work)) if super().read_header(path) else None
        finally:
            macros_seen |= table.seen
            names_seen |= scope.seen
            macros_before |= {name: old for name, old in table.before.items() if name not in macros_before}
            names_before |= {name: old for name, old in scope.before.items() if name not in names_before}
            dependencies |= search.dependencies
            pinned |= self._pinned
            table.seen, table.before, scope.seen, scope.before = macros_seen, macros_before, names_seen, names_before
            search.dependencies, self._pinned, self._deepest = dependencies, pinned, max(deepest, self._deepest)

    def _inputs(self) -> HeaderInputs:
        table, scope = self.table, self.scope
        could_be_macros = (name for name in table.seen if is_name(name) or name.startswith("#"))
        macros, not_macros = _reads(could_be_macros, table.before, table.definitions)
        # `push_macro` copies a definition with its place.
        copied = {table.definitions.get(name) for name in table.before}
        return HeaderInputs(
            self._search.dependencies,
            {name: definition[0] for name, definition in macros.items()},
            {name: definition for name, definition in macros.items() if name in self._pinned or definition in copied},
            not_macros,
            *_reads(scope.seen, scope.before, scope.cells),
        )

    def _effects(self, starts: list[int], work: int) -> HeaderEffects[Output]:
        outputs, gaps, disabled_includes, inclusions, taken, refused = starts
        macros = self.table.definitions
        changed = [name for name in self.table.before if name != INCLUDE_LEVEL]
        return HeaderEffects(
            {name: macros[name] for name in changed if name in macros},
            tuple(name for name in changed if name not in macros),
            {name: self.scope.cells[name] for name in self.scope.before},
            tuple(self.outputs[outputs:]),
            tuple(self.deferred),
            tuple(self.gaps[gaps:]),
            tuple(self.disabled_includes[disabled_includes:]),
            tuple(self.inclusions[inclusions:]),
            tuple(self.taken[taken:]),
            tuple(self.refused[refused:]),
            self.expander.work - work,
            self._deepest - self.depth,
        )


def _reads(
    seen: Iterable[str], before: Mapping[str, _T | None], now: Mapping[str, _T]
) -> tuple[dict[str, _T], frozenset[str]]:
    """Splits the names seen into the values that they had when the header began, and the names that were undefined."""
    values = {name: before[name] if name in before else now.get(name) for name in seen}
    found = {name: value for name, value in values.items() if value is not None}
    return found, frozenset(values.keys() - found.keys())
