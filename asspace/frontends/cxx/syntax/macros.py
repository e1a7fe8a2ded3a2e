"""Removes the macros of missing headers from text that does not parse, where their position shows what they are."""

from __future__ import annotations

from asspace.dialects.cxx_functions import PROTOCOL
from asspace.frontends.cxx.syntax.editing import Editor
from asspace.frontends.cxx.syntax.words import (
    ARITHMETIC_WORDS,
    CLOSERS,
    DECLARATION_WORDS,
    KEYWORDS,
    LONGEST_NAME,
    closing,
    is_name,
    name_end,
    opening,
)
from asspace.model.tokens import looks_like_macro

_STATEMENT_WORDS = ("for", "while", "do", "if", "return", "switch", "public", "private", "")
_POINTER_SIGNS = ("*", "&", "&&")
_VALUE_SIGNS = ("+", "-", "/", "%", ".", "->", "?", "<<", "!", "==", "!=")


def remove_macros(editor: Editor) -> None:
    words = editor.words
    for position in range(editor.length):
        if is_name(editor.text(position)) and words[position - 1] not in (".", "->", "::"):
            _name(editor, position)


def _name(editor: Editor, position: int) -> None:
    words = editor.words
    after = words[position + 1]
    is_macro = looks_like_macro(words[position], strict=True)
    if is_macro and after == "(":
        _invocation(editor, position)
    elif is_macro and after in (*_STATEMENT_WORDS, "}") and _may_synchronise(words, position, after):
        editor.set(position, f"{words[position]}();")
    elif _is_misplaced(words, position) or (is_macro and _is_decoration(editor, position)):
        editor.set(position, "")
    elif after in DECLARATION_WORDS or _is_extra_specifier(editor, position, is_macro):
        editor.mark_unknown_space(position)  # Among specifiers, a macro may hide an address space.


def _may_synchronise(words: list[str], position: int, after: str) -> bool:
    """Whether a macro without a semicolon is a statement that may be a barrier. Before a loop, most are pragmas."""
    is_statement = after in ("if", "switch", "return") or bool(PROTOCOL.search(words[position]))
    return is_statement and words[position - 1] in (";", "{", "}")


def _is_misplaced(words: list[str], position: int) -> bool:
    """No name can stand before these words, next to a string, or between a pointer's star and another name."""
    before, after = words[position - 1], words[position + 1]
    if after in ("template", "namespace", "using", "typedef", "~", '""') or before == '""':
        return before != "operator" and words[position - 2] not in ("operator", "extern")
    if after == "operator":
        return words[position + 2].isidentifier() and words[position + 2] not in ("new", "delete")
    follows_star = before in _POINTER_SIGNS or words[position - 2 : position] == ["*", "const"]
    return follows_star and is_name(after) and _is_likelier_macro(words[position], after)


def _is_likelier_macro(one: str, other: str) -> bool:
    return looks_like_macro(one, strict=True) or not looks_like_macro(other, strict=True)


def _is_decoration(editor: Editor, position: int) -> bool:
    """Whether a macro stands before a statement or a constructor, or after a declarator."""
    words = editor.words
    before, after = words[position - 1], words[position + 1]
    if before in (";", "{", "}", ":", ")", "") and after in _STATEMENT_WORDS:
        return True
    if (before in (")", "const", "noexcept") and after in ("{", ";")) or (before in (";", "}") and after == "}"):
        return True
    if is_name(editor.text(position - 1)) and after in (";", ",", ")", "="):
        return editor.text(position - 2) in ("}", *_POINTER_SIGNS, *ARITHMETIC_WORDS)
    if before == "*" and after == "const":
        return is_name(words[position + 2])
    is_call = is_name(after) and words[position + 2] == "("
    return is_call and words[closing(words, position + 2) + 1] == ":"


def _is_extra_specifier(editor: Editor, position: int, is_macro: bool) -> bool:
    """Whether a name is one too many before a declarator. Mistaking a type for the macro makes the type unknown."""
    words = editor.words
    after = words[position + 1]
    if _ends_type(editor, position - 1):
        return after in _POINTER_SIGNS or (is_name(after) and _is_likelier_macro(words[position], after))
    start = position + 1 + (after == "const")
    if words[start] in DECLARATION_WORDS:
        return is_macro
    end = name_end(words, start) if is_name(words[start]) or (is_macro and words[start] == "::") else start
    is_certain = is_macro or end > start + 1 or (words[position].startswith("__") and words[position].endswith("__"))
    return is_certain and end > start and (words[end].isidentifier() or words[end] in _POINTER_SIGNS)


def _ends_type(editor: Editor, position: int) -> bool:
    words, text = editor.words, editor.text(position)
    if text == "const" and words[position] != "const":  # It is a macro.
        return _ends_type(editor, position - 1)
    if text == ">":
        names = (at for at in range(max(0, position - LONGEST_NAME), position) if is_name(words[at]))
        return is_name(words[position + 2]) and any(name_end(words, at) == position + 1 for at in names)
    return text in ARITHMETIC_WORDS or is_name(text)


def _invocation(editor: Editor, position: int) -> None:
    """Repairs a call of an undefined macro, which may take types as arguments and may lack a semicolon."""
    words = editor.words
    end = closing(words, position + 1)
    if end >= editor.length:
        return
    before, after = words[position - 1], words[end + 1]
    if before == "]":
        editor.set(position, "")
        return
    if after != ";" and _is_head_of_loop(words, position + 2, end):
        editor.set(position, "for")
        return
    if words[position - 2] == "using" or (after in (";", "{") and _follows_parameters(words, position)):
        editor.blank(position, end)
        return
    if after == "{" and before in (";", "{", "}", "") and _has_values(words, position + 2, end):
        editor.blank(position + 2, end - 1)  # What remains reads as a function's definition.
        return
    for inner in range(position + 2, end):
        if words[inner] in KEYWORDS and words[inner - 1] in ("(", ",") and words[inner + 1] in (",", ")"):
            editor.set(inner, "0")
    if not (after.isidentifier() or after in ("}", "")):
        return
    if "{" not in words[position:end] and not _may_synchronise(words, position, after):
        editor.blank(position, end)
    else:
        editor.set(end, ")," if looks_like_macro(after, strict=True) and before in (",", ")") else ");")


def _is_head_of_loop(words: list[str], index: int, end: int) -> bool:
    """Whether a macro gets the three clauses of a `for`, as one that adds a pragma for unrolling does."""
    inside = words[index:end]
    return inside.count(";") == 2 and inside[-1] != ";" and "{" not in inside


def _has_values(words: list[str], index: int, end: int) -> bool:
    """Whether a list has a literal or an operator where no list of parameters could."""
    while index < end and (word := words[index]) != "=":
        if word in _VALUE_SIGNS or word[0] in "0123456789\"'":
            return True
        index = closing(words, index) + 1 if word in CLOSERS else max(index + 1, name_end(words, index))
    return False


def _follows_parameters(words: list[str], position: int) -> bool:
    close = position - 1 - (words[position - 1] in ("const", "noexcept"))
    owner = words[opening(words, close) - 1] if words[close] == ")" else ""
    return owner == "]" or (is_name(owner) and not looks_like_macro(owner, strict=True))
