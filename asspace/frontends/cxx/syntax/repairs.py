"""Repairs text that does not parse, for a second attempt.

Such text uses either macros of a missing header, or C++ that the grammar lacks. Each repair keeps what matters
to address spaces, or turns it into something unknown.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from asspace.frontends.cxx.syntax.editing import UNKNOWN_NAME, Editor
from asspace.frontends.cxx.syntax.macros import remove_macros
from asspace.frontends.cxx.syntax.respelling import Respelling
from asspace.frontends.cxx.syntax.words import (
    ARITHMETIC_WORDS,
    CLOSERS,
    DECLARATION_WORDS,
    closing,
    is_assignment,
    is_name,
    name_end,
)

WRAPPER: Final = "__type_of<"
"""Wraps the default of a template's type parameter, which the grammar accepts only as a plain name."""

_VALUE_SIGNS = frozenset({">=", "<=", "==", "!=", "&&", "||", "?", "!"})
_AFTER_TEMPLATE_ONLY = frozenset({"::", ">", ">>", ",", ";", ")", "{", "=", "..."})
_OPERAND_SIGNS = frozenset({"+", "-", ".", "->", "++", "--", "?", "+=", "-=", "=", ".*", "%", "{"})
_BINARY_SIGNS = (_VALUE_SIGNS - {"!"}) | {"<<", ">>", *"+-*/%&|^<>"}
_LONGEST_ARGUMENTS = 400


def repair(respelling: Respelling) -> bool:
    """Rewrites the rows in place, and returns whether any changed."""
    before = respelling.rows.copy()
    remove_macros(Editor(respelling))
    editor = Editor(respelling)
    brackets = [""]
    for position, word in enumerate(editor.words[: editor.length]):
        if word in CLOSERS.values():
            brackets = brackets[:-1] or brackets
        elif word in _REPAIRS and editor.text(position):
            _REPAIRS[word](editor, position, brackets[-1])
        if word in CLOSERS:
            brackets.append(word)
    return respelling.rows != before


# Declarations


def _default(editor: Editor, position: int, bracket: str) -> None:
    """Repairs the default of a parameter that has no name, or a default that is a braced list or a type."""
    words = editor.words
    before, after = words[position - 1], words[position + 1]
    if after == "delete":
        editor.blank(position, position + 1)
    elif bracket == "(" or before == "*":
        name = f"{UNKNOWN_NAME} " if before in ("*", "&", "&&") else ""
        editor.set(position, f"{name}= {UNKNOWN_NAME if after == '{' else ''}")
    elif not {"typename", "class"}.isdisjoint(words[max(0, position - 2) : position]):
        end, *_ = _argument_ends(words, position) or [0]
        if end > position + 2 or words[end] == ">>":
            editor.set(position + 1, WRAPPER + editor.text(position + 1))
            editor.set(end, "> > >" if words[end] == ">>" else f"> {editor.text(end)}")


def _argument_ends(words: list[str], start: int) -> list[int]:
    """The commas and the closing angle of the template arguments after `start`, or nothing if they are not closed."""
    ends: list[int] = []
    depth, index = 1, start + 1
    while (word := words[index]) not in (";", "", *CLOSERS.values()) and index < start + _LONGEST_ARGUMENTS:
        if word in CLOSERS:
            index = closing(words, index)
        elif word == "<" and words[index - 1].isidentifier():
            depth += 1
        elif word in (">", ">>") and (depth := depth - len(word)) <= 0:
            return [*ends, index]
        elif word == "," and depth == 1:
            ends.append(index)
        index += 1
    return []


def _template_arguments(editor: Editor, position: int, bracket: str) -> None:
    """Puts parentheses around template arguments with operators: the grammar accepts most expressions only so."""
    words = editor.words
    name = words[position - 1]
    if not (is_name(name) and (ends := _argument_ends(words, position))):
        return
    if bracket and words[ends[-1] + 1] not in _AFTER_TEMPLATE_ONLY and not name.endswith(("_t", "_v")):
        return  # It may be `a < b && c > d`.
    for before, end in zip([position, *ends], ends, strict=False):
        if _has_operator(words, before + 1, end):
            editor.enclose(before + 1, before + 1, "(", "")
            editor.set(end, "> ) >" if _closes_two(words, before, end) else f") {editor.text(end)}")


