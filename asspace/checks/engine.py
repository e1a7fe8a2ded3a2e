"""The rule engine: it hands each site to the checks of its type, and words their findings from the catalogue."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from asspace import rules
from asspace.model.diagnostics import DiagnosticNote, Span, StoredDiagnostic, SuggestedFix, TextEdit
from asspace.model.dialects import Dialect, Language
from asspace.model.sites import Site
from asspace.model.spelling import quote_types
from asspace.model.tokens import Token


class Remark(NamedTuple):
    """A note on a finding: a key of its rule's `notes`, with a place and arguments."""

    key: str
    span: Span | None = None
    arguments: Mapping[str, object] = {}
    trace: bool = False


class Repair(NamedTuple):
    """A fix for a finding, titled by a key of its rule's `notes`."""

    key: str
    edits: Callable[[], Sequence[TextEdit]]
    """Makes the edits once the whole part has been judged. If it returns none, there is no fix."""
    arguments: Mapping[str, object] = {}
    adds_statement: bool = False


class Finding:
    """A rule's verdict on a site: a key of the rule's `messages`, and the arguments of that template.

    `voids` says that a compiler drops the construct: the site's later checks do not run, and the front end
    is told to stay silent about what depends on it.
    """

    def __init__(
        self,
        rule: str,
        key: str,
        at: Token | Span,
        /,
        *,
        voids: bool = False,
        remarks: Sequence[Remark] = (),
        repair: Repair | None = None,
        **arguments: object,
    ) -> None:
        self.rule, self.key, self.at = rule, key, at
        self.voids, self.remarks, self.repair, self.arguments = voids, remarks, repair, arguments


_SiteT = TypeVar("_SiteT", bound=Site)
Check = Callable[[_SiteT, Dialect], Iterator[Finding]]

_REGISTERED: list[tuple[tuple[object, ...], type, Collection[str] | None, Check[Any]]] = []


def check(
    site: type[_SiteT], languages: Collection[str] | None = None, *, late: bool = False
) -> Callable[[Check[_SiteT]], Check[_SiteT]]:
    """Registers a check, by default for every language.

    A site's checks run by package, a package's `late` ones last, then by module and line.
    """

    def register(function: Check[_SiteT]) -> Check[_SiteT]:
        package, _, module = function.__module__.rpartition(".")
        _REGISTERED.append(((package, late, module), site, languages, function))
        return function

    return register


@cache
def _checks(language: Language) -> dict[type, list[Check[Any]]]:
    for package in ("clang", "own", *(("cxx",) if language.is_cxx else ())):
        import_module(f"asspace.checks.{package}")
    by_site: dict[type, list[Check[Any]]] = {}
    for _, site, languages, function in sorted(_REGISTERED, key=lambda entry: entry[0]):
        if languages is None or language.name in languages:
            by_site.setdefault(site, []).append(function)
    return by_site


class Engine:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._checks = _checks(dialect.language)
        self._findings: list[Finding] = []

    def judge(self, site: Site) -> bool:
        """Runs a site's checks and keeps their findings. Returns False if one of them voids the construct."""
        for function in self._checks.get(type(site), ()):
            for finding in function(site, self._dialect):
                self._findings.append(finding)
                if finding.voids:
                    return False
        return True

    def diagnose(self, site: Site) -> list[StoredDiagnostic]:
        """Checks one site and returns its diagnostics at once, without adding them to those of `take`."""
        checks = self._checks.get(type(site), ())
        return [self._word(finding) for function in checks for finding in function(site, self._dialect)]

    def take(self) -> list[StoredDiagnostic]:
        """The diagnostics of the sites judged since the last call."""
        findings, self._findings = self._findings, []
        return [self._word(finding) for finding in findings]

    def _word(self, finding: Finding) -> StoredDiagnostic:
        rule = rules.load(finding.rule)
        message = rule["messages"][finding.key]
        at = finding.at
        span, backtrace = (at, ()) if isinstance(at, Span) else (at.span(), at.backtrace())
        notes = tuple(
            DiagnosticNote(self._fill(rule["notes"][key], arguments), place, "trace" if trace else "")
            for key, place, arguments, trace in finding.remarks
        )
        fixes: tuple[SuggestedFix, ...] = ()
        if (repair := finding.repair) and (edits := repair.edits()):
            title = self._fill(rule["notes"][repair.key], repair.arguments)
            fixes = (SuggestedFix(title, tuple(edits), repair.adds_statement),)
        severity = message.get("severity", rule["severity"])
        text = self._fill(message["text"], finding.arguments)
        return StoredDiagnostic(finding.rule, severity, rule["origin"], text, span, backtrace + notes, fixes)

    def _fill(self, template: str, arguments: Mapping[str, object]) -> str:
        """Fills in a message. Types are quoted in the template's order, since Clang says `aka` only the first time."""
        ordered = sorted(arguments.items(), key=lambda item: template.find(f"{{{item[0]}}}"))
        return template.format_map(quote_types(dict(ordered), self._dialect))
