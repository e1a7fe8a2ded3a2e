from pathlib import Path

import pytest

import asspace
from asspace.driver.session import LintSession
from asspace.report.outcome import conclude

SPACED = "kernel void k(global int *g) {\n  SPACE int *p = g;\n}\n"


def test_check_source(project):
    report = asspace.check_source(project.FAULTY)
    assert isinstance(report, asspace.Report)
    assert list(map(str, report.diagnostics)) == [f"<source>:2:8: error: {project.MESSAGE} [pointer-conversion]"]
    assert not asspace.check_source(project.FAULTY, std="CL2.0").diagnostics
    assert not asspace.check_source(project.FAULTY, ignore=["conversion"]).diagnostics


@pytest.mark.parametrize("options", ["-cl-mad-enable -D SPACE=local", ["-D", "SPACE=local"], ["-D SPACE=local"]])
def test_options_are_those_of_the_host(project, options):
    assert asspace.check_source(SPACED, options=options).summary.errors == 1


def test_the_filename_decides_includes_and_configuration(project):
    project.write({"lib/asspace.toml": 'define = ["SPACE=local"]'})
    assert asspace.check_source(SPACED, filename=Path("lib/new.cl")).diagnostics[0].file == "lib/new.cl"
    assert not asspace.check_source(SPACED, filename="lib/new.cl", isolated=True).diagnostics


def test_check_paths_returns_what_the_command_prints(project):
    project.write({"src/k.cl": project.FAULTY})
    for paths in ("src", Path("src"), [project.root / "src" / "k.cl"]):
        assert asspace.check_paths(paths).model_dump() == project.report()


@pytest.mark.parametrize("arguments", [{"std": "CL9"}, {"select": ["no"]}, {"options": "k.cl"}, {"paths": "absent"}])
def test_bad_arguments_raise(project, arguments):
    with pytest.raises(asspace.UsageError):
        asspace.check_paths(**{"paths": ".", **arguments})


def test_a_session_sees_unsaved_texts_and_new_configuration(project):
    project.write({"f.h": "", "k.cl": '#define SPACE local\n#include "f.h"\nkernel void k() {}\n'})
    header = str(project.root / "f.h")
    session = LintSession(cache=False, processes=1)
    assert not conclude(session.check_buffer(header)).findings
    session.overlay[header] = "void f(global int *g) { SPACE int *p = g; }\n"
    assert [finding.diagnostic.span.file for finding in conclude(session.check_buffer(header)).findings] == [header]
    project.write({"asspace.toml": 'ignore = ["conversion"]'})
    assert not conclude(session.check_buffer(header)).findings


@pytest.mark.parametrize(("name", "frame"), [("k.cl", "{}"), ("host.py", 'import pyopencl\nSOURCE = """{}"""\n')])
def test_hover(project, name, frame):
    text = frame.format(project.CLEAN)
    project.write({name: text})
    assert "__global int *" in LintSession(cache=False).hover(str(project.root / name), text.index("p = 1"))[0]


def test_a_call_leaves_the_collector_on(project, monkeypatch):
    monkeypatch.setattr("gc.disable", None)
    assert asspace.check_source(project.FAULTY).summary.errors == 1
