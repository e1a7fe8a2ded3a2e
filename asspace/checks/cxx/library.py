"""Requirements of SYCL's library that no compiler checks."""

from collections.abc import Iterator
from typing import Final

from asspace.analysis.sites import ClaimResult
from asspace.checks.engine import Finding, Remark, check
from asspace.checks.own import traces
from asspace.model.cxx_sites import ATOMIC_REF, LIBRARY_CLAIMS, KernelCapture, LocalAccessorUse
from asspace.model.dialects import Dialect

_SYCL: Final = ("sycl",)


@check(ClaimResult, _SYCL)
def claim_of_the_wrong_space(claim: ClaimResult, dialect: Dialect) -> Iterator[Finding]:
    """A claim that is wrong on every path is an error, and one that is wrong on some path is a warning."""
    if claim.kind not in LIBRARY_CLAIMS or claim.verdict not in ("wrong", "sometimes") or not claim.found:
        return
    remarks = [*traces.remarks(claim.found)]
    if claim.at != claim.span:
        remarks.append(Remark("claim", claim.span, {"label": claim.label}, trace=True))
    remarks.sort(key=lambda remark: remark.key == "again")
    yield Finding(
        "atomic-ref-space" if claim.kind == ATOMIC_REF else "multi-ptr-space",
        claim.verdict,
        claim.at,
        remarks=remarks,
        label=claim.label,
        claimed=" or ".join(claim.spaces),
        actual=claim.found.space,
    )


@check(LocalAccessorUse, _SYCL)
def local_memory_without_work_group(use: LocalAccessorUse, dialect: Dialect) -> Iterator[Finding]:
    if use.where != "work_groups":
        remarks = [Remark("launch", use.launch)] if use.launch else []
        yield Finding("local-accessor-use", use.where, use.at, remarks=remarks)


@check(KernelCapture, _SYCL)
def capture_of_host_address(capture: KernelCapture, dialect: Dialect) -> Iterator[Finding]:
    """A closure is copied to the device byte for byte, so a host address in it is invalid there."""
    if capture.how != "copy":
        remarks = [Remark(capture.how, capture.captures), Remark("launch", capture.launch)]
        key = "member" if capture.how == "this" and capture.name != "this" else capture.how
        yield Finding("kernel-capture", key, capture.at, remarks=remarks, name=capture.name)
