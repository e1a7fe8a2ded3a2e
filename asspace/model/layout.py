"""The layout of a source, which does not depend on any macro: its lines of code, `#if` branches and definitions."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, TypeAlias

BranchContent: TypeAlias = Literal["", "code", "macros", "error", "foreign"]
"""What a branch contains outside its nested conditionals.

`macros` means definitions that expand to more than a number, `error` is an `#error`, and `foreign` is text for another
language's compiler.
"""


class Branch(NamedTuple):
    number: int
    """The index of the branch's directive among all the directives of the source."""
    start: int
    end: int
    """`start` and `end` are offsets in the file, from the directive to the end of the branch's text."""
    directive: str
    operand: str
    has_code: bool
    """Whether the branch contains an include or any text other than directives, at any depth."""
    content: BranchContent

    @property
    def condition(self) -> str:
        """The branch's condition, written as the operand of an `#if`."""
        if self.directive.endswith("def"):
            return f"{'!' * self.directive.endswith('ndef')}defined {self.operand.partition(' ')[0]}"
        return "1" if self.directive == "else" else self.operand


Conditional: TypeAlias = tuple[Branch, ...]
"""An `#if` with its `#elif` and `#else` branches."""

MacroLine: TypeAlias = tuple[str, int, str | None]
"""The name, offset and remaining text of a `#define`. The text is None for an `#undef`."""


class SourceLayout(NamedTuple):
    code_lines: int = 0
    """The number of lines that are not blank, comments or directives."""
    conditionals: tuple[Conditional, ...] = ()
    """The conditionals that contain more than pragmas, in source order."""
    macros: tuple[MacroLine, ...] = ()

    @staticmethod
    def from_json(data: Any) -> SourceLayout:
        conditionals = tuple(tuple(map(Branch._make, branches)) for branches in data[1])
        return SourceLayout(data[0], conditionals, tuple(map(tuple, data[2])))
