"""A file has the same findings in a folder, named and in an editor, and naming it shows all that an edit to it causes.

`ASSPACE_EXAMPLES` and `ASSPACE_SEED` choose other projects for the property.
"""

import os
import subprocess
from random import Random

import pytest
from pygls.workspace import PositionCodec

import asspace
from asspace.lsp.buffers import Buffers
from check.related_files import generators

FIRST_SEED = int(os.environ.get("ASSPACE_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("ASSPACE_EXAMPLES", "12")))


def worst(findings):
    """A finding that is an error for one program is an error."""
    findings = set(findings)
    return {each for each in findings if each[-1] == "error" or (*each[:-1], "error") not in findings}


def findings(*paths):
    diagnostics = asspace.check_paths(paths, cache=False).diagnostics
    return worst((each.file, each.line, each.column, each.rule, each.severity) for each in diagnostics)


def in_editor(buffers, project, name):
    file, codec = str(project.root / name), PositionCodec()
    buffers.edit(file, f"file://{file}", project.read(name), "")
    buffers.check(file, codec)
    while buffers.has_previews:
        buffers.complete_previews(codec)
    shown = [mark.diagnostic for mark in buffers.marks(file)]
    buffers.close(file)
    own = (each for each in shown if each.code and not each.message.startswith("in "))
    return worst(
        (name, each.range.start.line + 1, each.range.start.character + 1, each.code, each.severity.name.lower())
        for each in own
    )


def commit():
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Start"]):
        subprocess.run(["git", *command], check=True, capture_output=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_way_to_reach_a_file_gives_one_answer(project, seed):
    random = Random(seed)
    texts = generators(random)
    project.write({name: text(random) for name, text in texts.items()})
    commit()
    everything, buffers = findings("."), Buffers()
    named = {name: findings(name) for name in texts}
    assert worst(set().union(*named.values())) == everything
    for name in texts:
        own = {each for each in everything if each[0] == name}
        assert {each for each in named[name] if each[0] == name} == own
        assert in_editor(buffers, project, name) == own
    for folder in {os.path.dirname(name) + "/" for name in texts}:
        inside = {each for each in everything if each[0].startswith(folder)}
        assert {each for each in findings(folder) if each[0].startswith(folder)} == inside
    for name in random.sample(sorted(texts), min(4, len(texts))):
        old = project.read(name)
        project.write({name: texts[name](random)})
        # An edit that leaves a warning where there was an error adds nothing.
        assert worst(findings(".") | everything) - everything <= findings(name), name
        project.write({name: old})


HELPER = "float first(SPACE float *p) {\n#ifdef FAST\n  global float *q = p;\n#endif\n  return p[0];\n}\n"


def includer(space, filler=""):
    return f'#define SPACE {space}\n#include "load.h"\nkernel void k() {{\n{filler}}}\n'


@pytest.mark.parametrize("large", [False, True])
def test_a_header_s_branch_is_checked_with_the_macros_of_each_includer(project, monkeypatch, large):
    if large:
        monkeypatch.setattr("asspace.driver.exploration.LARGE_PROGRAM", 1)
    project.write({"load.h": HELPER, "a.cl": includer("global"), "b.cl": includer("local", "  int longer;\n")})
    assert findings(".") == findings("b.cl") == findings("load.h") == {("load.h", 3, 17, "pointer-conversion", "error")}


def test_a_folder_takes_its_context_from_the_project_and_reports_only_itself(project):
    faulty = includer("local", "  global int *g; int *p = g;\n")
    project.write({"include/load.h": HELPER, "src/k.cl": faulty, "src/other.cl": project.FAULTY})
    report = project.report("include")
    assert [each["file"] for each in report["diagnostics"]] == ["include/load.h"]
    assert report["summary"]["kernel_lines"] == 4


def test_a_header_of_the_same_name_elsewhere_brings_in_nothing(project):
    project.write({"a/load.h": "", "b/load.h": HELPER, "b/k.cl": includer("local")})
    assert findings("a/load.h") == set()


def test_an_option_that_was_taken_away_shows_when_its_file_is_named(project):
    project.write({"options.h": '#define OPTIONS "-cl-std=CL2.0"\n', "k.cl": project.FAULTY})
    commit()
    assert findings(".") == set()
    project.write({"options.h": '#define OPTIONS ""\n'})
    assert findings("options.h") == findings(".") != set()


@pytest.mark.parametrize("path", ["src", "src/k.cl", "src/u.h"])
def test_a_mistake_in_an_unrelated_configuration_stops_nothing(project, path):
    project.write({"src/k.cl": "kernel void k() { helper(); }\n", "src/u.h": "", "tests/asspace.toml": "defines = 1"})
    project.write({"tests/a.py": "x = 1\n", "tests/library.cl": "void helper() {}\n"})
    assert (project.check(path).status, project.check("tests").status) == (0, 2)
