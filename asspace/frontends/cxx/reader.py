"""Reads one section: its declarations, and every instance that they lead to."""

from __future__ import annotations

from asspace.frontends.cxx import functions, outer
from asspace.frontends.cxx.scopes import Bound
from asspace.frontends.cxx.session import Session
from asspace.ir import tree
from asspace.ir.graph import reachable
from asspace.model.diagnostics import Gap
from asspace.model.units import FrontEndResult


def read(session: Session) -> FrontEndResult:
    """Gives the sites to the session's judge."""
    outline = session.outline
    for declared in outline.declarations:
        try:
            outer.check(Bound(declared, session.namespace(declared.namespace)))
            while session.pending:
                functions.read(session.pending.popleft())
        except RecursionError:
            reason = f"'{declared.name}' is not checked in full: its code nests too deeply"
            session.gaps.append(Gap(declared.node.span, "nested too deeply", reason))
    gaps = [*outline.gaps, *session.gaps]
    return FrontEndResult(outline.checked, outline.skipped, gaps, _worth_analysing(session), hover=session.hover)


def _worth_analysing(session: Session) -> list[tree.FunctionTree]:
    """The functions that the analyses could find fault with, those that lead to them, and all that these call."""
    callers: dict[str, list[str]] = {}
    for caller, callees in session.callees.items():
        for callee in callees:
            callers.setdefault(callee, []).append(caller)
    wanted = reachable(reachable(session.to_analyse, callers), session.callees)
    return [function for function in session.trees if function.key in wanted]
