"""Finds where a host asks whether one side can reach the other's memory, and which functions may rely on the answer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import BOOL
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.context.state import SectionState
from asspace.ir import tree
from asspace.model.capabilities import DECISIVE, QUERIES, Queried
from asspace.model.types import POINTER

_PRINTERS: Final = frozenset({"printf", "fprintf", "cout", "cerr", "clog"})
_ATTRIBUTE_GETTERS: Final = ("cudaDeviceGetAttribute", "hipDeviceGetAttribute", "cuDeviceGetAttribute")


class Queries:
    """The capability queries of one section."""

    def __init__(self) -> None:
        self._askers: dict[str, set[str]] = {}
        """For each kind of memory, the keys of the functions that query it."""

    def note(self, frame: Frame) -> None:
        """Notes a host function's queries. Those anywhere in its class count too, since a class may keep the answer."""
        if frame.instance is None or frame.in_kernel:
            return
        instance, owner = frame.instance, frame.instance.scope.enclosing_class()
        for declared in (instance.declared, owner.declared) if owner else (instance.declared,):
            words = () if declared.words.isdisjoint(QUERIES) else declared.node.words
            for memory in _asked(words, frame.dialect.language.name):
                self._askers.setdefault(memory, set()).add(instance.key)

    def mark_trees(self, state: SectionState) -> None:
        if not self._askers:
            return
        informed = {memory: state.with_callers_and_callees(keys) for memory, keys in self._askers.items()}
        for position, function in enumerate(state.trees):
            on_the_way = frozenset(memory for memory, keys in informed.items() if function.key in keys)
            state.trees[position] = function._replace(queried=Queried(on_the_way, frozenset(informed)))


def _asked(words: Sequence[str], language: str) -> Iterator[str]:
    """Yields the kinds of memory that some code asks about.

    A value that is only printed decides nothing. The property `integrated` counts only in HIP, because NVIDIA's
    integrated devices do not share their memory with the host.
    """
    is_printed = False
    for before, word in pairwise(words):
        is_printed = word in _PRINTERS or (is_printed and word != ";")
        is_property = language == "hip" and before in (".", "->")
        if word in QUERIES and not is_printed and (word != "integrated" or is_property):
            yield QUERIES[word]


def call(frame: Frame, named: NamedCall) -> Operand | None:
    """Models a query's answer as a value named after the capability, so that the branches can be told apart."""
    node, name, arguments = named.node, named.name, named.arguments
    if name in _ATTRIBUTE_GETTERS and len(arguments) == 3:
        place, attribute = arguments[0], arguments[1].node.words[-1]
        if attribute in DECISIVE and place.type.kind == POINTER:
            frame.store(frame.read(place), place.type.pointee, tree.OperatorExpr(attribute), place.node.span)
            return Operand(node)
    elif name == "has" and len(arguments) == 1 and (aspect := arguments[0].node.words[-1]) in DECISIVE:
        return Operand(node, BOOL, tree.OperatorExpr(aspect))
    return None
