"""Edits as text: fitting them to a file, applying them, and finding the old place of an offset afterwards."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from functools import cache

from asspace.model.diagnostics import Span, SuggestedFix, TextEdit
from asspace.workspace.config import Configs
from asspace.workspace.kernel_text import without_comments
from asspace.workspace.texts import Lines, Texts

_RESERVED = r"\b__(global|local|constant|private|generic)\b"
_TYPE = r"(?:[ \t]+\w+){1,4}[ \t]*"
_WRITTEN = rf"\b(?:__)?(?:(?:global|local|constant|private|generic)(?={_TYPE}[*\[=])|kernel(?=\s+void\b))"


class FixAdapter:
    """Fits fixes to the files that they edit."""

    def __init__(self, texts: Texts, configs: Configs) -> None:
        self._texts, self._configs = texts, configs
        self._spelling = cache(lambda file, space: _spelling(texts.get(file), space))

    def usable(self, fixes: Iterable[SuggestedFix]) -> tuple[SuggestedFix, ...]:
        """Returns the fixes that touch no macro definition or excluded file, with qualifiers in the file's style."""
        return tuple(
            SuggestedFix(
                self._respell(title, edits[0].span),
                tuple(TextEdit(span, self._respell(text, span)) for span, text in edits),
            )
            if not adds_statement
            else SuggestedFix(title, tuple(map(self._on_own_line, edits)), adds_statement)
            for title, edits, adds_statement in fixes
            if all(
                self._may_edit(edit.span) and not (adds_statement and self._follows_hint(edit.span)) for edit in edits
            )
        )

    def _follows_hint(self, at: Span) -> bool:
        """Whether a place follows a pragma or unroll hint, which must stay next to its loop."""
        before = without_comments(self._texts.get(at.file)[: at.start])
        return re.search(r"pragma|unroll", re.split("[;{}]", before[-400:])[-1], re.IGNORECASE) is not None

    def _on_own_line(self, edit: TextEdit) -> TextEdit:
        """Gives an inserted statement its own line, unless text starts the line or a backslash joins it to the last."""
        span, text = edit.span, self._texts.get(edit.span.file)
        indent = re.search(r"(?<![\\\r])\r?\n[ \t]*\Z", text[max(0, span.start - 200) : span.start])
        return TextEdit(span, edit.text + (indent[0] if indent else " "))

    def _may_edit(self, span: Span) -> bool:
        return not (self._configs.excludes(span.file) or _in_directive(self._texts.lines(span.file), span.start))

    def _respell(self, replacement: str, at: Span) -> str:
        return re.sub(_RESERVED, lambda word: self._spelling(at.file, word[1]), replacement)


def _in_directive(lines: Lines, offset: int) -> bool:
    number = lines.number(offset)
    while number > 1 and lines.line(number - 1).rstrip().endswith("\\"):
        number -= 1
    return lines.line(number).lstrip(' \t\ufeff"').startswith("#")


def _spelling(text: str, space: str) -> str:
    """Returns a file's usual spelling of a qualifier, which may be a macro such as `GLOBAL_AS`.

    A qualifier that the file lacks is spelled like the others.
    """
    code = without_comments(text)
    written = Counter(re.findall(_WRITTEN, code))
    own = Counter({word: written[word] for word in (f"__{space}", space)})
    own.update(re.findall(rf"\b((?:[A-Z_]*_)?{space.upper()}(?:_[A-Z]+)*){_TYPE}\*", code))
    if own.total():
        return own.most_common(1)[0][0]
    bare = sum(count for word, count in written.items() if not word.startswith("__"))
    return space if 2 * bare > written.total() else f"__{space}"


def clash(one: TextEdit, other: TextEdit) -> bool:
    """Whether two different edits overlap or touch, so that their order would matter."""
    first, second = one.span, other.span
    return one != other and first.file == second.file and first.start <= second.end and second.start <= first.end


class Patch:
    """Edits that do not clash, applied to the texts of a run."""

    def __init__(self, edits: Iterable[TextEdit], texts: Texts) -> None:
        self.texts: dict[str, str] = {}
        self._shifts: dict[str, list[tuple[int, int, Span]]] = {}
        """For each edit of a file: where its replacement starts and ends in the new text, and what it replaced."""
        by_file: dict[str, list[TextEdit]] = {}
        for edit in sorted(set(edits)):
            by_file.setdefault(edit.span.file, []).append(edit)
        for file, own in by_file.items():
            old, pieces, done, growth = texts.get(file), [], 0, 0
            self._shifts[file] = []
            for span, replacement in own:
                pieces += [old[done : span.start], replacement]
                self._shifts[file].append((span.start + growth, span.start + growth + len(replacement), span))
                growth += len(replacement) - (span.end - span.start)
                done = span.end
            self.texts[file] = "".join(pieces) + old[done:]

    def old_offset(self, file: str, offset: int) -> int:
        """Maps an offset in the new text to the old. One in a replacement maps to the start of what was replaced."""
        shifts = self._shifts.get(file, [])
        if not (index := bisect_right(shifts, offset, key=lambda shift: shift[0])):
            return offset
        _, end, replaced = shifts[index - 1]
        return replaced.start if offset < end else replaced.end + offset - end

    def old_span(self, span: Span) -> Span:
        return Span(span.file, self.old_offset(span.file, span.start), self.old_offset(span.file, span.end))
