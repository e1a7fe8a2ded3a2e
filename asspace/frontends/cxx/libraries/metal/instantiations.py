"""Chooses among the explicit instantiations of kernel templates, of which a macro may make thousands."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from asspace.model.tokens import Token


class Instantiations:
    """An instantiation is read only if one of its arguments is spelled as in no earlier one of the same template."""

    def __init__(self) -> None:
        self._seen: set[tuple[str, int, str]] = set()
        self.unread = Counter[str]()
        """The number of instantiations that were skipped, by the name of their template."""

    def is_new(self, tokens: Sequence[Token]) -> bool:
        name, arguments = _template_id([token.value for token in tokens])
        spelled = {(name, position, argument) for position, argument in enumerate(arguments)}
        if spelled and spelled <= self._seen:
            self.unread[name] += 1
            return False
        self._seen |= spelled
        return True


def _template_id(words: Sequence[str]) -> tuple[str, list[str]]:
    """The last name with template arguments that stands outside all brackets, and those arguments."""
    name, arguments, angles, brackets = "", [], 0, 0
    for before, word in zip(["", *words], words, strict=False):
        brackets += (word in ("(", "[")) - (word in (")", "]"))
        if not (brackets or angles) and word == "<":
            name, arguments = before, [""]
        elif not brackets and angles == 1 and word == ",":
            arguments.append("")
        elif angles:
            arguments[-1] += f" {word}"
        if not brackets:
            angles = max(0, angles + (word == "<") - (len(word) if word in (">", ">>") else 0))
    return name, arguments
