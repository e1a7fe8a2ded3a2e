"""Writes docs/rules.md from the catalogue in rules/. Run it after any change there: python docs/generate_rules.py"""

import re
import textwrap
from pathlib import Path

from asspace import rules
from asspace.rules.schema import Rule

PAGE = Path(__file__).with_name("rules.md")
INTRODUCTION = """\
<!-- Generated from rules/ by `python docs/generate_rules.py`. -->
# Rules

`asspace explain RULE` shows the same text on a terminal. `--select` and `--ignore` take the names of rules and of
families; `--select all` includes the opt-in rules. A rule with origin `clang` reports a Clang diagnostic, with the same
message, line and column. A rule with origin `asspace` reports code that compilers accept.
"""


def page() -> str:
    catalogue = {name: Rule.model_validate(rules.load(name)) for name in rules.names()}
    ordered = sorted(catalogue.items(), key=lambda entry: entry[1].family)
    table = ["| Family | Rule | Severity | Origin | Reports |", "|---|---|---|---|---|"]
    table += [row(name, rule) for name, rule in ordered]
    return "\n".join([INTRODUCTION, *table, "", *(section(name, rule) for name, rule in ordered)])


def row(name: str, rule: Rule) -> str:
    summary = prose(rule.summary).replace("|", r"\|")
    return f"| {rule.family} | [{name}](#{name}) | {severity(rule)} | {rule.origin} | {summary} |"


def section(name: str, rule: Rule) -> str:
    language = "cpp" if rule.example.std.startswith(("sycl", "clc++")) else "c"
    why = "\n\n".join(textwrap.fill(part, 120, break_on_hyphens=False) for part in prose(rule.why).split("\n\n"))
    return f"""\
## {name}

{prose(rule.summary)}.

{why}

Faulty, with `--std {rule.example.std}`:

```{language}
{rule.example.faulty.rstrip()}
```

Correct:

```{language}
{rule.example.correct.rstrip()}
```

Specification: {prose(rule.spec)}
"""


def severity(rule: Rule) -> str:
    return rule.severity if rule.default else f"{rule.severity}, opt-in"


def prose(text: str) -> str:
    """Outside backquotes, the `*`, `__` and `<` of C are not Markdown."""
    return re.sub(r"(`[^`]*`)|[*<]|\b__", lambda match: match[1] or "".join(f"\\{c}" for c in match[0]), text.strip())


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
