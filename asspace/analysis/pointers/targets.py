"""What a value may point to, and what memory holds.

Memory is made of regions. A path leads into one by turns of an element's number and a member's name, and ends with
a number; `None` is any element. What a function is given is an `Input`: a stand-in that each call replaces.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Final, NamedTuple, TypeAlias, TypeGuard

from asspace.analysis.indexes.terms import Condition
from asspace.analysis.sites import TraceStep
from asspace.ir.graph import Slot, Static
from asspace.model.diagnostics import Span
from asspace.model.spaces import GLOBAL, HOST, LOCAL, PRIVATE, Space

Key: TypeAlias = int | str | None
Path: TypeAlias = tuple[Key, ...]

TESTED_SPACES: Final = (GLOBAL, LOCAL, PRIVATE)
ANY_TESTED: Final = frozenset(TESTED_SPACES)
START: Final[Path] = (0,)
MAX_PATH: Final = 11
_MAX_INDIRECTION: Final = 3
_MAX_TARGETS: Final = 12
_MAX_ELEMENTS: Final = 32
_MAX_TRACE: Final = 12


class Input(NamedTuple):
    """The memory pointed to on entry by the pointer at a path in a parameter, a host's variable or another input."""

    holder: int | Static | Input
    path: Path


Region: TypeAlias = Slot | Static | Input


class SpaceTest(NamedTuple):
    """Marks a value that is made from a pointer and tells its space, with its answer for each of `TESTED_SPACES`."""

    answers: tuple[int, ...]
    span: Span | None
    space: Space = ""
    """If the value is the pointer itself or null, the space for which it is not null."""


