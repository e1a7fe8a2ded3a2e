"""Finds whether a launch may hand the host's own memory to a kernel.

Only then can one of the kernel's accesses be on the wrong side. Most launches pass device memory or pointers of unknown
origin, so the accesses of device code are left out until this finds otherwise.
"""

from __future__ import annotations

from asspace.analysis.pointers import targets as pointers
from asspace.analysis.pointers.memory import Memory
from asspace.analysis.pointers.targets import Contents, Input, Region
from asspace.ir.graph import Slot, Static
from asspace.model.allocations import KERNEL_ACCESS, RULED_OUT
from asspace.model.spaces import HOST


class Handing:
    """What one function hands to kernels, directly or through its callees."""

    def __init__(self) -> None:
        self.inputs: dict[Input, None] = {}
        self.has_host_memory = False

    def add(self, given: list[Contents], memory: Memory) -> None:
        """Adds the values, and all that can be reached from them."""
        seen: set[Region] = set()
        while given:
            for target in pointers.every_target(given.pop()):
                if (region := target.region) is None or region in seen:
                    continue
                seen.add(region)
                if isinstance(region, Input):
                    self.inputs[region] = None
                elif _is_hosts(region):
                    self.has_host_memory = True
                given += (contents for stored, contents in memory.outer() if _is_within(stored, region))


def _is_hosts(region: Slot | Static) -> bool:
    if isinstance(region, Slot):
        return True
    return region.kind in RULED_OUT[KERNEL_ACCESS] if region.kind else region.space == HOST


def _is_within(region: Region | int, outer: Region) -> bool:
    """Whether a region may be reached from another by members and pointers. The elements of an array count as one."""
    if not isinstance(region, Input):
        return region == outer
    if isinstance(outer, Input) and region.holder == outer.holder:
        own, start = ([key for key in each.path if isinstance(key, str)] for each in (region, outer))
        return own[: len(start)] == start
    return _is_within(region.holder, outer)
