"""Decides whether a C++ section would find the same things outside itself in another unit.

Another build of a header is parsed anew if any of its text differs. Its other declarations then still have the very
same tokens, and stand for the earlier ones.
"""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asspace.frontends.cxx.context.state import SectionState, Surroundings
    from asspace.frontends.cxx.syntax.declared import Declared


class Lookups:
    """What the check of a section looked up, with the answers."""

    def __init__(self, state: SectionState) -> None:
        self._dialect = state.dialect
        self._has_written_spaces = state.surroundings.has_written_spaces
        self._names = {name: found for name, found in state.asked.items() if found}
        self._not_names = state.asked.keys() - self._names.keys()
        self._involvements = state.asked_involvements
        self._namespaces = {key for key, found in state.asked_namespaces.items() if found}
        self._not_namespaces = state.asked_namespaces.keys() - self._namespaces

    def hold_for(self, state: SectionState) -> bool:
        unit = state.surroundings
        if not (
            self._dialect == state.dialect
            and self._has_written_spaces == unit.has_written_spaces
            and unit.names.keys().isdisjoint(self._not_names)
            and self._namespaces <= unit.namespaces
            and self._not_namespaces.isdisjoint(unit.namespaces)
        ):
            return False
        is_identical = self._names.items() <= unit.names.items()
        return (is_identical and self._involvements.items() <= unit.involvements.items()) or self._hold_for_twins(state)

    def _hold_for_twins(self, state: SectionState) -> bool:
        """Whether the lookups hold for twins: the declarations that stand for the earlier ones in another build.

        Twins must be grouped and ordered as the originals were, and concern address spaces as much.
        """
        unit = state.surroundings
        if (twins := self._twins(unit)) is None:
            return False
        # A section uses its own declarations without looking them up.
        twins |= {each: each for each in state.outline.declarations if each.kind != "using"}
        by_outline: dict[object, list[Declared]] = {}
        for declared in sorted(twins, key=lambda each: each.order[1]):
            by_outline.setdefault(declared.order[0], []).append(declared)
        successors = {outline: twins[found[0]].order[0] for outline, found in by_outline.items()}
        if len(set(successors.values())) < len(successors) or not self._involvements.keys() <= successors.keys():
            return False
        for outline, found in by_outline.items():
            orders = [twins[each].order for each in found]
            if not all(one[0] is other[0] and one[1] <= other[1] for one, other in pairwise(orders)):
                return False
            if involvement := self._involvements.get(outline):
                changed = involvement.differences(unit.involvements[successors[outline]])
                if changed and not all(changed.isdisjoint(each.words) for each in found):
                    return False
        return True

    def _twins(self, unit: Surroundings) -> dict[Declared, Declared] | None:
        """Maps each declaration that was found to the one now found in its place. Returns None if any has changed."""
        twins: dict[Declared, Declared] = {}
        for name, found in self._names.items():
            now = unit.names.get(name, ())
            if len(now) != len(found) or not all(map(_are_twins, found, now)):
                return None
            twins.update(pair for pair in zip(found, now, strict=True) if pair[0].kind != "using")
        return twins


def _are_twins(one: Declared, other: Declared) -> bool:
    """Whether two declarations are equal, or have the very same token objects in the same namespace and row."""
    is_alike = (one.namespace, one.node.row) == (other.namespace, other.node.row)
    return one == other or (is_alike and one.node.text.tokens == other.node.text.tokens)
