"""Finds the files of a project whose findings may change with some given files.

A file depends on what it includes, on the fragments in front of it, on the sources that define the functions which it
calls, and on the hosts that choose its standard. An edit can also end such a relation and leave no trace of it, so the
committed text of a changed file is asked as well.
"""

import os
import re
from collections.abc import Collection, Container, Iterable, Iterator, Sequence, Set
from functools import cache
from typing import NamedTuple

from asspace.driver.context import may_have_opencl
from asspace.driver.run import LintRun
from asspace.driver.workers import Job
from asspace.model.units import Options
from asspace.workspace import definitions, languages
from asspace.workspace.git import committed_texts
from asspace.workspace.hosts import host_facts
from asspace.workspace.includers import Includers, includes_in
from asspace.workspace.texts import Texts


class Dependents(NamedTuple):
    certain: Set[str] = frozenset()
    """These count as if they had been named."""
    possible: Collection[str] = ()
    """These count only if their check turns out to read a file that counts. The nearest come first."""


def readers_of(run: LintRun) -> Dependents:
    """The rest of the project, as far as it has a say in the findings of a run's files."""
    return Dependents(possible=[file for search, files in _searches(run) for file in search.readers(files)])


def dependents_of(run: LintRun) -> Dependents:
    """Besides the readers, the files in which a change to a named file may cause findings."""
    certain: set[str] = set()
    possible: list[str] = []
    for search, files in _searches(run):
        named = [file for file in files if file in run.named]
        own = sorted({*search.built_by(named), *search.released_by(named)})
        certain.update(own)
        possible += (*own, *search.readers({*files, *own}))
    return Dependents(certain, possible)


def _searches(run: LintRun) -> Iterator[tuple["_ProjectSearch", set[str]]]:
    """Yields a search of each project, with the run's files in it."""
    by_root: dict[str, set[str]] = {}
    for file, root in run.roots.items():
        if os.path.basename(file) not in (languages.STDIN, languages.SOURCE):
            by_root.setdefault(root, set()).add(file)
    return ((_ProjectSearch(run, root), files) for root, files in by_root.items())


