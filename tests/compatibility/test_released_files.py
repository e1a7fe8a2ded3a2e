"""A project as each release left it: its configuration, its suppressions, and the baseline that the release wrote."""

import json
import shutil
from pathlib import Path

import pytest

from asspace import check_paths

STANDARDS = {"0.1.0": ["CL1.2", "CL3.0-min"], "0.2.0": ["CL1.2", "CL3.0-min", "sycl", "cuda"]}
SUPPRESSED = {"0.1.0": ["pointer-conversion"], "0.2.0": ["local-race", "divergent-barrier"]}


@pytest.fixture(
    params=sorted(folder.name.removeprefix("release-") for folder in Path(__file__).parent.glob("release-*"))
)
def release(request):
    return request.param


@pytest.fixture
def project(release, tmp_path, monkeypatch):
    root = shutil.copytree(Path(__file__).with_name(f"release-{release}"), tmp_path / "project")
    (root / ".git").mkdir()
    monkeypatch.chdir(root)
    return root


def test_the_baseline_still_covers_every_finding(project, release):
    entries = json.loads((project / "baseline.json").read_text())["findings"]
    report = check_paths(".", cache=False)
    assert (report.diagnostics, report.unchecked, report.failures) == ([], [], [])
    assert (report.summary.baselined, report.summary.suppressed) == (len(entries), len(SUPPRESSED[release]))
    assert report.summary.stale_baseline_entries == 0


def test_the_configuration_still_gives_the_findings_of_the_baseline(project, release):
    baseline = json.loads((project / "baseline.json").read_text())
    (project / "baseline.json").write_text(json.dumps(baseline | {"findings": []}))
    report = check_paths(".", cache=False)
    assert sorted((found.file, found.rule) for found in report.diagnostics) == [
        (entry["file"], entry["rule"]) for entry in baseline["findings"]
    ]
    assert [found.severity for found in report.diagnostics if found.rule == "fence-flags"] == ["error"]
    assert report.summary.standards == STANDARDS[release]
    assert all(found.severity == "warning" for found in report.diagnostics if found.rule == "mismatched-free")


def test_the_suppressions_are_what_silences_their_findings(project, release):
    for kernel in project.glob("kernels/*.cl"):
        kernel.write_text(kernel.read_text().replace("asspace: ignore", ""))
    assert [found.rule for found in check_paths(".", cache=False).diagnostics] == SUPPRESSED[release]
