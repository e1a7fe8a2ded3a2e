"""The conditions of host code, compared by their spelling, and what assuming some implies about others."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from asspace.workspace.embedded.layout import HostCode

_MAX_NESTING = 20


class HostCondition(NamedTuple):
    """`subject == value`, a `subject` alone, or that all of `parts` hold; or the opposite of one of these."""

    subject: str = ""
    value: str = ""
    parts: tuple[HostCondition, ...] = ()
    is_negated: bool = False

    def __invert__(self) -> HostCondition:
        return self._replace(is_negated=not self.is_negated)


ALWAYS = HostCondition()
Assumptions: TypeAlias = Mapping[HostCondition, bool]
"""The truth value assumed for each condition. The keys are never negated conditions."""


def any_of(conditions: list[HostCondition]) -> HostCondition:
    return conditions[0] if len(conditions) == 1 else ~HostCondition(parts=tuple(~each for each in conditions))


def parse(code: HostCode, start: int, end: int, assignments: Mapping[str, int], nesting: int = 0) -> HostCondition:
    """Parses a condition. `assignments` counts the assignments to each name, since each makes it a new value."""

    def part(start: int, end: int) -> HostCondition:
        return parse(code, start, end, assignments, nesting + 1)

    def spelling(start: int, end: int) -> str:
        return " ".join(each.text + "'" * assignments.get(each.text, 0) for each in code.lexemes[start:end])

    if nesting > _MAX_NESTING:
        return HostCondition(spelling(start, end))
    if len(sides := code.split(start, end, "||", "or")) > 1:
        return any_of([part(*side) for side in sides])
    if len(sides := code.split(start, end, "&&", "and")) > 1:
        return HostCondition(parts=tuple(part(*side) for side in sides))
    if code[start].text != "not" and len(sides := code.split(start, end, "==", "===", "!=", "!==")) == 2:
        is_negated = code[sides[0][1]].text.startswith("!")
        return HostCondition(spelling(*sides[0]), spelling(*sides[1]), is_negated=is_negated)
    if code[start].text in ("!", "not"):
        return ~part(start + 1, end)
    if code[start].text == "(" and code.after(start) == end:
        return part(start + 1, end - 1)
    words = spelling(start, end)
    return {"0": ~ALWAYS, "false": ~ALWAYS, "1": ALWAYS, "true": ALWAYS}.get(words.lower(), HostCondition(words))


def holds(condition: HostCondition, assumed: Assumptions) -> bool | None:
    """Whether a condition holds, or None if that is unknown. A subject equals at most one of its values."""
    if condition.is_negated:
        opposite = holds(~condition, assumed)
        return None if opposite is None else not opposite
    if condition in assumed:
        return assumed[condition]
    if not condition.subject:
        parts = {holds(part, assumed) for part in condition.parts}
        return False if False in parts else None if None in parts else True
    rivals = (other for other, is_true in assumed.items() if is_true and other.subject == condition.subject)
    return False if condition.value and any(other.value for other in rivals) else None


def assuming(condition: HostCondition, assumed: Assumptions) -> Assumptions | None:
    """Adds a condition and what it implies to the assumptions. Returns None if it contradicts them."""
    if (known := holds(condition, assumed)) is not None:
        return assumed if known else None
    extended: Assumptions | None = {**assumed, condition._replace(is_negated=False): not condition.is_negated}
    implied = list(condition.parts)
    if condition.is_negated:
        open_parts = [~part for part in condition.parts if holds(part, assumed) is None]
        implied = open_parts if len(open_parts) == 1 else []
    for part in implied:
        extended = extended and assuming(part, extended)
    return extended
