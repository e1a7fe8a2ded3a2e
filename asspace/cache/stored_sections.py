"""The results of C++ headers' sections on disk.

A record lists what the check of a section looked up, with one digest of all the answers. A declaration is named by the
fingerprint of its section, so a result that rests on anything but headers is not stored.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Final
from weakref import WeakKeyDictionary

from asspace.cache import codec
from asspace.workspace.files import digest

if TYPE_CHECKING:
    from asspace.cache.disk import Disk
    from asspace.frontends.cxx.context.state import SectionState
    from asspace.frontends.cxx.syntax.declared import Declared, Path
    from asspace.frontends.cxx.syntax.outline import Key
    from asspace.model.units import PartResult

_VARIANTS: Final = 4
_WORTH_A_RECORD: Final = 8
"""A section with fewer function instances than this is faster to check than to load."""


class StoredSections:
    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self.fingerprints: WeakKeyDictionary[object, str] = WeakKeyDictionary()
        """The fingerprint of each section, by its outline."""

    def load(self, state: SectionState) -> PartResult | None:
        """Returns the stored result, if any, and then records in `state` the lookups that the check would have made."""
        for record in self._disk.read_all(self._key(state), _VARIANTS) if state.outline in self.fingerprints else ():
            names, namespaces, wanted = codec.decode(record["questions"])
            outlines = [each for each in state.surroundings.involvements if self.fingerprints.get(each) in wanted]
            if self._answers(state, names, namespaces, outlines) == record["answers"]:
                state.asked |= {name: state.surroundings.names.get(name) for name in names}
                state.asked_namespaces |= {each: each in state.surroundings.namespaces for each in namespaces}
                state.asked_involvements |= {each: state.surroundings.involvements[each] for each in outlines}
                result: PartResult = codec.decode(record["result"])
                return result
        return None

    def save(self, state: SectionState, result: PartResult) -> None:
        if len(state.instances) < _WORTH_A_RECORD or state.outline not in self.fingerprints:
            return
        names, namespaces, outlines = tuple(state.asked), tuple(state.asked_namespaces), state.asked_involvements
        if answers := self._answers(state, names, namespaces, outlines):
            questions = codec.encode((names, namespaces, frozenset(self.fingerprints[each] for each in outlines)))
            record = {"questions": questions, "answers": answers, "result": codec.encode(result)}
            self._disk.add(self._key(state), record, _VARIANTS)

    def _key(self, state: SectionState) -> str:
        return f"section {self.fingerprints[state.outline]} {state.dialect!r}"

    def _answers(
        self, state: SectionState, names: Iterable[Key], namespaces: Iterable[tuple[Path, str]], outlines: Iterable[Any]
    ) -> str | None:
        """A digest of the answers to the lookups, or None if an answer is from a section without a fingerprint."""
        unit = state.surroundings
        try:
            declarations = [list(map(self._name, unit.names.get(name, ()))) for name in names]
            involved = ((self.fingerprints[each], unit.involvements[each]) for each in outlines)
            involvements = sorted(
                (own, sorted(each.distances.items()), sorted(each.launchers)) for own, each in involved
            )
        except KeyError:
            return None
        opened = [each in unit.namespaces for each in namespaces]
        return digest(repr((unit.has_written_spaces, declarations, opened, involvements)))

    def _name(self, declared: Declared) -> object:
        outline, index = declared.order
        return (
            (declared.namespace, declared.node.words)
            if declared.kind == "using"
            else (self.fingerprints[outline], index)
        )
