"""The gaps for the `#if` branches that no build took.

A build records the branches that it takes as the bits of an integer, one for each directive. So the branches of a
header that a thousand units read are described once, and the builds are merged with `|`.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Final

from asspace.model.diagnostics import Gap, Span
from asspace.model.dialects import Dialect
from asspace.model.layout import Branch, Conditional, SourceLayout
from asspace.preprocess.portability import FixedConditions

INACTIVE: Final = "inactive branch"

_MACRO = r"(?<![\w.'])(?!defined\b)[A-Za-z_]\w*"
_LONGEST_CONDITION: Final = 80


def taken_branches(layout: SourceLayout, taken: int) -> Iterator[Branch]:
    return (branch for conditional in layout.conditionals for branch in conditional if taken >> branch.number & 1)


class InactiveBranches:
    """Describes branches that were not taken. It remembers the conditions that it has evaluated."""

    def __init__(self) -> None:
        self._fixed = cache(FixedConditions)

    def gaps(self, file: str, layout: SourceLayout, taken: set[int], dialects: Iterable[Dialect]) -> Iterator[Gap]:
        """Yields a gap for each outermost branch that has code and whose start is not in `taken`."""
        inactive = sorted(
            (branch.start, conditional[: position + 1])
            for conditional in layout.conditionals
            for position, branch in enumerate(conditional)
            if branch.has_code and branch.start not in taken
        )
        done = 0
        for start, chain in inactive:
            if start >= done:
                done = chain[-1].end
                yield _gap(Span(file, start, done), chain, map(self._fixed, dialects))


def _gap(span: Span, chain: Conditional, dialects: Iterable[FixedConditions]) -> Gap:
    """`chain` has the branches of a conditional up to the inactive one, which is its last item."""
    *earlier, own = conditions = [branch.condition for branch in chain]
    where = f"'{_quoted(chain[-1])}'" + (f" of '{_quoted(chain[0])}'" if earlier else "")
    macros = list(dict.fromkeys(re.findall(_MACRO, " ".join(reversed(conditions)))))
    if all(dialect.rule_out(own, earlier) for dialect in dialects):
        if macros:
            reason = f"the branch {where} is for another language or standard"
            return Gap(span, "other language or standard", reason, kind="exempt")
        return Gap(span, "disabled code", f"the branch {where} is disabled", kind="exempt")
    return Gap(span, INACTIVE, f"the branch {where} is not taken in any build that was checked")


def _quoted(branch: Branch) -> str:
    line = f"#{branch.directive} {branch.operand}".rstrip()
    return line if len(line) <= _LONGEST_CONDITION else line[:_LONGEST_CONDITION] + "..."
