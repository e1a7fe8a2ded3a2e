"""Prepares the user's text for output, so that it is always encodable and never acts as a control sequence."""

import os
import re
from collections.abc import Sequence

from asspace.workspace.texts import relative

# Control characters, those that reorder or break a line, and the bytes that were not UTF-8.
_UNPRINTABLE = "[\0-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_UNDECODABLE = "[\ud800-\udfff]"


def _spelled_out(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"<{code - 0xDC00:02X}>" if 0xDC80 <= code <= 0xDCFF else f"<U+{code:04X}>"


def printable(text: str) -> str:
    """Makes text safe for one line of a terminal or a log.

    What is unprintable is spelled as by Clang: `<U+001B>`, `<E9>`.
    """
    return text if text.isprintable() else re.sub(_UNPRINTABLE, _spelled_out, text)


def encodable(text: str) -> str:
    """Spells out only the undecodable bytes, for a format that escapes control characters itself."""
    return text if text.isprintable() else re.sub(_UNDECODABLE, _spelled_out, text)


def shown_path(file: str) -> str:
    return relative(file).replace(os.sep, "/")


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def conditions(standards: Sequence[str], assuming: Sequence[str], remark: str = "") -> str:
    """Returns the end of a finding's first line, as the single pair of parentheses that problem matchers allow."""
    parts = ", ".join(standards), f"assuming {' '.join(assuming)}" if assuming else "", remark
    return f" ({'; '.join(filter(None, parts))})" if any(parts) else ""
