"""From a typed C function to the trees of `ir`: its own, and one for each block literal in it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.sema.functions import TypedFunction
from asspace.frontends.c.sema.symbols import INVALID
from asspace.frontends.c.translation.survey import Survey, key_of

if TYPE_CHECKING:
    from asspace.ir.tree import FunctionTree


def translate(cx: Context, function: TypedFunction) -> list[FunctionTree]:
    """A function in which the analyses would find nothing has no tree, and a file of such never imports them."""
    if not cx.dialect.is_opencl or function.symbol.type is INVALID:
        return []
    survey = Survey(cx, function)
    if not (survey.needs_tree or survey.local):
        return []

    from asspace.frontends.c.translation.functions import FunctionTranslator

    translator = FunctionTranslator(cx, survey, key_of(function.symbol), depth=0)
    body = function.node.body if survey.needs_tree else None
    tree = translator.function(function.symbol.name, function.parameters, body)
    return [*translator.block_trees, tree._replace(kernel=function.place == "kernel", local=survey.local)]
