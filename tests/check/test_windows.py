"""What differs on Windows, imitated: paths on several drives, and the number of pipes that can be waited for."""

import json
import ntpath
from types import SimpleNamespace

import pytest

from asspace.driver import pool
from asspace.report.fixes.verification import Change
from asspace.report.formats import diff
from asspace.workspace import paths, patterns, project


@pytest.fixture
def windows(monkeypatch):
    system = SimpleNamespace(path=ntpath, sep="\\", curdir=".", getcwd=lambda: r"C:\work\build")
    for module in (paths, patterns, project, diff):
        monkeypatch.setattr(module, "os", system)


@pytest.mark.parametrize(
    ("path", "name"),
    [
        (r"c:\work\src\k.cl", "../src/k.cl"),
        (r"D:\src\k.cl", "D:/src/k.cl"),
        (r"\\host\share\k.cl", "//host/share/k.cl"),
    ],
)
def test_a_name_leads_back_to_its_file(windows, path, name):
    assert paths.name_from(r"C:\work\build", path) == name
    assert ntpath.normpath(ntpath.join(r"C:\work\build", name)).lower() == path.lower()


@pytest.mark.parametrize(("pattern", "verdict"), [("*.cl", True), ("src/", True), ("/src/*.cl", None), ("*.h", None)])
def test_only_a_pattern_without_an_anchor_matches_on_another_drive(windows, pattern, verdict):
    assert patterns.Patterns(r"C:\work", [pattern]).match(r"D:\src\k.cl") is verdict


@pytest.mark.parametrize(
    ("files", "repository", "names"),
    [
        ([r"D:\p\a\k.cl", r"D:\p\b\k.cl"], None, ["a/k.cl", "b/k.cl"]),
        ([r"D:\p\a\k.cl"], r"D:\p", ["a/k.cl"]),
        ([r"D:\p\k.cl", r"C:\work\k.cl"], None, ["D:/p/k.cl", "k.cl"]),
        ([r"D:\p\k.cl", r"C:\work\src\k.cl"], r"C:\work", ["D:/p/k.cl", "src/k.cl"]),
    ],
)
def test_a_patch_starts_on_a_drive_that_has_its_files(windows, monkeypatch, files, repository, names):
    monkeypatch.setattr(
        diff, "repository_of", lambda folder: repository if folder.startswith(repository or "?") else None
    )
    lines = diff.patch([Change(file, "a\n", "b\n") for file in files])
    assert [line[6:-1] for line in lines if line.startswith("+++")] == names


def test_a_baseline_on_another_drive(project, monkeypatch, tmp_path):
    monkeypatch.setattr(paths, "on_one_drive", lambda *_: False)
    project.write({"k.cl": project.FAULTY})
    baseline = tmp_path / "baseline.json"
    project.check("--write-baseline", str(baseline))
    assert [entry["file"] for entry in json.loads(baseline.read_text())["findings"]] == [f"{project.root}/k.cl"]
    assert (project.check().status, project.check("--baseline", str(baseline)).status) == (1, 0)


def test_more_workers_than_can_be_waited_for(monkeypatch):
    wait, waited_for = pool.wait, set()

    def limited_wait(pipes, timeout=None):
        assert len(pipes) <= 2
        waited_for.update(pipes)
        return wait(pipes, timeout)

    monkeypatch.setattr(pool, "wait", limited_wait)
    monkeypatch.setattr(pool, "_PIPES_AT_ONCE", 2)
    workers = pool.Pool(str, 5, topic=int)
    assert sorted(workers.distribute(dict.fromkeys(range(20), 1))) == [(task, str(task)) for task in range(20)]
    workers.close()
    assert len(waited_for) == 5
