"""The Python API: the same check as `asspace check`, returning the report that `--format json` prints."""

import os
from collections.abc import Iterable
from typing import TypeAlias

from asspace.driver.history import History
from asspace.driver.session import LintSession
from asspace.report.formats.document import Diagnostic, Report, build
from asspace.report.outcome import conclude
from asspace.workspace.compiler_flags import compiler_options
from asspace.workspace.errors import UsageError
from asspace.workspace.languages import SOURCE
from asspace.workspace.selection import choose
from asspace.workspace.settings import Settings, branches_name, split_list, standard_names
from asspace.workspace.texts import relative

__all__ = ["Diagnostic", "Report", "UsageError", "check_paths", "check_source"]

_Path: TypeAlias = str | os.PathLike[str]
_Names: TypeAlias = str | Iterable[str]


def check_paths(
    paths: _Path | Iterable[_Path],
    *,
    std: _Names = (),
    options: _Names = (),
    select: _Names | None = None,
    ignore: _Names = (),
    config: _Path | None = None,
    isolated: bool = False,
    cache: bool = True,
    branches: str | None = None,
    compile_commands: _Path | None = None,
    since: str | None = None,
) -> Report:
    """Checks files and folders.

    `options` are those of `clBuildProgram`, as one string or a list. `compile_commands` is `-p`, and the other
    arguments mean what the flags of the same names mean. Raises `UsageError` for a bad argument or configuration,
    and for a path that does not exist.
    """
    names = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if missing := [name for name in names if not os.path.exists(name)]:
        raise UsageError(f"{relative(missing[0])}: No such file or directory")
    flags = _flags(std, options, select, ignore, branches)
    if compile_commands is not None:
        flags = flags._replace(compile_commands=os.path.abspath(compile_commands))
    session = _session(flags, config, isolated, cache)
    if since is not None:
        session.history = History(session, since, names)
    return build(conclude(session.run(names)))


def check_source(
    source: str,
    *,
    filename: _Path = SOURCE,
    std: _Names = (),
    options: _Names = (),
    select: _Names | None = None,
    ignore: _Names = (),
    config: _Path | None = None,
    isolated: bool = False,
    branches: str | None = None,
) -> Report:
    """Checks a text as if it were saved as `filename`, which decides its language, includes and configuration.

    The other arguments are those of `check_paths`.
    """
    session = _session(_flags(std, options, select, ignore, branches), config, isolated, cache=False)
    file = os.path.abspath(filename)
    session.overlay[file] = source
    return build(conclude(session.check_buffer(file)))


def _flags(std: _Names, options: _Names, select: _Names | None, ignore: _Names, branches: str | None) -> Settings:
    choices = choose(None if select is None else split_list(select), split_list(ignore))
    flags = Settings(standard_names(std), choices=choices, branches="" if branches is None else branches_name(branches))
    return flags.over(compiler_options(options, os.getcwd()))


def _session(flags: Settings, config: _Path | None, isolated: bool, cache: bool) -> LintSession:
    """A session without worker processes, since a caller may hold threads or a GPU context that a fork would break."""
    if config and isolated:
        raise UsageError("config and isolated exclude each other")
    return LintSession(flags, config=os.fspath(config) if config else None, isolated=isolated, cache=cache, processes=1)
