"""What every region holds at one moment.

Each block starts from a copy, so copies share pages of regions until one of them writes. That keeps copying and
joining cheap in a function with thousands of variables.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Final, TypeAlias

from asspace.analysis.pointers import targets as pointers
from asspace.analysis.pointers.targets import MAX_PATH, NOTHING, UNKNOWN, Contents, Input, Region, Target
from asspace.ir.graph import Slot, Static

_Page: TypeAlias = dict[Region, Contents]

_PAGE: Final = 64
_OUTER: Final = -1
"""The page of all the regions that are not the function's own variables."""


def _page_of(region: Region) -> int:
    return region.number // _PAGE if type(region) is Slot else _OUTER


def _untouched(region: Region) -> Contents:
    if pointers.is_inherited(region):
        return pointers.input_of(region)
    return UNKNOWN if type(region) is Static and not region.is_fresh else NOTHING


class Joins:
    """Remembers joins by the identity of their operands, since nested loops make the same ones again and again."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], tuple[Contents, Contents, Contents]] = {}
        """Each join is kept with its operands, so that no other object gets their ids."""

    def of(self, one: Contents, other: Contents) -> Contents:
        key = id(one), id(other)
        if key not in self._known:
            self._known[key] = pointers.join(one, other), one, other
        return self._known[key][0]


def _grown(mine: _Page, theirs: _Page, number: int, joins: Joins) -> _Page:
    """The regions of a page to which another path adds something. A variable that is not yet set adds nothing."""
    grown = {}
    for region in mine | theirs if number == _OUTER else theirs:
        old, new = mine.get(region), theirs.get(region)
        if old is not new:
            old, new = old or _untouched(region), new or _untouched(region)
            if (joined := new if old is NOTHING else joins.of(old, new)) is not old:
                grown[region] = joined
    return grown


class Memory:
    def __init__(self) -> None:
        self._pages: dict[int, _Page] = {_OUTER: {}}

    def copy(self) -> Memory:
        twin = Memory()
        twin._pages = self._pages.copy()
        return twin

    def __getitem__(self, region: Region) -> Contents:
        page = self._pages.get(_page_of(region))
        return (page and page.get(region)) or _untouched(region)

    def __setitem__(self, region: Region, contents: Contents) -> None:
        number = _page_of(region)
        self._pages[number] = {**self._pages.get(number, {}), region: contents}

    def __iter__(self) -> Iterator[tuple[Region, Contents]]:
        for page in list(self._pages.values()):
            yield from page.items()

    def outer(self) -> Iterable[tuple[Region, Contents]]:
        """The regions that have been stored to, other than the function's own variables."""
        return self._pages[_OUTER].items()

    def absorb(self, other: Memory, joins: Joins) -> bool:
        """Joins another path's memory into this one, and says whether that added anything."""
        changed = False
        for number, theirs in other._pages.items():
            if (mine := self._pages.get(number, {})) is not theirs and (grown := _grown(mine, theirs, number, joins)):
                self._pages[number] = mine | grown if mine or number == _OUTER else theirs
                changed = True
        return changed

    def load(self, address: Iterable[Target]) -> Contents:
        return pointers.join_all(
            [
                UNKNOWN if target.region is None else pointers.read(self[target.region], target.path)
                for target in address
            ]
        )

    def store(self, address: tuple[Target, ...], value: Contents) -> None:
        for target in address:
            if (region := target.region) is not None:
                surely = len(address) == 1 and not (type(region) is Input and None in region.path)
                stored = pointers.clipped(value, MAX_PATH - len(target.path))
                self[region] = pointers.written(self[region], target.path, stored, surely)

    def forget(self, value: Contents) -> None:
        """Makes all that can be reached from a value unknown."""
        waiting = [value]
        while waiting:
            for target in pointers.every_target(waiting.pop()):
                if (region := target.region) is not None:
                    whole = self[region]
                    array = target.path[:-1]
                    if (lost := pointers.read(whole, array)) != UNKNOWN:
                        self[region] = after = pointers.written(whole, array, UNKNOWN, True)
                        if lost.parts and after != whole:
                            waiting.append(Contents((), lost.parts))

    def change(self, change: Callable[[Contents], Contents], near: Iterable[Slot] | None = None) -> None:
        """Applies a change to the contents of every region.

        With `near`, it covers only the inputs, the first variables and the variables declared around the given ones.
        """
        numbers = {_OUTER, 0} | {_page_of(slot) + step for slot in near or () for step in (-1, 0, 1)}
        for number in list(self._pages) if near is None else numbers:
            page = self._pages.get(number, {})
            if changed := {region: new for region, old in page.items() if (new := change(old)) is not old}:
                self._pages[number] = page | changed
