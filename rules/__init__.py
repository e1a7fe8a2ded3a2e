"""The catalogue: one TOML file for each rule, and the only home of a rule's wording.

A file is read when its rule fires or is explained. `schema` states the shape that the files have. With
`more_notes_from`, a rule also has the notes of another, unless it has its own under the same key.
"""

import os
from functools import cache
from typing import Any

_FOLDER = os.path.dirname(__file__)


@cache
def names() -> tuple[str, ...]:
    return tuple(sorted(file.removesuffix(".toml") for file in os.listdir(_FOLDER) if file.endswith(".toml")))


@cache
def load(name: str) -> dict[str, Any]:
    import tomllib

    with open(os.path.join(_FOLDER, f"{name}.toml"), "rb") as file:
        rule = tomllib.load(file)
    if lender := rule.pop("more_notes_from", None):
        rule["notes"] = load(lender)["notes"] | rule.get("notes", {})
    return rule
