"""Parses the options of Clang and `clBuildProgram`, whose forms such as `-DX` and `-D X` argparse cannot read."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from asspace.workspace.architectures import ARCHITECTURE_OPTIONS, architectures_of
from asspace.workspace.errors import UsageError
from asspace.workspace.settings import Macro, Settings, definition, split_list, standard_names, target_name

Flag: TypeAlias = tuple[str, str]
"""An option in Clang's spelling, and its value."""

_WITH_VALUE = re.compile(
    r"(-D|-U|-I|-isystem|-iquote|-include|-cl-std|-cl-ext|-std|-target|-x"
    rf"|(?:{'|'.join(ARCHITECTURE_OPTIONS)})(?![^=\s]))[=\s]?(.*)",
    re.DOTALL,
)
_WITHOUT_EFFECT = re.compile(
    r"-(w|g|O[0-3s]?|W.+|Xclang|(cl|nv|ze|qcom|fno|spir)-.+|f\w+-.+|create-library|enable-link-options|save-temps(=.+)?)"
)
_CXX_FOR_OPENCL = ("clc++", "clcpp")


def split_words(options: str) -> list[str]:
    """The words of an option string, as a shell would split it, but with the backslashes of Windows paths kept."""
    import shlex

    try:
        protected = re.sub(r"""\\[\\"' ]|(\\)""", lambda escape: "\0" if escape[1] else escape[0], options)
        return [word.replace("\0", "\\") for word in shlex.split(protected)]
    except ValueError as error:
        raise UsageError(f"cannot split the options '{options}': {str(error).lower()}") from error


def take_compiler_flags(arguments: Iterable[str], folder: str) -> tuple[Settings, list[str]]:
    """The settings that the compiler's options make, with paths relative to `folder`, and the other arguments."""
    flags: list[Flag] = []
    others: list[str] = []
    words = _words(arguments)
    for word in words:
        if word == "--":
            others += [word, *words]
        elif match := _WITH_VALUE.fullmatch(word):
            if not (value := match[2] or next(words, "")):
                raise UsageError(f"{match[1]} needs a value")
            flags.append((ARCHITECTURE_OPTIONS.get(match[1], match[1]), value))
        elif word == "-cl-fast-relaxed-math":
            flags.append(("-D", "__FAST_RELAXED_MATH__"))
        elif not _WITHOUT_EFFECT.fullmatch(word):
            others.append(word)
    return settings_of(flags, folder), others


def compiler_options(options: str | Iterable[str], folder: str) -> Settings:
    """The settings from a host's option string or list. Anything but a compiler option is a `UsageError`."""
    settings, others = take_compiler_flags(split_words(options) if isinstance(options, str) else options, folder)
    if others:
        raise UsageError(f"unknown compiler option '{others[0]}'")
    return settings


def _words(arguments: Iterable[str]) -> Iterator[str]:
    for argument in arguments:
        yield from split_words(argument) if _is_option_string(argument) else (argument,)


def _is_option_string(argument: str) -> bool:
    """Whether an argument is several options, or one with blanks around it. `-DN=a -b` is one macro."""
    first, *rest = argument.split() or [""]
    if not re.match(r"-[^-]", first):
        return False
    return argument != argument.strip() or any(
        _WITH_VALUE.match(word) or _WITHOUT_EFFECT.fullmatch(word) for word in rest
    )


def settings_of(flags: list[Flag], folder: str) -> Settings:
    """Turns options into settings, with paths relative to `folder`. Options that affect no setting are ignored."""

    def values(*names: str) -> list[str]:
        return [value for name, value in flags if name in names]

    def prelude(name: str) -> str:
        """Clang looks for the file of `-include` in the working folder, then on the include path."""
        paths = [path_from(place, name) for place in (folder, *include_dirs)]
        return next(filter(os.path.exists, paths), paths[0])

    macros: list[Macro] = [
        definition(value) if name == "-D" else (value, None) for name, value in flags if name in ("-D", "-U")
    ]
    quoted, ordinary, system, last = (
        [path_from(folder, value) for value in values(name)] for name in ("-iquote", "-I", "-isystem", "-idirafter")
    )
    # A compiler ignores `-I` for a folder that is also a system folder.
    include_dirs = [*quoted, *(each for each in ordinary if each not in system + last), *system, *last]
    standards = standard_names(values("-cl-std", "-std")[-1:])
    if any(language in _CXX_FOR_OPENCL for language in values("-x")[-1:]):
        standards = tuple(name for name in standards if name.startswith("clc++")) or ("clc++1.0",)
    return Settings(
        standards=standards,
        extensions=tuple(split_list(values("-cl-ext"))),
        target="".join(map(target_name, values("-target")[-1:])),
        macros=tuple(macros),
        include_dirs=tuple(include_dirs),
        preludes=tuple(map(prelude, values("-imacros") + values("-include"))),
        architectures=architectures_of(flags),
    )


def path_from(folder: str, name: str) -> str:
    """Resolves a path in a command that runs in `folder`. A backslash is a separator on every system."""
    return os.path.normpath(os.path.join(folder, name.replace("\\", "/")))
