"""A project as each release left it: its configuration, and the baseline that the release wrote for it."""

import json
import shutil
from pathlib import Path

import pytest

from asspace import check_paths


@pytest.fixture(params=sorted(Path(__file__).parent.glob("release-*")), ids=lambda folder: folder.name)
def project(request, tmp_path, monkeypatch):
    root = shutil.copytree(request.param, tmp_path / "project")
    (root / ".git").mkdir()
    monkeypatch.chdir(root)
    return root


def test_the_baseline_still_covers_every_finding(project):
    entries = json.loads((project / "baseline.json").read_text())["findings"]
    report = check_paths(".", cache=False)
    assert (report.diagnostics, report.unchecked, report.failures) == ([], [], [])
    assert (report.summary.baselined, report.summary.suppressed) == (len(entries), 1)


def test_the_configuration_still_gives_the_findings_of_the_baseline(project):
    baseline = json.loads((project / "baseline.json").read_text())
    (project / "baseline.json").write_text(json.dumps(baseline | {"findings": []}))
    report = check_paths(".", cache=False)
    assert sorted((found.file, found.rule) for found in report.diagnostics) == [
        (entry["file"], entry["rule"]) for entry in baseline["findings"]
    ]
    assert [found.severity for found in report.diagnostics if found.rule == "fence-flags"] == ["error"]
    assert report.summary.standards == ["CL1.2", "CL3.0-min"]
