"""Checks one unit of C++, a run of tokens at a time.

A header's run is the same object in every unit that expands it alike, so it is parsed once. It is checked again
only where one of the names that its check asked about has other declarations.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Final, NamedTuple
from weakref import WeakKeyDictionary

from asspace.analysis.driver import analyse
from asspace.checks.engine import Engine
from asspace.frontends.cxx import reader
from asspace.frontends.cxx.declared import Declared, Path
from asspace.frontends.cxx.involvement import Involvement
from asspace.frontends.cxx.outline import Key, Outline, unpaired_braces
from asspace.frontends.cxx.session import Session, Surroundings
from asspace.model.diagnostics import Diagnostic, Gap, Span
from asspace.model.dialects import Dialect
from asspace.model.file_scope import FileScope
from asspace.model.tokens import Run, Source, Token
from asspace.model.units import Options, UnitResult
from asspace.workspace.files import Files

_MOST_VARIANTS: Final = 16


class _Verdict(NamedTuple):
    diagnostics: Sequence[Diagnostic]
    gaps: Sequence[Gap]
    claims: frozenset[Span]
    decided: frozenset[Span]
    hover: tuple[str, ...]


class _Premises(NamedTuple):
    """What a verdict rests on, besides its own tokens."""

    has_spaces: bool
    present: Mapping[Key, tuple[Declared, ...]]
    absent: frozenset[Key]
    involvements: Mapping[object, Involvement]
    namespaces: frozenset[tuple[Path, str]]
    no_namespaces: frozenset[tuple[Path, str]]

    @staticmethod
    def of(session: Session) -> _Premises:
        return _Premises(
            session.surroundings.has_spaces,
            {name: found for name, found in session.asked.items() if found},
            frozenset(name for name, found in session.asked.items() if not found),
            session.asked_involvements,
            frozenset(key for key, found in session.asked_namespaces.items() if found),
            frozenset(key for key, found in session.asked_namespaces.items() if not found),
        )

    def hold_in(self, unit: Surroundings) -> bool:
        return (
            self.has_spaces == unit.has_spaces
            and self.present.items() <= unit.names.items()
            and unit.names.keys().isdisjoint(self.absent)
            and self.involvements.items() <= unit.involvements.items()
            and self.namespaces <= unit.namespaces
            and self.no_namespaces.isdisjoint(unit.namespaces)
        )


class _Piece:
    """Whole declarations: a run, and those that follow it until no brace but a namespace's is open."""

    def __init__(self, runs: Sequence[Run], dialect: Dialect, paths: tuple[Path, ...]) -> None:
        self.dialect, self.context = dialect, (dialect, paths, runs[1:])
        self.outline = Outline([token for run in runs for token in run.tokens], dialect, paths)
        self.checked, self.skipped = _by_file(self.outline.checked), _by_file(self.outline.skipped)
        self._involvements: dict[Hashable, Involvement] = {}
        self._verdicts: deque[tuple[_Premises, _Verdict]] = deque(maxlen=_MOST_VARIANTS)

    def involvement(self, distances: Mapping[str, int], launchers: set[str]) -> Involvement:
        words = self.outline.words
        used = {name: distance for name, distance in distances.items() if name in words}
        key = (frozenset(used.items()), words & launchers)
        if key not in self._involvements:
            self._involvements[key] = Involvement(self.outline.declarations, used, key[1])
        return self._involvements[key]

    def verdict(self, unit: Surroundings) -> _Verdict:
        for premises, verdict in self._verdicts if unit.probe is None else ():
            if premises.hold_in(unit):
                return verdict
        engine = Engine(self.dialect)
        session = Session(self.outline, unit, self.dialect, engine.judge)
        gaps = reader.read(session)
        claims = reader.Claims(session, set(), set())
        points_to = analyse(reader.worth_analysing(session), FileScope(), self.dialect, claims.judge, final=True).hover
        hover = tuple(filter(None, (session.hover, points_to)))
        verdict = _Verdict(engine.take(), gaps, frozenset(claims.made), frozenset(claims.decided), hover)
        if unit.probe is None:
            self._verdicts.appendleft((_Premises.of(session), verdict))
        return verdict


_PIECES: Final[WeakKeyDictionary[Run, _Piece]] = WeakKeyDictionary()
_BRACES: Final[WeakKeyDictionary[Run, tuple[int, tuple[bool, ...]]]] = WeakKeyDictionary()


