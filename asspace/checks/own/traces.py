"""Turns a pointer's trace into notes. A rule that uses them has a note for each kind of `TraceStep`."""

from asspace.analysis.sites import Pointee, TraceStep
from asspace.checks.engine import Remark

_UNNAMED = {"object": "this object", "pointer": "this pointer", "assign": "this object"}


def name_of(step: TraceStep) -> str:
    """How a message refers to the subject of a trace step."""
    if step.kind == "try" or " " in step.name:
        return step.name
    return f"'{step.name}'" if step.name else _UNNAMED.get(step.kind, "a block")


def remarks(found: Pointee | None) -> list[Remark]:
    if found is None:
        return []
    return [
        Remark(step.kind, step.span, {"name": name_of(step), "space": found.space}, trace=True) for step in found.trace
    ]


def shape_of(group: tuple[int, ...]) -> str:
    used = max((dimension for dimension, size in enumerate(group) if size > 1), default=0)
    return "x".join(map(str, group[: used + 1]))
