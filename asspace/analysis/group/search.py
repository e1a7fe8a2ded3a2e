"""Searches the functions of a unit, each where the most is known of it, and lists what is left open.

A function may be a candidate in the part that defines it, and again in each part that calls or launches it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Final

from asspace.analysis import budget
from asspace.analysis.group.subject import BufferDoubt, GroupSite, Results, Subject
from asspace.analysis.sites import MissingFence, Race
from asspace.ir import routines as r
from asspace.model.diagnostics import ANALYSIS_LIMIT, UNDECIDED_BUFFER, Gap, Span, StoredDiagnostic
from asspace.model.spaces import GLOBAL
from asspace.model.units import BufferState, KernelSearch

_HINT: Final = "State a kernel's group size, and what holds of its arguments, under [kernels.NAME] in asspace.toml."
_POINTERS: Final = ("local", "global", "pointer")

Wording = Callable[[GroupSite], Sequence[StoredDiagnostic]]
_Variant = tuple[Span, frozenset[Span]]


def search(candidates: Sequence[Subject], study: Callable[[Subject], Results], word: Wording) -> list[KernelSearch]:
    """Launched kernels come first, then other kernels, then the helpers that no search has entered."""
    unit = _UnitSearch(study, word)
    launched = sorted(_fullest_first([each for each in candidates if each.launch.sites]), key=_open_constants)
    for subject in launched:
        unit.add(subject)
    others = [each for each in candidates if each.is_kernel and not each.launch.sites]
    for subject in sorted(others, key=_open_constants) if any(each.may_be_instance for each in others) else others:
        instances = [each for each in launched if each.extent == subject.extent]
        if not instances or not _places([subject]) <= _places(instances[: budget.INSTANCES]):
            unit.add(subject, has_instances=bool(instances))
    for subject in (each for each in reversed(candidates) if not each.is_kernel and not each.launch.sites):
        if subject.extent not in unit.entered:
            unit.add(subject)
    return unit.searches


def _fullest_first(subjects: Sequence[Subject]) -> list[Subject]:
    """Sorts each template's instances by their live barriers, since of a long template only the first is searched."""
    instances: dict[Span, list[Subject]] = {}
    for subject in subjects:
        instances.setdefault(subject.extent, []).append(subject)
    for alike in (each for each in instances.values() if len(each) > 1):
        alike.sort(key=lambda subject: -len({wait for each in subject.routines.values() for wait in _live_waits(each)}))
    return [subject for alike in instances.values() for subject in alike]


def _live_waits(routine: r.Routine) -> Iterator[Span | None]:
    """Yields the waits outside the branches that a constant rules out."""
    nodes = list(routine.body or ()) if routine.effects & r.WAITS else []
    for node in nodes:
        if type(node) is r.Wait:
            yield node.span
        elif type(node) is r.Fork and isinstance(test := _result(node.test), int):
            nodes += node.if_true if test else node.if_false
        else:
            nodes += r.parts_of(node)


def _result(node: r.Code) -> r.Code:
    return node.steps[-1] if type(node) is r.Steps and node.steps else node


def _open_constants(subject: Subject) -> int:
    """Counts a kernel's unknown constants.

    An instance with many goes last, so as not to use up the template's steps.
    """
    return len({node for node in _nodes(subject.routine) if type(node) is r.HostValue})


def _places(subjects: Iterable[Subject]) -> set[Span | None]:
    """The spans of the accesses and the waits. The instances of a template may lack some that the template has."""
    nodes = (node for subject in subjects for routine in subject.routines.values() for node in _nodes(routine))
    return {node.span for node in nodes if type(node) is r.MemoryUse or type(node) is r.Wait}


def _traits(subject: Subject) -> set[Span | r.Code | None]:
    """What makes an instance worth a search of its own: its barriers, and the size of the group that meets there."""
    nodes = (node for routine in subject.routines.values() if routine.effects & r.WAITS for node in _nodes(routine))
    barriers = {node.span for node in nodes if type(node) is r.Wait and node.scope == "group"}
    return {*barriers, subject.launch.most_items} if barriers else set()


def _nodes(routine: r.Routine) -> list[r.Code]:
    return r.nodes_in(routine.body or ())


def _variant(subject: Subject) -> _Variant:
    """A template's arguments may choose the memory that it works in, and so the flags that its barriers need.

    Such instances differ in the pointer parameters that they leave unused.
    """
    if not (subject.may_be_instance and subject.routine.may_miss_a_flag(GLOBAL)):
        return subject.span, frozenset()
    unused = set()
    for routine in subject.routines.values():
        slots = {node.slot for node in _nodes(routine) if type(node) is r.Var}
        parameters = enumerate(routine.parameters, r.RESULT + 1)
        unused |= {each.span for slot, each in parameters if each.form in _POINTERS and slot not in slots}
    return subject.span, frozenset(unused)


