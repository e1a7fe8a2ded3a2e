"""Text whose pieces depend on the host's conditions, and the few texts that together show every piece.

Each text assumes only the conditions that lead to one piece. Other conditions may be tied to those in ways that the
code does not show, so their pieces must not give rise to a finding. Whole statements are replaced by unknown ones.
Anything smaller is needed for the syntax, so one alternative is taken, with its address spaces made unknown.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from asspace.workspace.embedded import outline, templates
from asspace.workspace.embedded.conditions import ALWAYS, Assumptions, HostCondition, assuming
from asspace.workspace.embedded.excerpt import Excerpt

_MAX_TEXTS = 200
_SPACE = re.compile(r"(?<![\w${])(?:__)?(?:global|local|constant|private|generic)\b|\bCLK_\w+_MEM_FENCE\b")
_OPEN_INITIALISER = re.compile(r"\[\s*\][^;=]{0,100}=\s*\{(?:[^;]*?(?:[,{]|(?P<last>[^\s,{;])))??\s*\Z")
"""Matches inside the initialiser of an array that takes its length from it. `last` is set unless an item may follow."""
_DECLARATION = re.compile(r"[\s,(]*(?=(?:[\w${}.]+\s+)*[\w${}.]+\s*\*)")


class Alternative(NamedTuple):
    condition: HostCondition
    pieces: Sequence[Piece]


class HostChoice(NamedTuple):
    """A choice by the host, which takes the first alternative whose condition holds, if any does."""

    alternatives: Sequence[Alternative]


class Restart(NamedTuple):
    """Marks the start of a new text, as when a variable is assigned."""


class SideEffect(NamedTuple):
    """A call that may add to the text, or the further rounds of a loop."""

    start: int
    end: int
    receiver: str = ""
    adds_statements: bool = True
    """False for a loop, whose further rounds repeat statements that are known but may lengthen an initialiser list."""


Piece: TypeAlias = Excerpt | HostChoice | Restart | SideEffect


def excerpts(pieces: Sequence[Piece]) -> Iterator[Excerpt]:
    """All the excerpts among the pieces, including those of every alternative."""
    for piece in pieces:
        if isinstance(piece, Excerpt):
            yield piece
        elif isinstance(piece, HostChoice):
            for alternative in piece.alternatives:
                yield from excerpts(alternative.pieces)


def rewritten(pieces: Sequence[Piece], rewrite: Callable[[Excerpt], Excerpt]) -> list[Piece]:
    def each(piece: Piece) -> Piece:
        if isinstance(piece, HostChoice):
            return HostChoice(
                [Alternative(condition, rewritten(own, rewrite)) for condition, own in piece.alternatives]
            )
        return rewrite(piece) if isinstance(piece, Excerpt) else piece

    return [each(piece) for piece in pieces]


def texts(pieces: Sequence[Piece]) -> list[Excerpt]:
    found: dict[tuple[str, tuple[int, ...]], Excerpt] = {}
    shown: set[int] = set()
    count = 0
    for alternative, assumed in [*_paths(pieces, {}), (None, {})]:
        if count < _MAX_TEXTS and (id(alternative) not in shown if alternative else not count):
            count += 1
            rendering = _Rendering(assumed, shown)
            rendering.add(pieces)
            found |= {
                (text.text, tuple(text.offsets)): text for text in map(Excerpt.join, rendering.texts) if text.text
            }
    return list(found.values())


def _paths(pieces: Sequence[Piece], assumed: Assumptions) -> Iterator[tuple[Alternative, Assumptions]]:
    """Yields each alternative with text and the assumptions that reach it. Inner ones go first, and cover outer."""
    for choice in (piece for piece in pieces if isinstance(piece, HostChoice)):
        for alternative, own in _possible(choice, assumed):
            yield from _paths(alternative.pieces, own)
            if any(excerpts(alternative.pieces)):
                yield alternative, own


def _possible(choice: HostChoice, assumed: Assumptions) -> Iterator[tuple[Alternative, Assumptions]]:
    for alternative in (*choice.alternatives, Alternative(ALWAYS, ())):
        if (own := assuming(alternative.condition, assumed)) is not None:
            yield alternative, own
        if (rest := assuming(~alternative.condition, assumed)) is None:
            return
        assumed = rest


def _plain(pieces: Sequence[Piece]) -> str:
    """The text of the pieces when every choice takes its first alternative."""

    def each(piece: Piece) -> str:
        if isinstance(piece, HostChoice):
            return _plain(piece.alternatives[0].pieces)
        return piece.text if isinstance(piece, Excerpt) else ""

    return "".join(map(each, pieces))


def _is_open(code: str) -> bool:
    return code.count("{") > code.count("}")


class _Rendering:
    def __init__(self, assumed: Assumptions, shown: set[int]) -> None:
        self.texts: list[list[Excerpt]] = [[]]
        self._assumed, self._guessed, self._shown = assumed, assumed, shown

    def add(self, pieces: Sequence[Piece], *, is_guess: bool = False) -> None:
        for piece in pieces:
            if isinstance(piece, Excerpt):
                self.texts[-1].append(piece.rewrite(_SPACE, lambda _: templates.placeholder()) if is_guess else piece)
            elif isinstance(piece, HostChoice):
                self._choose(piece, is_guess)
            elif isinstance(piece, Restart):
                self.texts.append([])
            elif (items := _OPEN_INITIALISER.search(self._latest_text())) and _is_open(items[0]):
                unknown = templates.placeholder()
                self._add_unknown(piece.start, piece.end, f", {unknown}" if items["last"] else f" {unknown},")
            elif piece.adds_statements and self.texts[-1] and self._is_between_statements():
                self._add_unknown(piece.start, piece.end, f" {templates.UNKNOWN_STATEMENTS}\n")

    def _choose(self, choice: HostChoice, is_guess: bool) -> None:
        possible = [alternative for alternative, _ in _possible(choice, self._assumed)]
        if len(possible) == 1:
            if not is_guess:
                self._shown.add(id(possible[0]))
            self.add(possible[0].pieces, is_guess=is_guess)
            return
        written = [text for each in possible for text in excerpts(each.pieces) if text.text]
        restarts = any(isinstance(piece, Restart) for each in possible for piece in each.pieces)
        if restarts:
            self.texts.append([])
        if not written:
            return
        start, end = written[0].offsets[0] - 1, written[0].offsets[0]
        plain = [_plain(each.pieces) for each in possible]
        if self._is_between_statements() and all(map(outline.is_whole_statements, plain)):
            self._add_unknown(start, end, f" {templates.UNKNOWN_STATEMENTS}\n")
        elif all(re.fullmatch(r"\s*\w*\s*", text) for text in plain) and not re.search(
            r"\b(?:else|do)\b", " ".join(plain)
        ):
            self._add_unknown(start, end, re.sub(r"\w+", templates.placeholder(), max(plain, key=len)))
        else:
            self._guess(choice, has_spaces=any(map(_SPACE.search, plain)))

    def _guess(self, choice: HostChoice, *, has_spaces: bool) -> None:
        possible = list(_possible(choice, self._guessed))
        if not possible:
            return
        alternative, self._guessed = max(possible, key=lambda each: len(_SPACE.findall(_plain(each[0].pieces))))
        pieces, text = alternative.pieces, _plain(alternative.pieces)
        declaration = _DECLARATION.match(text) if has_spaces and not _SPACE.search(text) else None
        if declaration and isinstance(first := pieces[0], Excerpt):
            rest = first.between(declaration.end(), len(first.text)).enclosed(f" {templates.placeholder()} ", "")
            pieces = [first.between(0, declaration.end()), rest, *pieces[1:]]
        self.add(pieces, is_guess=True)

    def _add_unknown(self, start: int, end: int, text: str) -> None:
        is_repeated = templates.UNKNOWN_STATEMENTS in text and self.texts[-1] and self.texts[-1][-1].text == text
        if not is_repeated:
            self.texts[-1].append(Excerpt.invented(start, end, text))

    def _is_between_statements(self) -> bool:
        return outline.ends_statement(self._latest_text())

    def _latest_text(self) -> str:
        return "".join(part.text for part in self.texts[-1][-30:])
