"""Kernels that are templates for Mako, Jinja, CMake's `@name@` or Python's own string formatting.

A placeholder stays in the text and becomes one token. Control lines are blanked, so a loop's body is read
once. Nothing in a conditional region is certain, not even that its braces match, so the whole region turns
into one placeholder and a gap.
"""

import re
from typing import Final

UNKNOWN_TEXT: Final = "${}"
"""The placeholder for text that is left out. It may be any number of statements or declarations."""

# `n %(int)d` is a remainder and a cast.
_PERCENT = r"%\((?!(?:u?(?:char|short|int|long)|unsigned|size_t)\))\w++\)[-+#0]?\d*+(?:\.\d++)?[sdirfgeuxX]"
_DOLLAR = r"\$\{(?:[^{}\n]|\{[^{}\n]*+\})*+\}"
_AT_SIGNS = r"@[A-Za-z_]\w*+@"
_BRACES = r"\{\{-?[ \t]*+[A-Za-z_](?:[^{};,()\n]|\([^{};()\n]*+\))*+\}\}"

# `{{x}}` is also an initialiser, but only after one of these characters.
_BRACES_THAT_ARE_NOT_C = rf"(?:\A|[^=,{{)\s])\s*+{_BRACES}|{_BRACES}\s*+[^,;}})\s]"
_MAKO_LINE = r"^[ \t]*+%[ \t]*+(?P<line>(?:if|elif|else|for|while)\b(?=.*:)|end(?:if|for|while)\b).*"
_JINJA_WORD = r"(?:end)?(?:if|for|macro|call|block|raw|with|set)|elif|else|include|extends|import|from"
_JINJA_TAG = rf"\{{%[-+]?\s*+(?P<tag>{_JINJA_WORD})\b" + r"(?:[^%]|(?<!\{)%(?!\}))*+%\}"
_MAKO_TAG = r"<(?P<closing>/?)%(?P<element>def|doc)\b[^<>]*+>"
_SILENT = r"^[ \t]*+##.*|<%(?:[^%]|(?<!<)%(?!>))*+%>|\{#(?:[^#]|(?<!\{)#(?!\}))*+#\}"
_CONTROL = f"(?m){_MAKO_LINE}|{_JINJA_TAG}|{_MAKO_TAG}|{_SILENT}"
_SIGN_OF_CONTROL = rf"%(?:[ \t]*+end(?:if|for|while)\b|(?<=\{{%)[-+]?\s*+(?:{_JINJA_WORD})\b|(?<=<%)(?:def|doc)\b)"
_SIGN_OF_BLOCKS = r"(?m)^[ \t]*+(?:<%|\{#)\s|\$\{|<%="
"""Blocks count only beside one of these signs, since `<%` is also a digraph and `{#` can be part of a macro."""

_REGIONS = frozenset({"if", "macro", "def", "call", "doc"})
_INSERTIONS = frozenset({"include", "extends"})


def placeholder_pattern(text: str) -> str:
    """A regular expression for the kinds of placeholder in a text. `$x` needs none, as it is an identifier."""
    kinds = []
    if "${" in text:
        kinds.append(_DOLLAR)
    if "@" in text and re.search(_AT_SIGNS, text):
        kinds.append(_AT_SIGNS)
    if "%(" in text and re.search(_PERCENT, text):
        kinds.append(_PERCENT)
    if "{{" in text and ("{%" in text or re.search(_BRACES_THAT_ARE_NOT_C, text)):
        kinds.append(_BRACES)
    return "|".join(kinds)


def is_placeholder(value: str) -> bool:
    return not value.endswith(("'", '"')) and ("$" in value or "%(" in value or "{{" in value or "@" in value[:-1])


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def _has_control(text: str) -> bool:
    if "%" in text and re.search(_SIGN_OF_CONTROL, text):
        return True
    return ("<%" in text or "{#" in text) and re.search(_SIGN_OF_BLOCKS, text) is not None


def without_control(text: str) -> tuple[str, list[tuple[int, int]]]:
    """Blanks a template's control lines, keeping all offsets. Also returns the regions that were left out."""
    if not _has_control(text):
        return text, []
    pieces: list[str] = []
    regions = []
    done = depth = 0
    for match in re.finditer(_CONTROL, text):
        word = match["line"] or match["tag"] or ("end" if match["closing"] else "") + (match["element"] or "")
        if not depth:
            opening = match
        if word in _REGIONS:
            depth += 1
        elif depth and word.removeprefix("end") in _REGIONS:
            depth -= 1
        if depth:
            continue
        start = opening.end() - len(opening[0].lstrip())
        inserts = word in _INSERTIONS or match[0].startswith("<%=")
        filler = UNKNOWN_TEXT if (opening is not match and word != "enddoc") or inserts else ""
        if filler:
            regions.append((start, match.end()))
            filler = f" {filler}"
        pieces += text[done:start], filler, _blank(text[start + len(filler) : match.end()])
        done = match.end()
    return "".join(pieces) + text[done:], regions
