"""Runs a file's directives, and expands the text between them.

Only a limit stops preprocessing. What would stop a compiler, such as a missing include or `#error`, is a gap.
"""

import re
from collections.abc import Callable, Sequence
from itertools import chain, pairwise
from operator import attrgetter
from typing import Final

from asspace.model.diagnostics import MISSING_INCLUDE, Gap, Span
from asspace.model.dialects import Dialect
from asspace.model.tokens import NO_FILE, Source, Token
from asspace.model.units import Options
from asspace.preprocess import limits, omissions
from asspace.preprocess.conditions import BadCondition, value_of
from asspace.preprocess.expander import Computed, Expander
from asspace.preprocess.includes import HEADER_NAME, Headers, Lookup, find_header, lookup_for, named_file
from asspace.preprocess.lexer import lex
from asspace.preprocess.macros import MACRO_NAME, MacroTable, uncertain, unplaced
from asspace.preprocess.operators import quote, spell
from asspace.preprocess.predefined import predefined
from asspace.preprocess.queries import QUERY_MACROS
from asspace.preprocess.skipped import end_of_conditional, forget_macros, unread_includes
from asspace.preprocess.templates import is_placeholder
from asspace.preprocess.text import INCLUDES, INSERTIONS, Directive, Text

INCLUDE_LEVEL: Final = "__INCLUDE_LEVEL__"

_DECIMAL = re.compile(r" *(0|[1-9][0-9]{0,8}) *")
_CASE = re.compile(rf"([A-Za-z]\w*) *=={_DECIMAL.pattern}")
_IGNORED = frozenset({"", "endif", "warning", "ident", "sccs", "assert", "unassert"})
_IN_BODY = "#in body"
"""A key of the macro table, set while a file is read that is included in a function, a type or an initialiser."""
_SLICE = 1 << 18
_WORK_OF_A_SEARCH = 100
_VALUE = attrgetter("value")


class _Reading:
    """A file that is being read, with what `#line` claims about it."""

    def __init__(self, text: Text) -> None:
        self.text = text
        self.presumed_file = text.file
        self.line_shift = 0


