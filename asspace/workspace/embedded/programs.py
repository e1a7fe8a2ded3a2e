"""Finds the texts that a host file builds, and the kernel programs among them.

The readings that join the most strings are tried first. A string that none of them makes part of a program is read
alone.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from asspace.workspace import metal
from asspace.workspace.embedded import (
    choices,
    layout,
    lists,
    macros,
    metal_bodies,
    outline,
    pyopencl,
    statements,
    templates,
)
from asspace.workspace.embedded.choices import Piece
from asspace.workspace.embedded.excerpt import Excerpt
from asspace.workspace.embedded.joining import StringReader
from asspace.workspace.embedded.layout import HostCode
from asspace.workspace.embedded.syntaxes import SYNTAXES
from asspace.workspace.kernel_text import CFamilyText

_SIGN = re.compile(
    r"kernel(?:\s+void|\s*\Z)|__(?:kernel|global|local|constant|device__)|threadIdx|get_\w+_id|CLK_|//CL//|"
    + "|".join(metal.CONSTRUCTS)
)
_DECLARATION = re.compile(r"#\s*define|\b(?:typedef|struct|enum|_*constant)\s|\{")
_UNKNOWN_START = re.compile(r"(?:\$\{[^{}]*\})+")
_UNKNOWN_END = re.compile(r"(?:\A|(?<=[;{}\n]))(?<!\$\{)(?:\s*\$\{[^{}]*\})++\s*\Z")


def read(text: str, language: str, definitions: str = "") -> StringReader:
    """Lexes a host file and expands its macros. `definitions` has the `#define` lines of its headers."""
    syntax = SYNTAXES[language]
    lexemes = layout.laid_out(text, syntax)
    if syntax.has_preprocessor or language == "rust":
        lexemes = macros.expand(text, lexemes, syntax, definitions)
    return StringReader(HostCode(lexemes, syntax))


def kernels(reader: StringReader, *, has_builders: bool) -> list[Excerpt]:
    found = _Found()
    for program in pyopencl.kernels(reader) if has_builders else ():
        found.add([templates.with_placeholders(program)])
    built = statements.built_texts(reader, _SIGN)
    found.take(built, _whole)
    found.take(lists.lists_in(reader), _whole)
    found.take(built, _completed)
    found.take(reader.expressions(), _completed)
    return found.in_order()


def declarations(reader: StringReader) -> list[Excerpt]:
    found = _Found(_DECLARATION)
    for series in (
        statements.built_texts(reader, _DECLARATION),
        list(lists.lists_in(reader)),
        list(reader.expressions()),
    ):
        found.take(series, _whole, keep=False)
        found.take(series, lambda text: text if outline.is_declarations(text.text) else None)
    return found.in_order()


def everything(text: str) -> list[Excerpt]:
    """All the texts of a wrapped kernel file, which consists only of strings."""
    opening = re.match(r"\s*(\w+)\s*\(", CFamilyText(text).tokens)
    reader = read(text, "c", f"#define {opening[1]}(...) #__VA_ARGS__" if opening else "")
    return [each for pieces in reader.expressions() for each in _texts(pieces)]


def _texts(pieces: Sequence[Piece]) -> Iterator[Excerpt]:
    for text in choices.texts(pieces):
        yield from templates.renderings(templates.with_placeholders(_trimmed(text)))


def _trimmed(text: Excerpt) -> Excerpt:
    """Drops unknown text at the end. Unknown text at the start is mapped to the first literal instead."""
    end = _UNKNOWN_END.search(text.text, max(0, len(text.text) - 2000))
    if end and outline.ends_statement(text.text[: end.start()]):
        text = text.between(0, end.start())
    start = _UNKNOWN_START.match(text.text)
    if start and text.offsets[0] in text.read_only:
        return text.between(start.end(), len(text.text)).enclosed(start[0], "")
    return text


def _whole(text: Excerpt) -> Excerpt | None:
    return _completed(text) if outline.is_program(text.text) else None


def _completed(text: Excerpt) -> Excerpt | None:
    is_whole = outline.is_cuda(text.text) or outline.is_metal(text.text)
    around = ("", "") if is_whole else outline.completion(text.text) or metal_bodies.completion(text.text)
    return around and text.enclosed(*around)


class _Found:
    def __init__(self, sign: re.Pattern[str] = _SIGN) -> None:
        self._sign = sign
        self._programs: list[Excerpt] = []
        self._covered: set[int] = set()

    def add(self, programs: Sequence[Excerpt], *, keep: bool = True) -> None:
        self._programs += programs if keep else ()
        for program in programs:
            self._covered.update(set(program.offsets) - program.read_only)

    def take(
        self, series: Iterable[Sequence[Piece]], accept: Callable[[Excerpt], Excerpt | None], *, keep: bool = True
    ) -> None:
        """Adds the accepted texts of each series that has kernel code which is not yet part of a program."""
        for pieces in series:
            if any(self._is_new(excerpt) for excerpt in choices.excerpts(pieces)):
                accepted = (accept(text) for text in _texts(pieces) if self._sign.search(text.text))
                self.add([program for program in accepted if program], keep=keep)

    def _is_new(self, excerpt: Excerpt) -> bool:
        return any(excerpt.offsets[sign.start()] not in self._covered for sign in self._sign.finditer(excerpt.text))

    def in_order(self) -> list[Excerpt]:
        return sorted(self._programs, key=lambda program: program.offsets[0])
