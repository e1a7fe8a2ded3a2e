"""The configuration's facts about a kernel, as part of the facts of its launch."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from asspace.frontends.launch_facts import operation
from asspace.ir.graph import BuildConstant
from asspace.ir.launch import HostVariable, LaunchFacts
from asspace.ir.tree import Expr
from asspace.model.diagnostics import Gap, Span
from asspace.model.kernel_facts import KernelFacts


def with_stated(
    facts: LaunchFacts, stated: Iterable[KernelFacts], arguments: Collection[str], at: Span, gaps: list[Gap]
) -> LaunchFacts:
    """Adds the configuration's facts, whose macros are expanded. The latest size wins, and all conditions hold."""

    def leaf(name: str) -> Expr:
        whole = re.split(r"[.\[]", name)[0]
        return HostVariable(name) if whole in arguments else BuildConstant(name)

    def read(kernel: KernelFacts, text: str) -> Expr:
        from asspace.frontends.c.closed import from_text

        if (value := from_text(text, leaf)) is None:
            reason = f"'{text}', which the configuration states for '{kernel.name}', is not an integer expression"
            gaps.append(Gap(at, "stated fact not understood", reason, kind="partial"))
        return value

    group: tuple[Expr, ...] = ()
    conditions: list[Expr] = []
    for kernel in stated:
        group = tuple(read(kernel, text) for text in kernel.group) or group
        conditions += (read(kernel, text) for text in kernel.assumptions)
        facts = facts._replace(sub_group_size=kernel.sub_group_size or facts.sub_group_size)
    # An attribute binds the launch, so a stated size tells what the attribute's macros are.
    conditions += (operation("==", *sizes) for sizes in zip(facts.group, group, strict=False))
    if 0 in conditions:
        reason = "what the configuration states for this kernel is false in this build, so it is not used"
        gaps.append(Gap(at, "stated fact is false", reason, kind="partial"))
        return facts
    undecided = tuple(each for each in conditions if each is not None and not isinstance(each, int))
    return facts._replace(
        group=group if group and (not facts.group or None in facts.group) else facts.group, assumptions=undecided
    )