def _closes_two(words: list[str], before: int, end: int) -> bool:
    """Whether the `>>` at the end of an argument also closes a list inside it."""
    inner = (at for at in range(before + 1, end) if words[at] == "<")
    return words[end] == ">>" and any(_argument_ends(words, at)[-1:] == [end] for at in inner)


def _has_operator(words: list[str], index: int, end: int) -> bool:
    while index < end - 1:
        if words[index] in _VALUE_SIGNS and words[index + 1] != "...":
            return True
        if words[index] in CLOSERS:
            index = closing(words, index)
        elif words[index] == "<":
            index = max([index, *_argument_ends(words, index)])
        index += 1
    return False


def _ellipsis(editor: Editor, position: int, _: str) -> None:
    """Repairs a pack of pointers, a pack of names in a using-declaration, or a range of cases."""
    words = editor.words
    before, after = words[position - 1], words[position + 1]
    if before == "*" or words[position - 2 : position] in (["*", "const"], ["(", "&"]):
        editor.set(position, UNKNOWN_NAME if after in (",", ")") else "")
    elif after == ";" or words[position - 2] == "case":
        editor.set(position, "" if after == ";" else f": case {UNKNOWN_NAME} : case")


def _mutable(editor: Editor, position: int, _: str) -> None:
    if editor.words[position - 1] == "]":
        editor.enclose(position - 1, position - 1, "", "(")
        editor.set(position, ") mutable")


def _bit_field(editor: Editor, position: int, _: str) -> None:
    if editor.words[position - 1] in DECLARATION_WORDS and editor.words[position + 1].isdecimal():
        editor.set(position, f"{UNKNOWN_NAME} :")


def _enum(editor: Editor, position: int, _: str) -> None:
    """Names an unnamed enumeration that has an underlying type, as the grammar requires."""
    if editor.words[position + 1] == ":":
        editor.set(position, f"enum {UNKNOWN_NAME}")


def _friend(editor: Editor, position: int, _: str) -> None:
    while editor.words[position := position - 1] in ("inline", "constexpr", "const"):
        editor.set(position, "")


def _using(editor: Editor, position: int, _: str) -> None:
    """Splits a using-declaration of several names into one for each name."""
    words = editor.words
    while (end := name_end(words, position + 1)) > position + 1 and words[end] == ",":
        editor.set(position := end, "; using")


def _qualified_reference(editor: Editor, position: int, _: str) -> None:
    """Drops the `const` after `&`, which is a respelled `restrict`."""
    if editor.words[position + 1] == "const":
        editor.set(position + 1, "")


def _decltype(editor: Editor, position: int, _: str) -> None:
    """The grammar rejects a `decltype` that constructs a temporary or contains a comma operator."""
    words = editor.words
    if words[position + 1] == "(":
        end = closing(words, position + 1)
        makes_temporary = words[end + 1] in ("(", "{") and words[position - 1] != "->"
        if makes_temporary or _has_comma(words, position + 2, end):
            editor.blank(position, end)
            editor.set(position, UNKNOWN_NAME)


def _has_comma(words: list[str], index: int, end: int) -> bool:
    while index < end and words[index] != ",":
        index = (closing(words, index) if words[index] in CLOSERS else index) + 1
    return index < end


# Statements


def _switch(editor: Editor, position: int, _: str) -> None:
    """Puts braces around the body of a `switch`, as the grammar requires."""
    words = editor.words
    if words[position + 1] == "(" and words[(close := closing(words, position + 1)) + 1] != "{":
        editor.enclose(close, close, "", "{")
        editor.enclose(end := _statement_end(words, close + 1), end, "", "}")


def _statement_end(words: list[str], index: int) -> int:
    """The position of the last token of the statement that starts at `index`."""
    word = words[index]
    if word in ("if", "for", "while", "switch") and "(" in words[index + 1 : index + 3]:
        end = _statement_end(words, closing(words, words.index("(", index)) + 1)
        return _statement_end(words, end + 2) if word == "if" and words[end + 1 : end + 2] == ["else"] else end
    if word == "{":
        return closing(words, index)
    stop = ":" if word in ("case", "default") else ";"
    while words[index] not in (stop, "}", ""):
        index = (closing(words, index) if words[index] in CLOSERS else index) + 1
    return _statement_end(words, index + 1) if words[index] == ":" else index


def _try(editor: Editor, position: int, _: str) -> None:
    """Drops a `try` that has no `catch`, because its handlers were in a macro."""
    words = editor.words
    if words[position + 1] == "{" and words[closing(words, position + 1) + 1] != "catch":
        editor.set(position, "")