class Preprocessor:
    """Preprocesses one unit. `provided` names the headers that come with the language: they exist, and are empty."""

    def __init__(
        self, dialect: Dialect, options: Options, headers: Headers, provided: Callable[[str], bool] | None = None
    ) -> None:
        self.tokens: list[Token] = []
        self.gaps: list[Gap] = []
        self.disabled_includes: list[Gap] = []
        """Includes behind a macro that is not defined. They are gaps only if the unit turns out to lack something."""
        self.inclusions: list[tuple[str, Span | None]] = []
        """Each included file with the place of its `#include`, which is None for a prelude."""
        self.taken: list[tuple[str, str]] = []
        """The branches taken in each reading of a file, as a hexadecimal number with one bit for each directive."""
        self.refused: list[tuple[str, str]] = []
        """The includes that were found but could not be read, each with the reason."""
        self.unfinished: Sequence[Token] = ()
        """A macro's invocation that a directive interrupts."""
        self.depth = 0
        """The current nesting of includes."""
        self.table = MacroTable(predefined(dialect), dialect.is_cxx, headers.parse_macro)
        self.expander = Expander(self.table, self._computed_macros(), self.gaps, dialect.is_cxx)
        self._dialect, self._options, self._headers, self._provided = dialect, options, headers, provided
        self.source_text: Text
        self._reading: _Reading

    def run(self, source: Source) -> list[Token]:
        """Returns the unit's tokens. Raises a `Refusal` if a limit is exceeded."""
        self.table.set("__BASE_FILE__", unplaced(" " + quote(source.file)))
        for name, replacement in self._options.macros:
            line = f"#undef {name}" if replacement is None else f"#define {name} {replacement}"
            self._define_from_option(line, Span(source.file, 0, 0))
        for prelude in self._options.preludes:
            if prelude != source.file:
                self._include(Lookup(prelude, source.file), Span(source.file, 0, 0), written=False)
        for file, _, string in self._options.fragments:
            if string:
                self.read(Text(string, self._dialect.is_cxx))
                self.taken.pop()  # It would be mistaken for a reading of the whole host file.
            else:
                self._include(Lookup(file, source.file), Span(source.file, 0, 0), written=False)
        self.source_text = Text(source, self._dialect.is_cxx)
        self.read(self.source_text)
        if len(self.unfinished) > 1:
            call = self.unfinished[0]
            self.gaps.append(Gap(call.span(), "bad macro call", f"the arguments of macro '{call.value}' never end"))
        self.tokens += self.unfinished
        return self.tokens

    def enter(self, path: str) -> None:
        """Reads an included file. A subclass may replay a cached result instead."""
        self.read(self._headers.text(path, self._dialect.is_cxx))

    def enable(self, extension: str) -> None:
        """A hook for subclasses, called for each `#pragma OPENCL EXTENSION` that enables an extension."""

    def read(self, text: Text) -> None:
        self._reading = reading = _Reading(text)
        self.gaps += text.gaps
        directives = text.directives
        self.expander.charge(4 * len(directives) + len(text.clean) // 64, Span(text.file, 0, 0))
        index = position = taken = 0
        while index < len(directives):
            directive = directives[index]
            self.expand(text, position, directive.start)
            if index not in text.next_branch:
                self._obey(directive)
                self._reading = reading
            elif directive.name.startswith("if"):
                index = self._choose_branch(text, index)
                taken |= 1 << index
            else:
                index = end_of_conditional(text, index)
            position = directives[index].end if index < len(directives) else len(text.clean)
            index += 1
        self.expand(text, position, len(text.clean))
        self.taken.append((text.file, f"{taken:x}"))

    def expand(self, text: Text, start: int, end: int) -> None:
        """Expands a range of text in slices, so that a huge one reaches the token limit before memory runs out."""
        while start < end:
            stop = text.clean.find("\n", start + _SLICE, end) + 1 or end
            if stop - start > 2 * _SLICE:
                self.expander.charge((stop - start) // 2, text.span(start, start))
            if run := text.clean[start:stop].rstrip():
                tokens = lex(run, text.syntax, text.file, text.anchors_of(start, stop))
                self.expander.charge(len(tokens), tokens[0].span())
                if self.depth or self._dialect.is_cxx:
                    self.table.seen.update(map(_VALUE, tokens))
                self.unfinished = self.expander.scan(
                    chain(self.unfinished, tokens) if self.unfinished else tokens, self.tokens
                )
            start = stop

    def _operand(self, directive: Directive) -> list[Token]:
        text = self._reading.text
        tokens = lex(directive.operand, text.syntax, text.file, text.anchors_of(directive.operand_start, directive.end))
        self.expander.charge(4 * len(tokens), text.span_of(directive))
        self.table.seen.update(map(_VALUE, tokens))
        return tokens

    def _gap(self, directive: Directive, cause: str, reason: str, hint: str = "") -> None:
        self.gaps.append(Gap(self._reading.text.span_of(directive), cause, reason, hint, "partial"))

    def _choose_branch(self, text: Text, index: int) -> int:
        """Evaluates a conditional, and returns the index of the directive after which reading continues."""
        while index in text.next_branch:
            try:
                verdict = self._verdict(text.directives[index])
            except BadCondition as error:
                reason = f"no branch of this #{text.directives[index].name} is checked, because {error}"
                hint = error.macro and f"Define {error.macro} with -D, or pass the folder of its header with -I."
                return self._leave_open(text, index, "bad directive", reason, hint)
            if verdict is None:
                reason = "which branch is taken here is known only to the host"
                return self._leave_open(text, index, "template condition", reason)
            if verdict:
                break
            if gap := unread_includes(text, index, self.table):
                self.disabled_includes.append(gap)
            index = text.next_branch[index]
        return index

    def _verdict(self, directive: Directive) -> bool | None:
        """Whether a branch is taken; None if a placeholder decides."""
        if directive.name == "else":
            return True
        case = _CASE.fullmatch(directive.operand) if directive.name == "elif" else None
        if case and (macro := self.table.get(case[1])) and _DECIMAL.fullmatch(macro[0]):
            return int(macro[0]) == int(case[2])  # Each build of a long chain passes all the cases before its own.
        tokens = self._operand(directive)
        if directive.name.endswith("def"):
            name = tokens[0].value if tokens else ""
            definition = self.table.definitions.get(name)
            if is_placeholder(name) or definition == uncertain(name, is_defined=False):
                return None
            return (definition is not None) != directive.name.endswith("ndef")
        tokens = self.expander.expand_condition(tokens)
        if any(is_placeholder(token.value) for token in tokens):
            return None
        return value_of(tokens, self._dialect) != 0

    def _leave_open(self, text: Text, index: int, cause: str, reason: str, hint: str = "") -> int:
        """Skips the rest of a conditional that cannot be decided. Its code and its macros become placeholders."""
        end = end_of_conditional(text, index)
        inside = text.directives[index : end + 1]
        stop = inside[-1].end if end < len(text.directives) else len(text.clean)
        span = text.span(text.clean.index("#", inside[0].start), stop)
        self.gaps.append(Gap(span, cause, reason, hint))
        forget_macros(self.table, inside)
        pieces = [piece for one, other in pairwise(inside) if (piece := text.clean[one.end : other.start].rstrip())]
        if pieces or any(each.name in INSERTIONS and self._is_in_body(each) for each in inside):
            self.tokens += omissions.placeholder(
                text.span_of(inside[0]), self.tokens, pieces, is_cxx=text.syntax.is_cxx
            )
        return end

    def _is_in_body(self, directive: Directive) -> bool:
        """Whether an include stands in a function, a type or an initialiser, perhaps that of an includer."""
        return directive.start in omissions.insertions_in_bodies(self._reading.text) or bool(self.table.get(_IN_BODY))

    def _omit(self, directive: Directive) -> None:
        """Leaves a placeholder for text that could not be inserted, unless it can only be whole declarations."""
        if self._is_in_body(directive):
            at = self._reading.text.span_of(directive)
            self.tokens += omissions.placeholder(at, self.tokens, is_cxx=self._dialect.is_cxx)

    def _obey(self, directive: Directive) -> None:
        name = directive.name
        if name in ("define", "undef"):
            if not self._define(self._reading.text, directive):
                self._gap(directive, "bad directive", f"the name or parameters of this #{name} are not understood")
        elif name in INCLUDES:
            self._follow(directive)
        elif name == "embed":
            self._gap(directive, "bad directive", "the contents of an #embed are not read")
            self._omit(directive)
        elif name == "pragma":
            self._pragma(directive.operand)
        elif name == "error":
            hint = "If the host defines a macro that avoids this #error, pass it with -D."
            self._gap(directive, "#error", " ".join(f"#error {directive.operand[:200]}".split()), hint)
        elif name == "line" or name.isdecimal():
            self._renumber(directive)
        elif name not in _IGNORED and not name.startswith("el"):
            self._gap(directive, "bad directive", f"#{name[:40]} is not a known directive")

    def _define(self, text: Text, directive: Directive) -> bool:
        name = MACRO_NAME.match(directive.operand)
        if not name or name[0] == "defined":
            return False
        if directive.name == "undef":
            self.table.set(name[0], None)
        else:
            anchors = text.anchors_of(directive.operand_start + name.end(), directive.end)
            self.table.set(name[0], (directive.operand[name.end() :], text.file, anchors, text.syntax.placeholders))
        return True

    def _define_from_option(self, line: str, at: Span) -> None:
        text = Text(Source(NO_FILE, line), self._dialect.is_cxx)
        if not self._define(text, text.directives[0]):
            self.gaps.append(Gap(at, "bad directive", f"an option is not understood: {line}", kind="partial"))

    def _pragma(self, operand: str) -> None:
        """Obeys the pragmas that steer the preprocessor, keeping their state in the macro table, and drops the rest."""
        if operand == "once":
            self.table.set(self._once_key(self._reading.text.file), unplaced(""))
        elif match := re.match(r"OPENCL\s+EXTENSION\s+(\w+)\s*:\s*enable", operand):
            self.enable(match[1])
        elif "_macro" in operand and (match := re.match(r'(push|pop)_macro\s*\(\s*"(\w+)"', operand)):
            name = match[2]
            height = int((self.table.get(f"#pushed {name}") or unplaced("0"))[0])
            if match[1] == "push":
                self.table.set(f"#pushed {name} {height}", self.table.get(name))
                self.table.set(f"#pushed {name}", unplaced(str(height + 1)))
            elif height:
                self.table.set(name, self.table.get(f"#pushed {name} {height - 1}"))
                self.table.set(f"#pushed {name}", unplaced(str(height - 1)))

    def _once_key(self, path: str) -> str:
        return f"#once {self._headers.identity(path)}"

    def _renumber(self, directive: Directive) -> None:
        operand = spell(self.expander.expand(self._operand(directive)))
        if match := re.match(r'(?:line)? ?([0-9]{1,10})(?: "(.*)")?', f"{directive.name} {operand}"):
            reading = self._reading
            reading.line_shift = int(match[1]) - reading.text.line(reading.text.span_of(directive).end) - 1
            reading.presumed_file = match[2] or reading.presumed_file

    def _follow(self, directive: Directive) -> None:
        """Reads the file that an `#include` names, or leaves a placeholder for it."""
        enters_body = directive.start in omissions.insertions_in_bodies(self._reading.text)
        if enters_body := enters_body and not self.table.get(_IN_BODY):
            self.table.set(_IN_BODY, unplaced(""))
        lookup = self._named_file(directive)
        if not (lookup and self._include(lookup, self._reading.text.span_of(directive))):
            self._omit(directive)
        if enters_body:
            self.table.set(_IN_BODY, None)

    def _named_file(self, directive: Directive) -> Lookup | None:
        written = directive.operand
        if not HEADER_NAME.match(written):
            written = spell(self.expander.expand(self._operand(directive)))
        lookup, gap = named_file(self._reading.text, directive, written, self._headers)
        if gap:
            self.gaps.append(gap)
        return lookup

    def _include(self, lookup: Lookup, at: Span, written: bool = True) -> bool:
        """Reads an included file. Returns False if its text is missing or unreadable."""
        self.expander.charge(_WORK_OF_A_SEARCH, at)
        path = find_header(lookup, self._headers, self._provided)
        if path is None:
            hint = f"Pass the folder that holds {lookup.name} with -I."
            self.gaps.append(Gap(at, MISSING_INCLUDE, f"'{lookup.name}' file not found", hint, "partial"))
        if not path:
            return path is not None
        if self.depth >= limits.INCLUDE_DEPTH:
            raise limits.exceeded(at, f"includes nest more than {limits.INCLUDE_DEPTH} deep")
        if len(self.inclusions) >= limits.INCLUDES:
            raise limits.exceeded(at, f"it has more than {limits.INCLUDES:,} includes")
        if problem := self._headers.problem(path):
            reason = f"'{lookup.name}' is not included: {problem.reason}"
            self.gaps.append(Gap(at, problem.cause, reason, problem.hint, "partial"))
            self.refused.append((path, problem.reason))
            return False
        if self.table.get(self._once_key(path)):
            return True
        self.inclusions.append((path, at if written else None))
        self._set_depth(self.depth + 1)
        self.enter(path)
        self._set_depth(self.depth - 1)
        return True

    def _set_depth(self, depth: int) -> None:
        self.depth = depth
        self.table.set(INCLUDE_LEVEL, unplaced(f" {depth}"))

    def _computed_macros(self) -> dict[str, Computed]:
        def has_include(invocation: Sequence[Token]) -> str:
            written = spell(invocation[2:-1])
            if not HEADER_NAME.match(written):
                written = spell(self.expander.expand(invocation[2:-1]))
            lookup = lookup_for(written, self._reading.text.file, onward=invocation[0].value.endswith("next"))
            return "01"[lookup is not None and find_header(lookup, self._headers, self._provided) is not None]

        def pragma(invocation: Sequence[Token]) -> str:
            self._pragma(spell(self.expander.expand(invocation[2:-1]))[1:-1].replace('\\"', '"'))
            return ""

        def line(invocation: Sequence[Token]) -> str:
            token = invocation[0]
            while token.origin:
                token = token.origin[0][-1]
            return str(self._reading.text.line(token.start) + self._reading.line_shift)

        def counter(_: Sequence[Token]) -> str:
            count = (self.table.get("#counter") or unplaced("0"))[0]
            self.table.set("#counter", unplaced(str(int(count) + 1)))
            return count

        return {
            **QUERY_MACROS,
            "__has_include": has_include,
            "__has_include_next": has_include,
            "_Pragma": pragma,
            "__LINE__": line,
            "__COUNTER__": counter,
            "__FILE__": lambda _: quote(self._reading.presumed_file),
            "__FILE_NAME__": lambda _: quote(re.split(r"[/\\]", self._reading.presumed_file)[-1]),
        }
