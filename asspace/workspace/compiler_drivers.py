"""Reads a build's command as its compiler does. There are three families of drivers: GCC and Clang, MSVC, and nvcc."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Final, NamedTuple, TypeAlias

from asspace.workspace import command_words
from asspace.workspace.architectures import ARCHITECTURE_OPTIONS
from asspace.workspace.compiler_flags import Flag, path_from

_Splitter: TypeAlias = Callable[[str], Iterable[str]]


class _Options:
    """A table from a driver's spellings to their meanings. An option whose meaning is empty is skipped with its value.

    The value of a `joined` option is the rest of its word or else the next word. That of a `separate` option follows
    `=` or is the next word. A `plain` option has no value.
    """

    def __init__(self, joined: Mapping[str, str], separate: Mapping[str, str], plain: Sequence[str] = ()) -> None:
        self._meanings, self._plain = {**joined, **separate}, plain
        longest_first = sorted(self._meanings, key=len, reverse=True)
        self._name = re.compile("|".join(re.escape(name) + "(?![^=])" * (name in separate) for name in longest_first))

    def read(self, words: Iterator[str]) -> Iterator[Flag]:
        """Yields each option's meaning and value. A word that is not in the table has the meaning `other`."""
        for word in words:
            if word in self._plain:
                yield word, ""
            elif name := self._name.match(word):
                value = word[name.end() :].removeprefix("=") or next(words, "")
                if value and self._meanings[name[0]]:
                    yield self._meanings[name[0]], value
            else:
                yield "other", word


_SYCL: Final = ("-fsycl", "-fno-sycl")
_GNU_JOINED: Final = {
    **{name: name for name in ("-D", "-U", "-I", "-iquote", "-isystem", "-idirafter", "-include", "-imacros", "-Wp,")},
    "-cxx-isystem": "-idirafter",
    "-external:I": "-isystem",
}
_GNU_SEPARATE: Final = {
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--include-directory": "-I",
    "--include-directory-after": "-idirafter",
    "--include": "-include",
    "--imacros": "-imacros",
    "--options-file": "--options-file",
    "-Xpreprocessor": "-Xpreprocessor",
    "-Xclang": "-Xclang",
    **ARCHITECTURE_OPTIONS,
    **dict.fromkeys(("-include-pch", "-isystem-after", "-mllvm", "-Xarch_host", "-Xassembler", "-Xlinker"), ""),
    **dict.fromkeys(("-Xcuda-fatbinary", "-Xcuda-ptxas", "-Xoffload-linker"), ""),
}
_MSVC_JOINED: Final = {
    "D": "/D",
    "U": "-U",
    "I": "-I",
    "FI": "/FI",
    "external:I": "-isystem",
    "imsvc": "-idirafter",
    "clang:": "/clang:",
}
_NVCC_NAMES: Final = {
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--include-path": "-I",
    "--system-include": "-isystem",
    "--pre-include": "-include",
    "--compiler-options": "-Xcompiler",
    "--options-file": "-optf",
    "--gpu-architecture": "-arch",
    "--gpu-code": "-code",
    "--generate-code": "-gencode",
}
_NVCC_SKIPPED: Final = (
    *("--linker-options", "--archive-options", "--ptxas-options", "--nvlink-options", "--run-args"),
    *("-Xlinker", "-Xarchive", "-Xptxas", "-Xnvlink", "-run-args", "-Xcudafe", "-Xcicc", "-Xfatbin"),
)

_GNU: Final = _Options(_GNU_JOINED, _GNU_SEPARATE, _SYCL)
_MSVC: Final = _Options(
    _GNU_JOINED | {sign + name: meaning for name, meaning in _MSVC_JOINED.items() for sign in "/-"},
    _GNU_SEPARATE,
    _SYCL,
)
_NVCC: Final = _Options(
    {name: name for name in ("-D", "-U", "-I")},
    _NVCC_NAMES | {name: name for name in _NVCC_NAMES.values() if len(name) > 2} | dict.fromkeys(_NVCC_SKIPPED, ""),
)

_PASSED_ON: Final = ("/clang:", "-Xpreprocessor", "-Xclang")
"""The values of each of these options form a command of their own, which applies after the driver's options."""
_END_OF_OPTIONS: Final = ("--", "/link", "-link")

_COMPILER: Final = re.compile(r"(?:.*-)?(nvcc|cl|icl|icx|icpx|g?cc|[gc]\+\+|(?:amd)?clang(?:\+\+)?|hipcc)(?:-[\d.]+)?")
_LAUNCHERS_WITH_OPTIONS: Final = ("env", "cmake", "nice", "time")
_OF_WINDOWS: Final = re.compile(r"[a-z]:[\\/].*|\\\\.*|.*\.(?:exe|bat|cmd)|cl", re.IGNORECASE)
_NAME_AND_MORE: Final = re.compile(r"([\w$]+)([^\w$(=][^=]*)(?:=(.*))?", re.DOTALL)


class Entry(NamedTuple):
    """An entry of a compilation database. `folder` and `file` are absolute, and `directory` is as it was written."""

    directory: str
    folder: str
    file: str
    command: str | list[str]


