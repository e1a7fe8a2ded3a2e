"""Everything in a project that reads a file which is to be edited, named in the run or not."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property

from asspace.dialects import dialect_for
from asspace.driver.planning import Plan
from asspace.driver.run import Run, Unit
from asspace.model.diagnostics import Edit, Span
from asspace.model.tokens import Source
from asspace.preprocess.text import Text
from asspace.report.fixes.unread_uses import Code, Program
from asspace.workspace.includers import Includers
from asspace.workspace.kernel_text import without_comments
from asspace.workspace.languages import is_header
from asspace.workspace.project import holds
from asspace.workspace.texts import relative


class Readers:
    """Answers in terms of the texts that a run saw."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._real = run.texts.real_path
        self._plan = cache(self._plan_of)
        self._units = cache(self._units_of)
        self._includers = cache(self._includers_of)
        self._text = cache(Text)
        self.objection = cache(self._objection)

    @cached_property
    def _sources(self) -> list[str]:
        return self._run.workspace.sources_below(self._run.roots.values(), with_excluded=True)

    @cached_property
    def _guess(self) -> Includers:
        return Includers(self._sources, self._run.texts, self._run.configs)

    def units(self, files: Iterable[str]) -> list[Unit]:
        """The units that read one of the files."""
        return list({unit.job: unit for file in files for unit in self._units(self._real(file))}.values())

    def _includers_of(self, file: str) -> list[str]:
        return self._guess.of([file, *(path for path in self._run.read if self._real(path) == file)])

    def _plan_of(self, file: str) -> Plan:
        return self._run.plan(file) if self._run.texts.get(file) else Plan()

    def _units_of(self, file: str) -> list[Unit]:
        run = self._run
        known = {unit.job.file for unit in run.units} | run.read
        plans = [self._plan(other) for other in self._includers(file) if other not in known]
        units = (*run.units, *run.results([job for plan in plans for job in plan.whole + plan.embedded]))
        return [unit for unit in units if file in map(self._real, (unit.job.file, *unit.result.included))]

    def _objection(self, edit: Edit) -> str | None:
        """Why an edit must not be applied, whatever a second check says."""
        file = self._real(edit.span.file)
        if not any(holds(self._real(root), file) for root in set(self._run.roots.values())):
            return f"{relative(file)} lies outside the project"
        if os.path.exists(file) and os.stat(file).st_nlink > 1:
            return f"{relative(file)} has other hard links"
        if other := self._in_another_language(file, edit):
            return f"{relative(other)} may compile this code as another language"
        for units in _by_program(self._units(file)):
            if place := self._unread_use(units, edit):
                line = self._run.texts.lines(place.file).number(place.start)
                return f"code that was not checked with it may depend on it, at {relative(place.file)}:{line}"
        return None

    def _in_another_language(self, file: str, edit: Edit) -> str | None:
        """A file that may give this one to a compiler which does not know the inserted word."""
        text = self._run.texts.get(file)
        code = re.sub(r"(?m)^\s*#.*", "", without_comments(text))
        if not re.search(r"\b(?:__)?(?:global|local|constant)\b", edit.text):
            return None
        if re.search(r"\b(?:__)?(?:kernel|global|local|constant)\s+\w", code):
            return None
        if re.search(r"(?m)^\s*#\s*(?:if|elif).*(?:__cplusplus|__CUDA|__HIP|__METAL|__OPENCL_VERSION__)", text):
            return file
        plans = ((other, self._plan(other)) for other in self._includers(file) if not is_header(other))
        return next((other for other, plan in plans if not (plan.whole or plan.embedded)), None)

    def _unread_use(self, units: Collection[Unit], edit: Edit) -> Span | None:
        """`units` are the builds of one program."""
        sources = list(self._code_of(units))
        read = {(self._real(code.text.file), code.text.source.host_offsets[:1]) for code in sources}

        def elsewhere(name: str) -> Iterator[Code]:
            for file in self._sources:
                if name in self._run.texts.get(file) and not self._reads_too(file, edit):
                    for source in self._kernel_code(file):
                        if (self._real(file), source.host_offsets[:1]) not in read:
                            yield Code(self._text(source, False), 0, [source.extent])

        program = Program(sources, cache(lambda name: list(elsewhere(name))))
        for code in sources:
            offset = code.offset_of(edit.span) if self._real(code.text.file) == self._real(edit.span.file) else None
            if offset is not None and (place := program.unread_use(code, offset, edit)):
                return place
        return None

    def _reads_too(self, file: str, edit: Edit) -> bool:
        """Whether a whole file is part of some unit that reads the edit, and so has its own turn."""
        units = self._units(self._real(edit.span.file))
        jobs = {unit.job for unit in units}
        own = {path for unit in units for path in unit.result.included}
        for host in {job.file for job in jobs}:
            plan = self._plan(host)
            if plan.whole or (not plan.gaps and jobs.issuperset(plan.embedded) and host != edit.span.file):
                own.add(host)
        return self._real(file) in map(self._real, own)

    def _kernel_code(self, file: str) -> Iterator[Source]:
        plan, text = self._plan(file), self._run.texts.get(file)
        if plan.whole or (is_header(file) and not plan.embedded):
            yield Source(file, text)
        yield from dict.fromkeys(job.source for job in plan.embedded if job.source)
        for _, start, end in (gap.span for gap in plan.gaps + plan.unless_included):
            yield Source(file, text[start:end].replace('"', " ").replace("\\n", "  "), ((0, start),))

    def _code_of(self, units: Collection[Unit]) -> Iterator[Code]:
        job, result = next(iter(units))
        taken: dict[str, int] = {}
        for file, bits in (each for unit in units for each in unit.result.taken):
            taken[file] = taken.get(file, 0) | int(bits, 16)
        gaps = [gap.span for unit in units for gap in unit.result.gaps if gap.kind == "unread"]
        for file, bits_taken in taken.items():
            source = job.source if file == job.file and job.source else self._run.files.header(file)
            if isinstance(source, Source):
                text = self._text(source, dialect_for(result.standard).is_cxx)
                yield Code(text, bits_taken, [span for span in gaps if span.file == file])


def _by_program(units: Iterable[Unit]) -> Iterable[list[Unit]]:
    programs: dict[object, list[Unit]] = {}
    for unit in units:
        programs.setdefault((unit.job.file, unit.job.source), []).append(unit)
    return programs.values()
