import os
import shutil
import subprocess
from pathlib import Path

import pytest

from asspace.report.fixes.verification import Change, save


@pytest.mark.parametrize("prefix", ["", "__"])
def test_a_fix_follows_the_file_s_spelling(project, prefix):
    comment = "// __global int *a, __global int *b, global int *c, global int *d\n"
    project.write({"k.cl": comment + project.FAULTY.replace("global", f"{prefix}global")})
    status, out, _ = project.check("--fix")
    assert project.read("k.cl") == comment + project.CLEAN.replace("global", f"{prefix}global")
    assert status == 0
    assert "Found no errors (1 fixed)." in out


def test_a_file_that_spells_a_space_by_a_macro_gets_the_macro(project):
    def by_macro(text):
        return "#define GLOBAL_AS __global\n" + text.replace("global", "GLOBAL_AS")

    project.write({"k.cl": by_macro(project.FAULTY)})
    assert project.check("--fix").status == 0
    assert project.read("k.cl") == by_macro(project.CLEAN)


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_every_other_byte_the_mode_and_a_link_are_kept(project):
    def saved(text):
        return b"\xef\xbb\xbf/* caf\xe9 \xe2\x82\xac */\r\n" + text.rstrip().replace("\n", "\r\n").encode()

    project.write({"real/k.cl": saved(project.FAULTY)})
    os.chmod("real/k.cl", 0o751)
    os.symlink("real/k.cl", "link.cl")
    assert project.check("--fix", "link.cl").status == 0
    assert (project.root / "real/k.cl").read_bytes() == saved(project.CLEAN)
    assert (os.stat("real/k.cl").st_mode & 0o777, os.path.islink("link.cl"), os.listdir("real")) == (
        0o751,
        True,
        ["k.cl"],
    )


def test_a_fault_is_followed_down_a_chain_of_pointers(project):
    text = "kernel void k(global int *g) {\n  @int *p = g;\n  @int *q = p + 1;\n  @int *r = q;\n}\n"
    project.write({"k.cl": text.replace("@", "")})
    assert project.check("--fix").status == 0
    assert project.read("k.cl") == text.replace("@", "global ")


def test_a_fix_that_causes_an_error_is_dropped_and_the_others_are_kept(project):
    text = "kernel void k(global int *g) {\n  int x;\n  @int *a = g;\n  int *p = g;\n  p = &x;\n  @int *b = g;\n}\n"
    project.write({"k.cl": text.replace("@", "")})
    assert project.places("--fix") == ["k.cl:4:8"]
    assert project.read("k.cl") == text.replace("@", "global ")


def test_many_fixes_that_cause_errors_do_not_cost_the_others(project):
    good = "kernel void good%d(global int *g) { @int *p = g; }\n"
    bad = "kernel void bad%d(global int *g) { int x; int *p = g; int *q = p; q = &x; }\n"
    text = "".join(good % number + bad % number for number in range(40))
    project.write({"k.cl": text.replace("@", "")})
    assert len(project.places("--fix")) == 40
    assert project.read("k.cl") == text.replace("@", "global ")


def test_a_file_is_checked_in_vain_only_so_often(project, monkeypatch):
    monkeypatch.setattr("asspace.report.fixes.verification._MAX_FAILURES", 3)
    text = "kernel void k(global int *g) { int x;\n" + "{ int *p = g; int *q = p; q = &x; }\n" * 8 + "}\n"
    project.write({"k.cl": text})
    assert project.check("--fix").out.count("too many other fixes in this file were rejected") == 8
    assert project.read("k.cl") == text


def test_a_header_is_fixed_only_if_every_includer_agrees(project):
    header = "void f(SPACE int *a) {\n  int *p = a;\n}\n"
    kernel = '#define SPACE {}\n#include "f.h"\nkernel void k() {{}}\n'
    project.write({"f.h": header, "a.cl": kernel.format("global"), "b.cl": kernel.format("private")})
    assert project.check("--fix").status == 1
    assert project.read("f.h") == header
    project.write({"b.cl": kernel.format("global")})
    assert project.check("--fix").status == 0
    assert project.read("f.h") == header.replace("  int", "  __global int")


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_a_header_that_is_reached_through_a_link_is_one_file(project):
    header = "void f(SPACE int *a) {\n  int *p = a;\n}\n"
    kernel = '#define SPACE {}\n#include "{}/f.h"\nkernel void k() {{}}\n'
    project.write(
        {"real/f.h": header, "a.cl": kernel.format("global", "real"), "b.cl": kernel.format("private", "link")}
    )
    os.symlink("real", "link")
    assert project.places("--fix") == ["real/f.h:2:8"]
    project.write({"b.cl": kernel.format("global", "link")})
    assert project.places() == ["real/f.h:2:8"]
    assert project.check("--fix").status == 0
    assert project.read("real/f.h") == header.replace("  int", "  __global int")


def test_macros_and_silenced_findings_are_left_alone(project):
    text = (
        "#define DECLARE \\\n  int *p = g\nkernel void k(global int *g) {\n  DECLARE;\n"
        "  int *q = g; // asspace: ignore[conversion]\n}\n"
    )
    project.write({"k.cl": text})
    assert project.check("--fix").status == 1
    assert project.read("k.cl") == text


def test_a_kernel_in_a_host_string(project):
    host = f'# café\nA = """\n{project.CLEAN}"""\nB = """\n@"""\nC = """\n@"""\n'
    project.write({"host.py": host.replace("@", project.FAULTY)})
    assert project.check("--fix").status == 0
    assert project.read("host.py") == host.replace("@", project.CLEAN)


def test_standard_input_is_fixed_to_standard_output(project):
    project.write({"k.cl": "// saved\n"})
    status, out, err = project.check("--fix", "-", "--stdin-filename", "k.cl", stdin=project.FAULTY)
    assert (status, out, project.read("k.cl")) == (0, project.CLEAN, "// saved\n")
    assert "1 fixed" in err


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_diff_changes_nothing_and_applies(project, newline):
    faulty, clean = (text.rstrip().replace("\n", newline) for text in (project.FAULTY, project.CLEAN))
    project.write({"my kernels/é.cl": faulty})
    status, out, err = project.check("--diff")
    assert (status, err, project.read("my kernels/é.cl")) == (1, "Would fix 1 of 1 finding.\n", faulty)
    subprocess.run(["git", "apply"], input=out.encode(), check=True, capture_output=True)
    assert project.read("my kernels/é.cl") == clean
    assert project.check("--diff")[:2] == (0, "")


def test_a_file_that_changed_meanwhile_is_not_overwritten(project):
    project.write({"k.cl": "newer"})
    (problem,) = save([Change(str(project.root / "k.cl"), "old", "fixed")])
    assert "changed during the check" in problem.reason
    assert project.read("k.cl") == "newer"


@pytest.mark.parametrize("name", ["blur_faulty.cl", "transpose_faulty.cl"])
def test_the_fixed_samples_are_clean_and_clang_accepts_them(project, name):
    shutil.copy(Path(__file__).parents[2] / "samples" / name, name)
    assert project.check("--strict").status == 1
    assert project.check("--strict", "--fix").status == project.check("--strict").status == 0
    if clang := shutil.which("clang-22"):
        subprocess.run([clang, "-fsyntax-only", "-target", "spir64", "-cl-std=CL1.2", "-Werror", name], check=True)
