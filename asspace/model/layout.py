"""What a source offers to check, whatever is defined: its lines of code and its `#if` branches."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias


class Branch(NamedTuple):
    number: int
    """Of its directive, among all the directives of the source."""
    start: int
    end: int
    """Offsets in the file, from the directive to the last of the branch's text."""
    directive: str
    operand: str
    has_code: bool
    """It holds an include, or text that is no directive."""


Conditional: TypeAlias = tuple[Branch, ...]
"""An `#if` with its `#elif` and `#else` branches."""


class SourceLayout(NamedTuple):
    code_lines: int = 0
    """The lines that are not blank, comments or directives."""
    conditionals: tuple[Conditional, ...] = ()
    """Those that have code, in the order of the source."""

    @staticmethod
    def from_json(data: Any) -> SourceLayout:
        return SourceLayout(data[0], tuple(tuple(map(Branch._make, branches)) for branches in data[1]))
