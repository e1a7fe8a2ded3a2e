"""The flags of barriers and fences."""

from collections.abc import Iterator

from asspace.analysis.sites import AccessTrace, MissingFence
from asspace.checks.engine import Finding, Remark, Repair, check
from asspace.checks.own.traces import name_of, shape_of
from asspace.model.diagnostics import TextEdit
from asspace.model.dialects import Dialect


@check(MissingFence)
def fence_without_the_space_in_use(site: MissingFence, dialect: Dialect) -> Iterator[Finding]:
    fence, space = site.fence, site.space
    flag = f"CLK_{space.upper()}_MEM_FENCE" if dialect.is_opencl else f"fence_space::{space}_space"
    repair = None
    if place := fence.flags:
        edit = TextEdit(place, flag if place.start < place.end else f" | {flag}")
        if not dialect.is_opencl:
            edit = TextEdit(place, "global_and_local")
        repair = Repair("add" if dialect.is_opencl else "both", lambda: [edit], {"flag": flag})
    notes = [*_way_to(site.write, "write", site), *_way_to(site.use, site.purpose, site)]
    key = {"publish": "fence", "read": "barrier", "overwrite": "writes"}[site.purpose]
    yield Finding(
        "fence-flags", key, fence.span, remarks=notes, repair=repair, function=fence.name, flag=flag, space=space
    )


def _way_to(access: AccessTrace, key: str, site: MissingFence) -> Iterator[Remark]:
    for call in access.calls:
        yield Remark("call", call.span, {"name": name_of(call)}, trace=True)
    yield Remark(key, access.span, {"name": f"'{site.buffer}'", "group": shape_of(site.group)}, trace=True)
