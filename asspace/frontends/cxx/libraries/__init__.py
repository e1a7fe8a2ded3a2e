"""One module or package for each language's library. Each has a subclass of `Library` under the name `LIBRARY`."""

from __future__ import annotations

from importlib import import_module

from asspace.frontends.cxx.context.library import Library
from asspace.model.dialects import Dialect


def library_of(dialect: Dialect) -> type[Library]:
    library: type[Library] = import_module(f"{__name__}.{dialect.language.library}").LIBRARY
    return library
