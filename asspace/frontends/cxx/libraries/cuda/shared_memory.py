"""How much statically allocated shared memory each kernel needs."""

from __future__ import annotations

from collections.abc import Iterator

from asspace.frontends.cxx.context.frames import Frame
from asspace.frontends.cxx.context.scopes import Instance, LocalVariable
from asspace.frontends.cxx.libraries.cuda.attributes import attributes_of
from asspace.frontends.cxx.sema.layouts import layouts_of
from asspace.frontends.cxx.syntax.declared import Declared
from asspace.model.cuda_sites import SHARED, StaticSharedMemory


class SharedVariables:
    """Adds up each function's shared variables. A variable takes room only if code that the compiler keeps uses it."""

    def __init__(self) -> None:
        self._declared: dict[Instance, list[LocalVariable]] = {}
        self._used: set[LocalVariable] = set()
        self._perhaps_used: set[LocalVariable] = set()

    def declare(self, frame: Frame, variable: LocalVariable) -> None:
        if frame.instance and frame.scope is frame.outermost:
            self._declared.setdefault(frame.instance, []).append(variable)

    def use(self, frame: Frame, variable: LocalVariable) -> None:
        if variable.memory and frame.instance and not frame.is_unevaluated and frame.is_kept is not False:
            (self._used if frame.is_kept else self._perhaps_used).add(variable)

    def totals(self, limit: int) -> Iterator[tuple[Instance, StaticSharedMemory]]:
        """Yields the shared variables that each function uses.

        Branches on a template's arguments may exclude each other, so only the largest of their variables counts.
        """
        for instance, variables in self._declared.items():
            layouts = layouts_of(instance.scope.state)
            sizes = {each: layouts.size(each.type) or 0 for each in variables}
            doubtful = [each for each in variables if each in self._perhaps_used and each not in self._used]
            largest = max(doubtful, key=sizes.__getitem__, default=None)
            used = tuple(
                (each.name, each.span, sizes[each]) for each in variables if each in self._used or each is largest
            )
            yield instance, StaticSharedMemory(instance.declared.name, used, limit)


def has_static_shared_memory(kernel: Declared) -> bool:
    assert kernel.body is not None
    statements = (each for each in kernel.body.children if each.kind == "declaration")
    return any(SHARED in attributes_of(each) and "extern" not in each.words for each in statements)
