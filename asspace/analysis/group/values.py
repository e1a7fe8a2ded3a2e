"""The values of private variables: terms, and structs, arrays and vectors of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from asspace.analysis.group.terms import Term
from asspace.ir.routines import Key


class Aggregate(NamedTuple):
    parts: Mapping[Key, Value]
    rest: Term | None
    """The value from which the other parts come, as members of it. It is None if they were never set."""


Value: TypeAlias = Term | Aggregate
Variables: TypeAlias = dict[int, Value]


class Location(NamedTuple):
    variable: int
    path: tuple[Key | None, ...] = ()
    """The keys that lead to a part. None stands for the `rest` of an aggregate."""


def terms_in(value: Value | None) -> list[Term]:
    if isinstance(value, Aggregate):
        return [term for part in (*value.parts.values(), value.rest) for term in terms_in(part)]
    return [] if value is None else [value]


def with_part(whole: Value | None, path: Sequence[Key | None], part: Value) -> Value:
    if not path:
        return part
    parts, rest = whole if isinstance(whole, Aggregate) else ({}, whole)
    key = path[0]
    if key is None:
        return Aggregate(parts, terms_in(part)[0])
    return Aggregate({**parts, key: with_part(parts.get(key), path[1:], part)}, rest)


def part_at(whole: Value | None, path: Sequence[Key | None]) -> Value | None:
    """The part that was stored at a path, if any was."""
    for key in path:
        parts, rest = whole if isinstance(whole, Aggregate) else ({}, whole)
        whole = rest if key is None else parts.get(key)
    return whole


def differences(one: Value | None, other: Value | None, at: Location) -> Iterator[Location]:
    """The places of the terms in which two values differ."""
    if one is other:
        return
    if not (isinstance(one, Aggregate) or isinstance(other, Aggregate)):
        yield from [at] if one != other else []
        return
    keys = (key for each in (one, other) if isinstance(each, Aggregate) for key in each.parts)
    for key in (*dict.fromkeys(keys), None):
        yield from differences(part_at(one, (key,)), part_at(other, (key,)), Location(at.variable, (*at.path, key)))


def merged(
    one: Value | None, other: Value | None, choose: Callable[[Term, Term], Term], member: Callable[[Term, Key], Term]
) -> Value | None:
    """Chooses between two values part by part. A part that only one has set counts as that one's."""
    if one is other or one is None or other is None:
        return other if one is None else one
    if not (isinstance(one, Aggregate) or isinstance(other, Aggregate)):
        return choose(one, other)
    both = [each if isinstance(each, Aggregate) else Aggregate({}, each) for each in (one, other)]
    parts = {}
    for key in dict.fromkeys((*both[0].parts, *both[1].parts)):
        mine, theirs = (own[key] if key in own else None if rest is None else member(rest, key) for own, rest in both)
        if (part := merged(mine, theirs, choose, member)) is not None:
            parts[key] = part
    rest = merged(both[0].rest, both[1].rest, choose, member)
    return Aggregate(parts, None if isinstance(rest, Aggregate) else rest)


def part_name(whole: str, key: Key) -> str:
    """Spells a member or an element as the source does, so that the user can state facts about it."""
    return f"{whole}[{key}]" if isinstance(key, int) else f"{whole}.{key}"
