"""Where Metal is found, under which version it is checked, and what `--fix` adds."""

import pytest

FAULT = "(void)(threadgroup int *)(device int *)4;"
KERNEL = f"kernel void k(device float *v [[buffer(0)]]) {{ {FAULT} }}"
UNQUALIFIED = "void halve(float *x) { *x /= 2; }\nkernel void k(device float *v) { halve(v); }\n"


def severities(project, *words):
    return [(each["rule"], each["severity"]) for each in project.report(*words)["diagnostics"]]


def test_a_header_is_checked_through_its_includer_or_else_alone(project):
    project.write(
        {
            "a.metal": '#include <metal_stdlib>\n#define SPACE device\n#include "a.h"\n',
            "a.h": "inline void f(SPACE int *p) { thread int *q = p; }\n",
            "alone.h": f"template <class T> [[kernel]] void k(device T *v) {{ {FAULT} }}\n",
            "host.h": "struct device {};\nvoid use(device const &one, std::thread const &other) { int *p; }\n",
        }
    )
    assert project.files(".") == ["a.h", "alone.h"]
    assert project.files("a.h") == ["a.h"]
    assert project.report(".")["unchecked"] == []


@pytest.mark.parametrize(
    "text",
    [
        "/* As in\n#include <metal_stdlib>\nusing namespace metal;\n*/\ntypedef void *Handle;\n",
        "namespace metal { struct Queue; }\nusing namespace metal;\nstd::string name(Queue *queue);\n",
        "using namespace metal;\nvoid run(id<MTLBuffer> buffer, float *values);\n",
    ],
)
def test_a_host_header_that_mentions_metal_is_not_metal(project, text):
    project.write({"host.h": text})
    assert project.rules("host.h") == []


PREFIX = 'const char *prefix = R"(\n#include <metal_stdlib>\n#define SHARED_ROW(p) (threadgroup float *)(p)\n)";\n'
USER = 'const char *body = R"(\nkernel void k(device float *v [[buffer(0)]]) { (void)SHARED_ROW(v); }\n)";\n'


def test_a_string_is_checked_behind_the_one_that_defines_its_names(project):
    project.write({"shaders.hpp": PREFIX + USER})
    assert project.rules("shaders.hpp") == ["pointer-cast"]


@pytest.mark.parametrize(
    "other",
    [
        "typedef device float Row;\nkernel void other(device float *v [[buffer(0)]]) {}",
        "typedef __global float Row;",
    ],
)
def test_another_program_or_language_lends_no_names(project, other):
    user = "kernel void k(threadgroup float *t [[threadgroup(0)]]) { Row *row = t; }"
    project.write({"other.hpp": f'const char *a = R"(\n{other}\n)";', "k.hpp": f'const char *b = R"(\n{user}\n)";'})
    assert project.rules(".") == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("host.cpp", f'#include <string>\nconst char *s = R"metal(\n#include <metal_stdlib>\n{KERNEL})metal";\n'),
        ("host.mm", f'NSString *s = @"#include <metal_stdlib>\\n"\n"using namespace metal;\\n" "{KERNEL}";\n'),
        ("host.swift", f'let s = """\n#include <metal_stdlib>\n{KERNEL}\n"""\n'),
        ("host.rs", f'const S: &str = r#"\n#include <metal_stdlib>\n{KERNEL}"#;\n'),
        ("host.py", f's = """\n#include <metal_stdlib>\n{KERNEL}\n"""\n'),
    ],
)
def test_strings(project, name, text):
    project.write({name: text})
    report = project.report(name)
    assert [(each["rule"], each["line"]) for each in report["diagnostics"]] == [
        ("pointer-cast", text[: text.index(FAULT)].count("\n") + 1)
    ]
    assert (report["summary"]["standards"], report["unchecked"]) == (["metal"], [])


@pytest.mark.parametrize(
    ("barrier", "rules"), [("", ["local-race"]), ("mem_none", ["fence-flags"]), ("mem_threadgroup", [])]
)
def test_the_body_of_an_mlx_kernel(project, barrier, rules):
    project.write(
        {
            "ops.py": f'''source = """
    threadgroup T tile[256];
    uint i = thread_position_in_threadgroup.x;
    const constant T *small = table;
    tile[thread_index_in_threadgroup] = inp[thread_position_in_grid.x];
    {barrier and f"threadgroup_barrier(mem_flags::{barrier});"}
    out[thread_position_in_grid.x] = tile[255 - i];
"""
kernel = mx.fast.metal_kernel(name="k", input_names=["inp", "table"], output_names=["out"], source=source)
'''
        }
    )
    assert project.rules("ops.py") == rules


