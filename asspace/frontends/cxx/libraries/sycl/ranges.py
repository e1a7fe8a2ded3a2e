"""The sizes and the arguments that a launch gives its kernel."""

from __future__ import annotations

from asspace.frontends.cxx.context.frames import Frame
from asspace.frontends.cxx.context.kinds import referent
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.context.scopes import Instance
from asspace.frontends.cxx.launching.kernels import KernelLaunches, rank_of
from asspace.frontends.cxx.launching.operations import Composite, Moment, Opaque, Value
from asspace.frontends.launch_facts import operation
from asspace.ir.launch import LaunchSite
from asspace.model.types import INTEGER, UNKNOWN


def note_launch(frame: Frame, call: NamedCall, kernel: Instance, launches: KernelLaunches, *, has_groups: bool) -> None:
    """Records the sizes and the arguments of a launch.

    `parallel_for_work_group` takes the number of groups and their size, and the other launches with groups take an
    `nd_range`. Over a plain `range`, each work-item counts as a group of its own.
    """
    values, at = launches.values, Moment(frame.scope, call.node.row)
    values.begin_launch(frame.scope)
    given = [each for each in call.arguments[:-1] if each.type.role not in ("queue", "handler")]
    if not given:
        return
    ranges: list[Value] = [values.of_operand(each, at) for each in given[:2]]
    counts_groups = call.name == "parallel_for_work_group" or not has_groups
    if not counts_groups:
        whole = ranges[0]
        names = ("get_global_range()", "get_local_range()") if isinstance(whole, Opaque) else ("0", "1")
        ranges = [values.member(whole, name) for name in names]
    axes = [str(axis) for axis in range(rank_of(kernel.declared, ("nd_item", "group", "id", "item")) or 0)]
    sizes = [values.sizes(each, axes) if each is not None else () for each in (*ranges, None)[:2]]
    rank = len(axes) or max(map(len, sizes)) or 3
    outer, group = (each if len(each) == rank else (None,) * rank for each in sizes)
    group = group if has_groups else (1,) * rank
    groups = outer if counts_groups else tuple(operation("/", *pair) for pair in zip(outer, group, strict=True))
    arguments = {name: values.number(value) for name, value in _arguments(call, kernel, launches, at).items()}
    launches.add(kernel, LaunchSite(call.node.span, group, groups, arguments), frame, call.node.row)


def note_names(frame: Frame, call: NamedCall, kernel: Instance, launches: KernelLaunches) -> None:
    """Records the names by which the configuration may know a kernel.

    One is the name that the launch gives it. A lambda also goes by the name of the function that it is written in.
    """
    function = call.node["function"]
    if function.words[-1] == ">" and (words := function.words[function.words.index(call.name) + 2 : -1]):
        launches.name(kernel, "".join(word for word in words if word not in ("class", "struct")).partition("<")[0])
    host = frame.instance
    while host and host.closure:
        host = host.caller
    if host and kernel.closure and kernel.declared.node.text is host.declared.node.text:
        launches.name(kernel, host.declared.name)


def _arguments(call: NamedCall, kernel: Instance, launches: KernelLaunches, at: Moment) -> dict[str, Value]:
    """The values of a kernel's arguments, which are a lambda's integer captures or a functor's members."""
    if not (closure := kernel.closure):
        functor = launches.values.of_operand(call.arguments[-1], at)
        return dict(zip(functor.names, functor.parts, strict=False)) if isinstance(functor, Composite) else {}
    return {
        name: launches.values.captured(capture, Moment(closure.scope, closure.declared.node.row - 1))
        for name, capture in closure.captures.items()
        if referent(capture.type).kind in (INTEGER, UNKNOWN)
    }
