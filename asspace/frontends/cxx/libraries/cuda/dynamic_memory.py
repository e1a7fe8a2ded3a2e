"""The size of the dynamic shared memory that a launch asks for: none at all, or more than a block may have."""

from __future__ import annotations

from collections.abc import Iterator, Set
from itertools import chain, islice, pairwise
from typing import Final

from asspace.dialects.cuda import CUDA
from asspace.frontends.cxx.context.frames import Frame
from asspace.frontends.cxx.context.scopes import Instance, Scope
from asspace.frontends.cxx.launching.kernels import substituted
from asspace.frontends.cxx.launching.operations import Moment
from asspace.frontends.cxx.launching.values import HostValues
from asspace.frontends.cxx.libraries.cuda import tables
from asspace.frontends.cxx.libraries.cuda.attributes import attributes_of
from asspace.frontends.cxx.syntax.declared import initializer_of, name_in
from asspace.frontends.cxx.syntax.outline import Outline
from asspace.frontends.cxx.syntax.parser import Node
from asspace.ir.launch import HostVariable, LaunchSite
from asspace.ir.tree import Expr
from asspace.model.cuda_sites import SHARED, OversizedLaunch, UnsizedLaunch
from asspace.model.tokens import Token

_LOOPS: Final = ("compound_statement", "for_statement", "for_range_loop", "while_statement", "do_statement")


def is_missing(frame: Frame, site: LaunchSite, kernel: Instance) -> bool:
    """Reports a launch without dynamic shared memory if its kernel plainly uses some, and returns whether it did.

    This looks only at the kernel's text, and does not walk it.
    """
    name, body = kernel.declared.name, kernel.declared.body
    if site.dynamic_bytes == 0 and body:
        for array, use in _dynamic_uses(body, {}, {each for each, value in site.arguments.items() if value == 0}):
            frame.state.judge(UnsizedLaunch(site.span, name, array, use.span()))
            return True
    return False


class LargeLaunches:
    """Finds launches with more dynamic shared memory than the default limit, also if a caller passes the size."""

    def __init__(self, values: HostValues) -> None:
        self._values = values
        self._launches: list[tuple[Instance, LaunchSite, str]] = []
        self._calls: dict[Instance, list[tuple[Node, Scope]]] = {}
        self._is_limited: dict[tuple[Node, str], bool] = {}

    def is_limited(self, frame: Frame, kernel: str) -> bool:
        """Whether the default limit holds for a function's launches of a kernel."""
        assert frame.instance is not None
        if (key := (frame.instance.declared.node, kernel)) not in self._is_limited:
            self._is_limited[key] = frame.dialect.language is CUDA and not _may_raise_limit(frame, kernel)
        return self._is_limited[key]

    def note_launch(self, frame: Frame, site: LaunchSite, kernel: str) -> None:
        if frame.instance and site.dynamic_bytes and self.is_limited(frame, kernel):
            self._launches.append((frame.instance, site, kernel))

    def note_call(self, frame: Frame, call: Node, callee: Instance) -> None:
        if call.kind == "call_expression" and not (frame.in_kernel or frame.undecided_tests):
            self._calls.setdefault(callee, []).append((call, frame.scope))

    def oversized(self) -> Iterator[OversizedLaunch]:
        for launcher, site, kernel in self._launches:
            passed = (substituted(site, self._constants(launcher, *call)) for call in self._calls.get(launcher, ()))
            sure = (each for each in passed if all(isinstance(test, int) and test for test in each.conditions))
            sizes = (each.dynamic_bytes for each in chain([site], sure))
            large = (size for size in sizes if isinstance(size, int) and size > tables.DYNAMIC_SHARED_BYTES)
            yield from (
                OversizedLaunch(site.span, kernel, size, tables.DYNAMIC_SHARED_BYTES) for size in islice(large, 1)
            )

    def _constants(self, callee: Instance, call: Node, scope: Scope) -> dict[Expr, Expr]:
        """The numbers that a call gives the parameters which the callee leaves unchanged."""
        self._values.begin_launch(scope)
        names = (name_in(each.get("declarator")) for each in callee.declared.parameters)
        values = (self._values.of(each, Moment(scope, call.row)) for each in call["arguments"].children)
        return {
            HostVariable(name.word): value
            for name, value in zip(names, values, strict=False)
            if name and isinstance(value, int) and name.word not in callee.declared.node.text.assigned
        }


def _may_raise_limit(frame: Frame, kernel: str) -> bool:
    """Whether the limit may be raised: the launcher passes the kernel on, or the attribute is named in its file or in
    the one that instantiates it.
    """
    assert frame.instance is not None
    words, (home, _) = frame.instance.declared.node.words, frame.instance.declared.order
    files = [each for each in {home, frame.state.outline} if isinstance(each, Outline)]
    is_passed = any(name == kernel and before in ("(", ",", "&", "=", ")") for before, name in pairwise(words))
    return is_passed or kernel not in words or any("MaxDynamicShared" in word for each in files for word in each.words)


def _dynamic_uses(statement: Node, arrays: dict[str, str], zeroes: Set[str]) -> Iterator[tuple[str, Token]]:
    """Yields the subscripts of `extern __shared__` arrays, or of pointers into them, that no `if` or early exit guards.

    The name of each such array or pointer is added to `arrays`, with the name of the array. `zeroes` are the parameters
    that the launch sets to 0; a loop whose head names one of them may not run.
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
            if (
                tokens[row].value in arrays
                and tokens[row + 1].value == "["
                and tokens[row - 1].value not in ("&", ".", "->")
            ):
                yield arrays[tokens[row].value], tokens[row]
