"""Caches the results of whole units. A source has one record for each set of options, which its next version replaces.

Most of a result is about its headers, and is the same for many sources. That part is a record of its own, named by its
digest, which a run reads and compares with the disk only once.
"""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, Final, NamedTuple

from asspace.cache import codec
from asspace.cache.disk import Disk
from asspace.model.diagnostics import Span
from asspace.model.layout import SourceLayout
from asspace.model.tokens import Source
from asspace.model.units import BufferState, Options, UnitResult
from asspace.workspace.files import Dependencies, Files, Search, digest

_BLANK: Final = UnitResult("", (), (), {}, {}, ())
_PLAIN: Final = frozenset({"standard", "checked", "skipped", "included", "included_at", "taken", "layout", "buffers"})
"""The fields that even a result without findings has. They are plain JSON, which loads faster than the codec's."""


class _Headers(NamedTuple):
    dependencies: Dependencies
    included: tuple[str, ...]
    taken: tuple[tuple[str, str], ...]
    checked: Mapping[str, Sequence[int]]


class ResultStore:
    """Loads and saves the results of units during one run, which sees `files`."""

    def __init__(self, disk: Disk, files: Files) -> None:
        self._disk, self.files = disk, files
        self._headers = cache(self._valid_headers)
        self._saved: set[str] = set()

    def load(self, source: Source, options: Options) -> UnitResult | None:
        data = self._disk.read(_key(source, options))
        if data is None or data["source"] != self._version(source):
            return None
        if not (headers := self._headers(data["headers"], options)):
            return None
        readers = (source.file, *headers.included, *data["fragments"])
        return UnitResult(
            standard=data["standard"],
            checked={**headers.checked, **data["checked"]},
            skipped=data["skipped"],
            included=headers.included,
            included_at=tuple([at and Span._make((readers[at[0]], at[1], at[2])) for at in data["included_at"]]),
            taken=(*headers.taken, *map(tuple, data["taken"])),
            layout=data["layout"] and SourceLayout.from_json(data["layout"]),
            buffers=tuple([BufferState(Span._make(span), *rest) for span, *rest in data["buffers"]]),
            **{"diagnostics": (), "gaps": (), **dict(codec.decode(data["rest"]) if data["rest"] else ())},
        )

    def save(self, source: Source, options: Options, dependencies: Dependencies, result: UnitResult) -> None:
        checked = dict(result.checked)
        own = {source.file: checked.pop(source.file)} if source.file in checked else {}
        headers = _Headers(dependencies, result.included, result.taken[:-1], checked)
        name = digest(repr(headers))
        if name not in self._saved:
            self._saved.add(name)
            self._disk.write(f"headers {name}", headers)
        fragments = [fragment.file for fragment in options.fragments]
        readers = {file: number for number, file in enumerate((source.file, *result.included, *fragments))}
        fields = zip(result._fields, result, _BLANK, strict=True)
        rest = tuple([(field, value) for field, value, blank in fields if field not in _PLAIN and value != blank])
        data: dict[str, Any] = {
            "source": self._version(source),
            "headers": name,
            "fragments": fragments,
            "standard": result.standard,
            "checked": own,
            "skipped": result.skipped,
            "included_at": [at and (readers[at.file], at.start, at.end) for at in result.included_at],
            "taken": result.taken[-1:],
            "layout": result.layout,
            "buffers": result.buffers,
            "rest": rest and codec.encode(rest),
        }
        self._disk.write(_key(source, options), data)

    def _version(self, source: Source) -> str:
        return digest(f"{self.files.identity(source.file)} {source.host_offsets} {source.text}")

    def _valid_headers(self, name: str, options: Options) -> _Headers | None:
        if (data := self._disk.read(f"headers {name}")) is None:
            return None
        dependencies, included, taken, checked = data
        if not Search(self.files, options).still_true(dependencies):
            return None
        return _Headers(dependencies, tuple(included), tuple(map(tuple, taken)), checked)


def _key(source: Source, options: Options) -> str:
    return f"{source.file!r} {source.host_offsets and digest(str(source.host_offsets))} {_fingerprint(options)}"


@lru_cache(maxsize=64)
def _fingerprint(options: Options) -> str:
    return digest(repr(options))
