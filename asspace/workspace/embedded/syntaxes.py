"""How each host language writes its strings, comments and blocks. Supporting another language takes one entry."""

from typing import Final, Literal, NamedTuple

from asspace.workspace.kernel_text import OPEN_LINE, OPEN_LINE_END


class LiteralForm(NamedTuple):
    """One way to write a string. The fields are regular expressions, and an empty one never matches."""

    opening: str
    closing: str
    """The closing delimiter. `FENCE` in it stands for what the group `fence` of `opening` matched."""
    escape: str = ""
    field: str = ""
    """Matches a whole interpolation, or its start up to the opening brackets."""
    doubled: str = ""
    """Matches a doubled character, such as `{{`, that stands for a single one."""
    kept: str = ""
    """Matches text that stands for itself and does not close the literal."""


class HostSyntax(NamedTuple):
    comment: str
    literals: tuple[LiteralForm, ...]
    """The forms of literal, of which the first whose opening matches is used."""
    layout: Literal["semicolons", "lines", "indentation"] = "semicolons"
    """What ends a statement. With `indentation`, lines do, and blocks need no braces."""
    condition_end: Literal[")", "{", ":"] = ")"
    concatenation: tuple[str, ...] = ("+",)
    has_preprocessor: bool = False


_SLASHES = r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"
_CODES = r"\r?\n|[0-7]{1,3}|x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}"
_ESCAPE = rf"\\(?:{_CODES}|u\{{[0-9a-fA-F]+\}}|.)"
_PYTHON_ESCAPE = rf"""\\(?:{_CODES}|[\\'"abfnrtv])"""
_BRACES = r"\{\{|\}\}"
_DOLLAR_NAME = r"\$[^\W\d]\w*"
# A regular expression of JavaScript may hold quotes. It can only stand where a division cannot.
_REGEX = r"(?:(?<=[(,=:!&|?])|(?<=[,=:&|?] )|(?<=return ))/(?:\\.|\[(?:\\.|[^\]\\\n])*+\]|[^/\\\n\[])++/"

_QUOTED = LiteralForm('"', r'"|\n', _ESCAPE)
_CHARACTER = LiteralForm(r"'(?=(?:\\.[^'\n]{0,8}|[^'\\\n])')", "'", _ESCAPE)

_PYTHON = tuple(
    LiteralForm(
        f"(?i:{prefix}){quote}",
        quote if len(quote) == 3 else rf"{quote}|\n",
        escape="" if "r" in prefix else _PYTHON_ESCAPE,
        field=r"\{" if "f" in prefix else "",
        doubled=_BRACES if "f" in prefix else "",
        kept=r"\\(?:\r\n|[^{}])",
    )
    for prefix in ("[bu]?", "rb?|br", "[ft]", "r[ft]|[ft]r")
    for quote in ('"""', "'''", '"', "'")
)

SYNTAXES: Final = {
    "c": HostSyntax(
        rf"//(?:\\\r?\n|[^\n])*|{_SLASHES}|\\\r?\n",
        (
            LiteralForm(r'(?:u8)?R"(?P<fence>[^\s()\\]{0,16})\(', r'\)FENCE"'),
            LiteralForm(OPEN_LINE, OPEN_LINE_END, r'\\["n\\]'),
            _QUOTED._replace(opening='(?:u8|@)?"'),
            _CHARACTER,
        ),
        concatenation=("+", "<<"),
        has_preprocessor=True,
    ),
    "csharp": HostSyntax(
        rf"{_SLASHES}|(?m:^)[ \t]*#[ \t]*(?:region|endregion|pragma)[^\n]*",
        (
            LiteralForm(r'\$\$(?P<fence>"{3,})', "FENCE", field=r"\{\{(?!\{)"),
            LiteralForm(r'\$(?P<fence>"{3,})', "FENCE", field=r"\{"),
            LiteralForm('(?P<fence>"{3,})', "FENCE"),
            LiteralForm(r'(?:\$@|@\$)"', '"', field=r"\{", doubled=f'""|{_BRACES}'),
            LiteralForm('@"', '"', doubled='""'),
            _QUOTED._replace(opening=r'\$"', field=r"\{", doubled=_BRACES),
            _QUOTED,
            _CHARACTER,
        ),
    ),
    "go": HostSyntax(_SLASHES, (LiteralForm("`", "`"), _QUOTED, _CHARACTER), "lines", "{"),
    "java": HostSyntax(_SLASHES, (LiteralForm('"""', '"""', _ESCAPE), _QUOTED, _CHARACTER)),
    "javascript": HostSyntax(
        f"{_SLASHES}|{_REGEX}",
        (
            LiteralForm(r"String\.raw`", "`", field=r"\$\{", kept=r"\\."),
            LiteralForm("`", "`", _ESCAPE, r"\$\{"),
            _QUOTED,
            LiteralForm("'", r"'|\n", _ESCAPE),
        ),
        "lines",
    ),
    "julia": HostSyntax(
        r"#=(?s:.*?)(?:=#|\Z)|#[^\n]*",
        (
            LiteralForm(r'[a-z]\w*(?P<fence>"""|")', "FENCE", kept=r"\\."),
            LiteralForm('(?P<fence>"""|")', "FENCE", _ESCAPE, rf"\$\(|{_DOLLAR_NAME}"),
            _CHARACTER,
        ),
        "indentation",
        "{",
        ("*",),
    ),
    "kotlin": HostSyntax(
        _SLASHES,
        (
            LiteralForm('"""', '"""(?!")', field=rf"\$\{{|{_DOLLAR_NAME}"),
            _QUOTED._replace(field=rf"\$\{{|{_DOLLAR_NAME}"),
            _CHARACTER,
        ),
        "lines",
    ),
    "python": HostSyntax(r"#[^\n]*|\\\r?\n", _PYTHON, "indentation", ":"),
    "rust": HostSyntax(
        _SLASHES,
        (LiteralForm('[bc]?r(?P<fence>#*)"', '"FENCE'), LiteralForm('[bc]?"', '"', _ESCAPE), _CHARACTER),
        condition_end="{",
    ),
    "swift": HostSyntax(
        _SLASHES,
        (
            LiteralForm('(?P<fence>#+)"""', '"""FENCE', field=r"\\FENCE\("),
            LiteralForm('(?P<fence>#+)"', '"FENCE', field=r"\\FENCE\("),
            LiteralForm('"""', '"""', _ESCAPE, r"\\\("),
            _QUOTED._replace(field=r"\\\("),
        ),
        "lines",
        "{",
    ),
}
