"""From a typed function to the bodies that `flow` reads: its own, and one for each block literal in it."""

from asspace.frontends.c.context import Context
from asspace.frontends.c.declarations import TypedFunction
from asspace.frontends.c.lowering.statements import Lowering
from asspace.frontends.c.lowering.survey import Survey, key_of
from asspace.frontends.c.symbols import INVALID
from asspace.model.bodies import Body


def lower(cx: Context, function: TypedFunction) -> list[Body]:
    """A function in which the analysis would find nothing has no body; a kernel then has one without blocks."""
    if not cx.dialect.is_opencl or function.symbol.type is INVALID:
        return []
    survey = Survey(cx, function)
    key = key_of(function.symbol)
    if not survey.needs_body:
        return [Body(key, function.symbol.name, (), (), True, None, survey.local)] if function.place == "kernel" else []
    lowering = Lowering(cx, survey, key, depth=0)
    body = lowering.function(function.node, function.symbol.name, function.parameters)
    return [*lowering.block_bodies, body._replace(kernel=function.place == "kernel", local=survey.local)]
