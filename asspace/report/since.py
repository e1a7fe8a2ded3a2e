"""Tells which of today's findings and gaps were there at a revision, by following the code that each one is in.

An old one is looked for in the same statement of the same function. If that statement is gone, it is looked for in
what the statement was edited into, or else wherever the statement has newly appeared. Each old one accounts for at most
one of today's, so a copy is new.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from difflib import SequenceMatcher
from functools import cache
from itertools import takewhile
from operator import eq
from typing import Final, NamedTuple

from asspace.driver.history import History
from asspace.driver.run import LintRun
from asspace.model.diagnostics import Gap, Span, StoredDiagnostic
from asspace.report.outline import FileOutline, Place, Statement

_SIMILAR: Final = 0.6
"""The share of tokens that an edited statement keeps, and of statements that a renamed function keeps."""
_WHOLE_FILE: Final = Place("", (), 0)

Item = StoredDiagnostic | Gap


class _Mark(NamedTuple):
    number: int
    kind: str
    """A finding's rule or a gap's cause."""
    file: str
    """The file's real path today."""
    place: Place
    words: str
    """The message without its numbers, which may be those of lines."""
    line: str
    """The item's source line without white space."""

    @property
    def word(self) -> str:
        """Returns the name at the item's place, if there is one."""
        return "".join(filter(str.isidentifier, self.place.statement[self.place.token :][:1]))


def old_among(
    items: Sequence[Item], run: LintRun, history: History, items_of: Callable[[LintRun], Sequence[Item]]
) -> set[int]:
    """Returns the indexes of the items that are old. `items_of` gives the items of another run."""
    if not items or history.is_unchanged:
        return set(range(len(items)))
    past = history.run()
    old = _Comparison(run, past, history).old_among(items, items_of(past))
    new = [item.span for number, item in enumerate(items) if number not in old]
    if further := sorted(_possible_origins(new, run, history) - set(map(past.texts.real_path, past.plans))):
        past = history.run(*further)
        old |= _Comparison(run, past, history).old_among(items, items_of(past))
    return old


def _possible_origins(spans: Sequence[Span], run: LintRun, history: History) -> set[str]:
    """The files where a seemingly new item may have been at the revision: its own, and those that lost its line.

    They matter if they are not among the paths, such as a header that a named kernel has begun to include.
    """
    lines = {(text := run.texts.lines(file)).line(text.number(start)).strip() for file, start, _ in spans} - {""}

    def count(text: str) -> Counter[str]:
        return Counter(line for line in map(str.strip, text.splitlines()) if line in lines)

    changed = history.revision.differences.texts.items() if lines else ()
    sources = {file for file, text in changed if (had := count(text)) and had - count(run.texts.peek(file))}
    return sources | {run.texts.real_path(span.file) for span in spans} & history.revision.tracked


