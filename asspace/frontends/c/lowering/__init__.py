"""From a typed function to its bodies."""

from asspace.frontends.c.context import Context
from asspace.frontends.c.declarations import TypedFunction
from asspace.model.bodies import Body


def lower(cx: Context, function: TypedFunction) -> list[Body]:
    return []
