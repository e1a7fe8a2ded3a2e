import pytest

import asspace

SPACED = "kernel void k(global int *g) {\n  SPACE int *p = g;\n}\n"
WARNS = "void f(global int **a) {\n  local int **b = (local int **)a;\n}\n"


def test_exit_codes(project):
    project.write({"clean.cl": project.CLEAN, "faulty.cl": project.FAULTY, "warns.cl": WARNS})
    project.write({"gap.cl": '#include "absent.h"\n' + project.CLEAN})
    names = ["clean.cl", "warns.cl", "gap.cl", "faulty.cl"]
    assert [project.check(name).status for name in names] == [0, 0, 0, 1]
    assert [project.check("--strict", name).status for name in names] == [0, 1, 1, 1]


@pytest.mark.parametrize(
    "flags",
    [
        ["-DSPACE=local"],
        ["-D", "SPACE=local"],
        ["-DSPACE=global", "-USPACE", "-D", "SPACE=AS(local)", "-DAS(x)=__##x"],
        ["-include", "defs/space.h"],
        ["-includedefs/space.h"],
        ["-Idefs", "-include", "space.h"],
        ["-I", "defs", "-include", "space.h"],
        ["-cl-fast-relaxed-math", "-cl-mad-enable", "-w", "-Werror", "-g", "-O3", "-DSPACE=local", "-cl-std=cl1.2"],
        ["-cl-mad-enable -D SPACE=local -Werror"],
    ],
)
def test_compiler_options_before_and_after_the_path(project, flags):
    project.write({"k.cl": SPACED, "defs/space.h": "#define SPACE local\n"})
    assert project.places("k.cl") == []
    assert project.places(*flags, "k.cl") == project.places("k.cl", *flags) == ["k.cl:2:14"]


@pytest.mark.parametrize(
    ("flags", "standards", "errors"),
    [
        ([], ["CL1.2"], 1),
        (["--std", "cl2.0"], ["CL2.0"], 0),
        (["-cl-std=CL2.0"], ["CL2.0"], 0),
        (["-cl-std", "CL2.0", "-cl-std=CL1.1"], ["CL1.1"], 1),
        (["--std=CL3.0-MIN", "-cl-std=CL2.0"], ["CL3.0-min"], 1),
        (["--std", "CL3.0", "-Xclang", "-cl-ext=-__opencl_c_generic_address_space"], ["CL3.0"], 1),
    ],
)
def test_choice_of_standard(project, flags, standards, errors):
    project.write({"k.cl": project.FAULTY})
    summary = project.report(*flags)["summary"]
    assert (summary["standards"], summary["errors"]) == (standards, errors)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["check", "absent.cl"], "absent.cl: No such file or directory"),
        (["check", "--std", "CL2"], "unknown standard 'CL2'; the nearest valid one is 'CL2.0'"),
        (["check", "--target", "nvptx"], "'nvptx64'"),
        (["check", "--select", "pointer-convertion"], "'pointer-conversion'"),
        (["check", "--select", ""], "names no rule"),
        (["check", "--formt=json"], "unknown flag '--formt'; the nearest valid one is '--format'"),
        (["check", "-fix"], "'--fix'"),
        (["check", "--format", "jsn"], "'json'"),
        (["check", ""], "a path is empty"),
        (["check", "-D"], "-D needs a value"),
        (["check", "-D1=2"], "does not define a macro"),
        (["check", "-j", "0"], "from 1 up"),
        (["check", "--fix", "--diff"], "not allowed with"),
        (["check", "--config", "absent.toml"], "absent.toml: No such file"),
        (["check", "--output", "k.cl"], "over the source file"),
        (["check", "--output", "absent/report.txt"], "absent/report.txt: No such file"),
        (["check", "--stdin-filename", "k.cl", "k.cl"], "not among the paths"),
        (["spaces", "--std", "CL9"], "unknown standard"),
        (["chek"], "invalid choice"),
        ([], "COMMAND"),
    ],
)
def test_bad_usage_is_one_line_and_exit_2(project, words, complaint):
    project.write({"k.cl": project.CLEAN})
    status, out, err = project.run(*words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert complaint in err
    assert project.read("k.cl") == project.CLEAN


def test_a_missing_path_does_not_stop_the_others(project):
    project.write({"k.cl": project.FAULTY})
    assert project.check("absent.cl", "k.cl").status == 2
    report = project.report("absent.cl", "k.cl")
    assert report["summary"]["errors"] == 1
    assert report["failures"] == [{"file": "absent.cl", "reason": "No such file or directory"}]


def test_paths_between_flags_and_after_two_dashes(project):
    project.write(dict.fromkeys(["a.cl", "b.cl", "-Dashed.cl"], project.FAULTY))
    assert project.files("a.cl", "--strict", "b.cl", "--", "-Dashed.cl") == ["-Dashed.cl", "a.cl", "b.cl"]


def test_standard_input_stands_for_the_named_file(project):
    project.write({"src/k.cl": project.CLEAN, "src/space.h": "#define SPACE local\n"})
    assert project.places("-", stdin=project.FAULTY) == ["<stdin>:2:8"]
    text = '#include "space.h"\n' + SPACED
    assert project.places("-", "--stdin-filename", "src/k.cl", stdin=text) == ["src/k.cl:3:14"]


@pytest.mark.parametrize(
    ("flags", "rules"),
    [
        ([], ["pointer-conversion", "unknown-suppression"]),
        (["--select", "pointer-conversion"], ["pointer-conversion"]),
        (["--select", "suppression"], ["unknown-suppression"]),
        (["--ignore", "conversion"], ["unknown-suppression"]),
        (["--ignore", "conversion", "--ignore", "suppression"], []),
        (["--select", "all", "--ignore", "unknown-suppression"], ["pointer-conversion"]),
        (["--select", "pointer-conversion", "--ignore", "conversion"], ["pointer-conversion"]),
        (["--select", "conversion", "--ignore", "conversion"], []),
    ],
)
def test_the_narrowest_name_selects(project, flags, rules):
    project.write({"k.cl": project.FAULTY + "// asspace: ignore[nothing]\n"})
    assert project.rules(*flags) == rules


def test_opt_in_rules_need_selecting(project):
    project.write({"k.cl": "void f(global int a[4]) { a[0] = 1; }\n" + project.FAULTY})
    assert project.rules() == ["pointer-conversion"]
    opted, *rest = project.rules("--select", "all")
    assert rest == ["pointer-conversion"]
    assert project.rules("--select", "portability") == [opted]
    assert project.rules("--select", "default,portability") == [opted, *rest]


def test_checking_goes_on_past_an_ignored_capture_address(project):
    project.write({"k.cl": "kernel void k() {\n  int x = 0;\n  void (^b)(void) = ^{ constant int *p = &x; };\n}\n"})
    assert project.rules("--std", "CL2.0") == ["capture-address"]
    assert project.rules("--std", "CL2.0", "--ignore", "capture-address") == ["pointer-conversion"]


def test_version_and_help(project):
    assert project.run("--version") == (0, f"asspace {asspace.__version__}\n", "")
    status, out, _ = project.run("check", "--help")
    assert status == 0
    assert "-cl-ext=" in out
