"""Headers that the host and the device share.

They keep the host's part behind `#ifndef DEVICE`, and the host defines that macro when it builds a kernel. Without
the macro that part is read as OpenCL C, and its variables seem to be in the wrong space. That would be a guess, so
it is a gap instead.
"""

import re
from collections.abc import Container, Iterator

from asspace.model.diagnostics import Gap, StoredDiagnostic
from asspace.model.units import UnitResult
from asspace.preprocess.text import Text
from asspace.workspace.files import Search

_RULE = "program-scope-variable"
_DEVICE_WORD = r"(?i)(?<![a-z])(?:global|local|constant|private|kernel)(?![a-z])"


def without_host_sections(result: UnitResult, search: Search, macros: Container[str]) -> UnitResult:
    """Turns the findings in host sections into gaps. `macros` are all that the unit defined, with include guards."""
    gaps: dict[StoredDiagnostic, Gap] = {}
    for found in result.diagnostics:
        if found.rule == _RULE and found.span.file in result.included:
            for name in _undefined_around(search.text(found.span.file, False), found.span.start, macros):
                reason = f"this is read only because {name} is not defined, and looks like code for the host"
                gaps[found] = Gap(
                    found.span, "code for the host", reason, f"Pass -D{name} if the host defines it.", "partial"
                )
    kept = tuple(found for found in result.diagnostics if found not in gaps)
    return result._replace(diagnostics=kept, gaps=(*result.gaps, *gaps.values()))


def _undefined_around(text: Text, offset: int, macros: Container[str]) -> Iterator[str]:
    """The undefined macros that cause a branch around the offset to be taken, if it has no OpenCL keyword."""
    for index, following in text.next_branch.items():
        directive = text.directives[index]
        test = re.fullmatch(r"(ifndef|ifdef|if !? ?defined) ?\(? ?(\w+) ?\)?", f"{directive.name} {directive.operand}")
        if not test or test[2] in macros:
            continue
        taken = index if test[1] == "ifndef" or "!" in test[1] else following
        if text.next_branch.get(taken, len(text.directives)) < len(text.directives):
            start, end = text.directives[taken].end, text.directives[text.next_branch[taken]].start
            span = text.span(start, end)
            if span.start <= offset < span.end and not re.search(_DEVICE_WORD, text.clean[start:end]):
                yield test[2]
