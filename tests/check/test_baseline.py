import json
from pathlib import Path

import pytest

KNOWN = ("--baseline", "ci/known.json")


@pytest.fixture(autouse=True)
def adopted(project):
    project.write({"a.cl": project.FAULTY, "b.cl": project.FAULTY, "ci/known.json": ""})
    assert project.check("--write-baseline", "ci/known.json") == (0, "", "Wrote 2 findings to ci/known.json.\n")


def test_the_stored_form(project):
    assert json.loads(project.read("ci/known.json")) == {
        "version": 1,
        "findings": [
            {"file": f"../{name}.cl", "rule": "pointer-conversion", "code": "int*p=g;", "count": 1, "functions": ["k"]}
            for name in "ab"
        ],
    }


def test_known_findings_survive_moves_and_reformatting(project, monkeypatch):
    project.write({"a.cl": "\ufeff// Licence\r\n\r\n" + project.FAULTY.replace("  int *p = g;", "\tint* p = g; // ?")})
    status, out, _ = project.check(*KNOWN, "--std", "CL1.1,CL3.0-min")
    assert status == 0
    assert "(2 in the baseline)" in out
    monkeypatch.chdir("ci")
    assert project.check("..", "--baseline", "known.json").status == 0


def test_new_findings_show_even_on_an_equal_line(project):
    project.write({"a.cl": project.FAULTY + project.FAULTY.replace(" k(", " again("), "c.cl": project.FAULTY})
    assert project.places(*KNOWN) == ["a.cl:6:8", "c.cl:2:8"]


def test_a_copy_above_a_known_line_is_the_one_that_is_reported(project):
    project.write({"a.cl": project.FAULTY.replace(" k(", " again(") + project.FAULTY})
    assert project.places(*KNOWN) == ["a.cl:2:8"]


def test_a_known_finding_survives_the_renaming_of_its_function(project):
    project.write({"a.cl": project.FAULTY.replace(" k(", " renamed(")})
    assert project.places(*KNOWN) == []


def test_writing_for_some_files_keeps_the_others(project):
    project.write({"a.cl": project.CLEAN, "asspace.toml": 'baseline = "ci/known.json"'})
    project.check("a.cl", "--write-baseline", "ci/known.json")
    project.write({"a.cl": project.FAULTY})
    assert project.files() == ["a.cl"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [("[]", "not a baseline"), ("<<<<<<< HEAD", "not JSON"), ('{"version": 2, "findings": []}', "upgrade")],
)
@pytest.mark.parametrize("flag", ["--baseline", "--write-baseline"])
def test_another_file_is_neither_used_nor_overwritten(project, flag, text, complaint):
    project.write({"other.json": text})
    status, _, err = project.check(flag, "other.json")
    assert status == 2
    assert complaint in err
    assert project.read("other.json") == text


def recorded(project):
    return [entry["file"] for entry in json.loads(project.read("ci/known.json"))["findings"]]


@pytest.mark.parametrize("paths", [["."], ["b.cl"], ["a.cl", "b.cl"]])
def test_writing_drops_the_entries_of_a_deleted_file(project, paths):
    Path("a.cl").unlink()
    assert project.check(*paths, "--write-baseline", "ci/known.json").status == 0
    assert recorded(project) == ["../b.cl"]


@pytest.mark.parametrize("replace", [Path.mkdir, lambda path: path.symlink_to("b.cl")])
def test_writing_drops_the_entries_of_a_file_whose_name_was_taken(project, replace):
    Path("a.cl").unlink()
    replace(Path("a.cl"))
    project.check("--write-baseline", "ci/known.json")
    assert recorded(project) == ["../b.cl"]


def test_a_misspelt_path_writes_nothing(project):
    Path("a.cl").unlink()
    assert project.check("c.cl", "--write-baseline", "ci/known.json").status == 2
    assert recorded(project) == ["../a.cl", "../b.cl"]


def test_a_run_counts_the_entries_that_it_knows_to_match_nothing(project):
    def stale(*words):
        return project.report(*KNOWN, *words)["summary"]["stale_baseline_entries"]

    assert stale() == 0
    project.write({"a.cl": project.CLEAN})
    assert (stale(), stale("b.cl"), stale("--ignore", "conversion")) == (1, 0, 0)
    status, out, _ = project.check(*KNOWN, "--strict")
    assert status == 0 and "1 baseline entry matches nothing" in out
    Path("b.cl").unlink()
    assert (stale(), stale("a.cl")) == (2, 2)
