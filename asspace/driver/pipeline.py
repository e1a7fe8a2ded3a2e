"""The whole way from a source's text to its diagnostics.

    source -> preprocessor -> front end -+-> sites -----------------------------------------+-> checks -> diagnostics
                                         +-> typed trees -> lowering -> analyses -> sites --+

The checks are not a last pass: each stage gives its sites to `Engine.judge` as it finds them, because Clang stops
talking about code that it has refused. Stages are imported where they run, so C never waits for the C++ parser.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from typing import TYPE_CHECKING

from asspace.checks.engine import Engine
from asspace.dialects import architectures, dialect_for
from asspace.driver.merging import UnitParts, by_file, merge_c, merge_cxx
from asspace.model.dialects import Dialect
from asspace.model.file_scope import FileScope
from asspace.model.layout import SourceLayout
from asspace.model.tokens import Source, Token
from asspace.model.units import FrontEndResult, KernelSearch, Options, PartResult, UnitResult
from asspace.preprocess.layout import layout_of
from asspace.preprocess.limits import Refusal
from asspace.preprocess.parts import Consumer, DeclarationBoundary, Output, PartPreprocessor, UnitPart
from asspace.preprocess.preprocessor import Preprocessor
from asspace.preprocess.text import Text
from asspace.workspace.files import Search, ensure_text

if TYPE_CHECKING:
    from asspace.analysis.driver import Summariser
    from asspace.analysis.group.subject import Results, Subject
    from asspace.analysis.summarising import BodyInContext, BodyOutcome
    from asspace.frontends.cxx.context.state import SectionState, Surroundings
    from asspace.frontends.cxx.linking import OtherUnit
    from asspace.frontends.cxx.sections import Chunk, Section
    from asspace.frontends.cxx.syntax.declared import Path
    from asspace.frontends.cxx.syntax.parser import Node
    from asspace.ir.graph import Body


class Pipeline:
    """The stages, without any state. A subclass may override the public steps to skip work that it has seen before."""

    def run(self, source: Source, options: Options, search: Search) -> UnitResult:
        """Checks one source under one standard, which is not `auto`, and one set of defines."""
        ensure_text(source)
        dialect = dialect_for(options.standard, options.extensions, options.target)
        dialect = dialect._replace(wrappers=options.wrappers)
        dialect = dialect._replace(architectures=architectures.of_pass(options.architectures, dict(options.macros)))
        if dict(options.macros).get(dialect.language.device_macro, "") is None:
            dialect = dialect._replace(is_host_pass=True)
        run_stages = self.run_cxx if dialect.is_cxx else self._run_c
        return run_stages(source, options, dialect, search)

    def preprocessor(
        self, dialect: Dialect, options: Options, search: Search, consumer: Consumer[Output]
    ) -> PartPreprocessor[Output]:
        return PartPreprocessor(dialect, options, search, consumer)

    def _run_c(self, source: Source, options: Options, dialect: Dialect, search: Search) -> UnitResult:
        """C declares before it uses, so each part goes through every stage as soon as it is preprocessed."""
        consumer = Consumer(partial(self._check_c_part, dialect, Engine(dialect)), DeclarationBoundary().is_at_end)
        preprocessor = self.preprocessor(dialect, options, search, consumer)
        results = preprocessor.run_in_parts(source)
        return merge_c(self._parts(results, dialect, options, preprocessor), search)

    def _check_c_part(self, dialect: Dialect, engine: Engine, part: UnitPart) -> PartResult:
        from asspace.frontends.c.reader import read

        is_last = part.is_last and not part.deferred
        code = read(part.tokens, dialect, part.options, part.scope, engine.judge, is_last=is_last)
        result = _finish(code, dialect, engine, part.scope, part.deferred, self.summarise, is_last=part.is_last)
        undeclared_in = (part.tokens[-1].file,) if code.undeclared else ()
        return result._replace(
            undeclared_in=undeclared_in, suspects_generic=code.suspects_generic, unjudged=code.unjudged
        )

    def run_cxx(self, source: Source, options: Options, dialect: Dialect, search: Search) -> UnitResult:
        """C++ is preprocessed to the end, and then parsed and checked one section of whole declarations at a time."""
        from asspace.frontends.cxx.linking import Linker
        from asspace.frontends.cxx.reader import start
        from asspace.frontends.cxx.sections import with_surroundings

        linked: dict[str, None] = {}

        @cache
        def sections_of(other: Source) -> list[Section]:
            linked[other.file] = None
            try:
                reader, found = self._preprocess_cxx(other, options, dialect, search)
                linked.update((path, None) for path, _ in reader.inclusions)
                return list(found)
            except Refusal:
                return []

        def find_units(function: str, declared_in: str) -> Iterator[OtherUnit]:
            for other in search.definers(function, declared_in):
                yield with_surroundings(sections_of(other), other, None, search.written)

        preprocessor, sections = self._preprocess_cxx(source, options, dialect, search)
        stated = dialect._replace(kernels=preprocessor.stated_facts())
        engine = Engine(dialect)

        def check(section: Section, surroundings: Surroundings) -> PartResult:
            with closing(start(section.outline, surroundings, stated, engine.judge)) as state:
                state.link = Linker(state, find_units).link
                return self.check_cxx_section(section, state, engine)

        results = [check(*each) for each in with_surroundings(sections, source, options.probe, search.written)]
        return merge_cxx(self._parts(results, dialect, options, preprocessor))._replace(linked=tuple(linked))

    def _preprocess_cxx(
        self, source: Source, options: Options, dialect: Dialect, search: Search
    ) -> tuple[PartPreprocessor[Chunk], Iterator[Section]]:
        from asspace.frontends.cxx.headers import is_provided
        from asspace.frontends.cxx.sections import group

        preprocessor = self.preprocessor(dialect, options, search, Consumer(self.cxx_chunk, provided=is_provided))
        return preprocessor, group(preprocessor.run_in_parts(source), partial(self.parse_cxx_section, dialect))

    def cxx_chunk(self, part: UnitPart) -> Chunk:
        from asspace.frontends.cxx.sections import Chunk

        return Chunk(part.tokens)

    def parse_cxx_section(self, dialect: Dialect, chunks: Sequence[Chunk], namespaces: tuple[Path, ...]) -> Section:
        from asspace.frontends.cxx.sections import Section

        return Section(chunks, dialect, namespaces, partial(self.parse_cxx_declaration, dialect))

    def parse_cxx_declaration(self, dialect: Dialect, tokens: Sequence[Token]) -> Node:
        from asspace.frontends.cxx.syntax.parser import parse

        return parse(tokens, dialect)

    def check_cxx_section(self, section: Section, state: SectionState, engine: Engine) -> PartResult:
        from asspace.frontends.cxx.reader import read

        return _finish(read(state), state.dialect, engine, FileScope(), [], self.summarise, is_last=True)

    def _parts(
        self, parts: Sequence[PartResult], dialect: Dialect, options: Options, reader: Preprocessor
    ) -> UnitParts:
        searches = self._searches(parts, dialect, options)
        return UnitParts(parts, searches, options, reader, self.layout(reader.source_text))

    def layout(self, source: Text) -> SourceLayout:
        return layout_of(source)

    def _searches(self, parts: Sequence[PartResult], dialect: Dialect, options: Options) -> list[KernelSearch]:
        if not (candidates := [subject for part in parts for subject in part.candidates]):
            return []
        from asspace.analysis.group.search import search

        candidates = [each._replace(is_costly=each.span in options.costly_kernels) for each in candidates]
        return search(candidates, self.study, Engine(dialect).diagnose)

    def study(self, subject: Subject) -> Results:
        from asspace.analysis.group.study import study

        return study(subject)

    def summarise(self, given: BodyInContext) -> BodyOutcome:
        from asspace.analysis.summarising import summarise

        return summarise(given)


def _finish(
    code: FrontEndResult,
    dialect: Dialect,
    engine: Engine,
    scope: FileScope,
    deferred: list[Body],
    summarise: Summariser,
    *,
    is_last: bool,
) -> PartResult:
    """The stages after a front end, which are the same for every language. `deferred` bodies wait for a callee."""
    result = PartResult(
        (), tuple(code.gaps), by_file(code.checked), by_file(code.skipped), code.hover, "", code.needs_cl2
    )
    if any(tree.concerns_group or not (tree.kernel or is_last) for tree in code.trees):
        from asspace.analysis.group.candidates import candidates

        result = result._replace(candidates=tuple(candidates(code.trees, scope, dialect, final=is_last)))
    if code.trees or (is_last and deferred):
        from asspace.analysis.driver import analyse
        from asspace.ir.lowering import lower

        bodies = [*deferred, *(lower(tree, dialect) for tree in code.trees)]
        analysis = analyse(bodies, scope, dialect, engine.judge, summarise, final=is_last)
        if analysis.needs_accesses:
            bodies = [
                lower(tree._replace(dispensable=""), dialect) if tree.dispensable else body
                for tree, body in zip(code.trees, bodies, strict=True)
            ]
            analysis = analyse(bodies, FileScope(), dialect, engine.judge, summarise, final=is_last)
        deferred[:] = analysis.deferred
        result = result._replace(gaps=(*result.gaps, *analysis.gaps), points_to=analysis.hover, claims=analysis.claims)
    return result._replace(diagnostics=tuple(engine.take()), instantiated=code.instantiated)
