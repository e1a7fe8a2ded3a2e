"""Chooses the functions of a part of a unit that may be searched."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Final

from asspace.analysis import budget
from asspace.analysis.group.subject import Subject, concerns_group, concerns_other_memory, subject_of
from asspace.analysis.group.trimming import trimmed
from asspace.ir import routines as r
from asspace.ir.routine_builder import form_of
from asspace.ir.routines import Routine
from asspace.ir.slicing import routine_of
from asspace.ir.tree import FunctionTree
from asspace.model.diagnostics import Span
from asspace.model.dialects import Dialect
from asspace.model.file_scope import FileScope, Table
from asspace.model.types import POINTER

_ROUTINES: Final = Table[Routine]("routine")


def candidates(trees: Sequence[FunctionTree], scope: FileScope, dialect: Dialect, *, final: bool) -> Iterator[Subject]:
    """Yields the kernels and the functions that none calls. Keeps helpers for later parts, unless this is `final`.

    Of a template, it yields one instance more than is searched, which then stands for the rest.
    """
    routines = _Routines(trees, scope)
    wanted = [each for each in trees if each.concerns_group]
    for function in (each for each in wanted if not each.kernel):
        routines.get(function.key, is_call=False)
    for function in () if final else trees:
        if not function.kernel and (routine := routines.get(function.key, is_call=False)):
            scope.set(_ROUTINES, function.key, routine)
    instances = Counter[tuple[Span, bool]]()
    for function in sorted(wanted, key=lambda each: not each.kernel):
        key = function.span, bool(function.launch.sites)
        if instances[key] <= budget.INSTANCES and (function.kernel or function.key not in routines.called):
            routine = routines.get(function.key, is_call=False)
            if routine and function.kernel:
                routine = trimmed(routine, is_cxx=dialect.is_cxx)
            elif routine:
                routine = _with_own_handles(routine, function)
            if routine and any(
                test(routine, is_kernel=function.kernel) for test in (concerns_group, concerns_other_memory)
            ):
                instances[key] += dialect.is_cxx
                yield subject_of(function, routine, routines.get, dialect)


def _with_own_handles(routine: Routine, function: FunctionTree) -> Routine:
    """A helper without a caller gets each reference to a local pointer, such as an accessor, as one to a copy."""
    for slot, (formal, local) in enumerate(zip(routine.parameters, function.parameters, strict=False), 1):
        if local.type.kind == POINTER and form_of(local.type.pointee) == "local" and routine.body is not None:
            copy = routine.slots
            routine = routine._replace(
                parameters=(*routine.parameters[: slot - 1], formal._replace(form="local"), *routine.parameters[slot:]),
                body=(r.SetVar(copy, r.Var(slot)), r.SetVar(slot, r.VarAddress(copy)), *routine.body),
                outline=(0, 0, *routine.outline),
                slots=copy + 1,
            )
    return routine


class _Routines:
    def __init__(self, trees: Sequence[FunctionTree], scope: FileScope) -> None:
        self._trees, self._scope = {function.key: function for function in trees}, scope
        self._made: dict[str, Routine | None] = {}
        self.called: set[str] = set()

    def get(self, key: str, *, is_call: bool = True) -> Routine | None:
        """Returns None for a function without a definition. A recursive call sees a routine without a body."""
        if is_call:
            self.called.add(key)
        if key not in self._made:
            self._made[key] = Routine(key)
            function = self._trees.get(key)
            is_whole = function and (function.concerns_group or not function.kernel)
            self._made[key] = (
                routine_of(function, self.get) if function and is_whole else self._scope.get(_ROUTINES, key)
            )
        return self._made[key]
