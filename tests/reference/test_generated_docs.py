import runpy
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
rules = runpy.run_path(str(DOCS / "generate_rules.py"))


def test_the_page_of_rules_is_current():
    assert (DOCS / "rules.md").read_text(encoding="utf-8") == rules["page"](), "run python docs/generate_rules.py"


def test_c_in_prose_is_not_markdown():
    assert rules["prose"]("__global T<int> *p, `__local int *q`") == r"\_\_global T\<int> \*p, `__local int *q`"


def test_the_picture_of_the_terminal_is_current():
    terminal = runpy.run_path(str(DOCS / "generate_terminal.py"))
    picture = terminal["picture"](terminal["terminal_lines"]())
    assert (DOCS / "terminal.svg").read_text(encoding="utf-8") == picture, "run python docs/generate_terminal.py"
