"""What pointers point to. Each region and each private object has a leaf for its address.

Shared memory is bytes. Private memory is a tree of values, so a pointer to a member has a leaf of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, Final, NamedTuple, TypeAlias

from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.terms import (
    ADDRESS,
    Leaf,
    Term,
    in_order,
    kinds_of,
    leaves_of,
    sources_of,
    subterms,
    summands,
)
from asspace.analysis.group.trace import Region
from asspace.analysis.group.unknowns import Unknowns
from asspace.ir.routines import Buffer, Key
from asspace.model.spaces import LOCAL

_MOST_CHOICES: Final = 4
"""A pointer that more conditions choose is taken to point anywhere in the memories that it may lead to."""


class PrivateObject(NamedTuple):
    variable: int
    path: tuple[Key | Term, ...] = ()
    """The members and indexes that lead from the variable to the object. An index may be symbolic."""
    stride: int = 0
    """The size of an element, if the address is that of an array's first one."""
    array: Buffer | None = None
    """The variable, if it is an array whose bounds can be checked."""
    start: Term = 0
    """The offset of the object in that array."""


Target: TypeAlias = Region | PrivateObject


class Referent(NamedTuple):
    condition: Term
    """The condition under which the pointer leads to this target."""
    target: Target
    offset: Term


class AddressSpace:
    def __init__(self, algebra: Algebra, unknowns: Unknowns) -> None:
        self._algebra, self._unknowns = algebra, unknowns
        self._bases: dict[Hashable, Leaf] = {}
        self._targets: dict[Term, Target] = {}

    def of_buffer(self, buffer: Buffer) -> tuple[Leaf, Region]:
        region = Region(buffer, "dynamic" if buffer.is_dynamic else (buffer.name, buffer.span, buffer.holder))
        return self.base(region), region

    def base_of(self, pointer: Term) -> Term:
        """The address of the one object that a pointer leads into, or else 0."""
        bases = [part for part, factor in summands(pointer)[0].items() if part in self._targets and factor == 1]
        return bases[0] if len(bases) == 1 else 0

    def base(self, target: Target) -> Leaf:
        """Returns the leaf for an object's address. Only a pointer into global memory may be null."""
        key = isinstance(target, Region), target
        if key not in self._bases:
            lowest = int(not isinstance(target, Region) or target.buffer.space == LOCAL)
            leaf = self._bases[key] = self._algebra.leaf("base", ADDRESS, lowest)
            self._targets[leaf] = target
        return self._bases[key]

    def pointees(self, pointer: Term, condition: Term = 1, choices: int = 0) -> Iterator[Referent]:
        """Yields the objects that a pointer may lead to, and nothing for a pointer of unknown origin."""
        if pointer in self._targets:
            yield Referent(condition, self._targets[pointer], 0)
            return
        algebra, (parts, constant) = self._algebra, summands(pointer)
        bases = [part for part in parts if part in self._targets]
        choice = next((part for part in parts if part.kinds & ADDRESS and part not in self._targets), None)
        if len(bases) == 1 and parts[bases[0]] == 1 and not (choice and choice.operator == "?"):
            del parts[bases[0]]
            offset = algebra.sum(parts, constant)
            yield (
                self._swizzled(condition, bases[0], offset)
                if choice
                else Referent(condition, self._targets[bases[0]], offset)
            )
        elif choice and choice.operator == "?" and choices < _MOST_CHOICES:
            (test, if_true, if_false), factor = choice.operands, parts.pop(choice)
            for holds, value in ((test, if_true), (algebra.negate(test), if_false)):
                chosen = algebra.add(algebra.sum(parts, constant), value, factor)
                yield from self.pointees(chosen, algebra.all((condition, holds)), choices + 1)
        elif choice and choice.operator == "^" and parts[choice] == 1 and (base := self._only_shared_base(pointer)):
            yield self._swizzled(condition, base, pointer)
        else:
            yield from (Referent(condition, target, self._unknowns.opaque()) for target in self.reached_by(pointer))

    def _swizzled(self, condition: Term, base: Term, address: Term) -> Referent:
        """A swizzle flips the low bits of an address. The object must be aligned for that, as if it were at 0."""
        offset = self._algebra.substitution(dict.fromkeys(leaves_of(base), 0))(address)
        return Referent(condition, self._targets[base], offset)

    def _only_shared_base(self, pointer: Term) -> Leaf | None:
        bases = [leaf for leaf in leaves_of(pointer) if leaf in self._targets]
        return bases[0] if len(bases) == 1 and self._is_shared(bases[0]) else None

    def reached_by(self, *terms: Term) -> list[Target]:
        """The objects whose address went into some terms, other than by way of a comparison."""
        tested = {each for test in subterms(terms, ADDRESS) if test.operator in ("<=", "==") for each in test.leaves}
        bases = (leaf for leaf in sources_of(*terms) if leaf in self._targets)
        return [self._targets[leaf] for leaf in in_order(bases) if leaf not in tested or self._is_shared(leaf)]

    def _is_shared(self, base: Leaf) -> bool:
        target = self._targets[base]
        return isinstance(target, Region) and target.buffer.space == LOCAL

    def member(self, pointer: Term, name: Key, offset: int) -> Term:
        def part(target: PrivateObject, start: Term) -> Term:
            path, moved = (*self.path_to(target, start), name), self._algebra.add(start, offset)
            return self.base(self._inner(target, moved)._replace(path=path))

        return self._moved(
            pointer, part, lambda region, start: self._at(region, self._algebra.add(start, offset)), offset
        )

    def first_element(self, pointer: Term, stride: int, array: Buffer | None) -> Term:
        def part(target: PrivateObject, start: Term) -> Term:
            inner = self._inner(target, start)
            return self.base(
                inner._replace(path=self.path_to(target, start), stride=stride, array=array or inner.array)
            )

        return self._moved(pointer, part, self._at, 0)

    def _inner(self, target: PrivateObject, offset: Term) -> PrivateObject:
        start = self._algebra.add(target.start, offset) if target.array else 0
        return PrivateObject(target.variable, array=target.array, start=start)

    def recast(self, pointer: Term, view: str) -> Term:
        def viewed(region: Region, start: Term) -> Term:
            return self._at(region._replace(view=region.view + view if view.startswith(".") else view), start)

        def unbounded(target: PrivateObject, start: Term) -> Term:
            return self._at(target._replace(array=None, start=0), start)

        return self._moved(pointer, unbounded, viewed, 0)

    def path_to(self, target: PrivateObject, offset: Term, size: int = 0) -> tuple[Key | Term, ...]:
        """The path to the part of a private object at an offset.

        The part is unknown if the access does not fit the elements.
        """
        if target.stride and size in (0, target.stride):
            return *target.path, self._algebra.quotient(offset, target.stride)
        return (
            target.path
            if offset == 0 and not target.stride
            else (*target.path, self._unknowns.derived("part", (offset,)))
        )

    def _at(self, target: Target, offset: Term) -> Term:
        return self._algebra.add(self.base(target), offset)

    def _moved(self, pointer: Term, in_private: _Mover, in_shared: _Mover, otherwise: int) -> Term:
        pointees: Sequence[Referent] = list(self.pointees(pointer)) if kinds_of(pointer) & ADDRESS else ()
        result = self._algebra.add(pointer, otherwise)
        for number, (condition, target, offset) in enumerate(reversed(pointees)):
            if condition == 1 and len(pointees) > 1:
                return self._unknowns.opaque(pointer)
            moved = (in_shared if isinstance(target, Region) else in_private)(target, offset)
            result = self._algebra.choose(condition, moved, result) if number else moved
        return result


_Mover: TypeAlias = Callable[[Any, Term], Term]
