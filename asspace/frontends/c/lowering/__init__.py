"""From a typed function to the bodies that `flow` reads: its own, and one for each block literal in it."""

from asspace.frontends.c.context import Context
from asspace.frontends.c.declarations import TypedFunction
from asspace.frontends.c.lowering.statements import Lowering
from asspace.frontends.c.lowering.survey import Survey, key_of
from asspace.frontends.c.symbols import INVALID
from asspace.model.bodies import Body


def lower(cx: Context, function: TypedFunction) -> list[Body]:
    """No bodies for a function in which the analysis would find nothing, and from which callers would learn nothing."""
    if not cx.dialect.is_opencl or function.symbol.type is INVALID:
        return []
    survey = Survey(cx, function)
    if not survey.needs_body:
        return []
    lowering = Lowering(cx, survey, key_of(function.symbol), depth=0)
    body = lowering.function(function.node, function.symbol.name, function.parameters)
    return [*lowering.block_bodies, body._replace(kernel=function.place == "kernel", local=survey.local)]
