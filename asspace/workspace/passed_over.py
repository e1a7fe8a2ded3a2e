"""Gaps for the text of a file that looks like kernel code, but that no check reads.

It stands in strings that are part of no program, or among the code of a file in another language.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Final, NamedTuple

from asspace.model.diagnostics import Gap, Span
from asspace.model.tokens import Source
from asspace.workspace import embedded
from asspace.workspace.embedded import StringSyntax
from asspace.workspace.kernel_text import CFamilyText, Range, Sign, functions_in, signs_in

_NEARBY_LINES: Final = 6
"""Pieces of code with at most this many lines between them are taken for one text."""
_LOOKS_LIKE_CODE = r"[;{}]|\A\s*#\s*(?:if|el|endif|define|pragma)"
_END_OF_STATEMENT = r"[\w)\]] ?;(?=\s*(?:\\n|\\?\r?\n|//|\}|\Z))"
_PROSE = r"\) [a-z]+ [a-z]+ [a-z]"
_STRINGS_HINT: Final = (
    "Keep the kernel in one string or in a file of its own, or pass the built text to asspace.check_source."
)


class _Passage(NamedTuple):
    start: int
    end: int
    language: str
    """The language of the passage's first sign of kernel code, if it has one."""
    statements: int


def in_strings(file: str, text: str, read: Sequence[Source], syntax: StringSyntax | None) -> Iterator[Gap]:
    """The kernel text in a host's strings, besides the programs in `read`."""
    arguments = embedded.builder_arguments(text) if syntax == "python" else ()
    signs = sorted([*signs_in(text), *(Sign(start, "OpenCL") for start in arguments)])
    if not (signs or read):
        return
    literals = embedded.literals_in(text, syntax)
    covered = _merged((start, end) for source in read for _, start, end in source.stretches)
    groups = list(_groups(_pieces(text, _uncovered(literals, covered), signs), text, covered))
    has_kernels = bool(read) or any(group.language for group in groups)
    for start, end, language, statements in groups:
        span = Span(file, start, end)
        if language or (has_kernels and statements > (0 if _is_part_of_body(text[start:end]) else 1)):
            reason = "this looks like kernel code, but is not a whole program in a form of string that asspace reads"
            yield Gap(span, "kernel text in host code", reason, _STRINGS_HINT)


def _is_part_of_body(piece: str) -> bool:
    """Whether a string looks like part of a function's body, in which case a single statement is enough."""
    return "{" not in piece and re.search(r"[=(\[}]", piece) is not None


def in_code(file: str, text: str, hint: str) -> Iterator[Gap]:
    """The kernel code that stands outside any string, in a file that is not checked itself."""
    if not signs_in(text):
        return
    code = CFamilyText(text).code
    blocks = functions_in(code)
    extents = (extent for sign in signs_in(code) if (extent := _function_around(code, blocks, sign.offset)))
    for start, end, _, _ in _groups((_Passage(*extent, "", 0) for extent in sorted(extents)), text, ()):
        reason = "this looks like kernel code, in a file that is not known to be OpenCL C"
        yield Gap(Span(file, start, end), "kernel code in another kind of file", reason, hint)


def _merged(ranges: Iterable[Range]) -> list[Range]:
    merged: list[Range] = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _uncovered(literals: Iterable[Range], covered: Sequence[Range]) -> Iterator[Range]:
    for start, end in literals:
        for low, high in covered[max(0, bisect_left(covered, (start,)) - 1) : bisect_left(covered, (end,))]:
            if start < low:
                yield start, low
            start = max(start, high)
        if start < end:
            yield start, end


def _pieces(text: str, extents: Iterable[Range], signs: Sequence[Sign]) -> Iterator[_Passage]:
    for start, end in extents:
        content = text[start:end]
        own = signs[bisect_left(signs, (start,)) : bisect_left(signs, (end,))]
        if (own and not re.search(_PROSE, content)) or re.search(_LOOKS_LIKE_CODE, content):
            first, last = start + len(content) - len(content.lstrip()), start + len(content.rstrip())
            yield _Passage(first, last, own[0].language if own else "", len(re.findall(_END_OF_STATEMENT, content)))


def _groups(pieces: Iterable[_Passage], text: str, covered: Sequence[Range]) -> Iterator[_Passage]:
    """Joins neighbours, unless text that is read lies between them."""
    group = None
    for piece in pieces:
        if group is None:
            group = piece
        elif text.count("\n", group.end, piece.start) > _NEARBY_LINES + 1 or bisect_left(
            covered, (group.end,)
        ) < bisect_left(covered, (piece.start,)):
            yield group
            group = piece
        else:
            language, statements = group.language or piece.language, group.statements + piece.statements
            group = _Passage(group.start, max(group.end, piece.end), language, statements)
    if group:
        yield group


def _function_around(code: str, blocks: Sequence[Range], offset: int) -> Range | None:
    """The range of the function around an offset, or else of its line if that ends in `;`. Prose has neither."""
    if index := bisect_right(blocks, (offset + 1,)):
        start, end = blocks[index - 1]
        if offset < end:
            return end - len(code[start:end].lstrip()), end
    start, end = code.rfind("\n", 0, offset) + 1, code.find("\n", offset) % (len(code) + 1)
    return (start, end) if code[start:end].rstrip().endswith(";") else None
