"""Overruns of arrays, and misaligned accesses and uninitialised reads in local memory."""

from collections.abc import Iterator

from asspace.analysis.sites import AccessFault
from asspace.checks.engine import Finding, Remark, check
from asspace.checks.own.witnesses import assumed, calls_to, element_name, item_name, verb_of
from asspace.model.dialects import Dialect

_RULES = {
    "overrun": "out-of-bounds",
    "dynamic": "out-of-bounds",
    "misaligned": "misaligned-access",
    "unwritten": "uninitialized-local",
}


@check(AccessFault)
def faulty_access(site: AccessFault, dialect: Dialect) -> Iterator[Finding]:
    access = site.access
    if site.kind == "dynamic" and site.origin and not site.limit:
        notes = [Remark("use", access.trace.span, {"array": site.buffer})]
        yield Finding("unsized-shared-memory", "launch", site.origin, remarks=notes, kernel=site.kernel)
        return
    origin = [Remark(site.kind, site.origin, {"name": site.buffer, "size": site.limit})] if site.origin else []
    yield Finding(
        _RULES[site.kind],
        "assumed" if site.assumptions else "certain",
        access.trace.span,
        remarks=[*calls_to(access.trace), *origin, *assumed(site.assumptions, site.kernel)],
        item=item_name(access.item, site.group),
        verb=verb_of(access.mode),
        element=element_name(site.buffer, site.indexes),
        name=site.buffer,
        offset=site.offset,
        alignment=site.limit,
    )
