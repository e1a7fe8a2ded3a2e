"""The size of the dynamic shared memory that a launch asks for: none at all, or more than a block may have."""

from __future__ import annotations

from collections.abc import Iterator, Set
from itertools import pairwise
from typing import Final

from asspace.dialects.cuda import CUDA
from asspace.frontends.cxx.context.frames import Frame
from asspace.frontends.cxx.context.scopes import Instance
from asspace.frontends.cxx.libraries.cuda import tables
from asspace.frontends.cxx.libraries.cuda.attributes import attributes_of
from asspace.frontends.cxx.syntax.declared import initializer_of, name_in
from asspace.frontends.cxx.syntax.parser import Node
from asspace.ir.launch import LaunchSite
from asspace.ir.tree import Expr
from asspace.model.cuda_sites import SHARED, OversizedLaunch, UnsizedLaunch
from asspace.model.tokens import Token

_LOOPS: Final = ("compound_statement", "for_statement", "while_statement", "do_statement")


def is_suspect(size: Expr, kernel: Instance) -> bool:
    """Whether `judge` could object to a launch of this size."""
    return (
        "extern" in kernel.declared.words if size == 0 else isinstance(size, int) and size > tables.DYNAMIC_SHARED_BYTES
    )


def judge(frame: Frame, site: LaunchSite, kernel: Instance) -> bool:
    """Tells whether the size may be right, as far as can be seen without walking the kernel."""
    name, body, size = kernel.declared.name, kernel.declared.body, site.dynamic_bytes
    if size == 0 and body:
        for array, use in _dynamic_uses(body, {}, {each for each, value in site.arguments.items() if value == 0}):
            frame.state.judge(UnsizedLaunch(site.span, name, array, use.span()))
            return False
    limit = tables.DYNAMIC_SHARED_BYTES
    if frame.dialect.language is CUDA and isinstance(size, int) and size > limit and not _may_raise_limit(frame, name):
        frame.state.judge(OversizedLaunch(site.span, name, size, limit))
    return True


def _may_raise_limit(frame: Frame, kernel: str) -> bool:
    """Whether the file names the attribute, or the launching function passes the kernel to other code."""
    assert frame.instance is not None
    words = frame.instance.declared.node.words
    is_passed = any(name == kernel and before in ("(", ",", "&", "=", ")") for before, name in pairwise(words))
    return is_passed or kernel not in words or any("MaxDynamicShared" in each for each in frame.state.outline.words)


def _dynamic_uses(statement: Node, arrays: dict[str, str], zeroes: Set[str]) -> Iterator[tuple[str, Token]]:
    """The subscripts of `extern __shared__` arrays, or of pointers into them, that no `if` or early exit guards.

    `arrays` gains the name of each such array and pointer, with that of the array. A loop whose head
    names one of the `zeroes`, the arguments that are 0, may not run.
    """
    if statement.kind in _LOOPS:
        body = statement.get("body")
        if body and not zeroes.isdisjoint(statement.words[: body.row - statement.row]):
            return
        for child in [body] if body else statement.children:
            if child.kind == "if_statement" and "return" in child.words and child.words.count(";") > 1:
                return
            yield from _dynamic_uses(child, arrays, zeroes)
    elif statement.kind in ("declaration", "expression_statement") and "?" not in statement.words:
        is_dynamic = "extern" in statement.words and SHARED in attributes_of(statement)
        for declarator in statement.every("declarator"):
            name, value = name_in(declarator), initializer_of(statement, declarator)
            source = next((arrays[word] for word in value.words if word in arrays), None) if value else None
            if name and (is_dynamic or (source and declarator.word == "*")):
                arrays[name.word] = source or name.word
        tokens = statement.text.tokens
        for row in range(statement.row, statement.last_row) if statement.kind != "declaration" else ():
            if tokens[row].value in arrays and tokens[row + 1].value == "[" and tokens[row - 1].value not in "&.->":
                yield arrays[tokens[row].value], tokens[row]
