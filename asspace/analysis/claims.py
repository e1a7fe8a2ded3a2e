"""Which of a library's claims about a pointer's space were decided."""

from collections.abc import Iterable, Mapping, Sequence

from asspace.analysis.sites import ClaimResult
from asspace.ir.graph import reachable
from asspace.model.cxx_sites import LIBRARY_CLAIMS
from asspace.model.diagnostics import UNDECIDED_CLAIM, Gap, Span
from asspace.model.units import ClaimState


def tally(
    results: Mapping[str, Sequence[ClaimResult]], kernels: Iterable[str], callees: Mapping[str, Iterable[str]]
) -> tuple[set[tuple[Span, ClaimState]], list[Gap]]:
    """The states of the claims, and a gap for each place where a kernel reaches one with an unknown pointer."""
    states: set[tuple[Span, ClaimState]] = set()
    gaps = []
    on_device = reachable(kernels, callees)
    for key, claims in results.items():
        for claim in (claim for claim in claims if claim.kind in LIBRARY_CLAIMS):
            if claim.verdict == "unknown" and key in on_device:
                states.add((claim.span, "undecided"))
                which = (
                    f"this '{claim.label}'" if claim.at == claim.span else f"the '{claim.label}' that this call reaches"
                )
                reason = f"{which} is not checked: its address space, or that of its pointer, is not known"
                gaps.append(Gap(claim.at, UNDECIDED_CLAIM, reason, kind="partial"))
            else:
                states.add((claim.span, "open" if claim.verdict in ("unknown", "open") else "decided"))
    return states, gaps
