"""The settings of each file: the nearest configuration above it, then its matching overrides, then the flags."""

from __future__ import annotations

import os
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from asspace.model.kernel_facts import KernelFacts
from asspace.model.wrappers import Wrapper
from asspace.workspace.compiler_flags import compiler_options
from asspace.workspace.errors import UsageError
from asspace.workspace.patterns import Patterns
from asspace.workspace.selection import choose
from asspace.workspace.settings import Settings, definition
from asspace.workspace.texts import Texts, encode, relative

if TYPE_CHECKING:
    from asspace.workspace.config_schema import Layer

FILE_NAMES = ("asspace.toml", "pyproject.toml")


class Config(NamedTuple):
    folder: str
    settings: Settings
    overrides: tuple[tuple[Patterns, Settings], ...]
    exclude: Patterns


class Configs:
    """The configurations of one run. With `file`, that one applies everywhere; with `isolated`, none does.

    They are read from `texts` if those are given, and otherwise from the disk.
    """

    def __init__(self, flags: Settings, file: str | None, isolated: bool, texts: Texts | None = None) -> None:
        self.flags, self.file, self.is_isolated, self._texts = flags, file, isolated, texts
        self._search = not (isolated or file)
        self._given = _load(os.path.abspath(file), texts) if file else None
        if file and not self._given:
            raise UsageError(f"{file}: there is no [tool.asspace] table")
        self._by_folder: dict[str, Config | None] = {}
        self.settings = cache(self._settings)

    def nearest(self, folder: str) -> Config | None:
        if not self._search:
            return self._given
        if folder not in self._by_folder:
            exists = self._texts.exists if self._texts else os.path.isfile
            files = filter(exists, (os.path.join(folder, name) for name in FILE_NAMES))
            own = next(filter(None, (_load(file, self._texts) for file in files)), None)
            parent = os.path.dirname(folder)
            self._by_folder[folder] = own or (self.nearest(parent) if parent != folder else None)
        return self._by_folder[folder]

    def _settings(self, file: str) -> Settings:
        if not (config := self.nearest(os.path.dirname(file))):
            return self.flags
        settings = config.settings
        for patterns, override in config.overrides:
            if patterns.match(file):
                settings = override.over(settings)
        return self.flags.over(settings)

    def is_prelude(self, file: str) -> bool:
        """Whether the flags, or the configuration nearest to a file, name that file as a prelude."""
        config = self.nearest(os.path.dirname(file))
        layers = (config.settings, *(settings for _, settings in config.overrides)) if config else ()
        return any(file in settings.preludes for settings in (self.flags, *layers))

    def excludes(self, path: str, is_folder: bool = False) -> bool:
        config = self.nearest(os.path.dirname(path))
        return bool(config and config.exclude.match(path, is_folder))


def _load(file: str, texts: Texts | None) -> Config | None:
    try:
        if texts:
            return _parse(file, encode(texts.read(file)))
        with open(file, "rb") as stream:
            return _parse(file, stream.read())
    except OSError as error:
        raise UsageError(f"{relative(file)}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{relative(file)}: the file is not saved as UTF-8, which TOML requires") from error
    except ValueError as error:
        raise UsageError(f"{relative(file)}: {error}") from error


def _parse(file: str, data: bytes) -> Config | None:
    folder, name = os.path.split(file)
    prefix = ("tool", "asspace") if name == "pyproject.toml" else ()
    if prefix and b"asspace" not in data:
        return None
    import tomllib

    table = tomllib.loads(data.decode("utf-8-sig"))
    if not prefix and isinstance(table.get("tool"), dict):
        raise UsageError("[tool.asspace] belongs in pyproject.toml; here the keys stand at the top")
    for key in prefix:
        if not isinstance(table, dict) or key not in table:
            return None
        table = table[key]
    from asspace.workspace.config_schema import validate

    config = validate(table, prefix)
    baseline = os.path.normpath(os.path.join(folder, config.baseline)) if config.baseline else ""
    return Config(
        folder,
        _settings(config, folder)._replace(baseline=baseline),
        tuple(
            (Patterns(folder, override.files), _settings(override, folder)._replace(language=override.language or ""))
            for override in config.overrides
        ),
        Patterns(folder, config.exclude),
    )


def _settings(layer: Layer, folder: str) -> Settings:
    def paths(names: list[str]) -> tuple[str, ...]:
        return tuple(os.path.normpath(os.path.join(folder, name)) for name in names)

    return Settings(
        standards=tuple(dict.fromkeys(layer.std)),
        extensions=tuple(layer.extensions),
        target=layer.target or "",
        macros=(*map(definition, layer.define), *((name, None) for name in layer.undefine)),
        variants=tuple(tuple(map(definition, variant)) for variant in layer.variants),
        include_dirs=paths(layer.include),
        preludes=paths(layer.prelude),
        choices=choose(layer.select, layer.ignore),
        branches=layer.branches or "",
        severities=tuple(layer.severity.items()),
        fail_on=layer.fail_on or "",
        compile_commands=paths([layer.compile_commands])[0] if layer.compile_commands else "",
        wrappers=tuple(
            Wrapper(name.removeprefix("::"), each.kind, each.space, each.space_argument)
            for name, each in layer.wrappers.items()
        ),
        kernels=tuple(
            KernelFacts(
                name.removeprefix("::"), tuple(map(str, each.group_size)), each.sub_group_size, tuple(each.assume)
            )
            for name, each in layer.kernels.items()
        ),
    ).over(compiler_options(layer.options, folder))
