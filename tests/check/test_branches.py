"""`--branches all` finds the faults in branches that the given macros leave out, and assumes no more than it must."""

import pytest

import asspace
from asspace import check_source
from asspace.analysis import budget
from asspace.driver import exploration

FAULT = "g = l;"


def kernel(body, before=""):
    return f"{before}\nkernel void k(global int *g, local int *l) {{\n{body}\n}}\n"


def under(condition, before=""):
    return kernel(f"{condition}\n{FAULT}\n#endif", before)


def found(project, *words):
    return [(each["severity"], " ".join(each["assuming"])) for each in project.report(*words)["diagnostics"]]


VENDORS = "#if VENDOR == (1 << 2)\n#define IS_A\n#elif VENDOR == (1 << 5)\n#define IS_B\n#endif"
REACHED = {
    "a flag": (under("#ifdef FAST"), "-DFAST"),
    "an else": (under("#ifndef FAST\n#else"), "-DFAST"),
    "a number": (under("#if PRECISION == 64"), "-DPRECISION=64"),
    "a bound": (under("#if STAGE > 2"), "-DSTAGE=3"),
    "a range": (under("#if N > 16 && N < 32"), "-DN=17"),
    "a default": (under("#if N == 4", "#ifndef N\n#define N 1\n#endif"), "-DN=4"),
    "a default of one": (under("#if !ON", "#if !defined(ON)\n#define ON 1\n#endif"), "-DON=0"),
    "a named constant": (under("#if MODE == WIDE", "#define NARROW 0\n#define WIDE 7"), "-DMODE=7"),
    "a derived macro": (under("#ifdef IS_B", VENDORS), "-DVENDOR=32"),
    "an alias": (under("#if WIDTH == 37", "#define WIDTH HOST_WIDTH"), "-DHOST_WIDTH=37"),
    "a mask": (under("#if is_amd(INFO)", "#define AMD (1 << 4)\n#define is_amd(n) (n & AMD && n & 2)"), "-DINFO=23"),
    "a quotient": (under("#if DIGIT == 2", "#define DIGIT (VARIANT / 100)"), "-DVARIANT=200"),
    "nested conditions": (kernel(f"#ifdef A\n#if B == 2\n{FAULT}\n#endif\n#endif"), "-DA -DB=2"),
    "the last of a chain": (under("#if W == 0\n#elif W == 1\n#elif W == 2\n#else"), "-DW=4"),
    "a missing extension": (under("#ifndef cl_khr_fp64"), "-Ucl_khr_fp64"),
    "a flag that is used as a type": (kernel(f"#ifdef REAL\nREAL x;\n{FAULT}\n#endif"), "-DREAL=REAL"),
    "an #error on the way": (kernel(f"#ifdef A\n#ifndef B\n#error\n#endif\n{FAULT}\n#endif"), "-DA -DB"),
    "beside other flags": (kernel(f"#ifdef A\n*g = 1;\n#endif\n#ifdef B\n{FAULT}\n#endif"), "-DB"),
    "beside a broken branch": (kernel(f"#ifdef A\nnot C at all;\n#endif\n#ifdef B\n{FAULT}\n#endif"), "-DB"),
    "a macro's body": (kernel("COPY", f"#ifdef A\n#define COPY {FAULT}\n#else\n#define COPY\n#endif"), "-DA"),
}


@pytest.mark.parametrize(("text", "flags"), REACHED.values(), ids=REACHED)
def test_a_fault_in_a_branch_is_an_error_that_its_assumptions_reproduce(project, text, flags):
    project.write({"k.cl": text})
    assert found(project) == [("error", flags)]
    assert found(project, "--branches", "given") == []
    assert found(project, "--branches", "given", *flags.split()) == [("error", "")]


QUALIFIER_FOR_HOST = "#ifdef NATIVE\n#define GLOBAL\n#else\n#define GLOBAL __global\n#endif"
LEFT_ALONE = {
    "disabled code": (under("#if 0"), ()),
    "a defined macro": (under("#if N == 2"), ("-DN=1",)),
    "an undefined macro": (under("#ifdef FAST"), ("-UFAST",)),
    "an extension that was set": (under("#ifndef cl_khr_fp64"), ("-cl-ext=+cl_khr_fp64",)),
    "the standard": (under("#if __OPENCL_C_VERSION__ >= 200"), ()),
    "CUDA": (under("#ifdef __CUDACC__"), ()),
    "C++": (under("#if defined(__cplusplus) && FAST"), ()),
    "the host": (under("#ifdef HOST"), ()),
    "a macro of the code's own": (under("#if N == 2", "#define N 1"), ()),
    "an include guard": (under("#ifndef SEEN", "#ifndef GUARD\n#define GUARD\n#define SEEN\n#endif"), ()),
    "two vendors at once": (under("#if defined IS_A && defined IS_B", VENDORS), ()),
    "an #error": (under("#ifdef A", "#ifdef A\n#error unsupported\n#endif"), ()),
    "a missing header": (under("#ifdef A", '#ifdef A\n#include "absent.h"\n#endif'), ()),
    "text in CUDA": (under("#ifdef GPU\n*g = threadIdx.x;"), ()),
    "keywords defined away": (under("#ifdef EMULATE", "#ifdef EMULATE\n#define __constant const\n#endif"), ()),
    "a qualifier defined away": (under("#ifdef NATIVE", QUALIFIER_FOR_HOST), ()),
}