class _Comparison:
    def __init__(self, run: LintRun, past: LintRun, history: History) -> None:
        self._run, self._past, self._new_names = run, past, history.revision.new_names
        old_names = {new: old for old, new in self._new_names.items()}

        def old_name(file: str) -> str:
            return old_names.get(file, file)

        self._now = cache(lambda file: FileOutline(run, file))
        self._then = cache(lambda file: FileOutline(past, old_name(file)))
        self._is_same = cache(lambda file: run.texts.get(file) == past.texts.get(old_name(file)))
        self._function_now = cache(self._follow_function)

    def old_among(self, items: Sequence[Item], old_items: Sequence[Item]) -> set[int]:
        new = [self._mark(number, item, self._run, self._now) for number, item in enumerate(items)]
        old = [self._mark(number, item, self._past, self._then) for number, item in enumerate(old_items)]
        new, old = _unpaired(new, old, _exact_key, lambda mark: [_exact_key(mark, self._function_of(mark))])
        if new and old:
            gone = [mark for mark in old if self._is_gone(mark)]
            edits = {mark: self._edited_into(mark) for mark in gone}
            new, _ = _unpaired(new, gone, _statement_key, edits.__getitem__, _is_same_fault)
            moved = [mark for mark in gone if not edits[mark]]
            arrived = [mark for mark in new if self._has_arrived(mark)]
            left, _ = _unpaired(arrived, moved, _moved_key, lambda mark: [_moved_key(mark)])
            new = list(set(new) - set(arrived) | set(left))
        return set(range(len(items))) - {mark.number for mark in new}

    def _mark(self, number: int, item: Item, run: LintRun, outline: Callable[[str], FileOutline]) -> _Mark:
        kind, text = (item.cause, item.reason) if isinstance(item, Gap) else (item.rule, item.message)
        file, start = run.texts.real_path(item.span.file), item.span.start
        file = self._new_names.get(file, file) if run is self._past else file
        if self._is_same(file):
            place = Place("", (), start)
        elif isinstance(item, Gap) and not start and item.span.end in (0, len(run.texts.get(item.span.file))):
            place = _WHOLE_FILE
        else:
            place = outline(file).place(start)
        lines = run.texts.lines(item.span.file)
        line = "".join(lines.line(lines.number(start)).split())
        return _Mark(number, kind, file, place, re.sub(r"\b\d+\b", "", text), line)

    def _function_of(self, old: _Mark) -> str:
        return old.place.function and self._function_now(old.file, old.place.function)

    def _follow_function(self, file: str, name: str) -> str:
        """Returns today's name of a function.

        It changes only if the function is gone and a new one in the file is much like it.
        """
        now, then = self._now(file), self._then(file)
        if now.statements_of(name):
            return name
        own = then.statements_of(name)
        added = (each.name for each in now.functions if not then.statements_of(each.name))
        shares = {each: (own & now.statements_of(each)).total() / own.total() for each in added}
        return max((each for each in shares if shares[each] >= _SIMILAR), key=shares.__getitem__, default=name)

    def _is_gone(self, old: _Mark) -> bool:
        """Whether an old item's function now has fewer copies of the item's statement than it had."""
        statement = old.place.statement
        if not statement:
            return False
        now = self._now(old.file).statements_of(self._function_of(old))
        return now[statement] < self._then(old.file).statements_of(old.place.function)[statement]

    def _has_arrived(self, new: _Mark) -> bool:
        function, statement = new.place[:2]
        if not statement:
            return False
        now, then = (outline(new.file).statements_of(function) for outline in (self._now, self._then))
        return now[statement] > then[statement]

    def _edited_into(self, old: _Mark) -> list[Hashable]:
        """Returns the keys of the new statements in an old item's function that are most like its own, if any are."""
        function = self._function_of(old)
        added = self._now(old.file).statements_of(function) - self._then(old.file).statements_of(old.place.function)
        scores = {statement: _similarity(old.place.statement, statement) for statement in added}
        best = max([_SIMILAR, *scores.values()])
        return [(old.kind, old.file, function, statement) for statement in added if scores[statement] == best]


def _similarity(old: Statement, new: Statement) -> float:
    """The similarity from 0 to 1. A statement kept whole in a longer one, as under a new `if`, counts as similar."""
    matcher = SequenceMatcher(None, old, new)
    is_kept = sum(block.size for block in matcher.get_matching_blocks()) == len(old)
    return max(matcher.ratio(), _SIMILAR * is_kept)


def _exact_key(mark: _Mark, function: str | None = None) -> Hashable:
    return mark.kind, mark.file, function or mark.place.function, mark.place.statement, mark.place.token


def _statement_key(mark: _Mark) -> Hashable:
    return mark.kind, mark.file, mark.place.function, mark.place.statement


def _moved_key(mark: _Mark) -> Hashable:
    return mark.kind, mark.place.statement, mark.place.token


def _is_same_fault(new: _Mark, old: _Mark) -> bool:
    return new.words == old.words or (bool(new.word) and new.word == old.word)


def _unpaired(
    new: Sequence[_Mark],
    old: Sequence[_Mark],
    key: Callable[[_Mark], Hashable],
    old_keys: Callable[[_Mark], Iterable[Hashable]],
    may_pair: Callable[[_Mark, _Mark], bool] = lambda _new, _old: True,
) -> tuple[list[_Mark], list[_Mark]]:
    """Pairs marks that share a key, the most alike first, and returns the new and the old ones that are left."""
    by_key: dict[Hashable, list[_Mark]] = {}
    for mark in new:
        by_key.setdefault(key(mark), []).append(mark)
    pairs = [(one, other) for other in old for each in old_keys(other) for one in by_key.get(each, ())]
    new_left, old_left = ({mark.number: mark for mark in marks} for marks in (new, old))
    for one, other in sorted(pairs, key=lambda pair: _likeness(*pair), reverse=True):
        if one.number in new_left and other.number in old_left and may_pair(one, other):
            del new_left[one.number], old_left[other.number]
    return list(new_left.values()), list(old_left.values())


def _likeness(new: _Mark, old: _Mark) -> tuple[bool, bool, bool, int, bool]:
    """A sort key for pairing copies of a statement: by function, message, name, neighbouring statements and line."""
    sides = (new.place.before, old.place.before), (new.place.after, old.place.after)
    shared = sum(sum(takewhile(bool, map(eq, *side))) for side in sides)
    is_same_function = new.place.function == old.place.function
    return is_same_function, new.words == old.words, new.word == old.word, shared, new.line == old.line
