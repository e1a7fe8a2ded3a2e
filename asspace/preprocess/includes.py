"""Works out which file an `#include` or a `__has_include` names, and finds it."""

import re
from collections.abc import Callable
from typing import Final, NamedTuple, Protocol

from asspace.model.diagnostics import Gap
from asspace.model.tokens import NO_FILE
from asspace.preprocess.macros import MacroParser, is_name
from asspace.preprocess.templates import is_placeholder
from asspace.preprocess.text import Directive, Text

HEADER_NAME: Final = re.compile(r'"[^"]++"|<[^>]++>')
_PATH_IN_MACRO_CALL = r"\w+ ?\( ?(?:[A-Z_][A-Z0-9_]*/)?((?:[\w.-]+/)*[\w.-]+\.\w+) ?\)"
"""Matches `QUOTE(KERNEL_PATH/common.cl)`. A first folder in capitals is taken for a macro, and dropped."""


class Lookup(NamedTuple):
    """A request to find the file that an `#include` names."""

    name: str
    includer: str
    angled: bool = False
    onward: bool = False
    """`#include_next`: search after the folder in which the includer lies."""
    only_beside: bool = False
    only_unique: bool = False
    """Accept only a file that is the only one in the project with this path suffix."""


class Headers(Protocol):
    parse_macro: MacroParser

    def find(self, lookup: Lookup, /) -> str | None: ...

    def problem(self, path: str, /) -> Gap | None:
        """Why a file that was found cannot be read."""

    def text(self, path: str, is_cxx: bool, /) -> Text: ...

    def identity(self, path: str, /) -> str:
        """A key that is the same for every path that leads to one file."""


def lookup_for(written: str, includer: str, *, onward: bool) -> Lookup | None:
    """The request for `"name"` or `<name>`, or None if the text starts with neither."""
    match = HEADER_NAME.match(written)
    return Lookup(match[0][1:-1], includer, written[0] == "<", onward) if match else None


def named_file(text: Text, directive: Directive, written: str, headers: Headers) -> tuple[Lookup | None, Gap | None]:
    """The file that an `#include` asks for, and a gap if that is not certain. `written` is its expanded operand."""

    def gap(cause: str, reason: str, hint: str = "") -> Gap:
        return Gap(text.span_of(directive), cause, reason, hint, "partial")

    if text.syntax.placeholders and is_placeholder(written.strip("\"'")):
        return None, gap("computed include", "the name of this include is known only to the host")
    if written.startswith(('""', "<>")):
        return None, gap("bad directive", "this #include has an empty file name")
    if lookup := lookup_for(written, text.file, onward=directive.name == "include_next"):
        return lookup, None
    first = re.split(r"[\s(]", written)[0]
    hint = f"Define {first} with -D, as the host does."
    if assumed := _assumed_file(written, text.file, headers):
        reason = f"'{assumed.name}' is taken to be meant, though macro '{first}' is not defined"
        return assumed, gap("assumed include", reason, hint)
    if is_name(first):
        reason = f"the name of this include comes from macro '{first}', which is not defined"
        return None, gap("computed include", reason, hint)
    return None, gap("computed include", "the name of this include is not understood")


def _assumed_file(written: str, includer: str, headers: Headers) -> Lookup | None:
    """Takes an undefined macro around a path for one that quotes it, if the path matches exactly one file."""
    match = re.fullmatch(_PATH_IN_MACRO_CALL, written)
    lookup = Lookup(match[1], includer, only_unique=True) if match else None
    return lookup if lookup and headers.find(lookup) else None


def find_header(lookup: Lookup, headers: Headers, provided: Callable[[str], bool] | None) -> str | None:
    """Finds a header. One that the language provides is `NO_FILE`, unless `"name"` is beside the includer."""
    if not (provided and provided(lookup.name)):
        return headers.find(lookup)
    return NO_FILE if lookup.angled else headers.find(lookup._replace(only_beside=True)) or NO_FILE
