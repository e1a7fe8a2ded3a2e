"""Caches the results of the work-group analysis by the content of what was searched.

Places in the source and the keys of functions are numbered in the order in which they occur. So a result serves every
instance, build, includer and run with the same code, wherever that code stands in its file.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Final

from asspace.cache import codec
from asspace.model.diagnostics import Span
from asspace.workspace.files import digest

if TYPE_CHECKING:
    from asspace.analysis.group.subject import Results, Subject
    from asspace.cache.disk import Disk

_RESULTS_KEPT: Final = 4096
_CONTAINERS: Final = (tuple, dict, frozenset)


class SearchCache:
    def __init__(self, disk: Disk | None) -> None:
        self._disk = disk
        self._results: dict[str, Results] = {}
        """The results by key, with their places numbered. They are in order of use, the most recent last."""

    def results(self, subject: Subject, study: Callable[[Subject], Results]) -> Results:
        """Only findings and doubts mention the function's name, so any other result serves every name."""
        content = _Content(subject)
        shared = f"search {digest(repr(content.words))}"
        own = f"search {digest(shared + subject.routine.name)}"
        if (numbered := self._load(key := shared) or self._load(key := own)) is None:
            numbered = _moved(study(subject), lambda span: Span("", content.spans[span], 0))
            key = own if numbered.sites or any(each.reason for each in numbered.buffers) else shared
            if self._disk:
                self._disk.write(key, codec.encode(numbered))
        self._results[key] = numbered
        if len(self._results) > _RESULTS_KEPT:
            del self._results[next(iter(self._results))]
        spans = list(content.spans)
        results: Results = _moved(numbered, lambda number: spans[number.start])
        return results

    def _load(self, key: str) -> Results | None:
        if key in self._results:
            return self._results.pop(key)
        text = self._disk and self._disk.read(key)
        return codec.decode(text) if text else None


class _Content:
    """A subject as a flat list of words."""

    def __init__(self, subject: Subject) -> None:
        self._keys = {key: (number,) for number, key in enumerate(subject.routines)}
        self.spans: dict[Span, int] = {}
        self.words: list[object] = []
        self._add(subject._replace(routines={**subject.routines, subject.key: subject.routine._replace(name="")}))

    def _add(self, container: Any) -> None:
        kind = type(container)
        self.words += kind.__name__, len(container)
        for item in container.items() if kind is dict else sorted(container) if kind is frozenset else container:
            if type(item) is Span:
                self.words.append(self.spans.setdefault(item, len(self.spans)))
            elif isinstance(item, _CONTAINERS):
                self._add(item)
            else:
                self.words.append(self._keys.get(item, item))


def _moved(value: Any, move: Callable[[Span], Span]) -> Any:
    if type(value) is Span:
        return move(value)
    return tuple.__new__(type(value), [_moved(each, move) for each in value]) if isinstance(value, tuple) else value