def flags_of(entry: Entry, read: Callable[[str], str]) -> list[Flag]:
    """The options of a command in Clang's spelling, in the order in which they take effect. `read` reads a file."""
    command = entry.command
    start = _up_to_compiler(command_words.windows_words(command) if isinstance(command, str) else command)
    is_windows = any(map(_OF_WINDOWS.fullmatch, (entry.directory, *start)))
    reader = _Reader(entry, read, is_windows)
    words = list(reader.split(command)) if isinstance(command, str) else command
    start = _up_to_compiler(words)
    compiler = _COMPILER.fullmatch(_program(start[-1])) if start else None
    name, arguments = compiler[1] if compiler else "", words[len(start) :]
    modes = [word.partition("=")[2] for word in arguments if word.startswith("--driver-mode=")]
    if name == "nvcc" or (not name and "-forward-unknown-to-host-compiler" in arguments):
        flags = reader.nvcc(arguments)
    elif modes[-1] == "cl" if modes else name == "cl" or (is_windows and name in ("icl", "icx")):
        flags = reader.msvc(arguments)
    else:
        flags = reader.gnu(arguments)
    return [(option, _as_defined(value) if option == "-D" else value) for option, value in flags]


def _program(word: str) -> str:
    return re.sub(r".*[/\\]|\.(?:exe|bat|cmd)$", "", word.lower())


def _up_to_compiler(words: Iterable[str]) -> list[str]:
    """The compiler with any launchers before it, such as `env A=1 sccache nvcc`; the first word if none is known."""
    start: list[str] = []
    for word in words:
        if word.startswith("-") and not any(_program(each) in _LAUNCHERS_WITH_OPTIONS for each in start):
            break
        is_setting = re.match(r"-|\w+=", word) or start[-1:] in (["-u"], ["--unset"])
        start.append(word)
        if not is_setting and _COMPILER.fullmatch(_program(word)):
            return start
    return start[:1]


def _as_defined(definition: str) -> str:
    """Rewrites `-DA-B` as a compiler reads it after a warning: as `#define A -B 1`."""
    if match := _NAME_AND_MORE.fullmatch(definition):
        name, more, value = match.groups("1")
        return f"{name}={f'{more} {value}'.strip()}"
    return definition


class _Reader:
    """Reads the arguments of one command, with the response files that they name."""

    def __init__(self, entry: Entry, read: Callable[[str], str], is_windows: bool) -> None:
        self._entry, self._read, self._is_windows = entry, read, is_windows
        self._open_files: set[str] = set()
        self.split: _Splitter = command_words.windows_words if is_windows else command_words.shell_words

    def gnu(self, words: Sequence[str]) -> Iterator[Flag]:
        split = command_words.windows_words if "--rsp-quoting=windows" in words else command_words.gnu_file_words
        return self._clang(_GNU, self._expanded(words, split))

    def msvc(self, words: Sequence[str]) -> Iterator[Flag]:
        split = command_words.gnu_file_words if "--rsp-quoting=posix" in words else _msvc_file_words
        for option, value in self._clang(_MSVC, _before_end(self._expanded(words, split))):
            if option == "/D":
                yield "-D", re.sub(r"^([^=#]*)#", r"\1=", value)
            elif option == "/FI":
                beside = path_from(os.path.dirname(self._entry.file), value)
                yield "-include", beside if os.path.isfile(beside) else value
            else:
                yield option, value

    def nvcc(self, words: Sequence[str]) -> Iterator[Flag]:
        """Reads nvcc's arguments. It preprocesses with the host compiler, and passes its own options to that last."""
        flags = list(self._nvcc_flags(words))
        host = [*self.split(" ".join(_values(flags, "-Xcompiler"))), *_values(flags, "other")]
        yield from self.msvc(host) if self._is_windows else self.gnu(host)
        yield from flags

    def _nvcc_flags(self, words: Iterable[str]) -> Iterator[Flag]:
        split = command_words.windows_words if self._is_windows else command_words.nvcc_file_words
        for option, value in _NVCC.read(iter(words)):
            if option == "other" or option in ARCHITECTURE_OPTIONS:
                yield option, value
            elif option in ("-D", "-U", "-Xcompiler"):
                escapes = option != "-Xcompiler" or not self._is_windows
                yield from ((option, each) for each in command_words.nvcc_list(value, escapes=escapes))
            else:
                for path in (each.replace('"', "") for each in command_words.nvcc_list(value, escapes=False)):
                    yield from (
                        self._nvcc_flags(self._file_words(path, split)) if option == "-optf" else [(option, path)]
                    )

    def _clang(self, options: _Options, words: Iterator[str]) -> Iterator[Flag]:
        flags: list[Flag] = []
        for option, value in options.read(words):
            if option == "-Wp,":
                flags += (("-Xpreprocessor", each) for each in value.split(","))
            elif option == "--options-file":  # A wrapper such as hipcc hands this on to nvcc.
                flags += self.nvcc([option, value])
            else:
                flags.append((option, value))
        yield from flags
        for option in _PASSED_ON:
            if passed := _values(flags, option):
                yield from self._clang(_GNU, iter(passed))

    def _expanded(self, words: Iterable[str], split: _Splitter) -> Iterator[str]:
        for word in words:
            yield from self._expanded(self._file_words(word[1:], split), split) if word.startswith("@") else [word]

    def _file_words(self, name: str, split: _Splitter) -> Iterator[str]:
        """The words of a response file. A file that names itself, directly or not, is read only once."""
        file = path_from(self._entry.folder, name)
        if file not in self._open_files:
            self._open_files.add(file)
            yield from split(self._read(file))
            self._open_files.remove(file)


def _values(flags: Iterable[Flag], option: str) -> list[str]:
    return [value for name, value in flags if name == option]


def _before_end(words: Iterable[str]) -> Iterator[str]:
    return takewhile(lambda word: word not in _END_OF_OPTIONS, words)


def _msvc_file_words(text: str) -> Iterator[str]:
    """Splits a response file of MSVC, in which `/link` takes only the rest of its line."""
    for line in text.splitlines():
        yield from _before_end(command_words.windows_words(line))
