"""Faults in embedded kernels, from the host file to the report. A `§` stands where each one must be reported."""

import json
import subprocess
import sys

import pytest

HOSTS = {
    "plain.py": '# é\nsrc = """\n__kernel void k(__global int *a) {\n\tint *§p = a;\n}"""\n',
    "escapes.py": 'src = ("__kernel void k(__global int *a) {\\n"\r\n  "\\t/*é*/ printf(\\"%d\\",1); int *§p = a; }")',
    "fields.py": 's = f"__kernel void {name}(__global {T} *a) {{ {T} *§p = a + {n + 1}; {other} *q = a; }}"',
    "percent.py": 's = "__kernel void k(__global %(T)s *a) { %s float *q = a; __local %(T)s *§p = a + 7 %% 2; }"',
    "mako.py": 's = """\n__kernel void k(__global ${T} *a) {\n<% n = 1 %>\n% if n:\n${T} *§p = a;\n% endif\n}"""',
    "version.py": 's = "kernel void k(global int *a) { int *p = a; local int *§q = p; }"\nbuild("-cl-std=CL2.0")',
    "two.py": 'a = "kernel void k(int *§a) { }"\nb = "kernel void k(global float *a, int *§b) { }"',
    "prose.py": '"""Use kernel void k(int *a) { }"""\ncuda = "int n; __global__ void k(int *a) { }"',
    "raw.cpp": '#include <string>\nint n;\nauto s = R"cl(\nkernel void k(global int *a) { int *§p = a; })cl";',
    "run.c": 'int n;\nchar *s = "kernel void k(global " TYPE " *a, local int *b) {\\n"\n  "b §= a; }\\n";',
    "wrapped.cl": '// for C++\nR"(\nvoid f(global int *a) {\n)"\nR"(\n  int *§p = a;\n}\n)"\n',
    "declared.cl": 'const char *s = R"(kernel void k(global int *a) { int *§p = a; })";',
}


def check(folder, *flags):
    command = [sys.executable, "-m", "asspace", "check", "--format", "json", "--no-cache", *flags]
    return json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout)


def marked_places(text):
    for line, content in enumerate(text.split("\n"), 1):
        if "§" in content:
            yield line, len(content.partition("§")[0].encode()) + 1


def write_hosts(folder):
    for name, text in HOSTS.items():
        (folder / name).write_bytes(text.replace("§", "").encode())


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    write_hosts(folder := tmp_path_factory.mktemp("hosts"))
    return check(folder)


@pytest.mark.parametrize("name", HOSTS)
def test_faults_are_reported_at_the_place_in_the_host(report, name):
    places = [(found["line"], found["column"]) for found in report["diagnostics"] if found["file"] == name]
    assert places == list(marked_places(HOSTS[name]))
    causes = [gap["cause"] for gap in report["unchecked"] if gap["file"] == name]
    assert not causes


def test_fixes_edit_the_host(tmp_path):
    write_hosts(tmp_path)
    check(tmp_path, "--fix", "escapes.py", "fields.py")
    assert (tmp_path / "escapes.py").read_bytes().decode() == HOSTS["escapes.py"].replace("int *§", "__global int *")
    assert (tmp_path / "fields.py").read_text() == HOSTS["fields.py"].replace("{T} *§", "__global {T} *")


def test_a_wrapped_file_serves_as_a_prelude(tmp_path):
    (tmp_path / "common.cl").write_text('R"(\n#define SPACE local\n)"')
    (tmp_path / "k.cl").write_text('R"(\nkernel void k(global int *a) { SPACE int *p = a; }\n)"')
    report = check(tmp_path, "-include", "common.cl", "k.cl")
    assert [(found["line"], found["column"]) for found in report["diagnostics"]] == [(2, 43)]
    assert report["unchecked"] == []
