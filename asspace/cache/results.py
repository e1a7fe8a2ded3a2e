"""Whole units in the cache. A source has one record for each set of options, which its next version replaces."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Final

from asspace.cache import codec
from asspace.cache.disk import Disk
from asspace.model.diagnostics import Span
from asspace.model.layout import SourceLayout
from asspace.model.tokens import Source
from asspace.model.units import Options, UnitResult
from asspace.workspace.files import Dependencies, Files, Search, digest

_BULKY: Final[dict[str, Callable[[Any], Any]]] = {
    "checked": dict,
    "skipped": dict,
    "included": tuple,
    "included_at": lambda spans: tuple([span and Span._make(span) for span in spans]),
    "taken": lambda readings: tuple(map(tuple, readings)),
    "layout": lambda layout: layout and SourceLayout.from_json(layout),
}
"""The fields that are large even in a result without findings. They are plain JSON, which loads faster."""


def _key(source: Source, options: Options) -> str:
    return f"{source.file!r} {source.host_offsets and digest(str(source.host_offsets))} {_fingerprint(options)}"


@lru_cache(maxsize=64)
def _fingerprint(options: Options) -> str:
    return digest(repr(options))


def _version(source: Source, files: Files) -> str:
    return digest(f"{files.identity(source.file)} {source.host_offsets} {source.text}")


def load(disk: Disk, source: Source, options: Options, files: Files) -> UnitResult | None:
    data = disk.read(_key(source, options))
    if data is None or data["source"] != _version(source, files):
        return None
    if not Search(files, options).still_true(data["dependencies"]):
        return None
    rest = codec.decode(data["rest"])
    return UnitResult(**{field: restore(data[field]) for field, restore in _BULKY.items()}, **dict(rest))


def save(
    disk: Disk, source: Source, options: Options, files: Files, dependencies: Dependencies, result: UnitResult
) -> None:
    fields = result._asdict()
    data = {
        "source": _version(source, files),
        "dependencies": dependencies,
        **{field: fields.pop(field) for field in _BULKY},
        "rest": codec.encode(tuple(fields.items())),
    }
    disk.write(_key(source, options), data)
