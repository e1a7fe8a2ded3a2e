"""Whether a host may depend on the length of a kernel string, which a fix changes.

This is an escape analysis. The string is followed from its literal through variables, macros, parameters and results,
in every file of the project. Each use must be one that is known to work for any length.

In C and C++ an unknown function may copy the string to a buffer, so only listed ones are accepted. In the other
languages a string carries its length, so a use is accepted unless it also involves a number that the host states.
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from asspace.model.diagnostics import Span
from asspace.report.fixes.host_file import HostFile
from asspace.report.fixes.host_names import MEASURES, HostNames, Mention
from asspace.workspace.kernel_text import Range
from asspace.workspace.project import Workspace

_WITH_LENGTHS = {"clCreateProgramWithSource": 3, "CreateProgramWithSource": 3}
"""The position of the argument that may give the lengths of the strings."""
_C_READERS = re.compile(
    r"(?:nv|hip)rtcCreateProgram|Program(?:Source)?|(?:create|build)_with_source|f?printf|f?puts|strcmp|free|NSLog"
)
"""Functions that read a string up to its end, and do not return it."""
_C_CARRIERS = re.compile(
    r"string|string_view|[io]?stringstream|Sources|vector|(?:make_)?pair|move|_?strdup|format|\w+_cast|strstr"
    r"|regex_replace"
)
"""Functions whose result holds the string, however long it is. They may be told its length."""
_C_MUTATORS = re.compile(r"append|assign|insert|replace|push_back|emplace_back")
"""Methods whose receiver grows to hold the string."""
_C_MEMBERS = re.compile(r"c_str|data|str|first|second|at|front|back")
_C_QUERIES = re.compile(r"empty|clear|reserve|r?find\w*|precision|setf|imbue")
_C_GROWING_TYPE = re.compile(
    r"(?:\*|\b(?:auto|Q?[sS]tring|string_view|[io]?(?:string)?stream|Sources))$"
    r"|\b(?:vector|list|deque|map|unordered_map|pair|array) < (?!.*\bchar [^*]).*>$"
)
"""The end of a type that points to its text or allocates it, with a blank between words."""
_READERS = re.compile(r"(?i).*(?:program|source|kernel|compile).*|src|print\w*")
_FORMATTERS = re.compile(r"(?i).*(?:format|printf|replace|substitute|render).*|write(?:ln)?|concat|append\w*")
_PYTHON_BUFFERS = frozenset({"ctypes", "cffi", "ffi", "cdef", "mmap", "bytearray", "struct"})
"""Python code without one of these names has no buffer of a fixed size, so only its slices matter."""
_ASSIGNMENTS = ("=", "+=", ":=", "*=")
_MAX_USES = 5000


class _Call(NamedTuple):
    """A call with the string as the argument at `position`."""

    callee: int
    position: int
    others: list[Range]


class _MayDepend(Exception):
    def __init__(self, host: HostFile, index: int) -> None:
        self.place = host.span(index)


class StringLengths:
    """Follows strings through a project.

    `having` gives the files that contain a word, and `includers` those that may include a file.
    """

    def __init__(
        self, workspace: Workspace, having: Callable[[str], Iterable[str]], includers: Callable[[str], Iterable[str]]
    ) -> None:
        self._texts, self._names = workspace.texts, HostNames(workspace, having, includers)
        self._safe: set[Mention] = set()
        self._seen: set[Mention] = set()
        self._pending: list[Mention] = []

    def dependence(self, edit: Span, *, is_string: bool) -> Span | None:
        """A place that may depend on the length of the edited text. `is_string` says that it is a host's string."""
        self._seen, self._pending = set(), []
        syntax = self._names.syntax(edit.file)
        if is_string and syntax != "wrapped":
            host = self._names.read(edit.file, syntax or "c")
            literals = (at for at, each in enumerate(host.lexemes) if each.is_string)
            own = [Mention(host, at) for at in literals if host[at].start <= edit.start <= host[at].end]
            if not own:
                return edit
            self._add(own)
        elif syntax == "wrapped" or 'R"' in self._texts.get(edit.file):
            self._add(self._names.inclusions(edit.file))
        try:
            while self._pending:
                host, index = self._pending.pop()
                if len(self._seen) > _MAX_USES:
                    raise _MayDepend(host, index)
                self._use(host, index)
        except _MayDepend as dependence:
            return dependence.place
        self._safe |= self._seen
        return None

    def _add(self, mentions: Iterable[Mention]) -> None:
        new = [each for each in mentions if each not in self._seen and each not in self._safe]
        self._seen.update(new)
        self._pending += reversed(new)

    def _hold(self, host: HostFile, name: int | None, at: int) -> None:
        """Follows the name under which the string is stored.

        In C, a store to no known name may depend on the length.
        """
        if name is not None:
            self._add(self._names.mentions(host, name))
        elif host.language == "c":
            raise _MayDepend(host, at)

    def _ensure_unstated(self, host: HostFile, start: int, end: int, *, or_unknown: bool = False) -> None:
        if host.language == "python" and _PYTHON_BUFFERS.isdisjoint(host.mentions) and not _is_slice(host, start - 1):
            return
        origins = self._names.origins(host, start, end)
        if "stated" in origins or (or_unknown and origins and host.language == "c"):
            raise _MayDepend(host, start)

    def _use(self, host: HostFile, index: int) -> None:
        """Follows a literal, or a name that holds the string, outwards through the expression around it."""
        if host.is_name(index) and self._is_declaration(host, index):
            return
        start, end = index, index + 1
        while (after := self._past_members(host, end)) is not None:
            first, last = host.operand(start, after)
            if host.find(after, last, *_ASSIGNMENTS) < last:
                return
            if host.language == "c" and host[after].text in ("+", "-") and not host[after + 1].is_string:
                self._ensure_unstated(host, after + 1, after + 1 + host[after + 1].text[0].isdigit())
            opener = host.enclosing(last)
            is_named_argument = opener is not None and host.is_call(opener) and host.language != "c"
            if not is_named_argument and self._is_stored(host, first, start, after):
                return
            if opener is None or any(each.body == opener for each in host.functions):
                self._end_of_statement(host, index, first, is_result=opener is not None)
                return
            if not self._passes_through(host, opener, first):
                return
            callee = host.callee(opener) if host[opener].text == "(" else None
            start, end = opener if callee is None else callee, host.after(opener)

    def _is_declaration(self, host: HostFile, index: int) -> bool:
        """Whether a mention declares its name. The declared type must then fit a string of any length."""
        end, following = host.operand(index, index)[1], host[index + 1].text
        if host.language != "c":
            if is_declared := host.is_declared(index) or (
                following == ":" and host[index - 1].text in ("(", ",", ";", "{")
            ):
                type_ = host.outermost(index, host.find(index, end, *_ASSIGNMENTS))
                for bracket in (at for at in type_ if host[at].text == "["):
                    self._ensure_unstated(host, bracket + 1, host.after(bracket))
            return is_declared
        name = index
        while host[name - 1].text == "::" and host.is_name(name - 2):
            name -= 2
        is_further_array = host[name - 1].text == "," and following == "[" and host.enclosing(index) is None
        if not (host.is_declared(name) or is_further_array):
            return False
        words = (each.text for each in host.lexemes[host.operand(name, name)[0] : name])
        written = " ".join(word for word in words if word not in ("const", "&", "volatile", "restrict", "__restrict"))
        bounds = host.spelling(index + 1, host.find(index, end, "="))
        if not (_C_GROWING_TYPE.search(written) or bounds == "[]"):
            raise _MayDepend(host, index)
        return True

    def _past_members(self, host: HostFile, index: int) -> int | None:
        """Returns the index after any calls, subscripts and members, or None if they no longer give the string."""
        is_c = host.language == "c"
        while host[index].text in ("(", "[", ".", "->"):
            if host[index].text in ("(", "["):
                if host[index].text == "[" and (is_c or _is_slice(host, index)):
                    self._ensure_unstated(host, index + 1, host.after(index) - 1)
                    if is_c and host[host.after(index)].text == "=" and host[host.after(index) + 1].text[0] == "'":
                        raise _MayDepend(host, index)
                index = host.after(index)
                continue
            member, index = host[index + 1].text, index + 2
            if member in MEASURES:
                self._ensure_not_compared(host, index - 1, host.after(index) if host[index].text == "(" else index)
                return None
            if (_C_QUERIES if is_c else _READERS).fullmatch(member):
                return None
            if is_c and not (_C_MEMBERS.fullmatch(member) or _C_MUTATORS.fullmatch(member)):
                raise _MayDepend(host, index - 1)
            if host[index].text == "(" and (member == "replace" if is_c else not _FORMATTERS.fullmatch(member)):
                self._ensure_unstated(
                    host, *(host.operand(index + 1, index + 1) if is_c else (index, host.after(index)))
                )
        return index

    def _ensure_not_compared(self, host: HostFile, start: int, end: int) -> None:
        """Rejects a comparison of the length with a stated number, which would not grow with the string."""
        first, last = host.operand(start, end)
        if host.find(first, last, "==", "!=", "<", "<=", ">", ">=") < last:
            self._ensure_unstated(host, first, last)

    def _is_stored(self, host: HostFile, first: int, start: int, end: int) -> bool:
        """Whether the text from `first` to the string at `start` assigns, streams, returns or loops over it."""
        is_loop = any(host[at].text in ("for", "foreach") for at in (first - 2, first))
        wanted = (*_ASSIGNMENTS, ":", "in", "of") if is_loop else _ASSIGNMENTS
        marks = [at for at in host.outermost(first, start) if host[at].text in wanted]
        for mark in marks:
            is_element = host[mark - 1].text == "]" or host[first].text == "*"
            if host.language == "c" and is_element and (host[end - 1].text == "]" or host[start - 1].text == "*"):
                raise _MayDepend(host, mark)  # It may be copied one character at a time.
            self._store(host, mark)
        if not marks and (mark := host.find(first, start, "<<")) < start:
            if host[mark - 1].text not in ("cout", "cerr", "clog"):
                self._store(host, mark)
            return True
        if is_returned := host.find(first, start, "return", "yield") < start:
            self._return(host, start)
        return bool(marks) or is_returned

    def _store(self, host: HostFile, operator: int) -> None:
        """Follows a store of the string. What goes into a parameter or a reference may reach the variable behind it."""
        self._hold(host, name := host.target(operator), operator)
        if name is None or not host.is_local(name):
            return
        for _, at in self._names.mentions(host, name):
            aliases = list(self._names.arguments_for(host, at))
            if host.is_declared(at) and host.spelling(at - 1, at + 2) == f"&{host[at].text}=":
                aliases.append((host, at + 2, host.operand(at, at)[1]))
            for other, _, end in aliases:
                if (variable := other.target(end)) is not None:
                    self._hold(other, variable, end)

    def _return(self, host: HostFile, index: int) -> None:
        if (function := host.function_at(index)) and not host.is_in_lambda(index):
            self._add(self._names.shared_mentions(host, function.name))
        elif host.language == "c":
            raise _MayDepend(host, index)

    def _end_of_statement(self, host: HostFile, index: int, first: int, *, is_result: bool) -> None:
        """Handles a string that is a whole statement. In C, it goes to an unknown macro or to an including file."""
        if host.language != "c":
            if is_result:
                self._return(host, index)
        elif host[first].is_string:
            if not (inclusions := list(self._names.inclusions(host.path))):
                raise _MayDepend(host, index)
            self._add(inclusions)

    def _passes_through(self, host: HostFile, opener: int, first: int) -> bool:
        """Judges a bracket with the string in the item at `first`. Returns whether its value holds the string."""
        is_call = host[opener].text == "(" or (host[opener].text == "{" and host.language == "c")
        callee = host.callee(opener) if is_call else None
        if host[opener - 1].text == "sizeof" or (callee is not None and host[callee].text in MEASURES):
            self._ensure_not_compared(host, opener - 1, host.after(opener))
            return False
        if host[opener - 1].text in ("if", "while", "assert"):
            return False
        items = host.arguments(opener)
        position = sum(end < first for _, end in items)
        others = items[:position] + items[position + 1 :]
        if callee is not None and host[callee].text in _WITH_LENGTHS:
            for item in items[_WITH_LENGTHS[host[callee].text] :][:1]:
                self._ensure_unstated(host, *item, or_unknown=True)
            return False
        if callee is not None:
            judge = self._is_carried_in_c if host.language == "c" else self._is_carried
            return judge(host, _Call(callee, position, others))
        if host.language == "c" and host[opener].text == "{" and host[opener - 1].text in ("]", ")"):
            self._store(host, opener)
        if host.language == "c" and host[opener].text == "(" and (others or host[host.before(opener) + 1].text == "*"):
            raise _MayDepend(host, opener)  # It is a call through a pointer.
        for item in others:
            self._ensure_unstated(host, *item)
        return True

    def _is_carried_in_c(self, host: HostFile, call: _Call) -> bool:
        """Judges a call, or the constructor of a variable. Returns whether the result holds the string."""
        is_variable = host.is_declared(call.callee)
        called = (host.callee(call.callee) if is_variable else None) or call.callee
        name, is_method = host[called].text, host[called - 1].text in (".", "->")
        is_library = host.spelling(called - 2, called) in ("std::", "cl::")
        if is_mutator := is_method and _C_MUTATORS.fullmatch(name):
            self._store(host, called - 1)
        elif not is_library and self._enters_function(host, name, call.position):
            return False
        if _C_READERS.fullmatch(name):
            for item in call.others if "printf" in name else ():
                self._ensure_unstated(host, *item)
            return False
        if not (is_mutator or _C_CARRIERS.fullmatch(name)):
            raise _MayDepend(host, call.callee)
        for item in call.others if name != "format" else ():
            self._ensure_unstated(host, *item, or_unknown=name not in ("replace", "insert", "regex_replace"))
        if is_variable:
            self._hold(host, call.callee, call.callee)
        return not is_variable

    def _is_carried(self, host: HostFile, call: _Call) -> bool:
        """Judges a call in a language other than C. Returns whether the result holds the string."""
        name = host[call.callee].text
        is_formatter, is_reader = _FORMATTERS.fullmatch(name), _READERS.fullmatch(name)
        if host[call.callee - 1].text == "." and not is_reader:
            start, _ = host.operand(call.callee, call.callee)
            self._ensure_unstated(host, start, call.callee - 1)
            if (receiver := host.target(call.callee - 1)) is not None and self._names.is_variable(host, receiver):
                self._store(host, call.callee - 1)
        if is_formatter:
            return True
        if self._enters_function(host, name, call.position):
            return False
        for start, end in call.others:
            # The other arguments of a reader are mostly handles, which lead to every number in the program.
            if not is_reader or any(host[at].text[0].isdigit() for at in range(start, end)):
                self._ensure_unstated(host, start, end)
        return not is_reader

    def _enters_function(self, host: HostFile, name: str, position: int) -> bool:
        """Follows an argument into the project's own functions of a name, if there are any."""
        functions = self._names.functions(host, name)
        for other, function in functions:
            names = other.parameter_names(function)
            if position < len(names) or any(other[at].text == "." for at in range(function.parameters, function.body)):
                self._hold(other, names[position] if position < len(names) else None, function.parameters)
        return bool(functions)


def _is_slice(host: HostFile, opener: int) -> bool:
    marks = [host[at].text for at in host.outermost(opener + 1, host.after(opener))]
    return host[opener].text == "[" and (":" in marks or ".." in "".join(marks))
