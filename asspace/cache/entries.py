"""A cache entry for one inclusion of a header: its inputs and its effects."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Generic, NamedTuple

from asspace.cache import codec
from asspace.cache.scope import Cell
from asspace.model.diagnostics import Gap, Span
from asspace.preprocess.macros import Definition
from asspace.preprocess.parts import Output
from asspace.workspace.files import Dependencies

if TYPE_CHECKING:
    from asspace.ir.graph import Body


class HeaderInputs(NamedTuple):
    """Everything that a header read. Wherever all of it is the same, the header gives the same results."""

    dependencies: Dependencies
    spellings: dict[str, str]
    """The text of each macro that was read. Where it is defined matters only if it is `pinned`."""
    pinned: dict[str, Definition]
    """The macros whose position matters, because a result points into their definition."""
    not_macros: frozenset[str]
    names: dict[str, Cell]
    not_names: frozenset[str]


class HeaderEffects(NamedTuple, Generic[Output]):
    defined: dict[str, Definition]
    undefined: tuple[str, ...]
    names: dict[str, Cell]
    outputs: tuple[Output, ...]
    deferred: tuple[Body, ...]
    gaps: tuple[Gap, ...]
    disabled_includes: tuple[Gap, ...]
    inclusions: tuple[tuple[str, Span | None], ...]
    taken: tuple[tuple[str, str], ...]
    refused: tuple[tuple[str, str], ...]
    work: int
    height: int
    """The depth of the includes nested below the header."""


class HeaderEntry(NamedTuple, Generic[Output]):
    inputs: HeaderInputs
    effects: HeaderEffects[Output]

    def to_json(self) -> object:
        inputs, effects = self
        return {
            "dependencies": inputs.dependencies,
            "spellings": inputs.spellings,
            "pinned": inputs.pinned,
            "not_macros": sorted(inputs.not_macros),
            "read": {name: cell.fingerprint() for name, cell in inputs.names.items()},
            "not_names": sorted(inputs.not_names),
            "defined": effects.defined,
            "undefined": effects.undefined,
            "written": {name: (cell.fingerprint(), cell.text()) for name, cell in effects.names.items()},
            "rest": codec.encode(effects[3:]),
        }

    @staticmethod
    def from_json(data: Any) -> HeaderEntry[Output]:
        inputs = HeaderInputs(
            data["dependencies"],
            data["spellings"],
            _definitions(data["pinned"]),
            frozenset(data["not_macros"]),
            {name: Cell(None, fingerprint) for name, fingerprint in data["read"].items()},
            frozenset(data["not_names"]),
        )
        written = {name: Cell(None, fingerprint, text) for name, (fingerprint, text) in data["written"].items()}
        macros = _definitions(data["defined"]), tuple(data["undefined"])
        return HeaderEntry(inputs, HeaderEffects(*macros, written, *codec.decode(data["rest"])))


def _definitions(data: dict[str, Any]) -> dict[str, Definition]:
    return {
        name: (spelling, file, tuple(map(tuple, anchors)), placeholders)
        for name, (spelling, file, anchors, placeholders) in data.items()
    }
