"""The words for the witness of a finding of the work-group analysis."""

from collections.abc import Iterator, Sequence

from asspace.analysis.sites import AccessTrace, Assumption
from asspace.checks.engine import Remark
from asspace.checks.own.traces import name_of, shape_of


def element_name(buffer: str, indexes: Sequence[int] | None) -> str:
    if indexes is None:
        return f"an element of '{buffer}'"
    return "'" + buffer + "".join(f"[{index}]" for index in indexes) + "'"


def assumed(assumptions: Sequence[Assumption], kernel: str) -> Iterator[Remark]:
    for kind, value, name in dict.fromkeys(assumptions):
        written = name.removeprefix("the host's ").rstrip("'")  # Primes only tell the host's namesakes apart.
        shown = written if written.startswith("the ") else f"'{written}'"
        arguments = {"value": shape_of(value) if isinstance(value, tuple) else value, "name": shown, "kernel": kernel}
        yield Remark(f"assumes-{kind}", None, arguments | {"argument": written})


def item_name(ids: tuple[int, ...], shape: tuple[int, ...]) -> str:
    used = [dimension for dimension, size in enumerate(shape) if size > 1]
    return f"({', '.join(map(str, ids[: used[-1] + 1]))})" if len(used) > 1 else str(ids[used[0] if used else 0])


def verb_of(mode: str) -> str:
    return {"atomic read": "atomically reads", "atomic write": "atomically updates"}.get(mode, mode + "s")


def calls_to(trace: AccessTrace) -> Iterator[Remark]:
    return (Remark("call", call.span, {"name": name_of(call)}, trace=True) for call in reversed(trace.calls))
