"""Gaps that concern other people's host code. They stay in the report, but are exempt and are listed in brief."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Final

from asspace.driver.run import LintRun
from asspace.model.diagnostics import MISSING_INCLUDE, Gap
from asspace.workspace.project import holds
from asspace.workspace.single_source import SINGLE_SOURCE, is_host_only

HOST_LIBRARY: Final = "missing header of a host library"
THIRD_PARTY: Final = "third-party header"

_HOST_HEADER: Final = (
    r"'(?:(?:gtest|gmock|catch2?|doctest|benchmark|cppunit|boost/test|gflags|glog)/"
    r"|(?:catch\.hpp|doctest\.h|mpi\.h|omp\.h)')"
)
"""Test frameworks and libraries for the host, which declare nothing that a kernel uses."""
_VENDOR_FOLDER: Final = r"(?i)[/\\](?:(?:third|3rd)[-_]?party|extern(?:als?)?|vendor|_deps)[/\\]"


def set_aside(gaps: Iterable[Gap], run: LintRun) -> Iterator[Gap]:
    roots = set(run.roots.values())
    standards = {result.standard for _, result in run.all_units} & SINGLE_SOURCE.keys()
    in_kernels = {
        file for _, result in run.all_units if result.standard not in SINGLE_SOURCE for file in result.included
    }

    @cache
    def is_third_party(file: str) -> bool:
        """A header of plain C++ that is included from outside the project, or from a folder for others' code."""
        if file not in run.read or file in in_kernels or file in run.named:
            return False
        is_own = any(holds(root, file) and not re.search(_VENDOR_FOLDER, file[len(root) :]) for root in roots)
        return not is_own and all(is_host_only(run.texts.peek(file), name) for name in standards)

    for gap in gaps:
        if is_third_party(gap.span.file):
            yield gap._replace(cause=THIRD_PARTY, hint="", kind="exempt")
        elif gap.cause == MISSING_INCLUDE and re.match(_HOST_HEADER, gap.reason):
            yield gap._replace(cause=HOST_LIBRARY, hint="", kind="exempt")
        else:
            yield gap
