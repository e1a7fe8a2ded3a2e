"""Translates typed C functions into the trees of `ir`: one for each function that matters and each block literal."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.sema.functions import TypedFunction
from asspace.frontends.c.sema.symbols import INVALID
from asspace.frontends.c.translation.survey import Survey, key_of
from asspace.ir import SELF_CONTAINED

if TYPE_CHECKING:
    from asspace.ir.tree import FunctionTree


class Translation:
    """Translates the functions of one part. If the analyses could find nothing in them, they are not even imported."""

    def __init__(self, *, is_last: bool) -> None:
        """No caller can follow the last part, so a helper in that part is translated only once a caller needs it."""
        self.trees: list[FunctionTree] = []
        self._is_last = is_last
        self._waiting: dict[str, tuple[Context, TypedFunction, Survey]] = {}
        self._called: set[str] = set()

    def add(self, cx: Context, function: TypedFunction) -> None:
        if cx.options.types_only or not cx.dialect.is_opencl or function.symbol.type is INVALID:
            return
        survey, key = Survey(cx, function), key_of(function.symbol)
        if (
            self._is_last
            and cx.options.probe is None
            and survey.needs_tree
            and survey.only_serves_callers
            and key not in self._called
        ):
            self._waiting[key] = cx.with_nodes_kept(), function, survey
        elif survey.needs_tree or survey.local or (function.place == "kernel" and survey.concerns_group):
            self.trees += self._translate(cx, function, survey)
        elif key in self._called:  # Tell its callers not to wait for a summary.
            cx.scope.set(SELF_CONTAINED, key, True)

    def _translate(self, cx: Context, function: TypedFunction, survey: Survey) -> Iterator[FunctionTree]:
        from asspace.frontends.c.translation.functions import translate

        trees, callees = translate(cx, function, survey)
        self._called |= callees
        for key in sorted(callees):
            if waiting := self._waiting.pop(key, None):
                yield from self._translate(*waiting)
        yield from trees
