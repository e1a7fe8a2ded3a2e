import re

import pytest

from asspace import rules
from asspace.cli import main
from asspace.dialects import STANDARDS


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def run(*words):
        assert main(list(words)) == 0
        return capsys.readouterr().out

    return run


def rows(output):
    return [line.split() for line in output.splitlines()]


@pytest.mark.parametrize("name", rules.names())
def test_explain_shows_all_of_a_rule(run, name):
    rule = rules.load(name)
    shown = "".join(run("explain", name).split())
    for text in (rule["summary"], rule["why"], rule["spec"], *rule["example"].values()):
        assert "".join(text.split()) in shown


def test_explain_lists_all_rules_or_a_family(run):
    def listed(*words):
        return set(re.findall(r"^  ([a-z-]+) +(?:error|warning) ", run("explain", *words), re.MULTILINE))

    assert listed() == set(rules.names())
    assert "pointer-conversion" in listed(rules.load("pointer-conversion")["family"]) < listed()


def test_explain_names_the_nearest_rule(capsys):
    assert main(["explain", "pointer-convertion"]) == 2
    assert "'pointer-conversion'" in capsys.readouterr().err


def test_spaces_draws_the_lattice_and_its_conversions(run):
    output = run("spaces", "--std", "cl2.0")
    assert "generic\n├── global\n│   ├── global_device\n│   └── global_host\n├── local\n└── private\nconstant" in output
    assert ["generic", "implicit", *["cast"] * 5, "-"] in rows(output)
    assert ["local", "implicit", "-", "-", "-", "implicit", "-", "-"] in rows(output)


def test_spaces_has_no_generic_where_the_standard_has_none(run):
    lattice = run("spaces", "--std", "CL3.0-min").partition("Numbers")[0]
    assert "points to private" in lattice and "generic" not in lattice


def test_spaces_gives_the_numbers_of_one_target_or_of_all(run):
    assert ["private", "5"] in rows(run("spaces", "--target", "amdgcn"))
    assert ["CUDA/HIP", "__constant__", "-", "-", "1", "4", "4"] in rows(run("spaces"))


@pytest.mark.parametrize("standard", STANDARDS)
def test_spaces_fits_a_terminal(run, standard):
    output = run("spaces", "--std", standard)
    assert output.startswith(standard) and "…" not in output
