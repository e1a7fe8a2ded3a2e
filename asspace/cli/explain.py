"""`asspace explain`: the catalogue of rules as a list, or one rule in full."""

import argparse
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from asspace import rules
from asspace.workspace.errors import UsageError, unknown


def run(arguments: argparse.Namespace) -> int:
    console = Console(markup=False, highlight=False, emoji=False)
    catalogue = {name: rules.load(name) for name in rules.names()}
    families = sorted({rule["family"] for rule in catalogue.values()})
    wanted = arguments.rule
    if wanted in catalogue:
        _show(console, wanted, catalogue[wanted])
    elif wanted is None or wanted in families:
        _list(console, catalogue, [wanted] if wanted else families)
    else:
        raise UsageError(unknown("rule", wanted, [*catalogue, *families]))
    return 0


def _list(console: Console, catalogue: dict[str, dict[str, Any]], families: list[str]) -> None:
    for family in families:
        table = Table.grid(padding=(0, 2))
        table.add_column(style="cyan", width=max(map(len, catalogue)))
        table.add_column(width=len("warning"))
        for name, rule in catalogue.items():
            if rule["family"] == family:
                table.add_row(name, rule["severity"], rule["summary"] + ("" if rule["default"] else " (opt-in)"))
        console.print(Text(family, "bold"), Padding.indent(table, 2), "", sep="\n")
    console.print("'asspace explain RULE' gives the reason, examples and the section of the specification.")


def _show(console: Console, name: str, rule: dict[str, Any]) -> None:
    origin = "in Clang's words" if rule["origin"] == "clang" else "beyond what Clang reports"
    selection = "on by default" if rule["default"] else f"opt in with --select {name}"
    console.print(Text.assemble((name, "bold cyan"), f": {rule['summary']}"))
    console.print(f"Family {rule['family']}; {rule['severity']}; {origin}; {selection}\n")
    console.print(rule["why"].strip())
    example = rule["example"]
    for title, colour, code in (("Faulty", "red", example["faulty"]), ("Correct", "green", example["correct"])):
        console.print(f"\n{title} (--std {example['std']}):\n", style=f"bold {colour}")
        indented = "".join(f"  {line}\n" for line in code.splitlines())
        console.print(Syntax("", "cpp", theme="ansi_dark").highlight(indented), soft_wrap=True, end="")
    console.print(f"\nSpecification: {rule['spec']}")
