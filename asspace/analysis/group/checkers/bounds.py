"""Accesses past the ends of an array, or at an offset in local memory that does not suit their type."""

from __future__ import annotations

from collections.abc import Container, Iterator

from asspace.analysis.group.algebra import Algebra
from asspace.analysis.group.certain import CertainLaunch
from asspace.analysis.group.checkers.reports import fault_of
from asspace.analysis.group.inquiry import Inquiry
from asspace.analysis.group.terms import Term
from asspace.analysis.group.trace import MemoryEvent, Trace
from asspace.analysis.sites import AccessFault
from asspace.model.spaces import Space


def overruns(inquiry: Inquiry, spaces: Container[Space]) -> Iterator[AccessFault]:
    """One access is reported for each buffer. The rows of an array may be overrun, as long as the whole is not."""
    algebra, survey, reported = inquiry.bench.algebra, inquiry.survey, set()
    accesses = (each for each in survey.accesses if each.region.buffer.space in spaces)
    if not (sites := {each.site for each in accesses if _overruns(each, survey, algebra) != 0}):
        return
    launch = CertainLaunch(inquiry)
    for access in launch.accesses(sites):
        trace, buffer = launch.decider.trace, access.region.buffer
        if buffer not in reported and (found := launch.occurrence(access, _overruns(access, trace, algebra))):
            reported.add(buffer)
            size = _capacity(access, trace)
            assert isinstance(size, int)
            fault = fault_of("dynamic" if buffer.is_dynamic else "overrun", inquiry, access, found, launch.shape)
            yield fault._replace(limit=size, origin=trace.launch_span if buffer.is_dynamic else buffer.span)


def _capacity(access: MemoryEvent, trace: Trace) -> Term | None:
    """The size of a buffer, if it is in the units of an access's offset."""
    buffer = access.region.buffer
    is_by_element = not buffer.is_dynamic and buffer.strides and access.use.size == access.size == buffer.strides[-1]
    if access.region.view or not (buffer.is_exact or is_by_element):
        return None
    return trace.dynamic_bytes if buffer.is_dynamic else buffer.size if buffer.size and buffer.strides else None


def _overruns(access: MemoryEvent, trace: Trace, algebra: Algebra) -> Term:
    if (size := _capacity(access, trace)) is None:
        return 0
    return algebra.any((algebra.less(access.offset, 0), algebra.less(size, algebra.add(access.offset, access.size))))


def misalignments(inquiry: Inquiry) -> Iterator[AccessFault]:
    """Each buffer is taken to start at an address that suits every type."""
    algebra, reported = inquiry.bench.algebra, set()
    if not (sites := {each.site for each in inquiry.survey.accesses if _is_misaligned(each, algebra) != 0}):
        return
    launch = CertainLaunch(inquiry)
    for access in launch.accesses(sites):
        if access.region not in reported and (found := launch.occurrence(access, _is_misaligned(access, algebra))):
            reported.add(access.region)
            yield fault_of("misaligned", inquiry, access, found, launch.shape)._replace(limit=access.use.alignment)


def _is_misaligned(access: MemoryEvent, algebra: Algebra) -> Term:
    buffer = access.region.buffer
    if access.region.view or not buffer.is_exact or buffer.strides is None:
        return 0
    return algebra.truth(algebra.remainder(access.offset, access.use.alignment))
