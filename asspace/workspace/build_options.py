"""What host code says about how it builds its kernels."""

import re
from collections.abc import Collection
from typing import Final

from asspace.workspace.kernel_text import with_line_feeds
from asspace.workspace.optional_options import is_optional

AT_RUN_TIME: Final = "?"
"""Stands for a standard whose name the host computes."""
BY_DEFAULT: Final = "default"
"""Stands for the builds without `-cl-std=` of a host that asks for 2.0 or later only sometimes."""

_OPTION = r"-cl-std=((?i:CL(?:C\+\+)?[\d.]*\d|CLC\+\+)(?![\w.]*[%{$]))?"
_STANDARDS: Final = {
    **{name: name for name in ("CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0")},
    "CL3.1": "CL3.0",
    "CLC++": "clc++1.0",
    "CLC++1.0": "clc++1.0",
    "CLC++2021": "clc++2021",
}
_PROSE = r"(?:\A|(?<!-[DIU])\s)[A-Za-z]+[:,]?\s+\Z"
_LONGEST_LINE = 500
_ONLY_IN_CL2 = r"clSVMAlloc|SVMPointer|CL_MEM_SVM_|\b(?:to_(?:global|local|private)|get_fence)\s*\("
_BUILD_CALLS = (r"cl(?:Build|Compile)Program\s*\(", r"cl(?:::|\.)Program\b")


def standards_in(text: str) -> set[str]:
    """The standards after `-cl-std=` in a host's strings: keys of `STANDARDS`, `AT_RUN_TIME` or `BY_DEFAULT`."""
    if "-cl-std" not in text or _is_khronos_header(text):
        return set()
    text = with_line_feeds(text).replace("\r", " ")
    options = [option for option in re.finditer(_OPTION, text) if _is_among_options(text, option.start())]
    named = {_STANDARDS.get((option[1] or "").upper(), AT_RUN_TIME) for option in options}
    if not named.isdisjoint(("CL2.0", "CL3.0")) and all(is_optional(text, option.start()) for option in options):
        named.add(BY_DEFAULT)
    return named


def standard_in(text: str) -> str | None:
    """The latest version of OpenCL C that a host file names, unless it also builds without naming any."""
    named = standards_in(text)
    return None if BY_DEFAULT in named else max((name for name in named if name.startswith("CL")), default=None)


def agreed_standard(named: Collection[str]) -> str | None:
    """The one standard that can stand for all those named, or None if they may disagree on generic pointers."""
    versions = sorted(named)
    if len(versions) == 1 and AT_RUN_TIME not in versions:
        return versions[0]
    if all(name.startswith("CL1") for name in versions):
        return max(versions, default=None)
    return "CL2.0" if versions == ["CL2.0", "CL3.0"] else None


def uses_cl2(text: str) -> bool:
    """Whether a host file shares virtual memory with its kernels, or its strings ask about a generic pointer."""
    return re.search(_ONLY_IN_CL2, text) is not None


def builds_programs(text: str) -> bool:
    return any(re.search(call, text) for call in _BUILD_CALLS) and not _is_khronos_header(text)


def _is_khronos_header(text: str) -> bool:
    """Whether a text is a copy of Khronos's headers, whose default options say nothing about the project."""
    return "CL_API_ENTRY" in text or re.search(r"#\s*define\s+CL_HPP_\s", text) is not None


def _is_among_options(text: str, offset: int) -> bool:
    """Whether the offset is in a string of options, and so not in a comment or a message."""
    line = text[max(text.rfind("\n", 0, offset) + 1, offset - _LONGEST_LINE) : offset]
    outside = re.sub(r""""(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?|`[^`]*+`?""", "", line)
    if outside == line or re.search(r"//|/\*|#(?!\s*define)|^\s*\*\s", outside):
        return False
    return not re.search(_PROSE, re.split(r"""(?<!\\)["'`]""", line)[-1])
