"""Macros and their table.

A definition stays text until its first use, since most of a header's macros are never used. The table holds all the
state that one file can leave to the next, `#pragma once` included. It records which names were read and which were
changed, so that the cache knows a header's inputs and effects.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Final, TypeAlias

from asspace.model.tokens import NO_FILE, Token
from asspace.preprocess.lexer import lex
from asspace.preprocess.text import Anchors, Syntax

MACRO_NAME: Final = re.compile(r"(?!\d)[\w$]++(?!\{|%\()(?:(?!\()|(?=\([\w$\s,.]*+\)))")
"""Matches the name in a `#define` or `#undef`, unless a placeholder or a malformed parameter list follows it."""

Definition: TypeAlias = tuple[str, str, Anchors, str]
"""The text after a macro's name, then that text's file, anchors and placeholder pattern."""

NOT_A_PARAMETER: Final = -1
_OPERATORS = frozenset({"#", "##", "__VA_OPT__"})


def unplaced(spelling: str) -> Definition:
    """A definition that comes from no file, such as that of a predefined macro."""
    return spelling, NO_FILE, ((0, 0),), ""


def uncertain(name: str, *, is_defined: bool) -> Definition:
    """The definition of a macro that an undecidable conditional changes. It expands to a placeholder.

    Unless `is_defined`, it is not even known whether the macro exists.
    """
    return unplaced(f" ${name}" + " " * (not is_defined))


class Macro:
    """A parsed definition, ready to be expanded."""

    __slots__ = (
        "body",
        "has_operators",
        "is_uncertain",
        "most_uses",
        "names",
        "parameters",
        "steps",
        "used",
        "variadic",
    )

    def __init__(self, definition: Definition, is_cxx: bool) -> None:
        spelling, file, anchors, placeholders = definition
        self.body = lex(spelling, Syntax(is_cxx, placeholders), file, anchors)
        self.parameters: dict[str, int] | None = None
        self.variadic = False
        self.is_uncertain = file == NO_FILE and spelling.startswith(" $")
        if spelling.startswith("("):
            self._take_parameters()
        parameters: dict[str, int] = self.parameters or {}
        self.steps: list[tuple[int, str, str, Token]] = [
            (parameters.get(token.value, NOT_A_PARAMETER), token.value, token.lead, token) for token in self.body
        ]
        """For each token of the body: which parameter it is, its spelling, its leading space, and itself."""
        self.used = Counter(step[0] for step in self.steps if step[0] != NOT_A_PARAMETER)
        """How often the body uses each parameter, by the parameter's index."""
        self.most_uses = max(self.used.values(), default=0)
        values = {token.value for token in self.body}
        self.has_operators = not _OPERATORS.isdisjoint(values)
        self.names = frozenset(value for value in values if is_name(value) and value not in parameters)
        """The identifiers of the body that could be macros."""

    def _take_parameters(self) -> None:
        values = [token.value for token in self.body]
        close = values.index(")")
        names = "".join(values[1:close]).split(",") if close > 1 else []
        self.variadic = values[close - 1] == "..."
        if self.variadic:
            names[-1] = names[-1].removesuffix("...") or "__VA_ARGS__"
        self.parameters = {name: index for index, name in enumerate(dict.fromkeys(names))}
        del self.body[: close + 1]


MacroParser: TypeAlias = Callable[[Definition, bool], Macro]
"""Parses a definition. It is `Macro` itself, or a caching wrapper around it."""


def is_name(value: str) -> bool:
    return value.isidentifier() or value.replace("$", "_").isidentifier()


class MacroTable:
    def __init__(self, definitions: Mapping[str, Definition], is_cxx: bool, parse: MacroParser = Macro) -> None:
        self.definitions = dict(definitions)
        self.ready: dict[str, Macro] = {}
        """The macros that were used since `seen` was last replaced."""
        self.seen: set[str] = set()
        """Every name that was looked up, whether or not it was a macro. It may hold other names too."""
        self.before: dict[str, Definition | None] = {}
        """The original definition of each name that was changed."""
        self._is_cxx, self._parse = is_cxx, parse

    def get(self, name: str) -> Definition | None:
        self.seen.add(name)
        return self.definitions.get(name)

    def prepare(self, name: str) -> Macro:
        macro = self.ready[name] = self._parse(self.definitions[name], self._is_cxx)
        self.seen.add(name)
        self.seen.update(macro.names)
        return macro

    def set(self, name: str, definition: Definition | None) -> None:
        self.before.setdefault(name, self.definitions.get(name))
        self.ready.pop(name, None)
        if definition:
            self.definitions[name] = definition
        else:
            self.definitions.pop(name, None)