class Target(NamedTuple):
    region: Region | None
    space: Space = ""
    """The address space of the target, or an empty string if it is not known."""
    integer: bool = False
    test: SpaceTest | None = None
    path: Path = START
    possible: frozenset[Space] = ANY_TESTED
    """The spaces that the region may be in, given the tests passed on the way here."""
    tested: Span | None = None
    """The place of a test that concerned this region alone."""
    conditions: tuple[Condition, ...] = ()
    """The conditions that held when the pointer came to point here."""
    trace: tuple[TraceStep, ...] = ()

    def through(self, *links: TraceStep) -> Target:
        trace = self.trace + links
        if len(trace) > _MAX_TRACE:
            trace = trace[: _MAX_TRACE // 2] + trace[-_MAX_TRACE // 2 :]
        return self._replace(trace=trace)

    def moved(self, path: Path) -> Target:
        """Follows a path that starts where this points."""
        if path == START or self.region is None:
            return self
        last, first = self.path[-1], path[0]
        path = (*self.path[:-1], last + first if isinstance(last, int) and isinstance(first, int) else None, *path[1:])
        return self._replace(path=path if len(path) <= MAX_PATH else (None,))


class Contents(NamedTuple):
    """A pointer's targets, or the parts of an aggregate. A part that is not listed follows from `targets`."""

    targets: tuple[Target, ...] = ()
    parts: tuple[tuple[Key, Contents], ...] = ()


NOWHERE: Final = Target(None)
NOTHING: Final = Contents()
"""The contents of a pointer that is null or not yet set."""
UNKNOWN: Final = Contents((NOWHERE,))


def is_inherited(region: Region) -> TypeGuard[Input | Static]:
    """Whether a region holds what the caller has left there."""
    return type(region) is Input or (type(region) is Static and region.space == HOST and not region.is_allocated)


def input_of(holder: int | Static | Input) -> Contents:
    """The initial contents of an input.

    A chain that takes one member again walks a recursive structure, whose first few links stand for the rest.
    """
    paths, outer = [], holder
    while isinstance(outer, Input):
        paths.append(tuple([key for key in outer.path if type(key) is str]))
        outer = outer.holder
    is_followed = len(paths) <= _MAX_INDIRECTION or len({*paths} - {()}) >= len(paths) - 1
    return Contents((Target(Input(holder, ())),)) if is_followed else UNKNOWN


def has_lost_allocations(targets: tuple[Target, ...]) -> bool:
    """Whether there were too many targets to keep. The space of the others is kept, but not their kind of memory."""
    return len(targets) > _MAX_TARGETS and any(
        type(each.region) is Static and each.region.is_allocated for each in targets
    )


def every_pointer(contents: Contents) -> Iterator[tuple[Target, ...]]:
    """The targets of the value itself and of each part, one pointer at a time."""
    if contents.targets:
        yield contents.targets
    for _, part in contents.parts:
        yield from every_pointer(part)


def every_target(contents: Contents) -> Iterator[Target]:
    return chain.from_iterable(every_pointer(contents))


def mapped(contents: Contents, change: Callable[[Target], Target | None]) -> Contents:
    """The contents with each target changed or dropped."""
    targets = tuple([changed for target in contents.targets if (changed := change(target)) is not None])
    return Contents(targets, tuple([(key, mapped(part, change)) for key, part in contents.parts]))


def join(one: Contents, other: Contents) -> Contents:
    """The union of two contents. The result is `one` itself if `other` adds nothing."""
    if one is other or other is NOTHING:
        return one
    targets = one.targets
    for target in other.targets:
        targets = _with_target(targets, target)
    if not one.parts and not other.parts:
        return one if targets is one.targets else Contents(targets)
    mine, theirs = dict(one.parts), dict(other.parts)
    parts = {key: join(_listed(one, mine, key), _listed(other, theirs, key)) for key in mine | theirs}
    if targets is one.targets and all(part is mine.get(key) for key, part in parts.items()):
        return one
    return Contents(targets, tuple(parts.items()))


def join_all(alternatives: Iterable[Contents]) -> Contents:
    total = NOTHING
    for contents in alternatives:
        total = contents if total is NOTHING else join(total, contents)
    return total


def _with_target(targets: tuple[Target, ...], new: Target) -> tuple[Target, ...]:
    for position, old in enumerate(targets):
        if old == new:
            return targets
        if old[:4] == new[:4]:
            merged = old._replace(
                path=_common(old.path, new.path),
                possible=old.possible | new.possible,
                tested=new.tested and old.tested,
                conditions=tuple([condition for condition in old.conditions if condition in new.conditions]),
            )
            return targets if merged == old else (*targets[:position], merged, *targets[position + 1 :])
    if len(targets) >= _MAX_TARGETS and new.region is not None:
        return _with_target(targets, Target(None, new.space, new.integer, trace=new.trace))
    return (*targets, new)


def _common(one: Path, other: Path) -> Path:
    if one == other:
        return one
    if one[1::2] == other[1::2]:
        return tuple([mine if mine == theirs else None for mine, theirs in zip(one, other, strict=True)])
    return (None,)


def _listed(contents: Contents, parts: dict[Key, Contents], key: Key) -> Contents:
    if key in parts:
        return parts[key]
    if key is None:
        return NOTHING
    implied = _implied(contents, key)
    return join(implied, parts[None]) if None in parts and isinstance(key, int) else implied


def _implied(contents: Contents, key: Key) -> Contents:
    """The contents of a part that was not stored to: the same part of an input, or else unknown."""
    targets: tuple[Target, ...] = ()
    for target in contents.targets:
        region = target.region
        if type(region) is Input and len(region.path) < MAX_PATH and not target.space and target.path == START:
            targets = _with_target(targets, target._replace(region=Input(region.holder, (*region.path, key))))
        else:
            targets = _with_target(targets, NOWHERE)
    return Contents(targets) if targets else NOTHING


def read(contents: Contents, path: Path) -> Contents:
    for key in path:
        parts = dict(contents.parts)
        if key is not None:
            contents = _listed(contents, parts, key)
            continue
        contents = join_all([_implied(contents, None), *(part for at, part in parts.items() if type(at) is not str)])
        contents = _if_alike(contents)
    return contents


def _if_alike(element: Contents) -> Contents:
    """Nothing is known of an element picked at run time from pointers to several spaces."""
    mixed = len({target.space for target in element.targets}) > 1
    return Contents(UNKNOWN.targets if mixed else element.targets, tuple([(k, _if_alike(p)) for k, p in element.parts]))


def written(contents: Contents, path: Path, value: Contents, surely: bool) -> Contents:
    """The contents after a store, which may or may not happen unless `surely`."""
    if not path:
        return value if surely else join(contents, value)
    key, rest = path[0], path[1:]
    parts = dict(contents.parts)
    if key is None or (isinstance(key, int) and key not in parts and len(parts) >= _MAX_ELEMENTS):
        parts.setdefault(None, NOTHING)
        parts = {at: part if type(at) is str else written(part, rest, value, False) for at, part in parts.items()}
    else:
        parts[key] = written(_listed(contents, parts, key), rest, value, surely)
    return Contents(contents.targets, tuple(parts.items()))


def clipped(contents: Contents, depth: int) -> Contents:
    """Cuts contents off at a depth, so that a struct that is copied into itself does not grow for ever."""
    if not contents.parts:
        return contents
    if depth <= 0:
        return UNKNOWN
    return Contents(contents.targets, tuple([(key, clipped(part, depth - 1)) for key, part in contents.parts]))


def with_other_way(trace: tuple[TraceStep, ...], other: tuple[TraceStep, ...]) -> tuple[TraceStep, ...]:
    """Extends a trace with the call at which another path to the same claim branches off."""
    known = {step.span for step in trace}
    first = [step._replace(kind="again") for step in other if step.kind == "pass" and step.span not in known][:1]
    later = [step for step in other if step.kind == "again" and step.span not in known]
    return (*trace, *first, *later)[: max(len(trace), 2 * _MAX_TRACE)]
