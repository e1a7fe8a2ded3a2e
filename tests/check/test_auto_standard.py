"""`auto` takes the standard that the host names, and otherwise warns of what generic pointers would break."""

import shutil

import pytest

from asspace import check_source
from asspace.driver.pipeline import Pipeline
from support import clang

BUILD = "clBuildProgram(program, 0, NULL, options, NULL, NULL);\n"
DECLARATIONS = "typedef struct { int h[4]; private int *q; int *r; } S;\nvoid a(int w[4]); void u(int *w);\n"
PASSES_TO_ARRAY = DECLARATIONS + "void f(int *x) { a(x); }\n"


def option(standard):
    return f'options = "-w -cl-std={standard}";\n'


HOSTS = {
    "anywhere in the project": ({"src/host.c": option("CL2.0")}, "CL2.0"),
    "in a file that does not build": ({"src/host.c": BUILD, "src/options.c": option("CL3.0")}, "CL3.0"),
    "an older one": ({"src/host.c": option("CL1.1")}, "CL1.1"),
    "C++ for OpenCL": ({"src/host.c": option("CLC++2021")}, "clc++2021"),
    "several of 1.x": ({"src/host.c": option("CL1.0") + option("CL1.1")}, "CL1.1"),
    "1.x or 2.0": ({"src/host.c": option("CL1.2") + option("CL2.0")}, "CL1.2"),
    "one at run time": ({"src/host.c": option("CL2.0") + option("CL%d.0")}, "CL1.2"),
    "the host that names the file": ({"a.c": option("CL1.1"), "b.c": 'load("k.cl");\n' + option("CL2.0")}, "CL2.0"),
    "a comment": ({"host.c": '// Try "-cl-std=CL2.0".\n'}, "CL1.2"),
    "a message": ({"host.c": 'puts("this device needs -cl-std=CL2.0");\n'}, "CL1.2"),
    "Khronos's bindings": ({"opencl.hpp": "#define CL_HPP_\n" + option("CL2.0")}, "CL1.2"),
    "another program's host": ({"kernels/main.c": BUILD, "other/main.c": option("CL2.0") + BUILD}, "CL1.2"),
    "the host of other files": ({"a.c": 'load("k.cl");\n', "b.c": 'load("j.cl");\n' + option("CL2.0")}, "CL1.2"),
}


@pytest.mark.parametrize(("hosts", "standard"), HOSTS.values(), ids=HOSTS)
def test_the_standard_comes_from_the_host(project, hosts, standard):
    project.write({"kernels/k.cl": project.CLEAN, **hosts})
    assert [project.report(path)["summary"]["standards"] for path in (".", "kernels/k.cl")] == [[standard]] * 2


@pytest.mark.parametrize(("options", "rules"), [(option("CL%d.0"), []), ("", ["pointer-conversion"])])
def test_a_host_that_uses_2_0_decides_where_the_standard_is_chosen_at_run_time(project, options, rules):
    project.write({"svm.c": f'auto s = R"({project.FAULTY})";\nvoid *p = clSVMAlloc(c);\n', "build.c": options})
    assert project.rules() == rules


def test_the_user_overrules_the_host(project):
    project.write({"k.cl": project.FAULTY, "host.c": option("CL2.0")})
    assert (project.places(), project.places("--std", "CL1.2")) == ([], ["k.cl:2:8"])


def test_only_the_host_that_names_a_file_turns_its_use_of_a_later_standard_into_errors(project):
    project.write({"k.cl": "void f(generic int *p) {}\n", "host.c": option("CL1.2")})
    assert project.rules() == []
    project.write({"host.c": 'load("k.cl");\n' + option("CL1.2")})
    assert project.rules() == ["unavailable-feature"]


@pytest.mark.parametrize(
    ("host", "rules"),
    [
        ("", ["generic-incompatible"]),
        (option("CL1.2") + option("CL2.0"), ["generic-incompatible"]),
        (option("CL1.2"), []),
        (option("CL2.0"), ["pointer-conversion"]),
    ],
)
def test_the_warning_is_for_hosts_that_may_build_either_way(project, host, rules):
    project.write({"k.cl": PASSES_TO_ARRAY, "host.c": host})
    assert project.rules() == rules


BROKEN = [
    "void f(int *x) { a(x + 1); }",
    "void f(S *s) { a(s->h); }",
    "void f(S *s) { a(&s[1].h[0]); }",
    "void f(S s) { a(s.r); }",
    "void f(S s, int *x) { s.q = x; }",
    "void f(int *x) { S s = {{1}, x}; }",
    "private int *f(int *x) { return x; }",
    "void f(int w[4], int *x) { w = x; }",
    "void f(void) { int v[4]; a((int *)v); }",
    "void f(int c, int *x) { int v[4]; a(c ? v : x); }",
    "void f(int (*w)[4]) { a(*w); }",
    "int *id(int *x); void f(void) { int v[4]; a(id(v)); }",
    "void a(int *w) {}",
    "void g(int **p); void f(int w[4]) { g(&w); }",
    "int f(int **x, private int **y) { return x - y; }",
    "void f(void) { global int *g = (private void *)0; }",
    "#define O __attribute__((overloadable))\n"
    "O void o(global int *); O void o(private int *); void f(int *x) { o(x); }",
]
PORTABLE = """
void f(S s, int w[4], int c, private S *t, int *x) {
  int v[4];
  a(v); a(&v[1]); a(w + 1); a(s.h); a(s.q); a(t->h); a(c ? v : w); a(NULL); u(v); u(w); u(x);
}
"""


@pytest.mark.parametrize("code", BROKEN)
def test_what_generic_pointers_break_is_a_warning_in_the_words_of_the_error(code):
    (warning,), (error,), accepted = (
        check_source(DECLARATIONS + code, std=std, isolated=True).diagnostics for std in ("auto", "CL2.0", "CL1.2")
    )
    assert (warning.rule, warning.severity, accepted) == ("generic-incompatible", "warning", [])
    assert (warning.line, warning.column, warning.message.endswith(error.message)) == (error.line, error.column, True)


@pytest.mark.skipif(not shutil.which(clang.CLANG), reason="needs Clang")
@pytest.mark.parametrize("code", [*BROKEN, PORTABLE])
def test_clang_agrees(code, tmp_path):
    (tmp_path / "k.cl").write_text(DECLARATIONS + code)
    refused = [bool(clang.diagnostics(tmp_path / "k.cl", std)) for std in ("CL1.2", "CL2.0")]
    assert refused == [False, code != PORTABLE]


def test_portable_code_is_checked_once(monkeypatch):
    standards, run = [], Pipeline.run

    def counted(self, source, options, search):
        standards.append(options.standard)
        return run(self, source, options, search)

    monkeypatch.setattr(Pipeline, "run", counted)
    assert check_source(DECLARATIONS + PORTABLE, isolated=True).diagnostics == []
    assert standards == ["CL1.2"]


def test_a_host_that_asks_for_3_1_has_generic_pointers(project):
    host = 'int main() { load("k.cl"); clBuildProgram(p, 0, 0, "-cl-std=CL3.1", 0, 0); }\n'
    project.write({"k.cl": project.FAULTY, "host.c": host})
    report = project.report()
    assert (report["diagnostics"], report["summary"]["standards"]) == ([], ["CL3.0"])
