"""Follows names through a project's host code: where each is mentioned, and which numbers it may stand for."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Final, Literal, NamedTuple, TypeAlias

from asspace.report.fixes.host_file import HostFile, HostFunction
from asspace.workspace.embedded import StringSyntax, headers
from asspace.workspace.kernel_text import with_line_feeds
from asspace.workspace.languages import is_header
from asspace.workspace.project import Workspace

MEASURES: Final = frozenset({"strlen", "sizeof", "size", "length", "len", "Length", "count", "byteLength"})
"""The functions and members that give a string's own length."""
_SHORTEST_KERNEL = 16
"""The smallest number that may be the length of a kernel. Smaller ones are counts or indexes."""
_MAX_VALUES = 200
"""A number with more sources than this counts as stated, since one of them may be."""
_NO_NUMBER = frozenset(
    {"NULL", "nullptr", "size_t", "const", "unsigned", "int", "long", "char", "static_cast", "push_back", "npos"}
)

Origin: TypeAlias = Literal["stated", "unknown"]
"""Where a number comes from if it was not measured from a string: a literal, or somewhere unknown."""


class Mention(NamedTuple):
    host: HostFile
    at: int


class HostNames:
    """Resolves names by their spelling, so two that are spelled alike count as one unless either is local."""

    def __init__(
        self, workspace: Workspace, having: Callable[[str], Iterable[str]], includers: Callable[[str], Iterable[str]]
    ) -> None:
        self._workspace, self._having, self._includers = workspace, having, includers
        self.syntax = cache(self._syntax)
        self.read = cache(self._read)
        self._hosts_with = cache(lambda host, name: list(self._find_hosts_with(host, name)))
        self._values = cache(lambda host, index: set(self._find_values(host, index)))

    def _syntax(self, file: str) -> StringSyntax | None:
        return self._workspace.language(file, named=False).strings if self._workspace.texts.get(file) else None

    def _read(self, file: str, syntax: StringSyntax) -> HostFile:
        texts = self._workspace.texts
        text = with_line_feeds(texts.get(file))
        return HostFile(file, text, syntax, headers.definitions(file, text, texts.peek) if syntax == "c" else "")

    def inclusions(self, file: str) -> Iterator[Mention]:
        """The `#include` lines in host code that may name a file."""
        for host in (
            self.read(other, "c") for other in self._includers(file) if self.syntax(other) in ("c", "wrapped")
        ):
            named = (at for at, each in enumerate(host.lexemes) if each.text == "#include")
            yield from (Mention(host, at) for at in named if os.path.basename(file) in host[at].value.text)

    def mentions(self, host: HostFile, index: int) -> Iterator[Mention]:
        """Yields the mentions of the name at an index, wherever they may mean the same thing."""
        name, function = host[index].text, host.function_at(index)
        if function and host.is_local(index):
            for at in host.mentions[name]:
                user = host.function_at(at)
                if (user == function and not host.is_member(at)) or (user and user.is_macro and not host.is_local(at)):
                    yield Mention(host, at)
        else:
            yield from self.shared_mentions(host, name)

    def shared_mentions(self, host: HostFile, name: str) -> Iterator[Mention]:
        for other in self._hosts_with(host, name):
            yield from (Mention(other, at) for at in other.mentions.get(name, ()) if not other.is_local(at))

    def functions(self, host: HostFile, name: str) -> list[tuple[HostFile, HostFunction]]:
        return [
            (other, each) for other in self._hosts_with(host, name) for each in other.functions if each.name == name
        ]

    def _find_hosts_with(self, host: HostFile, name: str) -> Iterator[HostFile]:
        """Yields the hosts that may share a name. Two that both define it do not, unless one includes the other."""
        yield host
        texts, module = self._workspace.texts, os.path.splitext(os.path.basename(host.path))[0]
        word = re.compile(rf"\b{re.escape(name)}\b")
        for file in self._having(name):
            syntax = self.syntax(file) if texts.real_path(file) != texts.real_path(host.path) else None
            if syntax != host.language or not syntax or not word.search(texts.get(file)):
                continue
            if syntax == "python" and module not in texts.get(file):
                continue
            other = self.read(file, syntax)
            is_joined = is_header(file) or is_header(host.path) or file in self._includers(host.path)
            if is_joined or not (_defines(host, name) and _defines(other, name)):
                yield other

    def origins(self, host: HostFile, start: int, end: int) -> set[Origin]:
        """Finds where the numbers in a range come from, through any variables, macros, parameters and results."""
        found: set[Origin] = set()
        pending, seen = [(host, start, end)], {(host, start, end)}
        while pending and "stated" not in found:
            if len(seen) > _MAX_VALUES:
                return {"stated"}
            host, start, end = pending.pop()
            for index in _operands(host, start, end):
                if host[index].text[0].isdigit():
                    found.update(["stated"] if _may_be_length(host, index) else [])
                elif values := self._values(host, index):
                    pending += values - seen
                    seen |= values
                else:
                    found.add("unknown")
        return found

    def _find_values(self, host: HostFile, index: int) -> Iterator[tuple[HostFile, int, int]]:
        """The text that gives a name its value or its size."""
        if host.language != "c" and host[index + 1].text in ("(", "{", "<"):
            return  # Types and methods share their names too widely to be told apart by spelling.
        for other, function in self.functions(host, host[index].text) if not host.is_local(index) else ():
            returns = (at for at in range(function.body, function.end) if other[at].text == "return")
            yield from ((other, at + 1, other.operand(at, at)[1]) for at in returns)
        for other, at in self.mentions(host, index):
            yield from self.arguments_for(other, at)
            end = other.operand(at, at)[1]
            if other.language == "c" and re.search(r"(?:char(?:const)?\*|string&?)$", other.spelling(at - 3, at)):
                yield other, at, at  # It is text, and no number.
                continue
            is_set = other.is_declared(at) or other.find(at, end, "=", "+=") < end or other[at + 2].text == "push_back"
            if is_set and at + 1 < end and not any(each.parameters == at + 1 for each in other.functions):
                yield other, at + 1, end

    def arguments_for(self, host: HostFile, index: int) -> Iterator[tuple[HostFile, int, int]]:
        """Yields what the callers of a function pass for the parameter that is declared at an index, if one is."""
        function = host.function_at(index)
        if function and index < function.body and index in (names := host.parameter_names(function)):
            for caller, call in self.shared_mentions(host, function.name):
                is_definition = any(each.parameters == call + 1 for each in caller.functions)
                if caller[call + 1].text == "(" and not (is_definition or caller.is_declared(call)):
                    yield from ((caller, *each) for each in caller.arguments(call + 1)[names.index(index) :][:1])

    def is_variable(self, host: HostFile, index: int) -> bool:
        """Whether a name is known to be no module or class."""
        return host.is_local(index) or any(
            other[at + 1].text in ("=", ":=") for other, at in self.mentions(host, index)
        )


