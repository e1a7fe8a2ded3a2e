"""Rewrites whatever a host fills into a string as a `${name}` placeholder, which the preprocessor knows.

A template is often filled in far from where it is written, so its kind is read from its own text. Two
placeholders get one name only if they have one value, because the front end learns about a name from its uses.
"""

import re
from itertools import count, pairwise
from typing import Final

from asspace.preprocess.templates import UNKNOWN_TEXT
from asspace.workspace.embedded.excerpt import Excerpt
from asspace.workspace.embedded.outline import without_comments_and_strings

UNKNOWN_STATEMENTS: Final = "${...}"
"""Any number of statements or declarations."""

_UNNAMED = "${}"
_NAME = r"[A-Za-z_][\w.]*"

_PERCENT_FIELD = re.compile(
    r"%%|%(?:\((?P<name>[^()\n]*)\))?[-+#0]*(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh?|ll?|z)?[diouxXeEfFgGcrsav]"
)
# In C, `%` needs an operand on its left and a name or number on its right.
_ONLY_IN_PERCENT_TEMPLATE = re.compile(
    r"%%|%\(\w+\)[-\d.]*[a-z]|%s\b|\bvoid\s+\w+%[du]|%(?:ll?|z)[dux]\b|(?:[-+*/=<>,(\[]|define \w+ ) *%[\d.]*[dfgiu]\b"
)

_PERCENT_NAME = re.compile(r"%([A-Z][A-Z0-9_]*)")
_ONLY_WITH_PERCENT_NAMES = re.compile(r"(?:[(,;{=]|\b(?:_*global|const|void))\s*%[A-Z]{2}")

_BRACE_FIELD = re.compile(r"\{\{|\}\}|\$?\{(?P<name>(?:[^{}]|\{[^{}]*\})*+)\}")
_DOUBLED_FUNCTION_BODY = re.compile(r"\)\s*\{\{(?![^{};\n]*\}\})")
_PLAIN_FUNCTION_BODY = re.compile(r"\)\s*\{\s")

_DOLLAR_FIELD = re.compile(r"\$\$|\$(?P<bare>[A-Za-z_]\w*)|\$\{(?P<name>(?:[^{}]|\{[^{}]*\})*+)\}")

_OPERATOR = re.compile(r"(?<=\])(\s+)\$\{[\w.]+\}(?=\s+[\w$(]|=)")
"""Matches a placeholder between two operands. It is read as `+`, which converts neither of them."""
_ENDS_COMMENT = re.compile(r"//(?:(?!\$\{)[^\n]){0,200}+\$\{[\w.]*\}(?=[^\n]{0,1000}?(?:;|\) *\{))")
"""Matches a placeholder in a `//` comment with code after it, so that its value must end the line."""
_BEFORE_DECLARATION = re.compile(
    r"\$\{[\w.]*\}(?=(?:__)?(?:kernel|global|local|constant|attribute__|inline|static|typedef|void)\b"
    r"|[ \t]*#[ \t]*(?:if|el|endif|define|undef|pragma|include))"
)

_ONLY_IN_MAKO = re.compile(r"\$\{|^[ \t]*%[ \t]*end(?:if|for|while)\b|<%", re.MULTILINE)
_MAKO_WITHOUT_OUTPUT = re.compile(
    r"<%(def|doc)\b.*?(?:</%\1>|\Z)|<%[\s!].*?(?:%>|\Z)|^[ \t]*##[^\n]*", re.DOTALL | re.MULTILINE
)
_MAKO_JOINED_TO_CONTROL_LINE = re.compile(r"\\(?=\r?\n[ \t]*%)")
_MAKO_CONDITION = re.compile(r"^[ \t]*%[ \t]*(?P<keyword>(?:el|end)?if|else)\b(?P<test>[^\n]*)", re.MULTILINE)


def placeholder(expression: str = "") -> str:
    return f"${{{expression}}}" if re.fullmatch(_NAME, expression) else _UNNAMED


def is_placeholder(text: str) -> bool:
    return re.fullmatch(rf"\$\{{(?:{_NAME})?\}}", text) is not None


def percent_fields(string: Excerpt) -> Excerpt:
    """Turns the fields of Python's `%` and C's `sprintf` into placeholders."""
    return string.rewrite(_PERCENT_FIELD, lambda field: "%" if field[0] == "%%" else placeholder(field["name"] or ""))


def brace_fields(string: Excerpt) -> Excerpt:
    """Turns the fields of `str.format` and `std::format` into placeholders."""

    def replace(field: re.Match[str]) -> str:
        if field["name"] is None:
            return field[0][0]
        return field[0] if field[0] == UNKNOWN_STATEMENTS else placeholder(field["name"])

    return string.rewrite(_BRACE_FIELD, replace)


def _dollar_fields(string: Excerpt) -> Excerpt:
    """Normalises the `$` fields of `string.Template`, Mako and earlier steps, and numbers the unnamed ones."""
    numbers = count(1)

    def replace(field: re.Match[str]) -> str:
        if field[0] == "$$":
            return "$"
        if field[0] == UNKNOWN_STATEMENTS:
            return UNKNOWN_TEXT + ";"
        named = placeholder(field["bare"] or field["name"].strip())
        return placeholder(f"_{next(numbers)}") if named == _UNNAMED else named

    return string.rewrite(_DOLLAR_FIELD, replace)


def with_placeholders(string: Excerpt) -> Excerpt:
    if _ONLY_IN_MAKO.search(string.text):
        string = string.rewrite(_MAKO_WITHOUT_OUTPUT, lambda _: "").rewrite(_MAKO_JOINED_TO_CONTROL_LINE, lambda _: "")
    code = without_comments_and_strings(string.text)
    if _DOUBLED_FUNCTION_BODY.search(code) and not _PLAIN_FUNCTION_BODY.search(code):
        string = brace_fields(string)
    if _ONLY_WITH_PERCENT_NAMES.search(code):
        string = string.rewrite(_PERCENT_NAME, lambda field: placeholder(field[1]))
    elif _ONLY_IN_PERCENT_TEMPLATE.search(code):
        string = percent_fields(string)
    string = _dollar_fields(string).rewrite(_OPERATOR, lambda found: found[1] + "+")
    for ends_line in (_ENDS_COMMENT, _BEFORE_DECLARATION):
        string = _with_line_breaks(string, ends_line)
    return string


def _with_line_breaks(string: Excerpt, after: re.Pattern[str]) -> Excerpt:
    cuts = [0, *(match.end() for match in after.finditer(string.text))]
    lines = (string.between(start, end).enclosed("", "\n") for start, end in pairwise(cuts))
    return Excerpt.join([*lines, string.between(cuts[-1], len(string.text))]) if cuts[1:] else string


def renderings(template: Excerpt) -> list[Excerpt]:
    """Both renderings of a Mako template with one condition. Several may not combine freely, so they are kept."""
    lines = list(_MAKO_CONDITION.finditer(template.text))
    shape = "".join(f"{line['keyword']} " for line in lines)
    tests = {line["test"].strip() for line in lines if line["keyword"] == "if"}
    if len(tests) != 1 or not re.fullmatch(r"(?:if (?:else )?endif )+", shape):
        return [template]
    ends = [*(line.start() for line in lines[1:]), len(template.text)]
    stretches = [(line["keyword"], template.between(line.end(), end)) for line, end in zip(lines, ends, strict=True)]
    head = template.between(0, lines[0].start())
    return [
        Excerpt.join([head, *(stretch for keyword, stretch in stretches if keyword != left_out)])
        for left_out in ("else", "if")
    ]
