"""The conditions of statements and of `?:`."""

from __future__ import annotations

from collections.abc import Iterator

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.scopes import LocalVariable, Meaning
from asspace.frontends.cxx.sema import lookup
from asspace.ir.graph import BuildConstant
from asspace.ir.tree import Expr
from asspace.model.types import UNKNOWN, Type


def is_undecided(frame: Frame, test: Operand) -> bool:
    """Whether a condition names a template's parameter whose argument is not known."""
    return test.constant is None and any(
        isinstance(meaning, Type) and meaning.kind == UNKNOWN for meaning in _names(frame, test)
    )


def truth(frame: Frame, test: Operand, *, is_constexpr: bool = False) -> Expr:
    """The value of an operand that is used as a condition. The caller must put it in the tree."""
    test.test_for_null()
    if isinstance(test.constant, int):
        return test.constant
    varies = (isinstance(meaning, LocalVariable) and not meaning.is_constant for meaning in _names(frame, test))
    if is_constexpr or (is_undecided(frame, test) and not any(varies)):
        return BuildConstant(" ".join(test.node.words))
    return frame.take(frame.read(test))


def _names(frame: Frame, test: Operand) -> Iterator[Meaning]:

    return (lookup.local(word, frame.scope) for word in test.node.words if word.isidentifier())
