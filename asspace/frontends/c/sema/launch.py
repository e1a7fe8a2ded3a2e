"""What a kernel's attributes and the configuration say about its launch."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING, Final

from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.syntax.nodes import Specifiers
from asspace.model.diagnostics import Span
from asspace.model.file_scope import Table

if TYPE_CHECKING:
    from asspace.ir.launch import LaunchFacts
    from asspace.ir.tree import Expr

_DECLARED: Final = Table["LaunchFacts"]("launch")


def constant_named(cx: Context, name: str) -> Expr:
    """The value of a name in an attribute. One that is not declared is a macro that the host defines."""
    from asspace.ir.graph import BuildConstant

    symbol = cx.names[name]
    return symbol.value if symbol else BuildConstant(name)


def note_attributes(cx: Context, name: str, specifiers: Specifiers) -> None:
    """Records a declaration's launch attributes, which later declarations and the definition inherit."""
    from asspace.frontends.c.closed import from_tokens
    from asspace.frontends.launch_facts import with_attribute
    from asspace.ir.launch import LaunchFacts

    facts = cx.scope.get(_DECLARED, name) or LaunchFacts()
    for word, tokens in specifiers.launch_attributes:
        arguments = from_tokens(tokens, cx.dialect, partial(constant_named, cx))
        if word != "reqd_work_group_size" or len(arguments) == 3:  # Else an undefined macro stands for several.
            facts = with_attribute(facts, word, arguments)
    cx.scope.set(_DECLARED, name, facts)


def facts_of(cx: Context, name: str, parameters: Collection[str], at: Span) -> LaunchFacts:
    from asspace.frontends.stated_facts import with_stated
    from asspace.ir.launch import LaunchFacts

    stated = [each for each in cx.options.kernels if each.name == name]
    return with_stated(cx.scope.get(_DECLARED, name) or LaunchFacts(), stated, parameters, at, cx.gaps)
