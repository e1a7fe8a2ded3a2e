"""Where CUDA's and HIP's variables may stand, what device code may name, and what a launch must provide."""

from collections.abc import Iterator
from itertools import accumulate

from asspace.analysis.sites import ClaimResult
from asspace.checks.engine import Finding, Remark, check
from asspace.checks.own import traces
from asspace.dialects import CUDA_LANGUAGES
from asspace.dialects.cuda import CUDA
from asspace.model.cuda_sites import (
    INTRINSIC,
    SHARED,
    DeviceVariable,
    HostVariableUse,
    OversizedLaunch,
    StaticSharedMemory,
    UnsizedLaunch,
)
from asspace.model.dialects import Dialect
from asspace.model.spaces import DEFAULT, UNKNOWN
from asspace.model.types import ARRAY, RECORD
from asspace.model.types import UNKNOWN as UNKNOWN_KIND


@check(DeviceVariable, CUDA_LANGUAGES)
def misplaced_device_variable(variable: DeviceVariable, dialect: Dialect) -> Iterator[Finding]:
    """Clang refuses `__device__ __shared__` in a function, but NVIDIA documents it, so it passes."""
    rule, shared, type_ = "device-variable", variable.attributes.get(SHARED), variable.type
    if shared is None:
        if variable.function and not variable.storage:
            at = next(token for word, token in variable.attributes.items() if word.startswith("__"))
            yield Finding(rule, "automatic", at, voids=True)
    elif variable.storage == "extern" and type_.kind != UNKNOWN_KIND and (type_.kind != ARRAY or type_.length):
        is_accepted = dialect.language is CUDA and type_.kind == RECORD  # NVIDIA's compiler takes it for static.
        yield Finding(rule, "static" if is_accepted else "extern", shared, voids=True, name=variable.name)
    elif variable.function == "__host__":
        yield Finding(rule, "host", shared, voids=True)
    if variable.function is None and type_.space not in (DEFAULT, UNKNOWN):
        yield Finding(rule, "space", variable.at, voids=True)


@check(DeviceVariable, CUDA_LANGUAGES)
def initialised_by_code(variable: DeviceVariable, dialect: Dialect) -> Iterator[Finding]:
    if variable.construction == "discouraged":
        yield Finding("device-initializer", "constructor", variable.at, remarks=[Remark("nvcc")])
    elif variable.construction:
        yield Finding("device-initializer", "shared" if SHARED in variable.attributes else "dynamic", variable.at)


@check(HostVariableUse, CUDA_LANGUAGES)
def host_variable_in_device_code(use: HostVariableUse, dialect: Dialect) -> Iterator[Finding]:
    key = "capture" if use.is_capture else "reference"
    yield Finding("host-variable", key, use.at, name=use.name, function=use.function)


@check(ClaimResult, CUDA_LANGUAGES)
def intrinsic_on_another_space(claim: ClaimResult, dialect: Dialect) -> Iterator[Finding]:
    if claim.kind == INTRINSIC and claim.verdict in ("wrong", "sometimes") and claim.found:
        notes = traces.remarks(claim.found)
        if claim.at != claim.span:
            notes.append(Remark("claim", claim.span, {"label": claim.label}, trace=True))
        found, claimed = claim.found.space, " or ".join(claim.spaces)
        yield Finding(
            "intrinsic-space", claim.verdict, claim.at, remarks=notes, label=claim.label, found=found, claimed=claimed
        )


@check(StaticSharedMemory, CUDA_LANGUAGES)
def too_much_static_shared_memory(memory: StaticSharedMemory, dialect: Dialect) -> Iterator[Finding]:
    """The finding is placed at the variable that goes over the limit."""
    totals = list(accumulate(size for _, _, size in memory.variables))
    over = [span for (_, span, _), total in zip(memory.variables, totals, strict=True) if total > memory.limit]
    if over:
        kernel, variables, limit = memory
        notes = [Remark("variable", span, {"name": name, "size": size}) for name, span, size in variables if size]
        at, size = over[0], totals[-1]
        yield Finding("shared-memory-size", "static", at, remarks=notes, kernel=kernel, size=size, limit=limit)


@check(UnsizedLaunch, CUDA_LANGUAGES)
def no_dynamic_shared_memory(launch: UnsizedLaunch, dialect: Dialect) -> Iterator[Finding]:
    notes = [Remark("use", launch.use, {"array": launch.array})]
    yield Finding("unsized-shared-memory", "launch", launch.at, remarks=notes, kernel=launch.kernel)


@check(OversizedLaunch, CUDA_LANGUAGES)
def too_much_dynamic_shared_memory(launch: OversizedLaunch, dialect: Dialect) -> Iterator[Finding]:
    at, kernel, size, limit = launch
    yield Finding("shared-memory-size", "dynamic", at, remarks=[Remark("raise")], kernel=kernel, size=size, limit=limit)
