"""Which rules are reported, and how severely.

A rule is named by itself, by its family, by `default` or by `all`; the narrowest name decides. A rule's file is read
only when the answer depends on it.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from asspace import rules
from asspace.model.diagnostics import Severity
from asspace.workspace.errors import UsageError, unknown

_GROUPS = ("default", "all")


class Choice(NamedTuple):
    """The `select` and `ignore` of one layer of settings. A `select` discards the earlier layers' choices."""

    select: frozenset[str] | None = None
    ignore: frozenset[str] = frozenset()


def families() -> list[str]:
    return sorted({rules.load(rule)["family"] for rule in rules.names()})


def rule_name(name: str) -> str:
    """Returns the name if it is a rule, a family, `default` or `all`, and raises a `UsageError` otherwise."""
    if name in _GROUPS or name in rules.names() or name in families():
        return name
    raise UsageError(unknown("rule or family", name, [*rules.names(), *families(), *_GROUPS]))


def choose(select: Iterable[str] | None, ignore: Iterable[str]) -> tuple[Choice, ...]:
    choice = Choice(None if select is None else frozenset(map(rule_name, select)), frozenset(map(rule_name, ignore)))
    return () if choice == Choice() else (choice,)


def names_for(rule: str, among: Collection[str]) -> Iterator[str]:
    """The names that stand for a rule, narrowest first."""
    if rule in among:
        yield rule
    if any(name != "all" and name not in rules.names() for name in among):
        entry = rules.load(rule)
        if entry["family"] in among:
            yield entry["family"]
        if entry["default"] and "default" in among:
            yield "default"
    if "all" in among:
        yield "all"


def turned_off(rule: str, choices: tuple[Choice, ...]) -> bool | None:
    """Whether the settings turn a rule off, the last layer first. None leaves it to the rule's default."""
    for select, ignore in reversed(choices):
        if name := next(names_for(rule, ignore.union(select or ())), None):
            return name in ignore
        if select is not None:
            return True
    return None


def is_selected(rule: str, choices: tuple[Choice, ...]) -> bool:
    off = turned_off(rule, choices)
    return bool(rules.load(rule)["default"]) if off is None else not off


def severity_of(rule: str, usual: Severity, severities: tuple[tuple[str, Severity], ...]) -> Severity:
    by_name = dict(severities)
    return next((by_name[name] for name in names_for(rule, by_name)), usual)