def _defines(host: HostFile, name: str) -> bool:
    variables = (at for at in host.mentions.get(name, ()) if host.is_declared(at) and not host.function_at(at))
    return any(each.name == name for each in host.functions) or any(
        host.find(at, end := host.operand(at, at)[1], "=") < end for at in variables
    )


def _operands(host: HostFile, start: int, end: int) -> Iterator[int]:
    """The numbers and names in a range, without what is measured. `sizeof` may measure an array of a stated size."""
    qualifying = ("->", "::", ".") if host.language == "c" else ("::",)
    index = start
    while index < end:
        last = host.chain_end(index) if host.is_name(index) else index
        text, is_called = host[index].text, host[last + 1].text == "("
        if last < end and host[last].text in MEASURES - {"sizeof"} and (is_called or last > index):
            index = host.after(last + 1) - 1 if is_called else last
        elif text[0].isdigit() or (host.is_name(index) and host[index + 1].text not in qualifying):
            yield from [index] * (text not in _NO_NUMBER)
        index += 1


def _may_be_length(host: HostFile, index: int) -> bool:
    """Whether a number may be a kernel's length, alone or as a factor as in `4 * 1024`."""
    digits = re.match(r"0[xX][\da-fA-F]+|\d+", re.sub("['_]", "", host[index].text))
    value = int(digits[0], 16 if "x" in digits[0].lower() else 10) if digits else 0
    is_factor = host[index + 1].text in ("*", "<<") and host[index + 2].text[0].isdigit()
    return value >= _SHORTEST_KERNEL or is_factor