class _UnitSearch:
    def __init__(self, study: Callable[[Subject], Results], word: Wording) -> None:
        self._study, self._word = study, word
        self._instances, self._steps = Counter[tuple[Span, bool]](), Counter[_Variant]()
        self._all_steps = 0
        self._finished: set[Span] = set()
        """The extents of the functions of which some search reached no limit."""
        self._traits = defaultdict[Span, set[Span | r.Code | None]](set)
        """The traits that the searched instances of each template have had so far."""
        self.searches: list[KernelSearch] = []
        self.entered: set[Span] = set()
        """The extents of the functions that were walked for a caller."""

    def add(self, subject: Subject, *, has_instances: bool = False) -> None:
        """An error holds for every launch, so it counts even where the search of an instance knew more.

        A warning then counts only if every such search was cut short, and so has not ruled it out, and if it does not
        rest on values that were tried for the constants which the instances fix.
        """
        is_better_known = subject.extent in self._finished
        results = self._results(subject)
        if not results.limit:
            self._finished.add(subject.extent)
        self.entered.update(each for each in results.entered if each != subject.extent)
        sites = (each for each in results.sites if not (has_instances and _assumes_a_value(each)))
        diagnostics = tuple([diagnostic for found in sites for diagnostic in self._word(found)])
        if has_instances:
            kept = (each for each in diagnostics if each.severity == "error" or not is_better_known)
            self.searches.append(KernelSearch(tuple(kept)))
        else:
            is_costly = bool(results.limit) and results.steps > budget.WALK_STEPS
            cost = (subject.span, is_costly) if results.steps else None
            self.searches.append(_report(subject, results)._replace(diagnostics=diagnostics, cost=cost))

    def _results(self, subject: Subject) -> Results:
        self._instances[key := (subject.span, bool(subject.launch.sites))] += subject.may_be_instance
        if self._instances[key] > budget.INSTANCES:
            return _skipped(subject, f"only {budget.INSTANCES} of its instances are searched")
        variant = _variant(subject)
        traits = _traits(subject) if subject.may_be_instance else set()
        is_like_others = subject.may_be_instance and traits <= self._traits[subject.span]
        if is_like_others and self._steps[variant] > budget.TEMPLATE_STEPS:
            return _skipped(subject, "its other instances run too many statements")
        if self._all_steps > budget.UNIT_STEPS:
            return _skipped(subject, "the other functions of its file run too many statements")
        results = self._study(subject)
        self._all_steps += results.steps
        self._traits[subject.span] |= traits
        self._steps[variant] += budget.KERNEL_STEPS if results.limit else results.steps
        return results


def _assumes_a_value(site: GroupSite) -> bool:
    return not isinstance(site, MissingFence) and any(each.kind == "value" for each in site.assumptions)


def _skipped(subject: Subject, reason: str) -> Results:
    return Results(
        (),
        reason * subject.concerns_group,
        tuple([BufferDoubt(each.name, each.span) for each in subject.routine.buffers]),
        (),
    )


def _report(subject: Subject, results: Results) -> KernelSearch:
    racing = {found.buffer for found in results.sites if isinstance(found, Race) and found.kind != "global"}
    doubts = (each for each in results.buffers if each.reason and each.name not in racing)
    gaps = [gap for doubt in doubts for gap in _gaps(doubt, subject)]
    if results.limit:
        reason = f"the search for races and missing fences in '{subject.name}' is cut short: {results.limit}"
        gaps += [Gap(extent, ANALYSIS_LIMIT, reason, kind="partial") for extent in _extents_with_barriers(subject)]
    states = (
        BufferState(each.span, each.name, each.name in racing or not (each.reason or results.limit))
        for each in results.buffers
    )
    return KernelSearch((), tuple(gaps), tuple(states))


def _extents_with_barriers(subject: Subject) -> Iterator[Span]:
    yield subject.extent
    callees = (each for each in subject.routines.values() if each.extent != subject.extent and each.effects & r.WAITS)
    yield from dict.fromkeys(each.extent for each in callees if each.extent)


def _gaps(doubt: BufferDoubt, subject: Subject) -> list[Gap]:
    """A barrier may be missing in the kernel, or in the helper where the doubt arose."""
    reason = f"whether '{doubt.name}' is free of races in '{subject.name}' is not decided: {doubt.reason}"
    return [
        Gap(each, UNDECIDED_BUFFER, reason, _HINT * doubt.is_of_launch, "partial")
        for each in dict.fromkeys((subject.extent, doubt.function or subject.extent))
    ]
