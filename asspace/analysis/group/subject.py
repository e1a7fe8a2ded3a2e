"""All that the search of one function depends on, and what comes of it, as plain data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeAlias

from asspace.analysis.sites import AccessFault, DivergentBarrier, MissingFence, Race, WrongMask
from asspace.ir import routines as r
from asspace.ir.routines import Code, Routine
from asspace.ir.slicing import closed_code
from asspace.ir.tree import Expr, FunctionTree
from asspace.model.diagnostics import Span
from asspace.model.dialects import Dialect
from asspace.model.spaces import GLOBAL


class SiteCode(NamedTuple):
    """A `LaunchSite` whose expressions are ready to be walked."""

    group: tuple[Code | None, ...]
    groups: tuple[Code | None, ...]
    arguments: tuple[tuple[str, Code], ...]
    conditions: tuple[Code, ...]
    dynamic_bytes: Code | None
    span: Span


class LaunchCode(NamedTuple):
    """The `LaunchFacts` of a function, ready to be walked, with the language's rules for a group."""

    group: tuple[Code | None, ...]
    most_items: Code | None
    sub_group_size: int | None
    sites: tuple[SiteCode, ...]
    assumptions: tuple[Code, ...]
    last_id_is_fastest: bool
    exit_releases_barrier: bool
    name: str = ""


class Subject(NamedTuple):
    """A kernel, or a function that is searched without a caller."""

    key: str
    routines: Mapping[str, Routine]
    """The function's own routine, and those of all its direct and indirect callees that have a definition."""
    is_kernel: bool
    span: Span
    """The span of the function's name."""
    launch: LaunchCode
    may_be_instance: bool = False
    """Whether other functions with the same span may be instances of the same template."""
    is_costly: bool = False
    """Whether a long search of it has ended at a limit in another build, so that it gets a small budget."""

    @property
    def routine(self) -> Routine:
        return self.routines[self.key]

    @property
    def name(self) -> str:
        """The name under which the user can state facts about the function."""
        return self.launch.name or self.routine.name

    @property
    def extent(self) -> Span:
        return self.routine.extent or self.span

    @property
    def concerns_group(self) -> bool:
        return concerns_group(self.routine, is_kernel=self.is_kernel)

    @property
    def concerns_other_memory(self) -> bool:
        return concerns_other_memory(self.routine, is_kernel=self.is_kernel)


def concerns_group(routine: Routine, *, is_kernel: bool) -> bool:
    """A helper that neither waits nor asks for an id can race only with its callers' code, where it is searched."""
    effects = routine.effects
    has_local_memory = effects & r.FINDS_LOCAL or any(each.form == "local" for each in routine.parameters)
    may_race = effects & r.WRITES and has_local_memory and (is_kernel or effects & r.ASKS_ID)
    has_warps = effects & r.SHUFFLES and effects & r.ASKS_ID
    return bool(effects & r.WAITS or may_race or has_warps) or any(map(routine.may_miss_a_flag, r.EFFECTS))


def concerns_other_memory(routine: Routine, *, is_kernel: bool) -> bool:
    """Whether a kernel may race on global memory, or overrun an array outside local memory."""
    return is_kernel and bool(routine.effects & (r.EFFECTS[GLOBAL].writes | r.SUBSCRIPTS))


class BufferDoubt(NamedTuple):
    """Why a buffer in local memory is not decided. The reason is empty if it is."""

    name: str
    span: Span
    reason: str = ""
    function: Span | None = None
    is_of_launch: bool = False
    """Whether the user could settle the doubt by stating facts about the launch."""


GroupSite: TypeAlias = Race | AccessFault | WrongMask | DivergentBarrier | MissingFence


class Results(NamedTuple):
    sites: tuple[GroupSite, ...]
    limit: str
    """The first limit that the search reached, or the empty string."""
    buffers: tuple[BufferDoubt, ...]
    entered: tuple[Span, ...]
    """The extents of the functions that were walked."""
    steps: int = 0
    """The number of statements that were walked."""


def subject_of(
    function: FunctionTree, routine: Routine, callee: Callable[[str], Routine | None], dialect: Dialect
) -> Subject:
    routines, pending = {function.key: routine}, list(routine.callees)
    for key in pending:
        if key not in routines and (found := callee(key)):
            routines[key] = found
            pending += found.callees
    return Subject(
        function.key, routines, function.kernel, function.span, _launch_code(function, dialect), dialect.is_cxx
    )


def _launch_code(function: FunctionTree, dialect: Dialect) -> LaunchCode:
    def sizes(expressions: Iterable[Expr]) -> tuple[Code | None, ...]:
        return tuple([None if each is None else closed_code(each, function) for each in expressions])

    def conditions(expressions: Iterable[Expr]) -> tuple[Code, ...]:
        return tuple([closed_code(each, function) for each in expressions])

    facts, language, sites = function.launch, dialect.language, dict[object, SiteCode]()
    for site in facts.sites:
        known = {name: each for name, each in site.arguments.items() if each is not None}
        arguments = tuple(zip(known, conditions(known.values()), strict=True))
        code = SiteCode(
            sizes(site.group),
            sizes(site.groups),
            arguments,
            conditions(site.conditions),
            sizes([site.dynamic_bytes])[0],
            site.span,
        )
        sites.setdefault(code[:-1], code)
    return LaunchCode(
        sizes(facts.group),
        sizes([facts.most_items])[0],
        facts.sub_group_size or language.sub_group_size,
        tuple(sites.values()),
        conditions(facts.assumptions),
        language.last_id_is_fastest,
        language.exit_releases_barrier,
        facts.name,
    )
