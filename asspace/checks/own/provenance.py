"""Rules on where a pointer really points. A fault on every path is an error, and one on some path a warning."""

from collections.abc import Iterator

from asspace.analysis.sites import DEREFERENCE, ClaimResult, Escape
from asspace.checks.engine import Finding, Remark, check
from asspace.checks.own.traces import name_of, remarks
from asspace.model.dialects import Dialect
from asspace.model.spaces import GENERIC, LOCAL

_RULES = {
    "cast": "cast-wrong-space",
    "integer-cast": "integer-cast-wrong-space",
    "atomic": "private-atomic",
    "capture": "enqueue-capture",
    DEREFERENCE: "null-space-conversion",
}


@check(ClaimResult)
def pointer_in_another_space(site: ClaimResult, dialect: Dialect) -> Iterator[Finding]:
    """Only the address of a capture is in generic memory, and only a cast is sure to be wrong about that."""
    rule, found = _RULES.get(site.kind), site.found
    if rule is None or found is None or site.verdict not in ("wrong", "sometimes"):
        return
    if found.space == GENERIC:
        if not site.kind.endswith("cast"):
            return
        rule = "capture-address-cast"
    notes = remarks(found)
    if site.at != site.span:
        notes.append(Remark("claim", site.span, trace=True))
    if site.cause:
        notes.append(Remark("cause", site.cause))
    claimed = site.spaces[0]
    yield Finding(rule, site.verdict, site.at, remarks=notes, found=found.space, claimed=claimed, label=site.label)


@check(Escape)
def pointer_outlives_its_memory(site: Escape, dialect: Dialect) -> Iterator[Finding]:
    found, notes = site.found, remarks(site.found)
    certainty = "wrong" if site.always else "sometimes"
    if site.how != "store":
        key = certainty if site.how == "return" else "argument"
        yield Finding("dangling-pointer", key, site.at, remarks=notes, name=name_of(found.trace[0]))
        return
    if site.at != site.span:
        notes.append(Remark("claim", site.span, trace=True))
    key = "group" if site.holder == LOCAL else certainty
    yield Finding("pointer-escape", key, site.at, remarks=notes, found=found.space, holder=site.holder)
