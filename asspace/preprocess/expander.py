"""Macro expansion.

A macro's replacement is scanned again while the macro is switched off, and its name, if met there, is painted
so that it never expands. An invocation may begin in a replacement and end after it. So a scan hands back
the invocation that it could not finish, and the scan around it goes on from there.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NoReturn

from asspace.model.diagnostics import Gap, Span
from asspace.model.tokens import NO_FILE, Token
from asspace.preprocess import limits
from asspace.preprocess.macros import NOT_A_PARAMETER, Macro, MacroTable, uncertain, unplaced
from asspace.preprocess.omissions import as_undefined_macro
from asspace.preprocess.operators import LEFT_OUT, Substitution, copy
from asspace.preprocess.templates import is_placeholder
from asspace.preprocess.text import Syntax

Computed = Callable[[Sequence[Token]], str]
"""A built-in macro such as `__LINE__`: it maps an invocation to the text of one token, or to an empty string."""

_DELIMITERS = frozenset("(),")
_DEFINED = unplaced("(operand)")
_WORK_OF_A_CALL = 4
_PASSED_ON = 8
"""This many argument tokens count as one unit of work, as a recursive `FOR_EACH` passes them on hundreds of times."""


class _Painted(Token):
    __slots__ = ()


class Expander:
    def __init__(self, table: MacroTable, computed: Mapping[str, Computed], gaps: list[Gap], is_cxx: bool) -> None:
        self.work = 0
        """The work done so far, which is counted against `limits.TOKENS`."""
        self._table, self._gaps, self._syntax = table, gaps, Syntax(is_cxx)
        self._computed = {**computed, "defined": self._defined}
        self._definitions = table.definitions
        self._active: set[str] = set()
        self._outermost: Token
        """The macro name in the file that began the current expansion."""
        self._ceiling = 0
        """The value of `work` at which the current expansion exceeds `limits.EXPANSION`."""

    def charge(self, work: int, at: Span) -> None:
        self.work += work
        if self.work > limits.TOKENS:
            raise limits.exceeded(at, f"with its macros and includes it grows past {limits.TOKENS:,} tokens")

    def expand(self, tokens: Iterable[Token], depth: int = 0) -> list[Token]:
        """Expands a self-contained list of tokens, such as an argument or the operand of a directive."""
        result: list[Token] = []
        result += self.scan(tokens, result, depth)
        return result

    def expand_condition(self, tokens: Iterable[Token]) -> list[Token]:
        """Expands the operand of `#if`, where `defined` is an operator even if a macro produces it."""
        self._definitions["defined"] = _DEFINED
        try:
            return self.expand(tokens)
        finally:
            self._definitions.pop("defined", None)

    def scan(self, tokens: Iterable[Token], out: list[Token], depth: int = 0) -> Sequence[Token]:
        """Appends the expansion to `out`. Returns any trailing tokens that may start an unfinished invocation."""
        definitions, ready = self._definitions, self._table.ready
        stream = iter(tokens)
        for token in stream:
            if token.value not in definitions:
                out.append(token)
                continue
            call: Sequence[Token] = (token,)
            while call:
                name = call[0]
                value = name.value
                if value in self._active or type(name) is _Painted:
                    out.append(copy(name, name.lead, _Painted))
                    out += call[1:]
                    break
                macro = ready.get(value) or self._table.prepare(value)
                if macro.parameters is None:
                    call = self._replace(macro, call, (), out, depth)
                    continue
                if len(call) == 1:
                    following = next(stream, None)
                    if following is None:
                        return call
                    if following.value != "(":
                        call = self._not_invoked(name, following, out)
                        continue
                    invocation, rest = [name, following], stream
                else:
                    invocation, rest = [name, call[1]], chain(call[2:], stream)
                arguments = self._gather(invocation, rest, macro)
                if arguments is None:
                    return self._unfinished(invocation)
                if len(arguments) == len(macro.parameters) or self._fit(arguments, macro, invocation):
                    call = self._replace(macro, invocation, arguments, out, depth)
                else:
                    out.append(Token(f"${{{value}}}", name.file, name.start, name.end))
                    break
        return ()

    def _not_invoked(self, name: Token, following: Token, out: list[Token]) -> Sequence[Token]:
        if name.value == "defined":
            out.append(Token(self._defined([following]), name.file, name.start, name.end))
            return ()
        out.append(name)
        if following.value in self._definitions:
            return (following,)
        out.append(following)
        return ()

    def _defined(self, invocation: Sequence[Token]) -> str:
        operand = invocation[len(invocation) // 2].value
        if operand != "defined" and (definition := self._table.get(operand)):
            return f"${operand}" if definition == uncertain(operand, is_defined=False) else "1"
        return operand if is_placeholder(operand) else "0"

    @staticmethod
    def _gather(invocation: list[Token], stream: Iterator[Token], macro: Macro) -> list[list[Token]] | None:
        """Reads on to the closing parenthesis. Returns the arguments, or None if the stream ends before."""
        commas = len(macro.parameters or ()) - 1 if macro.variadic else -1
        argument: list[Token] = []
        arguments = [argument]
        nesting = 0
        for token in stream:
            invocation.append(token)
            if token.value in _DELIMITERS:
                value = token.value
                if value == "(":
                    nesting += 1
                elif nesting:
                    nesting -= value == ")"
                elif value == ")":
                    return arguments
                elif commas:
                    commas -= 1
                    argument = []
                    arguments.append(argument)
                    continue
            argument.append(token)
        return None

    def _unfinished(self, invocation: list[Token]) -> list[Token]:
        """Paints the names of the active macros, so that they stay unexpanded when an outer scan finishes the call."""
        self.charge(len(invocation), invocation[0].span())
        return [copy(token, token.lead, _Painted) if token.value in self._active else token for token in invocation]

    def _fit(self, arguments: list[list[Token]], macro: Macro, invocation: Sequence[Token]) -> bool:
        """Checks the number of arguments. `()` counts as none or as one empty one, and variadic ones may be omitted."""
        wanted = len(macro.parameters or ())
        if macro.variadic and len(arguments) == wanted - 1:
            arguments.append(LEFT_OUT)
        elif wanted or len(invocation) > 3:
            name = invocation[0]
            end = invocation[-1].end if invocation[-1].file == name.file else name.end
            reason = f"macro '{name.value}' takes {wanted} argument{'s' * (wanted != 1)}, not {len(arguments)}"
            self._gaps.append(Gap(Span(name.file, name.start, max(name.end, end)), "bad macro call", reason))
            return False
        return True

    def _replace(
        self, macro: Macro, invocation: Sequence[Token], arguments: Sequence[list[Token]], out: list[Token], depth: int
    ) -> Sequence[Token]:
        name = invocation[0]
        if not depth:
            self._outermost, self._ceiling = name, self.work + limits.EXPANSION
        elif depth > limits.MACRO_DEPTH:
            raise limits.exceeded(name.span(), f"macros nest more than {limits.MACRO_DEPTH} deep")
        self.work += len(invocation) // _PASSED_ON + _WORK_OF_A_CALL
        if self.work > self._ceiling or self.work > limits.TOKENS:
            self._refuse(0)
        if not macro.steps:
            if name.value in self._computed and self._definitions[name.value][1] == NO_FILE:
                value = self._computed[name.value](invocation)
                out += [Token(value, name.file, name.start, name.end, name.lead)] if value else []
            return ()
        if macro.is_uncertain and self._syntax.is_cxx and "defined" not in self._definitions:  # Outside an `#if`.
            out.append(_Painted(as_undefined_macro(name.value), name.file, name.start, name.end, name.lead))
            return ()
        if macro.has_operators:
            tokens = self._apply_operators(macro, invocation, arguments, depth)
        else:
            tokens = self._substitute(macro, invocation, arguments, depth)
        self.work += max(len(macro.steps), len(tokens) - len(invocation))
        if not arguments and not macro.names and not macro.has_operators:
            out += tokens
            return ()
        self._active.add(name.value)
        unfinished = self.scan(tokens, out, depth + 1)
        self._active.remove(name.value)
        return unfinished

    def _apply_operators(
        self, macro: Macro, invocation: Sequence[Token], arguments: Sequence[list[Token]], depth: int
    ) -> list[Token]:
        name = invocation[0]
        self._foresee(macro, arguments)

        def expand(argument: list[Token]) -> list[Token]:
            tokens = self.expand(argument, depth + 1)
            self._foresee(macro, [tokens])
            return tokens

        tokens = Substitution(macro, (invocation, macro.body), arguments, expand, self._syntax).tokens()
        if tokens:
            tokens[0] = copy(tokens[0], name.lead, type(tokens[0]))
        self._table.seen.update(token.value for token in tokens)
        self.work += 4 * len(macro.steps) + sum(len(token.value) for token in tokens) // 16
        return tokens

    def _foresee(self, macro: Macro, arguments: Sequence[list[Token]]) -> None:
        """Refuses a replacement that would exceed the limit, before any memory is spent on building it."""
        size = macro.most_uses * sum(map(len, arguments))
        if size > limits.EXPANSION:
            self._refuse(size)

    def _refuse(self, work: int) -> NoReturn:
        """Raises a `Refusal` that names the unit's limit if that is exceeded, and otherwise the limit of one macro."""
        name = self._outermost
        self.charge(work, name.span())
        raise limits.exceeded(name.span(), f"macro '{name.value}' grows past {limits.EXPANSION:,} tokens")

    def _substitute(
        self, macro: Macro, invocation: Sequence[Token], arguments: Sequence[list[Token]], depth: int
    ) -> list[Token]:
        """The body of a macro without operators, with the expanded arguments in place of the parameters."""
        name = invocation[0]
        if arguments:
            arguments = self._expand_arguments(macro, arguments, depth)
        origin = invocation, macro.body
        file, start, end = name.file, name.start, name.end
        new = object.__new__
        tokens = []
        for parameter, value, lead, spelled in macro.steps:
            if parameter == NOT_A_PARAMETER:
                token = new(Token)
                token.value = value
                token.lead = lead
                token.file = file
                token.start = start
                token.end = end
                token.origin = origin
                token.spelled = spelled
                tokens.append(token)
            elif argument := arguments[parameter]:
                first = argument[0]
                tokens += argument
                if (not first.lead) is not (not lead):
                    tokens[-len(argument)] = copy(first, lead, type(first))
        if tokens and (not tokens[0].lead) is not (not name.lead):
            tokens[0] = copy(tokens[0], name.lead, type(tokens[0]))
        return tokens

    def _expand_arguments(self, macro: Macro, arguments: Sequence[list[Token]], depth: int) -> Sequence[list[Token]]:
        definitions = self._definitions
        expanded = list(arguments)
        for index in macro.used:
            argument = arguments[index]
            for token in argument:
                if token.value in definitions:
                    expanded[index] = argument = self.expand(argument, depth + 1)
                    break
            if len(argument) > 100:
                self._foresee(macro, [argument])
        return expanded
