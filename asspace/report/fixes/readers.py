"""Everything in a project that reads a file which is to be edited, named in the run or not."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property
from typing import TypeAlias

from asspace.dialects import dialect_for
from asspace.driver.planning import Plan
from asspace.driver.run import LintRun, Unit
from asspace.model.diagnostics import Span, TextEdit
from asspace.model.tokens import Source
from asspace.preprocess.text import Anchors, Text
from asspace.report.fixes.code import Code
from asspace.report.fixes.file_buffers import outgrown_buffer
from asspace.report.fixes.lengths import StringLengths
from asspace.report.fixes.reasons import line_of
from asspace.report.fixes.search import ProjectFiles
from asspace.report.fixes.unread_uses import Program
from asspace.workspace import metal
from asspace.workspace.includers import Includers
from asspace.workspace.kernel_text import without_comments
from asspace.workspace.languages import SOURCE_SUFFIXES, is_header
from asspace.workspace.project import holds
from asspace.workspace.texts import relative

_INCLUDE = r"#[ \t]*include\b"

_SourceKey: TypeAlias = tuple[str, Anchors]
"""Identifies a source by its real path and, for a program in a host's strings, by where it starts."""


class Readers:
    """Finds the readers of a file. Its answers refer to the texts that the run saw."""

    def __init__(self, run: LintRun) -> None:
        self._run = run
        self._real = run.texts.real_path
        self._plan = cache(self._plan_of)
        self._units = cache(self._units_of)
        self._includers = cache(self._includers_of)
        self._text = cache(Text)
        self._unchecked = cache(
            lambda file: [Code(Text(each, False), 0, [each.extent]) for each in self._kernel_code(file)]
        )
        self.objection = cache(self._objection)

    @cached_property
    def _project(self) -> ProjectFiles:
        return ProjectFiles(self._run.workspace, self._run.roots.values())

    @cached_property
    def _lengths(self) -> StringLengths:
        return StringLengths(self._run.workspace, self._project.having, self._includers)

    @cached_property
    def _guess(self) -> Includers:
        return Includers(self._project.all, self._run.workspace)

    def units(self, files: Iterable[str]) -> list[Unit]:
        """The units that read one of the files."""
        return list({unit.job: unit for file in files for unit in self._units(self._real(file))}.values())

    def outgrown_buffer(self, file: str, new: str) -> Span | None:
        return outgrown_buffer(file, new, self._run.workspace, self._project.having)

    def _includers_of(self, file: str) -> list[str]:
        return self._guess.of([file, *(path for path in self._run.read if self._real(path) == file)])

    def _plan_of(self, file: str) -> Plan:
        return self._run.plan(file) if self._run.texts.get(file) else Plan()

    def _units_of(self, file: str) -> list[Unit]:
        run = self._run
        known = {unit.job.file for unit in run.units} | run.read
        users = run.context.possible_users([file], run.roots.get(file) or run.workspace.root_of(file), {file})
        plans = [self._plan(other) for other in (*self._includers(file), *users) if other not in known]
        units = (*run.units, *run.results([job for plan in plans for job in plan.whole + plan.embedded]))
        return [unit for unit in units if file in map(self._real, (unit.job.file, *unit.result.included))]

    def _objection(self, edit: TextEdit) -> str | None:
        """Returns the reason why an edit must not be applied, whatever a second check says, or None."""
        file = self._real(edit.span.file)
        if not any(holds(self._real(root), file) for root in set(self._run.roots.values())):
            return f"{relative(file)} lies outside the project"
        if os.path.exists(file) and os.stat(file).st_nlink > 1:
            return f"{relative(file)} has other hard links"
        if shortfall := self._project.shortfall(file):
            return f"not every file that may include it could be searched: {shortfall}"
        if other := self._in_another_language(file, edit):
            return f"{relative(other)} may compile this code as another language"
        readers = [unit for unit in self._units(file) if self._reads(unit, edit.span)]
        if not readers:
            return "it edits a string that is checked only in front of another"
        is_string = any(job.is_embedded and self._real(job.file) == file for job, _ in readers)
        if place := self._lengths.dependence(edit.span._replace(file=file), is_string=is_string):
            return f"the host may depend on the length of the string, at {line_of(place, self._run.texts)}"
        checked = {key for unit in readers for key in self._sources_of(unit)}
        for units in _by_program(readers):
            if place := self._unread_use(units, edit, checked):
                return f"code that was not checked with it may depend on it, at {line_of(place, self._run.texts)}"
        return None

    def _in_another_language(self, file: str, edit: TextEdit) -> str | None:
        """Finds a file that may pass the edited one to a compiler which does not know the inserted word."""
        text = self._run.texts.get(file)
        if self._plan(file).whole and not self._run.workspace.language(file, named=True).checked_as:
            return file  # It is OpenCL only by macros, which the project may also define for CUDA.
        code = re.sub(r"(?m)^\s*#.*", "", without_comments(text))
        is_shared = re.search(r"(?m)^\s*#\s*(?:if|elif).*(?:__cplusplus|__CUDA|__HIP|__METAL|__OPENCL_VERSION__)", text)
        if re.search(r"\b(?:device|thread\w*|\w+_data)\b", edit.text):
            is_metal = file.endswith(".metal") or (not is_shared and metal.mentions_metal(text))
            return None if is_metal else file
        if not re.search(r"\b(?:__)?(?:global|local|constant)\b", edit.text):
            return None
        if re.search(r"\b(?:__)?(?:kernel|global|local|constant)\s+\w", code):
            return None
        if is_shared:
            return file
        plans = ((other, self._plan(other)) for other in self._includers(file) if not is_header(other))
        for other, plan in plans:
            is_opencl = plan.whole or plan.embedded or (plan.unless_included and not _has_known_suffix(other))
            if not is_opencl and re.search(_INCLUDE, self._run.texts.get(other)):
                return other
        return None

    def _reads(self, unit: Unit, place: Span) -> bool:
        """Whether a unit reads a place. Among a host's strings, only the one that holds the place reads it."""
        job = unit.job
        is_in_host = job.is_embedded and self._real(job.file) == self._real(place.file)
        return not (is_in_host and job.source) or job.source.extent.start <= place.start < job.source.extent.end

    def _sources_of(self, unit: Unit) -> Iterator[_SourceKey]:
        yield self._key(unit.job.source or Source(unit.job.file, ""))
        yield from ((self._real(file), ()) for file in unit.result.included)
        yield from (self._key(each.string) for each in unit.job.options.fragments if each.string)

    def _key(self, source: Source) -> _SourceKey:
        return self._real(source.file), source.host_offsets[:1]

    def _unread_use(self, units: list[Unit], edit: TextEdit, checked: Collection[_SourceKey]) -> Span | None:
        """Finds unread code that may depend on an edit.

        `units` are the builds of one program, and `checked` are the sources of all programs that read the edit.
        """
        file, own = self._real(edit.span.file), {key for unit in units for key in self._sources_of(unit)}

        def elsewhere(name: str) -> list[Code]:
            found = (code for other in self._project.having(name) for code in self._unchecked(other))
            return [code for code in found if self._key(code.text.source) not in own]

        def includable(name: str) -> list[Code]:
            return [code for code in elsewhere(name) if units[0].job.file in self._includers(code.text.file)]

        def other_users(name: str) -> list[Code]:
            """The other code that uses a name. Code with its own definition of it belongs to another program."""
            others = [code for code in elsewhere(name) if self._key(code.text.source) not in checked]
            rivals = [code for code in others if code.defines(name)]
            unrelated = set(self._guess.of(code.text.file for code in rivals)).difference(self._includers(file))
            return [code for code in others if code not in rivals and code.text.file not in unrelated]

        sources = list(self._code_of(units, edit.span))
        program = Program(sources, elsewhere, includable, other_users)
        for code in sources:
            if code.edited is not None and (place := program.unread_use(code, code.edited, edit.text)):
                return place
        return None

    def _kernel_code(self, file: str) -> Iterator[Source]:
        plan, text = self._plan(file), self._run.texts.get(file)
        is_unknown = not _has_known_suffix(file) and re.search(_INCLUDE, text)
        if plan.whole or plan.unless_included or ((is_header(file) or is_unknown) and not plan.embedded):
            yield Source(file, text)
        yield from dict.fromkeys(job.source for job in plan.embedded if job.source)
        for _, start, end in (gap.span for gap in plan.gaps):
            yield Source(file, text[start:end].replace('"', " ").replace("\\n", "  "), ((0, start),))

    def _code_of(self, units: list[Unit], edit: Span) -> Iterator[Code]:
        job, result = units[0]
        taken: dict[str, int] = {}
        for file, bits in (each for unit in units for each in unit.result.taken):
            taken[file] = taken.get(file, 0) | int(bits, 16)
        gaps = [gap.span for unit in units for gap in unit.result.gaps if gap.kind == "unread"]
        for file, _, string in job.options.fragments:
            if string:
                yield Code(self._text(string, False), 0, [span for span in gaps if span.file == file])
        for file, bits_taken in taken.items():
            source = job.source if file == job.file and job.source else self._run.files.header(file)
            if isinstance(source, Source):
                text = self._text(source, dialect_for(result.standard).is_cxx)
                edited = edit.start if self._real(file) == self._real(edit.file) else None
                yield Code(text, bits_taken, [span for span in gaps if span.file == file], edited)


def _has_known_suffix(file: str) -> bool:
    return file.lower().endswith(SOURCE_SUFFIXES)


def _by_program(units: Iterable[Unit]) -> Iterable[list[Unit]]:
    programs: dict[object, list[Unit]] = {}
    for unit in units:
        programs.setdefault((unit.job.file, unit.job.source), []).append(unit)
    return programs.values()
