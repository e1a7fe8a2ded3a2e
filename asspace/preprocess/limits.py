"""The limits past which a file is not checked. They are far above real use, and bound time and memory."""

from typing import Final

from asspace.model.diagnostics import Gap, Span

FILE_BYTES: Final = 16 << 20
INCLUDE_DEPTH: Final = 200
INCLUDES: Final = 20_000
"""The most `#include` lines that one unit may follow."""
TREE_ENTRIES: Final = 500_000
"""In a larger tree an include is not looked up by suffix, and so is missing."""
TOKENS: Final = 8_000_000
"""The most work for one unit: the tokens that are read or that macros add, and a share of those in arguments."""
EXPANSION: Final = 2_000_000
"""The most work for one use of a macro, including all the macros that it leads to."""
TOKEN_LENGTH: Final = 1 << 16
"""The longest token that `#` or `##` may make."""
MACRO_DEPTH: Final = 500
CONDITION_DEPTH: Final = 256
"""The deepest nesting of parentheses and operators in one `#if`."""
PYTHON_FRAMES: Final = 200_000
"""Bounds the nesting of the code itself, which is parsed by recursion."""


class Refusal(Exception):
    """A file cannot be checked at all."""

    def __init__(self, span: Span, cause: str, reason: str, hint: str = "") -> None:
        super().__init__(reason)
        self.gap = Gap(span, cause, reason, hint)


def exceeded(span: Span, what: str) -> Refusal:
    return Refusal(span, "limit exceeded", f"the file is not checked: {what}")
