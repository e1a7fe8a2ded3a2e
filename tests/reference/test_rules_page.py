import runpy
from pathlib import Path

generator = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "generate_rules.py"))


def test_the_page_is_current():
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["page"](), "run python docs/generate_rules.py"


def test_c_in_prose_is_not_markdown():
    assert (
        generator["prose"]("__global T<int> *p and `__local int *q`") == r"\_\_global T\<int> \*p and `__local int *q`"
    )
