"""Whole units in the cache. A source has one record for each set of options, which its next version replaces."""

from asspace.cache import codec
from asspace.cache.disk import Disk
from asspace.model.tokens import Source
from asspace.model.units import Options, UnitResult
from asspace.workspace.files import Dependencies, Files, Search, digest


def _key(source: Source, options: Options) -> str:
    return repr((source.file, digest(str(source.host_offsets)), options))


def _version(source: Source, files: Files) -> str:
    return digest(f"{files.identity(source.file)} {source.host_offsets} {source.text}")


def load(disk: Disk, source: Source, options: Options, files: Files) -> UnitResult | None:
    data = disk.read(_key(source, options))
    if data is None or data["source"] != _version(source, files):
        return None
    if not Search(files, options).still_true(data["dependencies"]):
        return None
    return UnitResult(**data["functions"], **dict(codec.decode(data["rest"])))


def save(
    disk: Disk, source: Source, options: Options, files: Files, dependencies: Dependencies, result: UnitResult
) -> None:
    fields = result._asdict()
    data = {
        "source": _version(source, files),
        "dependencies": dependencies,
        "functions": {field: fields.pop(field) for field in ("checked", "skipped")},
        "rest": codec.encode(tuple(fields.items())),
    }
    disk.write(_key(source, options), data)