def test_prose_about_metal_is_no_program(project):
    project.write({"notes.py": 's = "Use thread_position_in_grid to index; a device float * is needed, as it says"\n'})
    assert project.report("notes.py")["summary"]["functions_checked"] == 0


def test_a_piece_of_a_kernel_is_a_gap(project):
    project.write({"gen.py": 's = "kernel void k(device float *v, uint i [[thread_position_in_grid]]) { v[i] = 1;"\n'})
    assert len(project.report("gen.py")["unchecked"]) == 1


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, ["warning"]),
        ({"Makefile": "FLAGS = -std=metal3.1\n"}, ["error"]),
        ({"Makefile": "# -std=metal3.1\nFLAGS = -std=metal4.1\n"}, []),
        ({"CMakeLists.txt": "-std=metal4.1", "shaders/build.sh": "metal -std=macos-metal2.4"}, ["error"]),
        ({"App.xcodeproj/project.pbxproj": "MTL_LANGUAGE_REVISION = Metal31;"}, ["error"]),
        ({"host.mm": "options.languageVersion = MTLLanguageVersion4_1;"}, []),
        ({"host.swift": "options.languageVersion = .version3_0"}, ["error"]),
        ({"host.cpp": "auto v = is_new ? MTL::LanguageVersion4_1 : MTL::LanguageVersion3_2;"}, ["warning"]),
    ],
)
def test_the_version_follows_the_project(project, files, expected):
    project.write({"shaders/k.metal": UNQUALIFIED, **files})
    assert severities(project, "shaders") == [("missing-space", each) for each in expected]
    assert severities(project, "--std", "metal", "shaders") == [("missing-space", "error")]
    assert severities(project, "--std", "metal4.1", "shaders") == []


def test_an_error_of_every_version_stays_one(project):
    project.write({"k.metal": KERNEL})
    assert severities(project, "k.metal") == [("pointer-cast", "error")]


def test_opencl_that_is_also_built_as_metal(project):
    project.write(
        {
            "vendor.h": "#ifdef __METAL__\n#define GLOBAL_AS device\n#else\n#define GLOBAL_AS __global\n#endif\n",
            "both.cl": '#include "vendor.h"\nvoid f(GLOBAL_AS int *g) { int x; int *p = &x; }\n',
            "only.cl": "__kernel void k(__global int *g) { int x; int *p = &x; }\n",
        }
    )
    assert project.rules(".") == []
    assert project.places("--std", "metal", ".") == ["both.cl:2:39"]
    assert project.report("--std", "CL1.2,metal", "both.cl")["summary"]["standards"] == ["CL1.2", "metal"]
    before = project.read("both.cl")
    project.check("--std", "metal", "--fix", "both.cl")
    assert project.read("both.cl") == before  # OpenCL does not know `thread`.


@pytest.mark.parametrize(
    ("faulty", "fixed"),
    [
        (UNQUALIFIED, UNQUALIFIED.replace("(float", "(device float")),
        (
            "void f(threadgroup int *t) { const int *p = t; }",
            "void f(threadgroup int *t) { const threadgroup int *p = t; }",
        ),
        ("void f(uint w) { (void)(uchar *)&w; }", "void f(uint w) { (void)(thread uchar *)&w; }"),
        (
            "void f(constant int *c) { const int &r = c[1]; }",
            "void f(constant int *c) { const constant int &r = c[1]; }",
        ),
        ("constexpr float taps[2] = {1, 2};", "constant constexpr float taps[2] = {1, 2};"),
        ("void g(int *p) {} void f(device int *d) { int x; g(d); g(&x); }", None),
        ("void f(device int *d) { int *p = d, n = 0; }", None),
        ("void f(device int *d) { int x; int *p = d; p = &x; }", None),
    ],
)
def test_a_fix_adds_the_one_space_that_fits(project, faulty, fixed):
    project.write({"k.metal": faulty})
    project.check("--std", "metal", "--fix", "k.metal")
    assert project.read("k.metal") == (fixed or faulty)


