"""Turns the way that a pointer took into notes. A rule that uses them has a note for each kind of `Hop`."""

from asspace.analysis.sites import Hop, Pointee
from asspace.checks.engine import Remark

_UNNAMED = {"object": "this object", "pointer": "this pointer", "assign": "this object"}


def name_of(hop: Hop) -> str:
    """How a message calls what a hop names."""
    if hop.kind == "try" or " " in hop.name:
        return hop.name
    return f"'{hop.name}'" if hop.name else _UNNAMED.get(hop.kind, "a block")


def remarks(found: Pointee | None) -> list[Remark]:
    if found is None:
        return []
    return [Remark(hop.kind, hop.span, {"name": name_of(hop), "space": found.space}, trace=True) for hop in found.trace]
