"""The pipeline wrapped in its caches. It gives the same results as the plain one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from asspace.cache.headers import ReusingPreprocessor
from asspace.cache.searches import SearchCache
from asspace.cache.store import HeaderStore
from asspace.driver.garbage import Collector
from asspace.driver.pipeline import Pipeline

if TYPE_CHECKING:
    from asspace.analysis.group.subject import Results, Subject
    from asspace.analysis.summarising import BodyInContext, BodyOutcome
    from asspace.cache.disk import Disk
    from asspace.cache.sections import SectionCache
    from asspace.cache.summaries import SummaryCache
    from asspace.checks.engine import Engine
    from asspace.frontends.cxx.context.state import SectionState
    from asspace.frontends.cxx.sections import Chunk, Section
    from asspace.frontends.cxx.syntax.declared import Path
    from asspace.frontends.cxx.syntax.parser import Node
    from asspace.model.dialects import Dialect
    from asspace.model.layout import SourceLayout
    from asspace.model.tokens import Source, Token
    from asspace.model.units import Options, PartResult, UnitResult
    from asspace.preprocess.parts import Consumer, Output, PartPreprocessor, UnitPart
    from asspace.preprocess.text import Text
    from asspace.workspace.files import Search


class CachedPipeline(Pipeline):
    def __init__(self, disk: Disk | None = None) -> None:
        self._disk, self._headers, self._results = disk, HeaderStore(disk), SearchCache(disk)
        self.collector = Collector()
        self._layout: dict[tuple[Source, bool], SourceLayout] = {}
        """The layout of the latest source, kept for its other builds."""

    @cached_property
    def _sections(self) -> SectionCache:
        from asspace.cache.sections import SectionCache

        return SectionCache(self._disk)

    @cached_property
    def _summaries(self) -> SummaryCache:
        from asspace.cache.summaries import SummaryCache

        return SummaryCache()

    def run(self, source: Source, options: Options, search: Search) -> UnitResult:
        self.collector.collect()
        return super().run(source, options, search)

    def preprocessor(
        self, dialect: Dialect, options: Options, search: Search, consumer: Consumer[Output]
    ) -> PartPreprocessor[Output]:
        if not dialect.is_cxx:
            return ReusingPreprocessor(dialect, options, search, consumer, self._headers)

        from asspace.cache.stretches import StretchPreprocessor

        return StretchPreprocessor(dialect, options, search, consumer, self._headers, self._sections.stretches)

    def run_cxx(self, source: Source, options: Options, dialect: Dialect, search: Search) -> UnitResult:
        self._sections.begin_unit(source)
        return super().run_cxx(source, options, dialect, search)

    def cxx_chunk(self, part: UnitPart) -> Chunk:
        return self._sections.chunk(part.tokens, partial(super().cxx_chunk, part))

    def parse_cxx_section(self, dialect: Dialect, chunks: Sequence[Chunk], namespaces: tuple[Path, ...]) -> Section:
        from asspace.frontends.cxx.sections import grammar_of

        self.collector.collect()
        parse = partial(super().parse_cxx_section, dialect, chunks, namespaces)
        return self._sections.parsed(chunks, (grammar_of(dialect), namespaces), parse)

    def parse_cxx_declaration(self, dialect: Dialect, tokens: Sequence[Token]) -> Node:
        from asspace.frontends.cxx.sections import grammar_of

        parse = partial(super().parse_cxx_declaration, dialect, tokens)
        return self._sections.declaration(tokens, grammar_of(dialect), parse)

    def check_cxx_section(self, section: Section, state: SectionState, engine: Engine) -> PartResult:
        return self._sections.checked(section, state, partial(super().check_cxx_section, section, state, engine))

    def layout(self, source: Text) -> SourceLayout:
        if (key := (source.source, source.syntax.is_cxx)) not in self._layout:
            self._layout = {key: super().layout(source)}
        return self._layout[key]

    def summarise(self, given: BodyInContext) -> BodyOutcome:
        """Only C++ summaries are cached: a C body recurs only with its header, whose results are reused as a whole."""
        return self._summaries.outcome(given, super().summarise) if given.dialect.is_cxx else super().summarise(given)

    def study(self, subject: Subject) -> Results:
        self.collector.collect()
        return self._results.results(subject, super().study)
