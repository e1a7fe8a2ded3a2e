"""Symbols, and the symbol table with its nested scopes."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Final, NamedTuple

from asspace.dialects.opencl_types import ENUMS
from asspace.model import spaces
from asspace.model.arithmetic import INT, SCALARS
from asspace.model.diagnostics import Span
from asspace.model.dialects import Dialect
from asspace.model.file_scope import FileScope, Table
from asspace.model.types import UNKNOWN, Type

# Kinds of symbol.
VARIABLE: Final = "variable"
PARAMETER: Final = "parameter"
FUNCTION: Final = "function"
TYPEDEF: Final = "typedef"
ENUMERATOR: Final = "enumerator"
TAG: Final = "tag"

INVALID: Final = Type(UNKNOWN, "<invalid>", space=spaces.UNKNOWN)
"""The type of a construct whose error was reported. Unlike other unknown types, it suppresses the checks of an
enclosing call or list. It is compared by identity, so a copy read from the file scope must be replaced by it."""

STATIC: Final = -1
"""The `depth` of a symbol with static storage."""


class Symbol(NamedTuple):
    """One declaration. Within a function, every use of it shares the same object."""

    kind: str
    name: str
    type: Type
    span: Span | None = None
    depth: int = STATIC
    """The number of block literals around an automatic variable or a parameter."""
    value: int | None = None
    """The value of an enumerator, or of a const variable that is a known integer."""
    space_slots: tuple[tuple[Span, ...], ...] = ()
    """Where an omitted pointee space can be inserted: one entry for a variable, or one for each parameter."""
    kernel: bool = False
    overloads: tuple[Symbol, ...] = ()
    """Every function of this name, if they are `overloadable`."""
    overload: int = 0
    """This function's index in `overloads`."""


_SYMBOLS: Final = Table[Symbol]("")


class SymbolTable(dict[str, Symbol | None]):
    """The symbols that are visible now, in one flat table; None for an undeclared name.

    Tags stand under their keyword, as `struct node`. File scope is read from and written to the unit's `FileScope`.
    """

    def __init__(self, scope: FileScope, prelude: Mapping[str, Symbol]) -> None:
        self._scope = scope
        self._prelude = prelude
        self.hidden: list[dict[str, Symbol | None]] = []
        """For each open scope, the symbols that its names hide."""

    def __missing__(self, name: str) -> Symbol | None:
        symbol = self._scope.get(_SYMBOLS, name) or self._prelude.get(name)
        if symbol and symbol.type == INVALID:
            symbol = symbol._replace(type=INVALID)
        self[name] = symbol
        return symbol

    def declare(self, name: str, symbol: Symbol) -> None:
        if self.hidden:
            self.hidden[-1].setdefault(name, self.get(name))
        else:
            self._scope.set(_SYMBOLS, name, symbol)
        self[name] = symbol

    def declared_here(self, name: str) -> Symbol | None:
        return self[name] if not self.hidden or name in self.hidden[-1] else None

    def enter(self) -> None:
        self.hidden.append({})

    def leave(self) -> None:
        for name, symbol in self.hidden.pop().items():
            if symbol is None:
                del self[name]
            else:
                self[name] = symbol


@cache
def prelude(dialect: Dialect) -> Mapping[str, Symbol]:
    """The types and constants that need no declaration."""
    symbols = {name: Symbol(TYPEDEF, name, type_) for name, type_ in dialect.language.types(dialect).items()}
    if dialect.is_opencl:
        for value, name in enumerate(("false", "true")):
            symbols[name] = Symbol(ENUMERATOR, name, SCALARS["bool"], value=value)
        for enum, members in ENUMS.items():
            symbols |= {f"{enum}_{name}": Symbol(ENUMERATOR, f"{enum}_{name}", INT) for name in members.split()}
    return symbols
