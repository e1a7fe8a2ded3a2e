"""Runs the manual's pages on the command and the API, each from top to bottom in an empty repository.

A block whose first line is a comment with a file's name is that file. A `console` block is commands, each followed by
exactly what it prints.
"""

import re
import shlex
from pathlib import Path

import pytest

from asspace.cli.parser import _check_parser
from asspace.workspace.config_schema import Configuration

DOCS = Path(__file__).parents[2] / "docs"


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "name", ["usage.md", "findings.md", "adopting.md", "branches.md", "configuration.md", "api.md"]
)
def test_examples(project, name):
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)
    assert blocks
    for language, text in blocks:
        if language == "console":
            for command, shown in re.findall(r"^\$ asspace (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                _, out, err = project.run(*shlex.split(command))
                assert out + err == shown, command
        elif language == "python":
            exec(text, names := {})
            for test in (value for key, value in names.items() if key.startswith("test_")):
                test()
        else:
            project.write({re.match(r"(?://|#) (\S+)\n", text)[1]: text})


def test_every_flag_and_key_is_described():
    flags = [flag for flag in _check_parser()._option_string_actions if flag.startswith("--") and flag != "--help"]
    assert [flag for flag in flags if f"`{flag}" not in page("usage.md")] == []
    assert [
        key for key in Configuration.model_json_schema()["properties"] if f"`{key}`" not in page("configuration.md")
    ] == []


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", sorted([*DOCS.glob("*.md"), *DOCS.parent.glob("*.md")]), ids=lambda path: path.name)
def test_every_link_leads_to_a_file_and_its_heading(path):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
    broken = []
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", prose):
        target = path.parent / (file or path.name)
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{file}#{anchor}")
    assert broken == []


def test_the_modules_that_the_architecture_names_exist():
    files = [
        path.as_posix() for top in ("asspace", "docs", "rules", "tests") for path in (DOCS.parent / top).rglob("*")
    ]
    named = re.findall(r"`([\w/]+\.(?:py|txt)|[\w/]+/)`", page("architecture.md"))
    packages = {"asspace/", "docs/", "tests/"}
    assert [
        name for name in set(named) - packages if not any(file.endswith(f"/{name}".rstrip("/")) for file in files)
    ] == []