class _ProjectSearch:
    def __init__(self, run: LintRun, root: str) -> None:
        self._run, self._root = run, root
        self._context, self._workspace, self._texts = run.context, run.workspace, run.texts
        self._jobs = cache(lambda file: run.context.jobs(file, root))
        self._includers = cache(
            lambda nested: Includers(run.workspace.sources_below(root, nested=nested), run.workspace)
        )

    def readers(self, files: Collection[str]) -> list[str]:
        """The other files whose check may read one of `files`, directly or not."""
        nested = any(map(self._is_part, files))
        sources = self._workspace.sources_below(self._root, nested=nested)
        if not any(file not in files and self._texts.real_path(file) not in files for file in sources):
            return []
        includers = self._includers(nested)
        found: dict[str, None] = {}
        latest, relays = sorted(files), set[str]()
        while latest:
            latest += [file for file in includers.of(latest) if file not in found]
            found |= dict.fromkeys(latest)
            latest = sorted({*self._users(latest, found, relays), *self._callers(latest, files, found)})
        return [file for file in found if file not in files]

    def built_by(self, files: Iterable[str]) -> Iterator[str]:
        """The kernels for which one of the files, as a host, may choose the standard or the fragments."""
        hosts = self._context.hosts
        for host in (file for file in files if host_facts(file, self._texts.peek(file)).may_speak):
            yield from (
                file for file in self._kernels() if hosts.speaks_for(host, file, self._root) and self._is_inferred(file)
            )

    def released_by(self, files: Iterable[str]) -> Iterator[str]:
        """The files that were checked in another way with the committed texts of `files`."""
        committed = committed_texts(self._root, files)
        old = {file: text for file, text in committed.items() if text != self._texts.peek(file)}
        before = self._run.with_texts(Texts({**self._texts.overlay, **old}))
        if any(before.context.offers(file) != self._context.offers(file) for file in old):
            for file in (file for file in self._kernels() if file not in old):
                if _options(before.context.jobs(file, self._root)) != _options(self._jobs(file)):
                    yield file
        if changed := [
            file for file in old if old[file] and _directives(old[file]) != _directives(self._texts.get(file))
        ]:
            yield from filter(self._stands_alone, self._no_longer_included(changed, before))

    def _no_longer_included(self, changed: Sequence[str], before: LintRun) -> list[str]:
        """An include was either taken out or switched off. Only the programs in which that is possible are compared."""
        is_taken_out = any(
            includes_in(file, before.texts.get(file)) - includes_in(file, self._texts.get(file)) for file in changed
        )
        names = self._context.hosts.by_name(self._root).keys()
        files = [*changed, *(file for file in self._includers(True).of(changed) if not languages.is_header(file))]
        units = self._run.results([job for file in files for job in self._jobs(file)])
        suspects = {
            unit.job.file for unit in units if is_taken_out or not names.isdisjoint(self._run.inactive_includes(unit))
        }
        old_units = before.results([job for file in sorted(suspects) for job in before.context.jobs(file, self._root)])
        lost = {file for unit in old_units for file in unit.included}.difference(*(unit.included for unit in units))
        return sorted(lost.intersection(self._workspace.files_of(self._root)))

    def _stands_alone(self, file: str) -> bool:
        """Whether no other program includes a file. The search ends at the first that does."""
        others = (other for other in self._includers(True).of([file]) if not languages.is_header(other))
        return not any(file in unit.included for other in others for unit in self._run.results(self._jobs(other)))

    def _is_part(self, file: str) -> bool:
        is_library = languages.is_kernel_file(file) and not languages.defines_kernel(self._texts.peek(file))
        return languages.is_header(file) or is_library or self._workspace.configs.is_prelude(file)

    def _kernels(self) -> list[str]:
        return self._workspace.files_of(self._root, may_have_opencl)

    def _is_inferred(self, file: str) -> bool:
        """Whether a file has OpenCL C of which the user has not said both the standard and what goes in front."""
        plan = self._context.plan(file, self._root)
        is_auto = any(job.options.standard == "auto" for job in plan.whole + plan.embedded)
        return is_auto or any(job.options.fragments for job in self._jobs(file))

    def _users(self, providers: Collection[str], known: Iterable[str], relays: set[str]) -> Iterator[str]:
        """Yields the files that have one of the providers in front.

        A file whose strings have no kernel may pass a provider on to others. It is added to `relays`, and is no user.
        """
        known = set(known)
        while providers:
            passing = []
            for file in self._context.possible_users(providers, self._root, known | relays):
                jobs = self._jobs(file)
                if any(fragment.file in providers for job in jobs for fragment in job.options.fragments):
                    known.add(file)
                    yield file
                elif not jobs:
                    passing.append(file)
            relays.update(providers := passing)

    def _callers(self, sources: Iterable[str], given: Container[str], known: Container[str]) -> Iterator[str]:
        """The files that name a function which one of the sources defines for the device."""
        defining = filter(definitions.may_define, sources)
        names = {name for file in defining for name in self._device_functions(file, is_given=file in given)}
        if names:
            call = re.compile(rf"\b(?:{'|'.join(sorted(names))})\s*\(")
            others = (file for file in self._workspace.files_of(self._root) if file not in known)
            yield from (file for file in others if languages.is_cxx(file) and call.search(self._texts.peek(file)))

    def _device_functions(self, file: str, *, is_given: bool) -> Set[str]:
        """Those that some declaration marks for the device, as SYCL and CUDA ask. Only in a given SYCL source
        do the others count too: the calls between host functions would soon lead through the whole project."""
        workspace, text = self._workspace, self._texts.peek(file)
        if is_given and workspace.has_valid_config(file) and workspace.language(file, named=False).checked_as == "sycl":
            return definitions.external_functions(text)
        marked = workspace.facts(self._root, definitions.declared_for_device)
        named = {name for name in marked if name in text}
        return named and named & definitions.external_functions(text)


def _options(jobs: Iterable[Job]) -> list[Options]:
    return [job.options for job in jobs]


def _directives(text: str) -> list[str]:
    return re.findall(r"#[^\r\n]*", text)
