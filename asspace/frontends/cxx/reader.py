"""Checks one outline: its declarations, every instance that they lead to, and the flow of pointers through those."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import NamedTuple

from asspace.analysis.sites import ClaimResult, Escape, Pointee
from asspace.frontends.cxx import functions, outer
from asspace.frontends.cxx.scopes import Bound
from asspace.frontends.cxx.session import Session
from asspace.ir.graph import Body, Call
from asspace.model.cxx_sites import LIBRARY_CLAIMS
from asspace.model.diagnostics import Gap, Span
from asspace.model.sites import Site
from asspace.model.spaces import PRIVATE
from asspace.preprocess.limits import PYTHON_FRAMES


def read(session: Session) -> list[Gap]:
    """Leaves the bodies in the session. Gives a gap for each declaration that nests too deeply to be read."""
    gaps = []
    for declared in session.outline.declarations:
        try:
            outer.check(Bound(declared, session.namespace(declared.namespace)))
            while session.pending:
                functions.read(session.pending.popleft())
        except RecursionError:
            if sys.getrecursionlimit() < PYTHON_FRAMES:
                raise  # The driver tries again with more room.
            reason = f"'{declared.name}' is not checked in full: its code nests too deeply"
            gaps.append(Gap(declared.at.token.span(), "nested too deeply", reason))
    return gaps


def worth_analysing(session: Session) -> list[Body]:
    """The bodies that `flow` could find fault with, those that lead to them, and all that any of these call."""
    callees: dict[str, list[str]] = {}
    callers: dict[str, list[str]] = {}
    for body in session.bodies:
        callees[body.key] = [step.callee for block in body.blocks for step in block.steps if type(step) is Call]
        for callee in callees[body.key]:
            callers.setdefault(callee, []).append(body.key)
    wanted = _reached(_reached(session.asking, callers), callees)
    return [body for body in session.bodies if body.key in wanted]


def _reached(start: set[str], edges: Mapping[str, list[str]]) -> set[str]:
    reached, pending = set(start), list(start)
    while pending:
        new = set(edges.get(pending.pop(), ())) - reached
        reached |= new
        pending += new
    return reached


class Claims(NamedTuple):
    """Stands between `flow` and the judge: counts the library's claims, and holds back the verdicts that are unsafe."""

    session: Session
    made: set[Span]
    decided: set[Span]

    def judge(self, site: Site) -> bool:
        session = self.session
        if isinstance(site, Escape) and _is_temporary(site.found):
            return True
        if isinstance(site, ClaimResult):
            if site.found and _is_temporary(site.found):
                site = site._replace(verdict="unknown")
            if site.verdict == "sometimes" and site.span in session.guarded_claims:
                site = site._replace(verdict="unknown")
            if site.at != site.span and site.span in session.tested_claims:
                site = site._replace(verdict="unknown")
            if site.at in session.plain_calls:
                site = site._replace(at=site.span)
            if site.kind in LIBRARY_CLAIMS:
                (self.made if site.verdict in ("unknown", "open") else self.decided).add(site.span)
        return session.judge(site)


def _is_temporary(found: Pointee) -> bool:
    """Whether C++ really makes one depends on more than is known of types."""
    return found.space == PRIVATE and not found.trace[0].name