def _constant_condition(editor: Editor, position: int, _: str) -> None:
    """Replaces a condition of `if constexpr` that has braces with an unknown name, and drops a lambda's `constexpr`."""
    words = editor.words
    if words[position + 1] in ("{", "->"):
        editor.set(position, "")
    elif words[position - 1] == "if" and words[position + 1] == "(":
        end = closing(words, position + 1)
        if "{" in words[position:end] and ";" not in words[position:end] and end < editor.length:
            editor.blank(position + 2, end - 1)
            editor.set(position + 2, UNKNOWN_NAME)


# Expressions


def _parenthesis(editor: Editor, position: int, _: str) -> None:
    if editor.text(position) == "(" and _assigns_before_comma(editor.words, position):
        editor.set(position, "( true ,")
    elif _is_initializer(editor.words, position):
        editor.set(position, "= (")


def _assigns_before_comma(words: list[str], start: int) -> bool:
    """The grammar takes `(a = 1, b)` for the start of a fold, unless another operand comes first."""
    before = words[start - 1]
    if (
        (before.isidentifier() and before != "return")
        or before[-1:] in (")", "]", ">")
        or words[start - 2] == "operator"
    ):
        return False
    inside = words[start + 1 : closing(words, start)]
    assignments = (at for at, word in enumerate(inside) if is_assignment(word))
    return "," in inside[next(assignments, len(inside)) :] and DECLARATION_WORDS.isdisjoint(inside[:2])


def _is_initializer(words: list[str], start: int) -> bool:
    """After a pointer's name, the grammar expects parameters where `int *p(q + 1);` has a value."""
    if not (is_name(words[start - 1]) and words[start - 2] in ("*", "&")):
        return False
    first, end = start - 2, closing(words, start)
    while words[first] in ("*", "&"):
        first -= 1
    is_declaration = any(word in DECLARATION_WORDS or word == "const" for word in words[first - 1 : first + 1])
    inside = words[start + 1 : end]
    is_value = words[start + 1].endswith(("*", "&", "(", "_cast")) or not _OPERAND_SIGNS.isdisjoint(inside)
    has_default = "=" in inside[: inside.index("(") if "(" in inside else None]
    return is_declaration and is_value and not has_default and words[end + 1] == ";"


def _brace(editor: Editor, position: int, _: str) -> None:
    """The grammar accepts an assignment to `Ref(x)`, but not to `Ref{x}`, and `int{1}` only in some places."""
    words = editor.words
    before = words[position - 1]
    if before in ARITHMETIC_WORDS and words[position - 2] in ("(", ",", "=", "return"):
        editor.set(position - 1, UNKNOWN_NAME)
    elif (before in (">", ">>") or is_name(before)) and is_assignment(words[(end := closing(words, position)) + 1]):
        editor.set(position, "(")
        editor.set(end, ")")


def _sized_conversion(editor: Editor, position: int, _: str) -> None:
    """The grammar takes `(long(a) * b)` for a cast to the type of a function. It becomes `((long)(a) * b)`."""
    words = editor.words
    if words[position - 1] == words[position + 1] == "(" and words[closing(words, position + 1) + 1] in _BINARY_SIGNS:
        editor.set(position, f"({words[position]})")


def _template_keyword(editor: Editor, position: int, _: str) -> None:
    if editor.words[position - 1] in (".", "->") and editor.words[position + 2] == "(":
        editor.set(position, "")


def _delete(editor: Editor, position: int, _: str) -> None:
    if editor.words[position - 1] != "operator" and editor.words[position + 1 : position + 3] == ["[", "]"]:
        editor.blank(position + 1, position + 2)


_REPAIRS: Final[dict[str, Callable[[Editor, int, str], None]]] = {
    "=": _default,
    "<": _template_arguments,
    "...": _ellipsis,
    ":": _bit_field,
    "mutable": _mutable,
    "enum": _enum,
    "friend": _friend,
    "using": _using,
    "&": _qualified_reference,
    "decltype": _decltype,
    "switch": _switch,
    "try": _try,
    "constexpr": _constant_condition,
    "(": _parenthesis,
    "{": _brace,
    "template": _template_keyword,
    "delete": _delete,
    **dict.fromkeys(("short", "long", "unsigned"), _sized_conversion),
}
