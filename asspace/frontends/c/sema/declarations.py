"""A declaration makes a typedef, a function or a variable of each of its declarators."""

from asspace.frontends.c.sema import symbols
from asspace.frontends.c.sema.context import Context, typer
from asspace.frontends.c.sema.functions import declare_function
from asspace.frontends.c.sema.symbols import INVALID, Symbol
from asspace.frontends.c.sema.typenames import DeclaredType, base_type, declared_type, insertion_points
from asspace.frontends.c.sema.variables import declare_variable
from asspace.frontends.c.syntax.nodes import Declaration
from asspace.model.arithmetic import VOID
from asspace.model.types import FUNCTION, Type


@typer
def _declaration(cx: Context, node: Declaration) -> Type:
    specifiers, declarators = node.specifiers, node.declarators
    is_typedef = specifiers.storage == "typedef"
    typedef_name = next((each.name for each in declarators if not each.modifiers), "") if is_typedef else ""
    base = base_type(cx, specifiers, typedef_name=typedef_name or "")
    for declarator in declarators:
        declared = declared_type(cx, base, declarator) if declarator.modifiers or declarator.qualifiers else None
        type_ = declared.type if declared else base
        if is_typedef:
            name = declarator.name or ""
            aliased = type_ if type_ is INVALID else type_.named(name)
            cx.names.declare(name, Symbol(symbols.TYPEDEF, name, aliased, declarator.coord.span()))
        elif type_.kind == FUNCTION:
            declare_function(cx, specifiers, declarator, declared or DeclaredType(type_))
        else:
            space_slots = insertion_points(specifiers, base, declarator) if declared and len(declarators) == 1 else ()
            declare_variable(cx, specifiers, declarator, type_, (space_slots,) if space_slots else ())
    return VOID
