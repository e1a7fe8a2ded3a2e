"""A file has one language, however it is reached, and host code is never taken for OpenCL C."""

import pytest

import asspace

FAULTY = "__kernel void k(__global int *g) {\n  int *p = g;\n}\n"


@pytest.mark.parametrize("path", ["named", "found"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("host.OpenCL", "#include <vector>\nint count = 0;\nstd::vector<int> devices;\n"),
        ("sum.cppm", "int total;\nint add(int x, int constant) { return x + constant; }\n"),
        ("zlib.c", "#define local static\nint level;\nlocal int *next(void) { return &level; }\n"),
    ],
)
def test_host_code_is_neither_checked_nor_edited(project, name, text, path):
    project.write({name: text})
    report = project.report("--fix", name if path == "named" else ".")
    assert (report["diagnostics"], report["summary"]["standards"], project.read(name)) == ([], [], text)


@pytest.mark.parametrize("name", ["k.cl", "k.c", "k.cc", "k.h"])
def test_opencl_is_checked_whether_named_or_found(project, name):
    project.write({name: FAULTY})
    assert project.places(name) == project.places(".") == [f"{name}:2:8"]


@pytest.mark.parametrize("name", ["k.txt", "k.in", "k"])
def test_an_unknown_suffix_is_checked_if_named_and_a_gap_if_found(project, name):
    project.write({name: FAULTY})
    assert project.places(name) == [f"{name}:2:8"]
    assert ["'language'" in gap["hint"] for gap in project.report(".")["unchecked"]] == [True]


@pytest.mark.parametrize(
    ("name", "language", "text", "standards"),
    [
        ("k.c", "opencl", "int count;\n", ["CL1.2"]),
        ("k.txt", "OpenCL-C", FAULTY, ["CL1.2"]),
        ("k.cc", "clc++", FAULTY, ["clc++1.0"]),
        ("k.cl", "c++", "int count;\n", []),
        ("build", "python", f'SOURCE = """{FAULTY}"""\n', ["CL1.2"]),
    ],
)
def test_the_language_key_wins(project, name, language, text, standards):
    project.write({name: text, "asspace.toml": f"[[overrides]]\nfiles = ['{name}']\nlanguage = '{language}'\n"})
    assert project.report(name)["summary"]["standards"] == project.report(".")["summary"]["standards"] == standards


def test_an_unknown_language_is_a_mistake(project):
    project.write({"asspace.toml": "[[overrides]]\nfiles = ['*.c']\nlanguage = 'opncl'\n", "k.c": ""})
    done = project.check()
    assert done.status == 2 and "unknown language 'opncl'" in done.err


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("host.py", f'# host\nSOURCE = """\n// blur\n{FAULTY}"""\n'),
        ("host.cpp", f'// host\nconst char *source = R"(\n// blur\n{FAULTY})";\n'),
        ("k.h", "// one\n// two\n// three\nvoid f(__global int *g) {\n  int *p = g;\n}\n"),
    ],
)
def test_lines_may_end_in_a_carriage_return_alone(project, name, text):
    project.write({name: text.replace("\n", "\r")})
    assert project.places(".") == [f"{name}:5:8"]


def test_naming_a_raw_string_prelude_checks_its_users(project):
    project.write(
        {
            "asspace.toml": "[[overrides]]\nfiles = ['main.opencl']\nprelude = ['lib.opencl']\n",
            "lib.opencl": 'R"(\nfloat fetch(__local const float *from) { return *from; }\n)"\n',
            "main.opencl": 'R"(\n__kernel void copy(__global float *v) { v[0] = fetch(v); }\n)"\n',
        }
    )
    assert project.files("lib.opencl") == ["main.opencl"]


def test_a_file_becomes_sycl_as_soon_as_its_header_does(project):
    function = "void f(queue &q, float *v, float k) { q.parallel_for(range<1>(8), [&](id<1> i) { v[i] *= k; }); }\n"
    project.write({"a.cpp": '#include "common.hpp"\n' + function, "common.hpp": "#pragma once\n"})
    assert not asspace.check_paths("a.cpp").diagnostics
    project.write({"common.hpp": "#include <sycl/sycl.hpp>\nusing namespace sycl;\n"})
    assert asspace.check_paths("a.cpp").diagnostics


HELPER = """char first(void *any) {
  global char *bytes = to_global(any);
  local char *cached = bytes;
  return *cached;
}
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bytes.cl", HELPER),
        ("install.cl", HELPER),
        ("bytes.cl", '#include "spaces.h"\n' + HELPER.replace("global c", "FAR c").replace("local c", "NEAR c")),
        (
            "bytes.clcpp",
            '#include "spaces.h"\nnamespace n {}\nusing namespace n;\nvoid f() { FAR int *a; NEAR int *b = a; }\n',
        ),
        ("k.cl", f'#ifndef __OPENCL_VERSION__\nR"cl(\n#endif\n{HELPER}// )cl"\n'),
        ("k.cl", f'#ifndef __OPENCL_VERSION__\nR""()\n#endif\n{HELPER}// )""\n'),
        ("k.cl", f'#ifdef __cplusplus\r\nconst char *source = R"(\r\n#endif\r\n{HELPER}// )";\r\n'),
        ("k.cl", f"#ifdef AS_TEXT\nSTRINGIFY(\n#endif\n{HELPER}#ifdef AS_TEXT\n)\n#endif\n"),
    ],
)
def test_a_kernel_suffix_decides_where_the_file_reads_as_a_kernel(project, name, text):
    project.write({name: text, "spaces.h": "#define FAR global\n#define NEAR local\n"})
    assert project.files("--std", "CL2.0", name) == project.files("--std", "CL2.0", ".") == [name]


def test_a_kernel_file_that_is_taken_for_host_code_fails_a_strict_run(project):
    project.write({"util.cl": "#include <stdio.h>\nint twice(int x) { return 2 * x; }\n"})
    assert [gap["kind"] for gap in project.report(".")["unchecked"]] == ["unread"]
    assert project.check("--strict").status == 1


@pytest.mark.parametrize(
    "call",
    [
        "once([&] { d[threadIdx.x] = 1; });",
        "once([=] __device__ () { d[threadIdx.x] = 1; });",
        "WITH(int, { d[threadIdx.x] = 1; });",
    ],
)
def test_a_block_of_code_in_an_argument_is_no_string(project, call):
    prelude = "#define WITH(T, body) body\ntemplate <class F> __device__ void once(F work) { work(); }\n"
    project.write({"k.cu": f"{prelude}__global__ void k(int *d) {{\n  {call}\n}}\n"})
    assert project.report("k.cu")["unchecked"] == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("notes.txt", "How to index\n\nEach thread finds its place with\n  int i = threadIdx.x;\nand then works.\n"),
        ("prompts.jsonl", '{"answer": "__global__ void k(int *d) { d[threadIdx.x] = 1; }"}\n'),
        ("words.dat", 'alpha\nbeta\n"get_global_id(0);"\ngamma\n'),
    ],
)
def test_data_that_quotes_a_kernel_is_no_gap(project, name, text):
    project.write({name: text, "k.cl": project.CLEAN})
    assert project.report(".")["unchecked"] == []


@pytest.mark.parametrize("name", ['""', "<>", "EMPTY"])
def test_an_include_without_a_name_is_a_gap(project, name):
    project.write({"k.cl": f'#define EMPTY ""\n#if __has_include("")\n#endif\n#include {name}\n{FAULTY}'})
    report = project.report("k.cl")
    assert ([each["line"] for each in report["diagnostics"]], report["unchecked"][0]["line"]) == ([6], 4)
