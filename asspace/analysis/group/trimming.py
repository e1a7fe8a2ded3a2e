"""Finds the parts of a kernel in which no checker could report anything.

A kernel may start with `if (id >= sizes->count) return;`. Data then decides which work-items run the rest. A fault of
one access, or a race on global memory, is reported only for accesses that surely run (see `sure_conditions` and
`_assumed_conditions`). So only races on local memory are left after such a guard, and those need a write. In C,
every write is in sight. In C++, a library function that is not followed may make one, so all of local memory is kept.
"""

from __future__ import annotations

from functools import reduce
from operator import or_
from typing import Final, Literal

from asspace.analysis.group.subject import Subject
from asspace.analysis.group.terms import ID, kinds_of
from asspace.analysis.group.trace import MemoryEvent, Trace, WaitEvent
from asspace.ir import routines as r
from asspace.ir.routines import Code, Routine
from asspace.model.spaces import GLOBAL, LOCAL

_IDS: Final = ("get_global_id", "get_local_id")
_Origin = Literal["id", "argument", "loaded", None]
"""Where a value comes from: it grows with the first id, is an address in a pointer argument, or was loaded there."""


def trimmed(kernel: Routine, *, is_cxx: bool) -> Routine:
    """Keeps the steps that any of the searches needs."""
    if (steps := _steps_to_guard(kernel)) is None:
        return kernel
    if kernel.effects & (r.CONCERNS_GROUP | r.READS | r.WRITES):
        barrier = None if is_cxx else _steps_to_last_barrier(kernel)
        if barrier is None or kernel.last(r.WRITES) > barrier:
            return kernel
    return _first_steps(kernel, steps)


def trimmed_outside_local_memory(kernel: Routine) -> Routine:
    steps = _steps_to_guard(kernel)
    return kernel if steps is None else _first_steps(kernel, steps)


def needs_the_rest(routine: Routine, trace: Trace) -> bool:
    """Whether a walk of local memory must go on after the last write and the last barrier, where `trace` ends.

    The rest matters if it may read that write, if the launch is known so that its reads can be out of bounds, or if it
    tells how the ids decide who reaches a barrier.
    """
    if trace.stated_sizes or any(kinds_of(*wait.path) & ID for wait in trace.waits):
        return True
    if routine.effects & r.SHUFFLES or any(each.use.transfer for each in trace.accesses):
        return True
    for event in reversed(trace.events):
        if isinstance(event, MemoryEvent) and event.writes:
            return True
        if isinstance(event, WaitEvent) and event.wait.scope == "group" and set(event.path) <= trace.loop_tests:
            return event.wait.fence is not None and LOCAL not in event.wait.fence.spaces
    return False


def lookup_tables(subject: Subject) -> frozenset[r.Buffer]:
    """The local buffers that a kernel writes only before its last barrier, and reads only after its guard."""
    kernel = subject.routine
    if not subject.is_kernel or subject.may_be_instance or not (barrier := _steps_to_last_barrier(kernel)):
        return frozenset()
    guard = _steps_to_guard(kernel)
    if guard is None or any(each & r.READS for each in kernel.outline[:guard]):
        return frozenset()
    if any(each.buffers or each.effects & r.WRITES for each in subject.routines.values() if each is not kernel):
        return frozenset()
    tables = {each for each in kernel.buffers if not each.is_dynamic}
    rest = zip((kernel.body or ())[barrier:], kernel.outline[barrier:], strict=True)
    for node in r.nodes_in(step for step, effects in rest if effects & r.WRITES):
        if type(node) is r.MemoryUse and node.mode.endswith("write"):
            root = _root(node.address)
            if type(root) is r.Buffer:
                tables.discard(root)
            elif type(root) is not r.VarAddress:
                return frozenset()
    return frozenset(tables)


def _root(address: Code) -> Code:
    return _root(address[0]) if isinstance(address, r.Element | r.Component | r.Decay | r.Recast) else address


def _first_steps(kernel: Routine, count: int) -> Routine:
    """Cuts a kernel after some steps. Nothing of the rest is left, so kernels that start alike share one search."""
    body, outline = (kernel.body or ())[:count], kernel.outline[:count]
    nodes = r.nodes_in(body)
    slots = (node.slot for node in nodes if isinstance(node, r.Var | r.VarAddress | r.SetVar))
    last_slot = max(len(kernel.parameters), *slots)
    return kernel._replace(
        body=body,
        effects=reduce(or_, outline) & ~r.JUMPS,
        slots=last_slot + 1,
        weight=count,
        outline=outline,
        callees=tuple(dict.fromkeys(node.key for node in nodes if type(node) is r.Invoke)),
        outliving=frozenset(each for each in kernel.outliving if each <= last_slot),
    )


def _steps_to_last_barrier(kernel: Routine) -> int | None:
    """The number of steps up to the last barrier, or None unless all waits are barriers of every work-item."""
    if kernel.effects & (r.SHUFFLES | r.FENCES | r.HIDES) or any(map(kernel.may_miss_a_flag, r.EFFECTS)):
        return None
    count = kernel.last(r.WAITS)
    for step, effects in zip(kernel.body or (), kernel.outline[:count], strict=False):
        is_barrier = type(step) is r.Wait and step.scope == "group" and (not step.fence or LOCAL in step.fence.spaces)
        if effects & (r.WAITS | r.RETURNS) and not is_barrier:
            return None
    return count or None


def _steps_to_guard(kernel: Routine) -> int | None:
    """The number of steps up to a return that compares the id with data, if no global memory is written before it."""
    origins: dict[int, _Origin] = {
        slot: "argument" for slot, each in enumerate(kernel.parameters, 1) if each.form in ("global", "pointer")
    }
    for count, (step, effects) in enumerate(zip(kernel.body or (), kernel.outline, strict=True), 1):
        if effects & (r.EFFECTS[GLOBAL].writes | r.HIDES):
            break
        match step:
            case r.Fork(r.Compute("<" | "<=" | ">" | ">=", operands), (*_, r.Leave(r.RETURNS)), ()):
                if {_origin(each, origins) for each in operands} == {"id", "loaded"}:
                    return None if _has_jump_or_fact(kernel) else count
        value = _origin(step.value, origins) if type(step) is r.SetVar else None
        for node in r.nodes_in([step]):
            if type(node) is r.SetVar or type(node) is r.VarAddress:
                origins[node.slot] = value if node is step else None
    return None


def _has_jump_or_fact(kernel: Routine) -> bool:
    """A label may let work-items round the guard, and what is asserted after it also holds before."""
    return any(type(step) is r.Arrive or type(step) is r.Assume for step in kernel.body or ())


def _origin(value: Code, origins: dict[int, _Origin]) -> _Origin:
    match value:
        case r.Var(slot):
            return origins.get(slot)
        case r.Query(name, 0) if name in _IDS:
            return "id"
        case r.Convert(operand, int(bits)) if abs(bits) >= 32:
            return _origin(operand, origins)
        case r.Compute("+", operands) if {_origin(each, origins) for each in operands} == {"id", None}:
            return "id"
        case r.Compute("*", (operand, int(factor))) if factor > 0 and _origin(operand, origins) == "id":
            return "id"
        case r.Component(address) | r.Element(address, int()) if _origin(address, origins) == "argument":
            return "argument"
        case r.MemoryUse("read", address, form=int(bits)) if abs(bits) >= 32:
            return "loaded" if _origin(address, origins) == "argument" else None
    return None
