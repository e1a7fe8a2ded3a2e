"""Chooses the units that a run keeps.

A file that another includes is checked through that one. So files are checked in rounds, those that nothing seems to
include first, and a file that some unit has included is not checked again. The dependents of the run's files take part
in the rounds, so that each file is reached in the same way as in a run on the whole project.
"""

import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache

from asspace.driver.dependents import Dependents
from asspace.driver.planning import Plan
from asspace.driver.run import LintRun, Unit
from asspace.driver.workers import Job
from asspace.model.tokens import Source
from asspace.workspace.includers import Includers
from asspace.workspace.languages import defines_kernel, is_header


def check_programs(run: LintRun, dependents: Dependents) -> None:
    """Checks what was added to a run, and those of the dependents that turn out to read it."""
    others = {file: run.plan(file) for file in dependents.possible if file not in run.plans and run.texts.get(file)}
    plans = dict(sorted((run.plans | others).items()))
    run.focus.update(plans)
    units = run.results([job for plan in plans.values() for job in plan.embedded])
    units += run.results(_jobs_for_strings_in_front(run, units))
    units += _check_in_rounds(run, {file: plan.whole for file, plan in plans.items() if plan.whole}, units)
    _keep_relevant(run, units, {*run.named, *dependents.certain})
    _take_as_planned(run, others, units)


def _jobs_for_strings_in_front(run: LintRun, units: Sequence[Unit]) -> list[Job]:
    """A string without a kernel is known to be kernel code once it is put in front of one."""
    own = {unit.job.source for unit in units}
    jobs: dict[Source, Job] = {}
    for job, _ in units:
        for file, _, string in job.options.fragments:
            if string and string not in own and file in run.plans:
                jobs.setdefault(string, Job(file, job.options._replace(fragments=()), string))
    for string in jobs:
        file, start, end = string.extent
        gaps = tuple(gap for gap in run.plans[file].gaps if not start <= gap.span.start <= gap.span.end <= end)
        run.plans[file] = run.plans[file]._replace(gaps=gaps)
    return list(jobs.values())


def _check_in_rounds(run: LintRun, programs: dict[str, tuple[Job, ...]], strings: Iterable[Unit]) -> list[Unit]:
    """Checks the files that neither one of the strings nor another of the files includes."""
    guess = Includers(programs if len(programs) > 1 else (), run.workspace)
    units: list[Unit] = []
    read = {file for unit in strings for file in unit.included}
    waiting = list(programs)
    while waiting := [file for file in waiting if file not in read or _has_main(file, run.texts.peek)]:
        ready = _next_round(waiting, guess)
        jobs: list[Job] = []
        for file in ready:
            is_fragment = guess.includes(programs, file) and not defines_kernel(run.texts.get(file))
            jobs += map(_as_fragment, programs[file]) if is_fragment else programs[file]
        units += (latest := _outermost(run.results(jobs)))
        read.update(file for unit in latest for file in unit.included)
        waiting = sorted(set(waiting).difference(ready))
    return units


def _has_main(file: str, read: Callable[[str], str]) -> bool:
    """A test may include a whole program, with a macro that hides its `main`."""
    return not is_header(file) and re.search(r"\bint\s+main\s*\(", read(file)) is not None


def _next_round(waiting: list[str], guess: Includers) -> list[str]:
    """Sources come before headers. Where files seem to include each other, any one of them breaks the cycle."""
    candidates = [file for file in waiting if not is_header(file)] or waiting
    others = frozenset(candidates)
    return [file for file in candidates if not guess.includes(others, file)] or candidates[:1]


def _outermost(units: list[Unit]) -> list[Unit]:
    """Drops the units whose file turns out to be included by another of them."""
    read: set[str] = set()
    kept: set[str] = set()
    for unit in sorted(units, key=lambda unit: -len(unit.result.included)):
        if unit.job.file in kept or unit.job.file not in read:
            kept.add(unit.job.file)
            read.update(unit.included)
    return [unit for unit in units if unit.job.file in kept]


def _as_fragment(job: Job) -> Job:
    return job._replace(options=job.options._replace(fragment=True))


def _keep_relevant(run: LintRun, units: Iterable[Unit], changed: Collection[str]) -> None:
    """Keeps a unit in full if it reads a changed file. A unit that reads from a named folder counts only there."""
    reads_changed, reads_planned = _reader_test(run, changed), _reader_test(run, run.plans)
    in_full: list[Unit] = []
    beyond: set[str] = set()
    for unit in units:
        if unit.job.file in run.plans or reads_changed(unit):
            in_full.append(unit)
            run.keep(unit)
        elif reads_planned(unit):
            beyond.update(unit.inputs)
            run.keep(unit)
    if beyond:
        inside = set(map(run.texts.real_path, set(run.plans).union(*(unit.inputs for unit in in_full))))
        run.outside = {file for file in beyond if run.texts.real_path(file) not in inside}


def _reader_test(run: LintRun, files: Collection[str]) -> Callable[[Unit], bool]:
    """Returns a test for whether a unit reads one of the files, or would in a branch that is yet to be explored."""
    real_paths = cache(lambda: set(map(run.texts.real_path, files)))
    names = cache(lambda: set(map(os.path.basename, (*files, *Includers(run.focus, run.workspace).of(files)))))

    def test(unit: Unit) -> bool:
        if not real_paths().isdisjoint(map(run.texts.real_path, unit.inputs)):
            return True
        is_explored = run.configs.settings(unit.job.file).branches != "given"
        return is_explored and any(name in names() for name in run.inactive_includes(unit))

    return test


def _take_as_planned(run: LintRun, plans: dict[str, Plan], checked: Iterable[Unit]) -> None:
    """A dependent all of whose programs were kept is as fully checked as a named file."""
    if plans:
        kept = {unit.job for unit in run.units}
        files = {job.file for job in kept} - {job.file for job, _ in checked if job not in kept} - run.outside
        run.plans |= {file: plan for file, plan in plans.items() if file in files}
