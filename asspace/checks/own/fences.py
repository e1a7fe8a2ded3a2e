"""The flags of barriers and fences."""

from collections.abc import Iterator

from asspace.analysis.sites import AccessTrace, MissingFence
from asspace.checks.engine import Finding, Remark, Repair, check
from asspace.checks.own.traces import name_of, shape_of
from asspace.dialects import METAL_LANGUAGES
from asspace.model.diagnostics import Span, TextEdit
from asspace.model.dialects import Dialect


@check(MissingFence)
def fence_without_the_space_in_use(site: MissingFence, dialect: Dialect) -> Iterator[Finding]:
    fence, space = site.fence, site.space
    name = dialect.language.space_names.get(space, space)
    flag, repair = _flag_and_repair(name, fence.flags, dialect)
    notes = [*_way_to(site.write, "write", site), *_way_to(site.use, site.purpose, site)]
    key = {"publish": "fence", "read": "barrier", "overwrite": "writes"}[site.purpose]
    yield Finding(
        "fence-flags", key, fence.span, remarks=notes, repair=repair, function=fence.name, flag=flag, space=name
    )


def _flag_and_repair(space: str, place: Span | None, dialect: Dialect) -> tuple[str, Repair | None]:
    """The missing flag as the language spells it, and a fix that adds it at `place`, which is `Fence.flags`."""
    if dialect.is_opencl:
        flag = alone = f"CLK_{space.upper()}_MEM_FENCE"
    elif dialect.language.name in METAL_LANGUAGES:
        flag, alone = f"mem_flags::mem_{space}", f"mem_{space}"
    else:
        return f"fence_space::{space}_space", place and Repair("both", lambda: [TextEdit(place, "global_and_local")])
    if place is None:
        return flag, None
    edit = TextEdit(place, alone if place.start < place.end else f" | {flag}")
    return flag, Repair("add", lambda: [edit], {"flag": flag})


def _way_to(access: AccessTrace, key: str, site: MissingFence) -> Iterator[Remark]:
    for call in access.calls:
        yield Remark("call", call.span, {"name": name_of(call)}, trace=True)
    yield Remark(key, access.span, {"name": f"'{site.buffer}'", "group": shape_of(site.group)}, trace=True)
