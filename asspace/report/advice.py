"""The hint for a branch that no build took, which names only the macros that a flag can change."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Final, NamedTuple

from asspace.model.layout import Conditional, SourceLayout

_QUERY: Final = r"\b__has_\w+\s*\([^()]*\)"
_MACRO: Final = r"(?<![\w.'])(?!(?:defined|true|false|and|or|not|__has_\w+)\b)[A-Za-z_]\w*+(?!\s*\()"
_MACROS_NAMED: Final = 3


class ReadSource(NamedTuple):
    layout: SourceLayout
    taken: frozenset[int]
    """The starts of the branches that some build took."""


class _Definition(NamedTuple):
    """A `#define` or `#undef` that a build read."""

    offset: int
    """The definition's offset, or -1 if it is in another file."""
    replacement: str
    conditions: tuple[Conditional, ...]
    """The branches around the definition, each listed after the earlier branches of its conditional."""

    def inputs(self, place: int) -> list[str]:
        """Returns the macros on which the definition depends.

        A branch that also holds the `place` of its use is ignored.
        """
        own = (chain for chain in self.conditions if self.offset < 0 or place >= chain[-1].end)
        return _macros_in(" ".join([self.replacement, *(branch.condition for chain in own for branch in chain)]))


class BranchAdvice:
    """Words the hints for one source. `others` are the files that every build of that source reads too."""

    def __init__(self, own: ReadSource, others: Sequence[ReadSource]) -> None:
        self._own, self._others = own, others
        self._chains = dict(_chains(own.layout))
        self._by_name: dict[str, list[_Definition]] = {}

    def hint(self, start: int) -> str:
        """Returns the hint for the branch at an offset, which is empty if no flag can select the branch."""
        chain = self._chains[start]
        conditions = " ".join(branch.condition for branch in reversed(chain))
        names = _macros_in(conditions)
        switches = _switches(names, self._definitions, chain[0].start)
        if not switches:
            return ""
        if switches == names and re.fullmatch(r"defined[ (]+\w+[ )]*", conditions):
            flag = f"Pass -D{names[0]}"
        else:
            flag = f"Set {', '.join(switches[:_MACROS_NAMED])} with -D or -U"
        return f"{flag} to check such a branch, or list the host's builds under 'variants'."

    def _definitions(self, name: str) -> list[_Definition]:
        if name not in self._by_name:
            others = (each._replace(offset=-1) for source in self._others for each in _definitions_read(name, source))
            self._by_name[name] = [*_definitions_read(name, self._own), *others]
        return self._by_name[name]


def _switches(names: Sequence[str], definitions: Callable[[str], list[_Definition]], place: int) -> list[str]:
    """Returns the macros that a flag can change.

    A macro that the code defines stands for its inputs, which under `#ifndef` include the macro itself.
    """
    switches, pending = [], list(names)
    for name in pending:
        earlier = [each.inputs(place) for each in definitions(name) if each.offset < place]
        if all(name in inputs for inputs in earlier):
            switches.append(name)
        pending += dict.fromkeys(macro for inputs in earlier for macro in inputs if macro not in pending)
    return switches


def _definitions_read(name: str, source: ReadSource) -> Iterator[_Definition]:
    for _, offset, replacement in [each for each in source.layout.macros if each[0] == name]:
        around = [chain for _, chain in _chains(source.layout) if chain[-1].start <= offset < chain[-1].end]
        if all(chain[-1].start in source.taken for chain in around):
            conditions = tuple(chain for chain in around if not _is_guard(chain, source))
            yield _Definition(offset, replacement or "", conditions)


def _is_guard(chain: Conditional, source: ReadSource) -> bool:
    """Whether a branch is an include guard: it defines its own macro as the first of the file, and holds the last."""
    (name, _, replacement), (_, last, _) = source.layout.macros[0], source.layout.macros[-1]
    is_own = chain[0].condition == f"!defined {name}" and not (replacement or "").strip()
    return is_own and last < chain[0].end


def _chains(layout: SourceLayout) -> Iterator[tuple[int, Conditional]]:
    """Yields the start of each branch, with the branches of its conditional up to and including it."""
    for conditional in layout.conditionals:
        yield from ((branch.start, conditional[:number]) for number, branch in enumerate(conditional, 1))


def _macros_in(text: str) -> list[str]:
    """The names that `-D` could define: neither those that are called, nor the operands of `__has_include`."""
    return list(dict.fromkeys(re.findall(_MACRO, re.sub(_QUERY, " ", text))))
