"""Metal's attributes and library functions, read from metal.toml."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Final

from asspace import dialects

_DATA: Final = dialects.read_table("metal")

ROOT: Final = ("metal",)
NAMESPACES: Final = (ROOT, *((*ROOT, name) for name in _DATA["namespaces"]))
HANDLES: Final = re.compile(_DATA["handles"])
TENSOR_NAMESPACE: Final = ("mpp", "tensor_ops")
TENSOR_OPERATIONS: Final[list[str]] = _DATA["tensor_operations"]
NARROW_SCOPES: Final[list[str]] = _DATA["narrow_scopes"]
POSITIONS: Final[dict[str, str]] = _DATA["positions"]
INDEXES: Final[dict[str, str]] = _DATA["indexes"]
QUADS: Final[dict[str, str]] = _DATA["quads"]
MEM_FLAGS: Final[dict[str, int]] = _DATA["mem_flags"]
_FUNCTIONS: Final[dict[str, str]] = _DATA["functions"]


@lru_cache(maxsize=4096)
def effect_of(function: str) -> str | None:
    """What a function of the library does, or None if the library has none of that name."""
    return next((effect for pattern, effect in _FUNCTIONS.items() if re.fullmatch(pattern, function)), None)