def check_cxx_unit(source: Source, options: Options, runs: Sequence[Run]) -> UnitResult:
    pieces = list(_pieces(runs, Dialect.of(options.standard, options.extensions, options.target)))
    verdicts = list(_verdicts(pieces, source, options))
    decided = frozenset().union(*(verdict.decided for verdict in verdicts))
    return UnitResult(
        options.standard,
        _distinct([diagnostic for verdict in verdicts for diagnostic in verdict.diagnostics]),
        tuple(
            gap for piece, verdict in zip(pieces, verdicts, strict=True) for gap in (*piece.outline.gaps, *verdict.gaps)
        ),
        _merged([piece.checked for piece in pieces]),
        _merged([piece.skipped for piece in pieces]),
        (),
        tuple(sorted(decided)),
        tuple(sorted(frozenset().union(*(verdict.claims for verdict in verdicts)) - decided)),
        next((verdict.hover for verdict in verdicts if verdict.hover), ()),
    )


def _verdicts(pieces: Sequence[_Piece], source: Source, options: Options) -> Iterator[_Verdict]:
    """Each piece sees its own declarations and those before it."""
    names: dict[Key, tuple[Declared, ...]] = {}
    namespaces: set[tuple[Path, str]] = set()
    involvements: dict[object, Involvement] = {}
    distances: dict[str, int] = {}
    launchers: set[str] = set()
    has_spaces = False
    for piece in pieces:
        outline = piece.outline
        names |= {name: _joined(names[name], own) if name in names else own for name, own in outline.names.items()}
        namespaces |= outline.namespaces
        involvements[outline] = involvement = piece.involvement(distances, launchers)
        distances |= involvement.distances
        launchers |= involvement.launchers
        has_spaces |= outline.has_spaces
        probe = None if options.probe is None or source.file not in piece.checked else (source.file, options.probe)
        yield piece.verdict(
            Surroundings(names, involvements, namespaces, has_spaces, partial(_position, source), probe)
        )


def _joined(earlier: tuple[Declared, ...], later: tuple[Declared, ...]) -> tuple[Declared, ...]:
    return earlier + tuple(declared for declared in later if declared.kind != "using" or declared not in earlier)


def _pieces(runs: Sequence[Run], dialect: Dialect) -> Iterator[_Piece]:
    paths: tuple[Path, ...] = ((),)
    are_namespaces: tuple[bool, ...] = ()
    start = 0
    for end, run in enumerate(runs, 1):
        if run not in _BRACES:
            _BRACES[run] = unpaired_braces(run.tokens)
        closed, opened = _BRACES[run]
        are_namespaces = are_namespaces[: max(0, len(are_namespaces) - closed)] + opened
        if all(are_namespaces) or end == len(runs):
            piece = _PIECES.get(runs[start])
            if piece is None or piece.context != (dialect, paths, runs[start + 1 : end]):
                piece = _PIECES[runs[start]] = _Piece(runs[start:end], dialect, paths)
            yield piece
            start, paths = end, piece.outline.paths


def _distinct(diagnostics: Sequence[Diagnostic]) -> tuple[Diagnostic, ...]:
    """A fault in a template or a helper is found again by each instance that has it."""
    distinct: dict[tuple[Span, str], Diagnostic] = {}
    for diagnostic in diagnostics:
        distinct.setdefault((diagnostic.span, diagnostic.message), diagnostic)
    return tuple(distinct.values())


def _by_file(spans: Sequence[Span]) -> dict[str, list[int]]:
    offsets: dict[str, list[int]] = {}
    for span in spans:
        offsets.setdefault(span.file, []).append(span.start)
    return offsets


def _merged(parts: Sequence[Mapping[str, list[int]]]) -> dict[str, list[int]]:
    merged: dict[str, list[int]] = {}
    for part in parts:
        for file, offsets in part.items():
            merged.setdefault(file, []).extend(offsets)
    return merged


def _position(source: Source, token: Token) -> str:
    text = source.text if token.file == source.file else Files().source(token.file).text
    line = text[text.rfind("\n", 0, token.start) + 1 : token.start]
    return f"{token.file}:{text.count(chr(10), 0, token.start) + 1}:{len(line.encode('utf-8', 'surrogateescape')) + 1}"
