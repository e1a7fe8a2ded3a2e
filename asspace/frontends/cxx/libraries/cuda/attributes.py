"""What attributes such as `__device__` say of a declaration: where a function runs, and where a variable lies.

These keywords are predefined as GNU attributes, which are hidden from the parser, so they are read from the tokens.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Final

from asspace.dialects.cuda import MEMORIES
from asspace.frontends.cxx.context.scopes import Scope
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.libraries.cuda import runtime, tables
from asspace.frontends.cxx.syntax.declared import CONSTRUCTOR, Declared, name_in
from asspace.frontends.cxx.syntax.parser import Node
from asspace.model.cuda_sites import Side
from asspace.model.spaces import DEFAULT, GLOBAL, PRIVATE, Space
from asspace.model.tokens import Token, looks_like_macro

WORDS: Final = frozenset({*MEMORIES, "__global__", "__host__"})
_SPELLINGS: Final = {spelling: word for word in WORDS for spelling in (word, word.strip("_"))}
HIDDEN: Final = "?"
"""The pseudo-attribute for a macro of a missing header, which may expand to any attribute."""


@lru_cache(maxsize=2048)
def attributes_of(declaration: Node) -> Mapping[str, Token]:
    """The CUDA attributes among a declaration's specifiers and after its first name, each with its token."""
    found: dict[str, Token] = {}
    tokens, rows = declaration.text.tokens, declaration.text.rows
    name = name_in(declaration.get("declarator"))
    for row in _head(declaration):
        token = tokens[row]
        if not rows[row] and token.value in _SPELLINGS and tokens[row - 1].value in ("(", ",", "::"):
            found.setdefault(_SPELLINGS[token.value], token)
        elif (name is None or row < name.row) and _is_macro(declaration, row):
            found[HIDDEN] = token
    return found


def _is_macro(declaration: Node, row: int) -> bool:
    """Whether a row holds a name in capitals that was hidden from the parser, or that stands in place of the type."""
    text, specifier = declaration.text, declaration.get("type")
    if text.rows[row] != text.tokens[row].value:
        return _is_passed_over(declaration, row)
    return specifier is not None and specifier.row == row and looks_like_macro(text.rows[row], strict=True)


def _is_passed_over(declaration: Node, row: int) -> bool:
    """Whether a name was hidden from the parser because it seems to be a macro of a missing header."""
    token = declaration.text.tokens[row]
    if declaration.text.rows[row] == token.value or token.value in ("__attribute__", "__restrict__"):
        return False
    return looks_like_macro(token.value, strict=True) and not token.origin


def _head(declaration: Node) -> Iterator[int]:
    """Yields a declaration's rows up to its body or initialiser.

    It skips what is in parentheses, a lambda's captures, and the body of a class that the declaration defines.
    """
    rows, first = declaration.text.rows, declaration.row
    is_lambda = declaration.kind == "lambda_expression"
    while first and not rows[first - 1] and not is_lambda:
        first -= 1
    specifier = declaration.get("type")
    inner = declaration["captures"] if is_lambda else specifier and specifier.get("body")
    depth = 0
    for row in range(first, declaration.last_row + 1):
        if inner and inner.row <= row <= inner.last_row:
            continue
        word = rows[row][:1]
        if not depth and rows[row] in ("{", "=", ":") and rows[row - 1] != "operator":
            return
        depth += (word == "(") - (rows[row][-1:] == ")")
        if not depth:
            yield row


def parameter_space(parameter: Node) -> Space:
    """The space of a kernel's parameter, or `DEFAULT` if a macro of a missing header may change it.

    Each thread has its own copy of a parameter. A `__grid_constant__` one has a single address, in the window of global
    memory.
    """
    words = (parameter.text.tokens[row].value for row in _rows_with_attributes(parameter))
    if any(word.strip("_") == "grid_constant" for word in words):
        return GLOBAL
    return DEFAULT if any(_is_passed_over(parameter, row) for row in _rows_with_attributes(parameter)) else PRIVATE


def _rows_with_attributes(parameter: Node) -> range:
    rows, first, end = parameter.text.rows, parameter.row, parameter.last_row + 1
    while first and not rows[first - 1]:
        first -= 1
    while end < len(parameter.text.tokens) and not rows[end]:
        end += 1
    return range(first, end)


def side_of(declared: Declared, scope: Scope) -> Side:
    """Where a function runs. NVIDIA's compiler lets a definition take its attributes from a declaration."""
    found = attributes_of(declared.node)
    if not found and declared.node.kind != "lambda_expression":
        for other in _other_declarations(declared, scope):
            found = {**found, **attributes_of(other.node)}
    if "__global__" in found:
        return "__global__"
    if "__device__" in found:
        return "__host__ __device__" if "__host__" in found or HIDDEN in found else "__device__"
    if HIDDEN in found:
        return "unknown"
    if not found and (declared.node.kind == "lambda_expression" or "constexpr" in declared.specifiers):
        return "__host__ __device__"
    is_unknown = not found and (_is_device_code(declared) or _may_hide_attributes(declared, scope))
    return "unknown" if is_unknown else "__host__"


def _other_declarations(declared: Declared, scope: Scope) -> Iterator[Declared]:
    state: SectionState = scope.state
    if len(declared.parts) > 1 and (owner := scope.enclosing_class()):
        name = CONSTRUCTOR if declared.name == owner.declared.name else declared.name
        others = owner.declared.members.get(name, [])
    else:
        others = [] if scope.enclosing_class() else list(state.declared(declared.name, declared.namespace))
    count = len(declared.parameters)
    return (each for each in others if each.kind == "function" and not each.body and len(each.parameters) == count)


def _is_device_code(declared: Declared) -> bool:
    """Whether a function without attributes uses the device's built-ins, as NVRTC can be told to allow.

    A function with a launch or a device lambda does not count, since the built-ins may belong to the lambda.
    """
    return not tables.DEVICE_WORDS.isdisjoint(declared.words) and not _has_launch_or_lambda(declared)


def _may_hide_attributes(declared: Declared, scope: Scope) -> bool:
    """Whether a function's whole head is a macro of a missing header, with no sign that it is a test or host code."""
    if declared.node.get("type") or scope.enclosing_class() or len(declared.parts) != 1:
        return False
    is_host = "TEST" in declared.name or not declared.words.isdisjoint(runtime.FUNCTIONS)
    return not (is_host or _has_launch_or_lambda(declared))


def _has_launch_or_lambda(declared: Declared) -> bool:
    if not declared.words.isdisjoint(tables.LAUNCHERS | tables.STRUCTURE_LAUNCHERS):
        return True
    words = declared.node.words
    return "__device__" in words or "<<<" in "".join(words)
