"""Finds the barriers and fences whose flags leave out a space that work-items share across them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from asspace.analysis.races.execution import GroupRun
from asspace.analysis.races.fence_log import FenceLog
from asspace.analysis.races.launcher import Launcher, Subject
from asspace.analysis.sites import MissingFence
from asspace.ir.graph import Fence
from asspace.model.diagnostics import ANALYSIS_LIMIT, Gap
from asspace.model.spaces import LOCAL, Space


def missing_flags(subject: Subject, space: Space) -> Iterator[MissingFence | Gap]:
    """If samples decide a branch, a second search takes both sides of it."""
    for explores in (False, True):
        launcher = Launcher(subject, partial(FenceLog, space), explores=explores)
        first = launcher.first_run()
        if first is None:
            if not explores:
                yield unsearched(subject, space, "no size of the group suits the kernel")
            return
        yield from _confirmed(launcher, first)
        for fence, name in first.log.unfollowed.items():
            yield _gap(fence, space, f"'{name}' is too long to follow")
        if first.stopped_by:
            unreached = None if first.is_in_tail else dict(subject.routine.omissions)[space]
            if undecided := first.log.open_fence or unreached:
                yield _gap(undecided, space, first.stopped_by)
            return
        if not first.has_trusted_samples:
            return


def unsearched(subject: Subject, space: Space, why: str) -> Gap:
    return _gap(dict(subject.routine.omissions)[space], space, why)


def _confirmed(launcher: Launcher[FenceLog], first: GroupRun[FenceLog]) -> Iterator[MissingFence]:
    """Local memory exists to be shared, so there one witness is enough."""
    runs: list[GroupRun[FenceLog] | None] = [first]
    is_local = first.log.space == LOCAL
    if first.log.is_contested and not first.log.handovers and (is_local or launcher.launch.solved):
        runs += [launcher.again("near"), launcher.again("tiny") if is_local else None]
    decided: set[Fence] = set()
    for key, (site, flags) in (each for run in runs if run for each in run.log.handovers.items()):
        if site.fence not in decided and (is_local or launcher.confirm(lambda log: key in log.handovers, flags)):  # noqa: B023
            decided.add(site.fence)
            yield site


def _gap(fence: Fence, space: Space, why: str) -> Gap:
    reason = f"whether this '{fence.name}' must fence {space} memory is not decided: {why}"
    return Gap(fence.span, ANALYSIS_LIMIT, reason, kind="partial")
