"""Code that could not be read may mend what looks like a fault, so no finding may rest on its absence."""

import pytest

OPENCL = """kernel void k(global float *in, global float *out) {
  local float t[64];
  int i = get_local_id(0);
  t[i] = in[i];
%s
  float v = t[63 - i];
  out[get_global_id(0)] = v;
}
"""
CUDA = """__global__ void k(float *in, float *out) {
  __shared__ float t[64];
  int i = threadIdx.x;
  t[i] = in[i];
%s
  float v = t[63 - i];
  out[blockIdx.x * blockDim.x + i] = v;
}
"""
KERNELS = {"k.cl": (OPENCL, "barrier(CLK_LOCAL_MEM_FENCE)"), "k.cu": (CUDA, "__syncthreads()")}
TABLE = "constant int a[] = {1,\n%s\n};\nkernel void k(global int *g) { g[get_global_id(0)] = a[5]; }\n"


def assert_only_gaps(project, file, text):
    project.write({file: text})
    assert project.report(file)["diagnostics"] == []
    report = project.report(file, "--branches", "given")
    assert (report["diagnostics"], report["failures"]) == ([], [])
    assert any(gap["kind"] != "exempt" for gap in report["unchecked"])


@pytest.mark.parametrize("file", KERNELS)
@pytest.mark.parametrize(
    "omitted",
    [
        "#if AT_LEAST(2)\nSYNC;\n#endif",
        "#if 0\n#elif 64 / 0\nSYNC;\n#else\n#endif",
        '#if AT_LEAST(2)\n#include "absent.inc"\n#endif',
        "#if AT_LEAST(2)\n#define WAIT() SYNC\n#else\n#define WAIT()\n#endif\nWAIT();",
        '#include "absent.inc"',
        '#include "outer.inc"',
        "#include NAMED_BY_THE_HOST",
    ],
)
def test_omitted_statements_may_hold_a_barrier(project, file, omitted):
    kernel, barrier = KERNELS[file]
    project.write({file: kernel % "", "outer.inc": '#include "absent.inc"\n'})
    assert project.rules(file) == ["local-race"]
    assert_only_gaps(project, file, kernel % omitted.replace("SYNC", barrier))


@pytest.mark.parametrize("file", KERNELS)
@pytest.mark.parametrize(
    "omitted",
    [
        '#include "absent.h"\n',
        "#if AT_LEAST(2)\nvoid f(void) {}\n#endif\n",
        'void f(void) {\n#include "absent.inc"\n}\n',
    ],
)
def test_omitted_declarations_hide_no_fault_of_a_later_kernel(project, file, omitted):
    project.write({file: omitted + KERNELS[file][0] % ""})
    assert project.rules(file) == ["local-race"]


@pytest.mark.parametrize(
    "omitted", ['#include "absent.inc"', '#embed "absent.bin"', "#if AT_LEAST(2)\n2, 3, 4, 5, 6\n#endif"]
)
def test_omitted_elements_may_lengthen_an_array(project, omitted):
    project.write({"k.cl": TABLE % ""})
    assert project.rules() == ["out-of-bounds"]
    assert_only_gaps(project, "k.cl", TABLE % omitted)


@pytest.mark.parametrize(
    ("file", "specifier", "code"),
    [
        ("k.cl", "global", "kernel void k(global int *g) {\n%s\nint *p = g; }\n"),
        ("k.cl", "constant", "%s\nint n = 1;\nkernel void k(global int *g) {}\n"),
        ("k.cu", "__device__", "%s\nint f() { __shared__ int t[4]; return 0; }\n"),
        ("k.cu", "__device__", "%s\nint n;\n__global__ void k(int *g) { atomicAdd(g, n); }\n"),
    ],
)
@pytest.mark.parametrize(
    "omitted",
    [
        "#if AT_LEAST(2)\nWORD\n#endif",
        "#if AT_LEAST(2)\n#define QUALIFIER WORD\n#else\n#define QUALIFIER\n#endif\nQUALIFIER",
        "#if AT_LEAST(2)\n#define HD WORD\n#else\n#define HD\n#endif\nHD",
        "#if AT_LEAST(2)\n#define RECENT\n#endif\n#ifdef RECENT\nWORD\n#endif",
    ],
)
def test_an_omitted_specifier_may_name_a_space(project, file, specifier, code, omitted):
    project.write({file: code % ""})
    assert len(project.rules(file)) == 1
    assert_only_gaps(project, file, code % omitted.replace("WORD", specifier))


@pytest.mark.parametrize(("ending", "rules"), [("", []), ("break;", ["local-race"])])
def test_a_host_case_that_falls_through_gets_the_text_of_the_next(project, ending, rules):
    host = f"""std::string make(int mode) {{
  std::string s = "__kernel void k(__global float *g) {{ __local float t[64]; int i = get_local_id(0);";
  switch (mode) {{
    case 1: s += "t[i] = i;"; {ending}
    case 2: s += "barrier(CLK_LOCAL_MEM_FENCE);"; break;
  }}
  s += "g[get_global_id(0)] = t[63 - i]; }}";
  return s;
}}
"""
    project.write({"host.cpp": host})
    assert project.rules("--select", "local-race") == rules


@pytest.mark.parametrize(
    ("more", "rules"),
    [
        ('s += "2,"', ["out-of-bounds"]),
        ('for j in range(n):\n        s += "2,"', []),
        ('for j in range(n):\n        s += "2, 3"', []),
        ("add_items(s)", []),
    ],
)
def test_a_host_loop_or_call_may_lengthen_an_array(project, more, rules):
    start, end = '"__kernel void k(__global int *g) { int a[] = {1,"', '"}; g[get_global_id(0)] = a[5]; }"'
    project.write({"host.py": f"def make(n):\n    s = {start}\n    {more}\n    s += {end}\n    return s\n"})
    report = project.report()
    assert ([found["rule"] for found in report["diagnostics"]], report["summary"]["functions_checked"]) == (rules, 1)


def test_an_undefined_macro_with_arguments_is_tried_both_ways(project):
    branches = "#if AT_LEAST(2, 0)\ng = l;\n#else\nl = g;\n#endif"
    project.write({"k.cl": f"kernel void k(global int *g, local int *l) {{\n{branches}\n}}\n"})
    report = project.report()
    found = [(each["line"], each["assuming"]) for each in report["diagnostics"]]
    assert (found, report["unchecked"]) == ([(3, ["-DAT_LEAST(...)"]), (5, ["-DAT_LEAST(...)=0"])], [])
    assert project.rules("--branches", "given", "-DAT_LEAST(...)=0") == ["pointer-conversion"]
