"""A preprocessor that hands on its tokens in parts, cut where a header begins or ends."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Generic, NamedTuple, Protocol, TypeVar

from asspace.model.dialects import Dialect
from asspace.model.file_scope import EXTENSIONS, FileScope
from asspace.model.kernel_facts import KernelFacts
from asspace.model.tokens import NO_FILE, Source, Token
from asspace.model.units import Options
from asspace.preprocess.includes import Headers
from asspace.preprocess.lexer import lex
from asspace.preprocess.preprocessor import Preprocessor
from asspace.preprocess.text import Syntax

if TYPE_CHECKING:
    from asspace.ir.graph import Body

_BRACKETS = {"{": 1, "(": 1, "}": -1, ")": -1}


class UnitPart(NamedTuple):
    """The whole input of a consumer, which may keep state between parts only in `scope` and `deferred`."""

    tokens: list[Token]
    options: Options
    scope: FileScope
    deferred: list[Body]
    """The bodies whose analysis waits for a callee. Each header starts with an empty list."""
    is_last: bool


class _PartOutput(Protocol):
    def macros(self) -> Iterable[str]:
        """The macros into whose definitions this output points."""


Output = TypeVar("Output", bound=_PartOutput)


class Consumer(NamedTuple, Generic[Output]):
    consume: Callable[[UnitPart], Output]
    can_cut: Callable[[list[Token]], bool] | None = None
    """Whether the tokens since the last cut form a complete part. If it is None, any cut will do."""
    provided: Callable[[str], bool] | None = None


class PartPreprocessor(Preprocessor, Generic[Output]):
    def __init__(self, dialect: Dialect, options: Options, headers: Headers, consumer: Consumer[Output]) -> None:
        super().__init__(dialect, options, headers, consumer.provided)
        self.scope = FileScope()
        self.outputs: list[Output] = []
        self.deferred: list[Body] = []
        self.in_header = False
        self.header_options = options._replace(
            likely_standard="",
            macros=(),
            include_dirs=(),
            preludes=(),
            fragments=(),
            root=None,
            probe=None,
            costly_kernels=(),
        )
        self._consumer = consumer

    def run_in_parts(self, source: Source) -> list[Output]:
        self.run(source)
        self.emit(is_last=True)
        return self.outputs

    def enable(self, extension: str) -> None:
        self.scope.set(EXTENSIONS, extension, True)

    def enter(self, path: str) -> None:
        if not self._cut():
            super().enter(path)
            return
        outer = self.deferred, self.in_header
        self.deferred, self.in_header = [], True
        self.read_header(path)
        self.deferred, self.in_header = outer[0] + self.deferred, outer[1]

    def read_header(self, path: str) -> bool:
        """Reads a header that begins at a cut. Returns whether it also ends at one."""
        super().enter(path)
        return self._cut()

    def emit(self, is_last: bool = False) -> None:
        tokens, self.tokens = self.tokens, []
        options = self.header_options if self.in_header else self._options
        if options.kernels and self._consumer.can_cut:
            options = options._replace(kernels=self.stated_facts())
        self.outputs.append(self._consumer.consume(UnitPart(tokens, options, self.scope, self.deferred, is_last)))

    def stated_facts(self) -> tuple[KernelFacts, ...]:
        """The configuration's facts about kernels, with the macros as they are defined now."""

        def expanded(text: str) -> str:
            return " ".join(token.value for token in self.expander.expand(lex(text, Syntax(), NO_FILE, ((0, 0),))))

        return tuple(
            each._replace(group=tuple(map(expanded, each.group)), assumptions=tuple(map(expanded, each.assumptions)))
            for each in self._options.kernels
        )

    def _cut(self) -> bool:
        can_cut = self._consumer.can_cut
        if self.unfinished or (self.tokens and can_cut and not can_cut(self.tokens)):
            return False
        if self.tokens:
            self.emit()
        return True


class DeclarationBoundary:
    """Finds where C can be cut: outside all brackets, after a semicolon or a function's body."""

    def __init__(self) -> None:
        self._counted = self._nesting = 0
        self._in_function = False

    def is_at_end(self, tokens: list[Token]) -> bool:
        """Whether `tokens` ends at a boundary. The list must only grow between calls, and restart after a True."""
        last = tokens[-1].value
        if last not in (";", "}"):
            return False
        for index in [index for index in range(self._counted, len(tokens)) if tokens[index].value in _BRACKETS]:
            if not self._nesting:
                self._in_function = tokens[index - 1].value == ")"
            self._nesting += _BRACKETS[tokens[index].value]
        found = not self._nesting and (last == ";" or self._in_function)
        self._counted = 0 if found else len(tokens)
        return found