@pytest.mark.parametrize(("text", "flags"), LEFT_ALONE.values(), ids=LEFT_ALONE)
def test_a_branch_that_must_not_be_entered_stays_a_gap(project, text, flags):
    project.write({"k.cl": text})
    report, line = project.report(*flags), text.count("\n", 0, text.index(FAULT)) + 1
    assert report["diagnostics"] == []
    assert any(gap["line"] <= line <= gap["end_line"] for gap in report["unchecked"])


def test_the_macros_of_variants_are_not_varied(project):
    project.write({"k.cl": under("#if defined A && defined B"), "asspace.toml": "variants = [['A'], ['B']]"})
    assert found(project) == []


def test_the_configuration_can_turn_it_off_and_the_flag_on_again(project):
    project.write({"k.cl": under("#ifdef A"), "asspace.toml": "branches = 'given'"})
    assert (found(project), found(project, "--branches", "all")) == ([], [("error", "-DA")])
    assert "unknown choice of branches 'al'" in project.check("--branches", "al").err


def test_a_fault_in_code_that_other_builds_accept_is_a_warning(project):
    spaces = "#ifdef TILED\n#define SPACE local\n#else\n#define SPACE global\n#endif"
    project.write({"k.cl": kernel("global int *p = g;\nSPACE int *q = p;", spaces)})
    assert found(project) == [("warning", "-DTILED")]
    assert project.check().status == 0


def test_a_fault_that_needs_two_unrelated_flags_is_a_warning(project):
    pointer = "#ifdef A\nlocal int *p;\n#else\nglobal int *p;\n#endif"
    project.write({"k.cl": kernel(f"{pointer}\n#ifdef B\np = g;\n#endif\n#ifdef C\n*g = 1;\n#endif")})
    assert found(project) == [("warning", "-DA -DB")]


def test_one_fault_is_one_finding_however_its_types_are_spelled(project):
    types = (
        "#if BITS == 64\ntypedef double real;\n#elif BITS == 16\ntypedef half real;\n#else\ntypedef float real;\n#endif"
    )
    project.write({"k.cl": types + "\nkernel void k(global real *g, local real *l) { real x = g = l; }"})
    assert found(project) == [("error", "")]
    project.write({"asspace.toml": "variants = [['BITS=32'], ['BITS=64']]"})
    assert found(project) == [("error", "")]


def test_a_header_behind_a_flag_has_its_branches_checked_too(project):
    project.write({"k.cl": '#ifdef A\n#include "more.h"\n#endif\n' + kernel(""), "more.h": under("#if W == 4")})
    assert found(project, "k.cl") == [("error", "-DA -DW=4")]
    assert project.report("k.cl")["unchecked"] == []


def test_large_programs_share_the_builds_of_a_header_s_branches(project, monkeypatch):
    from asspace.driver.session import LintSession

    monkeypatch.setattr("asspace.driver.exploration.LARGE_PROGRAM", 2)
    programs = {f"k{number}.cl": '#include "util.h"\n' + kernel("") for number in range(5)}
    chain = "".join(f"#{'el' * bool(width)}if W == {width}\nvoid f{width}();\n" for width in range(4)) + "#endif\n"
    project.write({"util.h": chain + "".join(f"#ifdef F{n}\nvoid g{n}();\n#endif\n" for n in range(9)), **programs})
    assert len(LintSession(cache=False).run(["."]).assumed) == 3


@pytest.mark.parametrize(
    ("start", "builds"), [('#define N {}\n#include "util.h"\n', 3), ('#include "util.h"\n#define N {}\n', 1)]
)
def test_only_macros_before_a_header_make_large_programs_explore_it_apart(project, monkeypatch, start, builds):
    from asspace.driver.session import LintSession

    monkeypatch.setattr("asspace.driver.exploration.LARGE_PROGRAM", 2)
    programs = {f"k{number}.cl": start.format(number) + kernel("") for number in range(3)}
    project.write({"util.h": "void f();\nvoid g();\n#ifdef A\nint h(int x) { return x + N; }\n#endif\n", **programs})
    assert len(LintSession(cache=False).run(["."]).assumed) == builds


