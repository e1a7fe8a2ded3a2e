"""What becomes of a unit's parts: C is checked part by part, and C++ is gathered to be checked as a whole."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from asspace.cache.names import Names
from asspace.model.diagnostics import Diagnostic, Gap, Span
from asspace.model.dialects import Dialect
from asspace.model.tokens import Run, Token
from asspace.model.units import Options, Part

if TYPE_CHECKING:
    from asspace.ir.graph import Body

Offsets = tuple[tuple[str, tuple[int, ...]], ...]

_BRACKETS = {"{": 1, "(": 1, "}": -1, ")": -1}


class Verdict(NamedTuple):
    """All that outlasts a part."""

    diagnostics: tuple[Diagnostic, ...]
    gaps: tuple[Gap, ...]
    checked: Offsets
    skipped: Offsets
    needs_cl2: bool
    lacking: tuple[str, ...]
    """The file in which the part ends, if it uses words that nothing declares."""
    hover: tuple[str, str]


def _by_file(spans: Sequence[Span]) -> Offsets:
    offsets: dict[str, list[int]] = {}
    for span in spans:
        offsets.setdefault(span.file, []).append(span.start)
    return tuple((file, tuple(starts)) for file, starts in offsets.items())


class Checking:
    """Runs the C front end, the flow analysis and the rules on each part."""

    plain = True

    def __init__(self, dialect: Dialect, options: Options) -> None:
        from asspace.checks.engine import Engine

        self.names = Names()
        self.outputs: list[Verdict] = []
        self.waiting: list[Body] = []
        self._dialect, self._options, self._engine = dialect, options, Engine(dialect)
        self._header_options = options._replace(macros=(), include_dirs=(), preludes=(), root=None, probe=None)
        self.key = repr((dialect, self._header_options._replace(standard="")))
        self._counted = self._nesting = 0
        self._in_function = False

    def can_cut(self, tokens: list[Token]) -> bool:
        """Between declarations: outside all brackets, after a semicolon or a function's body."""
        last = tokens[-1].value
        if last not in (";", "}"):
            return False
        for index in [index for index in range(self._counted, len(tokens)) if tokens[index].value in _BRACKETS]:
            if not self._nesting:
                self._in_function = tokens[index - 1].value == ")"
            self._nesting += _BRACKETS[tokens[index].value]
        self._counted = len(tokens)
        return not self._nesting and (last == ";" or self._in_function)

    def take(self, tokens: list[Token], in_header: bool, final: bool = False) -> Iterable[str]:
        from asspace.frontends.c.reader import read

        self._counted = self._nesting = 0
        dialect, judge = self._dialect, self._engine.judge
        options = self._header_options if in_header else self._options
        part = read(tokens, dialect, options, self.names, judge) if tokens else Part()
        points_to = ""
        if part.bodies or (final and self.waiting):
            from asspace.analysis.driver import analyse

            analysis = analyse([*self.waiting, *part.bodies], self.names, dialect, judge, final=final)
            self.waiting, points_to = list(analysis.deferred), analysis.hover
        diagnostics = tuple(self._engine.take())
        checked, skipped = _by_file(part.checked), _by_file(part.skipped)
        hover = part.hover, points_to
        lacking = (tokens[-1].file,) if part.undeclared else ()
        self.outputs.append(Verdict(diagnostics, tuple(part.gaps), checked, skipped, part.needs_cl2, lacking, hover))
        notes = (note for diagnostic in diagnostics for note in diagnostic.notes)
        return {note.message.split("'")[1] for note in notes if note.kind == "macro"}


class Gathering:
    """Keeps each part as a run."""

    plain = False

    def __init__(self, dialect: Dialect) -> None:
        self.names = Names()
        self.outputs: list[Run] = []
        self.waiting: list[Any] = []
        self.key = repr(dialect)

    def can_cut(self, tokens: list[Token]) -> bool:
        return True

    def take(self, tokens: list[Token], in_header: bool) -> Iterable[str]:
        self.outputs.append(Run(tokens))
        macros = set()
        for token in tokens if in_header else ():
            while token.origin:
                token = token.origin[0][0]
                macros.add(token.value)
        return macros
