"""Checks one section: its declarations, and every function instance that they call."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from asspace.frontends.cxx.context.interface import Sema
from asspace.frontends.cxx.context.scopes import Bound
from asspace.frontends.cxx.context.state import SectionState, Surroundings
from asspace.frontends.cxx.libraries import library_of
from asspace.frontends.cxx.sema import (
    expressions,
    functions,
    instantiations,
    invocation,
    lookup,
    outer,
    template_arguments,
    typenames,
)
from asspace.frontends.cxx.syntax.outline import Outline
from asspace.ir import tree
from asspace.model.diagnostics import Gap, Span
from asspace.model.dialects import Dialect
from asspace.model.sites import Judge
from asspace.model.types import POINTER, RECORD, REFERENCE
from asspace.model.units import FrontEndResult
from asspace.preprocess.limits import PYTHON_FRAMES

_SEMA: Final = Sema(
    lookup=lookup.unqualified,
    specified_type=typenames.specified,
    declared_type=typenames.declared_type,
    aliased_type=typenames.alias_target,
    named_type=typenames.as_type,
    template_argument=template_arguments.argument_of,
    evaluate=expressions.evaluate,
    invoke=invocation.invoke,
    check_declaration=outer.check,
    read_body=functions.read,
)


def start(outline: Outline, surroundings: Surroundings, dialect: Dialect, judge: Judge) -> SectionState:
    return SectionState(outline, surroundings, dialect, judge, _SEMA, library_of(dialect))


def read(state: SectionState) -> FrontEndResult:
    """Gives the sites to the state's judge."""
    outline = state.outline
    for declared in outline.declarations:
        with _following(state, f"'{declared.name}'", declared.node.span):
            outer.check(Bound(declared, state.namespace(declared.namespace)))
    for path, tokens in outline.instantiations:
        with _following(state, "this instantiation", tokens[0].span()):
            instantiations.check(tokens, state.namespace(path))
    while state.held_back:
        declared = next(iter(state.held_back))
        with _following(state, f"'{declared.name}'", declared.node.span):
            state.pending += state.library.choose(state.held_back.pop(declared))
    state.library.on_section_end()
    worthwhile = _worth_analysing(state)
    trees = [each for each in worthwhile if each.key not in state.two_sided]
    set_aside = [each for each in worthwhile if each.key in state.two_sided]
    gaps = [*outline.gaps, *state.gaps, *dict.fromkeys(_two_sided_gaps(state, set_aside))]
    result = FrontEndResult(outline.checked, outline.skipped, gaps, trees, hover=state.hover)
    return result._replace(instantiated=state.instantiated)


def _two_sided_gaps(state: SectionState, functions: list[tree.FunctionTree]) -> Iterator[Gap]:
    """A function loses nothing unless it has memory of its own to check, or may be handed some."""
    for function in functions:
        types = (each.type.kind for each in function.parameters)
        takes_memory = any(kind in (POINTER, REFERENCE, RECORD) for kind in types)
        if function.concerns_pointers and (takes_memory or function.key in state.to_analyse):
            reason = f"the host's pointers are not followed in '{function.name}', whose code differs on the device"
            yield Gap(function.extent, "host and device differ", reason, kind="partial")


@contextmanager
def _following(state: SectionState, what: str, span: Span) -> Iterator[None]:
    """Afterwards reads the instances that have been made."""
    try:
        yield
        while state.pending:
            functions.read(state.pending.popleft())
    except RecursionError:
        if sys.getrecursionlimit() < PYTHON_FRAMES:
            raise  # The driver tries again with a larger stack.
        state.gaps.append(Gap(span, "nested too deeply", f"{what} is not checked in full: its code nests too deeply"))


def _worth_analysing(state: SectionState) -> list[tree.FunctionTree]:
    """The functions in which the analyses could report something, their transitive callers, and all their callees."""
    wanted = state.with_callers_and_callees(state.to_analyse)
    launched = {each.key for each in state.trees if each.kernel and not state.dialect.is_opencl}
    searched = state.with_callers_and_callees(state.to_search, launched)
    reporting = state.on_their_side(state.to_analyse, launched)
    return [
        function._replace(
            concerns_pointers=function.key in wanted,
            dispensable=""
            if function.key not in state.unwatched
            else "accesses"
            if function.key in reporting
            else "all",
            concerns_group=function.key in searched,
        )
        for function in state.trees
        if function.key in wanted or function.key in searched
    ]
