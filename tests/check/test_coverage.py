"""Whatever kernel code was not checked is listed, with its lines, and counts against the share that was."""

import pytest

from asspace.preprocess.limits import FILE_BYTES

GIVEN = "--branches=given"
KERNEL = "__kernel void k(__global int *g) { *g = 1; }"


def gaps(project, *words):
    return [(gap["line"], gap["end_line"], gap["kind"]) for gap in project.report(GIVEN, *words)["unchecked"]]


def coverage(project, *words):
    summary = project.report(GIVEN, *words)["summary"]
    return summary["kernel_lines_checked"], summary["kernel_lines"]


def with_branch(directive):
    return f"kernel void k(global int *g) {{\n{directive}\n  g[0] = 1;\n  g[1] = 1;\n#endif\n}}\n"


@pytest.mark.parametrize(
    ("directive", "kind"),
    [
        ("#ifdef FAST", "unread"),
        ("#if FAST > 1", "unread"),
        ("#if defined(__CUDACC__) || defined(FAST)", "unread"),
        ("#if __OPENCL_C_VERSION__ >= 120 && FAST", "unread"),
        ("#ifdef NO_CUDA", "unread"),
        ("#if 0", "exempt"),
        ("#if 0 && FAST", "exempt"),
        ("#ifdef __CUDACC__", "exempt"),
        ("#ifdef __cplusplus", "exempt"),
        ("#ifndef __OPENCL_VERSION__", "exempt"),
        ("#if defined(USE_HIP) && FAST", "exempt"),
        ("#if __OPENCL_C_VERSION__ >= 200", "exempt"),
    ],
)
def test_an_inactive_branch_fails_strict_unless_no_build_can_take_it(project, directive, kind):
    project.write({"k.cl": with_branch(directive)})
    assert gaps(project) == [(2, 4, kind)]
    assert coverage(project) == (2, 4 if kind == "unread" else 2)
    assert (project.check(GIVEN).status, project.check(GIVEN, "--strict").status) == (0, kind == "unread")


def test_an_inactive_branch_names_its_macro(project):
    project.write({"k.cl": with_branch("#ifdef FAST")})
    (gap,) = project.report(GIVEN)["unchecked"]
    assert "#ifdef FAST" in gap["reason"] and "-DFAST" in gap["hint"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#ifdef A\n#define N 1\n// a remark\n#endif\n", []),
        ('#ifdef A\n#include "more.h"\n#endif\n', [(1, 2, "unread")]),
        ("#ifdef A\n#ifdef B\nvoid f();\n#endif\n#endif\n", [(1, 4, "unread")]),
        ("#ifndef A\n#elif B\nvoid f();\n#else\nvoid g();\n#endif\n", [(2, 3, "unread"), (4, 5, "unread")]),
        ("#ifdef __OPENCL_VERSION__\n#else\nvoid f();\n#endif\n", [(2, 3, "exempt")]),
    ],
)
def test_each_outermost_branch_with_code_is_one_gap(project, text, expected):
    project.write({"k.cl": text + KERNEL})
    assert gaps(project) == expected


@pytest.mark.parametrize(
    ("directive", "files"),
    [
        ("#ifdef FAST", {"asspace.toml": "variants = [[], ['FAST']]"}),
        ("#ifdef FAST", {"other.cl": '#define FAST\n#include "k.h"\n'}),
        ("#if __OPENCL_C_VERSION__ >= 200", {"asspace.toml": "std = ['CL1.2', 'CL2.0']"}),
    ],
)
def test_a_branch_that_any_build_takes_is_no_gap(project, directive, files):
    project.write({"k.h": with_branch(directive), "k.cl": '#include "k.h"\n', **files})
    assert (gaps(project), coverage(project)) == ([], (4, 4))


def test_a_branch_in_a_host_s_string_has_the_host_s_lines(project):
    project.write({"host.py": f'import pyopencl\nSOURCE = """\n{with_branch("#ifdef FAST")}"""\n'})
    assert gaps(project) == [(4, 6, "unread")]


def test_the_summary_leads_with_the_share_and_stays_short(project):
    project.write({f"k{number}.cl": with_branch(f"#ifdef FAST{number}") for number in range(20)})
    lines = project.check(GIVEN).out.splitlines()
    assert lines[0] == "Coverage: 50% of 80 kernel lines."
    assert len(lines) <= 6


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("host.cpp", 'auto head = "__kernel void k(__global int *g,";\nauto rest = "int n) { *g = 1; }";\n', (1, 2)),
        ("host.cpp", 'auto head = "__kernel void k(__global int *g) {";\nauto rest = "*g = 1; }";\n', (2, 2)),
        ("host.py", 'import pyopencl\nk = ElementwiseKernel(c,\n  "float *x",\n  operation)\n', (3, 3)),
        ("host.rb", f'SOURCE = "{KERNEL}"\n', (1, 1)),
        ("kernel.txt", f"// blur\n{KERNEL}\n", (2, 2)),
    ],
)
def test_kernel_text_that_is_passed_over_is_a_gap(project, name, text, lines):
    project.write({name: text})
    found = gaps(project)
    assert (found[0][0], found[-1][1]) == lines
    assert coverage(project)[0] < coverage(project)[1]
    assert project.check("--strict").status == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("readme.md", f"```\n{KERNEL}\n```\n"),
        ("host.cpp", f"// {KERNEL}\nint main() {{}}\n"),
        ("host.py", f"# {KERNEL}\n"),
        ("host.c", 'int main() { puts("The kernel failed; see the log."); }\n'),
    ],
)
def test_prose_and_comments_are_no_gap(project, name, text):
    project.write({name: text, "k.cl": KERNEL})
    assert (gaps(project), coverage(project)) == ([], (1, 1))


@pytest.mark.parametrize(
    "content", [KERNEL.encode("utf-16"), KERNEL.encode() + b" " * (FILE_BYTES + 1)], ids=["UTF-16", "large"]
)
def test_a_refused_kernel_exits_2_if_it_was_named(project, content):
    project.write({"k.cl": content})
    assert project.check("k.cl").status == 2
    assert (project.check(".").status, project.check("--strict", ".").status) == (0, 1)
