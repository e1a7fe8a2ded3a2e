"""Agreement with Git on ignored files, with compilers on options and includes, and with GitHub on SARIF."""

import json
import os
import shutil
import subprocess

import pytest

KERNELS = ["k.cl", "src/deep/k.cl", "src/k.cl"]
WITH_MACRO = "kernel void k(global int *g) { AS int *p = g; }\n"


@pytest.fixture
def git(project, monkeypatch):
    if not shutil.which("git"):
        pytest.skip("needs git")
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(project.root.parent / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    subprocess.run(["git", "init", "-q"], check=True)
    project.write(dict.fromkeys(KERNELS, project.FAULTY))
    return lambda *words: subprocess.run(["git", *words], check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    "patterns", ["*\n!*/\n!*.cl", "src/**\n!src/k.cl", "/*\n!/src", "src/\n!src/k.cl", "*\n!*.cl", "deep/", "/k.cl"]
)
def test_the_files_found_are_those_that_git_lists(project, git, monkeypatch, patterns):
    project.write({".gitignore": patterns})
    listed = git("ls-files", "--others", "--exclude-standard", "*.cl").split()
    assert project.files(".") == listed
    # Without Git, a `!` pattern brings a file back even from an ignored folder.
    monkeypatch.setenv("PATH", "")
    assert set(project.files(".")) >= set(listed) if "!" in patterns else project.files(".") == listed


def test_a_tracked_file_is_checked_though_a_pattern_matches_it(project, git):
    project.write({".gitignore": "src/\n"})
    git("add", "--force", "src/deep/k.cl")
    assert project.files(".") == ["k.cl", "src/deep/k.cl"]


@pytest.mark.parametrize("file", [".git/info/exclude", "../excludes"])
def test_the_user_s_own_excludes_count(project, git, file):
    git("config", "--global", "core.excludesFile", str(project.root.parent / "excludes"))
    project.write({file: "src/\n"})
    assert project.files(".") == ["k.cl"]


@pytest.mark.parametrize("path", ["src", "src/deep", "src/deep/k.cl"])
def test_an_ignored_path_is_checked_when_named(project, git, path):
    project.write({".gitignore": "src/\n"})
    assert project.files(path) == [name for name in KERNELS if name.startswith(path)]


def test_a_nested_repository_answers_for_itself(project, git):
    git("init", "-q", "src")
    project.write({"src/.git/info/exclude": "deep/\n"})
    assert project.files(".") == ["k.cl", "src/k.cl"]


@pytest.mark.parametrize(
    ("options", "standard", "errors"),
    [
        ("-DAS=__local -w", "CL1.2", 1),
        ("-D AS=__global -g", "CL1.2", 0),
        (" -DAS=__local", "CL1.2", 1),
        ("-cl-std=CL2.0 -DAS=__generic -w", "CL2.0", 0),
        ("-cl-std=CL3.1 -DAS=__local", "CL3.0", 1),
        ("-x clc++ -DAS=__local", "clc++1.0", 1),
        (r"-I sdk\include -include space.h", "CL1.2", 1),
        (r'-I "my sdk\include" -include space.h', "CL1.2", 1),
    ],
)
def test_a_pasted_option_string(project, options, standard, errors):
    project.write({"k.cl": WITH_MACRO} | {f"{sdk}/include/space.h": "#define AS local\n" for sdk in ("sdk", "my sdk")})
    as_argument = project.report("k.cl", options)
    project.write({"asspace.toml": f"options = '{options}'"})
    for report in (as_argument, project.report("k.cl")):
        assert (report["summary"]["standards"], report["summary"]["errors"]) == ([standard], errors)
        assert report["unchecked"] == []


def test_the_checkout_s_own_name_plays_no_part_in_finding_an_include(project):
    header = f"{project.root.name}/core/t.h"
    project.write({"core/t.h": "", f"include/{header}": "#define AS local\n"})
    project.write({"k.cl": f"#include <{header}>\n{WITH_MACRO}"})
    assert project.files("k.cl") == ["k.cl"]


def test_each_related_location_in_sarif_is_physical(project):
    project.write({"k.cl": project.FAULTY})
    (result,) = json.loads(project.check("--format", "sarif").out)["runs"][0]["results"]
    assert {"physicalLocation" in place for place in result["relatedLocations"]} == {True}