@pytest.mark.parametrize(
    ("flags", "fixed"),
    [("mem_none", "mem_threadgroup"), ("mem_device", "mem_device | mem_flags::mem_threadgroup")],
)
def test_a_fix_adds_a_flag(project, flags, fixed):
    text = """using namespace metal;
kernel void k(device int *v, uint i [[thread_index_in_threadgroup]]) {
  threadgroup int t[64];
  t[i] = v[i];
  threadgroup_barrier(mem_flags::FLAGS);
  int x = t[63 - i];
}"""
    project.write({"k.metal": text.replace("FLAGS", flags)})
    project.check("--fix", "k.metal")
    assert project.read("k.metal") == text.replace("FLAGS", fixed)


def test_the_branches_of_a_metal_file_are_explored(project):
    project.write(
        {"k.metal": f"kernel void k(device int *v) {{\n#ifdef TILED\nthreadgroup int t; {FAULT}\n#endif\n}}\n"}
    )
    assert project.rules("k.metal") == ["pointer-cast"]


def test_the_host_s_build_of_shared_sources_is_not_explored(project):
    project.write(
        {
            "vendor.h": "#ifdef NATIVE\n#define CONSTANT\n#define OWN\n#elif __METAL__\n"
            "#define CONSTANT constant\n#define OWN thread\n#endif\n",
            "table.cl": "CONSTANT int table[1] = {1};\n",
            "k.cl": '#include "vendor.h"\n#include "table.cl"\nvoid f(OWN int *p) {}\n',
        }
    )
    assert project.rules("--std", "metal", "k.cl") == []


@pytest.mark.parametrize(("bound", "name"), [("args.n", "args.n"), ("args.shape.y", "args.shape[1]")])
def test_a_fact_about_a_member_can_be_stated_as_the_note_says(project, bound, name):
    text = f"""using namespace metal;
struct Args {{ int n; int4 shape; }};
kernel void k(device int *v, constant Args &args, uint i [[thread_position_in_grid]]) {{
  if (i < {bound}) {{ threadgroup_barrier(mem_flags::mem_none); }}
  v[i] = 1;
}}"""
    project.write({"k.metal": text})
    fact = f'assume = ["{name} % 256 == 0"]'
    assert fact in project.report("k.metal")["diagnostics"][0]["notes"][-1]["message"]
    project.write({"asspace.toml": f"[kernels.k]\n{fact}\n"})
    assert project.rules("k.metal") == []


def test_spaces_draws_both_versions(project):
    earlier, later = (project.run("spaces", "--std", std).out for std in ("metal", "metal4.1"))
    assert "names no space is an error" in earlier
    assert "generic" not in earlier
    assert "├── threadgroup_imageblock" in later
    assert "\nconstant\n" in later


BODY = """threadgroup float tile[256];
uint i = thread_position_in_threadgroup.x;
tile[thread_index_in_threadgroup] = inp[thread_position_in_grid.x];
%s
out[thread_position_in_grid.x] = tile[255 - i];"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("start", ["", "\ufeff", "// Inputs: inp\n"])
def test_a_file_that_holds_a_kernels_body_is_checked_as_one(project, start, line_end):
    safe, racy = (start + BODY % each for each in ("threadgroup_barrier(mem_flags::mem_threadgroup);", ""))
    project.write({"safe.metal": safe.replace("\n", line_end), "racy.metal": racy.replace("\n", line_end)})
    report = project.report(".")
    found = [(each["file"], each["rule"], each["line"], each["column"]) for each in report["diagnostics"]]
    assert found == [("racy.metal", "local-race", 5 + start.count("\n"), 34)]
    assert report["unchecked"] == []


@pytest.mark.parametrize("name", ["part.metal", "part.cu", "part.clcpp"])
def test_statements_outside_a_function_are_gaps_and_their_variables_no_errors(project, name):
    project.write({name: "int i = first + 1;\nif (i >= n) return;\nout[i] = in[i];\n"})
    report = project.report(name)
    assert report["diagnostics"] == []
    assert [each["line"] for each in report["unchecked"]] == [2, 3]
