"""Cases with a clean twin. `[[faulty::correct]]` marks where the two differ, and `// !` the line of the finding."""

import re

import pytest

import asspace

_CHOICE = re.compile(r"\[\[(.*?)::(.*?)\]\](?!\])", re.DOTALL)
IS_CXX = False


def standard(source, std="CL2.0"):
    """The standard under which the current front end reads a case."""
    if IS_CXX and re.search(r"\^\s*[({]|\(\^", source):
        pytest.skip("C++ for OpenCL has no blocks")
    return "clc++2021" if IS_CXX else std


def check(source, std="CL2.0", **flags):
    """The cases take no care over where they put their results in global memory, nor over unwritten elements."""
    flags = {"ignore": "global-race,uninitialized-local"} | flags
    report = asspace.check_source(source, filename="case.cl", std=standard(source, std), isolated=True, **flags)
    assert all(gap.cause == "undecided local buffer" for gap in report.unchecked), report.unchecked
    return report.diagnostics


def gaps(source):
    report = asspace.check_source(source, filename="case.cl", std=standard(source), ignore="global-race", isolated=True)
    assert not report.diagnostics
    return [(gap.cause, gap.kind, gap.reason.rpartition(": ")[2]) for gap in report.unchecked]


def faulty(case):
    return _CHOICE.sub(r"\1", case)


def assert_twins(case, rule, severity="error", std="CL2.0", **flags):
    """A `severity` of None allows either."""
    source = faulty(case)
    lines = [number for number, line in enumerate(source.split("\n"), 1) if "// !" in line] or [1]
    found = [(each.rule, severity and each.severity, each.line) for each in check(source, std, **flags)]
    assert found == [(rule, severity, line) for line in lines], found
    assert_clean(_CHOICE.sub(r"\2", case), std, **flags)


def assert_clean(source, std="CL2.0", **flags):
    found = [each.message for each in check(source, std, **flags)]
    assert not found, found


def kernel(statements, before=""):
    """With a pointer to each named space, a private `x`, and numbers that are not known."""
    return f"{before} kernel void k(global int *g, local int *l, int c, int n) {{ int x = 0; {statements}\n}}"
