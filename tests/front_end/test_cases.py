"""Every case gives Clang's recorded diagnostics: none that Clang lacks, and all but those that docs/clang.md lists."""

import re
import string
from functools import cache
from pathlib import Path

import pytest

from asspace import rules
from asspace.driver.unit import check_unit
from asspace.model.tokens import Source
from asspace.model.units import Options
from support import clang

_PAGE = (Path(__file__).parents[2] / "docs" / "clang.md").read_text(encoding="utf-8")
_LISTED = {
    text: re.compile(".*".join(map(re.escape, text.split("…"))))
    for text in re.findall(r"^\| `(.+?)` \|", _PAGE.partition("## Diagnostics that are not reported")[2], re.MULTILINE)
}
_TEMPLATES = [
    re.compile("".join(re.escape(text) + (".*" if field else "") for text, field, *_ in parts))
    for name in rules.names()
    for message in rules.load(name)["messages"].values()
    if "clang" in message and (parts := string.Formatter().parse(message["text"]))
]


@cache
def _reported(case, std):
    is_variant = std in clang.FEATURES_OFF and std != "CL3.0-min"
    options = Options("CL3.0", clang.FEATURES_OFF[std]) if is_variant else Options(std)
    text = case.read_text()
    result = check_unit(Source(str(case), text), options)
    assert not result.fault
    lines = set()
    for found in result.diagnostics:
        if found.origin == "clang":
            start = found.span.start
            place = f"{text.count(chr(10), 0, start) + 1}:{start - text.rfind(chr(10), 0, start)}"
            lines.add(f"{place}: {found.severity}: {found.message.replace(str(case), case.name)}")
    return lines


def _message(line):
    return line.split(":", 3)[3].strip()


def _is_excused(line, case):
    """Clang uses some messages both for spaces and for other faults, so a listed message that a rule also has is
    excused only on a line that is marked."""
    is_marked = "// not ours" in case.read_text().splitlines()[int(line.partition(":")[0]) - 1]
    is_listed = any(pattern.fullmatch(_message(line)) for pattern in _LISTED.values())
    return is_listed and (is_marked or not any(template.fullmatch(_message(line)) for template in _TEMPLATES))


@pytest.mark.parametrize("case", clang.cases(), ids=lambda case: case.name)
def test_case_agrees_with_clang(case):
    for std in clang.standards(case):
        theirs, ours = clang.recorded(case, std), _reported(case, std)
        assert not ours - theirs, std
        assert not {line for line in theirs - ours if not _is_excused(line, case)}, std


@pytest.mark.parametrize("text", _LISTED)
def test_a_listed_diagnostic_is_still_not_reported(text):
    assert any(
        _LISTED[text].fullmatch(_message(line)) and line not in _reported(case, std)
        for case in clang.cases()
        for std in clang.standards(case)
        for line in clang.recorded(case, std)
    )
