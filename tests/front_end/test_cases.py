"""Every case gives Clang's recorded diagnostics: none that Clang lacks, and all that the catalogue has words for."""

import re
import string

import pytest

from asspace import rules
from asspace.driver.unit import check_unit
from asspace.model.tokens import Source
from asspace.model.units import Options
from support import clang

_TEMPLATES = [
    re.compile("".join(re.escape(text) + (".*" if field else "") for text, field, *_ in parts))
    for name in rules.names()
    for message in rules.load(name)["messages"].values()
    if "clang" in message and (parts := string.Formatter().parse(message["text"]))
]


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


def _is_ours(line, case):
    """A line of a case can waive what Clang says of it for a reason other than a space."""
    number, _, _, message = line.split(":", 3)
    waived = "// not ours" in case.read_text().splitlines()[int(number) - 1]
    follows_missing_blocks = "(__private ^" in message
    return not waived and not follows_missing_blocks and any(each.fullmatch(message.strip()) for each in _TEMPLATES)


@pytest.mark.parametrize("case", clang.cases(), ids=lambda case: case.name)
def test_case_agrees_with_clang(case):
    for std in clang.standards(case):
        theirs, ours = clang.recorded(case, std), _reported(case, std)
        assert not ours - theirs, std
        assert not {line for line in theirs - ours if _is_ours(line, case)}, std
