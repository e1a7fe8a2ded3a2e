"""From a typed function to the bodies that `flow` reads: its own, and one for each block literal in it."""

from asspace.frontends.c.lowering.survey import Survey, key_of
from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.sema.functions import TypedFunction
from asspace.frontends.c.sema.symbols import INVALID
from asspace.ir.graph import Body


def lower(cx: Context, function: TypedFunction) -> list[Body]:
    """A function in which the analysis would find nothing has no body, and a file of such never imports it."""
    if not cx.dialect.is_opencl or function.symbol.type is INVALID:
        return []
    survey = Survey(cx, function)
    key, name, is_kernel = key_of(function.symbol), function.symbol.name, function.place == "kernel"
    if not survey.needs_body:
        return [Body(key, name, (), (), is_kernel, None, survey.local)] if survey.local else []

    from asspace.frontends.c.lowering.statements import Lowering

    lowering = Lowering(cx, survey, key, depth=0)
    body = lowering.function(function.node, name, function.parameters)
    return [*lowering.block_bodies, body._replace(kernel=is_kernel, local=survey.local)]
