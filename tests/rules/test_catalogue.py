import shutil

import pytest

from asspace import check_source, rules
from asspace.rules.schema import Rule
from support import clang

PAST = {"capture-address-cast": "capture-address"}
"""Rules that speak only where another, which Clang has, is ignored."""
COMPILED = [
    name
    for name in rules.names()
    if name not in PAST and rules.load(name)["family"] != "suppression"
    if rules.load(name)["example"]["std"] != "sycl"
]


@pytest.mark.parametrize("name", rules.names())
def test_a_rule_fires_on_its_faulty_example_and_not_on_its_correct_one(name):
    example = Rule.model_validate(rules.load(name)).example
    faulty, correct = (
        check_source(text, std=example.std, select="all", ignore=PAST.get(name, ()), isolated=True)
        for text in (example.faulty, example.correct)
    )
    assert name in {found.rule for found in faulty.diagnostics}
    assert (correct.diagnostics, correct.unchecked) == ([], [])


@pytest.mark.skipif(not shutil.which(clang.CLANG), reason="needs Clang")
@pytest.mark.parametrize("name", COMPILED)
def test_clang_objects_to_exactly_the_examples_of_its_own_rules(name, tmp_path):
    rule = Rule.model_validate(rules.load(name))
    said = {}
    for kind in ("faulty", "correct"):
        (tmp_path / kind).write_text(getattr(rule.example, kind))
        said[kind] = clang.diagnostics(tmp_path / kind, rule.example.std.replace("auto", "CL1.2"))
    assert not said["correct"]
    assert bool(said["faulty"]) == (rule.origin == "clang")
