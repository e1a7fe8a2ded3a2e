"""SYCL cases with a clean twin. `$faulty|correct$` marks where the two differ, and `// !` the line of the finding."""

import re

import asspace

_CHOICE = re.compile(r"\$(.*?)\|(.*?)\$", re.DOTALL)

PRELUDE = """#include <sycl/sycl.hpp>
using sycl::access::address_space;
constexpr auto GLOBAL = address_space::global_space;
constexpr auto LOCAL = address_space::local_space;
template <address_space Space, typename T = int>
using ref = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device, Space>;
"""


def kernel(statements, before="", host=""):
    """With a USM pointer, an accessor, a local accessor, a private `x`, and a number `n` that is not known."""
    return f"""{PRELUDE}{before}
void run(sycl::queue &q, sycl::buffer<int> &buffer, int *usm, int n) {{
  q.submit([&](sycl::handler &cgh) {{
    sycl::accessor acc{{buffer, cgh}};
    sycl::local_accessor<int> tile(64, cgh);
    {host}
    cgh.parallel_for(sycl::nd_range<1>(256, 64), [=](sycl::nd_item<1> it) {{
      int x = 0;
      const size_t lid = it.get_local_id(0);
      {statements}
    }});
  }});
}}
"""


def check(source, std="sycl"):
    """The cases do not bother to fill their local memory."""
    report = asspace.check_source(source, filename="case.cpp", std=std, ignore=["memory"], isolated=True)
    expected = ("undecided claim", "undecided local buffer", "call not followed")
    assert all(gap.cause in expected for gap in report.unchecked), report.unchecked
    return report


def assert_clean(source, std="sycl"):
    found = [(each.line, each.message) for each in check(source, std).diagnostics]
    assert not found, found


def assert_twins(case, rule, severity="error", std="sycl"):
    source = _CHOICE.sub(r"\1", case)
    lines = [number for number, line in enumerate(source.split("\n"), 1) if "// !" in line]
    assert lines
    found = [(each.rule, each.severity, each.line) for each in check(source, std).diagnostics]
    assert found == [(rule, severity, line) for line in lines], found
    assert_clean(_CHOICE.sub(r"\2", case), std)