def test_the_host_s_part_of_a_shared_header_is_not_checked(project):
    project.write({"k.cl": '#include "both.h"\n' + kernel(""), "both.h": "#ifdef ON_CPU\nint counter = 0;\n#endif\n"})
    assert found(project, "k.cl") == []


def test_the_branches_of_a_host_s_strings_are_checked_apart(project):
    project.write({"host.py": f'A = """{under("#ifdef A")}"""\nB = """{under("#if B == 5")}"""\n'})
    assert found(project) == [("error", "-DA"), ("error", "-DB=5")]


def test_a_fix_waits_for_its_assumptions_to_be_given(project):
    project.write({"k.cl": kernel("#ifdef A\nint *p = g;\n#endif")})
    assert "only if you pass -DA" in project.check("--fix").out
    assert project.report("--fix", "-DA")["summary"]["changed_files"] == ["k.cl"]


def test_the_api_explores_unless_told_not_to():
    assert [each.assuming for each in check_source(under("#ifdef A"), isolated=True).diagnostics] == [["-DA"]]
    assert check_source(under("#ifdef A"), isolated=True, branches="given").diagnostics == []


@pytest.mark.parametrize("include", ['#include "util.h"', '#ifdef STATIC\n#include "util.h"\n#endif'])
def test_a_large_program_s_header_is_explored_only_if_it_is_among_the_paths(project, monkeypatch, include):
    monkeypatch.setattr("asspace.driver.exploration.LARGE_PROGRAM", 2)
    project.write({"k.cl": f"{include}\nkernel void other() {{}}\n", "util.h": under("#ifdef A")})
    assert [gap["cause"] for gap in project.report("k.cl")["unchecked"]] == ["inactive branch"]
    assert found(project, "util.h") == found(project, ".") == [("error", "-DA")]


def test_a_gap_that_another_build_closes_is_not_listed(project):
    text = '#ifdef STATIC\n#include "util.h"\n#endif\nkernel void k(PARAMETERS) { *g = 1; }\n'
    project.write({"k.cl": text, "util.h": "#define PARAMETERS global int *g\n"})
    assert len(project.report("k.cl", "--branches", "given")["unchecked"]) == 2
    assert project.report("k.cl")["unchecked"] == []


def test_a_race_is_one_finding_whatever_its_witness_and_its_fix_is_shown_as_text(project):
    project.write({"k.cl": kernel("  int i = get_local_id(0);\n  l[i] = i;\n  g[i] = l[i ^ STEP];")})
    project.write({"asspace.toml": "variants = [['STEP=1'], ['STEP=2']]"})
    assert project.rules() == ["lockstep-assumption"]
    assert "barrier(CLK_LOCAL_MEM_FENCE); g[i] =" in project.check().out


@pytest.mark.parametrize(("code", "builds"), [("const char *name(int) { return 0; }", 1), ("typedef int Cell;", 3)])
def test_programs_share_a_branch_that_serves_only_the_host(tmp_path, monkeypatch, code, builds):
    (tmp_path / "common.h").write_text(f"__device__ int one() {{ return 1; }}\n#ifdef WITH_BLAS\n{code}\n#endif\n")
    for name in "abc":
        (tmp_path / f"{name}.cu").write_text(f'#include "common.h"\n__global__ void {name}(int *g) {{ *g = one(); }}\n')
    runs = []
    monkeypatch.setattr(exploration._Exploration, "narrow_assumptions", lambda self: runs.append(self._run))
    asspace.check_paths([tmp_path], isolated=True)
    assert len(runs[0].assumed) == builds


@pytest.mark.parametrize(("statements", "is_costly"), [(10, False), (400, True)])
def test_other_builds_search_only_the_start_of_a_kernel_that_reached_a_limit(
    project, monkeypatch, statements, is_costly
):
    monkeypatch.setattr(budget, "WALK_STEPS", 500)
    rounds = "s[t] = g[t]; barrier(CLK_LOCAL_MEM_FENCE); g[t] = s[0]; barrier(CLK_LOCAL_MEM_FENCE);\n" * statements
    race = "#ifdef FLIP\n{0}[t] = 1; g[t] = {0}[63 - t];\n#endif\n"
    first, second = race.format("early"), race.format("late")
    start = "kernel void k(global int *g) { local int s[64], early[64], late[64]; int t = get_local_id(0);\n"
    project.write(
        {"k.cl": f"{start}{first}if (get_group_id(0)) {{ {rounds} }} barrier(CLK_LOCAL_MEM_FENCE);\n{second}}}"}
    )
    report = project.report("-j1", "k.cl")
    assert [each["line"] for each in report["diagnostics"]] == [3, 7 + statements][: 1 if is_costly else 2]
    assert any("is cut short" in each["reason"] for each in report["unchecked"]) == is_costly
