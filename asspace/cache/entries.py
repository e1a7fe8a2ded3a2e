"""What is remembered of one reading of a header: what it depended on, and what it did."""

from __future__ import annotations

from typing import Any, NamedTuple

from asspace.cache.names import Cell
from asspace.model.diagnostics import Gap, Span
from asspace.preprocess.macros import Definition
from asspace.workspace.files import Dependencies


class Needs(NamedTuple):
    """Wherever all of this holds, the header reads the same."""

    dependencies: Dependencies
    spellings: dict[str, str]
    """Of the macros that were looked at. Where they are defined does not matter, unless they are `pinned`."""
    pinned: dict[str, Definition]
    """The macros into whose definitions a result points."""
    not_macros: frozenset[str]
    names: dict[str, Cell]
    not_names: frozenset[str]


class Effects(NamedTuple):
    defined: dict[str, Definition]
    undefined: tuple[str, ...]
    names: dict[str, Cell]
    outputs: tuple[Any, ...]
    """What the consumer made of each part."""
    waiting: tuple[Any, ...]
    """What the consumer could not finish within the header."""
    gaps: tuple[Gap, ...]
    dormant: tuple[Gap, ...]
    inclusions: tuple[tuple[str, Span | None], ...]
    taken: tuple[tuple[str, str], ...]
    refused: tuple[tuple[str, str], ...]
    work: int
    height: int
    """How much deeper the includes went."""


class Entry(NamedTuple):
    needs: Needs
    effects: Effects

    def to_json(self) -> object:
        from asspace.cache import codec

        needs, effects = self
        return {
            "dependencies": needs.dependencies,
            "spellings": needs.spellings,
            "pinned": needs.pinned,
            "not_macros": sorted(needs.not_macros),
            "read": {name: cell.fingerprint() for name, cell in needs.names.items()},
            "not_names": sorted(needs.not_names),
            "defined": effects.defined,
            "undefined": effects.undefined,
            "written": {name: (cell.fingerprint(), cell.text()) for name, cell in effects.names.items()},
            "rest": codec.encode(effects[3:]),
        }

    @staticmethod
    def from_json(data: Any) -> Entry:
        from asspace.cache import codec

        needs = Needs(
            data["dependencies"],
            data["spellings"],
            _definitions(data["pinned"]),
            frozenset(data["not_macros"]),
            {name: Cell(None, fingerprint) for name, fingerprint in data["read"].items()},
            frozenset(data["not_names"]),
        )
        written = {name: Cell(None, fingerprint, text) for name, (fingerprint, text) in data["written"].items()}
        effects = Effects(_definitions(data["defined"]), tuple(data["undefined"]), written, *codec.decode(data["rest"]))
        return Entry(needs, effects)


def _definitions(data: dict[str, Any]) -> dict[str, Definition]:
    return {
        name: (spelling, file, tuple(map(tuple, anchors)), placeholders)
        for name, (spelling, file, anchors, placeholders) in data.items()
    }
