"""Faulty kernels, whose lines that end in `// BUG` are reported, and their correct twins. None was compiled."""

from pathlib import Path

import pytest

from asspace import check_source

CASES = Path(__file__).parent / "cases"


def check(path, std="metal"):
    return check_source(path.read_text(), std=std)


@pytest.mark.parametrize("twin", sorted(CASES.glob("*.ok.metal")), ids=lambda path: path.name)
def test_a_fault_is_reported_and_its_twin_is_clean(twin):
    faulty = twin.with_name(twin.name.replace(".ok.", "."))
    marked = {number for number, line in enumerate(faulty.read_text().splitlines(), 1) if "// BUG" in line}
    (found,) = check(faulty).diagnostics
    assert marked <= {found.line, *(note.line for note in found.notes)}
    assert check(twin).diagnostics == []
    assert check(twin, "metal4.1").diagnostics == []


@pytest.mark.parametrize(
    ("name", "rules"), [("row_sum.metal", []), ("rotate_faulty.metal", ["fence-flags", "no-matching-overload"])]
)
def test_samples(name, rules):
    report = check(Path(__file__).parents[2] / "samples" / name)
    assert ([each.rule for each in report.diagnostics], report.unchecked) == (rules, [])
