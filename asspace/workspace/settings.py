"""What the user asked for. Flags, a configuration file and each of its overrides are layers of the same shape."""

import re
from collections.abc import Iterable
from typing import Final, NamedTuple, TypeAlias

from asspace.dialects import STANDARDS
from asspace.model.diagnostics import Severity
from asspace.model.kernel_facts import KernelFacts
from asspace.model.targets import TARGETS
from asspace.model.wrappers import Wrapper
from asspace.workspace.errors import UsageError, unknown
from asspace.workspace.selection import Choice

Macro: TypeAlias = tuple[str, str | None]

BRANCHES: Final = ("all", "given")
SEVERITIES: Final = ("error", "warning")

_MACRO_NAME = re.compile(r"(?!\d)[\w$]+(\([^()]*\))?")
_OTHER_NAMES = {"cl": "CL1.0", "cl3.1": "CL3.0", "clc++": "clc++1.0"}
_STANDARD_NAMES = {name.lower(): name for name in ("auto", *STANDARDS)} | _OTHER_NAMES


class Settings(NamedTuple):
    """One layer of settings. Paths are absolute, and an empty field leaves the choice to the layer below."""

    standards: tuple[str, ...] = ()
    extensions: tuple[str, ...] = ()
    target: str = ""
    macros: tuple[Macro, ...] = ()
    variants: tuple[tuple[Macro, ...], ...] = ()
    """Sets of defines, each of which is added to `macros` for one check."""
    include_dirs: tuple[str, ...] = ()
    preludes: tuple[str, ...] = ()
    choices: tuple[Choice, ...] = ()
    severities: tuple[tuple[str, Severity], ...] = ()
    baseline: str = ""
    fail_on: str = ""
    """The least severity that fails a run; by default an error."""
    language: str = ""
    branches: str = ""
    """One of `BRANCHES`; the first is the default."""
    compile_commands: str = ""
    wrappers: tuple[Wrapper, ...] = ()
    architectures: tuple[str, ...] = ()
    kernels: tuple[KernelFacts, ...] = ()

    def over(self, base: "Settings") -> "Settings":
        """Merges this layer over `base`."""
        defined = {name for name, _ in self.macros}
        variants = (tuple(macro for macro in variant if macro[0] not in defined) for variant in base.variants)
        return Settings(
            self.standards or base.standards,
            base.extensions + self.extensions,
            self.target or base.target,
            base.macros + self.macros,
            self.variants or tuple(dict.fromkeys(variants)),
            self.include_dirs + base.include_dirs,
            tuple(dict.fromkeys(base.preludes + self.preludes)),
            base.choices + self.choices,
            base.severities + self.severities,
            self.baseline or base.baseline,
            self.fail_on or base.fail_on,
            self.language or base.language,
            self.branches or base.branches,
            self.compile_commands or base.compile_commands,
            base.wrappers + self.wrappers,
            self.architectures or base.architectures,
            base.kernels + self.kernels,
        )


def split_list(lists: str | Iterable[str]) -> list[str]:
    """The entries of one or more comma-separated lists."""
    joined = lists if isinstance(lists, str) else ",".join(lists)
    return [entry.strip() for entry in joined.split(",") if entry.strip()]


def standard_name(name: str) -> str:
    if name.lower() not in _STANDARD_NAMES:
        raise UsageError(unknown("standard", name, ["auto", *STANDARDS]))
    return _STANDARD_NAMES[name.lower()]


def standard_names(lists: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(standard_name, split_list(lists))))


def target_name(name: str) -> str:
    """The target of a name, or of a triple such as `nvptx64-nvidia-cuda`."""
    architecture = name.partition("-")[0].lower()
    if architecture not in TARGETS:
        raise UsageError(unknown("target", name, list(TARGETS)))
    return architecture


def definition(text: str) -> Macro:
    """The macro that `-D` defines with this text."""
    name, equals, replacement = text.partition("=")
    if not _MACRO_NAME.fullmatch(name.strip()):
        raise UsageError(f"'{text}' does not define a macro; write NAME, NAME=VALUE or NAME(x)=VALUE")
    return name.strip(), replacement if equals else "1"


def as_flag(macro: Macro) -> str:
    name, value = macro
    return f"-U{name}" if value is None else f"-D{name}" if value == "1" else f"-D{name}={value}"


def severity_name(name: str) -> str:
    if name not in SEVERITIES:
        raise UsageError(unknown("severity", name, list(SEVERITIES)))
    return name


def branches_name(name: str) -> str:
    if name not in BRANCHES:
        raise UsageError(unknown("choice of branches", name, list(BRANCHES)))
    return name
