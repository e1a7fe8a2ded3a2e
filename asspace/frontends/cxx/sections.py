"""Groups the preprocessor's output into sections of whole declarations, and says what each can see."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence

from asspace.frontends.cxx.context.involvement import Involvement, Vocabulary
from asspace.frontends.cxx.context.state import Surroundings
from asspace.frontends.cxx.libraries import library_of
from asspace.frontends.cxx.syntax.declared import Declared, Path
from asspace.frontends.cxx.syntax.outline import Key, Outline, unpaired_braces
from asspace.frontends.cxx.syntax.parser import Node
from asspace.model.diagnostics import Span
from asspace.model.dialects import Dialect
from asspace.model.tokens import Source, Token


class Chunk:
    """The tokens between two places where a header begins or ends."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = tokens
        self.closed, self.opened = unpaired_braces(tokens)
        self._macros: set[str] | None = None

    def macros(self) -> set[str]:
        if self._macros is None:
            self._macros = set()
            for token in {token.origin[0][0] for token in self.tokens if token.origin}:
                self._macros.add(token.value)
                while token.origin:
                    token = token.origin[0][0]
                    self._macros.add(token.value)
        return self._macros


def grammar_of(dialect: Dialect) -> Hashable:
    """Dialects that agree in this make the same section of the same tokens. A library has one set of keywords."""
    return dialect.language.library, dialect.wrappers


class Section:
    """A chunk, and those that follow it until no brace but a namespace's is open."""

    def __init__(
        self,
        chunks: Sequence[Chunk],
        dialect: Dialect,
        namespaces: tuple[Path, ...],
        parse: Callable[[Sequence[Token]], Node],
    ) -> None:
        self.outline = Outline([token for chunk in chunks for token in chunk.tokens], parse, namespaces)
        self._vocabulary = Vocabulary(self.outline.declarations, library_of(dialect))
        self._wrappers = {each.name.rpartition("::")[2]: 0 for each in dialect.wrappers if each.kind != "space"}
        self._involvements: dict[Hashable, Involvement] = {}

    def involvement(self, distances: Mapping[str, int], launchers: set[str]) -> Involvement:
        words = self.outline.words
        used = {name: distances[name] for name in distances.keys() & words} | self._wrappers
        key = (frozenset(used.items()), words & launchers)
        if key not in self._involvements:
            self._involvements[key] = Involvement(self._vocabulary, used, key[1])
        return self._involvements[key]


def group(chunks: Sequence[Chunk], parse: Callable[[Sequence[Chunk], tuple[Path, ...]], Section]) -> Iterator[Section]:
    chunks = [chunk for chunk in chunks if chunk.tokens]
    namespaces: tuple[Path, ...] = ((),)
    are_namespaces: tuple[bool, ...] = ()
    start = 0
    for end, chunk in enumerate(chunks, 1):
        are_namespaces = are_namespaces[: max(0, len(are_namespaces) - chunk.closed)] + chunk.opened
        if all(are_namespaces) or end == len(chunks):
            section = parse(chunks[start:end], namespaces)
            yield section
            start, namespaces = end, section.outline.paths


def with_surroundings(
    sections: Iterable[Section], source: Source, probe: int | None, read: Callable[[str], str]
) -> Iterator[tuple[Section, Surroundings]]:
    """Each section sees its own declarations and earlier ones. Its `Surroundings` are updated in place for the next."""

    def text(span: Span) -> str:
        return (source.text if span.file == source.file else read(span.file))[span.start : span.end]

    def position(token: Token) -> str:
        before = text(Span(token.file, 0, token.start))
        column = len(before.rpartition("\n")[2].encode("utf-8", "surrogateescape")) + 1
        return f"{token.file}:{before.count(chr(10)) + 1}:{column}"

    names: dict[Key, tuple[Declared, ...]] = {}
    namespaces: set[tuple[Path, str]] = set()
    involvements: dict[object, Involvement] = {}
    distances: dict[str, int] = {}
    launchers: set[str] = set()
    has_written_spaces = False
    for section in sections:
        outline = section.outline
        names |= {name: _joined(names[name], own) if name in names else own for name, own in outline.names.items()}
        namespaces |= outline.namespaces
        involvements[outline] = involvement = section.involvement(distances, launchers)
        distances |= involvement.distances
        launchers |= involvement.launchers
        has_written_spaces |= outline.has_written_spaces
        at = (source.file, probe) if probe is not None and any(f.file == source.file for f in outline.checked) else None
        yield section, Surroundings(names, involvements, namespaces, has_written_spaces, position, text, at)


def _joined(earlier: tuple[Declared, ...], later: tuple[Declared, ...]) -> tuple[Declared, ...]:
    return earlier + tuple(declared for declared in later if declared.kind != "using" or declared not in earlier)
